"""First-order formulas: their syntax tree, parser and printer."""

from skgaifman.logic._parser import FormulaError, parse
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

__all__ = [
    "And",
    "Atom",
    "Constant",
    "Equals",
    "Exists",
    "Forall",
    "Formula",
    "FormulaError",
    "Implies",
    "Not",
    "Or",
    "Variable",
    "parse",
]
