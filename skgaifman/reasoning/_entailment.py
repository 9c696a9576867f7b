"""A graph with all that a program entails, and what is lost with some of its facts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skgaifman._graph import (
    MAX_ROWS,
    NO_FACT,
    Annotations,
    Disjointness,
    Graph,
    KnowledgeBase,
    Rows,
    Table,
    from_table,
    table_of,
    without_false,
)
from skgaifman._utils.types import Fact, Flags, Floats, Ints
from skgaifman.reasoning._backward import Prover
from skgaifman.reasoning._closure import closure_of
from skgaifman.reasoning._program import Program
from skgaifman.reasoning._proof import Proof
from skgaifman.reasoning._relations import Relations


def close(program: Program, facts: KnowledgeBase, *, warn: bool) -> Table:
    """Return the closure, under the program's constraints.

    What is stated prevails: a false fact stays false, and an entity gains no type that is disjoint
    with its own. So a fact that would give it one breaks a constraint, and its other facts do not.
    """
    false, bare = table_of(facts).annotations.false, without_false(facts)
    closed = table_of(program.closure(bare) if warn else _quiet_closure(program, bare))
    notes = closed.annotations
    if (disjoint := Disjointness(program.constraints.disjoint)) and notes.types:
        firm = table_of(_quiet_closure(program, bare[:0])).annotations.types
        notes = notes._replace(types=disjoint.consistent_with(notes.types, firm))
    notes = notes._replace(false=false, constraints=program.constraints | notes.constraints)
    return replace(closed.take(~closed.find_in(false)) if false else closed, annotations=notes)


def _quiet_closure(program: Program, facts: KnowledgeBase) -> KnowledgeBase:
    """A part of a graph may lack a relation that is not misspelt."""
    graph = Relations(facts, program._arities)
    return closure_of(facts, graph, program._rules, program._types, MAX_ROWS)


class Entailment(NamedTuple):
    """The indexed closure of some stated facts."""

    program: Program
    graph: Graph
    notes: Annotations  # as stated, without the types that follow
    is_stated: Flags  # by fact of the graph
    is_involved: Flags  # by relation: its stated facts must be hidden with their consequences

    @classmethod
    def of(cls, program: Program, stated: KnowledgeBase, graph: Graph) -> "Entailment":
        """Tell the stated facts of a closure from the others."""
        is_stated = np.zeros(len(graph.facts.relations), dtype=bool)
        is_stated[graph.find(graph.encode(table_of(stated)))] = True
        names = program._arities
        is_involved = np.array([str(name) in names for name in graph.schema.relations.labels])
        return cls(program, graph, table_of(stated).annotations, is_stated, is_involved)

    def only_follows(self, rows: Rows) -> Flags:
        """Tell which rows are entailed, and not stated."""
        return np.append(~self.is_stated, False)[self.graph.find(rows)]

    def confidence(self, rows: Rows) -> Floats:
        """Return each row's own confidence, that of its best proof's weakest premise, or 0."""
        at, sure = self.graph.find(rows), self.graph.confidence
        return np.where(at == NO_FACT, 0.0, 1.0 if sure is None else np.append(sure, 0)[at])

    def needs_hiding(self, rows: Rows) -> Flags:
        """Tell which rows are stated facts that a rule may use or give."""
        at = self.graph.find(rows)
        return np.append(self.is_stated, False)[at] & self.is_involved[rows.relations]

    def without(self, facts: Ints) -> tuple["Entailment", Ints]:
        """Drop some stated facts, and what follows only from them; also return all that go."""
        is_stated, graph = self.is_stated.copy(), self.graph
        is_stated[facts] = False
        rest = replace(graph.to_table(np.flatnonzero(is_stated)), annotations=self.notes)
        closed = close(self.program, from_table(rest), warn=False)
        left = graph.find(graph.encode(closed))
        gone = np.setdiff1d(np.arange(len(is_stated)), left)
        smaller = graph.with_annotations(closed.annotations).without(gone)
        if closed.confidence is not None:  # what is left may have lost its best proof
            order = np.argsort(left)[(left == NO_FACT).sum() :]
            smaller.confidence = closed.confidence[order].astype(np.float32)
        return self._replace(graph=smaller, is_stated=np.delete(is_stated, gone)), gone

    def proofs(self, facts: list[Fact]) -> list[Proof | None]:
        """Prove facts from the stated ones."""
        stated = replace(
            self.graph.to_table(np.flatnonzero(self.is_stated)), annotations=self.notes
        )
        graph = Relations(from_table(stated), self.program._arities)
        return list(map(Prover(graph, self.program._rules).prove, facts))
