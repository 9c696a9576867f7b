"""Path features against walks that are listed one by one."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from skgaifman import GaifmanTransformer, KnowledgeBase, read_facts
from skgaifman._graph import label_array, table_of
from skgaifman.features import Block, Nodes, PathFeatures
from skgaifman.features.paths import _walker
from skgaifman.features.paths._names import Namer
from skgaifman.features.paths._statistics import compute
from skgaifman.features.paths._steps import find_steps
from skgaifman.features.paths._substructures import loops, substructure_blocks
from skgaifman.features.paths._walker import Starts, Walker

pytestmark = pytest.mark.xdist_group("paths")
SPANS = np.array([2, 6, np.inf])
RAW = PathFeatures(scale=False)


def random_graph(seed):
    random, rows = np.random.default_rng(seed), {}
    for _ in range(40):
        head, tail = random.choice(9, 2, replace=False)
        relation, start = random.choice(["p", "q"]), float(random.integers(12))
        rows[f"e{head}", str(relation), f"e{tail}", start] = start + random.choice(
            [0, 0, 3, np.nan]
        )
    sizes = {f"e{n}": {"size": float(random.integers(9))} for n in range(7)}
    facts, starts = [row[:3] for row in rows], [row[3] for row in rows]
    return KnowledgeBase(facts, times=starts, ends=list(rows.values()), attributes=sizes), rows


def walker_on(graph, entities, times):
    nodes = Nodes(table_of(graph))
    network = nodes.network(find_steps(nodes.facts(), []), label_array(["size"]), [])
    coded = nodes.encode(label_array(entities))[:, None]
    return nodes, Walker(network, SPANS, Starts(coded, np.array(times, float), coded, coded))


def plain_walks(rows, start, time, roles):
    """Return the end, the age and the chance of each walk that never comes back to its start."""
    walks = [(start, 0, 1.0)]
    for ((name, source, target),) in roles:
        longer = []
        for node, age, chance in walks:
            links = [
                (ends[target], 0 if np.isnan(end) else time - end)
                for (head, relation, tail, begin), end in rows.items()
                if relation == name and (ends := (head, tail))[source] == node and begin < time
            ]
            longer += [(n, max(age, own), chance / len(links)) for n, own in links if n != start]
        walks = longer
    return walks


@pytest.mark.parametrize("seed", range(4))
def test_statistics_equal_those_of_the_listed_walks(seed):
    (graph, rows), random = random_graph(seed), np.random.default_rng(seed)
    starts, times = [f"e{n}" for n in range(10)], random.integers(1, 15, 10)
    (nodes, walker), sizes = walker_on(graph, starts, times), graph.attributes["size"]
    steps, items = walker.network.steps, np.arange(len(nodes.labels))
    plain = [code for code, step in enumerate(steps) if len(step.roles) == 1]
    n_walks = 0
    for path in (tuple(random.choice(plain, n).tolist()) for n in (1, 2, 3)):
        for window in (0, 1, -1):
            block = Block(0, path, "", window)
            names = "count", "sum", "mean", "max", "latest", "since last"
            found = {n: compute(walker, block._replace(statistic=n))[:, 0] for n in names}
            shares = compute(walker, block._replace(statistic="share", items=items)).toarray()
            for row, (start, time) in enumerate(zip(starts, times, strict=True)):
                every = plain_walks(rows, start, time, [steps[step].roles for step in path])
                walks = pd.DataFrame(every, columns=["end", "age", "chance"])
                walks["size"] = sizes.reindex(walks.end).to_numpy()
                own, sized = walks[walks.age <= SPANS[window]], walks.dropna()
                latest = sized["size"][sized.age == sized.age.min()].mean()
                expected = len(own), own["size"].sum(), own["size"].mean(), sized["size"].max()
                expected = *expected[:3], expected[3] if own["size"].count() else np.nan
                np.testing.assert_allclose([found[n][row] for n in names[:4]], expected)
                np.testing.assert_allclose(found["since last"][row], walks.age.min())
                if len(path) == 1:  # later steps merge the walks to one node
                    np.testing.assert_allclose(found["latest"][row], latest)
                chances = Counter()
                for end, chance in zip(own.end, own.chance / own.chance.sum(), strict=True):
                    chances[end] += chance
                np.testing.assert_allclose(shares[row], [chances[n] for n in nodes.labels])
                n_walks += len(own)
    assert n_walks > 50


def test_a_hub_costs_its_sample_and_keeps_its_count_and_its_recent_facts():
    n = 20 * _walker.QUOTA * _walker.WIDE
    facts, times = [("hub", "p", f"e{i}") for i in range(n)], np.arange(n, dtype=float)
    graph = KnowledgeBase(facts, times=times, attributes=[(f"e{i}", "size", i) for i in range(n)])
    walker = walker_on(graph, ["hub"], [n])[1]
    assert walker.reach(0, (1,)).n_links < 1.1 * _walker.QUOTA * _walker.WIDE
    assert compute(walker, Block(0, (1,), "count")).item() == pytest.approx(n)
    assert compute(walker, Block(0, (1,), "mean")).item() == pytest.approx(n / 2, rel=0.001)
    assert compute(walker, Block(0, (1,), "mean", 1)).item() == n - 3.5


def shop(n_customers=60, n_orders=900, seed=0):
    random = np.random.default_rng(seed)
    customers = {
        "id": range(n_customers),
        "country": random.choice(["Chile", "Ghana", "Nepal"], n_customers),
        "age": random.integers(18, 80, n_customers),
    }
    orders = {
        "id": range(n_orders),
        "customer_id": random.integers(0, n_customers, n_orders),
        "amount": random.gamma(2, 20, n_orders).round(2),
        "date": pd.Timestamp("2020-01-01")
        + pd.to_timedelta(random.integers(0, 700, n_orders), "D"),
    }
    orders["shipped"] = orders["date"] + pd.to_timedelta(random.integers(0, 60, n_orders), "D")
    return {"customers": pd.DataFrame(customers), "orders": pd.DataFrame(orders)}


def database(tables):
    with pytest.warns(UserWarning, match="for foreign keys"):
        return read_facts(tables)


@pytest.fixture(scope="module")
def dated():
    tables = shop()
    X = pd.DataFrame({"customer": range(60)}).merge(
        pd.DataFrame({"date": pd.date_range("2020-10-01", periods=4, freq="90D")}), "cross"
    )
    pairs = X.reset_index().merge(tables["orders"], left_on="customer", right_on="customer_id")
    recent = pairs[(pairs.date_x - pairs.date_y).dt.days.between(1, 90)]
    y = recent.groupby("index").amount.mean().reindex(X.index)
    options = {"entities": {"customer": "customers"}, "time": "date", "random_state": 0}
    model = GaifmanTransformer(background=database(tables), features=RAW, **options)
    return model.set_output(transform="pandas").fit(X, y.fillna(40)), X, y


def test_a_column_holds_what_its_name_says(dated):
    model, X, y = dated
    np.testing.assert_allclose(model.transform(X)["mean orders.amount, last 90 days"], y, rtol=1e-6)


def test_deleting_the_future_changes_no_feature(dated):
    model, X, _ = dated
    assert any("shipped" in name for name in model.get_feature_names_out())
    for date, rows in X.groupby("date"):
        past = model.with_facts(model.graph_.before(date))
        assert len(past.graph_) < len(model.graph_)
        pd.testing.assert_frame_equal(past.transform(rows), model.transform(X).loc[rows.index])


def test_nor_does_it_change_which_features_are_chosen(dated):
    model, X, y = dated
    past = GaifmanTransformer(**model.get_params(deep=False))
    past.set_params(background=model.graph_.before(X.date.max())).fit(X[::-1], y.fillna(40)[::-1])
    assert past.get_feature_names_out().tolist() == model.get_feature_names_out().tolist()


def test_values_depend_on_no_other_row_and_no_thread(dated, monkeypatch):
    model, X, _ = dated
    whole = model.transform(X)
    monkeypatch.setattr("skgaifman.features.paths._columns.TASK_ROWS", 70)
    parts = model.with_facts(model.graph_).set_params(n_jobs=2).transform(X[::-1])
    pd.testing.assert_frame_equal(parts[::-1], whole, check_exact=True)


def test_the_number_of_columns_is_bounded(dated):
    model, X, _ = dated
    few = GaifmanTransformer(
        **model.get_params(deep=False) | {"features": PathFeatures(max_columns=7)}
    )
    matrix = few.fit_transform(X)
    assert matrix.shape == (240, 7)
    assert (matrix.dtype, matrix.indices.dtype) == (np.float32, np.int32)
    assert np.isfinite(matrix.data).all()


@pytest.mark.parametrize("as_table", [False, True])
def test_chains_and_rings_are_counted(as_table):
    # A triangle C-N-O with a double bond to a further O, and a chain N-C-O.
    atoms = pd.DataFrame(
        {"id": range(7), "molecule_id": [0] * 4 + [1] * 3, "element": [*"CNOONCO"]}
    )
    ends = [(0, 1), (1, 2), (2, 0), (3, 0), (4, 5), (6, 5)]
    bonds = pd.DataFrame(ends, columns=["atom1", "atom2"]).assign(kind=[*"sssdss"], id=range(6))
    if as_table:
        graph = database(
            {"molecules": pd.DataFrame({"id": [0, 1]}), "atoms": atoms, "bonds": bonds}
        )
    else:
        facts = [(f"molecules/{m}", "atoms", a) for a, m, _ in atoms.itertuples(index=False)]
        facts += [(a, kind, b) for a, b, kind, _ in bonds.itertuples(index=False)]
        graph = KnowledgeBase(facts, types=dict(enumerate(atoms.element)))
    nodes, walker = walker_on(graph, ["molecules/0", "molecules/1"], [0, 0])
    steps = walker.network.steps
    first = next(s for s in walker.next_steps(walker.reach(0, ())) if steps[s].roles)
    loop = max(
        loops(steps, walker.next_steps(walker.reach(0, (first,)))),
        key=lambda own: len(steps[own[0]].roles),
    )
    namer, found = Namer(table_of(graph), steps, nodes.labels, ([], []), (SPANS, False)), {}
    for block in substructure_blocks(walker, Block(0, (first,), "", loop=loop)):
        values = compute(walker, block)
        values = values if block.statistic == "ring" else values.toarray()
        for name, own in zip(namer.names(block, ["m"], "y", [], []), values.T, strict=True):
            found[name.split(" by ")[0]] = own.tolist()
    assert found["count chains N - C - O"] == [2, 1]
    assert found["count chains C -d- O"] == [1, 0]
    assert found["count rings of 3"] == [3, 0]  # one for each atom
    assert found["count rings of 4"] == [0, 0]
