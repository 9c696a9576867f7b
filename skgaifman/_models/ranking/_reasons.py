"""The rules that predict a fact, each with the known facts that make its body true."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, permutations
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import NO_FACT, Adjacency, Rows, Table, group_of, hiding, place_in
from skgaifman._models.ranking._paths import match_paths, surer_way
from skgaifman._tasks import BREVITY, Kind, Reason
from skgaifman._utils.arrays import first_of_each
from skgaifman._utils.kernels import kernel, mix, picked, spread
from skgaifman._utils.types import Fact, Floats, Int, Ints
from skgaifman.evidence import (
    MAX_TRAITS,
    N_BUCKETS,
    Context,
    StructureEvidence,
    Trie,
    WalkBuffer,
    adjusted_confidence,
    allocate_walks,
    head_atom,
    list_traits,
    path_atoms,
)
from skgaifman.logic import Atom, Atomic, Constant, Equals, Rule, Variable, variable

#: Holders of one trait that its rule's confidence is counted on.
MAX_HOLDERS = 512
#: A rule "may be chance" if allowing for the rules that were tried leaves this share of its record.
CHANCE = 0.5
#: A path's confidence for walks of one chance is shown if it is so many times its whole confidence.
NARROWING = 2
#: Paths that are looked through for each one that is shown.
N_COMPARED = 4
#: A list of limited length has so many rules with constants from each end.
N_TRAITS = 2


def find_reasons(
    evidence: StructureEvidence, rows: Rows, top: int | None, false: Table | None = None
) -> list[list[Reason]]:
    """Return at least the ``top`` reasons of each kind for each row, strongest first.

    A row's own fact is hidden. The ``false`` facts count against the paths that predict them.
    """

    @cache
    def count_false(relation: int, i: int, j: int) -> Ints:
        pairs = evidence.graph.rows_of(false, relation).arguments[:, [i, j]]
        return match_paths(evidence.extractor(relation, i, j).context, pairs, 0).counts

    facts = evidence.graph.find(rows)
    adjacency = evidence.graph.adjacency
    if (facts != NO_FACT).any():
        adjacency = adjacency.editable()
    found = []
    for relation, arguments, fact in zip(rows.relations, rows.arguments, facts, strict=True):
        own = arguments[: evidence.graph.schema.arities[relation]].tolist()
        with hiding(evidence.graph, adjacency, fact):
            row = int(relation), own, int(fact)
            reasons = _ReasonFinder(evidence, adjacency, *row, top, count_false).reasons()
        found.append(sorted(reasons, key=lambda r: (-r.weight, len(r.witnesses))))
    return found


class _ReasonFinder(NamedTuple):
    """One row whose entities are all in the graph."""

    evidence: StructureEvidence
    adjacency: Adjacency  # without the row's own fact
    relation: int
    own: list[int]
    hidden: int
    top: int | None
    count_false: Callable[[int, int, int], Ints]

    def reasons(self) -> list[Reason]:
        places = range(len(self.own))
        pairs = list(permutations(places, 2)) or [(0, 0)]
        found = [reason for i, j in pairs for reason in self._constants(i, j)]
        for pair in combinations(places, 2):
            # A walk samples the links of a hub, so the other way may find what the first missed.
            i, j = surer_way(self.evidence, self.relation, *pair)
            found += list(self._paths(i, j)) or self._paths(j, i)
        found += self._shared() if len(self.own) > 2 else []
        # What fits an entity's place is a reason only where nothing else is.
        if not found or len(self.own) == 1:
            found += self._fits()
        found += self._popularity() if len(self.own) > 1 else []
        return list({reason.formula: reason for reason in found}.values())

    def _context(self, i: int, j: int) -> Context:
        return self.evidence.extractor(self.relation, i, j).on(self.adjacency).context

    def _reason(
        self,
        kind: Kind,
        body: tuple[Atomic, ...],
        weight: float,
        witnesses: list[Fact],
        *counts: int,
        note: str = "",
    ) -> Reason:
        rule = Rule(head_atom(self.evidence.graph.schema, self.relation), body, *counts)
        kind = Kind.JOINS if len(self.own) == 1 else kind
        if counts:
            note = f"held in {counts[0]:,} of {counts[1]:,} case{'s' * (counts[1] != 1)}{note}"
        return Reason(str(rule.premise), float(weight), witnesses, rule, kind, note)

    def _witnesses(self, *links: tuple[int, int, int]) -> list[Fact]:
        graph = self.evidence.graph
        facts = [graph.index.facts_along(*link) for link in links]
        return graph.decode(np.array([some[some != self.hidden][0] for some in facts]))

    def _paths(self, i: int, j: int) -> Iterator[Reason]:
        context, schema = self._context(i, j), self.evidence.graph.schema
        rules, trie = context.rules, context.rules.trie
        walks = allocate_walks(self.adjacency, trie, context.budget.step)
        pair = np.array([[self.own[i], self.own[j]]])
        is_joining = match_paths(context, pair, 0, walks).counts > 0
        n_false, narrowed = (
            self.count_false(self.relation, i, j),
            _narrowed(context, walks, pair[0, 1]),
        )
        weights = np.maximum(rules.adjusted, narrowed) * is_joining
        weights *= (rules.support + 1) / (rules.support + 1 + n_false)
        for node in _distinct(trie, weights, self.top):
            path, links = (
                trie.path(node),
                _retrace(self.adjacency, context, walks, node, self.own[j]),
            )
            if i > j:
                path, links = schema.roles.reverse[path[::-1]].tolist(), links[::-1]
            body = path_atoms(schema, path, variable(min(i, j)), variable(max(i, j)))
            counts = [round(float(n[node])) for n in (rules.support, rules.cases)]
            note = _chance_note(rules.adjusted[node], *counts)
            note += f", and in {narrowed[node]:.0%} of those as closely joined" * bool(
                narrowed[node]
            )
            note += f"; {n_false[node]:,} known to be false" if n_false[node] else ""
            yield self._reason(
                Kind.JOINS, body, weights[node], self._witnesses(*links), *counts, note=note
            )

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
        best = _best(shares, None)
        if self.top and i != j:  # traits that differ only in their entity say the same
            firsts = np.sort(first_of_each(adjacency.roles[traits[best]]))
            best = [best[at] for at in firsts[:N_TRAITS]]
        for at in best[: self.top]:
            constant = int(adjacency.offsets.searchsorted(traits[at], "right")) - 1
            role = int(adjacency.reverse[adjacency.roles[traits[at]]])
            if constant not in self.own:
                name = Constant(str(graph.entities.labels[constant]))
                (trait,) = path_atoms(graph.schema, [role], variable(i), name)
                body = (trait, is_answer) if i != j else (trait,)
                witnesses = self._witnesses((self.own[i], role, constant))
                own = counts[at].tolist()
                note = _chance_note(shares[at], *own)
                yield self._reason(Kind.ONE_END, body, shares[at], witnesses, *own, note=note)

    def _popularity(self) -> Iterator[Reason]:
        """Yield, for each place, the share of the relation's other facts with the same entity."""
        graph = self.evidence.graph
        facts = graph.facts_of(self.relation)
        facts, name = facts[facts != self.hidden], graph.schema.relations.labels[self.relation]
        for place, entity in enumerate(self.own):
            if len(same := facts[graph.facts.arguments[facts, place] == entity]) > 1:
                role = graph.schema.role(self.relation, place, int(place == 0))
                body = path_atoms(graph.schema, [role], variable(place))
                weight, witnesses = len(same) / (len(facts) + 1), graph.decode(same[:1])
                reason = self._reason(Kind.POPULARITY, body, weight, witnesses)
                note = f"{len(same):,} of the {len(facts):,} facts of {{}} have {{}}"
                yield reason._replace(note=note, mentions=(name, graph.entities.labels[entity]))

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
            weight, note = min(n_held[at] / (len(self.own) + 1), 1), "a fact of the same entities"
            yield self._reason(Kind.JOINS, body, weight, [fact], note=note)

    def _fits(self) -> Iterator[Reason]:
        """Yield, for each place, the role of its entity that most often goes with that place."""
        adjacency, n = self.adjacency, len(self.own)
        for i, entity in enumerate(self.own):
            profile = (context := self._context(i, (i + 1) % n)).profile
            groups = np.arange(*adjacency.offsets[entity : entity + 2])
            fits = profile.source_fit[adjacency.roles[groups]] * (adjacency.sizes[groups] > 0)
            if n > 1:  # it says nothing of which answer, so it is one among all
                fits = fits * (adjacency.roles[groups] != context.role)
                fits = fits * profile.rates.sources_per_answer / max(profile.rates.size, 1)
            for at in _best(fits, 1 if n > 1 else self.top):
                role, other = adjacency.roles[groups[at]], adjacency.starts[groups[at]]
                body = path_atoms(self.evidence.graph.schema, [role], variable(i))
                link = entity, int(role), int(adjacency.targets[other])
                note = f"{profile.source_fit[role]:.0%} of those like that have this relation"
                yield self._reason(Kind.ONE_END, body, fits[at], self._witnesses(link), note=note)


