"""Works out block heights and perspective from one tower whose blocks are known.

One picture mixes them up: a block looks tall because it is, because it is nearer, or because its top face shows.
So every taper and top face is tried, and weighed by the widths, the edges and by toy blocks' habit of sharing heights.
"""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opaque_ros.perception._perspective import face_cost, magnified, pitch_of, rectified
from opaque_ros.perception._pixels import Array, Window, median
from opaque_ros.perception._runs import Column, Run
from opaque_ros.perception._seams import edge_strength, is_face_on, support
from opaque_ros.perception._stacks import Patch
from opaque_ros.perception.calibration import Stand

_TAPERS = np.linspace(-0.03, 0.15, 121)[:, None]
_FACES = np.linspace(0, 0.9, 46)


class Height(NamedTuple):
    """A block's height and its error, and how far up the picture it was measured, in block widths."""

    value: float
    error: float
    level: float


@dataclass(frozen=True)
class Measures:
    """Where a tower stands, and each block's height."""

    stand: Stand
    heights: Mapping[str, Height]


def roof_relief(top: Patch) -> float:
    """How far the outline's two upper corners lie below its peak, together, in block widths.

    For a turned block that is about the depth of the top face, even where no edge shows inside the outline.
    """
    upper = slice(round(0.5 * top.width), round(0.5 * top.width) + 5)
    if len(top.mask) <= upper.stop:
        return 0.0
    inset = max(1, round(0.04 * top.width))
    left, right = (int(median(side[upper])) - top.box[0] for side in top.sides)
    roof = top.ends[0][left : max(right, left + 2 * inset + 1)]
    return float(roof[min(inset, len(roof) - 1)] + roof[max(-1 - inset, -len(roof))] - 2 * roof.min()) / top.width


