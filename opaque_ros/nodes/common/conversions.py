"""Between standard ROS messages and plain values.

Floats are made Python floats: rclpy sends others as about 0.
"""

import array
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration, Time
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError


def to_seconds(stamp: Time | Duration) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def in_joint_order(joints: Sequence[str], names: Sequence[str], values: Sequence[float]) -> Floats:
    """A message's `values`, which go with its `names`, in the order of `joints`.

    One that it lacks is NaN.
    """
    named = dict(zip(names, values, strict=False))
    return np.array([named.get(joint, np.nan) for joint in joints])


def time_message(stamp: float) -> Time:
    whole, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """A zero stamp tells a controller to start on receipt."""
    message = JointTrajectory(joint_names=list(trajectory.joints))
    message.header.stamp = time_message(trajectory.stamp)
    for time, positions, velocities in zip(
        trajectory.times, trajectory.positions, trajectory.velocities, strict=True
    ):
        point, offset = JointTrajectoryPoint(), time_message(time)
        point.positions = array.array("d", positions)
        point.velocities = array.array("d", () if trajectory.linear else velocities)
        point.time_from_start.sec, point.time_from_start.nanosec = offset.sec, offset.nanosec
        message.points.append(point)
    return message


def read_trajectory(message: JointTrajectory) -> Trajectory:
    """Without any velocities it is linear. Raises `InputError` for a malformed trajectory."""
    count = len(message.joint_names)
    if any(
        len(point.positions) != count or len(point.velocities) not in (0, count)
        for point in message.points
    ):
        raise InputError(
            f"every point of a trajectory needs {count} positions, and as many velocities or none"
        )
    return Trajectory(
        tuple(message.joint_names),
        np.array([to_seconds(point.time_from_start) for point in message.points]),
        np.array([point.positions for point in message.points]),
        np.array([point.velocities or [0.0] * count for point in message.points]),
        stamp=to_seconds(message.header.stamp),
        linear=not any(point.velocities for point in message.points),
    )
