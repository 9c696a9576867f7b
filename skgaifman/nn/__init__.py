"""The skorch nets. This part imports torch, so it is imported on demand."""

from skgaifman.nn._base import train_and_validate_on_all
from skgaifman.nn._listwise import EvidenceMLP, ListwiseLoss, ListwiseNet
from skgaifman.nn._paper import GaifmanNet, SparseMLP
from skgaifman.nn._runtime import global_seed

__all__ = ["EvidenceMLP", "GaifmanNet", "ListwiseLoss", "ListwiseNet", "SparseMLP"]
