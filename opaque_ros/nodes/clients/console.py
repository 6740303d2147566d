"""What the operator's console needs of the trial node."""

import abc
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from uuid import uuid4

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import Trigger

from opaque_ros.errors import InputError
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.messages import TRUTH
from opaque_ros.nodes.common.node import NotReady, RigNode
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor
from opaque_ros.perception.sight import Sight
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.commands import (
    ConsoleAction,
    ConsoleCommand,
    check_not_stale,
    run_command,
)
from opaque_ros.study.session.console import ConsoleView, console_view
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.web.console import console_routes
from opaque_ros.web.server import Server
from opaque_ros.web.tokens import operator_token


class OperatedNode(RigNode, abc.ABC):
    """A node that the console can operate.

    `session` may be read only under `lock`, and changed within `changing`.
    """

    session: BenchSession
    log: EventLog
    lock: "threading.RLock"
    peers: HeartbeatMonitor
    sight: Sight | None
    has_arm: bool
    pausing: bool
    rehearsal: bool
    hesitation: str = ""
    """Why the arm is standing in the middle of a job, for as long as it does."""

    @property
    def simulated(self) -> bool:
        """Whether a simulator is running."""
        return bool(self.count_publishers(self.resolve_topic_name(TRUTH.name)))

    @abc.abstractmethod
    def changing(self) -> AbstractContextManager[None]: ...

    @abc.abstractmethod
    def stop(self) -> str: ...

    @abc.abstractmethod
    def pause(self) -> None: ...

    @abc.abstractmethod
    def resume(self) -> str: ...


@dataclass(frozen=True)
class ConsoleState:
    session: ConsoleView
    sight: Sight | None
    nodes: dict[str, str]
    has_arm: bool
    simulated: bool
    pausing: bool
    hesitation: str


class OperatorConsole:
    """The console's `Bench`, and its server."""

    def __init__(self, node: OperatedNode, host: str, port: int) -> None:
        self.picture = b""
        self.tables = node.session.study.roster.plan.policy_tables
        self._node = node
        self._gripper = node.create_client(Trigger, "open_gripper")
        self._to_simulator = node.publisher(messages.SIMULATOR_REQUEST)
        node.create_subscription(
            CompressedImage, messages.PREVIEW, self._keep_picture, qos_profile_sensor_data
        )
        token = operator_token(node.log.path)
        self.server = Server(console_routes(self, token), host, port)
        node.publisher(messages.CONSOLE_ADDRESS)(messages.Address(self.server.url))
        node.get_logger().info(f"The operator's console is at {self.server.url}#{token}")

    def state(self, reveal: bool) -> ConsoleState:
        node = self._node
        with node.lock:
            health = {"trial": "", **node.peers.report()}
            session = console_view(node.session, reveal)
            return ConsoleState(
                session,
                node.sight,
                health,
                node.has_arm,
                node.simulated,
                node.pausing,
                node.hesitation,
            )

    def carry_out(self, command: ConsoleCommand) -> None:
        if command.action is ConsoleAction.STOP:
            self._node.stop()
            return
        with self._node.changing():
            check_not_stale(self._node.session, command)
            self._change(command)

    def _change(self, command: ConsoleCommand) -> None:
        node = self._node
        match command.action:
            case ConsoleAction.PAUSE:
                node.pause()
            case ConsoleAction.RESUME:
                node.resume()
            case ConsoleAction.OPEN_GRIPPER:
                if node.session.trial.state.job or not self._gripper.service_is_ready():
                    raise InputError(
                        "the gripper opens only while the arm node runs and the arm is still"
                    )
                self._gripper.call_async(Trigger.Request())
            case ConsoleAction.SIMULATE_STACK:
                self._to_simulator(messages.PersonStacks(uuid4().hex, (command.name,)))
            case ConsoleAction.SIMULATE_CLEAR:
                self._to_simulator(
                    messages.ClearTable(uuid4().hex, node.session.trial.state.towers)
                )
            case _:
                # Enrolling waits too, so that a simulator that is still starting is not taken for a
                # real bench.
                if command.action in (ConsoleAction.START, ConsoleAction.ENROL) and (
                    unready := node.peers.unready()
                ):
                    raise NotReady(unready)
                run_command(node.session, command, node.simulated or node.rehearsal)

    def _keep_picture(self, picture: CompressedImage) -> None:
        self.picture = bytes(picture.data)
