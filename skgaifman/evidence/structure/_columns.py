"""The evidence columns. docs/ranker.md says what each one means."""

import numpy as np

from skgaifman._utils.types import Floats

#: A column is given to the base model as log(value + floor), or as it is if it has no floor.
_SHARE, _TINY, _COUNT = 1e-3, 1e-6, 1.0

GROUPS: dict[str, dict[str, float | None]] = {
    "paths": {
        "path_best": _SHARE,
        "path_second": _SHARE,
        "path_third": _SHARE,
        "path_sum": _SHARE,
        "path_plain_best": _SHARE,
        "path_plain_sum": _SHARE,
        "path_count": _COUNT,
        "path_flow": _TINY,
        "path_repeated": _SHARE,
        "path_of_one": _SHARE,
        "path_of_two": _SHARE,
        "path_of_three": _SHARE,
        "path_of_more": _SHARE,
        "path_weights": None,
        "back_best": _SHARE,
        "back_sum": _SHARE,
        "back_flow": _TINY,
        "apart_best": _SHARE,
        "apart_second": _SHARE,
        "apart_sum": _SHARE,
        "adjusted_best": _SHARE,
        "adjusted_second": _SHARE,
        "adjusted_support": _COUNT,
        "adjusted_misses": _COUNT,
        "adjusted_length": _COUNT,
    },
    "constants": {
        "constant_best": _SHARE,
        "constant_second": _SHARE,
        "constant_squares": _TINY,
        "constant_mean": _SHARE,
        "constant_active_best": _SHARE,
        "constant_active_mean": _SHARE,
        "mirror_best": _SHARE,
        "mirror_second": _SHARE,
        "mirror_squares": _TINY,
        "mirror_mean": _SHARE,
        "mirror_overlap": _SHARE,
    },
    "votes": {
        "vote_best": _SHARE,
        "vote_squared": _SHARE,
        "vote_fourth": _SHARE,
        "mirror_vote_best": _SHARE,
        "mirror_vote_squared": _TINY,
        "likeness": _SHARE,
    },
    "nearness": {
        "links": _COUNT,
        "near_two": _TINY,
        "near_three": _TINY,
        "near_more": _TINY,
    },
    "ends": {
        "source_degree": _COUNT,
        "source_answers": _COUNT,
        "source_inverses": _COUNT,
        "source_fit": _SHARE,
        "source_mean_fit": _SHARE,
        "source_least_fit": _SHARE,
        "candidate_degree": _COUNT,
        "candidate_sources": _COUNT,
        "candidate_answers": _COUNT,
        "candidate_fit": _SHARE,
        "candidate_mean_fit": _SHARE,
        "candidate_least_fit": _SHARE,
        "shared_roles": None,
        "inverse_link": None,
        "self_loop": None,
    },
    "relation": {
        "relation_size": _COUNT,
        "answers_per_source": _COUNT,
        "sources_per_answer": _COUNT,
        "base_rate": _SHARE,
        "surest_rule": _SHARE,
        "explained": _SHARE,
        "graph_facts": _COUNT,
        "graph_entities": _COUNT,
        "graph_roles": _COUNT,
    },
    "blend": {"blend": _TINY, "rival_best": _SHARE, "rival_sum": _SHARE},
}

FLOORS = {name: floor for group in GROUPS.values() for name, floor in group.items()}
NAMES = tuple(FLOORS)
_OFFSETS = np.array([floor or 0 for floor in FLOORS.values()], dtype=np.float32)
_PLAIN = np.flatnonzero(_OFFSETS == 0)
_SHARES = np.flatnonzero([floor == _SHARE for floor in FLOORS.values()])
INPUTS = (
    *(f"log({name})" if floor else name for name, floor in FLOORS.items()),
    *(f"log1p({NAMES[column]})" for column in _SHARES),
)
#: One candidate's evidence, as kernels see it.
RECORD = np.dtype([(name, np.float32) for name in NAMES], align=True)


def as_records(matrix: Floats) -> np.ndarray:
    """See the rows of a float32 matrix as records."""
    return matrix.view(RECORD)[:, 0]


def as_inputs(evidence: Floats) -> Floats:
    """Turn evidence, whose last axis is ``NAMES``, into the base model's ``INPUTS``.

    Logarithms tell small values apart, and the second form of each share tells large ones apart.
    """
    inputs = np.empty((*evidence.shape[:-1], len(INPUTS)), dtype=np.float32)
    logs = inputs[..., : len(NAMES)]
    np.add(evidence, _OFFSETS, out=logs)
    logs[..., _PLAIN] = 1
    np.log(logs, out=logs)
    logs[..., _PLAIN] = evidence[..., _PLAIN]
    inputs[..., len(NAMES) :] = np.log1p(evidence[..., _SHARES])
    return inputs
