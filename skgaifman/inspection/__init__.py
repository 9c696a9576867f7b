"""Statistics of a graph, pictures, and the HTML report."""

from skgaifman.inspection._charts import CalibrationDisplay, DegreeDisplay
from skgaifman.inspection._drawings import ExplanationDisplay, NeighborhoodDisplay
from skgaifman.inspection._history import HistoryDisplay
from skgaifman.inspection._notes import trust_notes
from skgaifman.inspection._problems import find_problems
from skgaifman.inspection._proofs import ProofDisplay
from skgaifman.inspection._report import write_report
from skgaifman.inspection._statistics import (
    calibration_error,
    degrees,
    inverse_leakage,
    own_quality,
    quality_table,
    relation_table,
    suggest_constraints,
)

__all__ = [
    "CalibrationDisplay",
    "DegreeDisplay",
    "ExplanationDisplay",
    "HistoryDisplay",
    "NeighborhoodDisplay",
    "ProofDisplay",
    "calibration_error",
    "degrees",
    "find_problems",
    "inverse_leakage",
    "relation_table",
    "suggest_constraints",
    "write_report",
]
