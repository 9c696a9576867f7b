"""From queries to their shortlists, and from candidates to the columns of all groups."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from skgaifman._graph import NO_FACT, Rows
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence._model import EvidenceModel
from skgaifman.evidence._protocol import QueryBatch
from skgaifman.evidence.groups._structure import kind_of
from skgaifman.evidence.structure._binary import Shortlists
from skgaifman.evidence.structure._kernels import VACANT

#: The shares of a forecast's shortlist that the structure and the time propose.
STRUCTURE_SHARE, TIME_SHARE = 0.15, 0.4


class QueryFeaturizer:
    """Serves the queries for one place of one relation, on one thread.

    With evidence from time they are forecasts, in which a known answer is a candidate too.
    """

    def __init__(self, evidence: EvidenceModel, relation: int, blank: int) -> None:
        self.evidence, self.relation, self.blank = evidence, relation, blank
        self.arity = int(evidence.graph.schema.arities[relation])
        self.kind, self.columns = kind_of(self.arity), evidence.columns(self.arity)
        #: A number below that of the roles, which for a binary relation is the role asked for.
        self.role = int(evidence.graph.schema.roles.first[relation]) + self.arity - 1 - blank

    @property
    def weight(self) -> float:
        """This place's share in the log-odds of a fact.

        Of a binary relation's two queries, the one with fewer answers says more: its candidates
        compete, and a known answer speaks against the others. The share is rounded, so that a place
        that would say next to nothing need not be asked.
        """
        if self.arity != 2:
            return 1 / self.arity
        rates = self.evidence.structure.targets[self.role].rates
        own, other = max(rates.answers_per_source, 1), max(rates.sources_per_answer, 1)
        return round(other / (own + other), 1)

    def shortlist(self, patterns: Rows, size: int) -> Shortlists:
        """Shortlist the new answers of each pattern. What stands at the blank is not read."""
        return self.score_all(patterns, size, np.empty(0, dtype=np.int64))[0]

    def score_all(self, patterns: Rows, size: int, candidates: Ints) -> tuple[Shortlists, Floats]:
        """Shortlist, and score rising ``candidates`` by the blend: below 0, or 1 if known."""
        arguments, offers = patterns.arguments[:, : self.arity], self._offers(patterns, size)
        size = math.ceil(STRUCTURE_SHARE * size) if self.evidence.time else size
        if self.arity == 2:  # its one walk serves the proposed candidates too
            lists, scores = self._extractor.score_all(arguments, size, candidates, offers)
        else:
            lists, scores = self._extractor.score_all(arguments, size, candidates)
            lists = self._with_offers(patterns, lists, offers) if offers.size else lists
        if self.evidence.time:  # what has held before is not sure, but leads the unlisted
            scores[scores == 1] = 0
        return lists, scores

    def filled(self, patterns: Rows, entities: Ints, at: tuple[Ints, ...]) -> Rows:
        """Return the rows that some places of the lists stand for, given as (lists, places)."""
        rows = patterns.take(at[0])
        rows.arguments[:, self.blank] = entities[at]
        return rows

    def listed_inputs(self, patterns: Rows, lists: Shortlists, at: tuple[Ints, ...]) -> Floats:
        """Return the columns for some places of the lists."""
        structure = self.evidence.structure.inputs(self.relation, lists.evidence[at])
        return self._transform(self._batch(self.filled(patterns, lists.entities, at), structure))

    def inputs(self, rows: Rows) -> Floats:
        """Return the columns for the entity at each row's blank, with the row's fact hidden."""
        batch = self._batch(rows)
        if self.evidence.time and len(batch):  # a forecast sees that its fact has held before
            cells = self._extractor.describe(batch._rows.arguments, np.full(len(batch), NO_FACT))
            batch = replace(batch, _structure=self.evidence.structure.inputs(self.relation, cells))
        return self._transform(batch)

    def with_against(self, rows: Rows, inputs: Floats) -> Floats:
        """Add to the inputs of some rows the columns ``AGAINST``."""
        pairs = rows.arguments[:, [1 - self.blank, self.blank]] if self.arity == 2 else None
        counts = self.evidence.against[self.role]
        return np.hstack(
            [inputs, counts.describe(self.evidence.graph, self.role, pairs, len(inputs))]
        )

    @cached_property
    def _extractor(self) -> Any:
        return self.evidence.structure.place_extractor(
            self.relation, self.blank, lists_known=self.evidence.time is not None
        )

    def _batch(self, rows: Rows, structure: Floats | None = None) -> QueryBatch:
        rows = rows._replace(arguments=np.maximum(rows.arguments[:, : self.arity], 0))
        return QueryBatch(self.evidence.graph, self.relation, self.blank, rows, structure)

    def _transform(self, batch: QueryBatch) -> Floats:
        if not len(batch):
            return np.empty((0, len(self.columns)), dtype=np.float32)
        blocks = [self.evidence.structure.transform(batch)]
        for group in self.evidence.groups[1:]:
            block = np.asarray(group.transform(batch), dtype=np.float32)
            shape = len(batch), len(group.columns_for(self.arity))
            if block.shape != shape or not np.isfinite(block).all():
                raise ValueError(
                    f"{type(group).__name__}.transform must return finite numbers of shape "
                    f"{shape}: a row for each candidate, and its columns. Got {block!r:.120}."
                )
            blocks.append(block)
        return np.hstack(blocks) if len(blocks) > 1 else blocks[0]

    def _offers(self, patterns: Rows, size: int) -> Ints:
        """Return what the groups propose for each pattern, each group's best first."""
        batch = replace(self._batch(patterns), _size=size)
        parts = [some for g in self.evidence.others if (some := g._offers(batch)) is not None]
        if time := self.evidence.time:
            parts.insert(0, time._offers(replace(batch, _size=math.ceil(TIME_SHARE * size))))
        if len(parts) < 2:
            return parts[0] if parts else np.empty((len(batch), 0), dtype=np.int32)
        turns = np.concatenate([np.linspace(0, 1, part.shape[1]) for part in parts])
        return np.hstack(parts).take(np.argsort(turns, kind="stable"), axis=1)

    def _with_offers(self, patterns: Rows, lists: Shortlists, offers: Ints) -> Shortlists:
        """Append proposed entities, but for known answers and those that are listed already."""
        graph, entities = self.evidence.graph, np.full_like(offers, VACANT)
        for row, held, offered in zip(entities, lists.entities, offers, strict=True):
            new = np.setdiff1d(offered, [VACANT, *held])
            row[: len(new)] = new
        if not self.evidence.time:
            at = np.nonzero(entities != VACANT)
            is_known = graph.holds(self.filled(patterns, entities, at))
            entities[at] = np.where(is_known, VACANT, entities[at])
        at = np.nonzero(entities != VACANT)
        cells = np.zeros((*entities.shape, lists.evidence.shape[2]), dtype=np.float32)
        arguments = self.filled(patterns, entities, at).arguments[:, : self.arity]
        cells[at] = self._extractor.describe(arguments, np.full(len(arguments), NO_FACT))
        return Shortlists(np.hstack([lists.entities, entities]), np.hstack([lists.evidence, cells]))
