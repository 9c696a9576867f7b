"""The exact probability of a fact: ProbLog grounds it, and a decision diagram sums its worlds."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor

from skgaifman._utils.types import Fact
from skgaifman.logic import Atom, Constant, Equals, Not, ProgramError, Statement, Variable

FALSE, TRUE = 0, 1
#: Nodes that are made for one fact, those on the way included.
MAX_NODES = 20_000


class Diagram(NamedTuple):
    """Node ``n + 2`` asks for the value of an input, and has an earlier node for each answer."""

    inputs: list[str]
    nodes: list[tuple[int, tuple[int, ...]]]
    root: int

    def probability(self, chances: Tensor) -> Tensor:
        """Sum the worlds, given chances of shape (n_rows, n_inputs, n_values)."""
        values = [chances.new_zeros(len(chances)), chances.new_ones(len(chances))]
        by_input = chances.unbind(dim=1)
        for asked, children in self.nodes:
            below = torch.stack([values[child] for child in children], dim=1)
            values.append((by_input[asked] * below).sum(dim=1))
        return values[self.root]


class Grounder:
    """A program with one neural predicate, which gives each input one of several values.

    ProbLog sees numbered names alone, so no label can be taken for its syntax or a built-in.
    """

    def __init__(
        self,
        rules: list[Statement],
        predicate: str,
        inputs: Sequence[str],
        values: list[str] | None,
    ) -> None:
        from problog.engine import DefaultEngine
        from problog.program import PrologString

        self._codes: dict[tuple[str, str], str] = {}
        self._n_values = 2 if values is None else len(values)
        name, code = self._code("r", predicate), self._code
        self._inputs = {code("e", entity): entity for entity in inputs}
        lines = ["0.5::pick(X, N).", *(f"input({entity})." for entity in self._inputs)]
        if values is None:
            lines.append(f"{name}(X) :- input(X), pick(X, 1).")
        else:
            lines.append(f"{name}(X, V) :- input(X), value(V, N), pick(X, N).")
            lines += [f"value({code('e', value)}, {n})." for n, value in enumerate(values)]
        for rule in rules:
            # Prolog needs a variable to be bound before it is compared or negated.
            body = sorted(rule.body, key=lambda x: (not isinstance(x, Atom), isinstance(x, Not)))
            lines.append(
                f"{self._text(rule.head)} :- {', '.join([*map(self._text, body), 'true'])}."
            )
        self._engine = DefaultEngine(unknown=DefaultEngine.UNKNOWN_FAIL)
        self._database = self._engine.prepare(PrologString("\n".join(lines)))

    def _code(self, kind: str, name: str) -> str:
        return self._codes.setdefault((kind, name), f"{kind}{len(self._codes)}")

    def _text(self, literal: Any) -> str:
        if isinstance(literal, Not):
            return f"\\+ ({self._text(literal.body)})"
        terms = [self._code("V" if isinstance(t, Variable) else "e", t.name) for t in literal.terms]
        if isinstance(literal, Equals):
            return " = ".join(terms)
        return f"{self._code('r', literal.relation)}({', '.join(terms)})"

    def diagram(self, fact: Fact) -> Diagram:
        """Compile the condition under which a fact holds."""
        from problog.formula import LogicDAG
        from problog.logic import Term

        head, relation, *rest = map(str, fact)
        query = Term.from_string(self._text(Atom(relation, tuple(map(Constant, [head, *rest])))))
        formula = LogicDAG.create_from(self._engine.ground_all(self._database, queries=[query]))
        builder = _Builder(self._n_values, fact)
        inputs: dict[str, int] = {}
        built = {None: FALSE, 0: TRUE}  # ProbLog's keys, of which a negative one is a negation

        def node(key: int | None) -> int:
            return builder.choose(built[-key], FALSE, TRUE) if key and key < 0 else built[key]

        for key, part, kind in formula:
            if kind == "atom":
                entity, value = part.identifier[1]  # the arguments of pick
                asked = inputs.setdefault(self._inputs[str(entity)], len(inputs))
                built[key] = builder.node(asked, [n == int(value) for n in range(self._n_values)])
            elif kind == "conj":
                built[key] = reduce(
                    lambda a, b: builder.choose(a, b, FALSE), map(node, part.children)
                )
            else:
                built[key] = reduce(
                    lambda a, b: builder.choose(a, TRUE, b), map(node, part.children)
                )
        ((_, key),) = formula.queries()
        return builder.finish(list(inputs), node(key))


class _Builder:
    """Makes reduced, ordered decision diagrams with several values for each variable."""

    def __init__(self, n_values: int, fact: Fact) -> None:
        self.n_values, self.fact = n_values, fact
        self.nodes: list[Any] = [(MAX_NODES, ()), (MAX_NODES, ())]  # the leaves are asked last
        self.numbers: dict[Any, int] = {}
        self.choose = cache(self._choose)

    def node(self, asked: int, children: Sequence[int]) -> int:
        if len({*children}) == 1:
            return int(children[0])
        if (key := (asked, tuple(map(int, children)))) not in self.numbers:
            if len(self.nodes) >= MAX_NODES:
                raise ProgramError(
                    f"The exact probability of {self.fact!r:.200} takes more than {MAX_NODES:,} "
                    "nodes. Let it depend on fewer inputs, or use LogicTensorNetwork."
                )
            self.numbers[key] = len(self.nodes)
            self.nodes.append(key)
        return self.numbers[key]

    def _choose(self, condition: int, then: int, otherwise: int) -> int:
        if condition in (FALSE, TRUE) or then == otherwise:
            return then if condition else otherwise
        parts = [(n, *self.nodes[n]) for n in (condition, then, otherwise)]
        first = min(asked for _, asked, _ in parts)
        cases = [below if asked == first else [n] * self.n_values for n, asked, below in parts]
        return self.node(first, [self.choose(*case) for case in zip(*cases, strict=True)])

    def finish(self, inputs: list[str], root: int) -> Diagram:
        """Keep the nodes below a root."""
        kept = {FALSE, TRUE, root}
        for n in range(root, TRUE, -1):
            kept.update(self.nodes[n][1] if n in kept else ())
        new = {old: n for n, old in enumerate(sorted(kept))}
        nodes = [self.nodes[old] for old in new][2:]
        return Diagram(inputs, [(x, tuple(new[n] for n in below)) for x, below in nodes], new[root])
