"""Measures a camera's true delay beside the lag of its stamps.

Stamps alone cannot tell the two apart.
"""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients import watching
from opaque_ros.nodes.clients._camera_checks import Feed
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.shell._clocks import PublishedClock
from opaque_ros.nodes.shell._images import picture_of
from opaque_ros.nodes.shell.conversions import seconds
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
class Delay:
    """In seconds: how late the pictures really arrive, and how old their stamps then look, if that
    is constant.
    """

    delay: float
    lag: float | None


def measure_delay(remote: Remote, feed: Feed, flash: Callable[[bool], None]) -> Delay:
    """`flash` turns a screen in the camera's view white, or black.

    Raises:
        OpaqueError: when no frames come, or they do not show the screen.
    """
    frames: list[tuple[float, Any]] = []
    ages: list[float] = []
    clock = PublishedClock(remote.node)

    def hear(message: Any) -> None:
        arrived, stamp = time.monotonic(), seconds(message.header.stamp)
        ages.append(clock.age(stamp) if stamp else 0.0)
        frames.append((arrived, grey_thumbnail(picture_of(message))))

    subscription = remote.node.create_subscription(
        feed.kind, feed.topic, hear, watching.newest(feed.reliable)
    )
    try:
        if not remote.within(watching.DISCOVERY, lambda: frames):
            raise feed.silent(remote.node)
        changes: list[float] = []
        for pause in flash_durations():
            flash(len(changes) % 2 == 0)
            changes.append(time.monotonic())
            remote.within(pause, lambda: False)
        remote.within(MAX_LATENCY / 2, lambda: False)
    finally:
        remote.node.destroy_subscription(subscription)
    lag = statistics.median(ages)
    constant = sum(abs(age - lag) < LAG_TOLERANCE for age in ages) >= _MOSTLY * len(ages)
    return Delay(estimate_latency(changes, frames), lag if constant else None)


def lag_to_accept(measured: Delay, max_delay: float) -> float:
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
