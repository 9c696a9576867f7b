"""Quoting what the source says of the facts in a reason."""

from skgaifman._graph import Mention, Provenance
from skgaifman._tasks._reason import Reason, literal
from skgaifman._utils.types import Fact

#: A reason quotes so many characters of a description and of a source, and so many sources.
MAX_QUOTED, MAX_SOURCE, N_SOURCES = 160, 40, 2


def cited(reason: Reason, known: Provenance) -> Reason:
    """Add to a reason's note what the source says of each of its witnesses."""
    quotes = [citation(known[fact]) for fact in dict.fromkeys(reason.witnesses) if fact in known]
    notes = [reason.note or reason.detail(None), *map(literal, quotes)]
    return reason._replace(note="; ".join(notes)) if quotes else reason


def with_statement(text: str, fact: Fact, known: Provenance) -> str:
    """Follow a reason in words by what the source says of the fact itself."""
    return f"{text}. The source says: {citation(known[fact])}" if fact in known else text


def citation(mentions: tuple[Mention, ...], is_whole: bool = False) -> str:
    """Write the descriptions of a fact, its summed weight and its sources, on one line."""

    def cut(text: str, limit: int) -> str:
        return text if is_whole or len(text) <= limit else f"{text[: limit - 3]}..."

    said = " / ".join(dict.fromkeys(line for m in mentions for line in m.description.splitlines()))
    weights = [m.weight for m in mentions if m.weight is not None]
    sources = list(dict.fromkeys(source for m in mentions for source in m.sources))
    n_shown = len(sources) if is_whole else N_SOURCES
    details = [f"weight {sum(weights):g}"] * bool(weights)
    details += [cut(source, MAX_SOURCE) for source in sources[:n_shown]]
    details += [f"{len(sources) - n_shown:,} more"] * (len(sources) > n_shown)
    parts = said and f'"{cut(said, MAX_QUOTED)}"', details and f"({', '.join(details)})"
    return " ".join(str(part) for part in parts if part)
