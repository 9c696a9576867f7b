"""Facts in Prolog's syntax, with ProbLog's probabilities."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

from skgaifman._graph import MAX_ARITY, Table
from skgaifman.io._collector import collect
from skgaifman.io._layout import Layout
from skgaifman.logic import ProgramError, Variable, parse_prolog


def read_prolog(source: str, text: str) -> Table:
    """Read ground facts. Rules, directives and clauses with variables are left aside."""
    layout = Layout(1, list(range(2, MAX_ARITY + 2)), 0, MAX_ARITY + 2, varies=True)
    try:
        table = collect(source, _rows(source, text), layout)
    except ProgramError as error:
        raise ValueError(f"{source}, {error}") from None
    assert table.confidence is not None
    return replace(table, confidence=None) if (table.confidence == 1).all() else table


def _rows(source: str, text: str) -> Iterator[tuple[int, list[str]]]:
    rules, general, has_facts = [], [], False
    for statement in parse_prolog(text):
        head, body, line, probability, _ = statement
        if head is None or body:
            rules.append(line)
        elif Variable in map(type, head.terms):
            general.append(statement)
        else:
            has_facts = True
            yield line, [probability or "1", head.relation, *[term.name for term in head.terms]]
    if general:
        problem = (
            f"{len(general):,} clause(s) with a variable, such as {str(general[0])[:-1]:.80} at "
            f"line {general[0].line}. Quote a name that starts with a capital or _, like 'Ada'."
        )
        if not has_facts:
            raise ValueError(f"{source} holds no facts, but {problem}")
        warnings.warn(f"{source}: left aside {problem}", stacklevel=2)
    if rules:
        warnings.warn(
            f"{source}: left aside {len(rules):,} rule(s) or directive(s), "
            f"the first at line {rules[0]}.",
            stacklevel=2,
        )
