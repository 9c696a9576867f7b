"""Integer-coded rows: the one form that facts and patterns take inside the package."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph._annotations import NONE, Properties
from skgaifman._graph._constraints import UNCONSTRAINED, Constraints
from skgaifman._graph._dates import Dates
from skgaifman._graph._provenance import NO_PROVENANCE, Provenance, joined_provenance
from skgaifman._graph._row_dates import UNDATED, RowDates
from skgaifman._graph._schema import Schema
from skgaifman._graph._texts import NO_TEXTS, Texts
from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary
from skgaifman._utils.arrays import first_of_each, sort_keys
from skgaifman._utils.types import Fact, Flags, Floats, Ints, Labels

#: The code of a place past the row's arity.
PADDING = -1


class Annotations(NamedTuple):
    """What is known beside the facts. It goes by label, so it outlasts them when a graph is cut."""

    types: Properties = NONE
    attributes: Properties = NONE
    in_parts: bool = False  # labels are (part, label), and no fact joins two parts
    texts: Texts = NO_TEXTS
    false: "Table | None" = None  # distinct facts known to be untrue, with no annotations
    constraints: Constraints = UNCONSTRAINED
    row_dates: RowDates = UNDATED  # of a database, whose facts have no dates of their own
    provenance: Provenance = NO_PROVENANCE

    def merged(self, other: "Annotations") -> "Annotations":
        """Return both. Where an attribute or a text differs, the other's counts."""
        false = self.false or other.false
        if self.false and other.false and self.false is not other.false:
            false = self.false.concatenate(other.false).distinct()
        return Annotations(
            self.types | other.types,
            self.attributes | other.attributes,
            self.in_parts or other.in_parts,
            self.texts | other.texts,
            false,
            self.constraints | other.constraints,
            self.row_dates | other.row_dates,
            joined_provenance(self.provenance, other.provenance),
        )

    def before(self, time: float) -> "Annotations":
        """Return what was known before a time."""
        return self._replace(
            types=self.row_dates.known(self.types, time),
            attributes=self.row_dates.known(self.attributes, time),
            texts=self.row_dates.known_texts(self.texts, time),
            false=(self.false and self.false.before(time)) or None,
            row_dates=self.row_dates.before(time),
        )


