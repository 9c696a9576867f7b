"""Type aliases shared across the package."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Label: TypeAlias = Hashable
Fact: TypeAlias = tuple[Label, ...]
#: A list of rows, an array, a DataFrame or a KnowledgeBase.
Facts: TypeAlias = Any
#: Readable names for labels.
Names: TypeAlias = Mapping[Label, str] | None
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None

#: An integer in a kernel. numba infers and checks its width, which mypy cannot follow.
Int: TypeAlias = Any
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Labels: TypeAlias = NDArray[np.object_]
