"""Measures a camera's true delay by flashing a screen at it.

Timestamps alone cannot tell frames that are late from timestamps that merely lag.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.preflight.camera_checks import no_frames_error
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.clocks import ClockListener, to_seconds
from opaque_ros.nodes.common.images import CameraTopic, read_image
from opaque_ros.perception.camera.latency import (
    MAX_LATENCY,
    estimate_latency,
    flash_durations,
    grey_thumbnail,
)
from opaque_ros.perception.camera.timestamps import LAG_TOLERANCE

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
