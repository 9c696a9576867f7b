"""Differentiable inductive logic programming."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import combinations_with_replacement, count, product
from string import ascii_uppercase
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from skgaifman._graph import Graph, table_of
from skgaifman._models import ProgramLearner
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Fact, Facts, Flags, Label
from skgaifman.logic import Atom, Statement, Term, Variable
from skgaifman.neurosymbolic._grounding import check_limit, ground, truth_table, with_types
from skgaifman.neurosymbolic._rules import Rules, as_clauses, as_program, clause
from skgaifman.neurosymbolic._training import MARGIN, Trainable
from skgaifman.reasoning import concludes

#: Of each learned predicate: a base clause, over the background, and one that calls a learned one.
N_CLAUSES = 2
#: Ground atoms, or ground clauses, over all rounds and restarts. They take about 1 GB.
MAX_GROUNDINGS = 50_000_000
#: Pairs of atoms in all bodies.
MAX_CLAUSES = 20_000
#: The head start of having no base clause. A mixture of all would make every example half true.
NO_BASE = 5.0
#: A short memory, so that a clause of tiny weight still rises at the full rate.
ADAM: dict[str, Any] = {"betas": (0.5, 0.9), "eps": 1e-20}
_ADVICE = "Use ProgramLearner, or a smaller part of the graph"


class _Space(NamedTuple):
    """The clauses of one predicate, grounded wherever their background atoms hold.

    A *conclusion* is a clause with a binding of its head. Each ground clause gives one.
    """

    clauses: list[Statement]
    n_heads: int  # bindings of the head
    penalties: Tensor  # (N_CLAUSES, clauses + 1, 1): -inf for the wrong kind. The last is none.
    bodies: Tensor  # (2, ground clauses): places among the truths of ground atoms
    conclusions: Tensor  # by ground clause
    owners: Tensor  # by conclusion: its clause
    heads: Tensor  # by conclusion: n_heads * its clause's kind + its binding

    def infer(self, truths: Tensor, shares: Tensor) -> Tensor:
        """Return the truth of each head. ``shares`` has the weight of each conclusion's clause.

        Each clause takes its own best witness before the clauses are mixed. With one witness for
        the mixture, only the clauses that suit that one would get a gradient.
        """
        bodies = truths.index_select(0, self.bodies[0]) * truths.index_select(0, self.bodies[1])
        at = self.conclusions[:, None].expand_as(bodies)
        best = torch.zeros_like(shares).scatter_reduce(0, at, bodies, "amax")
        heads = truths.new_zeros(N_CLAUSES * self.n_heads, truths.shape[1])
        base, recursive = heads.index_add(0, self.heads, shares * best).chunk(N_CLAUSES)
        return 1 - (1 - base) * (1 - recursive)


@dataclass(eq=False, repr=False)
class DifferentiableILP(Trainable, ProgramLearner):
    """Learns a program by gradient descent through forward chaining (Evans and Grefenstette 2018).

    The target and each invented predicate get up to two clauses: one over the background, and one
    that calls a learned predicate. A clause has up to two atoms and one existential variable. Every
    such clause has a weight, and is grounded over all entities, so the limit is some tens of
    entities. `ProgramLearner` has no such limit.

    Parameters
    ----------
    query : label
        The relation to define. The rows of ``X`` are its entity tuples.
    background : facts
        What the rules may use. Facts of ``query`` itself are left out.
    invented : list of int, default=(2,)
        The arity, 1 or 2, of each predicate that the program may invent.
    rules : Program, formulas or None, default=None
        Known rules. Clauses may use what they conclude, and `program_` starts with them.
    depth : int, default=6
        Rounds of forward chaining in training. Each updates the predicates one after another.
    n_restarts : int, default=16
        Programs that are trained side by side. That with the fewest errors on ``X`` is kept, and
        of those the shortest.
    n_steps : int, default=100
    lr : float, default=0.7
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    program_ : Program
        The heaviest clauses, without those that spare no error. `predict` runs it to its fixpoint.
    loss_curve_ : list of float
    graph_ : KnowledgeBase
    classes_ : array of shape (2,)
    """

    query: Label = field()  # required, though the base class has a default
    _: KW_ONLY
    background: Facts
    invented: Sequence[int] = (2,)
    rules: Rules = None
    depth: int = 6
    n_restarts: int = 16
    n_steps: int = 100
    lr: float = 0.7

    def fit(self, X: Facts, y: Any) -> Self:
        """Learn from entity tuples, with 1 in ``y`` for the true ones and 0 for the false."""
        self._forget()
        if not np.iterable(self.invented) or any(n not in (1, 2) for n in self.invented):
            raise ValueError(f"invented must list arities, 1 or 2; got {self.invented!r}.")
        check_count("depth", self.depth)
        check_count("n_restarts", self.n_restarts)
        table, is_true, classes = self._fit_graph(X, y)
        known = as_clauses(self.rules)
        facts = with_types(as_program(known).closure(self.graph_) if known else self.graph_)
        graph = Graph(table_of(facts))
        rows = graph.encode(table)
        n = len(graph.entities) + len(rows.unseen)
        names = list(map(str, graph.schema.relations.labels))
        given = {name: at for at, name in enumerate(names) if name != str(self.query)}
        fresh = (name for k in count(1) if (name := f"{self.query}_{k}") not in names)
        learned = dict(zip(fresh, self.invented, strict=False)) | {str(self.query): table.width}
        arities = {name: int(graph.schema.arities[at]) for name, at in given.items()} | learned
        widths = [arity + 1 for arity in learned.values()]
        n_atoms = [sum(width**arity for arity in arities.values()) for width in widths]
        check_limit(self, sum(k * k for k in n_atoms), MAX_CLAUSES, "pairs of atoms", _ADVICE)
        size = sum(k * n**width for k, width in zip(n_atoms, widths, strict=True))
        self._check_size(N_CLAUSES * size + sum(n**arity for arity in arities.values()), "atoms")
        with self._seeded():
            tables = (truth_table(graph, at, n).flatten() for at in given.values())
            truths = torch.cat([torch.ones(1), *tables])  # the 1 fills a body of one atom
            spaces = self._spaces(arities, list(learned), truths, n)
            asked = np.ravel_multi_index(tuple(rows.arguments.T), (n,) * table.width)
            programs = self._descend(spaces, truths, self._tensor(asked), is_true)
        examples = table.to_facts()
        judged = [self._pruned(known, list(program), examples, is_true) for program in programs]
        self.program_ = as_program(known + min(judged, key=lambda found: found[0])[1])
        self.relations_, self.classes_ = table.schema.relations.labels, classes
        return self

    def _check_size(self, size: int, what: str) -> None:
        what = f"ground {what} over all rounds and restarts"
        check_limit(self, size * self.depth * self.n_restarts, MAX_GROUNDINGS, what, _ADVICE)

    def _spaces(
        self, arities: dict[str, int], learned: list[str], given: Tensor, n: int
    ) -> list[_Space]:
        """Ground the clauses. The truths of the learned predicates follow those ``given``."""
        places, start, spaces, size = {}, 1, [], 0
        for name, arity in arities.items():
            places[name] = torch.arange(start, start := start + n**arity).view((n,) * arity)
        may_hold = nn.functional.pad(given > 0, (0, start - len(given)), value=True)
        for name in learned:
            variables: list[Term] = [Variable(x) for x in ascii_uppercase[: arities[name] + 1]]
            head, shape = Atom(name, tuple(variables[:-1])), (n,) * len(variables)
            cells = {
                atom: ground(places[relation], terms, variables).expand(shape).reshape(-1, n)
                for relation, arity in arities.items()
                for terms in product(variables, repeat=arity)
                if (atom := Atom(relation, terms)) != head
            }
            clauses: list[Statement] = []
            kinds, parts = [], [torch.empty(3, 0, dtype=torch.long)]
            for a, b in combinations_with_replacement(cells, 2):
                n_witnesses = n if variables[-1] in a.terms + b.terms else 1
                body = torch.stack([cells[a], cells[b] * (a != b)])[..., :n_witnesses]
                if _is_connected(head, a, b) and (holds := may_hold[body].all(dim=0)).any():
                    keys = len(clauses) * len(holds) + holds.nonzero()[:, 0]
                    self._check_size(size := size + len(keys), "clauses")
                    parts.append(torch.vstack([keys, body[:, holds]]))
                    clauses.append(clause(head, list(dict.fromkeys([a, b]))))
                    kinds.append(a.relation in learned or b.relation in learned)
            spaces.append(self._space(clauses, kinds, torch.hstack(parts), n ** arities[name]))
        return spaces

    def _space(
        self, clauses: list[Statement], kinds: list[bool], grounded: Tensor, n_heads: int
    ) -> _Space:
        keys, conclusions = grounded[0].unique(return_inverse=True)
        owners, kind = keys // n_heads, torch.tensor(kinds, dtype=torch.long)
        allowed = nn.functional.pad(torch.stack([1 - kind, kind]), (0, 1), value=1)
        heads = n_heads * kind[owners] + keys % n_heads
        arrays = allowed.log()[..., None], grounded[1:], conclusions, owners, heads
        return _Space(clauses, n_heads, *(array.to(self.device) for array in arrays))

    def _descend(
        self, spaces: list[_Space], given: Tensor, asked: Tensor, is_true: Flags
    ) -> list[tuple[Statement, ...]]:
        """Train the weights of the clauses, and return the distinct programs of the restarts."""
        restarts = self.n_restarts  # the last axis of all weights and truths
        weights = nn.ParameterList(torch.randn(*s.penalties.shape[:2], restarts) for s in spaces)
        for some in weights:
            some.data[0, -1] += NO_BASE
        given, labels = (
            self._tensor(values, torch.float32)[:, None].expand(-1, restarts)
            for values in (given, is_true)
        )
        # The two classes count the same, however rare one is.
        balance = self._tensor(0.5 / np.bincount(is_true)[is_true.astype(int)], torch.float32)

        def loss(step: int) -> Tensor:
            shares = [
                (some + space.penalties).softmax(dim=1).sum(dim=0).index_select(0, space.owners)
                for some, space in zip(weights, spaces, strict=True)
            ]
            truths = [given.new_zeros(space.n_heads, restarts) for space in spaces]
            for _, at in product(range(self.depth), range(len(spaces))):
                truths[at] = spaces[at].infer(torch.cat([given, *truths]), shares[at])
            found = truths[-1][asked] * (1 - 2 * MARGIN) + MARGIN
            error = nn.functional.binary_cross_entropy(found, labels, balance[:, None])
            return error * len(is_true)

        self._train(weights, loss, **ADAM)
        programs: list[tuple[Statement, ...]] = [()] * restarts
        for space, some in reversed(list(zip(spaces, weights, strict=True))):
            for restart, heaviest in enumerate((some + space.penalties).argmax(dim=1).T.tolist()):
                chosen = (space.clauses[at] for at in heaviest if at < len(space.clauses))
                programs[restart] += tuple(chosen)
        return list(dict.fromkeys(programs))

    def _pruned(
        self, known: list[Statement], program: list[Statement], examples: list[Fact], is_true: Flags
    ) -> tuple[tuple[float, int], list[Statement]]:
        """Drop each clause that spares no error. Return the error and the length too."""

        def error(rules: list[Statement]) -> float:
            holds = concludes(as_program(known + rules), self.graph_, examples)
            return float(np.mean(holds[~is_true]) + np.mean(~holds[is_true]))

        least = error(program)
        for rule in program * 2:  # dropping one may leave an earlier one idle
            rest = [other for other in program if other != rule]
            if len(rest) < len(program) and (found := error(rest)) <= least:
                program, least = rest, found
        return (least, sum(len(rule.body) + 1 for rule in program)), program


def _is_connected(head: Atom, a: Atom, b: Atom) -> bool:
    """Tell whether a body binds the head's variables, and each atom is tied to one of them."""
    asked, first, second = head.free_variables, a.free_variables, b.free_variables
    is_tied = first & second or (first & asked and second & asked)
    return asked <= first | second and bool(is_tied)
