"""Differentiable inductive logic programming."""

from collections.abc import Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from skgaifman._graph import Graph, table_of
from skgaifman._models import ProgramLearner
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Fact, Facts, Flags, Label, Labels, RandomState
from skgaifman.logic import Atom, Statement, Term, Variable, is_formula
from skgaifman.neurosymbolic._grounding import check_limit, ground, truth_table, with_types
from skgaifman.neurosymbolic._rules import Rules, as_clauses, as_program, clause
from skgaifman.neurosymbolic._training import MARGIN, Trainable
from skgaifman.reasoning import concludes

#: Of each learned predicate: a base clause, over the background, and one that calls a learned one.
N_CLAUSES = 2
#: Truths of atoms in one pass of forward chaining, over all restarts. It takes about 1 GB.
MAX_GROUNDINGS = 50_000_000
#: Pairs of atoms in all bodies.
MAX_CLAUSES = 20_000
#: Without the next three, nearly every run stops at a clause that makes all examples half true.
#: The scale of the Gumbel noise on the logits, which falls to 0; what the logits lose in a step;
#: and the head start of having no base clause.
NOISE, DECAY, NO_BASE = 4.0, 0.03, 5.0
#: A short memory, so that a clause of tiny weight still rises at the full rate.
ADAM: dict[str, Any] = {"betas": (0.5, 0.9), "eps": 1e-20}


