"""Compressing a graph into core facts and rules."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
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
from skgaifman.reasoning import Program

TEMPLATES = """\
p(A, B) :- q(A, B).
p(A, B) :- q(B, A).
p(A, B) :- q(A, C), r(C, B).
"""
#: Truths are kept so far from 0 and 1, or a few lost facts would drown the cost of the core.
MARGIN = 0.2
#: Ground rules over all rounds of forward chaining. They take about 1 GB.
MAX_GROUNDINGS = 50_000_000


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
        ``program_.closure(core_)`` has every fact of the graph.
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
        known = horn_rules(self.rules)
        codes = [[relations.read(atom.relation, "relation") for atom in rule] for rule in known]
        n, n_relations = len(graph.entities), len(relations)
        n_copies = n_relations * check_count("n_rules", self.n_rules)
        size = sum(n ** len(variables_of(rule)) for rule in templates * n_copies + known)
        size = (size + n_relations * n * n) * check_count("depth", self.depth)
        advice = "GaifmanRanker.rules() gives the rules of a larger graph"
        check_limit(self, size, MAX_GROUNDINGS, "ground rules over all rounds", advice)
        observed, runs = torch.stack([truth_table(graph, r) for r in range(n_relations)]), []
        with self._seeded():
            observed = observed.to(self.device)
            for _ in range(check_count("n_restarts", self.n_restarts)):
                core, choices = self._descend(observed, templates, known, codes)
                kept = self._exact_rules(observed, templates, choices, relations.labels)
                runs.append((*_lossless(facts, core, known, kept), self.loss_curve_))
        self.program_, self.core_, self.n_restored_, self.loss_curve_ = min(
            runs, key=lambda run: (len(run[1]), len(str(run[0])))
        )
        return self

    def _exact_rules(
        self,
        observed: Tensor,
        templates: list[list[Atom]],
        choices: list[list[list[int]]],
        labels: np.ndarray,
    ) -> list[Any]:
        """Return the learned rules that reach ``min_confidence``."""
        kept = []
        for template, some in zip(templates, choices, strict=True):
            for head, *body in some:
                concluded = _conclusions(template, observed[body])
                n_right = (concluded * observed[head]).sum()
                if 0 < n_right >= self.min_confidence * concluded.sum():
                    kept.append(with_relations(template, labels[[head, *body]]))
        return kept

    def _descend(
        self,
        observed: Tensor,
        templates: list[list[Atom]],
        known: list[list[Atom]],
        codes: list[list[int]],
    ) -> tuple[np.ndarray, list[list[list[int]]]]:
        """Return the logit of each fact's being in the core, and the relations of each rule."""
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
                for rule, (head, *body) in zip(known, codes, strict=True):
                    found.append(torch.zeros_like(found[0]))
                    found[-1][0, head] = _conclusions(rule, truths[body])
                truths = stated + (1 - stated) * torch.cat(found).amax(dim=0)
            truths = truths * (1 - 2 * MARGIN) + MARGIN
            error = nn.functional.binary_cross_entropy(truths, observed, reduction="sum")
            return (error + self.alpha * chances.sum()) / observed.sum()

        self._train(nn.ParameterList([core, strengths, *bodies]), loss)
        choices = [torch.vstack([heads, body.argmax(dim=2).cpu()]).T.tolist() for body in bodies]
        return core.cpu().numpy(), choices


def _lossless(
    facts: KnowledgeBase, core: np.ndarray, known: list[list[Atom]], learned: list[Any]
) -> tuple[Program, KnowledgeBase, int]:
    """Put back into the core what does not follow, count that, and drop the needless rules."""
    rows = graph_of(facts).encode(table_of(facts))
    is_core = core[rows.relations, *rows.arguments.T] > 0

    def derived(rules: list[Any]) -> np.ndarray:
        closure = set(as_program(rules, facts.relations).closure(facts[is_core]))
        return np.array([fact in closure for fact in facts])

    given = [with_relations(rule, (atom.relation for atom in rule)) for rule in known]
    kept = list(dict.fromkeys(given + learned))
    is_restored = ~derived(kept)
    is_core |= is_restored
    for rule in kept[len(known) :]:
        if derived(rest := [other for other in kept if other != rule]).all():
            kept = rest
    return as_program(kept), facts[is_core], int(is_restored.sum())


def _conclusions(rule: list[Atom], tables: Tensor) -> Tensor:
    """Return the truth of a rule's head, given a table for each atom of its body."""
    variables = variables_of(rule)  # the head's come first
    atoms = (ground(t, atom.terms, variables) for t, atom in zip(tables, rule[1:], strict=True))
    body = reduce(torch.mul, atoms)
    return body if len(variables) == 2 else body.flatten(2 - len(variables)).max(dim=-1).values
