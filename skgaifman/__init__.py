"""Knowledge-base completion with Gaifman models, for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skgaifman._graph import Constraints, KnowledgeBase, disjoint_union
    from skgaifman._models import (
        GaifmanClassifier,
        GaifmanRanker,
        GaifmanRegressor,
        GaifmanTransformer,
        ProgramLearner,
        load,
        save,
        with_facts,
    )
    from skgaifman.evidence import SentenceEncoder
    from skgaifman.io import read_facts
    from skgaifman.model_selection import KBCompletionScorer, add_negatives
    from skgaifman.reasoning import Program

__version__ = "0.2.0"

__all__ = [
    "Constraints",
    "GaifmanClassifier",
    "GaifmanRanker",
    "GaifmanRegressor",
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
    "with_facts",
]

# Parts are imported on first use, so that ``skgaifman --help`` does not wait for numba.
_PARTS = {
    "_graph": ["Constraints", "KnowledgeBase", "disjoint_union"],
    "_models": [
        "GaifmanClassifier",
        "GaifmanRanker",
        "GaifmanRegressor",
        "GaifmanTransformer",
        "ProgramLearner",
        "load",
        "save",
        "with_facts",
    ],
    "baselines": [],
    "datasets": [],
    "evidence": ["SentenceEncoder"],
    "features": [],
    "inspection": [],
    "io": ["read_facts"],
    "logic": [],
    "model_selection": ["KBCompletionScorer", "add_negatives"],
    "neurosymbolic": [],
    "nn": [],
    "reasoning": ["Program"],
}


def __getattr__(name: str) -> Any:
    for part, names in _PARTS.items():
        if name == part or name in names:
            module = import_module(f"{__name__}.{part}")
            return module if name == part else getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
