"""apply for databases. Each script is run by the database itself, and all rows are compared."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from skgaifman import read_facts
from skgaifman.io import DecisionLog
from tests.cli.test_write_back import put, run  # noqa: F401

# ruff: noqa: F811

#: Text that would end a literal, a comment, a statement or a line.
ODD = 'O\'Neil "x"; DROP TABLE band; --\n.quit\n/* \\ 東'
SONG = 'so"ng'
SHOP = {
    "band": (
        "code TEXT PRIMARY KEY, name TEXT, founded INT",
        [("abba", "ABBA", None), (ODD, "The ABBA", 1972), ("can", "Can", 1968)],
    ),
    "genre": ("id INTEGER PRIMARY KEY, name TEXT", [(1, "Pop"), (2, "Rock")]),
    SONG: (
        "id INTEGER PRIMARY KEY, title TEXT, band TEXT NOT NULL REFERENCES band (code), "
        '"order" INT REFERENCES genre (id), cover_of INT REFERENCES "so""ng" (id), mood TEXT',
        [
            (1, "One", "abba", 1, None, "sad"),
            (2, "Two", ODD, 1, 1, "sad"),
            (3, "Three", "can", None, None, "it's blue"),
            (4, "Four", "can", 2, 2, "it's blue"),
        ],
    ),
    "list": ("id INTEGER PRIMARY KEY, name TEXT", [(1, "Music"), (2, "Music")]),
    "entry": (
        'list INT REFERENCES list (id), song INT REFERENCES "so""ng" (id), '
        "PRIMARY KEY (list, song)",
        [(1, 1), (1, 2), (2, 2), (2, 3)],
    ),
}
ENGINES = pytest.mark.parametrize("ending", ["sqlite", "duckdb"])


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def connect(path):
    if path.endswith("duckdb"):
        return duckdb.connect(path, config={"threads": 1})
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA foreign_keys = ON")
    return closing(database)


def create(path, tables, *more):
    with connect(path) as database:
        for name, (columns, rows) in tables.items():
            database.execute(f"CREATE TABLE {quoted(name)} ({columns})")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows)
        for statement in more:
            database.execute(statement)


def dump(path):
    """Return the rows of each table, and what the schema declares."""
    with connect(path) as database:
        schema = database.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        return {
            name: sorted(database.execute(f"SELECT * FROM {quoted(name)}").fetchall(), key=repr)
            for kind, name, _ in schema
            if kind == "table"
        }, sorted(schema, key=repr)


def decide(verdicts):
    """Write verdicts. A row of three labels is accepted."""
    Path("d.csv").unlink(missing_ok=True)
    log = DecisionLog(Path("d.csv"), "utf-8", 2)
    for row in verdicts:
        log.add(row[:3], "reject" if row[3:] else "accept")


@pytest.fixture
def patched(run):
    def patched(source, verdicts, flags=""):
        """Return the rows that go and come, which must be the same by script and by copy."""
        decide(verdicts)
        content, (old, schema) = Path(source).read_bytes(), dump(source)
        for output in ("new.sql", f"new{Path(source).suffix}"):
            result = run(f"apply {source} --decisions d.csv -o {output} {flags}")
            assert result.status == 0, result.err
        assert Path(source).read_bytes() == content
        with connect(shutil.copy(source, f"live-{source}")) as live:
            getattr(live, "executescript", live.execute)(Path("new.sql").read_text("utf-8"))
        new = dump(output)[0]
        assert dump(f"live-{source}") == dump(output) == (new, schema)
        changes = {
            name: (without(old[name], new[name]), without(new[name], old[name])) for name in old
        }
        return {name: own for name, own in changes.items() if any(own)}

    return patched


def without(rows, others):
    rows = list(rows)
    for row in others:
        if row in rows:
            rows.remove(row)
    return rows


@pytest.fixture
def refused(run):
    def refused(source, verdicts, output="new.sql", flags=""):
        decide(verdicts)
        status, _, err = run(f"apply {source} --decisions d.csv -o {output} {flags}")
        assert (status, Path(output).exists()) == (1, False)
        return " ".join(err.split())

    return refused


@ENGINES
def test_verdicts_change_just_their_cells_and_rows(patched, ending):
    more = ["CREATE INDEX by_name ON band (name)", "CREATE VIEW names AS SELECT name FROM band"]
    create(source := f"shop.{ending}", SHOP, *more)
    verdicts = [
        (f"{SONG}/1", f"{SONG}.order", "genre/1", "reject"),
        (f"{SONG}/3", f"{SONG}.order", "genre/2"),
        (f"{SONG}/3", f"{SONG}.band", "band/can", "reject"),
        (f"{SONG}/3", f"{SONG}.band", f"band/{ODD}"),
        (f"{SONG}/4", f"{SONG}.mood", "it's blue", "reject"),
        (f"{SONG}/4", f"{SONG}.mood", ODD),
        ("list/1", "entry", f"{SONG}/2", "reject"),
        ("list/1", "entry", f"{SONG}/4"),
        ("list/2", "entry", f"{SONG}/1", "reject"),  # a proposal, so there is nothing to do
    ]
    songs = SHOP[SONG][1]
    assert patched(source, verdicts) == {
        SONG: (
            [songs[0], songs[2], songs[3]],
            [
                (1, "One", "abba", None, None, "sad"),
                (3, "Three", ODD, 2, None, "it's blue"),
                (4, "Four", "can", 2, 2, ODD),
            ],
        ),
        "entry": ([(1, 2)], [(1, 4)]),
    }
    rejected = {row[:3] for row in verdicts if row[3:]}
    wanted = set(read_facts(source)) - rejected | {row for row in verdicts if not row[3:]}
    found = set(read_facts(f"new.{ending}"))  # in which the moods are too many for a relation
    assert found == {fact for fact in wanted if fact[1] != f"{SONG}.mood"}
    lines = Path("new.sql").read_text("utf-8").split("\n")
    assert (lines[0], lines[-2], ".quit" in lines) == ("BEGIN;", "COMMIT;", False)


@ENGINES
def test_merges_lose_no_link_and_no_value(patched, ending):
    create(source := f"shop.{ending}", SHOP)
    verdicts = [
        ("band/abba", "same_as", f"band/{ODD}"),
        ("list/1", "same_as", "list/2"),
        ("sad", "same_as", "it's blue"),
        ("genre/1", "same_as", "genre/2", "reject"),
    ]
    assert patched(source, verdicts) == {
        "band": ([(ODD, "The ABBA", 1972), ("abba", "ABBA", None)], [("abba", "ABBA", 1972)]),
        SONG: (
            SHOP[SONG][1][1:],
            [
                (2, "Two", "abba", 1, 1, "sad"),
                (3, "Three", "can", None, None, "sad"),
                (4, "Four", "can", 2, 2, "sad"),
            ],
        ),
        "list": ([(2, "Music")], []),
        "entry": ([(2, 2), (2, 3)], [(1, 3)]),
    }
    assert "'The ABBA'" in Path("new.sql").read_text("utf-8")


@ENGINES
def test_a_merged_row_gives_its_keys_to_the_one_that_stays(patched, ending):
    create(source := f"shop.{ending}", SHOP)
    assert patched(source, [(f"{SONG}/3", "same_as", f"{SONG}/4")]) == {
        SONG: (SHOP[SONG][1][2:], [(3, "Three", "can", 2, 2, "it's blue")])
    }


@pytest.mark.parametrize(
    ("verdict", "message"),
    [
        ((f"{SONG}/3", f"{SONG}.band", "band/can", "reject"), f"{SONG}/3 would have to change"),
        ((f"{SONG}/1", f"{SONG}.order", "genre/2"), "holds one value, not both"),
        ((f"{SONG}/3", f"{SONG}.order", "list/1"), "'list/1' must be a row of genre"),
        (("list/1", "entry", f"{SONG}/9"), f"must be a row of {SONG}"),
        (("list/1", "likes", "genre/1"), "'likes' must be a foreign key"),
        (("list/1", "same_as", "genre/1"), "must be a row of list"),
        ((f"{SONG}/1", "same_as", f"{SONG}/3"), "Reject one of the two"),
        (("band/can", "same_as", f"band/{ODD}"), "differ in founded"),
    ],
)
def test_what_a_database_cannot_take_is_refused(refused, verdict, message):
    create("shop.sqlite", SHOP)
    assert message in refused("shop.sqlite", [verdict])


def test_duckdb_refuses_a_null_with_its_row_too(refused):
    create("shop.duckdb", SHOP)
    said = refused("shop.duckdb", [(f"{SONG}/2", f"{SONG}.band", f"band/{ODD}", "reject")])
    assert f"{SONG}/2 would have to change, but its band cannot be NULL" in said


DESKS = {
    "desk": ("id INTEGER PRIMARY KEY", [(1,), (2,), (3,), (4,)]),
    "clerk": (
        "id INTEGER PRIMARY KEY, desk INT UNIQUE REFERENCES desk (id) CHECK (desk < 4), age INT",
        [(1, 1, 30), (2, 2, 31), (3, None, 30)],
    ),
}


@ENGINES
def test_unique_and_check_constraints(patched, refused, ending):
    create(source := f"desks.{ending}", DESKS)
    for desk in ("desk/1", "desk/4"):
        said = refused(source, [("clerk/3", "clerk.desk", desk)])
        assert ("clerk/3 would" in said, "the database refuses that" in said) == (True, True)
    swap = [(f"clerk/{n}", "clerk.desk", f"desk/{n}", "reject") for n in (1, 2)]
    swap += [(f"clerk/{n}", "clerk.desk", f"desk/{3 - n}") for n in (1, 2)]
    assert patched(source, swap)["clerk"][1] == [(1, 2, 30), (2, 1, 31)]
    merge = [("clerk/3", "same_as", "clerk/2")]
    assert patched(source, merge, "--facts-only")["clerk"][1] == [(3, 2, 30)]


@ENGINES
def test_a_merge_reaches_the_rows_whose_keys_hold_its_key(patched, refused, ending):
    tables = {
        "shop": ("id INTEGER PRIMARY KEY", [(1,), (2,), (3,)]),
        "till": (
            "shop INT REFERENCES shop (id), n INT, cash INT, PRIMARY KEY (shop, n)",
            [(1, 1, 10), (2, 2, 20), (3, 1, 30)],
        ),
        "sale": (
            "shop INT, n INT, total INT, FOREIGN KEY (shop, n) REFERENCES till (shop, n)",
            [(2, 2, 5), (2, 2, 5), (1, 1, 7)],
        ),
    }
    create(source := f"tills.{ending}", tables)
    assert "the database refuses that" in refused(source, [("shop/1", "same_as", "shop/3")])
    assert patched(
        source, [("shop/1", "same_as", "shop/2"), ("sale/#1", "same_as", "sale/#2")]
    ) == {
        "shop": ([(2,)], []),
        "till": ([(2, 2, 20)], [(1, 2, 20)]),
        "sale": ([(2, 2, 5), (2, 2, 5)], [(1, 2, 5)]),
    }


@ENGINES
def test_a_computed_column_follows_its_row(patched, ending):
    tables = {
        "cat": (
            "id INT PRIMARY KEY, age INT, next INT GENERATED ALWAYS AS (id + 1)",
            [(1, None), (2, 5)],
        )
    }
    tables["toy"] = "id INT PRIMARY KEY, cat INT REFERENCES cat (id)", [(1, 1), (2, 2)]
    create(source := f"f.{ending}", tables)
    assert patched(source, [("cat/1", "same_as", "cat/2")])["cat"][1] == [(1, 5, 2)]


def test_keys_that_share_a_column(patched, refused):
    org = "org INT NOT NULL REFERENCES org"
    tables = {
        "org": ("id INTEGER PRIMARY KEY", [(1,), (2,)]),
        "user": (f"{org}, name TEXT, PRIMARY KEY (org, name)", [(1, "al"), (2, "bo"), (1, "cy")]),
        "job": (
            f"id INTEGER PRIMARY KEY, {org}, user, pay, FOREIGN KEY (org, user) REFERENCES user",
            [(1, 1, "al", 5)],
        ),
    }
    create("f.sqlite", tables)
    verdicts = [("job/1", "job.org", "org/1", "reject"), ("job/1", "job.org", "org/2")]
    assert "job/1 must change its job.org+user too" in refused("f.sqlite", verdicts)
    quits = ("job/1", "job.org+user", "user/1,al", "reject")
    assert patched("f.sqlite", [quits])["job"][1] == [(1, 1, None, 5)]
    moves = [quits, ("job/1", "job.org+user", "user/2,bo")]
    assert patched("f.sqlite", [*moves, *verdicts])["job"][1] == [(1, 2, "bo", 5)]
    Path("new.sql").unlink()
    assert "job/1 must change its job.org too" in refused("f.sqlite", moves)
    stays = [quits, ("job/1", "job.org+user", "user/1,cy")]
    assert "must agree on its org" in refused("f.sqlite", [*stays, *verdicts])


def test_no_row_falls_to_a_cascade(patched):
    tables = {
        "city": ("code TEXT COLLATE NOCASE PRIMARY KEY", [("rome",), ("roma",)]),
        "inn": ("id INTEGER PRIMARY KEY, city REFERENCES city", [(1, "rome")]),
        "bar": ("id INTEGER PRIMARY KEY, city REFERENCES city ON DELETE CASCADE", [(1, "ROMA")]),
    }
    create("f.sqlite", tables)
    assert patched("f.sqlite", [("city/rome", "same_as", "city/roma")], "--tables city,inn") == {
        "city": ([("roma",)], []),
        "bar": ([(1, "ROMA")], [(1, "rome")]),
    }


def test_a_script_moves_the_rows_that_came_after_it_was_written(patched):
    create("shop.sqlite", SHOP, "INSERT INTO genre VALUES (3, 'Unused')")
    patched("shop.sqlite", [("genre/1", "same_as", "genre/3")])
    with connect("shop.sqlite") as live:
        live.execute(f"INSERT INTO {quoted(SONG)} VALUES (5, 'Five', 'can', 3, NULL, 'sad')")
        live.executescript(Path("new.sql").read_text("utf-8"))
    assert (5, "Five", "can", 1, None, "sad") in dump("shop.sqlite")[0][SONG]


@ENGINES
def test_a_join_table_with_a_key_of_its_own(patched, ending):
    columns = "id INT PRIMARY KEY, a INT REFERENCES cat (id), b INT REFERENCES cat (id)"
    cats = "id INT PRIMARY KEY", [(1,), (2,), (3,)]
    create(source := f"f.{ending}", {"cat": cats, "likes": (columns, [(7, 1, 2), (8, 1, 3)])})
    verdicts = [("cat/2", "same_as", "cat/3"), ("cat/3", "likes", "cat/1")]
    assert patched(source, verdicts)["likes"] == ([(8, 1, 3)], [(8, 2, 1)])


@ENGINES
def test_a_table_of_dated_facts(patched, ending):
    rows = [("ada", "met", ODD, "2020-01-02", "x"), ("ada", "met", ODD, "2021-03-04", None)]
    rows += [("cy", "met", "al", "2020-05-06", "y"), ("al", "met", "ada", "2022-07-08", "z")]
    columns = "head TEXT, relation TEXT, tail TEXT, date DATE, note TEXT"
    create(source := f"f.{ending}", {"edges": (columns, rows)})
    put("more.csv", "head,relation,tail,date\ncy,met,al,2023-01-01\n")
    verdicts = [("ada", "met", ODD, "reject"), ("ada", "same_as", "al")]
    gone, come = patched(source, verdicts, "--add more.csv")["edges"]
    assert len(gone) == len(rows)
    assert sorted((*row[:3], str(row[3]), row[4]) for row in come) == [
        ("ada", "met", "ada", "2022-07-08", "z"),
        ("cy", "met", "ada", "2020-05-06", "y"),
        ("cy", "met", "ada", "2023-01-01", None),
    ]


def test_a_folder_of_tables_gets_standard_sql(run, refused):
    Path("shop").mkdir()
    put("shop/genre.csv", "id,name\n1,Pop\n2,Rock\n3,Pop\n")
    put("shop/song.csv", "id,genre_id\n1,1\n2,2\n3,3\n")
    verdicts = [("song/2", "song.genre_id", "genre/2", "reject"), ("genre/1", "same_as", "genre/3")]
    assert "End the name in .sql." in refused("shop", verdicts, "new.sqlite")
    assert "is not overwritten" in run("apply shop --decisions d.csv -o shop/song.csv").err
    assert run("apply shop --decisions d.csv -o new.sql").status == 0
    with duckdb.connect() as live:
        for name in ("genre", "song"):
            live.execute(f"CREATE TABLE {name} AS FROM 'shop/{name}.csv'")
        live.execute(Path("new.sql").read_text())
        assert live.execute("FROM song ORDER BY id").fetchall() == [(1, 1), (2, None), (3, 1)]
        assert live.execute("FROM genre ORDER BY id").fetchall() == [(1, "Pop"), (2, "Rock")]


def test_the_output_must_suit_the_source(run, refused):
    create("shop.sqlite", SHOP)
    put("f.csv", "ada,knows,bob\n")
    verdicts = [("list/1", "entry", f"{SONG}/1", "reject")]
    assert "End the name in .sql or .sqlite" in refused("shop.sqlite", verdicts, "new.duckdb")
    assert "Drop --keep-rejected" in refused("shop.sqlite", verdicts, flags="--keep-rejected")
    assert "f.csv is none" in refused("f.csv", [("ada", "knows", "cy")])
    content = Path("shop.sqlite").read_bytes()
    assert run("apply shop.sqlite --decisions d.csv -o shop.sqlite").status == 1
    assert Path("shop.sqlite").read_bytes() == content


@pytest.mark.parametrize("seed", range(8))
def test_random_verdicts_read_back_as_the_graph_that_other_commands_see(patched, run, seed):
    rng, ids = random.Random(seed), range(1, 9)
    pairs = sorted({(rng.choice(ids), rng.choice(ids)) for _ in range(25)})
    tables = {
        "team": ("id INTEGER PRIMARY KEY", [(n,) for n in ids]),
        "cat": (
            "id INTEGER PRIMARY KEY, team INT REFERENCES team (id)",
            [(n, rng.choice([None, *ids])) for n in ids],
        ),
        "likes": (
            "a INT REFERENCES cat (id), b INT REFERENCES cat (id), PRIMARY KEY (a, b)",
            pairs,
        ),
    }
    create(source := "f.sqlite" if seed else "f.duckdb", tables)
    a, b, c, d = rng.sample(ids, 4)
    verdicts = [(f"cat/{a}", "same_as", f"cat/{n}") for n in (b, c)]
    verdicts += [(f"team/{rng.choice([a, b])}", "same_as", f"team/{d}")]
    verdicts += [(*fact, "reject") for fact in read_facts(source) if rng.random() < 0.2]
    verdicts += [(f"cat/{rng.choice(ids)}", "likes", f"cat/{rng.choice(ids)}") for _ in range(3)]
    verdicts += [(f"cat/{a}", "cat.team", f"team/{n}", "reject") for n in ids]
    verdicts += [(f"cat/{b}", "cat.team", f"team/{rng.choice(ids)}")]
    patched(source, verdicts)
    run(f"apply {source} --decisions d.csv -o new.csv --facts-only")
    assert set(read_facts(f"new{Path(source).suffix}")) == set(read_facts("new.csv"))
