"""What is known of each entity, in the form in which two are compared."""

import re
from collections import Counter
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph import PADDING, Graph, all_entities
from skgaifman._tasks.duplicates._names import SPELLINGS
from skgaifman._utils.types import Flags, Floats, Ints, Labels
from skgaifman.evidence import label_text, label_words, split_words

Matrix: TypeAlias = sparse.csr_matrix

#: More labels than this that differ only in their numbers are identifiers, as ``order_17`` is.
MAX_NUMBERED = 20
#: Only the start of a name and of a description is read, which bounds the cost of a pair.
MAX_WORDS, MAX_CHARACTERS = 16, 1500
#: The signs that tell C from C++ and C#.
_SIGNS = re.compile(r"(?<=[^\W_])[+#]+(?![\w/])")


class Profiles(NamedTuple):
    """The entities of the facts, and then those that have only a text, a type or a number."""

    labels: Labels
    names: list[list[str]]  # as words
    spellings: Ints  # equal for names that are the same to the letter
    is_key: Flags  # whether the name is the label too, so that no other entity can have it
    descriptions: list[str]
    degrees: Ints
    traits: Matrix  # by entity and trait
    trait_roles: Ints  # by trait: its column in `roles`
    trait_facts: Ints  # by trait: the relation, the entity's place, another place, who is there
    roles: Matrix  # by entity and role: the number of its traits
    neighbors: Matrix
    types: Matrix
    numbers: Floats  # by entity and attribute


def profiles_of(graph: Graph) -> Profiles:
    """Gather the names, descriptions, links, types and numbers of all entities."""
    known = graph.annotations
    labels = all_entities(graph.entities, graph.schema.relations, known).labels
    n, arguments = len(labels), graph.facts.arguments
    links = _links(graph)
    shape = len(graph.schema.relations), arguments.shape[1], arguments.shape[1], n + 1
    keys, traits = np.unique(np.ravel_multi_index(links[1:], shape, "wrap"), return_inverse=True)
    used_roles, trait_roles = np.unique(keys // (n + 1), return_inverse=True)
    has_trait = flags(links[0], traits, (n, len(keys)))
    is_link = (links[-1] != PADDING) & (links[0] != links[-1])
    given = known.texts.items()
    texts = [given.get(label, ("", "")) for label in labels]
    names = _names(labels, [name for _, name in texts])
    pairs = zip(labels, texts, names, strict=True)
    is_key = [_words(label_words(e)) == own if name else bool(own) for e, (_, name), own in pairs]
    return Profiles(
        labels,
        names,
        pd.factorize(np.array([name or at for at, (_, name) in enumerate(texts)], object))[0],
        np.array(is_key, dtype=bool),
        [text.strip().removeprefix(name).lstrip(", \n")[:MAX_CHARACTERS] for text, name in texts],
        np.bincount(arguments[arguments != PADDING], minlength=n),
        has_trait,
        trait_roles,
        np.column_stack(np.unravel_index(keys, shape)),
        has_trait @ flags(np.arange(len(keys)), trait_roles, (len(keys), len(used_roles))),
        flags(links[0, is_link], links[-1, is_link], (n, n)),
        known.types.flags(labels, known.types.names.labels),
        known.attributes.numbers(labels, known.attributes.names.labels),
    )


def flags(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """Return a matrix with 1 in some cells."""
    return Matrix((np.ones(len(rows)), (rows, columns)), shape).sign()


def _links(graph: Graph) -> Ints:
    """Return five rows: an entity, a relation, its place, another place, and who is there."""
    relations, arguments = graph.facts[:2]
    arities, parts = graph.schema.arities[relations], []
    for own, other in product(range(arguments.shape[1]), repeat=2):
        at = arities > max(own, other) if own != other else (arities == 1) & (own == 0)
        there = arguments[at, other] if own != other else PADDING
        parts.append(np.broadcast_arrays(arguments[at, own], relations[at], own, other, there))
    return np.concatenate(parts, axis=1, dtype=np.int64)


def _names(labels: Labels, given: list[str]) -> list[list[str]]:
    """Take each entity's given name, or else its label, unless that is an identifier."""
    patterns = [None if name else label_text(e) for e, name in zip(labels, given, strict=True)]
    counts, found = Counter(patterns), []
    for label, name, pattern in zip(labels, given, patterns, strict=True):
        words = _words(name or label_words(_spelled(label) if isinstance(label, str) else label))
        is_id = not name and counts[pattern] > MAX_NUMBERED and not "".join(words).isalpha()
        found.append([] if is_id else words)
    return found


def _words(text: str) -> list[str]:
    return [SPELLINGS.get(word, word) for word in split_words(_spelled(text))[:MAX_WORDS]]


def _spelled(text: str) -> str:
    """Spell the signs that mean something. As a number, one tells names apart as numbers do."""
    return _SIGNS.sub(lambda signs: f" {signs[0].encode().hex()}", text).replace("&", " and ")
