"""The picture of a forecast: when its fact held, and what else joined its entities."""

from typing import Any, Self

import numpy as np

from skgaifman._graph import KnowledgeBase, as_table, graph_of
from skgaifman._models import as_fact
from skgaifman._tasks import fact_text
from skgaifman._utils.times import time_text
from skgaifman._utils.types import Fact, Facts, Names
from skgaifman.inspection._charts import BLUE, GREY, ORANGE, Display
from skgaifman.inspection._fonts import families_for

#: The other facts that are drawn, and the latest rows of all that set the range of time.
MAX_OTHERS, N_ROWS = 6, 60


class HistoryDisplay(Display):
    """A line for a fact, and for the others of the same entities, with a mark wherever one held.

    Parameters
    ----------
    fact : tuple
        With its relation.
    facts : KnowledgeBase
        A dated graph. Only what is dated before ``at`` is drawn.
    at : date or number
        The time that is forecast.
    probability : float or None, default=None
    names : dict or None, default=None
        Readable names for labels.
    """

    _size = (8.0, 4.0)

    def __init__(
        self,
        fact: Fact,
        facts: Facts,
        at: Any,
        probability: float | None = None,
        *,
        names: Names = None,
    ) -> None:
        self.fact, self.facts, self.at = tuple(fact), KnowledgeBase(facts), at
        self.probability, self.names = probability, names
        if self.facts.times is None or at is None:
            raise ValueError("A history needs dated facts and a time. Use ExplanationDisplay.")

    @classmethod
    def from_estimator(
        cls, model: Any, fact: Fact, *, at: Any = None, names: Names = None, ax: Any = None
    ) -> Self:
        """Plot a ranker's forecast for a time, by default the next."""
        probability = model.predict_proba([fact], at=at)[0, 1]
        at = getattr(model, "next_time_", None) if at is None else at
        return cls(as_fact(model, fact), model.graph_, at, probability, names=names).plot(ax)

    def _draw(self, ax: Any) -> None:
        from matplotlib.dates import ConciseDateFormatter
        from matplotlib.ticker import MaxNLocator

        whole = graph_of(self.facts)
        graph = whole.before(now := whole.spans.dates.read(self.at, "time at"))
        row, spans = graph.encode(as_table([self.fact])), graph.spans
        own, arguments = graph.find(row)[0], graph.facts.arguments
        shares = np.all([(arguments == entity).any(axis=1) for entity in row.arguments[0]], axis=0)
        spans = spans.take(shares[spans.facts] & ~spans.dates.is_timeless)
        latest_first = spans.facts[np.argsort(-spans.dates.ends, kind="stable")].tolist()
        others = [fact for fact in dict.fromkeys(latest_first) if fact != own][:MAX_OTHERS]
        spans = spans.take(np.isin(spans.facts, [own, *others]))
        times = np.sort(np.append(spans.dates.starts, spans.dates.ends))
        first = times[np.isfinite(times)][-2 * N_ROWS :].min(initial=now)
        shown = spans.dates.shown
        for line, fact in enumerate([own, *others]):
            dates = spans.dates.take((spans.facts == fact) & (spans.dates.ends >= first))
            starts, ends = (shown(np.clip(some, first, now)) for some in (dates.starts, dates.ends))
            color, lines = GREY if line else BLUE, np.full(len(starts), line)
            ax.hlines(lines, starts, ends, color=color, linewidth=4)
            ax.plot(starts, lines, "|", color=color, markersize=9, markeredgewidth=2)
        ax.axvline(shown(np.array([now]))[0], color=ORANGE, linewidth=1, linestyle=":")
        ax.plot(shown(np.array([now])), [0], "o", color=ORANGE, markersize=9)
        facts = [self.fact, *graph.decode(np.array(others, dtype=np.int64))]
        labels = [fact_text(fact, self.names) for fact in facts]
        style = {"fontfamily": families_for(labels), "fontsize": 9, "parse_math": False}
        for line, label in enumerate(labels):  # above its line, since it may be long
            place = 0, line - 0.25, label
            ax.text(
                *place, transform=ax.get_yaxis_transform(), color=GREY if line else BLUE, **style
            )
        ax.set_yticks(range(len(labels)), [])
        ax.tick_params(axis="y", length=0)
        ax.set_ylim(len(labels) - 0.5, -0.8)
        chance = "" if self.probability is None else f": {self.probability:.0%}"
        title = f"Forecast for {time_text(now, spans.dates.is_calendar)}{chance}"
        ax.set_title(title, color=ORANGE, loc="right", fontsize=10)
        if spans.dates.is_calendar:
            ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
        else:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.grid(axis="y", color="#eeeeee")
        ax.set_axisbelow(True)
        ax.spines[["top", "right", "left"]].set_visible(False)
