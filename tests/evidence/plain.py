"""Every evidence column by its definition, for graphs so small that nothing is sampled."""

from collections import Counter, defaultdict
from math import log2, sqrt

from skgaifman.evidence.structure._constants import SMOOTHING
from skgaifman.evidence.structure._nearness import DECAY
from skgaifman.evidence.structure._roles import FIT_SMOOTHING
from skgaifman.evidence.structure._votes import MIN_LIKENESS
from tests.evidence.rules import plain
from tests.evidence.rules.plain import ROLES


def top(values, n):
    return [*sorted(values, reverse=True), *[0] * n][:n]


def mean(values):
    return sum(values) / max(len(values), 1)


class Evidence:
    """``learned_on`` gave the fits and rates, and ``facts`` is the graph that is asked."""

    def __init__(self, learned_on, facts, rules, role, settings):
        self.learned_on, self.facts, self.step = learned_on, facts, plain.links(facts)
        self.rules, self.role, self.n_near_steps = rules, role, settings.budget.n_near_steps
        self.weights = settings.blend
        self.entities = {e for h, _, t in learned_on for e in (h, t)}

    def traits(self, entity):
        return {(role, other) for role in ROLES for other in self.step[entity, role]}

    def holders(self, trait):
        return set(self.step[trait[1], trait[0] ^ 1])

    def answers(self, entity):
        return self.step[entity, self.role]

    def of(self, s, t):
        row = self.own(s, t)
        others = [x for x in self.entities - {t, *self.answers(s)} if self.traits(x)]
        rivals = [self.support(self.own(s, other)) for other in others]
        blend = self.blend(row, s == t)
        return row | {
            "blend": blend,
            "rival_best": max(rivals, default=0),
            "rival_sum": sum(rivals),
        }

    def own(self, s, t):
        row = self.paths(s, t) | self.constants(s, t) | self.votes(s, t) | self.nearness(s, t)
        return row | self.ends(s, t) | self.relation()

    def paths(self, s, t):
        rules, linked = self.rules, plain.is_linked(self.facts, s, self.role, t)
        fired = defaultdict(list)
        for node, confidence in list(enumerate(rules.confidence))[1:]:
            path = rules.trie.path(node)
            count, chance, back = plain.arrivals(self.facts, s, path).get(t, (0, 0, 0))
            if count and confidence:
                bucket = plain.bucket(chance)
                for kind, value in {
                    "path": rules.forward[node, bucket],
                    min(len(path), 4): rules.forward[node, bucket],
                    "path_plain": confidence,
                    "back": rules.backward[node, plain.bucket(back)],
                    "apart": rules.apart[node, linked, bucket],
                    "path_weights": rules.weights[node, linked, bucket],
                    "path_flow": confidence * chance,
                    "back_flow": confidence * back,
                    "repeated": confidence * count,
                    "adjusted": rules.adjusted[node],
                    "nodes": node,
                }.items():
                    fired[kind].append(value)
        row = {kind: sum(fired[kind]) for kind in ("path_weights", "path_flow", "back_flow")}
        for kind in ("path", "path_plain", "back", "apart"):
            row[f"{kind}_best"], row[f"{kind}_sum"] = top(fired[kind], 1)[0], sum(fired[kind])
        for length, word in enumerate(["one", "two", "three", "more"], start=1):
            row[f"path_of_{word}"] = top(fired[length], 1)[0]
        best = max(fired["nodes"], key=rules.adjusted.__getitem__, default=0)
        return row | {
            "adjusted_best": top(fired["adjusted"], 1)[0],
            "adjusted_second": top(fired["adjusted"], 2)[1],
            "adjusted_support": rules.support[best],
            "adjusted_misses": rules.cases[best] - rules.support[best],
            "adjusted_length": len(rules.trie.path(best)),
            "path_second": top(fired["path"], 2)[1],
            "path_third": top(fired["path"], 3)[2],
            "apart_second": top(fired["apart"], 2)[1],
            "path_count": len(fired["path"]),
            "path_repeated": top(fired["repeated"], 1)[0],
        }

    def constants(self, s, t):
        shares, active_shares, mirrors, overlaps = [], [], [], []
        for trait in self.traits(s):
            active = [h for h in self.holders(trait) - {s} if self.answers(h)]
            right = sum(t in self.answers(h) for h in active)
            shares.append(right / (len(self.holders(trait)) - 1 + SMOOTHING))
            active_shares.append(right / (len(active) + SMOOTHING))
        for trait in self.traits(t):
            right = len(self.holders(trait) & set(self.answers(s)))
            mirrors.append(right / (len(self.holders(trait)) - 1 + SMOOTHING))
            overlaps.append(right / max(len(self.answers(s)), 1))
        row = {
            "constant_active_best": max(active_shares, default=0),
            "constant_active_mean": mean(active_shares),
            "mirror_overlap": mean(overlaps),
        }
        for kind, values in (("constant", shares), ("mirror", mirrors)):
            row[f"{kind}_best"], row[f"{kind}_second"] = top(values, 2)
            row[f"{kind}_squares"], row[f"{kind}_mean"] = sum(v * v for v in values), mean(values)
        return row

    def alike(self, a):
        cosines = {
            b: sum(1 / log2(len(self.holders(trait))) for trait in shared)
            / sqrt(len(self.traits(a)) * len(self.traits(b)))
            for b in self.entities - {a}
            if (shared := self.traits(a) & self.traits(b))
        }
        return {b: x for b, x in cosines.items() if x >= MIN_LIKENESS * max(cosines.values())}

    def votes(self, s, t):
        voters = {h: x for h, x in self.alike(s).items() if self.answers(h)}
        ayes = [x for h, x in voters.items() if t in self.answers(h)]
        mirrors = [self.alike(answer).get(t, 0) for answer in self.answers(s)]
        return {
            "vote_best": max(ayes, default=0),
            "vote_squared": sum(x**2 for x in ayes) / (sum(x**2 for x in voters.values()) or 1),
            "vote_fourth": sum(x**4 for x in ayes) / (sum(x**4 for x in voters.values()) or 1),
            "mirror_vote_best": max(mirrors, default=0),
            "mirror_vote_squared": mean([x**2 for x in mirrors]),
            "likeness": self.alike(s).get(t, 0),
        }

    def nearness(self, s, t):
        now, chances = {s: 1}, []
        for _ in range(self.n_near_steps):
            then = Counter()
            for entity, chance in now.items():
                for _, other in self.traits(entity):
                    then[other] += (other != s) * chance / len(self.traits(entity))
            now = then
            chances.append(now[t])
        return {
            "links": sum(other == t for _, other in self.traits(s)),
            "near_two": chances[1],
            "near_three": chances[2],
            "near_more": sum(chance * DECAY**i for i, chance in enumerate(chances[3:])),
        }

    def having(self, role):
        return {entity for entity, other in plain.links(self.learned_on) if other == role}

    def roles(self, entity):
        return {role for role, _ in self.traits(entity)}

    def fits(self, entity, role):
        return [
            len(self.having(role) & self.having(other)) / (len(self.having(other)) + FIT_SMOOTHING)
            for other in self.roles(entity) - {role}
        ]

    def loop_rate(self):
        loops = sum(h == t and r == self.role // 2 for h, r, t in self.learned_on)
        return loops / (len(self.having(self.role)) + 1)

    def ends(self, s, t):
        role, inverse = self.role, self.role ^ 1
        return {
            "source_degree": len(self.traits(s)),
            "source_answers": len(self.answers(s)),
            "source_inverses": len(self.step[s, inverse]),
            "source_fit": max(self.fits(s, role), default=0),
            "source_mean_fit": mean(self.fits(s, role)),
            "source_least_fit": min(self.fits(s, role), default=0),
            "candidate_least_fit": min(self.fits(t, inverse), default=0),
            "inverse_link": int(t in self.step[s, inverse]),
            "candidate_degree": len(self.traits(t)),
            "candidate_sources": len(self.step[t, inverse]),
            "candidate_answers": len(self.answers(t)),
            "candidate_fit": max(self.fits(t, inverse), default=0),
            "candidate_mean_fit": mean(self.fits(t, inverse)),
            "shared_roles": mean([role in self.roles(s) for role in self.roles(t)]),
            "self_loop": (s == t) * (1 + 10 * self.loop_rate()),
        }

    def relation(self):
        answers = Counter(
            f[2 - 2 * (self.role % 2)] for f in self.learned_on if f[1] == self.role // 2
        )
        size, n_sources, rules = answers.total(), len(self.having(self.role)), self.rules
        return {
            "relation_size": size,
            "answers_per_source": size / n_sources,
            "sources_per_answer": size / len(answers),
            "base_rate": sum(n / size * n / n_sources for n in answers.values()),
            "surest_rule": max(rules.adjusted),
            "explained": max(rules.adjusted * (rules.support / size).clip(max=1)),
            "graph_facts": len(self.learned_on),
            "graph_entities": len(self.entities),
            "graph_roles": len(ROLES),
        }

    def suits(self, row):
        is_usual = row["candidate_sources"] and row["sources_per_answer"] > 1.2
        return 1 if is_usual else 0.05 + row["candidate_fit"]

    def support(self, row):
        return self.suits(row) * sum(w * row[n] for n, w in self.weights.items() if n in row)

    def blend(self, row, is_self):
        prior = self.weights["popularity"] * row["candidate_sources"] / (row["relation_size"] + 1)
        prior += 1e-7 * (1 + sqrt(row["candidate_degree"]))
        return self.support(row) + prior * self.suits(row) + is_self * self.loop_rate()
