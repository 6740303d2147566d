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

pytestmark = pytest.mark.slow

HAND_COLOURS = [
    SKIN,
    (240, 205, 185),
    (70, 45, 32),
    (245, 245, 245),
    (20, 20, 20),
    PAINTS["blue"],
    PAINTS["red"],
]


class Video:
    """Shows scenes to a watcher at ten frames a second."""

    def __init__(self, calibration):
        self.watcher, self.painter, self.stamp = TowerWatcher(calibration), PaintedScene(), 0.0

    def see(self, image):
        self.stamp += 0.1
        return self.watcher.see(image, self.stamp)

    def show(self, scene, frames=5, gain=1.0):
        return [self.see(self.painter.photograph(scene, gain)) for _ in range(frames)]

    def settle(self, *blocks, **options):
        return self.show(self.painter.paint(blocks, **options))[-1]


@pytest.fixture
def video(calibration):
    return Video(calibration)


def test_a_tower_already_standing_is_clear_once_steady(video, painter):
    sights = video.show(painter.paint(["red"] * 6))
    assert [sight.view for sight in sights] == [View.MOVING] * 3 + [View.CLEAR] * 2
    assert (sights[-1].blocks, sights[-1].stamp, sights[0].blocks) == (
        ("red",) * 6,
        video.stamp,
        (),
    )


@pytest.mark.parametrize("colour", HAND_COLOURS)
def test_a_block_held_in_place_has_not_been_placed(video, painter, colour):
    video.settle("red")
    held = video.show(
        painter.paint_hand(painter.paint(["red", "red"]), 328, 368, colour, colour), 25
    )
    assert {(sight.view, sight.person_near) for sight in held} == {(View.BLOCKED, True)}
    after = video.settle("red", "red")
    assert (after.view, after.blocks, after.person_near) == (View.CLEAR, ("red", "red"), False)


def test_a_hand_there_from_the_first_frame_is_not_taken_for_background(video, painter):
    held = video.show(painter.paint_hand(painter.paint(["red"]), 328, 408), 10)
    assert {(sight.view, sight.person_near) for sight in held} == {(View.BLOCKED, True)}
    assert video.settle("red").view is View.CLEAR


def test_a_still_hand_in_the_zone_is_near_for_as_long_as_it_stays(video, painter):
    video.settle("red")
    image = painter.paint_hand(painter.paint(["red"]), 500, 190)
    for _ in range(120):
        video.stamp += 0.8
        sight = video.see(painter.photograph(image))
        assert sight.person_near
    assert (sight.view, video.settle("red").person_near) == (View.CLEAR, False)


def test_a_new_block_waits_for_the_arm_to_go_when_the_fingers_cannot_be_seen(video, painter):
    video.settle("red")
    held = video.show(painter.paint_hand(painter.paint(["red", "blue"]), 500, 190), 20)
    assert View.CLEAR not in {sight.view for sight in held}
    assert video.settle("red", "blue").blocks == ("red", "blue")


def test_a_new_block_is_clear_as_soon_as_the_hand_has_left_the_zone(video, painter):
    video.settle("red")
    video.show(painter.paint_hand(painter.paint(["red"]), 328, 368))
    video.show(painter.paint_hand(painter.paint(["red", "blue"]), 500, 190))
    (sight,) = video.show(painter.paint(["red", "blue"]), 1)
    assert (sight.view, sight.blocks) == (View.CLEAR, ("red", "blue"))


def test_the_gripper_blocks_the_view_but_is_not_a_person(video, painter):
    video.settle("red")
    image = painter.paint(["red", "blue"])
    image[:345, 288:300] = image[:345, 340:352] = image[:300, 288:352] = 240
    sights = video.show(image)
    assert {(sight.view, sight.person_near) for sight in sights} == {(View.BLOCKED, False)}


def test_an_arm_moving_in_the_background_changes_nothing(video, painter):
    video.settle("red")
    for x in range(0, 170, 12):
        image = painter.paint(["red"])
        image[:330, x : x + 70] = 240
        assert video.see(painter.photograph(image)).view is View.CLEAR


