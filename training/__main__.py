"""Rebuild the shipped weights. Each finished step is kept, so an interrupted run resumes."""

import argparse
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import torch

from skgaifman._models.ranking._quality import measure_ranks
from skgaifman._models.ranking._reranker import Reranker
from skgaifman._models.ranking._shipped import WEIGHTS, Shipped, load_shipped
from skgaifman.evidence.groups._structure import KINDS
from training import duplicates
from training.blend import START, fit_blend
from training.collect import GraphLists, collect, read
from training.fact_net import train_fact_net
from training.facts import collect_facts, read_facts
from training.nets import train_reranker

SHORTLIST = 200
#: The blend is learned from longer shortlists, of every so many graphs.
LONG_SHORTLIST, BLEND_STEP = 1000, 6


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/training"), help="for the steps")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument(
        "--leave-out",
        nargs="*",
        default=[],
        help="Train without the families whose names begin so, and only report on them.",
    )
    parser.add_argument(
        "--keep-rerankers", action="store_true", help="Train only the nets of probabilities."
    )
    options = parser.parse_args(arguments)
    folder, seed = options.folder / str(options.seed), options.seed
    torch.set_num_threads(1)  # its sums depend on the number

    if options.keep_rerankers:
        blend, rerankers, _ = load_shipped()
    else:
        if not (path := folder / "blend.json").exists():
            collect(folder / "long", START, LONG_SHORTLIST, BLEND_STEP, seed, options.jobs)
            path.write_text(json.dumps(fit_blend(list(read(folder / "long", "binary")))))
        blend, rerankers = json.loads(path.read_text()), {}
        collect(folder / "lists", blend, SHORTLIST, 1, seed, options.jobs)
        if left := tuple(options.leave_out):
            graphs = list(read(folder / "lists", "binary"))
            reranker = train_reranker([g for g in graphs if not g.family.startswith(left)], seed)
            print(report([g for g in graphs if g.family.startswith(left)], reranker))
            return
        for kind in KINDS:
            graphs = list(read(folder / "lists", kind))
            if not (path := folder / f"{kind}.joblib").exists():
                joblib.dump(train_reranker(graphs, seed), path)
            rerankers[kind] = joblib.load(path)
            print(kind, report(graphs, rerankers[kind]), sep="\n")

    collect_facts(folder / "facts", blend, rerankers, seed, options.jobs)
    facts = [part for _, parts in read_facts(folder / "facts") for part in parts]
    fact_nets = {
        kind: train_fact_net([part for part in facts if part.kind == kind], reranker, seed)
        for kind, reranker in rerankers.items()
    }
    Shipped(blend, rerankers, fact_nets).write(options.output)
    if options.output == WEIGHTS and not options.keep_rerankers:
        duplicates.train(seed)


def report(graphs: list[GraphLists], reranker: Reranker) -> str:
    """Tabulate, by family, the share of answers shortlisted and their MRR among those."""
    rows = []
    for graph in (graph for graph in graphs if len(graph.answered.roles)):
        lists = graph.answered._replace(inputs=graph.answered.inputs.astype(np.float32))
        blends = lists.inputs[..., graph.columns.index("log(blend)")]
        scores = reranker.reading(graph.columns).score_lists(lists, graph.columns)
        n = np.maximum(lists.targets[lists.targets > 0], 1).sum()
        mrrs = [measure_ranks(lists, some)[1][:, 0].sum() / n for some in (blends, scores)]
        rows.append((graph.family, graph.recall, *mrrs))
    table = pd.DataFrame(rows, columns=["family", "shortlisted", "blend", "reranker"])
    means = table.groupby("family").mean()
    return pd.concat([means, means.mean().to_frame("mean").T]).round(4).to_string()


if __name__ == "__main__":
    main()
