"""The network of the paper's experiment."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit
from sklearn.utils import check_array, check_X_y
from sklearn.utils.multiclass import type_of_target
from skorch import NeuralNetClassifier
from skorch.utils import is_dataset
from torch import nn

from skgaifman._utils.checks import check_share
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints, RandomState
from skgaifman.nn._base import ALIGN_ROWS, SeededNet
from skgaifman.nn._layers import Dense, SparseProduct, weights
from skgaifman.nn._runtime import one_thread

#: Rows in one forward pass: its activations stay in the processor's cache.
BLOCK_ROWS = 512
#: A step updates the weights of every column, so this bounds the work of an epoch.
COLUMNS_PER_EPOCH = 20_000


class SparseMLP(nn.Module):
    """Sigmoid layers over sparse input, at a cost linear in the number of non-zeros.

    Parameters
    ----------
    n_features : int
        The width of the input. `GaifmanNet` sets it.
    hidden_units : sequence of int, default=(100, 100)
        The width of each hidden layer.
    dropout : float, default=0.2
        The share of inputs dropped in training.
    seed : int, default=0
        Seeds the initial weights and the dropout. `GaifmanNet` sets it.
    """

    def __init__(
        self,
        n_features: int,
        hidden_units: Sequence[int] = (100, 100),
        dropout: float = 0.2,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.dropout = check_share("dropout", dropout)
        self.rng = np.random.default_rng(seed)
        generator = torch.Generator().manual_seed(seed)
        self.weight = weights(n_features, hidden_units[0], 0.05, generator)
        self.bias = nn.Parameter(torch.zeros(hidden_units[0]))
        self.layers = nn.ModuleList(
            Dense(*ends, generator) for ends in pairwise([*hidden_units, 2])
        )

    def forward(self, values: Floats, indices: Ints, indptr: Ints) -> torch.Tensor:
        """Return two logits for each row of a CSR matrix, given as its three numpy arrays."""
        return self.layers[-1](self.hidden(values, indices, indptr))

    def hidden(self, values: Floats, indices: Ints, indptr: Ints) -> torch.Tensor:
        """Return the last hidden layer."""
        if self.training and self.dropout:
            kept = self.rng.random(len(values), dtype=np.float32) >= self.dropout
            values = values * kept / np.float32(1 - self.dropout)
        x = SparseProduct.apply(self.weight, values, indices, indptr) + self.bias
        for layer in list(self.layers)[:-1]:
            x = layer(x.sigmoid_())
        return x.sigmoid_()


class _Rows(torch.utils.data.Dataset):
    """A data set that is indexed by whole batches, and keeps them sparse."""

    def __init__(self, X: sparse.csr_matrix, y: np.ndarray) -> None:
        self.X, self.y = X, y

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> tuple[sparse.csr_matrix, torch.Tensor]:
        return self.X[rows], torch.as_tensor(self.y[rows])


class GaifmanNet(SeededNet, NeuralNetClassifier):
    """The paper's network, and `GaifmanClassifier`'s default, as a binary skorch classifier.

    It has two hidden layers of 100 sigmoid units, input dropout of 0.2 and a softmax. It takes
    sparse or dense input of any width. Change it with ``module__hidden_units`` and
    ``module__dropout``; skorch's other parameters, such as ``callbacks`` and ``device``, apply too.

    Parameters
    ----------
    module : torch module class, default=SparseMLP
    lr : float, default=0.01
        Adam's rate at the first epoch. It falls linearly over the others, unless
        ``callbacks`` has skorch's ``LRScheduler``.
    max_epochs : int, default=10
    batch_size : int, default=256
    batches_per_epoch : (int, int) or "auto", default="auto"
        An epoch is one pass over the rows, but within these bounds: a relation of one fact needs
        more steps than that, and one of a million facts far fewer. "auto" is at least 8, and at
        most 40 to 150: more where the input is narrow, since steps are cheap there.
    random_state : int, RandomState or None, default=None
        Seeds the weights, the batches and the dropout, without torch's global generator.
    """

    def __init__(
        self,
        module: Any = SparseMLP,
        *,
        criterion: Any = nn.CrossEntropyLoss,
        optimizer: Any = torch.optim.Adam,
        lr: float = 0.01,
        max_epochs: int = 10,
        batch_size: int = 256,
        batches_per_epoch: tuple[int, int] | str = "auto",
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.classifier_tags.multi_class = True, False
        return tags

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Train on a sparse or dense ``X``, and a ``y`` of 0s and 1s."""
        X, y = check_X_y(X, y, accept_sparse="csr", dtype=np.float32, estimator=self)
        if not np.isin(y, [0, 1]).all():
            raise ValueError(
                "Only binary classification is supported, and y must hold a 0 or a 1 for each row; "
                f"got the {type_of_target(y)} values {np.unique(y)[:5].tolist()}."
            )
        self.n_features_in_ = X.shape[1]
        return self._fit_seeded(X, y.astype(np.int64), {"n_features": X.shape[1]}, **fit_params)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, **fit_params: Any) -> Self:
        """Train on, for ``max_epochs`` more. The first call is a `fit`."""
        train = super().partial_fit if self.initialized_ else self.fit
        return train(X, y, **fit_params)

    def predict_proba(self, X: Any) -> Floats:
        """Return the two classes' probabilities, in float64 so that large logits do not tie."""
        self.check_is_fitted()
        if is_dataset(X):  # as skorch's scoring callbacks pass it
            X = X[np.arange(len(X))][0]
        X = self._as_csr(X)
        margins = np.empty(X.shape[0])
        indptr = np.pad(X.indptr, (0, -X.shape[0] % ALIGN_ROWS), mode="edge")
        self.module_.eval()
        with one_thread(), torch.inference_mode():
            for rows in slices(X.shape[0], BLOCK_ROWS):
                offsets = indptr[rows.start : rows.start + BLOCK_ROWS + 1]
                cells = slice(offsets[0], offsets[-1])
                logits = self.module_(X.data[cells], X.indices[cells], offsets - offsets[0])
                false, true = logits.cpu().numpy()[: rows.stop - rows.start].T
                margins[rows] = true - false
        return expit(np.column_stack([-margins, margins]))

    def _set_weights(self, shape: dict[str, int], weights: dict[str, np.ndarray]) -> Self:
        self.n_features_in_, self.classes_inferred_ = shape["n_features"], np.array([0, 1])
        return super()._set_weights(shape, weights)

    def hidden_layer(self, X: Any) -> Floats:
        """Return the activations of the last hidden layer."""
        self.check_is_fitted()
        X = self._as_csr(X)
        with one_thread(), torch.inference_mode():
            return self.module_.eval().hidden(X.data, X.indices, X.indptr).cpu().numpy()

    def _as_csr(self, X: Any) -> sparse.csr_matrix:
        X = check_array(X, accept_sparse="csr", dtype=np.float32)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return sparse.csr_matrix(X)

    def _batch_bounds(self) -> tuple[int, int]:
        if self.batches_per_epoch != "auto":
            return super()._batch_bounds()
        return 8, min(max(COLUMNS_PER_EPOCH // self.n_features_in_, 40), 150)

    # The rest are skorch's hooks.

    def get_dataset(self, X: Any, y: Any = None) -> Any:
        if is_dataset(X):
            return X
        X = self._as_csr(X)
        return _Rows(X, np.asarray(np.zeros(X.shape[0]) if y is None else y, np.int64))

    def infer(self, x: sparse.csr_matrix, **fit_params: Any) -> torch.Tensor:
        return self.module_(x.data, x.indices, x.indptr)
