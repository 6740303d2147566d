"""How the arm treats its controllers' answers, which are scripted here.

The planner is the embedded one.
"""

from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.control.action_arm import ActionArm
from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ControllerLost, GraspFailed, Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import do_job
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.arm_file import load_arm

JOB = Job("red", ("blue",), ())


class ScriptedControllers:
    """Each goal ends at once.

    The fingers stop at `block`, and always report zero speed, as Franka's do.
    """

    def __init__(self, angles):
        self.angles, self.finger, self.block = angles, 0.035, 0.02
        self.stamp, self.failure, self.shortfall = 0.0, "", 0.0
        self.followed, self.gripped = [], []

    def read(self):
        self.stamp += 0.05
        return JointReading(self.stamp, self.angles, np.zeros(7), self.finger, 0.0)

    def follow(self, trajectory):
        self.followed.append(trajectory)
        self.angles = trajectory.positions[-1] + self.shortfall
        return self

    def grip(self, position, effort):
        self.gripped.append(position)
        self.finger = max(position, self.block)
        return self

    def ended(self):
        return True

    def brake(self):
        pass


def with_arm(rig, **changes):
    return replace(rig, arm=replace(rig.arm, **changes))


@pytest.fixture(scope="module")
def planner(rig):
    return EmbeddedPlanner(rig)


@pytest.fixture
def controllers(planner):
    return ScriptedControllers(planner.start_angles(None))


@pytest.fixture
def arm(rig, controllers, planner):
    return ActionArm(rig, controllers, planner)


@pytest.fixture
def first_plan(rig, arm):
    return arm.planner.plan(plan_route(rig, JOB, rig.home, holding=False).segments)[0]


@pytest.mark.parametrize(("by_force", "asked"), [(True, 0.02), (False, 0.016)])
def test_only_a_position_controlled_gripper_is_sent_inside_the_block(
    rig, controllers, planner, by_force, asked
):
    rig = with_arm(rig, gripper=replace(rig.arm.gripper, force_controlled=by_force))
    do_job(ActionArm(rig, controllers, planner), rig, JOB)
    assert controllers.gripped == pytest.approx([asked, 0.035] * 2)


def test_a_stop_between_plan_and_execution_sends_no_goal(arm, controllers, first_plan):
    arm.stop()
    with pytest.raises(Stopped):
        arm.execute(first_plan)
    with pytest.raises(Stopped):
        arm.release()
    assert controllers.followed == controllers.gripped == []


def test_an_arm_that_was_moved_after_planning_gets_no_goal(arm, controllers, first_plan):
    controllers.angles = controllers.angles + 0.1
    with pytest.raises(ControllerLost, match="not where its plan starts"):
        arm.execute(first_plan)
    assert controllers.followed == []


def test_an_aborted_goal_is_not_sent_again(rig, arm, controllers):
    controllers.failure = "path tolerance violated"
    with pytest.raises(ControllerLost, match="path tolerance violated"):
        do_job(arm, rig, JOB)
    assert len(controllers.followed) == 1


def test_a_goals_success_is_not_trusted_if_the_joints_fell_short(arm, controllers, first_plan):
    controllers.shortfall = 0.05
    with pytest.raises(ControllerLost, match="did not go where"):
        arm.execute(first_plan)


def test_a_job_is_done_by_joints_that_end_within_the_arms_tolerance(rig, arm, controllers):
    controllers.shortfall = 0.008
    do_job(arm, rig, JOB)
    assert arm.tool_pose().position == pytest.approx(rig.home.position)


def test_the_arm_does_not_withdraw_from_a_block_that_it_still_holds(rig, arm, controllers):
    controllers.finger, controllers.grip = 0.02, lambda *_: controllers
    with pytest.raises(GraspFailed, match="did not open"):
        do_job(arm, rig, replace(JOB, resumed=True))
    assert arm.tool_pose().x == pytest.approx(rig.tower.x)


