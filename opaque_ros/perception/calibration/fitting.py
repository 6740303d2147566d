"""Learns a calibration from pictures of known towers."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception._views import Views
from opaque_ros.perception.calibration.geometry import Height, pooled
from opaque_ros.perception.calibration.model import (
    MAX_KINDS,
    MAX_PICTURES,
    MAX_SURROUNDINGS,
    BlockLook,
    Calibration,
    encode_scene,
)
from opaque_ros.perception.calibration.review import misnamed_blocks
from opaque_ros.perception.calibration.sample import CalibrationRefused, Lesson, study
from opaque_ros.perception.calibration.surroundings import (
    find_surroundings,
    lookalikes,
    unlike_blocks,
)
from opaque_ros.perception.colour import Palette, amplified, balance, bgr, rgb, tone, white_of
from opaque_ros.perception.images import BgrImage, Box, box_within, size_of
from opaque_ros.perception.reader import Reason, TowerReader
from opaque_ros.perception.tracking.background import BackgroundModel, is_dark, shrunk

MAX_BLOCKS = 16
MAX_NAME = 40
_SCENE_BLOCK, _SCENE_WIDTHS = 10, (160, 256)
"""The scene is kept with a block this many pixels wide, within these widths."""
_ANOTHER_THING = 20
"""The difference in grey levels from which two thumbnails show different things."""
_SAME_PLACE = 0.3
"""A foot within this many block widths of the first picture's was seen by the same camera."""
_OTHER_VIEW_ERROR = 0.05
"""What another camera adds to the error of a height, in block widths."""
_MISLISTED = 1.5
"""How much nearer to another block's colour than to its own shows that a block was listed wrongly,
as a `distance`.
"""
_TOO_CLOSE = 2.5
"""The gap between two colours, in units of the drift within a picture, under which they cannot be
told apart.
"""
_UNCERTAIN = 0.11
"""The error in a height, as a fraction, at which four such blocks could be five."""
_WASHED_OUT = 245
"""In grey levels, on every channel."""


def calibrate(
    image: BgrImage, blocks: Sequence[str], box: Box, person_zone: Box | None = None
) -> Calibration:
    """Learn from a BGR picture of a tower of `blocks`, listed bottom up, with a `box` drawn round
    it.

    Raises:
        InputError: when the box does not hold such a tower, saying what it holds and what to
        change.
    """
    size, names = size_of(image), _spelt(blocks, ())
    lesson = study(image, names, box_within(box, size))
    stand, heights = lesson.measures.stand, lesson.measures.heights
    looks = {
        name: BlockLook((rgb(colour),), *heights[name]) for name, colour in lesson.colours.items()
    }
    scene_width = int(np.clip(_SCENE_BLOCK * size[0] / stand.block_width, *_SCENE_WIDTHS))
    calibration = Calibration(
        size=size,
        blocks=looks,
        stand=stand,
        white=rgb(white_of(image)),
        surroundings=find_surroundings(
            image, stand.box, stand.block_width, _palette(looks), lesson.faces
        ),
        scene=encode_scene(shrunk(image, scene_width)),
        perspectives=lesson.measures.perspectives,
    )
    _check_reads_back(calibration, image, names, None)
    return with_person_zone(calibration, person_zone)


def with_empty_place(calibration: Calibration, empty: BgrImage) -> Calibration:
    """`calibration` with a picture of the tower's place and no tower. It shows what the tower hid.

    Raises:
        InputError: when it is of another view, or the place is not empty.
    """
    if size_of(empty) != calibration.size:
        sizes = "{}×{}, but the tower's is {}×{}".format(*size_of(empty), *calibration.size)
        raise InputError(
            f"the picture of the empty place is {sizes}; take both with the same camera"
        )
    calibration = replace(calibration, empty="")
    scene, stand = BackgroundModel(calibration), calibration.stand
    change = scene.compare(empty)
    if is_dark(empty) or scene.has_moved(change):
        raise InputError(
            "the picture of the empty place shows another view; take it without moving the camera"
        )
    reading = TowerReader(calibration).read_in_place(empty)
    if reading.boxes or reading.cause is Reason.STRANGER_IN_PLACE:
        raise InputError(
            "the picture of the empty place has something like a block there; take it away"
        )
    # The tower is what the first picture has and this one has not.
    thumbnail, inside = amplified(change.frame, 1 / change.gain), scene.region([stand.box]) > 0
    faces = calibration.scene_image[
        inside & (cv2.absdiff(calibration.scene_image, thumbnail).max(2) > _ANOTHER_THING)
    ]
    if len(faces) < np.count_nonzero(inside) / 4:
        raise InputError("the picture of the empty place still shows the tower; take it away")
    evened, palette = amplified(empty, 1 / change.gain), _palette(calibration.blocks)
    more = lookalikes(evened, stand.box, stand.block_width, palette, faces, is_empty=True)
    surroundings = tuple(dict.fromkeys(calibration.surroundings + more))[:MAX_SURROUNDINGS]
    return replace(calibration, empty=encode_scene(thumbnail), surroundings=surroundings)


def with_person_zone(calibration: Calibration, person_zone: Box | None) -> Calibration:
    """`calibration` with another person zone, or none.

    Raises:
        InputError: when the zone is outside the picture, or where the arm must go.
    """
    changed = replace(calibration, person_zone=person_zone)
    zone, tower = changed.person_zone, changed.stand.box
    if zone and zone[0] < tower[2] and zone[2] > tower[0] and zone[1] < tower[3]:
        raise InputError(
            "the person zone overlaps the tower or the space above it; draw it to one side"
        )
    return changed


def split_names(text: str) -> list[str]:
    """The block names in a list as people type it: between commas or semicolons, or else between
    spaces.
    """
    listed = text.replace(";", ",").strip()
    return listed.removesuffix(",").split(",") if "," in listed else listed.split()


