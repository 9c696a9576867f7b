"""The public Datalog program."""

import difflib
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from skgaifman._graph import MAX_ROWS, Constraints, KnowledgeBase, is_empty, parse_rows
from skgaifman._utils.checks import check_count
from skgaifman._utils.files import PathLike
from skgaifman._utils.types import Fact, Facts, Flags, Label
from skgaifman.logic import And, Atom, Constant, Exists, Statement, Variable, parse, parse_prolog
from skgaifman.reasoning._backward import MAX_STEPS, Prover
from skgaifman.reasoning._checking import check_arities, check_safe, check_stratified
from skgaifman.reasoning._closure import closure_of
from skgaifman.reasoning._ontology import read_ontology
from skgaifman.reasoning._proof import Proof
from skgaifman.reasoning._relations import Relations

MAX_WARNINGS = 5
#: What other systems need to be told, and questions.
_IGNORED = re.compile(
    r":- ?(table|dynamic|discontiguous|use_module|module|style_check)\b|\?-|query ?\((?!.*:-)"
)


class Program:
    r"""A Datalog program, with recursion, stratified negation, inequality and any arity.

    ``str`` gives the text back, and programs with the same clauses are equal.

    Parameters
    ----------
    text : str
        Facts and rules in Prolog's syntax. Negation is ``\+`` or ``not``, and inequality ``\=``.
        An atom of one argument also matches a type. What is derived for it is a type if the graph
        has that type, or the program says ``:- type(name).``

    Attributes
    ----------
    constraints : Constraints
        From an ontology's functional, asymmetric and disjoint axioms; otherwise empty.
    unused : dict
        How many axioms of each kind `from_ontology` did not use.

    Raises
    ------
    ProgramError
        With the line of a clause that is no Datalog, is unsafe, or is not stratified.

    Examples
    --------
    >>> program = Program("part_of(X, Z) :- part_of(X, Y), part_of(Y, Z).")
    >>> facts = [("spoke", "part_of", "wheel"), ("wheel", "part_of", "bike")]
    >>> program.closure(facts)[2]
    ('spoke', 'part_of', 'bike')
    >>> print(program.prove(facts, ("spoke", "part_of", "bike")))
    part_of(spoke, bike)  [by part_of(X, Z) :- part_of(X, Y), part_of(Y, Z).]
      part_of(spoke, wheel)  [given]
      part_of(wheel, bike)  [given]
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"Program takes text, such as path.read_text(); got {text!r:.80}.")
        self._text, self.constraints = text, Constraints()
        self.unused: dict[str, int] = {}
        self._rules: list[Statement] = []
        self._types: set[str] = set()
        self._optional: set[str] = set()  # relations that are declared, and so are no misspelling
        for statement in parse_prolog(text):
            self._take(statement)
        self._arities = check_arities(self._rules)
        check_stratified(self._rules, list(self._arities))

    @classmethod
    def from_ontology(cls, path: PathLike, *, local_names: bool = False) -> Self:
        """Make a program of the RDFS and OWL RL axioms of an RDF file.

        It uses subclass, subproperty, domain, range, inverse, symmetric, transitive, property
        chain and equivalence axioms. Functional, asymmetric and disjoint ones give `constraints`.

        Parameters
        ----------
        path : path
            In the syntax that its ending names; ``.owl`` is RDF/XML.
        local_names : bool, default=False
            Name classes and properties by the last part of their IRIs, for facts that do so.
            Of IRIs that share it and are not equivalent, the one with most axioms gets it.

        Warns
        -----
        UserWarning
            Of the axioms that are `unused`.
        """
        rules, constraints, unused, clashes = read_ontology(Path(path), local_names)
        atoms = {(atom.relation, len(atom.terms)) for rule in rules for atom in rule.atoms()}
        declared = (Atom("type" if n == 1 else "dynamic", (Constant(name),)) for name, n in atoms)
        lines = [*map(str, rules), *sorted(str(Statement(None, (atom,))) for atom in declared)]
        program = cls("".join(f"{line}\n" for line in lines))
        program.constraints, program.unused = constraints, unused
        if unused:
            kinds = ", ".join(f"{n:,} {kind}" for kind, n in unused.items())
            message = f"{path}: left aside {sum(unused.values()):,} axiom(s): {kinds}."
            warnings.warn(message, stacklevel=2)
        if clashes:
            message = f"{len(clashes):,} IRI(s) stay whole, such as {clashes[0]:.120}"
            warnings.warn(f"{path}: {message}, since another has their last part.", stacklevel=2)
        return program

    @classmethod
    def from_rules(cls, rules: pd.DataFrame) -> Self:
        """Make a program of some rows of `GaifmanRanker.rules`, with their measures as comments.

        A program takes its rules for certain, so keep only those that you would vouch for.
        """
        lines = []
        for row in rules.itertuples():
            body = parse(row.body)
            body = body.body if isinstance(body, Exists) else body
            head, *atoms = map(
                _capitalized,
                [parse(row.head), *(body.children if isinstance(body, And) else [body])],
            )
            lines.append(
                f"{Statement(head, tuple(atoms))}  % confidence {row.confidence:.2f}, "
                f"PCA confidence {row.pca_confidence:.2f}, support {row.support}\n"
            )
        return cls("".join(lines))

    def closure(self, facts: Facts, *, max_size: int = MAX_ROWS) -> KnowledgeBase:
        """Return the facts, and after them all that follows, by forward chaining.

        A derived fact has the confidence of the weakest premise of its best proof.

        Raises
        ------
        ProgramError
            If more than ``max_size`` facts follow, or the memory or time for them runs out.
        """
        facts, max_size = _graph(facts), check_count("max_size", max_size)
        return closure_of(facts, self._checked(facts), self._rules, self._types, max_size)

    def prove(self, facts: Facts, fact: Fact, *, max_size: int = MAX_STEPS) -> Proof | None:
        """Return the surest proof of one fact by backward chaining, or None if there is none.

        A type is asked for as ``(entity, type)``.

        Raises
        ------
        ProgramError
            If the search takes more than ``max_size`` steps, or the time for them runs out.
        """
        (fact,) = parse_rows([fact], name="fact").to_facts()
        graph = self._checked(_graph(facts))
        return Prover(graph, self._rules, check_count("max_size", max_size)).prove(fact)

    def _take(self, statement: Statement) -> None:
        match statement:
            case Statement(None, (Atom("type" | "dynamic" as kind, (Constant(name),)),)):
                self._optional.add(name)
                self._types.update([name] * (kind == "type"))
            case Statement(None) if _IGNORED.match(text := statement.unsupported or str(statement)):
                self._optional.update(re.findall(r"(\w+)/\d", text) if "dynamic" in text else ())
            case Statement(None):
                raise statement.refusal(
                    r"is not Datalog. A rule has one atom as its head, and in its body only atoms, "
                    r"\+, = and \=, with commas between them. An atom has arguments, which are "
                    "variables or names. Write a rule for each side of a `;`.",
                )
            case Statement(probability=str()):
                raise statement.refusal("has a probability, but a program is certain. Drop it.")
            case Statement(truth=bool()):
                raise statement.refusal("is marked as an example. Read such a file as facts.")
            case _:
                check_safe(statement)
                self._rules.append(statement)

    def _checked(self, facts: KnowledgeBase) -> Relations:
        """Warn of relations that nothing gives, which may be misspelt."""
        graph = Relations(facts, self._arities)
        known = {*graph.rows, *(rule.head.relation for rule in self._rules if rule.head)}
        for name in sorted(self._arities.keys() - known - self._optional)[:MAX_WARNINGS]:
            rule = next(r for r in self._rules if name in (a.relation for a in r.atoms()))
            hint = "".join(
                f" Did you mean {n!r}?" for n in difflib.get_close_matches(name, known, 1)
            )
            warnings.warn(
                f"line {rule.line}: no fact or rule gives {name!r}, so it never holds.{hint}",
                stacklevel=3,
            )
        return graph

    def __len__(self) -> int:
        return len(self._rules)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return (
            f"Program({self._text!r})" if len(self._text) < 200 else f"Program({len(self)} rules)"
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __sklearn_clone__(self) -> Self:
        return self

    def _key(self) -> tuple[frozenset[str], ...]:
        return frozenset(map(str, self._rules)), frozenset(self._types)


def concludes(program: Program, facts: KnowledgeBase, asked: list[Fact]) -> Flags:
    """Tell which facts of one relation the rules give, leaving aside what the graph says."""
    graph = Relations(facts, program._arities)
    graph.rows.pop(str(asked[0][1]), None)
    return np.fromiter(map(Prover(graph, program._rules).holds, asked), bool, len(asked))


def vocabulary_of(program: Program, entity: Label) -> list[Fact]:
    """Return each atom of a program as a fact, with ``entity`` for its variables."""
    atoms = [atom for rule in program._rules for atom in rule.atoms()]
    rows = [[t.name if isinstance(t, Constant) else entity for t in a.terms] for a in atoms]
    return [(row[0], atom.relation, *row[1:]) for atom, row in zip(atoms, rows, strict=True)]


def renamed(program: Program, names: Mapping[Label, str], more: Program) -> Program:
    """Return a program with other names, and line numbers unchanged, followed by another."""
    lines: dict[int, list[str]] = defaultdict(list)
    for statement in (s for s in parse_prolog(str(program)) if not s.unsupported):
        lines[statement.line].append(str(statement.renamed(names)))
    text = "".join(" ".join(lines[n + 1]) + "\n" for n in range(max(lines, default=0)))
    both = Program(text + str(more))
    both._optional |= program._optional
    both.constraints, both.unused = more.constraints, more.unused
    return both


def _capitalized(atom: Any) -> Atom:
    return Atom(atom.relation, tuple(Variable(term.name.capitalize()) for term in atom.terms))


def _graph(facts: Facts) -> KnowledgeBase:
    if isinstance(facts, KnowledgeBase):
        return facts
    # A program may bring all its own facts, but a knowledge base is empty only by cutting.
    return KnowledgeBase([(0, 0)])[:0] if is_empty(facts) else KnowledgeBase(facts)
