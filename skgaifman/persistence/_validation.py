"""Checks of what a model file holds. Kernels trust their input, so all they read is checked."""

from typing import Any, TypeVar

import numpy as np

from skgaifman._utils.checks import MAX_COUNT
from skgaifman.evidence import Budget, RoleModel, Settings
from skgaifman.features import FeatureSpace
from skgaifman.graph import MAX_ARITY, PADDING, Annotations, Properties, Schema, Table, Vocabulary
from skgaifman.kb import KnowledgeBase
from skgaifman.rules import END, MAX_LENGTH, N_BUCKETS, PathRules, Trie
from skgaifman.sampling import MAX_DRAWS, SamplingConfig

T = TypeVar("T")
MAX_BUDGET = 2**16


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"unsound {what}")


def typed(value: Any, cls: type[T]) -> T:
    """Return a value that must be of one class."""
    _require(type(value) is cls, cls.__name__)
    return value


def _within(array: Any, shape: tuple[int, ...], least: int, stop: int, what: str) -> None:
    _require(typed(array, np.ndarray).shape == shape and array.dtype.kind in "iu", what)
    _require(not array.size or (least <= array.min() and array.max() < stop), what)


def _count(value: Any, least: int, most: int, what: str) -> None:
    _require(least <= typed(value, int) <= most, what)


def check_vocabulary(vocabulary: Vocabulary) -> None:
    """Labels are distinct."""
    _require(
        vocabulary.labels.dtype == object and len(vocabulary._codes) == len(vocabulary), "labels"
    )


def check_schema(schema: Schema) -> None:
    """Each relation has an arity."""
    _within(
        schema.arities, (len(typed(schema.relations, Vocabulary)),), 1, MAX_ARITY + 1, "arities"
    )


def check_properties(properties: Properties) -> None:
    """Each value has an entity and a name."""
    for column, known in zip(
        properties.pairs.T, (properties.entities, properties.names), strict=True
    ):
        _within(column, properties.values.shape, 0, len(typed(known, Vocabulary)), "annotations")


def check_table(table: Table) -> None:
    """Each row has a relation, and as many entities as that takes."""
    n, arities = len(table), typed(table.schema, Schema).arities
    _within(table.relations, (n,), 0, len(arities), "relations")
    n_entities, width = len(typed(table.entities, Vocabulary)), int(arities.max(initial=1))
    _within(table.arguments, (n, width), PADDING, n_entities, "arguments")
    is_padding = np.arange(width) >= arities[table.relations, None]
    _require(np.array_equal(table.arguments == PADDING, is_padding), "arguments")
    sure = np.ones(n) if table.confidence is None else table.confidence
    _require(sure.shape == (n,) and ((sure >= 0) & (sure <= 1)).all(), "confidences")
    for properties in typed(table.annotations, Annotations)[:2]:
        typed(properties, Properties)


def check_family(family: Any) -> None:
    """Its tuples and paths are possible ones."""
    n_roles = len(typed(family._schema, Schema).roles.relation)
    _count(family._arity, 1, MAX_ARITY, "arity")
    if (paths := getattr(family, "_paths", None)) is not None:
        _within(paths, (len(paths), min(paths.shape[1], MAX_LENGTH)), END, n_roles, "paths")


def check_plan(plan: SamplingConfig) -> None:
    """Its numbers are in the range of their parameters."""
    bounds = (1, MAX_COUNT), (0, MAX_COUNT), (1, MAX_DRAWS), (0, MAX_COUNT)
    for value, (least, most) in zip(plan, bounds, strict=False):
        _count(value, least, most, "sampling plan")


def check_trie(trie: Trie) -> None:
    """Each path is one step longer than an earlier one."""
    n = len(trie.parents)
    for array, stop in zip(trie, (n, MAX_COUNT, MAX_LENGTH + 1), strict=True):
        _within(array, (n,), 0, stop, "paths")
    _require(trie.lengths[0] == 0 and (trie.parents[1:] < np.arange(1, n)).all(), "paths")
    _require((trie.lengths[1:] == trie.lengths[trie.parents[1:]] + 1).all(), "paths")


def check_rules(rules: PathRules) -> None:
    """Each path has all of its confidences."""
    n = len(typed(rules.trie, Trie).parents)
    shapes = [(n,), *[(n, N_BUCKETS)] * 2, *[(n, 2, N_BUCKETS)] * 2]
    for array, shape in zip(rules[1:], shapes, strict=True):
        _require(typed(array, np.ndarray).shape == shape and array.dtype == np.float32, "rules")


def check_budget(budget: Budget) -> None:
    """A query's work is bounded."""
    for value in budget:
        _count(value, 1, MAX_BUDGET, "budget")


def _check_graph(model: Any) -> None:
    typed(model.graph_, KnowledgeBase)
    typed(model._schema, Schema)
    _count(model._seed, 0, MAX_COUNT, "seed")


def check_sampler(model: Any) -> None:
    """The families of a classifier or a transformer have its relations' codes."""
    _check_graph(model)
    typed(model._plan, SamplingConfig)
    families: list[Any] = typed(model._space, FeatureSpace).families
    for family in families:
        codes = model._schema.encode(family._schema)
        _require(np.array_equal(codes, np.arange(len(codes))), "feature family")


def check_ranker(model: Any, targets: dict[int, RoleModel], settings: Settings, seed: int) -> None:
    """The ranker's paths follow roles that it has."""
    _check_graph(model)
    typed(typed(settings, Settings).budget, Budget)
    _count(seed, 0, MAX_COUNT, "seed")
    n_roles = len(model._schema.roles.relation)
    for role, target in targets.items():
        _count(typed(target, RoleModel).role, max(role, 0), min(role, n_roles - 1), "role")
        _require(typed(target.rules, PathRules).trie.roles.max() < n_roles, "paths")
        _require(target.fits.shape == (2, n_roles), "profile")
        _require([type(rate) for rate in target.rates] == [float] * 4, "profile")
