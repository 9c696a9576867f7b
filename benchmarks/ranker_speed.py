"""The ranker on one thread and on two, and PyKEEN's ComplEx given the same wall time."""

import argparse
import time
from typing import Any

import numpy as np
import torch
from pykeen.models import ComplEx
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory
from sklearn.utils import Bunch

from benchmarks.common import load, resumable, show, timed, warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer


class OutOfTime(Exception):
    pass


class Deadline(TrainingCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.end = time.perf_counter() + seconds

    def post_batch(self, **kwargs: Any) -> None:
        if time.perf_counter() > self.end:
            raise OutOfTime


class Embeddings:
    """ComplEx that trains until a deadline, on sampled negatives.

    `EmbeddingModel` takes a softmax over all entities, and would not finish one epoch in the time.
    """

    def __init__(self, data: Bunch, seconds: float) -> None:
        torch.set_num_threads(2)
        self.entities = {label: code for code, label in enumerate(data.facts.entities)}
        self.relations = {label: code for code, label in enumerate(data.facts.relations)}
        coded = [(self.entities[h], self.relations[r], self.entities[t]) for h, r, t in data.train]
        triples = CoreTriplesFactory(torch.tensor(coded), len(self.entities), len(self.relations))
        self.model = ComplEx(
            triples_factory=triples,
            embedding_dim=64,
            entity_initializer="xavier_normal",
            loss="crossentropy",
            regularizer_kwargs={"weight": 0.0},
            random_seed=0,
        )
        loop = SLCWATrainingLoop(
            model=self.model,
            triples_factory=triples,
            optimizer="adam",
            optimizer_kwargs={"lr": 0.01},
            negative_sampler_kwargs={"num_negs_per_pos": 8},
            automatic_memory_optimization=False,
        )
        try:
            loop.train(triples, 10**6, batch_size=4096, callbacks=Deadline(seconds), use_tqdm=False)
        except OutOfTime:
            self.model.eval()

    @torch.inference_mode()
    def score_candidates(self, patterns: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        # ComplEx is bilinear, so one product scores all entities, much faster than `predict_t`.
        entities = self.model.entity_representations[0]()
        relations = self.model.relation_representations[0]()
        queries = [
            entities[self.entities[h]] * relations[self.relations[r]]
            if t is ...
            else entities[self.entities[t]] * relations[self.relations[r]].conj()
            for h, r, t in patterns
        ]
        asked = entities[[self.entities[label] for label in candidates]]
        left, right = (torch.view_as_real(x).flatten(1) for x in (torch.stack(queries), asked))
        return (left @ right.T).numpy()


def measure(name: str) -> list[dict[str, Any]]:
    warm_up()
    data, rows = load(name), []
    scorer = KBCompletionScorer(data.facts)

    def add(title: str, model: Any, fit_seconds: float) -> None:
        mrr, seconds = timed(scorer, model, data.test)
        rate = 2 * len(data.test) / seconds
        rows.append(
            {"model": title, "mrr": mrr, "fit s": fit_seconds, "rank s": seconds, "ranks/s": rate}
        )

    for n_jobs in (1, 2):
        ranker = GaifmanRanker(n_jobs=n_jobs, random_state=0)
        add(f"ranker, {n_jobs} thread(s)", *timed(ranker.fit, data.train))
    add("ComplEx, 2 threads", *timed(Embeddings, data, rows[1]["fit s"] + rows[1]["rank s"]))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["wn18rr"])
    for name in parser.parse_args().names:
        rows = resumable(f"ranker-speed-{name}", measure, name)
        one, two = (row["fit s"] + row["rank s"] for row in rows[:2])
        print(f"{name}: two threads are {one / two:.2f} times as fast as one")
        show(rows)


if __name__ == "__main__":
    main()
