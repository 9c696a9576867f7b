"""Base models in a model file: plain weights where that is all they are, and else skops."""

import io
import sys
import warnings
import zipfile
from typing import Any

from skgaifman._models._base import GraphEstimator
from skgaifman._models._composite import replace_parts
from skgaifman._models.entities._estimator import EntityEstimator

WAY_OUT = "Or keep the model with joblib.dump, whose files run code when they are loaded."

_LINEAR = ("LogisticRegression", "Perceptron", "Ridge", "RidgeClassifier", "SGDClassifier")
_WEIGHTS = ("coef_", "intercept_", "classes_", "n_features_in_")
_NETS = ("GaifmanNet", "ListwiseNet")
#: Parts of scikit-learn's own models that skops does not trust unasked. None runs given code.
_TRUSTED = (
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "numpy.dtype",
)


def split(model: Any) -> tuple[str, dict[str, Any]]:
    """Return the kind and the fields of an estimator that is not this package's own."""
    name, module = type(model).__name__, type(model).__module__
    if name == "Pipeline" and module == "sklearn.pipeline":
        return "pipeline", {"steps": list(model.steps)}
    if name in _LINEAR and module.startswith("sklearn.linear_model."):
        weights = {name: getattr(model, name) for name in _WEIGHTS if hasattr(model, name)}
        return "linear", {"name": name, "params": _chosen_params(model), "weights": weights}
    if (
        name in _NETS
        and module.startswith("skgaifman.nn.")
        and model.module is type(model)().module
    ):
        fitted = (model.shape_, model._get_weights()) if model.initialized_ else None
        params = {key: value for key, value in _chosen_params(model).items() if key != "device"}
        return "net", {"name": name, "params": params, "fitted": fitted}
    foreign = [name]
    if module.startswith("sklearn.") and not _holds_a_net(model):
        from skops.io import dumps, get_untrusted_types

        parts: dict[str, Any] = {}

        def take_out(part: Any) -> str:
            parts[name := f"skgaifman part {len(parts)}"] = part
            return name

        content = dumps(replace_parts(model, _has_record, take_out))
        if not (foreign := sorted(set(get_untrusted_types(data=content)) - set(_TRUSTED))):
            return "skops", {"content": content, "parts": parts}
    raise TypeError(
        f"A model file cannot hold {', '.join(foreign)}, since loading it would run code. Use the "
        f"shipped nets and families, or a scikit-learn model. {WAY_OUT}"
    )


def join(kind: str, fields: dict[str, Any]) -> Any:
    """Undo `split`."""
    if kind == "pipeline":
        from sklearn.pipeline import Pipeline

        return Pipeline(fields["steps"])
    if kind == "linear" and fields["name"] in _LINEAR:
        from sklearn import linear_model

        model = getattr(linear_model, fields["name"])()
        # A parameter that scikit-learn has since dropped does not bear on the weights.
        model.set_params(**{k: v for k, v in fields["params"].items() if k in model.get_params()})
        vars(model).update({k: v for k, v in fields["weights"].items() if k in _WEIGHTS})
        return model
    if kind == "net" and fields["name"] in _NETS:
        from skgaifman import nn

        if not all(_is_plain(name, value) for name, value in fields["params"].items()):
            raise ValueError("a net's parameters are not plain")
        net = getattr(nn, fields["name"])(**fields["params"])
        return net if fields["fitted"] is None else net._set_weights(*fields["fitted"])
    if kind == "skops":
        from skops.io import loads

        with zipfile.ZipFile(io.BytesIO(fields["content"])) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > len(fields["content"]):
                raise ValueError("a base model is packed twice")
        model, parts = loads(fields["content"], trusted=list(_TRUSTED)), fields.get("parts", {})
        return replace_parts(model, lambda name: type(name) is str and name in parts, parts.get)
    raise ValueError(f"unknown kind {kind!r}")


def _has_record(part: Any) -> bool:
    return isinstance(part, GraphEstimator | EntityEstimator)


def _holds_a_net(model: Any) -> bool:
    net = getattr(sys.modules.get("skorch"), "NeuralNet", ())
    return any(isinstance(part, net) for part in model.get_params().values())


def _chosen_params(model: Any) -> dict[str, Any]:
    """Return the parameters that differ from their defaults. Objects only steer training."""
    defaults = type(model)().get_params(deep=False)
    chosen = {
        name: value
        for name, value in model.get_params(deep=False).items()
        if not name.startswith("_")
        and (name not in defaults or repr(value) != repr(defaults[name]))
    }
    if dropped := [name for name, value in chosen.items() if not _is_plain(name, value)]:
        warnings.warn(
            f"The file keeps the weights of the {type(model).__name__}, but not its {dropped}. Set "
            "those again before you refit it.",
            stacklevel=2,
        )
    return {name: value for name, value in chosen.items() if name not in dropped}


def _is_plain(name: str, value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return all(_is_plain(name, item) for item in items)
    return value is None or isinstance(value, str | int | float) or hasattr(value, "dtype")
