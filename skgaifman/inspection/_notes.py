"""How far to trust a fitted model, in plain sentences."""

from typing import Any

import pandas as pd

from skgaifman._utils.types import Names

#: Relations that one sentence names.
N_NAMED = 6


def trust_notes(model: Any, names: Names = None) -> list[str]:
    """Say whether held-out facts beat popularity, and what the probabilities assume."""
    if getattr(model, "_probabilities", None):
        return ["The classifier's probabilities are calibrated on held-out facts."]
    if not hasattr(model, "missing_share_"):
        return ["The classifier's probabilities rank well, but overstate the chance of being true."]
    quality = model.relation_quality_
    notes = _popularity_notes(quality, model.beats_popularity_, names)
    if quality.twins.any():
        notes.append(
            "Stored twice, so held out and listed with their twins: the facts of "
            f"{_listed(quality.relation[quality.twins], names)}."
        )
    if model.step_:
        notes.append(
            f"A forecast's probability is that the fact holds in one step ({model.step_})."
        )
    elif model.missing_share_ > 0 and model.beats_popularity_ is not False:
        share = f"{model.missing_share_:.0%}" if model.missing_share_ >= 0.01 else "under 1%"
        notes.append(f"Probabilities assume that {share} of all true facts are missing.")
    return notes


def _popularity_notes(quality: pd.DataFrame, overall: bool | None, names: Names) -> list[str]:
    n = quality.held_out.sum()
    own, popular = ((quality[c] * quality.held_out).sum() / n for c in ("mrr", "popularity_mrr"))
    figures = f"MRR {own:.2f} against {popular:.2f}, on {n:,} facts"
    good, bad = (quality.relation[quality.beats_popularity.eq(value)] for value in (True, False))
    if overall is None:
        return [
            f"Held-out quality: too few facts to tell it from popularity ({figures}). "
            "The probabilities rest on what is usual in other graphs."
        ]
    if not overall:
        said = "This graph shows no pattern" + " beyond its twins" * bool(quality.twins.any())
        said += " on average, though a single row may rest on a reliable rule"
        said = f"A clear pattern was found only in {_listed(good, names)}" if len(good) else said
        return [f"Held-out quality: no better than popularity ({figures}).", f"{said}."]
    notes = [f"Held-out quality: better than popularity ({figures})."]
    if len(bad):
        notes.append(f"No pattern was found for {_listed(bad, names)}: no better than popularity.")
    return notes


def _listed(relations: pd.Series, names: Names) -> str:
    shown = ", ".join(str((names or {}).get(label, label)) for label in relations.iloc[:N_NAMED])
    return shown + (f" and {len(relations) - N_NAMED:,} more" if len(relations) > N_NAMED else "")
