"""Learns a calibration from pictures of known towers."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception._bands import find_bands, find_surroundings
from opaque_ros.perception._colours import Palette, balance, bgr, distance, rgb, tone, unclipped, white_of
from opaque_ros.perception._measuring import Height, Measures, measure, pooled, roof_relief
from opaque_ros.perception._pixels import Array, Box, Image, box_within, size_of
from opaque_ros.perception._runs import Column, Run, colour_steps
from opaque_ros.perception._scene import is_dark, shrunk
from opaque_ros.perception._strangers import Strangers
from opaque_ros.perception._survey import Survey
from opaque_ros.perception.calibration import MAX_KINDS, MAX_PICTURES, BlockLook, Calibration, Rgb, encode_scene
from opaque_ros.perception.reader import TowerReader

MAX_BLOCKS = 16
MAX_NAME = 40
_NARROWEST = 12


def calibrate(image: Image, blocks: Sequence[str], box: Box, person_zone: Box | None = None) -> Calibration:
    """Learn from a BGR picture of a tower of `blocks`, listed bottom up, with a `box` drawn round it.

    Raises:
        InputError: when the box does not hold such a tower, saying what it holds.
    """
    size = size_of(image)
    colours, measures = _study(image, _spelt(blocks, ()), box_within(box, size))
    stand = measures.stand
    thumbnail = shrunk(image, int(np.clip(10 * size[0] / stand.block_width, 160, 256)))
    calibration = Calibration(
        size=size,
        blocks={name: BlockLook((rgb(colour),), *measures.heights[name]) for name, colour in colours.items()},
        stand=stand,
        white=rgb(white_of(image)),
        surroundings=_surroundings(image, stand.box, list(colours.values())),
        scene=encode_scene(thumbnail),
    )
    _check_reads_back(calibration, image, _spelt(blocks, ()), None)
    return with_person_zone(calibration, person_zone)


def with_person_zone(calibration: Calibration, person_zone: Box | None) -> Calibration:
    """`calibration` with another person zone, or none.

    Raises:
        InputError: when the zone is outside the picture, or where the arm must go.
    """
    changed = replace(calibration, person_zone=person_zone)
    zone, tower = changed.person_zone, changed.stand.box
    if zone and zone[0] < tower[2] and zone[2] > tower[0] and zone[1] < tower[3]:
        raise InputError("the person zone overlaps the tower or the space above it; draw it to one side")
    return changed


def split_names(text: str) -> list[str]:
    """The block names in a list as people type it: between commas or semicolons, or else between spaces."""
    listed = text.replace(";", ",").strip()
    return listed.removesuffix(",").split(",") if "," in listed else listed.split()


def refine(calibration: Calibration, image: Image, blocks: Sequence[str], box: Box) -> Calibration:
    """Add what another picture shows: new blocks, the same ones in another light, or their heights in another order.

    The tower's place stays as it was.

    Raises:
        InputError: when the box does not hold such a tower, or it contradicts `calibration`.
    """
    names, box = _spelt(blocks, calibration.names), box_within(box, size_of(image))
    colours, measures = _study(image, names, box)
    gain = balance(white_of(image), bgr([calibration.white])[0])
    old, new = calibration.stand, measures.stand
    unmoved = size_of(image) == calibration.size and np.hypot(*np.subtract(old.foot, new.foot)) < 0.3 * old.block_width
    shared = [
        look.height / measures.heights[name].value for name, look in calibration.blocks.items() if name in colours
    ]
    scale = new.block_width / old.block_width if unmoved else float(np.median(shared or [1.0]))
    looks, palette = dict(calibration.blocks), _palette(calibration)
    for name, colour in colours.items():
        shade, (height, error, level) = colour * gain / max(1, (colour * gain).max() / 255), measures.heights[name]
        if name not in looks:
            looks[name] = BlockLook((rgb(shade),), round(height * scale, 3), error, level)
            continue
        nearest = min(calibration.names, key=lambda known: palette.distance_to(known, tone(shade)))
        if palette.distance_to(name, tone(shade)) > palette.distance_to(nearest, tone(shade)) + 1.5:
            raise InputError(f"the block listed as {name} looks {nearest}; list the blocks from the bottom up")
        look = looks[name]
        estimates = [
            Height(look.height, look.height_error, look.measured_at),
            Height(height * scale, error if unmoved else error + 0.05, level),
        ]
        looks[name] = BlockLook((*look.colours, rgb(shade))[-MAX_PICTURES:], *pooled(estimates))
    shades = tone(unclipped(bgr([shade for look in looks.values() for shade in look.colours])))
    surroundings = tuple(each for each in calibration.surroundings if distance(tone(bgr([each])), shades).min() > 1.3)
    refined = replace(calibration, blocks=looks, surroundings=surroundings)
    _check_reads_back(refined, image, names, box)
    return refined


def warnings_about(calibration: Calibration) -> list[str]:
    """Sentences on what may make readings unsure."""
    palette, found = _palette(calibration), []
    for first, second in itertools.combinations(calibration.names, 2):
        if palette.gap(first, second, fine=True) < 2.5:
            found.append(f"{first} and {second} are too close in colour to tell apart. Check the list, or replace one.")
        elif any(first in family and second in family for family in palette.families):
            found.append(f"{first} and {second} are close in colour. Keep the light steady, or add more pictures.")
    for name, look in calibration.blocks.items():
        if look.height_error > 0.11 * look.height:
            found.append(f"The height of {name} is uncertain. Add a picture with it under another block.")
        if all(min(colour) > 245 for colour in look.colours):
            found.append(f"{name} is overexposed. Lower the camera's exposure.")
    return found


def _palette(calibration: Calibration) -> Palette:
    return Palette({name: look.colours for name, look in calibration.blocks.items()})


def _spelt(blocks: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names without surrounding spaces, each in the letter case in which it was first given."""
    spellings = {name.casefold(): name for name in known}
    names = [spellings.setdefault(name.strip().casefold(), name.strip()) for name in blocks]
    if not 1 <= len(names) <= MAX_BLOCKS or len(spellings) > MAX_KINDS:
        raise InputError(f"list 1 to {MAX_BLOCKS} blocks of at most {MAX_KINDS} kinds, from the bottom up")
    for number, name in enumerate(names, 1):
        if not 1 <= len(name) <= MAX_NAME or not name.isprintable():
            raise InputError(f"block {number} needs a name of 1 to {MAX_NAME} printable characters, not {name[:60]!r}")
    return names


