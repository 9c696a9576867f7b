"""Prolog's syntax, for files of facts and for programs: text to clauses, and back."""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import count, pairwise
from typing import Any, NamedTuple

from skgaifman.logic._syntax import Atom, Constant, Equals, Formula, Not, Term, Variable

# It takes more than Datalog, so that a file of facts may hold any rule. Arguments and goals have
# tokens of their own, since `a-b=c` is one name as an argument. PLAIN_FACTS is a short cut,
# which makes one token of many simple lines. Possessive repetitions keep matching linear.
_GRAMMAR = r"""
start: clause*
clause: PLAIN_FACTS
      | goals END
      | goals? NECK goals END
goals: goal ("," goal)*
goal: (WORD | QUOTED | NOT | OPERATOR | compound | group)+
group: OPEN goals ")" | OPEN_LIST goals? "]"
compound: (WORD | QUOTED) OPEN argument ("," argument)* ")"
argument: (BARE | QUOTED | nested)+
nested: OPEN (argument ("," argument)*)? ")" | OPEN_LIST (argument ("," argument)*)? "]"

PLAIN_FACTS.3: (/(?:[\d.]++ ?+:: ?+)?+[\w-]++\(/ PLAIN (/, ?+/ PLAIN)* /\)\.\n?/) ~ 1..1000
PLAIN: /(?:[\w.-]++|'[^'\\\n]++'|"[^"\\\n]++")/
NECK.2: ":-" | "?-"
NOT.2: /\\\+|not(?=\s++[^(]|\s*+\(\s*+(?:\w++|'[^']*+')\s*+[(=\\!])/
WORD.1: /(?:[\w-]|(?<!\))[.+](?=\d)|\.(?=::))++/
OPERATOR: /::|=\.\.|[\\!=<>]++(?!\+)|(?!\/\*)[^\s\w(),.'"%\[\]]/
BARE: /(?:[^\s(),'"%\[\]\/]|\/(?!\*))++/
QUOTED: /'(?:[^'\\\n]++|''|\\x[\da-fA-F]++\\|\\[0-7]++\\|\\.)*+'/s
      | /"(?:[^"\\\n]++|""|\\x[\da-fA-F]++\\|\\[0-7]++\\|\\.)*+"/s
OPEN: "("
OPEN_LIST: "["
END: "."
GAP.4: /(?:\s++|%[^\n]*+|\/\*(?:[^*]++|\*(?!\/))*+\*\/)++/
%ignore GAP
"""
_ESCAPE = (
    r"\\(?:x([\da-fA-F]+)\\|([0-7]+)\\|u([\da-fA-F]{4})|U([\da-fA-F]{8})|x([\da-fA-F]{2})|(.))"
)
_ESCAPED = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_PLAIN_FACT = re.compile(r"""(?:([\d.]+) ?:: ?)?([\w-]+)\(((?:[^'")]+|'.*?'|".*?")+)\)\.(\n?)""")
_PLAIN_TERM = re.compile(r"""[\w.-]+|'.*?'|".*?\"""")
_NAME = re.compile(r"\w+")
_UNQUOTED = re.compile(r"[a-z][A-Za-z0-9_]*|-?[0-9]+(\.[0-9]+)?")
_EQUAL, _UNEQUAL = ("=", "=="), ("\\=", "\\==", "!=")
#: ProbLog writes these like facts.
_QUESTIONS = ("query", "evidence")
_ANONYMOUS = "_#"


class ProgramError(ValueError):
    """A program cannot be read, does not fit the graph, or is past a limit."""


class Statement(NamedTuple):
    """A fact, a rule, or a directive, which has no head."""

    head: Atom | None
    body: tuple[Formula, ...] = ()  # atoms, equalities and their negations
    line: int = 0
    probability: str | None = None
    unsupported: str | None = None  # the text of a rule or directive that is no Datalog

    def renamed(self, names: Mapping[Any, str]) -> "Statement":
        """Put other names in place of some relations and constants."""

        def rename(part: Any) -> Any:
            match part:
                case Atom(relation, terms):
                    return Atom(names.get(relation, relation), tuple(map(rename, terms)))
                case Equals((a, b)):
                    return Equals((rename(a), rename(b)))
                case Not(body):
                    return Not(rename(body))
                case Constant(name):
                    return Constant(names.get(name, name))
            return part

        return self._replace(head=rename(self.head), body=tuple(map(rename, self.body)))

    def __str__(self) -> str:
        body = ", ".join(map(literal_text, self.body))
        head = literal_text(self.head) if self.head else ""
        return f"{head} :- {body}.".lstrip() if body else f"{head}."


class _Part(NamedTuple):
    """A compound term, or with the name "" whatever stands in brackets."""

    name: str
    inside: list[Any]
    line: int
    start_pos: int


class _Unsupported(Exception):
    """Prolog, but no Datalog."""


class _Builder:
    """lark calls the method that has a rule's name with the rule's parts."""

    def start(self, parts: list[Any]) -> list[Any]:
        return parts

    clause = goals = goal = argument = start

    def compound(self, parts: list[Any]) -> _Part:
        return _Part(_text(parts[0]), parts[2:], parts[0].line, parts[0].start_pos)

    def group(self, parts: list[Any]) -> _Part:
        inside = parts[1] if parts[0] == "(" else []
        return _Part("", inside, parts[0].line, parts[0].start_pos)

    def nested(self, parts: list[Any]) -> _Part:
        return _Part("", [], parts[0].line, parts[0].start_pos)


@cache
def _parser() -> Any:
    from lark import Lark

    builder: Any = _Builder()
    return Lark(_GRAMMAR, parser="lalr", transformer=builder)


