import pytest

from skgaifman.datasets import PLANTED_RULES, make_knowledge_base
from skgaifman.datasets._names import names
from tests import reference


def test_is_seeded():
    first, again, other = (make_knowledge_base(50, random_state=seed) for seed in (1, 1, 2))
    assert list(first) == list(again)
    assert first != other


@pytest.mark.parametrize("n_people", [10, 11, 3001])
def test_any_size(n_people):
    assert 5 < len(make_knowledge_base(n_people, random_state=0)) / n_people < 9


def test_names_are_distinct():
    assert len({name for kind in ("person", "city") for name in names(kind, 4000)}) == 8000


def test_rules_hold_as_often_as_stated():
    facts = set(make_knowledge_base(900, noise=0, random_state=0))
    for relation, (body, confidence) in PLANTED_RULES.items():
        used = [fact for fact in facts if fact[1] in body]
        found = reference.groundings(body.replace("s1", "a").replace("s2", "b"), (), used)
        right = [(binding["a"], relation, binding["b"]) in facts for binding in found]
        assert sum(right) / len(right) == pytest.approx(confidence, abs=0.04)


def test_noise_is_extra_facts_of_the_right_kind():
    clean = make_knowledge_base(noise=0, random_state=0)
    noisy, wrong = make_knowledge_base(noise=0.1, random_state=0, return_noise=True)
    assert set(noisy) - set(clean) == set(wrong)
    assert len(wrong) / len(clean) == pytest.approx(0.1, abs=0.015)
    assert {fact[1:] for fact in wrong} <= {fact[1:] for fact in clean}
