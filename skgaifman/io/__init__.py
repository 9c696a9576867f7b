"""Other people's files, in and out."""

from skgaifman._utils.files import ModelFileError
from skgaifman.io._cells import row_label
from skgaifman.io._changes import Changes, lacking
from skgaifman.io._cypher import CypherStore
from skgaifman.io._decisions import (
    ACCEPT,
    REJECT,
    Decision,
    DecisionLog,
    is_judged,
    read_decisions,
    spellings,
)
from skgaifman.io._examples import read_examples
from skgaifman.io._extracted import unquoted
from skgaifman.io._files import STDIN, opened, plain_name, unpacked
from skgaifman.io._formats import format_of
from skgaifman.io._graphml_editing import GraphmlFile
from skgaifman.io._graphml_writing import new_graphml
from skgaifman.io._layout import ReadOptions
from skgaifman.io._nodes import with_nodes
from skgaifman.io._problems import NotKeptError
from skgaifman.io._rdf import free_text_relations, statements
from skgaifman.io._rdf_editing import RdfEdit, RdfFile, update_of
from skgaifman.io._rdf_writing import RDF_ENDINGS, prefixes_of, quads_of, rdf_text, triple_text
from skgaifman.io._reading import read_facts, read_table
from skgaifman.io._side_files import SideFile, read_attributes, read_labels, read_types
from skgaifman.io._sql_writing import DATABASE_ENDINGS, write_patch
from skgaifman.io._table_editing import TableFile
from skgaifman.io._writing import as_spreadsheet_text, row_text, write_files, write_parts

__all__ = ["ModelFileError", "read_attributes", "read_facts", "read_labels", "read_types"]
