"""What speaks for a row and against it."""

import numpy as np
import pandas as pd

from skgaifman._graph import NO_FACT, UNKNOWN, Rows
from skgaifman._tasks._citing import cited, with_statement
from skgaifman._tasks._constrained import ConstrainedScorer
from skgaifman._tasks._findings import decode
from skgaifman._tasks._reason import Kind, Reason, summary
from skgaifman._utils.types import Names

#: A list of limited length leaves out the reasons below this share of the strongest one's weight.
LEAST_SHARE = 0.1


def explain(
    scorer: ConstrainedScorer, row: Rows, top: int | None, details: bool, names: Names
) -> pd.DataFrame:
    """List the reasons for one row and, with ``details``, those against it."""
    (reasons,) = evidence_on(scorer, row, top)
    kept = [reason for reason in reasons if details or reason.kind != Kind.AGAINST]
    frame = pd.DataFrame(
        [(*reason[:3], reason.kind.value, reason.detail(names)) for reason in kept],
        columns=["formula", "weight", "witnesses", "kind", "note"],
    )
    return frame.iloc[:, : None if details else 3].astype({"weight": float})


def evidence_on(scorer: ConstrainedScorer, rows: Rows, top: int | None = 0) -> list[list[Reason]]:
    """Return what speaks for each row and then against it; by default enough to sum up."""
    found = list[list[Reason]]([] for _ in rows.relations)
    is_seen = (rows.arguments < len(scorer.graph.entities)).all(axis=1)
    at = np.flatnonzero(is_seen & np.isin(rows.relations, scorer.relations))
    for row, some in zip(at, scorer.base.reasons(rows.take(at), top), strict=True):
        # Beside a strong reason, a far weaker one accounts for nothing.
        least = LEAST_SHARE * max((reason.weight for reason in some), default=0) if top else 0
        found[row] = [reason for reason in some if abs(reason.weight) >= least][: top or None]
    for row in np.flatnonzero(rows.relations != UNKNOWN):
        found[row] += scorer.objections.against(rows.take(slice(row, row + 1)))
    return [[cited(r, scorer.graph.annotations.provenance) for r in some] for some in found]


def summaries(scorer: ConstrainedScorer, rows: Rows, names: Names) -> list[str]:
    """Return one reason in words for each row, which may name what the graph lacks."""
    graph, texts = scorer.graph, [summary(some, names) for some in evidence_on(scorer, rows)]
    if said := graph.annotations.provenance:
        known = np.flatnonzero(graph.find(rows) != NO_FACT)
        for at, fact in zip(known, decode(graph, rows.take(known)), strict=True):
            texts[at] = with_statement(texts[at], fact, said)
    for row, place in np.argwhere(rows.arguments >= len(graph.entities))[::-1]:
        entity = graph.labels_of(rows.arguments[row, [place]], rows.unseen)[0]
        texts[row] = f"The graph has no fact about {entity}"
    for row in np.flatnonzero(~np.isin(rows.relations, scorer.relations)):
        texts[row] = "The model did not learn this relation"
    return texts
