"""Feature families: each turns sampled neighbourhoods into named columns."""

from skgaifman.features._family import FeatureFamily
from skgaifman.features._frequent import FrequentPaths
from skgaifman.features._paper import PaperFeatures
from skgaifman.kb._neighborhoods import Neighborhood, Neighborhoods

__all__ = ["FeatureFamily", "FrequentPaths", "Neighborhood", "Neighborhoods", "PaperFeatures"]
