"""The simulator's built-in controllers, behind the topics that ros2_control's would have."""

import functools

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.common.trajectories import read_trajectory
from opaque_ros.nodes.control.controller_link import HAS_CONTROL_MSGS, report_message, report_topic
from opaque_ros.nodes.control.controller_manager import SIMULATED_STATES
from opaque_ros.nodes.control.topic_hardware import GRIPPER_TRAJECTORY
from opaque_ros.sim.controller import TrajectoryController
from opaque_ros.sim.simulation import Simulation


class SimulatedControllers:
    """Stands in for the trajectory controllers, the joint state broadcaster and their manager."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node = node
        self._simulation = simulation
        self._arm = simulation.scene.rig.arm
        names = self._arm.controllers
        self._broadcasters = [
            node.create_publisher(JointState, topic, 10)
            for topic in {names.joint_states, names.finger_states}
        ]
        self._broadcast_mode = SimulatedFault.JOINTS_ON
        self._broadcast_state = JointState()
        self._reports = node.create_publisher(*report_topic(self._arm), 1)
        self._states = node.create_publisher(DiagnosticStatus, SIMULATED_STATES, LATCHED)
        self._publish_controller_states()
        controllers = {names.topic: simulation.arm, GRIPPER_TRAJECTORY: simulation.fingers}
        for topic, controller in controllers.items():
            follow = functools.partial(self._on_trajectory, controller)
            node.create_subscription(JointTrajectory, topic, follow, 10)
        self._actions = None
        if HAS_CONTROL_MSGS:
            from opaque_ros.nodes.sim.action_servers import SimulatedActions

            self._actions = SimulatedActions(node, simulation)

    def step(self, due: float) -> None:
        self._simulation.step()

    def publish(self, state: JointState) -> None:
        if self._simulation.arm.active:
            self._publish_report()
        if self._broadcast_mode is SimulatedFault.JOINTS_ON:
            self._broadcast_state = state
        self._broadcast_state.header = state.header  # Frozen joints still get fresh timestamps.
        if self._broadcast_mode is not SimulatedFault.JOINTS_OFF:
            for broadcaster in self._broadcasters:
                broadcaster.publish(self._broadcast_state)
        if self._actions:
            self._actions.update()

    def set_speed_scaling(self, factor: float) -> None:
        self._simulation.arm.scale(factor, self._simulation.world.time)

    def inject(self, fault: SimulatedFault) -> None:
        match fault:
            case SimulatedFault.CONTROLLER_OFF | SimulatedFault.CONTROLLER_ON:
                self._simulation.arm.hold(self._simulation.world.time)
                self._simulation.arm.active = fault is SimulatedFault.CONTROLLER_ON
            case SimulatedFault.GRIPPER_OFF | SimulatedFault.GRIPPER_ON:
                self._simulation.fingers.active = fault is SimulatedFault.GRIPPER_ON
            case _:
                self._broadcast_mode = fault
        self._publish_controller_states()

    def _on_trajectory(self, controller: TrajectoryController, message: JointTrajectory) -> None:
        try:
            controller.follow(read_trajectory(message), self._simulation.world.time)
        except InputError as error:
            self._node.get_logger().error(f"Trajectory rejected: {error}")

    def _publish_report(self) -> None:
        now = self._simulation.world.time
        count = len(self._arm.joints)
        set_point = self._simulation.arm.set_point(now)[0]
        positions, velocities = self._simulation.world.joints()
        report = ControllerReport(now, set_point, positions[:count], velocities[:count], set_point)
        self._reports.publish(report_message(self._arm, report))

    def _publish_controller_states(self) -> None:
        controllers = self._simulation.arm, self._simulation.fingers
        states = [
            KeyValue(key=name, value="active" if controller.active else "inactive")
            for name, controller in zip(self._arm.controllers.base_names, controllers, strict=True)
        ]
        self._states.publish(DiagnosticStatus(values=states))
