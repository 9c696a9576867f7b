"""Where the properties of a merged node go, so that the node which stays loses none of its own."""

import re
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from skgaifman._utils.titles import words_of
from skgaifman.io._extracted import SEPARATOR

#: The properties that list what each mention of a node said, and GraphRAG's marks between items.
_LISTS = {
    "description": "\n",
    **dict.fromkeys(["source id", "text unit ids", "file path", "aliases"], ", "),
}


def place_for(title: str, value: Any, own: Mapping[str, Any], is_lightrag: bool) -> tuple[str, str]:
    """Return the title under which a value joins some ``own``, and the mark to append it with.

    Without a mark, that title is free or has the same value: ``age``, or else ``age (2)``.
    """
    mark = _LISTS.get(" ".join(words_of(title)))
    if mark and isinstance(value, str) and own.get(title, "") not in ("", value):
        return title, SEPARATOR if is_lightrag else mark
    stem = re.sub(r" \(\d+\)$", "", title)
    titles = chain([title], (f"{stem} ({n})" for n in count(2)))
    return next(title for title in titles if own.get(title, "") in ("", value)), ""
