"""The rules that predict a fact, each with the known facts that make its body true."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from skgaifman._utils.kernels import kernel, mix, picked, spread
from skgaifman._utils.types import Fact, Floats, Int, Ints
from skgaifman.evidence import MAX_TRAITS, Context, StructureEvidence, list_traits
from skgaifman.graph import NO_FACT, Adjacency, Rows, group_of, hiding, place_in
from skgaifman.logic import Atom, Atomic, Constant, Equals, Rule, Variable, variable
from skgaifman.rules import (
    WalkBuffer,
    adjusted_confidence,
    allocate_walks,
    head_atom,
    path_atoms,
    walk,
)

#: Holders of one trait that its rule's confidence is counted on.
MAX_HOLDERS = 512


class Reason(NamedTuple):
    """A formula that is true of a fact's arguments, and the facts that make it so."""

    formula: str
    weight: float
    witnesses: list[Fact]
    rule: Rule | None = None  # whose premise it is; a classifier's formula may have any form


def find_reasons(evidence: StructureEvidence, rows: Rows, top: int | None) -> list[list[Reason]]:
    """Return the ``top`` reasons for each row, with its own fact hidden, strongest first."""
    facts = evidence.graph.find(rows)
    adjacency = evidence.graph.adjacency
    if (facts != NO_FACT).any():
        adjacency = adjacency.editable()
    found = []
    for relation, arguments, fact in zip(rows.relations, rows.arguments, facts, strict=True):
        own = arguments[: evidence.graph.schema.arities[relation]].tolist()
        with hiding(evidence.graph, adjacency, fact):
            finder = _ReasonFinder(evidence, adjacency, int(relation), own, int(fact), top)
            reasons = finder.reasons()
        found.append(sorted(reasons, key=lambda r: (-r.weight, len(r.witnesses)))[:top])
    return found


class _ReasonFinder(NamedTuple):
    """One row whose entities are all in the graph."""

    evidence: StructureEvidence
    adjacency: Adjacency  # without the row's own fact
    relation: int
    own: list[int]
    hidden: int
    top: int | None

    def reasons(self) -> list[Reason]:
        places = range(len(self.own))
        pairs = list(permutations(places, 2)) or [(0, 0)]
        found = [reason for i, j in pairs for reason in self._constants(i, j)]
        found += [reason for i, j in combinations(places, 2) for reason in self._paths(i, j)]
        found += self._shared() if len(self.own) > 2 else []
        # What fits an entity's place is a reason only where nothing else is.
        if not found or len(self.own) == 1:
            found += self._fits()
        return list({reason.formula: reason for reason in found}.values())

    def _context(self, i: int, j: int) -> Context:
        return self.evidence.extractor(self.relation, i, j).on(self.adjacency).context

    def _reason(
        self, body: tuple[Atomic, ...], weight: float, witnesses: list[Fact], *counts: int
    ) -> Reason:
        rule = Rule(head_atom(self.evidence.graph.schema, self.relation), body, *counts)
        return Reason(str(rule.premise), float(weight), witnesses, rule)

    def _witnesses(self, *links: tuple[int, int, int]) -> list[Fact]:
        graph = self.evidence.graph
        facts = [graph.index.facts_along(*link) for link in links]
        return graph.decode(np.array([some[some != self.hidden][0] for some in facts]))

    def _paths(self, i: int, j: int) -> Iterator[Reason]:
        context = self._context(i, j)
        trie, weights = context.rules.trie, np.zeros(len(context.rules.confidence))
        walks = allocate_walks(self.adjacency, trie, context.budget.step)
        _weigh_paths(context, self.own[i], self.own[j], walks, weights)
        for node in _best(weights, self.top):
            body = path_atoms(self.evidence.graph.schema, trie.path(node), variable(i), variable(j))
            links = _retrace(self.adjacency, context, walks, node, self.own[j])
            counts = [round(float(n[node])) for n in (context.rules.support, context.rules.cases)]
            # A model file of format 1 holds no counts.
            yield self._reason(body, weights[node], self._witnesses(*links), *counts * any(counts))

    def _constants(self, i: int, j: int) -> Iterator[Reason]:
        """Yield rules that lead from a trait of the entity at place i to the entity at j."""
        graph, adjacency = self.evidence.graph, self.adjacency
        traits, counts = np.empty(4 * MAX_TRAITS, np.uint32), np.zeros((4 * MAX_TRAITS, 2), int)
        answer = self.own[j] if i != j else -1
        context = self._context(i, j)
        _count_traits(context, self.own[i], answer, traits, counts)
        # Any trait of the graph could have made a rule, and a popular answer follows many.
        back = adjacency.links(self.own[j], adjacency.reverse[context.role])
        n_holding = back.stop - back.start if i != j else context.profile.rates.size
        base_rate, n_traits = n_holding / len(graph.entities), len(adjacency.roles)
        shares = adjusted_confidence(counts[:, 0], counts[:, 1], n_traits, base_rate)
        is_answer = Equals((Variable(variable(j)), Constant(str(graph.entities.labels[answer]))))
        for at in _best(shares, self.top):
            constant = int(adjacency.offsets.searchsorted(traits[at], "right")) - 1
            role = int(adjacency.reverse[adjacency.roles[traits[at]]])
            if constant not in self.own:
                name = Constant(str(graph.entities.labels[constant]))
                (trait,) = path_atoms(graph.schema, [role], variable(i), name)
                body = (trait, is_answer) if i != j else (trait,)
                witnesses = self._witnesses((self.own[i], role, constant))
                yield self._reason(body, shares[at], witnesses, *counts[at].tolist())

    def _shared(self) -> Iterator[Reason]:
        """Yield the facts that hold several of the row's entities, weighed by how many."""
        graph = self.evidence.graph
        edges = [graph.index.links_between(a, b) for a, b in combinations(self.own, 2)]
        facts = np.unique(np.concatenate([graph.index.link_facts[links] for links in edges]))
        facts = facts[facts != self.hidden]
        n_held = np.isin(graph.facts.arguments[facts], self.own).sum(axis=1)
        for at in _best(n_held, self.top):
            (fact,) = graph.decode(facts[[at]])
            terms = [
                variable(self.own.index(entity)) if entity in self.own else f"x{place + 1}"
                for place, entity in enumerate(graph.facts.arguments[facts[at], : len(fact) - 1])
            ]
            body = (Atom(str(fact[1]), tuple(map(Variable, terms))),)
            yield self._reason(body, min(n_held[at] / (len(self.own) + 1), 1), [fact])

    def _fits(self) -> Iterator[Reason]:
        """Yield, for each place, the role of its entity that most often goes with that place."""
        adjacency, n = self.adjacency, len(self.own)
        for i, entity in enumerate(self.own):
            profile = self._context(i, (i + 1) % n).profile
            groups = np.arange(*adjacency.offsets[entity : entity + 2])
            fits = profile.source_fit[adjacency.roles[groups]] * (adjacency.sizes[groups] > 0)
            if n > 1:  # it says nothing of which answer, so it is one among all
                fits = fits * profile.rates.sources_per_answer / max(profile.rates.size, 1)
            for at in _best(fits, 1 if n > 1 else self.top):
                role, other = adjacency.roles[groups[at]], adjacency.starts[groups[at]]
                body = path_atoms(self.evidence.graph.schema, [role], variable(i))
                link = entity, int(role), int(adjacency.targets[other])
                yield self._reason(body, fits[at], self._witnesses(link))


