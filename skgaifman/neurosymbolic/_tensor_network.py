"""The logic tensor network."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial, reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from skgaifman._graph import UNKNOWN, KnowledgeBase, Table, table_of
from skgaifman._models import require_binary
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Flags, Floats, Ints, Label
from skgaifman.logic import (
    And,
    Atom,
    Equals,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Or,
    Term,
    Variable,
    normalize,
)
from skgaifman.neurosymbolic._base import Reasoner
from skgaifman.neurosymbolic._grounding import (
    check_limit,
    ground,
    triples_of,
    truth_table,
    with_types,
)
from skgaifman.neurosymbolic._links import build_links
from skgaifman.neurosymbolic._rules import Rules, as_formulas
from skgaifman.neurosymbolic._training import check_positive, require_extra

MAX_ENTITIES, MAX_GROUNDINGS = 5000, 4_000_000
BATCH_SIZE, N_SLICES = 128, 4
#: Of the generalised means that are the quantifiers. With a small one, the many bindings that
#: make a premise false would drown the few that matter.
POWER = 6
#: Weight decay, for the paper's smoothing. Without it a dense graph is learned by heart.
DECAY = 1.0


class _Predicates(nn.Module):
    """A neural tensor network for each relation, over learned vectors and given attributes."""

    def __init__(self, attributes: Tensor, n_relations: int, dimension: int) -> None:
        super().__init__()
        # A constant 1 puts the linear terms and the bias into the tensor.
        self.register_buffer("given", nn.functional.pad(attributes, (0, 1), value=1.0))
        self.vectors = nn.Parameter(torch.randn(len(attributes), dimension) / 10)
        width = dimension + attributes.shape[1] + 1
        self.tensors = nn.Parameter(torch.randn(n_relations, N_SLICES, width, width) / width)
        self.weights = nn.Parameter(torch.full((n_relations, 1, N_SLICES), 2.0))

    def forward(self, relations: Tensor, known: Tensor | None, blank: int) -> Tensor:
        """Return the logit of each entity in each pattern. One relation may stand for all."""
        entities = torch.cat([self.vectors, self.get_buffer("given")], dim=1)
        tensors = self.tensors.index_select(0, relations)
        if known is None:
            slices = ((entities @ tensors) * entities).sum(dim=3)
        else:
            sides = "bi,bkij->bkj" if blank else "bj,bkij->bki"
            slices = torch.einsum(sides, entities[known], tensors) @ entities.T
        return (self.weights.index_select(0, relations).mT * slices.tanh()).sum(dim=1)


@dataclass(eq=False, repr=False)
class LogicTensorNetwork(Reasoner):
    """Formulas as fuzzy axioms over learned predicates (Serafini and Garcez 2016).

    An entity is a learned vector, followed by its standardised attributes. Training makes the facts
    true, the false rows false, and the axioms as true as it can. In a relation without false rows,
    what is not stated is taken as false, with little weight for each case. A false row counts only
    if the facts have its relation and its entities. Facts are unary or binary, among up to 5,000
    entities, and a type is a unary fact. It needs LTNtorch, from the extra ``neurosymbolic``.

    Parameters
    ----------
    rules : formulas, Program or None, default=None
        The axioms: any first-order formulas, whose free variables are universal. They are grounded
        over all entities, up to 4,000,000 bindings in all. One axiom of three variables reaches
        that at 158 entities.
    closed : list of labels, default=()
        Relations that are complete. They are not learned: their facts are true, and all else false.
    alpha : float, default=1.0
        The weight of the axioms, against that of the facts.
    dimension : int, default=32
    n_steps : int, default=500
    lr : float, default=0.02
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    satisfaction_ : dict
        The truth of each axiom, by its text.
    loss_curve_ : list of float
    """

    rules: Rules = None
    _: KW_ONLY
    closed: Sequence[Label] = ()
    alpha: float = 1.0
    dimension: int = 32
    n_steps: int = 500
    lr: float = 0.02

    def _training_facts(self, table: Table, is_true: Flags) -> KnowledgeBase:
        facts = with_types(super()._training_facts(table, is_true))
        false = table.take(~is_true).to_facts()
        return KnowledgeBase(facts, false=false) if false else facts

    def _learn(self, facts: KnowledgeBase) -> None:
        require_extra("ltn", "LTNtorch", self)
        require_binary(self, facts, or_unary=True)
        check_positive("alpha", self.alpha)
        check_count("dimension", self.dimension)
        graph, axioms = self._graph, as_formulas(self.rules)
        n, relations = len(graph.entities), graph.schema.relations
        check_limit(self, n, MAX_ENTITIES, "entities", "Use GaifmanRanker or EmbeddingModel")
        for axiom in axioms:  # this names an unknown relation, or a wrong arity
            normalize(axiom, {str(r): arity for r, arity in facts.arities.items()}, ())
        size = sum(n ** _width(axiom) for axiom in axioms)
        advice = "Use AdversarialSets, which grounds nothing, or fewer variables"
        check_limit(self, size, MAX_GROUNDINGS, "bindings of the axioms' variables", advice)
        closed = [self.closed] if isinstance(self.closed, str) else self.closed
        codes = [relations.require(relation, "relation") for relation in closed]
        true = triples_of(graph.facts)
        false = true[:0]
        if len(facts.false):
            rows = graph.encode(table_of(facts.false))
            false = triples_of(rows.take((rows.relations != UNKNOWN) & (rows.arguments.max(1) < n)))
        numbers = facts.attributes.reindex(list(facts.entities))
        numbers = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
        with self._seeded():
            self._closed = {code: truth_table(graph, code).to(self.device) for code in codes}
            attributes = self._tensor(numbers.to_numpy(float), torch.float32)
            self._module = _Predicates(attributes, len(relations), self.dimension)
            literals = _Literals(true, false, graph.schema.arities, codes, n)

            def loss(step: int) -> Tensor:
                total = literals.loss(self._module, self.device)
                if axioms:
                    total = total + self.alpha * (1 - self._satisfaction(axioms)).mean()
                return total

            self._train(self._module, loss, weight_decay=DECAY)
        truths = self._satisfaction(axioms).tolist() if axioms else []
        self.satisfaction_ = dict(zip(map(str, axioms), truths, strict=True))

    def _satisfaction(self, axioms: Iterable[Formula]) -> Tensor:
        """Return each axiom's truth in LTNtorch's stable product logic."""
        from ltn import fuzzy_ops as fuzzy

        graph = self._graph
        everyone = torch.arange(len(graph.entities), device=self.device)

        @cache
        def table(name: str) -> Tensor:
            relation = graph.schema.relations.read(name, "relation")
            if relation in self._closed:
                return self._closed[relation]
            known = everyone if graph.schema.arities[relation] == 2 else None
            truths = self._module(self._tensor([relation]), known, 1).sigmoid()
            return truths[0] if known is None else truths

        def truth(formula: Formula, scope: list[Term]) -> Tensor:
            """A variable's axis is its place in the scope."""
            match formula:
                case Atom(relation, terms):
                    return ground(table(relation), terms, scope, graph.entities)
                case Equals(terms):
                    same = torch.eye(len(everyone), device=self.device)
                    return ground(same, terms, scope, graph.entities)
                case Not(body):
                    return fuzzy.NotStandard()(truth(body, scope))
                case Implies(premise, conclusion):
                    return fuzzy.ImpliesReichenbach()(
                        truth(premise, scope), truth(conclusion, scope)
                    )
                case And(parts) | Or(parts):
                    join = fuzzy.AndProd() if isinstance(formula, And) else fuzzy.OrProbSum()
                    return reduce(join, (truth(part, scope) for part in parts))
            assert isinstance(formula, Exists | Forall)
            bound: list[Term] = [Variable(name) for name in dict.fromkeys(formula.variables)]
            outer = [Variable("") if variable in bound else variable for variable in scope]
            inner, axes = truth(formula.body, outer + bound), tuple(range(-len(bound), 0))
            names = {part.relation for part in formula.walk() if isinstance(part, Atom)}
            if all(graph.schema.relations.read(name, "relation") in self._closed for name in names):
                # No gradient is needed, and a mean would make one witness among many half true.
                return inner.amin(axes) if isinstance(formula, Forall) else inner.amax(axes)
            if isinstance(formula, Forall):
                return fuzzy.AggregPMeanError(POWER)(inner, axes)
            return fuzzy.AggregPMean(POWER)(inner, axes)

        return torch.stack([truth(axiom, []) for axiom in axioms])

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        sources = self._tensor(known[:, 0]) if known.shape[1] else None
        if (table := self._closed.get(relation)) is not None:
            truths = table if sources is None else (table if blank else table.T)[sources]
        else:
            truths = self._module(self._tensor([relation]), sources, blank).cpu().double().sigmoid()
        return truths.cpu().double().expand(len(known), -1).numpy()


