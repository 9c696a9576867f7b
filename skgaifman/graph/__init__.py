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
    Properties,
    parse_attributes,
    parse_confidence,
    parse_types,
)
from skgaifman.graph._columns import (
    ARGUMENT,
    CONFIDENCE,
    DIRECTION,
    HEAD,
    NEGATED,
    RELATION,
    TAIL,
    TRUTH,
    UNUSED,
    ColumnError,
    check_untitled,
    titled_roles,
)
from skgaifman.graph._graph import Graph, Rows
from skgaifman.graph._hiding import hiding
from skgaifman.graph._index import NO_FACT, Hidden, Index, is_hidden
from skgaifman.graph._input import MAX_ARITY, fact_order, parse_candidates, parse_rows
from skgaifman.graph._patterns import Patterns, encode_patterns
from skgaifman.graph._schema import Schema
from skgaifman.graph._table import PADDING, Annotations, Table, argument_columns, recode
from skgaifman.graph._texts import NO_TEXTS, Texts, parse_texts
from skgaifman.graph._titles import (
    DIRECTIONS,
    SAMPLE_ROWS,
    as_boolean,
    columns_of,
    count_titled,
    is_header,
    is_row_number,
    names_roles,
    node_role,
    words_of,
)
from skgaifman.graph._twins import twin_groups
from skgaifman.graph._vocabulary import UNKNOWN, Vocabulary, label_array, label_key
