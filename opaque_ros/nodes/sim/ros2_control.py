"""The simulator as the hardware under real ros2_control controllers, through its topic-based
hardware interface.
"""

import time
from collections import deque
from xml.etree import ElementTree

import numpy as np
from control_msgs.msg import SpeedScalingFactor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.common.conversions import in_joint_order, to_seconds
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.common.polling import PolledSubscription
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.urdf import robot_description
from opaque_ros.sim.simulation import TICK, Simulation

_COMMANDS = "simulator/joint_commands"
"""As config/ros2_control/panda.xml names it."""
_KEPT = 1000
"""Commands: a second's at 1 kHz."""
_PLAYED_KEPT = 200
"""Commands that are kept once they are played, to tell the controllers' cycle by."""
_FINGER_SPEED = 0.1
"""Metres a second. A gripper controller commands a step, and leaves the pace to the hardware."""


class Ros2ControlBridge:
    """The controllers keep real time and the simulator steps in bursts, so each step takes its
    moment's command.
    """

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._simulation, self._arm = simulation, simulation.scene.rig.arm
        self._driven = (*self._arm.joints, self._arm.gripper.joints[0])
        start = simulation.world.joints()[0][: len(self._driven)]
        self._history: deque[tuple[float, Floats]] = deque([(0.0, start)], maxlen=_KEPT)
        self._finger = start[-1]
        self._commands = PolledSubscription(node, JointState, _COMMANDS, _KEPT)
        self._scaling = node.create_publisher(
            SpeedScalingFactor, f"{self._arm.controllers.arm}/speed_scaling_input", LATCHED
        )
        description = node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=controlled_description(self._arm, start)))

    def step(self, due: float) -> None:
        """`due` is when, on the steady clock, this step should have ended.

        It takes the command of its middle.
        """
        command = self._command_at(time.time() - (time.monotonic() - due) - TICK / 2)
        speed = np.clip((command[-1] - self._finger) / TICK, -_FINGER_SPEED, _FINGER_SPEED)
        self._finger += speed * TICK
        fingers = np.ones(len(self._arm.gripper.joints))
        self._simulation.advance(command[:-1], (self._finger * fingers, speed * fingers))

    def publish(self, state: JointState) -> None:
        """The hardware interface reads the simulator's true joints, and the real broadcaster passes
        them on.
        """

    def scale(self, share: float) -> None:
        self._scaling.publish(SpeedScalingFactor(factor=float(share)))

    def suffer(self, mishap: SimulatedFault) -> None:
        raise InputError(
            f"{mishap.value} is a mishap of the simulator's own controllers; use `ros2 control` on "
            "real ones"
        )

    def _command_at(self, moment: float) -> Floats:
        """A command is where the joints should be one cycle on, so hardware goes there evenly over
        that cycle.
        """
        for message, _ in self._commands.take():
            command = in_joint_order(self._driven, message.name, message.position)
            # A joint that no controller has claimed is commanded NaN.
            self._history.append(
                (
                    to_seconds(message.header.stamp),
                    np.where(np.isfinite(command), command, self._history[-1][1]),
                )
            )
        while len(self._history) > _PLAYED_KEPT and self._history[_PLAYED_KEPT][0] < moment:
            self._history.popleft()
        stamps, commands = (np.array(column) for column in zip(*self._history, strict=True))
        cycle = np.median(np.diff(stamps)) if len(stamps) > 2 else 0.0
        return np.array([np.interp(moment - cycle, stamps, joint) for joint in commands.T])


def controlled_description(arm: ArmModel, start: Floats) -> str:
    """The arm's URDF with the shipped `<ros2_control>` tags, and its joints at `start`.

    Raises:
        InputError: for an arm with other joints than those tags name.
    """
    robot = ElementTree.fromstring(robot_description(arm))
    tags = ElementTree.parse(shipped_path("config", "ros2_control", "panda.xml")).getroot()
    starts = dict(zip((*arm.joints, arm.gripper.joints[0]), start, strict=True))
    if [joint.attrib["name"] for joint in tags.findall("joint")] != list(starts):
        raise InputError(
            "the shipped ros2_control files are the Panda's, and this rig's arm has other joints"
        )
    for joint in tags.findall("joint"):
        for value in joint.findall("state_interface[@name='position']/param"):
            value.text = str(starts[joint.attrib["name"]])
    robot.append(tags)
    return ElementTree.tostring(robot, encoding="unicode")