class _Literals:
    """The facts and the false rows of the relations that are learned."""

    def __init__(self, true: Ints, false: Ints, arities: Ints, closed: list[int], n: int) -> None:
        rows = np.vstack([true, false]).astype(np.int64)
        is_learned, is_unary = ~np.isin(rows[:, 1], closed), arities[rows[:, 1]] == 1
        rows = np.column_stack([rows, np.arange(len(rows)) < len(true)])
        self.unary, self.binary = rows[is_learned & is_unary], rows[is_learned & ~is_unary]
        self.is_labelled = np.isin(np.arange(len(arities)), false[:, 1])
        self.links = build_links(true, n)

    def loss(self, module: _Predicates, device: str) -> Tensor:
        """Return the cross-entropy of a batch of each arity."""
        total, tensor = torch.zeros((), device=device), partial(torch.as_tensor, device=device)
        for rows, blank in ((self.unary, None), (self.binary, 0), (self.binary, 1)):
            if not len(rows):
                continue
            batch = rows[torch.randint(len(rows), (BATCH_SIZE,)).numpy()]
            relations, side = batch[:, 1], 1 if blank is None else blank
            sources, answers = batch[:, 2 - 2 * side], batch[:, 2 * side]
            if blank is None:
                used, at = np.unique(relations, return_inverse=True)
                logits = module(tensor(used), None, 0)[tensor(at)]
                is_known = np.zeros((len(self.is_labelled), logits.shape[1]), dtype=bool)
                is_known[rows[:, 1], rows[:, 0]] = True
                is_known = is_known[relations]
            else:
                logits = module(tensor(relations), tensor(sources), blank)
                is_known = self.links.answers(sources, np.full(len(batch), 1 - blank), relations)
            own = logits.gather(1, tensor(answers)[:, None])[:, 0]
            total = total + softplus(own * tensor(1 - 2 * batch[:, 3])).mean()
            is_false = tensor(~is_known & ~self.is_labelled[relations, None])
            shares = is_false / is_false.sum(dim=1, keepdim=True).clamp(min=1)
            total = total + (softplus(logits) * shares).sum(dim=1).mean()
        return total


def _width(formula: Formula) -> int:
    """Return the most variables that a part of a formula is grounded over."""
    return max(len(part.free_variables) for part in formula.walk())
