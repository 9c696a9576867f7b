"""The errors and warnings of all readers and writers."""

import warnings

from skgaifman.io._rows import Line


class ColumnError(ValueError):
    """A table's columns cannot be told apart without the user."""


class NotKeptError(ValueError):
    """A file cannot be written with all that its source holds."""


def row_error(where: str, line: Line, problem: str, fix: str = "Mend the row") -> ValueError:
    """Show a wrong row. ``where`` is its source, and the word for a row."""
    number, cells = line[0], list(line[1])
    while cells and cells[-1] == "":
        cells.pop()
    return ValueError(f"{where} {number}: {problem}{f' in {cells!r:.160}' * bool(cells)}. {fix}.")


def warn(source: object, text: str) -> None:
    """Say what was assumed of a source. If something of it is lost, say "left aside"."""
    warnings.warn(f"{source}: {text}.", stacklevel=3)
