"""The reader of Prolog's syntax, for files of facts and for programs."""

import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count, pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

from skgaifman.logic._statement import ProgramError, Statement
from skgaifman.logic._syntax import Atom, Constant, Equals, Formula, Not, Term, Variable

# It takes more than Datalog, so that a file of facts may hold any clause. Arguments and goals have
# tokens of their own, since `a-b=c` is one name as an argument. Reading costs by the token and the
# rule, so the rules are flat. Possessive repetitions keep matching linear.
_GRAMMAR = r"""
start: clause*
clause: (WORD | QUOTED | NOT | OPERATOR | COMMA | NECK | compound | group)+ END
group: OPEN (WORD | QUOTED | NOT | OPERATOR | COMMA | NECK | compound | group)+ ")"
     | OPEN_LIST (WORD | QUOTED | OPERATOR | COMMA | compound | group)* "]"
compound: (WORD | QUOTED) OPEN (BARE | QUOTED | COMMA | nested)+ ")"
nested: OPEN (BARE | QUOTED | COMMA | nested)* ")"
      | OPEN_LIST (BARE | QUOTED | COMMA | nested)* "]"

NECK.2: ":-" | "?-"
NOT.2: /\\\+|not(?=\s++[^(]|\s*+\(\s*+(?:\w++|'[^']*+')\s*+[(=\\!])/
WORD.1: /(?:[\w-]|(?<!\))[.+](?=\d)|\.(?=::))++/
OPERATOR: /::|=\.\.|[\\!=<>]++(?!\+)|(?!\/\*)[^\s\w(),.'"%\[\]]/
BARE: /(?:[^\s(),'"%\[\]\/]|\/(?!\*))++/
QUOTED: /'(?:[^'\\\n]++|''|\\x[\da-fA-F]++\\|\\[0-7]++\\|\\.)*+'/s
      | /"(?:[^"\\\n]++|""|\\x[\da-fA-F]++\\|\\[0-7]++\\|\\.)*+"/s
COMMA: /, *+/
OPEN: "("
OPEN_LIST: "["
END: /\.\s*+/
GAP.4: /(?:\s++|%[^\n]*+|\/\*(?:[^*]++|\*(?!\/))*+\*\/)++/
%ignore GAP
"""
_ESCAPE = (
    r"\\(?:x([\da-fA-F]+)\\|([0-7]+)\\|u([\da-fA-F]{4})|U([\da-fA-F]{8})|x([\da-fA-F]{2})|(.))"
)
_ESCAPED = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_EQUAL, _UNEQUAL = ("=", "=="), ("\\=", "\\==", "!=")


class _Part(NamedTuple):
    """A compound term, or what stands in brackets. It has the attributes of lark's tokens."""

    type: str  # COMPOUND, or the opening bracket
    name: str
    inside: list[Any]
    line: int
    start_pos: int


class _Span(NamedTuple):
    """Where a clause stands that is Prolog, but no Datalog."""

    line: int
    start: int
    stop: int


class _Unsupported(Exception):
    """Prolog, but no Datalog."""


class _Malformed(Exception):
    """No Prolog. Its arguments are the position and the line."""


def parse_prolog(text: str) -> Iterator[Statement]:
    """Read clauses. The message of a `ProgramError` starts with the line, as in ``line 3: ``."""
    from lark import UnexpectedInput

    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        found = _parser().parse(text)
    except (UnexpectedInput, _Malformed) as error:
        at, line = (
            error.args if isinstance(error, _Malformed) else (error.pos_in_stream, error.line)
        )
        shown = text[text.rfind("\n", 0, at or 0) + 1 :].partition("\n")[0].strip()
        raise ProgramError(
            f"line {line}: {shown[:80]!r} is not a fact or a rule. Write it like lives_in(ada, "
            "'New York'). with a full stop, and quotes around a name that has spaces."
        ) from None
    for clause in found:
        if isinstance(clause, _Span):
            source = " ".join(text[clause.start : clause.stop].split())
            clause = [Statement(None, (), clause.line, unsupported=source)]
        yield from clause


@cache
def _parser() -> Any:
    from lark import Lark

    def compound(parts: list[Any]) -> _Part:
        return _Part("COMPOUND", _text(parts[0]), parts[2:], parts[0].line, parts[0].start_pos)

    def group(parts: list[Any]) -> _Part:
        return _Part(str(parts[0]), "", parts[1:], parts[0].line, parts[0].start_pos)

    # lark calls the function that has a rule's name with the rule's parts.
    builders: Any = SimpleNamespace(
        start=list, clause=_clause, compound=compound, group=group, nested=group
    )
    return Lark(_GRAMMAR, parser="lalr", transformer=builders)


def _clause(parts: list[Any]) -> list[Statement] | _Span:
    *parts, end = parts
    line, (heads, *bodies) = parts[0].line, _split(parts, "NECK")
    try:
        if not bodies:  # ProbLog's choice among facts gives each its own chance
            is_choice = len(heads) > 1 and heads.count("::") == heads.count(";") + 1
            return [_fact(some, line) for some in (_split(heads, ";") if is_choice else [heads])]
        if len(bodies) > 1 or parts[0] == "?-":
            raise _Unsupported
        (probability, heads), fresh = _annotated(heads), count()
        if not isinstance(head := _literal(heads, fresh) if heads else None, Atom | None):
            raise _Unsupported
        body = tuple(_literal(goal, fresh) for goal in _goals(bodies[0]))
        return [Statement(head, body, line, probability)]
    except (_Unsupported, RecursionError):
        _check_syntax(parts, is_rule=bool(bodies))
        return _Span(line, parts[0].start_pos, end.end_pos)


