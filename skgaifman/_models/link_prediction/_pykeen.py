"""Training and asking PyKEEN's models."""

import gc
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from pykeen.models import model_resolver
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory
from torch.utils.data import DataLoader

from skgaifman._utils.types import Floats, Ints
from skgaifman.nn import global_seed


class FitConfig(NamedTuple):
    """How to train."""

    n_negatives: int | None  # None for all entities
    lr: float
    n_epochs: int
    batch_size: int
    device: str
    seed: int
    verbose: bool
    penalty: Callable[[Any], torch.Tensor] | None


class _BatchedLoop(LCWATrainingLoop):
    """PyKEEN cuts each row of a batch from a sparse matrix alone, which outlasts the step."""

    def _create_training_data_loader(self, *arguments: Any, **options: Any) -> DataLoader[Any]:
        loader = super()._create_training_data_loader(*arguments, **options)
        pairs, targets = loader.dataset.pairs, loader.dataset.compressed

        def take(rows: list[int]) -> dict[str, torch.Tensor]:
            batch = {"pairs": pairs[rows], "target": targets[rows].toarray()}
            return {name: torch.from_numpy(values) for name, values in batch.items()}

        numbers: Any = range(len(pairs))
        return DataLoader(numbers, batch_sampler=loader.batch_sampler, collate_fn=take)


@contextmanager
def _cheap_collections() -> Iterator[None]:
    """PyKEEN collects garbage after each epoch, which on a small graph outlasts the epoch."""
    was_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not was_frozen:
            gc.unfreeze()


def train(name: str, options: dict[str, Any], triples: Ints, config: FitConfig) -> Any:
    """Fit a model on rows of head, relation and tail, whose codes have no gaps."""
    facts = CoreTriplesFactory.create(
        torch.tensor(triples, dtype=torch.long), create_inverse_triples=True
    )
    with global_seed(config.seed), _cheap_collections(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pykeen|torch")  # their advice is for their users
        # PyKEEN seeds the generators of the whole process, which are the user's too.
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        options = {"loss": "crossentropy", "random_seed": config.seed, **options}
        model = model_resolver.make(name, options, triples_factory=facts).to(config.device)
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        setup = {"optimizer": "adam", "optimizer_kwargs": {"lr": config.lr}}
        setup |= {
            "lr_scheduler": "cosineannealing",
            "lr_scheduler_kwargs": {"T_max": config.n_epochs},
        }
        if config.n_negatives is not None:
            setup["negative_sampler_kwargs"] = {"num_negs_per_pos": config.n_negatives}
        kind = _BatchedLoop if config.n_negatives is None else SLCWATrainingLoop
        loop = kind(
            model=model, triples_factory=facts, automatic_memory_optimization=False, **setup
        )
        if penalty := config.penalty:
            loss = loop._process_batch
            loop._process_batch = lambda *batch, **more: loss(*batch, **more) + penalty(model)
        size = min(config.batch_size, len(np.unique(triples[:, :2], axis=0)) + 1)
        loop.train(
            facts,
            config.n_epochs,
            size,
            use_tqdm=config.verbose,
            use_tqdm_batch=False,
            pin_memory=False,
        )
    return model


def predict(model: Any, pairs: Ints, blank: int) -> Floats:
    """Score all heads for rows of relation and tail, or all tails for rows of head and relation."""
    batch = torch.tensor(pairs, dtype=torch.long, device=model.device)
    with torch.inference_mode():
        return (model.predict_t if blank else model.predict_h)(batch).cpu().numpy()
