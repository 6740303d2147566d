"""Glossy tables, lookalike backgrounds, steep cameras and turned blocks."""

import cv2
import numpy as np
import pytest

from opaque_ros.perception.calibration.fitting import calibrate, with_empty_place
from opaque_ros.perception.reader import Reason, TowerReader
from tests.support.painted_scenes import KNOWN, PaintedScene, shaded_cubes

pytestmark = pytest.mark.slow


def on_glossy_table(painter, blocks, table_grey, gloss, fading):
    image = painter.paint()
    image[340:] = table_grey
    painter.paint_tower(image, blocks)
    foot = painter.foot[1]
    table = image[foot:, 295:345]
    reflection = image[foot - 1 :: -1, 295:345][: len(table)]
    weight = gloss * np.linspace(1, 1 - fading, len(table))[:, None, None]
    table[:] = (1 - weight) * table + weight * reflection
    return painter.photograph(image)


@pytest.mark.parametrize(
    ("table_grey", "gloss", "fading"), [(40, 0.4, 0), (95, 0.45, 1), (200, 0.35, 0.5)]
)
def test_a_towers_reflection_in_the_table_is_not_counted(table_grey, gloss, fading):
    painter = PaintedScene(foot=(320, 400))
    known = on_glossy_table(painter, KNOWN, table_grey, gloss, fading)
    reader = TowerReader(calibrate(known, KNOWN, painter.box(KNOWN)))
    for blocks in (("yellow",), ("red", "red", "blue"), ("green", "yellow")):
        image = on_glossy_table(painter, blocks, table_grey, gloss, fading)
        assert reader.read(image).blocks == blocks
        assert reader.read(image, painter.box(blocks)).blocks == blocks


def with_object_behind(painter, blocks, paint, box):
    left, top, right, bottom = box
    image = painter.paint()
    image[top:bottom, left:right] = paint[::-1]
    return painter.photograph(painter.paint_tower(image, blocks))


@pytest.mark.parametrize("paint", [(140, 70, 30), (190, 150, 85), (70, 95, 150)])
@pytest.mark.parametrize("box", [(290, 130, 350, 170), (250, 200, 400, 340), (0, 340, 640, 480)])
def test_wood_or_cloth_behind_the_tower_is_no_block(painter, paint, box):
    reader = TowerReader(
        calibrate(with_object_behind(painter, KNOWN, paint, box), KNOWN, painter.box(KNOWN))
    )
    for blocks in (("red",), ("yellow", "yellow"), ("blue", "red", "yellow", "blue", "red")):
        assert reader.read(with_object_behind(painter, blocks, paint, box)).blocks == blocks


def test_a_poster_in_a_blocks_own_colour_is_ignored_until_the_tower_reaches_it(painter):
    def picture(*blocks):
        return with_object_behind(painter, blocks, painter.paints["red"], (300, 150, 340, 190))

    reader = TowerReader(
        calibrate(picture("red", "blue"), ["red", "blue"], painter.box(["red", "blue"]))
    )
    assert reader.read(picture("blue", "red", "red")).blocks == ("blue", "red", "red")
    assert reader.read(picture(*["blue"] * 4)).cause is Reason.CAMOUFLAGE


def test_the_empty_place_shows_what_the_calibrations_tower_hid(painter):
    def picture(*blocks):
        return with_object_behind(painter, blocks, painter.paints["red"], (302, 260, 338, 300))

    calibration = calibrate(picture(*KNOWN), KNOWN, painter.box(KNOWN))
    assert TowerReader(calibration).read(picture("green")).cause is Reason.BLOCK_ABOVE
    reader = TowerReader(with_empty_place(calibration, picture()))
    for blocks in (("green",), ("blue", "red"), ("green", "blue", "green", "yellow")):
        assert reader.read(picture(*blocks)).blocks == blocks
    # A red block in front of the red thing cannot be seen, so such a tower is never sure.
    for blocks in (("green", "green", "blue", "red"), ("green", "green", "blue")):
        assert not reader.read(picture(*blocks)).sure


@pytest.mark.parametrize("pitch", [15, 35, 50])
@pytest.mark.parametrize("yaw", [0, 20, 45])
def test_one_cube_calibrates_for_towers_that_face_any_way(pitch, yaw):
    image, box = shaded_cubes([yaw], pitch)
    reader = TowerReader(calibrate(image, ["red"], box))
    for yaws in ([45], [0], [10, 40], [-30, 0, 25]):
        image, box = shaded_cubes(yaws, pitch)
        assert reader.read(image, box).blocks == ("red",) * len(yaws)


def test_a_glow_in_a_blocks_colour_around_the_box_is_left_out(painter):
    disc = cv2.circle(np.zeros((480, 640), np.float32), (335, 355), 35, 1, -1)
    glow = cv2.GaussianBlur(disc, (0, 0), 12)[..., None]

    def picture(*blocks):
        image = painter.paint()
        image = np.uint8(image + glow * (np.array([255, 40, 50]) - image))
        return painter.photograph(painter.paint_tower(image, blocks))

    reader = TowerReader(calibrate(picture("blue"), ["blue"], painter.box(["blue"])))
    for blocks in (("blue",), ("blue", "blue")):
        assert reader.read(picture(*blocks), painter.box(blocks)).blocks == blocks


@pytest.mark.parametrize(
    ("name", "blocks"), [("glossy-table", ("yellow", "red")), ("wood-behind", ("red", "yellow"))]
)
def test_pictures_with_a_glossy_table_or_wood_behind_calibrate_and_read(shared, name, blocks):
    image = cv2.imread(str(shared / "cases" / f"{name}.png"))
    assert TowerReader(calibrate(image, blocks, (295, 288, 345, 400))).read(image).blocks == blocks


def test_a_box_with_room_for_a_block_that_blends_in_is_not_sure(painter):
    reader, blocks = TowerReader(painter.calibration()), ("green", "red", "red")
    image = with_object_behind(painter, blocks, (120, 118, 115), (0, 200, 640, 340))
    image[250:310, 300:340] = 95, 98, 100
    assert reader.read(image, painter.box((*blocks, "blue"))).cause is Reason.UNFILLED_BOX
