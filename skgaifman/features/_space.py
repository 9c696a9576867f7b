"""The columns of several families side by side."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skgaifman._types import Labels
from skgaifman.features._family import FeatureFamily
from skgaifman.features._paper import PaperFeatures
from skgaifman.kb import KnowledgeBase
from skgaifman.kb._neighborhoods import Neighborhoods


class FeatureSpace:
    """Fitted copies of the families that a ``features`` parameter lists."""

    def __init__(self, features: Any, graph: KnowledgeBase, arity: int) -> None:
        listed = features if isinstance(features, list | tuple) else [features]
        if not listed:
            raise ValueError("features is empty. Use 'paper', or list some feature families.")
        self.families = [_copy(family) for family in listed]
        for family in self.families:
            family.fit(graph, arity)
        names = [list(family.get_feature_names_out()) for family in self.families]
        self._widths = [len(part) for part in names]
        self.names: Labels = np.array([name for part in names for name in part], dtype=object)

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Return float32 CSR with sorted indices, and a row for each neighbourhood."""
        blocks = [
            _checked(family, family.transform(neighborhoods), (len(neighborhoods), width))
            for family, width in zip(self.families, self._widths, strict=True)
        ]
        return blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")


def _copy(family: Any) -> FeatureFamily:
    if isinstance(family, str) and family == "paper":
        return PaperFeatures()
    if isinstance(family, type) or not isinstance(family, FeatureFamily):
        raise ValueError(
            "features must be 'paper' or a list of feature families, such as [PaperFeatures()]: "
            f"objects with fit, get_feature_names_out and transform. Got {family!r}."
        )
    return clone(family, safe=False)


def _checked(family: FeatureFamily, values: Any, shape: tuple[int, int]) -> sparse.csr_matrix:
    block = sparse.csr_matrix(values, dtype=np.float32)
    if block.shape != shape:
        raise ValueError(
            f"{type(family).__name__}.transform returned shape {block.shape}, not {shape}. It "
            "must give a row for each neighbourhood and a column for each name."
        )
    if type(family) is not PaperFeatures:  # whose kernel guarantees all this, on the hottest path
        block = block.copy()
        block.check_format()
        block.indices, block.indptr = block.indices.astype(np.int32), block.indptr.astype(np.int32)
        block.sum_duplicates()
        if not np.isfinite(block.data).all():
            raise ValueError(
                f"{type(family).__name__}.transform returned NaN or infinity. Use finite values."
            )
    return block
