"""How the arm treats its controllers' answers, which are scripted here. The planner is the embedded one."""

from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.interface import ControllerLost, GraspFailed, Joints, Stopped
from opaque_ros.arm.job import Job
from opaque_ros.arm.moveit.arm import MoveItArm
from opaque_ros.arm.planner import LinePlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.stacking import do_job

JOB = Job("red", ("blue",), ())


class ScriptedControllers:
    """Each goal ends at once. The fingers stop at `block`, and always report zero speed, as Franka's do."""

    def __init__(self, angles):
        self.angles, self.finger, self.block = angles, 0.035, 0.02
        self.stamp, self.failure, self.shortfall = 0.0, "", 0.0
        self.followed, self.gripped = [], []

    def read(self):
        self.stamp += 0.05
        return Joints(self.stamp, self.angles, np.zeros(7), self.finger, 0.0)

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


@pytest.fixture(scope="module")
def planner(rig):
    return LinePlanner(rig)


@pytest.fixture
def controllers(planner):
    return ScriptedControllers(planner.settled(None))


@pytest.fixture
def arm(rig, controllers, planner):
    return MoveItArm(rig, controllers, planner)


@pytest.fixture
def first_plan(rig, arm):
    return arm.plan(plan_route(rig, JOB, rig.home, holding=False).legs)[0]


@pytest.mark.parametrize(("by_force", "asked"), [(True, 0.02), (False, 0.016)])
def test_only_a_position_controlled_gripper_is_sent_inside_the_block(rig, controllers, planner, by_force, asked):
    rig = replace(rig, arm=replace(rig.arm, gripper=replace(rig.arm.gripper, force_controlled=by_force)))
    do_job(MoveItArm(rig, controllers, planner), rig, JOB)
    assert controllers.gripped == pytest.approx([asked, 0.035])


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


def test_success_is_not_believed_of_joints_that_fell_short(arm, controllers, first_plan):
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
