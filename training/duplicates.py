"""Train the net that judges duplicates, on graphs with planted duplicates and siblings."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

from skgaifman import KnowledgeBase
from skgaifman._graph import graph_of
from skgaifman._tasks.duplicates._duplicates import USUAL_SHARE, WEIGHTS
from skgaifman._tasks.duplicates._pairs import describe_pairs
from skgaifman._utils.types import Label
from training import texts
from training.corpus import piece, public, thinned
from training.worlds import make_cast, make_world

N_GRAPHS, HIDDEN_UNITS = 400, 32
#: Of the pairs that are no duplicates and whose names conflict, so many stand for all.
KEPT_SHARE = 0.25


def misspelt(words: list[str], rng: np.random.Generator) -> list[str]:
    """Drop, add, change or swap a letter of a long word."""
    at = int(np.argmax([min(len(w), 5) * w.isalpha() + rng.random() for w in words]))
    word, letter = words[at], rng.choice(list("aeioulnrstchy"))
    i = int(rng.integers(1, max(len(word) - 1, 2)))
    middle = ["", letter + word[i : i + 1], letter, word[i : i + 1] * 2][rng.integers(4)]
    swapped = word[:i] + word[i : i + 2][::-1] + word[i + 2 :]
    return [
        *words[:at],
        swapped if rng.random() < 0.2 else word[:i] + middle + word[i + 1 :],
        *words[at + 1 :],
    ]


def variant(name: str, rng: np.random.Generator) -> str:
    """Write a name as another document might."""
    words, luck = name.split(), rng.random()
    at = int(rng.integers(len(words)))
    if luck < 0.2:
        return " ".join(words[::-1] if luck < 0.02 else words).upper()
    if luck < 0.28:
        extra = rng.choice(["Mr", "Dr", "The", "Inc", "Ltd", "City", "Lady"])
        return f"{extra} {name}" if luck < 0.24 else f"{name} {extra}"
    if luck < 0.55 or len(words) == 1:
        is_cut = luck > 0.85 and len(name) > 6
        return name[: len(name) * 2 // 3] if is_cut else " ".join(misspelt(words, rng))
    if luck < 0.6 and len(words) > 2:
        return "".join(word[0] for word in words if len(word) > 3) or name
    if luck < 0.8:
        at = at * (at < len(words) - 1)
        return " ".join([*words[:at], words[at][: rng.choice([1, 1, 3])], *words[at + 1 :]])
    return words[at] if luck > 0.95 else " ".join(words[:at] + words[at + 1 :])


def sibling(name: str, others: list[str], rng: np.random.Generator) -> tuple[str, str]:
    """Return two like names that are not one's."""
    words, luck = name.split(), rng.random()
    if luck < 0.25:
        n = int(rng.integers(1, 30))
        return rng.choice([f"{name} {n}", name]), f"{name} {rng.choice([str(n + 1), 'II', 'Jr'])}"
    if luck < 0.4:
        return tuple(
            " ".join([words[0] + end, *words[1:]]) for end in rng.permutation(["a", "o", ""])[:2]
        )
    given = [others[at].split()[0] for at in rng.integers(len(others), size=2)]
    if luck < 0.5:  # a part, or a special kind
        return name, f"{given[0]} {name}"
    at = int(rng.integers(len(words) + 1)) * (luck < 0.75)
    return tuple(" ".join([*words[:at], word, *words[at + (len(words) > 1) :]]) for word in given)