def parse_prolog(text: str) -> Iterator[Statement]:
    """Read clauses. The message of a `ProgramError` starts with the line, as in ``line 3: ``."""
    from lark import UnexpectedInput

    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        found = _parser().parse(text)
    except UnexpectedInput as error:
        raise _syntax_error(text, error.pos_in_stream or 0, error.line) from None
    for parts in found:
        yield from _plain_facts(parts[0]) if len(parts) == 1 else [_statement(parts, text)]


def _plain_facts(token: Any) -> Iterator[Statement]:
    line = token.line
    for probability, name, inside, end in _PLAIN_FACT.findall(token):
        terms = tuple(map(_plain_term, _PLAIN_TERM.findall(inside)))
        yield Statement(Atom(name, terms), (), line, probability or None)
        line += len(end)


def _syntax_error(text: str, at: int, line: int) -> ProgramError:
    found = text[text.rfind("\n", 0, at) + 1 :].partition("\n")[0].strip()
    return ProgramError(
        f"line {line}: {found[:80]!r} is not a fact or a rule. Write it like lives_in(ada, "
        "'New York'). with a full stop, and no term inside another."
    )


def _statement(parts: list[Any], text: str) -> Statement:
    *parts, end = parts
    heads = parts[0] if isinstance(parts[0], list) else []
    goals = parts[-1] if len(parts) > 1 else []
    first = heads[0][0] if heads else parts[0]
    for a, b in (pair for goal in heads + goals for pair in pairwise(goal)):
        # Without its full stop, a clause would swallow the next.
        if isinstance(a, _Part) and isinstance(b, _Part) and b.name and b.line > a.line:
            raise _syntax_error(text, a.start_pos, a.line)
    probability = None
    if heads and len(heads[0]) > 2 and heads[0][1] == "::":
        probability, heads = str(heads[0][0]), [heads[0][2:], *heads[1:]]
    try:
        found = [_literal(goal, is_strict=bool(goals)) for goal in heads]
        if (
            first == "?-"
            or len(found) > 1
            or not isinstance(head := found[0] if found else None, Atom | None)
        ):
            raise _Unsupported
        fresh = count()
        body = tuple(_named(_literal(goal, is_strict=True), fresh) for goal in goals)
        return Statement(head, body, first.line, probability)
    except (_Unsupported, RecursionError):
        if not goals and getattr(first, "name", None) not in _QUESTIONS:
            raise _syntax_error(text, first.start_pos, first.line) from None
        source = " ".join(text[first.start_pos : end.end_pos].split())
        return Statement(None, (), first.line, unsupported=source)


def _literal(goal: list[Any], is_strict: bool) -> Formula:
    """Read a goal. In a rule, which ``is_strict``, ``X+1`` is no name."""
    match goal:
        case [_Part("", [inner])]:
            return _literal(inner, is_strict)
        case [_Part("dif", [[a], [b]])] if is_strict:
            return Not(Equals((_term(a, is_strict), _term(b, is_strict))))
        case [_Part(name, arguments)] if name and all(len(a) == 1 for a in arguments):
            return Atom(name, tuple(_term(a, is_strict) for (a,) in arguments))
        case [a, sign, b] if sign in _EQUAL + _UNEQUAL:
            equals = Equals((_term(a, is_strict), _term(b, is_strict)))
            return equals if sign in _EQUAL else Not(equals)
        case ["\\+" | "not", *rest]:
            if not isinstance(denied := _literal(rest, is_strict), Not):
                return Not(denied)
    raise _Unsupported


def _term(token: Any, is_strict: bool) -> Term:
    kind = getattr(token, "type", None)
    if kind == "QUOTED":
        return Constant(_text(token))
    if kind not in ("WORD", "BARE"):
        raise _Unsupported
    term = _plain_term(str(token))
    if is_strict and isinstance(term, Constant) and re.search(r"(?<!\w)[A-Z_]", token):
        raise _Unsupported
    return term


@lru_cache(maxsize=10_000)
def _plain_term(word: str) -> Term:
    if word[0] in "'\"":
        return Constant(word[1:-1])
    is_variable = (word[0] == "_" or word[0].isupper()) and _NAME.fullmatch(word)
    return Variable(word) if is_variable else Constant(word)


def _named(literal: Formula, fresh: count) -> Formula:
    """Give each ``_`` a name of its own."""
    if isinstance(literal, Not):
        return Not(_named(literal.body, fresh))
    assert isinstance(literal, Atom | Equals)
    terms: Any = tuple(
        Variable(f"{_ANONYMOUS}{next(fresh)}") if t == Variable("_") else t for t in literal.terms
    )
    return Atom(literal.relation, terms) if isinstance(literal, Atom) else Equals(terms)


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


def name_text(name: str) -> str:
    """Write a constant or a relation, in quotes if it needs them."""
    if _UNQUOTED.fullmatch(name) and name != "not":
        return name
    escaped = name.replace("\\", "\\\\").replace("'", "''")
    return "'" + "".join(c if c.isprintable() else f"\\x{ord(c):x}\\" for c in escaped) + "'"


def literal_text(literal: Formula) -> str:
    """Write an atom, an equality or the negation of one."""
    inner = literal.body if isinstance(literal, Not) else literal
    assert isinstance(inner, Atom | Equals)
    terms = [
        name_text(t.name) if isinstance(t, Constant) else t.name.partition("#")[0]
        for t in inner.terms
    ]
    if isinstance(inner, Equals):
        return (" = " if inner is literal else " \\= ").join(terms)
    return "\\+ " * (inner is not literal) + f"{name_text(inner.relation)}({', '.join(terms)})"
