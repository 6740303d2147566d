"""Subscriptions that are read on demand, since callbacks at 1 kHz would saturate an executor."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


class Received(NamedTuple):
    """A message, and when it reached this process, in seconds on the steady clock."""

    message: Any
    arrival: float


def best_effort(depth: int) -> QoSProfile:
    """The QoS that keeps the newest `depth` messages, and matches any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class PolledSubscription:
    """A subscription that no executor serves. Any thread may take its messages at any time."""

    def __init__(self, node: Node, message_type: Any, topic: str, qos: QoSProfile) -> None:
        self._node = node
        self._subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=_NeverExecuted()
        )

    def take(self) -> list[Received]:
        """The messages that have come since the last call, oldest first."""
        return list(self.take_newest_first())[::-1]

    def take_newest_first(self) -> Iterator[Received]:
        """The same messages in reverse. Deserialising is slow, so it is done only on demand."""
        for serialized, received_at in reversed(self.take_serialized()):
            waited = max(0.0, time.time() - received_at * 1e-9)
            arrival = time.monotonic() - waited
            yield Received(deserialize(serialized, self._subscription.msg_type), arrival)

    def take_serialized(self) -> list[tuple[bytes, int]]:
        """The same messages in CDR, oldest first, each with its arrival in Unix nanoseconds."""
        subscription = self._subscription
        queued: list[tuple[bytes, int]] = []
        with subscription.handle:
            while len(queued) < subscription.qos_profile.depth:
                raw = subscription.handle.take_message(subscription.msg_type, True)
                if raw is None:
                    break
                serialized, info = raw
                # Some middlewares leave the timestamp at 0.
                queued.append((serialized, info["received_timestamp"] or time.time_ns()))
        return queued

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


def deserialize(serialized: bytes, message_type: Any) -> Any:
    """Deserialise a message, without turning a Ctrl-C meanwhile into a TypeError as rclpy does."""
    try:
        return deserialize_message(serialized, message_type)
    except TypeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        raise


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False
