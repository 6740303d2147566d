"""Watches a tower over time, and vouches for it only while it is steady and nothing is at it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception._clock import Clock
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.flicker import Rolling, without_bands
from opaque_ros.perception.colour import amplified
from opaque_ros.perception.images import Array, BgrImage, Box, size_of
from opaque_ros.perception.reader import (
    CAMERA_MOVED,
    TOO_DARK,
    Reading,
    Reason,
    TowerReader,
    resized,
)
from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.perception.tracking.background import BackgroundModel, Change, is_dark
from opaque_ros.perception.tracking.falls import Falls
from opaque_ros.perception.tracking.held_block import HeldBlockDetector

STEADY_SECONDS = 0.3
FROZEN_SECONDS = 1.0
_RESTLESS_SECONDS = 2.0
"""How long readings may keep changing before that is a doubt in itself."""
_REREAD_SECONDS, _IDLE_REREAD_SECONDS = 0.25, 2.0
"""How long a reading is kept while nothing stirs: so that two must agree before one is vouched for,
and otherwise.
"""
_STIR = 16
"""The change in grey levels, anywhere in line with the tower, that calls for a new reading."""
_LIFELESS_SECONDS = 3.0
"""How long a thing at the tower must keep quite still, with nobody near, to be no longer called a
hand.
"""
_FLICKER_SECONDS = 0.2
"""How long bands must roll to be named: sooner than a moved camera would be."""
_FROZEN_ROWS = 60
"""How many rows of a frame are compared with the last one's."""
_ROUNDING = 1e-6

# Lengths are in block widths.
_IN_LINE = 1.5
"""How far to each side of the tower a change calls for a new reading at once."""
_SWAY = 0.1
"""How far an end of a steady tower may move, beyond one pixel."""
_TOUCHING = 0.8
"""Anything this near to the tower is at it."""
_HEADROOM, _HEADROOM_IN_DOUBT = 0.3, 5.5
"""How much higher that reaches.

What spoils a reading is usually a block on its way down, with the hand above it.
"""
_BLUR = 0.22
"""How far a block's colour spreads in the thumbnail."""
_WIDEST_BLOCK, _ON_THE_TABLE = 2.0, 0.5
"""A patch wider than this is not all block.

One that ends lower than that above the foot is on the table.
"""
_TOWER_REACH = 0.8
"""How far to each side of its axis a tower reaches, with its blocks turned or a little off."""


@dataclass
class _Spell:
    """A stretch of frames that all read alike."""

    reading: Reading
    since: float


