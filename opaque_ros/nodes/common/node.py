"""The base nodes, with JSON topics, parameters and a heartbeat, and the loop that runs one."""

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
from opaque_ros.nodes.common.messages import DIAGNOSTICS, REPLY, Reply, Topic
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority
from opaque_ros.rig.rig_file import BENCH_FRAME, Rig, load_rig

T = TypeVar("T")

HEARTBEAT_PERIOD = 0.08  # s
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_VOLATILE = QoSProfile(depth=10)
_THREAD_SWITCH_INTERVAL = 0.001
"""Seconds for which one thread may keep another from braking. Python's default is 0.005."""
_MAX_MESSAGE_CHARACTERS = 100_000
_REPLIES_REMEMBERED = 100
# Both ends of a JSON topic are ours, and every QoS event handler slows each spin of the executor.
_NO_SUBSCRIPTION_EVENTS = SubscriptionEventCallbacks(use_default_callbacks=False)
_NO_PUBLISHER_EVENTS = PublisherEventCallbacks(use_default_callbacks=False)


class NotReady(OpaqueError):
    """A request cannot be carried out yet, and may be sent again."""


class JsonNode(Node):
    """A node that publishes and subscribes to the JSON topics in `messages`."""

    def publisher(self, topic: Topic[T]) -> Callable[[T], None]:
        """Advertise `topic`, and return the function that publishes on it."""
        publisher = self.create_publisher(
            String, topic.name, _qos(topic), event_callbacks=_NO_PUBLISHER_EVENTS
        )
        is_union = not isinstance(topic.message_type, type)

        def publish(message: T) -> None:
            publisher.publish(String(data=json.dumps(to_plain(message, tagged=is_union))))

        return publish

    def subscribe(self, topic: Topic[T], callback: Callable[[T], object]) -> None:
        """Call `callback` with each message. A malformed one is logged and dropped."""

        def receive(message: String) -> None:
            try:
                value = _parse(topic, message.data)
            except InputError as error:
                self.get_logger().error(str(error))
            else:
                callback(value)

        self.create_subscription(
            String, topic.name, receive, _qos(topic), event_callbacks=_NO_SUBSCRIPTION_EVENTS
        )

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> None:
        """Create a timer that goes on ticking when simulated time stops, as a watchdog must."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _qos(topic: Topic[Any]) -> QoSProfile:
    return LATCHED if topic.latched else _VOLATILE


def _parse(topic: Topic[T], text: str) -> T:
    if len(text) > _MAX_MESSAGE_CHARACTERS:
        raise InputError(
            f"{topic.name}: longer than the limit of {_MAX_MESSAGE_CHARACTERS:,} characters"
        )
    message: T = from_json(topic.message_type, text, topic.name)
    return message


class RigNode(JsonNode):
    """The base of every node. It publishes a heartbeat that says whether the node is ready.

    Attributes:
        run_id: new at each start, so that other nodes can detect a restart.
        watchdog_clock: the clock that times this node's watchdogs, in seconds.
        realtime_priority: the priority to take once the node has started, where that is allowed.
    """

    realtime_priority: Priority | None = None

    def __init__(self, role: str) -> None:
        super().__init__(role)
        self.run_id = uuid.uuid4().hex[:12]
        self._role = role
        self._diagnostics = self.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self.create_steady_timer(HEARTBEAT_PERIOD, lambda: self.publish_heartbeat(self.problem()))
        clock_topic = self.parameter(
            "watchdog_clock", "", "A Clock topic that times the watchdogs, for tests."
        )
        self.watchdog_clock: Callable[[], float] = (
            ClockListener(self, clock_topic).now if clock_topic else time.monotonic
        )

    def parameter(self, name: str, default: T, description: str) -> T:
        """Declare a read-only parameter and return its value."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        try:
            value: T = self.declare_parameter(name, default, descriptor).value
        except InvalidParameterTypeException as error:
            raise InputError(
                f"the parameter {name!r} needs a value like {default!r}: {error}"
            ) from error
        return value

    def optional_rig(self) -> Rig | None:
        """Declare the parameter `rig`, and load it. A tabletop has none."""
        name = self.parameter(
            "rig", "simulation", "A shipped rig's name or a rig file; `none` on a tabletop."
        )
        return None if name == "none" else load_rig(name)

    def serve_requests(self, topic: Topic[Any], handle: Callable[[Any], None]) -> None:
        """Handle each request once, however often it is sent, and reply every time."""
        publish_reply = self.publisher(REPLY)
        replies: deque[Reply] = deque(maxlen=_REPLIES_REMEMBERED)

        def reply_to(request: Any) -> Reply:
            for reply in replies:
                if reply.id == request.id:
                    return reply
            try:
                handle(request)
                reply = Reply(request.id)
            except NotReady as error:
                return Reply(request.id, str(error), retry=True)
            except OpaqueError as error:
                reply = Reply(request.id, str(error))
            replies.append(reply)
            return reply

        self.subscribe(topic, lambda request: publish_reply(reply_to(request)))

    def publish_heartbeat(self, problem: str) -> None:
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=f"opaque/{self._role}",
            message=problem,
            hardware_id=self.run_id,
        )
        heartbeat = DiagnosticArray(status=[status])
        heartbeat.header.stamp = self.get_clock().now().to_msg()
        heartbeat.header.frame_id = BENCH_FRAME
        self._diagnostics.publish(heartbeat)

    def problem(self) -> str:
        """Why this node is not ready, or "" if it is. The heartbeat carries it."""
        return ""

    def update(self) -> float:
        """Do any work between callbacks, and return the most seconds to wait for the next one."""
        return 0.1

    def close(self) -> None:
        """Leave the hardware safe. ROS is still up, and further signals are ignored."""


def run_node(create_node: Callable[[], RigNode]) -> int:
    """Run a node until SIGINT, SIGTERM or SIGHUP, and return the process's exit code."""
    signals: list[int] = []

    def install_signal_handlers() -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: signals.append(received))

    # rclpy's own handlers shut the context down, after which no brake could be published.
    install_signal_handlers()
    sys.setswitchinterval(_THREAD_SWITCH_INTERVAL)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with explain_missing_extras():
            node = create_node()
        install_signal_handlers()  # MoveIt replaces them while it loads.
        warm_up()
        # Only now: a node that is still loading must not hold up the others of a running rig.
        if node.realtime_priority:
            set_realtime_priority(os.getpid(), node.realtime_priority)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not signals:
                executor.spin_once(timeout_sec=node.update())
        finally:
            node.close()
            # Otherwise the node would count as ready until its heartbeat timed out.
            node.publish_heartbeat("it was shut down")
            executor.shutdown(timeout_sec=1.0)
            node.destroy_node()
    except OpaqueError as error:
        print(f"opaque: {error}", file=sys.stderr)
        return exit_code(error)
    finally:
        try_shutdown()
    return 0


def warm_up() -> None:
    """Pay now for two things that would each delay a heartbeat or a brake by some 60 ms."""
    # rclpy's logger looks up its caller's source. The first look-up resolves every module's path.
    inspect.getframeinfo(sys._getframe())
    # A full garbage collection stops every thread while it walks the libraries' objects.
    gc.collect()
    gc.freeze()
