"""Reading single keys: from a terminal as they are pressed, or from a pipe."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

#: What an arrow or a function key sends. Its last letter is no answer.
_SEQUENCE = re.compile(rb"\x1b(\[[ -?]*.?|O.?|.?)", re.DOTALL)
_END_OF_INPUT = b"\x04"


@contextmanager
def keys(words: dict[str, str]) -> Iterator[Iterator[str]]:
    """Give the keys until the input ends. A pipe may spell a key as one of its ``words``."""
    if not sys.stdin.isatty():
        lines = (line.strip().casefold() for line in sys.stdin)
        keyed = (words.get(line, line) for line in lines)
        # The letters of another word must not pass for answers.
        yield (key for text in keyed for key in (text if {*text} <= {*words.values()} else "?"))
    elif sys.platform == "win32":
        yield (typer.getchar().casefold() for _ in iter(int, 1))
    else:
        import termios
        import tty

        descriptor = sys.stdin.fileno()
        before = termios.tcgetattr(descriptor)
        try:
            tty.setcbreak(descriptor, termios.TCSAFLUSH)  # what was typed meanwhile is no answer
            yield _pressed(descriptor)
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, before)


def _pressed(descriptor: int) -> Iterator[str]:
    while (sent := os.read(descriptor, 1024)) and _END_OF_INPUT not in sent:
        yield from _SEQUENCE.sub(b"", sent).decode(errors="ignore").strip().casefold()
