"""Detects a bumped or covered camera, by tracking corners of the background.

A camera that moves shifts all of these landmarks alike, whereas a robot arm moves only a cluster of
them. Images are thumbnails, lengths are in their pixels, and brightness is in grey levels. Each
pixel's smallest channel serves as grey, so that a colour stands out from an equally bright grey.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from opaque_ros.perception.images import Array, BgrImage, kernel, min_channel

MIN_LANDMARKS = 6

_MAX_LANDMARKS = 50
_MIN_CONTRAST = 12
_MIN_QUALITY = 0.015  # relative to the best corner
_MIN_SPACING = 1 / 24  # image widths

_NEIGHBOURHOOD = 7, 7
_MAX_UNCHANGED_MEAN = 8  # of the foreground mask, out of 255, in a landmark's neighbourhood
_ENOUGH_UNCHANGED = 0.3  # with this fraction of the landmarks unchanged, the camera has not moved
_FEW_UNCHANGED = 0.2
_COVERED_FRACTION = 0.4  # of the image in the foreground

_FLOW_WINDOW = 11, 11
_MAX_FLOW_ERROR = 14  # the mean difference beyond which a landmark is lost
_MIN_STATIONARY = 4  # landmarks
_RANSAC_PIXELS = 1.2
_MIN_INLIERS = 0.35  # as a fraction of the landmarks
_CLUSTER_SIZE = 0.4  # inliers within this fraction of the image may be an arm's...
_MAX_CLUSTER_INLIERS = 0.7  # ...unless they are this fraction of all landmarks
_TOLERATED_SHAKE_PIXELS = 1.4

_LAYOUT_SIZE = 24, 18
_LAYOUT_HIGH_PASS = 7, 7
_MIN_LAYOUT_CONTRAST = 2.0
_MIN_LAYOUT_CORRELATION = 0.65


def find_landmarks(background: BgrImage, known: Array) -> Array:
    """Find well-spread corners within the mask `known`, as rows of x and y."""
    grey = min_channel(background)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, kernel(3))
    usable = cv2.erode(known, kernel(5)) * (contrast > _MIN_CONTRAST)
    spacing = _MIN_SPACING * grey.shape[1]
    corners = cv2.goodFeaturesToTrack(grey, _MAX_LANDMARKS, _MIN_QUALITY, spacing, mask=usable)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def has_moved(landmarks: Array, before: BgrImage, now: BgrImage, foreground: Array) -> bool:
    """Whether the camera moved or was covered between two images, which differ in `foreground`."""
    if len(landmarks) < MIN_LANDMARKS:
        return False
    columns, rows = landmarks.astype(int).T
    unchanged = np.mean(cv2.blur(foreground, _NEIGHBOURHOOD)[rows, columns] < _MAX_UNCHANGED_MEAN)
    if unchanged > _ENOUGH_UNCHANGED:
        return False
    mostly_foreground = cv2.countNonZero(foreground) > _COVERED_FRACTION * foreground.size
    if unchanged < _FEW_UNCHANGED and mostly_foreground:
        return True

    # Noise can mark a corner as changed, and so can a supply block that was restocked a little off
    # its mark. Optical flow finds such a corner about where it was.
    first, second = min_channel(before), min_channel(now)
    starts, ends = _track(landmarks, first, second, initial_shift=(0, 0))
    shifts = np.linalg.norm(ends - starts, axis=1)
    stationary = np.count_nonzero(shifts < _TOLERATED_SHAKE_PIXELS)
    if stationary >= max(_MIN_STATIONARY, _FEW_UNCHANGED * len(landmarks)):
        return False
    if _is_global_motion(landmarks, starts, ends, first.shape):
        return True

    # Optical flow has a short range, so try again from the shift of the whole image.
    edges = [cv2.Laplacian(grey, cv2.CV_32F, ksize=3) for grey in (first, second)]
    shift, _ = cv2.phaseCorrelate(*edges)
    starts, ends = _track(landmarks, first, second, shift)
    return _is_global_motion(landmarks, starts, ends, first.shape)


def have_same_layout(first: BgrImage, second: BgrImage) -> bool:
    """Whether two images have their large shapes in the same places."""
    before, now = _layout(first), _layout(second)
    if min(before.std(), now.std()) <= _MIN_LAYOUT_CONTRAST:
        return False
    return float(np.corrcoef(before.ravel(), now.ravel())[0, 1]) > _MIN_LAYOUT_CORRELATION


def _layout(image: BgrImage) -> Array:
    """An image's large shapes, without the even broader shading."""
    small = cv2.resize(min_channel(image), _LAYOUT_SIZE, interpolation=cv2.INTER_AREA)
    shapes = small.astype(np.float32)
    return np.asarray(shapes - cv2.blur(shapes, _LAYOUT_HIGH_PASS))


def _track(
    landmarks: Array, first: Array, second: Array, initial_shift: Sequence[float]
) -> tuple[Array, Array]:
    """Return the landmarks that Lucas-Kanade flow finds again, and their new positions."""
    ends, found, errors = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        landmarks,
        (landmarks + np.array(initial_shift)).astype(np.float32),
        winSize=_FLOW_WINDOW,
        maxLevel=2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    tracked = (found.ravel() > 0) & (errors.ravel() < _MAX_FLOW_ERROR)
    return landmarks[tracked], ends[tracked]


def _is_global_motion(landmarks: Array, starts: Array, ends: Array, shape: Sequence[int]) -> bool:
    """Whether one similarity transform, larger than a shake, explains tracks all over the image."""
    if len(starts) < MIN_LANDMARKS:
        return False
    motion, inliers = cv2.estimateAffinePartial2D(
        starts, ends, ransacReprojThreshold=_RANSAC_PIXELS
    )
    inlier_count = np.count_nonzero(inliers)
    if motion is None or inlier_count < max(MIN_LANDMARKS, _MIN_INLIERS * len(landmarks)):
        return False
    extent = np.ptp(starts[inliers.ravel() > 0], axis=0)
    clustered = (extent < _CLUSTER_SIZE * np.array(shape[::-1])).all()
    if clustered and inlier_count < _MAX_CLUSTER_INLIERS * len(landmarks):
        return False
    moved = landmarks @ motion[:, :2].T + motion[:, 2]
    return bool(np.median(np.linalg.norm(moved - landmarks, axis=1)) > _TOLERATED_SHAKE_PIXELS)
