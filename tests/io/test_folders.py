import warnings
import zipfile

import duckdb
import numpy as np
import pandas as pd
import pytest

from skgaifman import disjoint_union, load, read_facts, save
from skgaifman._graph import table_of
from skgaifman._utils.times import time_text
from tests.io.test_databases import make

pytestmark = pytest.mark.filterwarnings("ignore:.*by their names and values")

SHOP = {
    "customers": "customer_id,name,zip,dob,last_seen\n"
    "1,Ada,01234,1990-05-01,2024-06-01\n2,Bob,01234,\\N,2024-06-02\n",
    "orders": "id,customer_id,total,shipped,placed\n"
    "10,1,9.5,2024-01-20,2024-01-15\n11,2,1200.25,,2024-02-15\n12,1,\\N,2024-03-20,2024-03-15\n",
    "lines": "line_id,order_id,sku,count\n1,10,A-1,2\n2,12,B-2\n",
    "products": "sku,price\nA-1,3\nB-2,4\n",
}


def folder(path, tables=SHOP, edit=str, encoding="utf-8"):
    path.mkdir(exist_ok=True)
    for name, text in tables.items():
        (path / f"{name}.csv").write_bytes(edit(text).encode(encoding))
    return path


def dates_of(kb):
    dates = table_of(kb).annotations.row_dates
    times = zip(kb.types, dates.of_rows(np.array(list(kb.types), dtype=object)), strict=True)
    return {row: time_text(time, dates.is_calendar) for row, time in times if time > -np.inf}


def contents(kb):
    return set(kb), kb.attributes.fillna(-1).to_dict(), kb.texts, kb.types, dates_of(kb)


def test_a_folder_is_a_database_whose_keys_and_dates_are_listed(tmp_path):
    with pytest.warns(UserWarning, match=r"lines.sku \(to products\).*dated by orders.placed,"):
        kb = read_facts(folder(tmp_path))
    assert {
        ("orders/10", "orders.customer_id", "customers/1"),
        ("lines/2", "lines.order_id", "orders/12"),
        ("lines/2", "lines.sku", "products/B-2"),
        ("customers/1", "customers.zip", "01234"),
    } <= set(kb)
    assert kb.attributes["orders.total"].dropna().tolist() == [9.5, 1200.25]
    assert (kb.times, kb.names["customers/2"]) == (None, "Bob")
    # A line is as old as its order. Neither a birth nor a last visit dates a customer.
    assert dates_of(kb) == {
        **dict.fromkeys(["orders/10", "lines/1"], "2024-01-15"),
        "orders/11": "2024-02-15",
        **dict.fromkeys(["orders/12", "lines/2"], "2024-03-15"),
    }


def as_german(text):
    text = text.replace(",", ";").replace("9.5", "9,5").replace("1200.25", "1.200,25")
    return pd.Series([text]).str.replace(r"(\d{4})-(..)-(..)", r"\3.\2.\1", regex=True)[0]


@pytest.mark.parametrize(
    ("edit", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n").replace("\\N", "NULL"), "utf-8-sig"),
        (lambda text: text.replace(",", "\t"), "utf-16"),
        (lambda text: text.replace("10,1,", "10,1.0,").replace("1200.25", '"1,200.25"'), "utf-8"),
        (lambda text: "Export of 3 May\n\n" + text + text.splitlines()[0], "utf-8"),
        (lambda text: "".join(f"{n or ''},{x}\n" for n, x in enumerate(text.split())), "utf-8"),
        (as_german, "utf-8"),
    ],
)
def test_tables_as_people_save_them(tmp_path, edit, encoding):
    saved = read_facts(folder(tmp_path / "saved", SHOP, edit, encoding))
    assert contents(saved) == contents(read_facts(folder(tmp_path / "clean")))


def test_parquet_an_archive_and_dataframes_read_alike(tmp_path):
    expected = contents(read_facts(plain := folder(tmp_path / "csv")))
    frames = {n: pd.read_csv(plain / f"{n}.csv", na_values="\\N", dtype={"zip": str}) for n in SHOP}
    frames["orders"] = frames["orders"].astype({"placed": "datetime64[s]"})
    (tmp_path / "parquet" / "lines").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "shop.zip", "w") as archive:
        for name, frame in frames.items():
            archive.write(plain / f"{name}.csv", f"shop/{name}.csv")
            part = "lines/part-0" if name == "lines" else name
            duckdb.from_df(frame).to_parquet(str(tmp_path / "parquet" / f"{part}.parquet"))
    frames["products"] = frames["products"].set_index("sku")
    for source in (frames, tmp_path / "parquet", tmp_path / "shop.zip"):
        assert contents(read_facts(source)) == expected


def test_keys_by_their_roles_and_by_values_that_are_text(tmp_path):
    tables = {
        "atoms": "atom_id,parent_id\n1,\n2,1\n",
        "bonds": "atom1_id,atom2_id,drawn_by,atoms,lab_id\n1,2,ada,7,1\n",
        "people": "user_code,age\nada,3\n",
    }
    with pytest.warns(UserWarning, match="no table for bonds.lab_id"):
        kb = read_facts(folder(tmp_path, tables))
    assert {relation: places[1] for relation, places in kb.constraints.types.items()} == {
        **dict.fromkeys(["atoms.parent_id", "bonds.atom1_id", "bonds.atom2_id"], "atoms"),
        "bonds.drawn_by": "people",
    }


