"""What users ask of any scorer: rank, complete, audit, explain, answer and duplicates."""

from skgaifman._tasks._answer import answer, known_answers
from skgaifman._tasks._audit import audit
from skgaifman._tasks._citing import citation
from skgaifman._tasks._complete import MAX_QUERIES, complete
from skgaifman._tasks._constrained import ConstrainedScorer, Knowledge
from skgaifman._tasks._explain import explain, summaries
from skgaifman._tasks._findings import decode, surest_rules
from skgaifman._tasks._outliers import ERROR_SHARE
from skgaifman._tasks._rank import rank, rank_relations
from skgaifman._tasks._reason import (
    BREVITY,
    Kind,
    Reason,
    fact_text,
    kind_by_witnesses,
    literal,
    proof_reason,
    summary,
)
from skgaifman._tasks._review import Question, Review
from skgaifman._tasks._scored import LIKELY, ScoredRows
from skgaifman._tasks._scorer import Scorer
from skgaifman._tasks.duplicates._duplicates import find_duplicates
from skgaifman._tasks.duplicates._review import PairReview
