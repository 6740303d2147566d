import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.fitting import (
    calibrate,
    refine,
    with_empty_place,
)
from opaque_ros.perception.calibration.review import calibration_warnings
from opaque_ros.perception.reader import TowerReader
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene


def test_colours_heights_and_place_are_learnt(calibration):
    assert calibration.names == KNOWN
    heights = [block.height for block in calibration.blocks.values()]
    assert heights == pytest.approx([1, 1, 1.5, 1.5], abs=0.04)
    assert calibration.blocks["green"].colours[0] == pytest.approx(PAINTS["green"], abs=4)
    assert calibration.stand.foot == pytest.approx((320, 430), abs=1)
    assert calibration_warnings(calibration) == []


@pytest.mark.parametrize("box", [(270, 195, 372, 465), (303, 236, 337, 424), (343, 433, 297, 227)])
def test_a_loose_tight_or_backwards_box_finds_the_same_tower(painter, calibration, box):
    found = calibrate(painter.picture(KNOWN), KNOWN, box).stand.box
    assert found == pytest.approx(calibration.stand.box, abs=1)


@pytest.mark.parametrize(
    "paints",
    [
        {
            "snow": (245, 245, 245),
            "coal": (25, 25, 25),
            "007": (150, 50, 170),
            "<b>é</b>": (240, 130, 30),
        },
        {
            "sky": (120, 180, 240),
            "navy": (15, 30, 110),
            "pink": (245, 150, 170),
            "brick": (170, 30, 30),
        },
        {"red": (230, 60, 40), "orange": (240, 125, 45), "wood": (200, 165, 115)},
    ],
)
def test_any_names_and_colours_can_be_learnt(paints):
    painter, names = PaintedScene(paints), tuple(paints)
    reader = TowerReader(painter.calibration(names))
    for blocks in (names[::-1], (names[0], names[0], names[1], names[1], names[0]), names[1:2]):
        assert reader.read(painter.photograph(painter.paint(blocks), 0.9)).blocks == blocks


def test_the_known_tower_may_repeat_a_block(painter):
    reader = TowerReader(painter.calibration(["red", "red", "blue", "red"]))
    blocks = ("blue", "blue", "red")
    assert reader.read(painter.picture(blocks)).blocks == blocks


@pytest.mark.parametrize("blocks", [("red", "green", "crimson"), ("red", "crimson", "green")])
def test_colours_too_close_are_warned_of_and_never_guessed(blocks):
    painter = PaintedScene(PAINTS | {"crimson": (197, 34, 33)})
    calibration = painter.calibration(blocks)
    assert "red and crimson are too close" in calibration_warnings(calibration)[0]
    reader = TowerReader(calibration)
    assert "look alike" in reader.read(painter.picture(["crimson"])).reason
    assert reader.read(painter.picture(["green"])).blocks == ("green",)


@pytest.mark.parametrize("listed", [KNOWN[:3], KNOWN[:1], ("red", "green", "red", "yellow")])
def test_a_list_that_does_not_match_the_tower_is_refused(painter, listed):
    with pytest.raises(InputError, match=r"list"):
        calibrate(painter.picture(KNOWN), listed, painter.box(KNOWN))


@pytest.mark.parametrize(
    ("blocks", "box", "zone", "message"),
    [
        (KNOWN, (210, 100, 270, 300), None, "box"),
        (KNOWN, (600, 100, 900, 300), None, "outside the 640×480 picture"),
        (KNOWN, (300, 230, 302, 430), None, "under 8 pixels"),
        (["red", " ", "blue", "yellow"], None, None, "block 2 needs a name"),
        (["red"] * 17, None, None, "1 to 16 blocks"),
        (KNOWN, None, (330, 0, 640, 200), "overlaps the tower"),
        (KNOWN, None, (700, 0, 900, 200), "person zone 700 0 900 200 lies outside"),
    ],
)
def test_bad_input_is_refused_with_the_cause(painter, blocks, box, zone, message):
    with pytest.raises(InputError, match=message):
        calibrate(painter.picture(KNOWN), blocks, box or painter.box(KNOWN), zone)


def test_another_picture_adds_a_block_and_keeps_the_rest(calibration):
    painter = PaintedScene(PAINTS | {"purple": (140, 50, 160)})
    shown, listed = ["yellow", "purple", "red"], ["Yellow", "purple", "RED"]
    refined = refine(calibration, painter.picture(shown), listed, painter.box(shown))
    assert (refined.names, refined.person_zone) == ((*KNOWN, "purple"), calibration.person_zone)
    assert refined.blocks["yellow"].height_error < calibration.blocks["yellow"].height_error
    blocks = ("purple", "purple", "green")
    assert TowerReader(refined).read(painter.picture(blocks)).blocks == blocks


def test_another_picture_listed_upside_down_is_refused(calibration, painter):
    with pytest.raises(InputError, match="listed as yellow looks red"):
        refine(calibration, painter.picture(KNOWN), KNOWN[::-1], painter.box(KNOWN))


@pytest.mark.parametrize("shown", [slice(0, 2), slice(1, 4)])
def test_a_box_around_part_of_the_tower_is_refused(painter, shown):
    x0, _, x1, _ = painter.box(KNOWN)
    bottom, top = (painter.box(KNOWN[:end])[1] + 3 for end in (shown.start, shown.stop))
    with pytest.raises(InputError, match="goes on beyond the box"):
        calibrate(painter.picture(KNOWN), KNOWN[shown], (x0, top, x1, bottom))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda painter: painter.picture(["red"]), "take it away"),
        (lambda painter: painter.picture(KNOWN), "take it away"),
        (lambda painter: np.roll(painter.picture(), 30, axis=1), "another view"),
        (lambda painter: painter.picture()[::2, ::2], "320×240"),
    ],
)
def test_a_picture_that_is_not_of_the_empty_place_is_refused(calibration, painter, spoil, message):
    with pytest.raises(InputError, match=message):
        with_empty_place(calibration, spoil(painter))
