import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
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
