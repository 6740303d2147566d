"""The preflight's checks of the camera. `findings` says how a check passes, warns and fails.

Measures a camera's true delay by flashing a screen at it.

Timestamps alone cannot tell frames that are late from timestamps that merely lag.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node

from opaque_ros.errors import OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.nodes.clients.preflight.findings import CheckWarning, with_remedy
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.sampling import TopicSample, message_rate
from opaque_ros.nodes.common.clocks import ClockListener, to_seconds
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import calibration_warnings, misnamed_blocks
from opaque_ros.perception.camera.encodings import read_image
from opaque_ros.perception.camera.latency import (
    MAX_LATENCY,
    estimate_latency,
    flash_durations,
    grey_thumbnail,
)
from opaque_ros.perception.camera.timestamps import (
    LAG_TOLERANCE,
    MAX_TIMESTAMP_LAG,
    TimestampMonitor,
)
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.checks import check_calibration
from opaque_ros.rig.rig_file import Limits, Rig

SAMPLING_TIME = 2.5
"""Seconds for which the frames are sampled."""
_MIN_FRAME_RATE = 5.0  # Hz
_SUSPECT_LAG = 2 * LAG_TOLERANCE
"""Seconds of constant lag that leave too little room for a busy moment."""


def no_frames_error(node: Node, camera: CameraTopic) -> OpaqueError:
    return OpaqueError(
        f"none come on {node.resolve_topic_name(camera.name)}. Start the camera's driver, or name "
        f"its topic with --image. {camera.explain_silence(node).removesuffix('.')}"
    )


def check_colours(calibration: Calibration, rig: Rig, games: dict[Path, TowerGame]) -> str:
    """The calibration must know every block of the games, and tell them apart."""
    with with_remedy("Calibrate again, with every block"):
        for path, game in games.items():
            check_calibration(game, path, calibration.names, rig.calibration)
    warnings = calibration_warnings(calibration)
    if not warnings:
        return f"{', '.join(calibration.names)} can be told apart"
    # An odd name, kept on purpose, does not stop the blocks from being told apart.
    if len(warnings) == len(misnamed_blocks(calibration)):
        raise CheckWarning(" ".join(warnings))
    raise OpaqueError(" ".join(warnings))


def check_frame_rate(frames: list[TopicSample], topic: str, limits: Limits) -> str:
    rate = message_rate(frames)
    end_of_sampling = frames[0].arrival + SAMPLING_TIME
    longest_gap = np.diff([*(frame.arrival for frame in frames), end_of_sampling]).max()
    if rate < _MIN_FRAME_RATE or longest_gap > limits.camera_silence:
        raise OpaqueError(
            f"{rate:.1f} a second come on {topic}, with gaps of {longest_gap:.1f} s: too few to "
            "see a hand in time. Lower the resolution, or use --reliable or --compressed, and "
            "launch with the same"
        )
    return f"{rate:.0f} a second on {topic}"


def check_timestamps(frames: list[TopicSample], limits: Limits) -> str:
    """The perception node must accept most of the frames as fresh."""
    if not frames:
        raise OpaqueError(
            "nothing comes from the camera, so its clock cannot be read. Start its driver"
        )
    stamped = [frame for frame in frames if frame.stamp]
    if not stamped:
        return "the camera has no timestamps"
    monitor = TimestampMonitor(limits.camera_delay, limits.camera_lag)
    verdicts = [monitor.fault(frame.stamp, frame.age, frame.arrival) for frame in stamped]
    faults = [fault for fault in verdicts if fault]
    mostly_rejected = len(faults) > len(stamped) / 2
    age = statistics.median(frame.age for frame in stamped)
    unaccepted_lag = monitor.is_steady and not limits.camera_lag
    if unaccepted_lag and _SUSPECT_LAG < age < MAX_TIMESTAMP_LAG + limits.camera_delay:
        outcome = OpaqueError if mostly_rejected else CheckWarning
        raise outcome(
            f"the camera's timestamps lag by a constant {age:.2f} s. usb_cam 0.8 adds up to 1 s by "
            "itself, and timestamps cannot tell that from real delay. Measure it with "
            "--measure-delay, and accept it with --accept-lag"
        )
    if mostly_rejected:
        raise OpaqueError(
            f"{faults[-1]} Start its driver without use_sim_time, and synchronise the hosts with "
            "chrony"
        )
    accepted = ", as accepted" if limits.camera_lag else ""
    return f"the camera's timestamps are {1000 * abs(age):.0f} ms off{accepted}"


def check_view(calibration: Calibration, frames: list[TopicSample]) -> str:
    """The tower's place must read clearly, with nothing in the person zone."""
    if calibration.person_zone is None:
        raise OpaqueError(
            "no person zone is set, so a hand could not stop the arm. Calibrate with --person-zone"
        )
    if not frames:
        raise OpaqueError("there are no frames to read. Put the frames right first")
    watcher = TowerWatcher(calibration)
    for frame in frames:
        sight = watcher.see(read_image(frame.message), frame.arrival)
    if sight.person_near:
        raise OpaqueError(
            "something is in the person zone, and would keep the arm from moving. Clear it"
        )
    if sight.view is not View.CLEAR:
        advice = watcher.advice or "Put that right, or calibrate again"
        raise OpaqueError(f"{sight.reason} {advice}")
    return f"the camera sees {', '.join(sight.blocks) or 'no block'} at the tower's place"


