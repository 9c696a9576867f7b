"""Charts, in the style of scikit-learn's Display classes."""

import io
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.files import PathLike, replacing
from skgaifman._utils.types import Facts, Ints
from skgaifman.inspection._fonts import MissingFontWarning
from skgaifman.inspection._statistics import calibration_error, reliability

BLUE, ORANGE, GREY = "#2166ac", "#c8500a", "#666666"
#: matplotlib's warning for each character that its fonts lack. `families_for` says it once.
_EACH_GLYPH = "Glyph .* missing"


class Display:
    """After ``plot``, it has the matplotlib objects ``ax_`` and ``figure_``."""

    _size = (6.0, 4.0)
    _owns_figure = True  # and so may resize it

    def plot(self, ax: Any = None) -> Self:
        """Draw on some axes, or on a new figure."""
        self._owns_figure = ax is None
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=self._size, layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _EACH_GLYPH)
            self._draw(ax)
        return self

    def save(self, path: PathLike) -> None:
        """Draw to a file, in the format that its ending names. It needs no screen."""
        content = self._render(Path(path).suffix[1:].lower() or "png")
        with replacing(path) as file:
            file.write(content)

    def _render(self, format: str) -> bytes:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        figure, content = Figure(self._size, layout="constrained"), io.BytesIO()
        self._owns_figure = True
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", _EACH_GLYPH)
            if format == "svg":  # its text is left for the viewer's fonts
                warnings.simplefilter("ignore", MissingFontWarning)
            self._draw(figure.subplots())
            undated = {"Date": None} if format == "svg" else None
            figure.savefig(content, format=format, dpi=150, metadata=undated, bbox_inches="tight")
        return content.getvalue()

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError


class DegreeDisplay(Display):
    """How many entities have at least so many facts.

    Parameters
    ----------
    degrees : array of int
        As `degrees` returns them.
    """

    def __init__(self, degrees: Ints) -> None:
        self.degrees = degrees

    def _draw(self, ax: Any) -> None:
        values, counts = np.unique(self.degrees, return_counts=True)
        (self.line_,) = ax.loglog(values, counts[::-1].cumsum()[::-1], ".-", color=BLUE)
        ax.set(xlabel="Facts of an entity", ylabel="Entities with at least so many")
        ax.spines[["top", "right"]].set_visible(False)


class CalibrationDisplay(Display):
    """The share of facts that are true, against the probability that they were given.

    Parameters
    ----------
    y_true : array of 0s and 1s
    probabilities : array of float
    n_bins : int, default=10
    """

    _size = (4.5, 4.5)

    def __init__(self, y_true: Any, probabilities: Any, *, n_bins: int = 10) -> None:
        self.y_true, self.probabilities, self.n_bins = y_true, probabilities, n_bins

    @classmethod
    def from_estimator(
        cls, model: Any, truth: Facts, *, top: int = 3000, n_bins: int = 10, ax: Any = None
    ) -> Self:
        """Plot a model's ``top`` completions, of which those in ``truth`` count as true."""
        found, known = model.complete(top), KnowledgeBase(truth)
        is_true = [fact in known for fact in found.fact]
        return cls(is_true, found.probability, n_bins=n_bins).plot(ax)

    def _draw(self, ax: Any) -> None:
        bins = reliability(self.y_true, self.probabilities, self.n_bins)
        error = calibration_error(self.y_true, self.probabilities, n_bins=self.n_bins)
        ax.plot([0, 1], [0, 1], ":", color=GREY)
        (self.line_,) = ax.plot(bins.predicted, bins.true, "o-", color=BLUE)
        ax.set(xlabel="Probability given", ylabel="Share that is true", aspect="equal")
        ax.set_title(f"Calibration error {error:.3f}")
        ax.spines[["top", "right"]].set_visible(False)
