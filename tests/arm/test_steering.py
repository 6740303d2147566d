from contextlib import closing, nullcontext
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.job import Job
from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.steering import check_plane, steer
from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.rig.tool_plane import CORNERS, ToolPlane
from opaque_ros.sim.calibration import calibrate_simulation
from opaque_ros.trial.events import Cause
from tests.support.plane_games import short_table
from tests.support.steered_bench import SteeredBench

RIG = load_rig("simulation")
ZONE = PersonZone.of(load_calibration(RIG.calibration))
DISTANT_SEAT = Box((1.2, 0, 0.5), (0.6, 1.3, 1.0))


@pytest.mark.slow
def test_the_tool_follows_the_game_and_a_hand_stops_it_until_resumed():
    slow = replace(RIG.limits, tool_speed=0.03)  # So that a move outlasts the hand's approach.
    home = Pose(0.42, 0.02, 0.14)
    rig = replace(RIG, plane=ToolPlane(home.at_height(0.12), 0.2), home=home, limits=slow)
    with closing(SteeredBench(rig)) as bench:
        bench.start(short_table(), "confused")
        bench.move("down")
        bench.simulation.person.reach_in(0.2)
        bench.move("down")
        assert bench.trial.state.pause.cause is Cause.HAND
        bench.trial.resume()
        bench.settle()
        bench.move("left")
        x, y = bench.trial.state.episode.situation.state
        # The person sits at +x, so their right is +y, and up is toward the arm's base.
        expected = (0.42 - 0.2 * (y - 0.5), 0.02 + 0.2 * (x - 0.5), 0.12)
        assert bench.simulation.tool_position() == pytest.approx(expected, abs=1e-3)


def test_a_move_is_a_straight_line_and_moves_that_cancel_out_move_nothing():
    with closing(SteeredBench(RIG)) as bench:
        bench.hardware.on_step = lambda: None
        for point in ((0, 0), (0.3, 0.2), (0.3, 0.2)):
            steer(bench.arm, RIG, Job(point=point))
        _, line = bench.hardware.sent
        path = bench.arm.planner.kinematics.tool_path(line.positions)
        _, spread, _ = np.linalg.svd(path - path[0])
        assert spread[1] < 1e-3 < spread[0]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"plane": ToolPlane(Pose(0.3, -0.7, 0.1), 0.4)}, "out of reach"),
        ({"plane": ToolPlane(Pose(0.33, 0.25, 0.03), 0.2)}, "supply block"),
        ({"obstacles": {"pin": Box((0.43, 0.01, 0.05), (0.002, 0.002, 0.11))}}, "the pin"),
    ],
)
def test_a_plane_that_is_partly_out_of_reach_or_blocked_is_refused(changes, problem):
    rig = replace(RIG, **changes)
    with pytest.raises(InputError, match=f"simulation.yaml.*{problem}.*give the rig a `plane`"):
        check_plane(EmbeddedPlanner(rig).plan, rig)


@pytest.mark.parametrize(
    ("plane", "box", "problem"),
    [
        (ToolPlane(Pose(0.52, 0, 0.1), 0.24), ZONE.box, "the arm would be in the camera's person"),
        (None, (350, 0, 640, 480), "the arm would be in the camera's person"),
        (None, (445, 0, 640, 250), "a hand could reach the tool"),
        (ToolPlane(Pose(0.4, 0, 0.55), 0.1), ZONE.box, "a hand could reach the tool"),
        (ToolPlane(Pose(0.2, -0.55, 0.1), 0.1), ZONE.box, "a hand could reach the tool"),
        (ToolPlane(Pose(0.4, 0, 0.1, yaw=90), 0.2), ZONE.box, "`person` lies at 0"),
    ],
)
def test_a_plane_in_which_the_hand_guard_would_not_work_is_refused(plane, box, problem):
    rig = replace(RIG, plane=plane, obstacles=RIG.obstacles | {"person": DISTANT_SEAT})
    with pytest.raises(InputError, match=f"simulation.yaml.*{problem}"):
        check_plane(EmbeddedPlanner(rig).plan, rig, replace(ZONE, box=box))


@pytest.mark.slow
@pytest.mark.parametrize(("near_edge", "trips"), [(0.6, False), (0.66, True)])
def test_the_check_foretells_whether_the_arm_trips_the_hand_guard(near_edge, trips):
    plane = ToolPlane(Pose(near_edge - 0.1, 0, 0.1), 0.2)
    rig = replace(RIG, plane=plane, obstacles=RIG.obstacles | {"person": DISTANT_SEAT})
    with pytest.raises(InputError, match="stop itself") if trips else nullcontext():
        check_plane(EmbeddedPlanner(rig).plan, rig, ZONE)
    with closing(SteeredBench(rig)) as bench:
        steer(bench.arm, rig, Job(point=CORNERS[0]))
        assert bench.sight.person_near is trips


@pytest.mark.parametrize("name", ["simulation", "ur5", "so101"])
def test_each_simulated_rig_can_use_its_whole_plane(name):
    rig = load_rig(name)
    planned = []
    planner = EmbeddedPlanner(rig)

    def plan(segments):
        motions = planner.plan(segments)
        planned.extend(motions)
        return motions

    check_plane(plan, rig, PersonZone.of(calibrate_simulation(rig)))
    path = planner.kinematics.tool_path(np.vstack([motion.positions for motion in planned]))
    for corner in CORNERS:
        distances = np.linalg.norm(path - rig.tool_plane.pose_at(corner).position, axis=1)
        assert distances.min() < 1e-3
