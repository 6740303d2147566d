"""The recorder node: writes the bags that the trial node asks for. No other node waits for it."""

import functools
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.study.session.recording import RecordingRequest

_POLL_PERIOD = 0.05  # s
_FLUSH_PERIOD = 1.0  # s
_LAST_MESSAGES_WAIT = 0.5
"""Seconds for the frames and the state that end a session to follow the request to end it."""
_NICENESS = 5
_PRIVATE_UMASK = 0o077
_STORE_RESERVE = 200_000_000
"""Bytes that stay free on the store's disk: enough to finish a study, and to withdraw from it."""
_INDEX_RESERVE = 2_000_000
"""Bytes that stay free on any other disk, for the end of the bag."""


class RecorderNode(RigNode):
    def __init__(self) -> None:
        # Imported here so that `run_node` can name a missing extra.
        from opaque_ros.nodes.recording.bag_recording import BagRecording
        from opaque_ros.nodes.recording.writers import bag_writer_class

        super().__init__("recorder")
        rig = self.optional_rig()
        self._begin = functools.partial(BagRecording, self, rig, bag_writer_class())
        self._request = RecordingRequest()
        self._recording: BagRecording | None = None
        self._problem = ""
        self._next_flush = 0.0
        self._publish_status = self.publisher(messages.RECORDER_STATUS)
        self._publish_status(messages.RecorderStatus())
        self.subscribe(messages.RECORDING, self._on_request)
        self.create_steady_timer(_POLL_PERIOD, self._poll)
        os.umask(_PRIVATE_UMASK)
        os.nice(_NICENESS)

    def problem(self) -> str:
        return self._problem

    def close(self) -> None:
        self._finish()

    def _on_request(self, request: RecordingRequest) -> None:
        if request == self._request:
            return
        if self._recording:
            time.sleep(_LAST_MESSAGES_WAIT)
        self._finish()
        self._request = request
        if not request.bag:
            return
        self._problem = ""
        with self._ending_on_failure():
            self._check_room()
            self._recording = self._begin(request)
            self.get_logger().info(f"Recording to {self._recording.folder}")
            self._publish_status(messages.RecorderStatus(request.bag))

    def _poll(self) -> None:
        if self._recording is None:
            return
        with self._ending_on_failure():
            self._recording.take_messages()
            if time.monotonic() >= self._next_flush:
                self._next_flush = time.monotonic() + _FLUSH_PERIOD
                self._check_room()
                self._recording.flush()

    def _finish(self) -> None:
        if self._recording:
            with self._ending_on_failure():
                self._recording.take_messages()
                recording, self._recording = self._recording, None
                recording.close()

    def _check_room(self) -> None:
        check_room(Path(self._request.bag).parent, Path(self._request.store))

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        """Whatever goes wrong ends this bag and nothing else. The next bag is tried afresh."""
        try:
            yield
        except Exception as error:
            recording, self._recording = self._recording, None
            if recording:
                with suppress(Exception):
                    recording.close()
            cause = getattr(error, "strerror", None) or error
            self._problem = f"The recording has ended: {cause}. The session goes on without it."
            self._publish_status(messages.RecorderStatus(self._request.bag, self._problem))
            self.get_logger().error(self._problem)


def check_room(folder: Path, store: Path) -> None:
    """Raise `OSError` unless a bag in `folder` may grow."""
    shares_disk = folder.stat().st_dev == store.parent.stat().st_dev
    free = shutil.disk_usage(folder).free
    if free < (_STORE_RESERVE if shares_disk else _INDEX_RESERVE):
        raise OSError(f"its disk is nearly full, with {free / 1e6:.0f} MB left")


def main() -> int:
    return run_node(RecorderNode)


if __name__ == "__main__":
    sys.exit(main())
