"""The one training loop, and what keeps a run repeatable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from tqdm.auto import trange

from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import RandomState
from skgaifman.nn import global_seed

#: Truths are kept so far from 0 and 1, where the loss would be infinite.
MARGIN = 1e-3
#: In steps.
SCORE_EVERY, PATIENCE = 10, 150


@dataclass(eq=False, repr=False, kw_only=True)
class Trainable:
    """An estimator that minimises a loss with Adam.

    Random numbers are drawn on the CPU, so that a seed means the same on every device. Subclasses
    are dataclasses, whose generated ``__init__`` only stores parameters, as scikit-learn asks.
    """

    n_steps: int
    lr: float
    device: str = "cpu"
    random_state: RandomState = None
    verbose: bool = False

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Check the training's parameters, and seed torch without a trace in its global state."""
        check_count("n_steps", self.n_steps)
        check_positive("lr", self.lr)
        try:
            torch.zeros(1, device=self.device)
        except (AssertionError, RuntimeError, TypeError) as error:
            raise ValueError(f"torch cannot use device={self.device!r}. Try 'cpu'.") from error
        self._seed = draw_seed(self.random_state)
        # With more threads, the gradient of a gather is summed in no fixed order.
        with global_seed(self._seed), threadpool_limits(1):
            yield

    def _train(
        self,
        module: nn.Module,
        loss: Callable[[int], Tensor],
        score: Callable[[], float] | None = None,
        **adam: Any,
    ) -> None:
        """Minimise ``loss(step)``. The rate falls to 0 over the last third of the steps.

        With a ``score`` on held-out data, keep the best weights, and stop once that does not rise.
        """
        parameters = module.to(self.device).train().parameters()
        adam.setdefault("weight_decay", 0.0)
        optimizer = torch.optim.AdamW(parameters, self.lr, **adam)
        schedule = LambdaLR(optimizer, lambda step: min(1, 3 * (1 - step / self.n_steps)))
        self.loss_curve_: list[float] = []
        best, best_step, weights = -np.inf, 0, None
        for step in trange(self.n_steps, desc=type(self).__name__, disable=not self.verbose):
            optimizer.zero_grad()
            if not (value := loss(step)).isfinite():
                raise ValueError(f"The loss is {value.item()} at step {step}. Try a lower lr.")
            if value.requires_grad:
                value.backward()
            optimizer.step()
            schedule.step()
            self.loss_curve_.append(value.item())
            if score and (step + 1) % SCORE_EVERY == 0:
                with torch.no_grad():
                    if (found := score()) > best:
                        best, best_step, weights = found, step, deepcopy(module.state_dict())
                if step - best_step >= PATIENCE:
                    break
        if weights:
            module.load_state_dict(weights)
        module.eval().requires_grad_(False)

    def _tensor(self, values: Any, dtype: torch.dtype = torch.long) -> Tensor:
        values = values if isinstance(values, Tensor) else torch.from_numpy(np.array(values))
        return values.to(self.device, dtype)


def check_positive(name: str, value: Any) -> float:
    """Return ``value`` as a float, if it is a finite number above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a number above 0; got {value!r}.")
    return float(value)


def require_extra(module: str, package: str, model: Any) -> None:
    """Raise unless an optional package can be imported."""
    try:
        import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{type(model).__name__} needs {package}. Run pip install {package}, or install the "
            'extra ".[neurosymbolic]".'
        ) from error
