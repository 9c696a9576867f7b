"""Predicting any target for entities, with default settings: ``python -m benchmarks.entities``.

The cases "featuretools" need the Python of an environment that has it in ``$FEATURETOOLS_PYTHON``.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

from benchmarks.common import ROOT, cpu_timed, folder, peak_gb, run_cases
from skgaifman import (
    GaifmanClassifier,
    GaifmanRegressor,
    GaifmanTransformer,
    KnowledgeBase,
    read_facts,
)

F1 = {"entities": {"driverId": "drivers"}, "time": "date", "random_state": 0}
FROZEN_AT = "2010-01-01"
ELEMENTS, BONDS = ["C", "N", "O", "S"], ["single", "double"]


def warm_up() -> None:
    """Compile or load the kernels, so that no timing includes that."""
    warnings.simplefilter("ignore")
    facts = KnowledgeBase([("a", "r", "b"), ("c", "r", "b")], attributes={"b": {"x": 1}})
    GaifmanTransformer(background=facts, entities=[0]).fit_transform(["a", "c"])


def _quality(model: Any, X: Any, y: pd.Series) -> dict[str, float]:
    if not hasattr(model, "classes_"):
        return {"mae": mean_absolute_error(y, model.predict(X))}
    if y.dtype.kind == "i" and len(model.classes_) == 2:
        return {"auroc": roc_auc_score(y, model.predict_proba(X)[:, 1])}
    return {"accuracy": accuracy_score(y, model.predict(X))}


def _measure(model: Any, X: Any, y: pd.Series, train: Any, test: Any) -> dict[str, Any]:
    warm_up()
    start = time.process_time()
    quality = _quality(model.fit(X[train], y[train]), X[test], y[test])
    return quality | {"cpu_s": time.process_time() - start}


def cora() -> dict[str, Any]:
    """A paper's topic, from 140 labels."""
    rows, facts = (
        pd.read_csv(folder("cora") / "labels.csv"),
        read_facts(folder("cora") / "facts.tsv"),
    )
    model = GaifmanClassifier(background=facts, entities=["entity"], random_state=0)
    return _measure(
        model, rows[["entity"]], rows.label, rows.split == "train", rows.split == "test"
    )


def _f1(task: str) -> tuple[KnowledgeBase, pd.DataFrame, pd.Series, pd.Series]:
    warm_up()
    rows = pd.read_csv(folder("f1") / f"{task}.csv")
    database = read_facts(folder("f1") / "tables")
    return database, rows[["driverId", "date"]], rows.iloc[:, -1], rows.split == "test"


def f1(task: str) -> dict[str, Any]:
    """Fit on the training and validation rows, which end before the test rows begin."""
    database, X, y, is_test = _f1(task)
    model = (GaifmanClassifier if task == "dnf" else GaifmanRegressor)(background=database, **F1)
    found = _measure(model, X, y, ~is_test, is_test)
    frozen = _quality(model.with_facts(database.before(FROZEN_AT)), X[is_test], y[is_test])
    return found | {f"frozen_{name}": value for name, value in frozen.items()}


def beside_featuretools(task: str) -> dict[str, Any]:
    """Give the same boosting model the features of each. Only making the features is timed."""
    database, X, y, is_test = _f1(task)
    with tempfile.TemporaryDirectory() as scratch:
        python, path = os.environ.get("FEATURETOOLS_PYTHON", sys.executable), Path(scratch, "X.npz")
        inputs = folder("f1") / "tables", folder("f1") / f"{task}.csv"
        subprocess.run(
            [python, ROOT / "benchmarks" / "featuretools_f1.py", *inputs, path], check=True
        )
        theirs = dict(np.load(path))
    transformer = GaifmanTransformer(background=database, sparse_output=False, **F1)
    ours, seconds = cpu_timed(lambda: transformer.fit(X[~is_test], y[~is_test]).transform(X))
    found: dict[str, Any] = {"times_as_fast": float(theirs["seconds"] / seconds)}
    kind = HistGradientBoostingClassifier if task == "dnf" else HistGradientBoostingRegressor
    for name, features, own in (
        ("", ours, seconds),
        ("featuretools_", theirs["X"], theirs["seconds"]),
    ):
        features = features[:, ~np.isnan(features[~is_test]).all(axis=0)]
        model = kind(learning_rate=0.05, max_leaf_nodes=15, early_stopping=False, random_state=0)
        quality = _quality(
            model.fit(features[~is_test], y[~is_test]), features[is_test], y[is_test]
        )
        quality |= {"cpu_s": float(own), "columns": features.shape[1]}
        found |= {name + key: value for key, value in quality.items()}
    return found


