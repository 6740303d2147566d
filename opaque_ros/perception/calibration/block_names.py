"""Parses the names that users give their blocks, and interprets their English colour words."""

import math
import re
from collections.abc import Sequence

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.model import MAX_KINDS
from opaque_ros.perception.colour import Rgb, to_bgr, to_hsv, unclip
from opaque_ros.perception.images import OVEREXPOSED

_MAX_BLOCKS = 16
_MAX_NAME_LENGTH = 40

# Each word's range of hue, in degrees.
_BASIC_HUES = {
    "red": (345, 14),
    "orange": (14, 40),
    "yellow": (40, 70),
    "green": (70, 170),
    "cyan": (170, 195),
    "blue": (195, 255),
    "purple": (255, 320),
    "pink": (320, 355),
}
_HUES = _BASIC_HUES | {
    "brown": (5, 45),
    "violet": _BASIC_HUES["purple"],
    "magenta": (290, 335),
    "teal": (160, 200),
    "navy": _BASIC_HUES["blue"],
    "turquoise": (160, 200),
    "lime": (65, 130),
    "gold": (35, 60),
    "crimson": (335, 5),
}
# Each word's range for the brightest channel, at any usual exposure.
_GREYS = {"black": (0, 110), "grey": (50, 215), "gray": (50, 215), "white": (130, 256)}

_PALE_SATURATION = 0.15  # below this, a colour has no meaningful hue
_VIVID_SATURATION = 0.5  # above this, it is not a grey
_DARK_LEVEL = 70  # a colour whose channels are all below this may be any dark paint
_MAX_HUE_ERROR = 180  # degrees


def split_names(text: str) -> list[str]:
    """Split a list as people type it: at commas or semicolons, or else at spaces."""
    listed = text.replace(";", ",").strip()
    return listed.removesuffix(",").split(",") if "," in listed else listed.split()


def normalise_names(blocks: Sequence[str], known: Sequence[str] = ()) -> list[str]:
    """Strip each name, and give it the letter case in which it was first seen.

    Raises:
        InputError: if there are no names or too many, or one is empty, too long or unprintable.
    """
    spellings = {name.casefold(): name for name in known}
    names = [spellings.setdefault(name.strip().casefold(), name.strip()) for name in blocks]
    if not 1 <= len(names) <= _MAX_BLOCKS or len(spellings) > MAX_KINDS:
        raise InputError(
            f"list 1 to {_MAX_BLOCKS} blocks of at most {MAX_KINDS} kinds, from the bottom up"
        )
    for number, name in enumerate(names, 1):
        if not 1 <= len(name) <= _MAX_NAME_LENGTH or not name.isprintable():
            raise InputError(
                f"block {number} needs a name of 1 to {_MAX_NAME_LENGTH} printable characters, "
                f"not {name[:60]!r}"
            )
    return names


def colour_word_in(name: str) -> str | None:
    """The colour word in a name such as `Red`, `dark_blue` or `green2`, if it has exactly one."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    colour_words = [word for word in words if word in _HUES or word in _GREYS]
    return colour_words[0] if len(colour_words) == 1 else None


def describe_colour(colour: Rgb) -> str:
    """The basic colour word that fits `colour` best."""
    _, saturation, _ = to_hsv(to_bgr([colour]))[0]
    if saturation >= _PALE_SATURATION:
        return min(_BASIC_HUES, key=lambda word: hue_error(word, colour))
    if max(colour) < _DARK_LEVEL:
        return "black"
    return "white" if max(colour) > _GREYS["grey"][1] else "grey"


def hue_error(name: str, colour: Rgb) -> float:
    """How many degrees of hue `colour` is from what `name` says, or 0 if it says nothing.

    A grey that should be a colour, or the reverse, is as wrong as can be. A lamp shifts the hue of
    a pale colour further, so each degree counts for less there.
    """
    word = colour_word_in(name)
    if word is None:
        return 0
    hue, saturation, _ = to_hsv(unclip(to_bgr([colour])))[0].tolist()
    brightness = max(colour)
    if word in _GREYS:
        darkest, brightest = _GREYS[word]
        is_grey = saturation < _VIVID_SATURATION or brightness < _DARK_LEVEL
        return 0 if is_grey and darkest <= brightness < brightest else _MAX_HUE_ERROR
    if saturation < _PALE_SATURATION:
        return _MAX_HUE_ERROR if _DARK_LEVEL <= brightness <= OVEREXPOSED else 0
    start, end = _HUES[word]
    hue = math.degrees(hue)
    if (hue - start) % 360 <= (end - start) % 360:
        return 0
    outside = min((start - hue) % 360, (hue - end) % 360)
    return float(outside * min(saturation / _VIVID_SATURATION, 1))
