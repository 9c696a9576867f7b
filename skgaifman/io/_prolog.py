"""Facts in Prolog's syntax, with ProbLog's probabilities and Popper's examples."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from skgaifman._graph import MAX_ARITY, Table
from skgaifman._utils.titles import CONFIDENCE
from skgaifman.io._collector import CodedColumns
from skgaifman.io._layout import Layout
from skgaifman.io._problems import warn
from skgaifman.logic import ProgramError, Statement, Variable, parse_prolog

_LAYOUT = Layout(1, list(range(2, MAX_ARITY + 2)), MAX_ARITY + 2, True, {CONFIDENCE: 0})


def read_prolog(source: str, text: str) -> Table:
    """Read ground facts. Other clauses are left aside, with a warning for each kind."""
    true: list[tuple[int, list[str]]] = []
    false, aside = list(true), defaultdict(list)
    try:
        for statement in parse_prolog(text):
            if kind := _other_kind(statement):
                aside[kind].append(statement)
            elif head := statement.head:
                row = [_chance(statement), head.relation, *[term.name for term in head.terms]]
                (false if statement.truth is False else true).append((statement.line, row))
    except ProgramError as error:
        raise ValueError(f"{source}, {error}") from None
    for (what, fix), (first, *more) in aside.items():
        example = (first.unsupported or str(first))[:-1]
        problem = f"{1 + len(more):,} {what}, such as {example:.80} at line {first.line}{fix}"
        if not true:
            raise ValueError(f"{source} holds no facts, but {problem}.")
        warn(source, f"left aside {problem}")
    table = _combined(CodedColumns(source, true, _LAYOUT).table())
    if false:
        table = table.annotated(CodedColumns(source, false, _LAYOUT).table().as_false())
    return table


def _other_kind(statement: Statement) -> tuple[str, str] | None:
    """Say what a clause is, and how to mend it, unless it is a fact."""
    if (head := statement.head) is None or statement.body:
        return "rule(s), directive(s) or clause(s) with a list, a nested term or no argument", ""
    if head.relation in ("query", "evidence"):
        rest = [term.name for term in head.terms[1:]]
        if not rest or (head.relation == "evidence" and rest in (["true"], ["false"])):
            return "of ProbLog's queries or observations", ""
    if Variable in map(type, head.terms):
        fix = ". Quote a name that starts with a capital or _, like 'Ada'"
        return "clause(s) with a variable", fix
    return None


def _chance(statement: Statement) -> str:
    """Work out a fraction. What is no number is refused with its row."""
    above, is_fraction, below = (text := statement.probability or "1").partition("/")
    if is_fraction:
        with suppress(ValueError, ZeroDivisionError):
            return str(float(above) / float(below))
    return text


def _combined(table: Table) -> Table:
    """To ProbLog, each statement of a fact is an independent chance that it holds."""
    if table.confidence is None or (table.confidence == 1).all():
        return replace(table, confidence=None)
    _, fact, n_stated = np.unique(table.keys(), return_inverse=True, return_counts=True)
    np.multiply.at(none := np.ones(len(n_stated)), fact, 1 - table.confidence)
    return replace(table, confidence=np.where(n_stated[fact] > 1, 1 - none[fact], table.confidence))
