"""The commands that reason: infer, learn and ask."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from skgaifman.cli._messages import console
from skgaifman.cli._options import Format, Learning, Reading, Running, Seed, Showing, Source, Top

if TYPE_CHECKING:
    from skgaifman._graph import KnowledgeBase
    from skgaifman.cli._output import Output
    from skgaifman.reasoning import Proof

#: Where no false examples are given, so many are drawn for each true one, in each of two ways.
N_DRAWN = 5
_RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"

ProgramFile = Annotated[Path | None, Option(help="Rules in Prolog's syntax.")]
OntologyFile = Annotated[Path | None, Option(help="RDFS and OWL axioms, in an RDF file.")]


def infer(
    source: Source,
    reading: Reading,
    showing: Showing,
    fact: Annotated[
        list[str] | None, Argument(help="Prove only this fact: spoke part_of bike.")
    ] = None,
    program: ProgramFile = None,
    ontology: OntologyFile = None,
    max_size: Annotated[
        int | None,
        Option(
            min=1, help="The most facts to derive, ten million by default. Other limits follow."
        ),
    ] = None,
    picture: Annotated[
        Path | None, Option(help="Also draw the proof, to a .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """List the facts that follow by rules or an ontology, or prove one."""
    import numpy as np

    from skgaifman.cli._output import Output, fact_columns
    from skgaifman.cli._programs import located
    from skgaifman.cli._source import LoadedSource

    if picture and not fact:
        raise ValueError("--picture draws the proof of one fact. Give the fact after SOURCE.")
    # A domain also holds of a property whose values are texts.
    opened = LoadedSource(source, replace(reading, keep_text=True), showing.labels)
    rules, facts = opened.read_program(program, ontology), opened.facts
    limit = {"max_size": max_size} if max_size else {}
    output = Output(showing, opened, of_facts=not fact)
    if fact:
        if len(fact) < 2:
            raise ValueError(f"Got only {fact[0]!r}. Give a fact as words: spoke part_of bike.")
        kinds = ["entity", "relation", *["entity"] * (len(fact) - 2)]
        asked = tuple(map(opened.naming.label, fact, kinds))
        with located(program):
            proof = rules.prove(facts, asked, **limit)
        _show_proof(proof, output, picture)
        return
    with located(program):
        closed = rules.closure(facts, **limit)
    before, derived = facts.types, closed[len(facts) :]
    types = [(e, t) for e, some in closed.types.items() for t in some if t not in before.get(e, ())]
    console.note(f"Derived {len(derived):,} fact(s) and {len(types):,} type(s).")
    if output.is_rdf:
        if unfit := [name for name, arity in derived.arities.items() if arity != 2]:
            raise ValueError(f"{unfit[0]!r} is not binary, so it makes no triple. Choose tsv.")
        others: list[Any] = [(entity, _RDF_TYPE, name) for entity, name in types]
    else:  # RDF has no literal for a number that was read from a date
        numbers = closed.attributes.where(facts.attributes.reindex_like(closed.attributes).isna())
        others = types + [
            (e, n, x) for n, some in numbers.items() for e, x in some.dropna().items()
        ]
    frame, sure = fact_columns(derived, others), derived.confidence
    if sure is not None or output.is_rdf:
        chances = 1.0 if sure is None else np.append(sure, np.ones(len(others)))
        frame["probability" if output.is_rdf else "confidence"] = chances
    output.write(frame)


def learn(
    source: Source,
    relation: Annotated[str, Argument(help="The relation to define, from its facts in SOURCE.")],
    reading: Reading,
    examples: Annotated[
        list[Path] | None, Option(help="A file of more true examples. May be repeated.")
    ] = None,
    max_time: Annotated[float, Option(min=0.1, help="The most seconds to search.")] = 60,
    max_body: Annotated[int, Option(min=1, help="The most literals in a rule's body.")] = 6,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the program to this file.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Learn a short program, recursive if need be, that defines one relation."""
    from skgaifman._models import ProgramLearner
    from skgaifman._utils.files import replacing
    from skgaifman.cli._naming import Naming
    from skgaifman.cli._source import LoadedSource

    opened = LoadedSource(source, reading, None)
    facts = opened.facts
    for path in examples or ():
        facts |= opened.read_more(path)
    target = Naming(facts, None, reading.encoding).label(relation, "relation")
    X, y = _examples(facts, target, seed)
    learner = ProgramLearner(
        target, background=facts, max_body=max_body, max_time=max_time, random_state=seed
    ).fit(X, y)
    if learner.timed_out_:
        console.note("Time ran out, so this is the best program so far. See --max-time.")
    if not len(learner.program_):
        raise ValueError(
            f"No rule for {relation!r} tells the true examples from the false well enough to pay "
            "for its length. Give more examples, or more facts about their entities."
        )
    proved = learner.predict(X) == 1
    text = (
        f"% Proves {proved[y == 1].sum():,} of the {(y == 1).sum():,} true examples, and "
        f"{proved[y == 0].sum():,} of the {(y == 0).sum():,} false ones.\n{learner.program_}"
    )
    if output:
        with replacing(output) as file:
            file.write(text.encode())
    print(text, end="")


