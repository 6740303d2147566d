"""The still background: what has come into it, and whether the camera still points at it."""

from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.flicker import evened, find_bands
from opaque_ros.perception.colour import OVEREXPOSED, amplified
from opaque_ros.perception.images import Array, BgrImage, Box, brightest, square
from opaque_ros.perception.tracking.camera_motion import (
    FEWEST_LANDMARKS,
    find_landmarks,
    have_moved,
    look_alike,
)
from opaque_ros.perception.tracking.hand_detection import edges_of, is_a_thing

# Brightness is in grey levels, and lengths in the thumbnail's pixels unless they say otherwise.
_DIM, _FEWEST_BRIGHT, _DARK_SAMPLES = 40, 0.002, 48
"""A picture is dark when under this share of it is brighter than that, at so many places across."""
_FORGETTING, _QUICKEST = 4.0, 0.1
"""The seconds over which the background follows slow changes of light, and the most that one frame
counts for.
"""
_HIDDEN_MARGIN = 0.3
"""How far round the calibration's tower the background is unknown, in block widths."""
_SMALLEST_THING, _SMALLEST_PIXELS = 0.06, 4.0
"""The least area that counts, as a fingertip does: in square block widths, and in pixels."""
_GAIN_STRIDE, _GAIN_FLOOR, _GAIN_SAMPLES = 7, 20, 20
"""The gain is taken at every so many pixels that are brighter than that, if there are more than so
many.
"""
_TOLERANCE, _NOISE = 0.06, 8
"""A pixel has changed when it differs by more than this fraction and then so many levels."""
_GONE, _GONE_LEVELS, _SHOWN, _SHOWN_LEVELS = 2.5, 4, 2.0, 10
"""An edge has gone, or has appeared, when it was or is this many times as strong, plus so many
levels.
"""
_MOSTLY_GONE, _HARDLY_SHOWN, _SHORTEST_OUTLINE = 0.35, 0.2, 6
"""A thing has left when that share of an outline this long has gone, and only this share of that
has appeared.
"""
_BACK = 16
"""A pixel this near to what it once was has come back."""


def shrunk(image: BgrImage, width: int) -> BgrImage:
    """A thumbnail with the noise averaged down.

    It reads only part of a large picture, to stay quick.
    """
    height = max(1, round(image.shape[0] * width / image.shape[1]))
    doubled = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


