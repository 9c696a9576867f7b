"""The evidence from text in plain Python, and an encoder that needs no model."""

import math
import zlib
from collections import Counter

import numpy as np

from skgaifman import SentenceEncoder
from skgaifman.evidence import UNIT


class LetterEncoder(SentenceEncoder):
    """A text's vector is the sum of a random one for each of its words."""

    def encode(self, texts):
        def vector(word):
            return np.random.default_rng(zlib.crc32(word.encode())).normal(size=64)

        sums = np.array([sum(map(vector, text.replace(",", "").split())) for text in texts])
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)


def unit(weights, power):
    norm = sum(w**power for w in weights.values()) ** (1 / power)
    return {term: w / norm for term, w in weights.items()}


def dot(a, b):
    return sum(w * b.get(term, 0) for term, w in a.items())


def votes(likeness, pairs, source, candidate):
    """All entities vote: the graphs of the tests are that small."""
    voters = {v: likeness(source, v) for v, _ in pairs if v != source and likeness(source, v) > 0}
    own = [value for v, value in voters.items() if (v, candidate) in pairs]
    total = sum(value**2 for value in voters.values()) + 0.1
    return voters, sum(value**2 for value in own) / total, max(own, default=0)


class Words:
    """``texts`` has each entity's name and description as lists of words."""

    def __init__(self, texts):
        def idf(sets):
            counts = Counter(term for terms in sets.values() for term in terms)
            return counts, {t: math.log((len(sets) + 1) / (n + 0.5)) for t, n in counts.items()}

        self.sets = {e: {*name, *notes} for e, (name, notes) in texts.items()}
        grams = {
            e: {f" {w} "[i : i + n] for w in name for n in (3, 4) for i in range(len(w) + 3 - n)}
            for e, (name, _) in texts.items()
        }
        (self.holders, weights), (_, gram_weights) = idf(self.sets), idf(grams)
        self.words = {e: unit({w: weights[w] for w in self.sets[e]}, 2) for e in texts}
        self.names = {e: unit({w: weights[w] for w in texts[e][0]}, 1) for e in texts}
        self.grams = {e: unit({g: gram_weights[g] for g in grams[e]}, 2) for e in texts}
        self.early = {
            e: {w: 1 if w in name else 1 / (1 + (notes.index(w) + 1) ** 0.75) for w in name + notes}
            for e, (name, notes) in texts.items()
        }

    def matches(self, s, t):
        mentions = [{w: (3 + x) / 4 for w, x in self.early[e].items()} for e in (s, t)]
        named = dot(self.names[s], mentions[1]), dot(self.names[t], mentions[0])
        return [dot(self.words[s], self.words[t]), *named, dot(self.grams[s], self.grams[t])]

    def fits(self, entity, others):
        return [
            sum(word in self.sets[e] for e in others - {entity}) / (self.holders[word] + 2)
            for word in self.sets[entity]
        ]

    def describe(self, pairs, s, t):
        pairs, own = set(pairs) - {(s, t)}, np.array(self.matches(s, t))
        rivals = np.array([self.matches(s, e) for e in self.sets if e != s])
        _, share, best = votes(lambda a, b: self.matches(a, b)[0], pairs, s, t)
        fits = self.fits(t, {b for _, b in pairs})
        return {
            "matches": own,
            "ratios": own / np.maximum(rivals.max(axis=0), 1e-9),
            "shares": own**4 / np.maximum((rivals**4).sum(axis=0), 1e-30),
            "votes": share,
            "best_vote": best,
            "like_answers": max([self.matches(b, t)[0] for a, b in pairs if a == s], default=0),
            "source_early": dot(self.names[s], self.early[t]),
            "candidate_early": dot(self.names[t], self.early[s]),
            "source_word_fit": max(self.fits(s, {a for a, _ in pairs})),
            "candidate_word_fit": max(fits),
            "candidate_mean_word_fit": np.mean(fits),
            "source_words": len(self.sets[s]),
            "candidate_words": len(self.sets[t]),
        }


def meaning(vectors, pairs, s, t):
    vectors, pairs = vectors / UNIT, set(pairs) - {(s, t)}

    def cosine(a, b):
        return vectors[a] @ vectors[b]

    def fit(entity, others):
        return sum(cosine(entity, e) for e in others - {entity}) / (len(others - {entity}) + 2)

    voters, share, best = votes(cosine, pairs, s, t)
    sizes = Counter(a for a, _ in pairs)
    cast = [(int(1024 * voters[a] ** 2 / sizes[a]), a, b) for a, b in pairs if a in voters]
    zero = np.zeros(vectors.shape[1])
    voted = sum((w * vectors[b] for w, _, b in cast), zero)
    moved = sum((w * (vectors[b] - vectors[a] + vectors[s]) for w, a, b in cast), zero)
    return {
        "cosine": cosine(s, t),
        "gap": cosine(s, t) - max([0, *(cosine(s, e) for e in range(len(vectors)) if e != s)]),
        "expected": sum(w * cosine(a, b) for w, a, b in cast) / max(sum(w for w, *_ in cast), 1),
        "voted": vectors[t] @ voted / (np.linalg.norm(voted) + 1e-9),
        "analogy": vectors[t] @ moved / (np.linalg.norm(moved) + 1e-9),
        "votes": share,
        "best_vote": best,
        "like_answers": max([0, *(cosine(b, t) for a, b in pairs if a == s)]),
        "source_fit": fit(s, {a for a, _ in pairs}),
        "candidate_fit": fit(t, {b for _, b in pairs}),
    }
