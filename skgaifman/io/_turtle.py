"""Taking triples out of the text of Turtle, TriG or N-Triples, and keeping all other text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

#: Only the ends of terms matter here. The parser says what they mean.
_TOKEN = re.compile(
    r'''\#[^\r\n]*
    | (?: """(?:\\.|"(?!"")|[^"\\])*+""" | \'\'\'(?:\\.|'(?!'')|[^'\\])*+\'\'\'
        | "(?:\\.|[^"\\])*+" | '(?:\\.|[^'\\])*+' )
      (?: @[\w-]+ | \^\^(?:<[^>]*>|NAME) )?
    | <<\(? | \)?>> | <[^>]*> | \{\| | \|\} | \[\s*\] | [-+]?\d*\.?\d+(?:[eE][-+]?\d+)? | NAME | \S
    '''.replace("NAME", r"(?:\\.|[^\s\\.,;()\[\]{}<>\"'#|~]|(?<=[\w-])\.+(?=[\w:%\\-]))++"),
    re.VERBOSE | re.DOTALL,
)
#: What may follow an object, and what may stand before a statement.
_AFTER, _BEFORE = (",", ";", ".", "]", "}", "|}"), (".", "{", "}")
_NO_TERM = (*_AFTER, "[", "{", "{|", ")", ">>", ")>>", "~")
_DIRECTIVES = {"prefix": 2, "base": 1, "version": 1}
_LINE_END = re.compile(r"[ \t]*(\r\n?|\n|\Z)")
_MARK = "urn:skgaifman:at:"


def without_triples(text: str, parse: Callable[[str], Iterator[Any]], numbers: set[int]) -> str:
    """Remove the triples that ``parse`` yields at some positions.

    One whose object is in brackets stays, so the caller must check the result.
    """
    # Each object gets a reifier that tells where it stands, which the parser yields next.
    pieces, done = [], 0
    for tokens in _statements(text):
        for at, token in enumerate(tokens[:-1]):
            if at and token[0] not in _NO_TERM and tokens[at + 1][0] in _AFTER:
                mark = f"<{_MARK}{tokens[0].start()}:{token.start()}>"
                pieces.append(f"{text[done : token.end()]} ~ {mark}")
                done = token.end()
    objects: dict[int, set[int]] = {}
    n_triples = 0
    for quad in parse("".join(pieces) + text[done:]):
        if not (name := str(quad.subject)).startswith(f"<{_MARK}"):
            n_triples += 1
        elif n_triples - 1 in numbers:
            statement, own = map(int, name[1:-1].split(":")[-2:])
            objects.setdefault(statement, set()).add(own)
    pieces, done = [], 0
    for start, some in objects.items():
        for a, b in sorted(_cuts(text, next(_statements(text, start)), some)):
            pieces.append(text[done:a])
            done = max(done, b)
    return "".join(pieces) + text[done:]


def _statements(text: str, start: int = 0) -> Iterator[list[re.Match[str]]]:
    """Yield the tokens of each statement, with the one that ends it."""
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text, start):
        if token[0][0] != "#":
            tokens.append(token)
            if len(tokens) - 1 == _DIRECTIVES.get(tokens[0][0].lower().lstrip("@")):
                tokens = []
            elif token[0] in _BEFORE:
                yield tokens
                tokens = []


def _cuts(text: str, tokens: list[re.Match[str]], objects: set[int]) -> Iterator[tuple[int, int]]:
    """Yield the spans that go with some objects of one statement. Comments are not among them."""
    for start in sorted(objects):
        at = next(n for n, token in enumerate(tokens) if token.start() == start)
        before, after = tokens[at - 1][0], tokens[at + 1][0]
        opening = tokens[at - 2][0] if at > 1 else ""
        if after == ",":
            first, last = at, at + 1
        elif before == ",":
            first, last = at - 1, at
        elif after == ";" and tokens[at + 2][0] not in _AFTER:
            first, last = at - 1, at + 1
        elif opening == ";":
            first, last = at - 2, at
        elif opening == "[":
            first, last = at - 1, at + (after == ";")
        elif at == 2:  # the statement has no other triple
            first, last = 0, len(tokens) - 1 - (tokens[-1][0] == "}")
        else:  # its subject is in brackets
            first, last = at - 1, at
        gone = tokens[first : last + 1]
        a, b = gone[0].start(), gone[-1].end()
        line, is_first = a, gone[0][0] not in _AFTER
        while line and text[line - 1] in " \t":
            line -= 1
        if is_first and text[line - 1 : line] in "\r\n" and (rest := _LINE_END.match(text, b)):
            a, b = line, rest.end()
        elif is_first or text[a - 1] == " ":  # what follows moves up to its place
            spaces = " \t\r\n" if gone[-1][0] in ",;" else " \t"
            while b < len(text) and text[b] in spaces:
                b += 1
        for token in _TOKEN.finditer(text, gone[0].start(), gone[-1].end()):
            if token[0][0] == "#":
                yield a, token.start()
                a = token.end() + 1 + text.startswith("\r\n", token.end())
        yield a, b
        del tokens[first : last + 1]
