"""The prover's rules, in the codes of their symbols."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from skgaifman._graph import Vocabulary
from skgaifman._utils.types import Floats, Ints
from skgaifman.logic import Atom
from skgaifman.neurosymbolic._proof_search import Chains
from skgaifman.neurosymbolic._rules import horn_rules, with_relations


class RuleBank:
    """Rules in groups, of each of which a goal tries the nearest.

    The first group has ``r(A, B) :- r(A, B)`` for each relation, which is unifying with a fact. The
    second has the known rules, and each further one the copies of a template. Symbols are numbered:
    the relations, and then a learned predicate for each atom of each copy.
    """

    def __init__(
        self,
        relations: Vocabulary,
        rules: list[list[Atom]],
        templates: list[list[Atom]],
        n_copies: int,
    ) -> None:
        n, fresh = len(relations), count(len(relations))
        self.atoms = horn_rules("p(A, B) :- p(A, B).") * n + rules
        self.symbols = [[code, code] for code in range(n)]
        self.symbols += [[relations.read(a.relation, "relation") for a in rule] for rule in rules]
        most = int(np.bincount([head for head, *_ in self.symbols[n:]], minlength=1).max())
        self._groups = [(0, n, 1), (n, len(self.atoms), most)]  # start, stop, and how many to try
        for template in templates:
            self._groups.append((len(self.atoms), len(self.atoms) + n * n_copies, n_copies))
            self.atoms += [template] * (n * n_copies)
            self.symbols += [[next(fresh) for _ in template] for _ in range(n * n_copies)]
        self.n_symbols, self.heads = next(fresh), np.array([head for head, *_ in self.symbols])
        self.orders, directions = zip(*map(_steps, self.atoms), strict=True)
        # Chain 2 * rule + 1 finds the tail of a fact, and the one before it the head.
        lengths = np.repeat(list(map(len, self.orders)), 2)
        self.chains = Chains(lengths, *np.zeros((2, len(lengths), lengths.max()), np.int64))
        for rule, (order, forward) in enumerate(zip(self.orders, directions, strict=True)):
            body, at = np.take(self.symbols[rule][1:], order), slice(2 * rule, 2 * rule + 2)
            self.chains.symbols[at, : len(body)] = body[::-1], body
            self.chains.directions[at, : len(body)] = 1 - np.flip(forward), forward

    def learned_heads(self) -> tuple[Ints, Ints]:
        """Return the head of each copy of a template, and a relation for it to start at."""
        (_, n_relations, _), (_, start, _) = self._groups[:2]
        return self.heads[start:], np.arange(len(self.heads) - start) % n_relations

    def nearest(self, costs: Floats) -> Ints:
        """Choose the rules of each goal, given the cost of unifying it with each head."""
        groups = [(start, costs[:, start:stop], k) for start, stop, k in self._groups if k]
        return np.hstack([at + some.argpartition(k - 1)[:, :k] for at, some, k in groups])


def _steps(rule: Sequence[Atom]) -> tuple[list[int], list[int]]:
    """Order a body's atoms from the head's first argument on. Each that is turned gets a 1."""
    (here, end), left = rule[0].terms, dict(enumerate(rule[1:]))
    order, directions = [], []
    while len(next_ones := [at for at, atom in left.items() if here in atom.terms]) == 1:
        terms = left.pop(next_ones[0]).terms
        order.append(next_ones[0])
        directions.append(terms.index(here))
        if (here := terms[1 - directions[-1]]) == end:
            break
    if left or here != end:
        raise ValueError(
            f"The body of {with_relations(rule, (atom.relation for atom in rule))} must be a chain "
            "from one argument of its head to the other, as in p(A, B) :- q(A, C), r(B, C)."
        )
    return order, directions
