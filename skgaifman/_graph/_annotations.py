"""What is known of entities beside their facts: types and numeric attributes."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary, label_array
from skgaifman._utils.arrays import first_of_each, offsets_of, sort_keys, stable_order
from skgaifman._utils.types import Flags, Floats, Ints, Label, Labels


@dataclass(frozen=True, eq=False)
class Properties:
    """A value for some pairs of an entity and a name, sorted. A type has the value 1."""

    entities: Vocabulary
    names: Vocabulary
    pairs: Ints
    values: Floats

    @classmethod
    def of(cls, entities: Collection[Label], names: Collection[Label], values: Any) -> "Properties":
        """Code three columns. Of a repeated pair, the last value counts."""
        vocabularies = Vocabulary.of(entities), Vocabulary.of(names)
        pairs = np.column_stack([vocabularies[0].encode(entities), vocabularies[1].encode(names)])
        last = len(pairs) - 1 - first_of_each(sort_keys(pairs[::-1].T))
        return cls(*vocabularies, pairs[last], np.asarray(values, dtype=np.float64)[last])

    @classmethod
    def of_columns(
        cls, entities: Labels, columns: Mapping[Label, tuple[Ints, Any]]
    ) -> "Properties":
        """Code, for each name, some positions among distinct ``entities`` and their values."""
        names = Vocabulary.of(name for name, (rows, _) in columns.items() if len(rows))
        parts = [columns[name] for name in names.labels]
        rows = np.concatenate([np.empty(0, np.int32), *(rows for rows, _ in parts)])
        codes = np.full(len(entities), UNKNOWN, np.int32)
        codes[rows] = 0
        known, codes[codes == 0] = Vocabulary.with_codes(entities[codes == 0])
        owners = np.repeat(np.arange(len(names), dtype=np.int32), [len(at) for at, _ in parts])
        order = stable_order(codes[rows])
        values = np.concatenate([np.empty(0), *(values for _, values in parts)])
        return cls(known, names, np.column_stack([codes[rows], owners])[order], values[order])

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.entities, self.names, self.pairs, self.values)

    def columns(self) -> tuple[Labels, Labels, Floats]:
        """Undo `of`."""
        entities, names = self.pairs.T
        return self.entities.labels[entities], self.names.labels[names], self.values

    def without(self, names: Container[Label]) -> "Properties":
        """Drop the values of some names. The names stay, so that columns keep their meaning."""
        is_kept = np.array([name not in names for name in self.names.labels], dtype=bool)
        at = is_kept[self.pairs[:, 1]]
        return self if at.all() else replace(self, pairs=self.pairs[at], values=self.values[at])

    def take(self, kept: Flags) -> "Properties":
        """Keep some values, and only the entities that have one. The names stay."""
        used, entities = np.unique(self.pairs[kept, 0], return_inverse=True)
        pairs = np.column_stack([entities.astype(np.int32), self.pairs[kept, 1]])
        known = Vocabulary(self.entities.labels[used])
        return replace(self, entities=known, pairs=pairs, values=self.values[kept])

    def __or__(self, other: "Properties") -> "Properties":
        if other is self or not len(other) or not len(self):
            return self if len(self) else other
        return self.of(*map(np.concatenate, zip(self.columns(), other.columns(), strict=True)))

    @cached_property
    def _places(self) -> sparse.csr_matrix:
        """By entity and name: where the value is, plus one. A last, empty row serves UNKNOWN."""
        indptr = offsets_of(self.pairs[:, 0], len(self.entities) + 1)
        shape = len(self.entities) + 1, len(self.names) + 1
        return sparse.csr_matrix((np.arange(1, len(self) + 1), self.pairs[:, 1], indptr), shape)

    def _find(self, entities: Collection[Label], names: Collection[Label]) -> sparse.csr_matrix:
        return self._places[self.entities.encode(entities)][:, self.names.encode(names)]

    def flags(self, entities: Collection[Label], names: Collection[Label]) -> sparse.csr_matrix:
        """Return 1 where an entity has a name."""
        return (self._find(entities, names) > 0).astype(np.float32)

    def numbers(self, entities: Collection[Label], names: Collection[Label]) -> Floats:
        """Return each entity's value for each name, or NaN."""
        return np.append(np.nan, self.values)[self._find(entities, names).toarray()]

    def knows(self, entities: Collection[Label]) -> np.ndarray:
        """Tell which entities have any name."""
        return self.entities.encode(entities) != UNKNOWN


NONE = Properties.of([], [], [])


def parse_types(types: Any) -> Properties:
    """Check a mapping from entities to a type or several, or rows (entity, type)."""
    if isinstance(types, Mapping | pd.Series):
        types = [
            (entity, name)
            for entity, names in types.items()
            for name in (names if isinstance(names, list | tuple | set | frozenset) else [names])
        ]
    rows = label_rows(types, 2, "types", "{'ada': 'person'} or [('ada', 'person')]")
    return Properties.of(rows[:, 0], rows[:, 1], np.ones(len(rows)))


def parse_attributes(attributes: Any) -> Properties:
    """Check a frame indexed by entity, a mapping of mappings, or rows (entity, name, value)."""
    example = "{'ada': {'age': 36}}, [('ada', 'age', 36)] or a DataFrame indexed by entity"
    if isinstance(attributes, pd.DataFrame):
        attributes = [(e, name, x) for name, part in attributes.items() for e, x in part.items()]
    elif isinstance(attributes, Mapping):
        if not all(isinstance(values, Mapping) for values in attributes.values()):
            raise TypeError(f"attributes must be like {example}.")
        attributes = [(e, name, x) for e, part in attributes.items() for name, x in part.items()]
    rows = label_rows(attributes, 3, "attributes", example)
    for entity, name, value in rows:
        if not isinstance(value, Real) or abs(float(value)) == np.inf:
            raise ValueError(
                f"Attribute {name!r} of {entity!r} is {value!r:.80}, not a finite number. Give "
                f"numbers, or NaN for a missing one, as in {example}."
            )
    found = Properties.of(*rows.T)
    if len(found) < len(rows) and len(set(map(tuple, rows))) > len(found):
        seen: dict[tuple[Label, Label], Any] = {}
        entity, name, _ = next(r for r in rows if seen.setdefault((r[0], r[1]), r[2]) != r[2])
        raise ValueError(f"Attribute {name!r} of {entity!r} has several values. Keep one.")
    return found


def label_rows(given: Any, width: int, name: str, example: str) -> Labels:
    """Return rows of labels, without those whose last value is missing."""
    if isinstance(given, pd.DataFrame):
        given = given.to_numpy(dtype=object)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be like {example}; got {given!r:.80}.")
    rows = list(given)
    for row in rows:
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != width:
            raise ValueError(f"{name} must be like {example}, but one row is {row!r:.80}.")
    cells = label_array([cell for row in rows for cell in row]).reshape(-1, width)
    return cells[~pd.isna(cells[:, -1])]


def parse_confidence(confidence: Any, n_rows: int) -> Floats:
    """Check one number from 0 to 1 for each row."""
    try:
        values = np.array(confidence, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"confidence must be numbers from 0 to 1: {error}.") from None
    if values.shape != (n_rows,):
        raise ValueError(
            f"confidence has shape {values.shape}, but there are {n_rows} rows. Give one number "
            "for each."
        )
    for row in np.flatnonzero(~((values >= 0) & (values <= 1))):
        raise ValueError(f"The confidence of row {row} is {values[row]}. It must be from 0 to 1.")
    return values
