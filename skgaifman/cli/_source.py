"""A command's SOURCE: facts, and a model that is loaded or else fitted on them."""

import codecs
import csv
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skgaifman._graph import (
    Constraints,
    Graph,
    KnowledgeBase,
    Table,
    as_table,
    find_twins,
    merged,
    table_of,
    with_twin_verdicts,
    with_verdicts,
)
from skgaifman._models import GaifmanClassifier, GaifmanRanker, is_model_file, load, told
from skgaifman._utils.types import Fact, Flags, Label
from skgaifman.cli._facts import (
    SourceFacts,
    read_beside,
    read_source,
    with_false,
    with_side_files,
)
from skgaifman.cli._messages import console
from skgaifman.cli._naming import Naming
from skgaifman.cli._options import Learning, Method, Reading, Running, Tune
from skgaifman.cli._programs import located, read_ontology, read_rules
from skgaifman.cli._verdicts import read_verdicts
from skgaifman.evidence import SentenceEncoder
from skgaifman.inspection import trust_notes
from skgaifman.io import STDIN, format_of, is_judged, prefixes_of, read_decisions
from skgaifman.model_selection import KBCompletionScorer, spare_rows, train_valid_test_split
from skgaifman.reasoning import Program, vocabulary_of

#: Held-out facts whose ranks tell how far to trust a classifier.
N_VALIDATION = 200
#: A relation gives another away if it repeats this share of its facts.
MIRROR_SHARE = 0.5


