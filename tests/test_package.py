import ast
import re
import runpy
import shlex
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import numba
import pytest

from skgaifman._utils import kernels
from skgaifman.cli import main

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "skgaifman"


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_torch_is_loaded_only_for_a_net():
    script = """if True:
        import sys, skgaifman.cli, skgaifman.datasets
        from sklearn.linear_model import LogisticRegression
        facts = skgaifman.datasets.load_paper_example()
        skgaifman.GaifmanClassifier(LogisticRegression()).fit(facts).predict(facts)
        print("torch" in sys.modules)
    """
    assert python("-c", script).stdout == "False\n"


def test_demo():
    printed = python("-m", "skgaifman", "demo").stdout
    assert float(re.search(r"Overall: mrr (\S+),", printed)[1]) > 0.3
    assert "<- held out" in printed


# The examples that read public data, and what each must reach.
MEASURED = {
    "advisors": lambda found: found["AUC-ROC"] > 0.93,
    "cluster_entities": lambda found: found["purity"] > found["share of the commonest type"] + 0.1,
    "entity_resolution": lambda found: found["AUC-ROC"] > 0.93,
    "faculty_pages": lambda found: found["AUC-ROC"] > 0.93,
    "two_hop_query": lambda found: found["MRR"] > found["by popularity"] + 0.1,
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples_beat_chance(path, request, monkeypatch):
    if path.stem not in MEASURED:
        assert runpy.run_path(str(path))["mrr"] > 0.2  # chance is .03
        return
    monkeypatch.setenv("SKGAIFMAN_DATA", str(request.getfixturevalue("data_home")))
    assert MEASURED[path.stem](runpy.run_path(str(path))["main"]())


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda p: p.name
)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for snippet in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(snippet, namespace)


def test_the_manual_s_commands_and_flags_exist(capsys):
    text = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    lines = re.findall(
        r"^skgaifman ([^#\n]*)", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)), re.M
    )
    assert len(lines) > 8
    for words in map(shlex.split, lines):
        main([*words, "--help"])  # an unknown command or flag fails first
        assert f"skgaifman {words[0]}" in capsys.readouterr().out


def test_kernels_compile_where_no_cache_is_writable(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert kernels.kernel(lambda x: x + 1)(1) == 2


def imports_of(path):
    """Yield each module and name that a file imports from the package."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("skgaifman")):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((a.name, None) for a in node.names if a.name.startswith("skgaifman"))


@pytest.mark.parametrize("part", sorted(p.parent.name for p in PACKAGE.glob("*/__init__.py")))
def test_a_part_imports_only_what_the_parts_above_it_export(part):
    layout = (ROOT / "docs" / "development.md").read_text().split("## Layout")[1].split("\n## ")[0]
    parts = re.findall(r"`(\w+)/`", "".join(re.findall(r"(?m)^\|[^|]*", layout)))
    allowed = {"__version__", *parts[: parts.index(part)]}
    for path in (PACKAGE / part).rglob("*.py"):
        for module, name in imports_of(path):
            _, other, *deeper = module.split(".") if "." in module else (module, name)
            if other != part:
                assert other in allowed, (path, module)
                assert other == "_utils" or not deeper, (path, module)
                assert name == "__version__" or not name.startswith("_"), (path, name)


def test_no_modules_import_each_other():
    imports = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): re.findall(
            r"from (skgaifman[.\w]+) import", path.read_text()
        )
        for path in PACKAGE.rglob("*.py")
    }
    order = list(TopologicalSorter(imports).static_order())  # a cycle raises
    assert order.index("skgaifman._utils.kernels") < order.index("skgaifman.estimators._ranker")
