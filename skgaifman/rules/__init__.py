"""Path formulas: mining them, walking them, and estimating how far they can be trusted."""

from skgaifman.rules._confidence import (
    PathRules,
    Search,
    adjusted_confidence,
    count_predictions,
    estimate_rules,
)
from skgaifman.rules._formulas import head_atom, path_atoms, path_formula
from skgaifman.rules._mining import END, MAX_LENGTH, mine_paths, reversed_paths
from skgaifman.rules._trie import Trie, build_trie
from skgaifman.rules._walk import N_BUCKETS, WalkBuffer, allocate_walks, bucket_of, is_linked, walk
