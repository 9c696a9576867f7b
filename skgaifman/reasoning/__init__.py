"""What follows from programs and ontologies, its proofs, and learning programs."""

from skgaifman.logic import ProgramError
from skgaifman.reasoning._entailment import Entailment, close
from skgaifman.reasoning._program import Program, concludes, renamed, vocabulary_of
from skgaifman.reasoning._proof import Proof, Witness
from skgaifman.reasoning._relations import FREE, Relations, Row, RowIndex
from skgaifman.reasoning.induction._learning import learn_program

__all__ = ["Program", "ProgramError", "Proof", "Witness"]
