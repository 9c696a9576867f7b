"""How far each path of a trie predicts one role."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, expit

from skgaifman._graph import Adjacency, group_of, place_in
from skgaifman._utils.kernels import inline, kernel, lowest_bit, mix
from skgaifman._utils.sparse_set import SparseSet, allocate_set, claim
from skgaifman._utils.types import Floats, Int, Ints
from skgaifman.evidence.rules._trie import Trie
from skgaifman.evidence.rules._walk import (
    N_BUCKETS,
    WalkBuffer,
    allocate_walks,
    bucket_of,
    is_linked,
    walk,
)

#: Wrong predictions added to every path, so that two lucky ones do not make a sure rule.
SMOOTHING = 5
#: A bucket's confidence starts from its path's, with the weight of this many predictions.
BUCKET_PRIOR = 10
LEARNING_RATE = 0.1
#: So many sources, or this share of them, try all paths. The others walk those that were kept.
MIN_PILOT, PILOT_SHARE = 32, 0.5

_WRONG, _ASKED, _SHOWN = 0, 1, 2
_ANY = N_BUCKETS


class PathRules(NamedTuple):
    """A trie with the confidences of its paths as predictors of one role."""

    trie: Trie
    confidence: Floats  # by node
    forward: Floats  # by node, and the bucket of the chance of arriving
    backward: Floats  # by node, and the bucket of the chance of returning
    apart: Floats  # as `forward`, but by node, whether the arrival is linked, and bucket
    weights: Floats  # likewise: the terms of a log-linear model of all paths together
    support: Floats  # by node: its right predictions, from the sources that were tried
    cases: Floats  # by node: all of those predictions
    adjusted: Floats  # by node: see `adjusted_confidence`

    def only(self, nodes: Ints) -> "PathRules":
        """Keep some paths, and those that they begin with."""
        trie, is_kept = self.trie.only(nodes)
        return PathRules(trie, *(array[is_kept] for array in self[1:]))


class Search(NamedTuple):
    """What makes a path look good by chance."""

    n_met: Ints  # by length: the sequences that mining chose among
    base_rate: float  # how often a guess by popularity alone is right


#: What is counted and learned of one bucket stands together, and so costs one cache miss.
_CELL = np.dtype([(name, np.float32) for name in ("predicted", "right", "weight", "squares")])


class _Tally(NamedTuple):
    """What the walks have found so far."""

    #: By node, linkedness and bucket. A last bucket, ``_ANY``, has the weight of any arrival.
    #: ``squares`` is AdaGrad's sum of squared gradients.
    cells: Any
    back: Floats  # by node and the bucket of the chance of returning: predicted, and right
    gradients: Floats  # work space for one node: by linkedness and bucket


class _Reached(NamedTuple):
    """The entities that one walk reached."""

    slots: SparseSet
    kinds: Ints  # _WRONG, or an answer: _ASKED for, or _SHOWN to the walk
    linked: Ints  # 1 if it shares a fact with the source
    values: Floats  # first the model's score, then the gradient of the loss


def estimate_rules(
    graph: Adjacency,
    trie: Trie,
    role: int,
    sources: Ints,
    search: Search,
    width: int,
    seed: int,
    max_steps: float = np.inf,
) -> PathRules:
    """Estimate each path's confidence by walking it from ``sources``, which all have the role.

    Only the best paths are kept, if all would take more than ``max_steps`` from a usual source.
    """
    pilot, rest = np.split(sources, [max(MIN_PILOT, int(PILOT_SHARE * len(sources)))])
    tally = _tally(graph, trie, role, pilot, width, seed)
    cases, support = tally.back.sum(axis=1).T
    trie, is_kept = trie.only(_affordable(trie, cases, support, max_steps, len(pilot)))
    tally = tally._replace(cells=tally.cells[is_kept], back=tally.back[is_kept])
    if len(rest):
        _tally(graph, trie, role, rest, width, seed, tally, len(pilot))
    right, predicted = (tally.cells[name][..., :_ANY].copy() for name in ("right", "predicted"))
    confidence, forward = _confidences(right.sum(axis=1), predicted.sum(axis=1))
    _, backward = _confidences(tally.back[..., 1], tally.back[..., 0])
    weights = tally.cells["weight"][..., :_ANY] + tally.cells["weight"][..., _ANY:]
    support, cases = right.sum(axis=(1, 2)), predicted.sum(axis=(1, 2))
    n_met = np.cumsum(search.n_met)[trie.lengths]
    adjusted = adjusted_confidence(support, cases, n_met, search.base_rate).astype(np.float32)
    apart = _confidences(right, predicted)[1]
    return PathRules(trie, confidence, forward, backward, apart, weights, support, cases, adjusted)


def _affordable(trie: Trie, cases: Floats, support: Floats, max_steps: float, n_walks: int) -> Ints:
    """Choose the paths that predict most for their cost. A step leaves or reaches an entity."""
    steps = (cases + cases[trie.parents]) / max(n_walks, 1)
    worth = (support + 0.5) ** 2 / (cases + SMOOTHING)  # an untried path may yet be good
    order = np.argsort(-worth / np.sqrt(steps + 1), kind="stable")
    return order[steps[order].cumsum() <= max_steps]


def adjusted_confidence(
    support: Floats, cases: Floats, n_met: Ints | int, base_rate: float
) -> Floats:
    """Return the chance that a rule's next case is right, given how many rules were tried.

    Either the rule is real, with a uniform prior on its confidence, or it is right at the base
    rate. The prior odds of the first are one to ``n_met``. One right case is what made mining meet
    the rule, so it is no evidence between the two.
    """
    right, wrong = np.maximum(support - 1.0, 0), np.maximum(cases - support, 0).astype(np.float64)
    rate = np.clip(base_rate, 1e-9, 0.9)
    by_chance = right * np.log(rate) + wrong * np.log1p(-rate)
    is_real = expit(betaln(right + 1, wrong + 1) - by_chance - np.log(np.maximum(n_met, 1)))
    if_real = (support + 1) / (cases + 2) * (support > 0)
    return is_real * if_real + (1 - is_real) * np.minimum(if_real, rate)


def count_predictions(
    graph: Adjacency, trie: Trie, role: int, sources: Ints, width: int, seed: int
) -> tuple[Floats, Floats]:
    """Return how many answers each path reaches from ``sources``, and how many entities in all."""
    predicted, right = _tally(graph, trie, role, sources, width, seed).back.sum(1, dtype=float).T
    return right, predicted


def _tally(
    graph: Adjacency,
    trie: Trie,
    role: int,
    sources: Ints,
    width: int,
    seed: int,
    tally: _Tally | None = None,
    n_earlier: int = 0,
) -> _Tally:
    """Walk from some sources. They add to the ``tally`` of earlier ones, if there is one."""
    n_nodes, walks = len(trie.roles), allocate_walks(graph, trie, width)
    tally = tally or _Tally(
        cells=np.zeros((n_nodes, 2, _ANY + 1), _CELL),
        back=np.zeros((n_nodes, N_BUCKETS, 2), np.float32),
        gradients=np.zeros((2, _ANY + 1), np.float32),
    )
    slots = allocate_set(len(graph.degrees), len(walks.entities))
    kinds, linked = np.empty((2, len(slots.keys)), np.uint8)
    reached = _Reached(slots, kinds, linked, np.empty(len(slots.keys)))
    first_roles = trie.roles.copy()
    for length in range(2, trie.lengths[-1] + 1):
        first_roles[trie.lengths == length] = first_roles[trie.parents[trie.lengths == length]]
    recursive = first_roles == role
    _learn(graph, trie, recursive, role, sources, n_earlier, width, seed, walks, reached, tally)
    return tally


def _confidences(right: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Turn counts whose last axis is the bucket into confidences over all buckets, and in each."""
    overall = right.sum(axis=-1) / (predicted.sum(axis=-1) + SMOOTHING)
    return overall, (right + BUCKET_PRIOR * overall[..., None]) / (predicted + BUCKET_PRIOR)


