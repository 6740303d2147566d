"""Tells a camera that has moved, which moves every corner of the background alike, from an arm that
moves some.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from opaque_ros.perception.images import Array, BgrImage, brightest

FEWEST_LANDMARKS, _MOST = 6, 50
"""How many landmarks it takes to say anything, and how many are kept."""
_CONTRAST, _QUALITY, _SPACING = 12, 0.015, 1 / 24
"""A landmark has this contrast in grey levels, this share of the best one's sharpness, and this
room in widths.
"""
_ROUND_IT, _UNTOUCHED = (7, 7), 8
"""A landmark is untouched while the mask of changes averages less than this, of 255, over so many
pixels.
"""
_ENOUGH_UNTOUCHED = 0.3
"""With this share untouched, the camera has not moved."""
_FEW, _COVERED = 0.2, 0.4
"""With under this share untouched, and that share of the picture changed, it has moved or is
covered.
"""
_FEWEST_STAYED = 4
_TRACKING_WINDOW, _LOST = (11, 11), 14
"""In pixels, and the mean difference in grey levels beyond which a landmark was not found again."""
_SAME_MOTION, _AGREEING = 1.2, 0.35
"""How near in pixels landmarks must come to one motion, and the share of them that must."""
_HUDDLE, _NEARLY_ALL = 0.4, 0.7
"""Landmarks within this share of the picture may be an arm's, unless they are that share of all."""
_SHAKE, _STAYED = 1.4, 0.7
"""The movement that is let pass, and that which is none, in the thumbnail's pixels."""
_LAYOUT, _LAYOUT_DETAIL = (24, 18), (7, 7)
"""A picture's layout is its shapes at this size, less the shading that is broader than that."""
_BLANK, _ALIKE = 2.0, 0.65
"""The contrast in grey levels below which it has none, and the correlation from which two are the
same.
"""


def _grey(image: BgrImage) -> Array:
    """Each pixel's smallest channel, in which a coloured thing stands out even from a grey as
    bright as it.
    """
    return ~brightest(~image)


def find_landmarks(background: BgrImage, known: Array) -> Array:
    """Corners of `background` within the mask `known`, spread over it, as rows of x and y."""
    grey = _grey(background)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    usable = cv2.erode(known, np.ones((5, 5), np.uint8)) * (contrast > _CONTRAST)
    corners = cv2.goodFeaturesToTrack(grey, _MOST, _QUALITY, _SPACING * grey.shape[1], mask=usable)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def look_alike(first: BgrImage, second: BgrImage) -> bool:
    """Whether two thumbnails have their large shapes in the same places, as from a camera that has
    at most drifted.
    """
    small = (
        cv2.resize(_grey(each), _LAYOUT, interpolation=cv2.INTER_AREA).astype(np.float32)
        for each in (first, second)
    )
    before, now = (each - cv2.blur(each, _LAYOUT_DETAIL) for each in small)
    return (
        min(before.std(), now.std()) > _BLANK
        and float(np.corrcoef(before.ravel(), now.ravel())[0, 1]) > _ALIKE
    )


def have_moved(landmarks: Array, before: BgrImage, now: BgrImage, changed: Array) -> bool:
    """Whether the camera moved or was covered between two thumbnails, which differ where `changed`
    says.
    """
    if len(landmarks) < FEWEST_LANDMARKS:
        return False
    columns, rows = landmarks.astype(int).T
    still = cv2.blur(changed, _ROUND_IT)[rows, columns] < _UNTOUCHED
    if still.mean() > _ENOUGH_UNTOUCHED:
        return False
    if still.mean() < _FEW and cv2.countNonZero(changed) > _COVERED * changed.size:
        return True
    first, second = (_grey(each) for each in (before, now))
    starts, ends = _track(landmarks, first, second, (0, 0))
    # Noise can mark a corner as changed, but tracking finds it where it was.
    if np.count_nonzero(np.linalg.norm(ends - starts, axis=1) < _STAYED) >= max(
        _FEWEST_STAYED, _FEW * len(landmarks)
    ):
        return False
    if _move_alike(landmarks, starts, ends, first.shape):
        return True
    # Tracking reaches only so far, so try again from the shift of the picture as a whole.
    edges = [cv2.Laplacian(each, cv2.CV_32F, ksize=3) for each in (first, second)]
    return _move_alike(
        landmarks, *_track(landmarks, first, second, cv2.phaseCorrelate(*edges)[0]), first.shape
    )


def _track(
    landmarks: Array, first: Array, second: Array, guess: Sequence[float]
) -> tuple[Array, Array]:
    """The landmarks that are found again, and where."""
    starts = (landmarks + np.array(guess)).astype(np.float32)
    ends, found, errors = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        landmarks,
        starts,
        winSize=_TRACKING_WINDOW,
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    tracked = (found.ravel() > 0) & (errors.ravel() < _LOST)
    return landmarks[tracked], ends[tracked]


def _move_alike(landmarks: Array, starts: Array, ends: Array, shape: Sequence[int]) -> bool:
    if len(starts) < FEWEST_LANDMARKS:
        return False
    motion, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=_SAME_MOTION)
    if motion is None or np.count_nonzero(agree) < max(
        FEWEST_LANDMARKS, _AGREEING * len(landmarks)
    ):
        return False
    # An arm's corners move alike too, but they lie close together.
    huddled = (np.ptp(starts[agree.ravel() > 0], axis=0) < _HUDDLE * np.array(shape[::-1])).all()
    if huddled and np.count_nonzero(agree) < _NEARLY_ALL * len(landmarks):
        return False
    moves = np.linalg.norm(landmarks @ motion[:, :2].T + motion[:, 2] - landmarks, axis=1)
    return bool(np.median(moves) > _SHAKE)
