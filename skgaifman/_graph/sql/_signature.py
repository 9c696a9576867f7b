"""The names that a formula may use."""

from skgaifman._graph._schema import Schema
from skgaifman._utils.types import Labels
from skgaifman.logic import Formula, normalize


class Signature:
    """Relations and types by their labels as text. A relation hides a type of the same name."""

    def __init__(self, schema: Schema, types: Labels) -> None:
        self.schema = schema
        self.relations = {str(label): code for code, label in enumerate(schema.relations.labels)}
        self.arities = {name: int(schema.arities[code]) for name, code in self.relations.items()}
        self.types = {str(label): label for label in types}

    def normalize(self, formula: Formula) -> Formula:
        """Check a formula's names and arities, and return its normal form."""
        return normalize(formula, self.arities, self.types)
