"""Reasons, rules, and the rows of ``complete`` and ``audit``."""

from skgaifman.explain._candidates import local_candidates
from skgaifman.explain._findings import (
    decode,
    doubt_text,
    fact_text,
    findings_frame,
    support_text,
    surest_rules,
)
from skgaifman.explain._occlusion import weigh_formulas
from skgaifman.explain._reasons import Reason, find_reasons
from skgaifman.explain._rules import RULE_COLUMNS, measure_rules
from skgaifman.explain._scored import ScoredRows
