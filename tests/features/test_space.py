import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, GaifmanTransformer, KnowledgeBase
from skgaifman.features import AttributeFeatures, PaperFeatures

FACTS = [("a", "r", "b"), ("b", "r", "c")]


class Size:
    def __init__(self, scale=1.0, width=1):
        self.scale, self.width = scale, width

    def fit(self, graph, arity):
        self.fitted = True
        return self

    def get_feature_names_out(self):
        return ["x = x"]

    def transform(self, neighborhoods):
        return [[self.scale * len(one.entities)] * self.width for one in neighborhoods]


def test_families_stand_side_by_side_and_are_copied():
    family = Size()
    transformer = GaifmanTransformer(features=[family, "paper"]).fit(FACTS)
    paper = GaifmanTransformer(features="paper").fit_transform(FACTS).toarray()
    assert transformer.transform(FACTS).toarray().tolist() == np.insert(paper, 0, 3, 1).tolist()
    assert transformer.get_feature_names_out()[:2].tolist() == ["x = x", "r(s1, s2)"]
    assert not hasattr(family, "fitted")


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("papers", "Got 'papers'"),
        ([], "features is empty"),
        ([PaperFeatures], "Got <class"),
        ([Size(width=2)], r"Size.transform returned shape \(2, 2\), not \(2, 1\)"),
        ([Size(scale=np.nan)], "Size.transform returned NaN"),
    ],
)
def test_bad_families_are_named(features, message):
    with pytest.raises(ValueError, match=message):
        GaifmanTransformer(features=features).fit_transform(FACTS)


def test_wide_and_unsorted_indices_reach_no_kernel():
    class Unsorted(Size):
        def get_feature_names_out(self):
            return ["one", "size"]

        def transform(self, neighborhoods):
            values = [x for one in neighborhoods for x in (len(one.entities), 1)]
            at = np.arange(len(values) + 1, dtype=np.int64)
            return sparse.csr_array((values, 1 - at[:-1] % 2, at[::2]))

    class Dense(Unsorted):
        def transform(self, neighborhoods):
            return super().transform(neighborhoods).toarray()

    first, second = (
        GaifmanClassifier(LogisticRegression(), features=[family], random_state=0).fit(FACTS)
        for family in (Unsorted(), Dense())
    )
    np.testing.assert_array_equal(first.predict_proba(FACTS), second.predict_proba(FACTS))


def test_an_outlying_attribute_is_cut_off():
    ages = {i: {"age": 1e9 if i == 0 else i} for i in range(401)}
    kb = KnowledgeBase([(i, "r", i + 1) for i in range(400)], attributes=ages)
    model = GaifmanTransformer(features=[AttributeFeatures()]).fit(kb)
    assert model.transform([(0, "r", 1)])[0, 0] == 10  # it is 20 deviations from the mean
