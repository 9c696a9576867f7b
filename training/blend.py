"""Learning the blend: the few weights of the score that makes shortlists."""

import numpy as np
import torch

from skgaifman.evidence.structure._columns import FLOORS, GROUPS
from skgaifman.evidence.structure._settings import POPULARITY
from training.collect import GraphLists

#: The long shortlists that the blend is learned from are made with this one.
START = dict.fromkeys(
    [
        *("apart_best", "path_best", "path_flow", "constant_active_mean", "mirror_best"),
        *("vote_squared", "mirror_vote_best", "near_two", "near_three", "near_more", POPULARITY),
    ],
    1.0,
)
#: The columns that are there before the shortlist is, and that are never negative.
_LATER = "path_weights", "links", "adjusted_support", "adjusted_misses", "adjusted_length"
TERMS = [
    name
    for group in ("paths", "constants", "votes", "nearness")
    for name in GROUPS[group]
    if name not in _LATER and (not name.startswith("mirror_") or "vote" in name or "best" in name)
]
#: Each term costs time for every entity that a query touches.
N_TERMS = 12
#: Ranks count as the log of this plus the rank, so that the first few places matter little.
RANK_OFFSET = 20
#: Of a smooth comparison of two log blends; and on the squared logs of the weights.
SHARPNESS, PENALTY = 4, 1e-4
N_STEPS, BATCH = 600, 512


def fit_blend(graphs: list[GraphLists]) -> dict[str, float]:
    """Minimise a smooth rank of the answers, with all terms and then with the weightiest."""

    def raw(name: str) -> torch.Tensor:
        logs = [g.answered.inputs[..., g.columns.index(f"log({name})")] for g in graphs]
        values = np.exp(np.concatenate(logs), dtype=np.float32) - FLOORS[name]
        return torch.from_numpy(values * (values > 0.01 * FLOORS[name]))  # 16 bits round a zero

    terms = {name: raw(name) for name in TERMS}
    terms[POPULARITY] = raw("candidate_sources") / (raw("relation_size") + 1)
    is_usual = (terms[POPULARITY] > 0) & (raw("sources_per_answer") > 1.2)
    suits = torch.where(is_usual, 1, 0.05 + raw("candidate_fit"))
    least = 1e-7 * (1 + raw("candidate_degree").sqrt())
    targets = torch.from_numpy(np.concatenate([g.answered.targets for g in graphs])).float()

    def fit(names: list[str]) -> dict[str, float]:
        X, logs = torch.stack([terms[name] for name in names], -1), torch.full([len(names)], -1.5)
        optimizer, generator = torch.optim.Adam([logs.requires_grad_()], 0.03), torch.Generator()
        for _ in range(N_STEPS):
            at = torch.randint(len(X), [BATCH], generator=generator)
            scores = ((X[at] @ logs.exp() + least[at]) * suits[at]).log()
            ahead = torch.sigmoid(
                SHARPNESS * (scores - scores[:, :1])
            )  # a list's first is an answer
            optimizer.zero_grad()
            ranks = (ahead * (-targets[at]).clamp(min=0)).sum(1)
            ((ranks + RANK_OFFSET).log().mean() + PENALTY * logs.square().sum()).backward()
            optimizer.step()
        return dict(zip(names, logs.exp().tolist(), strict=True))

    weights, is_right = fit(list(terms)), targets > 0
    total = sum(weight * terms[name][is_right] for name, weight in weights.items()) + 1e-9
    share = {name: float((weights[name] * terms[name][is_right] / total).mean()) for name in TERMS}
    weights = fit([*sorted(TERMS, key=lambda name: -share[name])[:N_TERMS], POPULARITY])
    return {name: round(weight, 4) for name, weight in weights.items()}
