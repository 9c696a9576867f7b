import random
from itertools import product

import numpy as np
import pytest

from skgaifman import KnowledgeBase
from skgaifman._graph import Graph, as_table, graph_of, table_of
from skgaifman._graph.sql import _engine
from skgaifman.reasoning import Entailment, Program, ProgramError, _backward, close

TRANSITIVE = "p(X, Z) :- p(X, Y), p(Y, Z)."
ENTITIES = ["a", "b", "c", "d"]


def chain(n):
    return [(i, "p", i + 1) for i in range(n)]


def random_case(seed):
    """Return a safe and stratified program, facts, and the arity of each relation."""
    rng = random.Random(seed)
    arities = {f"r{n}": rng.choice([1, 2, 2, 3]) for n in range(6)}
    level = {name: n // 2 for n, name in enumerate(arities)}

    def atom(name, terms):
        chosen = [rng.choice(terms if rng.random() < 0.9 else "ab") for _ in range(arities[name])]
        return f"{name}({','.join(chosen)})", chosen

    rules = []
    for head in rng.choices(list(arities), k=rng.randint(3, 8)):
        below = [name for name in arities if level[name] <= level[head]]
        body = [atom(rng.choice(below), "XYZW") for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))]
        bound = sorted({term for _, terms in body for term in terms}) or ["a", "e"]
        literals = [text for text, _ in body]
        if level[head] and rng.random() < 0.4:
            denied = rng.choice([name for name in below if level[name] < level[head]])
            literals.append("not " + atom(denied, [*bound, "_"])[0])
        if rng.random() < 0.4:
            literals.append(rng.choice(bound) + rng.choice(["!=", "!=", "="]) + rng.choice(bound))
        rng.shuffle(literals)
        rules.append(atom(head, bound)[0] + (":-" + ",".join(literals) if literals else "") + ".")
        if arities[head] == 2 and rng.random() < 0.3:
            rules.append(TRANSITIVE.replace("p", head))
    facts = [
        (row[0], name, *row[1:])
        for name, arity in arities.items()
        for row in dict.fromkeys(tuple(rng.choices(ENTITIES, k=arity)) for _ in range(arity * 2))
    ]
    return "\n".join(rules), facts, arities


def by_clingo(text, facts):
    clingo = pytest.importorskip("clingo")
    control = clingo.Control(["--warn=none"])
    control.add(text + "".join(f"{r}({','.join([a, *rest])})." for a, r, *rest in facts))
    control.ground()
    with control.solve(yield_=True) as models:
        (atoms,) = [model.symbols(atoms=True) for model in models]
    return {(str(a.arguments[0]), a.name, *map(str, a.arguments[1:])) for a in atoms}


@pytest.mark.parametrize("seed", range(20))
def test_closure_equals_clingo_and_prove_succeeds_on_exactly_its_facts(seed, monkeypatch):
    monkeypatch.setattr(_engine, "MAX_JOIN", [2, 10][seed % 2])
    text, facts, arities = random_case(seed)
    program, expected, graph = Program(text), by_clingo(text, facts), KnowledgeBase(facts)
    assert set(program.closure(graph)) == expected
    for name, arity in arities.items():
        for head, *rest in product([*ENTITIES, "e"], repeat=arity):
            proof = program.prove(graph, (head, name, *rest))
            assert (proof is not None) == ((head, name, *rest) in expected)
            for step, _, _ in proof.walk() if proof else ():
                assert (step.fact in expected) != step.negated
                assert step.rule or step.negated or step.fact in facts


@pytest.mark.parametrize(
    "body", ["p(X, Y), p(Y, Z)", "p(X, Y), e(Y, Z)", "e(X, Y), p(Y, Z)", "p(Y, Z), p(X, Y), X = X"]
)
def test_recursion_ends_on_a_cycle(body):
    program = Program(f"p(X, Z) :- {body}. p(X, Y) :- e(X, Y).")
    facts = [(n, "e", (n + 1) % 5) for n in range(5)] + [(9, "e", 0)]
    assert len(program.closure(facts)) == 6 + 30
    assert sorted(program.prove(facts, (0, "p", 0)).witnesses) == facts[:5]
    assert program.prove(facts, (0, "p", 9)) is None


def test_a_proof_may_be_deeper_than_the_stack():
    proof = Program(TRANSITIVE).prove(chain(3000), (0, "p", 3000))
    assert proof.witnesses == chain(3000)
    assert len(str(proof).splitlines()) == 5999


def test_a_proof_prints_negation_and_each_step_once():
    program = Program("a(X) :- b(X), c(X), \\+ e(X, _).\nc(X) :- b(X).\nb(X) :- e(_, X).")
    assert program.prove([("x", "e", "y")], ("y", "a")).text({"y": "Y!"}).splitlines() == [
        "a(Y!)  [by a(X) :- b(X), c(X), \\+ e(X, _).]",
        "  b(Y!)  [by b(X) :- e(_, X).]",
        "    e(x, Y!)  [given]",
        "  c(Y!)  [by c(X) :- b(X).]",
        "    b(Y!)  [as above]",
        "  not e(Y!, _)",
    ]