def ask(
    source: Source,
    formula: Annotated[
        str, Argument(help="Like \"exists x: works_at('ada', x) & based_in(x, s1)\".")
    ],
    reading: Reading,
    learning: Learning,
    running: Running,
    showing: Showing,
    top: Top = 10,
    new: Annotated[bool, Option("--new", help="Leave out the answers that are known.")] = False,
    beam: Annotated[int, Option(min=1, help="The most queries to rank for each atom.")] = 32,
) -> None:
    """Answer a formula over known and predicted facts. A ? marks a predicted witness."""
    from skgaifman.cli._output import Output, chance_text
    from skgaifman.cli._source import LoadedSource
    from skgaifman.logic import parse, readable

    parse(formula)
    opened = LoadedSource(source, reading, showing.labels, learning=learning)
    output, asked = Output(showing, opened), readable(formula, opened.naming.labels_by_name())
    from skgaifman._tasks import fact_text, known_answers

    # A mistake in it costs no fit.
    n_known = len(known_answers(opened.facts, parse(asked), beam))
    found = opened.model(learning, running).answer(asked, top, beam=beam, include_known=not new)
    if n_known >= top and not new:
        console.note(f"{n_known:,} answers are known already; --new lists only the others.")

    def shown(witnesses: Any) -> Any:
        if output.format == Format.json:
            return [witness._asdict() for witness in witnesses]
        return " & ".join(
            fact_text(fact, opened.naming.names) + f"? {chance_text(probability)}" * (not known)
            for fact, probability, known in witnesses
        )

    if output.format == Format.table:
        found["known"] = ["yes" if known else "no" for known in found.known]
    output.write(found.assign(witnesses=list(map(shown, found.witnesses))))


def _show_proof(proof: "Proof | None", output: "Output", picture: Path | None) -> None:
    import pandas as pd

    from skgaifman.cli._output import fact_columns

    if proof is None:
        raise ValueError("That fact does not follow. Leave it out to list those that do.")
    names, steps = output.naming.names, list(proof.walk())
    if picture:
        from skgaifman.inspection import ProofDisplay

        ProofDisplay(proof, names=names).save(picture)
    if output.format == Format.table:
        rows = [(claim, why) for _, _, claim, why in proof.lines(names)]
        output.write(pd.DataFrame(rows, columns=["fact", "reason"]))
    else:
        facts = [tuple(None if x is ... else x for x in step.fact) for step, _, _ in steps]
        depths, reasons = [depth for _, depth, _ in steps], [step.reason() for step, _, _ in steps]
        output.write(fact_columns(facts).assign(depth=depths, reason=reasons))


def _examples(facts: "KnowledgeBase", target: Any, seed: int) -> tuple[Any, Any]:
    """Return the tuples of a relation's true and false facts. If none is false, draw some."""
    import numpy as np

    from skgaifman.model_selection import add_negatives

    true, false = (  # sorted, so that the draws do not depend on the order of the file
        sorted(((fact[0], *fact[2:]) for fact in some if fact[1] == target), key=repr)
        for some in (facts, facts.false)
    )
    if false:
        return true + false, np.repeat([1, 0], [len(true), len(false)])
    console.note("No fact is marked false, so unlisted ones count as false. See --false.")
    X, y = add_negatives(
        true, n_negatives=N_DRAWN, hard_share=0, random_state=seed, query=target, background=facts
    )
    # A random entity is mostly of the wrong kind, so a test of kinds alone would fit those rows.
    mixed = np.random.default_rng(seed).permuted(np.tile(X[y == 1], (N_DRAWN, 1)), axis=0)
    rows = list(dict.fromkeys(map(tuple, [*X, *mixed])))
    return rows, np.arange(len(rows)) < y.sum()