def planted(
    facts: KnowledgeBase, described: dict[Label, str], share: float, rng: np.random.Generator
) -> tuple[KnowledgeBase, set[Label]]:
    """Split some entities in two, and give some a sibling. A copy's label is ``("copy", its)``."""
    rows, entities = set(facts), facts.entities[rng.permutation(len(facts.entities))].tolist()
    names = {e: text.split(",")[0] for e, text in described.items()}
    own: dict[Label, list[tuple[Label, ...]]] = {e: [] for e in entities}
    for fact in facts:
        own[fact[0]].append(fact)
        own[fact[2]].append(fact)
    n_split, n_siblings = rng.binomial(len(entities), [share, rng.choice([0, 0.02, 0.1])])
    split = [e for e in entities if len(own[e]) > 1][:n_split]
    repeated, described, pool = rng.choice([0, 0, 0.3, 0.7]), dict(described), list(names.values())
    for e in split + [e for e in entities[::-1][:n_siblings] if e not in split]:
        new, is_split = ("copy", e), e in split
        rest, taken = (
            described[e].removeprefix(names[e]),
            rng.uniform(0.1, 0.5) if is_split else rng.uniform(0.7, 1.2),
        )
        for at, fact in enumerate(own[e][at] for at in rng.permutation(len(own[e]))):
            if at == 0 or rng.random() < taken:
                rows.add(
                    tuple(new if part == e and i != 1 else part for i, part in enumerate(fact))
                )
                if is_split and at != 1 and rng.random() >= repeated:
                    rows.discard(fact)
        if is_split:
            kept = " ".join(word for word in rest[1:].split() if rng.random() < 0.6)
            described[new] = variant(names[e], rng) + (
                f", {kept}" if kept and rng.random() < 0.7 else ""
            )
        else:
            described[e], described[new] = (name + rest for name in sibling(names[e], pool, rng))
            rows |= {(e, "sibling", new)} if rng.random() < 0.3 else set()
    return KnowledgeBase(sorted(rows, key=repr), texts=described), set(split)


def draw(rng: np.random.Generator) -> tuple[KnowledgeBase, dict[Label, str]]:
    """Return a graph, and a text for each of its entities."""
    size, luck = int(np.exp(rng.uniform(np.log(30), np.log(3000)))), rng.random()
    cut = piece if rng.random() < 0.5 else thinned
    if luck < 0.5:
        return (facts := cut("fb15k-237", size, rng)), texts.names(facts.entities.tolist())
    if luck < 0.6:
        return (facts := cut("wn18rr", size, rng)), texts.glosses(facts.entities.tolist())
    facts = (make_cast if luck < 0.8 else make_world)(min(size, 1500), rng)
    pool = sorted(set(texts.names(public("fb15k-237").entities.tolist()).values()))
    return facts, dict(zip(facts.entities, rng.permutation(pool).tolist(), strict=False))


def train(seed: int, path: Path = WEIGHTS) -> None:
    """Fit the net, and write its weights with the names of its columns."""
    rng, parts = np.random.default_rng(seed), []
    for _ in range(N_GRAPHS):
        facts, split = planted(*draw(rng), USUAL_SHARE * rng.uniform(0.3, 1.7), rng)
        if rng.random() < 0.07:  # the labels alone are identifiers
            facts = KnowledgeBase(list(facts))
        pairs, features = describe_pairs(graph_of(facts))
        labels = facts.entities[pairs]
        y = np.array([a in split and b == ("copy", a) for a, b in labels], dtype=bool)
        is_hard = y | (features.least_unmatched == 0) & (features.named > 0)
        weights = np.where(is_hard, 1, 1 / KEPT_SHARE)
        # Large graphs count for more than small ones, but not in proportion.
        chances = min(400 / len(facts.entities), 1) ** 0.5 / weights
        parts.append(features.assign(y=y, weight=weights)[rng.random(len(y)) < chances])
    X = pd.concat(parts)
    y, weights, center, scale = X.pop("y"), X.pop("weight"), X.mean(), X.std() + 0.05
    net = MLPClassifier([HIDDEN_UNITS], alpha=0.1, batch_size=512, max_iter=30, random_state=seed)
    net.fit(((X - center) / scale).to_numpy(), y, sample_weight=weights.to_numpy())
    hidden = net.coefs_[0] / scale.to_numpy()[:, None]
    np.savez(
        path,
        columns=np.array(X.columns, dtype=str),
        least=X.min(),
        most=X.max(),
        hidden=hidden,
        hidden_bias=net.intercepts_[0] - center.to_numpy() @ hidden,
        output=net.coefs_[1][:, 0],
        bias=net.intercepts_[1][0],
    )


if __name__ == "__main__":
    train(0)
