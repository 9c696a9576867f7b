"""Random schemas with random rules."""

from collections.abc import Callable
from itertools import count

import numpy as np
from scipy import sparse

from skgaifman import KnowledgeBase
from skgaifman._utils.types import Fact, Floats, Ints
from training.worlds.sampling import UNSURE, skewed

Matrix = sparse.csr_matrix


class _Schema:
    """Typed entities, and binary relations of which the later follow from the earlier."""

    def __init__(self, n_facts: int, rng: np.random.Generator, is_unsure: bool) -> None:
        self.rng, self.is_unsure = rng, is_unsure
        self.n_relations = int(np.clip(rng.lognormal(1.8, 0.7), 2, max(n_facts // 5, 2)))
        n_main = max(int(n_facts / self.n_relations * rng.uniform(0.6, 1.3)), 5)
        shares = rng.uniform(np.log(0.03), 0, rng.integers(0, min(self.n_relations, 6)))
        sizes = [n_main, *np.maximum(n_main * np.exp(shares), 2).astype(int)]
        self.kinds = np.repeat(np.arange(len(sizes)), sizes)
        self.pools = np.split(np.arange(len(self.kinds)), np.cumsum(sizes)[:-1])
        # Entities of one community are likelier to be linked, without any rule.
        self.communities = rng.integers(max(n_main // rng.integers(3, 30), 1), size=len(self.kinds))
        self.relations: list[Matrix] = []
        n_base = max(round(self.n_relations * rng.uniform(0.25, 0.8)), 1)
        for attempt in range(20 * self.n_relations):
            is_base = len(self.relations) < n_base or attempt > 15 * self.n_relations
            made = self._base() if is_base else self._derived()
            if 2 <= made.nnz <= max(n_facts // 2, 8):
                self.relations.append(made)
            if len(self.relations) == self.n_relations:
                break

    def _matrix(self, heads: Ints, tails: Ints) -> Matrix:
        n, apart = len(self.kinds), heads != tails
        return Matrix((np.ones(apart.sum()), (heads[apart], tails[apart])), (n, n)).sign()

    def _pool(self) -> Ints:
        return self.pools[self.rng.integers(len(self.pools)) * (self.rng.random() < 0.7)]

    def _base(self) -> Matrix:
        rng, heads = (
            self.rng,
            self.rng.permutation(self._pool() if self.rng.random() < 0.6 else self.pools[0]),
        )
        heads = heads[: max(int(len(heads) * rng.choice([1, 1, 1, 0.8, 0.5, 0.2])), 2)]
        # Pairs and groups are symmetric, which is a sure rule.
        shapes = "fffffmmmttc" if self.is_unsure else "fffffmmmpttgc"
        shape, places = rng.choice(list(shapes)), np.arange(len(heads))
        if shape in "fm":  # one answer for each head, or several
            if shape == "m":
                heads = np.repeat(
                    heads, rng.poisson(rng.uniform(0.3, 2.5), len(heads)) + rng.integers(2)
                )
            pool = rng.permutation(self._pool())
            tails = skewed(rng, pool, len(heads), rng.choice([0, 0, 0.5, 1, 1.5]))
            pool = pool[np.argsort(self.communities[pool], kind="stable")]
            start, stop = (
                self.communities[pool].searchsorted(self.communities[heads] + i) for i in (0, 1)
            )
            near = (stop > start) & (rng.random(len(heads)) < rng.choice([0, 0, 0.6, 0.95]))
            tails[near] = pool[rng.integers(start[near], stop[near])]
            made = self._matrix(heads, tails)
            return made if rng.random() < 0.8 else Matrix(made.T)
        if shape == "t":  # a forest
            depth = rng.uniform(0.15, 0.7)
            return self._matrix(
                heads, heads[(places * depth * rng.uniform(0.7, 1, len(heads))).astype(int)]
            )
        if shape == "c":  # a chain
            return self._matrix(heads[:-1], heads[1:])
        size = 2 if shape == "p" else rng.integers(3, 6)  # pairs, or groups
        member = Matrix(
            (np.ones(len(heads)), (heads, places // size)), (len(self.kinds), len(heads))
        )
        return self._matrix(*(member @ member.T).nonzero())

    def _step(self) -> Matrix:
        step = self.relations[self.rng.integers(len(self.relations))]
        return step if self.rng.random() < 0.6 else Matrix(step.T)

    def _body(self) -> Matrix:
        rng, body = self.rng, self._step()
        shape = rng.choice(
            ["inverse", "path", "siblings", "closure", "lookup"], p=[0.3, 0.47, 0.1, 0.06, 0.07]
        )
        if shape == "inverse":
            return body if rng.random() < 0.25 else Matrix(body.T)
        if shape == "siblings":
            return body @ body.T
        if shape == "closure":
            return body + body @ body + (body @ body @ body if body.nnz < 2000 else 0)
        if shape == "lookup":  # by a table that the graph does not hold
            everyone = np.arange(len(self.kinds))
            return body @ self._matrix(everyone, rng.choice(self._pool(), len(everyone)))
        for _ in range(rng.choice([1, 1, 1, 2])):
            steps = (body @ self._step() for _ in range(8))
            body = next((step for step in steps if 0 < step.nnz < 20 * len(self.kinds)), body)
        return body

    def _derived(self) -> Matrix:
        rng, body = self.rng, self._body()
        if rng.random() < 0.15:
            body = body + self._body()
        heads, tails = body.nonzero()
        if rng.random() < 0.15 and len(heads):  # only for the holders of one trait
            trait = self._step()
            holders = trait[:, rng.choice(trait.indices)].nonzero()[0]
            kept = np.isin(heads if rng.random() < 0.5 else tails, holders)
            heads, tails = heads[kept], tails[kept]
        chance = 1 if rng.random() < 0.68 else rng.uniform(0.3, 0.97)
        fails = rng.random(len(heads)) > (rng.uniform(*UNSURE) if self.is_unsure else chance)
        # If the exceptions were only dropped, the rule would be sure in the other direction.
        if self.is_unsure or rng.random() < 0.65:
            tails[fails] = rng.permutation(tails)[fails]
            return self._matrix(heads, tails)
        return self._matrix(heads[~fails], tails[~fails])

    def binary_facts(self) -> list[Fact]:
        """List the relations, in some worlds with a few facts that follow nothing."""
        facts, noise = [], self.rng.choice([0, 0, 0, 0.02, 0.05])
        for number, relation in enumerate(self.relations):
            heads, tails = relation.nonzero()
            n = self.rng.binomial(len(heads), noise)
            heads, tails = (np.append(end, self.rng.choice(end, n)) for end in (heads, tails))
            facts += [
                (h, f"r{number}", t) for h, t in zip(heads.tolist(), tails.tolist(), strict=True)
            ]
        return facts

    def unary_facts(self) -> list[Fact]:
        """List classes of entities: by a role, a neighbour's class, a community, or nothing."""
        rng, facts, classes = self.rng, [], []
        for number in range(rng.integers(2, 7)):
            seeds = rng.random(len(self.kinds)) < rng.uniform(0.1, 0.6)
            if classes and rng.random() < 0.5:
                seeds = classes[rng.integers(len(classes))]
            members = [
                self._step().getnnz(axis=1) > 0,
                self._step() @ seeds > 0,
                seeds[self.communities],
                seeds & (self.kinds == rng.choice(self.kinds)),
            ][rng.integers(4)]
            classes.append(members & (rng.random(len(members)) < rng.choice([1, 1, 0.9, 0.6])))
            facts += [(entity, f"u{number}") for entity in np.flatnonzero(classes[-1]).tolist()]
        return facts

    def wide_facts(self) -> list[Fact]:
        """List events of three or four entities, each related to an earlier one or random."""
        rng, facts = self.rng, []
        for number in range(rng.integers(1, 4)):
            rows = np.column_stack(self._step().nonzero())
            for _ in range(rng.integers(1, 3)):
                steps = (self._step()[rows[:, rng.integers(rows.shape[1])]] for _ in range(8))
                step = next((s for s in steps if len(rows) / 2 <= s.nnz <= 2 * len(rows)), None)
                if step is None or rng.random() < 0.2:
                    rows = np.column_stack([rows, skewed(rng, self._pool(), len(rows), 1.0)])
                else:
                    rows = np.column_stack([rows[step.nonzero()[0]], step.nonzero()[1]])
            facts += [(head, f"w{number}", *rest) for head, *rest in rows.tolist()]
        return facts

    def numbers(self) -> Floats:
        """Give each entity a number that one relation raises by about a step, and a useless one."""
        values, step = self.rng.normal(size=(len(self.kinds), 2)), self._step()
        for _ in range(4):
            heads, tails = step.nonzero()
            values[heads, 0] = values[tails, 0] + self.rng.normal(0.5, 0.15, len(heads))
        return np.where(self.rng.random(values.shape) < 0.2, np.nan, values)


def make_world(n_facts: int, rng: np.random.Generator, kind: str = "binary") -> KnowledgeBase:
    """Generate about so many facts that follow random rules, some with side information.

    ``kind`` adds "unary" or "wide" facts. With "unsure", each rule has a chance in `UNSURE`.
    """
    worlds = (_Schema(n_facts, rng, kind == "unsure") for _ in count())
    world = next(w for w in worlds if sum(r.nnz for r in w.relations) >= 0.6 * n_facts)
    extra: dict[str, Callable[[], list[Fact]]] = {
        "unary": world.unary_facts,
        "wide": world.wide_facts,
    }
    facts = world.binary_facts() + extra.get(kind, list)()
    numbers = [(e, name, x) for e, row in enumerate(world.numbers()) for name, x in enumerate(row)]
    return KnowledgeBase(
        facts,
        types=list(enumerate(world.kinds.tolist())) if rng.random() < 0.25 else None,
        attributes=numbers if rng.random() < 0.2 else None,
        confidence=rng.uniform(0.5, 1, len(facts)) if rng.random() < 0.08 else None,
    )