def _check_syntax(parts: list[Any], is_rule: bool) -> None:
    """Refuse two terms with no operator between them, as where a full stop or a quote is missing.

    Only a rule may have a comma outside brackets, or a word such as ``is`` as an operator.
    """

    def is_term(part: Any) -> bool:
        kind = part.type
        is_word = kind != "NOT" and isinstance(part, str) and re.match(r"[\w'\"]", part)
        return kind == "COMPOUND" or bool(is_word and not is_rule)

    lists = [parts, *(part.inside for part in parts if part.type == "COMPOUND")]
    wrong = [a for some in lists for a, b in pairwise(some) if is_term(a) and is_term(b)]
    wrong += [part for part in parts if part.type == "COMMA" and not is_rule]
    wrong += [part for part in (some[-1] for some in lists) if part.type == "COMMA"]
    if wrong:
        raise _Malformed(wrong[0].start_pos, wrong[0].line)


def _split(parts: list[Any], separator: str) -> list[list[Any]]:
    """Split at the tokens of a type, or at an operator."""
    found: list[list[Any]] = [[]]
    for part in parts:
        if part.type == separator or (part.type == "OPERATOR" and part == separator):
            found.append([])
        else:
            found[-1].append(part)
    return found


def _annotated(parts: list[Any]) -> tuple[str | None, list[Any]]:
    """Part ProbLog's probability from a head."""
    if len(parts) < 3 or parts[-2] != "::" or not all(isinstance(p, str) for p in parts[:-2]):
        return None, parts
    return "".join(parts[:-2]), parts[-1:]


def _fact(parts: list[Any], line: int) -> Statement:
    probability, parts = _annotated(parts)
    match parts:
        case [_Part("COMPOUND", "pos" | "neg" as kind, [str(name), _Part("(", _, inside)])]:
            return Statement(_atom(_text(name), inside, None), (), line, truth=kind == "pos")
        case [_Part("COMPOUND", name, inside)]:
            return Statement(_atom(name, inside, None), (), line, probability)
    raise _Unsupported


def _goals(parts: list[Any]) -> Iterator[list[Any]]:
    """Yield the goals of a conjunction, without the brackets around any of them."""
    for goal in _split(parts, "COMMA"):
        if len(goal) == 1 and goal[0].type == "(":
            yield from _goals(goal[0].inside)
        elif goal != ["true"]:
            yield goal


def _literal(goal: list[Any], fresh: count) -> Formula:
    match goal:
        case [_Part("(", _, inside)]:
            return _literal(inside, fresh)
        case [_Part("COMPOUND", "dif", [a, comma, b])] if comma.type == "COMMA":
            return Not(Equals((_term(a, fresh), _term(b, fresh))))
        case [_Part("COMPOUND", name, inside)]:
            return _atom(name, inside, fresh)
        case [a, sign, b] if sign in _EQUAL + _UNEQUAL:
            equals = Equals((_term(a, fresh), _term(b, fresh)))
            return equals if sign in _EQUAL else Not(equals)
        case ["\\+" | "not", *rest]:
            if not isinstance(denied := _literal(rest, fresh), Not):
                return Not(denied)
    raise _Unsupported


def _atom(name: str, inside: list[Any], fresh: count | None) -> Atom:
    if len(inside) % 2 == 0 or any(comma.type != "COMMA" for comma in inside[1::2]):
        raise _Unsupported
    return Atom(name, tuple([_term(token, fresh) for token in inside[::2]]))


def _term(token: Any, fresh: count | None) -> Term:
    """In a rule, ``fresh`` numbers each ``_``, and ``X+1`` is no name."""
    if token.type == "QUOTED":
        return Constant(_text(token))
    if token.type not in ("WORD", "BARE"):
        raise _Unsupported
    term = _plain_term(token.value)
    if fresh is None:
        return term
    if isinstance(term, Constant) and re.search(r"(?<!\w)[A-Z_]", token):
        raise _Unsupported
    return Variable(f"_#{next(fresh)}") if token == "_" else term


@lru_cache(maxsize=10_000)
def _plain_term(word: str) -> Term:
    is_variable = (word[0] == "_" or word[0].isupper()) and re.fullmatch(r"\w+", word)
    return Variable(word) if is_variable else Constant(word)


def _text(token: Any) -> str:
    if token.type != "QUOTED":
        return str(token)

    def unescape(match: re.Match[str]) -> str:
        if match.lastindex is None:
            return token[0]
        if match.lastindex == 6:
            return _ESCAPED.get(match[6], match[6])
        code = int(match[match.lastindex], 8 if match[2] else 16)
        if code > sys.maxunicode:
            raise ProgramError(f"line {token.line}: {match[0]:.20} is no character. Mend it.")
        return chr(code)

    text = re.sub(f"{_ESCAPE}|{token[0] * 2}", unescape, token[1:-1], flags=re.DOTALL)
    # Java and JSON write a character past U+FFFF as two escapes.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
