"""What other people's rooms do to a picture: mirroring tables, lookalike backgrounds, steep
cameras, turned blocks.
"""

import cv2
import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.fitting import calibrate, with_empty_place
from opaque_ros.perception.reader import Reason, TowerReader
from tests.support.painted_scenes import KNOWN, PaintedScene, cubes


def mirrored(table, blocks, top, gloss, fading):
    image = table.scene()
    image[340:] = top
    x, y = table.foot
    for name in blocks:
        table.block(image, name, x, y)
        y -= table.height(name)
    foot = table.foot[1]
    share = gloss * np.linspace(1, 1 - fading, 480 - foot)[:, None, None]
    image[foot:, 295:345] = (1 - share) * image[foot:, 295:345] + share * image[
        foot - 1 : 2 * foot - 481 : -1, 295:345
    ]
    return table.shot(image)


@pytest.mark.parametrize(
    ("top", "gloss", "fading"), [(40, 0.4, 0), (95, 0.45, 1), (200, 0.35, 0.5)]
)
def test_a_towers_image_in_the_table_is_not_counted(top, gloss, fading):
    table = PaintedScene(foot=(320, 400))
    reader = TowerReader(
        calibrate(mirrored(table, KNOWN, top, gloss, fading), KNOWN, table.box(KNOWN))
    )
    for blocks in (("yellow",), ("red", "red", "blue"), ("green", "yellow")):
        image = mirrored(table, blocks, top, gloss, fading)
        assert (reader.read(image).blocks, reader.read(image, table.box(blocks)).blocks) == (
            blocks,
            blocks,
        )


def furnished(table, blocks, paint, box):
    image, (x, y) = table.scene(), table.foot
    image[box[1] : box[3], box[0] : box[2]] = paint[::-1]
    for name in blocks:
        table.block(image, name, x, y)
        y -= table.height(name)
    return table.shot(image)


@pytest.mark.parametrize("paint", [(140, 70, 30), (190, 150, 85), (70, 95, 150)])
@pytest.mark.parametrize("box", [(290, 130, 350, 170), (250, 200, 400, 340), (0, 340, 640, 480)])
def test_wood_or_cloth_behind_the_tower_is_no_block(table, paint, box):
    reader = TowerReader(calibrate(furnished(table, KNOWN, paint, box), KNOWN, table.box(KNOWN)))
    for blocks in (("red",), ("yellow", "yellow"), ("blue", "red", "yellow", "blue", "red")):
        assert reader.read(furnished(table, blocks, paint, box)).blocks == blocks


def test_a_poster_in_a_blocks_own_colour_is_ignored_until_the_tower_reaches_it(table):
    def picture(*blocks):
        return furnished(table, blocks, table.paints["red"], (300, 150, 340, 190))

    reader = TowerReader(
        calibrate(picture("red", "blue"), ["red", "blue"], table.box(["red", "blue"]))
    )
    assert reader.read(picture("blue", "red", "red")).blocks == ("blue", "red", "red")
    assert reader.read(picture(*["blue"] * 4)).cause is Reason.CAMOUFLAGE


def test_the_empty_place_shows_what_the_calibrations_tower_hid(table):
    def picture(*blocks):
        return furnished(table, blocks, table.paints["red"], (302, 260, 338, 300))

    calibration = calibrate(picture(*KNOWN), KNOWN, table.box(KNOWN))
    assert TowerReader(calibration).read(picture("green")).cause is Reason.BLOCK_ABOVE
    reader = TowerReader(with_empty_place(calibration, picture()))
    for blocks in (("green",), ("blue", "red"), ("green", "blue", "green", "yellow")):
        assert reader.read(picture(*blocks)).blocks == blocks
    # A red block in front of the red thing cannot be seen, so a tower that ends there is not
    # vouched for.
    for blocks in (("green", "green", "blue", "red"), ("green", "green", "blue")):
        assert not reader.read(picture(*blocks)).sure


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.picture(["red"]), "take it away"),
        (lambda table: table.picture(KNOWN), "take it away"),
        (lambda table: np.roll(table.picture(), 30, axis=1), "another view"),
        (lambda table: table.picture()[::2, ::2], "320×240"),
    ],
)
def test_a_picture_that_is_not_of_the_empty_place_is_refused(calibration, table, spoil, message):
    with pytest.raises(InputError, match=message):
        with_empty_place(calibration, spoil(table))


@pytest.mark.parametrize("pitch", [15, 35, 50])
@pytest.mark.parametrize("turn", [0, 20, 45])
def test_one_cube_calibrates_for_towers_that_face_any_way(pitch, turn):
    image, box = cubes([turn], pitch)
    reader = TowerReader(calibrate(image, ["red"], box))
    for turns in ([45], [0], [10, 40], [-30, 0, 25]):
        image, box = cubes(turns, pitch)
        assert reader.read(image, box).blocks == ("red",) * len(turns)


def test_a_glow_in_a_blocks_colour_round_the_box_is_left_out(table):
    def picture(*blocks):
        image = table.scene()
        glow = cv2.GaussianBlur(
            cv2.circle(np.zeros((480, 640), np.float32), (335, 355), 35, 1, -1), (0, 0), 12
        )
        image = np.uint8(image + glow[..., None] * (np.array([255, 40, 50]) - image))
        for index, name in enumerate(blocks):
            table.block(image, name, 320, 430 - index * table.height(name))
        return table.shot(image)

    reader = TowerReader(calibrate(picture("blue"), ["blue"], table.box(["blue"])))
    for blocks in (("blue",), ("blue", "blue")):
        assert reader.read(picture(*blocks), table.box(blocks)).blocks == blocks


@pytest.mark.parametrize(
    ("name", "blocks"), [("glossy-table", ("yellow", "red")), ("wood-behind", ("red", "yellow"))]
)
def test_the_reported_pictures_calibrate_and_read(shared, name, blocks):
    image = cv2.imread(str(shared / "cases" / f"{name}.png"))
    assert TowerReader(calibrate(image, blocks, (295, 288, 345, 400))).read(image).blocks == blocks


def test_a_box_with_room_for_a_block_that_blends_in_is_not_sure(table):
    reader, blocks = TowerReader(table.calibration()), ("green", "red", "red")
    image = furnished(table, blocks, (120, 118, 115), (0, 200, 640, 340))
    image[250:310, 300:340] = 95, 98, 100
    assert reader.read(image, table.box((*blocks, "blue"))).cause is Reason.UNFILLED_BOX
