"""The curator's commands: review, apply and score."""

import sys
from collections import Counter
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from skgaifman.cli._inputs import inputs
from skgaifman.cli._messages import console, inert
from skgaifman.cli._options import (
    Annotate,
    At,
    FactsOnly,
    Labels,
    Learning,
    Reading,
    Relations,
    Running,
    Showing,
    Source,
)

if TYPE_CHECKING:
    from skgaifman._graph import KnowledgeBase
    from skgaifman._tasks import PairReview, Question, Review
    from skgaifman.io import DecisionLog

_KEYS = {"accept": "a", "reject": "r", "skip": "s", "undo": "u", "quit": "q", "yes": "y", "no": "n"}
_VERDICTS = {"a": True, "y": True, "r": False, "n": False, "s": None}
_DONE = {True: "accepted", False: "rejected", None: "skipped"}
#: By a question's status: what is asked, and what the answers do.
_PROMPTS = {
    "missing": ("Missing?", "[a]ccept [r]eject"),
    "duplicate": ("The same?", "[a]ccept: merge into the first  [r]eject: keep apart "),
}
_OF_SUSPECT = "Wrong?", "[a]ccept: keep it  [r]eject: remove it "
#: Of each entity of a pair, so many characters of its description and so many facts are shown.
MAX_DESCRIBED, N_FACTS = 240, 3
#: An audit of more facts would keep the reviewer waiting for minutes.
MAX_AUDITED = 30_000


class Asked(StrEnum):
    """What a review asks about."""

    duplicates = "duplicates"
    proposals = "proposals"
    suspects = "suspects"


def review(
    source: Source,
    reading: Reading,
    learning: Learning,
    running: Running,
    only: Annotated[
        Asked | None, Option(help="Default: the likely duplicates, then mostly proposals.")
    ] = None,
    relation: Relations = None,
    min_probability: Annotated[
        float, Option(min=0, max=1, help="Ask about no less likely proposal or pair.")
    ] = 0.01,
    labels: Labels = None,
) -> None:
    """Judge duplicates, proposals and suspects one at a time. Verdicts go to --decisions."""
    from skgaifman._models import as_row, relation_codes, scorer_of
    from skgaifman._tasks import LIKELY, PairReview, Review
    from skgaifman.cli._source import LoadedSource
    from skgaifman.io import STDIN, DecisionLog

    if (path := reading.decisions) is None:
        raise ValueError("The verdicts need a file. Give --decisions decisions.csv.")
    if STDIN in map(str, inputs.paths):
        raise ValueError("The answers come from stdin, so no input can. Give a file.")
    inputs.paths.remove(path)
    inputs.check(path)

    def load() -> LoadedSource:
        own = replace(reading, decisions=path if path.expanduser().exists() else None)
        return LoadedSource(source, own, labels, learning=learning)

    opened = load()
    relations = opened.naming.relations(relation)
    log = DecisionLog(path, reading.encoding, max(opened.facts.arities.values()))

    def of_facts() -> Review[Any]:
        own, asked = load() if log.has_grown else opened, only  # a merge changes what is learned
        model = own.model(learning, running)
        own.tell_quality(model)
        if asked is None and len(own.facts) > MAX_AUDITED:
            console.note("The graph is large, so its audit is left out. See --only suspects.")
            asked = Asked.proposals
        return Review(
            model.set_params(verbose=False),
            scorer_of,
            lambda model, fact, is_true: model.with_feedback([as_row(model, fact)], [int(is_true)]),
            relation_codes(model, relations) if relations else None,
            proposals=asked != Asked.suspects,
            suspects=asked != Asked.proposals,
            min_probability=min_probability,
            names=own.naming.names,
        )

    queue: Review[Any] | PairReview
    if only == Asked.duplicates:
        queue = PairReview(opened.facts, min_probability, opened.naming.names, None)
    elif only is None and not relations:
        least = max(min_probability, LIKELY)
        queue = PairReview(opened.facts, least, opened.naming.names, of_facts)
    else:
        queue = of_facts()
    counts = Counter(_converse(queue, log, opened.facts))
    _say("\n" + ", ".join(f"{counts[v]:,} {word}" for v, word in _DONE.items()) + ".")
    _say(f"The verdicts are in {path}. skgaifman apply writes the graph with them.")


def _converse(
    queue: "Review | PairReview", log: "DecisionLog", facts: "KnowledgeBase"
) -> list[bool | None]:
    """Ask until the questions or the answers end; return the verdicts."""
    from skgaifman.cli._keys import keys
    from skgaifman.io import ACCEPT, REJECT

    question = queue.next()
    with keys(_KEYS) as pressed:
        while question is not None or queue.verdicts:
            _show(question, len(queue.verdicts) + 1, queue.names, facts)
            allowed = "uq" + "".join(_VERDICTS) * (question is not None)
            key = next((key for key in pressed if key in allowed), "q")
            if key == "q":
                _say("quit")
                return queue.verdicts
            if key == "u":
                was_written = any(verdict is not None for verdict in queue.verdicts[-1:])
                if (undone := queue.undo()) and was_written:
                    log.undo(undone.fact)
                _say("undone" if undone else f"nothing to undo; older verdicts are in {log.path}")
            elif question is not None:
                if (verdict := _VERDICTS[key]) is not None:
                    log.add(question.fact, ACCEPT if verdict else REJECT, *question[1:3])
                _say(_DONE[verdict])
                queue.answer(question, verdict)
            question = queue.next()
    _say("There is nothing to ask. See --min-probability and --only.")
    return []


