"""How the arm's controller behaves, tested on the simulator's and on ros2_control's.

Where the two differ, the simulator's is wrong.
"""

from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus

from opaque_ros.arm.control.braking import ON_PATH, hold_trajectory
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.bringup.node_sets import ros2_control_nodes
from opaque_ros.nodes.common.messages import ScaleSpeed
from opaque_ros.nodes.common.trajectories import trajectory_message
from opaque_ros.nodes.control.controller_link import read_report, report_topic
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from tests.support.controllers import CONTROLLER_KINDS, set_active
from tests.support.patient_rig import needs
from tests.support.running_nodes import running_nodes

pytestmark = pytest.mark.system

WRIST = np.eye(7)[6]
"""The last joint turns without meeting anything."""


class ControllerUnderTest:
    """Sends trajectories of the wrist, and keeps the controller's `reports`."""

    def __init__(self, client, arm, kind):
        self.client, self.arm, self.kind = client, arm, kind
        self.hardware = TopicHardware(client.node, arm)
        self.reports = []
        self.action_client = None
        client.node.create_subscription(
            *report_topic(arm), lambda state: self.reports.append(read_report(arm, state)), 500
        )
        client.wait(
            "the controller",
            lambda: self.reports and self.hardware.latest and self.hardware.link.reachable,
            120,
        )
        self.home = self.reports[-1].reference

    def turn(self, times, angles, speeds=None, **options):
        """A trajectory of the wrist, in radians from home."""
        speeds = np.zeros(len(times)) if speeds is None else speeds
        positions = self.home + np.outer(angles, WRIST)
        return Trajectory(
            self.arm.joints, np.array(times, float), positions, np.outer(speeds, WRIST), **options
        )

    def send(self, trajectory):
        self.hardware.link.commands.publish(trajectory_message(trajectory))

    def wait_for_report(self, done):
        self.client.wait("the controller's report", lambda: self.reports and done(self.reports[-1]))
        return self.reports[-1]

    def wait_for_set_point(self, angle):
        return self.wait_for_report(lambda report: abs(self.angle(report.reference) - angle) < 1e-9)

    def pass_time(self, seconds):
        end = self.reports[-1].stamp + seconds
        return self.wait_for_report(lambda report: report.stamp >= end)

    def angle(self, positions):
        return positions[6] - self.home[6]

    def references(self):
        return np.array([self.angle(report.reference) for report in self.reports])

    def goal(self, trajectory):
        from control_msgs.action import FollowJointTrajectory
        from rclpy.action import ActionClient

        if self.action_client is None:
            self.action_client = ActionClient(
                self.client.node, FollowJointTrajectory, self.arm.controllers.action
            )
            self.client.wait("the action", self.action_client.server_is_ready)
        return self.result(
            self.action_client.send_goal_async(
                FollowJointTrajectory.Goal(trajectory=trajectory_message(trajectory))
            )
        )

    def result(self, future):
        self.client.wait("the controller's answer", future.done)
        return future.result()


@pytest.fixture(scope="module", params=CONTROLLER_KINDS)
def running_controller(tmp_path_factory, rig, request):
    if request.param == "simulated":
        nodes = {"simulator": {"speed": 2.0}}
    else:
        nodes = {"simulator": {"controllers": "ros2_control"}, **ros2_control_nodes(rig.arm)}
    with running_nodes(tmp_path_factory.mktemp("conformance"), **nodes) as (client, _):
        yield ControllerUnderTest(client, rig.arm, request.param)


@pytest.fixture
def controller(running_controller):
    running_controller.send(running_controller.turn([0.3], [0.0]))
    running_controller.wait_for_set_point(0.0)
    running_controller.reports[:] = [running_controller.pass_time(0.3)]
    return running_controller


def test_it_reports_a_set_point_on_the_cubic_through_the_points(controller):
    motion = controller.turn([0.3, 0.6, 1.0], [0.1, 0.25, 0.3], [0.5, 0.3, 0.0])
    controller.send(motion)
    controller.wait_for_set_point(0.3)
    later = [
        report for report in controller.reports if 0.1 < controller.angle(report.reference) < 0.29
    ]
    starts = [report.stamp - motion.locate(report.reference)[0] for report in later]
    assert len(starts) > 5
    assert np.ptp(starts) < 0.002


def test_the_joints_lag_and_fall_a_little_short(controller):
    controller.send(controller.turn([1.0], [0.3]))
    controller.wait_for_set_point(0.3)
    lags = [report.reference[6] - report.measured[6] for report in controller.reports]
    assert max(lags) > 0.003
    controller.wait_for_report(lambda report: controller.angle(report.measured) > 0.299)
    assert 1e-4 < 0.3 - controller.angle(controller.pass_time(0.5).measured) < 1e-3


def test_a_first_point_at_time_zero_is_obeyed_as_a_step(controller):
    controller.send(controller.turn([0.0, 0.5], [0.02, 0.02]))
    controller.wait_for_set_point(0.02)
    assert set(controller.references().round(6)) == {0.0, 0.02}


