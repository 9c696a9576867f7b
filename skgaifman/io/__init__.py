"""Other people's files, in and out."""

from skgaifman._utils.files import ModelFileError
from skgaifman.io._decisions import ACCEPT, REJECT, Decision, DecisionLog, read_decisions, spellings
from skgaifman.io._files import STDIN, plain_name
from skgaifman.io._formats import format_of
from skgaifman.io._nodes import with_nodes
from skgaifman.io._rdf import free_text_relations, triple_text
from skgaifman.io._rdf_writing import RDF_ENDINGS, prefixes_of, write_rdf
from skgaifman.io._reading import ReadOptions, read_facts, read_table
from skgaifman.io._side_files import SideFile, read_attributes, read_labels, read_types
from skgaifman.io._table_editing import edited_table
from skgaifman.io._writing import all_triples, as_spreadsheet_text, write_parts

__all__ = [
    "ModelFileError",
    "read_attributes",
    "read_facts",
    "read_labels",
    "read_types",
]
