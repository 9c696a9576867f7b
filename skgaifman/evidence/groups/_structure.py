"""Evidence from the links of the graph: paths, rules with constants, votes and degrees.

These come from one walk for each query, which also makes the shortlist, so they are one group.
"""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from skgaifman._graph import NO_FACT, Graph
from skgaifman._utils.arrays import groups
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.rules._confidence import PathRules
from skgaifman.evidence.structure._binary import BinaryExtractor, Shortlists, build_candidate_index
from skgaifman.evidence.structure._columns import INPUTS, as_inputs
from skgaifman.evidence.structure._nary import NARY_INPUTS, NaryExtractor
from skgaifman.evidence.structure._roles import RoleModel, learn_relations
from skgaifman.evidence.structure._settings import Settings
from skgaifman.evidence.structure._unary import UNARY_INPUTS, UnaryExtractor

#: Relations of one kind have the same columns, and so share a reranker.
KINDS = {"binary": INPUTS, "wide": NARY_INPUTS, "unary": UNARY_INPUTS}


def kind_of(arity: int) -> str:
    """Return the key in ``KINDS`` for an arity."""
    return "binary" if arity == 2 else "unary" if arity == 1 else "wide"


class StructureEvidence(EvidenceGroup):
    """The mined paths and the profile of each role, and the graph that they are applied to."""

    name = "structure"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def columns_for(self, arity: int) -> Sequence[str]:
        """Return the columns of an arity's kind."""
        return KINDS[kind_of(arity)]

    def fit(self, graph: TrainingGraph) -> Self:
        """Mine and estimate the paths of each role."""
        self.targets: dict[int, RoleModel] = {}
        self.seed = graph.seed
        return self._attach(graph)

    def with_facts(self, graph: TrainingGraph) -> Self:
        """Apply the same paths to another graph."""
        return type(self)(self.settings).set_state(self.get_state())._attach(graph)

    def _attach(self, given: TrainingGraph) -> Self:
        self.graph = graph = given._graph
        if given._facts:
            self.targets = self.targets | learn_relations(
                graph, given._facts, self.settings, self.seed, given._n_jobs, given._progress
            )
        # Built once here, and not by each thread or worker.
        self._index = build_candidate_index(graph.adjacency, graph.entity_keys, self.targets)
        _ = graph.index
        return self

    def cut(self, n_paths: int, **links: int) -> Self:
        """Return cheaper evidence: from each role's best paths, and with a smaller `Budget`."""
        group = copy.copy(self)
        group.settings = self.settings._replace(budget=self.settings.budget._replace(**links))
        group.targets = {
            role: own._replace(rules=_best_paths(own.rules, n_paths))
            for role, own in self.targets.items()
        }
        group._index = self._index._replace(spare=type(self._index.spare)())
        return group

    def transform(self, batch: QueryBatch) -> Floats:
        """Describe each row's candidate, with the row's fact hidden."""
        if batch._structure is not None:
            return batch._structure
        extractor = self.place_extractor(batch._relation, batch.place)
        cells = extractor.describe(batch._rows.arguments, self.graph.find(batch._rows))
        return self.inputs(batch._relation, cells)

    def inputs(self, relation: int, cells: Floats) -> Floats:
        """Turn what an extractor gives into this group's columns."""
        return as_inputs(cells) if self.graph.schema.arities[relation] == 2 else cells

    def get_state(self) -> dict[str, Any]:
        """Return all but the graph."""
        return {"roles": self.targets, "seed": self.seed}

    def set_state(self, state: dict[str, Any]) -> Self:
        """Undo `get_state`. `with_facts` must follow."""
        self.targets, self.seed = state["roles"], state["seed"]
        return self

    @cached_property
    def holders(self) -> dict[int, Ints]:
        """The entities that each role leaves."""
        owners = self.graph.adjacency.owners()
        return {role: owners[at] for role, at in groups(self.graph.adjacency.roles)}

    @cached_property
    def unlinked(self) -> Ints:
        """The entities that have a text and no link."""
        codes = np.flatnonzero(self.graph.adjacency.degrees[:-1] == 0)
        return codes[self.graph.annotations.texts.find(self.graph.entities.labels[codes]) != ""]

    def has_learned(self, relation: int) -> bool:
        """Tell whether a relation, which may be ``UNKNOWN``, was learned."""
        return int(self.graph.schema.roles.first[relation]) in self.targets

    def extractor(self, relation: int, source: int, target: int) -> BinaryExtractor:
        """Return the extractor of the role from one place to another."""
        role = self.graph.schema.role(relation, source, target)
        return BinaryExtractor.of(self._index, self.targets[role], self.settings, self.seed)

    def place_extractor(
        self, relation: int, blank: int, lists_known: bool = False
    ) -> "_PairExtractor | NaryExtractor | UnaryExtractor":
        """Return the extractor for one place of a relation of any arity. It serves one thread."""
        arity = self.graph.schema.arities[relation]
        known = [self.extractor(relation, p, blank) for p in range(arity) if p != blank]
        if arity == 1:
            return UnaryExtractor(self.graph, self.extractor(relation, 0, 0))
        if arity == 2:
            is_free = lists_known or self.settings.lists_linked
            context = known[0].context._replace(lists_known=lists_known, lists_linked=is_free)
            return _PairExtractor(known[0]._replace(context=context), blank, self.graph)
        return NaryExtractor(self.graph, relation, blank, known)


def _best_paths(rules: PathRules, n: int) -> PathRules:
    """Keep the paths that predict most facts most surely, and those that they begin with."""
    return rules.only(np.argsort(-rules.support * rules.confidence, kind="stable")[:n])


class _PairExtractor(NamedTuple):
    """Lets a `BinaryExtractor` take whole rows, as those of the other arities do."""

    extractor: BinaryExtractor
    blank: int
    graph: Graph

    def score_all(
        self, patterns: Ints, size: int, candidates: Ints, offers: Ints
    ) -> tuple[Shortlists, Floats]:
        return self.extractor.score_all(patterns[:, 1 - self.blank], size, candidates, offers)

    def describe(self, arguments: Ints, facts: Ints) -> Floats:
        sources, candidates = arguments[:, 1 - self.blank], arguments[:, self.blank]
        roles = self.graph.with_twin_roles(self.extractor.context.role)
        roles = roles[:0] if self.extractor.context.lists_known else roles  # nothing is hidden
        return self.extractor.describe(sources, candidates, bool((facts != NO_FACT).any()), roles)
