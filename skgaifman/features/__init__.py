"""Feature families: each turns sampled neighbourhoods into named columns."""

from skgaifman.features._aggregations import Aggregations
from skgaifman.features._annotations import AttributeFeatures, TypeFeatures
from skgaifman.features._family import FeatureFamily
from skgaifman.features._formulas import (
    CountingFeatures,
    Formulas,
    RelationProperties,
    SecondOrderFeatures,
    witnesses,
)
from skgaifman.features._frequent import FrequentPaths
from skgaifman.features._learned import LearnedFeatures
from skgaifman.features._paper import DirectRelations, PaperFeatures
from skgaifman.features._similarity import INDICES, Similarities, SimilarityFeatures
from skgaifman.features._space import FeatureSpace, fit_space, paper_families
from skgaifman.features.paths._blocks import Block, Colouring
from skgaifman.features.paths._columns import EntityRows, PathColumns, Plan, Reading
from skgaifman.features.paths._family import TEXTS, PathFeatures, Training, fit_paths
from skgaifman.features.paths._network import Nodes
from skgaifman.features.paths._relevance import Target
from skgaifman.features.paths._steps import Step
from skgaifman.features.sampling._kernels import SamplingConfig
from skgaifman.features.sampling._neighborhoods import (
    MAX_DRAWS,
    Neighborhood,
    Neighborhoods,
    mean_by_row,
    sample,
    sampling_config,
    whole_graph,
)

__all__ = [
    "Aggregations",
    "AttributeFeatures",
    "CountingFeatures",
    "DirectRelations",
    "FeatureFamily",
    "Formulas",
    "FrequentPaths",
    "LearnedFeatures",
    "Neighborhood",
    "Neighborhoods",
    "PaperFeatures",
    "PathFeatures",
    "RelationProperties",
    "SecondOrderFeatures",
    "SimilarityFeatures",
    "TypeFeatures",
]
