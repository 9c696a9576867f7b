"""Wide facts, separate test graphs, confidences, types and numbers, formulas and their speed.

    python -m benchmarks.first_order [CASE...]

PART=valid scores the validation sets, on which all choices were made.
"""

import os
import time

import numpy as np

from benchmarks.common import (
    METRICS,
    folder,
    load,
    peak_gb,
    read_parts,
    regions_found,
    run_cases,
    timed,
)
from examples import advisors, entity_resolution, faculty_pages, two_hop_query
from skgaifman import GaifmanRanker, GaifmanTransformer, KBCompletionScorer, KnowledgeBase
from skgaifman.features import Formulas
from skgaifman.features.sampling._neighborhoods import sample
from skgaifman.io import read_attributes, read_types
from skgaifman.logic import parse
from tests.logic import plain

PART = os.environ.get("PART", "test")


def rank(train: KnowledgeBase, test: KnowledgeBase, facts: KnowledgeBase) -> dict:
    model, fit_seconds = timed(GaifmanRanker(n_jobs=-1, random_state=0).fit, train)
    scores, seconds = timed(KBCompletionScorer(facts, metric=METRICS[:3]), model, test)
    return {**scores, "fit s": fit_seconds, "rank s": seconds, "peak GB": peak_gb()}


def wide(name: str) -> dict:
    data = read_parts(name, relation_first=True)
    return rank(data.train, data[PART], data.facts)


def countries(name: str) -> dict:
    data = load(name)
    models = (GaifmanRanker(n_jobs=-1, random_state=seed).fit(data.train) for seed in range(5))
    found = [regions_found(model, data[PART]) for model in models]
    return {"AUC-PR, mean of 5 seeds": np.mean(found), "least": min(found)}


def confidences(are_used: bool) -> dict:
    data = read_parts("nl27k", columns=["head", "relation", "tail", "confidence"])
    train = data.train if are_used else KnowledgeBase(np.asarray(data.train))
    return rank(train, data[PART][data[PART].confidence > 0.7], data.facts)


def annotations(are_used: bool) -> dict:
    data, home = load("fb15k-237"), folder("fb15k-237")
    types = read_types(home / "entity_types_partial.tsv")
    numbers = read_attributes(home / "numeric_literals.tsv")
    train = KnowledgeBase(data.train, types=types, attributes=numbers) if are_used else data.train
    return rank(train, data[PART], data.facts)


def formula_speed() -> dict:
    """Twenty formulas of up to three variables, over the commonest relations of CoDEx-S."""
    train = load("codex-s").train
    relations, counts = np.unique(np.asarray(train)[:, 1], return_counts=True)
    a, b, c, d = relations[np.argsort(-counts)[:4]]
    shapes = [
        "exists x: {0}(s1, x) & ~{1}(s2, x)",
        "{0}(x, s2) & {1}(x, y)",
        "forall x: {0}(s1, x) -> exists y: {0}(y, x) & y != s1",
        "exists x, y, z: {0}(s1, x) & {0}(y, x) & {1}(y, z) & ({1}(s1, z) | z = s2)",
        "forall x, y: {1}(x, y) -> {1}(y, x) | {0}(x, s2)",
    ]
    texts = [shape.format(*pair) for shape in shapes for pair in ((a, b), (b, c), (c, a), (d, b))]
    model = GaifmanTransformer(k=20, features=[Formulas(texts)], random_state=0).fit(train)
    rows, formulas = np.asarray(train)[:20_000], list(map(parse, texts))
    model.transform(rows[:10])
    compiled, seconds = timed(model.transform, rows)
    ((samples, _),) = sample(model._graph, model._encode(rows[:200]), model._plan)
    samples, start = list(samples), time.perf_counter()
    expected = [[plain.value(formula, *one) for formula in formulas] for one in samples]
    plain_rate = len(samples) / (time.perf_counter() - start)
    np.testing.assert_array_equal(compiled[:200, :20].toarray(), expected)
    rate = len(rows) / seconds
    return {"tuples a second": rate, "plain": plain_rate, "ratio": rate / plain_rate}


if __name__ == "__main__":
    cases = {name: (wide, name) for name in ("fb-auto", "jf17k")}
    cases |= {f"countries_s{n}": (countries, f"countries_s{n}") for n in (1, 2, 3)}
    for name, example in (
        ("uwcse", advisors),
        ("webkb", faculty_pages),
        ("cora_er", entity_resolution),
        ("two-hop", two_hop_query),
    ):
        cases[name] = (example.main,)
    for name, function in (("nl27k", confidences), ("fb15k-237", annotations)):
        cases |= {f"{name}-with": (function, True), f"{name}-without": (function, False)}
    cases["formula-speed"] = (formula_speed,)
    run_cases(f"first-order-{PART}", cases)
