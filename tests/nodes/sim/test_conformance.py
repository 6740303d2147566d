"""What the arm needs of a controller, and the habits that it must bear.

Where the two kinds differ, ours is wrong.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus

from opaque_ros.arm.control.braking import ON_PATH, hold_trajectory
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.conversions import trajectory_message
from opaque_ros.nodes.common.messages import ScaleSpeed
from opaque_ros.nodes.control.controller_link import read_report, report_topic
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from tests.support.controllers import KINDS, set_active
from tests.support.patient_rig import needs

WRIST = np.eye(7)[6]
"""The last joint turns without meeting anything."""


class Bench:
    def __init__(self, client, arm, kind):
        self.client, self.arm, self.kind = client, arm, kind
        self.hardware, self.reports = TopicHardware(client.node, arm), []
        client.node.create_subscription(
            *report_topic(arm), lambda each: self.reports.append(read_report(arm, each)), 500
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

    def until(self, done):
        self.client.wait("the controller's report", lambda: self.reports and done(self.reports[-1]))
        return self.reports[-1]

    def reach(self, angle):
        return self.until(lambda report: abs(self.angle(report.reference) - angle) < 1e-9)

    def pass_time(self, seconds):
        end = self.reports[-1].stamp + seconds
        return self.until(lambda report: report.stamp >= end)

    def angle(self, positions):
        return positions[6] - self.home[6]

    def references(self):
        return np.array([self.angle(report.reference) for report in self.reports])

    def goal(self, trajectory):
        from control_msgs.action import FollowJointTrajectory
        from rclpy.action import ActionClient

        if not hasattr(self, "client"):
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


@pytest.fixture(scope="module", params=KINDS)
def started(tmp_path_factory, rig, request):
    with closing(NodeProcesses(tmp_path_factory.mktemp("conformance"))) as processes:
        processes.start(
            "simulator",
            {"controllers": request.param, "speed": 2.0 if request.param == "simulated" else 1.0},
        )
        for role in ROS2_CONTROL_NODES if request.param == "ros2_control" else ():
            processes.start(role, {})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            yield Bench(client, rig.arm, request.param)


@pytest.fixture
def bench(started):
    started.send(started.turn([0.3], [0.0]))
    started.reach(0.0)
    started.reports[:] = [started.pass_time(0.3)]
    return started


def test_it_reports_a_set_point_on_the_cubic_through_the_points(bench):
    motion = bench.turn([0.3, 0.6, 1.0], [0.1, 0.25, 0.3], [0.5, 0.3, 0.0])
    bench.send(motion)
    bench.reach(0.3)
    later = [report for report in bench.reports if 0.1 < bench.angle(report.reference) < 0.29]
    starts = [report.stamp - motion.locate(report.reference)[0] for report in later]
    assert len(starts) > 5
    assert np.ptp(starts) < 0.002


def test_the_joints_lag_and_fall_a_little_short(bench):
    bench.send(bench.turn([1.0], [0.3]))
    bench.reach(0.3)
    assert (
        max(
            bench.angle(report.reference) - bench.angle(report.measured) for report in bench.reports
        )
        > 0.003
    )
    bench.until(lambda report: bench.angle(report.measured) > 0.299)
    assert 1e-4 < 0.3 - bench.angle(bench.pass_time(0.5).measured) < 1e-3


def test_a_first_point_at_time_zero_is_obeyed_as_a_step(bench):
    bench.send(bench.turn([0.0, 0.5], [0.02, 0.02]))
    bench.reach(0.02)
    assert set(bench.references().round(6)) == {0.0, 0.02}


def test_a_stamped_trajectory_is_joined_where_it_has_got_to(bench):
    stamp = bench.reports[-1].stamp - 1.0
    motion = bench.turn([0.0, 100.0], [0.0, 1.0], stamp=stamp)
    bench.send(motion)
    bench.until(lambda report: bench.angle(report.reference) > 0)
    report = bench.pass_time(0.1)
    assert report.reference == pytest.approx(
        motion.at(np.array([report.stamp - stamp]))[0][0], abs=1e-5
    )


@pytest.mark.parametrize("fault", ["other joints", "ends in the past", "ends at speed"])
def test_a_faulty_trajectory_is_rejected(bench, fault):
    step = bench.turn([0.0, 0.1], [0.05, 0.05])
    faulty = {
        "other joints": replace(step, joints=(*step.joints[:6], "elbow")),
        "ends in the past": replace(step, stamp=bench.reports[-1].stamp - 0.2),
        "ends at speed": replace(step, velocities=step.velocities + 0.1),
    }
    bench.send(faulty[fault])
    bench.pass_time(0.2)
    bench.send(bench.turn([0.1], [-0.01]))
    bench.reach(-0.01)
    assert bench.references().max() < ON_PATH


def test_a_hold_keeps_the_joints_where_they_are_measured_wherever_it_points(bench):
    bench.send(bench.turn([20.0], [2.0]))
    bench.until(lambda report: bench.angle(report.reference) > 0.01)
    bench.send(hold_trajectory(replace(bench.arm, posture=tuple(bench.home - 3))))
    bench.client.wait("the hold", lambda: bench.hardware.stops.still)
    held = bench.hardware.stops.latest_report()
    assert bench.angle(held.reference) > 0
    bench.until(lambda report: report.stamp > held.stamp + 0.5)
    assert bench.reports[-1].measured == pytest.approx(held.reference, abs=2e-3)


def test_a_set_point_too_far_from_the_joints_is_given_up(bench):
    bench.send(bench.turn([0.0, 5.0], [0.7, 0.7]))
    bench.pass_time(0.5)
    assert max(abs(bench.angle(report.measured)) for report in bench.reports) < 0.002


def test_speed_scaling_stretches_a_trajectory(bench):
    motion = bench.turn([0.05, 0.4], [0.0, 0.05])
    bench.client.request(ScaleSpeed, 0.25)
    bench.pass_time(0.3)
    bench.send(motion)
    bench.reach(0.05)
    bench.client.request(ScaleSpeed, 1.0)
    first, *_, last = [
        report for report in bench.reports if 0.005 < bench.angle(report.reference) < 0.045
    ]
    played = motion.locate(last.reference)[0] - motion.locate(first.reference)[0]
    assert played / (last.stamp - first.stamp) == pytest.approx(0.25, abs=0.01)


def test_an_inactive_controller_keeps_its_topic_but_says_nothing_and_is_listed(bench):
    hardware = bench.hardware
    set_active(bench.client, bench.kind, "arm", False)
    bench.client.wait(
        "the listing", lambda: "panda_arm_controller is not active" in hardware.activity.trouble()
    )
    bench.client.wait("silence", lambda: not hardware.stops.answering)
    assert hardware.link.reachable
    set_active(bench.client, bench.kind, "arm", True)
    bench.client.wait(
        "its reports", lambda: hardware.stops.answering and not hardware.activity.trouble()
    )


@needs("control_msgs")
def test_a_goal_succeeds_is_rejected_or_is_aborted(bench):
    reached = bench.goal(bench.turn([0.3], [0.05]))
    assert bench.result(reached.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert not bench.goal(bench.turn([0.3], [0.05], [0.1])).accepted
    too_far = bench.goal(bench.turn([0.0, 5.0], [0.8, 0.8]))
    assert bench.result(too_far.get_result_async()).status == GoalStatus.STATUS_ABORTED
    set_active(bench.client, bench.kind, "arm", False)
    assert not bench.goal(bench.turn([0.3], [0.0])).accepted
    set_active(bench.client, bench.kind, "arm", True)


@needs("control_msgs")
def test_a_trajectory_on_the_topic_ends_the_goal_that_it_replaces(bench):
    goal = bench.goal(bench.turn([30.0], [1.0]))
    bench.send(bench.turn([0.2], [0.01]))
    assert bench.result(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED


@needs("control_msgs")
def test_a_cancel_steps_the_set_point_back_to_the_joints(bench):
    goal = bench.goal(bench.turn([4.0], [1.5]))
    bench.until(lambda report: bench.angle(report.reference) > 0.2)
    goal.cancel_goal_async()
    assert bench.result(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED
    bench.until(
        lambda _: np.ptp(bench.references()[-5:]) == 0
    )  # The answer may overtake reports that are queued.
    assert np.diff(bench.references()).min() < -1e-3
