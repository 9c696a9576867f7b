"""Candidate pairs by blocking, and their features."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from skgaifman._graph import Graph
from skgaifman._tasks.duplicates._names import NameMatch, NameMatcher
from skgaifman._utils.arrays import distinct, places_in_groups
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence import (
    GRAMS,
    NAME,
    WORDS,
    build_term_index,
    entity_texts,
    inverted,
    label_words,
    split_words,
)

#: An entity is paired with so many others in each way, among the holders that its terms list.
N_NEAREST, MAX_HOLDERS = 4, 30
#: A weaker likeness makes no candidate.
MIN_COSINE = 0.2
#: A role is functional if its entities have at most so many links of it on average.
FUNCTIONAL = 1.15
ROWS_AT_ONCE = 4096

Matrix: TypeAlias = sparse.csr_matrix


def describe_pairs(graph: Graph) -> tuple[Ints, pd.DataFrame]:
    """Return pairs of entities that are alike in some way, and their features."""
    texts, links = entity_texts(graph.entities.labels, graph.annotations.texts), graph.adjacency
    index, n = build_term_index(texts)[0], len(links.degrees)
    names = [
        split_words(name if is_given or not name else label_words(label))
        for label, name, is_given in zip(graph.entities.labels, *texts[1:], strict=True)
    ]
    owners, roles = links.owners(), np.repeat(links.roles, links.sizes[:-1])
    sources = np.repeat(owners, links.sizes[:-1])
    # A trait, which is a role and where it leads, is the group that leads back.
    traits = _flags(sources, links.back, (n, len(links.sizes)))
    neighbors = _flags(sources, links.targets, (n, n))
    has_role = _flags(owners, links.roles, (n, len(links.reverse)))
    words, spelling = index.field(WORDS), index.field(GRAMS)
    notes = normalize(words - words.multiply(index.field(NAME) > 0))
    alike = {"spelling": spelling, "words": words, "traits": _weighed(traits)}
    found = [*map(_nearest, alike.values()), _acronyms(names)]
    keys = distinct(np.concatenate([p.min(axis=1) * n + p.max(axis=1) for p in found]))
    pairs = np.column_stack(np.divmod(keys, n))

    def dots(left: Matrix, right: Matrix | None = None) -> Floats:
        right = left if right is None else right
        parts = (pairs[part].T for part in slices(len(pairs), ROWS_AT_ONCE))
        return np.concatenate([[], *(left[a].multiply(right[b]).sum(axis=1).A1 for a, b in parts)])

    def both(matrix: Matrix) -> Floats:
        return (matrix.getnnz(axis=1) > 0)[pairs].all(axis=1) * 1.0

    sizes = np.bincount(roles, minlength=has_role.shape[1]), has_role.getnnz(axis=0)
    is_functional = (sizes[0] <= FUNCTIONAL * sizes[1]) & (sizes[1] > 2)
    at = is_functional[roles]
    agreed = dots(_flags(sources[at], links.back[at], traits.shape))
    known = graph.annotations
    types = known.types.flags([*graph.entities.labels, None], known.types.names.labels)
    numbers = known.attributes.numbers(graph.entities.labels, known.attributes.names.labels)[pairs]
    # Roles that go together in other entities tell that two are of one kind.
    together = normalize(has_role.T @ has_role, "max")
    matcher = NameMatcher(names)
    matches = [matcher.match(names[a], names[b]) for a, b in pairs.tolist()]
    features = pd.DataFrame(matches, columns=NameMatch._fields, dtype=float).assign(
        **{name: dots(matrix) for name, matrix in alike.items()},
        named=both(spelling),
        described=both(notes),
        descriptions=dots(notes),
        neighbors=dots(_weighed(neighbors)),
        shared_facts=np.log1p(dots(traits)),
        linked=dots(neighbors, sparse.identity(n, format="csr")),
        roles=dots(normalize(has_role)),
        kinds=dots(normalize(has_role @ together)),
        agreements=np.log1p(agreed),
        conflicts=np.log1p(
            np.maximum(dots(has_role[:, is_functional]) - agreed, 0)
            + (abs(numbers[:, 0] - numbers[:, 1]) > 0).sum(axis=1)
            + both(types) * (dots(types) == 0)
        ),
        least_degree=np.log1p(links.degrees[pairs].min(axis=1)),
        most_degree=np.log1p(links.degrees[pairs].max(axis=1)),
        entities=np.log(n),
    )
    return pairs, _with_rivals(pairs, features, n)


def _with_rivals(pairs: Ints, features: pd.DataFrame, n: int) -> pd.DataFrame:
    """Add whether the names fit, and how that stands among other pairs: "Smith" may fit several."""
    fits = (features.least_unmatched == 0).to_numpy() * features.named.to_numpy()
    is_whole = fits * (features.most_unmatched == 0)
    is_same = is_whole * (features.misspelt + features.shortened == 0)
    rivals = np.bincount(pairs.ravel(), fits.repeat(2), n)[pairs] - fits[:, None]
    columns = {"fits": fits, "is_whole": is_whole, "is_same": is_same}
    columns |= {"least_rivals": np.log1p(rivals.min(1)), "most_rivals": np.log1p(rivals.max(1))}
    for name in ("spelling", "traits"):
        best, own = np.zeros(n), features[name].to_numpy()
        np.maximum.at(best, pairs.ravel(), own.repeat(2))
        columns[f"{name}_gap"] = best[pairs].mean(axis=1) - own
    return features.assign(**columns)


def _flags(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    return Matrix((np.ones(len(rows)), (rows, columns)), shape).sign()


def _weighed(flags: Matrix) -> Matrix:
    """Return rows of length 1 in which rare columns weigh more."""
    return normalize(flags @ sparse.diags(1 / np.log2(flags.getnnz(axis=0) + 2)))


def _nearest(vectors: Matrix) -> Ints:
    """Pair each row with its nearest ones, through an inverted index."""
    postings, found = inverted(vectors, MAX_HOLDERS), []
    for part in slices(vectors.shape[0], ROWS_AT_ONCE):
        near = (vectors[part] @ postings).tocoo()
        at = np.flatnonzero((near.data >= MIN_COSINE) & (near.row + part.start != near.col))
        at = at[np.lexsort([near.col[at], -near.data[at]])]
        at = at[places_in_groups(near.row[at]) < N_NEAREST]
        found.append(np.column_stack([near.row[at] + part.start, near.col[at]]))
    return np.concatenate(found).astype(np.int64)


def _acronyms(names: list[list[str]]) -> Ints:
    """Pair each name that is only letters with the names whose initials those are."""
    short = {"".join(name): at for at, name in enumerate(names) if 1 < len("".join(name)) < 7}
    found = {
        (short[initials], at)
        for at, name in enumerate(names)
        for initials in ("".join(w[0] for w in name if len(w) > least) for least in (0, 3))
        if short.get(initials, at) != at
    }
    return np.array(sorted(found), dtype=np.int64).reshape(-1, 2)
