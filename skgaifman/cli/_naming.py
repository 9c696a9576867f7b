"""Between labels, and the names that people read and type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from skgaifman._utils.types import Label
from skgaifman.graph import UNKNOWN, Vocabulary
from skgaifman.io import read_labels
from skgaifman.kb import KnowledgeBase

_LAST_PART = re.compile(r"[a-zA-Z][\w+.-]*://\S*[/#]([^/#\s]+)")


class Naming:
    """The names of a graph's labels: from ``--labels``, its own texts, or an IRI's last part."""

    def __init__(self, graph: KnowledgeBase, files: list[Path] | None, encoding: str) -> None:
        table = graph._table
        self._known = {
            "entity": table.entities,
            "relation": table.schema.relations,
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
            spellings = self.name(label), self._own.get(label), match and unquote(match[1])
            for name in filter(None, dict.fromkeys(spellings)):
                by_name[name].append(label)
        # What is shown for a label names that label, whatever else might be called so.
        if (
            len(shown := [label for label in by_name.get(text, ()) if self.name(label) == text])
            == 1
        ):
            return shown[0]
        Vocabulary.of(by_name).require(text, kind)
        if len(found := by_name[text]) > 1:
            raise ValueError(
                f"{text!r} names {len(found)} labels, such as {found[:3]}. Give the label."
            )
        return found[0]

    def relations(self, texts: Iterable[str] | None) -> list[Label] | None:
        """Return the relations that some texts name, or None for no text."""
        return [self.label(text, "relation") for text in texts] if texts else None
