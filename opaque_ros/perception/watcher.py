"""Watches a tower over time, and vouches for it only while it is steady and nothing is at it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception._falls import Falls
from opaque_ros.perception._pixels import Array, Box, Image, size_of
from opaque_ros.perception._scene import Change, Scene, is_dark
from opaque_ros.perception.calibration import Calibration
from opaque_ros.perception.reader import CAMERA_MOVED, TOO_DARK, Reading, TowerReader, resized
from opaque_ros.perception.sight import Sight, View

STEADY_SECONDS = 0.3
FROZEN_SECONDS = 1.0
_RESTLESS_SECONDS = 2.0
_REREAD_SECONDS = 0.25
_STIR = 16
_LONGEST_GAP = 1.0
_FROZEN_STAMPS = 30


@dataclass
class _Spell:
    """A stretch of frames that all read alike."""

    reading: Reading
    since: float


class TowerWatcher:
    """Turns a fixed camera's frames into `Sight`s. Time comes only from their stamps.

    Args:
        live: False for a recording, whose compression repeats still frames exactly; none is then called frozen.

    Attributes:
        reading: the last frame's own reading, for drawing. Only a `Sight` is to be acted on.
    """

    def __init__(self, calibration: Calibration, *, live: bool = True) -> None:
        self.reading = Reading()
        self._calibration, self._live = calibration, live
        self._reader, self._scene = TowerReader(calibration), Scene(calibration)
        self._zone = self._scene.region([calibration.person_zone] if calibration.person_zone else [])
        self._person_near = False
        self._vouched: tuple[str, ...] | None = None
        self._stamp: float | None = None
        self._same_stamps = 0
        self._sample: Array = np.empty(0)
        self._sample_since, self._shaken_since = 0.0, math.inf
        self._last_read: _Spell | None = None
        self._last_strip: Image = np.empty(0)
        self._spell: _Spell | None = None
        self._restless_since: float | None = None
        self._falls = Falls(self._reader.spares(), calibration.stand.block_width)

    def see(self, image: Image, stamp: float) -> Sight:
        """Take the next BGR frame, stamped in seconds.

        Raises:
            InputError: when `image` is not a BGR picture.
        """
        size = size_of(image)
        elapsed = self._advance(stamp)
        self.reading = Reading()
        if size != self._calibration.size:
            return self._interrupted(View.RESIZED, resized(size, self._calibration), stamp)
        if is_dark(image):
            return self._interrupted(View.DARK, TOO_DARK, stamp)
        if self._is_frozen(image, stamp):
            return self._interrupted(View.FROZEN, "The camera keeps sending the same frame.", stamp)

        scene = self._scene
        change = scene.compare(image)
        if scene.has_moved(change):
            self._person_near = scene.holds_something(change, self._zone)
            self._shaken_since = min(self._shaken_since, stamp)
            if stamp - self._shaken_since < STEADY_SECONDS - 1e-6:
                return self._interrupted(View.MOVING, "Waiting for the picture to be still.", stamp)
            return self._interrupted(View.BUMPED, CAMERA_MOVED, stamp)
        self._shaken_since = math.inf
        reading = self.reading = self._read(image, change, stamp)
        tower, around = self._regions(reading)
        scene.forget_departed(change, around | self._zone, tower)
        self._person_near = scene.holds_something(change, self._zone)
        if scene.holds_something(change, around):
            scene.learn(change, tower, elapsed, settled=False)
            self._falls.touch()
            return self._interrupted(View.BLOCKED, "A hand, a sleeve or the gripper is at the tower.", stamp)
        view, reason = self._judge(reading, stamp)
        scene.learn(change, tower, elapsed, settled=view is View.CLEAR)
        if view is View.CLEAR:
            self._vouched = reading.blocks
            return Sight(view, reading.blocks, "", self._person_near, reading.lean, stamp)
        return Sight(view, (), reason, self._person_near, stamp=stamp)

    def _read(self, image: Image, change: Change, stamp: float) -> Reading:
        """The frame's reading. It is kept for a moment while nothing stirs in line with the tower."""
        stand = self._calibration.stand
        sides = (stand.foot[0] + side * stand.block_width for side in (-4, 4))
        left, right = (max(0, round(x * change.frame.shape[1] / image.shape[1])) for x in sides)
        strip, last = change.frame[:, left:right], self._last_read
        fresh = last is not None and 0 <= stamp - last.since < _REREAD_SECONDS
        if last and fresh and cv2.norm(strip, self._last_strip, cv2.NORM_INF) < _STIR:
            return last.reading
        reading = self._reader.read_in_place(image, 1 / change.gain, change.background)
        self._last_read, self._last_strip = _Spell(reading, stamp), strip
        return reading

    def _advance(self, stamp: float) -> float:
        """The seconds since the last frame. What was steady before a gap, or before the clock went back, is not now."""
        elapsed = 0.0 if self._stamp is None else stamp - self._stamp
        self._same_stamps = self._same_stamps + 1 if stamp == self._stamp else 0
        self._stamp = stamp
        if not 0 <= elapsed <= _LONGEST_GAP:
            self._spell, self._restless_since, self._sample_since = None, None, min(self._sample_since, stamp)
            return 0.0
        return elapsed

    def _is_frozen(self, image: Image, stamp: float) -> bool:
        sample = image[:: max(1, len(image) // 60)]
        if not np.array_equal(sample, self._sample):
            self._sample, self._sample_since = sample.copy(), stamp
        return self._same_stamps >= _FROZEN_STAMPS or (self._live and stamp - self._sample_since >= FROZEN_SECONDS)

    def _interrupted(self, view: View, reason: str, stamp: float) -> Sight:
        self._spell = self._restless_since = None
        return Sight(view, (), reason, self._person_near, stamp=stamp)

    def _regions(self, reading: Reading) -> tuple[Array, Array]:
        """Masks of the blocks, and of the space round the tower in which anything else is touching it or about to."""
        stand, scene = self._calibration.stand, self._scene
        (x, y), width = stand.foot, stand.block_width
        boxes = list(reading.boxes) or [_box(x, y, width, width)]
        top = boxes[-1]
        # What spoils a reading from above is usually a block on its way down, with the hand higher still.
        headroom = (0.3 if reading.sure else 5.5) * width
        reach = scene.region([*boxes, _box((top[0] + top[2]) / 2, top[1], width, headroom)], 0.8)
        reach &= ~scene.region([_box(x, y + 9 * width, 9 * width, 9 * width)])
        # A sleeve of a block's colour joins that block's patch, so a box that is too wide is not all block.
        blocks = [box for box in reading.boxes if reading.sure or box[2] - box[0] < 2 * width]
        # A gloved finger may have a block's colour too. A loose block is on the table, or clear of the tower.
        tower = scene.region(blocks, 0.22)
        blocks += [box for box in reading.loose if box[3] > y - 0.5 * width or not (scene.region([box]) & tower).any()]
        covered = scene.region(blocks, 0.22)
        return covered, reach & ~covered

    def _judge(self, reading: Reading, stamp: float) -> tuple[View, str]:
        if self._spell is None or not self._reads_alike(self._spell.reading, reading):
            self._spell = _Spell(reading, stamp)
        if stamp - self._spell.since < STEADY_SECONDS - 1e-6:
            self._restless_since = stamp if self._restless_since is None else self._restless_since
            if stamp - self._restless_since < _RESTLESS_SECONDS:
                return View.MOVING, "Waiting for the tower to be still."
            return View.UNSURE, self._spell.reading.reason or "The tower does not read the same from frame to frame."
        self._restless_since = None
        if self._falls.has_fallen(reading):
            return View.FALLEN, "The tower has fallen. Clear away the blocks that lie beside it."
        if not reading.sure:
            return View.UNSURE, reading.reason
        # Fingers can be invisible against what is behind them, so a new block also waits for the person to go.
        if self._person_near and self._vouched is not None and len(reading.blocks) > len(self._vouched):
            return View.BLOCKED, "A hand may still be holding the top block."
        return View.CLEAR, ""

    def _reads_alike(self, first: Reading, second: Reading) -> bool:
        if (first.sure, first.blocks) != (second.sure, second.blocks):
            return False
        if not (first.sure and first.blocks):
            return True
        ends = np.subtract([first.boxes[0], first.boxes[-1]], [second.boxes[0], second.boxes[-1]])
        moves = np.abs([*(ends[:, 0] + ends[:, 2]) / 2, ends[0, 3], ends[1, 1]])
        return bool(moves.max() <= 1 + 0.1 * self._calibration.stand.block_width)


def _box(x: float, bottom: float, width: float, height: float) -> Box:
    return round(x - width / 2), round(bottom - height), round(x + width / 2), round(bottom)
