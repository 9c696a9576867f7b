"""What the shipped nets share: seeds of their own, whole batches and a falling rate."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping, LRScheduler
from torch.optim.lr_scheduler import LinearLR
from torch.utils.data import Subset

from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import RandomState
from skgaifman.nn._runtime import one_thread

#: Blocks of rows are padded to a multiple of this. BLAS sums a ragged edge in another order,
#: which would make a row's score depend on its batch, and untie equal rows.
ALIGN_ROWS = 64
#: The share of the rows that a callback validates on, as in skorch, and the fewest worth sparing.
VALID_SHARE, MIN_VALID = 0.2, 20


class _Interrupted(BaseException):
    """Carries Ctrl-C past skorch, which would swallow it and return a half-trained net."""


def train_and_validate_on_all(dataset: Any, y: Any = None, **fit_params: Any) -> tuple[Any, Any]:
    """A ``train_split`` for too few rows to spare any. Callbacks still get validation scores."""
    return dataset, dataset


class _Batches:
    """Each pass gives ``count`` batches, and goes on through the shuffle where the last ended."""

    def __init__(self, dataset: Any, size: int, count: int, rng: np.random.Generator) -> None:
        self.dataset, self.size, self.count, self.rng = dataset, size, count, rng
        self.waiting = np.empty(0, dtype=np.int64)

    def __iter__(self) -> Iterator[Any]:
        for _ in range(self.count):
            if len(self.waiting) < self.size:
                self.waiting = self.rng.permutation(len(self.dataset))
            rows, self.waiting = np.split(self.waiting, [self.size])
            yield self.dataset[rows]


class SeededNet(NeuralNet):
    """A net that is safe to train on any thread, from a data set indexed by whole batches."""

    batches_per_epoch: Any
    random_state: RandomState
    schedule_: LinearLR | None = None

    def _fit_seeded(self, X: Any, y: Any, shape: dict[str, int], **fit_params: Any) -> Self:
        """Train a module that is made with the arguments ``shape``."""
        self.shape_ = shape
        self.rng_ = np.random.default_rng(draw_seed(self.random_state))
        self.seed_ = draw_seed(self.rng_)
        try:
            with one_thread():
                super().fit(X, y, **fit_params)
        except _Interrupted:
            raise KeyboardInterrupt from None
        # Adam's moments and the gradients would make a fitted net four times as large.
        self.optimizer_.zero_grad()
        self.optimizer_.state.clear()
        self.module_.eval()
        return self

    def _get_weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.module_.state_dict().items()}

    def _set_weights(self, shape: dict[str, int], weights: dict[str, np.ndarray]) -> Self:
        """Become the fitted net that `_get_weights` was called on."""
        self.shape_, self.rng_, self.seed_ = shape, np.random.default_rng(0), 0
        self.initialize()
        self.module_.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self.module_.eval()
        return self

    def _batch_bounds(self) -> tuple[int, int]:
        """Return the fewest and the most batches in an epoch."""
        return self.batches_per_epoch

    # The rest are skorch's hooks.

    def fit_loop(self, X: Any, y: Any = None, epochs: int | None = None, **fit_params: Any) -> Any:
        """Let the rate fall linearly from ``lr``, unless a callback has a schedule."""
        callbacks = [callback for _, callback in self.callbacks_]
        if not any(isinstance(callback, LRScheduler) for callback in callbacks):
            for group in self.optimizer_.param_groups:
                group["lr"] = self.lr  # an earlier call has left it at 0
            self.schedule_ = LinearLR(self.optimizer_, 1.0, 0.0, epochs or self.max_epochs)
        try:
            return super().fit_loop(X, y, epochs, **fit_params)
        except KeyboardInterrupt as interrupt:
            if any(isinstance(c, EarlyStopping) and c.misses_ == c.patience for c in callbacks):
                raise  # that is how it asks skorch to stop
            raise _Interrupted from interrupt
        finally:
            self.schedule_ = None

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> tuple[Any, Any]:
        """Hold rows out for a callback that monitors a validation score, if no split does."""
        train, valid = super().get_split_datasets(X, y, **fit_params)
        monitors = (str(getattr(callback, "monitor", "")) for _, callback in self.callbacks_)
        if valid is not None or not any(name.startswith("valid") for name in monitors):
            return train, valid
        if (n_valid := int(VALID_SHARE * len(train))) < MIN_VALID:
            return train_and_validate_on_all(train)
        order: Any = self.rng_.permutation(len(train))
        return Subset(train, order[n_valid:]), Subset(train, order[:n_valid])

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        if self.schedule_:
            self.schedule_.step()

    def get_params_for(self, prefix: str) -> dict[str, Any]:
        params = super().get_params_for(prefix)
        if prefix == "module" and hasattr(self, "seed_"):
            return {**self.shape_, "seed": self.seed_, **params}
        if prefix == "optimizer" and self.optimizer in (torch.optim.Adam, torch.optim.AdamW):
            return {"fused": True, **params}  # one pass over the weights, not ten
        return params

    def get_iterator(self, dataset: Any, training: bool = False) -> Any:
        size = check_count("batch_size", self.batch_size)
        if not training:
            return [dataset[np.arange(len(dataset))[rows]] for rows in slices(len(dataset), size)]
        count = int(np.clip(math.ceil(len(dataset) / size), *self._batch_bounds()))
        return _Batches(dataset, size, count, self.rng_)
