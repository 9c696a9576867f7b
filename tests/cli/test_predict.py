import io

import numpy as np
import pandas as pd
import pytest

from skgaifman.cli import main
from tests.features.test_paths import shop
from tests.models.test_entities import few_trees  # noqa: F401

pytestmark = pytest.mark.xdist_group("entities")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("skgaifman.cli._predict_results.HELD_OUT_ROWS", 1)

    def run(tables, *arguments):
        (tmp_path / "shop").mkdir(exist_ok=True)
        for name, table in tables.items():
            table.to_csv(tmp_path / "shop" / f"{name}.csv", index=False)
        main(["predict", "shop", *arguments, "-f", "csv", "-j", "1"])
        printed = capsys.readouterr()
        return pd.read_csv(io.StringIO(printed.out)), printed.err

    return run


def test_the_empty_cells_of_a_column_are_filled(run):
    tables = shop(100, 500)
    customers, orders = tables.values()
    orders["amount"] += 200 * (customers.country[orders.customer_id].to_numpy() == "Nepal")
    truth = customers["country"] = customers.country.replace("Ghana", "Chile")
    customers["country"] = truth.mask(customers.id < 8)
    found, notes = run(tables, "customers.COUNTRY")
    assert found.columns.tolist() == ["entity", "prediction", "probability", "reason"]
    assert found.entity.tolist() == [f"customers/{n}" for n in range(8)]
    assert found.prediction.tolist() == truth[:8].tolist()
    assert found.reason.str.contains("orders.amount").all()
    assert "Always guessing the commonest value gives 0." in notes


def test_a_number_is_predicted_for_dated_rows(run):
    tables = shop(40, 300)
    rows = pd.DataFrame({"note": "x", "customer_id": np.arange(160) % 40})
    rows["on"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(160) // 40 * 30, "D")
    truth = (
        tables["customers"].age[rows.customer_id].to_numpy()
        + np.random.default_rng(0).normal(size=160) * 3
    )
    rows.assign(spend=np.where(rows.index < 120, truth, np.nan)).to_csv("rows.csv", index=False)
    found, notes = run(tables, "spend", "--rows", "rows.csv")
    assert found.columns.tolist() == ["entity", "date", "prediction", "low", "high", "reason"]
    assert set(found.date) == {"2021-04-01"}
    assert np.abs(found.prediction - truth[120:]).mean() < 5
    assert ((found.low <= truth[120:]) & (truth[120:] <= found.high)).mean() > 0.6
    assert "in customer_id (of customers), and their dates in on. Not read: note." in notes
    assert "On the latest 40 held-out rows, the mean absolute error is" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["customers.contry"], "Did you mean 'customers.country'"),
        (["orders.shipped"], "no categories and no plain numbers"),
        (["customers.age"], "at least 10"),
        (["customers.age", "--time", "on"], "columns of --rows"),
        (["y", "--rows", "rows.csv"], "its table, in --entity"),
        (["z", "--rows", "rows.csv"], "has no column 'z'"),
    ],
)
def test_errors_name_the_fix(run, capsys, arguments, message):
    pd.DataFrame({"buyer": [1, 2], "y": [0, 1]}).to_csv("rows.csv", index=False)
    with pytest.raises(SystemExit):
        run(shop(8, 30), *arguments)
    assert message in capsys.readouterr().err
