"""TF-IDF vectors of the entities' words and spelling, and their inverted index."""

import re
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import Vocabulary
from skgaifman._utils.arrays import first_of_each, offsets_of, places_in_groups, sort_keys
from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.evidence.text._words import EntityTexts, split_words, stem

#: The fields of an entity. ``WORDS`` and ``GRAMS``, of its name's characters, have length 1.
#: ``NAME`` has each word's share of the name. ``EARLY`` falls from 1 with a word's place after the
#: name, and ``MENTIONS`` is 3/4 plus a quarter of that.
WORDS, NAME, MENTIONS, GRAMS, EARLY = range(5)
#: A term lists only the entities in which it weighs most, so no search grows with the graph.
MAX_POSTINGS = 200
# Numbers of up to four digits are years and the like. Longer ones are identifiers.
_IDENTIFIER, _DIGIT = re.compile(r"\d{5}"), re.compile(r"\d")


class Terms(NamedTuple):
    """The rows of a sparse matrix, as kernels read them."""

    offsets: Ints
    keys: Ints
    weights: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_matrix) -> "Terms":
        """Take a matrix apart. The keys of each row rise."""
        matrix.sort_indices()
        offsets, keys = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(offsets, keys, matrix.data.astype(np.float32))


class Frequencies(NamedTuple):
    """In how many of ``n`` texts each word or character n-gram stood."""

    terms: Vocabulary
    counts: Ints
    n: int

    def of(self, terms: Labels) -> Ints:
        """Return some terms' counts. A new term stands in one text."""
        return np.append(self.counts, 1)[self.terms.encode(terms)]

    def idf(self, terms: Labels) -> Floats:
        """Return some terms' inverse document frequencies."""
        return np.log((self.n + 1) / (self.of(terms) + 0.5))


class TermIndex(NamedTuple):
    """Each field has a last, empty row for an entity without text."""

    rows: Terms  # by field and entity
    postings: Terms  # by field and term
    n_rows: int  # of a field
    n_terms: int
    holders: Ints  # by word: the entities that have it

    def field(self, field: int) -> sparse.csr_matrix:
        """Return one field, by entity and term."""
        offsets = self.rows.offsets[field * self.n_rows :][: self.n_rows + 1]
        own = slice(offsets[0], offsets[-1])
        parts = self.rows.weights[own], self.rows.keys[own], offsets - offsets[0]
        return sparse.csr_matrix(parts, (self.n_rows, self.n_terms))


def build_term_index(
    given: EntityTexts, known: list[Frequencies] | None = None
) -> tuple[TermIndex, list[Frequencies]]:
    """Index texts, and return the frequencies of the words and the n-grams that weigh them.

    The ``known`` ones serve on, so that one entity more or less changes no other's weights, unless
    the texts have doubled in number or most of their words are new.
    """
    texts = [split_words(text) for text in given.texts]
    n_named = np.array([len(split_words(name)) for name in given.names], dtype=np.int64)
    owners = np.repeat(np.arange(len(texts)), [len(words) for words in texts])
    codes, spelled = pd.factorize(np.array(list(chain.from_iterable(texts)), dtype=object))
    stems = [None if _IDENTIFIER.search(word) else stem(word) for word in spelled]
    stem_codes, words = pd.factorize(np.array(stems, dtype=object))
    codes, places = stem_codes[codes], places_in_groups(owners) - n_named[owners]
    first = first_of_each(sort_keys([owners, codes]))
    owners, codes, places = (part[first[codes[first] >= 0]] for part in (owners, codes, places))
    grams, spellings = _grams(words.tolist())
    shape = len(texts) + 1, max(len(words), grams.shape[1])
    grams.resize(shape[1], shape[1])

    def matrix(weights: Floats) -> sparse.csr_matrix:
        made = sparse.csr_matrix((weights, codes, offsets_of(owners, shape[0])), shape, copy=True)
        made.eliminate_zeros()
        return made

    spelling = (matrix(1.0 * (places < 0)) @ grams).sign()
    is_new = known is None or 2 * (known[0].terms.encode(words)[codes] < 0).sum() > len(codes)
    if known is None or is_new or len(texts) > 2 * known[0].n:
        known = [
            Frequencies(Vocabulary(terms), np.bincount(used, minlength=len(terms)), len(texts))
            for terms, used in ((words, codes), (spellings, spelling.indices))
        ]
    idf, early = known[0].idf(words)[codes], 1 / (1 + np.maximum(places + 1, 0) ** 0.75)
    spelling.data = known[1].idf(spellings)[spelling.indices]
    fields = [
        normalize(matrix(idf)),
        normalize(matrix(idf * (places < 0)), "l1"),
        matrix((3 + early) / 4),
        normalize(spelling),
        matrix(early),
    ]
    postings = sparse.vstack([inverted(field, MAX_POSTINGS) for field in fields[:EARLY]], "csr")
    rows = Terms.of(sparse.vstack(fields, "csr"))
    return TermIndex(rows, Terms.of(postings), *shape, known[0].of(words)), known


def _grams(words: list[str]) -> tuple[sparse.csr_matrix, Labels]:
    """Return the character 3- and 4-grams of each word. The spelling of digits is an order."""
    padded = ["" if _DIGIT.search(word) else f" {word} " for word in words]
    grams = [[w[at : at + n] for n in (3, 4) for at in range(len(w) - n + 1)] for w in padded]
    codes, distinct = pd.factorize(np.array(list(chain.from_iterable(grams)), dtype=object))
    parts = np.ones(len(codes)), codes, np.cumsum([0, *map(len, grams)])
    return sparse.csr_matrix(parts, (len(words), max(len(distinct), 1))), distinct


def inverted(field: sparse.csr_matrix, limit: int) -> sparse.csr_matrix:
    """Return, for each term, the ``limit`` rows in which it weighs most."""
    by_term = field.T.tocsr()
    for term in np.flatnonzero(np.diff(by_term.indptr) > limit):
        weights = by_term.data[slice(*by_term.indptr[term : term + 2])]
        weights[np.argsort(-weights, kind="stable")[limit:]] = 0
    by_term.eliminate_zeros()
    return by_term
