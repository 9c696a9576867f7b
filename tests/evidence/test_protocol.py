import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanRanker, save
from skgaifman.evidence import EvidenceGroup
from tests.models.test_classifier import FAMILY


class Constant(EvidenceGroup):
    name = "constant"

    def __init__(self, columns=("one",), value=1.0, offers=None):
        self.columns, self.value, self.offers = columns, value, offers

    def transform(self, batch):
        return np.full((len(batch), 1), self.value)

    def propose(self, batch):
        return self.offers and [self.offers] * len(batch)


def fitted(group, facts=FAMILY, **params):
    return GaifmanRanker(LogisticRegression(), extra_evidence=[group], **params).fit(facts)


def test_a_group_brings_in_a_candidate_that_no_walk_reaches(monkeypatch):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_evidence.py"))
    model, asked = example["model"], ([("invoice-7", "bills", ...)], ["order-7"])
    assert example["mrr"] > 0.95
    assert "same_number" in model.evidence_names_
    assert model.score_candidates(*asked)[0, 0] > 0.5
    monkeypatch.setattr(example["SameNumber"], "propose", EvidenceGroup.propose)
    assert model.score_candidates(*asked)[0, 0] < 0  # not shortlisted


@pytest.mark.parametrize("rest", [(), ("p3",), ("p3", "p4")], ids=["unary", "binary", "wide"])
def test_proposals_are_new_known_entities_and_are_listed_once(rest):
    facts = FAMILY + [(f"c{i}", "q", *rest) for i in range(28)]
    model = fitted(
        Constant(offers=["p29", "c1", "p29", "nobody"]), facts, shortlist=5, random_state=0
    )
    pattern = (..., "q", *rest)
    proposed, known = model.score_candidates([pattern], ["p29", "c1"])[0]
    assert 0 < proposed < 1 == known
    assert model.rank(pattern, top=8).entity.is_unique


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (Constant(columns=("a", "b")), r"Constant.transform must return .* shape \(\d+, 2\)"),
        (Constant(value=np.nan), "must return finite numbers"),
        (Constant(columns=("log(blend)",)), r"Two columns of evidence are called 'log\(blend\)'"),
        (Constant, "extra_evidence must be a list of objects"),
    ],
)
def test_a_wrong_group_is_named(group, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted(group)


def test_a_model_file_refuses_a_user_s_class(tmp_path):
    with pytest.raises(TypeError, match="cannot hold Constant"):
        save(fitted(Constant()), tmp_path / "m")