def refine(
    calibration: Calibration, image: BgrImage, blocks: Sequence[str], box: Box
) -> Calibration:
    """Add what another picture shows: new blocks, the same ones in another light, or their heights
    in another order.

    The tower's place stays as it was.

    Raises:
        InputError: when the box does not hold such a tower, or it contradicts `calibration`.
    """
    names, box = _spelt(blocks, calibration.names), box_within(box, size_of(image))
    lesson = study(image, names, box)
    gain = balance(white_of(image), bgr([calibration.white])[0])
    heights, looks, palette = (
        _heights_for(calibration, lesson, image),
        dict(calibration.blocks),
        _palette(calibration.blocks),
    )
    trust = {}
    for name, colour in lesson.colours.items():
        shade = colour * gain / max(1, (colour * gain).max() / 255)
        if name not in looks:
            looks[name] = BlockLook((rgb(shade),), *pooled([heights[name]]))
            continue
        nearest = min(calibration.names, key=lambda known: palette.distance_to(known, tone(shade)))
        if (
            palette.distance_to(name, tone(shade))
            > palette.distance_to(nearest, tone(shade)) + _MISLISTED
        ):
            raise InputError(
                f"the block listed as {name} looks {nearest}; list the blocks from the bottom up"
            )
        look = looks[name]
        height = pooled([Height(look.height, look.height_error, look.measured_at), heights[name]])
        looks[name] = BlockLook((*look.colours, rgb(shade))[-MAX_PICTURES:], *height)
        trust[name] = heights[name].error ** 2 / (heights[name].error ** 2 + look.height_error**2)
    # A height hangs on the first picture's perspective only as far as it still rests on that
    # picture.
    perspectives = tuple(
        replace(
            each,
            stretch={name: round(by ** trust.get(name, 1), 3) for name, by in each.stretch.items()},
        )
        for each in calibration.perspectives
    )
    surroundings = unlike_blocks(calibration.surroundings, _palette(looks))
    refined = replace(
        calibration, blocks=looks, surroundings=surroundings, perspectives=perspectives
    )
    _check_reads_back(refined, image, names, box)
    return refined


def _heights_for(calibration: Calibration, lesson: Lesson, image: BgrImage) -> dict[str, Height]:
    """The heights in `lesson`, as they would have looked in the calibration's first picture."""
    old, new, heights = calibration.stand, lesson.measures.stand, lesson.measures.heights
    shift = np.hypot(*np.subtract(old.foot, new.foot)) / old.block_width
    if size_of(image) == calibration.size and shift < _SAME_PLACE:
        scale, added_error = new.block_width / old.block_width, 0.0
    else:
        shared = [
            look.height / heights[name].value
            for name, look in calibration.blocks.items()
            if name in heights
        ]
        by_perspective = lesson.measures.sides_to_a_width / Views(calibration).sides_to_a_width
        scale, added_error = float(np.median(shared or [by_perspective])), _OTHER_VIEW_ERROR
    return {
        name: Height(value * scale, error + added_error, level)
        for name, (value, error, level) in heights.items()
    }


def calibration_warnings(calibration: Calibration) -> list[str]:
    """Sentences on what may make readings unsure, and on names that do not suit their blocks."""
    palette = _palette(calibration.blocks)
    misnamed = misnamed_blocks(calibration)
    found = [
        f"The block named {name} looks {word}. Is the list from the bottom up?"
        for name, word in misnamed.items()
    ]
    for first, second in itertools.combinations(calibration.names, 2):
        if palette.gap(first, second, fine=True) < _TOO_CLOSE:
            found.append(
                f"{first} and {second} are too close in colour to tell apart. Check the list, or "
                "replace one."
            )
        elif any(first in family and second in family for family in palette.families):
            found.append(
                f"{first} and {second} are close in colour. Keep the light steady, or add more "
                "pictures."
            )
    for name, look in calibration.blocks.items():
        if look.height_error > _UNCERTAIN * look.height:
            found.append(
                f"The height of {name} is uncertain. Add a picture with it under another block."
            )
        if all(min(colour) > _WASHED_OUT for colour in look.colours):
            found.append(f"{name} is overexposed. Lower the camera's exposure.")
    return found


def _palette(looks: Mapping[str, BlockLook]) -> Palette:
    return Palette({name: look.colours for name, look in looks.items()})


def _spelt(blocks: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names without surrounding spaces, each in the letter case in which it was first given."""
    spellings = {name.casefold(): name for name in known}
    names = [spellings.setdefault(name.strip().casefold(), name.strip()) for name in blocks]
    if not 1 <= len(names) <= MAX_BLOCKS or len(spellings) > MAX_KINDS:
        raise InputError(
            f"list 1 to {MAX_BLOCKS} blocks of at most {MAX_KINDS} kinds, from the bottom up"
        )
    for number, name in enumerate(names, 1):
        if not 1 <= len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(
                f"block {number} needs a name of 1 to {MAX_NAME} printable characters, not "
                f"{name[:60]!r}"
            )
    return names


def _check_reads_back(
    calibration: Calibration, image: BgrImage, names: list[str], box: Box | None
) -> None:
    """Refuse a calibration that would be sure and wrong about its own picture.

    Being unsure of it harms nobody.
    """
    reading = TowerReader(calibration).read(image, box)
    if reading.sure and reading.blocks != tuple(names):
        raise CalibrationRefused(
            f"the picture reads back as {', '.join(reading.blocks) or 'empty'}, not "
            f"{', '.join(names)}; check the list and the box; if they are right, move things of a "
            "block's colour out of the line behind the tower",
            tuple(zip(reading.boxes, reading.blocks, strict=True)),
        )
