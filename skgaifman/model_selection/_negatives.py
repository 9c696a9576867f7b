"""False rows for estimators that do not make their own."""

import warnings

import numpy as np

from skgaifman._graph import (
    ConstraintChecker,
    Constraints,
    KnowledgeBase,
    Table,
    as_table,
    build_graph,
    from_table,
    graph_of,
)
from skgaifman._utils.checks import check_count, check_share
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Facts, Ints, Label, Labels, RandomState
from skgaifman.logic import is_formula
from skgaifman.model_selection._corruption import HARD_SHARE, corrupt


def add_negatives(
    facts: Facts,
    *,
    n_negatives: int = 5,
    hard_share: float = HARD_SHARE,
    random_state: RandomState = None,
    query: Label = None,
    background: Facts = None,
    constraints: Constraints | None = None,
) -> tuple[Labels, Ints]:
    """Return the facts followed by corrupted copies of them, and a ``y`` that tells them apart.

    Each copy has one place, taken in turn, given to a random entity, and is not a known fact.

    Parameters
    ----------
    facts : list of tuples, array, DataFrame or KnowledgeBase
        The true rows. Repeats are dropped.
    n_negatives : int, default=5
        Copies of each fact.
    hard_share : float, default=0.6
        The share of the copies that take an entity which the relation has at that place, such as
        another city for ``lives_in``. The others take any entity. Below 1.
    random_state : int, RandomState or None, default=None
    query : label, formula or None, default=None
        A relation or a formula. The rows, given and returned, are then its plain entity tuples.
    background : facts or None, default=None
        More known facts. No copy is one of them, and their entities are drawn too.
    constraints : Constraints or None, default=None
        A place that has a declared type gets entities of that type.

    Returns
    -------
    X : object array of shape (n_rows, largest arity + 1)
    y : array of shape (n_rows,)
        1 for the facts and 0 for the copies.

    Examples
    --------
    >>> X, y = add_negatives([("a", "r", "b"), ("c", "r", "d")], n_negatives=2, random_state=0)
    >>> X.shape, y
    ((6, 3), array([1, 1, 0, 0, 0, 0]))
    """
    n_negatives = check_count("n_negatives", n_negatives)
    hard_share = check_share("hard_share", hard_share)
    table = as_table(facts, query, name="facts")
    first = table.first_rows()
    known = build_graph(table, background)
    if (
        is_formula(query)
        and background is not None
        and (answers := KnowledgeBase(background).select(str(query)))
    ):
        known |= from_table(as_table(answers, query))
    graph = graph_of(known)
    checker = ConstraintChecker(constraints, graph, strict=True)
    rng = np.random.default_rng(draw_seed(random_state))
    true = graph.encode(table).take(first)
    copies = corrupt(graph, true, n_negatives, rng, checker, hard_share=hard_share)
    if (n_made := len(copies.relations)) < len(first) * n_negatives:
        warnings.warn(
            f"Made only {n_made:,} of {len(first) * n_negatives:,} negatives: for the others "
            "nearly every entity gives a known fact. Add entities through background.",
            stacklevel=2,
        )
    false = Table(graph.entities, graph.schema, copies.relations, copies.arguments)
    X = np.concatenate([table.to_array(np.sort(first)), false.to_array()])
    y = np.repeat([1, 0], [len(first), n_made])
    return X if query is None else np.delete(X, 1, axis=1), y