class LoadedSource:
    """A file of facts, or a saved model."""

    def __init__(
        self,
        path: Path,
        reading: Reading,
        labels: list[Path] | None = None,
        learning: Learning | None = None,
    ) -> None:
        try:
            codecs.lookup(reading.encoding)
        except LookupError:
            raise ValueError(
                f"Unknown encoding {reading.encoding!r}. Try utf-8, utf-16 or cp1252."
            ) from None
        self.path, self.reading, self.n_repeats, self.format = path, reading, 0, ""
        self.saved: Any = None
        self.ranks: pd.DataFrame | None = None  # of held-out facts
        self.graph_path, self._label_files = reading.graph or path, labels or []
        self._open(path)
        if reading.graph and self.saved is None:
            raise ValueError(f"--graph is for a saved model. Run skgaifman fit {path} first.")
        if reading.graph:
            self.facts, self.n_repeats, self.format = read_source(reading.graph, reading)
        self.as_read = self.facts
        self.added: dict[Path, SourceFacts] = {}
        for more in reading.add or ():
            self._add(more)
        self.undecided = self.facts
        self.naming = Naming(self.facts, labels, reading.encoding, self.saved)
        if reading.false:
            self.facts = with_false(self.facts, reading, self.naming)
        #: The probability and the reason that each verdict's row gives.
        self.notes: dict[Fact, tuple[float, str]] = {}
        self._verdicts: tuple[KnowledgeBase, Table, Flags] | None = None
        #: For each entity that the verdicts merge away, the one that stays.
        self.merges: dict[Label, Label] = {}
        if reading.decisions:
            self._decide(reading.decisions, learning is None or learning.keep_twins)
        self._program = None
        if learning and (learning.program or learning.ontology):
            self._program = self.read_program(learning.program, learning.ontology)
        if self.saved is not None and self.facts is not self.saved.graph_:
            self.saved = self._told(self.saved).with_facts(self.facts)

    def _open(self, path: Path) -> None:
        r = self.reading
        if str(path) == STDIN or path.is_dir() or not is_model_file(path):
            self.facts, self.n_repeats, self.format = read_source(path, r)
        elif isinstance(loaded := load(path), KnowledgeBase):
            self.facts = with_side_files(loaded, r)
        elif not hasattr(loaded, "complete") or not hasattr(loaded, "graph_"):
            raise ValueError(
                f"{path} holds no fitted ranker or classifier. Open it with skgaifman.load."
            )
        elif (r.types or r.attributes or r.nodes or r.texts) and not r.graph:
            raise ValueError(
                f"{path} is fitted already. Give --nodes, --types, --attributes and --texts to fit."
            )
        else:
            self.saved, self.facts = loaded, loaded.graph_

    def _add(self, path: Path) -> None:
        if is_judged(path, self.reading.encoding):
            self.added[path] = SourceFacts(self._read_judged(path), 0, "judged")
        else:
            self.added[path] = read_beside(path, self.reading, self.facts)
        n_before, more = len(self.facts), self.added[path].facts
        if denied := [fact for fact in more.false if fact in self.facts]:
            raise ValueError(
                f"{path} says that {denied[0]!r:.160} is false, but the graph has it. To remove "
                "it, give a verdict on it to --decisions."
            )
        self.facts |= more
        false = f", and {len(more.false):,} false ones" if len(more.false) else ""
        console.note(f"Added {len(self.facts) - n_before:,} facts from {path}{false}.")

    def _read_judged(self, path: Path) -> KnowledgeBase:
        """Read a list in which a row is as sure as its verdict, or else as its probability."""
        rows = read_decisions(path, self.reading.encoding, unjudged=True)
        naming = Naming(self.facts, self._label_files, self.reading.encoding, self.saved)
        last = dict(zip(naming.resolved([row.cells for row in rows], path), rows, strict=True))
        sure = {f: r.probability if r.verdict is None else 1 for f, r in last.items()}
        false = [fact for fact, row in last.items() if row.verdict is False]
        true = [f for f, row in last.items() if row.verdict is not False and 0 <= sure[f] <= 1]
        if n_open := len(last) - len(true) - len(false):
            console.note(f"Left aside {n_open:,} row(s) of {path} with no verdict or probability.")
        if not true:
            raise ValueError(f"{path} has no fact to add. Give its verdicts to --decisions.")
        chances = [sure[fact] for fact in true]
        return KnowledgeBase(true, confidence=chances if min(chances) < 1 else None, false=false)

    def _decide(self, path: Path, keep_twins: bool) -> None:
        self.merges, verdicts = read_verdicts(path, self.reading.encoding, self.naming, self.facts)
        self.facts, former = merged(self.facts, self.merges), self.naming
        if verdicts:
            rows = as_table(list(verdicts), name=str(path))
            is_true = np.array([row.verdict for row in verdicts.values()])
            twins = find_twins(table := table_of(self.facts), mine=keep_twins)
            rows, is_true = with_twin_verdicts(Graph(table, None, twins), rows, is_true)
            if n_twins := len(rows) - len(verdicts):
                console.note(f"The verdicts also hold for {n_twins:,} twin(s) of their facts.")
            self._verdicts, before = (self.facts, rows, is_true), self.facts
            self.notes = {fact: (row.probability, row.reason) for fact, row in verdicts.items()}
            self.facts = with_verdicts(before, rows, is_true)
            if not len(self.facts):
                raise ValueError(f"{path} rejects every fact of the graph.")
        self.naming = Naming(self.facts, self._label_files, self.reading.encoding, self.saved)
        self.naming.remember(former, self.merges)

    def _told(self, model: Any) -> Any:
        """Let a model know which of its facts, true and false, are verdicts."""
        return model if self._verdicts is None else told(model, *self._verdicts)

    def prefixes(self) -> dict[str, str]:
        """Return the prefixes of the source and of ``--labels``, where those are RDF."""
        paths = [path for path in self._label_files if format_of(path) == "rdf"]
        paths += [self.graph_path] * (self.format == "rdf")
        return {k: v for path in paths for k, v in prefixes_of(path).items()}

    def read_program(self, rules: Path | None, ontology: Path | None) -> Program:
        """Read ``--program`` and ``--ontology`` as one program, whose labels can then be named."""

        def name_also(program: Program) -> Program:
            arities, named = self.facts.arities, vocabulary_of(program, self.facts.entities[0])
            named = [fact for fact in named if arities.get(fact[1]) in (None, len(fact) - 1)]
            self.naming = Naming(self.facts | named, self._label_files, self.reading.encoding)
            return program

        if rules is None and ontology is None:
            raise ValueError(
                "There are no rules. Give --program rules.pl or --ontology schema.ttl."
            )
        axioms = name_also(read_ontology(ontology, self.facts)) if ontology else Program("")
        if rules is None:
            return axioms
        labels = self.naming.labels_by_name()
        return name_also(read_rules(rules, self.reading.encoding, labels, axioms))

    def read_more(self, path: Path) -> KnowledgeBase:
        """Read another file as the source was read, without the text that that left aside."""
        return merged(read_beside(path, self.reading, self.facts).facts, self.merges)

    def split(
        self, test: Path | None, known: list[Path] | None, seed: int, keep_twins: bool = True
    ) -> tuple[KnowledgeBase, KnowledgeBase, KnowledgeBase]:
        """Return the facts to learn from, those to rank, and all that are true."""
        if test is None:
            train, _, held = train_valid_test_split(
                self.facts,
                valid_size=0,
                keep_entities=False,
                keep_twins=keep_twins,
                random_state=seed,
            )
        else:
            train, held = self.facts, self.read_more(test)
        truth = self.facts | held
        for path in known or ():
            truth |= self.read_more(path)
        is_new = ~table_of(held).find_in(table_of(train))
        if held.times is not None and train.times is not None:  # a fact may recur
            keys = table_of(held).concatenate(table_of(train)).dated_keys()
            is_new = ~np.isin(keys[: len(held)], keys[len(held) :])
        if not is_new.all():
            if not is_new.any():
                raise ValueError(
                    f"All facts of {test} are in {self.graph_path}, so none is a test."
                )
            console.note(f"Left out {(~is_new).sum():,} test fact(s) that are training facts too.")
            held = held[is_new]
        if n_given := len(mirrored(train, held)):
            console.note(
                f"{n_given / len(held):.0%} of the test facts have their twin, the same fact "
                "stored another way, among the training facts. That gives them away."
            )
        if n_new := len(set(held.entities) - set(train.entities)):
            console.note(
                f"{n_new:,} entities of the test facts are in no training fact. "
                "Their facts are ranked all the same."
            )
        return train, held, truth

    def model(
        self,
        learning: Learning,
        running: Running,
        *,
        validate: bool = False,
        facts: KnowledgeBase | None = None,
    ) -> Any:
        """Return the saved model, or fit one on the facts or on some of them."""
        shared: dict[str, Any] = {
            "n_jobs": running.jobs,
            "verbose": sys.stderr.isatty() and not running.quiet,
        }
        if self.saved is not None:
            for name in (
                f.name for f in fields(learning) if getattr(learning, f.name) != f.default
            ):
                raise ValueError(
                    f"{self.path} is fitted already. Give --{name.replace('_', '-')} to fit."
                )
            return self.saved.set_params(**shared)
        facts, n = self.facts if facts is None else facts, validate * N_VALIDATION
        shared |= {"constraints": self._constraints(learning), "random_state": learning.seed}
        console.note(f"Learning from {len(facts):,} facts.")
        if learning.method == Method.classifier:
            return self._told(self._fit_classifier(facts, learning, n, shared))
        if learning.feature:
            raise ValueError(
                "The ranker learns its own formulas. Use --feature with --method classifier."
            )
        missing = "auto" if learning.missing_share is None else learning.missing_share
        tune = {Tune.yes: True, Tune.no: False}.get(learning.tune, "auto")
        shared |= {"tune": tune, "keep_twins": learning.keep_twins, "missing_share": missing}
        model = GaifmanRanker(text=_text(learning), program=self._program, **shared)
        with located(learning.program):
            model.fit(facts)
        if model.tuned_:
            console.note("Using weights tuned to this graph.")
        else:
            console.note(
                "Using the shipped weights" + (": tuning gained nothing." if tune is True else ".")
            )
        return self._told(model)

    def model_at(
        self, at: str | None, learning: Learning, running: Running, *, validate: bool = False
    ) -> Any:
        """Return `model`, fitted on what came before ``--at``, and say what it forecasts."""
        if at is not None and self.facts.times is None:
            raise ValueError(f"--at is for dated facts, and {self.graph_path} has no dates.")
        facts = self.facts if at is None else self.facts.before(at)
        if not len(facts):
            raise ValueError(f"No fact is dated before {at}. Give a later --at.")
        model = self.model(learning, running, validate=validate, facts=facts)
        if step := getattr(model, "step_", None):
            length = f"one {step}" if step.isalpha() else f"a step of {step}"
            console.note(
                f"The dated relations are forecast for {length} from {at or model.next_time_}."
            )
        return model

    def tell_quality(self, model: Any) -> None:
        """Say how far to trust a model."""
        if self.saved is not None and self.reading.graph:
            console.note(
                f"The model's quality was measured on its own graph, not on {self.graph_path}."
            )
            return
        if self.ranks is None and not hasattr(model, "relation_quality_"):
            console.note("No facts were held out, so the model's quality is not known.")
        elif self.ranks is not None:
            ranks = self.ranks["rank"]
            console.note(
                f"Held-out quality, on {self.ranks.fact.nunique():,} facts: the right entity comes "
                f"first {(ranks <= 1).mean():.0%} of the time, and in the top ten "
                f"{(ranks <= 10).mean():.0%} (MRR {(1 / ranks).mean():.2f})."
            )
        for note in trust_notes(model, self.naming.names):
            console.note(note)

    def _fit_classifier(
        self, facts: KnowledgeBase, learning: Learning, n: int, shared: dict[str, Any]
    ) -> Any:
        for name in ("missing_share", "tune", "encoder", "program", "ontology"):
            if getattr(learning, name) != getattr(Learning, name):
                raise ValueError(
                    f"--{name.replace('_', '-')} is for the ranker. Drop it, or --method."
                )
        features = ["auto", *(learning.feature or ())]
        model = GaifmanClassifier(features=features, **shared)
        order = np.random.default_rng(learning.seed).permutation(table_of(facts).first_rows())
        held = order[spare_rows(table_of(facts), order)][: min(n, len(facts) // 10)]
        if (dates := table_of(facts).dates) is not None and len(held):
            starts = dates.starts  # a random hold-out would show the future
            since = np.sort(starts)[-len(held)]
            held = np.flatnonzero(starts >= since) if since > starts.min() else held[:0]
        model.fit(facts[np.delete(np.arange(len(facts)), held)])
        if len(held):
            self.ranks = KBCompletionScorer(facts).ranks(model, facts[held])
        return model.with_facts(facts)

    def _constraints(self, learning: Learning) -> Constraints | None:
        types = {}
        for text in learning.place_types or ():
            relation, is_whole, names = text.rpartition("=")
            if not is_whole:
                raise ValueError(f"--place-types is {text!r}. Write it like born_in=person,city.")
            listed = [name.strip() for name in names.split(",")]
            places = [
                None if name in ("", "-") else self.naming.label(name, "type") for name in listed
            ]
            types[self.naming.label(relation, "relation")] = places
        functional = self.naming.relations(learning.functional) or []
        exclusive = [self._exclusive(text) for text in learning.exclusive or ()]
        asymmetric = self.naming.relations(learning.asymmetric) or []
        return Constraints(types, functional, exclusive, asymmetric) or None

    def _exclusive(self, text: str) -> tuple[Label, ...]:
        if len(names := next(csv.reader([text], skipinitialspace=True), [])) < 2:
            raise ValueError(f"--exclusive is {text!r}. Write it like treats,worsens.")
        return tuple(self.naming.label(name, "relation") for name in names)


def _text(learning: Learning) -> bool | str | SentenceEncoder:
    if learning.encoder is None:
        return False if learning.no_text else "auto"
    if learning.no_text:
        raise ValueError("--encoder reads text, and --no-text reads none. Drop one.")
    encoder = SentenceEncoder(verbose=not console.is_quiet)
    return (
        encoder
        if learning.encoder == "default"
        else encoder.set_params(name_or_folder=learning.encoder)
    )


def mirrored(train: KnowledgeBase, held: KnowledgeBase) -> list[Fact]:
    """Return the held-out facts that a training fact repeats, reversed or under another name."""
    if held.times is not None:  # yesterday's twin is evidence, and gives nothing away
        return []
    whole = table_of(train | held)
    graph = Graph(table_of(train), whole.schema)
    graph.twins = find_twins(whole, share=MIRROR_SHARE)
    owners, _ = graph.find_twins(graph.encode(table_of(held)))
    return table_of(held).to_facts(np.unique(owners))
