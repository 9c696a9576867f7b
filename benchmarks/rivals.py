"""The ranker beside PyKEEN's ComplEx, which trains for the CPU seconds that the ranker's fit took.

python -m benchmarks.rivals [SET...]
"""

import time
from collections.abc import Callable
from typing import Any

from benchmarks.common import cpu_timed, load, run_cases, seeded_sample, warm_up
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase
from skgaifman.baselines import EmbeddingModel

N_FACTS = 1000


class TimedEmbedding(EmbeddingModel):
    """Stops ``seconds`` after its first step, so imports and setting up are free."""

    seconds: float

    def _learn(self, facts: KnowledgeBase) -> None:
        try:
            super()._learn(facts)
        except TimeoutError as stopped:
            self.model_ = stopped.args[0].eval()

    def _penalty(self, facts: KnowledgeBase) -> Callable[[Any], Any]:
        first = {}

        def stop_in_time(model: Any) -> float:
            if (now := time.process_time()) - first.setdefault("step", now) > self.seconds:
                raise TimeoutError(model)
            return 0.0

        return stop_in_time


def measure(name: str) -> dict[str, float]:
    data, found = load(name), {}
    scorer, test = KBCompletionScorer(data.facts), seeded_sample(data.test, N_FACTS)
    warm_up()
    ranker, found["fit s"] = cpu_timed(GaifmanRanker(random_state=0).fit, data.train)
    rival = TimedEmbedding(dimension=64, lr=0.05, batch_size=512, random_state=0)
    rival.seconds = found["fit s"]
    for label, model in (("ranker", ranker), ("ComplEx", rival.fit(data.train))):
        found[f"{label} MRR"], found[f"{label} rank s"] = cpu_timed(scorer, model, test)
    return found


if __name__ == "__main__":
    run_cases("rivals", {name: (measure, name) for name in ("wn18rr", "fb15k-237")}, apart=False)
