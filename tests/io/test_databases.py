import sqlite3
from contextlib import closing

import duckdb
import pytest

from skgaifman import read_facts

SHOP = """
CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT, city TEXT, born DATE, height DOUBLE,
    bio TEXT, boss INTEGER REFERENCES person (id));
CREATE TABLE "a ""book""; --" (shelf TEXT, place INTEGER, title TEXT, PRIMARY KEY (shelf, place));
CREATE TABLE likes (who INTEGER REFERENCES person (id), shelf TEXT, place INTEGER,
    FOREIGN KEY (shelf, place) REFERENCES "a ""book""; --" (shelf, place));
CREATE TABLE "order" (id INTEGER PRIMARY KEY, buyer INTEGER REFERENCES person (id), total INTEGER);
CREATE VIEW everyone AS SELECT * FROM person;
INSERT INTO person VALUES (1, 'Ada', 'London', '1815-01-01', 1.65, 'A poet', NULL);
INSERT INTO person VALUES (2, 'Bob', 'London', NULL, NULL, 'A cook', 1);
INSERT INTO person VALUES (3, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO "a ""book""; --" VALUES ('x', 1, 'Emma'), ('x', 2, 'Kim');
INSERT INTO likes VALUES (1, 'x', 2), (2, 'x', 1);
INSERT INTO "order" VALUES (1, 2, 30);
"""
BOOK = 'a "book"; --'


def make(path, script):
    if "duck" in path.name:
        with duckdb.connect(path) as database:
            database.execute(script)
    else:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    return path


@pytest.mark.parametrize("name", ["shop #1?.sqlite", "shop.duckdb", "duck.db"])
def test_a_database_is_a_graph(tmp_path, name):
    path = make(tmp_path / name.replace("?", "%"), SHOP)
    before, kb = path.read_bytes(), read_facts(path)
    assert set(kb) == {
        ("person/2", "person.boss", "person/1"),
        ("person/1", "person.city", "London"),
        ("person/2", "person.city", "London"),
        ("person/1", "likes", f"{BOOK}/x,2"),
        ("person/2", "likes", f"{BOOK}/x,1"),
        (f"{BOOK}/x,1", f"{BOOK}.shelf", "x"),
        (f"{BOOK}/x,2", f"{BOOK}.shelf", "x"),
        ("order/1", "order.buyer", "person/2"),
    }
    assert kb.constraints.types == {
        "person.boss": ("person", "person"),
        "person.city": ("person", None),
        "likes": ("person", BOOK),
        f"{BOOK}.shelf": (BOOK, None),
        "order.buyer": ("order", "person"),
    }
    assert set(kb.constraints.functional) == set(kb.relations) - {"likes"}
    assert (kb.types["order/1"], kb.types["person/3"]) == (["order"], ["person"])
    assert (kb.texts["person/1"], kb.names[f"{BOOK}/x,2"]) == ("Ada, A poet", "Kim")
    assert kb.attributes.loc["person/1"].dropna().to_dict() == {
        "person.born": 1815,
        "person.height": 1.65,
    }
    assert read_facts(path, tables=["Person"]).relations.tolist() == ["person.boss", "person.city"]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    with pytest.raises(ValueError, match="has no table 'persons'"):
        read_facts(path, tables="persons")


def test_keys_that_are_undeclared_or_dangle(tmp_path):
    script = """CREATE TABLE cities (id, name); CREATE TABLE user (id INTEGER PRIMARY KEY, city_id,
        friend TEXT REFERENCES USER); INSERT INTO cities VALUES (5, 'Oslo');
        INSERT INTO user VALUES (1, 5, '2'), (2, 5, '9');"""
    with pytest.warns(UserWarning, match="took user.city_id|1 key.* user.friend") as caught:
        kb = read_facts(make(tmp_path / "f.db", script))
    assert len(caught) == 2
    assert {fact[::2] for fact in kb} == {
        ("user/1", "cities/5"),
        ("user/2", "cities/5"),
        ("user/1", "user/2"),
    }


def test_a_table_that_lists_facts(tmp_path):
    script = "CREATE TABLE t (object, predicate, subject); INSERT INTO t VALUES ('b', 'r', 7);"
    assert list(read_facts(make(tmp_path / "f.db", script))) == [("7", "r", "b")]


def test_chinook(data_home):
    kb = read_facts(data_home / "chinook" / "chinook.sqlite")
    assert {
        ("Track/1", "Track.GenreId", "Genre/1"),
        ("Playlist/1", "PlaylistTrack", "Track/1"),
    } <= set(kb)
    assert (kb.names["Genre/1"], kb.names["Employee/1"]) == ("Rock", "Andrew Adams")
