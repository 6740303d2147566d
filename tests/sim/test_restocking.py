import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.sim.restocking import Restocking, overlap
from opaque_ros.sim.scene import build_scene


def errors(scene, poses):
    """A row of millimetres and degrees off its mark, for each of the robot's blocks."""
    rows = []
    for block in scene.robot_blocks:
        pose = poses[block.id]
        distance = math.dist(pose.position, block.start.position)
        rows.append((1000 * distance, pose.yaw - block.start.yaw))
    return np.array(rows)


def test_errors_reach_their_limits(rig):
    scene, restocking = build_scene(rig), Restocking(8, 20)
    drawn = [errors(scene, restocking.start_poses(scene, seed)) for seed in range(-20, 20)]
    millimetres, degrees = np.vstack(drawn).T
    assert 7.9 < millimetres.max() <= 8
    assert np.median(millimetres) > 5
    assert -20 <= degrees.min() < -19.5
    assert 19.5 < degrees.max() <= 20


def test_the_seed_decides_the_errors(rig):
    scene, restocking = build_scene(rig), Restocking(8, 20)
    first, again, other = (restocking.start_poses(scene, seed) for seed in (3, 3, 4))
    assert first == again != other


def test_a_simulation_starts_with_supplies_that_were_filled_by_hand(simulation):
    poses = {block: state.pose for block, state in simulation.world.blocks().items()}
    millimetres, degrees = np.abs(errors(simulation.scene, poses)).max(axis=0)
    assert 4 < millimetres <= 5
    assert 10 < degrees <= 15


def test_blocks_in_a_tight_supply_are_never_put_inside_one_another(rig):
    tight = replace(rig.blocks[0], supply=tuple(Pose(0.2 + 0.045 * slot, 0.3) for slot in range(4)))
    scene = build_scene(replace(rig, blocks=(tight,)))
    for seed in range(20):
        poses = Restocking(8, 20).start_poses(scene, seed).values()
        for one, other in itertools.combinations(poses, 2):
            assert not overlap(one, other, 0.04)


def test_a_rotated_block_overlaps_its_neighbour_by_its_corner():
    assert overlap(Pose(0, 0), Pose(0.045, 0, yaw=20), 0.04)
    assert not overlap(Pose(0, 0), Pose(0.046, 0, yaw=20), 0.04)


@pytest.mark.parametrize("error", [(-1, 0), (51, 0), (0, 46), (math.nan, 0), (0, math.inf)])
def test_an_impossible_error_is_refused(error):
    with pytest.raises(InputError, match="restocking error must be from 0 to"):
        Restocking(*error)
