"""Finding installed fonts for the scripts that matplotlib's own font lacks."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache


class MissingFontWarning(UserWarning):
    """No installed font has some character of a picture."""


def families_for(texts: Iterable[str]) -> list[str]:
    """Return the font families that together draw some texts. Warn once if they cannot."""
    from matplotlib import font_manager, rcParams

    families = list(rcParams["font.family"])
    own = [font_manager.findfont(font_manager.FontProperties(family=[name])) for name in families]
    wanted = {ord(c) for text in texts for c in text if c.isprintable()}
    lacking = wanted.difference(*map(_characters, own))
    # matplotlib's own list of fonts is cached, and so misses one that was just installed.
    for path in sorted(font_manager.findSystemFonts(), key=_preference) if lacking else ():
        if lacking & _characters(path):
            if all(font.fname != path for font in font_manager.fontManager.ttflist):
                font_manager.fontManager.addfont(path)
            families.append(font_manager.get_font(path).family_name)
            if not (lacking := lacking - _characters(path)):
                break
    if lacking:
        warnings.warn(
            f"No installed font has {''.join(map(chr, sorted(lacking)[:5]))!r}, so the picture "
            "shows boxes there. Install a Noto font for that script (on Debian and Ubuntu, "
            "fonts-noto-cjk or fonts-noto-core), or save it as .svg, whose viewer picks the font.",
            MissingFontWarning,
            stacklevel=2,
        )
    return families


def _preference(path: str) -> tuple[bool, bool, str]:
    return "sans" not in path.lower(), "regular" not in path.lower(), path


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    with suppress(OSError, RuntimeError):  # a damaged file
        if (font := get_font(path)).scalable:
            return frozenset(font.get_charmap())
    return frozenset()