class _Space(NamedTuple):
    """The clauses of one predicate: each is a pair of atoms, which may be the same."""

    head: Atom
    atoms: list[Atom]
    cells: Tensor  # (n_atoms, bindings of all variables): places among the truths of ground atoms
    penalties: (
        Tensor  # (N_CLAUSES, pairs + 1): -inf for a pair that is barred. The last is no clause.
    )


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
    lr : float, default=2.0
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

    relations_: Labels

    def __init__(
        self,
        query: Label,
        *,
        background: Facts,
        invented: Sequence[int] = (2,),
        rules: Rules = None,
        depth: int = 6,
        n_restarts: int = 16,
        n_steps: int = 100,
        lr: float = 2.0,
        device: str = "cpu",
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.query = query
        self.background = background
        self.invented = invented
        self.rules = rules
        self.depth = depth
        self.n_restarts = n_restarts
        self.n_steps = n_steps
        self.lr = lr
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Facts, y: Any) -> Self:
        """Learn from entity tuples, with 1 in ``y`` for the true ones and 0 for the false."""
        self._forget()
        if self.query is None or is_formula(self.query):
            raise ValueError(f"query must be the name of a relation; got {self.query!r}.")
        if not np.iterable(self.invented) or any(n not in (1, 2) for n in self.invented):
            raise ValueError(f"invented must list arities, 1 or 2; got {self.invented!r}.")
        check_count("depth", self.depth)
        check_count("n_restarts", self.n_restarts)
        table, is_true, classes = self._fit_graph(X, y)
        if is_true.all():
            raise ValueError("No row is false. Add false ones, or draw some with add_negatives.")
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
        with self._seeded():
            spaces = self._spaces(arities, list(learned), n)
            truths = torch.cat([truth_table(graph, at, n).flatten() for at in given.values()])
            asked = np.ravel_multi_index(tuple(rows.arguments.T), (n,) * table.width)
            programs = self._descend(spaces, truths, self._tensor(asked), is_true, n)
        examples = table.to_facts()
        judged = [self._pruned(known, program, examples, is_true) for program in programs]
        self.program_ = as_program(known + min(judged, key=lambda found: found[0])[1])
        self.relations_, self.classes_ = table.schema.relations.labels, classes
        return self

    def _spaces(self, arities: dict[str, int], learned: list[str], n: int) -> list[_Space]:
        widths = [arities[name] + 1 for name in learned]
        n_atoms = [sum(width**arity for arity in arities.values()) for width in widths]
        size = sum(atoms * n**width for atoms, width in zip(n_atoms, widths, strict=True))
        size *= N_CLAUSES * self.depth * self.n_restarts
        size += sum(n**arity for arity in arities.values()) * self.depth * self.n_restarts
        advice = "Use ProgramLearner, or a smaller part of the graph"
        check_limit(self, sum(k * k for k in n_atoms), MAX_CLAUSES, "pairs of atoms", advice)
        check_limit(self, size, MAX_GROUNDINGS, "ground atoms over all rounds and restarts", advice)
        places, start, spaces = {}, 0, []
        for name, arity in arities.items():
            places[name] = torch.arange(start, start := start + n**arity).view((n,) * arity)
        for name, width in zip(learned, widths, strict=True):
            variables: list[Term] = [Variable(letter) for letter in ascii_uppercase[:width]]
            head = Atom(name, tuple(variables[:-1]))
            atoms = [
                Atom(relation, terms)
                for relation, arity in arities.items()
                for terms in product(variables, repeat=arity)
                if (relation, terms) != (name, head.terms)
            ]
            cells = [ground(places[a.relation], a.terms, variables) for a in atoms]
            flat = torch.stack([some.expand((n,) * width).flatten() for some in cells])
            is_learned = np.array([atom.relation in learned for atom in atoms])
            calls = is_learned[:, None] | is_learned
            is_clause = [[_is_connected(head, a, b) for b in atoms] for a in atoms]
            allowed = (np.triu(is_clause) & np.array([~calls, calls])).reshape(N_CLAUSES, -1)
            allowed = np.pad(allowed, [(0, 0), (0, 1)], constant_values=True)
            penalties = self._tensor(allowed, torch.float32).log()
            spaces.append(_Space(head, atoms, self._tensor(flat), penalties))
        return spaces

    def _descend(
        self, spaces: list[_Space], given: Tensor, asked: Tensor, is_true: Flags, n: int
    ) -> list[list[Statement]]:
        """Train the weights of the clauses, and return the heaviest of each restart."""
        weights = nn.ParameterList(torch.randn(self.n_restarts, *s.penalties.shape) for s in spaces)
        for some in weights:
            some.data[:, 0, -1] += NO_BASE
        given = given.to(self.device).expand(self.n_restarts, -1)
        labels = self._tensor(is_true, torch.float32).expand(self.n_restarts, -1)
        # The two classes count the same, however rare one is.
        balance = self._tensor(0.5 / np.bincount(is_true)[is_true.astype(int)], torch.float32)

        def loss(step: int) -> Tensor:
            shares = []
            for some, space in zip(weights, spaces, strict=True):
                noise = -torch.empty(some.shape).exponential_().clamp(min=1e-9).log()
                noise = NOISE * (1 - step / self.n_steps) * noise.to(self.device)
                pairs = (some + space.penalties + noise).softmax(dim=2)[..., :-1]
                shares.append(pairs.reshape(len(given), -1, len(space.atoms)))
            truths = [given.new_zeros(len(given), space.cells.shape[1] // n) for space in spaces]
            for _, at in product(range(self.depth), range(len(spaces))):
                atoms = torch.cat([given, *truths], dim=1).index_select(1, spaces[at].cells.ravel())
                atoms = atoms.view(len(given), *spaces[at].cells.shape)
                # The weighted sum of the products of all pairs of atoms, as a quadratic form.
                bodies = (shares[at] @ atoms).unflatten(1, (N_CLAUSES, -1)) * atoms[:, None]
                heads = bodies.sum(dim=2).unflatten(2, (-1, n)).amax(dim=3)
                truths[at] = 1 - (1 - heads[:, 0]) * (1 - heads[:, 1])
            found = truths[-1][:, asked] * (1 - 2 * MARGIN) + MARGIN
            return nn.functional.binary_cross_entropy(found, labels, balance) * len(is_true)

        self._train(weights, loss, weight_decay=DECAY / self.lr, **ADAM)
        programs: list[list[Statement]] = [[] for _ in range(self.n_restarts)]
        for space, some in reversed(list(zip(spaces, weights, strict=True))):
            heaviest = (some + space.penalties).argmax(dim=2).tolist()
            for program, choices in zip(programs, heaviest, strict=True):
                pairs = [divmod(at, len(space.atoms)) for at in choices]
                bodies = [
                    [space.atoms[a] for a in sorted({*p})] for p in pairs if p[0] < len(space.atoms)
                ]
                program += [clause(space.head, body) for body in bodies]
        return programs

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
