"""The types and the numeric attributes of the tuple's own entities."""

from itertools import combinations

import numpy as np
from scipy import sparse

from skgaifman._graph import PADDING, KnowledgeBase, Properties, label_array, table_of
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Floats, Ints, Labels
from skgaifman.features._family import BuiltIn
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import atom, relation_name, variable

#: Standardised values are cut off here, so that one outlier cannot swamp a base model.
MAX_DEVIATIONS = 10


def commonest(properties: Properties, most: int) -> Ints:
    """Return the rising codes of the names that most entities have."""
    counts = np.bincount(properties.pairs[:, 1], minlength=len(properties.names))
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def _own_entities(neighborhoods: Neighborhoods, arity: int) -> tuple[Labels, Ints]:
    """Return labels, and which of them each sample has at each position. Padding gets None."""
    batch = neighborhoods._batch
    tuples = np.full((len(batch.tuples), arity), PADDING)
    tuples[:, : batch.tuples.shape[1]] = batch.tuples[:, :arity]
    codes, which = np.unique(tuples, return_inverse=True)
    labels = neighborhoods._labels(np.maximum(codes, 0))
    return label_array(np.where(codes == PADDING, np.array(None), labels)), which[batch.owners]


class TypeFeatures(BuiltIn):
    """``type(si)`` for each position. ``features="paper"`` adds this if the graph has types.

    Parameters
    ----------
    max_types : int, default=1000
        Only so many of the commonest types get columns.
    """

    def __init__(self, max_types: int = 1000) -> None:
        self.max_types = max_types

    def _learn(self, graph: KnowledgeBase) -> None:
        types = table_of(graph).annotations.types
        self._types = types.names.labels[commonest(types, check_count("max_types", self.max_types))]

    def get_feature_names_out(self) -> list[str]:
        """Return the formula of each column."""
        return [atom(name, [variable(p)]) for p in range(self._arity) for name in self._types]

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Return 1 where the entity has the type."""
        labels, which = _own_entities(neighborhoods, self._arity)
        flags = neighborhoods._graph.annotations.types.flags(labels, self._types)
        return sparse.hstack([flags[column] for column in which.T], format="csr")


class Standardizing(BuiltIn):
    """A family that reads attributes in standard deviations from their mean in the graph."""

    max_attributes: int

    def _learn(self, graph: KnowledgeBase) -> None:
        known = table_of(graph).annotations.attributes
        codes = commonest(known, check_count("max_attributes", self.max_attributes, least=0))
        values = [known.values[known.pairs[:, 1] == code] for code in codes]
        self._attributes = known.names.labels[codes]
        self._centers = np.array([some.mean() for some in values])
        self._scales = np.array([some.std() or 1.0 for some in values])

    def _standardized(self, neighborhoods: Neighborhoods, entities: Labels) -> Floats:
        values = neighborhoods._graph.annotations.attributes.numbers(entities, self._attributes)
        scaled = np.clip((values - self._centers) / self._scales, -MAX_DEVIATIONS, MAX_DEVIATIONS)
        return scaled.astype(np.float32)


class AttributeFeatures(Standardizing):
    """The attributes at each position. ``features="paper"`` adds this if the graph has any.

    ``age[s1]`` is standardised, and ``known age[s1]`` tells a missing value, which is 0, from the
    mean. Each pair of positions also has a difference and its size, which are 0 if either is
    missing.

    Parameters
    ----------
    max_attributes : int, default=100
        Only so many of the commonest attributes get columns.
    """

    def __init__(self, max_attributes: int = 100) -> None:
        self.max_attributes = max_attributes

    def get_feature_names_out(self) -> list[str]:
        """Return the name of each column."""
        own = [
            [f"{relation_name(a)}[{variable(p)}]" for a in self._attributes]
            for p in range(self._arity)
        ]
        names = [prefix + name for some in own for prefix in ("", "known ") for name in some]
        for first, second in combinations(own, 2):
            differences = [f"{a} - {b}" for a, b in zip(first, second, strict=True)]
            names += differences + [f"|{name}|" for name in differences]
        return names

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Return the values and differences."""
        labels, which = _own_entities(neighborhoods, self._arity)
        values = self._standardized(neighborhoods, labels)
        own = [values[column] for column in which.T]
        blocks = [block for some in own for block in (some, ~np.isnan(some))]
        blocks += [block for a, b in combinations(own, 2) for block in (a - b, abs(a - b))]
        return sparse.hstack(
            [sparse.csr_matrix(np.nan_to_num(b), dtype=np.float32) for b in blocks], "csr"
        )
