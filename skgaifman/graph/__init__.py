"""Facts as integer codes: vocabularies, tables, side information and indexes."""

from skgaifman.graph._adjacency import (
    Adjacency,
    count_groups,
    group_of,
    place_in,
    relink,
    unlink,
    weight_of,
)
from skgaifman.graph._annotations import (
    NONE,
    Annotations,
    Properties,
    parse_attributes,
    parse_confidence,
    parse_types,
)
from skgaifman.graph._graph import Graph, Rows
from skgaifman.graph._hiding import hiding
from skgaifman.graph._index import NO_FACT, Hidden, Index, is_hidden
from skgaifman.graph._input import MAX_ARITY, parse_candidates, parse_rows
from skgaifman.graph._patterns import Patterns, encode_patterns
from skgaifman.graph._schema import Schema
from skgaifman.graph._table import PADDING, Table, argument_columns, recode
from skgaifman.graph._vocabulary import UNKNOWN, Vocabulary, label_array, label_key
