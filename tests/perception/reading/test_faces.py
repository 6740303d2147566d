"""Top faces in a shade that the calibration never saw, and objects behind the tower."""

import numpy as np
import pytest

from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.reader import Reason, TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene

SIDES = PAINTS | {"navy": (40, 38, 56), "maroon": (130, 30, 35)}
TOPS = {
    "navy": (8, 14, 50),
    "maroon": (235, 170, 170),
    "blue": (175, 195, 245),
    "green": (45, 175, 75),
}
TOP_FACE = 16


def from_above(blocks, behind=None):
    """A tower whose top face has a shade of its own, with an object of colour `behind`."""
    painter = PaintedScene(SIDES)
    image, top = painter.paint(blocks), painter.box(blocks)[1] + 3
    if behind:
        image[top - 70 : top, 305:335] = behind[::-1]
    if blocks:
        image[top - TOP_FACE : top, 300:340] = TOPS[blocks[-1]][::-1]
    return painter.photograph(image)


def calibrated_on(bottom):
    blocks = (bottom, "green", "green")
    left, top, right, foot = PaintedScene(SIDES).box(blocks)
    return calibrate(from_above(blocks), blocks, (left, top - TOP_FACE, right, foot))


def watch(watcher, image, start, seconds=0.5):
    return [watcher.see(image, stamp) for stamp in np.arange(start, start + seconds, 0.1)][-1]


@pytest.mark.parametrize("name", ["navy", "maroon", "blue"])
def test_a_game_is_read_at_every_height_though_the_calibration_hid_the_top_face(name):
    calibration = calibrated_on(name)
    reader, watcher = TowerReader(calibration), TowerWatcher(calibration, live=False)
    for height in range(4):
        blocks = (name,) * height
        image = from_above(blocks)
        reading, sight = reader.read(image), watch(watcher, image, height / 2)
        assert (reading.sure, reading.blocks) == (True, blocks)
        assert (sight.view, sight.blocks) == (View.CLEAR, blocks)


@pytest.mark.parametrize("height", [30, 40, 60])
def test_an_unknown_block_in_the_shade_of_a_top_face_is_not_taken_for_one(height):
    image = from_above(["maroon"])
    image[390 - height - TOP_FACE : 390, 300:340] = TOPS["maroon"][::-1]
    assert not TowerReader(calibrated_on("maroon")).read(image).sure


def test_a_top_face_that_cannot_be_seen_is_named_as_the_cause():
    reading = TowerReader(calibrated_on("maroon")).read(PaintedScene(SIDES).picture(["maroon"]))
    assert reading.cause is Reason.TOP_FACE_UNSEEN


def test_an_object_that_shows_beyond_a_whole_top_face_is_not_on_the_tower():
    image = from_above(["green"], behind=(160, 40, 170))
    assert TowerReader(calibrated_on("blue")).read(image).blocks == ("green",)


def test_a_background_object_of_a_blocks_colour_is_reported_as_camouflage(painter):
    def before_red_object(blocks):
        image = painter.paint()
        image[280:350, 260:400] = PAINTS["red"][::-1]
        return painter.photograph(painter.paint_tower(image, blocks))

    known = ("red", "green", "yellow", "blue")
    calibration = calibrate(before_red_object(known), known, painter.box(known))
    watcher = TowerWatcher(calibration, live=False)
    assert watch(watcher, before_red_object([]), 0).view is View.CLEAR
    sight = watch(watcher, before_red_object(["green", "red", "red"]), 0.5)
    assert (sight.view, sight.reason) == (View.UNSURE, Reason.CAMOUFLAGE.message())


def test_a_still_object_blocks_the_tower_but_stops_being_called_a_hand(painter, calibration):
    image = painter.picture(["red"])
    image[370:420, 345:380] = 30
    watcher = TowerWatcher(calibration, live=False)
    soon, later = watch(watcher, image, 0, seconds=1), watch(watcher, image, 1, seconds=3)
    assert (soon.view, later.view) == (View.BLOCKED, View.BLOCKED)
    assert ("hand" in soon.reason, "hand" in later.reason) == (True, False)


def test_a_tower_whose_own_top_face_glares_can_be_calibrated_from():
    blocks, glare = ("green", "maroon"), TOPS["maroon"]
    painter = PaintedScene(SIDES)
    image = painter.picture(blocks)
    left, top, right, foot = painter.box(blocks)
    image[top + 3 - TOP_FACE : top + 3, 300:340] = glare[::-1]
    calibration = calibrate(image, blocks, (left, top - TOP_FACE, right, foot))
    assert TowerReader(calibration).read(from_above(["maroon"] * 3)).blocks == ("maroon",) * 3


@pytest.mark.parametrize("offset", [0, 4])
def test_a_vivid_pattern_that_was_there_at_calibration_is_not_a_hand(painter, offset):
    def beside_stripes(blocks):
        image = painter.paint(blocks)
        image[200:420, 350:420] = (150, 40, 140)
        for left in range(356 + offset, 420, 24):
            image[200:420, left : left + 8] = (20, 130, 240)
        return painter.photograph(image)

    watcher = TowerWatcher(calibrate(beside_stripes(KNOWN), KNOWN, painter.box(KNOWN)), live=False)
    assert watch(watcher, beside_stripes(["red", "red"]), 0).blocks == ("red", "red")
