"""Connects the operator's console to the trial node, in whose process it is served."""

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
from opaque_ros.nodes.common.node import NotReady, RigNode
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor
from opaque_ros.nodes.recording.client import RecorderClient
from opaque_ros.perception.sight import Sight
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import (
    ConsoleAction,
    ConsoleCommand,
    ConsoleView,
    check_not_stale,
    console_view,
    run_command,
)
from opaque_ros.study.store.event_log import EventLog


class OperatedNode(RigNode, abc.ABC):
    """What the console needs of the trial node.

    Attributes:
        session: read it only under `lock`, and change it only within `changing`.
        pause_requested: the trial is to pause once the arm has finished its job.
        hesitation: why the arm is standing in the middle of a job, or "".
        rehearsal: participants are marked as simulated, even without a simulator.
        recorder: None unless the session is recorded.
    """

    session: BenchSession
    log: EventLog
    lock: "threading.RLock"
    heartbeats: HeartbeatMonitor
    has_arm: bool
    rehearsal: bool
    sight: Sight | None = None
    pause_requested: bool = False
    hesitation: str = ""
    recorder: RecorderClient | None = None

    @property
    def simulated(self) -> bool:
        """Whether a simulator is running."""
        return bool(self.count_publishers(self.resolve_topic_name(messages.TRUTH.name)))

    def require_ready(self) -> None:
        """Raise `NotReady` if any node is lost or reports a problem."""
        if problem := self.heartbeats.why_not_ready():
            raise NotReady(problem)
        if self.recorder and self.recorder.is_starting:
            raise NotReady("The recorder is starting.")

    @abc.abstractmethod
    def changing(self) -> AbstractContextManager[None]:
        """Lock the session for a change. The arm and the topics then follow what was recorded."""

    @abc.abstractmethod
    def stop(self) -> str:
        """Halt the arm at once, pause until `resume`, and return how it went.

        Raises:
            OpaqueError: if the arm's controller cannot be reached. The trial is paused all the
            same.
        """

    @abc.abstractmethod
    def resume(self) -> str:
        """End any pause. Raises `NotReady` while a node is not ready."""


@dataclass(frozen=True)
class ConsoleState:
    """What the console's page shows. The page's script reads these field names."""

    session: ConsoleView
    sight: Sight | None
    nodes: dict[str, str]
    has_arm: bool
    simulated: bool
    pausing: bool
    hesitation: str


class OperatorConsole:
    """Serves the console's page, and carries out its commands on the trial node."""

    def __init__(self, node: OperatedNode, host: str, port: int) -> None:
        # Imported here because a trial node without a study starts faster without them.
        from opaque_ros.web.console import console_routes
        from opaque_ros.web.server import Server
        from opaque_ros.web.tokens import operator_token

        self.picture = b""
        self.tables = node.session.study.roster.plan.policy_tables
        self._node = node
        self._gripper = node.create_client(Trigger, "open_gripper")
        self._send_to_simulator = node.publisher(messages.SIMULATOR_REQUEST)
        node.create_subscription(
            CompressedImage, messages.PREVIEW, self._on_preview, qos_profile_sensor_data
        )
        token = operator_token(node.log.path)
        self.server = Server(console_routes(self, token), host, port)
        node.publisher(messages.CONSOLE_ADDRESS)(messages.Address(self.server.url))
        node.get_logger().info(f"The operator's console is at {self.server.url}#{token}")

    def state(self, reveal: bool) -> ConsoleState:
        node = self._node
        recorder = {"recorder": node.recorder.problem} if node.recorder else {}
        with node.lock:
            return ConsoleState(
                session=console_view(node.session, reveal),
                sight=node.sight,
                nodes={"trial": "", **node.heartbeats.problems(), **recorder},
                has_arm=node.has_arm,
                simulated=node.simulated,
                pausing=node.pause_requested,
                hesitation=node.hesitation,
            )

    def carry_out(self, command: ConsoleCommand) -> None:
        if command.action is ConsoleAction.STOP:  # A stop waits for no lock.
            self._node.stop()
            return
        with self._node.changing():
            check_not_stale(self._node.session, command)
            self._apply(command)

    def _apply(self, command: ConsoleCommand) -> None:
        node = self._node
        match command.action:
            case ConsoleAction.PAUSE:
                node.pause_requested = True
            case ConsoleAction.RESUME:
                node.resume()
            case ConsoleAction.OPEN_GRIPPER:
                self._open_gripper()
            case ConsoleAction.SIMULATE_STACK:
                self._send_to_simulator(messages.PersonStacks(uuid4().hex, (command.name,)))
            case ConsoleAction.SIMULATE_CLEAR:
                seed = node.session.trial.state.episodes
                self._send_to_simulator(messages.ClearTable(uuid4().hex, seed))
            case _:
                # Enrolling waits too, or a simulator that is starting would pass for a real bench.
                if command.action in (ConsoleAction.START, ConsoleAction.ENROL):
                    node.require_ready()
                run_command(node.session, command, node.simulated or node.rehearsal)

    def _open_gripper(self) -> None:
        if self._node.session.trial.state.job or not self._gripper.service_is_ready():
            raise InputError("the gripper opens only while the arm node runs and the arm is still")
        self._gripper.call_async(Trigger.Request())

    def _on_preview(self, image: CompressedImage) -> None:
        self.picture = bytes(image.data)