class TowerWatcher:
    """Turns a fixed camera's frames into `Sight`s.

    Time comes from their stamps, or where those crawl or jump, from their number.

    Args:
        live: False for a recording, whose compression repeats still frames exactly; none is then
        called frozen.

    Attributes:
        reading: the last frame's own reading, for drawing. Only a `Sight` is to be acted on.
    """

    def __init__(self, calibration: Calibration, *, live: bool = True) -> None:
        self.reading = Reading()
        self._calibration, self._live = calibration, live
        self._reader, self._scene = TowerReader(calibration), BackgroundModel(calibration)
        self._zone = self._scene.region(
            [calibration.person_zone] if calibration.person_zone else []
        )
        self._person_near = False
        self._vouched: Reading | None = None
        self._clock, self._view = Clock(), View.MOVING
        self._sample: Array = np.empty(0)
        self._sample_since, self._shaken_since = 0.0, math.inf
        self._last_read: _Spell | None = None
        self._last_strip: BgrImage = np.empty(0)
        self._stirred = 0.0
        self._rolling = Rolling()
        self._spell: _Spell | None = None
        self._restless_since: float | None = None
        self._finder = HeldBlockDetector(calibration)
        self._held: HeldBlock | None = None
        self._falls = Falls(self._reader.spares(), calibration.stand.block_width)

    def see(self, image: BgrImage, stamp: float) -> Sight:
        """Take the next BGR frame, stamped in seconds.

        Raises:
            InputError: when `image` is not a BGR picture.
        """
        size = size_of(image)
        self._clock.advance(stamp)
        if self._clock.broken:
            self._spell = self._restless_since = self._last_read = None
        self.reading, self._held = Reading(), None
        self._view, reason = self._camera_fault(image, size) or self._watch(image)
        if self._view is not View.CLEAR:
            return Sight(self._view, (), reason, self._person_near, stamp=stamp, held=self._held)
        self._vouched = self.reading
        return Sight(
            View.CLEAR, self.reading.blocks, "", self._person_near, self.reading.lean, stamp
        )

    @property
    def advice(self) -> str:
        """What to change in the room, if the latest sight was `UNSURE` for a known cause."""
        cause = self.reading.cause
        return cause.advice if cause and self._view is View.UNSURE else ""

    def _camera_fault(self, image: BgrImage, size: tuple[int, int]) -> tuple[View, str] | None:
        if size != self._calibration.size:
            return self._interrupted(View.RESIZED, resized(size, self._calibration))
        if is_dark(image):
            return self._interrupted(View.DARK, TOO_DARK)
        sample = image[:: max(1, len(image) // _FROZEN_ROWS)]
        if not np.array_equal(sample, self._sample):
            self._sample, self._sample_since = sample.copy(), self._clock.now
        if self._clock.stopped:
            return self._interrupted(View.FROZEN, "The camera's stamps have stopped.")
        if self._live and self._lasted(self._sample_since, FROZEN_SECONDS):
            stamps = "" if self._clock.believed else ", and its stamps crawl or jump"
            return self._interrupted(
                View.FROZEN, f"The camera keeps sending the same frame{stamps}."
            )
        return None

    def _watch(self, image: BgrImage) -> tuple[View, str]:
        scene, change = self._scene, self._scene.compare(image)
        if fault := self._scene_fault(change):
            self._person_near = scene.holds_something(change, self._zone)
            return self._interrupted(*fault)
        # It is read with a person near too, so that a new block is steady by the time that they
        # have gone.
        reading = self.reading = self._read(image, change)
        tower, around = self._regions(reading)
        scene.forget_departed(change, around | self._zone, tower)
        self._person_near = scene.holds_something(change, self._zone)
        if scene.holds_something(change, around):
            self._falls.touch()
            view, reason = self._interrupted(View.BLOCKED, self._obstruction())
        else:
            view, reason = self._judge(reading)
        if view is not View.CLEAR and self._vouched and self._vouched.boxes:
            self._held = self._finder.find(
                image, 1 / change.gain, tower_top=self._vouched.boxes[-1][1]
            )
        scene.learn(change, tower, self._clock.step, settled=view is View.CLEAR)
        return view, reason

    def _obstruction(self) -> str:
        if self._person_near or not self._lasted(self._stirred, _LIFELESS_SECONDS):
            return "A hand, a sleeve or the gripper is at the tower."
        return (
            "Something stays at the tower that the calibration does not show. "
            "Take it away, or calibrate again with a picture of the empty place."
        )

    def _scene_fault(self, change: Change) -> tuple[View, str] | None:
        """Why the background does not match, if it does not."""
        now, moved = self._clock.now, self._scene.has_moved(change)
        self._shaken_since = min(self._shaken_since, now) if moved else math.inf
        rolled = self._rolling.follow(change.frame, now, suspect=moved or change.bands is not None)
        if rolled >= _FLICKER_SECONDS - _ROUNDING:
            return View.DARK, Reason.FLICKER.words()
        if not moved:
            return None
        if self._lasted(self._shaken_since, STEADY_SECONDS):
            return View.BUMPED, CAMERA_MOVED
        return View.MOVING, "Waiting for the picture to be still."

    def _read(self, image: BgrImage, change: Change) -> Reading:
        """The frame's reading.

        It is kept for a moment while nothing stirs in line with the tower.
        """
        stand = self._calibration.stand
        sides = (stand.foot[0] + side * stand.block_width for side in (-_IN_LINE, _IN_LINE))
        left, right = (max(0, round(x * change.frame.shape[1] / image.shape[1])) for x in sides)
        strip, last = amplified(change.frame[:, left:right], 1 / change.gain), self._last_read
        keep = _IDLE_REREAD_SECONDS if self._view in (View.CLEAR, View.BLOCKED) else _REREAD_SECONDS
        if not last or cv2.norm(strip, self._last_strip, cv2.NORM_INF) >= _STIR:
            self._stirred = self._clock.now
        elif not self._lasted(last.since, keep):
            return last.reading
        if change.bands is not None:
            image = without_bands(image, change.bands)
        reading = self._reader.read_in_place(
            image, 1 / change.gain, change.background, self._vouched
        )
        self._last_read, self._last_strip = _Spell(reading, self._clock.now), strip
        return reading

    def _lasted(self, since: float, seconds: float) -> bool:
        return self._clock.now - since >= seconds - _ROUNDING

    def _interrupted(self, view: View, reason: str) -> tuple[View, str]:
        self._spell = self._restless_since = None
        return view, reason

    def _regions(self, reading: Reading) -> tuple[Array, Array]:
        """Masks of the blocks, and of the space round the tower in which anything else is touching
        it or about to.
        """
        stand, scene = self._calibration.stand, self._scene
        (x, y), width = stand.foot, stand.block_width
        boxes = list(reading.boxes) or [_box(x, y, width, width)]
        top = boxes[-1]
        headroom = (_HEADROOM if reading.sure else _HEADROOM_IN_DOUBT) * width
        reach = scene.region(
            [*boxes, _box((top[0] + top[2]) / 2, top[1], width, headroom)], _TOUCHING
        )
        reach &= ~scene.region([(0, round(y), *self._calibration.size)])
        # A sleeve of a block's colour joins that block's patch, and so does a thing behind the
        # tower. Of a box that is too wide, only the part in line with the tower is block. The rest
        # is a hand if the background lacks it.
        blocks = [
            box if reading.sure or box[2] - box[0] < _WIDEST_BLOCK * width else self._in_line(box)
            for box in reading.boxes
        ]
        if not reading.sure:
            blocks += [box for box in reading.loose if self._in_line(box) == box]
        # A gloved finger may have a block's colour too. A loose block is on the table, or clear of
        # the tower.
        tower = scene.region(blocks, _BLUR)
        table = y - _ON_THE_TABLE * width
        blocks += [
            box
            for box in reading.loose
            if box[3] > table or not (scene.region([box]) & tower).any()
        ]
        covered = scene.region(blocks, _BLUR)
        return covered, reach & ~covered

    def _in_line(self, box: Box) -> Box:
        """The part of `box` that a tower on its place could fill."""
        stand = self._calibration.stand
        axis = stand.foot[0] + stand.slant * (stand.foot[1] - (box[1] + box[3]) / 2)
        reach = _TOWER_REACH * stand.block_width
        left, right = np.clip([round(axis - reach), round(axis + reach)], box[0], box[2]).tolist()
        return left, box[1], right, box[3]

    def _judge(self, reading: Reading) -> tuple[View, str]:
        if self._spell is None or not self._reads_alike(self._spell.reading, reading):
            self._spell = _Spell(reading, self._clock.now)
        if not self._lasted(self._spell.since, STEADY_SECONDS):
            self._restless_since = (
                self._clock.now if self._restless_since is None else self._restless_since
            )
            if not self._lasted(self._restless_since, _RESTLESS_SECONDS):
                return View.MOVING, "Waiting for the tower to be still."
            return (
                View.UNSURE,
                self._spell.reading.reason
                or "The tower does not read the same from frame to frame.",
            )
        self._restless_since = None
        if self._falls.has_fallen(reading):
            return View.FALLEN, "The tower has fallen. Clear away the blocks that lie beside it."
        if not reading.sure:
            return View.UNSURE, reading.reason
        # Fingers can be invisible against what is behind them, so a new block also waits for the
        # person to go.
        if (
            self._person_near
            and self._vouched is not None
            and len(reading.blocks) > len(self._vouched.blocks)
        ):
            return View.BLOCKED, "A hand may still be holding the top block."
        return View.CLEAR, ""

    def _reads_alike(self, first: Reading, second: Reading) -> bool:
        if (first.sure, first.blocks) != (second.sure, second.blocks):
            return False
        if not (first.sure and first.blocks):
            return True
        ends = np.subtract([first.boxes[0], first.boxes[-1]], [second.boxes[0], second.boxes[-1]])
        moves = np.abs([*(ends[:, 0] + ends[:, 2]) / 2, ends[0, 3], ends[1, 1]])
        return bool(moves.max() <= 1 + _SWAY * self._calibration.stand.block_width)


def _box(x: float, bottom: float, width: float, height: float) -> Box:
    return round(x - width / 2), round(bottom - height), round(x + width / 2), round(bottom)
