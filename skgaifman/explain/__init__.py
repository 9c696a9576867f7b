"""Reasons, rules, feedback, and the rows of ``complete`` and ``audit``."""

from skgaifman.explain._audit import Status, Suspect, doubt_text, find_suspects
from skgaifman.explain._candidates import local_candidates, usual_values
from skgaifman.explain._feedback import Feedback
from skgaifman.explain._findings import decode, findings_frame, surest_rules
from skgaifman.explain._objections import Objections
from skgaifman.explain._occlusion import weigh_formulas
from skgaifman.explain._reason import Kind, Reason, fact_text, proof_reason, summary
from skgaifman.explain._reasons import find_reasons
from skgaifman.explain._review import Question, Review
from skgaifman.explain._rules import RULE_COLUMNS, measure_rules
from skgaifman.explain._scored import ScoredRows
from skgaifman.explain._signatures import formula_signatures, path_signatures
from skgaifman.explain._text_reasons import text_reasons
