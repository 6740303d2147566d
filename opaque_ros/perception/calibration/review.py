"""Reviews a new calibration for the user: is the list of blocks right, and is it good enough?"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opaque_ros.perception.calibration.block_names import (
    colour_word_in,
    describe_colour,
    hue_error,
    normalise_names,
)
from opaque_ros.perception.calibration.geometry import likeliest_counts
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.sample import find_sample, run_lengths
from opaque_ros.perception.colour import NOISE_FLOOR, Palette, Rgb, to_bgr, to_rgb, unclip
from opaque_ros.perception.images import BgrImage, Box, clip_box, image_size

_HUE_TOLERANCE = 22  # degrees by which a lamp, a camera or a paint maker may shift a hue
_MIN_IMPROVEMENT = 12  # degrees in all, for another order of the names to be suggested
_CLIPPING_LEVEL = 245
_MIN_SEPARATION = 2.5  # the colour distance, within one image, that tells two blocks apart
_MAX_HEIGHT_ERROR = 0.11  # as a fraction; with more, four such blocks could be five


@dataclass(frozen=True)
class ListQuestion:
    """A doubt about the user's list of blocks, with a `suggestion` if another list fits better."""

    text: str
    suggestion: list[str] | None


def question_block_list(
    calibration: Calibration, image: BgrImage, listed: Sequence[str], box: Box
) -> ListQuestion | None:
    """What to ask, if the tower that `calibration` has just learnt does not look as `listed`."""
    names = normalise_names(listed, calibration.names)
    run_names, counts = run_lengths(names)
    colours = {name: calibration.blocks[name].colours[-1] for name in run_names}
    likely_names = _likeliest_order(run_names, colours)
    likely_counts = likeliest_counts(find_sample(image, names, clip_box(box, image_size(image))))
    suggestion = []
    for name, count in zip(likely_names, likely_counts, strict=True):
        suggestion += [name] * count

    if likely_names != run_names:
        renamed = {old: new for old, new in zip(run_names, likely_names, strict=True) if old != new}
        return ListQuestion(_describe_misnamed(renamed), suggestion)
    for name, count, likely in zip(run_names, counts, likely_counts, strict=True):
        if likely != count:
            blocks = "1 block" if likely == 1 else f"{likely} blocks"
            text = (
                f"the {name} part of the tower looks like {blocks}, not {count}. "
                "Every block is listed, even one like the block under it."
            )
            return ListQuestion(text, suggestion)
    misnamed = _misnamed(colours, calibration.white)
    return ListQuestion(_describe_misnamed(misnamed), None) if misnamed else None


def calibration_warnings(calibration: Calibration) -> list[str]:
    """Sentences on names that do not suit their blocks, and on what may make readings unsure."""
    warnings = [
        f"The block named {name} looks {word}. Is the list from the bottom up?"
        for name, word in misnamed_blocks(calibration).items()
    ]
    palette = Palette(calibration.colours)
    for first, second in itertools.combinations(calibration.names, 2):
        if palette.separation(first, second, same_image=True) < _MIN_SEPARATION:
            warnings.append(
                f"{first} and {second} are too close in colour to tell apart. "
                "Check the list, or replace one."
            )
        elif palette.class_of(first) == palette.class_of(second):
            warnings.append(
                f"{first} and {second} are close in colour. "
                "Keep the light steady, or add more pictures."
            )
    for name, block in calibration.blocks.items():
        if block.height_error > _MAX_HEIGHT_ERROR * block.height:
            warnings.append(
                f"The height of {name} is uncertain. Add a picture with it under another block."
            )
        if all(min(colour) > _CLIPPING_LEVEL for colour in block.colours):
            warnings.append(f"{name} is overexposed. Lower the camera's exposure.")
    return warnings


def misnamed_blocks(calibration: Calibration) -> dict[str, str]:
    """For each block whose first colour contradicts its name, the word for that colour."""
    first_colours = {name: block.colours[0] for name, block in calibration.blocks.items()}
    return _misnamed(first_colours, calibration.white)


def _misnamed(colours: Mapping[str, Rgb], white: Rgb) -> dict[str, str]:
    swapped = {name for pair in _swapped_pairs(colours) for name in pair}
    misnamed = {}
    for name, colour in colours.items():
        error = min(hue_error(name, colour), hue_error(name, _in_white_light(colour, white)))
        if name in swapped or error > _HUE_TOLERANCE:
            misnamed[name] = describe_colour(colour)
    return misnamed


def _describe_misnamed(looks_like: Mapping[str, str]) -> str:
    """Mention the lowest and the highest of the misnamed blocks."""
    clauses = [f"the block listed as {name} looks {word}" for name, word in looks_like.items()]
    if len(clauses) > 1:
        clauses = [clauses[0], clauses[-1]]
    return f"{', and '.join(clauses)}. Blocks are listed from the bottom up."


def _in_white_light(colour: Rgb, light: Rgb) -> Rgb:
    """How `colour`, seen in `light`, would look in a white light."""
    tint = (to_bgr([light])[0] + NOISE_FLOOR) / (max(light) + NOISE_FLOOR)
    untinted = unclip(to_bgr([colour])[0]) / tint
    return to_rgb(untinted * min(max(colour), _CLIPPING_LEVEL) / max(untinted.max(), 1))


def _likeliest_order(names: list[str], colours: Mapping[str, Rgb]) -> list[str]:
    """`names` reversed or with two exchanged, if that clearly fits better; or else as they are."""
    orders = [names[::-1]]
    for first, second in _swapped_pairs(colours):
        exchange = {first: second, second: first}
        orders.append([exchange.get(name, name) for name in names])
    listed_error = sum(hue_error(name, colours[name]) for name in names)
    for order in orders:
        errors = [hue_error(new, colours[old]) for old, new in zip(names, order, strict=True)]
        if max(errors) <= _HUE_TOLERANCE and listed_error > sum(errors) + _MIN_IMPROVEMENT:
            return order
    return names


def _swapped_pairs(colours: Mapping[str, Rgb]) -> list[tuple[str, str]]:
    """The pairs of blocks that would each be better described by the other's name."""
    pairs = []
    for first, second in itertools.combinations(filter(colour_word_in, colours), 2):
        as_listed = hue_error(first, colours[first]) + hue_error(second, colours[second])
        swapped = hue_error(first, colours[second]), hue_error(second, colours[first])
        if max(swapped) <= _HUE_TOLERANCE and as_listed > sum(swapped) + _MIN_IMPROVEMENT:
            pairs.append((first, second))
    return pairs
