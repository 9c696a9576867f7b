"""The manual's snippets run, and what a released manual shows stays, or has an upgrade step."""

import inspect
import re
import shlex
from operator import attrgetter
from pathlib import Path
from unittest import mock

import pytest
import typer

import skgaifman
from skgaifman.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: test_tutorials.py runs the others, on public data.
SELF_CONTAINED = [page for page in PAGES if not page.name.startswith("tutorial-")]
RELEASED = (ROOT / "tests" / "manual-0.1.txt").read_text()
ENTRIES = [entry.split() for entry in re.findall(r"(?m)^\w.*(?:\n .*)*", RELEASED)]


@pytest.mark.parametrize("page", SELF_CONTAINED, ids=lambda page: page.name)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for snippet in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(snippet, namespace)
    if page.name == "README.md":
        scorer, test = namespace["scorer"], namespace["test"]
        for name in ("pipe", "search", "pra"):
            assert scorer(namespace[name], test) > 0.2, name  # chance is .04


@pytest.fixture(scope="module")
def flags():
    """Map each command to all spellings of its flags."""
    with mock.patch.object(typer.main, "get_command", wraps=typer.main.get_command) as spy:
        main(["--version"])
    found = {
        name: {flag for option in command.params for flag in option.opts + option.secondary_opts}
        for name, command in typer.main.get_command(*spy.call_args.args).commands.items()
    }
    return found | {"*": set().union(*found.values())}


def test_the_manual_s_commands_and_flags_exist(flags):
    text = "".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(
        r"^skgaifman ([^#\n]*)", "".join(re.findall(r"(?s)```sh\n(.*?)```", text)), re.M
    )
    assert len(lines) > 8
    for command, *words in map(shlex.split, lines):
        shown = {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert shown <= flags[command]


def has(owner, member):
    """Tell whether an object has a ``parameter=``, ``.attribute`` or ``.method.parameter=``."""
    _, *path = (member if member[0] == "." else f".__init__.{member}").split(".")
    if path[0] == "__init__" and inspect.isfunction(owner):
        del path[0]
    for name in path:
        if name.endswith("="):
            return name[:-1] in inspect.signature(owner).parameters
        if not hasattr(owner, name):
            return False
        owner = getattr(owner, name)
    return True


def gone(entries, flags, fitted):
    """Yield each entry's name, or each of its members, that no longer exists."""
    for name, *members in entries:
        if name == "skgaifman":
            command, *shown = members
            yield from sorted(set(shown) - flags[command]) if command in flags else [command]
        elif not has(skgaifman, f".{name}"):
            yield name
        else:
            owner = fitted.get(name) or attrgetter(name)(skgaifman)
            yield from (f"{name} {member}" for member in members if not has(owner, member))


def has_upgrade_step(name, changelog):
    word = re.findall(r"[\w-]+", name)[-1]
    steps = [item for item in re.split(r"\n[-#]", changelog) if "**Upgrade:**" in item]
    return word in re.findall(r"[\w-]+", " ".join(re.findall(r"`[^`]+`", "".join(steps))))


def test_what_the_released_manual_shows_is_there_or_has_an_upgrade_step(flags, ranker, classifier):
    fitted = {type(model).__name__: model for model in (ranker, classifier)}
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert len(ENTRIES) > 100
    assert [n for n in gone(ENTRIES, flags, fitted) if not has_upgrade_step(n, changelog)] == []


@pytest.mark.parametrize(
    ("entry", "missing"),
    [
        ("io.lost", "io.lost"),
        ("read_facts sep= lost=", "read_facts lost="),
        ("Program text= lost=", "Program lost="),
        ("Program .closure .lost", "Program .lost"),
        ("Program .closure.facts= .closure.lost=", "Program .closure.lost="),
        ("skgaifman lost -o", "lost"),
        ("skgaifman complete --top --lost", "--lost"),
    ],
)
def test_each_kind_of_break_is_seen(entry, missing, flags):
    assert list(gone([entry.split()], flags, {})) == [missing]
    text = "- `io.lost`, `lost=` and `--lost` are gone."
    assert has_upgrade_step(missing, f"{text}\n  **Upgrade:** use `found`.")
    assert not has_upgrade_step(missing, f"{text}\n- **Upgrade:** nothing is lost.")
