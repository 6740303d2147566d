"""Makes a calibration from an image of a known tower, and adds further images to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.block_names import normalise_names
from opaque_ros.perception.calibration.geometry import (
    HeightEstimate,
    TowerGeometry,
    combine_heights,
    estimate_geometry,
)
from opaque_ros.perception.calibration.model import (
    MAX_SHADES,
    MAX_SURROUNDINGS,
    BlockAppearance,
    Calibration,
    Perspective,
    encode_thumbnail,
)
from opaque_ros.perception.calibration.sample import CalibrationRefused, find_sample
from opaque_ros.perception.calibration.surroundings import (
    distinct_from_blocks,
    find_lookalikes,
    find_surroundings,
)
from opaque_ros.perception.colour import (
    Palette,
    estimate_white,
    to_bgr,
    to_hsv,
    to_rgb,
    white_balance_gain,
)
from opaque_ros.perception.images import (
    Array,
    BgrImage,
    Box,
    apply_gain,
    clip_box,
    image_size,
    is_dark,
    thumbnail,
)
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.reading.perspective import CameraPosterior
from opaque_ros.perception.reading.result import Reason
from opaque_ros.perception.tracking.background import BackgroundModel

_THUMBNAIL_BLOCK_PIXELS = 10  # a block's width in the stored thumbnail
_THUMBNAIL_WIDTH_RANGE = 160, 256
_CHANGED_LEVELS = 20  # thumbnails that differ by more show different things
_MIN_CHANGED_FRACTION = 0.25  # of the tower's box, once the tower has been taken away
_SAME_PLACE_DISTANCE = 0.3  # block widths between two feet, for the camera to be the same
_OTHER_VIEW_ERROR = 0.05  # block widths that another camera adds to a height's error
_MISLISTED_DISTANCE = 1.5  # a block this much closer to another's colour was listed wrongly


def calibrate(
    image: BgrImage, blocks: Sequence[str], box: Box, person_zone: Box | None = None
) -> Calibration:
    """Learn from an image of a tower of `blocks`, listed bottom up, with a `box` drawn around it.

    Raises:
        InputError: if the box does not hold such a tower, saying what to change.
    """
    size, names = image_size(image), normalise_names(blocks)
    sample = find_sample(image, names, clip_box(box, size))
    geometry = estimate_geometry(sample)
    stand = geometry.stand
    appearances = {
        name: BlockAppearance((to_rgb(colour),), *geometry.heights[name])
        for name, colour in sample.colours.items()
    }
    surroundings = find_surroundings(
        image, stand.box, stand.block_width, _palette_of(appearances), sample.tower_pixels
    )
    ideal_width = _THUMBNAIL_BLOCK_PIXELS * size[0] / stand.block_width
    scene = thumbnail(image, int(np.clip(ideal_width, *_THUMBNAIL_WIDTH_RANGE)))
    calibration = Calibration(
        size=size,
        blocks=appearances,
        stand=stand,
        white=to_rgb(estimate_white(image)),
        surroundings=surroundings,
        scene=encode_thumbnail(scene),
        perspectives=geometry.perspectives,
    )
    _check_reads_back(calibration, image, names, box=None)
    return with_person_zone(calibration, person_zone)


def refine(
    calibration: Calibration, image: BgrImage, blocks: Sequence[str], box: Box
) -> Calibration:
    """Add an image with new blocks, another light or another order. The tower's place is kept.

    Raises:
        InputError: if the box does not hold such a tower, or it contradicts `calibration`.
    """
    names = normalise_names(blocks, calibration.names)
    box = clip_box(box, image_size(image))
    sample = find_sample(image, names, box)
    heights = _heights_in_first_view(calibration, estimate_geometry(sample), image_size(image))
    gain = white_balance_gain(estimate_white(image), to_bgr([calibration.white])[0])

    appearances = dict(calibration.blocks)
    old_weights = {}
    for name, colour in sample.colours.items():
        balanced = colour * gain
        shade = balanced / max(1, balanced.max() / 255)
        new = heights[name]
        if name not in appearances:
            appearances[name] = BlockAppearance((to_rgb(shade),), *combine_heights([new]))
            continue
        _check_listed_correctly(calibration, name, shade)
        known = appearances[name]
        old = HeightEstimate(known.height, known.height_error, known.measured_at)
        shades = (*known.colours, to_rgb(shade))[-MAX_SHADES:]
        appearances[name] = BlockAppearance(shades, *combine_heights([old, new]))
        old_weights[name] = new.error**2 / (new.error**2 + old.error**2)

    refined = replace(
        calibration,
        blocks=appearances,
        surroundings=distinct_from_blocks(calibration.surroundings, _palette_of(appearances)),
        perspectives=tuple(_weaken(old, old_weights) for old in calibration.perspectives),
    )
    _check_reads_back(refined, image, names, box)
    return refined


def with_empty_place(calibration: Calibration, image: BgrImage) -> Calibration:
    """Add an image of the same view with no tower, which shows what the tower hid.

    Raises:
        InputError: if it shows another view, or the place is not empty.
    """
    subject = "the picture of the empty place"
    if image_size(image) != calibration.size:
        sizes = "{}×{}, but the tower's is {}×{}".format(*image_size(image), *calibration.size)
        raise InputError(f"{subject} is {sizes}; take both with the same camera")
    calibration = replace(calibration, empty="")
    background, stand = BackgroundModel(calibration), calibration.stand
    foreground = background.subtract(image)
    if is_dark(image) or background.camera_has_moved(foreground):
        raise InputError(f"{subject} shows another view; take it without moving the camera")
    reading = TowerReader(calibration).read_in_place(image)
    if reading.boxes or reading.cause is Reason.STRANGER_IN_PLACE:
        raise InputError(f"{subject} has something like a block there; take it away")

    # The tower is what the first image has and this one lacks.
    gain = 1 / foreground.gain
    empty = apply_gain(foreground.frame, gain)
    in_box = background.mask_of([stand.box]) > 0
    changed = cv2.absdiff(calibration.scene_image, empty).max(2) > _CHANGED_LEVELS
    tower_pixels = calibration.scene_image[in_box & changed]
    if len(tower_pixels) < _MIN_CHANGED_FRACTION * np.count_nonzero(in_box):
        raise InputError(f"{subject} still shows the tower; take it away")

    balanced, palette = apply_gain(image, gain), Palette(calibration.colours)
    revealed = find_lookalikes(
        balanced, stand.box, stand.block_width, palette, tower_pixels, has_tower=False
    )
    surroundings = tuple(dict.fromkeys(calibration.surroundings + revealed))[:MAX_SURROUNDINGS]
    return replace(calibration, empty=encode_thumbnail(empty), surroundings=surroundings)


def with_person_zone(calibration: Calibration, person_zone: Box | None) -> Calibration:
    """Replace the person zone, or remove it.

    Raises:
        InputError: if the zone is outside the image, or covers space that the arm needs.
    """
    changed = replace(calibration, person_zone=person_zone)
    zone = changed.person_zone
    left, _, right, bottom = changed.stand.box
    if zone and zone[0] < right and zone[2] > left and zone[1] < bottom:
        raise InputError(
            "the person zone overlaps the tower or the space above it; draw it to one side"
        )
    return changed


def _palette_of(appearances: Mapping[str, BlockAppearance]) -> Palette:
    return Palette({name: block.colours for name, block in appearances.items()})


def _heights_in_first_view(
    calibration: Calibration, geometry: TowerGeometry, size: tuple[int, int]
) -> dict[str, HeightEstimate]:
    """The heights in `geometry`, as they would have looked in the calibration's first image."""
    old, new = calibration.stand, geometry.stand
    shift = np.hypot(*np.subtract(old.foot, new.foot)) / old.block_width
    if size == calibration.size and shift < _SAME_PLACE_DISTANCE:
        scale, added_error = new.block_width / old.block_width, 0.0
    else:
        by_shared_blocks = [
            block.height / geometry.heights[name].value
            for name, block in calibration.blocks.items()
            if name in geometry.heights
        ]
        by_perspective = geometry.sides_per_width / CameraPosterior(calibration).sides_per_width
        scale = float(np.median(by_shared_blocks or [by_perspective]))
        added_error = _OTHER_VIEW_ERROR
    return {
        name: HeightEstimate(value * scale, error + added_error, measured_at)
        for name, (value, error, measured_at) in geometry.heights.items()
    }


