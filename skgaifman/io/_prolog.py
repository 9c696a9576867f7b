"""Facts in Prolog's syntax, with ProbLog's probabilities."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

from skgaifman.graph import MAX_ARITY, Table
from skgaifman.io._collector import collect
from skgaifman.io._files import Line
from skgaifman.io._layout import Layout

# Every repetition is possessive, so that no input makes the matching go back.
_GAP = r"(?:\s++|%[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+"
_QUOTED = r"""'(?:[^'\\\n]++|''|\\.)*+'|"(?:[^"\\\n]++|""|\\.)*+\""""
_TERM = rf"""(?:{_QUOTED}|[^\s(),'"%\[\]]++)"""
_SPACE = re.compile(_GAP)
_ARGUMENT = re.compile(rf"{_GAP}({_TERM}){_GAP}[,)]")
_FACT = re.compile(
    rf"(?:([-+\d.eE]++)\s*+::\s*+)?({_QUOTED}|[\w-]++)\s*+\(((?:{_GAP}{_TERM}{_GAP},)*+{_GAP}{_TERM}{_GAP}\)){_GAP}\."
)
_RULE = re.compile(rf"""(?:{_QUOTED}|[^.:'"]++)*+:-(?:{_QUOTED}|[^.'"]++|\.(?=\S))*+\.""")
_ESCAPES = {"n": "\n", "t": "\t"}


def read_prolog(source: str, text: str) -> Table:
    """Read ground facts. Rules and directives are left aside."""
    layout = Layout(1, list(range(2, MAX_ARITY + 2)), 0, MAX_ARITY + 2, varies=True)
    table = collect(source, _clauses(source, re.sub(r"\r\n?", "\n", text)), layout)
    assert table.confidence is not None
    return replace(table, confidence=None) if (table.confidence == 1).all() else table


def _clauses(source: str, text: str) -> Iterator[Line]:
    at, line, counted, rules = 0, 1, 0, []
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        if match := _FACT.match(text, at):
            yield line, [match[1] or "1", *map(_label, [match[2], *_ARGUMENT.findall(match[3])])]
        elif match := _RULE.match(text, at):
            rules.append(line)
        else:
            found = text[at : at + 80].partition("\n")[0]
            raise ValueError(
                f"{source}, line {line}: {found!r} is not a fact. Write it like lives_in(ada, "
                "'New York'). with a full stop, and no term inside another."
            )
        at = match.end()
    if rules:
        warnings.warn(
            f"{source}: left aside {len(rules):,} rule(s) or directive(s), "
            f"the first at line {rules[0]}.",
            stacklevel=2,
        )


def _label(term: str) -> str:
    if term[0] not in "'\"":
        return term
    return re.sub(
        rf"\\(.)|{term[0]}{{2}}", lambda m: _ESCAPES.get(m[1], m[1] or term[0]), term[1:-1]
    )