@pytest.mark.parametrize("softness", [1, 41])
def test_a_shadow_over_the_zone_and_the_tower_is_not_a_hand(video, painter, softness):
    video.settle("green", "red")
    shade = cv2.line(np.ones((480, 640), np.float32), (250, 420), (640, 150), 0.6, 70)
    image = painter.paint(["green", "red"]) * cv2.blur(shade, (softness, softness))[..., None]
    sights = video.show(image.astype(np.uint8))
    assert not any(sight.person_near for sight in sights)
    assert sights[-1].blocks == ("green", "red")


def test_drifting_or_jumping_exposure_and_white_balance_change_nothing(video, painter):
    video.settle("blue", "blue")
    gains = [*np.linspace((1, 1, 1), (0.55, 0.6, 0.7), 20), (1.25, 1.2, 1.1), (1, 1, 1)]
    sights = [
        video.see(painter.photograph(painter.paint(["blue", "blue"]), gain)) for gain in gains
    ]
    assert {(sight.view, sight.person_near) for sight in sights} == {(View.CLEAR, False)}


def test_an_object_that_leaves_its_calibrated_place_and_returns_is_not_a_person(video, painter):
    image = painter.paint(["red"])
    image[60:115, 470:535] = image[0, 0]
    assert not any(
        sight.person_near for sight in video.show(image) + video.show(painter.paint(["red"]))
    )


def test_removed_swapped_and_cleared_blocks_are_read_as_they_stand(video):
    for blocks in (("red", "green", "blue"), ("red", "green"), ("red", "yellow"), ()):
        sight = video.settle(*blocks)
        assert (sight.view, sight.blocks) == (View.CLEAR, blocks)


def test_a_fall_is_reported_until_the_blocks_are_cleared(video):
    video.settle("red", "green", "blue")
    for _ in range(2):
        assert video.settle("red", loose=[("green", -70), ("blue", 75)]).view is View.FALLEN
    assert video.settle("red").blocks == ("red",)


def test_a_block_set_aside_by_hand_is_not_a_fall(video, painter):
    video.settle("red", "green")
    video.show(painter.paint_hand(painter.paint(["red", "green"]), 328, 368))
    assert video.settle("red", loose=[("green", -70)]).blocks == ("red",)


def test_blocks_returning_to_their_supply_are_not_a_fall(painter):
    known, supply = ["red", "green"], [("green", -110)]
    video = Video(calibrate(painter.picture(known, loose=supply), known, painter.box(known)))
    video.settle("red", "green", "green")
    assert video.settle(loose=supply).view is View.CLEAR


def test_a_steady_tower_that_cannot_be_read_is_unsure_and_comes_with_advice(video, painter):
    image = painter.paint(["red"] * 2)
    painter.paint_block(image, "red", 320, 370)
    sight = video.show(image)[-1]
    assert (sight.view, "red" in sight.reason) == (View.UNSURE, True)
    assert video.watcher.advice
    video.settle("red")
    assert video.watcher.advice == ""


def test_a_swaying_tower_is_not_clear(video, painter):
    sights = [
        video.see(painter.picture(["red", "blue"], offsets=[0, 7 * (step % 2)]))
        for step in range(25)
    ]
    assert {sight.view for sight in sights[:15]} == {View.MOVING}
    assert sights[-1].view is View.UNSURE


@pytest.mark.parametrize(
    ("x", "y", "view"), [(2, 1, View.CLEAR), (14, 0, View.BUMPED), (-40, 25, View.BUMPED)]
)
def test_a_bumped_camera_is_reported_until_it_is_put_back(video, painter, x, y, view):
    video.settle("red")
    shifted = cv2.warpAffine(
        painter.paint(["red"]), np.float32([[1, 0, x], [0, 1, y]]), (640, 480), borderMode=1
    )
    assert video.show(shifted)[-1].view is view
    assert video.settle("red").blocks == ("red",)


@pytest.mark.parametrize(
    ("spoil", "view"),
    [
        (np.zeros_like, View.DARK),
        (lambda image: image[::2, ::2], View.RESIZED),
        (np.copy, View.FROZEN),
    ],
)
def test_a_camera_fault_is_reported_and_reading_resumes(video, painter, spoil, view):
    video.settle("red")
    frame = spoil(painter.picture(["red"]))
    sight = [video.see(frame) for _ in range(12)][-1]
    assert (sight.view, sight.blocks, bool(sight.reason)) == (view, (), True)
    assert video.settle("red").blocks == ("red",)


