"""The ranker's MRR and CPU seconds, as ratios to those of the last release."""

import argparse
import json
import warnings
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.common import (
    RELEASE,
    ROOT,
    call_in,
    checkout_of,
    cpu_timed,
    folder,
    load,
    read_parts,
    regions_found,
    resumable,
    seeded_sample,
    show_ratios,
    warm_up,
)
from skgaifman import GaifmanRanker, KBCompletionScorer

RELATION_FIRST = "fb-auto", "jf17k"


def measure(name: str, part: str, n_facts: int | None, params: str, seed: int) -> dict[str, Any]:
    """Fit on a set's training facts, and rank a part of it, or of its twin with new entities."""
    warnings.simplefilter("ignore")
    data = read_parts(name, relation_first=True) if name in RELATION_FIRST else load(name)
    warm_up()
    model, fit = cpu_timed(GaifmanRanker(random_state=seed, **json.loads(params)).fit, data.train)
    if folder(f"{name}_ind").exists():
        data = load(f"{name}_ind")
        model = model.with_facts(data.train)
    is_countries = name.startswith("countries")
    scorer = regions_found if is_countries else KBCompletionScorer(data.facts)
    score, query = cpu_timed(scorer, model, seeded_sample(data[part], n_facts))
    return {"AUC-PR" if is_countries else "MRR": score, "fit s": fit, "query s": query}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="folders of the data home, such as umls")
    parser.add_argument("--checkout", type=checkout_of, default=RELEASE, help="a folder or commit")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--facts", type=int, help="rank a seeded sample of so many facts")
    parser.add_argument("--seeds", type=int, default=1, help="how many")
    parser.add_argument("--params", default="{}", help="the ranker's, as JSON")
    options = parser.parse_args(arguments)
    for name in options.sets:
        case, found = (name, options.part, options.facts, options.params), {}
        title = "-".join("".join(filter(str.isalnum, str(word))) for word in case)
        for label, checkout in (("release", options.checkout), ("here", ROOT)):
            run = partial(call_in, checkout, "benchmarks.against_release", "measure", *case)
            found[label] = pd.DataFrame(
                resumable(f"release-{title}-{seed}", run, seed, apart=False, of=checkout)
                for seed in range(options.seeds)
            ).mean()
        show_ratios(name, found)


if __name__ == "__main__":
    main()
