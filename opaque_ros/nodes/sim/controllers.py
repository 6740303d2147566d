"""The simulator's own controllers, which look from outside like ros2_control's."""

from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from opaque_ros.arm.control.controller_state import ControllerReport
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.conversions import read_trajectory
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.control.controller_link import HAS_ACTIONS, report_message, report_topic
from opaque_ros.nodes.control.controller_manager import SIMULATED_STATES, gripper_name
from opaque_ros.nodes.control.topic_hardware import GRIPPER_TRAJECTORY
from opaque_ros.sim.controller import TrajectoryController
from opaque_ros.sim.simulation import Simulation


class SimulatedControllers:
    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation, self._arm = node, simulation, simulation.scene.rig.arm
        names = self._arm.controllers
        topics = {names.joint_states, names.finger_states}
        self._joint_states = [node.create_publisher(JointState, topic, 10) for topic in topics]
        self._broadcast, self._last = SimulatedFault.JOINTS_ON, JointState()
        self._reports = node.create_publisher(*report_topic(self._arm), 1)
        self._activity = node.create_publisher(DiagnosticStatus, SIMULATED_STATES, LATCHED)
        self._list_controllers()
        node.create_subscription(JointTrajectory, names.topic, self._follower(simulation.arm), 10)
        node.create_subscription(
            JointTrajectory, GRIPPER_TRAJECTORY, self._follower(simulation.fingers), 10
        )
        self._update_actions: Callable[[], None] = lambda: None
        if HAS_ACTIONS:
            from opaque_ros.nodes.sim.action_servers import SimulatedActions

            self._update_actions = SimulatedActions(node, simulation).update

    def step(self, due: float) -> None:
        self._simulation.step()

    def publish(self, state: JointState) -> None:
        arm, now = self._simulation.arm, self._simulation.world.time
        if arm.active:
            reference = arm.set_point(now)[0]
            measured, velocities = (
                values[: len(arm.joints)] for values in self._simulation.world.joints()
            )
            self._reports.publish(
                report_message(
                    self._arm, ControllerReport(now, reference, measured, velocities, reference)
                )
            )
        if self._broadcast is SimulatedFault.JOINTS_ON:
            self._last = state
        self._last.header = state.header
        for publisher in () if self._broadcast is SimulatedFault.JOINTS_OFF else self._joint_states:
            publisher.publish(self._last)
        self._update_actions()

    def scale(self, share: float) -> None:
        self._simulation.arm.scale(share, self._simulation.world.time)

    def suffer(self, mishap: SimulatedFault) -> None:
        match mishap:
            case SimulatedFault.CONTROLLER_OFF | SimulatedFault.CONTROLLER_ON:
                self._simulation.arm.hold(self._simulation.world.time)
                self._simulation.arm.active = mishap is SimulatedFault.CONTROLLER_ON
            case SimulatedFault.GRIPPER_OFF | SimulatedFault.GRIPPER_ON:
                self._simulation.fingers.active = mishap is SimulatedFault.GRIPPER_ON
            case _:
                self._broadcast = mishap
        self._list_controllers()

    def _list_controllers(self) -> None:
        named = {
            self._arm.controllers.arm: self._simulation.arm,
            gripper_name(self._arm): self._simulation.fingers,
        }
        states = [
            KeyValue(
                key=name.rpartition("/")[2], value="active" if controller.active else "inactive"
            )
            for name, controller in named.items()
        ]
        self._activity.publish(DiagnosticStatus(values=states))

    def _follower(self, controller: TrajectoryController) -> Callable[[JointTrajectory], None]:
        def follow(message: JointTrajectory) -> None:
            try:
                controller.follow(read_trajectory(message), self._simulation.world.time)
            except InputError as error:
                self._node.get_logger().error(f"Trajectory rejected: {error}")

        return follow
