from hypothesis import given
from hypothesis import strategies as st

from skgaifman._graph._adjacency import relink, unlink
from tests.evidence.rules import plain


def as_dict(graph):
    owners, found = graph.owners(), {}
    for group, (owner, role) in enumerate(zip(owners.tolist(), graph.roles.tolist(), strict=True)):
        links = slice(graph.starts[group], graph.starts[group] + graph.sizes[group])
        assert owners[graph.back[links]].tolist() == graph.targets[links].tolist()
        assert set(graph.roles[graph.back[links]]) <= {role ^ 1}
        if graph.sizes[group]:
            found[owner, role] = graph.targets[links].tolist()
    for entity, degree in enumerate(graph.degrees):
        assert degree == sum(len(found[key]) for key in found if key[0] == entity)
    return found


@given(plain.graphs(), st.data())
def test_unlinking_equals_deleting_and_can_be_undone(facts, data):
    original = plain.adjacency(facts)
    graph, (head, relation, tail) = original.editable(), data.draw(st.sampled_from(facts))
    unlink(graph, head, 2 * relation, tail)
    assert as_dict(graph) == plain.links(set(facts) - {(head, relation, tail)})
    assert as_dict(original) == plain.links(facts)
    relink(graph, head, 2 * relation, tail)
    assert as_dict(graph) == plain.links(facts)
