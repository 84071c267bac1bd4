"""Finds installed fonts for the letters that matplotlib's own lacks, such as Chinese ones."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def use_fonts_that_fit(figure: Any) -> None:
    """Call it once the figure has its text. Fonts are added after the user's own, so other letters stay as they are."""
    texts = figure.findobj(Text)
    letters = frozenset(char for text in texts for char in text.get_text() if not char.isascii() and char.isprintable())
    if more := families_for(letters, font_manager.findfont(font_manager.FontProperties())):
        for text in texts:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *more])))
        # For text that is made later, as by ax.legend().
        rcParams["font.family"] = list(dict.fromkeys([*rcParams["font.family"], *more]))


@cache
def families_for(letters: frozenset[str], usual_font: str) -> tuple[str, ...]:
    """Installed families that between them have the letters that the usual font lacks."""
    missing, families = letters - found_in(usual_font, letters), []
    # matplotlib's own list of fonts is a cache, which knows nothing of those installed since.
    offers = {path: found_in(path, missing) for path in sorted(font_manager.findSystemFonts())} if missing else {}
    while offers := {path: found & missing for path, found in offers.items() if found & missing}:
        best = max(offers, key=lambda path: (len(offers[path]), is_plain(path)))
        font_manager.fontManager.addfont(best)
        families.append(FT2Font(best).family_name)
        missing -= offers[best]
    if missing:
        shown = "".join(sorted(missing)[:10])
        print(
            f"note: no installed font has {shown!r}, so figures show boxes. Install one, such as Noto.", file=sys.stderr
        )
    return tuple(families)


def found_in(path: str, letters: frozenset[str]) -> frozenset[str]:
    with suppress(OSError, RuntimeError):
        font = FT2Font(path)
        # A font of last resort has a box for every letter.
        if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
            return frozenset(char for char in letters if font.get_char_index(ord(char)))
    return frozenset()


def is_plain(path: str) -> bool:
    font = FT2Font(path)
    return font.style_name in ("Regular", "Book") and "Serif" not in font.family_name
