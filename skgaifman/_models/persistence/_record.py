"""How one class is taken apart for a model file, and put together again.

A record's kind and the names of its fields are the format. They stay as they are when a class or an
attribute is renamed, and a change to them needs a new version and a migration, unless it adds an
optional field.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from skgaifman._graph import KnowledgeBase, is_empty

T = TypeVar("T")
Fields = dict[str, Any]
_SCIKIT_LEARN_FIELDS = {
    "n_features_in": "n_features_in_",
    "feature_names_in": "feature_names_in_",
    "output": "_sklearn_output_config",
}


class Record(NamedTuple):
    """A class, and the two directions."""

    cls: type
    split: Callable[[Any], Fields]
    join: Callable[[Fields], Any]


def plain_record(
    cls: type, names: str, check: Callable[[Any], None] = lambda _: None, optional: str = ""
) -> Record:
    """Describe a class that is made from its attributes, which are named as its fields are.

    Older files lack the ``optional`` ones, which then get the class's defaults.
    """

    def split(value: Any) -> Fields:
        return {name: getattr(value, name) for name in f"{names} {optional}".split()}

    def join(fields: Fields) -> Any:
        given = {name: fields[name] for name in optional.split() if name in fields}
        check(value := cls(*(fields[name] for name in names.split()), **given))
        return value

    return Record(cls, split, join)


def estimator_record(
    cls: type,
    fields: dict[str, str],
    finish: Callable[[Any], None],
    optional: dict[str, str] | None = None,
) -> Record:
    """Describe a class with parameters. ``fields`` gives the attribute of each fitted field.

    A fitted estimator, or an older file, may lack the ``optional`` ones.
    """
    more = _SCIKIT_LEARN_FIELDS | (optional or {})

    def split(estimator: Any) -> Fields:
        state, own = None, vars(estimator)
        if all(hasattr(estimator, name) for name in fields.values()):
            state = {key: getattr(estimator, name) for key, name in fields.items()}
            state |= {key: own[name] for key, name in more.items() if name in own}
        return {"params": _params(estimator), "state": state}

    def join(saved: Fields) -> Any:
        estimator, state = cls(**saved["params"]), saved["state"]
        if state is not None:
            vars(estimator).update({name: state[key] for key, name in fields.items()})
            vars(estimator).update({name: state[key] for key, name in more.items() if key in state})
            finish(estimator)
        return estimator

    return Record(cls, split, join)


def _params(estimator: Any) -> Fields:
    params = estimator.get_params(deep=False)
    if isinstance(params.get("random_state"), np.random.RandomState | np.random.Generator):
        params["random_state"] = None  # the seed that was drawn from it is kept
    if (background := params.get("background")) is not None:
        is_kept = isinstance(background, KnowledgeBase)
        params["background"] = (
            background if is_kept else None if is_empty(background) else KnowledgeBase(background)
        )
    return params


# Kernels trust their input, so all that they read from a file goes through these checks.


def require(condition: Any, what: str) -> None:
    """Raise unless a condition holds."""
    if not condition:
        raise ValueError(f"invalid {what}")


def typed(value: Any, cls: type[T]) -> T:
    """Return a value that must be of one class."""
    require(type(value) is cls, cls.__name__)
    return value


def within(array: Any, shape: tuple[int, ...], least: int, stop: int, what: str) -> None:
    """Require an array of integers with a shape and a range."""
    require(typed(array, np.ndarray).shape == shape and array.dtype.kind in "iu", what)
    require(not array.size or (least <= array.min() and array.max() < stop), what)


def finite(array: Any, shape: tuple[int, ...], what: str) -> None:
    """Require an array of finite floats with a shape."""
    require(typed(array, np.ndarray).shape == shape and array.dtype.kind == "f", what)
    require(np.isfinite(array).all(), what)


def counted(value: Any, least: int, most: int, what: str) -> None:
    """Require a whole number within bounds."""
    require(least <= typed(value, int) <= most, what)
