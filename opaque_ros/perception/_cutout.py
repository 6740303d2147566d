"""Cuts a tower out of the box that was drawn round it, whatever its colours and whatever is behind
it.
"""

import cv2
import numpy as np

from opaque_ros.perception.images import Array, Box, Window, square

_WORKING_WIDTH = 44
"""The box's width in pixels while it is cut. The labelling that follows finds the exact edges."""
_MOST_PIXELS = 40_000
"""A very long box is cut at a smaller scale still, so that it stays quick."""
_SLACK = 0.2
"""How far a tower may stick out of a box that is too tight, in box widths."""
_RING = 0.55
"""How much of the picture round the box is taken for a sample of the background, in box widths."""
_ROUNDS = 2


def cut_out(window: Window, box: Box) -> Array:
    """A mask of `window`: 255 on what is in `box` and unlike what is round it. This is GrabCut."""
    corners = np.array([window.inward(*box[:2]), window.inward(*box[2:])])
    width, outward = corners[1, 0] - corners[0, 0], np.array([[-1], [1]])
    (left, top), (right, bottom) = ring = (
        np.rint(corners + outward * _RING * width).clip(0).astype(int)
    )
    part = window.pixels[top:bottom, left:right]
    scale = min(1, _WORKING_WIDTH / width, (_MOST_PIXELS / part[..., 0].size) ** 0.5)
    small = cv2.resize(part, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    marks = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    for mark, reach in ((cv2.GC_PR_BGD, _SLACK * width), (cv2.GC_PR_FGD, 0)):
        (x0, y0), (x1, y1) = (
            np.rint((corners + outward * reach - ring[0]) * scale).clip(0).astype(int)
        )
        marks[y0:y1, x0:x1] = mark
    if (marks == cv2.GC_BGD).any() and (marks == cv2.GC_PR_FGD).any():
        # Its colour models start from random centres, and a picture must always read the same.
        cv2.setRNGSeed(1)
        cv2.grabCut(
            small,
            marks,
            (0, 0, 0, 0),
            np.zeros((1, 65)),
            np.zeros((1, 65)),
            _ROUNDS,
            cv2.GC_INIT_WITH_MASK,
        )
    found = cv2.resize((marks == cv2.GC_PR_FGD).astype(np.float32), part.shape[1::-1]) >= 0.5
    mask = np.zeros(window.pixels.shape[:2], np.uint8)
    mask[top:bottom, left:right] = cv2.morphologyEx(
        found.view(np.uint8) * 255, cv2.MORPH_CLOSE, square(3)
    )
    return mask
