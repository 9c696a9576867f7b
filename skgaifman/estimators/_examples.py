"""The base model's training lists, from facts that the evidence has not seen."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skgaifman._arrays import groups
from skgaifman._parallel import run_tasks
from skgaifman._types import Floats, Ints
from skgaifman.evidence._columns import as_inputs
from skgaifman.evidence._queries import VACANT
from skgaifman.evidence._settings import Settings
from skgaifman.evidence._witness import Witness
from skgaifman.kb._graph import Graph

#: Candidates kept of one shortlist: its answers, its top, and a reweighted sample of the rest.
LIST_LENGTH = 48
MAX_RIGHT = 12
N_TOP = 20
#: Queries in one task.
TASK_QUERIES = 32


class Examples(NamedTuple):
    """Lists of candidates, as `ListwiseNet.fit_lists` takes them."""

    inputs: Floats  # by list, place and column
    roles: Ints
    targets: Floats  # by list and place: a weight, which is negative for a wrong candidate


def stack(parts: list[Examples]) -> Examples:
    """Join examples, and empty ``parts`` on the way so that they are not held twice."""
    n_lists = sum(len(part.roles) for part in parts)
    arrays: list[Any] = [np.empty((n_lists, *like.shape[1:]), like.dtype) for like in parts[0]]
    whole = Examples(*arrays)
    while parts:
        part = parts.pop()
        for into, array in zip(whole, part, strict=True):
            into[n_lists - len(array) : n_lists] = array
        n_lists -= len(part.roles)
    return whole


def unlinked(graph: Graph, facts: Ints) -> Ints:
    """Return those binary facts whose two entities share no other fact. Self-loops count."""
    index = graph.index
    n_links = np.diff(index.link_offsets)
    alone = np.zeros(len(index.arguments), dtype=bool)
    alone[index.link_facts[index.link_offsets[:-1][n_links == 1]]] = True
    return facts[alone[facts] | (index.arguments[facts, 0] == index.arguments[facts, 1])]


def hold_out(facts: Ints, settings: Settings, rng: np.random.Generator) -> list[Ints]:
    """Choose some of ``facts`` for each round, and each one once before any twice."""
    size = min(settings.round_size, len(facts))
    order = np.resize(rng.permutation(facts), (settings.n_rounds, size))
    return list(np.sort(order, axis=1))


def collect_examples(
    witnesses: dict[int, Witness],
    roles: Ints,
    pairs: Ints,
    size: int,
    seed: int,
    n_jobs: int | None,
    progress: str | None,
) -> list[Examples]:
    """Shortlist both queries of each held-out fact, given as its forward role and its pair."""
    tasks = [
        (witnesses[role], part, size, seed)
        for role, part in _queries(np.append(roles, roles + 1), np.vstack([pairs, pairs[:, ::-1]]))
    ]
    return run_tasks(_collect, tasks, n_jobs, progress)


def _queries(roles: Ints, pairs: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each role with its pairs, ``TASK_QUERIES`` sources at a time."""
    for role, at in groups(roles):
        sources = np.unique(pairs[at, 0], return_inverse=True)[1]
        for _, part in groups(sources // TASK_QUERIES):
            yield role, pairs[at[part]]


def _collect(witness: Witness, pairs: Ints, size: int, seed: int) -> Examples:
    role = witness.context.role
    sources, query = np.unique(pairs[:, 0], return_inverse=True)
    lists = witness.shortlist(sources, size)
    n_codes = len(witness.context.graph.degrees) + 1
    listed = np.arange(len(sources))[:, None] * n_codes + lists.entities
    right = np.isin(listed, query * n_codes + pairs[:, 1])
    wrong = ~right & (lists.entities != VACANT)
    rng = np.random.default_rng([seed, role, sources[0]])
    places, targets = _subsample(right, wrong, rng)
    useful = np.flatnonzero(right.any(axis=1) & wrong.any(axis=1))
    inputs = as_inputs(lists.evidence[useful[:, None], places[useful]])
    return Examples(inputs, np.full(len(useful), role), targets[useful])


def _subsample(
    right: np.ndarray, wrong: np.ndarray, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Keep ``LIST_LENGTH`` places of each list, weighted to stand for all of its candidates."""
    luck = rng.random(right.shape)
    chosen = right & (np.where(right, luck, 1).argsort(axis=1).argsort(axis=1) < MAX_RIGHT)
    top = wrong & (wrong.cumsum(axis=1) <= N_TOP)
    rest = wrong & ~top
    places = np.select([chosen, top, rest], [-2, -1, luck], 2).argsort(axis=1, kind="stable")
    places = places[:, :LIST_LENGTH]
    targets = np.zeros(places.shape, dtype=np.float32)
    for sign, whole, kind in ((1, right, chosen), (-1, top, top), (-1, rest, rest)):
        kept = np.take_along_axis(kind, places, axis=1)
        targets += sign * kept * (whole.sum(axis=1) / np.maximum(kept.sum(axis=1), 1))[:, None]
    return places, targets
