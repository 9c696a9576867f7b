"""Making one entity of several, as verdicts on ``same_as`` rows say."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgaifman._graph._annotations import Properties
from skgaifman._graph._knowledge_base import KnowledgeBase, from_table, table_of
from skgaifman._graph._provenance import gather_mentions
from skgaifman._graph._table import PADDING, Annotations, Table, recode
from skgaifman._graph._texts import Texts
from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary
from skgaifman._utils.types import Fact, Label

#: The relation of a verdict on a pair of duplicates.
SAME_AS = "same_as"


def is_pair(fact: Fact) -> bool:
    """Tell whether a row says that two entities are one."""
    return len(fact) == 3 and fact[1] == SAME_AS


def all_entities(entities: Vocabulary, relations: Vocabulary, known: Annotations) -> Vocabulary:
    """Follow the entities of some facts by those that have only a text, a type or a number."""
    # RDF has texts and types for its relations and classes too.
    taken = entities, relations, known.types.names, known.attributes.names
    described = (some.entities.labels for some in (known.texts, known.types, known.attributes))
    others = set(chain(*described)).difference(*(some.labels for some in taken))
    return (
        Vocabulary(np.append(entities.labels, Vocabulary.of(others).labels)) if others else entities
    )


def pairs_apart(known: Annotations) -> list[Fact]:
    """Return the pairs of entities that are known to differ."""
    return [fact[::2] for fact in known.false.to_facts() if is_pair(fact)] if known.false else []


def merges_of(verdicts: Mapping[Fact, bool], facts: KnowledgeBase) -> dict[Label, Label]:
    """Map each entity that accepted ``same_as`` rows merge away to the one that stays.

    The head of a row stays. Where the rows of a cluster leave a choice, the entity with the most
    facts does, so their order does not matter. Rows of other relations are ignored.
    """
    pairs = [fact[::2] for fact, is_true in verdicts.items() if is_true and is_pair(fact)]
    members, table = Vocabulary.of(e for pair in pairs for e in pair), table_of(facts)
    heads, tails = (members.encode([pair[end] for pair in pairs]) for end in (0, 1))
    links = sparse.coo_matrix((np.ones(len(pairs)), (heads, tails)), (len(members),) * 2)
    clusters = connected_components(links, directed=False)[1]
    codes = table.entities.encode(members.labels)
    used = table.arguments[table.arguments != PADDING]
    n_facts = np.bincount(used, minlength=len(table.entities) + 1)[codes]
    known = all_entities(table.entities, table.schema.relations, table.annotations)
    is_unknown = known.encode(members.labels) == UNKNOWN
    is_tail = np.isin(np.arange(len(members)), tails[heads != tails])
    first: dict[int, Label] = {}
    stays = {
        members.labels[at]: first.setdefault(clusters[at], members.labels[at])
        for at in np.lexsort([-n_facts, is_tail, is_unknown])
    }
    for a, b in (fact[::2] for fact, is_true in verdicts.items() if is_pair(fact) and not is_true):
        if a != b and stays.get(a, a) == stays.get(b, b):
            raise ValueError(
                f"A verdict says that {a!r:.80} and {b!r:.80} differ, but other {SAME_AS} rows "
                "make them one. Change one of the verdicts."
            )
    return {entity: kept for entity, kept in stays.items() if entity != kept}


def renamed(fact: Fact, merges: Mapping[Label, Label]) -> Fact:
    """Return what a fact is in the merged graph."""
    head, *rest = (merges.get(entity, entity) for entity in (fact[0], *fact[2:]))
    return head, fact[1], *rest


def merged(facts: KnowledgeBase, merges: Mapping[Label, Label]) -> KnowledgeBase:
    """Give all that is known of some entities to those that stay in their place.

    A fact between two of them becomes a loop. A fact that was true of one and false of another
    is true.
    """
    if not merges:
        return facts
    table, known = _relabelled(table_of(facts), merges), table_of(facts).annotations
    if false := known.false:
        # A dated fact may have been true on one day and false on another all along.
        was_both, false = false.find_in(table_of(facts)), _relabelled(false, merges)
        false = false.take(was_both | ~false.find_in(table)).distinct()
    entities, names, values = known.types.columns()
    annotations = known._replace(
        types=Properties.of([merges.get(e, e) for e in entities], names, values),
        attributes=_merged_attributes(known.attributes, merges),
        texts=_merged_texts(known.texts, merges),
        false=false or None,
        provenance=gather_mentions(
            (renamed(f, merges), own) for f, own in known.provenance.items()
        ),
    )
    return from_table(replace(table, annotations=annotations))


def _relabelled(table: Table, merges: Mapping[Label, Label]) -> Table:
    labels = [merges.get(label, label) for label in table.entities.labels]
    entities = Vocabulary.of(labels)
    arguments = recode(table.arguments, entities.encode(labels))
    return replace(table, entities=entities, arguments=arguments)


def _merged_attributes(known: Properties, merges: Mapping[Label, Label]) -> Properties:
    """Keep a value that differs from the first too: as ``age (2)``, then ``age (3)``."""
    found: dict[tuple[Label, Label], float] = {}
    rows = zip(*known.columns(), strict=True)
    for entity, name, value in sorted(rows, key=lambda row: row[0] in merges):
        own, n = name, 1
        while found.setdefault((merges.get(entity, entity), own), value) != value:
            own = f"{name} ({(n := n + 1)})"
    return Properties.of([e for e, _ in found], [name for _, name in found], [*found.values()])


def _merged_texts(known: Texts, merges: Mapping[Label, Label]) -> Texts:
    """Put the texts of a cluster on lines of their own. The first name counts."""
    found, given = defaultdict[Label, dict[str, str]](dict), known.items()
    for entity in merges.keys() & given.keys():
        if given[entity][1] == str(entity).strip('"'):  # its label, which goes with it
            given[entity] = given[entity][0], ""
    for entity in sorted(given, key=lambda entity: (not given[entity][1], entity in merges)):
        found[merges.get(entity, entity)].setdefault(*given[entity])
    texts = {e: ("\n".join(own), next(iter(own.values()))) for e, own in found.items()}
    return Texts.of_texts(texts)
