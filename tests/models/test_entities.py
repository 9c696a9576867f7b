"""The estimators with ``entities``."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import skgaifman
from skgaifman import GaifmanClassifier, GaifmanRegressor, GaifmanTransformer, KnowledgeBase
from skgaifman._models import validation_splits
from skgaifman.features import EntityRows, PathFeatures
from tests.features.test_paths import database, shop

pytestmark = pytest.mark.xdist_group("entities")
N = 120
PEOPLE = np.array([f"p{n}" for n in range(N)], dtype=object)
CLUB = np.array(["chess", "judo", "rowing"])[np.arange(N) % 3]
KEYS = {"entities": {"id": "customers"}, "random_state": 0}


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr("skgaifman.features.paths._relevance.N_TREES", 10)
    monkeypatch.setattr("skgaifman._models.entities._default.N_TREES", 10)
    monkeypatch.setattr("skgaifman._models.entities._default.VALIDATION_ROWS", 1)


@pytest.fixture(scope="module")
def clubs():
    """People own things, and the things of one club's people are of its kind."""
    facts = [(person, "owns", f"thing{n}.{k}") for n, person in enumerate(PEOPLE) for k in range(2)]
    facts += [(thing, "kind", f"{CLUB[n // 2]} gear") for n, (_, _, thing) in enumerate(facts)]
    return KnowledgeBase(facts)


def options(graph):
    return {"background": graph, "entities": [0], "random_state": 0}


def test_the_default_model_predicts_several_classes_explains_and_is_saved(clubs, tmp_path):
    model = GaifmanClassifier(**options(clubs)).fit(pd.Series(PEOPLE[:90], name="who"), CLUB[:90])
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (1, ["who"])
    assert model.predict(list(PEOPLE[90:])).tolist() == CLUB[90:].tolist()
    chances = model.predict_proba([*PEOPLE[90:], "stranger"])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert 0.9 < chances[:-1].max(axis=1).min() <= chances.max() < 0.995
    reason = model.explain("p91").set_index("feature").loc["share of owns.kind = judo gear"]
    assert reason.value == 1
    assert reason.weight > 0
    thing = reason.witnesses[0][2]
    assert reason.witnesses == [("p91", "owns", thing), (thing, "kind", "judo gear")]
    assert not hasattr(model, "complete")
    skgaifman.save(model, tmp_path / "m.gaifman")
    loaded = skgaifman.load(tmp_path / "m.gaifman")
    np.testing.assert_array_equal(loaded.predict_proba([*PEOPLE[90:], "stranger"]), chances)
    moved = loaded.with_facts([("new", "owns", "oar"), ("oar", "kind", "rowing gear")])
    assert moved.predict(["new"]).tolist() == ["rowing"]


@pytest.mark.parametrize("estimator", [LinearSVC(), GaussianNB()], ids=["margins", "dense"])
def test_any_classifier_fits(clubs, estimator):
    model = GaifmanClassifier(estimator, **options(clubs)).fit(PEOPLE[:90], CLUB[:90])
    assert model.score(PEOPLE[90:], CLUB[90:]) == 1


def test_a_few_numbers_in_the_wrong_unit_do_not_spoil_the_regressor(clubs):
    truth = np.arange(N) % 3 + np.random.default_rng(0).random(N) / 10
    y = np.where(np.arange(N) == 7, 1000 * truth, truth)
    model = GaifmanRegressor(**options(clubs)).fit(PEOPLE[:90], y[:90])
    assert np.abs(model.predict(PEOPLE[90:]) - truth[90:]).max() < 0.3


def test_skorch_nets_fit(clubs):
    import skorch
    from torch import nn

    def net(kind, n_outputs, **more):
        return kind(
            nn.LazyLinear,
            module__out_features=n_outputs,
            lr=0.03,
            max_epochs=15,
            verbose=0,
            train_split=None,
            **more,
        )

    classifier = net(skorch.NeuralNetClassifier, 3, criterion=nn.CrossEntropyLoss)
    assert (
        GaifmanClassifier(classifier, **options(clubs)).fit(PEOPLE, CLUB).score(PEOPLE, CLUB) > 0.9
    )
    y = np.arange(N) % 3
    model = GaifmanRegressor(net(skorch.NeuralNetRegressor, 1), **options(clubs))
    assert model.fit(PEOPLE, y).score(PEOPLE, y) > 0.8


def test_it_works_beside_ordinary_columns(clubs, tmp_path):
    X = pd.DataFrame({"hours": np.random.default_rng(0).normal(size=N), "who": PEOPLE})
    y = X.hours + 3 * (CLUB == "judo")
    graph = GaifmanTransformer(**options(clubs) | {"entities": ["who"]})
    pipe = make_pipeline(
        make_column_transformer((graph, ["who"]), remainder="passthrough"), Ridge()
    )
    assert pipe.fit(X[:90], y[:90]).score(X[90:], y[90:]) > 0.98
    assert pipe[0].get_feature_names_out()[-1] == "remainder__hours"
    skgaifman.save(pipe, tmp_path / "m.gaifman")
    loaded = skgaifman.with_facts(skgaifman.load(tmp_path / "m.gaifman"), clubs)
    np.testing.assert_array_equal(loaded.predict(X), pipe.predict(X))


