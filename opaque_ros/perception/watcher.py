"""Watches a tower over time, and confirms it only while it is steady and nothing is at it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.flicker import ResidualFlicker, remove_flicker
from opaque_ros.perception.camera.timestamps import FrameClock
from opaque_ros.perception.images import Array, BgrImage, Box, apply_gain, image_size, is_dark
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.reading.result import Reading, Reason
from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.perception.tracking.background import BackgroundModel, Foreground
from opaque_ros.perception.tracking.falls import FallDetector
from opaque_ros.perception.tracking.held_block import HeldBlockDetector

__all__ = ["TowerWatcher"]

STEADY_SECONDS = 0.3  # for which readings must agree before the tower is confirmed
TIME_EPSILON = 1e-6  # seconds, for rounding error in timestamps

_FROZEN_SECONDS = 1.0
_UNSTEADY_SECONDS = 2.0  # readings that keep changing for this long are unsure
_FLICKER_SECONDS = 0.2  # under `STEADY_SECONDS`, so that flicker is never blamed on a bump
_INANIMATE_SECONDS = 3.0  # an object this still, with nobody near, is no longer called a hand
_CACHE_SECONDS = 0.25  # under `STEADY_SECONDS`, so that two separate readings must agree
_IDLE_CACHE_SECONDS = 2.0  # while no tower is waiting to be confirmed
_MOTION_LEVELS = 16  # a change of this many grey levels near the tower calls for a new reading
_FROZEN_SAMPLE_ROWS = 60

# Lengths are in block widths.
_MOTION_RADIUS = 1.5  # to each side of the tower's axis
_MAX_SWAY = 0.1  # of either end of a steady tower, beyond one pixel
_CLEARANCE = 0.8  # anything this close to the tower is at it
_HEADROOM = 0.3  # added to that above the tower
_HEADROOM_WHEN_UNSURE = 5.5  # the usual cause is a block on its way down, with the hand above it
_COLOUR_BLEED = 0.22  # how far a block's colour spreads in the thumbnail
_MAX_BLOCK_WIDTH = 2.0  # a wider blob is not all block
_TOWER_RADIUS = 0.8  # with its blocks turned or a little off centre
_ON_TABLE_HEIGHT = 0.5  # a blob that ends below this is on the table


class _Status(NamedTuple):
    view: View
    reason: str = ""


class _TimedReading(NamedTuple):
    reading: Reading
    since: float


class TowerWatcher:
    """Turns the frames of a fixed camera into `Sight`s.

    Time comes from the frames' timestamps. Where those crawl or jump, a frame counts as 1/60 s.

    Args:
        calibration: of this camera, from `load_calibration`.
        live: False for a recording. Compression repeats still frames exactly, so a recording is
            never reported as frozen.

    Attributes:
        reading: the latest frame's unconfirmed reading, for drawing. Act only on a `Sight`.
    """

    def __init__(self, calibration: Calibration, *, live: bool = True) -> None:
        self.reading = Reading()
        self._calibration = calibration
        self._stand = calibration.stand
        self._live = live

        self._clock = FrameClock()
        self._reader = TowerReader(calibration)
        self._background = BackgroundModel(calibration)
        self._flicker = ResidualFlicker()
        self._falls = FallDetector(self._reader.spare_blocks(), self._stand.block_width)
        self._held_blocks = HeldBlockDetector(calibration)
        zones = [calibration.person_zone] if calibration.person_zone else []
        self._person_zone = self._background.mask_of(zones)

        self._view = View.MOVING
        self._person_near = False
        self._held: HeldBlock | None = None
        self._confirmed: Reading | None = None
        self._candidate: _TimedReading | None = None
        self._unsteady_since = math.inf
        self._camera_moved_since = math.inf
        self._frame_sample: Array = np.empty(0)
        self._frame_changed_at = 0.0
        self._cached: _TimedReading | None = None
        self._cached_strip: BgrImage = np.empty(0)
        self._last_motion_at = 0.0

    def __repr__(self) -> str:
        return f"<TowerWatcher of {', '.join(self._calibration.names)}: {self._view.value}>"

    @property
    def advice(self) -> str:
        """What to change in the room, if the latest sight was `UNSURE` for a known cause."""
        cause = self.reading.cause
        return cause.advice if cause and self._view is View.UNSURE else ""

    def see(self, image: BgrImage, stamp: float) -> Sight:
        """Take the next BGR frame with its timestamp in seconds, and return what it shows.

        Raises:
            InputError: if `image` is not an 8-bit BGR image.
        """
        size = image_size(image)
        self._clock.advance(stamp)
        if self._clock.interrupted:
            self._restart_steadiness()
            self._cached = None
        self.reading, self._held = Reading(), None
        if fault := self._camera_fault(image, size):
            self._restart_steadiness()
        self._view, reason = fault or self._watch(image)

        near = self._person_near
        if self._view is not View.CLEAR:
            return Sight(self._view, reason=reason, person_near=near, stamp=stamp, held=self._held)
        self._confirmed = self.reading
        blocks, lean = self.reading.blocks, self.reading.lean
        return Sight(View.CLEAR, blocks, person_near=near, lean=lean, stamp=stamp)

    def _camera_fault(self, image: BgrImage, size: tuple[int, int]) -> _Status | None:
        """Why the frame is unusable, if it is."""
        if size != self._calibration.size:
            return _Status(View.RESIZED, Reason.RESIZED.message(*size, *self._calibration.size))
        if is_dark(image):
            return _Status(View.DARK, Reason.DARK.message())
        sample = image[:: max(1, len(image) // _FROZEN_SAMPLE_ROWS)]
        if not np.array_equal(sample, self._frame_sample):
            self._frame_sample, self._frame_changed_at = sample.copy(), self._clock.now
        if self._clock.is_stuck:
            return _Status(View.FROZEN, "The camera's stamps have stopped.")
        if self._live and self._has_lasted(self._frame_changed_at, _FROZEN_SECONDS):
            stamps = "" if self._clock.follows_stamps else ", and its stamps crawl or jump"
            return _Status(View.FROZEN, f"The camera keeps sending the same frame{stamps}.")
        return None

    def _watch(self, image: BgrImage) -> _Status:
        """Process a usable frame."""
        background = self._background
        foreground = background.subtract(image)
        if fault := self._background_fault(foreground):
            self._person_near = background.has_object_in(foreground, self._person_zone)
            self._restart_steadiness()
            return fault

        # The tower is read even with a person near, so that it is steady by the time they leave.
        self.reading = self._read(image, foreground)
        blocks_mask = self._blocks_mask(self.reading)
        clearance = self._clearance_mask(self.reading) & ~blocks_mask
        background.absorb_ghosts(foreground, clearance | self._person_zone, protected=blocks_mask)
        self._person_near = background.has_object_in(foreground, self._person_zone)
        if background.has_object_in(foreground, clearance):
            self._falls.note_touch()
            self._restart_steadiness()
            status = _Status(View.BLOCKED, self._describe_obstruction())
        else:
            status = self._confirm(self.reading)

        is_clear = status.view is View.CLEAR
        if not is_clear and self._confirmed and self._confirmed.boxes:
            tower_top = self._confirmed.boxes[-1][1]
            self._held = self._held_blocks.find(image, 1 / foreground.gain, tower_top)
        background.update(foreground, blocks_mask, self._clock.step, settled=is_clear)
        return status

    def _background_fault(self, foreground: Foreground) -> _Status | None:
        """Why the frame does not match the background model, if it does not."""
        now = self._clock.now
        moved = self._background.camera_has_moved(foreground)
        self._camera_moved_since = min(self._camera_moved_since, now) if moved else math.inf
        suspected = moved or foreground.row_gains is not None
        flicker_seconds = self._flicker.update(foreground.frame, now, suspected)
        if flicker_seconds >= _FLICKER_SECONDS - TIME_EPSILON:
            return _Status(View.DARK, Reason.FLICKER.message())
        if not moved:
            return None
        if self._has_lasted(self._camera_moved_since, STEADY_SECONDS):
            return _Status(View.BUMPED, Reason.CAMERA_MOVED.message())
        return _Status(View.MOVING, "Waiting for the picture to be still.")

    def _read(self, image: BgrImage, foreground: Foreground) -> Reading:
        """Read the frame, or reuse a recent reading if nothing has moved near the tower."""
        x, radius = self._stand.foot[0], _MOTION_RADIUS * self._stand.block_width
        left, right = (
            max(0, round(edge * foreground.frame.shape[1] / image.shape[1]))
            for edge in (x - radius, x + radius)
        )
        gain = 1 / foreground.gain
        strip = apply_gain(foreground.frame[:, left:right], gain)
        is_idle = self._view in (View.CLEAR, View.BLOCKED)
        cache_seconds = _IDLE_CACHE_SECONDS if is_idle else _CACHE_SECONDS
        if not self._cached or cv2.norm(strip, self._cached_strip, cv2.NORM_INF) >= _MOTION_LEVELS:
            self._last_motion_at = self._clock.now
        elif not self._has_lasted(self._cached.since, cache_seconds):
            return self._cached.reading

        if foreground.row_gains is not None:
            image = remove_flicker(image, foreground.row_gains)
        reading = self._reader.read_in_place(image, gain, foreground.background, self._confirmed)
        self._cached, self._cached_strip = _TimedReading(reading, self._clock.now), strip
        return reading

    def _confirm(self, reading: Reading) -> _Status:
        """Decide whether to accept the reading of an unobstructed tower."""
        if self._candidate is None or not self._agree(self._candidate.reading, reading):
            self._candidate = _TimedReading(reading, self._clock.now)
        if not self._has_lasted(self._candidate.since, STEADY_SECONDS):
            self._unsteady_since = min(self._unsteady_since, self._clock.now)
            if not self._has_lasted(self._unsteady_since, _UNSTEADY_SECONDS):
                return _Status(View.MOVING, "Waiting for the tower to be still.")
            unsteady = "The tower does not read the same from frame to frame."
            return _Status(View.UNSURE, self._candidate.reading.reason or unsteady)
        self._unsteady_since = math.inf

        if self._falls.update(reading):
            fallen = "The tower has fallen. Clear away the blocks that lie beside it."
            return _Status(View.FALLEN, fallen)
        if not reading.sure:
            return _Status(View.UNSURE, reading.reason)
        # Fingers can be invisible against the background, so a new block waits for the hand to go.
        has_grown = self._confirmed and len(reading.blocks) > len(self._confirmed.blocks)
        if has_grown and self._person_near:
            return _Status(View.BLOCKED, "A hand may still be holding the top block.")
        return _Status(View.CLEAR)

    def _agree(self, first: Reading, second: Reading) -> bool:
        """Whether two readings show the same blocks, with neither end of the tower moved."""
        if (first.sure, first.blocks) != (second.sure, second.blocks):
            return False
        if not first.blocks:
            return True
        movement = np.abs(_end_points(first) - _end_points(second)).max()
        return bool(movement <= 1 + _MAX_SWAY * self._stand.block_width)

    def _describe_obstruction(self) -> str:
        if self._person_near or not self._has_lasted(self._last_motion_at, _INANIMATE_SECONDS):
            return "A hand, a sleeve or the gripper is at the tower."
        return (
            "Something stays at the tower that the calibration does not show. "
            "Take it away, or calibrate again with a picture of the empty place."
        )

    def _clearance_mask(self, reading: Reading) -> Array:
        """The space around the tower and above the table, in which anything else is at it."""
        (x, y), width = self._stand.foot, self._stand.block_width
        boxes = reading.boxes or (_box_on(x, y, width, width),)
        left, top, right, _ = boxes[-1]
        headroom = (_HEADROOM if reading.sure else _HEADROOM_WHEN_UNSURE) * width
        above = _box_on((left + right) / 2, top, width, headroom)
        table = self._background.mask_of([(0, round(y), *self._calibration.size)])
        return self._background.mask_of([*boxes, above], _CLEARANCE) & ~table

    def _blocks_mask(self, reading: Reading) -> Array:
        """The pixels that are blocks, and so are neither a hand nor background."""
        mask_of, width = self._background.mask_of, self._stand.block_width
        boxes = list(reading.boxes)
        if not reading.sure:
            # A sleeve of a block's colour merges with that block, and so does an object behind the
            # tower. Of a blob that is too wide, only the part in line with the tower is a block.
            max_width = _MAX_BLOCK_WIDTH * width
            boxes = [box if box[2] - box[0] < max_width else self._in_line(box) for box in boxes]
            boxes += [box for box in reading.loose if self._in_line(box) == box]
        # A gloved finger may have a block's colour too. A real loose block is on the table, or does
        # not touch the tower.
        tower = mask_of(boxes, _COLOUR_BLEED)
        table_row = self._stand.foot[1] - _ON_TABLE_HEIGHT * width
        for box in reading.loose:
            if box[3] > table_row or not (mask_of([box]) & tower).any():
                boxes.append(box)
        return mask_of(boxes, _COLOUR_BLEED)

    def _in_line(self, box: Box) -> Box:
        """The part of `box` that a tower at the calibrated place could fill."""
        left, top, right, bottom = box
        x, y = self._stand.foot
        axis = x + self._stand.slant * (y - (top + bottom) / 2)
        radius = _TOWER_RADIUS * self._stand.block_width
        left, right = np.clip([round(axis - radius), round(axis + radius)], left, right).tolist()
        return left, top, right, bottom

    def _has_lasted(self, since: float, seconds: float) -> bool:
        return self._clock.now - since >= seconds - TIME_EPSILON

    def _restart_steadiness(self) -> None:
        self._candidate = None
        self._unsteady_since = math.inf


def _end_points(reading: Reading) -> Array:
    """The middles of the tower's bottom and top edges."""
    lowest, highest = reading.boxes[0], reading.boxes[-1]
    bottom = (lowest[0] + lowest[2]) / 2, lowest[3]
    top = (highest[0] + highest[2]) / 2, highest[1]
    return np.array([bottom, top])


def _box_on(x: float, bottom: float, width: float, height: float) -> Box:
    """The box whose bottom edge is centred on (x, bottom)."""
    return round(x - width / 2), round(bottom - height), round(x + width / 2), round(bottom)
