"""Conversions between ROS's joint and trajectory messages and plain values.

Every number is passed to a message as a Python float: rclpy silently sends other types as about 0.
"""

import array
from collections.abc import Sequence

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.clocks import header_at, time_message, to_seconds
from opaque_ros.rig.rig_file import BENCH_FRAME


def in_joint_order(joints: Sequence[str], names: Sequence[str], values: Sequence[float]) -> Floats:
    """Reorder a message's `values`, which go with `names`, to `joints`. A missing one is NaN."""
    by_name = dict(zip(names, values, strict=False))
    return np.array([by_name.get(joint, np.nan) for joint in joints])


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """A trajectory as a message. A timestamp of 0 tells a controller to start on receipt."""
    message = JointTrajectory(joint_names=list(trajectory.joints))
    message.header = header_at(trajectory.stamp, BENCH_FRAME)
    waypoints = zip(trajectory.times, trajectory.positions, trajectory.velocities, strict=True)
    for time, positions, velocities in waypoints:
        offset = time_message(time)
        point = JointTrajectoryPoint()
        point.positions = array.array("d", positions)
        point.velocities = array.array("d", () if trajectory.linear else velocities)
        point.time_from_start.sec = offset.sec
        point.time_from_start.nanosec = offset.nanosec
        message.points.append(point)
    return message


def read_trajectory(message: JointTrajectory) -> Trajectory:
    """The trajectory in a message. One without velocities is linear between its points.

    Raises:
        InputError: if a point has the wrong number of values.
    """
    count = len(message.joint_names)
    points = message.points
    for point in points:
        if len(point.positions) != count or len(point.velocities) not in (0, count):
            raise InputError(
                f"every point of a trajectory needs {count} positions, and as many velocities or "
                "none"
            )
    return Trajectory(
        tuple(message.joint_names),
        np.array([to_seconds(point.time_from_start) for point in points]),
        np.array([point.positions for point in points]),
        np.array([point.velocities or [0.0] * count for point in points]),
        stamp=to_seconds(message.header.stamp),
        linear=not any(point.velocities for point in points),
    )
