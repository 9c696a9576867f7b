"""The neural theorem prover."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from skgaifman._graph import UNKNOWN, Graph, KnowledgeBase, Vocabulary, as_table, table_of
from skgaifman._models import CELLS, require_binary
from skgaifman._utils.checks import check_count
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Fact, Facts, Floats, Ints
from skgaifman.neurosymbolic._base import Reasoner
from skgaifman.neurosymbolic._grounding import check_limit, triples_of
from skgaifman.neurosymbolic._links import build_links
from skgaifman.neurosymbolic._proof_search import MAX_COST, NONE, Costs, Goals, Proofs, search
from skgaifman.neurosymbolic._rule_bank import RuleBank
from skgaifman.neurosymbolic._rules import Rules, horn_rules, with_relations
from skgaifman.neurosymbolic._sentences import read_sentences
from skgaifman.neurosymbolic._training import MARGIN
from skgaifman.reasoning import Proof

TEMPLATES = """\
p(A, B) :- q(A, B).
p(A, B) :- q(B, A).
p(A, B) :- q(A, C), r(C, B).
p(A, B) :- q(A, C), r(B, C).
p(A, B) :- q(C, A), r(C, B).
p(A, B) :- q(C, A), r(B, C).
"""
MAX_ENTITIES, MAX_FACTS, MAX_UNIFICATIONS = 5000, 100_000, 4_000_000
BATCH_SIZE = 128
#: Steps between searches for the nearest entities.
REINDEX = 10
#: The expected squared distances at the start: of two relations, of two entities, and of two
#: predicates of rules' bodies.
RELATION_SPREAD, ENTITY_SPREAD, BODY_SPREAD = 6.0, 3.0, 0.3
#: `rules_` counts the proofs of so many facts.
N_COUNTED = 5000


@dataclass(eq=False, repr=False)
class NeuralTheoremProver(Reasoner):
    """Backward chaining with soft unification (Rocktäschel and Riedel 2017).

    Symbols have embeddings, and unify as far as those are near. A fact's score is that of its best
    proof, by one rule or by a like fact. Only the nearest rules and entities are tried (Minervini
    et al. 2018). It takes binary facts: up to 100,000, among 5,000 entities.

    Parameters
    ----------
    templates : Program, formulas or None, default=None
        The shapes of the rules to learn; the names of their relations do not matter. A body is a
        chain from one argument of the head to the other. None gives all of one or two atoms.
    rules : Program, formulas or None, default=None
        Known rules, which are chains too.
    sentences : list of str or None, default=None
        Each that mentions two entities, by label or name, is a fact between them in that order.
        Its relation is encoded from its other words.
    encoder : SentenceEncoder, transformer of texts, or None, default=None
        Turns a list of wordings into vectors, which a learned linear map takes to the relations'
        space. None is a bag of words.
    n_rules : int, default=2
        Rules of each template for each relation. A goal tries that many: the nearest.
    n_neighbors : int, default=4
        An entity unifies with itself and so many others.
    beam : int, default=16
        The bindings that are kept for each variable.
    dimension : int, default=32
    n_steps : int, default=1000
        Batches of 128 goals.
    lr : float, default=0.02
    device : str, default="cpu"
        Where the embeddings are. The search for proofs runs on the CPU.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    rules_ : DataFrame
        ``rule``, with the nearest relation or wording for each predicate; ``confidence``, which is
        how well those unify; and ``n_proofs``, the training facts that it proves best, among up to
        5,000. Most used first.
    loss_curve_ : list of float
    """

    templates: Rules = None
    _: KW_ONLY
    rules: Rules = None
    sentences: Sequence[str] | None = None
    encoder: Any = None
    n_rules: int = 2
    n_neighbors: int = 4
    beam: int = 16
    dimension: int = 32
    n_steps: int = 1000
    lr: float = 0.02

    def with_facts(self, facts: Facts, sentences: Sequence[str] | None = None) -> Self:
        """Return a copy that proves from ``facts``, and from other sentences if they are given.

        Nothing is refitted. A new entity unifies only with itself, and a new relation is not used.
        """
        check_is_fitted(self)
        model, facts = copy.copy(self), KnowledgeBase(facts)
        model.sentences = self.sentences if sentences is None else sentences
        model._graph = Graph(table_of(facts), self._schema)
        model._index(facts, read_sentences(model.sentences, facts))
        model._settle()
        model.graph_ = facts
        return model

    def prove(self, fact: Fact) -> Proof | None:
        """Return the best proof of a fact that does not use the fact itself, or None.

        Its premises are the facts that were unified with, whose relations and entities may only be
        near those that the rule asks for. A sentence has its wording as its relation.
        """
        check_is_fitted(self)
        rows = self._graph.encode(as_table([fact], name="fact"))
        relation = self._schema.relations.require(fact[1], "relation")
        head, tail = (self._graph.entities.require(label, "entity") for label in fact[::2])
        found = self._search(self._costs, rows.relations, 1, [head], self._graph.find(rows))
        if found.costs[0, tail] >= MAX_COST:
            return None
        used = self._triples[self._links.facts[[n for n in found.links[0, tail] if n != NONE]]]
        known = [(self.entities_[h], self._symbols[s], self.entities_[t]) for h, s, t in used]
        rule = int(found.chains[0, tail]) // 2
        atoms = self._bank.atoms[rule]
        premises = [Proof(known[step]) for step in np.argsort(self._bank.orders[rule])]
        relations = [self._symbols[relation], *(premise.fact[1] for premise in premises)]
        return Proof(tuple(fact), str(with_relations(atoms, relations)), tuple(premises))

    def _learn(self, facts: KnowledgeBase) -> None:
        for name in ("n_rules", "beam", "dimension"):
            check_count(name, getattr(self, name))
        check_count("n_neighbors", self.n_neighbors, least=0)
        self._schema, self._embedded = self._graph.schema, self._graph.entities
        templates = horn_rules(TEMPLATES if self.templates is None else self.templates)
        relations = self._schema.relations
        self._bank = RuleBank(relations, horn_rules(self.rules), templates, self.n_rules)
        said = read_sentences(self.sentences, facts)
        self._encoder: Any = None
        if said:
            words = TfidfVectorizer(token_pattern=r"\w+", use_idf=False, norm="l1")
            self._encoder = clone(words if self.encoder is None else self.encoder)
            if not hasattr(self._encoder, "encode"):
                self._encoder.fit(sorted({wording for _, wording, _ in said}))
        with self._seeded():
            self._index(facts, said)
            self._module = self._embeddings()
            self._train(self._module, self._loss)
            self._settle()
            self.rules_ = self._decoded_rules()

    def _index(self, facts: KnowledgeBase, said: list[Any]) -> None:
        """Make the links. Facts come first among the triples, in the graph's order."""
        graph, n_relations = self._graph, len(self._schema.relations)
        wordings = Vocabulary.of(wording for _, wording, _ in said)
        self._symbols = [*self._schema.relations.labels, *wordings.labels]
        require_binary(self, facts)
        advice, n_pairs = "Use GaifmanRanker", len(self._symbols) * self._bank.n_symbols
        check_limit(self, len(graph.entities), MAX_ENTITIES, "entities", advice)
        check_limit(self, len(facts) + len(said), MAX_FACTS, "facts and sentences", advice)
        what = "pairs of a rule's predicate and a relation or wording"
        check_limit(self, n_pairs, MAX_UNIFICATIONS, what, f"{advice}, or fewer templates")
        if said and self._encoder is None:
            raise ValueError("The prover was fitted without sentences, so it cannot read any.")
        triples = triples_of(graph.facts)
        self._words = torch.zeros(0, 1, device=self.device)
        triples = triples[triples[:, 1] < n_relations]
        if said:
            heads, texts, tails = zip(*said, strict=True)
            codes = graph.entities.encode, wordings.encode
            rows = [codes[0](heads), n_relations + codes[1](texts), codes[0](tails)]
            triples = np.vstack([triples, np.unique(np.column_stack(rows), axis=0)])
            encode = getattr(self._encoder, "encode", None) or self._encoder.transform
            vectors = sparse.coo_matrix(encode(list(wordings.labels)))
            places, values = torch.tensor(np.array([vectors.row, vectors.col])), vectors.data
            words = torch.sparse_coo_tensor(places, values, vectors.shape, check_invariants=True)
            self._words = self._tensor(words.coalesce(), torch.float32)
        self._triples, self._links = triples, build_links(triples, len(graph.entities))

    def _embeddings(self) -> nn.ParameterDict:
        def normal(n: int, spread: float) -> Tensor:
            return torch.randn(n, self.dimension) * (spread / 2 / self.dimension) ** 0.5

        n_relations = len(self._schema.relations)
        relations = normal(n_relations, RELATION_SPREAD)
        predicates = normal(self._bank.n_symbols - n_relations, BODY_SPREAD)
        heads, owners = self._bank.learned_heads()
        predicates[heads - n_relations] = relations[owners] + predicates[heads - n_relations] / 10
        parts = {"relations": relations, "predicates": predicates}
        parts["entities"] = normal(len(self._embedded), ENTITY_SPREAD)
        parts["words"] = normal(self._words.shape[1], RELATION_SPREAD)
        return nn.ParameterDict(parts)

    def _symbol_costs(self) -> Tensor:
        """Return the cost of each relation and predicate against each relation and wording."""
        parts = self._module
        asked = torch.cat([parts["relations"], parts["predicates"]])
        known = parts["relations"]
        if len(self._words):
            known = torch.cat([known, self._words @ parts["words"]])
        lengths = asked.square().sum(1, keepdim=True) + known.square().sum(1)
        return (lengths - 2 * asked @ known.T).clamp(min=0)

    def _neighbors(self, vectors: Tensor) -> Tensor:
        """Return each entity, followed by its nearest."""
        apart = torch.cdist(vectors.detach(), vectors.detach()).fill_diagonal_(-1)
        return apart.topk(min(self.n_neighbors + 1, len(vectors)), largest=False).indices

    def _settle(self) -> None:
        """Fix the costs for prediction."""
        codes = self._embedded.encode(self._graph.entities.labels)
        seen = np.flatnonzero(codes != UNKNOWN)
        vectors = self._module["entities"][self._tensor(codes[seen])]
        nearest = self._neighbors(vectors)
        neighbors = np.tile(np.arange(len(codes))[:, None], max(nearest.shape[1], 1))
        costs = np.zeros(neighbors.shape, np.float32)
        neighbors[seen, : nearest.shape[1]] = seen[nearest.cpu().numpy()]
        costs[seen, : nearest.shape[1]] = _apart(vectors, nearest).cpu().numpy()
        self._costs = Costs(self._symbol_costs().cpu().numpy(), neighbors, costs)

    def _search(
        self, costs: Costs, relations: Ints, blanks: Any, sources: Any, hidden: Any
    ) -> Proofs:
        heads = costs.symbols[self._bank.heads[None, :], relations[:, None]]
        rules = self._bank.nearest(heads)
        chains = 2 * rules + np.reshape(blanks, (-1, 1))
        sources, hidden = (np.array(values, np.int64) for values in (sources, hidden))
        costs_of = np.ascontiguousarray(np.take_along_axis(heads, rules, axis=1))
        goals = Goals(sources, hidden, np.ascontiguousarray(chains), costs_of)
        return search(self._links, self._bank.chains, costs, goals, self.beam)

    def _loss(self, step: int) -> Tensor:
        """Prove some facts without themselves, against all entities that are no known answers."""
        vectors, tensor = self._module["entities"], self._tensor
        if step % REINDEX == 0:
            self._nearest = self._neighbors(vectors)
        symbols, entities = self._symbol_costs(), _apart(vectors, self._nearest)
        costs = Costs(*(x.detach().cpu().numpy() for x in (symbols, self._nearest, entities)))
        facts, blanks = (
            torch.randint(n, (BATCH_SIZE,)).numpy() for n in (len(self._graph.facts.relations), 2)
        )
        relations = self._triples[facts, 1]
        sources, answers = self._triples[facts, 2 - 2 * blanks], self._triples[facts, 2 * blanks]
        found = self._search(costs, relations, blanks, sources, facts)
        is_scored = ~self._links.answers(sources, 1 - blanks, relations)
        is_scored[np.arange(BATCH_SIZE), answers] = True
        # The costs of the proofs that were found are summed again, now with a gradient.
        goal, entity = at = np.nonzero(is_scored & (found.costs < MAX_COST))
        chains, links = found.chains[at], found.links[at]
        asked = np.column_stack([self._bank.heads[chains // 2], self._bank.chains.symbols[chains]])
        known = np.column_stack([relations[goal], self._links.symbols[links]])
        cells = asked * symbols.shape[1] + known
        cells[:, 1:][links == NONE] = 0  # the first relation against itself
        cost = _total(symbols, tensor(cells)) + _total(entities, tensor(found.pairs[at]))
        is_true = tensor(entity == answers[goal], torch.bool)
        losses = torch.where(is_true, cost - MAX_COST, -torch.log1p(-(1 - MARGIN) * (-cost).exp()))
        return MAX_COST + losses.sum() / BATCH_SIZE  # a fact without a proof costs the most

    def _decoded_rules(self) -> pd.DataFrame:
        facts = torch.randperm(len(self._graph.facts.relations))[:N_COUNTED].numpy()
        counts = np.zeros(len(self._bank.heads), np.int64)
        for part in slices(len(facts), CELLS // len(self._embedded)):
            heads, relations, tails = self._triples[facts[part]].T
            found = self._search(self._costs, relations, 1, heads, facts[part])
            at = np.arange(len(tails)), tails
            np.add.at(counts, found.chains[at][found.costs[at] < MAX_COST] // 2, 1)
        rows, n_relations = [], len(self._schema.relations)
        for rule in n_relations + np.flatnonzero(counts[n_relations:]):
            costs = self._costs.symbols[self._bank.symbols[rule]]
            costs[0, n_relations:] = np.inf  # no goal is a wording
            text = with_relations(
                self._bank.atoms[rule], (self._symbols[s] for s in costs.argmin(1))
            )
            rows.append((str(text), float(np.exp(-costs.min(axis=1).sum())), counts[rule]))
        table = pd.DataFrame(rows, columns=["rule", "confidence", "n_proofs"])
        table = table.groupby("rule", as_index=False).agg({"confidence": "max", "n_proofs": "sum"})
        return table.sort_values("n_proofs", ascending=False, kind="stable", ignore_index=True)

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        if relation >= len(self._schema.relations):
            return np.zeros((len(known), len(self.entities_)))
        relations, hidden = np.full(len(known), relation), np.full(len(known), NONE)
        costs = self._search(self._costs, relations, blank, known[:, 0], hidden).costs
        return np.exp(-costs.astype(np.float64)) * (costs < MAX_COST)


def _apart(vectors: Tensor, neighbors: Tensor) -> Tensor:
    return (vectors[:, None] - vectors[neighbors]).square().sum(dim=2)


def _total(costs: Tensor, cells: Tensor) -> Tensor:
    return costs.flatten().index_select(0, cells.flatten()).view(cells.shape).sum(dim=1)
