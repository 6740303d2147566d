"""The preflight's checks of the camera. Each returns what it found, or raises an `OpaqueError` with the remedy."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.errors import OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.clients.watching import Heard, listen, rate_of
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.perception.calibration import Calibration, load_calibration
from opaque_ros.perception.frames import decode_compressed, decode_image, save_picture
from opaque_ros.perception.learning import warnings_about
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig import Rig
from opaque_ros.rig.fit import check_seen

_LISTENING = 2.5
_MIN_FRAME_RATE = 5.0


@dataclass(frozen=True)
class Feed:
    """How the perception node will subscribe to the camera."""

    image: str
    compressed: bool
    reliable: bool

    @property
    def topic(self) -> str:
        return f"{self.image}/compressed" if self.compressed else self.image


class CameraChecks:
    def __init__(self, remote: Remote, rig: Rig, games: dict[Path, TowerGame], feed: Feed) -> None:
        self._remote, self._rig, self._games, self._feed = remote, rig, games, feed

    def save_frame(self, path: Path) -> bool:
        """Write the camera's latest picture, and say whether there was one."""
        if self.frames:
            save_picture(self._decode(self.frames[-1].message), path)
        return bool(self.frames)

    def _decode(self, image: Any) -> Any:
        if self._feed.compressed:
            return decode_compressed(image.data)
        return decode_image(image.data, image.encoding, image.width, image.height, image.step)

    def colours(self) -> str:
        calibration = self._calibration
        for path, game in self._games.items():
            try:
                check_seen(game, path, calibration.names, self._rig.calibration)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Calibrate again, with every block") from None
        if warnings := warnings_about(calibration):
            raise OpaqueError(" ".join(warnings))
        return f"{', '.join(calibration.names)} can be told apart"

    def fresh_frames(self) -> str:
        frames, topic = self.frames, self._remote.node.resolve_topic_name(self._feed.topic)
        if not frames:
            raise OpaqueError(f"none come on {topic}. Start the camera's driver, or name its topic with --image")
        rate = rate_of(frames)
        if rate < _MIN_FRAME_RATE or _longest_gap(frames) > self._rig.limits.camera_silence:
            raise OpaqueError(
                f"{rate:.1f} a second come on {topic}, with gaps of {_longest_gap(frames):.1f} s: too few to see a "
                "hand in time. Lower the resolution, or use --reliable or --compressed, and launch with the same"
            )
        return f"{rate:.0f} a second on {topic}"

    def view(self) -> str:
        if self._calibration.person_zone is None:
            raise OpaqueError("no person zone is set, so a hand could not stop the arm. Calibrate with --person-zone")
        if not self.frames:
            raise OpaqueError("there are no frames to read. Put the frames right first")
        watcher = TowerWatcher(self._calibration)
        for frame in self.frames:
            sight = watcher.see(self._decode(frame.message), seconds(frame.message.header.stamp) or frame.received)
        if sight.person_near:
            raise OpaqueError("something is in the person zone, and would keep the arm from moving. Clear it")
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
    def frames(self) -> list[Heard]:
        kind = CompressedImage if self._feed.compressed else Image
        return listen(self._remote, kind, self._feed.topic, _LISTENING, self._feed.reliable)


def _longest_gap(heard: list[Heard]) -> float:
    """Including the silence after the last frame."""
    return float(np.diff([*(each.received for each in heard), heard[0].received + _LISTENING]).max())
