import ast
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import numba
import pytest

from skgaifman._utils import kernels
from skgaifman.cli import main
from skgaifman.cli._demo import demo_facts
from skgaifman.datasets import make_knowledge_base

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


def test_the_demo_s_names_agree_with_its_facts():
    facts, generated = demo_facts(), make_knowledge_base(300, random_state=0)
    assert (len(facts), len(facts.entities)) == (len(generated), len(generated.entities))
    assert ("Italy", "official_language", "Italian") in facts
    assert {("Rome", "city_in", "Italy"), ("Rome Bank", "based_in", "Rome")} <= set(facts)


def test_reading_a_small_file_loads_no_kernel(tmp_path):
    (tmp_path / "facts.csv").write_text("bob,knows,ada\nada,knows,bob\nada,likes,tea\n")
    script = """if True:
        import gc, sys, numba, skgaifman
        assert len(skgaifman.read_facts(sys.argv[1])) == 3
        found = [x for x in gc.get_objects() if type(x) is numba.core.registry.CPUDispatcher]
        print(len(found) > 5, [kernel for kernel in found if kernel.signatures])
    """
    assert python("-c", script, tmp_path / "facts.csv").stdout == "True []\n"


def third_party_imports():
    """Map each other package that is imported to the modules that import it."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
                found.setdefault(module.split(".")[0], set()).add(path.relative_to(PACKAGE))
    return {name: found[name] for name in found.keys() - {"skgaifman", *sys.stdlib_module_names}}


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {re.match(r"[\w-]+", line)[0].lower() for some in lists for line in some}
    providers, imported = packages_distributions(), third_party_imports()
    assert {"numpy", "llvmlite", "pooch"} <= imported.keys()
    for name, paths in imported.items():
        assert declared & {package.lower() for package in providers.get(name, [name])}, paths


def test_one_module_knows_numba():
    imported = third_party_imports()
    assert imported["numba"] | imported["llvmlite"] == {Path("_utils/kernels.py")}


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
    if page.name == "README.md":
        scorer, test = namespace["scorer"], namespace["test"]
        for name in ("pipe", "search", "pra"):
            assert scorer(namespace[name], test) > 0.2, name  # chance is .04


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
    assert order.index("skgaifman._utils.kernels") < order.index("skgaifman._models._ranker")
