"""Knowledge-base completion with Gaifman models, for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skgaifman.estimators import (
        GaifmanClassifier,
        GaifmanRanker,
        GaifmanTransformer,
        ProgramLearner,
    )
    from skgaifman.io import load, read_facts, save
    from skgaifman.kb import Constraints, KnowledgeBase, disjoint_union
    from skgaifman.metrics import KBCompletionScorer
    from skgaifman.model_selection import add_negatives
    from skgaifman.reasoning import Program
    from skgaifman.text import SentenceEncoder

__version__ = "0.1.0"

__all__ = [
    "Constraints",
    "GaifmanClassifier",
    "GaifmanRanker",
    "GaifmanTransformer",
    "KBCompletionScorer",
    "KnowledgeBase",
    "Program",
    "ProgramLearner",
    "SentenceEncoder",
    "add_negatives",
    "disjoint_union",
    "load",
    "read_facts",
    "save",
]

# Parts are imported on first use, so that ``skgaifman --help`` does not wait for numba.
_PARTS = {
    "baselines": [],
    "datasets": [],
    "estimators": ["GaifmanClassifier", "GaifmanRanker", "GaifmanTransformer", "ProgramLearner"],
    "evidence": [],
    "features": [],
    "inspection": [],
    "io": ["load", "read_facts", "save"],
    "kb": ["Constraints", "KnowledgeBase", "disjoint_union"],
    "logic": [],
    "metrics": ["KBCompletionScorer"],
    "model_selection": ["add_negatives"],
    "neurosymbolic": [],
    "nn": [],
    "reasoning": ["Program"],
    "text": ["SentenceEncoder"],
}


def __getattr__(name: str) -> Any:
    for part, names in _PARTS.items():
        if name == part or name in names:
            module = import_module(f"{__name__}.{part}")
            return module if name == part else getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
