"""Joint states as real drivers send them. Messages and time are scripted."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sensor_msgs.msg import JointState

from opaque_ros.nodes.common.clocks import time_message
from opaque_ros.nodes.common.polling import Received
from opaque_ros.nodes.control import joint_states
from opaque_ros.nodes.control.joint_states import JointStateMonitor

FINGER = "panda_finger_joint1"


class Topic:
    """The one topic of a monitor, which it takes for its node too."""

    def __init__(self, arm, monkeypatch):
        self.now, self.arm, self._queue = 100.0, arm, []
        monkeypatch.setattr(joint_states, "PolledSubscription", lambda *_: self)
        self.monitor = JointStateMonitor(self, arm, lambda: self.now)

    def run(self, seconds, *messages, speed=math.nan):
        """Publish these messages, each a dictionary of positions, 20 times a second."""
        for _ in range(round(20 * seconds)):
            self.now += 0.05
            for positions in messages:
                message = JointState(name=list(positions), position=list(positions.values()))
                message.velocity = [speed] * len(positions)
                message.header.stamp = time_message(self.now)
                self._queue.append(Received(message, self.now))
            self.monitor.latest()
        return self.monitor.latest()

    def take_newest_first(self):
        taken, self._queue = self._queue, []
        return reversed(taken)

    def resolve_topic_name(self, name):
        return f"/{name}"

    def count_publishers(self, _):
        return 1


@pytest.fixture
def topic(rig, monkeypatch):
    return Topic(rig.arm, monkeypatch)


@pytest.fixture
def pose(rig):
    return dict(zip(rig.arm.joints, rig.arm.posture, strict=True))


def test_joints_in_separate_messages_are_merged_and_each_has_its_own_age(rig, topic, pose):
    *others, wrist = [{joint: position} for joint, position in pose.items()]
    assert topic.run(0.1, *others, {FINGER: 0.02}) is None
    reading = topic.run(0.1, wrist, *others[::-1], {FINGER: 0.02})
    assert (*reading.positions, reading.finger) == (*rig.arm.posture, 0.02)
    assert not topic.monitor.tracking_problem(reading.positions)
    later = topic.run(0.3, *others, {FINGER: 0.02})
    assert later.stamp == reading.stamp
    problem = topic.monitor.tracking_problem(reading.positions)
    assert problem == "no positions of panda_joint7 come on /joint_states"


def test_a_joint_that_flickers_between_the_ends_of_its_turn_is_still(topic, pose):
    set_point = np.array([math.pi, *list(pose.values())[1:]])
    for angle in (math.pi - 1e-5, 1e-5 - math.pi) * 2:
        reading = topic.run(0.05, pose | {"panda_joint1": angle})
        assert np.abs(reading.velocities).max() < 1e-3
        assert not topic.monitor.tracking_problem(set_point)


def test_a_speed_must_last_before_a_repeated_pose_counts_as_frozen(topic, pose):
    """A servo reports its speed before its encoder has taken the first step."""
    topic.run(1, pose, speed=0.0)
    topic.run(0.1, pose, speed=0.03)
    assert not topic.monitor.tracking_problem(None)
    topic.run(0.1, pose, speed=0.03)
    assert "frozen" in topic.monitor.tracking_problem(None)


@pytest.mark.parametrize("moves", [True, False], ids=["it moved", "it was there already"])
def test_a_gripper_may_fall_silent_after_a_goal(topic, pose, moves):
    """An xArm's reports all the time until its first goal, and then only during goals."""
    topic.run(5, pose, {FINGER: 0.035})
    topic.monitor.expect_finger_move()
    final = 0.02 if moves else 0.035
    assert bool(topic.run(0.05, pose, {FINGER: final}).finger_velocity) == moves
    reading = topic.run(10, pose)
    assert (reading.finger, reading.finger_velocity) == (final, 0)
    assert not topic.monitor.stream_problem()


def test_a_gripper_that_reported_at_rest_may_not_fall_silent(topic, pose):
    topic.run(5, pose, {FINGER: 0.02})
    topic.run(2.1, pose)
    assert topic.monitor.stream_problem() == f"no positions of {FINGER} come on /joint_states"


@pytest.mark.parametrize(("action", "fault"), [("gripper_action", False), ("gripper_cmd", True)])
def test_only_a_gripper_outside_ros2_control_may_be_unheard(rig, monkeypatch, pose, action, fault):
    names = replace(rig.arm.controllers, gripper=f"hand/{action}")
    topic = Topic(replace(rig.arm, controllers=names), monkeypatch)
    assert math.isnan(topic.run(3, pose).finger)
    assert bool(topic.monitor.stream_problem()) == fault
