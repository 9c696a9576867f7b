"""The likeliest facts that a graph lacks."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from skgaifman._graph import Rows, twin_groups
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._explain import summaries
from skgaifman._tasks._findings import decode, findings_frame
from skgaifman._tasks._scored import ScoredRows
from skgaifman._utils.arrays import groups, places_in_groups, sort_keys
from skgaifman._utils.types import Flags, Names

#: So many proposals are scored from all their places for each fact that is listed, and so many
#: more: in all, and of one relation.
SURPLUS, SPARE, SPARE_OF_EACH = 3, 400, 20
#: By default a list has at least so many relations, if so many have likely facts.
VARIETY = 5
MAX_QUERIES = 20_000


def complete(
    scorer: ConstrainedScorer,
    top: int | None,
    relations: list[int],
    per_relation: int | None,
    max_queries: int,
    names: Names,
) -> pd.DataFrame:
    """List the rows of `likeliest`, each with a reason."""
    rows, probabilities = likeliest(scorer, top, relations, per_relation, max_queries)
    return findings_frame(decode(scorer.graph, rows), probabilities, summaries(scorer, rows, names))


def likeliest(
    scorer: ConstrainedScorer,
    top: int | None,
    relations: list[int],
    per_relation: int | None = None,
    max_queries: int = MAX_QUERIES,
) -> ScoredRows:
    """Return new rows that can be true together. ``per_relation`` is as `complete` documents it."""
    is_varied = per_relation is None and top is not None
    cap = math.ceil(top / VARIETY) if top and is_varied else per_relation or None
    wide, wide_each = top and SURPLUS * top + SPARE, cap and SURPLUS * cap + SPARE_OF_EACH
    choose = ScoredRows.varied if is_varied else ScoredRows.best
    keep = wide or (wide_each and wide_each + SPARE)
    parts = scorer.base.propose(relations, max_queries, keep, scorer.checker)
    proposed = ScoredRows.join(parts, scorer.graph.schema.arities[relations].max())
    rows, rough = proposed.take(scorer.is_proposable(proposed.rows))
    rough = scorer.feedback.corrected(scorer.base, rows, rough)
    rows = choose(ScoredRows(rows, rough), wide, wide_each).rows
    found = ScoredRows(rows, scorer.score_facts(rows)).best(None, None)
    found = found.take(places_in_groups(twin_groups(*found.rows[:2], scorer.graph.twins)) == 0)
    return choose(found.take(_coherent(scorer, found)), top, cap)


def _coherent(scorer: ConstrainedScorer, found: ScoredRows) -> Flags:
    """Of sorted rows that exclude each other, keep the first while their chances sum to 1 at most.

    What a declared constraint excludes goes in any case.
    """
    rivals, chances = _rivals(scorer, found.rows), found.probabilities
    is_kept = np.ones(len(chances), dtype=bool)
    for row in sorted(rivals):
        earlier = {other: is_declared for other, is_declared in rivals[row] if is_kept[other]}
        is_kept[row] = not any(earlier.values()) and chances[[row, *earlier]].sum() <= 1
    return is_kept


def _rivals(scorer: ConstrainedScorer, rows: Rows) -> dict[int, list[tuple[int, bool]]]:
    """Find the earlier rows that exclude each row, and whether that is declared."""
    objections, arities = scorer.objections, scorer.graph.schema.arities
    found = defaultdict[int, list[tuple[int, bool]]](list)
    for relation, at in groups(rows.relations):
        for place in (p for p in range(arities[relation]) if objections.is_single(relation, p)):
            is_declared = objections.is_functional(relation, place)
            for _, same in groups(sort_keys(np.delete(rows.arguments[at], place, axis=1).T)):
                for n, row in enumerate(own := at[same].tolist()):
                    found[row] += [(other, is_declared) for other in own[:n]]
    keys = sort_keys(np.sort(rows.arguments, axis=1).T)
    repeated = np.flatnonzero(np.isin(keys, keys[places_in_groups(keys) == 1]))
    for _, same in groups(keys[repeated]):
        for n, row in enumerate(own := repeated[same].tolist()):
            for other in own[:n]:
                is_reversed = not np.array_equal(rows.arguments[row], rows.arguments[other])
                clash = objections.clash(rows.relations[row], rows.relations[other], is_reversed)
                found[row] += [(other, clash.is_declared)] if clash else []
    return found