def _best(weights: Any, top: int | None) -> list[int]:
    order = np.argsort(-weights, kind="stable")[:top]
    return order[weights[order] > 0].tolist()


def _retrace(
    graph: Adjacency, context: Context, walks: WalkBuffer, node: int, end: int
) -> list[tuple[int, int, int]]:
    """Follow a path back through the walk's arrivals, by entities not yet passed if it can."""
    links, passed, trie = [], [end], context.rules.trie
    while node:
        role, node = int(trie.roles[node]), int(trie.parents[node])
        arrivals = slice(*walks.starts[node : node + 2])
        before = walks.entities[arrivals]
        leads = np.isin(before, graph.targets[graph.links(passed[-1], graph.reverse[role])])
        merit = leads * (1 + 2 * ~np.isin(before, passed) + np.minimum(walks.chances[arrivals], 1))
        passed.append(int(before[merit.argmax()]))
        links.append((passed[-1], role, passed[-2]))
    return links[::-1]


@kernel
def _weigh_paths(c: Context, source: Int, answer: Int, walks: WalkBuffer, weights: Floats) -> None:
    """Walk as a query does, and note the adjusted confidence of each path to the answer."""
    key = mix(c.seed, c.keys[source])
    walk(c.graph, c.rules.trie, source, c.role, c.budget.step, key, np.int64(-1), walks)
    for node in range(1, len(weights)):
        for arrival in range(walks.starts[node], walks.starts[node + 1]):
            if walks.entities[arrival] == answer:
                weights[node] = c.rules.adjusted[node]


@kernel
def _count_traits(c: Context, entity: Int, answer: Int, traits: Ints, counts: Ints) -> None:
    """For each trait of an entity, count its other holders that have the answer, and all others.

    An answer of -1 stands for each holder itself, as a unary relation needs.
    """
    graph, key = c.graph, mix(c.seed, c.keys[entity])
    for at in range(list_traits(graph, entity, MAX_TRAITS, key, traits)):
        holders, n, n_right = spread(graph.sizes[traits[at]], MAX_HOLDERS, mix(key, at)), 0, 0
        for h in range(holders[0]):
            holder = np.int64(graph.targets[picked(holders, graph.starts[traits[at]], h)])
            if holder != entity:
                wanted = answer if answer >= 0 else holder
                n += 1
                n_right += place_in(graph, group_of(graph, holder, c.role), wanted) >= 0
        counts[at, 0], counts[at, 1] = n_right, n
