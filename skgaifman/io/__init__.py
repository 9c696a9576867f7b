"""Reading facts, and saving and loading models."""

from skgaifman.io._model_file import ModelFileError, load, save
from skgaifman.io._reading import read_facts
from skgaifman.io._side_files import read_attributes, read_labels, read_types

__all__ = [
    "ModelFileError",
    "load",
    "read_attributes",
    "read_facts",
    "read_labels",
    "read_types",
    "save",
]
