"""Between labels, and the names that people read and type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize
from urllib.parse import unquote

from skgaifman._graph import (
    SAME_AS,
    UNKNOWN,
    KnowledgeBase,
    Vocabulary,
    all_entities,
    is_pair,
    table_of,
)
from skgaifman._utils.types import Fact, Label
from skgaifman.cli._messages import console, spreadsheet_cell
from skgaifman.io import read_labels, spellings, unquoted

_LAST_PART = re.compile(r"[a-zA-Z][\w+.-]*://\S*[/#]([^/#\s]+)")


def folded(text: str) -> str:
    """Return a text without case, and with one form of each character."""
    return normalize("NFKC", text).casefold()


class Naming:
    """The names of a graph's labels: from ``--labels``, its own texts, or an IRI's last part."""

    def __init__(
        self, graph: KnowledgeBase, files: list[Path] | None, encoding: str, model: Any = None
    ) -> None:
        """A saved ``model`` may know relations of which the graph has no fact."""
        table = table_of(graph)
        self.schema = table.schema if model is None else table.schema.extended(model._schema)
        self.entities = all_entities(table.entities, self.schema.relations, table.annotations)
        self._merged: dict[str, Label] = {}
        self._known = {
            "entity": self.entities,
            "relation": self.schema.relations,
            "type": table.annotations.types.names,
        }
        self.has_files, self._own = bool(files), graph.names
        self.given = {str(label): name for label, name in self._own.items()}
        self._from_files = {
            k: v for path in files or () for k, v in read_labels(path, encoding=encoding).items()
        }
        self.given |= self._from_files

    @cached_property
    def names(self) -> dict[Label, str]:
        """The labels that are shown by another name."""
        names: dict[Label, str] = {}
        for known in self._known.values():
            owners: dict[str, Label] = {}
            for label in known.labels:
                if name := self.given.get(str(label)):
                    names[label] = name
                elif (
                    isinstance(label, str)
                    and "://" in label
                    and (match := _LAST_PART.fullmatch(label))
                ):
                    short = unquote(match[1])
                    owners[short] = None if short in owners else label
            # A last part that two IRIs share names neither.
            names |= {label: name for name, label in owners.items() if label is not None}
            # Two tracks called "Intro" are told apart by their labels.
            counts = Counter(names.get(label, label) for label in known.labels)
            for label in (label for label in self._own if label in known):
                if counts[names[label]] > 1 and str(label) not in self._from_files:
                    short = match[1] if (match := _LAST_PART.fullmatch(str(label))) else str(label)
                    names[label] = f"{names[label]} ({short})"
        return names

    def remember(self, former: "Naming", merges: Mapping[Label, Label]) -> None:
        """Let what named an entity before it was merged away stand for the one that stays."""
        for label, kept in merges.items():
            self._merged |= dict.fromkeys([unquoted(str(label)), former.name(label)], kept)
        self._merged |= {str(label): kept for label, kept in merges.items()}

    def name(self, label: Label) -> str:
        """Return how a label is shown."""
        return self.names.get(label, str(label))

    def labels_by_name(self) -> dict[Label, str]:
        """Return the label of each name that has one only, and is no label itself."""
        pairs = set(self.names.items())
        for label in [label for label in self.names if label in self._own]:
            if match := _LAST_PART.fullmatch(str(label)):
                pairs.add((label, unquote(match[1])))
        counts = Counter(name for _, name in pairs)
        return {
            name: str(label)
            for label, name in pairs
            if counts[name] == 1 and not any(name in known for known in self._known.values())
        }

    def knows(self, row: Fact) -> bool:
        """Tell whether all cells of a row stand for labels of the graph."""
        return None not in self._found(row)

    def resolved(self, rows: list[Fact], source: Path) -> list[Fact]:
        """Turn rows from people or spreadsheets into facts, and tell of those with new labels."""
        facts, strange = [], []
        for row in rows:
            found = self._found(row)
            new = (spellings(cell)[0] if isinstance(cell, str) else cell for cell in row)
            facts.append(
                tuple(n if own is None else own for own, n in zip(found, new, strict=True))
            )
            strange += facts[-1:] * (None in found)
        if strange:
            console.note(
                f"{len(strange):,} row(s) of {source} name what the graph lacks, such as "
                f"{strange[0]!r:.160}."
            )
        return facts

    def _found(self, row: Fact) -> list[Label]:
        found = [self._find(str(c), "relation" if n == 1 else "entity") for n, c in enumerate(row)]
        return [found[0], SAME_AS, found[2]] if is_pair(row) else found

    def _find(self, cell: str, kind: str) -> Label:
        known, texts = self._known[kind], spellings(cell)
        # A cell that is not surely escaped loses its apostrophe only if nothing else fits.
        for text in texts[: max(len(texts) - 1, 1)]:
            if (code := known.read(text)) != UNKNOWN:
                return known.labels[code]
        code = known.read(self._other_spellings.get(cell, texts[-1]))
        if code == UNKNOWN:
            return self._merged.get(texts[0]) if kind == "entity" else None
        return known.labels[code]

    @cached_property
    def _other_spellings(self) -> dict[Label, str]:
        """Labels by their names, as our CSV or a spreadsheet has them, and in any normal form."""
        labels = defaultdict(set)
        for text in map(str, [*self._known["entity"].labels, *self._known["relation"].labels]):
            cell = (text.lstrip("0") or "0") if text.isdecimal() else spreadsheet_cell(text).strip()
            forms = {cell, unquoted(text), normalize("NFC", text), normalize("NFD", text)}
            for spelling in forms - {text}:
                labels[spelling].add(text)
        return self.labels_by_name() | {k: min(v) for k, v in labels.items() if len(v) == 1}

    def is_entity(self, text: str) -> bool:
        """Tell whether an entity's label is spelled so."""
        return self._known["entity"].read(text) != UNKNOWN

    def label(self, text: str, kind: str) -> Label:
        """Return the entity, relation or type that has a label or a name."""
        known = self._known[kind]
        for spelling in (text, text.strip(), text.removeprefix("<").removesuffix(">")):
            if (code := known.read(spelling)) != UNKNOWN:
                return known.labels[code]
        by_name = defaultdict(list)
        for label in known.labels:
            match = _LAST_PART.fullmatch(str(label))
            short = unquote(match[1]) if match else unquoted(str(label))
            spellings = self.name(label), self._own.get(label), short
            for name in filter(None, dict.fromkeys(spellings)):
                by_name[name].append(label)
        # What is shown for a label names that label, whatever else might be called so.
        if (
            len(shown := [label for label in by_name.get(text, ()) if self.name(label) == text])
            == 1
        ):
            return shown[0]
        if kind == "entity" and text not in by_name and text in self._merged:
            return self._merged[text]
        Vocabulary.of(by_name).require(text, kind)
        if len(found := by_name[text]) > 1:
            raise ValueError(
                f"{text!r} names {len(found)} labels, such as {found[:3]}. Give the label."
            )
        return found[0]

    def relations(self, texts: Iterable[str] | None) -> list[Label] | None:
        """Return the relations that some texts name, or None for no text."""
        return [self.label(text, "relation") for text in texts] if texts else None
