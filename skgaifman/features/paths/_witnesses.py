"""The facts behind one value of one row."""

import numpy as np

from skgaifman._utils.types import Fact, Floats, Labels
from skgaifman.features.paths._blocks import OF_NODES, OF_NUMBERS, OF_PAIRS, Block
from skgaifman.features.paths._network import NO_FACT, Nodes
from skgaifman.features.paths._statistics import N_FOLDS, in_window, meetings
from skgaifman.features.paths._substructures import Substructures
from skgaifman.features.paths._walker import Reach, Walker

#: Walks that are shown for one value.
N_WALKS = 3


def find_witnesses(walker: Walker, block: Block, nodes: Nodes, attributes: Labels) -> list[Fact]:
    """Return the facts of the latest, then the likeliest, walks that count in a block's one column.

    The walker has one row. An attribute is given as ``(entity, attribute, value)``.
    """
    levels = [walker.reach(block.place, block.path[:n]) for n in range(len(block.path) + 1)]
    if block.statistic == "chain":
        found = Substructures.of(walker, block)
        colours = found.chains(walker, block)[1]
        levels += found.levels[1 : block.length * len(block.loop) + 1]
        order = np.flatnonzero((colours == block.items[0]).all(axis=1))
    elif block.statistic == "ring":
        found = Substructures.of(walker, block)
        levels += [*found.levels[1 : block.length * len(block.loop)], found.closing(block.length)]
        order = np.arange(len(levels[-1].rows))[:1]
    else:
        order = _best_entries(walker, levels[-1], block)
    facts: list[Fact] = []
    for entry in order[:N_WALKS]:
        facts += _walk(walker, levels, entry, nodes)
        node = levels[-1].walks.nodes[entry]
        if block.statistic in OF_PAIRS:
            place, path = block.other
            other = [walker.reach(place, path[:n]) for n in range(len(path) + 1)]
            facts += _walk(walker, other, int(np.argmax(other[-1].walks.nodes == node)), nodes)
        if block.statistic in OF_NUMBERS and block.statistic != "missing":
            label, name = nodes.labels[node], attributes[block.items[0]]
            value = nodes.table.annotations.attributes.numbers([label], [name])[0, 0]
            facts.append((label, name, float(value)))
    return list(dict.fromkeys(facts))


def _best_entries(walker: Walker, reach: Reach, block: Block) -> np.ndarray:
    walks, statistic = reach.walks, block.statistic
    weights, first = in_window(reach, block, walks.masses), walks.ages
    if statistic in OF_NODES:
        weights = weights * (walks.nodes == block.items[0])
    elif statistic in OF_PAIRS:
        weights = meetings(walker, reach, block)
    elif statistic in OF_NUMBERS:
        values = _seen_values(walker, reach, block)
        weights = weights * (np.isnan(values) == (statistic == "missing"))
        first = {"min": values, "max": -values}.get(statistic, first)
    elif statistic.startswith("label"):
        labels = walker.network.labels[block.place][walks.nodes]
        width = labels.shape[1] // N_FOLDS
        column = block.items[0] if statistic == "label share" else width - 1
        columns = [
            fold * width + column for fold in range(N_FOLDS) if fold != walker.starts.folds[0]
        ]
        weights = weights * (labels[:, columns].getnnz(axis=1) > 0)
    order = np.lexsort((-weights, -first if statistic == "since first" else first))
    return order[weights[order] > 0]


def _seen_values(walker: Walker, reach: Reach, block: Block) -> Floats:
    """Tally each entry as a row of its own, so that it sees just what its row does."""
    n = len(reach.rows)
    alone = Walker(walker.network, walker.spans, walker.starts.take(np.zeros(n, np.int64)))
    tally = alone.tally(Reach(reach.walks._replace(offsets=np.arange(n + 1))), block.items)
    with np.errstate(invalid="ignore"):
        return tally.sums[:, -1, 0] / tally.counts[:, -1, 0]


def _walk(walker: Walker, levels: list[Reach], entry: int, nodes: Nodes) -> list[Fact]:
    facts: list[Fact] = []
    for before, level in zip(levels[-2::-1], levels[:0:-1], strict=True):
        node, link, entry = (
            getattr(level.walks, own)[entry] for own in ("nodes", "links", "parents")
        )
        if (row := walker.network.links.facts[link]) == NO_FACT:
            facts.append((nodes.labels[before.walks.nodes[entry]], "type", nodes.labels[node]))
        else:
            facts += nodes.table.to_facts(np.array([row]))
    return facts[::-1]
