"""The ranker's evidence: named numbers for every candidate of a query."""

from skgaifman.evidence._against import AGAINST, MAX_VALUES, Regularities, count_regularities
from skgaifman.evidence._featurizer import QueryFeaturizer
from skgaifman.evidence._model import BUILT_IN, EvidenceModel, check_groups
from skgaifman.evidence._protocol import EvidenceGroup, QueryBatch, TrainingGraph
from skgaifman.evidence.groups._meaning import MeaningEvidence, text_groups
from skgaifman.evidence.groups._models import ModelEvidence, check_extra_models
from skgaifman.evidence.groups._numbers import Scale
from skgaifman.evidence.groups._structure import KINDS, StructureEvidence, kind_of
from skgaifman.evidence.groups._text import TextGroup
from skgaifman.evidence.groups._time import N_TIME_SCALES, PRIOR, TimeEvidence, dated_relations
from skgaifman.evidence.groups._words import WordEvidence
from skgaifman.evidence.rules._confidence import PathRules, adjusted_confidence, count_predictions
from skgaifman.evidence.rules._formulas import head_atom, path_atoms, path_formula
from skgaifman.evidence.rules._mining import END, MAX_LENGTH, mine_paths
from skgaifman.evidence.rules._trie import Trie, build_trie
from skgaifman.evidence.rules._walk import N_BUCKETS, WalkBuffer, allocate_walks, bucket_of, walk
from skgaifman.evidence.structure._binary import Shortlists
from skgaifman.evidence.structure._buffers import Budget
from skgaifman.evidence.structure._constants import MAX_TRAITS
from skgaifman.evidence.structure._ends import Rates
from skgaifman.evidence.structure._kernels import VACANT, Context
from skgaifman.evidence.structure._roles import RoleModel, learn_relations
from skgaifman.evidence.structure._settings import Settings, choose_settings
from skgaifman.evidence.structure._traits import list_traits
from skgaifman.evidence.text._encoder import SentenceEncoder
from skgaifman.evidence.text._index import (
    GRAMS,
    NAME,
    WORDS,
    Frequencies,
    build_term_index,
    inverted,
)
from skgaifman.evidence.text._vectors import N_NEIGHBORS, UNIT, VectorIndex
from skgaifman.evidence.text._words import entity_texts, label_text, label_words, split_words, stem

__all__ = ["EvidenceGroup", "QueryBatch", "TrainingGraph"]
