"""The simulator as the hardware under real ros2_control controllers.

They reach it through `joint_state_topic_hardware_interface`.
"""

import time
from collections import deque

import numpy as np
from control_msgs.msg import SpeedScalingFactor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort
from opaque_ros.nodes.common.trajectories import in_joint_order
from opaque_ros.nodes.sim.ros2_control_config import COMMAND_TOPIC, hardware_description
from opaque_ros.sim.simulation import TICK, Simulation

_MAX_COMMANDS = 1000  # One second's at 1 kHz.
_PAST_COMMANDS_KEPT = 200
"""Commands that are kept after their time, to measure the controllers' cycle."""
_FINGER_TRAVEL_TIME = 0.35
"""Seconds from open to closed. A gripper controller leaves the speed to the hardware."""


class Ros2ControlBridge:
    """Plays the controllers' position commands to the simulation.

    The controllers keep real time while the simulator steps in bursts. So the commands are
    buffered, and each step takes the one for its own moment.
    """

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._simulation = simulation
        self._arm = simulation.scene.rig.arm
        self._joints = (*self._arm.joints, self._arm.gripper.joints[0])
        positions, _ = simulation.world.joints()
        start = positions[: len(self._joints)]
        self._history: deque[tuple[float, Floats]] = deque([(0.0, start)], maxlen=_MAX_COMMANDS)
        self._finger = start[-1]
        gripper = self._arm.gripper
        stroke = abs(gripper.open_position - gripper.closed_position)
        self._finger_step = stroke * TICK / _FINGER_TRAVEL_TIME
        self._commands = PolledSubscription(
            node, JointState, COMMAND_TOPIC, best_effort(_MAX_COMMANDS)
        )
        self._speed_scaling = node.create_publisher(
            SpeedScalingFactor, f"{self._arm.controllers.arm}/speed_scaling_input", LATCHED
        )
        description = node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=hardware_description(self._arm, positions)))

    def step(self, due: float) -> None:
        """Take the step that should have ended at `due`, with the command for its middle."""
        due_unix_time = time.time() - (time.monotonic() - due)
        self._receive_commands()
        command = self._command_at(due_unix_time - TICK / 2)
        before = np.array(self._arm.gripper.positions(self._finger))
        self._finger += np.clip(command[-1] - self._finger, -self._finger_step, self._finger_step)
        fingers = np.array(self._arm.gripper.positions(self._finger))
        self._simulation.advance(command[:-1], (fingers, (fingers - before) / TICK))

    def publish(self, state: JointState) -> None:
        """Publish nothing: the real `joint_state_broadcaster` passes the true joint states on."""

    def set_speed_scaling(self, factor: float) -> None:
        self._speed_scaling.publish(SpeedScalingFactor(factor=float(factor)))

    def inject(self, fault: SimulatedFault) -> None:
        raise InputError(
            f"{fault.value} is a fault of the simulator's built-in controllers; use `ros2 control` "
            "on real ones"
        )

    def _receive_commands(self) -> None:
        for message, _ in self._commands.take():
            command = in_joint_order(self._joints, message.name, message.position)
            # A joint that no controller has claimed is commanded NaN, and stays where it was.
            _, previous = self._history[-1]
            command = np.where(np.isfinite(command), command, previous)
            self._history.append((to_seconds(message.header.stamp), command))

    def _command_at(self, moment: float) -> Floats:
        """Interpolate the commands. Each says where the joints should be one cycle later."""
        history = self._history
        while len(history) > _PAST_COMMANDS_KEPT and history[_PAST_COMMANDS_KEPT][0] < moment:
            history.popleft()
        stamps = np.array([stamp for stamp, _ in history])
        commands = np.array([command for _, command in history])
        cycle = np.median(np.diff(stamps)) if len(stamps) > 2 else 0.0
        return np.array([np.interp(moment - cycle, stamps, joint) for joint in commands.T])
