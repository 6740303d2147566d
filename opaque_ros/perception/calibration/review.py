"""Whether a list of blocks suits the tower in the picture: in its colour words, and in its number
of blocks.
"""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opaque_ros.perception.calibration.model import Calibration, Rgb
from opaque_ros.perception.calibration.sample import study
from opaque_ros.perception.colour import DARKEST, OVEREXPOSED, bgr, rgb, tone, unclipped
from opaque_ros.perception.images import Array, BgrImage, Box, box_within, size_of

_HUES = {
    "red": (345, 14),
    "orange": (14, 40),
    "yellow": (40, 70),
    "green": (70, 170),
    "cyan": (170, 195),
    "blue": (195, 255),
    "purple": (255, 320),
    "pink": (320, 355),
}
"""From and to, in degrees."""
_PLAIN = tuple(_HUES)
_HUES |= {
    "brown": (5, 45),
    "violet": _HUES["purple"],
    "magenta": (290, 335),
    "teal": (160, 200),
    "navy": _HUES["blue"],
}
_HUES |= {"turquoise": (160, 200), "lime": (65, 130), "gold": (35, 60), "crimson": (335, 5)}
_GREYS = {"black": (0, 110), "grey": (50, 215), "gray": (50, 215), "white": (130, 256)}
"""The brightest channel of each, from and to, in any usual exposure."""
_LAMP = 22
"""How far a lamp, a camera or a paint maker may shift a hue, in degrees."""
_PALE, _VIVID = 0.15, 0.5
"""The saturation below which a colour has no hue to speak of, and that above which it is no
grey.
"""
_DIM = 70
"""A colour whose channels are all under this may be any dark paint."""
_UNCLIPPED = 245
"""The brightest that a channel can be and still be taken at its word."""
_SWAPPED = 12
"""Two names are taken to be swapped when each would suit the other's block, and they miss their own
by this much.
"""


@dataclass(frozen=True)
class ListQuestion:
    """A doubt about a list of names, in `words`, with a `better` list if there is one."""

    words: str
    better: list[str] | None


def question_block_list(
    calibration: Calibration, image: BgrImage, listed: Sequence[str], box: Box
) -> ListQuestion | None:
    """What to ask of the user, if the tower in `box` that `calibration` has just learnt does not
    look as `listed`.
    """
    spellings = {name.casefold(): name for name in calibration.names}
    names = [spellings[name.strip().casefold()] for name in listed]
    runs = [name for name, _ in itertools.groupby(names)]
    counts = [len(list(group)) for _, group in itertools.groupby(names)]
    colours = {name: calibration.blocks[name].colours[-1] for name in runs}
    likely_runs = _better_order(runs, colours) or runs
    likely_counts = study(image, names, box_within(box, size_of(image))).recount()
    better = [
        name for name, count in zip(likely_runs, likely_counts, strict=True) for _ in range(count)
    ]
    if likely_runs != runs:
        return _about_colours(
            {old: new for old, new in zip(runs, likely_runs, strict=True) if old != new}, better
        )
    for name, count, likely in zip(runs, counts, likely_counts, strict=True):
        if likely != count:
            looks = (
                f"the {name} part of the tower looks like {likely} "
                f"block{'s' if likely > 1 else ''}, not {count}"
            )
            return ListQuestion(
                f"{looks}. Every block is listed, even one like the block under it.", better
            )
    odd = _contradictions(colours, calibration.white)
    return _about_colours(odd, None) if odd else None


def misnamed_blocks(calibration: Calibration) -> dict[str, str]:
    """For each block that did not look as its name says when it was first learnt, the word for how
    it looked.
    """
    return _contradictions(
        {name: look.colours[0] for name, look in calibration.blocks.items()}, calibration.white
    )


