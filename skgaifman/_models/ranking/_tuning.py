"""Training on from the shipped weights, and deciding when that is worth its time."""

import numpy as np

from skgaifman._graph import Graph
from skgaifman._models.ranking._holdout import Effort
from skgaifman._models.ranking._lists import RankingLists
from skgaifman._models.ranking._plain_net import PlainNet
from skgaifman._models.ranking._reranker import Reranker, standardization

#: Without training, held-out facts only calibrate. A small graph gets more rounds, which are cheap.
N_CALIBRATING, SMALL_FACTS, MAX_CALIBRATING_ROUNDS = 1500, 3000, 6
#: ``tune=True``, and a base model that starts from nothing.
FULL = Effort(27_000, 10)
#: ``tune="auto"``. A dense graph gains most from more lists, and is quick to mine again.
DENSE, SPARSE = Effort(12_000, 10), Effort(6000, 2)
#: Tuning pays from so many facts on, or from ``MIN_DENSE_FACTS`` with ``DENSITY`` for each entity
#: and each relation.
MIN_FACTS, MIN_DENSE_FACTS, DENSITY = 10_000, 500, 10
#: The passes over the lists, and the pull towards the shipped weights.
N_EPOCHS, PULL = 6, 0.5
#: The rate; and that with columns whose weights start from nothing.
RATE, NEW_COLUMN_RATE = 0.001, 0.003


def choose_effort(graph: Graph, n_facts: int, tune: bool | str, is_unusual: bool) -> Effort | None:
    """Return how much to hold out for tuning, or None if there is to be none.

    A fit ``is_unusual`` if the shipped weights were not trained for its columns or its hold-out.
    """
    if tune != "auto":
        return FULL if tune else None
    n_symbols = max(len(graph.entities), len(graph.schema.arities))
    is_dense = n_facts >= max(DENSITY * n_symbols, MIN_DENSE_FACTS)
    is_wide = graph.schema.arities[graph.facts.relations].mean() > 2
    if is_dense or is_unusual or (is_wide and n_facts >= MIN_DENSE_FACTS):
        return DENSE
    return SPARSE if n_facts >= MIN_FACTS else None


def calibrating_effort(n_facts: int) -> Effort:
    """Return how much to hold out if nothing is trained."""
    return Effort(N_CALIBRATING, min(SMALL_FACTS // n_facts + 1, MAX_CALIBRATING_ROUNDS))


def tune_reranker(
    start: Reranker, lists: RankingLists, columns: tuple[str, ...], n_roles: int, seed: int
) -> Reranker:
    """Standardise the lists in place, and train on them from ``start``."""
    from skgaifman.nn import ListwiseNet

    is_new, own = ~np.isin(columns, start.columns), standardization(lists)
    start = start.reading(columns)
    center, scale = np.where(is_new, own[0], start.center), np.where(is_new, own[1], start.scale)
    X, (plain,) = lists.inputs, start.models
    X -= center
    X /= scale
    net = ListwiseNet(
        lr=NEW_COLUMN_RATE if is_new.any() else RATE,
        max_epochs=N_EPOCHS,
        optimizer__weight_decay=PULL,
        module__hidden_units=plain.hidden_units,
        random_state=seed,
    )
    net.fit_lists(X, lists.roles, lists.targets, n_roles, plain.with_roles(n_roles))
    return Reranker(columns, [PlainNet(net._get_weights())], center, scale)
