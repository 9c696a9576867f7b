"""Changing some triples in the text of Turtle, TriG or N-Triples, and keeping all other text."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import accumulate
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
#: An IRI, a prefixed name, a blank node's label or a text.
_TERM = re.compile(r"""<(?!<)|["']|[^:]*:""")

Parse = Callable[[str], Iterator[Any]]


def with_other_terms(text: str, parse: Parse, spellings: Mapping[Any, str]) -> str:
    """Write something else wherever some terms stand, however they are spelled there.

    A prefix counts as it was declared last, so the caller must check the result.
    """
    tokens = [token for some in _statements(text) for token in some if _TERM.match(token[0])]
    own = list(dict.fromkeys(token[0] for token in tokens))
    asked = "".join(f"\n<{_MARK}> <{_MARK}> {spelling} ." for spelling in own)
    meant = zip(own, list(parse(text + asked))[-len(own) :], strict=True)
    new = {old: spellings[quad.object] for old, quad in meant if quad.object in spellings}
    return _spliced(text, [(*token.span(), new[token[0]]) for token in tokens if token[0] in new])


def with_labels(text: str, parse: Parse, quads: Sequence[Any], nodes: Collection[Any]) -> str:
    """Label those of some ``nodes`` that stand in brackets. The text has the ``quads``."""
    is_first, marks = {}, []
    for tokens in _statements(text):
        for token in (token for token in tokens if token[0][0] == "["):
            is_first[token.start()] = token is tokens[0]
            marks.append((token.start(), token.start() + 1, f"[ <{_MARK}> {token.start()} ;"))
    found = list(parse(_spliced(text, marks)))
    starts = {q.subject: int(q.object.value) for q in found if q.predicate.value == _MARK}
    pairs = zip((q for q in found if q.predicate.value != _MARK), quads, strict=True)
    own = {starts.get(quad[at]): known[at] for quad, known in pairs for at in (0, 2)}
    for start in sorted((at for at in own if at is not None and own[at] in nodes), reverse=True):
        text = _labelled(text, start, str(own[start]), is_first[start])
    return text


def _labelled(text: str, start: int, label: str, is_subject: bool) -> str:
    """Put a label in place of the brackets at ``start``, and state what they held of it."""
    tokens = next(_statements(text, start))
    depths = accumulate((token[0] == "[") - (token[0] == "]") for token in tokens)
    at = next(n for n, depth in enumerate(depths) if not depth)
    stop, last = tokens[at].end(), tokens[-1]
    inside = text[start + 1 : stop - 1]
    if at < 2:
        return _spliced(text, [(start, stop, f"{label} ")])
    if is_subject:
        return _spliced(text, [(start, stop, f"{label} {inside.lstrip(' ')};")])
    more = f". {label} {inside.lstrip(' ')}"
    return _spliced(text, [(start, stop, f"{label} "), (last.start(), last.start(), more)])


def _spliced(text: str, changes: list[tuple[int, int, str]]) -> str:
    """Put new texts in place of some spans, which are in order."""
    pieces, done = list[str](), 0
    for start, stop, new in changes:
        pieces += text[done:start], new
        done = stop
    return "".join(pieces) + text[done:]


def without_triples(text: str, parse: Parse, numbers: set[int]) -> str:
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
