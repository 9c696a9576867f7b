"""Turning each graph of the corpus into lists of candidates, kept on disk."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from skgaifman._graph import Graph, table_of
from skgaifman._models.ranking._lists import Fold, RankingLists, collect_answered, stack
from skgaifman._models.ranking._rounds import FitConfig, fit_evidence
from skgaifman._utils.files import replacing
from skgaifman.evidence import text_groups
from skgaifman.evidence.structure._settings import choose_settings
from training.corpus import FAMILIES, make, with_answers

#: Hidden facts whose queries are asked, for each list that is kept.
ASKED_PER_LIST = 2


class GraphLists(NamedTuple):
    """The lists of one kind of relation in one graph."""

    family: str
    columns: tuple[str, ...]
    answered: RankingLists
    recall: float  # the share of the hidden answers that were shortlisted


def collect(
    folder: Path, blend: dict[str, float], shortlist: int, step: int, seed: int, n_jobs: int
) -> None:
    """Write the lists of every ``step``-th graph of each family, unless they are there.

    Only the whole corpus gets texts: a part of it serves the blend, which reads none.
    """
    folder.mkdir(parents=True, exist_ok=True)
    paths = [
        folder / f"{name}.{number}.npz"
        for name, family in FAMILIES.items()
        for number in range(0, family.n_graphs, step)
        if step == 1 or family.text[0] < 1
    ]
    calls = [
        delayed(_write)(path, blend, shortlist, step, seed) for path in paths if not path.exists()
    ]
    Parallel(n_jobs, verbose=1)(calls)


def _write(path: Path, blend: dict[str, float], shortlist: int, step: int, seed: int) -> None:
    family = FAMILIES[title := path.name.split(".")[0]]
    rng = np.random.default_rng([seed, zlib.crc32(path.stem.encode())])
    text = (example := make(title, rng)).text
    kb, hidden = with_answers(example, family, rng)
    graph, facts, arrays = Graph(table_of(kb).with_described_entities()), np.arange(len(kb)), {}
    settings = choose_settings(
        graph.without(hidden), facts[len(hidden) :] - len(hidden), None, blend
    )
    config = FitConfig(settings, shortlist, [], int(rng.integers(2**31 - 1)))
    config = config._replace(text_groups=text_groups(step == 1 and text))
    fold = Fold(fit_evidence(graph, facts, hidden, config, ""), graph, shortlist, None)
    n_asked = family.max_lists // 2 if family.sizes is None else ASKED_PER_LIST * family.max_lists
    asked = np.sort(rng.permutation(hidden)[:n_asked])
    answered = collect_answered(fold, asked, None)
    for kind in {kind for kind, _ in answered}:
        arity = {"unary": 1, "binary": 2, "wide": 3}[kind]
        arities = graph.schema.arities[graph.facts.relations[asked]]
        own = stack([part for k, part in answered if k == kind])
        recall = np.maximum(own.targets, 0).sum() / arities[np.minimum(arities, 3) == arity].sum()
        own = own.take(np.sort(rng.permutation(len(own.roles))[: family.max_lists]))
        own = own._replace(inputs=own.inputs.astype(np.float16), facts=own.facts.astype(np.int32))
        named = own._asdict() | {"columns": fold.evidence.columns(arity), "recall": recall}
        arrays |= {f"{kind}/{name}": array for name, array in named.items()}
    with replacing(path) as file:
        np.savez(file, **arrays)


def read(folder: Path, kind: str) -> Iterator[GraphLists]:
    """Yield the lists of each graph that has relations of a kind."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            if f"{kind}/columns" in file:
                lists = RankingLists(*(file[f"{kind}/{part}"] for part in RankingLists._fields))
                columns, recall = tuple(file[f"{kind}/columns"].tolist()), file[f"{kind}/recall"]
                yield GraphLists(path.name.split(".")[0], columns, lists, float(recall))
