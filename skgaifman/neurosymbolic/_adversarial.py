"""Adversarial Sets: rules as a regulariser of embeddings."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from skgaifman._graph import KnowledgeBase
from skgaifman._models import EmbeddingModel
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import RandomState
from skgaifman.neurosymbolic._grounding import variables_of
from skgaifman.neurosymbolic._rules import Rules, horn_rules
from skgaifman.neurosymbolic._training import check_positive

#: The adversary's step, as a share of the mean length of an entity's embedding.
STEP = 0.3


@dataclass(eq=False, repr=False)
class AdversarialSets(EmbeddingModel):
    """An `EmbeddingModel` that Horn rules regularise (Minervini et al. 2017).

    For each batch, an adversary seeks embeddings for a rule's variables under which every atom of
    the body scores above the head. That gap is added to the loss. Nothing is grounded, so the cost
    does not grow with the graph. It needs the extra ``embeddings``.

    Parameters
    ----------
    name : str, default="ComplEx"
        Any model of `EmbeddingModel` but ConvE.
    rules : Program, formulas or None, default=None
        Over the graph's relations, without negation or constants. With none, this is the plain
        `EmbeddingModel`.
    alpha : float, default=1.0
        The weight of the mean gap. Much more buys obedience at the cost of accuracy.
    n_adversaries : int, default=8
        Sets of embeddings for each rule. They start at random entities.
    n_ascents : int, default=2
        The adversary's gradient steps.
    dimension, lr, max_epochs, batch_size, model_kwargs, device, random_state, verbose
        As for `EmbeddingModel`.
    """

    name: str = "ComplEx"
    _: KW_ONLY
    rules: Rules = None
    alpha: float = 1.0
    n_adversaries: int = 8
    n_ascents: int = 2
    dimension: int | None = None
    lr: float | None = None
    max_epochs: int | None = None
    batch_size: int = 256
    model_kwargs: dict[str, Any] | None = None
    device: str = "cpu"
    random_state: RandomState = None
    verbose: bool = False

    def _penalty(self, facts: KnowledgeBase) -> Callable[[Any], Any] | None:
        check_positive("alpha", self.alpha)
        check_count("n_adversaries", self.n_adversaries)
        check_count("n_ascents", self.n_ascents, least=0)
        if not (rules := horn_rules(self.rules)):
            return None
        if self.name.casefold() == "conve":
            raise ValueError("ConvE has no single embedding for an entity. Choose another model.")
        width, coded, n_variables = max(map(len, rules)), [], 0
        for rule in rules:
            variables = variables_of(rule)
            atoms = rule + rule[-1:] * (width - len(rule))  # a repeat leaves the least as it is
            # PyKEEN ranks heads by an inverse relation, with the next code. It must obey too.
            for is_inverse in (0, 1):
                for atom in atoms:
                    ends = [n_variables + variables.index(term) for term in atom.terms]
                    relation = self._graph.schema.relations.read(atom.relation, "relation")
                    coded.append(
                        [ends[is_inverse], 2 * relation + is_inverse, ends[1 - is_inverse]]
                    )
                n_variables += len(variables)
        return partial(self._inconsistency, torch.tensor(coded).view(-1, width, 3), n_variables)

    def _inconsistency(self, rules: Tensor, n_variables: int, model: Any) -> Tensor:
        """Return the penalty. An atom of ``rules`` is a variable, a relation and a variable."""
        heads, relations, tails = rules.to(model.device).flatten(0, 1).T
        parts = [part(indices=relations)[:, None] for part in model.relation_representations]

        def gaps(sets: Tensor) -> Tensor:
            scores = model.interaction(sets[heads], parts if parts[1:] else parts[0], sets[tails])
            scores = scores.unflatten(0, rules.shape[:2])
            return scores[:, 1:].amin(dim=1) - scores[:, 0]

        with torch.no_grad():
            drawn = torch.randint(model.num_entities, (n_variables, self.n_adversaries))
            sets = model.entity_representations[0](indices=drawn.to(model.device))
        lengths = _lengths(sets)
        for _ in range(self.n_ascents):
            (slope,) = torch.autograd.grad(gaps(sets.requires_grad_()).sum(), sets)
            sets = sets.detach() + STEP * lengths.mean() * slope / _lengths(slope)
            sets *= lengths / _lengths(sets)  # or the gap would grow without bound
        return self.alpha * gaps(sets).relu().mean()


def _lengths(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=-1, keepdim=True).clamp(min=1e-12)
