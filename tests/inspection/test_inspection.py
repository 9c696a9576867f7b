import base64
import re
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from skgaifman import KnowledgeBase
from skgaifman.inspection import (
    CalibrationDisplay,
    DegreeDisplay,
    ExplanationDisplay,
    NeighborhoodDisplay,
    calibration_error,
    degrees,
    inverse_leakage,
    relation_table,
    write_report,
)

FACTS = [
    ("a", "r", "b"),
    ("b", "r", "a"),
    ("a", "r", "c"),
    ("a", "s", "b"),
    ("c", "u"),
    ("c", "r", "c"),
]
ODD = "<script>alert(1)</script> $\\x{$ \x1b 東"


def axes():
    return Figure().subplots()


def texts(display):
    return {text.get_text() for text in display.ax_.texts}


def test_statistics():
    assert degrees(FACTS).to_dict() == {"a": 4, "b": 3, "c": 4}
    assert relation_table(FACTS).to_numpy().tolist() == [
        ["r", 2, 4, 3, 3],
        ["s", 2, 1, 1, 1],
        ["u", 1, 1, 1, 0],
    ]
    assert inverse_leakage(FACTS).to_numpy().tolist() == [
        ["r", "r", "inverse", 2, 0.5],
        ["s", "r", "inverse", 1, 1],
        ["s", "r", "same pair", 1, 1],
    ]
    assert calibration_error([1, 0, 0, 0], [1, 0.1, 0.1, 0.9], n_bins=2) == pytest.approx(0.275)


def test_charts(ranker, facts):
    assert DegreeDisplay(degrees(FACTS)).plot(axes()).line_.get_xydata().tolist() == [
        [3, 3],
        [4, 2],
    ]
    line = CalibrationDisplay([0, 1, 1], [0.2, 0.2, 0.9]).plot(axes()).line_
    assert line.get_xydata().tolist() == [[0.2, 0.5], [0.9, 1]]
    assert len(CalibrationDisplay.from_estimator(ranker, facts, top=20, ax=axes()).y_true) == 20


def test_drawings(classifier, ranker, train):
    fact = train[0]
    display = ExplanationDisplay.from_estimator(ranker, fact, ax=axes())
    witnesses = {w for some in display.explanation.witnesses for w in some}
    assert texts(display) >= {fact[0], f"{fact[1]} ?", *(w[2] for w in witnesses)}
    display = NeighborhoodDisplay.from_estimator(classifier, fact, ax=axes())
    assert texts(display) >= display.neighborhood.entities > {fact[0], fact[2]}
    with pytest.raises(TypeError, match="samples no neighbourhoods"):
        NeighborhoodDisplay.from_estimator(ranker, fact)


@pytest.mark.parametrize("size", [(7, 4), (4, 3)])
def test_no_labels_overlap(ranker, classifier, train, size):
    names = {
        label: f"The rather long name of {label}" for label in [*train.entities, *train.relations]
    }
    for n, fact in enumerate(train[:4]):
        ax = (figure := Figure(size)).subplots()
        if n:
            ExplanationDisplay.from_estimator(ranker, fact, top=5, names=names, ax=ax)
        else:
            NeighborhoodDisplay.from_estimator(classifier, fact, ax=ax)
        figure.draw_without_rendering()
        boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_text()]
        assert len(boxes) > 4
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_keeps_labels_as_text(predictor, train, tmp_path):
    model = predictor.with_facts(
        KnowledgeBase([(f"{ODD}{h}", r, f"{ODD}{t}") for h, r, t in train], types={ODD: "alone"})
    )
    write_report(model, tmp_path / "r.html", top=5, title=ODD, names={"married_to": "<b>wed</b>"})
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "b", "link"}
    assert page.text.count(ODD) > 20
    assert "isolated entity" in page.text
    assert ("Hidden facts" in page.text) == ("Support" in page.text) == hasattr(model, "rules")
    assert all(re.match("#|data:image/svg", address) for address in page.addresses)
    pictures = [base64.b64decode(a.partition(",")[2]) for a in page.addresses if a[0] != "#"]
    assert "<script>" in "".join(ElementTree.fromstring(pictures[0]).itertext())


def test_a_self_loop_is_no_leak():
    assert inverse_leakage([("a", "r", "a"), ("b", "r", "b")]).empty


def test_the_calibration_error_weighs_bins_by_their_size():
    error = calibration_error([1, 1, 1, 1], [1.0, 1.0, 1.0, 0.2])
    assert error == pytest.approx(0.8 / 4)
