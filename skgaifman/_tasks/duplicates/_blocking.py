"""The pairs that are worth comparing. Their number grows with the entities, not their square."""

from collections.abc import Iterable
from itertools import chain, combinations

import numpy as np

from skgaifman._tasks.duplicates._names import core_of, initials_of, singular
from skgaifman._tasks.duplicates._profiles import Matrix
from skgaifman._utils.arrays import distinct, places_in_groups
from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Ints
from skgaifman.evidence import inverted

#: An entity is paired with so many others in each way, among the holders that its terms list.
N_NEAREST, MAX_HOLDERS = 2, 30
#: Of the entities that have one name, so many are paired with each other one.
MAX_NAMESAKES = 8
#: A weaker likeness makes no candidate.
MIN_COSINE = 0.3
#: In a shorter name, another letter makes another name.
MIN_TYPED = 4
ROWS_AT_ONCE = 4096


def candidate_pairs(names: list[list[str]], vectors: Iterable[Matrix]) -> Ints:
    """Pair entities whose names nearly hold each other, and the nearest in some vectors."""
    parts = _sharing_keys(map(_wholes, names), map(_parts, names))
    slips = _sharing_keys(map(_typings, names), map(_typings, names))
    pairs = np.concatenate([parts, slips, *map(_nearest, vectors)])
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    keys = distinct(pairs.min(axis=1) * len(names) + pairs.max(axis=1))
    return np.column_stack(np.divmod(keys, len(names)))


def _sharing_keys(listed: Iterable[set[str]], sought: Iterable[set[str]]) -> Ints:
    """Pair each entity with the first few that are listed under any key that it seeks."""

    def hashed(keys: Iterable[set[str]]) -> Ints:
        rows = ((at, hash(key)) for at, some in enumerate(keys) for key in some if key)
        return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 2).T

    (holders, keys), (seekers, wanted) = hashed(listed), hashed(sought)
    order = np.argsort(keys, kind="stable")
    starts, ends = (keys[order].searchsorted(wanted, side) for side in ("left", "right"))
    rows = np.repeat(np.arange(len(wanted)), np.minimum(ends - starts, MAX_NAMESAKES))
    return np.column_stack([seekers[rows], holders[order[starts[rows] + places_in_groups(rows)]]])


def _wholes(name: list[str]) -> set[str]:
    """Return the keys of a name, which ignore spaces, or else plurals and the order of words."""
    core = core_of(name)
    return {"".join(core), "".join(sorted(map(singular, core)))}


def _parts(name: list[str]) -> set[str]:
    """Return the keys of a name, and of what is left if words are dropped or shortened."""
    core = core_of(name)
    stems, runs = list(map(singular, core)), combinations(range(len(core) + 1), 2)
    keys = {"".join(sorted(stems[:start] + stems[end:])) for start, end in runs}
    for at, word in enumerate(core):
        before, after = "".join(core[:at]), "".join(core[at + 1 :])
        keys.update(before + word[:n] + after for n in range(1, len(word)))
    return keys | _wholes(name) | {key for key in initials_of(name) if len(key) > 1}


def _typings(name: list[str]) -> set[str]:
    """Return a name without each letter. Two names share one of these if a slip parts them."""
    text = "".join(core_of(name))
    return {text[:at] + text[at + 1 :] for at in range(len(text) + 1) if len(text) >= MIN_TYPED}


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