def _weaken(perspective: Perspective, weights: Mapping[str, float]) -> Perspective:
    """A height depends on the first image's perspective only by that image's weight in it."""
    stretch = {
        name: round(factor ** weights.get(name, 1), 3)
        for name, factor in perspective.stretch.items()
    }
    return replace(perspective, stretch=stretch)


def _check_listed_correctly(calibration: Calibration, name: str, shade: Array) -> None:
    palette, hsv = Palette(calibration.colours), to_hsv(shade)
    distances = {known: palette.distance_to(known, hsv) for known in calibration.names}
    nearest = min(distances, key=lambda known: distances[known])
    if distances[name] > distances[nearest] + _MISLISTED_DISTANCE:
        raise InputError(
            f"the block listed as {name} looks {nearest}; list the blocks from the bottom up"
        )


def _check_reads_back(
    calibration: Calibration, image: BgrImage, names: list[str], box: Box | None
) -> None:
    """Refuse a calibration that is sure and wrong about its own image. Being unsure is harmless."""
    reading = TowerReader(calibration).read(image, box)
    if reading.sure and reading.blocks != tuple(names):
        raise CalibrationRefused(
            f"the picture reads back as {', '.join(reading.blocks) or 'empty'}, not "
            f"{', '.join(names)}; check the list and the box; if they are right, move things of a "
            "block's colour out of the line behind the tower",
            seen=tuple(zip(reading.boxes, reading.blocks, strict=True)),
        )
