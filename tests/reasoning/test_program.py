import random
from itertools import product

import pytest

from skgaifman import KnowledgeBase
from skgaifman.reasoning import Program, ProgramError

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
def test_closure_equals_clingo_and_prove_succeeds_on_exactly_its_facts(seed):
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


def test_the_search_for_a_proof_has_a_limit():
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
    assert closed.confidence.tolist() == [0.5, 1]
    assert closed.attributes.equals(facts.attributes)
    assert Program(text).prove(facts, ("tom", "pet")).witnesses == [("tom", "dog")]


def test_text_and_equality():
    text = f"% mine\r\n{TRANSITIVE}"
    assert str(Program(text)) == text
    assert Program(text) == Program(TRANSITIVE.replace(" ", "")) != Program("")
    assert list(Program("?- q(X). p(a). q(X) :- p(X).").closure([])) == [("a", "p"), ("a", "q")]
    assert Program("").closure(chain(2)) == KnowledgeBase(chain(2))
