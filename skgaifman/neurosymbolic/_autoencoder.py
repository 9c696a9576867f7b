"""Compressing a graph into core facts and rules."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from typing import Any, NamedTuple, Self

import torch
from sklearn.base import BaseEstimator
from torch import Tensor, nn

from skgaifman._graph import KnowledgeBase, graph_of, table_of
from skgaifman._models import require_binary
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Facts
from skgaifman.logic import Atom
from skgaifman.neurosymbolic._grounding import check_limit, ground, truth_table, variables_of
from skgaifman.neurosymbolic._rules import Rules, as_program, horn_rules, with_relations
from skgaifman.neurosymbolic._training import Trainable, check_positive

TEMPLATES = """\
p(A, B) :- q(A, B).
p(A, B) :- q(B, A).
p(A, B) :- q(A, C), r(C, B).
"""
#: Truths are kept so far from 0 and 1, or a few lost facts would drown the cost of the core.
MARGIN = 0.2
#: Ground rules over all rounds of forward chaining. They take about 1 GB.
MAX_GROUNDINGS = 50_000_000


class _Rule(NamedTuple):
    """A template, and the code of a relation for each of its atoms."""

    atoms: list[Atom]
    codes: list[int]


@dataclass(eq=False, repr=False)
class RuleAutoencoder(Trainable, BaseEstimator):
    """Learns core facts and rules whose closure gives the graph back (Campero et al. 2018).

    Each fact has a weight of being in the core. Soft rules chain forward from the core, and the
    loss is the error of the result plus the core's size. Rules are grounded over all entities, so
    the limit is about a hundred of them. Facts are binary, and those that are absent are false.

    Parameters
    ----------
    templates : Program, formulas or None, default=None
        The shapes of the rules to learn; the names of their relations do not matter. None gives
        implications, inverses and chains of two.
    rules : Program, formulas or None, default=None
        Known rules. They are kept even if they conclude what the graph lacks.
    n_rules : int, default=2
        Rules of each template for each relation.
    depth : int, default=3
        Rounds of forward chaining in training.
    alpha : float, default=0.6
        The cost of a core fact.
    min_confidence : float, default=1.0
        A learned rule is kept if the graph has this share of what it concludes in one step. Below
        1, the closure may have new facts.
    n_restarts : int, default=8
        Trainings from other starts. The one with the smallest core is kept.
    n_steps : int, default=200
    lr : float, default=0.4
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    program_ : Program
    core_ : KnowledgeBase
        ``program_.closure(core_)`` has every fact of the graph, and needs every fact of the core.
    n_restored_ : int
        The facts of the core that training had dropped, but that the kept rules do not give.
    loss_curve_ : list of float
    """

    templates: Rules = None
    _: KW_ONLY
    rules: Rules = None
    n_rules: int = 2
    depth: int = 3
    alpha: float = 0.6
    min_confidence: float = 1.0
    n_restarts: int = 8
    n_steps: int = 200
    lr: float = 0.4

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Compress the facts ``X``. ``y`` is ignored."""
        facts = KnowledgeBase(X)
        require_binary(self, facts)
        graph, relations = graph_of(facts), graph_of(facts).schema.relations
        for name in ("alpha", "min_confidence"):
            check_positive(name, getattr(self, name))
        templates = horn_rules(TEMPLATES if self.templates is None else self.templates)
        known = [
            _Rule(rule, [relations.read(atom.relation, "relation") for atom in rule])
            for rule in horn_rules(self.rules)
        ]
        n, n_relations = len(graph.entities), len(relations)
        n_copies = n_relations * check_count("n_rules", self.n_rules)
        shapes = templates * n_copies + [rule.atoms for rule in known]
        size = sum(n ** len(variables_of(atoms)) for atoms in shapes)
        size = (size + n_relations * n * n) * check_count("depth", self.depth)
        advice = "GaifmanRanker.rules() gives the rules of a larger graph"
        check_limit(self, size, MAX_GROUNDINGS, "ground rules over all rounds", advice)
        observed, runs = torch.stack([truth_table(graph, r) for r in range(n_relations)]), []
        with self._seeded():
            observed = observed.to(self.device)
            for _ in range(check_count("n_restarts", self.n_restarts)):
                is_core, learned = self._descend(observed, templates, known)
                rules = known + [rule for rule in learned if self._is_confident(rule, observed)]
                restored = observed * (1 - _closure(rules, observed * is_core))
                runs.append((observed * is_core + restored, rules, restored, self.loss_curve_))
            core, rules, restored, self.loss_curve_ = min(runs, key=lambda run: int(run[0].sum()))
            core, rules = _irredundant(core, rules, len(known), observed)
        rows = graph.encode(table_of(facts))
        self.core_ = facts[core.cpu().numpy()[rows.relations, *rows.arguments.T] > 0]
        self.program_ = as_program(
            with_relations(r.atoms, relations.labels[r.codes]) for r in rules
        )
        self.n_restored_ = int((restored * core).sum())
        return self

    def _is_confident(self, rule: _Rule, observed: Tensor) -> bool:
        concluded = _conclusions(rule.atoms, observed[rule.codes[1:]])
        n_right = (concluded * observed[rule.codes[0]]).sum()
        return bool(0 < n_right >= self.min_confidence * concluded.sum())

    def _descend(
        self, observed: Tensor, templates: list[list[Atom]], known: list[_Rule]
    ) -> tuple[Tensor, list[_Rule]]:
        """Return which facts are in the core, and each rule with its heaviest relations."""
        n_relations = len(observed)
        heads = torch.arange(n_relations).repeat(self.n_rules)
        core = nn.Parameter(torch.randn(observed.shape) / 10)
        bodies = nn.ParameterList(
            torch.randn(len(t) - 1, len(heads), n_relations) for t in templates
        )
        strengths = nn.Parameter(torch.zeros(len(templates), len(heads), 1, 1))

        def loss(step: int) -> Tensor:
            chances = core.sigmoid() * observed
            # A drawn core, with the gradient of its chances. A soft one would let a rule make
            # much of a little weight, and no fact would need to leave.
            drawn = torch.rand(chances.shape).to(self.device) < chances
            truths = stated = drawn + chances - chances.detach()
            for _ in range(self.depth):
                found = [torch.zeros_like(truths[None])]
                for template, body, strength in zip(templates, bodies, strengths, strict=True):
                    tables = torch.tensordot(body.softmax(dim=2), truths, dims=1)
                    concluded = _conclusions(template, tables) * strength.sigmoid()
                    found.append(concluded.unflatten(0, (self.n_rules, n_relations)))
                for rule, (head, *body) in known:
                    found.append(torch.zeros_like(found[0]))
                    found[-1][0, head] = _conclusions(rule, truths[body])
                truths = stated + (1 - stated) * torch.cat(found).amax(dim=0)
            truths = truths * (1 - 2 * MARGIN) + MARGIN
            error = nn.functional.binary_cross_entropy(truths, observed, reduction="sum")
            return (error + self.alpha * chances.sum()) / observed.sum()

        self._train(nn.ParameterList([core, strengths, *bodies]), loss)
        return core > 0, [
            _Rule(template, codes)
            for template, body in zip(templates, bodies, strict=True)
            for codes in torch.vstack([heads, body.argmax(dim=2).cpu()]).T.tolist()
        ]