def test_a_pair_is_more_than_its_two_entities(clubs):
    random = np.random.default_rng(0)
    people, things = random.integers(N, size=(2, 300))
    X = [(f"p{a}", f"thing{b}.0") for a, b in zip(people, things, strict=True)]
    y = CLUB[people] == CLUB[things]
    model = GaifmanClassifier(LogisticRegression(), **options(clubs) | {"entities": [0, 1]})
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) == 1
    assert "kind" in model.explain(X[0]).feature[0]


def test_the_labels_of_neighbours_count_but_never_a_row_s_own():
    graph = KnowledgeBase(
        [(person, "lives_in", f"house{n // 4}") for n, person in enumerate(PEOPLE)]
    )
    y = np.random.default_rng(0).normal(size=N).repeat(4)[:N] + np.arange(N) % 4 / 10
    model = GaifmanTransformer(features=PathFeatures(scale=False), **options(graph))
    column = "mean lives_in.inverse(lives_in).y"
    before = model.set_output(transform="pandas").fit_transform(PEOPLE, y)[column]
    assert np.corrcoef(before.fillna(0), y)[0, 1] > 0.9
    after = model.fit_transform(PEOPLE, y + 5 * (PEOPLE == "p0"))[column]
    assert (after[:4] != before[:4]).tolist()[0] is False
    assert (after[1:4] > before[1:4]).any()


def test_the_mean_label_of_all_others_is_no_feature():
    graph = KnowledgeBase([(person, "lives_in", "rome") for person in PEOPLE[:20]])
    model = GaifmanTransformer(**options(graph)).fit(PEOPLE[:20], [0, 1] * 10)
    assert not any("with y" in name for name in model.get_feature_names_out())


def test_inner_validation_hides_the_held_out_labels_from_all_rows():
    graph = KnowledgeBase([(own, "lives_in", f"house{n // 4}") for n, own in enumerate(PEOPLE)])
    y = np.random.default_rng(0).normal(size=N).repeat(4)[:N] + np.arange(N) % 4 / 10
    model = GaifmanTransformer(features=PathFeatures(scale=False), **options(graph)).fit(PEOPLE, y)
    columns, rows = model._entity_model.columns, EntityRows(PEOPLE[:, None], None)
    at = model.get_feature_names_out().tolist().index("mean lives_in.inverse(lives_in).y")
    assert np.isfinite(columns.transform(rows).toarray()[0, at])
    assert np.isnan(columns.without_labels(rows.take(slice(1, 4))).transform(rows).toarray()[0, at])


def test_a_sparse_relation_that_agrees_with_y_by_accident_stays(clubs):
    graph = clubs | [(f"p{n}", "has_pet", "cat" if n % 3 else "dog") for n in (0, 1, 4, 7, 10, 13)]
    assert GaifmanTransformer(**options(graph)).fit(PEOPLE, CLUB).hidden_ == []


def leaky(form):
    """Return a shop that states a random target in some form."""
    tables, y = shop(N, 200), np.random.default_rng(1).integers(2, size=N)
    customers = tables["customers"]
    if form == "status.churn":
        tables["status"] = pd.DataFrame({"customer_id": range(N), "churn": y})
    else:
        customers[form.split(".")[1]] = {
            "customers.churn": y,
            "customers.state": np.where(y, "gone", "here"),
            "customers.left_on": np.where(y, "2022-01-01", None),
        }[form]
    return database(tables), customers[["id"]], y


@pytest.mark.parametrize(
    "form", ["customers.churn", "customers.state", "customers.left_on", "status.churn"]
)
def test_a_column_that_is_y_is_hidden(form):
    graph, X, y = leaky(form)
    with pytest.warns(UserWarning, match=f"'{form}' .* gives y away, so it is hidden"):
        model = GaifmanTransformer(background=graph, **KEYS).fit(X, y)
    assert model.hidden_ == [form]
    assert not any(form.split(".")[1] in name for name in model.get_feature_names_out())


@pytest.mark.parametrize(
    ("hide", "least", "most"), [(["customers.churn"], 0.3, 0.65), (False, 0.95, 1)]
)
def test_a_random_column_scores_at_chance(hide, least, most):
    """Trees could undo a mean over all others, such as that of the row's country."""
    graph, X, y = leaky("customers.churn")
    model = GaifmanClassifier(
        ExtraTreesClassifier(20, max_features=0.5), background=graph, hide=hide, **KEYS
    )
    assert least <= cross_val_score(model, X, y, cv=2).mean() <= most


