"""Families whose columns are formulas for the compiled evaluator."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from skgaifman._graph import UNKNOWN, KnowledgeBase, Signature, Vocabulary, label_array, table_of
from skgaifman._utils.types import Fact, Ints, Label
from skgaifman.evidence import path_formula
from skgaifman.features._family import BuiltIn
from skgaifman.features._machine import MAX_STEPS, Named, TooCostly, evaluate
from skgaifman.features._program import Compiled
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import And, Formula, FormulaError, clauses, parse, relation_name, variable


class FormulaFamily(BuiltIn):
    """Evaluates the formulas that `_write` gives."""

    def _write(self) -> Iterable[str]:
        raise NotImplementedError

    def _learn(self, graph: KnowledgeBase) -> None:
        self._texts = list(dict.fromkeys(self._write()))
        self._types = table_of(graph).annotations.types.names.labels
        for name in self._compiled.constants:
            table_of(graph).entities.read(name, "entity")

    @cached_property
    def _compiled(self) -> Compiled:
        signature = Signature(self._schema, self._types)
        return Compiled(list(map(parse, self._texts)), signature, self._arity)

    def get_feature_names_out(self) -> list[str]:
        """Return the formula of each column."""
        return list(self._texts)

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Evaluate each formula inside each neighbourhood."""
        try:
            return _evaluate(self._compiled, neighborhoods)[0]
        except TooCostly as error:
            raise FormulaError(
                f"{self._texts[error.args[0]]!r:.200} takes more than {MAX_STEPS:,} steps in one "
                "neighbourhood, which is the limit. Lower k, or use fewer variables."
            ) from None


def witnesses(name: str, neighborhoods: Neighborhoods, sample: int) -> list[Fact]:
    """Return facts that make a column true in a sample, if its name is a formula that needs any."""
    graph, batch = neighborhoods._graph, neighborhoods._batch
    own = batch._replace(owners=batch.owners[[sample]], offsets=batch.offsets[sample:][:2])
    one, width = Neighborhoods(graph, own, neighborhoods._unseen), batch.tuples.shape[1]
    signature = Signature(graph.schema, graph.annotations.types.names.labels)
    with suppress(FormulaError, TooCostly):
        for atoms, conditions in clauses(signature.normalize(parse(name.removeprefix("chance ")))):
            compiled = Compiled([And(atoms + conditions)], signature, width, counts=False)
            holds, entities = _evaluate(compiled, one)
            if holds.nnz:
                found = []
                for atom in (atom for atom in atoms if atom.relation in signature.relations):
                    codes = entities[[compiled.numbers[term] for term in atom.terms]]
                    head, *rest = graph.entities.labels[codes]
                    relation = graph.schema.relations.labels[signature.relations[atom.relation]]
                    found.append((head, relation, *rest))
                return list(dict.fromkeys(found))
    return []


def _evaluate(compiled: Compiled, neighborhoods: Neighborhoods) -> tuple[sparse.csr_matrix, Ints]:
    """Code the constants, list the entities in the batch that have each type, and run."""
    graph, batch, unseen = neighborhoods._graph, neighborhoods._batch, neighborhoods._unseen
    constants = np.array([graph.entities.read(n) for n in compiled.constants], dtype=np.int64)
    for at in np.flatnonzero(constants == UNKNOWN):  # an isolated node, like any unseen entity
        if (place := Vocabulary(unseen).read(compiled.constants[at])) == UNKNOWN:
            place, unseen = len(unseen), label_array([*unseen, compiled.constants[at]])
        constants[at] = len(graph.entities) + place
    starts: Ints = np.zeros(1, dtype=np.int64)
    typed: Ints = np.empty(0, dtype=np.int64)
    if compiled.types:
        codes = np.union1d(batch.members[: batch.offsets[-1]], constants)
        labels = graph.labels_of(codes, unseen)
        flags = graph.annotations.types.flags(labels, list(compiled.types)).tocsc()
        starts, typed = flags.indptr.astype(np.int64), codes[flags.sorted_indices().indices]
    named, n_roles = Named(constants, starts, typed), len(graph.schema.roles.relation)
    return evaluate(graph.index, batch, compiled.program, named, n_roles)


