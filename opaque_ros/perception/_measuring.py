"""Works out block heights and perspective from one tower whose blocks are known.

One picture mixes them up: a block looks tall because it is, because it is nearer, or because its top face shows.
So every taper and top face is tried, and weighed by the widths, the edges and by toy blocks' habit of sharing heights.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._counting import rectified
from opaque_ros.perception._pixels import Array, Window
from opaque_ros.perception._runs import Column, Run
from opaque_ros.perception._seams import edge_strength, is_face_on, support
from opaque_ros.perception.calibration import Stand

_TAPERS = np.linspace(-0.03, 0.15, 121)[:, None]
_FACES = np.linspace(0, 0.9, 46)


@dataclass(frozen=True)
class Measures:
    """Where a tower stands, and each block's height with its error, in block widths."""

    stand: Stand
    heights: Mapping[str, tuple[float, float]]


def measure(runs: list[Run], counts: list[int], column: Column, window: Window, size: tuple[int, int]) -> Measures:
    """Measure a tower of `counts` blocks in each of `runs`, in a picture of `size`."""
    foot, top = runs[0].bottom, runs[-1].top
    spans = [
        span
        for run, count in zip(runs, counts, strict=True)
        for span in itertools.pairwise(np.linspace(run.bottom, run.top, count + 1))
    ]
    spans[-1] = (spans[-1][0], (spans[-1][0] + 2 * top) / 3)
    widths = np.array([column.width(*span) for span in spans])
    rises = foot - np.mean(spans, axis=1)
    tapers = _TAPERS / widths[0]
    logs = np.log(widths / np.maximum(1 + tapers * rises, 0.2))
    scales = np.exp(logs.mean(1, keepdims=True))

    # Axes: taper, top face.
    rims = top + _FACES * widths[-1]
    edges = [rectified(foot - row, tapers) + 0 * rims for row in (*(run.bottom for run in runs), rims)]
    heights = np.maximum(np.diff(edges, axis=0) / scales / np.array(counts)[:, None, None], 0.05)
    rim = support(column, edge_strength(column, runs[-1].bottom, top), rims, 1 + 0.04 * widths[-1])
    cost = (len(widths) - 1) / 2 * np.log(logs.var(1, keepdims=True) + (0.3 / widths[0]) ** 2)
    cost = cost + _lens_cost(tapers / window.step, window.y + window.step * np.array([foot, top]), size)
    cost = cost + np.where(_FACES > 0.1, 1.5 - 6 * rim, -1.5 * (_FACES == 0)) + _height_cost(runs, heights)
    weights = np.exp(cost.min() - cost)
    weights /= weights.sum()
    best = np.unravel_index(cost.argmin(), cost.shape)

    def spread(values: Array) -> float:
        return float(np.sqrt((weights * (values - np.broadcast_to(values, cost.shape)[best]) ** 2).sum()))

    scale, face = float(scales[best[0], 0]), float(_FACES[best[1]])
    face_on = is_face_on(column, spans)
    centres = np.array([column.centre(*span) for span in spans])
    # Verticals meet at a point below the middle of the picture.
    taper = float(tapers[best[0], 0])
    slant = taper * (window.x + window.step * centres[0] - size[0] / 2) / window.step
    x = float(np.median(centres - slant * rises))
    stand = Stand(
        box=window.outward(column.left.min(), top, column.right.max(), foot),
        foot=(round(window.x + window.step * x, 1), round(window.y + window.step * foot, 1)),
        block_width=round(scale * window.step, 2),
        taper=round(taper * scale, 4),
        taper_error=round(max(spread(_TAPERS), 0.001), 4),
        slant=round(float(slant), 4),
        top_face=round(face, 2),
        face_on=face_on,
    )
    blur = 0.5 / scale + (0 if face_on else 0.015 + 0.05 * face)
    found = [
        (run.name, float(height[best]), float(np.hypot(blur / count, spread(height))))
        for run, count, height in zip(runs, counts, heights, strict=True)
    ]
    return Measures(stand, {name: pooled([item[1:] for item in found if item[0] == name]) for name, _, _ in found})


def pooled(estimates: list[tuple[float, float]]) -> tuple[float, float]:
    """One value and error from several. The error grows where they disagree."""
    values, errors = np.array(estimates).T
    mean = np.average(values, weights=errors**-2)
    scatter = np.average((values - mean) ** 2, weights=errors**-2) / len(values)
    return round(float(mean), 4), round(max(float(np.sqrt(1 / (errors**-2).sum() + scatter)), 0.001), 4)


def _lens_cost(tapers: Array, rows: Array, size: tuple[int, int]) -> Array:
    """How ill each taper and top face suit a camera with an ordinary lens, at an ordinary pitch."""
    lens = max(size)
    foot, top = (rows - size[1] / 2) / lens
    pitch = tapers * lens / np.maximum(1 + tapers * lens * foot, 0.2)
    mismatch = (_FACES - np.maximum(pitch + top, 0)) / (0.1 + 0.3 * np.abs(pitch))
    return np.asarray(((pitch - 0.15) / np.where(pitch < 0.15, 0.15, 0.4)) ** 2 / 2 + 2 * np.log1p(mismatch**2 / 4))


def _height_cost(runs: list[Run], heights: Array) -> Array:
    """Blocks of one name share a height, and blocks of different names often do."""
    cost = np.zeros(heights.shape[1:])
    for upper in range(1, len(runs)):
        alike = np.exp(-((np.log(heights[:upper] / heights[upper]) / 0.05) ** 2) / 2)
        same = [lower for lower in range(upper) if runs[lower].name == runs[upper].name]
        cost -= np.log(0.001 + alike[same].mean(0)) if same else np.log(0.12 + alike.mean(0))
    return cost
