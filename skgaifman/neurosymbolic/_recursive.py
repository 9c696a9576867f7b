"""The recursive reasoning network."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from skgaifman._graph import Graph, KnowledgeBase, Table, table_of
from skgaifman._models import require_binary
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Facts, Flags, Floats, Ints
from skgaifman.neurosymbolic._base import Reasoner
from skgaifman.neurosymbolic._grounding import check_limit, triples_of, with_types
from skgaifman.neurosymbolic._links import build_links
from skgaifman.neurosymbolic._rules import Rules, as_clauses, as_program

#: Numbers in the states of one pass: for each link, and for each entity in each role.
MAX_CELLS = 8_000_000
#: A batch is whole connected components, up to about so many entities.
BATCH_ENTITIES = 64
#: Pairs of a pattern and a candidate in one batch.
BATCH_CELLS = 2**18
#: Without rules, this share of a batch's facts is hidden, to be predicted from the others.
HIDDEN = 0.2
#: And this share, within bounds, is kept to tell when to stop: even with random states, the net
#: learns a small, dense graph by heart.
HELD_OUT, MIN_HELD, MAX_HELD = 0.1, 30, 300
#: Prediction averages over so many draws of the first states.
N_DRAWS = 8


class _Network(nn.Module):
    """A role is ``2 * relation + 1`` from head to tail, and the one before it back."""

    def __init__(self, n_given: int, n_asked: int, dimension: int) -> None:
        super().__init__()
        scale = dimension**-0.5
        # For each role: from the entity's own state and from the other's, to a gate and an update.
        self.own, self.other = (
            nn.Parameter(scale * torch.randn(2 * n_given, dimension, 2 * dimension)) for _ in "ab"
        )
        self.biases = nn.Parameter(torch.zeros(2 * n_given, 2 * dimension))
        self.features = nn.Sequential(
            nn.Linear(dimension, 2 * dimension), nn.ReLU(), nn.Linear(2 * dimension, dimension)
        )
        self.forms = nn.Parameter(scale**2 * torch.randn(n_asked, dimension + 1, dimension + 1))

    def forward(self, states: Tensor, triples: Tensor, n_passes: int) -> Tensor:
        """Let each fact update the states of its entities, and return their features."""
        n, dimension = states.shape
        heads, relations, tails = triples.T
        ends, others = torch.cat([tails, heads]), torch.cat([heads, tails])
        roles = torch.cat([2 * relations + 1, 2 * relations])
        damping = torch.bincount(ends, minlength=n).clamp(min=1)[:, None] ** -0.5
        for _ in range(n_passes):
            own = (states @ self.own + self.biases[:, None]).flatten(0, 1)
            other = (states @ self.other).flatten(0, 1)
            both = own.index_select(0, roles * n + ends) + other.index_select(0, roles * n + others)
            updates = both[:, :dimension].sigmoid() * both[:, dimension:]
            states = states + damping * torch.zeros_like(states).index_add(0, ends, updates)
            states = nn.functional.normalize(states, dim=1) * dimension**0.5
        return nn.functional.pad(states + self.features(states), (0, 1), value=1.0)

    def logits(self, features: Tensor, roles: Tensor, sources: Tensor) -> Tensor:
        """Score every entity as the answer to each pattern."""
        used, roles = roles.unique(return_inverse=True)
        forms = self.forms[used // 2]
        forms = torch.where(used[:, None, None] % 2 == 1, forms, forms.mT)
        queries = (features @ forms).flatten(0, 1).index_select(0, roles * len(features) + sources)
        return queries @ features.T


@dataclass(eq=False, repr=False, kw_only=True)
class RecursiveReasoningNetwork(Reasoner):
    """Entity states that each fact updates (Hohenecker and Lukasiewicz 2018).

    States start at random, so the net knows no entity, and `with_facts` takes it to any graph of
    the same relations. With ``rules`` it learns to give their closure. Without, it learns to
    restore hidden facts. Facts are unary or binary, and a type is a unary fact.

    Parameters
    ----------
    rules : Program, formulas or None, default=None
        The ontology. It labels the training graph, and plays no part in prediction. Train on many
        small graphs in one: a batch is a few connected components.
    n_passes : int, default=4
        How often each fact updates its entities. An inference spans at most twice as many facts.
    dimension : int, default=32
    n_steps : int, default=500
        Without ``rules``, training stops sooner if held-out facts rank no better.
    lr : float, default=0.01
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    loss_curve_ : list of float
    """

    rules: Rules = None
    n_passes: int = 4
    dimension: int = 32
    n_steps: int = 500
    lr: float = 0.01

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy that reasons on ``facts``. A new relation is not used."""
        check_is_fitted(self)
        model, facts = copy.copy(self), with_types(KnowledgeBase(facts))
        require_binary(self, facts, or_unary=True)
        model._graph = Graph(table_of(facts), self._schema)
        model._check_size()
        model._settle()
        model.graph_ = facts
        return model

    def _training_facts(self, table: Table, is_true: Flags) -> KnowledgeBase:
        return with_types(super()._training_facts(table, is_true))

    def _learn(self, facts: KnowledgeBase) -> None:
        check_count("n_passes", self.n_passes)
        check_count("dimension", self.dimension)
        require_binary(self, facts, or_unary=True)
        self._schema = self._graph.schema
        self._n_given = len(self._schema.relations)
        self._check_size()
        given = asked = triples_of(self._graph.facts)
        if rules := as_clauses(self.rules):
            closure = with_types(as_program(rules).closure(facts))
            require_binary(self, closure, or_unary=True)
            if len(closure.entities) > len(facts.entities):
                raise ValueError("The rules name entities that no fact has. Add facts of those.")
            entailed = Graph(table_of(closure), self._schema)
            self._schema, asked = entailed.schema, triples_of(entailed.facts)
            self._graph = Graph(table_of(facts), self._schema)
            self._check_size()
        n = len(facts.entities)
        edges = sparse.coo_matrix((np.ones(len(asked)), (asked[:, 0], asked[:, 2])), shape=(n, n))
        with self._seeded():
            components = self._tensor(connected_components(edges, directed=False)[1])
            self._module = _Network(self._n_given, len(self._schema.relations), self.dimension)
            score = None
            if not rules and (n_held := min(int(HELD_OUT * len(given)), MAX_HELD)) >= MIN_HELD:
                held, given = np.split(given[torch.randperm(len(given)).numpy()], [n_held])
                score = self._validation(held, given)
            tensors = components, self._tensor(given), self._tensor(asked) if rules else None
            self._train(self._module, lambda _: self._loss(*tensors), score)
        self._settle()

    def _check_size(self) -> None:
        graph, what = self._graph, "numbers, (facts + entities x relations) x dimension x 2"
        size = len(graph.facts.relations) + len(graph.entities) * len(self._schema.relations)
        check_limit(self, size * self.dimension * 2, MAX_CELLS, what, "Use GaifmanRanker")

    def _loss(self, components: Tensor, given: Tensor, asked: Tensor | None) -> Tensor:
        """Predict the ``asked`` facts of some components, or else some that are hidden."""
        sizes = torch.bincount(components)
        order = torch.randperm(len(sizes)).to(self.device)
        starts = sizes[order].cumsum(0) - sizes[order]
        is_in = torch.isin(components, order[starts < BATCH_ENTITIES])
        codes, components = is_in.cumsum(0) - 1, components[is_in]
        n, n_roles = len(components), 2 * len(self._schema.relations)

        def inside(triples: Tensor) -> Tensor:
            heads, relations, tails = triples[is_in[triples[:, 0]]].T
            return torch.stack([codes[heads], relations, codes[tails]], dim=1)

        given = inside(given)
        if asked is None:
            given = given[torch.randperm(len(given))]
            true, given = given.tensor_split([int(np.ceil(HIDDEN * len(given)))])
            patterns, skipped = _links(true, n)[0].unique(), given
        else:
            true, skipped = inside(asked), given[:0]
            patterns = torch.arange(n_roles * n, device=self.device).view(-1, n)[1::2].flatten()
        patterns = patterns[torch.randperm(len(patterns))[: BATCH_CELLS // n]]
        roles, sources = patterns // n, patterns % n
        row_of = torch.full((n_roles * n,), len(patterns), device=self.device)
        row_of[patterns] = torch.arange(len(patterns), device=self.device)

        def table(triples: Tensor) -> Tensor:
            keys, answers = _links(triples, n)
            found = torch.zeros(len(patterns) + 1, n, dtype=torch.bool, device=self.device)
            found[row_of[keys], answers] = True
            return found[:-1]

        is_true, is_unary = table(true), self._tensor(self._schema.arities == 1, torch.bool)
        is_own = sources[:, None] == torch.arange(n, device=self.device)
        is_false = ~is_true & ~table(skipped) & (is_own | ~is_unary[roles // 2, None])
        # Entities of two components are easily told apart, and would crowd out the other pairs.
        false = is_false * torch.where(components[sources, None] == components, 1, 1 / n)
        # In each role, the true and the false count the same.
        weights = torch.zeros_like(false)
        for side in (is_true.float(), false):
            totals = side.new_zeros(n_roles).index_add(0, roles, side.sum(1))
            weights += side / totals.clamp(min=1)[roles, None]
        states = torch.randn(n, self.dimension).to(self.device)
        logits = self._module.logits(self._module(states, given, self.n_passes), roles, sources)
        loss = nn.functional.binary_cross_entropy_with_logits
        return loss(logits, is_true.float(), weights / weights.sum().clamp(min=1), reduction="sum")

    def _validation(self, held: Ints, given: Ints) -> Callable[[], float]:
        """Return a function that gives the filtered MRR of the held-out facts."""
        n = len(self._graph.entities)
        patterns, answers = _links(self._tensor(held), n)
        roles, sources = patterns // n, patterns % n
        goals = (part.cpu().numpy() for part in (sources, 1 - roles % 2, roles // 2))
        is_known = build_links(np.vstack([held, given]), n).answers(*goals)
        is_rival = self._tensor(~is_known, torch.bool)
        states, triples = torch.randn(n, self.dimension).to(self.device), self._tensor(given)

        def score() -> float:
            features = self._module(states, triples, self.n_passes)
            logits = self._module.logits(features, roles, sources)
            is_above = is_rival & (logits >= logits.gather(1, answers[:, None]))
            return float((1 / (1 + is_above.sum(dim=1))).mean())

        return score

    def _settle(self) -> None:
        """Compute the features of the graph's entities."""
        triples = triples_of(self._graph.facts)
        given = self._tensor(triples[triples[:, 1] < self._n_given])
        shape = N_DRAWS, len(self._graph.entities), self.dimension
        draws = torch.randn(shape, generator=torch.Generator().manual_seed(self._seed))
        self._features = [self._module(d.to(self.device), given, self.n_passes) for d in draws]

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        n = len(self.entities_)
        if relation >= len(self._schema.relations):
            return np.zeros((len(known), n))
        if not known.shape[1]:
            form = self._module.forms[relation]
            draws = [((f @ form) * f).sum(dim=1).expand(len(known), n) for f in self._features]
        else:
            roles, sources = self._tensor([2 * relation + blank] * len(known)), self._tensor(known)
            draws = [self._module.logits(f, roles, sources[:, 0]) for f in self._features]
        return torch.stack(draws).mean(dim=0).cpu().double().sigmoid().numpy()


def _links(triples: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """Return each fact's two patterns, as ``role * n + source``, and their answers."""
    heads, relations, tails = triples.T
    patterns = [(2 * relations + 1) * n + heads, 2 * relations * n + tails]
    return torch.cat(patterns), torch.cat([tails, heads])
