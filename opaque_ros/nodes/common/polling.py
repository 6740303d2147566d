"""Topics that are read when they are needed.

A 1 kHz stream would otherwise take a Python executor's whole time.
"""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


class Received(NamedTuple):
    """A message, and when it reached this process on the steady clock."""

    message: Any
    received: float


class _NeverRun(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class PolledSubscription:
    """A subscription that no executor serves.

    Any thread may take from it, so it waits for no callback.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile | int = 1) -> None:
        """A number for `qos` is how many of the newest messages to keep, best-effort."""
        profile = (
            QoSProfile(depth=qos, reliability=ReliabilityPolicy.BEST_EFFORT)
            if isinstance(qos, int)
            else qos
        )
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, profile, callback_group=_NeverRun()
        )

    def take(self) -> list[Received]:
        """What has come since the last call, oldest first."""
        return list(self.newest_first())[::-1]

    def newest_first(self) -> Iterator[Received]:
        """The same in reverse.

        Decoding is what takes the time, and a message that is not asked for is not decoded.
        """
        subscription = self._subscription
        waiting: list[tuple[bytes, dict[str, int]]] = []
        with subscription.handle:
            while len(waiting) < subscription.qos_profile.depth:
                if (found := subscription.handle.take_message(subscription.msg_type, True)) is None:
                    break
                waiting.append(found)
        for encoded, details in reversed(waiting):
            arrival = details["received_timestamp"] * 1e-9  # Some middlewares leave it at 0.
            waited = max(0.0, time.time() - arrival) if arrival else 0.0
            received = time.monotonic() - waited
            yield Received(_decoded(encoded, subscription.msg_type), received)


def _decoded(encoded: bytes, kind: Any) -> Any:
    """rclpy turns a Ctrl-C that comes while it decodes into a TypeError."""
    try:
        return deserialize_message(encoded, kind)
    except TypeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        raise