def _closure(rules: list[_Rule], stated: Tensor) -> Tensor:
    """Chain forward on tables of 0s and 1s, which takes far less than setting up a database."""
    truths, before = stated.clone(), torch.zeros_like(stated)
    while not torch.equal(truths, before):
        before = truths.clone()
        for atoms, (head, *body) in rules:
            truths[head] = truths[head].maximum(_conclusions(atoms, truths[body]))
    return truths


def _irredundant(
    core: Tensor, rules: list[_Rule], n_known: int, observed: Tensor
) -> tuple[Tensor, list[_Rule]]:
    """Drop each fact, and then each learned rule, without which the graph still follows."""
    for fact in map(tuple, core.nonzero().tolist()):
        core[fact] = 0
        core[fact] = 1 - _closure(rules, core)[fact]
    for at in reversed(range(n_known, len(rules))):
        if (_closure(rest := rules[:at] + rules[at + 1 :], core) >= observed).all():
            rules = rest
    return core, rules


def _conclusions(rule: list[Atom], tables: Tensor) -> Tensor:
    """Return the truth of a rule's head, given a table for each atom of its body."""
    variables = variables_of(rule)  # the head's come first
    atoms = (ground(t, atom.terms, variables) for t, atom in zip(tables, rule[1:], strict=True))
    body = reduce(torch.mul, atoms)
    return body if len(variables) == 2 else body.flatten(2 - len(variables)).max(dim=-1).values
