"""The commands about a set of facts: stats, split, select and compare."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skgaifman.cli._inputs import inputs
from skgaifman.cli._messages import console
from skgaifman.cli._options import (
    FactsOnly,
    KeepTwins,
    Known,
    MaxFacts,
    Reading,
    Relations,
    Running,
    Seed,
    Showing,
    Source,
    Test,
)

_SIZE = "A share of the facts, or a number of them."


def stats(
    source: Source,
    reading: Reading,
    showing: Showing,
    test: Annotated[
        Path | None, Option(help="Test facts, to check for overlap and leakage.")
    ] = None,
) -> None:
    """Describe a graph: sizes, leaks, problems, and constraints that it nearly obeys."""
    import pandas as pd

    from skgaifman.cli._output import Output
    from skgaifman.cli._source import LoadedSource
    from skgaifman.inspection import (
        degrees,
        find_problems,
        inverse_leakage,
        relation_table,
        suggest_constraints,
    )

    opened = LoadedSource(source, reading, showing.labels)
    output = Output(showing, opened)
    facts, held = opened.facts, test and opened.read_more(test)
    counts = degrees(facts)
    sizes = {
        "facts": len(facts),
        "entities": len(counts),
        "relations": len(facts.relations),
        "repeated rows": opened.n_repeats,
        "entities in one fact": (counts == 1).sum(),
        "median degree": counts.quantile(0.5, "lower"),
        "99th percentile degree": counts.quantile(0.99, "lower"),
        "greatest degree": counts.max(),
    }
    if held:
        sizes["test facts"] = len(held)
        sizes["test facts in train"] = len(facts) + len(held) - len(facts | held)
        sizes["test entities not in train"] = len(set(held.entities) - set(facts.entities))
    output.write_parts(
        {
            "sizes": pd.DataFrame(
                {"measure": list(sizes), "value": list(map(int, sizes.values()))}
            ),
            "relations": relation_table(facts),
            "leakage": inverse_leakage(facts, held),
            "problems": find_problems(facts, names=opened.naming.names).drop(columns="cases"),
            "constraints": (suggested := suggest_constraints(facts)),
        }
    )
    if len(suggested):
        console.note(
            "The data nearly obeys the constraints of the last table. Declare those that must "
            "hold with --functional RELATION or --exclusive RELATION,OTHER, and audit lists the "
            "exceptions."
        )


def split(
    source: Source,
    folder: Annotated[Path, Argument(help="Where train, valid and test are written.")],
    reading: Reading,
    valid_size: Annotated[float, Option(min=0, help=_SIZE)] = 0.1,
    test_size: Annotated[float, Option(min=0, help=_SIZE)] = 0.1,
    relation: Relations = None,
    keep_entities: Annotated[bool, Option(help="Leave a fact of every entity in train.")] = True,
    keep_twins: KeepTwins = True,
    seed: Seed = 0,
    facts_only: FactsOnly = False,
    by_time: Annotated[
        bool | None, Option(help="Hold out the latest facts. Default: if they have dates.")
    ] = None,
) -> None:
    """Split facts into train, valid and test: by time if they have dates, or else at random."""
    from skgaifman._graph import without_false
    from skgaifman._utils.files import is_read_from
    from skgaifman.cli._write_back import editing
    from skgaifman.model_selection import train_valid_test_split

    valid_size, test_size = (
        int(n) if n >= 1 and n.is_integer() else n for n in (valid_size, test_size)
    )
    with editing(source, reading, facts_only, in_parts=True) as edited:
        paths = [folder / f"{name}{edited.ending()}" for name in ("train", "valid", "test")]
        for path in paths:
            if any(is_read_from(path, read) for read in inputs.paths):
                raise ValueError(f"The split would overwrite {path}. Give another folder.")
        train, *held = train_valid_test_split(
            edited.opened.facts,
            valid_size=valid_size,
            test_size=test_size,
            by_time="auto" if by_time is None else by_time,
            relations=edited.opened.naming.relations(relation),
            keep_entities=keep_entities,
            keep_twins=keep_twins,
            random_state=seed,
        )
        files = dict(zip(paths, [train, *map(without_false, held)], strict=True))
        edited.write(files)
    console.note(
        "Wrote " + ", ".join(f"{len(part):,} facts to {path}" for path, part in files.items()) + "."
    )


def select(
    source: Source,
    formula: Annotated[str, Argument(help="Like 'exists x: born_in(s1, x) & city_in(x, s2)'.")],
    reading: Reading,
    showing: Showing,
) -> None:
    """List the tuples s1..sn of which a formula is true."""
    import pandas as pd

    from skgaifman._graph import graph_of, select
    from skgaifman.cli._output import Output
    from skgaifman.cli._source import LoadedSource
    from skgaifman.logic import parse, readable

    n_places = len(parse(formula).free_variables)
    opened = LoadedSource(source, reading, showing.labels)
    output = Output(showing, opened)
    asked = parse(readable(formula, opened.naming.labels_by_name()))
    answers = opened.facts.entities[select(graph_of(opened.facts), asked)]
    titles = [f"s{n + 1}" for n in range(n_places)]
    output.write(
        pd.DataFrame(answers, columns=titles, dtype=object)
        if titles
        else pd.DataFrame({"holds": [str(len(answers) > 0)]})
    )


def compare(
    source: Source,
    reading: Reading,
    running: Running,
    showing: Showing,
    test: Test = None,
    method: Annotated[
        list[str] | None,
        Option("--method", "-m", help="Like ranker,paper,pra,complex. May be repeated."),
    ] = None,
    known: Known = None,
    max_facts: MaxFacts = 2000,
    seed: Seed = 0,
) -> None:
    """Fit the ranker, the paper's model and baselines on one split; give their quality and time."""
    from skgaifman import baselines
    from skgaifman.cli._output import Output
    from skgaifman.cli._source import LoadedSource

    opened = LoadedSource(source, reading, showing.labels)
    output = Output(showing, opened)
    train, held, truth = opened.split(test, known, seed)
    names = [name.strip() for some in method for name in some.split(",")] if method else None
    shown = sys.stderr.isatty() and not running.quiet
    table = baselines.compare(
        train,
        held,
        names,
        known_facts=truth,
        max_facts=max_facts,
        n_jobs=running.jobs,
        random_state=seed,
        verbose=shown,
    )
    output.write(table.sort_values("mrr", ascending=False, kind="stable"))
