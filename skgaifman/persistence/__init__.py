"""The model file."""

from skgaifman.persistence._model_file import ModelFileError, is_model_file, load, save
