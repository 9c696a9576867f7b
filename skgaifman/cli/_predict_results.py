"""Validating the model of the command predict, and laying out its predictions."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from skgaifman._models import coded_rows, predictions, validation_splits
from skgaifman._utils.times import time_text
from skgaifman._utils.types import Floats, Ints
from skgaifman.cli._messages import console
from skgaifman.cli._predict_task import Task

#: Folds are held out, each with a fit of its own, until they hold so many rows.
HELD_OUT_ROWS = 100
#: The share of true values that an interval holds.
COVERAGE = 0.8


class Validation(NamedTuple):
    """The first model that was fitted without some rows, those rows, and all folds' errors."""

    model: Any
    rows: Ints
    errors: Floats  # the true number less the predicted one; empty for classes


def validate(model: Any, task: Task) -> Validation:
    """Fit from scratch without some rows, and say how well those are predicted."""
    (X, y), parts, first = task.known, [], None
    for train, held in validation_splits(coded_rows(model, X), HELD_OUT_ROWS):
        if len(set(y[train])) > 1:
            fitted = clone(model).fit(X.iloc[train], pd.Series(y[train], name=task.y.name))
            model.set_params(hide=fitted.hidden_)  # so that a leak is told of once
            first = first or (fitted, held)
            parts.append(_held_out(fitted, X.iloc[held], y[train], y[held], task.has_classes))
    if first is None:
        raise ValueError(
            f"{task.y.name} has too few different rows, or dates, to hold some out. Give more."
        )
    frame = pd.concat(parts)
    start = f"On {'the latest ' * bool(task.time)}{len(frame):,} held-out rows"
    if not task.has_classes:
        errors = (frame.truth - frame.prediction).to_numpy()
        console.note(
            f"{start}, the mean absolute error is {_number(np.abs(errors).mean())}. Always "
            f"guessing the median gives {_number((frame.truth - frame.constant).abs().mean())}."
        )
        return Validation(*first, errors)
    auroc = ""
    if len(set(y)) == frame.truth.nunique() == 2:
        auroc = (
            f" AUROC is {roc_auc_score(frame.truth == max(y), frame.chance):.3f}; chance is 0.5."
        )
    console.note(
        f"{start}, accuracy is {(frame.truth == frame.prediction).mean():.3f}. Always guessing "
        f"the commonest value gives {(frame.truth == frame.constant).mean():.3f}.{auroc}"
    )
    return Validation(*first, np.empty(0))


def _held_out(model: Any, X: Any, trained: Any, truth: Any, has_classes: bool) -> pd.DataFrame:
    if not has_classes:
        found = {"prediction": model.predict(X), "constant": np.median(trained)}
    else:
        chances = model.predict_proba(X)
        found = {
            "prediction": model.classes_[chances.argmax(axis=1)],
            "constant": pd.Series(trained).mode()[0],
            "chance": chances[:, -1],
        }
    return pd.DataFrame({"truth": truth} | found)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def predicted(model: Any, task: Task, validation: Validation, top: int | None) -> pd.DataFrame:
    """Fit on all known rows and predict the others; if there are none, show the held-out ones."""
    (X, y), asked, recorded = task.known, task.X[task.y.isna()][:top], None
    if len(asked):
        with warnings.catch_warnings(action="ignore"):  # validation has given them
            model = clone(model).fit(X, pd.Series(y, name=task.y.name))
    else:
        console.note(f"No cell of {task.y.name} is empty, so these are the held-out rows.")
        model, held = validation.model, validation.rows[:top]
        asked, recorded = X.iloc[held], y[held]
    rows = coded_rows(model, asked)
    scores, reasons = predictions(model, rows, 0 if task.has_classes else float(np.mean(y)))
    titles = ["entity", "other", "s3", "s4"]
    found = {
        t: pd.Series(own, dtype=object) for t, own in zip(titles, rows.entities.T, strict=False)
    }
    if rows.times is not None:
        is_calendar = asked[task.time].dtype.kind == "M"
        found["date"] = [time_text(round(time, 2), is_calendar) for time in rows.times]
    if task.has_classes:
        found["prediction"] = pd.Series(
            model.classes_[scores.argmax(axis=1)].tolist(), dtype=object
        )
        found["probability"] = scores.max(axis=1)
    else:
        # Split conformal prediction: the held-out errors, with one more that may be the largest.
        tail = max((1 - COVERAGE) / 2 - 1 / (len(validation.errors) + 1), 0)
        bounds = scores[:, None] + np.quantile(validation.errors, [tail, 1 - tail])
        found["prediction"] = scores
        found["low"] = np.clip(bounds[:, 0], np.minimum(y.min(), scores), scores)
        found["high"] = np.clip(bounds[:, 1], scores, np.maximum(y.max(), scores))
        console.note(f"About {COVERAGE:.0%} of the true values lie between low and high.")
    if recorded is not None:
        found["recorded"] = pd.Series(
            recorded.tolist(), dtype=object if task.has_classes else float
        )
    return pd.DataFrame(found | {"reason": reasons})
