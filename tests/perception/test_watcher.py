import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from tests.support.painted_scenes import KNOWN, PAINTS, SKIN, PaintedScene

TONES = [
    SKIN,
    (240, 205, 185),
    (70, 45, 32),
    (245, 245, 245),
    (20, 20, 20),
    PAINTS["blue"],
    PAINTS["red"],
]


class Feed:
    """Shows scenes to a watcher at ten frames a second."""

    def __init__(self, calibration):
        self.watcher, self.table, self.stamp = TowerWatcher(calibration), PaintedScene(), 0.0

    def see(self, image):
        self.stamp += 0.1
        return self.watcher.see(image, self.stamp)

    def show(self, scene, frames=5, gain=1.0):
        return [self.see(self.table.shot(scene, gain)) for _ in range(frames)]

    def settle(self, *blocks, **more):
        return self.show(self.table.scene(blocks, **more))[-1]


@pytest.fixture
def feed(calibration):
    return Feed(calibration)


def test_a_tower_already_standing_is_clear_once_steady(feed, table):
    sights = feed.show(table.scene(["red"] * 6))
    assert [sight.view for sight in sights] == [View.MOVING] * 3 + [View.CLEAR] * 2
    assert (sights[-1].blocks, sights[-1].stamp, sights[0].blocks) == (("red",) * 6, feed.stamp, ())


@pytest.mark.parametrize("tone", TONES)
def test_a_block_held_in_place_has_not_been_placed(feed, table, tone):
    feed.settle("red")
    held = feed.show(table.hand(table.scene(["red", "red"]), 328, 368, tone, tone), 25)
    assert {(sight.view, sight.person_near) for sight in held} == {(View.BLOCKED, True)}
    after = feed.settle("red", "red")
    assert (after.view, after.blocks, after.person_near) == (View.CLEAR, ("red", "red"), False)


def test_a_hand_there_from_the_first_frame_is_not_taken_for_background(feed, table):
    held = feed.show(table.hand(table.scene(["red"]), 328, 408), 10)
    assert {(sight.view, sight.person_near) for sight in held} == {(View.BLOCKED, True)}
    assert feed.settle("red").view is View.CLEAR


def test_a_still_hand_in_the_zone_is_near_for_as_long_as_it_stays(feed, table):
    feed.settle("red")
    image = table.hand(table.scene(["red"]), 500, 190)
    for _ in range(120):
        feed.stamp += 0.8
        sight = feed.see(table.shot(image))
        assert sight.person_near
    assert (sight.view, feed.settle("red").person_near) == (View.CLEAR, False)


def test_a_new_block_waits_for_the_arm_to_go_when_the_fingers_cannot_be_seen(feed, table):
    feed.settle("red")
    held = feed.show(table.hand(table.scene(["red", "blue"]), 500, 190), 20)
    assert View.CLEAR not in {sight.view for sight in held}
    assert feed.settle("red", "blue").blocks == ("red", "blue")


def test_a_new_block_is_clear_in_the_first_frame_after_a_hand_has_drawn_back_through_the_zone(
    feed, table
):
    feed.settle("red")
    feed.show(table.hand(table.scene(["red"]), 328, 368))
    feed.show(table.hand(table.scene(["red", "blue"]), 500, 190))
    (sight,) = feed.show(table.scene(["red", "blue"]), 1)
    assert (sight.view, sight.blocks) == (View.CLEAR, ("red", "blue"))


def test_the_gripper_blocks_the_view_but_is_no_person(feed, table):
    feed.settle("red")
    image = table.scene(["red", "blue"])
    image[:345, 288:300] = image[:345, 340:352] = image[:300, 288:352] = 240
    assert {(sight.view, sight.person_near) for sight in feed.show(image)} == {
        (View.BLOCKED, False)
    }


def test_an_arm_moving_in_the_background_changes_nothing(feed, table):
    feed.settle("red")
    for x in range(0, 170, 12):
        image = table.scene(["red"])
        image[:330, x : x + 70] = 240
        assert feed.see(table.shot(image)).view is View.CLEAR


