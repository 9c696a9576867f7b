"""Saying that text is the evidence, and which words."""

from collections.abc import Iterator

import numpy as np

from skgaifman._graph import Rows
from skgaifman._tasks import Kind, Reason, literal
from skgaifman._utils.types import Floats
from skgaifman.evidence import (
    EvidenceModel,
    MeaningEvidence,
    QueryBatch,
    TextGroup,
    WordEvidence,
    split_words,
    stem,
)

#: Text is a reason if it adds so much to a probability, and is at least this share of it.
LEAST_GAIN, LEAST_SHARE = 0.02, 0.4
#: A match that is weaker, after its relation's lift, is not what the text added.
LEAST_MATCH = 0.005
N_QUOTED = 3
FORMULA = "text(s1, s2)"


def text_reasons(
    evidence: EvidenceModel, rows: Rows, chances: Floats, without_text: Floats
) -> Iterator[tuple[int, Reason]]:
    """Yield a reason for each row that text makes much likelier. Its weight is the gain."""
    gains = chances - without_text
    for row in np.flatnonzero(gains >= np.maximum(LEAST_GAIN, LEAST_SHARE * chances)).tolist():
        own = Rows(rows.relations[[row]], rows.arguments[[row], :2])
        batches = [QueryBatch(evidence.graph, int(own.relations[0]), p, own) for p in (1, 0)]
        groups = [group for group in evidence.others if isinstance(group, TextGroup)]
        found = [one for group in groups for batch in batches for one in _ways(group, batch)]
        yield row, max(found, key=lambda reason: reason.weight)._replace(weight=gains[row])


def _ways(group: TextGroup, batch: QueryBatch) -> Iterator[Reason]:
    """Yield what a group could say, each weighed by its strength and its relation's lift."""
    source, candidate = batch._rows.arguments[0, :: 2 * batch.place - 1]
    labels, lifts, (own,) = batch._graph.entities.labels, group._lifts(batch), group.describe(batch)

    def reason(weight: float, note: str, *mentions: object) -> Reason:
        return Reason(FORMULA, float(weight), [], None, Kind.TEXT, note, mentions)

    yield reason(LEAST_MATCH / 2, "the two are described like others of this relation")
    if isinstance(group, MeaningEvidence):
        note = f"the two are close in meaning (cosine {own['cosine']:.2f})"
        yield reason(own["cosine"] * lifts[0] / 2, note)
    if isinstance(group, WordEvidence):
        matches = own["matches"] * lifts[:4]
        if words := _shared_words(group, source, candidate):
            yield reason(matches.max() * 2, f"both have {words}")
        names = (literal(group._texts.names[entity]) for entity in (source, candidate))
        yield reason(matches[3], "“{}” is spelt like “{}”".format(*names))
    if own["votes"]:
        voter = group.best_voter(batch)
        fact = batch._rows._replace(arguments=batch._rows.arguments.copy())
        fact.arguments[0, 1 - batch.place] = voter
        words = _shared_words(group, source, voter) if isinstance(group, WordEvidence) else ""
        note = f"{{}} shares {words} with {{}}" if words else "{} is close in meaning to {}"
        weight = own["votes"] * max(lifts[-2], LEAST_MATCH)
        witnesses = batch._graph.decode(batch._graph.find(fact))
        yield reason(weight, note, labels[source], labels[voter])._replace(witnesses=witnesses)


def _shared_words(group: WordEvidence, a: int, b: int) -> str:
    """Quote the rarest words of two texts, as the first has them."""
    texts, frequencies = group._texts.texts, (group.frequencies_ or [])[0]
    theirs = set(map(stem, split_words(texts[b])))
    shared: dict[str, str] = {}
    for token in texts[a].split():
        for word in (words := split_words(token)):
            if stem(word) in theirs:
                shared.setdefault(stem(word), token.strip(".,;:()\"'") if len(words) == 1 else word)
    counts = frequencies.of(np.array(list(shared), dtype=np.object_))
    # Beside a rare word, a common one says nothing.
    kept = [w for w, n in zip(shared.values(), counts, strict=True) if n <= 5 * counts.min()]
    return ", ".join(f"“{literal(word)}”" for word in kept[:N_QUOTED])
