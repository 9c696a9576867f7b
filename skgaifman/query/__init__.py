"""Formulas over a whole graph."""

from skgaifman.query._answer_set import AnswerSet
from skgaifman.query._select import arity_of, select
from skgaifman.query._signature import Signature