def test_a_stamped_trajectory_is_joined_where_it_has_got_to(controller):
    stamp = controller.reports[-1].stamp - 1.0
    motion = controller.turn([0.0, 100.0], [0.0, 1.0], stamp=stamp)
    controller.send(motion)
    controller.wait_for_report(lambda report: controller.angle(report.reference) > 0)
    report = controller.pass_time(0.1)
    assert report.reference == pytest.approx(
        motion.at(np.array([report.stamp - stamp]))[0][0], abs=1e-5
    )


@pytest.mark.parametrize("fault", ["other joints", "ends in the past", "ends at speed"])
def test_a_faulty_trajectory_is_rejected(controller, fault):
    step = controller.turn([0.0, 0.1], [0.05, 0.05])
    faulty = {
        "other joints": replace(step, joints=(*step.joints[:6], "elbow")),
        "ends in the past": replace(step, stamp=controller.reports[-1].stamp - 0.2),
        "ends at speed": replace(step, velocities=step.velocities + 0.1),
    }
    controller.send(faulty[fault])
    controller.pass_time(0.2)
    controller.send(controller.turn([0.1], [-0.01]))
    controller.wait_for_set_point(-0.01)
    assert controller.references().max() < ON_PATH


def test_a_hold_keeps_the_joints_where_they_are_measured_wherever_it_points(controller):
    controller.send(controller.turn([20.0], [2.0]))
    controller.wait_for_report(lambda report: controller.angle(report.reference) > 0.01)
    controller.send(hold_trajectory(replace(controller.arm, posture=tuple(controller.home - 3))))
    controller.client.wait("the hold", lambda: controller.hardware.arm_brake.still)
    held = controller.hardware.arm_brake.latest_report()
    assert controller.angle(held.reference) > 0
    controller.wait_for_report(lambda report: report.stamp > held.stamp + 0.5)
    assert controller.reports[-1].measured == pytest.approx(held.reference, abs=2e-3)


def test_a_set_point_too_far_from_the_joints_is_given_up(controller):
    controller.send(controller.turn([0.0, 5.0], [0.7, 0.7]))
    controller.pass_time(0.5)
    assert max(abs(controller.angle(report.measured)) for report in controller.reports) < 0.002


def test_speed_scaling_stretches_a_trajectory(controller):
    motion = controller.turn([0.05, 0.4], [0.0, 0.05])
    controller.client.request(ScaleSpeed, 0.25)
    controller.pass_time(0.3)
    controller.send(motion)
    controller.wait_for_set_point(0.05)
    controller.client.request(ScaleSpeed, 1.0)
    first, *_, last = [
        report
        for report in controller.reports
        if 0.005 < controller.angle(report.reference) < 0.045
    ]
    played = motion.locate(last.reference)[0] - motion.locate(first.reference)[0]
    assert played / (last.stamp - first.stamp) == pytest.approx(0.25, abs=0.01)


def test_an_inactive_controller_keeps_its_topic_but_says_nothing_and_is_listed(controller):
    hardware = controller.hardware
    set_active(controller.client, controller.kind, "arm", False)
    controller.client.wait(
        "the listing",
        lambda: "panda_arm_controller is not active" in hardware.controller_states.problem(),
    )
    controller.client.wait("silence", lambda: not hardware.arm_brake.answering)
    assert hardware.link.reachable
    set_active(controller.client, controller.kind, "arm", True)
    controller.client.wait(
        "its reports",
        lambda: hardware.arm_brake.answering and not hardware.controller_states.problem(),
    )


@needs("control_msgs")
def test_a_goal_succeeds_is_rejected_or_is_aborted(controller):
    reached = controller.goal(controller.turn([0.3], [0.05]))
    assert controller.result(reached.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert not controller.goal(controller.turn([0.3], [0.05], [0.1])).accepted
    too_far = controller.goal(controller.turn([0.0, 5.0], [0.8, 0.8]))
    assert controller.result(too_far.get_result_async()).status == GoalStatus.STATUS_ABORTED
    set_active(controller.client, controller.kind, "arm", False)
    assert not controller.goal(controller.turn([0.3], [0.0])).accepted
    set_active(controller.client, controller.kind, "arm", True)


@needs("control_msgs")
def test_a_trajectory_on_the_topic_ends_the_goal_that_it_replaces(controller):
    goal = controller.goal(controller.turn([30.0], [1.0]))
    controller.send(controller.turn([0.2], [0.01]))
    assert controller.result(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED


@needs("control_msgs")
def test_a_cancel_steps_the_set_point_back_to_the_joints(controller):
    # Long and steady, so that a cancel from a starved test still finds the wrist at speed.
    speed, times = 0.12, np.array([0.2, 16.0, 16.2])
    angles = speed * np.array([0.1, 15.9, 16.0])
    goal = controller.goal(controller.turn(times, angles, [speed, speed, 0.0]))
    controller.wait_for_report(lambda report: controller.angle(report.reference) > 0.05)
    goal.cancel_goal_async()
    assert controller.result(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED
    # The result may overtake reports that are still queued.
    controller.wait_for_report(lambda _: np.ptp(controller.references()[-5:]) == 0)
    assert np.diff(controller.references()).min() < -1e-3
