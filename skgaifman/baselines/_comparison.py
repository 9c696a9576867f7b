"""Several methods on one split."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from tqdm.auto import tqdm

from skgaifman._graph import KnowledgeBase
from skgaifman._models import RECIPES, EmbeddingModel, GaifmanClassifier, GaifmanRanker
from skgaifman._utils.types import Facts
from skgaifman.baselines._configurations import path_ranking, universal_schema
from skgaifman.baselines._simple import Popularity, Recurrence, RulesOnly, Similarity
from skgaifman.features import INDICES
from skgaifman.model_selection import KBCompletionScorer

#: True rows of each relation that the classifiers train on; more gain little.
MAX_FACTS = 2000

#: The link predictors of `skgaifman.neurosymbolic`.
REASONERS = {
    "ntp": "NeuralTheoremProver",
    "rrn": "RecursiveReasoningNetwork",
    "ltn": "LogicTensorNetwork",
    "adversarial_sets": "AdversarialSets",
}


def reasoner(name: str) -> Any:
    """Return the class of one of `REASONERS`. This imports torch."""
    from skgaifman import neurosymbolic

    return getattr(neurosymbolic, name)


#: What `compare` knows by name. Each value makes an unfitted estimator.
METHODS: Mapping[str, Callable[[], Any]] = MappingProxyType(
    {
        "ranker": GaifmanRanker,
        "paper": partial(GaifmanClassifier, features="paper", max_facts=MAX_FACTS),
        "rules": RulesOnly,
        "pra": partial(path_ranking, max_facts=MAX_FACTS),
        "sfe": partial(path_ranking, binary=True, max_facts=MAX_FACTS),
        "universal_schema": partial(universal_schema, max_facts=MAX_FACTS),
        "popularity": Popularity,
        "recurrence": Recurrence,
        **{index: partial(Similarity, index) for index in INDICES},
        **{name.lower(): partial(EmbeddingModel, name) for name in RECIPES},
        **{key: partial(lambda name: reasoner(name)(), name) for key, name in REASONERS.items()},
        "stacked": lambda: GaifmanRanker(extra_models=[EmbeddingModel()]),
        "additive": lambda: GaifmanRanker(
            LogisticRegression(max_iter=300), extra_models=[EmbeddingModel()]
        ),
    }
)
DEFAULT = ("ranker", "paper", "rules", "pra", "universal_schema", "popularity", "adamic_adar")
#: For dated facts. The other methods cannot tell what is recent.
DATED = ("ranker", "recurrence", "popularity")
_BINARY_ONLY = ("rules", "pra", "universal_schema")


def compare(
    train: Facts,
    test: Facts,
    methods: Iterable[str] | Mapping[str, Any] | None = None,
    *,
    known_facts: Facts = None,
    max_facts: int | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    verbose: bool = False,
) -> pd.DataFrame:
    """Fit each method on ``train``, and rank ``test`` with it.

    Parameters
    ----------
    train, test : facts
    methods : list of names in `METHODS`, dict of estimators, or None, default=None
        None is the ranker, the paper's model and the quick baselines that suit the arities. For
        dated test facts it is the ranker, recurrence and popularity.
    known_facts : facts or None, default=None
        More true facts to filter by, such as a validation set.
    max_facts : int or None, default=None
        Rank only a sample of this many test facts.
    n_jobs, random_state
        For the methods that are given by name.
    verbose : bool, default=False

    Returns
    -------
    table : DataFrame
        ``method``, ``mrr``, ``hits@1``, ``hits@10``, ``fit_seconds`` and ``rank_seconds``.
    """
    train = KnowledgeBase(train)
    if methods is None:
        is_binary = set(train.arities.values()) == {2}
        methods = [name for name in DEFAULT if is_binary or name not in _BINARY_ONLY]
        if train.times is not None and KnowledgeBase(test).times is not None:
            methods = DATED
    if not isinstance(methods, Mapping):
        names = [methods] if isinstance(methods, str) else methods
        methods = {name: _named(name, n_jobs=n_jobs, random_state=random_state) for name in names}
    known = train | test if known_facts is None else train | test | known_facts
    scorer = KBCompletionScorer(known, metric=["mrr", "hits@1", "hits@10"], max_facts=max_facts)
    rows = []
    for name, estimator in tqdm(methods.items(), "Methods", disable=not verbose):
        start = time.perf_counter()
        model, fitted = clone(estimator).fit(train), time.perf_counter()
        scores: Any = scorer(model, test)
        seconds = {"fit_seconds": fitted - start, "rank_seconds": time.perf_counter() - fitted}
        rows.append({"method": name, **scores, **seconds})
    return pd.DataFrame(rows)


def _named(name: str, **params: Any) -> Any:
    if (key := name.casefold().replace("-", "_")) not in METHODS:
        raise ValueError(f"Unknown method {name!r}. Choose among {', '.join(METHODS)}.")
    model = METHODS[key]()
    return model.set_params(**{k: v for k, v in params.items() if k in model.get_params()})