@pytest.mark.parametrize("softness", [1, 41])
def test_a_shadow_over_the_zone_and_the_tower_is_no_hand(feed, table, softness):
    feed.settle("green", "red")
    shade = cv2.line(np.ones((480, 640), np.float32), (250, 420), (640, 150), 0.6, 70)
    image = table.scene(["green", "red"]) * cv2.blur(shade, (softness, softness))[..., None]
    sights = feed.show(image.astype(np.uint8))
    assert not any(sight.person_near for sight in sights)
    assert sights[-1].blocks == ("green", "red")


def test_drifting_or_jumping_exposure_and_white_balance_change_nothing(feed, table):
    feed.settle("blue", "blue")
    gains = [*np.linspace((1, 1, 1), (0.55, 0.6, 0.7), 20), (1.25, 1.2, 1.1), (1, 1, 1)]
    sights = [feed.see(table.shot(table.scene(["blue", "blue"]), gain)) for gain in gains]
    assert {(sight.view, sight.person_near) for sight in sights} == {(View.CLEAR, False)}


def test_a_thing_that_leaves_its_calibrated_place_and_returns_is_no_person(feed, table):
    image = table.scene(["red"])
    image[60:115, 470:535] = image[0, 0]
    assert not any(
        sight.person_near for sight in feed.show(image) + feed.show(table.scene(["red"]))
    )


def test_removed_swapped_and_cleared_blocks_are_read_as_they_stand(feed):
    for blocks in (("red", "green", "blue"), ("red", "green"), ("red", "yellow"), ()):
        sight = feed.settle(*blocks)
        assert (sight.view, sight.blocks) == (View.CLEAR, blocks)


def test_a_fall_is_reported_until_the_blocks_are_cleared(feed):
    feed.settle("red", "green", "blue")
    for _ in range(2):
        assert feed.settle("red", loose=[("green", -70), ("blue", 75)]).view is View.FALLEN
    assert feed.settle("red").blocks == ("red",)


def test_a_block_set_aside_by_hand_is_no_fall(feed, table):
    feed.settle("red", "green")
    feed.show(table.hand(table.scene(["red", "green"]), 328, 368))
    assert feed.settle("red", loose=[("green", -70)]).blocks == ("red",)


def test_blocks_returning_to_their_supply_are_no_fall(table):
    known, supply = ["red", "green"], [("green", -110)]
    feed = Feed(calibrate(table.picture(known, loose=supply), known, table.box(known)))
    feed.settle("red", "green", "green")
    assert feed.settle(loose=supply).view is View.CLEAR


def test_a_steady_tower_that_cannot_be_read_is_unsure(feed, table):
    image = table.scene(["red"] * 2)
    table.block(image, "red", 320, 370)
    sight = feed.show(image)[-1]
    assert (sight.view, "red" in sight.reason) == (View.UNSURE, True)


def test_a_swaying_tower_is_not_clear(feed, table):
    sights = [
        feed.see(table.picture(["red", "blue"], offsets=[0, 7 * (step % 2)])) for step in range(25)
    ]
    assert {sight.view for sight in sights[:15]} == {View.MOVING}
    assert sights[-1].view is View.UNSURE


@pytest.mark.parametrize(
    ("x", "y", "view"), [(2, 1, View.CLEAR), (14, 0, View.BUMPED), (-40, 25, View.BUMPED)]
)
def test_a_bumped_camera_is_reported_until_it_is_put_back(feed, table, x, y, view):
    feed.settle("red")
    shifted = cv2.warpAffine(
        table.scene(["red"]), np.float32([[1, 0, x], [0, 1, y]]), (640, 480), borderMode=1
    )
    assert feed.show(shifted)[-1].view is view
    assert feed.settle("red").blocks == ("red",)


@pytest.mark.parametrize(
    ("spoil", "view"),
    [
        (np.zeros_like, View.DARK),
        (lambda image: image[::2, ::2], View.RESIZED),
        (np.copy, View.FROZEN),
    ],
)
def test_a_camera_fault_is_reported_and_reading_resumes(feed, table, spoil, view):
    feed.settle("red")
    frame = spoil(table.picture(["red"]))
    sight = [feed.see(frame) for _ in range(12)][-1]
    assert (sight.view, sight.blocks, bool(sight.reason)) == (view, (), True)
    assert feed.settle("red").blocks == ("red",)


