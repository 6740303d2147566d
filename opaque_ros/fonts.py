"""Makes the names in a figure readable in any script.

Matplotlib's own font has no Chinese, Japanese or Korean.
"""

import functools
import itertools
from collections.abc import Callable, Iterator

from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

_REGULAR_WEIGHT = 400


def fit_fonts(figure: Figure) -> str:
    """Give the figure's text installed fonts that have its letters.

    Call it after drawing and before the layout.

    A word that no installed font can draw becomes a number, such as [1].

    Returns:
        The key to those numbers, as sentences to show with the figure. Usually there are none, and
        it is empty.
    """
    named_axes = [
        axis
        for axis in figure.findobj(Axis)
        if not isinstance(axis.get_major_formatter(), ScalarFormatter)
    ]
    for axis in named_axes:
        axis.get_ticklabels()  # A tick has no text until it is asked for.
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    letters = {letter for text in texts for letter in text.get_text() if letter != "\n"}
    missing = letters - _letters_in(font_manager.findfont(font_manager.FontProperties()))
    if not missing:
        return ""

    families, undrawable = _fallback_families(frozenset(missing))
    numbers: dict[str, int] = {}

    def numbered(text: str) -> str:
        return _replace_runs(
            text, undrawable, lambda word: f"[{numbers.setdefault(word, len(numbers) + 1)}]"
        )

    for axis in named_axes:
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if not undrawable.isdisjoint("".join(labels)):
            axis.set_ticks(axis.get_ticklocs(), [numbered(label) for label in labels])
    for text in texts:
        text.set_text(numbered(text.get_text()))
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if not numbers:
        return ""
    key = ", ".join(f"[{number}] is {word}" for word, number in numbers.items())
    return (
        f"In the figure, {key}. To have them drawn, install a font with these letters, such as "
        "fonts-noto-cjk."
    )


def _replace_runs(text: str, letters: frozenset[str], replacement: Callable[[str], str]) -> str:
    runs = (
        (is_among, "".join(run)) for is_among, run in itertools.groupby(text, letters.__contains__)
    )
    return "".join(replacement(run) if is_among else run for is_among, run in runs)


@functools.cache
def _fallback_families(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """A short list of font families that cover these letters, and the letters that none has."""
    names = dict(_installed_fonts())
    drawn = {path: letters & _letters_in(path) for path in names}
    families = []
    while any(letters & found for found in drawn.values()):
        best = max(drawn, key=lambda path: (len(letters & drawn[path]), "Serif" not in names[path]))
        # Matplotlib caches its list of fonts, and so misses any that were installed later.
        font_manager.fontManager.addfont(best)
        families.append(names[best])
        letters -= drawn[best]
    return families, letters


def _installed_fonts() -> Iterator[tuple[str, str]]:
    """The path and the family of each upright font of regular weight."""
    for path in sorted(font_manager.findSystemFonts()):
        try:
            font = font_manager.ttfFontProperty(FT2Font(path))
        except (OSError, RuntimeError, ValueError):
            continue  # It is damaged or, like most emoji fonts, holds only bitmaps.
        # The Last Resort font draws a box for every letter.
        is_placeholder = "lastresort" in font.name.casefold().replace(" ", "")
        if font.style == "normal" and font.weight == _REGULAR_WEIGHT and not is_placeholder:
            yield path, font.name


def _letters_in(path: str) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(path).get_charmap()))
