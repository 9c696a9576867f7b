"""Write the sample files that the format lacks: ``python -m tests.persistence.make_models``.

A file that exists is never written again.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from skgaifman import (
    Constraints,
    GaifmanClassifier,
    GaifmanRanker,
    GaifmanRegressor,
    GaifmanTransformer,
    KnowledgeBase,
    Program,
    ProgramLearner,
    SentenceEncoder,
    add_negatives,
    features,
    save,
)
from skgaifman._models.persistence._model_file import VERSION
from skgaifman.baselines import path_ranking
from skgaifman.nn import GaifmanNet, ListwiseNet

FOLDER = Path(__file__).parent / "models"
ROWS = [
    ("c0", "child_of", "p0"),
    ("c1", "child_of", "p2"),
    ("c0", "minor"),
    ("p0", "gave", "c0", 7),
    ("new", "child_of", "p1"),
]
PARENTS = [f"p{i}" for i in range(30)]


def graph():
    facts = [(f"p{i}", "parent_of", f"c{i}") for i in range(30)]
    for i in range(1, 30):
        facts += [(f"c{i}", "child_of", f"p{i}"), (f"c{i}", "minor"), (f"p{i}", "gave", f"c{i}", 7)]
    types = {f"{kind[0]}{i}": kind for kind in ("parent", "child") for i in range(30)}
    ages = {name: {"age": int(name[1:]) + 25 * (name[0] == "p")} for name in types}
    return KnowledgeBase(
        facts,
        confidence=np.linspace(0.8, 1, len(facts)),
        types=types,
        attributes=ages,
        texts={"p0": "the first parent"},
        false=[("c5", "child_of", "p6")],
    )


def dated_graph():
    days = np.datetime64("2020-01-01") + np.arange(50) // 5
    visits = [(f"c{i % 7}", "visits", f"p{i % 7}") for i in range(50)]
    return graph() | KnowledgeBase(visits, times=days)


def fitted_models():
    facts, constraints = graph(), Constraints({"child_of": ("child", "parent")}, ["child_of"])
    families = [
        getattr(features, name)()
        for name in features.__all__
        if name.endswith(("Features", "Paths", "Properties", "Relations"))
        and name != "PathFeatures"
    ]
    families += [features.Aggregations(["parent_of"]), "exists x: gave(s1, x, '7')"]
    pipeline = make_pipeline(
        GaifmanTransformer(features="paper", cross_relation=True, random_state=0),
        LogisticRegression(),
    )
    walks = path_ranking(binary=True, random_state=0)
    return {
        "ranker": GaifmanRanker(
            ListwiseNet(module__hidden_units=(8,)),
            constraints=constraints,
            extra_models=[walks],
            n_validation=5,
            random_state=0,
        ).fit(facts),
        "informed": GaifmanRanker(
            text=SentenceEncoder(),
            program=Program("child_of(C, P) :- gave(P, C, _)."),
            random_state=0,
        )
        .fit(facts)
        .with_feedback([("c1", "child_of", "p3")], [0]),
        "classifier": GaifmanClassifier(
            GaifmanNet(module__hidden_units=(4,), max_epochs=20), features=families, random_state=0
        ).fit(facts),
        "pipeline": pipeline.fit(*add_negatives(facts, random_state=0)),
        "forecaster": GaifmanRanker(tune=False, random_state=0).fit(dated_graph()),
        "learned": GaifmanClassifier(LogisticRegression(), random_state=0).fit(facts),
    }


def entity_models():
    """A regressor, whose features include chains of typed neighbours, and a classifier."""
    facts = graph() | [
        (f"p{i}", "knows", f"p{i * i % 30}") for i in range(2, 30) if i * i % 30 != i
    ]
    facts |= [(f"p{i}", "lives_in", ["east", "west"][i % 4 > 0]) for i in range(30)]
    facts = KnowledgeBase(facts, types={f"p{i}": "odd" for i in range(1, 30, 2)})
    options = {"background": facts, "entities": [0], "random_state": 0}
    y = np.arange(30) ** 2 % 30 % 2 + np.arange(30) % 7
    return {
        "regressor": GaifmanRegressor(Ridge(), features=features.PathFeatures(2), **options).fit(
            PARENTS, y
        ),
        "entities": GaifmanClassifier(**options).fit(PARENTS[:2], [0, 1]),
    }


if __name__ == "__main__":
    (folder := FOLDER / f"v{VERSION}").mkdir(parents=True, exist_ok=True)
    listed = folder / "scores.json"
    scores = json.loads(listed.read_text()) if listed.exists() else {}
    pairs = [(f"c{i}", f"p{j}") for i in range(9) for j in range(9)]
    learner = ProgramLearner("heir", background=graph(), random_state=0)
    learner.fit(pairs, [c[1:] == p[1:] for c, p in pairs])
    for name, model in (fitted_models() | {"learner": learner}).items():
        if not (path := folder / f"{name}.gaifman").exists():
            save(model, path)
            if model is not learner:
                scores[name] = model.predict_proba(ROWS)[:, 1].tolist()
    for name, model in entity_models().items():
        if not (path := folder / f"{name}.gaifman").exists():
            save(model, path)
            scores[name] = getattr(model, "predict_proba", model.predict)(PARENTS[:5]).tolist()
    listed.write_text(json.dumps(scores, indent=1) + "\n")
