"""What a release offered is still there. Additions are allowed, if they need not be given."""

import json
from pathlib import Path

import pytest

from tests.compatibility.describe import SECTIONS

RELEASE = json.loads((Path(__file__).parent / "releases" / "0.1.0.json").read_text())
REQUIRED = "_empty"


def breaks(released, present):
    for name, before in released.items():
        if name not in present:
            yield f"{name} is gone"
            continue
        now = present[name]
        for parameter, description in before.items():
            if now.get(parameter) != description:
                yield f"{name}: {parameter} was {description}, and is {now.get(parameter)}"
        for parameter, (kind, default) in now.items():
            if parameter not in before and default == REQUIRED and "VAR_" not in str(kind):
                yield f"{name} now requires {parameter}"


@pytest.mark.parametrize("section", SECTIONS)
def test_the_released_interface_still_holds(section):
    assert len(RELEASE[section]) > 10
    assert list(breaks(RELEASE[section], SECTIONS[section]())) == []


@pytest.mark.parametrize(
    ("present", "n_breaks"),
    [
        ({"f": {"a": [0, "1"], "b": [1, "2"]}, "g": {}}, 0),
        ({}, 1),
        ({"f": {}}, 1),
        ({"f": {"a": [0, "2"]}}, 1),
        ({"f": {"b": [0, "2"], "a": [1, "1"]}}, 1),
        ({"f": {"a": [0, "1"], "b": ["KEYWORD_ONLY", REQUIRED]}}, 1),
    ],
)
def test_each_kind_of_break_is_seen(present, n_breaks):
    assert len(list(breaks({"f": {"a": [0, "1"]}}, present))) == n_breaks
