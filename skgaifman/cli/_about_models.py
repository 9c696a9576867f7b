"""The commands about a whole model: fit, evaluate, rules and report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skgaifman.cli._inputs import inputs
from skgaifman.cli._messages import console
from skgaifman.cli._options import (
    Format,
    Known,
    Labels,
    Learning,
    MaxFacts,
    Reading,
    Relations,
    Running,
    Showing,
    Source,
    Test,
    Top,
)


def fit(
    source: Annotated[Path, Argument(help="A file of facts.")],
    reading: Reading,
    learning: Learning,
    running: Running,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: SOURCE's name with .gaifman.")
    ] = None,
) -> None:
    """Learn from facts, and save the model for the other commands."""
    from skgaifman._models import save
    from skgaifman.cli._source import LoadedSource

    opened = LoadedSource(source, reading, learning=learning)
    opened.saved = None  # a model's graph is learned anew
    output = _destination(source, output, ".gaifman")
    model = opened.model(learning, running, validate=True)
    opened.tell_quality(model)
    save(model, output)
    console.note(f"Saved {output}.")


def evaluate(
    source: Source,
    reading: Reading,
    learning: Learning,
    running: Running,
    showing: Showing,
    test: Test = None,
    known: Known = None,
    max_facts: MaxFacts = None,
) -> None:
    """Rank held-out facts, and give the filtered MRR and hits of each relation."""
    from skgaifman._models import as_row
    from skgaifman.cli._output import Output
    from skgaifman.cli._source import LoadedSource, mirrored
    from skgaifman.inspection import own_quality, quality_table
    from skgaifman.model_selection import KBCompletionScorer

    opened = LoadedSource(source, reading, showing.labels, learning=learning)
    output = Output(showing, opened)
    if test is None and opened.saved is not None:
        if reading.graph or (table := own_quality(opened.model(learning, running))) is None:
            raise ValueError(f"{source} has no held-out facts to show. Give a file of test facts.")
        console.note("These facts were held out when the model was fitted.")
    else:
        train, held, truth = opened.split(test, known, learning.seed, learning.keep_twins)
        model = opened.model(learning, running, facts=train)
        scorer = KBCompletionScorer(truth, max_facts=max_facts, query=model.query)
        rows = held if model.query is None else [as_row(model, fact) for fact in held]
        table = quality_table(scorer.ranks(model, rows), mirrored(train, held))
    output.write(table)


def rules(
    source: Source,
    reading: Reading,
    learning: Learning,
    running: Running,
    showing: Showing,
    top: Top = 25,
    relation: Relations = None,
    per_relation: Annotated[
        int, Option(min=0, help="The most rules of one relation; 0 is no cap.")
    ] = 20,
) -> None:
    """List the surest learned rules and their confidences. A .pl file gets them as a program."""
    from skgaifman._tasks import surest_rules
    from skgaifman.cli._output import Output
    from skgaifman.cli._source import LoadedSource
    from skgaifman.logic import readable
    from skgaifman.reasoning import Program

    opened = LoadedSource(source, reading, showing.labels, learning=learning)
    output, relations = Output(showing, opened), opened.naming.relations(relation)
    if not hasattr(model := opened.model(learning, running), "rules"):
        raise ValueError("Only the ranker learns rules. Fit it with --method ranker.")
    table = surest_rules(model.rules(relations, per_relation=per_relation or None), top)
    if showing.output and showing.output.suffix.lower() == ".pl":
        output.write_text(str(Program.from_rules(table)))
        return
    if output.format == Format.table or opened.naming.has_files:
        for part in ("body", "head"):
            table[part] = [readable(formula, opened.naming.names) for formula in table[part]]
    output.write(
        table.drop(columns="relation") if output.format == Format.table else table, labels=False
    )


def report(
    source: Source,
    reading: Reading,
    learning: Learning,
    running: Running,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: SOURCE's name with .html.")
    ] = None,
    top: Top = 30,
    test: Annotated[Path | None, Option(help="Held-out facts to measure the quality on.")] = None,
    labels: Labels = None,
) -> None:
    """Write one HTML page: quality, missing facts, suspect facts and rules."""
    from skgaifman.cli._source import LoadedSource
    from skgaifman.inspection import write_report
    from skgaifman.model_selection import KBCompletionScorer

    opened, output = (
        LoadedSource(source, reading, labels, learning=learning),
        _destination(source, output, ".html"),
    )
    held = test and opened.read_more(test)
    model = opened.model(learning, running, validate=test is None)
    ranks = KBCompletionScorer(opened.facts).ranks(model, held) if held else opened.ranks
    write_report(model, output, ranks=ranks, top=top, names=opened.naming.names, title=source.name)
    console.note(f"Wrote {output}.")


def _destination(source: Path, output: Path | None, ending: str) -> Path:
    from skgaifman.io import STDIN, plain_name

    name = "stdin" if str(source) == STDIN else plain_name(source.absolute()).stem
    inputs.check(output := output or Path(name + ending))
    return output
