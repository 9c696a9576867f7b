"""Which reason and which rules are shown."""

import pandas as pd

from skgaifman.explain._findings import support_text, surest_rules
from skgaifman.explain._reasons import Reason


def test_the_text_shows_the_strongest_reason_unless_a_shorter_one_is_nearly_as_strong():
    short, long = [("a", "r", "b")], [("a", "s", "c"), ("c", "s", "b")]

    def shown(short_weight):
        return support_text([Reason("f", 0.9, long), Reason("g", short_weight, short)], {"a": "Al"})

    assert shown(0.5) == "s(Al, c) & s(c, b) [0.90]"
    assert shown(0.8) == "r(Al, b) [0.80]"
    assert support_text([Reason("f", 0.001, short)], None) == ""


def test_a_rule_with_few_cases_does_not_lead():
    rules = pd.DataFrame({"support": [2, 90, 50], "pca_confidence": [1.0, 0.9, 0.1]})
    assert surest_rules(rules, 2).support.tolist() == [90, 2]
