"""What the command predict learns from, and what it is asked."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skgaifman._graph import PADDING, UNKNOWN, Table, Vocabulary, table_of
from skgaifman._models import are_classes
from skgaifman._utils.times import as_dates
from skgaifman._utils.types import Label, Labels
from skgaifman.cli._messages import console
from skgaifman.cli._source import LoadedSource
from skgaifman.features import TEXTS
from skgaifman.io import read_examples

#: Fewer known values cannot be both learned from and validated on.
MIN_ROWS = 10
#: Among more values, a model for each is slow and has too little to learn from.
MAX_CLASSES = 200
#: Empty cells lie in the future if none is older than this share of the filled ones.
MOSTLY_LATER = 0.9
#: Seconds after its own date at which a row sees itself.
MOMENT = 0.001


class Task(NamedTuple):
    """Rows, of which some have a target."""

    X: pd.DataFrame
    y: pd.Series  # None where it is unknown
    entities: dict[str, str | None]
    time: str | None
    hide: list[Label]
    has_classes: bool

    @property
    def known(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows to learn from."""
        y = self.y[is_known := self.y.notna()]
        return self.X[is_known], y.infer_objects().to_numpy() if self.has_classes else y.to_numpy(
            float
        )


def rows_task(
    opened: LoadedSource,
    path: Path,
    target: str,
    entities: list[str],
    time: str | None,
    hide: list[str],
    has_classes: bool | None,
) -> Task:
    """Read the file of ``--rows``."""
    given = {name: table or None for name, _, table in (text.partition("=") for text in entities)}
    table = table_of(opened.facts)
    found = read_examples(path, target, table, given, time, opened.reading.encoding)
    own = ", ".join(f"{c} (of {table})" if table else c for c, table in found.entities.items())
    console.note(
        f"Read {len(found.X):,} rows from {path}. Their entities are in {own}"
        + f", and their dates in {found.time}" * bool(found.time)
        + f". Not read: {', '.join(found.unread):.200}" * bool(found.unread)
        + "."
    )
    hidden = [_name_in(opened, text) for text in hide]
    return _checked(Task(*found[:4], hidden, False), has_classes)


def column_task(opened: LoadedSource, text: str, hide: list[str], has_classes: bool | None) -> Task:
    """Make a row of each entity that has the target, and of each like one that lacks it."""
    table, name = table_of(opened.facts), _name_in(opened, text)
    notes = table.annotations
    values: np.ndarray
    if name in table.schema.relations and name not in notes.attributes.names:
        owners, values = _relation(table, name)
        has_classes = has_classes is not False
    elif name in notes.attributes.names and name not in notes.row_dates.times.names:
        owners, _, values = notes.attributes.take(
            notes.attributes.pairs[:, 1] == notes.attributes.names.encode([name])[0]
        ).columns()
        values = values if (values % 1).any() else values.astype(np.int64)
    else:
        raise ValueError(
            f"{text} holds no categories and no plain numbers. Choose a column that does."
        )
    entities = np.concatenate([owners, _others(table, name, owners)])
    y = pd.Series(
        [*values.tolist(), *[None] * (len(entities) - len(owners))], dtype=object, name=text
    )
    X = pd.DataFrame({"entity": pd.Series(entities, dtype=object)})
    born = notes.row_dates.of_rows(entities)
    if np.isfinite(born).all():
        filled, empty = np.split(born, [len(owners)])
        if np.ptp(filled) and empty.min(initial=np.inf) >= np.quantile(filled, MOSTLY_LATER):
            is_calendar = notes.row_dates.is_calendar
            X["date"] = as_dates(born + MOMENT) if is_calendar else np.nextafter(born, np.inf)
            console.note("Each row is predicted as of its own date, and sees nothing later.")
    hidden = [name, *(_name_in(opened, own) for own in hide)]
    task = Task(X, y, {"entity": None}, "date" if "date" in X else None, hidden, False)
    return _checked(task, has_classes)


