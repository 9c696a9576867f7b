"""The names and descriptions of entities."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph._annotations import label_rows
from skgaifman._graph._vocabulary import Vocabulary, label_array
from skgaifman._utils.types import Label, Labels

#: A longer start of a text is no name.
MAX_NAME = 80
_NAME_END = re.compile(r", |\n")


@dataclass(frozen=True, eq=False)
class Texts:
    """For each of some entities a whole text, and the short name that it starts with, or ``""``."""

    entities: Vocabulary
    texts: Labels
    names: Labels

    @classmethod
    def of(cls, given: Mapping[Label, tuple[str, str]]) -> "Texts":
        """Code each entity's name and description, either of which may be empty."""
        texts = {e: ", ".join(filter(None, parts)) for e, parts in given.items() if any(parts)}
        return cls.of_texts({e: (text, given[e][0]) for e, text in texts.items()})

    @classmethod
    def of_texts(cls, given: Mapping[Label, tuple[str, str]]) -> "Texts":
        """Code each entity's whole text and name."""
        entities = Vocabulary.of(given)
        return cls(entities, *(label_array([given[e][n] for e in entities.labels]) for n in (0, 1)))

    def __len__(self) -> int:
        return len(self.entities)

    def items(self) -> dict[Label, tuple[str, str]]:
        """Undo `of_texts`."""
        pairs = zip(self.texts, self.names, strict=True)
        return dict(zip(self.entities.labels, pairs, strict=True))

    def __or__(self, other: "Texts") -> "Texts":
        if other is self or not len(other) or not len(self):
            return self if len(self) else other
        return self.of_texts(self.items() | other.items())

    def find(self, entities: Labels) -> Labels:
        """Return each entity's text, or ``""``."""
        return np.append(self.texts, label_array([""]))[self.entities.encode(entities)]


NO_TEXTS = Texts.of({})


def parse_texts(texts: Any) -> Texts:
    """Check a mapping or rows from entities to a text, or to a pair (name, description)."""
    example = "{'Q7259': 'Ada Lovelace, mathematician'}"
    given = list(texts.items()) if isinstance(texts, Mapping | pd.Series) else texts
    found = {}
    for entity, text in label_rows(given, 2, "texts", example):
        parts = text if isinstance(text, tuple) and len(text) == 2 else (text,)
        if not all(isinstance(part, str) for part in parts):
            raise TypeError(
                f"The text of {entity!r} is {text!r:.80}. Give strings, as in {example}."
            )
        if len(parts) == 2:
            found[entity] = ", ".join(filter(None, parts)), parts[0]
        else:
            name = _NAME_END.split(text.strip(), maxsplit=1)[0]
            found[entity] = text, name if len(name) <= MAX_NAME else ""
    return Texts.of_texts({entity: pair for entity, pair in found.items() if pair[0].strip()})
