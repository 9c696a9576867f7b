import pickle
from itertools import product

import numpy as np
import pytest

from skgaifman import KnowledgeBase, disjoint_union, load, save

FACTS = [("a", "r", "b"), ("b", "r", "c"), ("a", "u")]
FALSE = [("c", "r", "a"), ("z", "u"), ("a", "t", "b", "c")]
KB = KnowledgeBase(FACTS, texts={"a": "Ada, a poet", "z": ("Zed, Jr", "a cook")}, false=FALSE)


def test_they_survive(tmp_path):
    save(KB, tmp_path / "kb")
    copies = [KB[:1], KB[:0] | FACTS, FACTS | KB, KnowledgeBase(KB), load(tmp_path / "kb")]
    for kb in [*copies, pickle.loads(pickle.dumps(KB))]:
        assert kb.texts == {"a": "Ada, a poet", "z": "Zed, Jr, a cook"}
        assert (kb.names, list(kb.false)) == ({"a": "Ada", "z": "Zed, Jr"}, FALSE)


def test_unions():
    other = KnowledgeBase(FACTS, texts={"a": "Ann"}, false=[("b", "u"), FALSE[0]])
    assert ((KB | other).texts["a"], list((KB | other).false)) == ("Ann", [*FALSE, ("b", "u")])
    parts = disjoint_union([KB, other])
    assert (parts.names[0, "a"], parts.names[1, "a"], len(parts.false)) == ("Ada", "Ann", 5)
    assert ((1, "b"), "u") in parts.false
    assert (KnowledgeBase(FACTS).texts, list(KnowledgeBase(FACTS, false=[]).false)) == ({}, [])


def test_a_fact_cannot_be_both():
    with pytest.raises(ValueError, match=r"\('a', 'u'\) is given as both true and false"):
        KnowledgeBase(FACTS, false=[("b", "u"), ("a", "u")])
    with pytest.raises(ValueError, match=r"\('c', 'r', 'a'\) is given as both"):
        KB | FALSE[:1]
    with pytest.raises(TypeError, match="The text of 'a' is 7"):
        KnowledgeBase(FACTS, texts={"a": 7})


def test_a_false_fact_is_never_proposed(ranker):
    best = ranker.complete(3).fact.tolist()
    model = ranker.with_facts(
        KnowledgeBase(ranker.graph_, false=[*best[:2], ("new", *best[0][1:])])
    )
    head, relation, tail = best[0]
    proposed = set(model.complete(150).fact)
    assert (proposed & set(best[:2]), best[2] in proposed) == (set(), True)
    assert all(tail not in set(model.rank((head, relation, ...), top).entity) for top in (3, None))
    rows = [(h, relation, t) for h, t in product([head, "new", "other"], [tail, head])]
    is_false = np.array([row in model.graph_.false for row in rows])
    after, before = (m.predict_proba(rows)[:, 1] for m in (model, ranker))
    assert (after == 0).tolist() == is_false.tolist()
    np.testing.assert_allclose(after[~is_false], before[~is_false])