def _name_in(opened: LoadedSource, text: str) -> Label:
    """Return the relation, attribute or type that a text names, in any case or by its last part."""
    table = table_of(opened.facts)
    notes = table.annotations
    known = [*table.schema.relations.labels, *notes.attributes.names.labels]
    known = [*dict.fromkeys([*known, *notes.types.names.labels, TEXTS])]
    for spelled in (str, opened.naming.name, lambda own: str(own).replace("#", "/").split("/")[-1]):
        for fold in (str, str.casefold):
            if len(found := [own for own in known if fold(spelled(own)) == fold(text)]) == 1:
                return found[0]
    try:
        return known[Vocabulary(np.array(known, dtype=object)).require(text, "column")]
    except ValueError as error:
        raise ValueError(
            f"{error} A column of names or free text cannot be chosen, and one of your own "
            "table needs --rows."
        ) from None


def _relation(table: Table, name: Label) -> tuple[Labels, Labels]:
    """Return the heads of a relation that have one value, and those values."""
    code = table.schema.relations.encode([name])[0]
    heads, *rest = table.arguments[table.relations == code][:, : table.schema.arities[code]].T
    is_single = np.bincount(heads)[heads] == 1
    if len(rest) != 1 or is_single.mean() < 0.5:
        raise ValueError(
            f"{name} does not give most entities one value. To find what it lacks, run skgaifman "
            "complete with --relation."
        )
    if n_several := len(np.unique(heads[~is_single])):
        console.note(f"Left aside {n_several:,} entities that have several values.")
    return table.entities.labels[heads[is_single]], table.entities.labels[rest[0][is_single]]


def _others(table: Table, name: Label, owners: Labels) -> Labels:
    """Return the entities without the target that have the owners' main type, or else role."""
    types, code = table.annotations.types, table.schema.relations.encode([name])[0]
    kinds: np.ndarray
    entities, kinds, _ = types.columns()
    if types.knows(owners).mean() < 0.5:
        rows, places = np.nonzero((table.arguments != PADDING) & (table.relations != code)[:, None])
        entities = table.entities.labels[table.arguments[rows, places]]
        kinds = table.relations[rows].astype(np.int64) * table.width + places
    pairs = pd.DataFrame({"entity": entities, "kind": kinds}, dtype=object).drop_duplicates()
    is_owner = pairs.entity.isin(set(owners))
    own, sizes = Counter(pairs.kind[is_owner]), Counter(pairs.kind)
    main = max(own, key=lambda kind: (own[kind], -sizes[kind]), default=None)
    heads = table.entities.labels[table.arguments[table.relations == code, 0]]
    found = pairs.entity[(pairs.kind == main) & ~is_owner].to_numpy()
    return found[Vocabulary.of(heads if code != UNKNOWN else ()).encode(found) == UNKNOWN]


def _checked(task: Task, has_classes: bool | None) -> Task:
    known: Any = task.y.dropna()
    name, is_text = task.y.name, known.map(lambda cell: isinstance(cell, str))
    if len(known) < MIN_ROWS or known.nunique() < 2:
        raise ValueError(
            f"{name} has {len(known):,} known value(s), of which {known.nunique():,} differ. It "
            f"takes at least {MIN_ROWS}, and two that differ."
        )
    if is_text.any() and (has_classes is False or (has_classes is None and not is_text.all())):
        raise ValueError(
            f"{name} holds {known[is_text].iloc[0]!r:.80}, which is no number. Correct or empty "
            "that cell, or give --kind classes."
        )
    if has_classes is None:
        has_classes = are_classes(known.infer_objects().to_numpy())
    if has_classes and known.nunique() > MAX_CLASSES:
        raise ValueError(
            f"{name} has {known.nunique():,} different values, and predict takes {MAX_CLASSES} at "
            "most. To choose among many entities, run skgaifman complete with --relation."
        )
    if has_classes and not is_text.all() and (is_text.any() or (known % 1).any()):
        task = task._replace(y=task.y.map(str, na_action="ignore").astype(object))
    return task._replace(has_classes=has_classes)
