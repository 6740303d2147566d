import functools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.perception.reader import TowerReader
from tests.support.painted_scenes import KNOWN, PAINTS, PaintedScene

towers = st.lists(st.sampled_from(KNOWN), min_size=1, max_size=6).map(tuple)


@functools.cache
def reader_for(seams):
    return TowerReader(PaintedScene(seams=seams).calibration())


@pytest.fixture(scope="module")
def reader(calibration):
    return TowerReader(calibration)


@pytest.mark.slow
@given(
    towers,
    st.lists(st.integers(-6, 6), min_size=6, max_size=6),
    st.floats(0.55, 1.25),
    st.floats(-0.1, 0.1),
)
def test_any_crooked_tower_is_read_in_any_light(reader, blocks, offsets, exposure, warmth):
    painter = PaintedScene()
    gain = exposure * np.array([1 - warmth, 1, 1 + warmth])
    reading = reader.read(painter.photograph(painter.paint(blocks, offsets), gain))
    assert (reading.sure, reading.blocks) == (True, blocks)


@pytest.mark.slow
@given(
    towers,
    st.integers(0, 600),
    st.integers(0, 440),
    st.integers(10, 120),
    st.tuples(*[st.integers(0, 255)] * 3),
)
def test_a_bar_across_the_picture_never_changes_a_block(reader, blocks, x, y, thickness, colour):
    painter = PaintedScene()
    image = painter.picture(blocks)
    image[y : y + thickness, x:] = colour
    reading = reader.read(image, painter.box(blocks))
    assert not reading.sure or " ".join(reading.blocks) in " ".join(blocks)


@pytest.mark.parametrize("count", range(1, 7))
@pytest.mark.parametrize("name", ["red", "yellow"])
def test_neighbours_without_seams_are_counted_by_height(name, count):
    blocks = (name,) * count
    assert reader_for(seams=False).read(PaintedScene(seams=False).picture(blocks)).blocks == blocks


@pytest.mark.parametrize("seams", [True, False])
@pytest.mark.parametrize(
    ("width", "foot"), [(28, (240, 400)), (34, (320, 430)), (48, (320, 430)), (62, (390, 460))]
)
def test_a_box_finds_six_reds_after_the_camera_has_moved(width, foot, seams):
    moved, blocks = PaintedScene(width=width, foot=foot, seams=seams), ("red",) * 6
    assert reader_for(seams=seams).read(moved.picture(blocks), moved.box(blocks)).blocks == blocks


@pytest.mark.parametrize("seams", [True, False])
def test_five_reds_seen_from_nearer_are_not_taken_for_six(seams):
    reading = reader_for(seams=seams).read(PaintedScene(width=48, seams=seams).picture(["red"] * 5))
    assert not reading.sure or reading.blocks == ("red",) * 5


def test_a_box_works_at_another_resolution(reader, painter):
    image = cv2.resize(painter.picture(KNOWN), None, fx=3, fy=3)
    assert reader.read(image, tuple(3 * edge for edge in painter.box(KNOWN))).blocks == KNOWN
    assert "1920×1440" in reader.read(image).reason


def test_an_empty_table_is_read_for_sure(reader, painter):
    reading = reader.read(painter.picture())
    assert (reading.sure, reading.blocks) == (True, ())


@pytest.mark.parametrize("foot", [(120, 430), (320, 395), (320, 478)])
def test_a_tower_elsewhere_is_not_an_empty_table(reader, foot):
    reading = reader.read(PaintedScene(foot=foot).picture(["red", "blue"]))
    assert not reading.sure or reading.blocks == ("red", "blue")


def test_loose_blocks_are_left_out(reader, painter):
    reading = reader.read(painter.picture(["red", "blue"], loose=[("red", -62), ("yellow", 75)]))
    assert (reading.blocks, len(reading.loose)) == (("red", "blue"), 2)


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(
    "paint", [(140, 50, 160), (240, 125, 25), (245, 245, 245), (20, 20, 20), (30, 190, 190)]
)
@pytest.mark.parametrize("boxed", [False, True])
def test_an_uncalibrated_block_is_neither_skipped_nor_misnamed(reader, paint, index, boxed):
    painter, blocks = PaintedScene(PAINTS | {"odd": paint}), ["green", "blue"]
    blocks.insert(index, "odd")
    reading = reader.read(painter.picture(blocks), painter.box(blocks) if boxed else None)
    assert (reading.sure, reading.blocks) == (False, ())
    assert reading.reason


def test_half_a_block_is_not_rounded(reader, painter):
    image = painter.picture(["red"] * 2)
    painter.paint_block(image, "red", 320, 370)
    assert not reader.read(image).sure


def test_a_block_in_the_air_is_not_part_of_the_tower(reader, painter):
    image = painter.picture(["red"])
    painter.paint_block(image, "blue", 320, 350)
    assert "above the tower" in reader.read(image).reason


@pytest.mark.parametrize("row", [215, 255, 290])
def test_a_hand_over_part_of_the_tower_gives_no_reading(reader, painter, row):
    assert not reader.read(
        painter.photograph(painter.paint_hand(painter.paint(KNOWN), 235, row + 14))
    ).sure


def test_a_tower_that_leaves_the_picture_is_not_counted(reader, painter):
    assert "out of view" in reader.read(painter.picture(["blue"] * 6 + ["red"] * 2)).reason


def test_a_dark_picture_is_not_an_empty_table(reader, painter):
    assert "dark" in reader.read(painter.photograph(painter.paint(KNOWN), 0.05)).reason


def test_glare_and_a_shadow_do_not_split_a_block(reader, painter):
    image = painter.paint(["blue", "yellow", "red"])
    cv2.circle(image, (314, 400), 6, (255, 255, 255), -1)
    image[:345] = image[:345] * 0.6
    assert reader.read(painter.photograph(image)).blocks == ("blue", "yellow", "red")


def test_lean_is_the_largest_offset_in_block_widths(reader, painter):
    reading = reader.read(painter.picture(KNOWN, offsets=[0, 5, 14, 9]))
    assert reading.lean == pytest.approx(14 / painter.width, abs=0.03)


@pytest.mark.parametrize(
    "image", [np.zeros((480, 640), np.uint8), np.zeros((480, 640, 3)), np.zeros((0, 0, 3), "B")]
)
def test_an_array_that_is_not_a_colour_picture_is_refused(reader, image):
    with pytest.raises(InputError, match="8-bit BGR"):
        reader.read(image)


@pytest.mark.slow
@given(st.tuples(*[st.integers(-50, 700)] * 4))
def test_any_box_gives_the_tower_a_reason_or_a_refusal(reader, box):
    try:
        reading = reader.read(PaintedScene().picture(KNOWN), box)
    except InputError as error:
        assert "the box" in str(error)
    else:
        assert reading.blocks == KNOWN or (reading.reason and not reading.sure)
