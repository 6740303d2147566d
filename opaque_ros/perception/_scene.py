"""The still background: what has come into it, and whether the camera still points at it."""

from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception._bumps import find_landmarks, have_moved, have_stayed
from opaque_ros.perception._colours import amplified
from opaque_ros.perception._pixels import Array, Box, Image, brightest, median, square
from opaque_ros.perception.calibration import Calibration

_FORGETTING = 4.0
"""The seconds over which the background follows slow changes of light."""
_DEEPEST_SHADOW = 0.36


def shrunk(image: Image, width: int) -> Image:
    """A thumbnail with the noise averaged down. It reads only part of a large picture, to stay quick."""
    height = max(1, round(image.shape[0] * width / image.shape[1]))
    doubled = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


def is_dark(image: Image) -> bool:
    """Whether next to nothing in the picture is bright enough to have a colour."""
    stride = max(1, image.shape[1] // 64)
    return bool(np.mean(image[::stride, ::stride] > 40) < 0.002)


def backdrop_of(calibration: Calibration) -> Image:
    """A thumbnail of the place with no tower: as it was photographed, or else filled in from round the tower."""
    if calibration.empty_image is not None:
        return calibration.empty_image
    scene = calibration.scene_image
    x0, y0, x1, y1 = (round(edge * scene.shape[1] / calibration.size[0]) for edge in calibration.stand.box)
    hidden = cv2.rectangle(np.zeros(scene.shape[:2], np.uint8), (x0 - 2, y0 - 2), (x1 + 1, y1 + 1), (255,), -1)
    return cv2.inpaint(scene, hidden, 2, cv2.INPAINT_TELEA)


def _edges(image: Image) -> Array:
    return brightest(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(3)))


@dataclass(frozen=True)
class Change:
    """A frame beside the background, both as thumbnails.

    Attributes:
        gain: how much brighter each channel has become.
        expected: `background` at that gain.
        mask: 255 where the frame differs from it.
    """

    frame: Image
    gain: Array
    background: Image
    expected: Image
    mask: Array