class Formulas(FormulaFamily):
    """Your own formulas. A formula that is listed in ``features=`` stands for this family.

    A formula whose only free variables are ``s1..sn`` gives 0 or 1. One with others gives the
    number of ways to fill those. Variables range over the sample, and the formula's constants.

    Parameters
    ----------
    formulas : list of str or Formula

    Examples
    --------
    >>> from skgaifman import GaifmanTransformer
    >>> facts = [("ada", "wrote", "notes"), ("ada", "wrote", "letters"), ("bob", "read", "notes")]
    >>> features = ["wrote(s1, x)", "forall x: wrote(s1, x) -> read(s2, x)"]
    >>> transformer = GaifmanTransformer(features=features, sparse_output=False).fit(facts)
    >>> transformer.transform([("ada", "read", "bob")])[0, :2]
    array([2., 0.], dtype=float32)
    """

    def __init__(self, formulas: Sequence[str | Formula]) -> None:
        self.formulas = formulas

    def _write(self) -> Iterator[str]:
        listed = [self.formulas] if isinstance(self.formulas, str | Formula) else self.formulas
        return (str(parse(formula)) for formula in listed)


class CountingFeatures(FormulaFamily):
    """How many facts each entity of the tuple has, and how many entities join two of them.

    A binary relation gives ``r(si, x)`` and ``r(x, si)``; and for each pair of positions
    ``r(si, x) & r(x, sj)``, ``r(si, x) & r(sj, x)`` and their mirror images.

    Parameters
    ----------
    relations : list of labels or None, default=None
        The relations to count; all by default.
    """

    def __init__(self, relations: Iterable[Label] | None = None) -> None:
        self.relations = relations

    def _write(self) -> Iterator[str]:
        schema, places = self._schema, [variable(p) for p in range(self._arity)]
        for relation in self._relations(self.relations):
            for role in range(*schema.roles.first[relation : relation + 2]):
                for place in places if schema.arities[relation] > 1 else ():
                    yield path_formula(schema, [role], place, closed=False)
                for ends in combinations(places, 2) if schema.arities[relation] > 1 else ():
                    for second in (role, schema.roles.reverse[role]):
                        yield path_formula(schema, [role, second], *ends, closed=False)


class RelationProperties(FormulaFamily):
    """Whether each binary relation is non-empty, symmetric and transitive within the sample.

    The last two are asked of a non-empty relation, since an empty one has both trivially.

    Parameters
    ----------
    relations : list of labels or None, default=None
        All by default. Those of other arities are asked for non-emptiness alone.
    """

    def __init__(self, relations: Iterable[Label] | None = None) -> None:
        self.relations = relations

    def _write(self) -> Iterator[str]:
        for relation in self._relations(self.relations):
            r = relation_name(self._schema.relations.labels[relation])
            arity = self._schema.arities[relation]
            # A variable with the relation's own name would range over relations.
            x, y, z, *more = [v for v in (*"xyz", *(f"x{n}" for n in range(4, 35))) if v != r]
            names = ", ".join([x, y, z, *more][:arity])
            yield (some := f"exists {names}: {r}({names})")
            if arity == 2:
                yield f"({some}) & (forall {x}, {y}: {r}({x}, {y}) -> {r}({y}, {x}))"
                chain = f"{r}({x}, {y}) & {r}({y}, {z})"
                yield f"({some}) & (forall {x}, {y}, {z}: {chain} -> {r}({x}, {z}))"


class SecondOrderFeatures(FormulaFamily):
    """Formulas that quantify over the binary relations, for each pair of positions.

    Some relation links the two; links them both ways; links them in two steps; or leads from both
    to one entity. Every relation that leaves the first also leaves the second.
    """

    def _write(self) -> Iterator[str]:
        for a, b in permutations(map(variable, range(self._arity)), 2):
            yield f"exists R: R({a}, {b})"
            yield f"exists R, x: R({a}, x) & R(x, {b})"
            yield f"forall R: (exists x: R({a}, x)) -> exists x: R({b}, x)"
        for a, b in combinations(map(variable, range(self._arity)), 2):
            yield f"exists R: R({a}, {b}) & R({b}, {a})"
            yield f"exists R, x: R({a}, x) & R({b}, x)"
            yield f"exists R, x: R(x, {a}) & R(x, {b})"