def test_given_facts_and_strangers():
    program, facts = Program(TRANSITIVE), [*chain(2), (0, "other", 1)]
    assert program.prove(facts, (0, "other", 1)).witnesses == [(0, "other", 1)]
    for fact in [(1, "other", 0), (0, "p", "who"), (0, "what", 1), (0, "p")]:
        assert program.prove(facts, fact) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(X, Y) :- q(X).", "unsafe: the variable Y"),
        ("p(X) :- q(X), \\+ r(X, Y).", "unsafe: the variable Y"),
        ("p(X) :- q(X), X \\= _.", "unsafe: the variable _ "),
        ("p(_) :- q(_).", "unsafe"),
        ("p(Ada).", "unsafe.*quote"),
        ("p(X) :- q(X), \\+ r(X).\nr(X) :- p(X).", "not stratified: it negates 'r'"),
        ("p(X) :- q(X) ; r(X).", "not Datalog"),
        ("p(Y) :- q(X), Y is X + 1.", "not Datalog"),
        ("p(X) :- q(X), q(X+1).", "not Datalog"),
        ("p(X) :- q(X), X > 3.", "not Datalog"),
        (":- q(X), r(X).", "not Datalog"),
        ("0.5::p(X) :- q(X).", "probability"),
        ("p(X) :- q(X, X).", "2 argument.* line 1 gives it 1"),
        ("p(X) :- q(X)", "full stop"),
        ("p(X) :- q(X), .", "full stop"),
        ("p(X) :- (q(X) ; r(X)).", "not Datalog"),
        ("p(X) :- q(X), \\+ (q(X), r(X)).", "not Datalog"),
        ("foggy.", "not Datalog"),
        ("neg(q(b)).", "example"),
    ],
)
def test_errors_give_the_line(text, message):
    with pytest.raises(ProgramError, match=f"line 3: .*{message}"):
        Program(f"q(a).\n% a comment\n{text}")


def test_rules_that_do_not_fit_the_graph():
    with pytest.raises(ProgramError, match=r"line 1: .* the facts give it 2"):
        Program("q(X) :- p(X).").closure(chain(1))
    with pytest.warns(UserWarning, match="line 2: .*'parnet'.* Did you mean 'parent'"):
        Program("\nq(X) :- parnet(X, _).").closure([("a", "parent", "b")])
    assert len(Program(":- dynamic r/1.\n:- table q/1.\nq(X) :- r(X).").closure(chain(1))) == 1


@pytest.mark.parametrize("text", [TRANSITIVE, "p(X, Z) :- p(X, Y), p(Y, Z), X \\= Z."])
def test_the_size_limit_is_exact(text):
    assert len(Program(text).closure(chain(10), max_size=45)) == 55
    with pytest.raises(ProgramError, match=r"'p' goes past the limit of 44 facts.*max_size"):
        Program(text).closure(chain(10), max_size=44)


@pytest.mark.parametrize("text", [TRANSITIVE, "q(X, Y, Z) :- p(X, _), p(Y, _), p(Z, _)."])
def test_billions_of_facts_are_refused(text):
    with pytest.raises(ProgramError, match="past the limit"):
        Program(text).closure(chain(50_000), max_size=1000)


def test_a_rule_that_matches_in_too_many_ways_is_refused(monkeypatch):
    monkeypatch.setattr(_engine, "MAX_ROWS", 1000)
    program = Program(r"p(A) :- e(A, H), e(B, H), e(C, H), A \= B, B \= C, A \= C.")
    star = [(n, "e", "hub") for n in range(20_000)]
    assert len(program.closure(star[:20], max_size=1000)) == 40
    with pytest.raises(ProgramError, match="'p' goes past the limit of 20,000 ways"):
        program.closure(star, max_size=1000)


@pytest.mark.parametrize(
    "text",
    [
        "q(X) :- p(X, _), p(Y, _), p(Z, _), X \\= Y, Y \\= Z, X \\= Z.",
        "q(0). r(Y) :- q(X), p(X, Y). q(Y) :- r(X), p(X, Y).",
    ],
    ids=["one long query", "many short ones"],
)
def test_a_run_ends_when_its_time_is_up(monkeypatch, text):
    for name, value in {
        "LEAST_SECONDS": 0.2,
        "SECONDS_PER_ROW": 0,
        "BINDINGS_PER_ROW": 10**9,
    }.items():
        monkeypatch.setattr(_engine, name, value)
    with pytest.raises(ProgramError, match="past the limit of 0 seconds"):
        Program(text).closure(chain(20_000))


