"""What a bag holds beside the rig's own topics, so that a replay needs no other file.

The names and the JSON keys are a stored format. docs/reference/ros-interface.md lists them.
"""

import json
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.io.records import from_json, to_json, to_plain
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.trial.history import TimedEvent

VERSION = 1

CAMERA = "/camera/image_raw/compressed"
"""Named as a camera's driver would, so that `ros2 bag play` feeds a perception node."""
EVENTS = "/trial/events"
"""Each of the trial's stored events, as the JSON of a `TimedEvent`."""
INFO = "/recording/info"
"""The JSON of one `RecordingInfo`, before every other message."""


@dataclass(frozen=True)
class RecordingInfo:
    """The version of this format and, if frames are kept, the camera's calibration."""

    version: int
    calibration: Calibration | None = None


def info_json(calibration: Calibration | None) -> str:
    return to_json(RecordingInfo(VERSION, calibration))


def read_info(text: str, source: str) -> RecordingInfo:
    """Raises `InputError`, first of all for another version, which may have other keys."""
    version = from_json(dict[str, object], text, source).get("version")
    if version != VERSION:
        raise InputError(
            f"{source}: this program reads recordings of version {VERSION}, "
            f"found {json.dumps(version)}"
        )
    return from_json(RecordingInfo, text, source)


def event_json(timed: TimedEvent) -> str:
    return json.dumps({"time": timed.time, "event": to_plain(timed.event, tagged=True)})
