"""Formulas with readable names in place of labels."""

import re
from collections.abc import Mapping

from skgaifman._utils.types import Label
from skgaifman.logic._syntax import Constant, relation_name

_LABELS = re.compile(r"`((?:[^`]|``)*)`|'((?:[^']|'')*)'|(\w[\w.+]*)(?=[(\[])")


def readable(formula: str, names: Mapping[Label, str]) -> str:
    """Rename the relations and constants in a formula, or in a column's name that is like one."""

    def rename(match: re.Match[str]) -> str:
        if match[2] is not None:
            label = match[2].replace("''", "'")
            return str(Constant(names.get(label, label)))
        label = match[3] or match[1].replace("``", "`")
        if match[3] and label not in names:
            return label
        return relation_name(names.get(label, label), for_reading=True)

    return _LABELS.sub(rename, formula)