def test_a_recording_may_repeat_a_frame(calibration, table):
    watcher, frame = TowerWatcher(calibration, live=False), table.picture(["red"])
    assert [watcher.see(frame, step / 10) for step in range(15)][-1].blocks == ("red",)


def test_a_clock_that_has_stopped_is_a_frozen_camera(feed, table):
    assert [feed.watcher.see(table.picture(), 0.0) for _ in range(31)][-1].view is View.FROZEN


@pytest.mark.parametrize("jump", [5, -5])
def test_steadiness_does_not_carry_across_a_jump_in_time(feed, table, jump):
    feed.settle("red")
    feed.stamp += jump
    sights = feed.show(table.scene(["red"]))
    assert (sights[0].view, sights[-1].view) == (View.MOVING, View.CLEAR)


def test_sights_can_be_used_without_opencv_or_numpy():
    code = "import sys, opaque_ros.perception.sight; print({'cv2', 'numpy'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "set()\n"
    )


def banded(image, step, depth, period=144):
    gains = 1 + depth * np.sin(2 * np.pi * np.arange(len(image)) / period + 2.1 * step)
    return np.uint8(np.clip(image * gains[:, None, None], 0, 255))


@pytest.mark.parametrize(("depth", "period"), [(0.08, 60), (0.2, 144), (0.25, 700), (0.4, 200)])
def test_mains_flicker_is_read_through_and_a_hand_is_still_seen(feed, table, depth, period):
    sights = [
        feed.see(banded(table.picture(["red", "red", "blue"]), step, depth, period))
        for step in range(8)
    ]
    assert not any(sight.person_near for sight in sights)
    assert sights[-1].blocks == ("red", "red", "blue")
    hand = table.shot(table.hand(table.scene(["red", "red", "blue"]), 328, 308))
    assert {feed.see(banded(hand, step, depth, period)).person_near for step in range(4)} == {True}


@pytest.mark.parametrize(("depth", "period"), [(0.9, 144), (0.7, 17)])
def test_flicker_that_cannot_be_undone_is_named_and_is_no_moved_camera(feed, table, depth, period):
    sights = [feed.see(banded(table.picture(["red"]), step, depth, period)) for step in range(12)]
    assert View.BUMPED not in {sight.view for sight in sights}
    assert sights[-1].blocks == ("red",) or "flicker" in sights[-1].reason


def test_a_camera_bumped_under_flicker_reads_nothing(feed, table):
    sights = [
        feed.see(banded(np.roll(table.picture(["red"]), 25, axis=1), step, 0.2))
        for step in range(8)
    ]
    assert sights[-1].view in (View.BUMPED, View.DARK)


@pytest.mark.parametrize(
    "stamp",
    [
        lambda step: 1e-9 * step,
        lambda step: 1.7e9 + 1e-6 * (step // 3),
        lambda step: -step / 30,
        lambda step: step % 4 / 30,
        lambda step: 33.0 * step,
    ],
)
def test_stamps_that_crawl_or_keep_jumping_never_hang_the_watcher(calibration, table, stamp):
    watcher = TowerWatcher(calibration)
    assert [watcher.see(table.picture(["red", "blue"]), stamp(step)) for step in range(24)][
        -1
    ].blocks == (
        "red",
        "blue",
    )


def test_the_last_sure_reading_measures_a_tower_that_one_picture_cannot_count():
    table = PaintedScene(seams=False)
    exact = table.calibration()
    vague = replace(
        exact,
        blocks={name: replace(look, height_error=0.11) for name, look in exact.blocks.items()},
    )
    feed = Feed(vague)
    feed.table = table
    assert not TowerReader(vague).read(table.picture(["red"] * 6)).sure
    assert [len(feed.settle(*["red"] * count).blocks) for count in range(1, 7)] == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]


@settings(max_examples=20)
@given(st.lists(st.sampled_from(KNOWN), max_size=6).map(tuple), st.integers(0, 4))
def test_the_last_sure_reading_never_turns_a_changed_tower_into_the_expected_one(
    calibration, rebuilt, kept
):
    table, before = PaintedScene(seams=False), ("red", "red", "red", "blue")
    reader, blocks = TowerReader(calibration), (*before[:kept], *rebuilt)[:6]
    assert (
        reader.read_in_place(
            table.picture(blocks), earlier=reader.read(table.picture(before))
        ).blocks
        == blocks
    )
