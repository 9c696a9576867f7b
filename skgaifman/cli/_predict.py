"""The command predict."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skgaifman.cli._options import Reading, Running, Seed, Showing, Source


class Kind(StrEnum):
    """What a target's values are."""

    auto = "auto"
    classes = "classes"
    numbers = "numbers"


def predict(
    source: Source,
    target: Annotated[
        str,
        Argument(
            help="A column like Track.GenreId, a relation or an attribute; or a column of --rows.",
            show_default=False,
        ),
    ],
    reading: Reading,
    running: Running,
    showing: Showing,
    rows: Annotated[
        Path | None, Option(help="A table of entities, perhaps with dates, and the TARGET.")
    ] = None,
    entity: Annotated[
        list[str] | None,
        Option(help="A column of --rows that holds entities, like buyer or buyer=customers."),
    ] = None,
    time: Annotated[str | None, Option(help="The column of --rows that dates each row.")] = None,
    hide: Annotated[
        list[str] | None, Option(help="A column or relation not to look at. May be repeated.")
    ] = None,
    kind: Annotated[
        Kind, Option(help="auto takes texts, and up to ten whole numbers, for classes.")
    ] = Kind.auto,
    top: Annotated[int | None, Option("--top", "-n", min=1, help="Only the first rows.")] = None,
    seed: Seed = 0,
) -> None:
    """Predict a column where it is empty, for any entities: a class or a number, with a reason."""
    from skgaifman._models import GaifmanClassifier, GaifmanRegressor
    from skgaifman.cli._output import Output
    from skgaifman.cli._predict_results import predicted, validate
    from skgaifman.cli._predict_task import column_task, rows_task
    from skgaifman.cli._source import LoadedSource

    if rows is None and (entity or time):
        raise ValueError(
            "--entity and --time name columns of --rows. Give that file, or drop them."
        )
    opened = LoadedSource(source, reading, showing.labels)
    output = Output(showing, opened)
    given = None if kind == Kind.auto else kind == Kind.classes
    if rows is None:
        task = column_task(opened, target, hide or [], given)
    else:
        task = rows_task(opened, rows, target, entity or [], time, hide or [], given)
    model = (GaifmanClassifier if task.has_classes else GaifmanRegressor)(
        background=opened.facts,
        entities=task.entities,
        time=task.time,
        hide=task.hide,
        n_jobs=running.jobs,
        random_state=seed,
    )
    output.write(predicted(model, task, validate(model, task), top))
