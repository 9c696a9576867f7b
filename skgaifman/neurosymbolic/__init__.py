"""Methods that join logic with learning. This part imports torch, so it is imported on demand."""

from skgaifman.neurosymbolic._adversarial import AdversarialSets
from skgaifman.neurosymbolic._autoencoder import RuleAutoencoder
from skgaifman.neurosymbolic._extraction import RuleExtractor
from skgaifman.neurosymbolic._ilp import DifferentiableILP
from skgaifman.neurosymbolic._neural_predicate import NeuralPredicate
from skgaifman.neurosymbolic._prover import NeuralTheoremProver
from skgaifman.neurosymbolic._recursive import RecursiveReasoningNetwork
from skgaifman.neurosymbolic._tensor_network import LogicTensorNetwork

__all__ = [
    "AdversarialSets",
    "DifferentiableILP",
    "LogicTensorNetwork",
    "NeuralPredicate",
    "NeuralTheoremProver",
    "RecursiveReasoningNetwork",
    "RuleAutoencoder",
    "RuleExtractor",
]