def test_a_ros2_control_gripper_is_sent_inside_the_block_whatever_the_arm_file_says(
    rig, controllers, planner
):
    """It goes to the width that it is given, so at the block's width it would not squeeze."""
    names = replace(rig.arm.controllers, gripper="panda_hand_controller/gripper_cmd")
    rig = with_arm(rig, controllers=names)
    ActionArm(rig, controllers, planner).grasp(0.04)
    assert (rig.arm.gripper.force_controlled, controllers.gripped) == (True, [pytest.approx(0.016)])


class Robotiq(ScriptedControllers):
    """Its goal ends before the fingers start to move.

    They close at 20 mm a second, and report no speed.
    """

    target, delay = 0.035, 0

    def grip(self, position, effort):
        self.target, self.delay = max(position, self.block), 4
        return self

    def read(self):
        self.delay -= 1
        if self.delay < 0:
            self.finger += np.clip(self.target - self.finger, -0.0005, 0.0005)
        return super().read()


def test_fingers_are_judged_when_they_stop_and_not_when_their_goal_ends(rig, planner):
    gripper = Robotiq(planner.start_angles(None))
    model = load_arm(shipped_path("config", "arms", "panda-ros2-control.yaml"))
    arm = ActionArm(replace(rig, arm=model), gripper, planner)
    arm.grasp(0.04)
    assert arm.finger_width() == pytest.approx(0.04)
    arm.release()
    gripper.block = 0.0
    arm.grasp(0.04)
    assert arm.finger_width() == pytest.approx(0.032), (
        "fingers that pass the block's width have not gripped it"
    )


class XArmGripper(ScriptedControllers):
    """It reports only during a goal."""

    def read(self):
        reading = super().read()
        return reading if self.gripped else replace(reading, finger=np.nan)


def test_a_gripper_that_has_not_reported_is_asked_without_dropping_a_block(rig, planner):
    gripper = XArmGripper(planner.start_angles(None))
    arm = ActionArm(rig, gripper, planner)
    with pytest.raises(GraspFailed, match=r"has not reported.*open_gripper"):
        do_job(arm, rig, replace(JOB, resumed=True))
    assert gripper.gripped == []
    with pytest.raises(GraspFailed, match="holds a block from an earlier job"):
        do_job(arm, rig, JOB)
    assert (gripper.gripped, gripper.followed) == ([pytest.approx(0.02)], [])


def test_a_gripper_that_never_reports_moves_no_arm(rig, planner):
    gripper = XArmGripper(planner.start_angles(None))
    gripper.grip = lambda *_: gripper
    with pytest.raises(ControllerLost, match="is its driver running"):
        do_job(ActionArm(rig, gripper, planner), rig, JOB)
    assert gripper.followed == []


@pytest.mark.parametrize("name", ["panda", "fr3"])
def test_a_franka_hand_is_asked_for_a_force_that_it_can_give(rig, controllers, planner, name):
    def grip(position, effort):
        controllers.finger = position if effort >= 30 else controllers.finger
        return controllers

    gripper = load_arm(shipped_path("config", "arms", f"{name}.yaml")).gripper
    arm = ActionArm(with_arm(rig, gripper=gripper), controllers, planner)
    controllers.grip = grip
    arm.grasp(0.04)
    assert arm.finger_width() == pytest.approx(0.04)


@pytest.mark.parametrize(("jam", "asked"), [(0.044, [0.04]), (0.048, [0.04, 0.046])])
def test_a_franka_hand_that_lets_go_of_a_turned_block_is_asked_again(arm, controllers, jam, asked):
    """It presses only if it ends within 5 mm of its goal, and takes no goal while it presses."""

    def grip(position, effort):
        controllers.gripped.append(2 * position)
        controllers.finger = jam / 2
        controllers.failure = "" if abs(jam - 2 * position) < 0.005 else "aborted"
        return controllers

    controllers.grip = grip
    arm.grasp(0.04)
    assert (controllers.gripped, controllers.failure) == (pytest.approx(asked), "")


def test_a_motion_starts_where_the_joints_are(arm, controllers, first_plan):
    """A trajectory controller executes any gap at a trajectory's start as a step."""
    controllers.angles = start = controllers.angles + 0.008
    arm.execute(first_plan)
    (sent,) = controllers.followed
    assert sent.positions[0] == pytest.approx(start)
    assert sent.positions[-1] == pytest.approx(first_plan.positions[-1])
