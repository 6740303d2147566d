"""What every node shares: parameters, JSON topics, a heartbeat, and an orderly start and end."""

import gc
import inspect
import json
import os
import signal
import sys
import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown
from std_msgs.msg import String

from opaque_ros.errors import InputError, OpaqueError, exit_code
from opaque_ros.extras import explain_missing_extras
from opaque_ros.io.records import from_json, to_plain
from opaque_ros.nodes.common.clocks import ClockListener
from opaque_ros.nodes.common.messages import REPLY, Reply, Topic
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority

T = TypeVar("T")

DIAGNOSTICS = "diagnostics"
HEARTBEAT_PERIOD = 0.08
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_THREAD_TURN = 0.001
"""Seconds for which one thread may keep another from braking.

Python's default is five times that.
"""
_MAX_MESSAGE_CHARACTERS = 100_000
# Both ends of these topics are ours, and every QoS event handler slows each turn of the executor.
_QUIET_IN = SubscriptionEventCallbacks(use_default_callbacks=False)
_QUIET_OUT = PublisherEventCallbacks(use_default_callbacks=False)


class NotReady(OpaqueError):
    """A request cannot be carried out yet, and may be sent again."""


class JsonNode(Node):
    """A node that speaks the topics in `messages`."""

    def publisher(self, topic: Topic[T]) -> Callable[[T], None]:
        publisher = self.create_publisher(
            String, topic.name, LATCHED if topic.latched else 10, event_callbacks=_QUIET_OUT
        )
        tagged = not isinstance(topic.kind, type)
        return lambda message: publisher.publish(
            String(data=json.dumps(to_plain(message, tagged=tagged)))
        )

    def subscribe(self, topic: Topic[T], callback: Callable[[T], object]) -> None:
        """A malformed message is logged and passed over."""

        def receive(message: String) -> None:
            try:
                if len(message.data) > _MAX_MESSAGE_CHARACTERS:
                    raise InputError(
                        f"{topic.name}: longer than the limit of {_MAX_MESSAGE_CHARACTERS:,} "
                        "characters"
                    )
                value = from_json(topic.kind, message.data, topic.name)
            except InputError as error:
                self.get_logger().error(str(error))
            else:
                callback(value)

        self.create_subscription(
            String, topic.name, receive, LATCHED if topic.latched else 10, event_callbacks=_QUIET_IN
        )

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the steady clock: a watchdog must tick even when simulated time has
        stopped.
        """
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class RigNode(JsonNode):
    """One of the rig's nodes.

    `run` is new at each start, which is how the others tell a restart.
    """

    _priority: Priority | None = None
    """What it runs at once it has started, if that is allowed."""

    def __init__(self, role: str) -> None:
        super().__init__(role)
        self.run = uuid.uuid4().hex[:12]
        self._role = role
        self._diagnostics = self.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self.every(HEARTBEAT_PERIOD, lambda: self.beat(self.trouble()))
        topic = self.parameter(
            "watchdog_clock",
            "",
            "A Clock topic by which silence is timed, for tests that drive it.",
        )
        self.watchdog_clock: Callable[[], float] = (
            ClockListener(self, topic).now if topic else time.monotonic
        )

    def parameter(self, name: str, default: T, description: str) -> T:
        descriptor = ParameterDescriptor(description=description, read_only=True)
        try:
            value: T = self.declare_parameter(name, default, descriptor).value
        except InvalidParameterTypeException as error:
            raise InputError(
                f"the parameter {name!r} needs a value like {default!r}: {error}"
            ) from error
        return value

    def answer(self, topic: Topic[Any], handle: Callable[[Any], None]) -> None:
        """Carry out each request on `topic` once, however often it is sent, and reply every
        time.
        """
        reply = self.publisher(REPLY)
        answered: deque[Reply] = deque(maxlen=100)

        def receive(request: Any) -> None:
            outcome = next((earlier for earlier in answered if earlier.id == request.id), None)
            if outcome is None:
                try:
                    handle(request)
                    outcome = Reply(request.id)
                except OpaqueError as error:
                    outcome = Reply(request.id, str(error), retry=isinstance(error, NotReady))
                if not outcome.retry:
                    answered.append(outcome)
            reply(outcome)

        self.subscribe(topic, receive)

    def trouble(self) -> str:
        """Why this node cannot do its job now, or nothing."""
        return ""

    def work(self) -> float:
        """Do a little work between callbacks, and return how many seconds to wait for the next
        callback.
        """
        return 0.1

    def close(self) -> None:
        """Make the world safe. ROS is still up, and further signals are ignored."""

    def beat(self, trouble: str) -> None:
        level = DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK
        beat = DiagnosticArray()
        beat.header.stamp = self.get_clock().now().to_msg()
        beat.status = [
            DiagnosticStatus(
                level=level, name=f"opaque/{self._role}", message=trouble, hardware_id=self.run
            )
        ]
        self._diagnostics.publish(beat)


def _get_stalls_over() -> None:
    """Do now what would later hold up a heartbeat or a brake, each for some 60 ms of processor
    time.
    """
    # rclpy's logger looks up its caller's source, and the first such look-up resolves the path of
    # every module.
    inspect.getframeinfo(sys._getframe())
    # A full collection stops every thread while it walks the libraries' objects, unless they are
    # set aside.
    gc.collect()
    gc.freeze()


def run_node(make_node: Callable[[], RigNode]) -> int:
    """Run a node until SIGINT, SIGTERM or SIGHUP, and return the process's exit code."""
    signals: list[int] = []

    def own_signals() -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: signals.append(received))

    # rclpy's own handlers shut the context down, after which no stop could be published.
    own_signals()
    sys.setswitchinterval(_THREAD_TURN)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with explain_missing_extras():
            node = make_node()
        own_signals()  # A library may have installed its own in the meantime, as MoveIt does.
        _get_stalls_over()
        # Not sooner: a node that is loading its libraries must not keep a running rig's others
        # waiting.
        if node._priority:
            set_realtime_priority(os.getpid(), node._priority)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not signals:
                executor.spin_once(timeout_sec=node.work())
        finally:
            node.close()
            node.beat(
                "it was shut down"
            )  # Or it would pass for ready until its heartbeat had lapsed.
            executor.shutdown(timeout_sec=1.0)
            node.destroy_node()
    except OpaqueError as error:
        print(f"opaque: {error}", file=sys.stderr)
        return exit_code(error)
    finally:
        try_shutdown()
    return 0
