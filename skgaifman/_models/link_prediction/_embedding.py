"""PyKEEN's embedding models as estimators."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skgaifman._graph import KnowledgeBase
from skgaifman._models.link_prediction._base import LinkPredictor, require_binary
from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints, RandomState

#: By default training takes about so many steps, but at least so many epochs.
N_STEPS, MIN_EPOCHS, MAX_EPOCHS = 600, 10, 200
#: Scores in one forward pass. Some models hold a vector for each.
CELLS = 2**15


class Recipe(NamedTuple):
    """Defaults under which a model learns."""

    dimension: int
    lr: float
    options: dict[str, Any]
    n_negatives: int | None = None  # None takes the softmax over all entities


_SMALL = {"entity_initializer": "xavier_uniform", "relation_initializer": "xavier_uniform"}
_FREE = {"regularizer": "lp", "regularizer_kwargs": {"weight": 0.0}}
_N3 = {"p": 3.0, "dim": -1, "normalize": False, "weight": 1e-4}
#: Dropout pays only in a far longer training.
_NO_DROPOUT = {"input_dropout": 0.0, "feature_map_dropout": 0.0, "output_dropout": 0.0}
RECIPES = {
    "RESCAL": Recipe(64, 0.02, _SMALL | _FREE),
    "NTN": Recipe(32, 0.02, {"num_slices": 4, "entity_initializer": "xavier_uniform"}),
    "TransE": Recipe(100, 0.02, {"entity_constrainer": None}, n_negatives=32),
    "DistMult": Recipe(128, 0.02, {**_SMALL, "entity_constrainer": None, "regularizer": "no"}, 32),
    "HolE": Recipe(64, 0.02, {"entity_constrainer": None}, n_negatives=32),
    "ComplEx": Recipe(128, 0.02, {**_SMALL, "regularizer": "powersum", "regularizer_kwargs": _N3}),
    "ConvE": Recipe(100, 0.02, {"output_channels": 16, **_NO_DROPOUT}),
}


class EmbeddingModel(LinkPredictor):
    """A knowledge-graph embedding, trained by PyKEEN. It needs the extra ``embeddings``.

    Relations get inverses, and the loss is a softmax over the candidates. ComplEx has the N3
    penalty. An unseen candidate gets the median score of its pattern.

    Parameters
    ----------
    name : str, default="ComplEx"
        RESCAL, NTN, TransE, DistMult, HolE, ComplEx or ConvE, in any case.
    dimension : int or None, default=None
    lr : float or None, default=None
        Adam's rate. For this and ``dimension``, each model has its own default.
    max_epochs : int or None, default=None
        None gives from 10 to 200: more to a small graph.
    batch_size : int, default=256
    model_kwargs : dict or None, default=None
        Further arguments for PyKEEN's model class.
    device : str, default="cpu"
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False

    Attributes
    ----------
    model_ : pykeen.models.Model
        Its entities are numbered as in ``entities_``, and its relations as in ``graph_.relations``.
    """

    def __init__(
        self,
        name: str = "ComplEx",
        *,
        dimension: int | None = None,
        lr: float | None = None,
        max_epochs: int | None = None,
        batch_size: int = 256,
        model_kwargs: dict[str, Any] | None = None,
        device: str = "cpu",
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.name = name
        self.dimension = dimension
        self.lr = lr
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.model_kwargs = model_kwargs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def _learn(self, facts: KnowledgeBase) -> None:
        name = next((n for n in RECIPES if n.casefold() == str(self.name).casefold()), None)
        if name is None:
            raise ValueError(f"Unknown model {self.name!r}. Choose one of {', '.join(RECIPES)}.")
        require_binary(self, facts)
        try:
            from skgaifman._models.link_prediction import _pykeen
        except ImportError as error:
            raise ImportError(
                "EmbeddingModel needs PyKEEN. Run pip install pykeen, or install the extra "
                '".[embeddings]".'
            ) from error
        recipe, graph = RECIPES[name], self._graph
        size = check_count("batch_size", self.batch_size, least=2)
        epochs = np.clip(N_STEPS * size // len(graph.facts.relations), MIN_EPOCHS, MAX_EPOCHS)
        dimension = recipe.dimension if self.dimension is None else self.dimension
        options = {"embedding_dim": check_count("dimension", dimension), **recipe.options}
        config = _pykeen.FitConfig(
            n_negatives=recipe.n_negatives,
            lr=recipe.lr if self.lr is None else self.lr,
            n_epochs=check_count(
                "max_epochs", epochs if self.max_epochs is None else self.max_epochs
            ),
            batch_size=size,
            device=self.device,
            seed=draw_seed(self.random_state),
            verbose=self.verbose,
            penalty=self._penalty(facts),
        )
        triples = np.insert(graph.facts.arguments, 1, graph.facts.relations, axis=1)
        self.model_ = _pykeen.train(name, options | (self.model_kwargs or {}), triples, config)

    def _penalty(self, facts: KnowledgeBase) -> Callable[[Any], Any] | None:
        """Return a function of PyKEEN's model that is added to the loss of each batch."""
        return None

    def _scores(self, relation: int, blank: int, known: Ints) -> Floats:
        from skgaifman._models.link_prediction import _pykeen

        pairs = np.insert(known, blank, relation, axis=1)
        parts = slices(len(pairs), CELLS // len(self.entities_))
        return np.concatenate([_pykeen.predict(self.model_, pairs[part], blank) for part in parts])

    def _neutral(self, scores: Floats) -> Floats:
        return np.median(scores, axis=1)
