"""One bag as it is recorded: the rig's topics, the trial's stored events, and TF."""

import itertools
import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import Float64, String
from visualization_msgs.msg import MarkerArray

from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.polling import PolledSubscription, best_effort, deserialize
from opaque_ros.nodes.recording.writers import OpenBag
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.recording import contents
from opaque_ros.recording.bag_writer import BagTopic
from opaque_ros.recording.transforms import bench_transforms, link_transforms, serialize_transforms
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.urdf import read_urdf, robot_description
from opaque_ros.study.session.recording import RecordingRequest
from opaque_ros.study.store.event_log import read_events_after, trial_log
from opaque_ros.trial.history import TimedEvent, logged_episodes

_STREAM_QOS = best_effort(5000)
"""No publisher waits for a best-effort subscriber. The queue holds five seconds at 1 kHz."""
_STATE_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_FRAME_QOS = QoSProfile(depth=300)
_JSON_TOPICS: tuple[messages.Topic[Any], ...] = (
    messages.SIGHT,
    messages.TRIAL_STATE,
    messages.SCORE,
    messages.ARM_COMMAND,
    messages.ARM_STATUS,
    messages.TRUTH,
)
"""No request and no trajectory is recorded, so that playing a bag can move no arm."""
_STRING, _TF_MESSAGE = "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"
_TF = BagTopic("/tf", _TF_MESSAGE)
_TF_STATIC = BagTopic("/tf_static", _TF_MESSAGE, latched=True)
_DESCRIPTION = BagTopic("/robot_description", _STRING, latched=True)


class _Message(NamedTuple):
    nanoseconds: int
    topic: str
    serialized: bytes


class BagRecording:
    """Subscribes for as long as the bag is open. Topics are named without the rig's namespace."""

    def __init__(
        self, node: Node, rig: Rig | None, open_bag: OpenBag, request: RecordingRequest
    ) -> None:
        self._request = request
        self._start = self._end = time.time_ns()
        self._last_event = 0
        self._events_are_due = True
        self._transforms = _TransformRecorder(rig) if rig else None
        calibration = load_calibration(request.calibration) if request.calibration else None

        sources = list(_sources(rig, keep_frames=bool(calibration)))
        topics = [
            BagTopic(contents.INFO, _STRING, latched=True),
            BagTopic(contents.EVENTS, _STRING),
        ]
        topics += [_TF, _TF_STATIC, _DESCRIPTION] if rig else []
        topics += [source.in_bag for source in sources]
        self.folder = _unused(request.bag)
        self._bag = open_bag(self.folder, topics)
        self._write_text(contents.INFO, contents.info_json(calibration))
        if rig:
            self._write_text(_DESCRIPTION.name, robot_description(rig.arm))
        self._subscriptions = [
            (source, PolledSubscription(node, source.message_type, source.topic, source.qos))
            for source in sources
        ]

    def take_messages(self) -> None:
        """Write what has come since the last call."""
        taken = []
        for source, subscription in self._subscriptions:
            arrived = subscription.take_serialized()
            name = source.in_bag.name
            taken += [_Message(at, name, data) for data, at in arrived]
            if arrived and source.topic == messages.TRIAL_STATE.name:
                self._events_are_due = True
            if arrived and source.message_type is JointState and self._transforms:
                taken += self._transforms.after(*arrived[-1])
        if self._events_are_due:
            with suppress(sqlite3.OperationalError):  # The store is busy, so ask again next time.
                taken += self._new_events()
                self._events_are_due = False
        for nanoseconds, topic, serialized in sorted(taken, key=lambda message: message[0]):
            # A bag that was cut off has no index, and can then be read only if it is in order.
            self._end = max(self._end, nanoseconds)
            self._bag.write(topic, self._end, serialized)

    def flush(self) -> None:
        self._bag.flush()

    def close(self) -> None:
        for _, subscription in self._subscriptions:
            subscription.close()
        self._bag.close()

    def _new_events(self) -> list[_Message]:
        """From the store, which loses none. A bag begins with those of any game in play."""
        is_first = not self._last_event
        store, participant = Path(self._request.store), self._request.participant
        stored, self._last_event = read_events_after(store, participant, self._last_event)
        log = trial_log(stored)
        if is_first:
            episodes = logged_episodes(log)
            current = [logged for logged in episodes if logged.ended * 1e9 > self._start]
            log = [timed for logged in current for timed in logged.log]
        return [self._event_message(timed) for timed in log]

    def _event_message(self, timed: TimedEvent) -> _Message:
        nanoseconds = round(timed.time * 1e9)
        return _Message(nanoseconds, contents.EVENTS, _string(contents.event_json(timed)))

    def _write_text(self, topic: str, text: str) -> None:
        self._bag.write(topic, self._start, _string(text))


class _Source(NamedTuple):
    """A topic of the running rig, and what it becomes in the bag."""

    topic: str
    message_type: Any
    qos: QoSProfile
    in_bag: BagTopic


class _TransformRecorder:
    """Does for a bag what robot_state_publisher does live, which a demo has not got."""

    def __init__(self, rig: Rig) -> None:
        self._robot = read_urdf(rig.arm)
        self._static = [*link_transforms(self._robot, None), *bench_transforms(rig)]
        self._arm_joints = set(rig.arm.joints)
        self._positions: dict[str, float] = {}

    def after(self, joint_state: bytes, nanoseconds: int) -> Iterator[_Message]:
        """The transforms that follow from a `JointState`, and at first the static ones."""
        state = deserialize(joint_state, JointState)
        positions = zip(state.name, state.position, strict=False)
        self._positions |= {name: angle for name, angle in positions if math.isfinite(angle)}
        if not self._arm_joints <= self._positions.keys():
            return
        stamp = state.header.stamp.sec, state.header.stamp.nanosec
        if self._static:
            yield _Message(nanoseconds, _TF_STATIC.name, serialize_transforms(self._static, *stamp))
            self._static = []
        moving = link_transforms(self._robot, self._positions)
        yield _Message(nanoseconds, _TF.name, serialize_transforms(moving, *stamp))


def _sources(rig: Rig | None, keep_frames: bool) -> Iterator[_Source]:
    for topic in _JSON_TOPICS:
        yield _source(topic.name, String, topic.latched)
    yield _source("reward", Float64, latched=True)
    yield _source(messages.DIAGNOSTICS, DiagnosticArray)
    if rig:
        yield _source("clock", Clock)
        yield _source(messages.SCENE, MarkerArray, latched=True)
        yield _source(messages.GOALS, MarkerArray, latched=True)
        for name in {rig.arm.controllers.joint_states, rig.arm.controllers.finger_states}:
            yield _source(name, JointState)
    if keep_frames:
        in_bag = BagTopic(contents.CAMERA, _type_name(CompressedImage))
        yield _Source(messages.FRAMES, CompressedImage, _FRAME_QOS, in_bag)


def _source(topic: str, message_type: Any, latched: bool = False) -> _Source:
    in_bag = BagTopic(f"/{topic.lstrip('/')}", _type_name(message_type), latched)
    return _Source(topic, message_type, _STATE_QOS if latched else _STREAM_QOS, in_bag)


def _type_name(message_type: Any) -> str:
    package = message_type.__module__.partition(".")[0]
    return f"{package}/msg/{message_type.__name__}"


def _string(text: str) -> bytes:
    serialized: bytes = serialize_message(String(data=text))
    return serialized


def _unused(bag: str) -> Path:
    """The bag's own path or, after a restart of the recorder, that of its next part."""
    parts = (Path(f"{bag}-part{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([Path(bag)], parts) if not path.exists())
