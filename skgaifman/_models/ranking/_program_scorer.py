"""A ranker's scorer under a program, whose consequences are as sure as their premises."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skgaifman._graph import VALID, ConstraintChecker, Graph, Patterns, Rows
from skgaifman._models.ranking._scorer import RankerScorer
from skgaifman._tasks import Reason, ScoredRows, Scorer, decode, proof_reason
from skgaifman._utils.arrays import groups, hash_rows
from skgaifman._utils.types import Flags, Floats, Ints
from skgaifman.reasoning import Entailment

#: Recorded facts are hidden in so many parts. Each part takes a closure.
N_PARTS = 40


@dataclass(frozen=True, eq=False)
class ProgramScorer(Scorer):
    """The graph is a closure. A stated fact is hidden with all that follows only from it."""

    base: RankerScorer
    entailment: Entailment

    @property
    def graph(self) -> Graph:
        return self.base.graph

    def follows(self, rows: Rows) -> Flags:
        return self.entailment.only_follows(rows)

    def score_facts(self, rows: Rows) -> Floats:
        found = np.zeros(len(rows.relations))
        for scorer, at in self._hiding(rows):
            is_open = ~scorer.follows(own := rows.take(at))
            found[at] = scorer._confidences(own)
            found[at[is_open]] = scorer.base.score_facts(own.take(is_open))
        return found

    def score_recorded(self, rows: Rows) -> Floats:
        found, everything = np.zeros(len(rows.relations)), self.graph.facts
        parts = self._parts(everything)
        parts[~self.entailment.needs_hiding(everything)] = -1
        for part, at in groups(np.append(parts, -1)[self.graph.find(rows)]):
            scorer = self if part < 0 else self.without(np.flatnonzero(parts == part))
            own = rows.take(at)
            found[at] = np.maximum(scorer.base.score_recorded(own), scorer._confidences(own))
        return found

    def score_patterns(self, patterns: Patterns, candidates: Ints) -> Floats:
        return self.base.score_patterns(patterns, candidates)

    def propose(
        self, relations: list[int], max_queries: int, keep: int | None, checker: ConstraintChecker
    ) -> list[ScoredRows]:
        found = self.base.propose(relations, max_queries, keep, checker)
        for relation in relations:
            rows = self.graph.facts.take(self.graph.facts_of(relation))
            rows = rows.take(self.follows(rows) & (checker.violations(rows) == VALID))
            rows = Rows(rows.relations, rows.arguments[:, : self.graph.schema.arities[relation]])
            found.append(ScoredRows(rows, self._confidences(rows)).best(keep, None))
        return found

    def reasons(self, rows: Rows, top: int | None) -> list[list[Reason]]:
        found = list[list[Reason]]([] for _ in rows.relations)
        for scorer, at in self._hiding(rows):
            follows = scorer.follows(own := rows.take(at))
            for row, some in zip(
                at[~follows], scorer.base.reasons(own.take(~follows), top), strict=True
            ):
                found[row] = some
            if follows.any():
                proofs = scorer.entailment.proofs(decode(self.graph, own := own.take(follows)))
                for row, proof, sure in zip(
                    at[follows], proofs, scorer._confidences(own), strict=True
                ):
                    found[row] = [proof_reason(proof, sure)] if proof else []
        return found

    def signatures(self, rows: Rows) -> sparse.csr_matrix:
        return self.base.signatures(rows)

    def without(self, facts: Ints) -> "ProgramScorer":
        rest, _ = self.entailment.without(self.graph.with_twins(facts).facts)
        return ProgramScorer(self.base.on(rest.graph), rest)

    def _hiding(self, rows: Rows) -> Iterator[tuple["ProgramScorer", Ints]]:
        """Yield scorers, each with the positions of the rows that it may see."""
        is_apart = self.entailment.needs_hiding(rows) & (self.entailment.is_stated.sum() > 1)
        yield self, np.flatnonzero(~is_apart)
        for row in np.flatnonzero(is_apart)[:, None]:
            yield self.without(self.graph.find(rows.take(row))), row

    def _parts(self, rows: Rows) -> Ints:
        """Deal out facts by their labels, so that a fact's part does not depend on the batch."""
        keys = np.append(self.graph.entity_keys, 0)[rows.arguments]
        return (hash_rows(0, [rows.relations, *keys.T]) % N_PARTS).astype(np.int64)

    def _confidences(self, rows: Rows) -> Floats:
        """Return how sure each row is that only follows, and 0 for the others."""
        return self.follows(rows) * self.entailment.confidence(rows)