_MIN_SHARE_AT_ONE_LAG = 0.9
"""The share of the frames that must have the same lag, for it to count as constant."""


@dataclass(frozen=True)
class CameraDelay:
    """A camera's timing, in seconds.

    Attributes:
        delay: how late its frames really arrive.
        lag: how old their timestamps look on arrival, or None if that is not constant.
    """

    delay: float
    lag: float | None


def measure_delay(
    client: RigClient, camera: CameraTopic, flash: Callable[[bool], None]
) -> CameraDelay:
    """Measure the delay. `flash` turns a screen in the camera's view white (True) or black.

    Raises:
        OpaqueError: if no frames come, or they do not show the screen.
    """
    frames: list[tuple[float, Any]] = []
    ages: list[float] = []
    flash_times: list[float] = []
    node = client.node
    clock = ClockListener(node)

    def on_frame(message: Any) -> None:
        arrival = time.monotonic()
        stamp = to_seconds(message.header.stamp)
        ages.append(clock.age(stamp) if stamp else 0.0)
        frames.append((arrival, grey_thumbnail(read_image(message))))

    subscription = node.create_subscription(camera.message_type, camera.name, on_frame, camera.qos)
    try:
        if not client.spin_until(lambda: frames, client.discovery_timeout):
            raise no_frames_error(node, camera)
        for index, duration in enumerate(flash_durations()):
            flash(index % 2 == 0)
            flash_times.append(time.monotonic())
            client.spin_for(duration)
        client.spin_for(MAX_LATENCY / 2)
    finally:
        node.destroy_subscription(subscription)
    return CameraDelay(estimate_latency(flash_times, frames), constant_lag(ages))


def constant_lag(ages: list[float]) -> float | None:
    """The age that nearly all of the frames' timestamps share, or None if they share none."""
    lag = statistics.median(ages)
    alike = sum(abs(age - lag) < LAG_TOLERANCE for age in ages)
    return lag if alike >= _MIN_SHARE_AT_ONE_LAG * len(ages) else None


def lag_to_accept(measured: CameraDelay, max_delay: float) -> float:
    """The rig's `camera_lag` under which these frames pass and later ones do not; 0 if none.

    Raises:
        OpaqueError: if the frames really are late, or their timestamps have no constant lag.
    """
    if measured.delay + LAG_TOLERANCE > max_delay:
        raise OpaqueError(
            f"the pictures really are {measured.delay:.2f} s late, too late to see a hand in time. "
            "Lower the resolution, use --compressed, or run the driver on this machine"
        )
    if measured.lag is None:
        raise OpaqueError(
            "the timestamps keep no constant lag, so none can be accepted. Put the driver's clock "
            "right"
        )
    if measured.lag < -LAG_TOLERANCE:
        raise OpaqueError(
            f"the timestamps are {-measured.lag:.2f} s ahead. Synchronise the hosts with chrony"
        )
    return round(measured.lag, 2) if measured.lag > measured.delay + LAG_TOLERANCE else 0.0