def _about_colours(odd: Mapping[str, str], better: list[str] | None) -> ListQuestion:
    """`odd` gives the word for how each misnamed block looks, bottom up."""
    lowest, highest = next(iter(odd)), next(reversed(list(odd)))
    looks = ", and ".join(
        f"the block listed as {name} looks {odd[name]}" for name in dict.fromkeys((lowest, highest))
    )
    return ListQuestion(f"{looks}. Blocks are listed from the bottom up.", better)


def _contradictions(colours: Mapping[str, Rgb], white: Rgb) -> dict[str, str]:
    """For each block that does not look as its name says, even allowing for a light of `white`, the
    word for it.
    """
    swapped = {name for pair in _swaps(colours) for name in pair}
    tint = (bgr([white])[0] + DARKEST) / (max(white) + DARKEST)
    return {
        name: _word_for(seen)
        for name, seen in colours.items()
        if name in swapped or min(_miss(name, seen), _miss(name, _without(tint, seen))) > _LAMP
    }


def _without(tint: Array, colour: Rgb) -> Rgb:
    """`colour` as it would be in a white light, where the light had this `tint`."""
    plain = unclipped(bgr([colour])[0]) / tint
    return rgb(plain * min(max(colour), _UNCLIPPED) / max(plain.max(), 1))


def _better_order(runs: Sequence[str], colours: Mapping[str, Rgb]) -> list[str] | None:
    """The names of `runs` in an order that plainly suits them better: upside down, or with two of
    them exchanged.
    """
    orders = [list(reversed(runs))]
    orders += [
        [{first: second, second: first}.get(name, name) for name in runs]
        for first, second in _swaps(colours)
    ]
    for order in orders:
        misses = [
            (_miss(old, colours[old]), _miss(new, colours[old]))
            for old, new in zip(runs, order, strict=True)
        ]
        before, after = zip(*misses, strict=True)
        if max(after) <= _LAMP and sum(before) > sum(after) + _SWAPPED:
            return order
    return None


def _swaps(colours: Mapping[str, Rgb]) -> list[tuple[str, str]]:
    """The pairs of blocks whose names would suit them better the other way round."""
    return [
        (first, second)
        for first, second in itertools.combinations(colours, 2)
        if _word(first) and _word(second)
        if max(_miss(first, colours[second]), _miss(second, colours[first])) <= _LAMP
        if _miss(first, colours[first]) + _miss(second, colours[second])
        > _miss(first, colours[second]) + _miss(second, colours[first]) + _SWAPPED
    ]


def _word_for(colour: Rgb) -> str:
    """The plain word nearest to `colour`."""
    if tone(bgr([colour]))[0, 1] < _PALE:
        return (
            "black"
            if max(colour) < _DIM
            else "white"
            if max(colour) > _GREYS["grey"][1]
            else "grey"
        )
    return min(_PLAIN, key=lambda word: _miss(word, colour))


def _word(name: str) -> str | None:
    """The colour word in a name such as `Red`, `dark_blue` or `green2`, if it has just one."""
    words = [
        word
        for word in re.findall(r"[^\W\d_]+", name.casefold())
        if word in _HUES or word in _GREYS
    ]
    return words[0] if len(words) == 1 else None


def _miss(name: str, colour: Rgb) -> float:
    """How many degrees of hue `colour` is from what `name` says.

    A grey for a colour is as far as can be.

    The paler a colour, the further a lamp turns its hue, so the less a degree counts.
    """
    word, (hue, saturation, _) = _word(name), tone(unclipped(bgr([colour])))[0].tolist()
    if word is None:
        return 0
    if word in _GREYS:
        darkest, brightest = _GREYS[word]
        return (
            0
            if darkest <= max(colour) < brightest and (saturation < _VIVID or max(colour) < _DIM)
            else 180
        )
    if saturation < _PALE:
        return 180 if _DIM <= max(colour) <= OVEREXPOSED else 0
    (start, end), hue = _HUES[word], math.degrees(hue)
    if (hue - start) % 360 <= (end - start) % 360:
        return 0
    return float(min((start - hue) % 360, (hue - end) % 360) * min(saturation / _VIVID, 1))
