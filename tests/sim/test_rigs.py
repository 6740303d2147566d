"""The shipped rigs of other arms than the Panda."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.towers_lockstep import LockstepRig
from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.calibration import calibrate_simulation
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.restocking import Restocking
from opaque_ros.sim.simulation import Simulation
from opaque_ros.solver import load_table

JOB = Job("red", tower=("blue",), taken=())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ur5", "so101"])
def test_a_tower_is_built_from_pixels_and_hand_set_supplies(name):
    rig = load_rig(name)
    bench = LockstepRig(rig, calibrate_simulation(rig), Restocking(8 * rig.scale, 20), [], [])
    table = load_table(shipped_path("policies", "tower-transparent.json"))
    bench.build(0, table, "capable", ["blue", "green", "yellow"])
    standing = bench.simulation.standing()
    bench.simulation.world.close()
    assert [block.by_person for block in standing] == [True, False] * 3
    assert max(block.offset for block in standing) < rig.block_width / 5


def test_the_so101_sags_through_its_backlash_where_its_stepped_encoders_cannot_see():
    rig = load_rig("so101")
    simulation = Simulation(rig, MujocoWorld)
    for _ in range(50):
        simulation.step()
    angles = simulation.reading().positions
    steps = angles * 4096 / math.tau
    assert steps == pytest.approx(np.round(steps))
    sag = (
        Kinematics(rig.arm).tool_pose(angles).z
        - simulation.world._data.body("opaque_grasp").xpos[2]
    )
    assert 0.001 < sag < 0.004


def test_five_joints_refuse_a_block_that_does_not_face_away_from_the_base():
    rig = load_rig("so101")
    rig = replace(rig, tower=replace(rig.tower, yaw=30))
    with pytest.raises(PlanFailed, match=r"with 5 joints, .* only with a yaw of -?0;"):
        EmbeddedPlanner(rig).plan(plan_route(rig, JOB, rig.home, holding=False).segments)


@pytest.mark.parametrize("part", ["fetch", "deliver"])
def test_a_fixed_jaw_that_was_stopped_against_a_block_steps_aside_before_it_rises(part):
    rig = load_rig("so101")
    stopped = getattr(plan_route(rig, JOB, rig.home, holding=False), part)[-1].goal
    segments = plan_route(rig, replace(JOB, park=True), stopped, holding=False).segments
    assert segments[0].goal.z == stopped.z
    assert segments[0].goal.horizontal_distance(stopped) == pytest.approx(0.01, abs=1e-4)
    assert EmbeddedPlanner(rig).plan(segments, Kinematics(rig.arm).solve(stopped))
