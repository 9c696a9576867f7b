"""The evidence against a fact, against its definition."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgaifman._graph import as_table
from skgaifman.evidence import AGAINST, QueryFeaturizer
from tests import strategies
from tests.evidence.test_twins import evidence_of

ENTITIES = st.sampled_from(strategies.ENTITIES[:4])
FACTS = st.tuples(ENTITIES, st.sampled_from("pq"), ENTITIES)


def plain(facts, row):
    """Count as the docs say, for the tail as the candidate."""
    head, relation, tail = row
    links = {(r, way): {f[:: 2 * way] for f in facts if f[1] == r} for r in "pq" for way in (1, -1)}
    own, found = links[relation, 1], []
    for end in (0, 1):
        sizes = Counter(pair[end] for pair in own)
        k = sizes[row[2 * end]] - (row in facts)
        n, more = (sum(size >= least for size in sizes.values()) for least in (k, k + 1))
        found += [np.log((more + 1) / (n + 2)), np.log1p(n)] if k else [0, 0]
    shares, lifts = [], []
    for (name, way), pairs in links.items():
        if (head, tail) in pairs and (head, name, tail)[::way] != row:
            same = [sum(a[end] == b[end] for a in own for b in pairs) for end in (0, 1)]
            expected = min(np.prod(same) / len(own) / len(pairs), len(own), len(pairs))
            shared = len(own & pairs)
            shares.append((shared + 1) / (len(pairs) + 2) if shared + expected else 1)
            lifts.append((shared + 0.5) / (expected + 0.5))
    return [*found, np.log(min(shares, default=1)), np.log(min(lifts, default=1))]


@given(st.sets(FACTS, min_size=1, max_size=14), ENTITIES, ENTITIES)
def test_the_columns_of_a_pair(facts, head, tail):
    evidence, row = evidence_of(facts), (head, min(facts, key=repr)[1], tail)
    rows = evidence.graph.encode(as_table([row]))
    (found,) = QueryFeaturizer(evidence, rows.relations[0], 1).with_against(rows, np.empty((1, 0)))
    assert len(found) == len(AGAINST)
    assert found[:6].tolist() == pytest.approx(plain(facts, row), abs=1e-5)
