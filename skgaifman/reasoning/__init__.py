"""What follows from programs and ontologies, its proofs, and questions of several hops."""

from skgaifman.logic import ProgramError
from skgaifman.reasoning._database import Relations
from skgaifman.reasoning._entailment import Entailment, close
from skgaifman.reasoning._program import Program
from skgaifman.reasoning._proof import MAX_INDENT, Proof, Witness
from skgaifman.reasoning.induction._learning import learn_program

__all__ = ["Program", "ProgramError", "Proof", "Witness"]
