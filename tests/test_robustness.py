"""Limits under caps, many relations, threads, interruption and a read-only install."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import skgaifman
from skgaifman import GaifmanRanker, GaifmanTransformer, KnowledgeBase
from skgaifman._graph._index import list_links
from skgaifman._graph._schema import Schema
from skgaifman._graph._vocabulary import Vocabulary
from tests.test_package import python

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")

PAST_THE_LIMITS = """
import gzip, resource, sys, zipfile
from pathlib import Path
import duckdb, lark
from skgaifman import GaifmanTransformer, KnowledgeBase, load, read_facts

home = Path(sys.argv[1])
with gzip.open(home / "endless.csv.gz", "wb", compresslevel=1) as file:
    for _ in range(600):
        file.write(b"a" * 2**20)
with zipfile.ZipFile(home / "m", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    archive.writestr("about.json", '{"format": "skgaifman", "version": 1}')
    with archive.open("model.json", "w") as member:
        for _ in range(600):
            member.write(b" " * 2**20)
(home / "long.csv").write_text("a,r,b\\n" + "a" * 200_000 + ",r,b\\n")
chain = KnowledgeBase([(n, "r", n + 1) for n in range(20_000)])
chain.select("r(s1, s2)"), GaifmanTransformer(features=["r(s1, x)"]).fit(chain)

# From here on: 400 MB more, and 20 seconds of the processor. Past either, the process fails.
used = next(line for line in open("/proc/self/status") if line.startswith("VmData")).split()[1]
resource.setrlimit(resource.RLIMIT_DATA, [1024 * int(used) + 400 * 2**20] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [int(sum(resource.getrusage(0)[:2])) + 20] * 2)
for attempt in (
    lambda: read_facts(home / "endless.csv.gz"),
    lambda: read_facts(home / "long.csv"),
    lambda: load(home / "m"),
    lambda: KnowledgeBase([("a", "r", *range(100_000))]),
    lambda: chain.select("~" * 5000 + "r(s1, s2)"),
    lambda: chain.select("~r(s1, s2) & ~r(s2, s3)"),
    lambda: GaifmanTransformer(features=["~r(a, b) & ~r(c, d) & ~r(e, f)"]).fit(chain),
):
    try:
        attempt()
    except ValueError as error:
        print(str(error).replace("\\n", " "))
"""


@linux_only
def test_input_past_a_limit_is_refused_within_caps(tmp_path):
    messages = python("-c", PAST_THE_LIMITS, tmp_path).stdout.splitlines()
    causes = ["line of over", "labels under", "would unpack", "32", "nested", "limit", "limit"]
    for message, cause in zip(messages, causes, strict=True):
        assert cause in message


def test_links_past_32_bits_are_refused():
    schema, n = Schema(Vocabulary.of(["r"]), np.array([32], np.int32)), 2**31 // (32 * 31) + 1
    with pytest.raises(ValueError, match="holds at most 2,147,483,647"):
        list_links(schema, np.zeros(n, np.int32), np.zeros((1, 32), np.int32))


def test_ten_thousand_relations_take_no_table_of_entities_by_relations():
    facts = [(f"a{n}", f"r{n}", f"b{n}") for n in range(10_000)]
    target = [(f"b{n}", "q", f"a{n % 3}") for n in range(100)]
    tracemalloc.start()
    try:
        X = GaifmanTransformer(background=facts).fit(target).transform(facts[:500])
        ranker = GaifmanRanker(LogisticRegression(), max_length=2, background=facts, random_state=0)
        best = ranker.fit(target).rank(("b500", "q", ...), top=3).entity
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert X.shape[1] > 80_000
    assert set(best) == {"a0", "a1", "a2"}
    assert peak < 20_000 * 10_000  # not even one byte for each pair


def test_one_model_serves_several_threads(predictor, train, held_out):
    def ask(n):
        known, new = train[n], held_out[n]
        answers = predictor.rank((*new[:2], ...), top=3)
        return (
            answers,
            predictor.explain(known),
            pd.DataFrame(predictor.predict_proba([known, new])),
        )

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(ask, range(24)))
    for n, frames in enumerate(together):
        for found, expected in zip(frames, ask(n), strict=True):
            pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_query_makes_no_work_space_of_the_graph_s_size(ranker):
    far = [(f"x{n}", "married_to", f"y{n}") for n in range(200_000)]
    model, pattern = ranker.with_facts(ranker.graph_ | KnowledgeBase(far)), ("x0", "speaks", ...)
    model.rank(pattern)
    tracemalloc.start()
    try:
        model.rank(pattern)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(model.entities_)
    finally:
        tracemalloc.stop()


@linux_only
def test_an_install_where_nothing_can_be_written(tmp_path):
    """Files stand where the cache folders would be made, which stops even root."""
    copy, ignored = tmp_path / "skgaifman", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(skgaifman.__file__).parent, copy, ignore=ignored)
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    script = "import skgaifman as g; print(g.__file__, ('a', 'r', 'b') in g.KnowledgeBase([('a', "
    script += "'r', 'b')]), g.KnowledgeBase([('a', 'r', 'b')]).neighborhood('a'))"
    script += "; g.add_negatives([('a', 'r', 'b'), ('b', 'r', 'c')], n_negatives=1)"
    options = {"env": environment, "cwd": tmp_path, "capture_output": True, "text": True}
    result = subprocess.run([sys.executable, "-c", script], check=True, **options)
    assert result.stdout == f"{copy / '__init__.py'} True ['a', 'b']\n"
    assert "is compiling its kernels" in result.stderr
    assert not list(tmp_path.rglob("*.nbi"))


def test_relations_over_the_same_pairs_keep_few_paths_each():
    facts = [(f"a{i}", f"r{r}", f"b{i}") for r in range(170) for i in range(3)]
    model = GaifmanRanker(random_state=0).fit(facts)
    assert model.relation_quality_.held_out.sum() < len(facts)  # no tuning, and so fewer rounds
    assert max(len(t.rules.trie.roles) for t in model._evidence.structure.targets.values()) <= 97
