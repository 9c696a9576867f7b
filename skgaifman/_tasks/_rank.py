"""The best new answers to one pattern."""

import numpy as np
import pandas as pd

from skgaifman._graph import Patterns, Rows
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._scored import ScoredRows
from skgaifman._utils.types import Floats, Ints

#: Candidates past the top that get a probability too, since it may order them otherwise.
SPARE = 5


def scored_candidates(
    scorer: ConstrainedScorer, pattern: Patterns, top: int | None, candidates: Ints | None = None
) -> tuple[Ints, Floats]:
    """Return new answers to a pattern, the ``top`` among them, and the model's own scores."""
    codes: Ints = np.empty(0, np.int32)
    scores: Floats = np.empty(0)
    if top and candidates is None:
        codes, scores = scorer.base.shortlist(pattern)
        is_valid = scorer.is_proposable(pattern.fill(codes))
        codes, scores = codes[is_valid], scores[is_valid]
    if not top or len(codes) < top:
        everyone = np.arange(len(scorer.graph.entities), dtype=np.int32)
        codes = everyone if candidates is None else np.sort(candidates)
        codes = codes[scorer.is_proposable(pattern.fill(codes))]
        scores = scorer.base.score_patterns(pattern, codes)[0]
    return codes, scores


def best_answers(
    scorer: ConstrainedScorer, pattern: Patterns, top: int | None, candidates: Ints | None = None
) -> tuple[Ints, Floats, Floats]:
    """Return entities, their scores and their probabilities, likeliest first.

    A probability costs a query from each place, so only the best few by score get one.
    """
    codes, own = scored_candidates(scorer, pattern, top, candidates)
    scores = scorer.corrected_scores(pattern, codes, own)
    best = np.argsort(-scores, kind="stable")[: top and max(top + SPARE, 2 * SPARE)]
    probabilities = scorer.base.score_answers(pattern, codes[best], own[best])
    probabilities = scorer.corrected(pattern.fill(codes[best]), probabilities)
    order = np.argsort(-probabilities, kind="stable")[:top]
    return codes[best[order]], scores[best[order]], probabilities[order]


def rank(
    scorer: ConstrainedScorer, pattern: Patterns, top: int | None, candidates: Ints | None
) -> pd.DataFrame:
    """List the entities for a pattern's blank."""
    codes, scores, probabilities = best_answers(scorer, pattern, top, candidates)
    entities = pd.Series(scorer.graph.entities.labels[codes], dtype=object)
    return pd.DataFrame({"entity": entities, "score": scores, "probability": probabilities})


def rank_relations(
    scorer: ConstrainedScorer, arguments: Ints, relations: Ints, top: int | None
) -> pd.DataFrame:
    """List those of some relations that may hold of some entities."""
    rows = Rows(relations, np.tile(arguments, (len(relations), 1)))
    rows = rows.take(scorer.is_proposable(rows))
    rows, chances = ScoredRows(rows, scorer.score_facts(rows)).best(top, None)
    names = pd.Series(scorer.graph.schema.relations.labels[rows.relations], dtype=object)
    return pd.DataFrame({"relation": names, "score": chances, "probability": chances})
