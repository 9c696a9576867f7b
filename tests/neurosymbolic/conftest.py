import runpy
from functools import cache
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "neurosymbolic"


@pytest.fixture(scope="session")
def example():
    """Load an example's functions, to run smaller cases than its own."""
    return cache(lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py")))