@pytest.mark.parametrize("seed", range(8))
def test_a_derived_fact_is_as_sure_as_the_weakest_premise_of_its_best_proof(seed):
    """So it has a confidence of c or more just if it follows from the facts that do."""
    text, facts, _ = random_case(seed)
    text = "\n".join(rule for rule in text.splitlines() if "not " not in rule)
    sure = np.random.default_rng(seed).choice([0, 0.01, 0.5, 1], len(facts))
    closed = Program(text).closure(KnowledgeBase(facts, confidence=sure))
    assert closed.confidence[: len(facts)].tolist() == sure.tolist()
    for least in (0, 0.01, 0.5, 1):
        premises = [fact for fact, own in zip(facts, sure, strict=True) if own >= least]
        assert set(closed[closed.confidence >= least]) - set(facts) == by_clingo(
            text, premises
        ) - set(facts)


@pytest.mark.parametrize("seed", range(5))
def test_the_proof_that_is_shown_gives_the_confidence(seed):
    rng, program = np.random.default_rng(seed), Program(f"{TRANSITIVE} p(X, Y) :- e(X, Y).")
    sure = {(a, "e", b): rng.random() for a, b in rng.integers(6, size=(14, 2)).tolist()}
    facts = KnowledgeBase(list(sure), confidence=list(sure.values()))
    derived = program.closure(facts)[len(facts) :]
    weakest = [min(map(sure.get, program.prove(facts, fact).witnesses)) for fact in derived]
    assert weakest == pytest.approx(derived.confidence)


def test_a_hidden_fact_takes_its_confidence_along():
    rows = [("a", "p", "b"), ("b", "p", "d"), ("a", "p", "c"), ("c", "p", "d"), ("d", "p", "e")]
    facts, program = KnowledgeBase(rows, confidence=[0.9, 0.8, 0.01, 1, 1]), Program(TRANSITIVE)
    whole = Entailment.of(program, facts, Graph(close(program, facts, warn=True)))

    def confidence(graph):
        return dict(zip(graph.decode(slice(None)), graph.confidence.tolist(), strict=True))

    asked = whole.graph.encode(as_table([("a", "p", "e"), ("e", "p", "a"), rows[0]]))
    assert whole.confidence(asked) == pytest.approx([0.8, 0, 0.9])
    rest, _ = whole.without(whole.graph.find(whole.graph.encode(table_of(facts[:1]))))
    assert confidence(rest.graph) == confidence(graph_of(program.closure(facts[1:])))
    assert rest.confidence(asked) == pytest.approx([0.01, 0, 0])


def test_rules_may_use_attributes():
    facts = KnowledgeBase(chain(1), attributes={"a": {"height": 31}, "b": {"height": 2.5}})
    program = Program(
        ":- type(length). size(X, V) :- height(X, V). tower(X) :- size(X, _)."
        "tall(X) :- height(X, 31). length(V) :- height(_, V)."
    )
    closed = program.closure(facts)
    assert list(closed)[1:] == [("a", "tall"), ("a", "tower"), ("b", "tower")]
    assert closed.attributes["size"].to_dict() == {"a": 31, "b": 2.5}
    assert not closed.types
    assert program.prove(facts, ("b", "tower")).witnesses == [("b", "height", 2.5)]


def test_the_search_for_a_proof_has_a_limit(monkeypatch):
    monkeypatch.setattr(_backward, "SECONDS_PER_STEP", 0)
    with pytest.raises(ProgramError, match="limit of 0 seconds"):
        Program(TRANSITIVE).prove(chain(2000), (0, "p", 2000))
    with pytest.raises(ProgramError, match="limit of 100 steps"):
        Program(TRANSITIVE).prove(chain(500), (0, "p", 500), max_size=100)


def test_names_stay_text():
    program = Program("""'x"; DROP TABLE r0; --'(X, 'O''Neil') :- 'select'(X, 7).""")
    facts = [("a'); --", "select", 7), ("b", "select", 8)]
    assert list(program.closure(facts)) == [*facts, ("a'); --", 'x"; DROP TABLE r0; --', "O'Neil")]


def test_types_and_side_information():
    facts = KnowledgeBase(
        [("ada", "owns", "rex")],
        confidence=[0.5],
        types={"rex": "dog", "tom": "dog", "kit": "pet"},
        attributes={"ada": {"age": 36}},
    )
    text = ":- type(person). pet(X) :- dog(X). person(X) :- owns(X, _). owner(X) :- owns(X, _)."
    closed = Program(text).closure(facts)
    assert list(closed) == [("ada", "owns", "rex"), ("ada", "owner")]
    assert closed.types == facts.types | {
        "ada": ["person"],
        "rex": ["dog", "pet"],
        "tom": ["dog", "pet"],
    }
    assert closed.confidence.tolist() == [0.5, 0.5]
    assert closed.attributes.equals(facts.attributes)
    assert Program(text).prove(facts, ("tom", "pet")).witnesses == [("tom", "dog")]


def test_text_and_equality():
    text = f"% mine\r\n{TRANSITIVE}"
    assert str(Program(text)) == text
    assert Program(text) == Program(TRANSITIVE.replace(" ", "")) != Program("")
    assert list(Program("?- q(X). p(a). q(X) :- p(X).").closure([])) == [("a", "p"), ("a", "q")]
    assert Program("").closure(chain(2)) == KnowledgeBase(chain(2))
