"""How the arm corrects a held block, before a camera that is worked out here from where the block
really is.
"""

import itertools
import math
from dataclasses import replace

import pytest

from opaque_ros.arm.centring import HeldBlockMonitor, centre_block
from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Limits

PLANNED = Pose(0.55, 0.0, 0.067)


class Bench:
    """A block that is `offset` metres along its own face from the tool, and turned `turn` degrees
    in the fingers.

    The person's side of the picture lies toward `heading`, in degrees from the base's x axis.
    """

    def __init__(self, offset, turn=0.0, heading=0.0, mirrored=False, planned=PLANNED):
        self.offset, self.turn, self.heading, self.mirrored, self.planned = (
            offset,
            turn,
            heading,
            mirrored,
            planned,
        )
        self.tool, self.moves = planned, 0

    def error(self):
        """The block's x, y and yaw, from where they should be."""
        yaw = self.tool.yaw + self.turn
        x = self.tool.x + self.offset * math.cos(math.radians(yaw)) - self.planned.x
        y = self.tool.y + self.offset * math.sin(math.radians(yaw)) - self.planned.y
        return x, y, yaw - self.planned.yaw

    def look(self):
        x, y, turn = self.error()
        across = x * math.cos(math.radians(self.heading)) + y * math.sin(math.radians(self.heading))
        return HeldBlock(across / 0.04, -turn if self.mirrored else turn)

    def move_to(self, pose):
        self.tool, self.moves = pose, self.moves + 1

    def centre(self, rig, look=None):
        centre_block(rig, self.planned, bool(self.turn), look or self.look, self.move_to)


@pytest.mark.parametrize(("offset", "turn"), [(0.008, 0), (-0.008, 20), (0.003, -12), (0, 9)])
@pytest.mark.parametrize("yaw", [0, 180])
def test_one_move_centres_and_squares_the_block(rig, offset, turn, yaw):
    bench = Bench(offset, turn, planned=replace(PLANNED, yaw=yaw))
    bench.centre(rig)
    assert (bench.moves, bench.error()) == (1, pytest.approx((0, 0, 0), abs=1e-6))


@pytest.mark.parametrize(("heading", "mirrored"), [(180, False), (0, True), (180, True)])
def test_a_camera_that_sees_things_the_other_way_round_costs_one_more_move(rig, heading, mirrored):
    bench = Bench(0.006, 12, heading, mirrored)
    bench.centre(rig)
    assert (bench.moves, bench.error()) == (2, pytest.approx((0, 0, 0), abs=1e-6))


@pytest.mark.parametrize("heading", range(0, 360, 15))
def test_no_place_of_the_camera_leaves_the_block_further_off_than_it_was(rig, heading):
    bench = Bench(0.008, heading=heading)
    bench.centre(rig)
    assert math.hypot(*bench.error()[:2]) <= 0.008 + 1e-9


@pytest.mark.parametrize("later", [HeldBlock(0.2, 0.0), None], ids=["something else", "nothing"])
def test_a_correction_that_the_camera_does_not_confirm_is_taken_back(rig, later):
    bench, sights = Bench(0.0), itertools.chain([HeldBlock(0.2, 0.0)], itertools.repeat(later))
    bench.centre(rig, look=lambda: next(sights))
    assert bench.tool == PLANNED and 2 <= bench.moves <= 3


@pytest.mark.parametrize(
    "seen",
    [None, HeldBlock(0.02, 0), HeldBlock(0.9, 0), HeldBlock(math.nan, 0), HeldBlock(0.1, math.inf)],
)
def test_nothing_moves_for_a_block_that_is_unseen_centred_or_impossible(rig, seen):
    bench = Bench(0.0, turn=10)
    bench.centre(rig, look=lambda: seen)
    assert bench.moves == 0


def test_a_small_correction_is_not_reversed_for_a_pixel_of_noise(rig):
    bench, sights = Bench(0.0), iter([HeldBlock(0.04, 0.0), HeldBlock(-0.03, 0.0)])
    bench.centre(rig, look=lambda: next(sights))
    assert bench.moves == 1


def test_a_block_that_the_fingers_hold_by_its_faces_is_not_turned_for_a_shadow(rig):
    bench = Bench(0.0)
    bench.centre(rig, look=lambda: HeldBlock(0.0, 15.0))
    assert bench.moves == 0


@pytest.mark.parametrize(
    ("delay", "seen"),
    [(0.25, HeldBlock(0.1, 0.0)), (0.5, HeldBlock(0.1, 0.0)), (0.9, None), (math.nan, None)],
)
def test_only_a_frame_that_was_taken_after_the_arm_asked_counts_and_it_is_not_waited_for_long(
    delay, seen
):
    """A camera whose timestamps lag, or are zero, has every frame dated `camera_delay` back, which
    is 0.5 s.
    """
    now = 100.0

    def next_frame():
        nonlocal now
        now += 0.1
        taken = now - delay
        watch.see(
            Sight(View.BLOCKED, taken=taken, held=HeldBlock(0.1 if taken > 100 else 0.4, 0.0))
        )

    watch = HeldBlockMonitor(Limits(), next_frame, lambda: now)
    assert watch.look() == seen
    assert now < 100.81