class Scene:
    """The background, starting from the calibration's picture. What its tower hid is learnt once it shows."""

    def __init__(self, calibration: Calibration) -> None:
        self._background = calibration.scene_image.astype(np.float32)
        self._scale = self._background.shape[1] / calibration.size[0]
        self.block_width = calibration.stand.block_width * self._scale
        self._fewest = max(4.0, 0.06 * self.block_width**2)
        self._known = ~self.region([calibration.stand.box], 0.3)
        self._former, self._departed = calibration.scene_image.copy(), np.zeros_like(self._known)
        self._landmarks = find_landmarks(calibration.scene_image, self._known)

    def region(self, boxes: list[Box], margin: float = 0.0) -> Array:
        """A thumbnail mask of boxes in the picture, each grown by `margin` block widths."""
        mask = np.zeros(self._background.shape[:2], np.uint8)
        grow = margin * self.block_width
        for box in boxes:
            x0, y0 = (max(0, round(edge * self._scale - grow)) for edge in box[:2])
            x1, y1 = (max(0, round(edge * self._scale + grow)) for edge in box[2:])
            mask[y0:y1, x0:x1] = 255
        return mask

    def gain(self, image: Image) -> Array:
        """How much brighter than the background each channel of `image` is, at the typical place."""
        frame = cv2.resize(image, self._background.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        now, before = frame[2::5, 2::5].reshape(-1, 3), self._background[2::5, 2::5].reshape(-1, 3)
        usable = np.where((now < 250) & (before < 250) & (before > 20), (now + 1) / (before + 1), np.nan)
        ordered, counts = np.sort(usable, axis=0), np.count_nonzero(~np.isnan(usable), axis=0)
        return np.where(counts > 20, ordered[counts // 2, (0, 1, 2)], 1).astype(np.float32)

    def compare(self, image: Image) -> Change:
        """Where `image` differs from the background, beyond exposure, white balance, noise and a pixel's shake."""
        frame = shrunk(image, self._background.shape[1])
        gain = self.gain(frame)
        background = cv2.convertScaleAbs(self._background)
        expected = amplified(background, gain)
        # Where the background was overexposed, it may have been any amount brighter.
        ceiling = cv2.max(expected, cv2.threshold(background, 248, 255, cv2.THRESH_BINARY)[1])
        above = cv2.subtract(frame, cv2.convertScaleAbs(cv2.dilate(ceiling, square(3)), alpha=1.06))
        below = cv2.subtract(cv2.convertScaleAbs(cv2.erode(expected, square(3)), alpha=0.94), frame)
        differs = cv2.threshold(brightest(cv2.max(above, below)), 8, 255, cv2.THRESH_BINARY)[1] & self._known
        return Change(frame, gain, background, expected, differs)

    def has_moved(self, change: Change) -> bool:
        """Whether the camera has moved, or is covered."""
        return have_moved(self._landmarks, change.expected, change.frame, change.mask)

    def is_same_view(self, image: Image) -> bool:
        """Whether the background is seen to be where it was. A blank one cannot be."""
        return have_stayed(self._landmarks, self.compare(image).mask)

    def unexplained(self, change: Change) -> Array:
        """Where the frame is not known to show the background."""
        return (change.mask | ~self._known) > 0

    def forget_departed(self, change: Change, region: Array, spared: Array) -> None:
        """Take into the background, and out of `change`, each place in `region` that differs because a thing has left.

        Its outline is in the background but not in the frame. Nothing in `spared` is taken.
        """
        mask: Array = change.mask & ~spared
        if np.count_nonzero(mask & region) < self._fewest / 2:
            return
        if np.count_nonzero(mask & self._departed):
            self._welcome_back(change)
            mask = change.mask & ~spared
        edges = [cv2.dilate(_edges(each), square(3)) for each in (change.frame, change.expected)]
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            x, y, columns, rows = cv2.boundingRect(contour)
            if len(contour) < 6 or not cv2.countNonZero(region[y : y + rows, x : x + columns]):
                continue
            now, before = (each[tuple(np.asarray(contour, int)[:, 0, ::-1].T)] for each in edges)
            gone, shown = np.mean(before > 2.5 * now + 4), np.mean(now > 2.0 * before + 10)
            if gone > 0.35 and shown < 0.2 * gone:
                place = cv2.dilate(cv2.drawContours(np.zeros_like(mask), [contour], 0, (255,), -1), square(5))
                taken = (place & ~spared) > 0
                first_time = taken & (self._departed == 0)
                self._former[first_time], self._departed[taken] = change.background[first_time], 255
                self._background[taken] = change.frame[taken] / change.gain
                change.expected[taken], change.mask[taken] = change.frame[taken], 0

    def _welcome_back(self, change: Change) -> None:
        """Restore the background wherever a thing that had left, or had only been hidden, shows again."""
        former = amplified(self._former, change.gain)
        alike = (brightest(cv2.absdiff(change.frame, former)) < 16).view(np.uint8)
        back = (cv2.morphologyEx(alike, cv2.MORPH_CLOSE, square(3)) > 0) & (self._departed > 0)
        self._background[back], change.expected[back], change.mask[back] = self._former[back], former[back], 0

    def holds_something(self, change: Change, region: Array) -> bool:
        """Whether a thing, and not just a shadow or a change of light, has come into `region`."""
        within = cv2.bitwise_and(change.mask, region)
        x, y, columns, rows = cv2.boundingRect(within)
        fewest = self._fewest
        if columns * rows < fewest:
            return False
        near = np.s_[max(0, y - 2) : y + rows + 2, max(0, x - 2) : x + columns + 2]
        changed: Array = within[near]
        ratios = cv2.log((change.frame[near] + np.float32(8)) / (change.expected[near] + np.float32(8)))
        light = cv2.transform(ratios, np.full((1, 3), 1 / 3))
        tint = brightest(ratios) + brightest(-ratios)
        solid = (tint > 0.11 + 0.2 * np.abs(light)) | (np.abs(light) > -np.log(_DEEPEST_SHADOW))
        # No shadow is brighter than the background, and a patch of light has no sharp edge.
        new_edges = cv2.subtract(_edges(change.frame[near]), cv2.dilate(_edges(change.expected[near]), square(3)))
        solid |= (light > 0.08) & (cv2.dilate(new_edges, square(3)) > 14)
        if cv2.countNonZero(cv2.erode(changed * solid, square(2), borderValue=(0,))) >= fewest / 2:
            return True
        # What is left has the background's colour. A shadow is soft at the edge, or else evenly dark inside.
        inside = cv2.erode(changed, square(3), borderValue=(0,)) > 0
        if np.count_nonzero(inside) < fewest:
            return False
        outline = cv2.bitwise_and(cv2.morphologyEx(change.mask[near], cv2.MORPH_GRADIENT, square(3)), changed)
        steps = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, square(3))[outline > 0]
        levels = np.sort(light[inside])
        low, typical, high = levels[len(levels) // 8], levels[len(levels) // 2], levels[-1 - len(levels) // 8]
        sharp = len(steps) > 0 and median(steps) > max(0.1, 0.55 * abs(typical))
        return bool(sharp and (high > 0 or high - low > 0.16))

    def learn(self, change: Change, hidden: Array, seconds: float, settled: bool) -> None:
        """Follow slow changes outside `hidden`. Once `settled`, also learn what the calibration's tower hid."""
        free = ~(hidden | cv2.dilate(change.mask, square(5)))
        frame = cv2.transform(change.frame.astype(np.float32), np.diag(1 / change.gain))
        # An overexposed pixel says nothing of how bright it would be at the calibration's gain.
        lit = cv2.inRange(change.frame, (0, 0, 0), (250, 250, 250))
        cv2.accumulateWeighted(frame, self._background, min(seconds / _FORGETTING, 0.1), free & self._known & lit)
        if settled and cv2.countNonZero(fresh := free & ~self._known):
            self._background[fresh > 0] = frame[fresh > 0]
            self._known |= fresh
