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
    """The names of a graph's labels: those in ``--labels``, and else the last part of an IRI."""

    def __init__(self, graph: KnowledgeBase, files: list[Path] | None, encoding: str) -> None:
        table = graph._table
        self._known = {
            "entity": table.entities,
            "relation": table.schema.relations,
            "type": table.annotations.types.names,
        }
        self.given = {
            k: v for path in files or () for k, v in read_labels(path, encoding=encoding).items()
        }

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
        return names

    def name(self, label: Label) -> str:
        """Return how a label is shown."""
        return self.names.get(label, str(label))

    def labels_by_name(self) -> dict[Label, str]:
        """Return the label of each name that has one only, and is no label itself."""
        counts = Counter(self.names.values())
        return {
            name: str(label)
            for label, name in self.names.items()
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
            by_name[self.name(label)].append(label)
        Vocabulary.of(by_name).require(text, kind)
        if len(found := by_name[text]) > 1:
            raise ValueError(
                f"{text!r} names {len(found)} labels, such as {found[:3]}. Give the label."
            )
        return found[0]

    def relations(self, texts: Iterable[str] | None) -> list[Label] | None:
        """Return the relations that some texts name, or None for no text."""
        return [self.label(text, "relation") for text in texts] if texts else None
