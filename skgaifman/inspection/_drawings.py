"""A few facts drawn as a graph."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, product
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from skgaifman._models import as_fact
from skgaifman._utils.types import Fact, Floats, Label, Names
from skgaifman.features import Neighborhood, sample
from skgaifman.inspection._charts import BLUE, GREY, ORANGE, Display
from skgaifman.inspection._fonts import families_for
from skgaifman.inspection._placement import Line, place

LAYOUT_STEPS = 200
#: Past this many lines, their names would hide the picture.
MAX_NAMED_LINES = 40
MAX_ENTITIES = 300
#: Points around a text, for its box and a gap; and the inches to which our own figure may grow.
MARGIN, MAX_INCHES = 12, 24


class ExplanationDisplay(Display):
    """A fact, dashed, among the known facts that make its reasons true.

    Parameters
    ----------
    fact : tuple
        With its relation.
    explanation : DataFrame
        As ``explain`` returns it.
    names : dict or None, default=None
        Readable names for labels.
    """

    _size = (7.0, 4.0)

    def __init__(self, fact: Fact, explanation: pd.DataFrame, *, names: Names = None) -> None:
        self.fact, self.explanation, self.names = fact, explanation, names

    @classmethod
    def from_estimator(
        cls, model: Any, fact: Fact, *, top: int = 3, names: Names = None, ax: Any = None
    ) -> Self:
        """Plot a model's ``top`` reasons for a fact."""
        reasons = model.explain(fact, top)
        return cls(as_fact(model, fact), reasons, names=names).plot(ax)

    def _draw(self, ax: Any) -> None:
        reasons = self.explanation
        reasons = reasons[reasons.kind != "against"] if "kind" in reasons else reasons
        witnesses = dict.fromkeys(fact for some in reasons.witnesses for fact in some)
        _draw_facts(
            ax, witnesses, _arguments(self.fact), [], self.fact, self.names, self._owns_figure
        )


class NeighborhoodDisplay(Display):
    """One sampled neighbourhood, with the tuple's own entities marked.

    Parameters
    ----------
    neighborhood : Neighborhood
    names : dict or None, default=None
    """

    _size = (9.0, 7.0)

    def __init__(self, neighborhood: Neighborhood, *, names: Names = None) -> None:
        self.neighborhood, self.names = neighborhood, names

    @classmethod
    def from_estimator(cls, model: Any, fact: Fact, *, names: Names = None, ax: Any = None) -> Self:
        """Plot the first sample that a classifier or a transformer takes for a row."""
        rows = model._encode([fact])
        if not hasattr(model, "_plan"):
            raise TypeError("The ranker samples no neighbourhoods. Use ExplanationDisplay for it.")
        neighborhoods, _ = next(sample(model._graph, rows, model._plan))
        return cls(next(iter(neighborhoods)), names=names).plot(ax)

    def _draw(self, ax: Any) -> None:
        own, entities, facts = self.neighborhood
        _draw_facts(
            ax,
            sorted(facts, key=repr),
            own,
            sorted(entities, key=repr),
            None,
            self.names,
            self._owns_figure,
        )


class _Hyperedge:
    """Stands for a fact that is not binary, and has a numbered line to each argument."""

    def __init__(self, relation: Label) -> None:
        self.relation = relation


def _arguments(fact: Fact) -> tuple[Label, ...]:
    return fact[0], *fact[2:]


