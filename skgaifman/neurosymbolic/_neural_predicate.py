"""A net whose outputs are the probabilities of facts, trained through a program."""

import copy
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted
from skorch import NeuralNet
from torch import Tensor, nn

from skgaifman._graph import KnowledgeBase, as_table
from skgaifman._utils.arrays import groups
from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import check_truth
from skgaifman._utils.types import Fact, Facts, Floats, Ints, Label
from skgaifman.logic import Atom, Constant, Statement, constants_of
from skgaifman.neurosymbolic._diagrams import Diagram, Grounder
from skgaifman.neurosymbolic._grounding import with_types
from skgaifman.neurosymbolic._rules import Rules, as_clauses, as_program
from skgaifman.neurosymbolic._training import Trainable, require_extra
from skgaifman.reasoning import Program

N_HIDDEN = 128
#: Keeps the logarithm of a probability finite.
TINY = 1e-12


@dataclass(eq=False, repr=False)
class NeuralPredicate(Trainable, ClassifierMixin, BaseEstimator):
    """A net gives the probabilities of one relation, and a program's conclusions train it.

    This is DeepProbLog (Manhaeve et al. 2018) with one neural predicate. Inference is exact, so a
    fact should depend on few inputs. It needs ProbLog, which is in the extra ``neurosymbolic``.

    Parameters
    ----------
    relation : label
        What the net decides: ``relation(entity, value)``, or ``relation(entity)``.
    values : list of labels, or None, default=None
        Each entity has just one of them, and the net has an output for each. None is for a unary
        relation, and a net with one output.
    rules : Program or formulas
        They conclude the rows of ``X`` from ``relation`` and the background.
    background : KnowledgeBase
        Certain facts. The ``attributes`` of an entity, in the order of their names, are its input
        to the net, and it is in ``relation`` only if it has them all.
    net : torch module, skorch net or None, default=None
        A copy is trained. It gives logits, or probabilities if it is a skorch net whose criterion
        takes those. None has one hidden layer.
    batch_size : int, default=128
    n_steps : int, default=300
    lr : float, default=0.01
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    net_ : torch module or skorch net
    loss_curve_ : list of float
    classes_ : array of shape (2,)
    """

    relation: Label
    values: Sequence[Label] | None = None
    _: KW_ONLY
    rules: Rules
    background: Facts
    net: Any = None
    batch_size: int = 128
    n_steps: int = 300
    lr: float = 0.01

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.classifier_tags.multi_class = tags.target_tags.required = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def fit(self, X: Facts, y: Any = None) -> Self:
        """Make the true rows likely and the false ones unlikely. Without ``y`` all are true."""
        self.__dict__.pop("classes_", None)
        require_extra("problog", "problog", self)
        rows = as_table(X).to_facts()
        is_true, classes = check_truth(y, len(rows))
        size = check_count("batch_size", self.batch_size)
        with self._seeded():
            self._set_background(KnowledgeBase(self.background))
            diagrams, kinds, inputs = self._compile(rows)
            for row, kind, truth in zip(rows, kinds, is_true, strict=True):
                if diagrams[kind].root == (not truth):
                    raise ValueError(
                        f"The program makes {row!r:.200} {'false' if truth else 'true'} whatever "
                        "the net says. Check the rules, and that its entities have attributes."
                    )
            self.net_ = self._new_net()
            labels = self._tensor(is_true, torch.bool)

            def loss(step: int) -> Tensor:
                batch = torch.randperm(len(rows))[:size].numpy()
                found = self._probabilities(diagrams, kinds[batch], inputs[batch])
                return -torch.where(labels[batch], found, 1 - found).clamp(min=TINY).log().mean()

            self._train(getattr(self.net_, "module_", self.net_), loss)
        self.classes_ = classes
        return self

    def with_facts(self, facts: Facts) -> Self:
        """Return a copy whose background, with the net's inputs, is ``facts``."""
        check_is_fitted(self)
        model = copy.copy(self)
        model._set_background(KnowledgeBase(facts))
        if model._names != self._names:
            raise ValueError(f"The attributes must be those of the fit: {self._names!r:.200}.")
        return model

    def predict_proba(self, X: Facts) -> Floats:
        """Return the probabilities that each row is false and true. It may be of ``relation``."""
        check_is_fitted(self)
        true = self._probabilities(*self._compile(as_table(X).to_facts())).cpu().double().numpy()
        return np.column_stack([1 - true, true]).clip(0, 1)

    def predict(self, X: Facts) -> np.ndarray:
        """Return the likelier class of each row."""
        is_true = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[is_true.astype(int)]

    def _set_background(self, facts: KnowledgeBase) -> None:
        numbers = facts.attributes.dropna()
        if numbers.empty:
            raise ValueError("No entity has all attributes, which are the net's input. Add them.")
        self._names, self._inputs = list(numbers), {str(e): n for n, e in enumerate(numbers.index)}
        self._numbers = self._tensor(numbers.to_numpy(float), torch.float32)
        self._program: Program = as_program(as_clauses(self.rules))  # which checks them
        self._facts = with_types(facts)

    def _compile(self, rows: list[Fact]) -> tuple[list[Diagram], Ints, Ints]:
        """Return diagrams; and for each row its diagram, and its inputs to that, padded with 0."""
        rules = as_clauses(self._program)
        for head, relation, *rest in self._facts:
            rules.append(
                Statement(Atom(str(relation), tuple(Constant(str(e)) for e in [head, *rest])))
            )
        values = None if self.values is None else list(map(str, self.values))
        grounder = Grounder(rules, str(self.relation), list(self._inputs), values)
        atoms = (atom for rule in rules for atom in (rule.head, *rule.body) if atom)
        named = {name for atom in atoms for name in constants_of(atom)}.union(values or ())
        # Inputs that the program does not name are alike to it, so many rows share a diagram.
        diagrams: list[Diagram] = []
        shapes: dict[Any, tuple[int, list[str]]] = {}
        kinds, inputs = [], []
        for head, relation, *rest in rows:
            entities = list(map(str, [head, *rest]))
            alike = [e for e in entities if e in self._inputs and e not in named]
            shape = relation, *(alike.index(e) if e in alike else e for e in entities)
            if shape in shapes:
                kind, before = shapes[shape]
            else:
                kind, before = len(diagrams), alike
                diagrams.append(grounder.diagram((head, relation, *rest)))
                if all(e in named or e in alike for e in diagrams[kind].inputs):
                    shapes[shape] = kind, alike
            now = dict(zip(before, alike, strict=True))
            kinds.append(kind)
            inputs.append([self._inputs[now.get(e, e)] for e in diagrams[kind].inputs])
        width = max(1, *map(len, inputs))
        return diagrams, np.array(kinds), np.array([x + [0] * (width - len(x)) for x in inputs])

    def _new_net(self) -> Any:
        if isinstance(self.net, NeuralNet):
            return clone(self.net).set_params(device=self.device).initialize()
        if isinstance(self.net, nn.Module):
            return copy.deepcopy(self.net).requires_grad_(True)
        if self.net is not None:
            raise TypeError(f"net must be a torch module or a skorch net; got {self.net!r:.80}.")
        n_inputs, n_outputs = len(self._names), 1 if self.values is None else len(self.values)
        layers = nn.Linear(n_inputs, N_HIDDEN), nn.ReLU(), nn.Linear(N_HIDDEN, n_outputs)
        return nn.Sequential(_Scaler(self._numbers), *layers)

    def _probabilities(self, diagrams: list[Diagram], kinds: Ints, inputs: Ints) -> Tensor:
        used, inputs = np.unique(inputs, return_inverse=True)
        outputs = getattr(self.net_, "module_", self.net_)(self._numbers[self._tensor(used)])
        outputs = outputs.reshape(len(used), -1)
        if outputs.shape[1] != (n := 1 if self.values is None else len(self.values)):
            raise ValueError(f"The net must have {n} output(s), but has {outputs.shape[1]}.")
        if not isinstance(getattr(self.net_, "criterion_", None), nn.NLLLoss | nn.BCELoss):
            outputs = outputs.sigmoid() if self.values is None else outputs.softmax(dim=1)
        chances = torch.cat([1 - outputs, outputs], dim=1) if self.values is None else outputs
        found = chances.new_zeros(len(kinds))
        for kind, at in groups(kinds):
            found[self._tensor(at)] = diagrams[kind].probability(chances[self._tensor(inputs[at])])
        return found


class _Scaler(nn.Module):
    """Centres each input. One scale serves all, so that a nearly constant one stays small."""

    def __init__(self, numbers: Tensor) -> None:
        super().__init__()
        self.mean = nn.Parameter(numbers.mean(dim=0), requires_grad=False)
        self.scale = float((numbers - self.mean).square().mean().sqrt()) or 1.0

    def forward(self, numbers: Tensor) -> Tensor:
        return (numbers - self.mean) / self.scale
