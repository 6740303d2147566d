"""The preflight's checks of the camera.

Each returns what it found, or raises an `OpaqueError` with the remedy.
"""

import statistics
from functools import cached_property
from pathlib import Path

import numpy as np

from opaque_ros.errors import OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.nodes.clients.preflight.findings import CheckWarning
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.sampling import Sample, listen, rate_of
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.common.images import CameraTopic, read_image
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.calibration.fitting import calibration_warnings
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.calibration.review import misnamed_blocks
from opaque_ros.perception.camera.image_files import save_image
from opaque_ros.perception.camera.timestamps import (
    LAG_TOLERANCE,
    MAX_TIMESTAMP_LAG,
    TimestampMonitor,
)
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.checks import check_calibration
from opaque_ros.rig.rig_file import Rig

_LISTENING = 2.5
_MIN_FRAME_RATE = 5.0
_SUSPECT_LAG = 2 * LAG_TOLERANCE
"""The seconds from which a constant lag leaves too little room for a busy moment."""


class CameraChecks:
    def __init__(
        self, client: RigClient, rig: Rig, games: dict[Path, TowerGame], feed: CameraTopic
    ) -> None:
        self._remote, self._rig, self._games, self._feed = client, rig, games, feed

    def save_frame(self, path: Path) -> bool:
        """Write the camera's latest picture, and say whether there was one."""
        if self.frames:
            save_image(read_image(self.frames[-1].message), path)
        return bool(self.frames)

    def colours(self) -> str:
        calibration = self._calibration
        for path, game in self._games.items():
            try:
                check_calibration(game, path, calibration.names, self._rig.calibration)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Calibrate again, with every block") from None
        if warnings := calibration_warnings(calibration):
            # A name that was kept on purpose does not stop the blocks from being told apart.
            misnamed = misnamed_blocks(calibration)
            raise (CheckWarning if len(warnings) == len(misnamed) else OpaqueError)(
                " ".join(warnings)
            )
        return f"{', '.join(calibration.names)} can be told apart"

    def fresh_frames(self) -> str:
        frames, topic = self.frames, self._remote.node.resolve_topic_name(self._feed.topic)
        if not frames:
            raise self._feed.silent(self._remote.node)
        read_image(frames[-1].message)
        rate = rate_of(frames)
        if rate < _MIN_FRAME_RATE or _longest_gap(frames) > self._rig.limits.camera_silence:
            raise OpaqueError(
                f"{rate:.1f} a second come on {topic}, with gaps of {_longest_gap(frames):.1f} s: "
                "too few to see a hand in time. Lower the resolution, or use --reliable or "
                "--compressed, and launch with the same"
            )
        return f"{rate:.0f} a second on {topic}"

    def stamps(self) -> str:
        """As the perception node will judge them beside an arm."""
        limits = self._rig.limits
        if not self.frames:
            raise OpaqueError(
                "nothing comes from the camera, so its clock cannot be read. Start its driver"
            )
        stamped = [each for each in self.frames if to_seconds(each.message.header.stamp)]
        if not stamped:
            return "the camera has no stamps"
        freshness, age = (
            TimestampMonitor(limits.camera_delay, limits.camera_lag),
            statistics.median(h.age for h in stamped),
        )
        faults = [
            freshness.fault(to_seconds(each.message.header.stamp), each.age, each.received)
            for each in stamped
        ]
        late, constant = (
            sum(map(bool, faults)) > len(faults) / 2,
            freshness.is_steady and not limits.camera_lag,
        )
        if constant and _SUSPECT_LAG < age < MAX_TIMESTAMP_LAG + limits.camera_delay:
            raise (OpaqueError if late else CheckWarning)(
                f"the camera's stamps lag by a constant {age:.2f} s. usb_cam 0.8 adds up to 1 s by "
                "itself, and stamps cannot tell that from real delay. Measure it with "
                "--measure-delay, and accept it with --accept-lag"
            )
        if late:
            raise OpaqueError(
                f"{next(filter(None, reversed(faults)))} Start its driver without use_sim_time, and"
                " synchronise the hosts with chrony"
            )
        accepted = ", as accepted" if limits.camera_lag else ""
        return f"the camera's stamps are {1000 * abs(age):.0f} ms off{accepted}"

    def view(self) -> str:
        if self._calibration.person_zone is None:
            raise OpaqueError(
                "no person zone is set, so a hand could not stop the arm. Calibrate with "
                "--person-zone"
            )
        if not self.frames:
            raise OpaqueError("there are no frames to read. Put the frames right first")
        watcher = TowerWatcher(self._calibration)
        for frame in self.frames:
            picture = read_image(frame.message)
            sight = watcher.see(picture, frame.received)
        if sight.person_near:
            raise OpaqueError(
                "something is in the person zone, and would keep the arm from moving. Clear it"
            )
        if sight.view is View.UNSURE and (
            cause := TowerReader(self._calibration).read(picture).cause
        ):
            raise OpaqueError(f"{sight.reason} {cause.advice}".strip())
        if sight.view is not View.CLEAR:
            raise OpaqueError(f"{sight.reason} Put that right, or calibrate again")
        return f"the camera sees {', '.join(sight.blocks) or 'no block'} at the tower's place"

    @cached_property
    def _calibration(self) -> Calibration:
        try:
            return load_calibration(self._rig.calibration)
        except OpaqueError as error:
            raise OpaqueError(f"{error}. Make it with `opaque calibrate`") from None

    @cached_property
    def frames(self) -> list[Sample]:
        return listen(
            self._remote, self._feed.kind, self._feed.topic, _LISTENING, self._feed.reliable
        )


def _longest_gap(heard: list[Sample]) -> float:
    """Including the silence after the last frame."""
    return float(
        np.diff([*(each.received for each in heard), heard[0].received + _LISTENING]).max()
    )
