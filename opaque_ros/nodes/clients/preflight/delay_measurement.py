"""Measures a camera's true delay beside the lag of its stamps.

Stamps alone cannot tell the two apart.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients import sampling
from opaque_ros.nodes.clients.rig_client import DISCOVERY_TIMEOUT, RigClient
from opaque_ros.nodes.common.clocks import ClockListener
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.common.images import CameraTopic, read_image
from opaque_ros.perception.camera.latency import (
    MAX_LATENCY,
    estimate_latency,
    flash_durations,
    grey_thumbnail,
)
from opaque_ros.perception.camera.timestamps import LAG_TOLERANCE

_MOSTLY = 0.9
"""The share of the frames that must keep to one lag, for it to be constant."""


@dataclass(frozen=True)
class CameraDelay:
    """In seconds: how late the pictures really arrive, and how old their stamps then look, if that
    is constant.
    """

    delay: float
    lag: float | None


def measure_delay(
    client: RigClient, feed: CameraTopic, flash: Callable[[bool], None]
) -> CameraDelay:
    """`flash` turns a screen in the camera's view white, or black.

    Raises:
        OpaqueError: when no frames come, or they do not show the screen.
    """
    frames: list[tuple[float, Any]] = []
    ages: list[float] = []
    clock = ClockListener(client.node)

    def hear(message: Any) -> None:
        arrived, stamp = time.monotonic(), to_seconds(message.header.stamp)
        ages.append(clock.age(stamp) if stamp else 0.0)
        frames.append((arrived, grey_thumbnail(read_image(message))))

    subscription = client.node.create_subscription(
        feed.kind, feed.topic, hear, sampling.newest(feed.reliable)
    )
    try:
        if not client.within(DISCOVERY_TIMEOUT, lambda: frames):
            raise feed.silent(client.node)
        changes: list[float] = []
        for pause in flash_durations():
            flash(len(changes) % 2 == 0)
            changes.append(time.monotonic())
            client.within(pause, lambda: False)
        client.within(MAX_LATENCY / 2, lambda: False)
    finally:
        client.node.destroy_subscription(subscription)
    lag = statistics.median(ages)
    constant = sum(abs(age - lag) < LAG_TOLERANCE for age in ages) >= _MOSTLY * len(ages)
    return CameraDelay(estimate_latency(changes, frames), lag if constant else None)


def lag_to_accept(measured: CameraDelay, max_delay: float) -> float:
    """The `camera_lag` under which this camera's frames pass, and later ones do not.

    It is 0 if none is needed.

    Raises:
        OpaqueError: when they really are late, or their stamps keep no constant lag.
    """
    if measured.delay + LAG_TOLERANCE > max_delay:
        raise OpaqueError(
            f"the pictures really are {measured.delay:.2f} s late, too late to see a hand in time. "
            "Lower the resolution, use --compressed, or run the driver on this machine"
        )
    if measured.lag is None:
        raise OpaqueError(
            "the stamps keep no constant lag, so none can be accepted. Put the driver's clock right"
        )
    if measured.lag < -LAG_TOLERANCE:
        raise OpaqueError(
            f"the stamps are {-measured.lag:.2f} s ahead. Synchronise the hosts with chrony"
        )
    return round(measured.lag, 2) if measured.lag > measured.delay + LAG_TOLERANCE else 0.0
