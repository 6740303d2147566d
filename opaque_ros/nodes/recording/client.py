"""The trial node's side of recording: it asks for bags, and hears how the recorder is."""

import time
from contextlib import suppress

from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import JsonNode
from opaque_ros.study.session.recording import RecordingPolicy, RecordingRequest
from opaque_ros.study.store.database import StoreError

_START_TIMEOUT = 20.0
"""Seconds for which a game's start waits for a new bag, before it goes ahead without."""


class RecorderClient:
    def __init__(self, node: JsonNode, policy: RecordingPolicy) -> None:
        self._node = node
        self._policy = policy
        self._request = RecordingRequest()
        self._requested_at = 0.0
        self._status = messages.RecorderStatus()
        self._publish_request = node.publisher(messages.RECORDING)
        self._publish_request(self._request)  # It ends any bag of this node's last run.
        node.subscribe(messages.RECORDER_STATUS, lambda status: setattr(self, "_status", status))
        self.update()

    def update(self) -> None:
        """Follow a change of the session. Call it under the session's lock."""
        with suppress(StoreError):  # The trial pauses for that, and the next call tries again.
            request = self._policy.request()
            if request != self._request:
                self._request, self._requested_at = request, time.monotonic()
                self._publish_request(request)

    @property
    def is_starting(self) -> bool:
        """Whether a bag has just been asked for, and the recorder has yet to answer."""
        is_recent = time.monotonic() - self._requested_at < _START_TIMEOUT
        return is_recent and self._request.bag not in ("", self._status.bag)

    @property
    def problem(self) -> str:
        """What the operator must know, or ""."""
        topic = self._node.resolve_topic_name(messages.RECORDER_STATUS.name)
        return self._status.problem if self._node.count_publishers(topic) else "not running"
