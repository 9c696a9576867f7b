"""What users ask of any scorer: rank, complete, audit, explain, answer and duplicates."""

from skgaifman._tasks._answer import answer, known_answers
from skgaifman._tasks._audit import Suspect, doubt_text, find_suspects
from skgaifman._tasks._feedback import Feedback
from skgaifman._tasks._findings import decode, findings_frame, surest_rules
from skgaifman._tasks._objections import Objections
from skgaifman._tasks._reason import Kind, Reason, fact_text, literal, proof_reason, summary
from skgaifman._tasks._review import Question, Review
from skgaifman._tasks._scored import ScoredRows
from skgaifman._tasks.duplicates._duplicates import find_duplicates
