import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgaifman.logic import Atom, Constant, FormulaError, Variable, parse
from skgaifman.logic._renaming import readable
from tests import strategies


@settings(max_examples=300)
@given(strategies.formulas())
def test_printing_and_parsing_round_trip(formula):
    assert parse(str(formula)) == formula


@given(st.text() | st.sampled_from(["exists", "forall", "s1"]), st.text())
def test_any_label_can_be_written(relation, constant):
    formula = Atom(relation, (Variable("s1"), Constant(constant)))
    assert parse(str(formula)) == formula


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a(x) | b(x) & ~c(x)", "a(x) | (b(x) & (~c(x)))"),
        ("a(x) -> b(x) -> c(x)", "a(x) -> (b(x) -> c(x))"),
        ("a(x) & exists y: b(y) | c(x)", "a(x) & (exists y: (b(y) | c(x)))"),
        ("x != 'paris'", "~(x = 'paris')"),
        ('x = "l\'Île ""A"""', "x = 'l''Île \"A\"'"),
        ("existsx(y)", "`existsx`(y)"),
    ],
)
def test_precedence(text, meaning):
    assert parse(text) == parse(meaning)


@pytest.mark.parametrize(
    ("text", "column"),
    [("r(s1, s2) && s(s1)", 12), ("r(s1", 5), ("exists : r(x)", 8), ("", 1), ("r(s1, 'a)", 7)],
)
def test_a_syntax_error_points_at_its_column(text, column):
    with pytest.raises(FormulaError, match=f"column {column} "):
        parse(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("~" * 9000 + "r(x)", "nested"),
        ("exists x: " * 60 + "r(x)", "nested"),
        ("r(x) & " * 10**5, "limit"),
    ],
    ids=range(3),
)
def test_limits(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text)


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from([*"()~&|,:='`\n\0é", "->", "!=", "exists ", "forall ", "x", "r(x)", "x: "])
    )
)
def test_fuzzed_text_is_a_formula_or_a_formula_error(tokens):
    with contextlib.suppress(FormulaError):
        formula = parse("".join(tokens))
        assert parse(str(formula)) == formula


def test_readable_names_stay_a_formula():
    names = {"P19": "born in", "Q90": "l'Île", "x": "not a label here"}
    assert readable("exists x: P19(x, 'Q90')", names) == "exists x: `born in`(x, 'l''Île')"


@pytest.mark.parametrize("name", ["Track.AlbumId", "sales.Seat.flight+row", "exists.x", "歌.作者"])
def test_the_names_of_a_database_need_no_backticks(name):
    bare = f"exists x: {name}(s1, x) & ~{name}(x, s1)"
    assert parse(bare) == parse(bare.replace(name, f"`{name}`"))
    assert readable(str(parse(bare)), {"AlbumId": "no part of a name"}) == bare
