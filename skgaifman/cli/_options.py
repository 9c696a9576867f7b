"""Arguments and groups of options that several commands share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skgaifman.cli._messages import console

#: Seconds to wait for a Dask scheduler, and for its first worker.
PATIENCE = 15

Source = Annotated[
    Path,
    Argument(
        help="A file of facts, a database, - for stdin, or a saved model.", show_default=False
    ),
]
Test = Annotated[
    Path | None, Argument(help="Held-out facts. Without them, a tenth of SOURCE is held out.")
]
Top = Annotated[int, Option("--top", "-n", min=1, help="How many rows.")]
Relations = Annotated[
    list[str] | None, Option("--relation", "-r", help="Only this relation. May be repeated.")
]
MaxFacts = Annotated[int | None, Option(min=1, help="Rank only a sample of so many test facts.")]
Known = Annotated[
    list[Path] | None, Option(help="More true facts, such as a validation set, to filter ranks by.")
]
At = Annotated[
    str | None,
    Option(help="For dated facts: use only those before this date. Default: after the last one."),
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
KeepTwins = Annotated[
    bool, Option(help="Hold out a fact that is stored in both directions together with its twin.")
]

FactsOnly = Annotated[
    bool, Option("--facts-only", help="Write the facts alone, whatever else the source holds.")
]
Annotate = Annotated[
    bool, Option("--annotate", help="In RDF, also state each fact's probability and reason.")
]
Labels = Annotated[list[Path] | None, Option(help="Rows of a label and its readable name.")]

_reading = partial(Option, rich_help_panel="Reading facts")
_learning = partial(Option, rich_help_panel="Learning from facts")
_running = partial(Option, rich_help_panel="Running")
_showing = partial(Option, rich_help_panel="Output")


class Format(StrEnum):
    """How rows are written."""

    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"
    nt = "nt"
    ttl = "ttl"


class Tune(StrEnum):
    """Whether the shipped weights are trained on."""

    auto = "auto"
    yes = "yes"
    no = "no"


class Method(StrEnum):
    """Which predictor is fitted."""

    ranker = "ranker"
    classifier = "classifier"


@dataclass
class Reading:
    """How files of facts are read."""

    sep: Annotated[
        str | None, _reading(help="The separator, if it is no tab, comma, semicolon, bar or space.")
    ] = None
    columns: Annotated[
        str | None,
        _reading(
            help="What each column is, like -,head,relation,tail,confidence; or their titles."
        ),
    ] = None
    relation_first: Annotated[
        bool, _reading("--relation-first", help="Each row is a relation and then its arguments.")
    ] = False
    as_relation: Annotated[
        str | None, _reading(help="The relation of all rows, if no column has it.")
    ] = None
    encoding: Annotated[str, _reading(help="Of text files.")] = "utf-8-sig"
    types: Annotated[Path | None, _reading(help="Rows of entity and type.")] = None
    attributes: Annotated[Path | None, _reading(help="Rows of entity, attribute and number.")] = (
        None
    )
    keep_text: Annotated[
        bool, _reading("--keep-text", help="Keep RDF's names and descriptions as facts.")
    ] = False
    nodes: Annotated[
        list[Path] | None,
        _reading(help="A table of entities with their types, texts and numbers. May be repeated."),
    ] = None
    texts: Annotated[Path | None, _reading(help="Rows of entity and name or description.")] = None
    false: Annotated[
        Path | None, _reading(help="Facts known to be untrue, never to be proposed.")
    ] = None
    sheet: Annotated[str | None, _reading(help="A workbook's sheet, by name or number.")] = None
    tables: Annotated[
        str | None, _reading(help="A database's tables to read, like Album,Track.")
    ] = None
    key: Annotated[
        list[str] | None,
        _reading(help="A database's key, like orders.buyer=customers or customers=email."),
    ] = None
    dated_by: Annotated[
        list[str] | None, _reading(help="The column that dates a table, like orders=paid_at.")
    ] = None
    decisions: Annotated[
        Path | None, _reading(help="Verdicts: from review, or a list with a verdict column.")
    ] = None
    add: Annotated[list[Path] | None, _reading(help="More facts. May be repeated.")] = None
    graph: Annotated[
        Path | None, _reading(help="Ask a saved model about these facts, in place of its own.")
    ] = None


@dataclass
class Learning:
    """How a model is fitted."""

    method: Annotated[Method, _learning(help="The classifier is the paper's model.")] = (
        Method.ranker
    )
    feature: Annotated[
        list[str] | None, _learning(help="A formula for the classifier. May be repeated.")
    ] = None
    functional: Annotated[
        list[str] | None, _learning(help="A relation that has one value for each head.")
    ] = None
    place_types: Annotated[
        list[str] | None,
        _learning(help="The types of a relation's places, like born_in=person,city."),
    ] = None
    missing_share: Annotated[
        float | None, _learning(help="The share of true facts that are missing, if you know it.")
    ] = None
    tune: Annotated[
        Tune, _learning(help="Train the shipped weights on this graph; auto does where that pays.")
    ] = Tune.auto
    keep_twins: KeepTwins = True
    seed: Seed = 0
    exclusive: Annotated[
        list[str] | None,
        _learning(help="Relations that never hold of one pair, like treats,worsens."),
    ] = None
    asymmetric: Annotated[
        list[str] | None, _learning(help="A relation that never holds in both directions.")
    ] = None
    encoder: Annotated[
        str | None,
        _learning(
            help="Also read meaning, with a sentence model: its name, its folder, or default."
        ),
    ] = None
    no_text: Annotated[bool, _learning("--no-text", help="Read no names or descriptions.")] = False
    program: Annotated[
        Path | None, _learning(help="Rules that are certain, in Prolog's syntax.")
    ] = None
    ontology: Annotated[Path | None, _learning(help="RDFS and OWL axioms, in an RDF file.")] = None


@dataclass
class Running:
    """Where the work is done."""

    jobs: Annotated[int, _running("--jobs", "-j", help="Threads; -1 is all cores.")] = -1
    scheduler: Annotated[
        str | None, _running(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None

    @property
    def quiet(self) -> bool:
        """Whether progress is kept back."""
        return console.is_quiet

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Apply these options while a command runs."""
        if not self.jobs:
            raise ValueError("--jobs is 0. Give a number of threads, or -1 for all cores.")
        with _cluster(self.scheduler):
            yield


