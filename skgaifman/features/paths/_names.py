"""The names of columns, such as "mean results.position, last 90 days"."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote

from skgaifman._graph import UNKNOWN, Table
from skgaifman._utils.times import DAY
from skgaifman._utils.types import Flags, Floats, Ints, Label, Labels
from skgaifman.features.paths._blocks import OF_NUMBERS, Block, Colouring
from skgaifman.features.paths._steps import Role, Step
from skgaifman.features.paths._walker import Path

_IRI = re.compile(r"[a-zA-Z][\w+.-]*://\S*[/#]([^/#\s]+)")
#: A step over more relations than this does not list them.
MAX_LISTED = 4
_KEY_ENDING = re.compile(r"(?<=\w)(_id|_ID|(?<=[a-z])I[dD])$")
_UNITS = (365 * DAY, "year"), (DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second")


def short(label: Label) -> str:
    """Return a label as text, and of an IRI only the last part."""
    return unquote(match[1]) if (match := _IRI.fullmatch(str(label))) else str(label)


class Namer:
    """Names the columns of blocks whose nodes are coded as in ``nodes``."""

    def __init__(
        self,
        table: Table,
        steps: Sequence[Step],
        nodes: Labels,
        attributes: tuple[Labels, Flags],
        spans: tuple[Floats, bool],
    ) -> None:
        """``attributes`` says which are dates, and ``spans`` whether they are in seconds."""
        self._table, self._steps, self._nodes = table, steps, nodes
        (self._attributes, self._is_date), (self._spans, self._is_calendar) = attributes, spans
        self._tables = set(table.annotations.types.names.labels)
        self._keys = Counter(map(tuple, table.annotations.constraints.types.values()))

    def names(
        self,
        block: Block,
        titles: Sequence[str],
        target: str,
        classes: Sequence[Label],
        words: Sequence[str],
    ) -> list[str]:
        """Name each column of a block. ``titles`` has a name for each entity of a row."""
        start = [titles[block.place]] * (len(titles) > 1)
        parts = [*start, *map(self._step, block.path)]
        path, statistic = ".".join(parts), block.statistic
        is_one = all(self._steps[step].is_to_one for step in block.path)
        target = self._column(target)
        since = "days since" if self._is_calendar else "time since"
        of = f" of {path}" * bool(path)
        match statistic:
            case _ if statistic in OF_NUMBERS:
                found = [self._number(statistic, parts, code, is_one) for code in block.items]
            case "count":
                found = [f"has {path}" if is_one and block.path else f"count {path}".strip()]
                found = found if block.path else [f"{path or 'the entity'} is known"]
            case "distinct":
                found = [f"count distinct {path}"]
            case "since last" | "since first":
                found = [f"{since} {statistic.split()[1]} {path}"]
            case "share" | "count of":
                word = "" if is_one and statistic == "share" else f"{statistic.split()[0]} of "
                found = [f"{word}{path} = {self.node(node)}" for node in block.items]
            case "label count":
                found = [f"count {path} with known {target}"]
            case "label mean":
                found = [f"mean {path}.{target}"]
            case "label share":
                shown = (self._shown(classes[code]) for code in block.items)
                found = [f"share of {path} with {target} = {own}" for own in shown]
            case "word":
                found = [f"text{of} has {words[code]!r}" for code in block.items]
            case "shared" | "affinity":
                other = ".".join([titles[block.other[0]], *map(self._step, block.other[1])])
                found = [
                    f"{'count of' if statistic == 'shared' else 'chance that'} {path} = {other}"
                ]
            case "ring":
                found = [f"count rings of {block.length} by {self._loop(block.loop)}{of}"]
            case "chain":
                loop = self._loop(block.loop)
                found = [
                    f"count chains {self._chain(block, own)} by {loop}{of}" for own in block.items
                ]
            case _:
                found = ["year of the row" if self._is_calendar else "time of the row"]
        return [name + self._window(block.window) for name in found]

    def node(self, node: int) -> str:
        """Return a node's name, or else its label."""
        return self._shown(self._nodes[node])

    def _shown(self, label: Label) -> str:
        texts = self._table.annotations.texts
        code = texts.entities.encode([label])[0]
        return (code != UNKNOWN and texts.names[code]) or short(label)

    def _column(self, name: Label) -> str:
        """Drop the table, and a key's ending, from the name of a database's column."""
        table, _, column = str(name).partition(".")
        return _KEY_ENDING.sub("", column) if column and table in self._tables else short(name)

    def _number(self, statistic: str, parts: list[str], code: int, is_one: bool) -> str:
        name = ".".join([*parts, self._column(self._attributes[code])])
        if statistic == "missing":
            return f"{name} is missing" if is_one else f"share of {name} missing"
        name = f"days since {name}" if self._is_date[code] else name
        return name if is_one and statistic == "mean" else f"{statistic} {name}"

    def _step(self, code: int) -> str:
        roles = self._steps[code].roles
        if len(roles) < 2:
            return self._role(roles[0]) if roles else "type"
        relations = list(dict.fromkeys(role[0] for role in roles))
        if len(relations) == 1:
            return f"either({self._column(relations[0])})"
        if len(relations) > MAX_LISTED:
            return "any_link"
        names = (self._role(next(role for role in roles if role[0] == name)) for name in relations)
        return f"any({', '.join(names)})"

    def _role(self, role: Role) -> str:
        name, source, target = role
        arities, types = self._table.schema.arities, self._table.annotations.constraints.types
        if arities[self._table.schema.relations.encode([name])[0]] > 2:
            return f"{short(name)}[{source + 1}>{target + 1}]"
        table, _, column = str(name).partition(".")
        if name in types and not column and source != target and types[name][target]:
            return f"{name}.{types[name][target]}"  # a join table
        if source <= target:
            return self._column(name)
        if column and table in self._tables and name in types:
            is_plain = self._keys[tuple(types[name])] == 1 and types[name][1] not in (None, table)
            return table if is_plain else f"{table}[{self._column(name)}]"
        return f"inverse({short(name)})"

    def _loop(self, loop: Path) -> str:
        return ".".join(map(self._step, loop))

    def _chain(self, block: Block, colours: Ints) -> str:
        parts = [self._colour(block.colourings[0], colour) for colour in colours[::2]]
        joints = [" - "] * block.length
        if len(block.colourings) > 1 and len(block.loop) > 1:
            joints = [f" -{self._colour(block.colourings[1], own)}- " for own in colours[1::2]]
        elif len(block.colourings) > 1:
            joints = [f" -{self._step(own)}- " for own in colours[1::2]]
        return "".join(part + joint for part, joint in zip(parts, [*joints, ""], strict=True))

    def _colour(self, colouring: Colouring, colour: int) -> str:
        values = [value for bit, value in enumerate(colouring.values) if colour >> bit & 1]
        if colouring.is_attribute:
            name = self._column(self._attributes[colouring.code])
            return "+".join(f"{name}={value:g}" for value in values) or "other"
        return "+".join(map(self.node, values)) or "other"

    def _window(self, window: int) -> str:
        if window < 0:
            return ""
        span = self._spans[window]
        if not self._is_calendar:
            return f", last {span:g}"
        unit, word = next((unit, word) for unit, word in _UNITS if span % unit == 0)
        return f", last {word}" if span == unit else f", last {span / unit:g} {word}s"


def made_distinct(names: Sequence[str]) -> list[str]:
    """Number the later ones of equal names, which two entities or relations may cause."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return found
