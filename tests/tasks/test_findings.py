"""Which reason and which rules are shown."""

import pandas as pd

from skgaifman._tasks import Kind, Reason, summary, surest_rules

SHORT, LONG = [("a", "r", "b")], [("a", "s", "c"), ("c", "s", "b")]


def test_the_text_shows_the_strongest_reason_unless_a_shorter_one_is_nearly_as_strong():
    def shown(short_weight):
        return summary([Reason("f", 0.9, LONG), Reason("g", short_weight, SHORT)], {"a": "Al"})

    assert shown(0.5) == "s(Al, c) & s(c, b) [0.90]"
    assert shown(0.8) == "r(Al, b) [0.80]"
    assert summary([Reason("f", 0.001, SHORT)], None) == "No rule speaks for it"


def test_a_reason_that_joins_the_ends_leads_and_any_other_says_what_it_is():
    joining = Reason("f", 0.4, LONG, note="held in 4 of 9 cases")
    one_end = Reason("g", 0.7, LONG[:1], kind=Kind.ONE_END)
    popular = Reason("h", 0.1, SHORT, None, Kind.POPULARITY, "many have {}", ("b",))
    against = Reason("i", 1, SHORT, kind=Kind.AGAINST)
    assert summary([one_end, joining], None) == "s(a, c) & s(c, b) [held in 4 of 9 cases]"
    assert summary([one_end, joining._replace(weight=0.1)], None).endswith(
        "cases]. One end says more: s(a, c) [0.70]"
    )
    assert summary([popular, one_end], None) == "Only one end speaks for it: s(a, c) [0.70]"
    assert summary([against, popular], {"b": "{B}"}) == (
        "Only popularity speaks for it: many have {B}. Against: r(a, {B}) [1.00]"
    )


def test_a_rule_with_few_cases_does_not_lead():
    rules = pd.DataFrame({"support": [2, 90, 50], "pca_confidence": [1.0, 0.9, 0.1]})
    assert surest_rules(rules, 2).support.tolist() == [90, 2]
