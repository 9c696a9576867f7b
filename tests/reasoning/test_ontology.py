import random

import pytest

from skgaifman import read_facts
from skgaifman.reasoning import Program

HEADER = """@prefix : <http://x.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
AXIOMS = [
    "{C} rdfs:subClassOf {D}",
    "{C} owl:equivalentClass {D}",
    "{p} rdfs:subPropertyOf {q}",
    "{p} owl:equivalentProperty {q}",
    "{p} rdfs:domain {C}",
    "{p} rdfs:range {C}",
    "{p} owl:inverseOf {q}",
    "{p} a owl:SymmetricProperty",
    "{p} a owl:TransitiveProperty",
    "{p} owl:propertyChainAxiom ({q} {r})",
    "{p} owl:propertyChainAxiom ({q} {r} {p})",
]


@pytest.fixture
def turtle(tmp_path):
    def write(text, name="ontology.ttl"):
        (tmp_path / name).write_text(HEADER + text)
        return tmp_path / name

    return write


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(len(AXIOMS)))
def test_the_closure_agrees_with_owlrl(seed, turtle):
    owlrl, rdflib = pytest.importorskip("owlrl"), pytest.importorskip("rdflib")
    rng = random.Random(seed)

    def fill(template):
        names = [*rng.sample(range(5), 2), *rng.sample(range(6), 3), *rng.sample(range(7), 2)]
        nodes = {k: f":{kind}{n}" for k, kind, n in zip("CDpqrab", "CCpppee", names, strict=True)}
        return template.format(**nodes) + " .\n"

    axioms = "".join(map(fill, [AXIOMS[seed], *rng.sample(AXIOMS, 5)]))
    data = "".join(map(fill, ["{a} {p} {b}"] * 12 + ["{a} a {C}"] * 4))
    facts = read_facts(turtle(data, "data.ttl"))
    closed = Program.from_ontology(turtle(axioms)).closure(facts)
    found = set(closed) | {
        (entity, str(rdflib.RDF.type), name)
        for entity in closed.types
        for name in closed.types[entity]
    }
    graph = rdflib.Graph().parse(data=HEADER + axioms + data)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    triples = [tuple(map(str, triple)) for triple in graph]
    assert found == {
        (s, p, o) for s, p, o in triples if "x.org/e" in s and "x.org" in o and "sameAs" not in p
    }
    assert len(found) > 16


def test_constraints_and_unused_axioms(turtle):
    path = turtle("""
        :born_in a owl:ObjectProperty, owl:FunctionalProperty ; rdfs:label "born in" ;
            rdfs:domain :Person ; rdfs:range :City .
        :likes rdfs:domain :Fan .  :age rdfs:range xsd:integer .
        :City rdfs:subClassOf :Place, owl:Thing .  :Person owl:disjointWith :Place .
        :Person rdfs:subClassOf [ a owl:Restriction ;
            owl:onProperty :born_in ; owl:cardinality 1 ] .
        :Fan rdfs:subClassOf [ owl:unionOf (:Person :Robot) ] .
        :id a owl:InverseFunctionalProperty .  :ada :born_in :london ; a :Person .
    """)
    with pytest.warns(UserWarning, match=r"left aside 4 axiom\(s\): 2 rdfs:subClassOf"):
        program = Program.from_ontology(path, local_names=True)
    assert program.unused == {
        "rdfs:subClassOf": 2,
        "rdfs:range": 1,
        "owl:InverseFunctionalProperty": 1,
    }
    assert program.constraints.functional == ["born_in"]
    assert program.constraints.disjoint == [("Person", "Place")]
    assert program.constraints.implied_types == {"born_in": (["Person"], ["Place"])}
    for same in (program, Program(str(program))):
        types = same.closure([("bob", "born_in", "rome")]).types
        assert types == {"bob": ["Person"], "rome": ["City", "Place"]}


def test_an_inverse_inside_a_chain(turtle):
    path = turtle(":sibling owl:propertyChainAxiom ([ owl:inverseOf :parent ] :parent) .")
    facts = [("ann", "parent", "bo"), ("ann", "parent", "cy")]
    assert ("bo", "sibling", "cy") in Program.from_ontology(path, local_names=True).closure(facts)


KEEPS = [("tavi", "keeps", "wrenhall"), ("tavi", "trains", "osk")]
KEPT_BY = "wrenhall", "keptBy", "tavi"


def derived(path, facts=KEEPS):
    return set(Program.from_ontology(path, local_names=True).closure(facts)) - set(facts)


def test_an_anonymous_inverse_may_have_axioms(turtle):
    path = turtle("""[ owl:inverseOf :trains ] a owl:SymmetricProperty .
        [ owl:inverseOf :keeps ] owl:inverseOf :tends ; rdfs:subPropertyOf :keptBy .""")
    assert derived(path) == {("osk", "trains", "tavi"), ("tavi", "tends", "wrenhall"), KEPT_BY}
    with pytest.warns(UserWarning, match="1 owl:FunctionalProperty"):
        assert not derived(turtle("[ owl:inverseOf :keeps ] a owl:FunctionalProperty ."))


@pytest.mark.parametrize("keeps", [":keeps", "<http://y.org#keeps>"])
def test_equivalent_properties_may_share_a_local_name(turtle, keeps):
    text = f":keeps owl:equivalentProperty <http://y.org#keeps> . {keeps} owl:inverseOf :keptBy ."
    assert derived(turtle(text)) == {KEPT_BY}


def test_other_iris_with_one_local_name_stay_apart(turtle):
    path = turtle("""<http://a.org/keeps> rdfs:subPropertyOf :stores .
        :keeps a owl:ObjectProperty ; owl:inverseOf :keptBy .""")
    with pytest.warns(UserWarning, match="1 IRI.* stay whole, such as http://a.org/keeps"):
        assert derived(path) == {KEPT_BY}


def test_a_bad_iri_costs_one_statement(turtle):
    path = turtle(":keeps owl:inverseOf :keptBy ; rdfs:seeAlso <http://x.org/night watch.html> .")
    with pytest.warns(UserWarning, match="1 with a bad IRI"):
        assert derived(path) == {KEPT_BY}


def test_relative_iris_are_those_of_the_facts_in_the_same_file(turtle):
    links = "<#lamp> <#in> <#tower> . <#tower> <#in> <#rock> ."
    program = Program.from_ontology(path := turtle(f"<#in> a owl:TransitiveProperty . {links}"))
    (fact,) = program.closure(read_facts(path))[2:]
    assert [label.partition("#")[2] for label in fact] == ["lamp", "in", "rock"]


def test_the_domain_of_a_number(turtle):
    facts = read_facts(turtle(":wrenhall :height 31 . :tavi :keeps :wrenhall .", "facts.ttl"))
    closed = Program.from_ontology(turtle(":height rdfs:domain :Tower .")).closure(facts)
    assert closed.types == {"http://x.org/wrenhall": ["http://x.org/Tower"]}


def test_asymmetric_and_disjoint_properties(turtle):
    path = turtle(""":above a owl:AsymmetricProperty . :heals owl:propertyDisjointWith :harms .
        [] a owl:AllDisjointProperties ; owl:members (:a :b :c) .""")
    constraints = Program.from_ontology(path, local_names=True).constraints
    assert constraints.asymmetric == ["above"]
    assert sorted(constraints.exclusive) == [("a", "b", "c"), ("heals", "harms")]


def test_rdf_xml(tmp_path):
    (tmp_path / "o.owl").write_text("""<?xml version="1.0"?>
        <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns:o="http://www.w3.org/2002/07/owl#"><o:SymmetricProperty r:about="urn:p"/></r:RDF>""")
    assert Program.from_ontology(tmp_path / "o.owl") == Program("'urn:p'(Y, X) :- 'urn:p'(X, Y).")


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (":a :b", "o.ttl", "o.ttl, line 4: .* Mend the triple"),
        ("", "o.owl", "if it is no RDF/XML give it the ending"),
        ("", "o.ttl", "holds no triples"),
        ("", "o.obo", "must end in"),
    ],
)
def test_bad_files(turtle, text, name, message):
    with pytest.raises(ValueError, match=message):
        Program.from_ontology(turtle(text, name), local_names=True)