def test_a_number_a_type_a_text_and_a_joining_row_that_are_y_are_hidden(clubs):
    def hidden(graph, X, y, entities=(0,)):
        with pytest.warns(UserWarning, match="gives y away"):
            return GaifmanTransformer(background=graph, entities=entities).fit(X, y).hidden_

    y = np.random.default_rng(0).normal(size=N)
    sized = KnowledgeBase(clubs, attributes=pd.DataFrame({"size": 2 * y}, PEOPLE))
    assert hidden(sized, PEOPLE, y) == ["size"]
    typed = KnowledgeBase(
        clubs, types={p: ["person", c] for p, c in zip(PEOPLE, CLUB, strict=True)}
    )
    assert hidden(typed, PEOPLE, CLUB) == ["chess", "judo", "rowing"]
    described = KnowledgeBase(
        clubs, texts={p: f"fond of {c}" for p, c in zip(PEOPLE, CLUB, strict=True)}
    )
    assert hidden(described, PEOPLE, CLUB) == ["texts"]
    X = [(f"p{n % 20}", f"film{n // 20}") for n in range(N)]
    facts = [
        (f"r{n}", name, own) for n, row in enumerate(X) for name, own in zip("ab", row, strict=True)
    ]
    rated = KnowledgeBase(facts, attributes={f"r{n}": {"stars": y[n]} for n in range(N)})
    assert hidden(rated, X, y, [0, 1]) == ["stars"]
    seen = clubs | [
        (person, "saw", film) for (person, film), own in zip(X, y, strict=True) if own > 0
    ]
    assert hidden(seen, X, y > 0, [0, 1]) == ["saw"]


def test_a_dated_row_sees_the_hidden_column_of_earlier_rows_alone():
    tables = shop(10, 200)
    orders = tables["orders"]
    X = pd.DataFrame({"id": orders.id, "date": orders.date + pd.Timedelta(seconds=1)})
    model = GaifmanTransformer(
        background=database(tables),
        entities={"id": "orders"},
        time="date",
        hide="orders.amount",
        features=PathFeatures(2, scale=False),
        random_state=0,
    )
    earlier = orders.merge(orders, on="customer_id").query("date_y < date_x")
    y = earlier.groupby("id_x").amount_y.mean().reindex(orders.id)
    found = model.set_output(transform="pandas").fit_transform(X, y.fillna(40))
    np.testing.assert_allclose(found["mean customer.orders.amount"], y, rtol=1e-6)
    assert "amount" not in found
    with pytest.warns(UserWarning, match="dated no earlier than the row"):
        model.fit(orders[["id", "date"]][:20])


def test_dated_rows_are_validated_on_later_ones():
    rows = EntityRows(PEOPLE[:, None], np.random.default_rng(0).integers(30, size=N) * 1.0)
    splits = list(validation_splits(rows, 40))
    assert len(splits) == 2
    assert all(rows.times[train].max() < rows.times[held].min() for train, held in splits)


@pytest.mark.parametrize(
    ("changed", "X", "y", "message"),
    [
        (
            {"entities": ["id"]},
            None,
            None,
            "X has .*, where the graph has 'customers/0'.*'id': 'customers'",
        ),
        (
            {},
            pd.DataFrame({"id": ["a", "b"]}),
            [0, 1],
            "X has 'a', read as 'customers/a'.*'customers/0'",
        ),
        ({"entities": {"id": "customer"}}, None, None, "Did you mean 'customers'"),
        ({"entities": ["buyer"]}, None, None, "X has no column 'buyer'"),
        ({"hide": ["customers.aeg"]}, None, None, "Did you mean 'customers.age'"),
        (
            {"time": "on"},
            pd.DataFrame({"id": [1, 2], "on": ["2021-01-01", None]}),
            [0, 1],
            "Row 1 of X has no time",
        ),
        (
            {"time": "on", "background": [("customers/1", "r", "x")]},
            pd.DataFrame({"id": [1], "on": [3]}),
            [0],
            "nothing in the graph has a date",
        ),
        ({"background": None}, None, None, "the graph is background alone"),
        ({"features": "paper"}, None, None, "'auto' or a PathFeatures"),
        ({}, None, [0.5, 1, 2], "Use GaifmanRegressor"),
        ({}, None, [1, 1, 1], "one class"),
        ({}, None, [1, np.nan, 0], "row 1"),
        ({"entities": None, "time": "on"}, None, None, "time is for rows of entities"),
        ({"entities": None}, [("a", "r", "b")] * 3, [0, 1, 2], "pass entities="),
        ({"entities": None}, [("a", "r", "b")] * 3, [0.5, 1, 2], "pass entities="),
    ],
)
def test_errors_name_the_fix(changed, X, y, message, small_shop):
    model = GaifmanClassifier(**{"background": small_shop} | KEYS | changed)
    with pytest.raises(ValueError, match=message):
        model.fit(pd.DataFrame({"id": [0, 1, 2]}) if X is None else X, y or [0, 1, 0])


@pytest.fixture(scope="module")
def small_shop():
    return database(shop(5, 30))


def test_keys_may_be_typed_in_any_way(small_shop):
    model = GaifmanTransformer(background=small_shop, sparse_output=False, **KEYS).fit(range(5))
    expected = model.transform([1, 3])
    assert (expected[0] != expected[1]).any()
    for keys in (["1", "3"], [1.0, 3.0], ["customers/1", "customers/3"], np.array([[1], [3]])):
        np.testing.assert_array_equal(model.transform(keys), expected)
