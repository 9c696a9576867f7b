"""What counts as text, and its kernels beside their plain twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgaifman import KnowledgeBase
from skgaifman._graph import NO_TEXTS, Graph, Rows, label_array, table_of
from skgaifman.evidence import (
    MeaningEvidence,
    QueryBatch,
    TrainingGraph,
    WordEvidence,
    entity_texts,
    label_text,
    split_words,
)
from tests.evidence.text import plain

N = 7
words = st.lists(st.sampled_from(["oak", "red", "tree", "reed", "cork", "elm"]), max_size=3)
texts = st.lists(st.tuples(words.filter(len), words), min_size=N, max_size=N)
pairs = st.sets(st.tuples(st.integers(0, N - 1), st.integers(0, N - 1)), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème BRÛLÉE, Straße", "creme brulee strasse"),
        ("Cre\u0300me", "creme"),
        ("Ἀθῆναι Москва", "αθηναι москва"),
        ("東京都に 山", "東京 京都 都に 山"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("서울 특별시", "서울 특별시"),
    ],
)
def test_words(text, expected):
    assert split_words(text) == expected.split()


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("concept_city_new_york", "concept city new york"),
        ("http://example.org/people#AdaLovelace", "Ada Lovelace"),
        ("https://example.org/wiki/S%C3%A3o_Paulo", "São Paulo"),
        ((1, "rome"), "rome"),
        *((label, "") for label in ("Q42", "/m/027rn", "00260881", "e12", 7, "GO:0008150")),
        ("deadbeef-face-cafe-babe-abcdefabcdef", ""),
    ],
)
def test_identifiers_are_not_text(label, text):
    assert label_text(label) == text


def test_numbered_labels_are_not_text():
    labels = label_array([f"{kind}_{n}" for kind in ("order", "customer") for n in range(20)])
    assert not any(entity_texts(labels, NO_TEXTS).texts)


def ask(group, texts, pairs, place):
    """Return the fitted group, a batch of all pairs of two entities, and the pairs as asked."""
    given = {e: (" ".join(name), " ".join(notes)) for e, (name, notes) in enumerate(texts)}
    kb = KnowledgeBase([(a, "r", b) for a, b in pairs], texts=given)
    graph = Graph(table_of(kb).with_described_entities())
    asked = np.array([(s, t) for s in range(N) for t in range(N) if s != t], np.int32)
    rows = Rows(np.zeros(len(asked), np.int32), asked[:, :: 2 * place - 1])
    group = group.fit(TrainingGraph(graph, {0: graph.facts_of(0)}, 0))
    batch = QueryBatch(graph, 0, place, rows, _size=12 * N)
    return group, batch, asked.tolist(), {pair[:: 2 * place - 1] for pair in pairs}


@given(texts, pairs, st.integers(0, 1))
def test_word_evidence_equals_its_twin(texts, pairs, place):
    group, batch, asked, known = ask(WordEvidence(), texts, pairs, place)
    twin, offers = plain.Words(dict(enumerate(texts))), group._offers(batch)
    for (s, t), row, offered in zip(asked, group.describe(batch), offers, strict=True):
        expected = twin.describe(known, s, t)
        for name in row.dtype.names:
            assert row[name] == pytest.approx(expected[name], abs=1e-4), name
        is_due = (s, t) not in known and (expected["matches"].any() or expected["votes"] > 0)
        assert (t in offered) == is_due


@given(texts, pairs, st.integers(0, 1))
def test_meaning_evidence_equals_its_twin(texts, pairs, place):
    texts = [(name, [*notes, f"own{'x' * e}"]) for e, (name, notes) in enumerate(texts)]
    group, batch, asked, known = ask(MeaningEvidence(plain.LetterEncoder()), texts, pairs, place)
    vectors, offers = group._vectors.vectors[:N].astype(float), group._offers(batch)
    for (s, t), row, offered in zip(asked, group.describe(batch), offers, strict=True):
        expected = plain.meaning(vectors, known, s, t)
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.01)
        if (s, t) in known or expected["cosine"] > 0 or expected["votes"] > 0:
            assert (t in offered) == ((s, t) not in known)


def test_a_lift_tells_which_end_names_the_other():
    texts = [(["oak"], []), (["red", "oak"], []), (["elm"], []), (["cork", "elm"], [])]
    texts += [(["tree"], []), (["reed"], ["tree"]), (["ash"], [])]
    group, batch, *_ = ask(WordEvidence(), texts, {(1, 0), (3, 2), (5, 4)}, 1)
    _, source_named, candidate_named, *_ = group._lifts(batch)
    assert candidate_named > 2 * source_named > 0
