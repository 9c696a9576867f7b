"""Every method on one split of each set, under one scorer.

    python -m benchmarks.baselines [SET[-METHOD]...]

PART=valid scores the validation sets, on which all choices were made.
"""

import os

import torch
from threadpoolctl import threadpool_limits

from benchmarks.common import load, run_cases, warm_up
from skgaifman import GaifmanRanker
from skgaifman.baselines import METHODS, EmbeddingModel, compare

PART = os.environ.get("PART", "test")
#: What takes minutes at most on the large sets.
AFFORDABLE = ["rules", "popularity", "adamic_adar", "universal_schema"]
#: A seeded sample of the test facts is ranked, since some methods score each candidate alone.
N_RANKED = 1000
#: Does a better partner help more? This one trains three times as long on CoDEx-S.
LONGER = {"longer": GaifmanRanker(extra_models=[EmbeddingModel(max_epochs=30)], random_state=0)}


def measure(name: str, method: str) -> dict:
    warm_up()
    data = load(name)
    # Some methods cannot use a second thread, so none gets one.
    torch.set_num_threads(1)
    methods = LONGER if method in LONGER else [method]
    with threadpool_limits(1):
        table = compare(data.train, data[PART], methods, known_facts=data.facts, max_facts=N_RANKED)
    return table.drop(columns="method").iloc[0].to_dict()


if __name__ == "__main__":
    methods = [method for method in METHODS if method != "adversarial_sets"]  # no rules: ComplEx
    pairs = [(name, method) for name in ("umls", "kinships", "codex-s") for method in methods]
    pairs += [(name, method) for name in ("wn18rr", "fb15k-237") for method in AFFORDABLE]
    pairs += [("codex-s", "longer")]
    cases = {"-".join(pair): (measure, *pair) for pair in pairs}
    run_cases(f"baselines-{PART}", cases, apart=False)
