"""All groups of evidence, fitted to one graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from skgaifman._graph import Graph
from skgaifman.evidence._against import Regularities, count_regularities
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.groups._numbers import NumberEvidence
from skgaifman.evidence.groups._structure import StructureEvidence
from skgaifman.evidence.groups._text import TextGroup
from skgaifman.evidence.groups._time import TimeEvidence
from skgaifman.evidence.groups._types import TypeEvidence
from skgaifman.evidence.structure._settings import Settings

#: Every ranker fits these after the structure. A model file knows each by its name.
BUILT_IN: list[type[EvidenceGroup]] = [TypeEvidence, NumberEvidence]


@dataclass(frozen=True, eq=False)
class EvidenceModel:
    """All that queries read. It is the one large argument of their tasks."""

    structure: StructureEvidence  # which makes the shortlists
    others: list[EvidenceGroup]
    against: dict[int, Regularities]  # by role
    time: TimeEvidence | None = None  # which makes every query a forecast

    @classmethod
    def fit(
        cls, graph: TrainingGraph, settings: Settings, extra: Sequence[EvidenceGroup] = ()
    ) -> "EvidenceModel":
        """Fit the built-in groups, and clones of some ``extra`` ones."""
        others = [group().fit(graph) for group in BUILT_IN] + [clone(g).fit(graph) for g in extra]
        arities = set(graph._graph.schema.arities.tolist())
        others = [group for group in others if any(len(group.columns_for(n)) for n in arities)]
        structure = StructureEvidence(settings).fit(graph)
        model = cls(structure, others, count_regularities(graph._graph, structure.targets))
        for names in map(model.columns, arities):
            for name in (name for at, name in enumerate(names) if name in names[:at]):
                raise ValueError(f"Two columns of evidence are called {name!r}. Rename one.")
        return model

    @property
    def graph(self) -> Graph:
        """The graph that is asked."""
        return self.structure.graph

    @property
    def groups(self) -> list[EvidenceGroup]:
        """All groups, in the order of their columns."""
        return [self.structure, *self.others, *([self.time] if self.time else [])]

    def with_facts(self, graph: TrainingGraph) -> "EvidenceModel":
        """Move every group to another graph, but for that of time, which serves all pasts."""
        others = [group.with_facts(graph) for group in self.others]
        structure = self.structure.with_facts(graph)
        new = count_regularities(graph._graph, structure.targets) if graph._facts else {}
        return EvidenceModel(structure, others, new | self.against, self.time)

    def without_text(self) -> "EvidenceModel | None":
        """Return the evidence as if no entity had a text, or None if none has."""
        others = [_Zeros(g.columns) if isinstance(g, TextGroup) else g for g in self.others]
        return None if others == self.others else replace(self, others=others)

    def columns(self, arity: int) -> tuple[str, ...]:
        """Return the columns of all groups."""
        return tuple(name for group in self.groups for name in group.columns_for(arity))


class _Zeros(EvidenceGroup):
    """Stands in for a group of text."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns

    def columns_for(self, arity: int) -> Sequence[str]:
        return self.columns if arity == 2 else ()

    def transform(self, batch: QueryBatch) -> Any:
        return np.zeros((len(batch), len(self.columns_for(batch._rows.arguments.shape[1]))))


def check_groups(groups: Any) -> list[EvidenceGroup]:
    """Return the user's list of groups."""
    if groups is None:
        return []
    if not isinstance(groups, list | tuple) or not all(
        isinstance(group, EvidenceGroup) for group in groups
    ):
        raise TypeError(
            "extra_evidence must be a list of objects whose class derives from "
            f"skgaifman.evidence.EvidenceGroup; got {groups!r:.80}."
        )
    return list(groups)
