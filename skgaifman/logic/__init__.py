"""First-order formulas: their syntax tree, parser and printer."""

from skgaifman.logic._normal import Clause, clauses, normalize
from skgaifman.logic._parser import FormulaError, is_formula, parse
from skgaifman.logic._prolog import parse_prolog
from skgaifman.logic._renaming import readable
from skgaifman.logic._rule import Rule, conjunction
from skgaifman.logic._statement import ProgramError, Statement
from skgaifman.logic._syntax import (
    And,
    Atom,
    Atomic,
    Constant,
    Equals,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Or,
    Term,
    Variable,
    atom,
    constants_of,
    position_of,
    relation_name,
    variable,
)
from skgaifman.logic._translation import AUXILIARY, ENTITY, Translation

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
    "Rule",
    "Variable",
    "parse",
]
