"""The public, immutable set of facts."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from skgaifman._parallel import slices
from skgaifman._types import Fact, Facts, Label, Labels
from skgaifman.kb._graph import Graph, Rows
from skgaifman.kb._index import NO_FACT
from skgaifman.kb._input import parse_rows
from skgaifman.kb._neighborhoods import make_plan, sample
from skgaifman.kb._table import Table
from skgaifman.kb._vocabulary import UNKNOWN

_DECODED_AT_ONCE = 10_000


class KnowledgeBase:
    """An immutable set of facts of any arity, and their Gaifman graph.

    It has a length, can be iterated over and compared, and supports ``in`` and ``|``.
    ``kb[rows]`` is the knowledge base of those rows, so scikit-learn's splitters can cut it.

    Parameters
    ----------
    facts : list of tuples, array, DataFrame or KnowledgeBase
        Rows ``(head, relation, tail)``. Other arities keep the relation second:
        ``(a, relation)``, ``(a, relation, b, c)``, padded with ``None`` in arrays. A label is any
        hashable value. Repeats are dropped, and the other rows keep their order.

    Examples
    --------
    >>> kb = KnowledgeBase([("ada", "lives_in", "london"), ("london", "city_in", "england")])
    >>> kb
    KnowledgeBase(2 facts, 3 entities, 2 relations)
    >>> ("ada", "lives_in", "london") in kb
    True
    >>> kb.neighborhood("ada", depth=2)
    ['ada', 'england', 'london']
    """

    def __init__(self, facts: Facts) -> None:
        self._table: Table = _distinct(as_table(facts, name="facts"))

    @classmethod
    def _from_table(cls, table: Table) -> Self:
        kb = cls.__new__(cls)
        kb._table = _distinct(table)
        return kb

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._table)

    @property
    def entities(self) -> Labels:
        """The entities' labels, sorted, as a read-only array."""
        return self._table.entities.labels.view()

    @property
    def relations(self) -> Labels:
        """The relations' labels, sorted, as a read-only array."""
        return self._table.schema.relations.labels.view()

    @property
    def arities(self) -> dict[Label, int]:
        """The number of arguments of each relation."""
        return dict(zip(self.relations, self._table.schema.arities.tolist(), strict=True))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of ``np.asarray(kb)``: the number of facts, and the largest arity plus one."""
        return len(self), self._table.width + 1

    def neighborhood(self, entities: Any, depth: int = 1) -> list[Label]:
        """Return the sorted entities within ``depth`` steps in the Gaifman graph.

        Parameters
        ----------
        entities : label, or iterable of labels
            Where to start. These are in the result too, and are all of it at depth 0.
        depth : int, default=1
            The number of steps. Two entities are one step apart if some fact holds both.
        """
        known = self._table.entities
        is_label = isinstance(entities, Hashable) and entities in known
        if is_label or isinstance(entities, str | bytes) or not np.iterable(entities):
            entities = [entities]
        codes = np.array([known.require(label, "entity") for label in entities], dtype=np.int32)
        rows = Rows(np.full(len(codes), UNKNOWN, dtype=np.int32), codes[:, None].copy())
        found = np.zeros(len(known), dtype=bool)
        for part, _ in sample(self._graph, rows, make_plan(None, depth, 1, seed=0, arity=1)):
            found[part._batch.members[: part._batch.offsets[-1]]] = True
        return self.entities[found].tolist()

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Fact]:
        for rows in slices(len(self), _DECODED_AT_ONCE):
            yield from self._table.to_facts(rows)

    def __contains__(self, fact: Any) -> bool:
        try:
            rows = self._graph.encode(parse_rows([fact]))
        except (TypeError, ValueError):  # what is not a well-formed fact is not among them
            return False
        return bool(self._graph.find(rows)[0] != NO_FACT)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, tuple) and len(rows) == 2 and rows[1] is ...:
            rows = rows[0]  # how scikit-learn asks for rows
        if isinstance(rows, tuple):
            raise TypeError("A KnowledgeBase is indexed by rows only. Use np.asarray(kb)[i, j].")
        if isinstance(rows, Integral):
            return self._table.to_facts(np.array([rows]))[0]
        return self._from_table(self._table.take(np.arange(len(self))[rows]))

    def __or__(self, other: Facts) -> Self:
        if is_empty(other):
            return self
        return self._from_table(self._table.concatenate(as_table(other, name="facts")))

    def __ror__(self, other: Facts) -> Self:
        return self if is_empty(other) else type(self)(other) | self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, KnowledgeBase):
            return NotImplemented
        return len(self) == len(other) and set(self) == set(other)

    def __hash__(self) -> int:
        return hash((len(self), *self.relations))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._table.to_array(), dtype=dtype)

    def __repr__(self) -> str:
        return (
            f"KnowledgeBase({len(self):,} facts, {len(self.entities):,} entities, "
            f"{len(self.relations):,} relations)"
        )

    def __sklearn_clone__(self) -> Self:
        return self

    def __sizeof__(self) -> int:
        # Dask ships an argument once, not with each task, if it is large by this measure.
        table = self._table
        return table.relations.nbytes + table.arguments.nbytes + self.entities.nbytes

    def __getstate__(self) -> dict[str, Table]:
        return {"_table": self._table}


def _distinct(table: Table) -> Table:
    first = table.first_rows()
    return table if len(first) == len(table) else table.take(np.sort(first))


def is_empty(facts: Facts) -> bool:
    """Tell whether ``facts`` is a collection with no rows."""
    return hasattr(facts, "__len__") and not isinstance(facts, str) and len(facts) == 0


def as_table(X: Facts, query: Label = None, name: str = "X") -> Table:
    """Code any kind of rows. A knowledge base holds whole facts, with or without a ``query``."""
    if not isinstance(X, KnowledgeBase):
        return parse_rows(X, query, name)
    if not len(X):
        return parse_rows([], query, name)
    if query is not None and X.relations.tolist() != [query]:
        raise ValueError(
            f"With query={query!r}, {name} holds the tuples of that relation alone, but this "
            f"KnowledgeBase has {X.relations[:5].tolist()}. Pass other facts as background."
        )
    return X._table


def build_graph(true_rows: Table, background: Facts) -> KnowledgeBase:
    """Return all that a model may see: its true rows and the background."""
    if background is not None and not is_empty(background):
        true_rows = true_rows.concatenate(as_table(background, name="background"))
    return KnowledgeBase._from_table(true_rows)