@inline
def _count_arrivals(
    graph: Adjacency,
    answers: Int,
    parity: Int,
    recursive: Any,
    walks: WalkBuffer,
    reached: _Reached,
    tally: _Tally,
) -> None:
    """Count each path's right and wrong arrivals, and score each entity with the weights."""
    size = np.int64(graph.sizes[answers])
    stand_for = size / ((size + 1 - parity) // 2)  # each answer asked for stands for this many
    reached.slots.size[0] = 0
    for node in range(1, len(recursive)):
        for arrival in range(walks.starts[node], walks.starts[node + 1]):
            slot, fresh = claim(reached.slots, walks.entities[arrival])
            if fresh:
                place = place_in(graph, answers, walks.entities[arrival])
                reached.kinds[slot] = _WRONG if place < 0 else _ASKED + (place & 1 != parity)
                reached.linked[slot], reached.values[slot] = is_linked(walks, arrival), 0
            linked, kind = reached.linked[slot], reached.kinds[slot]
            out, back = bucket_of(walks.chances[arrival]), bucket_of(walks.returns[arrival])
            cell = tally.cells[node, linked, out]
            reached.values[slot] += cell.weight + tally.cells[node, linked, _ANY].weight
            weight = stand_for * (kind == _ASKED) if recursive[node] and kind != _WRONG else 1.0
            cell.predicted += weight
            tally.back[node, back, 0] += weight
            if kind != _WRONG:
                cell.right += weight
                tally.back[node, back, 1] += weight


@inline
def _turn_to_gradients(reached: _Reached) -> bool:
    """Differentiate the softmax loss of each answer against the wrong entities, if there is one."""
    n, top = reached.slots.size[0], 0.0
    for slot in range(n):
        top = max(top, reached.values[slot])
    rivals, n_asked = np.exp(-top), 0  # one rival of score 0 stands for all that was not reached
    for slot in range(n):
        reached.values[slot] = np.exp(reached.values[slot] - top) + 1e-30
        rivals += reached.values[slot] * (reached.kinds[slot] == _WRONG)
        n_asked += reached.kinds[slot] == _ASKED
    push, scale = 0.0, max(n_asked, 1) ** -0.5
    for slot in range(n):
        if reached.kinds[slot] == _ASKED:
            push += scale / (reached.values[slot] + rivals)
            reached.values[slot] = -scale * rivals / (reached.values[slot] + rivals)
    for slot in range(n):
        if reached.kinds[slot] != _ASKED:
            reached.values[slot] *= push * (reached.kinds[slot] == _WRONG)
    return n_asked > 0


@inline
def _descend(walks: WalkBuffer, reached: _Reached, tally: _Tally) -> None:
    """Take one step on the weights of the buckets that were reached."""
    gradients = tally.gradients
    for node in range(1, len(tally.cells)):
        touched: Any = 0  # a bit for each gradient: 16 for each linkedness
        for arrival in range(walks.starts[node], walks.starts[node + 1]):
            slot = reached.slots.where[walks.entities[arrival]]
            linked, own = reached.linked[slot], bucket_of(walks.chances[arrival])
            gradients[linked, own] += np.float32(reached.values[slot])
            touched |= (1 << np.int64(own) | 1 << _ANY) << 16 * np.int64(linked)
        while touched:
            bit, touched = np.uint64(lowest_bit(touched)), touched & touched - 1
            side, bucket = bit >> np.uint64(4), bit & np.uint64(15)
            gradient, cell = gradients[side, bucket], tally.cells[node, side, bucket]
            gradients[side, _ANY] += gradient  # which comes last, as the sum of the others
            gradients[side, bucket] = 0
            cell.squares += gradient * gradient
            cell.weight -= LEARNING_RATE * gradient / np.sqrt(cell.squares + np.float32(0.1))


@kernel
def _learn(
    graph: Adjacency,
    trie: Trie,
    recursive: Any,
    role: Int,
    sources: Ints,
    n_earlier: Int,
    width: Int,
    seed: Int,
    walks: WalkBuffer,
    reached: _Reached,
    tally: _Tally,
) -> None:
    """Walk from each source and learn from where the paths arrive.

    A path that starts with the role itself could reach an answer by way of that very answer.
    So every other answer is kept from the walk, and such paths are judged on those alone.
    """
    for at in range(n_earlier, n_earlier + len(sources)):
        source, key = np.int64(sources[at - n_earlier]), mix(seed, at)
        answers = group_of(graph, source, role)
        parity = at & 1 if graph.sizes[answers] > 1 else 0
        walk(graph, trie, source, role, width, key, parity, walks)
        _count_arrivals(graph, answers, parity, recursive, walks, reached, tally)
        if _turn_to_gradients(reached):
            _descend(walks, reached, tally)