@dataclass
class Telling:
    """What is said on stderr. Every command has these options."""

    quiet: Annotated[
        bool, _running("--quiet", "-q", help="No notes and no progress on stderr.")
    ] = False

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Apply these options while a command runs."""
        logger = logging.getLogger("skgaifman")
        console.is_quiet = logger.disabled = self.quiet
        try:
            yield
        finally:
            console.is_quiet = logger.disabled = False


@dataclass
class Showing:
    """How a table is written."""

    format: Annotated[
        Format | None,
        _showing(
            "--format", "-f", help="Default: by --output's ending, or table. nt and ttl are RDF."
        ),
    ] = None
    output: Annotated[Path | None, _showing("--output", "-o", help="Write to this file.")] = None
    labels: Annotated[
        list[Path] | None, _showing(help="Rows of a label and its readable name. May be repeated.")
    ] = None


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(
            '--scheduler needs Dask. Run pip install distributed, or install the extra ".[dask]".'
        ) from None
    from joblib import parallel_config

    try:
        client = Client(address, timeout=PATIENCE)
    except OSError:
        raise OSError(
            f"No Dask scheduler answers at {address}. Start one, or check the address."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError:
            raise OSError(
                f"The scheduler has no worker. Start one with: dask worker {address}"
            ) from None
        with parallel_config(backend="dask"):
            yield
