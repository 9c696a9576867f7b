"""A transformer inside scikit-learn's meta-estimators: another graph, and the model file."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from skgaifman import GaifmanTransformer, load, save, with_facts

ROWS = pd.DataFrame({"who": [f"p{i}" for i in range(40)], "age": np.arange(40.0) % 7, "n": 1})
Y = np.arange(40) % 2


def graph(parity):
    owners = [(f"p{i}", "owns", f"car{i}") for i in range(parity, 40, 2)]
    return owners + [(f"p{i}", "in", "town") for i in range(40)]


def step():
    return GaifmanTransformer(
        features="paper", query="drives", hide_target="relation", background=graph(1)
    )


def in_columns():
    columns = (step(), ["who"]), (StandardScaler(), ["age"])
    return make_pipeline(
        make_column_transformer(*columns, remainder="passthrough"), LogisticRegression()
    )


def in_union():
    columns = make_column_transformer((make_union(step(), step()), "who"))
    return make_pipeline(columns, LogisticRegression())


MODELS = {
    "columns": in_columns,
    "union": in_union,
    "search": lambda: GridSearchCV(in_columns(), {"logisticregression__C": [1, 10]}, cv=2),
    "calibrated": lambda: CalibratedClassifierCV(in_columns(), cv=2),
}


@pytest.mark.parametrize("name", MODELS)
def test_with_facts_reaches_every_step_and_leaves_the_original(name):
    model = MODELS[name]().fit(ROWS, Y)
    assert with_facts(model, graph(0)).predict(ROWS).tolist() == (1 - Y).tolist()
    assert model.predict(ROWS).tolist() == Y.tolist()


def test_with_facts_needs_a_fitted_step():
    with pytest.raises(ValueError, match="No part of this Pipeline has a graph"):
        with_facts(in_columns(), graph(0))


@pytest.mark.parametrize("name", ["columns", "union", "calibrated"])
def test_they_are_saved(name, tmp_path):
    save(model := MODELS[name]().fit(ROWS, Y), tmp_path / "model")
    again = load(tmp_path / "model")
    assert np.array_equal(again.predict_proba(ROWS), model.predict_proba(ROWS))
    assert with_facts(again, graph(0)).predict(ROWS).tolist() == (1 - Y).tolist()
    assert again.fit(ROWS, Y).predict(ROWS).tolist() == Y.tolist()


def test_frames_in_and_out(tmp_path):
    transformer = step().set_output(transform="pandas").fit(ROWS[["who"]], Y)
    save(transformer, tmp_path / "model")
    for model in (transformer, load(tmp_path / "model")):
        assert (model.n_features_in_, list(model.feature_names_in_)) == (1, ["who"])
        frame = model.transform(ROWS.who[5:])
        assert frame.index.equals(ROWS.index[5:])
        assert frame["exists x: owns(s1, x)"].tolist() == Y[5:].tolist()


@pytest.mark.parametrize("given", [1, "1", 1.0])
def test_ids_in_another_spelling_are_an_error(given):
    model = step().set_params(background=[(f"Customer/{i}", "in", "town") for i in (1, 2)])
    message = f"X has {given!r}, and the graph has 'Customer/1'"
    with pytest.raises(ValueError, match=message):
        model.fit([(given,)])
    with pytest.raises(ValueError, match=message):
        model.fit([("Customer/2",)]).transform([(given,)])
