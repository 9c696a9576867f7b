"""`KnowledgeBase`, and facts as integer codes: vocabularies, side information and indexes."""

from skgaifman._graph._adjacency import (
    Adjacency,
    count_groups,
    group_of,
    place_in,
    relink,
    unlink,
    weight_of,
)
from skgaifman._graph._annotations import Properties, parse_attributes, parse_types
from skgaifman._graph._checker import BACKWARDS, KNOWN_FALSE, VALID, ConstraintChecker, undated
from skgaifman._graph._clock import Clock, choose_clock
from skgaifman._graph._constraints import Constraints, check_constraints
from skgaifman._graph._dates import Dates, Spans, as_of_blocks
from skgaifman._graph._disjointness import Disjointness
from skgaifman._graph._fact_set import FactSet
from skgaifman._graph._graph import Graph, Rows
from skgaifman._graph._hiding import hiding
from skgaifman._graph._index import NO_FACT, Hidden, Index, is_hidden, list_links
from skgaifman._graph._input import MAX_ARITY, fact_order, parse_candidates, parse_rows
from skgaifman._graph._knowledge_base import (
    KnowledgeBase,
    as_table,
    build_graph,
    check_disjoint,
    check_width,
    from_table,
    graph_of,
    is_empty,
    table_of,
    target_name,
    without_false,
)
from skgaifman._graph._merging import (
    SAME_AS,
    all_entities,
    is_pair,
    merged,
    merges_of,
    pairs_apart,
    renamed,
)
from skgaifman._graph._patterns import Patterns, encode_patterns
from skgaifman._graph._provenance import (
    Mention,
    Provenance,
    gather_mentions,
    parse_provenance,
    provenance_rows,
)
from skgaifman._graph._regularities import (
    Overlaps,
    commonest_type,
    count_overlaps,
    count_reversible,
    count_values,
    find_clashes,
    is_usual,
    lift,
)
from skgaifman._graph._row_dates import WHOLE_ROW, RowDates
from skgaifman._graph._schema import Schema
from skgaifman._graph._table import PADDING, Annotations, Table, argument_columns, recode
from skgaifman._graph._texts import NO_TEXTS, Texts, parse_texts
from skgaifman._graph._twins import Twins, find_twins, twin_groups
from skgaifman._graph._union import disjoint_union
from skgaifman._graph._verdicts import Verdicts, union, with_twin_verdicts, with_verdicts
from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary, label_array, label_key
from skgaifman._graph.sql._answer_set import AnswerSet
from skgaifman._graph.sql._database import CodedRule, Database, Literal, strata
from skgaifman._graph.sql._engine import MAX_ROWS, Derived, PastLimit, derive
from skgaifman._graph.sql._select import arity_of, select
from skgaifman._graph.sql._signature import Signature