def _show(question: "Question | None", number: int, names: Any, facts: "KnowledgeBase") -> None:
    import textwrap
    from shutil import get_terminal_size

    from skgaifman._tasks import fact_text
    from skgaifman.cli._output import chance_text

    if question is None:
        _say("\nNothing is left to ask.\n[u]ndo [q]uit > ", end="")
        return
    asked, answers = _PROMPTS.get(question.status, _OF_SUSPECT)
    _say(f"\n{number}. {asked}  {inert(fact_text(question.fact, names))}")
    state = "" if question.status in _PROMPTS else f"It is in the graph ({question.status}). "
    texts = [f"{state}Probability {chance_text(question.probability)}", question.reason]
    if question.status == "duplicate":
        texts += [_about(entity, facts, names) for entity in question.fact[::2]]
    width = get_terminal_size().columns - 1 if sys.stdout.isatty() else sys.maxsize
    for text in texts:
        _say(
            textwrap.fill(
                inert(text), max(width, 20), initial_indent="   ", subsequent_indent="   "
            )
        )
    _say(f"{answers} [s]kip [u]ndo [q]uit > ", end="")


def _about(entity: Any, facts: "KnowledgeBase", names: Any) -> str:
    """Say what an entity is: its types, the start of its text, and a few of its facts."""
    from skgaifman._graph import table_of
    from skgaifman._tasks import fact_text

    table = table_of(facts)
    text, name = table.annotations.texts.items().get(entity, ("", ""))
    is_own = (table.arguments == table.entities.encode([entity])).any(axis=1) & (
        entity in table.entities
    )
    # An undirected link is shown once.
    own = [*{frozenset(fact): fact for fact in table.to_facts(is_own.nonzero()[0])}.values()]
    parts = [
        ", ".join(str(names.get(kind, kind)) for kind in facts.types.get(entity, ())),
        " ".join(text.removeprefix(name).lstrip(", ").split())[:MAX_DESCRIBED],
        ", ".join(fact_text(fact, names) for fact in own[:N_FACTS]) or "no fact",
        f"{len(own) - N_FACTS:,} more" * (len(own) > N_FACTS),
    ]
    return f"{names.get(entity, entity)}: {'; '.join(filter(None, parts))}"


def _say(text: str, end: str = "\n") -> None:
    from skgaifman.cli._output import print_text

    print_text("\n".join(map(inert, text.split("\n"))) + end, sys.stdout.encoding)


def apply(
    source: Source,
    output: Annotated[
        Path,
        Option("--output", "-o", help="A copy, such as new.csv; or a script: .sql, .ru, .cypher."),
    ],
    reading: Reading,
    annotate: Annotate = False,
    keep_rejected: Annotated[
        bool, Option("--keep-rejected", help="Write the rejected facts too, marked as false.")
    ] = False,
    facts_only: FactsOnly = False,
) -> None:
    """Write the verdicts of --decisions back: as an edited copy, or as the changes alone."""
    from skgaifman.cli._write_back import write_back

    if not (reading.decisions or reading.add):
        raise ValueError("There is nothing to apply. Give --decisions FILE.")
    write_back(source, output, reading, annotate, keep_rejected, facts_only)


def score(
    source: Source,
    facts: Annotated[Path, Argument(help="The facts to score, known or not.")],
    reading: Reading,
    learning: Learning,
    running: Running,
    showing: Showing,
    annotate: Annotate = False,
    at: At = None,
) -> None:
    """Give each row of a file its probability and reason. A dated row sees only its past."""
    import numpy as np

    from skgaifman._graph import as_table
    from skgaifman._models import scorers_by_date
    from skgaifman._tasks import summaries
    from skgaifman._utils.times import time_text
    from skgaifman.cli._facts import read_listed
    from skgaifman.cli._output import Output, fact_columns
    from skgaifman.cli._source import LoadedSource

    opened = LoadedSource(source, reading, showing.labels, learning=learning)
    output = Output(showing, opened, of_facts=True, annotate=annotate)
    listed = read_listed(facts, reading)
    listed = listed.concatenate(false) if (false := listed.annotations.false) else listed
    rows = opened.naming.resolved(listed.to_facts(), facts)
    table, found = replace(as_table(rows), dates=listed.dates), fact_columns(rows)
    if table.dates and opened.facts.times is not None:
        found["time"] = [time_text(time, table.dates.is_calendar) for time in table.dates.starts]
    chances, (known, reasons) = np.empty(len(rows)), np.empty((2, len(rows)), dtype=object)
    model = (
        opened.model(learning, running)
        if "time" in found
        else opened.model_at(at, learning, running)
    )
    for scorer, some in scorers_by_date(model, table, at):
        coded = scorer.graph.encode(table).take(some)
        chances[some] = scorer.probabilities(coded)
        known[some] = np.where(scorer.graph.holds(coded), "yes", "no")
        reasons[some] = summaries(scorer, coded, opened.naming.names)
    output.write(found.assign(probability=chances, known=known, reason=reasons))
