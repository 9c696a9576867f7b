"""The ranker's network, which learns to put a query's answers above its other candidates."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints, RandomState
from skgaifman.nn._base import ALIGN_ROWS, SeededNet
from skgaifman.nn._layers import Dense
from skgaifman.nn._runtime import one_thread

#: Rows in one forward pass: enough that threads seldom wait for each other to get the GIL.
BLOCK_ROWS = 2048


class EvidenceMLP(nn.Module):
    """ReLU layers over evidence, with a learned vector for each role added to the first.

    Parameters
    ----------
    n_features, n_roles : int
        `ListwiseNet` sets them.
    hidden_units : sequence of int, default=(128, 64)
    seed : int, default=0
        Seeds the initial weights. `ListwiseNet` sets it.
    """

    def __init__(
        self, n_features: int, n_roles: int, hidden_units: Sequence[int] = (128, 64), seed: int = 0
    ) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.roles = nn.Parameter(torch.zeros(n_roles, hidden_units[0]))
        self.first = Dense(n_features, hidden_units[0], generator)
        self.layers = nn.ModuleList(
            Dense(*ends, generator) for ends in pairwise([*hidden_units, 1])
        )

    def forward(self, X: torch.Tensor, roles: torch.Tensor) -> torch.Tensor:
        """Score ``X`` of shape (lists, candidates, features), given the role of each list."""
        x = torch.matmul(X, self.first.weight).add_((self.roles[roles] + self.first.bias)[:, None])
        x = x.relu_().flatten(0, 1)
        *hidden, last = self.layers
        for layer in hidden:
            x = layer(x).relu_()
        return last(x).view(X.shape[:2])


class ListwiseLoss(nn.Module):
    """The softmax loss of each answer against the wrong candidates of its list.

    A target is a weight: positive for an answer, negative for a wrong candidate, 0 for padding.
    ``pointwise`` adds that much logistic loss, which makes scores comparable across lists.
    """

    def __init__(self, pointwise: float = 0.02) -> None:
        super().__init__()
        self.pointwise = pointwise

    def forward(self, scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        right, wrong = targets.clamp(min=0), (-targets).clamp(min=0)
        rivals = (scores + wrong.log().clamp(min=-50)).logsumexp(dim=1, keepdim=True)
        softplus = nn.functional.softplus
        alone = right * softplus(-scores) + wrong * softplus(scores)
        return (right * softplus(rivals - scores) + self.pointwise * alone).sum() / len(scores)


class ListwiseNet(SeededNet):
    """`GaifmanRanker`'s default base model: a small skorch net with a listwise loss.

    Change its size with ``module__hidden_units``. skorch's other parameters apply too.

    Parameters
    ----------
    module : torch module class, default=EvidenceMLP
    lr : float, default=0.006
        AdamW's rate at the first epoch. It falls linearly over the others, unless
        ``callbacks`` has skorch's ``LRScheduler``.
    max_epochs : int, default=6
    batch_size : int, default=48
        Lists in a batch.
    batches_per_epoch : (int, int), default=(30, 1000)
        An epoch is one pass over the lists, but within these bounds.
    random_state : int, RandomState or None, default=None
    """

    def __init__(
        self,
        module: Any = EvidenceMLP,
        *,
        criterion: Any = ListwiseLoss,
        optimizer: Any = torch.optim.AdamW,
        lr: float = 0.006,
        max_epochs: int = 6,
        batch_size: int = 48,
        batches_per_epoch: tuple[int, int] = (30, 1000),
        train_split: Any = None,
        verbose: int = 0,
        random_state: RandomState = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            module,
            criterion=criterion,
            optimizer=optimizer,
            lr=lr,
            max_epochs=max_epochs,
            batch_size=batch_size,
            train_split=train_split,
            verbose=verbose,
            **kwargs,
        )
        self.batches_per_epoch = batches_per_epoch
        self.random_state = random_state

    @property
    def _is_shipped(self) -> bool:
        """Whether its weights are all that there is to know of it."""
        return type(self) is ListwiseNet and type(self.module_) is EvidenceMLP

    def get_params_for(self, prefix: str) -> dict[str, Any]:
        """Give AdamW a weight decay of 0.1, unless ``optimizer__weight_decay`` sets another."""
        params = super().get_params_for(prefix)
        is_default = prefix == "optimizer" and self.optimizer is torch.optim.AdamW
        return {"weight_decay": 0.1, **params} if is_default else params

    def initialize_module(self) -> Self:
        """Start from the weights that `fit_lists` was given, if any."""
        super().initialize_module()
        if getattr(self, "start_", None):
            self.module_.load_state_dict(self.start_)
        return self

    def on_batch_end(self, net: Any, training: bool = False, **kwargs: Any) -> None:
        """Move the centre of the weight decay from zero to those weights."""
        if not (training and self.start_):
            return
        group = self.optimizer_.param_groups[0]
        with torch.no_grad():
            for name, weights in self.module_.named_parameters():
                weights += group["lr"] * group["weight_decay"] * self.start_[name].to(self.device)

    def fit_lists(
        self,
        X: Floats,
        roles: Ints,
        targets: Floats,
        n_roles: int,
        start: dict[str, Floats] | None = None,
    ) -> Self:
        """Train on lists of candidates.

        ``X`` is float32 of shape (lists, candidates, features), ``roles`` is each list's role,
        and ``targets`` are weights as `ListwiseLoss` reads them. With the weights ``start``,
        training goes on from those, and the weight decay pulls towards them.
        """
        self.start_ = {name: torch.tensor(weights) for name, weights in (start or {}).items()}
        inputs = {"X": X, "roles": roles.astype(np.int64)}
        return self._fit_seeded(inputs, targets, {"n_features": X.shape[2], "n_roles": n_roles})

    def score_rows(self, X: Floats, role: int) -> Floats:
        """Score candidates of one role, given as float32 of shape (rows, features)."""
        scores, roles = np.empty(len(X)), torch.tensor([role], device=self.device)
        with one_thread(), torch.inference_mode():
            for rows in slices(len(X), BLOCK_ROWS):
                block = X[rows]
                if len(block) % ALIGN_ROWS:
                    block = np.pad(block, ((0, -len(block) % ALIGN_ROWS), (0, 0)))
                result = self.module_(torch.from_numpy(block[None]).to(self.device), roles)
                scores[rows] = result.cpu().numpy()[0, : rows.stop - rows.start]
        return scores
