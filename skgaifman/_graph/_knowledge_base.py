"""The public, immutable set of facts."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from skgaifman._graph._annotations import NONE, parse_attributes, parse_confidence, parse_types
from skgaifman._graph._constraints import Constraints, check_constraints
from skgaifman._graph._dates import Dates, parse_dates
from skgaifman._graph._graph import Graph
from skgaifman._graph._index import NO_FACT
from skgaifman._graph._input import parse_rows
from skgaifman._graph._provenance import provenance_frame
from skgaifman._graph._table import Annotations, Table
from skgaifman._graph._texts import NO_TEXTS, parse_texts
from skgaifman._graph.sql._select import arity_of, select
from skgaifman._utils.checks import check_count
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Fact, Facts, Floats, Label, Labels
from skgaifman.logic import Formula, is_formula, parse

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
    confidence : array of numbers from 0 to 1, or None, default=None
        How sure each row is. A repeated fact keeps its highest.
    types : dict, rows or None, default=None
        A type, or a list of types, for some entities; or rows ``(entity, type)``.
    attributes : DataFrame, dict, rows or None, default=None
        Numbers for some entities: a frame indexed by entity, ``{entity: {name: value}}``, or rows
        ``(entity, name, value)``. NaN is a missing value.
    texts : dict, rows or None, default=None
        A text for some entities: a name, ``"name, description"``, or a pair of the two.
    false : facts or None, default=None
        Facts known to be untrue. A model gives them probability 0, never proposes them, and
        counts them against the rules that predict them. One that is in ``facts`` too is an error.
    constraints : Constraints or None, default=None
        What the source of the facts declares, such as a database's keys. Models obey them unasked.
    times : array of dates or numbers, or None, default=None
        When each row happened, or began to hold. A missing one means "always". A fact may recur,
        and then has a row for each time. A date may be text in any usual spelling.
    ends : array of dates or numbers, or None, default=None
        The last time at which each row held. A missing one means that it still holds. Without
        ``ends``, dated rows are events.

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

    def __init__(
        self,
        facts: Facts,
        *,
        confidence: Any = None,
        types: Any = None,
        attributes: Any = None,
        texts: Any = None,
        false: Facts = None,
        constraints: Constraints | None = None,
        times: Any = None,
        ends: Any = None,
    ) -> None:
        table = as_table(facts, name="facts")
        if times is not None or ends is not None:
            if times is None and table.dates:
                times = table.dates.shown(table.dates.starts)
            table = replace(table, dates=parse_dates(times, ends, len(table)))
        if confidence is not None:
            table = replace(table, confidence=parse_confidence(confidence, len(table)))
        given = Annotations(
            NONE if types is None else parse_types(types),
            NONE if attributes is None else parse_attributes(attributes),
            texts=NO_TEXTS if texts is None else parse_texts(texts),
            constraints=check_constraints(constraints),
        )
        if false is not None and not is_empty(false):
            given = given.merged(as_table(false, name="false").as_false())
        self._table: Table = _consistent(table.annotated(given).distinct())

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

    @property
    def confidence(self) -> Floats | None:
        """A copy of each fact's confidence, or None if none was given."""
        return None if self._table.confidence is None else self._table.confidence.copy()

    @property
    def times(self) -> np.ndarray | None:
        """Each row's time, as ``datetime64`` or a float, with NaT or NaN for "always"; or None."""
        dates = self._table.dates
        return None if dates is None else dates.shown(dates.starts)

    @property
    def ends(self) -> np.ndarray | None:
        """Each row's end, as `times` has them, or None if all dated rows are events."""
        dates = self._table.dates
        return dates.shown(dates.ends) if dates and dates.has_ends else None

    @property
    def types(self) -> dict[Label, list[Label]]:
        """The sorted types of each entity that has any, whether or not it is in a fact."""
        found: dict[Label, list[Label]] = {}
        for entity, name, _ in zip(*self._table.annotations.types.columns(), strict=True):
            found.setdefault(entity, []).append(name)
        return found

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each entity that has any attribute, with NaN for those that it lacks."""
        known = self._table.annotations.attributes
        entities, names = (
            pd.Index(v.labels, dtype=object, tupleize_cols=False)
            for v in (known.entities, known.names)
        )
        return pd.DataFrame(known.numbers(entities, names), entities, names)

    @property
    def texts(self) -> dict[Label, str]:
        """The text of each entity that has one: a name, a description, or both in that order."""
        return {entity: text for entity, (text, _) in self._table.annotations.texts.items().items()}

    @property
    def names(self) -> dict[Label, str]:
        """The short name that each text starts with, to pass as ``names=``."""
        known = self._table.annotations.texts.items()
        return {entity: name for entity, (_, name) in known.items() if name}

    @property
    def false(self) -> "KnowledgeBase":
        """The facts known to be untrue, which may be none."""
        none = self._table.take(slice(0))
        none = replace(none, confidence=None, annotations=Annotations(), dates=None)
        return from_table(self._table.annotations.false or none)

    @property
    def constraints(self) -> Constraints:
        """What the source declares, which may be nothing."""
        return self._table.annotations.constraints

    @property
    def provenance(self) -> pd.DataFrame:
        """The ``description``, ``weight`` and ``sources`` that a file gives of each ``fact``."""
        return provenance_frame(self._table.annotations.provenance, self)

    def before(self, time: Any) -> "KnowledgeBase":
        """Return the graph as it stood just before a time: no later row, and no later end.

        Examples
        --------
        >>> jobs = [("ada", "works_at", "mill"), ("ada", "works_at", "bank")]
        >>> then = KnowledgeBase(jobs, times=[2001, 2006], ends=[2005, 2010]).before(2004)
        >>> list(then), then.ends
        ([('ada', 'works_at', 'mill')], array([nan]))
        """
        dates, row_dates = self._table.dates, self._table.annotations.row_dates
        if not (dates or row_dates):
            return self
        dates = dates or Dates.always(0, row_dates.is_calendar)
        return from_table(self._table.before(dates.read(time)))

    def select(self, formula: str | Formula) -> list[tuple[Label, ...]]:
        """Return the sorted tuples ``(s1, ..., sn)`` of which a formula is true in the whole graph.

        Variables range over `entities`. A closed formula gives ``[()]`` if it is true.

        Examples
        --------
        >>> kb = KnowledgeBase([("ada", "born_in", "london"), ("london", "city_in", "england")])
        >>> kb.select("exists x: born_in(s1, x) & city_in(x, s2)")
        [('ada', 'england')]
        """
        return list(map(tuple, self.entities[select(self._graph, parse(formula))]))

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
        index, found = self._graph.index, np.zeros(len(known), dtype=bool)
        found[codes] = True
        for _ in range(check_count("depth", depth, least=0)):
            edges = map(slice, index.edge_offsets[codes], index.edge_offsets[codes + 1])
            reached = np.concatenate([codes, *(index.neighbors[some] for some in edges)])
            if not len(codes := np.unique(reached[~found[reached]])):
                break
            found[codes] = True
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
        return from_table(self._table.take(np.arange(len(self))[rows]))

    def __or__(self, other: Facts) -> "KnowledgeBase":
        return from_table(_joined(self._table, other, "facts"))

    def __ror__(self, other: Facts) -> "KnowledgeBase":
        return self if is_empty(other) else type(self)(other) | self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, KnowledgeBase):
            return NotImplemented
        return len(self) == len(other) and self._dated_rows() == other._dated_rows()

    def _dated_rows(self) -> set[Any]:
        if (dates := self._table.dates) is None or dates.is_timeless.all():
            return set(self)
        return set(zip(self, dates.starts.tolist(), dates.ends.tolist(), strict=True))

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


def table_of(facts: KnowledgeBase) -> Table:
    """Return the coded rows of a knowledge base, with its side information."""
    return facts._table


def graph_of(facts: KnowledgeBase) -> Graph:
    """Return the indexed facts of a knowledge base. They are indexed once."""
    return facts._graph


def from_table(table: Table) -> KnowledgeBase:
    """Return the knowledge base of some coded rows. Repeats are dropped."""
    facts = KnowledgeBase.__new__(KnowledgeBase)
    facts._table = _consistent(table.distinct())
    return facts


def without_false(facts: KnowledgeBase) -> KnowledgeBase:
    """Return the same facts and side information, but no false facts."""
    table = facts._table
    return from_table(replace(table, annotations=table.annotations._replace(false=None)))


def _consistent(table: Table) -> Table:
    check_disjoint(table, table.annotations.false)
    return table


def check_disjoint(true: Table, false: Table | None) -> None:
    """Raise if one of some distinct false facts is also among the true ones."""
    if not false:
        return
    is_true = false.find_in(true)
    if false.dates and true.dates:  # a fact may be true on one day and false on another
        keys = false.concatenate(true).dated_keys()
        is_true &= false.dates.is_timeless | np.isin(keys[: len(false)], keys[len(false) :])
    if len(both := np.flatnonzero(is_true)):
        more = f", as are {len(both) - 1:,} more" if len(both) > 1 else ""
        raise ValueError(
            f"The fact {false.to_facts(both[:1])[0]!r:.200} is given as both true and false{more}. "
            "Drop it from one of the two."
        )


def is_empty(facts: Facts) -> bool:
    """Tell whether ``facts`` is a collection with no rows."""
    return hasattr(facts, "__len__") and not isinstance(facts, str) and len(facts) == 0


def as_table(X: Facts, query: Any = None, name: str = "X") -> Table:
    """Code any kind of rows. A knowledge base holds whole facts, with or without a ``query``."""
    relation = target_name(query)
    if not isinstance(X, KnowledgeBase):
        table = parse_rows(X, relation, name)
    elif not len(X):
        table = parse_rows([], relation, name)
    elif relation is not None and X.relations.tolist() != [relation]:
        raise ValueError(
            f"With query={query!r}, {name} holds the tuples of that target alone, but this "
            f"KnowledgeBase has {X.relations[:5].tolist()}. Pass other facts as background."
        )
    else:
        table = X._table
    check_width(table, query, name)
    return table


def target_name(query: Any) -> Label:
    """Return the relation that the rows of a ``query`` get: for a formula, its text."""
    return str(parse(query)) if is_formula(query) else query


def check_width(table: Table, query: Any, name: str) -> None:
    """Raise unless rows are as long as the tuples of a query that is a formula."""
    if is_formula(query) and table.width != (arity := arity_of(parse(query))):
        raise ValueError(
            f"The query has {arity} free variable(s), but the rows of {name} have {table.width} "
            "value(s). Give one entity for each of s1..sn."
        )


def _joined(table: Table, other: Facts, name: str) -> Table:
    if isinstance(other, KnowledgeBase):  # even an empty one has its side information
        return table.concatenate(other._table)
    return table if is_empty(other) else table.concatenate(as_table(other, name=name))


def build_graph(true_rows: Table, background: Facts) -> KnowledgeBase:
    """Return all that a model may see: its true rows and the background."""
    table = true_rows if background is None else _joined(true_rows, background, "background")
    return from_table(table)
