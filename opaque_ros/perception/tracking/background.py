"""Background subtraction, on thumbnails.

Brightness is in grey levels and lengths are in thumbnail pixels, unless stated otherwise.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.flicker import estimate_row_gains, remove_flicker_and_fill
from opaque_ros.perception.images import (
    OVEREXPOSED,
    Array,
    BgrImage,
    Box,
    apply_gain,
    kernel,
    max_channel,
    thumbnail,
)
from opaque_ros.perception.tracking import camera_motion
from opaque_ros.perception.tracking.hand_detection import edge_strength, is_solid_object

_TIME_CONSTANT_SECONDS = 4.0  # with which the background follows slow changes of light
_MAX_LEARNING_RATE = 0.1  # per frame
_TOWER_MARGIN = 0.3  # block widths around the calibration tower where the background is unknown
_MIN_OBJECT_AREA = 0.06  # square block widths: about a fingertip
_MIN_OBJECT_PIXELS = 4.0
_GAIN_STRIDE = 7
_MIN_GAIN_LEVEL = 20  # darker pixels say too little about the gain
_MIN_GAIN_SAMPLES = 20
_RELATIVE_TOLERANCE, _NOISE_LEVELS = 0.06, 8  # a foreground pixel differs by more than their sum

# A ghost is foreground that is only there because an object of the background has been removed.
_EDGE_LOST_RATIO, _EDGE_LOST_LEVELS = 2.5, 4  # the edge was this many times as strong, plus this
_EDGE_NEW_RATIO, _EDGE_NEW_LEVELS = 2.0, 10  # the edge is this many times as strong, plus this
_MIN_LOST_EDGES = 0.35  # as a fraction of a ghost's contour
_MAX_NEW_EDGES = 0.2  # as a fraction of those lost
_MIN_CONTOUR_LENGTH = 6
_RETURNED_LEVELS = 16  # a pixel this close to its former value shows the object again


@dataclass(frozen=True)
class Foreground:
    """A frame compared with the background. All images are thumbnails.

    Attributes:
        frame: the frame, with any flicker removed.
        gain: how much brighter than the background each channel of the frame is.
        background: the background model at that moment.
        expected: `background` at that gain.
        mask: 255 where `frame` differs from `expected`.
        row_gains: the flicker that was removed, if any.
    """

    frame: BgrImage
    gain: Array
    background: BgrImage
    expected: BgrImage
    mask: Array
    row_gains: Array | None


class BackgroundModel:
    """A running average of the scene without the tower, starting from the calibration's images.

    What the calibration tower hid is unknown at first, and is learnt once it shows.

    Attributes:
        initial: the background as the calibration gives it.
        block_width: in thumbnail pixels.
        can_detect_motion: whether the background has enough corners to reveal a moved camera.
    """

    def __init__(self, calibration: Calibration) -> None:
        self.initial = _initial_background(calibration)
        height, self._width = self.initial.shape[:2]
        self._average = self.initial.astype(np.float32)
        self._scale = self._width / calibration.size[0]
        self._gain_grid = self._width // _GAIN_STRIDE, max(1, height // _GAIN_STRIDE)
        self.block_width = calibration.stand.block_width * self._scale
        self._min_area = max(_MIN_OBJECT_PIXELS, _MIN_OBJECT_AREA * self.block_width**2)
        hidden = [] if calibration.empty else [calibration.stand.box]
        self._known = ~self.mask_of(hidden, _TOWER_MARGIN)
        self._ghosts = np.zeros_like(self._known)
        self._before_ghosts = self.initial.copy()
        self._landmarks = camera_motion.find_landmarks(self.initial, self._known)
        self.can_detect_motion = len(self._landmarks) >= camera_motion.MIN_LANDMARKS

    def mask_of(self, boxes: list[Box], margin: float = 0.0) -> Array:
        """A thumbnail mask of boxes in the full image, each grown by `margin` block widths."""
        mask = np.zeros(self._average.shape[:2], np.uint8)
        growth = margin * self.block_width
        for box in boxes:
            left, top = (max(0, round(edge * self._scale - growth)) for edge in box[:2])
            right, bottom = (max(0, round(edge * self._scale + growth)) for edge in box[2:])
            mask[top:bottom, left:right] = 255
        return mask

    def estimate_gain(self, image: BgrImage) -> Array:
        """For each channel, the median ratio of `image` to the background."""
        now = cv2.resize(image, self._gain_grid).reshape(-1, 3).T
        before = cv2.resize(self._average, self._gain_grid).reshape(-1, 3).T
        usable = (now < OVEREXPOSED) & (before < OVEREXPOSED) & (before > _MIN_GAIN_LEVEL)
        ratios = np.sort(np.where(usable, (now + np.float32(1)) / (before + 1), np.inf))
        counts = usable.sum(1)
        medians = ratios[(0, 1, 2), counts // 2]
        return np.where(counts > _MIN_GAIN_SAMPLES, medians, 1).astype(np.float32)

    def subtract(self, image: BgrImage) -> Foreground:
        """Find the foreground, allowing for exposure, white balance, flicker, noise and shake."""
        frame = thumbnail(image, self._width)
        background = cv2.convertScaleAbs(self._average)
        gain = self.estimate_gain(frame)
        # Flicker is measured against a background that the gain has not overexposed.
        capped_gain = gain / max(1, gain.max())
        row_gains = estimate_row_gains(frame, background, capped_gain)
        if row_gains is None:
            expected = apply_gain(background, gain)
        else:
            gain = capped_gain
            expected = apply_gain(background, gain)
            frame = remove_flicker_and_fill(frame, expected, row_gains)
        mask = _differing_pixels(frame, expected, background) & self._known
        return Foreground(frame, gain, background, expected, mask, row_gains)

    def camera_has_moved(self, foreground: Foreground) -> bool:
        """Whether the camera has moved, or is covered."""
        return camera_motion.has_moved(
            self._landmarks, foreground.expected, foreground.frame, foreground.mask
        )

    def is_same_view(self, image: BgrImage) -> bool:
        """Whether the background is visibly about where it was. A blank one never is."""
        background = cv2.convertScaleAbs(self._average)
        return camera_motion.have_same_layout(background, thumbnail(image, self._width))

    def unexplained(self, foreground: Foreground) -> Array:
        """A boolean mask of the foreground, and of where the background is unknown."""
        return (foreground.mask | ~self._known) > 0

    def has_object_in(self, foreground: Foreground, region: Array) -> bool:
        """Whether an object, and not just a shadow or a change of light, has entered `region`."""
        in_region = cv2.bitwise_and(foreground.mask, region)
        x, y, columns, rows = cv2.boundingRect(in_region)
        if columns * rows < self._min_area:
            return False
        crop = np.s_[max(0, y - 2) : y + rows + 2, max(0, x - 2) : x + columns + 2]
        frame, expected = foreground.frame[crop], foreground.expected[crop]
        return is_solid_object(
            frame, expected, foreground.mask[crop], in_region[crop], self._min_area
        )

    def absorb_ghosts(self, foreground: Foreground, region: Array, protected: Array) -> None:
        """Move each ghost that touches `region` out of `foreground` and into the background.

        A ghost's contour has edges in the background but not in the frame. Pixels in `protected`
        are left alone.
        """
        mask: Array = foreground.mask & ~protected
        if np.count_nonzero(mask & region) < self._min_area / 2:
            return
        if np.count_nonzero(mask & self._ghosts):
            self._restore_returned_objects(foreground)
            mask = foreground.mask & ~protected
        edges_now = cv2.dilate(edge_strength(foreground.frame), kernel(3))
        edges_before = cv2.dilate(edge_strength(foreground.expected), kernel(3))
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        for contour in contours:
            x, y, columns, rows = cv2.boundingRect(contour)
            touches_region = cv2.countNonZero(region[y : y + rows, x : x + columns])
            if touches_region and _is_ghost(contour, edges_now, edges_before):
                filled = cv2.drawContours(np.zeros_like(mask), [contour], 0, (255,), cv2.FILLED)
                self._absorb(foreground, (cv2.dilate(filled, kernel(5)) & ~protected) > 0)

    def update(self, foreground: Foreground, hidden: Array, seconds: float, settled: bool) -> None:
        """Follow slow changes outside `hidden`. If `settled`, also learn what is still unknown."""
        visible = ~(hidden | cv2.dilate(foreground.mask, kernel(5)))
        frame = apply_gain(foreground.frame.astype(np.float32), 1 / foreground.gain)
        # An overexposed pixel does not say how bright it would be at the calibration's gain.
        well_exposed = cv2.inRange(foreground.frame, (0, 0, 0), (OVEREXPOSED,) * 3)
        rate = min(seconds / _TIME_CONSTANT_SECONDS, _MAX_LEARNING_RATE)
        cv2.accumulateWeighted(frame, self._average, rate, visible & self._known & well_exposed)
        revealed = visible & ~self._known
        if settled and cv2.countNonZero(revealed):
            self._average[revealed > 0] = frame[revealed > 0]
            self._known |= revealed

    def _absorb(self, foreground: Foreground, ghost: Array) -> None:
        first_time = ghost & (self._ghosts == 0)
        self._before_ghosts[first_time] = foreground.background[first_time]
        self._ghosts[ghost] = 255
        self._average[ghost] = foreground.frame[ghost] / foreground.gain
        foreground.expected[ghost] = foreground.frame[ghost]
        foreground.mask[ghost] = 0

    def _restore_returned_objects(self, foreground: Foreground) -> None:
        """Undo `_absorb` wherever the object that had left, or was only hidden, shows again."""
        former = apply_gain(self._before_ghosts, foreground.gain)
        matches = max_channel(cv2.absdiff(foreground.frame, former)) < _RETURNED_LEVELS
        closed = cv2.morphologyEx(matches.view(np.uint8), cv2.MORPH_CLOSE, kernel(3))
        returned = (closed > 0) & (self._ghosts > 0)
        self._average[returned] = self._before_ghosts[returned]
        foreground.expected[returned] = former[returned]
        foreground.mask[returned] = 0


def _initial_background(calibration: Calibration) -> BgrImage:
    """The image of the empty place, or else the calibration image with its tower inpainted."""
    if calibration.empty_image is not None:
        return calibration.empty_image
    scene = calibration.scene_image
    left, top, right, bottom = (
        round(edge * scene.shape[1] / calibration.size[0]) for edge in calibration.stand.box
    )
    tower = np.zeros(scene.shape[:2], np.uint8)
    cv2.rectangle(tower, (left - 2, top - 2), (right + 1, bottom + 1), (255,), cv2.FILLED)
    return cv2.inpaint(scene, tower, 2, cv2.INPAINT_TELEA)


def _differing_pixels(frame: BgrImage, expected: BgrImage, background: BgrImage) -> Array:
    """A mask of the pixels outside the range that `expected` has in their 3×3 neighbourhood."""
    # Where the background was overexposed, it may have been any amount brighter.
    _, clipped = cv2.threshold(background, OVEREXPOSED - 2, 255, cv2.THRESH_BINARY)
    brightest = cv2.dilate(cv2.max(expected, clipped), kernel(3))
    darkest = cv2.erode(expected, kernel(3))
    above = cv2.subtract(frame, cv2.convertScaleAbs(brightest, alpha=1 + _RELATIVE_TOLERANCE))
    below = cv2.subtract(cv2.convertScaleAbs(darkest, alpha=1 - _RELATIVE_TOLERANCE), frame)
    excess = max_channel(cv2.max(above, below))
    return cv2.threshold(excess, _NOISE_LEVELS, 255, cv2.THRESH_BINARY)[1]


def _is_ghost(contour: Array, edges_now: Array, edges_before: Array) -> bool:
    if len(contour) < _MIN_CONTOUR_LENGTH:
        return False
    columns, rows = contour[:, 0].T
    now, before = edges_now[rows, columns], edges_before[rows, columns]
    lost = np.count_nonzero(before > _EDGE_LOST_RATIO * now + _EDGE_LOST_LEVELS)
    new = np.count_nonzero(now > _EDGE_NEW_RATIO * before + _EDGE_NEW_LEVELS)
    return bool(lost > _MIN_LOST_EDGES * len(contour) and new < _MAX_NEW_EDGES * lost)