def _draw_facts(
    ax: Any,
    facts: Iterable[Fact],
    own: Collection[Label],
    others: Collection[Label],
    claim: Fact | None,
    names: Names,
    may_grow: bool,
) -> None:
    def name(label: Label) -> str:
        text = "".join(c if c.isprintable() else " " for c in str((names or {}).get(label, label)))
        return textwrap.fill(text if len(text) <= 44 else f"{text[:21]}…{text[-21:]}", 22)

    lines: dict[tuple[Any, Any, bool], list[str]] = defaultdict(list)
    for fact in [*facts, claim] if claim else facts:
        if len(fact) == 3 and fact[0] != fact[2]:
            lines[fact[0], fact[2], fact is claim].append(name(fact[1]))
        else:
            hyperedge = _Hyperedge(fact[1])
            for number, entity in enumerate(_arguments(fact), start=1):
                lines[hyperedge, entity, fact is claim].append(str(number))
    nodes = list(dict.fromkeys([*own, *others, *(end for line in lines for end in line[:2])]))
    if len(nodes) > MAX_ENTITIES:
        raise ValueError(
            f"{len(nodes):,} nodes are too many to draw; the limit is {MAX_ENTITIES}. Lower k."
        )
    texts = {n: name(n.relation if isinstance(n, _Hyperedge) else n) for n in nodes}
    style = {"ha": "center", "va": "center", "parse_math": False, "usetex": False}
    style["fontfamily"] = families_for(chain(texts.values(), *lines.values()))
    boxes, tags, curves = {}, [], []
    for node in nodes:
        face, edge = ("#fde8d7", ORANGE) if node in own else ("#e3edf7", BLUE)
        if isinstance(node, _Hyperedge):
            face = edge = "white"
        box = {"boxstyle": "round,pad=0.35", "facecolor": face, "edgecolor": edge}
        boxes[node] = ax.text(0, 0, texts[node], fontsize=9, bbox=box, zorder=3, **style)
    bends = {}
    for (a, b, is_claim), labels in lines.items():
        n_parallel = sum(key in lines for key in product((a, b), (a, b), (False, True)))
        bend = 0.18 * (n_parallel > 1) * (1 + 1.5 * (is_claim and (a, b, False) in lines))
        bends[a, b, is_claim] = bend
        if len(lines) <= MAX_NAMED_LINES:
            label = "\n".join(labels[:3] + ["…"] * (len(labels) > 3)) + " ?" * is_claim
            box = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none"}
            color = ORANGE if is_claim else GREY
            tags.append(ax.text(0, 0, label, fontsize=8, color=color, bbox=box, zorder=5, **style))
            curves.append(Line(nodes.index(a), nodes.index(b), bend, _size(tags[-1])))
    _arrange(ax, _lay_out(nodes, lines), list(boxes.values()), tags, curves, may_grow)
    for (a, b, is_claim), bend in bends.items():
        color, dashes = (ORANGE, "--") if is_claim else (GREY, "-")
        arrow = {"arrowstyle": "-|>", "color": color, "linestyle": dashes}
        arrow |= {"patchA": boxes[a].get_bbox_patch(), "patchB": boxes[b].get_bbox_patch()}
        arrow["connectionstyle"] = f"arc3,rad={bend}"
        ax.annotate(
            "", boxes[b].get_position(), boxes[a].get_position(), arrowprops=arrow, zorder=4
        )


def _size(text: Any) -> Floats:
    """Measure a text in points, with its margin."""
    return text.get_window_extent().size * 72 / text.figure.dpi + MARGIN


def _arrange(
    ax: Any, points: Floats, boxes: list[Any], tags: list[Any], curves: list[Line], may_grow: bool
) -> None:
    """Move the texts apart. If they then lack room, enlarge the figure, or else shrink them."""
    room = ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi
    found = place(points, np.array(list(map(_size, boxes))), curves, room)
    excess = np.maximum((found.high - found.low) / room, 1)
    if may_grow:
        inches = ax.figure.get_size_inches()
        ax.figure.set_size_inches(grown := np.minimum(inches * excess, MAX_INCHES))
        excess *= inches / grown
    for text, center in zip(boxes + tags, [*found.nodes, *found.labels], strict=True):
        if center is None:
            text.remove()
        else:
            text.set(position=center, fontsize=text.get_fontsize() / excess.max())
    (left, bottom), (right, top) = found.low, found.high
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()


def _lay_out(nodes: list[Any], lines: Iterable[tuple[Any, Any, bool]]) -> Floats:
    """Place nodes about as far apart as they are in the graph, and wider than high."""
    n, number = len(nodes), {node: at for at, node in enumerate(nodes)}
    lengths = np.zeros((n, n))
    for a, b, is_claim in lines:
        lengths[number[a], number[b]] = 1.7 if is_claim else lengths[number[a], number[b]] or 1
    wanted = shortest_path(lengths, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    weights = (1 - np.eye(n)) / np.maximum(wanted, 1) ** 2
    points = np.random.default_rng(0).normal(size=(n, 2))
    for _ in range(LAYOUT_STEPS if n > 1 else 0):  # stress majorisation
        apart = points[:, None] - points
        distances = np.linalg.norm(apart, axis=2)[..., None] + 1e-9
        pulls = weights[..., None] * (points + wanted[..., None] * apart / distances)
        points = (points + pulls.sum(axis=1) / weights.sum(axis=1)[:, None]) / 2
    points -= points.mean(axis=0)
    return points @ np.linalg.svd(points)[2].T * [1.4, 1]
