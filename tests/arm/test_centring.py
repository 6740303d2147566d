"""How the arm corrects a held block. The camera is computed here from the block's true pose."""

import itertools
import math
from dataclasses import replace

import pytest

from opaque_ros.arm.centring import HeldBlockMonitor, centre_block
from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Limits

PLANNED = Pose(0.55, 0.0, 0.067)


class GrippedBlock:
    """A held block, `offset` metres along its face from the tool and rotated by `turn` degrees.

    The person's side of the picture lies toward `heading`, in degrees from the base's x axis.
    """

    def __init__(self, offset, turn=0.0, heading=0.0, mirrored=False, planned=PLANNED):
        self.offset, self.turn = offset, turn
        self.heading, self.mirrored = heading, mirrored
        self.planned = self.tool = planned
        self.moves = 0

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
    block = GrippedBlock(offset, turn, planned=replace(PLANNED, yaw=yaw))
    block.centre(rig)
    assert (block.moves, block.error()) == (1, pytest.approx((0, 0, 0), abs=1e-6))


@pytest.mark.parametrize(("heading", "mirrored"), [(180, False), (0, True), (180, True)])
def test_a_camera_that_sees_things_the_other_way_round_costs_one_more_move(rig, heading, mirrored):
    block = GrippedBlock(0.006, 12, heading, mirrored)
    block.centre(rig)
    assert (block.moves, block.error()) == (2, pytest.approx((0, 0, 0), abs=1e-6))


@pytest.mark.parametrize("heading", range(0, 360, 15))
def test_no_camera_position_leaves_the_block_further_off_than_it_was(rig, heading):
    block = GrippedBlock(0.008, heading=heading)
    block.centre(rig)
    assert math.hypot(*block.error()[:2]) <= 0.008 + 1e-9


@pytest.mark.parametrize("later", [HeldBlock(0.2, 0.0), None], ids=["something else", "nothing"])
def test_a_correction_that_the_camera_does_not_confirm_is_taken_back(rig, later):
    block, sights = (
        GrippedBlock(0.0),
        itertools.chain([HeldBlock(0.2, 0.0)], itertools.repeat(later)),
    )
    block.centre(rig, look=lambda: next(sights))
    assert block.tool == PLANNED and 2 <= block.moves <= 3


@pytest.mark.parametrize(
    "seen",
    [None, HeldBlock(0.02, 0), HeldBlock(0.9, 0), HeldBlock(math.nan, 0), HeldBlock(0.1, math.inf)],
)
def test_nothing_moves_for_a_block_that_is_unseen_centred_or_impossible(rig, seen):
    block = GrippedBlock(0.0, turn=10)
    block.centre(rig, look=lambda: seen)
    assert block.moves == 0


def test_a_small_correction_is_not_reversed_for_a_pixel_of_noise(rig):
    block, sights = GrippedBlock(0.0), iter([HeldBlock(0.04, 0.0), HeldBlock(-0.03, 0.0)])
    block.centre(rig, look=lambda: next(sights))
    assert block.moves == 1


def test_a_block_that_the_fingers_hold_by_its_faces_is_not_turned_for_a_shadow(rig):
    block = GrippedBlock(0.0)
    block.centre(rig, look=lambda: HeldBlock(0.0, 15.0))
    assert block.moves == 0


@pytest.mark.parametrize(
    ("delay", "seen"),
    [(0.25, HeldBlock(0.1, 0.0)), (0.5, HeldBlock(0.1, 0.0)), (0.9, None), (math.nan, None)],
)
def test_the_arm_waits_briefly_for_a_frame_taken_after_it_asked(delay, seen):
    """If a camera's timestamps lag or are zero, frames are dated `camera_delay` (0.5 s) back."""
    now = 100.0

    def next_frame():
        nonlocal now
        now += 0.1
        taken = now - delay
        monitor.see(
            Sight(View.BLOCKED, taken=taken, held=HeldBlock(0.1 if taken > 100 else 0.4, 0.0))
        )

    monitor = HeldBlockMonitor(Limits(), next_frame, lambda: now)
    assert monitor.look() == seen
    assert now < 100.81
