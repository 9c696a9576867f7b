import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

from skgaifman.inspection import ExplanationDisplay, ProofDisplay
from skgaifman.reasoning import Program

FACT = ("甲", "near", "乙")


@pytest.fixture(params=["explanation", "proof"])
def display(request):
    if request.param == "proof":
        return ProofDisplay(
            Program("sees(X, Y) :- near(X, Y).").prove([FACT], ("甲", "sees", "乙"))
        )
    return ExplanationDisplay(("甲", "sees", "乙"), pd.DataFrame({"witnesses": [[FACT]]}))


def test_a_missing_font_is_named_once(display, tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="'乙甲'.*fonts-noto-cjk") as said:
        display.save(tmp_path / "p.png")
    assert len(said) == 1
    display.save(tmp_path / "p.svg")  # a warning would be an error


def test_a_font_that_was_just_installed_is_used(display, tmp_path, monkeypatch):
    font, glyphs = FontBuilder(1000), [".notdef", "sign"]
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap(dict.fromkeys(map(ord, "甲乙"), "sign"))
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": tmp_path.name, "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "new.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    paths = [str(tmp_path / name) for name in ("broken.ttf", "new.ttf")]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    display.plot(Figure().subplots())
    assert tmp_path.name in display.ax_.texts[0].get_fontfamily()
    display.figure_.draw_without_rendering()  # matplotlib would warn of a glyph that it lacks