def _narrowed(context: Context, walks: WalkBuffer, end: int) -> Floats:
    """Return each path's confidence among walks as likely as that to ``end``, if it is far higher.

    In a dense graph a long path joins nearly all pairs, and only that number tells them apart.
    """
    rules, found = context.rules, np.zeros(len(context.rules.adjusted))
    at = np.flatnonzero(walks.entities[: walks.starts[len(found)]] == end)
    nodes = walks.starts.searchsorted(at, "right") - 1
    halvings = np.clip(-np.log2(walks.chances[at] + 1e-12).round(), 0, N_BUCKETS - 1)
    found[nodes] = rules.forward[nodes, halvings.astype(int)]
    is_founded = rules.adjusted >= CHANCE * rules.confidence
    return found * (is_founded & (found > NARROWING * rules.confidence))


def _distinct(trie: Trie, weights: Floats, top: int | None) -> list[int]:
    """Choose paths, short ones first where they weigh about as much, and no two nearly alike."""
    chosen: dict[int, list[int]] = {}
    for node in _best(weights * BREVITY**trie.lengths, top and N_COMPARED * top):
        path = trie.path(node)
        shared = (sum(map(eq, path, other)) for other in chosen.values() if len(other) == len(path))
        if top is None or len(path) < 3 or 2 * max(shared, default=0) < len(path):
            chosen[node] = path
    return list(dict.fromkeys([*_best(weights, 1), *chosen]))[: top and top + 1]


def _chance_note(adjusted: float, support: int, n_cases: int) -> str:
    return ", which may be chance" if adjusted < CHANCE * (support + 1) / (n_cases + 2) else ""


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
