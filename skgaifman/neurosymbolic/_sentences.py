"""Sentences as facts: the two entities that each mentions, and its other words."""

import re
import warnings
from collections.abc import Iterable

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.types import Label

#: Stands for a mention in a wording.
BLANK = "_"


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))


def read_sentences(
    sentences: Iterable[str] | None, facts: KnowledgeBase
) -> list[tuple[Label, str, Label]]:
    """Return ``(first entity, wording, second entity)`` for each sentence that mentions just two.

    A mention is the longest run of words that spells the label or the name of one entity.
    """
    listed = [] if sentences is None else list(sentences)
    if isinstance(sentences, str) or not all(isinstance(s, str) for s in listed):
        raise TypeError(f"sentences must be a list of strings; got {sentences!r:.80}.")
    spellings: dict[tuple[str, ...], set[Label]] = {}
    names = facts.names if listed else {}
    for entity in facts.entities if listed else ():
        for text in (str(entity), names.get(entity, "")):
            spellings.setdefault(_words(text), set()).add(entity)
    entities = {words: some.pop() for words, some in spellings.items() if len(some) == 1}
    longest, found, unused = max(map(len, entities), default=0), [], []
    for sentence in listed:
        words, mentions, rest = _words(sentence), [], []
        while words:
            n = next((n for n in range(longest, 0, -1) if words[:n] in entities), 0)
            mentions += [entities[words[:n]]] if n else []
            rest.append(BLANK if n else words[0])
            words = words[n or 1 :]
        if len(mentioned := list(dict.fromkeys(mentions))) == 2:
            found.append((mentioned[0], " ".join(rest), mentioned[1]))
        else:
            unused.append(sentence)
    if unused:
        warnings.warn(
            f"{len(unused):,} of {len(listed):,} sentences do not mention exactly two of the "
            f"graph's entities, and are left out, such as {unused[0]!r:.200}.",
            stacklevel=2,
        )
    return found