def test_keys_and_dates_can_be_overridden(tmp_path):
    keys = {"customers": "name", "orders.customer_id": "customers.customer_id", "lines.sku": None}
    kb = read_facts(folder(tmp_path), keys=keys, dated_by={"orders": None, "lines": "line_id"})
    assert ("orders/10", "orders.customer_id", "customers/Ada") in kb
    assert ("lines.sku" in kb.relations, dates_of(kb)["lines/2"]) == (False, "2")


@pytest.mark.parametrize(
    ("options", "tables", "message"),
    [
        ({"keys": {"order.x": "customers"}}, {}, "no table or column. The tables are"),
        ({"keys": {"orders": "customer_id"}}, {}, "the same in some rows"),
        ({"dated_by": {"orders": "paid"}}, {}, "has no column 'paid'"),
        ({"dated_by": {"customers": "name"}}, {}, "In customers.name, the date 'Ada' is no date"),
        ({}, {"visits": "id,date\n1,02/03/2024\n"}, "visits.date, .* its day or its month first"),
        ({}, {"visits": "id,note\n1,a,b\n"}, "visits.csv, line 2: a field is one too many"),
        ({}, {"visits": "id,Id\n1,2\n"}, "2 columns titled 'id'"),
    ],
)
def test_what_cannot_be_read(tmp_path, options, tables, message):
    with pytest.raises(ValueError, match=message):
        read_facts(folder(tmp_path, SHOP | tables), **options)


def test_files_of_facts_are_no_database(tmp_path):
    with pytest.raises(ValueError, match=r"is a folder.* no key was found"):
        read_facts(folder(tmp_path, {"train": "a,r,b\nc,r,b\nd,r,b\n", "test": "b,r,c\n"}))


def test_dates_as_stamps_or_years_and_rows_without_one(tmp_path):
    tables = {
        "users": "id,joined\n" + "".join(f"{n},2020-01-01\n" for n in range(9)) + "9,\n",
        "clicks": "id,user_id,timestamp\n1,9,1704067200\n2,1,\n",
        "totals": "id,user_id,year\n1,1,2023\n",
    }
    with pytest.warns(UserWarning, match=r"1 row\(s\) lack their date"):
        dates = dates_of(kb := read_facts(folder(tmp_path, tables)))
    assert [dates[row] for row in ("clicks/1", "users/9", "totals/1")] == [
        *("2024-01-01", "2024-01-01", "2023-12-31")
    ]
    assert "clicks/2" not in kb.before("2100-01-01").types


def test_a_dated_join_keeps_its_date(tmp_path):
    script = """CREATE TABLE u (id PRIMARY KEY); CREATE TABLE m (id PRIMARY KEY);
        CREATE TABLE saw (u REFERENCES u, m REFERENCES m, day DATE, PRIMARY KEY (u, m));
        INSERT INTO u VALUES (1); INSERT INTO m VALUES (2);
        INSERT INTO saw VALUES (1, 2, '2024-05-06');"""
    assert dates_of(read_facts(make(tmp_path / "f.db", script))) == {"saw/1,2": "2024-05-06"}


def test_before_forgets_later_rows_and_cells_and_dates_are_kept(tmp_path):
    kb = read_facts(folder(tmp_path / "shop"))
    save(kb, tmp_path / "m")
    for then in (own.before("2024-01-20") for own in (kb, load(tmp_path / "m"), kb[:3] | kb[3:])):
        assert dates_of(then) == dict.fromkeys(["orders/10", "lines/1"], "2024-01-15")
        assert {"orders/11", "lines/2"}.isdisjoint([*then.entities, *then.attributes.index])
        assert then.attributes.loc["orders/10"].dropna().index.tolist() == [
            *("orders.placed", "orders.total")
        ]
    assert len(disjoint_union([kb, kb]).before("2024-01-20")) == 2 * len(then)


def test_formula_1_reads_as_it_is(data_home):
    chosen = ["drivers", "races", "qualifying"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        kb = read_facts(data_home / "f1" / "tables", tables=chosen)
    assert "dated by races.date," in str(caught[0].message)
    assert ("qualifying/1", "qualifying.driverId", "drivers/1") in kb
    assert (kb.names["drivers/1"], dates_of(kb)["qualifying/1"]) == ("Lewis Hamilton", "2008-03-16")


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "customers.csv").write_text("id\n1\n2\n")
    (tmp_path / "orders.csv").write_text(
        "id,customer_id,amount,date\n,,$,\n1,1,5,44268\n2,2,7,44270\nTotal,,12,\n"
    )
    with pytest.warns(UserWarning, match="row of units|row of totals|foreign keys"):
        facts = read_facts(tmp_path)
    assert facts.attributes["orders.amount"].to_dict() == {"orders/1": 5, "orders/2": 7}
    assert list(facts.before("2021-03-14")) == [("orders/1", "orders.customer_id", "customers/1")]
