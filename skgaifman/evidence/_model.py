"""A graph with all that was learned, and the evidence that it gives for a place of any arity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._binary import (
    BinaryExtractor,
    CandidateIndex,
    Shortlists,
    build_candidate_index,
)
from skgaifman.evidence._columns import GROUPS, INPUTS, NAMES, as_inputs
from skgaifman.evidence._nary import NARY_CONTEXT, NARY_INPUTS, NaryExtractor
from skgaifman.evidence._roles import RoleModel
from skgaifman.evidence._settings import Settings
from skgaifman.evidence._unary import UNARY_INPUTS, UnaryExtractor
from skgaifman.graph import NO_FACT, Graph, Rows


class Kind(NamedTuple):
    """Relations whose evidence has the same columns, and so share a base model."""

    inputs: tuple[str, ...]
    cues: list[int]  # the inputs that tell whether a query lacks an answer


_CUES = [*GROUPS["ends"], *GROUPS["relation"], "path_best", "path_of_one", "links", "blend"]
KINDS = {
    "binary": Kind(INPUTS, [NAMES.index(name) for name in _CUES]),
    "wide": Kind(NARY_INPUTS, NARY_CONTEXT),
    "unary": Kind(UNARY_INPUTS, []),  # it has one query, so there is none to tell apart
}


def kind_of(arity: int) -> str:
    """Return the key in ``KINDS`` for an arity."""
    return "binary" if arity == 2 else "unary" if arity == 1 else "wide"


class Extra(Protocol):
    """Further evidence, which needs no walk."""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns."""

    def columns(self, graph: Graph, relation: int, place: int, rows: Rows) -> Floats:
        """Describe the entity at a place of each row."""


@dataclass(frozen=True, eq=False)
class EvidenceModel:
    """All that queries read. It is the one large argument of their tasks."""

    graph: Graph
    targets: dict[int, RoleModel]  # by role
    extras: list[Any]  # each an `Extra`
    settings: Settings
    seed: int

    def __post_init__(self) -> None:
        _ = (
            self.candidate_index,
            self.graph.index,
        )  # built once here, and not by each thread or worker

    @cached_property
    def candidate_index(self) -> CandidateIndex:
        """The graph as walks need it."""
        return build_candidate_index(self.graph.adjacency, self.graph.entity_keys, self.targets)

    @cached_property
    def holders(self) -> dict[int, Ints]:
        """The entities that each role leaves."""
        owners = self.candidate_index.graph.owners()
        return {role: owners[at] for role, at in groups(self.candidate_index.graph.roles)}

    def has_learned(self, relation: int) -> bool:
        """Tell whether a relation, which may be ``UNKNOWN``, was learned."""
        return int(self.graph.schema.roles.first[relation]) in self.targets

    def extractor(self, relation: int, source: int, target: int) -> BinaryExtractor:
        """Return the witness of the role from one place to another."""
        role = self.graph.schema.role(relation, source, target)
        return BinaryExtractor.of(
            self.candidate_index, self.targets[role], self.settings, self.seed
        )

    def input_names(self, kind: str) -> list[str]:
        """Return the columns that a kind's base model reads."""
        return [*KINDS[kind].inputs, *(name for extra in self.extras for name in extra.names)]


class _PairExtractor(NamedTuple):
    """Lets a `BinaryExtractor` take whole rows, as those of the other arities do."""

    extractor: BinaryExtractor
    blank: int

    def shortlist(self, patterns: Ints, size: int) -> Shortlists:
        return self.extractor.shortlist(patterns[:, 1 - self.blank], size)

    def score_all(self, patterns: Ints, size: int, candidates: Ints) -> tuple[Shortlists, Floats]:
        return self.extractor.score_all(patterns[:, 1 - self.blank], size, candidates)

    def describe(self, arguments: Ints, facts: Ints) -> Floats:
        sources, candidates = arguments[:, 1 - self.blank], arguments[:, self.blank]
        return self.extractor.describe(sources, candidates, bool((facts != NO_FACT).any()))


class QueryFeaturizer:
    """The queries for one place of one relation. It serves one thread."""

    def __init__(self, evidence: EvidenceModel, relation: int, blank: int) -> None:
        self.evidence, self.relation, self.blank = evidence, relation, blank
        graph = evidence.graph
        self.arity = int(graph.schema.arities[relation])
        self.kind = kind_of(self.arity)
        #: A number below that of the roles, which for a binary relation is the role asked for.
        self.role = int(graph.schema.roles.first[relation]) + self.arity - 1 - blank
        known = [evidence.extractor(relation, p, blank) for p in range(self.arity) if p != blank]
        self._extractor: _PairExtractor | NaryExtractor | UnaryExtractor
        if self.kind == "binary":
            self._extractor = _PairExtractor(known[0], blank)
        elif self.kind == "wide":
            self._extractor = NaryExtractor(graph, relation, blank, known)
        else:
            self._extractor = UnaryExtractor(graph, evidence.extractor(relation, 0, 0))

    def shortlist(self, patterns: Rows, size: int) -> Shortlists:
        """Shortlist the new answers of each pattern. What stands at the blank is not read."""
        return self._extractor.shortlist(patterns.arguments[:, : self.arity], size)

    def score_all(self, patterns: Rows, size: int, candidates: Ints) -> tuple[Shortlists, Floats]:
        """Shortlist, and score rising ``candidates`` by the blend: below 0, or 1 if known."""
        return self._extractor.score_all(patterns.arguments[:, : self.arity], size, candidates)

    def filled(self, patterns: Rows, lists: Shortlists, at: tuple[Ints, ...]) -> Rows:
        """Return the rows that some places of the lists stand for, given as (lists, places)."""
        rows = patterns.take(at[0])
        rows.arguments[:, self.blank] = lists.entities[at]
        return rows

    def listed_inputs(self, patterns: Rows, lists: Shortlists, at: tuple[Ints, ...]) -> Floats:
        """Return the base model's inputs for some places of the lists."""
        return self._inputs(lists.evidence[at], self.filled(patterns, lists, at))

    def inputs(self, rows: Rows) -> Floats:
        """Return the base model's inputs for the entity at each row's blank, its fact hidden."""
        facts = self.evidence.graph.find(rows)
        return self._inputs(self._extractor.describe(rows.arguments[:, : self.arity], facts), rows)

    def _inputs(self, cells: Floats, rows: Rows) -> Floats:
        own = as_inputs(cells) if self.kind == "binary" else cells
        if not self.evidence.extras or not len(own):
            width = len(self.evidence.input_names(self.kind))
            return own if len(own) else np.empty((0, width), dtype=np.float32)
        rows = rows._replace(arguments=np.maximum(rows.arguments[:, : self.arity], 0))
        asked = self.evidence.graph, self.relation, self.blank, rows
        extras = [extra.columns(*asked) for extra in self.evidence.extras]
        return np.hstack([own, *extras], dtype=np.float32)
