"""Summaries over the neighbours that each entity of the tuple has in the sample."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from skgaifman._graph import KnowledgeBase
from skgaifman._utils.arrays import run_starts
from skgaifman._utils.types import Floats, Ints, Label
from skgaifman.evidence import path_formula
from skgaifman.features._annotations import Standardizing
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import relation_name, variable

_HOWS = "min", "mean", "max"


class Aggregations(Standardizing):
    """The least, mean and greatest degree and attribute among each position's neighbours.

    Degrees count the neighbours within the sample. Attributes are standardised, missing values are
    left out, and an aggregate of nothing is 0.

    Parameters
    ----------
    relations : list of labels, default=()
        Also aggregate over the neighbours along each of these, in each direction.
    max_attributes : int, default=20
        Only so many of the commonest attributes get columns.

    Examples
    --------
    >>> kb = KnowledgeBase([("ada", "knows", "bob")], attributes={"bob": {"age": 30}})
    >>> Aggregations(["knows"]).fit(kb, 1).get_feature_names_out()[9]
    'mean age[x] over knows(s1, x)'
    """

    def __init__(self, relations: Iterable[Label] = (), *, max_attributes: int = 20) -> None:
        self.relations = relations
        self.max_attributes = max_attributes

    def _learn(self, graph: KnowledgeBase) -> None:
        super()._learn(graph)
        codes = self._relations(self.relations)
        for code in codes:
            if self._schema.arities[code] != 2:
                name = self._schema.relations.labels[code]
                raise ValueError(f"Aggregations follow binary relations, and {name!r} is not one.")
        self._roles = np.flatnonzero(np.isin(self._schema.roles.relation, codes))

    def get_feature_names_out(self) -> list[str]:
        """Return the name of each column."""
        values = ["degree(x)", *(f"{relation_name(name)}[x]" for name in self._attributes)]
        names = []
        for own in map(variable, range(self._arity)):
            along = [
                path_formula(self._schema, [role], own, closed=False)
                for role in self._roles.tolist()
            ]
            for scope in (f"neighbors({own})", *along):
                names += [f"{how} {value} over {scope}" for how in _HOWS for value in values]
        return names

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Return the aggregates."""
        links, graph, blocks = neighborhoods._links, neighborhoods._adjacency, []
        for position in range(self._arity):
            places = neighborhoods._places(position)
            samples, places = np.flatnonzero(places >= 0), places[places >= 0]
            for role in (None, *self._roles):
                near = graph
                if role is not None:
                    ends = links.sources[links.roles == role], links.targets[links.roles == role]
                    near = sparse.csr_matrix((np.ones(len(ends[0])), ends), graph.shape)
                rows, members = near[places].nonzero()
                codes, which = np.unique(neighborhoods._batch.members[members], return_inverse=True)
                numbers = self._standardized(neighborhoods, neighborhoods._labels(codes))[which]
                values = np.column_stack([np.diff(graph.indptr)[members], numbers])
                blocks.append(_summaries(values, samples[rows], len(neighborhoods)))
        return sparse.hstack(blocks, format="csr")


def _summaries(values: Floats, owners: Ints, n: int) -> sparse.csr_matrix:
    """Reduce the rows of each of the rising ``owners``."""
    found, starts = np.zeros((n, 3 * values.shape[1]), dtype=np.float32), run_starts(owners)
    if len(starts):
        counts = np.add.reduceat(~np.isnan(values), starts, dtype=np.int64)
        means = np.add.reduceat(np.nan_to_num(values), starts) / np.maximum(counts, 1)
        parts = np.fmin.reduceat(values, starts), means, np.fmax.reduceat(values, starts)
        found[owners[starts]] = np.nan_to_num(np.hstack(parts))
    return sparse.csr_matrix(found)
