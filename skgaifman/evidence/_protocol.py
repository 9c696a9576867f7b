"""What a group of evidence must do, and what it is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from skgaifman._graph import UNKNOWN, Graph, KnowledgeBase, Rows, from_table
from skgaifman._utils.types import Floats, Ints, Label, Labels


@dataclass(frozen=True, eq=False, repr=False)
class TrainingGraph:
    """What a group may learn from. It lacks the facts that the ranker has held out.

    Attributes
    ----------
    seed : int
        For any random choice.
    """

    _graph: Graph
    _facts: dict[int, Ints]  # of each relation that is to be learned
    seed: int
    _n_jobs: int | None = None
    _progress: str | None = None

    @cached_property
    def facts(self) -> KnowledgeBase:
        """The graph, with its side information."""
        return from_table(self._graph.to_table())

    @property
    def relations(self) -> Labels:
        """The relations to learn. In ``with_facts`` they are those that ``fit`` never saw."""
        return self._graph.schema.relations.labels[list(self._facts)]


@dataclass(frozen=True, eq=False, repr=False)
class QueryBatch:
    """Rows of one relation, and the place that is asked for. It has a length.

    Attributes
    ----------
    place : int
        Which argument is the candidate: 0 is the head, and 1 the tail.
    """

    _graph: Graph
    _relation: int
    place: int
    _rows: Rows
    _structure: Floats | None = None  # the structural columns, if shortlisting gave them already
    _size: int = 0  # of the shortlists, in `propose`

    def __len__(self) -> int:
        return len(self._rows.relations)

    @property
    def relation(self) -> Label:
        """The relation of all rows."""
        return self._graph.schema.relations.labels[self._relation]

    @property
    def known(self) -> Labels:
        """The other arguments of each row, in their order."""
        codes = np.delete(self._rows.arguments, self.place, axis=1)
        return self._graph.labels_of(codes, self._rows.unseen)

    @property
    def candidates(self) -> Labels:
        """The entity at ``place`` of each row. It means nothing in ``propose``."""
        return self._graph.labels_of(self._rows.arguments[:, self.place], self._rows.unseen)


class EvidenceGroup(BaseEstimator):
    """Some columns of the ranker's evidence. List your own in ``extra_evidence=``.

    A subclass sets ``name`` and ``columns``, and defines `transform`. The ranker fits a clone for
    each round of holding out, and may call it from several threads at once.

    Attributes
    ----------
    name : str
    columns : sequence of str
        Distinct from those of all other groups. A group that has none after `fit` is left out.
    """

    name: str
    columns: Sequence[str] = ()

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return the columns for relations of an arity: ``columns``, unless overridden."""
        return self.columns

    def fit(self, graph: TrainingGraph) -> Self:
        """Learn from a graph."""
        return self

    def transform(self, batch: QueryBatch) -> Any:
        """Return finite numbers of shape (rows, columns).

        A row's numbers must depend neither on the other rows, nor on whether it is a known fact.
        """
        raise NotImplementedError(f"{type(self).__name__} must define transform(batch).")

    def propose(self, batch: QueryBatch) -> Sequence[Iterable[Label]] | None:
        """Return, for each row, entities of the graph to add to its shortlist; or None."""
        return None

    def _offers(self, batch: QueryBatch) -> Ints | None:
        """Return what `propose` does in codes, with ``UNKNOWN`` to fill the shorter rows."""
        if (proposed := self.propose(batch)) is None:
            return None
        codes = [batch._graph.entities.encode(list(some)) for some in proposed]
        offers = np.full((len(batch), max(map(len, codes))), UNKNOWN, dtype=np.int32)
        for row, some in zip(offers, codes, strict=True):
            row[: len(some)] = some
        return offers

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Return the group for another graph, and leave this one as it is."""
        return self

    def get_state(self) -> dict[str, Any]:
        """Return what a model file keeps: by default, the attributes that end in an underscore."""
        return {key[:-1]: value for key, value in vars(self).items() if key.endswith("_")}

    def set_state(self, state: dict[str, Any]) -> Self:
        """Undo `get_state`."""
        for key, value in state.items():
            setattr(self, f"{key}_", value)
        return self