UNANNOTATED = Annotations()


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in their given order, repeats included, over sorted vocabularies of what they use."""

    entities: Vocabulary
    schema: Schema
    relations: Ints  # (n_rows,)
    arguments: Ints  # (n_rows, largest arity)
    confidence: Floats | None = None  # (n_rows,)
    annotations: Annotations = UNANNOTATED
    dates: Dates | None = None  # with them, a fact has a row for each time that it starts

    def __len__(self) -> int:
        return len(self.relations)

    @property
    def width(self) -> int:
        """The largest arity."""
        return self.arguments.shape[1]

    def keys(self) -> Ints:
        """Return a number per row that sorts by relation, then by arguments."""
        return sort_keys([self.relations, *self.arguments.T])

    def dated_keys(self) -> Ints:
        """Return what `keys` does, but tell the rows of one fact apart by their starts."""
        if self.dates is None:
            return self.keys()
        return sort_keys([self.keys(), np.unique(self.dates.starts, return_inverse=True)[1]])

    def first_rows(self) -> Ints:
        """Return where each distinct fact first stands, in the order of `keys`."""
        return first_of_each(self.keys())

    def take(self, rows: Ints | Flags | slice) -> "Table":
        """Keep some rows, and only the labels that those use."""
        used_relations, relations = np.unique(self.relations[rows], return_inverse=True)
        arities = self.schema.arities[used_relations]
        arguments = self.arguments[rows][:, : arities.max(initial=1)]
        used = np.zeros(len(self.entities), dtype=bool)
        used[arguments[arguments != PADDING]] = True
        return Table(
            Vocabulary(self.entities.labels[used]),
            Schema(Vocabulary(self.schema.relations.labels[used_relations]), arities),
            relations.astype(np.int32),
            recode(arguments, np.cumsum(used) - 1),
            None if self.confidence is None else self.confidence[rows],
            self.annotations,
            self.dates and self.dates.take(rows),
        )

    def before(self, time: float) -> "Table":
        """Keep the rows, the ends and the side information that were known before a time."""
        table = replace(self, annotations=self.annotations.before(time))
        if row_dates := self.annotations.row_dates:
            is_known = row_dates.are_before(self.entities, time)[self.arguments]
            table = table.take(np.flatnonzero(is_known.all(axis=1)))
        if table.dates is None:
            return table
        return replace(table, dates=table.dates.known_at(time)).take(table.dates.starts < time)

    def distinct(self) -> "Table":
        """Drop repeats. A row keeps its first place, its highest confidence and its last end."""
        keys = self.dated_keys()
        ordered = np.sort(keys)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if not len(repeated):
            return self
        del ordered  # repeats are few as a rule, so only their rows are put in order
        rows = np.flatnonzero(pd.Index(keys, copy=False).isin(repeated))
        _, first, copy_of = np.unique(keys[rows], return_index=True, return_inverse=True)
        del keys
        kept, confidence = np.ones(len(self), dtype=bool), self.confidence
        kept[rows], kept[rows[first]] = False, True
        if self.confidence is not None:
            confidence = self.confidence.copy()
            np.maximum.at(confidence, rows[first][copy_of], self.confidence[rows])
            confidence = confidence[kept]
        if dates := self.dates:
            ends = np.where(np.isinf(dates.ends), np.nan, dates.ends)  # any end is news to none
            np.fmax.at(ends, rows[first][copy_of], ends[rows])
            dates = replace(dates, ends=np.where(np.isnan(ends), np.inf, ends)).take(kept)
        own = self.relations[kept], self.arguments[kept]
        return replace(self, relations=own[0], arguments=own[1], confidence=confidence, dates=dates)

    def annotated(self, annotations: Annotations) -> "Table":
        """Add side information, which counts where it differs from the present."""
        return replace(self, annotations=self.annotations.merged(annotations))

    def with_described_entities(self) -> "Table":
        """Add to the entities those that have a text and no fact."""
        described, notes = self.annotations.texts.entities.labels, self.annotations
        new = described[self.entities.encode(described) == UNKNOWN]
        for others in (self.schema.relations, notes.types.names, notes.attributes.names):
            new = new[others.encode(new) == UNKNOWN]  # RDF has texts for these too
        if not len(new):
            return self
        entities = Vocabulary.of(chain(self.entities.labels, new))
        codes = entities.encode(self.entities.labels)
        return replace(self, entities=entities, arguments=recode(self.arguments, codes))

    def as_false(self) -> Annotations:
        """Return these rows as the side information that they are untrue."""
        bare = replace(self, confidence=None, annotations=UNANNOTATED)
        return Annotations(false=bare.distinct() if len(self) else None)

    def find_in(self, other: "Table") -> Flags:
        """Tell which of these facts another table has too, at any time."""
        relations = other.schema.encode(self.schema)[self.relations]
        codes = other.entities.encode(self.entities.labels)
        codes[codes == UNKNOWN] = len(other.entities)  # which, unlike UNKNOWN, is no padding
        width = min(self.width, other.width)
        own = recode(self.arguments[:, :width], codes)
        arguments = np.concatenate([own, other.arguments[:, :width]])
        keys = sort_keys([np.concatenate([relations, other.relations]), *arguments.T])
        return np.isin(keys[: len(self)], keys[len(self) :])

    def concatenate(self, other: "Table") -> "Table":
        """Return these rows followed by another table's."""
        entities = Vocabulary.of(chain(self.entities.labels, other.entities.labels))
        joint = self.schema.extended(other.schema)
        names = Vocabulary.of(joint.relations.labels)
        schema = Schema(names, joint.arities[joint.relations.encode(names.labels)])
        relations = [schema.encode(part.schema)[part.relations] for part in (self, other)]
        shape = len(self) + len(other), schema.arities.max(initial=1)
        arguments = np.full(shape, PADDING, np.int32)
        for start, part in ((0, self), (len(self), other)):
            codes = entities.encode(part.entities.labels)
            arguments[start : start + len(part), : part.width] = recode(part.arguments, codes)
        confidence = None
        if self.confidence is not None or other.confidence is not None:
            confidence = np.concatenate(
                [np.ones(len(t)) if t.confidence is None else t.confidence for t in (self, other)]
            )
        annotations = self.annotations.merged(other.annotations)
        if dates := self.dates or other.dates:
            own = [t.dates or Dates.always(len(t), dates.is_calendar) for t in (self, other)]
            dates = own[0].concatenate(own[1])
        return Table(
            entities, schema, np.concatenate(relations), arguments, confidence, annotations, dates
        )

    def to_array(self, rows: Ints | slice = slice(None)) -> Labels:
        """Decode rows to labels, with the relation second and ``None`` as padding."""
        codes = self.arguments[rows]
        array = np.empty((len(codes), self.width + 1), dtype=object)
        array[:, 1] = self.schema.relations.labels[self.relations[rows]]
        array[:, argument_columns(self.width)] = np.where(
            codes == PADDING, np.array(None), self.entities.labels[codes]
        )
        return array

    def to_facts(self, rows: Ints | slice = slice(None)) -> list[Fact]:
        """Decode rows to tuples of labels, without padding."""
        lengths = self.schema.arities[self.relations[rows]] + 1
        return [tuple(row[:n]) for row, n in zip(self.to_array(rows), lengths, strict=True)]


def argument_columns(width: int) -> list[int]:
    """Return the columns of a row of labels that hold its arguments."""
    return [0, *range(2, width + 1)]


def recode(arguments: Ints, codes: Ints) -> Ints:
    """Replace each argument by ``codes[argument]``, keeping the padding."""
    return np.ascontiguousarray(np.append(codes, PADDING).astype(np.int32)[arguments])
