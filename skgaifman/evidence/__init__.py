"""The ranker's evidence: named numbers for every candidate of a query, from one walk."""

from skgaifman.evidence._binary import Shortlists
from skgaifman.evidence._buffers import Budget
from skgaifman.evidence._kernels import VACANT, Context
from skgaifman.evidence._model import KINDS, EvidenceModel, QueryFeaturizer, kind_of
from skgaifman.evidence._roles import RoleModel, learn_relations
from skgaifman.evidence._settings import Settings, choose_settings
from skgaifman.evidence._traits import list_traits
from skgaifman.evidence.groups._constants import MAX_TRAITS, SMOOTHING
from skgaifman.evidence.groups._models import ModelEvidence, check_extra_models
from skgaifman.evidence.groups._numbers import NumberEvidence, Scale
from skgaifman.evidence.groups._types import TypeEvidence
