import runpy
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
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
def test_examples_beat_chance_and_draw_the_gallery_s_plot(path, request, monkeypatch):
    if path.stem in MEASURED:
        monkeypatch.setenv("SKGAIFMAN_DATA", str(request.getfixturevalue("data_home")))
    plt.switch_backend("agg")
    with mock.patch.object(plt, "show"):
        result = runpy.run_path(str(path), run_name="__main__")
    has_plot = plt.gca().has_data()
    plt.close("all")
    if path.stem in MEASURED:
        assert MEASURED[path.stem](result["found"])
    else:
        assert result["mrr"] > 0.2  # chance is .03
    assert has_plot
    assert f"(gallery/{path.stem}.png)" in (ROOT / "docs" / "gallery.md").read_text("utf-8")