def is_dark(image: BgrImage) -> bool:
    """Whether next to nothing in the picture is bright enough to have a colour."""
    stride = max(1, image.shape[1] // _DARK_SAMPLES)
    sample = image[::stride, ::stride]
    return bool(np.count_nonzero(sample > _DIM) < _FEWEST_BRIGHT * sample.size)


def backdrop_of(calibration: Calibration) -> BgrImage:
    """A thumbnail of the place with no tower: as it was photographed, or else filled in from round
    the tower.
    """
    if calibration.empty_image is not None:
        return calibration.empty_image
    scene = calibration.scene_image
    x0, y0, x1, y1 = (
        round(edge * scene.shape[1] / calibration.size[0]) for edge in calibration.stand.box
    )
    hidden = cv2.rectangle(
        np.zeros(scene.shape[:2], np.uint8), (x0 - 2, y0 - 2), (x1 + 1, y1 + 1), (255,), -1
    )
    return cv2.inpaint(scene, hidden, 2, cv2.INPAINT_TELEA)


@dataclass(frozen=True)
class Change:
    """A frame beside the background, both as thumbnails.

    Attributes:
        frame: without its `bands`.
        gain: how much brighter each channel has become.
        expected: `background` at that gain.
        mask: 255 where the frame differs from it.
        bands: the gain of each row under flickering light, or None.
    """

    frame: BgrImage
    gain: Array
    background: BgrImage
    expected: BgrImage
    mask: Array
    bands: Array | None


class BackgroundModel:
    """The background, starting from the calibration's pictures.

    What its tower hid is learnt once it shows.
    """

    def __init__(self, calibration: Calibration) -> None:
        backdrop = backdrop_of(calibration)
        self._background = backdrop.astype(np.float32)
        self._scale = backdrop.shape[1] / calibration.size[0]
        self.block_width = calibration.stand.block_width * self._scale
        self._fewest = max(_SMALLEST_PIXELS, _SMALLEST_THING * self.block_width**2)
        self._known = ~self.region(
            [] if calibration.empty else [calibration.stand.box], _HIDDEN_MARGIN
        )
        self._former, self._departed = backdrop.copy(), np.zeros_like(self._known)
        self._landmarks = find_landmarks(backdrop, self._known)
        self.shows_bumps = len(self._landmarks) >= FEWEST_LANDMARKS
        self._gain_size = (
            backdrop.shape[1] // _GAIN_STRIDE,
            max(1, backdrop.shape[0] // _GAIN_STRIDE),
        )

    def region(self, boxes: list[Box], margin: float = 0.0) -> Array:
        """A thumbnail mask of boxes in the picture, each grown by `margin` block widths."""
        mask = np.zeros(self._background.shape[:2], np.uint8)
        grow = margin * self.block_width
        for box in boxes:
            x0, y0 = (max(0, round(edge * self._scale - grow)) for edge in box[:2])
            x1, y1 = (max(0, round(edge * self._scale + grow)) for edge in box[2:])
            mask[y0:y1, x0:x1] = 255
        return mask

    def gain(self, image: BgrImage) -> Array:
        """How much brighter than the background each channel of `image` is, at the typical
        place.
        """
        now, before = (
            cv2.resize(each, self._gain_size).reshape(-1, 3).T for each in (image, self._background)
        )
        usable = (now < OVEREXPOSED) & (before < OVEREXPOSED) & (before > _GAIN_FLOOR)
        ordered, counts = (
            np.sort(np.where(usable, (now + np.float32(1)) / (before + 1), np.inf)),
            usable.sum(1),
        )
        return np.where(counts > _GAIN_SAMPLES, ordered[(0, 1, 2), counts // 2], 1).astype(
            np.float32
        )

    def compare(self, image: BgrImage) -> Change:
        """Where `image` differs from the background, beyond exposure, white balance, flicker, noise
        and shake.
        """
        frame = shrunk(image, self._background.shape[1])
        gain = self.gain(frame)
        background = cv2.convertScaleAbs(self._background)
        # Bands are sought against a background that the gain has not overexposed.
        dimmed = gain / max(1, gain.max())
        if (bands := find_bands(frame, background, dimmed)) is not None:
            gain = dimmed
        expected = amplified(background, gain)
        if bands is not None:
            frame = evened(frame, expected, bands)
        # Where the background was overexposed, it may have been any amount brighter.
        ceiling = cv2.max(
            expected, cv2.threshold(background, OVEREXPOSED - 2, 255, cv2.THRESH_BINARY)[1]
        )
        above = cv2.subtract(
            frame, cv2.convertScaleAbs(cv2.dilate(ceiling, square(3)), alpha=1 + _TOLERANCE)
        )
        below = cv2.subtract(
            cv2.convertScaleAbs(cv2.erode(expected, square(3)), alpha=1 - _TOLERANCE), frame
        )
        differs = (
            cv2.threshold(brightest(cv2.max(above, below)), _NOISE, 255, cv2.THRESH_BINARY)[1]
            & self._known
        )
        return Change(frame, gain, background, expected, differs, bands)

    def has_moved(self, change: Change) -> bool:
        """Whether the camera has moved, or is covered."""
        return have_moved(self._landmarks, change.expected, change.frame, change.mask)

    def is_same_view(self, image: BgrImage) -> bool:
        """Whether the background is seen to be about where it was. A blank one cannot be."""
        return look_alike(
            cv2.convertScaleAbs(self._background), shrunk(image, self._background.shape[1])
        )

    def unexplained(self, change: Change) -> Array:
        """Where the frame is not known to show the background."""
        return (change.mask | ~self._known) > 0

    def forget_departed(self, change: Change, region: Array, spared: Array) -> None:
        """Take into the background, and out of `change`, each place in `region` that differs
        because a thing has left.

        Its outline is in the background but not in the frame. Nothing in `spared` is taken.
        """
        mask: Array = change.mask & ~spared
        if np.count_nonzero(mask & region) < self._fewest / 2:
            return
        if np.count_nonzero(mask & self._departed):
            self._welcome_back(change)
            mask = change.mask & ~spared
        edges = [cv2.dilate(edges_of(each), square(3)) for each in (change.frame, change.expected)]
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            x, y, columns, rows = cv2.boundingRect(contour)
            if len(contour) < _SHORTEST_OUTLINE or not cv2.countNonZero(
                region[y : y + rows, x : x + columns]
            ):
                continue
            now, before = (each[tuple(np.asarray(contour, int)[:, 0, ::-1].T)] for each in edges)
            gone = np.count_nonzero(before > _GONE * now + _GONE_LEVELS)
            shown = np.count_nonzero(now > _SHOWN * before + _SHOWN_LEVELS)
            if gone > _MOSTLY_GONE * len(contour) and shown < _HARDLY_SHOWN * gone:
                place = cv2.dilate(
                    cv2.drawContours(np.zeros_like(mask), [contour], 0, (255,), -1), square(5)
                )
                taken = (place & ~spared) > 0
                first_time = taken & (self._departed == 0)
                self._former[first_time], self._departed[taken] = change.background[first_time], 255
                self._background[taken] = change.frame[taken] / change.gain
                change.expected[taken], change.mask[taken] = change.frame[taken], 0

    def _welcome_back(self, change: Change) -> None:
        """Restore the background wherever a thing that had left, or had only been hidden, shows
        again.
        """
        former = amplified(self._former, change.gain)
        alike = (brightest(cv2.absdiff(change.frame, former)) < _BACK).view(np.uint8)
        back = (cv2.morphologyEx(alike, cv2.MORPH_CLOSE, square(3)) > 0) & (self._departed > 0)
        self._background[back], change.expected[back], change.mask[back] = (
            self._former[back],
            former[back],
            0,
        )

    def holds_something(self, change: Change, region: Array) -> bool:
        """Whether a thing, and not just a shadow or a change of light, has come into `region`."""
        within = cv2.bitwise_and(change.mask, region)
        x, y, columns, rows = cv2.boundingRect(within)
        if columns * rows < self._fewest:
            return False
        near = np.s_[max(0, y - 2) : y + rows + 2, max(0, x - 2) : x + columns + 2]
        return is_a_thing(
            change.frame[near], change.expected[near], change.mask[near], within[near], self._fewest
        )

    def learn(self, change: Change, hidden: Array, seconds: float, settled: bool) -> None:
        """Follow slow changes outside `hidden`.

        Once `settled`, also learn what the calibration's tower hid.
        """
        free = ~(hidden | cv2.dilate(change.mask, square(5)))
        frame = cv2.transform(change.frame.astype(np.float32), np.diag(1 / change.gain))
        # An overexposed pixel says nothing of how bright it would be at the calibration's gain.
        lit = cv2.inRange(change.frame, (0, 0, 0), (OVEREXPOSED,) * 3)
        cv2.accumulateWeighted(
            frame, self._background, min(seconds / _FORGETTING, _QUICKEST), free & self._known & lit
        )
        if settled and cv2.countNonZero(fresh := free & ~self._known):
            self._background[fresh > 0] = frame[fresh > 0]
            self._known |= fresh
