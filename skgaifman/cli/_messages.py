"""What the command line says on stderr, and how it keeps a user's text inert."""

import re
import sys

#: The library's messages name its parameters.
_FLAGS = {
    "`columns`": "--columns",
    "`sep`": "--sep",
    "`relation_first`": "--relation-first",
    "`relation`": "--as-relation",
    "`encoding`": "--encoding",
    "`beam`": "--beam",
    "`max_size`": "--max-size",
    "`sheet`": "--sheet",
    "`tables`": "--tables",
    "`keys`": "--key",
    "`dated_by`": "--dated-by",
    "`entities`": "--entity",
    "`time`": "--time",
    "`hide`": "--hide",
    "keep_entities=False": "--no-keep-entities",
    "relations=": "--relation",
    "valid_size": "--valid-size",
    "test_size": "--test-size",
    "missing_share, unless 'auto' or a dict,": "--missing-share",
}
#: Characters that would steer a terminal, or reorder the text around them.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
#: What a terminal would obey, or a reader of CSV refuse. Tabs and line breaks are quoted instead.
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class _Console:
    """Notes, which ``--quiet`` silences."""

    is_quiet = False

    def note(self, text: str) -> None:
        if not self.is_quiet:
            complain(text)


console = _Console()


def complain(text: str) -> None:
    """Write one line."""
    print(inert(text), file=sys.stderr, flush=True)


def inert(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_cell(text: str) -> str:
    """Spell out control characters, and keep a spreadsheet from running the text."""
    from skgaifman.io import as_spreadsheet_text

    text = CONTROL.sub(lambda match: inert(match[0]), text)
    # What looks escaped already is escaped again, so that two labels never share a cell.
    bare = text.lstrip("'")
    return f"'{text}" if as_spreadsheet_text(bare) != bare else text


def in_flags(message: object) -> str:
    """Put a message on one line, with flags in place of parameters."""
    text = " ".join(str(message).splitlines())
    return re.sub("|".join(map(re.escape, _FLAGS)), lambda match: _FLAGS[match[0]], text)
