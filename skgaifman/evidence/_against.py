"""Evidence against a fact: the patterns that it would break, and how complete its relation looks.

A pattern with ``e`` exceptions in ``n`` cases gives ``(e + 1) / (n + 2)``.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from skgaifman._graph import Adjacency, Graph, count_overlaps, group_of, lift, place_in
from skgaifman._utils.arrays import groups
from skgaifman._utils.kernels import kernel
from skgaifman._utils.types import Floats, Ints
from skgaifman.evidence.structure._roles import RoleModel

#: Entities with more values than this count as having so many.
MAX_VALUES = 32
#: Shares are kept this far from 0 and 1, so that they have log-odds.
EDGE = 0.002

#: Of the entities with as many answers as the source, the share that have one more, and their
#: number; the same for the candidate's sources. Then, of the other roles that join the two, the
#: least share of pairs that have this one too, and the least ratio of that to chance.
_OF_PAIR = (
    *("log(further_answer)", "log1p(sources_with_as_many)"),
    *("log(further_source)", "log1p(answers_with_as_many)"),
    *("log(meeting_share)", "log(meeting_lift)"),
)
_SOURCE, _CANDIDATE, _SHARE, _LIFT = 0, 2, 4, 5
#: `presence` is the greatest share of another role's entities that have this role. `recall` is
#: that times the confidence of the surest rule. Neither can be high if many facts are missing.
_OF_ROLE = (
    *("log(other_links)", "has_twins"),
    *(f"logit({end}{name})" for end in ("", "inverse_") for name in ("presence", "recall")),
    *(f"logit({how}_{name})" for how in ("mean", "best") for name in ("presence", "recall")),
    *("spread_presence", "spread_recall"),
)
AGAINST = (*_OF_PAIR, *_OF_ROLE)


class Regularities(NamedTuple):
    """The counts of one role."""

    at_least: Floats  # by end and number k: the entities there with k values or more
    others: Ints  # roles that it meets or might, rising
    meetings: Floats  # for each of those: the share of its pairs that it meets, and the lift
    summary: Floats  # the columns that all facts of the role share

    def describe(self, graph: Graph, role: int, pairs: Ints | None, n: int) -> Floats:
        """Return the columns of ``n`` rows. Binary ones give their source and candidate."""
        cells = np.zeros((n, len(AGAINST)), np.float32)
        cells[:, len(_OF_PAIR) :] = self.summary
        if pairs is not None:
            adjacency = graph.adjacency
            meetings = np.ones((len(adjacency.reverse), 2), np.float32)
            meetings[self.others] = self.meetings
            pairs = np.minimum(pairs, len(adjacency.degrees) - 1, dtype=np.int64)
            _describe(adjacency, graph.with_twin_roles(role), self.at_least, meetings, pairs, cells)
        return cells


@kernel
def _describe(
    graph: Adjacency, roles: Ints, at_least: Floats, meetings: Floats, pairs: Ints, cells: Floats
) -> None:
    """Fill the columns of each pair, by a search for each role of its source.

    ``roles`` has the asked one, and then its twins: a known fact does not see their links.
    """
    role, back = roles[0], np.int64(graph.reverse[roles[0]])
    for i in range(len(pairs)):
        source, candidate = pairs[i, 0], pairs[i, 1]
        is_known = place_in(graph, group_of(graph, source, role), candidate) >= 0
        for end, column in enumerate((_SOURCE, _CANDIDATE)):
            n_values = graph.sizes[group_of(graph, pairs[i, end], back if end else role)]
            k = min(np.int64(n_values) - is_known, MAX_VALUES)
            if k:
                cells[i, column] = np.log((at_least[end, k + 1] + 1) / (at_least[end, k] + 2))
                cells[i, column + 1] = np.log1p(at_least[end, k])
        share = least_lift = np.inf
        for group in range(graph.offsets[source], graph.offsets[source + 1]):
            if place_in(graph, group, candidate) >= 0:
                other = graph.roles[group]
                is_own = source == candidate and other == back
                for twin in roles:
                    is_own |= other == twin
                if not (is_known and is_own):
                    share = min(share, meetings[other, 0])
                    least_lift = min(least_lift, meetings[other, 1])
        if share < np.inf:
            cells[i, _SHARE], cells[i, _LIFT] = np.log(share), np.log(least_lift)


def count_regularities(graph: Graph, targets: dict[int, RoleModel]) -> dict[int, Regularities]:
    """Count for each role that was learned."""
    adjacency, back = graph.adjacency, graph.schema.roles.reverse
    overlaps, at_least = (
        count_overlaps(adjacency),
        np.zeros((len(back), MAX_VALUES + 2), np.float32),
    )
    for role, at in groups(adjacency.roles):
        counts = np.bincount(np.minimum(adjacency.sizes[at], MAX_VALUES + 1), None, MAX_VALUES + 2)
        at_least[role] = counts[::-1].cumsum()[::-1]
    same = {role: graph.with_twin_roles(role) for role in targets}
    shares = {role: _completeness(targets[role], same[role]) for role in targets}
    # A relation with a twin vouches for itself, so it says little about the graph.
    weights = [np.sqrt(targets[role].rates.size + 1) / len(same[role]) ** 4 for role in targets]
    by_relation = np.array([np.maximum(shares[role], shares[back[role]]) for role in targets])
    mean = np.average(by_relation, 0, weights)
    spread = np.sqrt(np.average((by_relation - mean) ** 2, 0, weights))
    found = {}
    for role in targets:
        shared, expected = overlaps.of(role)
        others = np.flatnonzero(shared + expected).astype(np.int32)
        meetings = np.column_stack([(shared + 1) / (overlaps.sizes + 2), lift(shared, expected)])
        n_links = np.delete(shared, same[role]).sum() / (overlaps.sizes[role] + 1)
        all_shares = [*shares[role], *shares[back[role]], *mean, *by_relation.max(axis=0)]
        odds = logit(np.clip(all_shares, EDGE, 1 - EDGE))
        summary = np.array(
            [np.log(n_links + 0.01), len(same[role]) > 1, *odds, *spread], np.float32
        )
        own = at_least[[role, back[role]]]
        found[role] = Regularities(own, others, meetings[others].astype(np.float32), summary)
    return found


def _completeness(target: RoleModel, same: Ints) -> tuple[float, float]:
    """Return a role's presence and recall."""
    at = slice(*target.fits.indptr[:2])
    presence = target.fits.data[at][~np.isin(target.fits.indices[at], same)].max(initial=0)
    return presence, presence * target.rates.surest_rule
