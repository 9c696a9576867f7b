"""The one grounding: a relation is a table of truths, and a variable is an axis."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skgaifman._graph import PADDING, Graph, KnowledgeBase, Rows, Vocabulary
from skgaifman._utils.types import Ints
from skgaifman.logic import Atomic, Term, Variable


def check_limit(model: Any, size: int, limit: int, what: str, advice: str) -> None:
    """Refuse an input before anything of its size is made."""
    if size > limit:
        raise ValueError(
            f"{type(model).__name__} takes at most {limit:,} {what}, and this input has {size:,}. "
            f"{advice}."
        )


def with_types(facts: KnowledgeBase) -> KnowledgeBase:
    """Add a unary fact for each type of each entity."""
    arities = facts.arities
    typed = [(e, t) for e, some in facts.types.items() for t in some if arities.get(t, 1) == 1]
    return facts | typed


def triples_of(rows: Rows) -> Ints:
    """Return rows of head, relation and tail. A unary fact is a loop."""
    heads, tails = rows.arguments[:, [0, -1]].T
    return np.column_stack([heads, rows.relations, np.where(tails == PADDING, heads, tails)])


def truth_table(graph: Graph, relation: int, n_entities: int | None = None) -> Tensor:
    """Return 1 for each fact of a relation and 0 elsewhere, with an axis for each argument."""
    arity = int(graph.schema.arities[relation])
    table = torch.zeros((n_entities or len(graph.entities),) * arity)
    arguments = graph.facts.arguments[graph.facts_of(relation), :arity]
    table[tuple(torch.from_numpy(arguments).long().T)] = 1
    return table


def variables_of(atoms: Iterable[Atomic]) -> list[Term]:
    """Return the variables in the order in which they first stand."""
    return list(dict.fromkeys(t for atom in atoms for t in atom.terms if isinstance(t, Variable)))


def ground(
    table: Tensor,
    terms: Sequence[Term],
    variables: Sequence[Term],
    entities: Vocabulary | None = None,
) -> Tensor:
    """Return an atom's truth under every binding of ``variables``.

    The last axes of ``table``, one for each term, give way to one for each variable. That of a
    variable which the atom lacks has length 1, so that atoms combine by broadcasting.
    """
    places: list[Any] = []
    for term in terms:
        if isinstance(term, Variable):
            codes = torch.arange(table.shape[-1], device=table.device)
        else:
            assert entities is not None
            codes = torch.tensor([entities.read(term.name, "entity")], device=table.device)
        places.append(codes.view([-1 if term == variable else 1 for variable in variables]))
    return table[(..., *places)]
