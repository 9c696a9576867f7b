"""Which text an entity has, and its words."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from skgaifman._graph import Texts
from skgaifman._utils.types import Flags, Label, Labels

#: Only the start of a text is read, which bounds the cost of a query.
MAX_CHARACTERS = 1500
#: Labels are words if they give so many distinct names for each label. `order_17` gives one in all.
MIN_DISTINCT = 0.25

# Scripts without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
# The vowel signs of Indic scripts are parts of words, though `\w` does not match them.
_WORD = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
# Accents, and the optional vowel points of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
_LOCAL_NAME = re.compile(r"^[a-z][a-z0-9+.-]*://.*[/#](?=.)")
_CASE_CHANGE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_SEPARATORS = re.compile(r"[\s_/:.,#|()\[\]{}'\"=+-]+")
_DIGIT = re.compile(r"\d")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def split_words(text: str) -> list[str]:
    """Return a text's words without case or accents. Unspaced text gives its character pairs."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    words: list[str] = []
    for run, word in _WORD.findall(text.casefold()):
        words += [word] if word else [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return words


def stem(word: str) -> str:
    """Drop what is most often the ending of a plural."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" else word


def label_words(label: Label) -> str:
    """Return a label with spaces between its words. Of an IRI that is its last part."""
    if isinstance(label, tuple) and label:  # an entity of one part of a disjoint union
        return label_words(label[-1])
    if not isinstance(label, str):
        return ""
    if "://" in label:
        label = unquote(_LOCAL_NAME.sub("", label))
    return _CASE_CHANGE.sub(" ", _SEPARATORS.sub(" ", _UUID.sub("", label[:MAX_CHARACTERS])))


def label_text(label: Label) -> str:
    """Return the words of a label. Those with a digit are identifiers, whose order could leak."""
    words = [word for word in label_words(label).split() if not _DIGIT.search(word)]
    return " ".join(words) if any(len(w) > 2 or not w.isascii() for w in words) else ""


class EntityTexts(NamedTuple):
    """For each entity of a graph a text and its name, either of which may be ``""``."""

    texts: list[str]
    names: list[str]
    is_given: Flags  # or else read from the label


def entity_texts(entities: Labels, given: Texts) -> EntityTexts:
    """Take each entity's given text, or else its label, if the other labels are words too."""
    at = given.entities.encode(entities)
    texts, names = (np.append(column, "")[at] for column in (given.texts, given.names))
    own = [label_text(label) for label in entities[at < 0]]
    if len(set(own) - {""}) > max(MIN_DISTINCT * len(own), 1):
        texts[at < 0] = names[at < 0] = own
    return EntityTexts([text[:MAX_CHARACTERS] for text in texts], names.tolist(), at >= 0)