def test_a_recording_may_repeat_a_frame(calibration, painter):
    watcher, frame = TowerWatcher(calibration, live=False), painter.picture(["red"])
    assert [watcher.see(frame, step / 10) for step in range(15)][-1].blocks == ("red",)


def test_a_clock_that_has_stopped_is_a_frozen_camera(video, painter):
    assert [video.watcher.see(painter.picture(), 0.0) for _ in range(31)][-1].view is View.FROZEN


@pytest.mark.parametrize("jump", [5, -5])
def test_steadiness_does_not_carry_across_a_jump_in_time(video, painter, jump):
    video.settle("red")
    video.stamp += jump
    sights = video.show(painter.paint(["red"]))
    assert (sights[0].view, sights[-1].view) == (View.MOVING, View.CLEAR)


def test_sights_can_be_used_without_opencv_or_numpy():
    code = "import sys, opaque_ros.perception.sight; print({'cv2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "set()\n"


def with_flicker(image, step, depth, period=144):
    gains = 1 + depth * np.sin(2 * np.pi * np.arange(len(image)) / period + 2.1 * step)
    return np.uint8(np.clip(image * gains[:, None, None], 0, 255))


@pytest.mark.parametrize(("depth", "period"), [(0.08, 60), (0.2, 144), (0.25, 700), (0.4, 200)])
def test_mains_flicker_is_read_through_and_a_hand_is_still_seen(video, painter, depth, period):
    sights = [
        video.see(with_flicker(painter.picture(["red", "red", "blue"]), step, depth, period))
        for step in range(8)
    ]
    assert not any(sight.person_near for sight in sights)
    assert sights[-1].blocks == ("red", "red", "blue")
    hand = painter.photograph(painter.paint_hand(painter.paint(["red", "red", "blue"]), 328, 308))
    assert {
        video.see(with_flicker(hand, step, depth, period)).person_near for step in range(4)
    } == {True}


@pytest.mark.parametrize(("depth", "period"), [(0.9, 144), (0.7, 17)])
def test_flicker_that_cannot_be_undone_is_not_blamed_on_the_camera(video, painter, depth, period):
    sights = [
        video.see(with_flicker(painter.picture(["red"]), step, depth, period)) for step in range(12)
    ]
    assert View.BUMPED not in {sight.view for sight in sights}
    assert sights[-1].blocks == ("red",) or "flicker" in sights[-1].reason


def test_a_camera_bumped_under_flicker_reads_nothing(video, painter):
    sights = [
        video.see(with_flicker(np.roll(painter.picture(["red"]), 25, axis=1), step, 0.2))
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
def test_stamps_that_crawl_or_keep_jumping_never_hang_the_watcher(calibration, painter, stamp):
    watcher = TowerWatcher(calibration)
    for step in range(24):
        sight = watcher.see(painter.picture(["red", "blue"]), stamp(step))
    assert sight.blocks == ("red", "blue")


def test_the_last_sure_reading_measures_a_tower_that_one_picture_cannot_count():
    painter = PaintedScene(seams=False)
    exact = painter.calibration()
    blocks = {name: replace(block, height_error=0.11) for name, block in exact.blocks.items()}
    vague = replace(exact, blocks=blocks)
    assert not TowerReader(vague).read(painter.picture(["red"] * 6)).sure
    video = Video(vague)
    video.painter = painter
    for count in range(1, 7):
        assert video.settle(*["red"] * count).blocks == ("red",) * count


@settings(max_examples=20)
@given(st.lists(st.sampled_from(KNOWN), max_size=6).map(tuple), st.integers(0, 4))
def test_the_last_sure_reading_never_hides_a_changed_tower(calibration, rebuilt, kept):
    painter, reader = PaintedScene(seams=False), TowerReader(calibration)
    before = ("red", "red", "red", "blue")
    after = (*before[:kept], *rebuilt)[:6]
    earlier = reader.read(painter.picture(before))
    assert reader.read_in_place(painter.picture(after), earlier=earlier).blocks == after
