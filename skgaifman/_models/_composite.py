"""Reaching this package's estimators inside a Pipeline, a ColumnTransformer or a search."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

from sklearn.base import BaseEstimator

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.types import Facts

T = TypeVar("T")


def with_facts(estimator: T, facts: Facts) -> T:
    """Return a copy of a fitted estimator in which every step's whole graph is ``facts``.

    This calls the method ``with_facts`` of each fitted part of a Pipeline, ColumnTransformer,
    search or other meta-estimator. Nothing is refitted, and ``estimator`` stays as it is.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skgaifman import GaifmanTransformer
    >>> facts = [("ada", "knows", "bob"), ("bob", "knows", "cy")]
    >>> pipe = make_pipeline(GaifmanTransformer(features="paper")).fit(facts)
    >>> len(with_facts(pipe, [*facts, ("cy", "knows", "ada")])[0].graph_)
    3
    """
    graph = KnowledgeBase(facts)
    moved = replace_parts(estimator, _has_graph, lambda part: part.with_facts(graph))
    if moved is estimator:
        raise ValueError(
            f"No part of this {type(estimator).__name__} has a graph. Fit it first, with a step "
            "such as GaifmanTransformer."
        )
    return moved


def replace_parts(whole: T, is_part: Callable[[Any], bool], replace: Callable[[Any], Any]) -> T:
    """Copy what leads to the chosen parts, and replace them. All else is shared with ``whole``."""
    seen: dict[int, Any] = {}

    def visit(value: Any) -> Any:
        if id(value) not in seen:
            seen[id(value)] = value  # ends a cycle
            seen[id(value)] = replace(value) if is_part(value) else _rebuilt(value, visit)
        return seen[id(value)]

    return visit(whole)


def _rebuilt(value: Any, visit: Callable[[Any], Any]) -> Any:
    if type(value) in (list, tuple):
        items = [visit(item) for item in value]
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        return value if is_same else type(value)(items)
    # Some of scikit-learn's holders of fitted models are no estimators themselves.
    is_holder = isinstance(value, BaseEstimator) or type(value).__module__.startswith("sklearn.")
    attributes = getattr(value, "__dict__", {}) if is_holder else {}
    fields = value if isinstance(value, dict) else attributes
    changed = {name: new for name, old in fields.items() if (new := visit(old)) is not old}
    if changed:
        value = copy.copy(value)
        (value if isinstance(value, dict) else vars(value)).update(changed)
    return value


def _has_graph(value: Any) -> bool:
    return hasattr(type(value), "with_facts") and hasattr(value, "graph_")
