import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgaifman.io._prolog import read_prolog
from skgaifman.logic import Atom, Constant, Statement, parse_prolog


def read(text):
    return read_prolog("f.pl", text).to_facts()


@pytest.mark.parametrize(
    "other",
    [
        "c(X, Y) :-  % see the handbook.\n w(X, Z),  % one firm.\n w(Y, Z).",
        "c(X) :- /* it's r(x, y). */ w(X). % don't",
        "c(X) :- w(X, 'a. r(x, y). ').",
        "query(knows(ada, X)).",
        "evidence(knows(ada, bob), true).",
        ":- dynamic r/2, s/1.",
        ":- use_module(library(lists)).",
        "?- r(a, X).",
        "n([], 0) :- !.",
        "n([_|T], N) :- n(T, M), N is M + 1.5, (N > 2 -> true ; fail), T =.. [a, b].",
        "0.3::c(X); 0.7::d(X) :- w(X).",
        "main :- write('hi'), nl.",
        "rota(wrenhall, [tavi, osk]).",
        "born(ada, date(1815, 12, 10)).",
        "pos(f([1, 2], 3)).",
        "0.2::foggy.",
        "foggy.",
        "t(_)::r(e, f).",
        "greeting --> [hello].",
        pytest.param("r(" * 5000 + "a" + ")" * 5000 + ".", id="deep"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rules_and_questions_neither_lose_nor_invent_facts(other, end):
    with pytest.warns(UserWarning, match="left aside 1 rule.* line 2"):
        facts = read(f"r(a, b).\n{other}\nr(c, d).".replace("\n", end))
    assert facts == [("a", "r", "b"), ("c", "r", "d")]


@pytest.mark.parametrize(
    ("written", "label"),
    [
        (r"'a\rb\tc\n'", "a\rb\tc\n"),
        (r"'caf\u00e9'", "café"),
        (r"'\U0001F600 \ud83d\ude00'", "😀 😀"),
        (r"'\xe9\ \101\'", "é A"),
        (r"'it\'s a \\u0041'", "it's a \\u0041"),
        ("'two \\\nlines'", "two lines"),
        ("'X'", "X"),
        ('"50% ""off"""', '50% "off"'),
        ("/* c */ b/* d */", "b"),
        *((w, w) for w in ["007", "-1.5e+3", "2020-01-31", "http://x.org/A?b=c", "_:b1", "inc."]),
        *((w, w) for w in ["CHEBI:15", "élan", "東京", "/m/01"]),
    ],
)
def test_labels(written, label):
    assert read(f"r(a, {written}).r ( c ,\n{written} ) .") == [("a", "r", label), ("c", "r", label)]


@pytest.mark.parametrize("variable", ["X", "_", "_x", "Élan"])
def test_a_variable_is_never_an_entity(variable):
    with pytest.warns(UserWarning, match="1 clause.* variable.* line 2. Quote"):
        assert read(f"r(a, b).\nr(a, {variable}).") == [("a", "r", "b")]
    with pytest.raises(ValueError, match=r"no facts, but 1 clause.* Quote"):
        read(f"r('a', {variable}).")


@pytest.mark.parametrize(
    "wrong",
    [
        "r(c, d)\nr(e, f).",
        "r(c, d)\np(X) :- q(X).",
        "p(X) :- q(X)\nr(e, f).",
        "r(c, d), r(e, f).",
        "r(c, d) r(e, f).",
        "r(c, d,).",
        "just some words.",
        "1/0::r(c, d).",
        "r(c, new york).",
        "r(c, 'd).",
        "/* r(c, d).",
        "r(c, d)",
        r"r(c, '\UFFFFFFFF').",
    ],
    ids=lambda text: text[:20],
)
def test_errors_give_the_line(wrong):
    with pytest.raises(ValueError, match=r"f\.pl, line 2: "):
        read(f"r(a, b).\n{wrong}")


@given(st.lists(st.text(min_size=1), min_size=2, max_size=4))
def test_written_clauses_read_back(names):
    statement = Statement(Atom(names[0], tuple(map(Constant, names[1:]))), line=1)
    assert list(parse_prolog(str(statement))) == [statement]


@pytest.mark.parametrize("other", ["query(alarm)", "evidence(foggy, true)", "evidence(foggy)"])
def test_problog_s_questions_are_no_facts(other):
    with pytest.warns(UserWarning, match="left aside 1 of ProbLog's queries.* line 2"):
        assert read(f"evidence(claim, memo).\n{other}.") == [("claim", "evidence", "memo")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5::r(a, b). 0.4::r(a, b). 0.9::r(b, c).", [0.7, 0.9]),
        ("0.5::r(a, b). r(a, b).", [1]),
        (
            "1/6::r(a, b). 1.0 / 4 :: r(b, c). 1e-3::r(c, d). .5::r(d, e).",
            [1 / 6, 0.25, 0.001, 0.5],
        ),
        ("0.3::r(a, b); 0.7::r(a, c).", [0.3, 0.7]),
    ],
)
def test_probabilities_are_problog_s(text, expected):
    assert read_prolog("f.pl", text).distinct().confidence.tolist() == pytest.approx(expected)


def test_popper_s_examples():
    text = "pos(trains(tavi, osk)).\npos('t s'(ilse)).\nneg(trains(osk, ilse)).\npos(noun)."
    table = read_prolog("f.pl", text)
    assert table.to_facts() == [("tavi", "trains", "osk"), ("ilse", "t s"), ("noun", "pos")]
    assert table.annotations.false.to_facts() == [("osk", "trains", "ilse")]


@pytest.mark.parametrize(
    "body", ["(q(B, A), r(B, T))", "((q(B, A)), (r(B, T), true))", "(\n q(B, A),\n r(B, T)\n)"]
)
def test_brackets_around_goals_change_nothing(body):
    assert list(parse_prolog(f"p(A, T) :- {body}.")) == list(parse_prolog("p(A,T):-q(B,A),r(B,T)."))


def test_spellings_of_negation_and_inequality():
    (usual,) = parse_prolog(r"p(X) :- q(X, Y), \+ r(X, _), X \= Y.")
    assert str(usual) == r"p(X) :- q(X, Y), \+ r(X, _), X \= Y."
    for body in (r"not r(X,_),X!=Y", r"not(r(X,_)),dif(X,Y)", r"\+(r(X,_)),\+ (X==Y)"):
        assert list(parse_prolog(f"p(X):-q(X,Y),{body}.")) == [usual]


def test_lines_are_counted_through_many_facts():
    text = "r(a, b).r(b,c).\n" * 1500 + "\n% note\nr(c, d).\nr(e)."
    with pytest.raises(ValueError, match="line 1504: 'r' has 1 argument"):
        read(text)
