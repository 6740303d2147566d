import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking, overlap
from opaque_ros.sim.scene import build_scene
from opaque_ros.sim.simulation import Simulation


def errors(scene, places):
    """Millimetres and degrees, for each of the robot's blocks."""
    pairs = [(places[block.id], block.start) for block in scene.blocks if not block.for_person]
    return [
        (1000 * math.dist(pose.position, mark.position), pose.yaw - mark.yaw)
        for pose, mark in pairs
    ]


def test_errors_reach_their_limits_and_follow_the_seed(rig):
    scene, restocking = build_scene(rig), Restocking(8, 20)
    drawn = np.array([errors(scene, restocking.start_poses(scene, seed)) for seed in range(-20, 20)])
    assert 7.9 < drawn[..., 0].max() <= 8 and np.median(drawn[..., 0]) > 5
    assert -20 <= drawn[..., 1].min() < -19.5 and 19.5 < drawn[..., 1].max() <= 20
    assert restocking.start_poses(scene, 3) == restocking.start_poses(scene, 3) != restocking.start_poses(scene, 4)


def test_a_simulation_starts_with_supplies_that_were_filled_by_hand(rig):
    simulation = Simulation(rig, MujocoWorld)
    places = {name: state.pose for name, state in simulation.world.blocks().items()}
    millimetres, degrees = np.abs(errors(simulation.scene, places)).max(axis=0)
    assert 4 < millimetres <= 5 and 10 < degrees <= 15


def test_blocks_in_a_tight_supply_are_never_put_inside_one_another(rig):
    tight = replace(rig.blocks[0], supply=tuple(Pose(0.2 + 0.045 * slot, 0.3) for slot in range(4)))
    scene = build_scene(replace(rig, blocks=(tight,)))
    for seed in range(20):
        places = Restocking(8, 20).start_poses(scene, seed).values()
        assert not any(
            overlap(one, other, 0.04) for one, other in itertools.combinations(places, 2)
        )
    assert overlap(Pose(0, 0), Pose(0.045, 0, yaw=20), 0.04) and not overlap(
        Pose(0, 0), Pose(0.046, 0, yaw=20), 0.04
    )


@pytest.mark.parametrize("error", [(-1, 0), (51, 0), (0, 46), (math.nan, 0), (0, math.inf)])
def test_an_impossible_error_is_refused(error):
    with pytest.raises(InputError, match="restocking error must be from 0 to"):
        Restocking(*error)
