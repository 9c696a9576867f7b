"""Text to syntax tree."""

import re
from functools import cache
from types import SimpleNamespace
from typing import Any

from skgaifman.logic._syntax import (
    And,
    Atom,
    Constant,
    Equals,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Or,
    Variable,
)

MAX_CHARACTERS = 20_000
#: Far above what anyone writes, and far below Python's recursion limit.
MAX_DEPTH = 50

# A quantifier reaches as far right as it can: LALR settles that conflict by shifting.
_GRAMMAR = r"""
?formula: either | either "->" formula -> implies
?either: both ("|" both)*
?both: unary ("&" unary)*
?unary: "~" unary -> negation
      | "exists" names ":" formula -> exists
      | "forall" names ":" formula -> forall
      | "(" formula ")"
      | (NAME | DOTTED | QUOTED) "(" term ("," term)* ")" -> atom
      | term "=" term -> equals
      | term "!=" term -> differs
names: NAME ("," NAME)*
term: NAME -> variable | CONSTANT -> constant
NAME: /[^\W\d]\w*/
DOTTED.2: /[^\W\d]\w*(?:[.+]\w+)+/
QUOTED: /`(?:[^`]|``)*`/
CONSTANT: /'(?:[^']|'')*'/ | /"(?:[^"]|"")*"/
%ignore /\s+/
"""
_EXAMPLE = "exists x: born_in(s1, x) & ~city_in(x, 'italy')"


class FormulaError(ValueError):
    """A formula cannot be read, does not fit the graph, or is past a limit."""


#: What each rule of the grammar makes of the list of its parts.
_BUILDERS: Any = SimpleNamespace(
    implies=lambda parts: Implies(*parts),
    either=lambda parts: Or(tuple(parts)),
    both=lambda parts: And(tuple(parts)),
    negation=lambda parts: Not(*parts),
    exists=lambda parts: Exists(*parts),
    forall=lambda parts: Forall(*parts),
    atom=lambda parts: Atom(_unquoted(parts[0]), tuple(parts[1:])),
    equals=lambda parts: Equals(tuple(parts)),
    differs=lambda parts: Not(Equals(tuple(parts))),
    names=lambda parts: tuple(map(str, parts)),
    variable=lambda parts: Variable(str(parts[0])),
    constant=lambda parts: Constant(_unquoted(parts[0])),
)


def _unquoted(token: str) -> str:
    quote = token[0]
    return token[1:-1].replace(2 * quote, quote) if quote in "`'\"" else str(token)


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="formula", parser="lalr", lexer="basic", transformer=_BUILDERS)


def parse(text: str | Formula) -> Formula:
    """Read a formula. One that is parsed already is checked and returned.

    Raises
    ------
    FormulaError
        With the column of a syntax error, or the limit that the formula is past.

    Examples
    --------
    >>> formula = parse("exists z:lives_in(s1,z)&~born_in(s1,z)")
    >>> print(formula)
    exists z: lives_in(s1, z) & ~born_in(s1, z)
    >>> formula.free_variables
    frozenset({'s1'})
    """
    formula = text if isinstance(text, Formula) else _read(text)
    level = [formula]
    for _ in range(MAX_DEPTH):
        level = [child for part in level for child in part.children]
    if level:
        raise FormulaError(f"The formula is nested more than {MAX_DEPTH} deep. Flatten it.")
    return formula


def _read(text: str) -> Formula:
    from lark import UnexpectedInput

    if not isinstance(text, str):
        raise TypeError(f'A formula is text, such as "{_EXAMPLE}"; got {text!r:.80}.')
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(
            f"The formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        at = len(text) if token is not None and token.type == "$END" else error.pos_in_stream or 0
        found = f"unexpected {text[at : at + 20]!r}" if at < len(text) else "it ends too soon"
        raise FormulaError(
            f'Syntax error at column {at + 1} of {text!r:.200}: {found}. Write it like "{_EXAMPLE}"'
            ", with backticks around an odd relation name."
        ) from None


def is_formula(query: Any) -> bool:
    """Tell a ``query`` that is a formula from one that is a relation's name, such as ``f(x)``."""
    looks = r"\bs\d+\s*[,)=!]|[(,=]\s*s\d+\b|^\s*(exists|forall)\s[\w\s,]+:"
    return isinstance(query, Formula) or (isinstance(query, str) and bool(re.search(looks, query)))
