"""The ranker's MRR and CPU seconds, here and in another checkout of the package, in one run."""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

from benchmarks.common import (
    ROOT,
    call_in,
    cpu_timed,
    fingerprint,
    load,
    read_parts,
    resumable,
    seeded_sample,
    show,
    warm_up,
)
from skgaifman import GaifmanRanker, KBCompletionScorer

RELATION_FIRST = "fb-auto", "jf17k"


def measure(name: str, part: str, n_facts: int | None, seed: int, params: str) -> dict[str, Any]:
    """Fit on a set's training facts, and rank a part."""
    warnings.simplefilter("ignore")
    data = read_parts(name, relation_first=True) if name in RELATION_FIRST else load(name)
    warm_up()
    model, fit = cpu_timed(GaifmanRanker(random_state=seed, **json.loads(params)).fit, data.train)
    asked = seeded_sample(data[part], n_facts)
    mrr, query = cpu_timed(KBCompletionScorer(data.facts), model, asked)
    return {"MRR": mrr, "fit": fit, "query": query}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("sets", nargs="+", help="folders of the data home, such as umls")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--facts", type=int, help="rank a seeded sample of so many facts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--params", default="{}", help="the ranker's, as JSON")
    options = parser.parse_args(arguments)
    for name in options.sets:
        case, rows = (name, options.part, options.facts, options.seed, options.params), []
        title = "-".join("".join(filter(str.isalnum, str(word))) for word in case)
        for label, checkout in (("other", options.checkout), ("here", ROOT)):
            call = checkout, "benchmarks.against_release", "measure", *case
            found = resumable(f"{fingerprint(checkout)}/mrr-{title}", call_in, *call, apart=False)
            rows.append({"set": name, "checkout": label} | found)
        show(rows)


if __name__ == "__main__":
    main()
