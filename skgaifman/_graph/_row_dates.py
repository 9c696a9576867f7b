"""When the rows of a database, and the cells that hold dates, became known."""

from dataclasses import dataclass

import numpy as np

from skgaifman._graph._annotations import NONE, Properties
from skgaifman._graph._texts import Texts
from skgaifman._graph._vocabulary import UNKNOWN, Vocabulary
from skgaifman._utils.types import Flags, Floats, Labels

#: The name under which a row's own date is kept. No column is called so.
WHOLE_ROW = ""


@dataclass(frozen=True, eq=False)
class RowDates:
    """Side information that dates entities, and not facts. What has no date is always known."""

    times: Properties = NONE  # by entity, and by WHOLE_ROW or the attribute that holds the date
    is_calendar: bool = True  # whether times are seconds since 1970, or the user's own numbers

    def __len__(self) -> int:
        return len(self.times)

    def __or__(self, other: "RowDates") -> "RowDates":
        if self and other and self.is_calendar != other.is_calendar:
            raise ValueError(
                "The rows of one database have dates, and those of the other numbers. Date both "
                "in one way."
            )
        return RowDates(self.times | other.times, (self or other).is_calendar)

    def of_rows(self, entities: Labels) -> Floats:
        """Return each entity's date, or -inf."""
        times = self.times.numbers(entities, [WHOLE_ROW])[:, 0]
        return np.where(np.isnan(times), -np.inf, times)

    def are_before(self, entities: Vocabulary, time: float) -> Flags:
        """Tell which entities were known before a time. One more, true value serves padding."""
        return np.append(self.of_rows(entities.labels) < time, True)

    def known(self, properties: Properties, time: float) -> Properties:
        """Keep what was known before a time: nothing of a later row, and no later date."""
        if not self or not properties:
            return properties
        entities, names = properties.pairs.T
        is_kept = self.are_before(properties.entities, time)[entities]
        for code in np.flatnonzero(self.times.names.encode(properties.names.labels) != UNKNOWN):
            cells = self.times.numbers(properties.entities.labels, properties.names.labels[[code]])
            is_kept &= (names != code) | ~(cells[entities, 0] >= time)
        return properties.take(is_kept)

    def known_texts(self, texts: Texts, time: float) -> Texts:
        """Keep the texts of the rows that were known before a time."""
        at = self.are_before(texts.entities, time)[:-1]
        return Texts(Vocabulary(texts.entities.labels[at]), texts.texts[at], texts.names[at])

    def before(self, time: float) -> "RowDates":
        """Keep the dates that were known before a time."""
        return RowDates(self.known(self.times, time), self.is_calendar)


UNDATED = RowDates()
