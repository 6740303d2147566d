"""Tells a camera that has moved, which moves every corner of the background alike, from an arm that moves some."""

from collections.abc import Sequence

import cv2
import numpy as np

from opaque_ros.perception._pixels import Array, Image, brightest

_FEWEST = 6
_SHAKE, _STAYED = 1.4, 0.7
"""The movement that is let pass, and that which is none, in the thumbnail's pixels."""


def _grey(image: Image) -> Array:
    """Each pixel's smallest channel, in which a coloured thing stands out even from a grey as bright as it."""
    return ~brightest(~image)


def find_landmarks(background: Image, known: Array) -> Array:
    """Corners of `background` within the mask `known`, spread over it, as rows of x and y."""
    grey = _grey(background)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    usable = cv2.erode(known, np.ones((5, 5), np.uint8)) * (contrast > 12)
    corners = cv2.goodFeaturesToTrack(grey, 50, 0.015, grey.shape[1] / 24, mask=usable)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def have_stayed(landmarks: Array, changed: Array) -> bool:
    """Whether enough of the landmarks are untouched by the mask `changed` to show that the camera has not moved."""
    return len(landmarks) >= _FEWEST and _still(landmarks, changed) > 0.3


def _still(landmarks: Array, changed: Array) -> float:
    columns, rows = landmarks.astype(int).T
    return float(np.mean(cv2.blur(changed, (7, 7))[rows, columns] < 8))


def have_moved(landmarks: Array, before: Image, now: Image, changed: Array) -> bool:
    """Whether the camera moved or was covered between two thumbnails, which differ where `changed` says."""
    if len(landmarks) < _FEWEST:
        return False
    columns, rows = landmarks.astype(int).T
    still = cv2.blur(changed, (7, 7))[rows, columns] < 8
    if still.mean() > 0.3:
        return False
    if still.mean() < 0.2 and cv2.countNonZero(changed) > 0.4 * changed.size:
        return True
    first, second = (_grey(each) for each in (before, now))
    starts, ends = _track(landmarks, first, second, (0, 0))
    # Noise can mark a corner as changed, but tracking finds it where it was.
    if np.count_nonzero(np.linalg.norm(ends - starts, axis=1) < _STAYED) >= max(4, 0.2 * len(landmarks)):
        return False
    if _move_alike(landmarks, starts, ends, first.shape):
        return True
    # Tracking reaches only so far, so try again from the shift of the picture as a whole.
    edges = [cv2.Laplacian(each, cv2.CV_32F, ksize=3) for each in (first, second)]
    return _move_alike(landmarks, *_track(landmarks, first, second, cv2.phaseCorrelate(*edges)[0]), first.shape)


def _track(landmarks: Array, first: Array, second: Array, guess: Sequence[float]) -> tuple[Array, Array]:
    """The landmarks that are found again, and where."""
    starts = (landmarks + np.array(guess)).astype(np.float32)
    ends, found, errors = cv2.calcOpticalFlowPyrLK(
        first, second, landmarks, starts, winSize=(11, 11), maxLevel=2, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    tracked = (found.ravel() > 0) & (errors.ravel() < 14)
    return landmarks[tracked], ends[tracked]


def _move_alike(landmarks: Array, starts: Array, ends: Array, shape: Sequence[int]) -> bool:
    if len(starts) < _FEWEST:
        return False
    motion, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=1.2)
    if motion is None or np.count_nonzero(agree) < max(_FEWEST, 0.35 * len(landmarks)):
        return False
    # An arm's corners move alike too, but they lie close together.
    huddled = (np.ptp(starts[agree.ravel() > 0], axis=0) < 0.4 * np.array(shape[::-1])).all()
    if huddled and np.count_nonzero(agree) < 0.7 * len(landmarks):
        return False
    moves = np.linalg.norm(landmarks @ motion[:, :2].T + motion[:, 2] - landmarks, axis=1)
    return bool(np.median(moves) > _SHAKE)