def measure(runs: list[Run], counts: list[int], column: Column, window: Window, relief: float) -> Measures:
    """Measure a tower of `counts` blocks in each of `runs`, whose top block has the `roof_relief` given."""
    size = window.size
    foot, top = runs[0].bottom, runs[-1].top
    spans = [
        span
        for run, count in zip(runs, counts, strict=True)
        for span in itertools.pairwise(np.linspace(run.bottom, run.top, count + 1))
    ]
    spans[-1] = (spans[-1][0], (spans[-1][0] + 2 * top) / 3)
    widths = np.array([column.width(*span) for span in spans])
    centres = np.array([column.centre(*span) for span in spans])
    rises = foot - np.mean(spans, axis=1)
    tapers = _TAPERS / widths[0]
    logs = np.log(widths / magnified(rises, tapers))
    scales = np.exp(logs.mean(1, keepdims=True))

    # Axes: taper, top face.
    rims = top + _FACES * widths[-1]
    edges = [rectified(foot - row, tapers) + 0 * rims for row in (*(run.bottom for run in runs), rims)]
    heights = np.maximum(np.diff(edges, axis=0) / scales / np.array(counts)[:, None, None], 0.05)
    rim = support(column, edge_strength(column, runs[-1].bottom, top), rims, 1 + 0.04 * widths[-1])
    # A turned block looks wider, so a few widths can line up by chance unless every block faces the camera.
    face_on = is_face_on(column, spans)
    chance = 0.3 / widths[0] if face_on else 0.03 + 0.15 * np.std(np.diff(centres, prepend=centres[0])) / widths[0]
    cost = (len(widths) - 1) / 2 * np.log(logs.var(1, keepdims=True) + chance**2)
    pitch = pitch_of(tapers / window.step, window.y + window.step * foot, size)
    cost = cost + ((pitch - 0.15) / np.where(pitch < 0.15, 0.15, 0.4)) ** 2 / 2
    cost = cost + face_cost(_FACES, pitch, window.y + window.step * top, size)
    cost = cost + (np.maximum(0.9 * relief - 0.03 - _FACES, 0) / 0.045) ** 2 / 2 * (1 - 0.7 * rim)
    if not face_on:
        cost = cost + (np.maximum(_FACES - 1.2 * relief - 0.06, 0) / 0.1) ** 2 / 2 * (1 - rim)
    cost = cost + np.where(heights[-1] < 0.3, 50, 0)
    cost = (
        cost
        + np.where(_FACES > 0.1, (3 - 10 * rim if face_on else 0.5 - 7.5 * rim), -1.5 * (_FACES == 0))
        + _height_cost(runs, heights)
    )
    weights = np.exp(cost.min() - cost)
    best = np.unravel_index(cost.argmin(), cost.shape)

    def spread(values: Array, index: np.intp, weights: Array) -> float:
        return float(np.sqrt(np.average((values - values[index]) ** 2, weights=weights)))

    scale, face = float(scales[best[0], 0]), float(_FACES[best[1]])
    # Verticals meet at a point below the middle of the picture.
    taper = float(tapers[best[0], 0])
    slant = taper * (window.x + window.step * centres[0] - size[0] / 2) / window.step
    x = float(np.median(centres - slant * rises))
    stand = Stand(
        box=window.outward(column.left.min(), top, column.right.max(), foot),
        foot=(round(window.x + window.step * x, 1), round(window.y + window.step * foot, 1)),
        block_width=round(scale * window.step, 2),
        taper=round(taper * scale, 4),
        taper_error=round(max(spread(_TAPERS[:, 0], best[0], weights.sum(1)), 0.001), 4),
        slant=round(float(slant), 4),
        top_face=round(face, 2),
        face_on=face_on,
    )
    doubt = spread(heights[-1, best[0]], best[1], weights.sum(0))
    found: dict[str, Height] = {}
    for run, count, height in zip(runs, counts, heights[:, best[0]], strict=True):
        # Seen from above, a block set forward or back has its edges lower or higher.
        steepness = face + (run.bottom - top) * window.step / max(size) if face else 0
        blur = 0.5 / scale + (0 if face_on else 0.01) + (0.06 if face_on else 0.08) * steepness
        error = np.hypot(blur / count, doubt if run is runs[-1] else 0)
        new = Height(height[best[1]], error, (foot - (run.bottom + run.top) / 2) / scale)
        found[run.name] = pooled([new, found[run.name]] if run.name in found else [new])
    # The top face was chosen partly to make heights agree, so their agreeing cannot lessen the doubt about it.
    top_name = runs[-1].name
    only_on_top = sum(count for run, count in zip(runs, counts, strict=True) if run.name == top_name) == 1
    sharpened = {name: _among_equals(height, list(found.values())) for name, height in found.items()}
    if only_on_top:
        sharpened[top_name] = sharpened[top_name]._replace(error=max(sharpened[top_name].error, round(doubt, 3)))
    return Measures(stand, sharpened)


def _among_equals(height: Height, heights: list[Height]) -> Height:
    """`height`, sharpened by those of `heights` that differ from it by no more than their errors."""
    equals = [other for other in heights if abs(other.value - height.value) < 2.2 * np.hypot(other.error, height.error)]
    shared = pooled(equals)
    return shared._replace(error=round(max(shared.error, abs(shared.value - height.value) / 2), 3))


def pooled(estimates: list[Height]) -> Height:
    """One height from several. The error grows where they disagree."""
    values, errors, levels = np.array(estimates).T
    mean, level = (float(np.average(each, weights=errors**-2)) for each in (values, levels))
    scatter = np.average((values - mean) ** 2, weights=errors**-2) / len(values)
    error = float(np.sqrt(1 / (errors**-2).sum() + scatter))
    return Height(round(mean, 3), round(max(error, 0.005), 3), round(level, 2))


def _height_cost(runs: list[Run], heights: Array) -> Array:
    """Blocks of one name share a height, and blocks of different names often do."""
    cost = np.zeros(heights.shape[1:])
    for upper in range(1, len(runs)):
        alike = np.exp(-((np.log(heights[:upper] / heights[upper]) / 0.06) ** 2) / 2)
        same = [lower for lower in range(upper) if runs[lower].name == runs[upper].name]
        cost -= np.log(0.001 + alike[same].mean(0)) if same else np.log(0.12 + alike.mean(0))
    return cost
