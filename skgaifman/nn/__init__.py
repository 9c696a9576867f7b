"""The shipped skorch nets. Only this package imports torch, and only on demand."""

from skgaifman.nn._listwise import EvidenceMLP, ListwiseLoss, ListwiseNet
from skgaifman.nn._paper import GaifmanNet, SparseMLP

__all__ = ["EvidenceMLP", "GaifmanNet", "ListwiseLoss", "ListwiseNet", "SparseMLP"]