def _surroundings(image: Image, box: Box, colours: list[Array]) -> tuple[Rgb, ...]:
    x0, y0, x1, y1 = (round(edge * 160 / image.shape[1]) for edge in box)
    return find_surroundings(shrunk(image, 160), (x0, y0, x1, y1), tone(np.array(colours)))


def _study(image: Image, names: list[str], box: Box) -> tuple[dict[str, Array], Measures]:
    """The colour of each kind of block in the box, and the tower's measures."""
    if is_dark(image):
        raise InputError("the picture is too dark to calibrate from")
    groups = [(name, len(list(group))) for name, group in itertools.groupby(names)]
    order, counts = [name for name, _ in groups], [count for _, count in groups]
    cuts, bands = find_bands(image, box, counts)
    colours = {name: bands[order.index(name)] for name in order}
    palette = Palette({name: [rgb(colour)] for name, colour in colours.items()}, _surroundings(image, box, bands))
    width = min((box[2] - box[0]) / 1.3, (cuts[0] - cuts[-1]) / len(names))
    survey = Survey.around(image, box, np.ones(3, np.float32), palette, max(width, 8))
    stacks, window = survey.inside(box), survey.window
    advice = "check that the box fits the whole tower closely, and that every block is listed, from the bottom up"
    if not stacks:
        raise InputError(f"no tower stands out from the background in the box; {advice}")
    stack = stacks[0]

    # Blocks of one family share a patch, so the rows between them come from the bands.
    family_of = {name: index for index, family in enumerate(palette.families) for name in family}
    expected = [(family, len(list(group))) for family, group in itertools.groupby(order, family_of.get)]
    found = [(family, len(list(group))) for family, group in itertools.groupby(p.family for p in stack.patches)]
    if [family for family, _ in found] != [family for family, _ in expected]:
        raise InputError(f"the box does not show {', '.join(names)} standing on one another; {advice}")
    rows = [window.inward(0, cut)[1] for cut in cuts]
    for band, patch in zip(*(np.cumsum([0] + [n for _, n in each]) for each in (expected, found)), strict=True):
        rows[band] = stack.rows[patch]
    runs = [Run(name, *span) for name, span in zip(order, itertools.pairwise(rows), strict=True)]
    column = Column.of(stack, window.pixels)
    width = column.width(rows[0], rows[-1])
    if width * window.step < _NARROWEST:
        raise InputError(f"the blocks are under {_NARROWEST} pixels wide; move the camera closer")
    for run, count in zip(runs, counts, strict=True):
        if not 0.3 < (run.bottom - run.top) / count / width < 4:
            raise InputError(f"what would be the {run.name} block has not the shape of one; {advice}")
        face = 0.7 * width if run is runs[-1] else 0.15 * width
        if colour_steps(column, run.bottom - 0.15 * width, run.top + face, 0.4 * width, 4.0):
            raise InputError(f"what would be the {run.name} block has two colours; {advice}")
    strangers, top = Strangers(window, survey.gain, palette, None), stack.patches[-1]
    for x, y in ((top.roof[0], top.roof[1] - 0.4 * top.width), (stack.foot[0], stack.foot[1] + 0.45 * width)):
        if strangers.is_coloured_block_at(x, y, width):
            raise InputError(f"the tower has more blocks than the {len(names)} listed; {advice}")
    colours = {run.name: column.colour(run.bottom, run.top) for run in runs}
    return {name: colours[name] for name in order}, measure(runs, counts, column, window, roof_relief(top))


def _check_reads_back(calibration: Calibration, image: Image, names: list[str], box: Box | None) -> None:
    """Refuse a calibration that cannot read its own picture, unless it only wavers between two readings."""
    reading = TowerReader(calibration).read(image, box)
    if reading.blocks == tuple(names) or (not reading.sure and " could be " in reading.reason):
        return
    seen = f"It reads as {', '.join(reading.blocks) or 'empty'}." if reading.sure else reading.reason
    raise InputError(f"the picture does not read back as {', '.join(names)}. {seen} Check the list and the box")