def make_molecules(n: int, seed: int = 0) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """Return tables of random molecules, and each one's counts of some substructures."""
    random, atoms, bonds, counts = np.random.default_rng(seed), [], [], []
    for molecule in range(n):
        size, first = random.integers(12, 30), len(atoms)
        elements = random.choice(ELEMENTS, size, p=[0.5, 0.22, 0.22, 0.06])
        pairs = {(int(random.integers(max(0, at - 3), at)), at) for at in range(1, size)}
        pairs |= {(int(at), int(at) + 2) for at in random.integers(0, size - 2, random.integers(4))}
        joined = np.zeros((len(BONDS), size, size), int)
        for a, b in sorted(pairs):
            kind = int(random.random() < 0.3)
            joined[kind, a, b] = joined[kind, b, a] = 1
            bonds.append((len(bonds), *(first + random.permutation([a, b])), BONDS[kind]))
        atoms += [(first + at, molecule, element) for at, element in enumerate(elements)]
        every, (C, N, O, _) = joined.sum(axis=0), elements == np.array(ELEMENTS)[:, None]  # noqa: E741
        rings = np.trace(every @ every @ every) // 6
        counts.append((C @ joined[1] @ O, N @ every @ np.diag(C) @ every @ O, rings))
    tables = {
        "molecules": pd.DataFrame({"id": range(n)}),
        "atoms": pd.DataFrame(atoms, columns=["id", "molecule_id", "element"]),
        "bonds": pd.DataFrame(bonds, columns=["id", "atom1", "atom2", "kind"]),
    }
    return tables, pd.DataFrame(counts, columns=["C=O", "N-C-O", "triangle"])


def molecules(substructure: str, as_tables: bool) -> dict[str, Any]:
    """Whether a molecule has more of a substructure than most: 700 to train on, and 300 to test."""
    warm_up()
    tables, counts = make_molecules(1000)
    atoms, bonds = (tables[name].itertuples(index=False) for name in ("atoms", "bonds"))
    facts = [(f"a{a}", kind, f"a{b}") for _, a, b, kind in bonds]
    for atom, molecule, element in atoms:
        facts += [
            (f"molecules/{molecule}", "has_atom", f"a{atom}"),
            (f"a{atom}", "element", element),
        ]
    graph = read_facts(tables) if as_tables else KnowledgeBase(facts)
    y = (counts[substructure] > counts[substructure].median()).map({True: "more", False: "fewer"})
    model = GaifmanClassifier(background=graph, entities=[0], random_state=0)
    X = "molecules/" + tables["molecules"].id.astype(str)
    return _measure(model, X, y, y.index < 700, y.index >= 700) | {
        "constant": (y == "fewer").mean()
    }


def make_shop(n_rows: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Return the tables of a shop, with so many rows in all. A few products sell most."""
    random, start = np.random.default_rng(seed), pd.Timestamp("2020-01-01")
    n_customers, n_products = n_rows // 20, n_rows // 200
    n_orders, keenness = n_rows - n_customers - n_products, random.gamma(2, size=n_customers)
    sales = 1 / np.arange(1, n_products + 1)
    customers = {
        "country": random.choice(list("ABCDEFGH"), n_customers),
        "age": random.integers(18, 80, n_customers),
    }
    products = {
        "category": random.choice(list("pqrstuvwxy"), n_products),
        "price": random.gamma(2, 20, n_products).round(2),
    }
    orders = {
        "customer_id": random.choice(n_customers, n_orders, p=keenness / keenness.sum()),
        "product_id": random.choice(n_products, n_orders, p=sales / sales.sum()),
        "quantity": random.integers(1, 5, n_orders),
        "date": start + pd.to_timedelta(random.integers(0, 1095, n_orders), "D"),
    }
    tables = {"customers": customers, "products": products, "orders": orders}
    return {name: pd.DataFrame(columns).rename_axis("id") for name, columns in tables.items()}


def shop(n_rows: int) -> dict[str, Any]:
    """Read a shop, and make features for a tenth as many dated rows: will a customer order soon?"""
    warm_up()
    tables, random = make_shop(n_rows), np.random.default_rng(1)
    X = pd.DataFrame({"customer_id": random.integers(0, n_rows // 20, n_rows // 10)})
    X["date"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 700, len(X)), "D")
    X = X.astype({"date": tables["orders"].date.dtype}).sort_values("date")
    orders = tables["orders"][["customer_id", "date", "quantity"]].sort_values("date")
    soon = pd.merge_asof(
        X, orders, "date", by="customer_id", direction="forward", tolerance=pd.Timedelta(days=30)
    )
    database, reading = cpu_timed(read_facts, tables)
    del tables, orders
    transformer = GaifmanTransformer(
        background=database, entities={"customer_id": "customers"}, time="date", random_state=0
    )
    _, fitting = cpu_timed(transformer.fit, X, soon.quantity.notna())
    features, transforming = cpu_timed(transformer.transform, X)
    seconds = {"read_s": reading, "fit_s": fitting, "transform_s": transforming}
    return {"rows": len(X), "columns": features.shape[1], **seconds, "peak_gb": peak_gb()}


CASES = {
    "cora": (cora,),
    **{f"f1-{task}": (f1, task) for task in ("dnf", "position")},
    **{
        f"molecules-{name}-{'tables' if as_tables else 'graph'}": (molecules, name, as_tables)
        for name, as_tables in (("C=O", False), ("N-C-O", True), ("triangle", False))
    },
    **{f"featuretools-{task}": (beside_featuretools, task) for task in ("dnf", "position")},
    **{f"shop-{n_rows}": (shop, n_rows) for n_rows in (250_000, 1_000_000)},
}

if __name__ == "__main__":
    run_cases("entities", CASES)
