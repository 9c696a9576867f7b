"""The evidence columns. docs/ranker.md says what each one means."""

import numpy as np

from skgaifman._types import Floats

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
        "candidate_degree": _COUNT,
        "candidate_sources": _COUNT,
        "candidate_answers": _COUNT,
        "candidate_fit": _SHARE,
        "candidate_mean_fit": _SHARE,
        "shared_roles": None,
        "self_loop": None,
    },
    "relation": {
        "relation_size": _COUNT,
        "answers_per_source": _COUNT,
        "sources_per_answer": _COUNT,
    },
    "blend": {"blend": _TINY},
}

_FLOORS = {name: floor for group in GROUPS.values() for name, floor in group.items()}
NAMES = tuple(_FLOORS)
#: One candidate's evidence, as kernels see it.
RECORD = np.dtype([(name, np.float32) for name in NAMES], align=True)


def as_records(matrix: Floats) -> np.ndarray:
    """See the rows of a float32 matrix as records."""
    return matrix.view(RECORD)[:, 0]


def on_log_scale(evidence: Floats) -> Floats:
    """Return evidence on the scale on which equal steps mean about as much."""
    floors = np.array([floor or 0 for floor in _FLOORS.values()], dtype=np.float32)
    plain = np.flatnonzero(floors == 0)
    scaled = evidence + floors
    scaled[:, plain] = 1
    np.log(scaled, out=scaled)
    scaled[:, plain] = evidence[:, plain]
    return scaled
