"""Works out block heights and perspective from one tower whose blocks are known.

One picture mixes them up: a block looks tall because it is, because it is nearer, or because its
top face shows. So many cameras are tried, and weighed by the outline, the edges and toy blocks'
habit of sharing their measures.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opaque_ros.perception._views import draw
from opaque_ros.perception.calibration.model import Perspective, Stand
from opaque_ros.perception.images import Array, Window
from opaque_ros.perception.reading.heights import SQUARELY, Guesses, Spans
from opaque_ros.perception.reading.perspective import Cameras, every_camera
from opaque_ros.perception.reading.runs import Column, Run
from opaque_ros.perception.reading.silhouette import Outline

_CAMERAS, _SIDES = 800, 20
"""How many of each are tried."""
_HEIGHT_SPREAD = 0.45
"""One standard deviation of the log of a block's height in sides, knowing nothing else."""
_USUAL_HEIGHTS = {1.0: 0.66, 1.5: 0.08, 2.0: 0.08, 0.5: 0.06}
"""The heights in sides to which blocks are commonly made, and the chance of each."""
_LIKE_A_LOWER = 0.6
"""The chance that a new kind of block is as tall as one lower down."""
_MISMEASURED = 0.01
"""The chance that two blocks of one name measure differently."""
_MISCOUNTED, _MOST_MISCOUNTED = 1.0, 3
"""The cost of supposing that a list has the wrong number of blocks, and by how many each run may
then be out.
"""
_REPEATS_MISCOUNTED = 2.0
"""What it adds where the list repeats a name. Someone who does that has counted the blocks."""
_MAKE = 0.025
"""How much blocks of one make differ in height, as a fraction."""
_EQUAL, _NEVER_EQUAL = 2.2, 0.2
"""Heights that differ by fewer standard deviations than this are taken to be the same, up to that
fraction.
"""
_FALSELY_EQUAL = 3.0
"""The chance that they are not, for each unit of relative error: a rough measure hides a real
difference.
"""
_FLATTEST, _LEAST_ERROR, _LEAST_TAPER_ERROR = 0.25, 0.005, 0.001
"""Floors on a height in sides, on its error in block widths, and on the taper's error."""


class Height(NamedTuple):
    """A block's height and its error, and how far up the picture it was measured, in block
    widths.
    """

    value: float
    error: float
    level: float


@dataclass(frozen=True)
class Measures:
    """Where a tower stands, each block's height, and the perspectives that would explain its
    picture.

    Attributes:
        sides_to_a_width: what turns a height in block widths into one in sides.
    """

    stand: Stand
    heights: Mapping[str, Height]
    perspectives: tuple[Perspective, ...]
    sides_to_a_width: float


def measure(
    runs: list[Run], counts: list[int], column: Column, outline: Outline, window: Window
) -> Measures:
    """Measure a tower of `counts` blocks in each of `runs`."""
    guesses, outline_cost = _guesses_for(outline, window)
    heights, noise, cost = _fit(runs, counts, Spans(runs, column, outline, guesses))
    drawn, costs = draw(outline_cost + cost)

    cameras, side, weights = guesses.cameras[drawn], guesses.side[drawn], np.exp(-costs)
    stand = _stand(cameras, weights, column, outline, window)
    width = stand.block_width / window.step
    widths_to_a_side = side * cameras.upright(outline.foot) / width
    looks, errors = (
        heights[:, drawn] * widths_to_a_side,
        (noise[:, drawn] * widths_to_a_side) @ weights,
    )
    found, stretches = {}, {}
    for name in dict.fromkeys(run.name for run in runs):
        own = np.array([run.name == name for run in runs])
        look, error = _among_equals(own, looks, errors, weights)
        mean = float(look @ weights)
        level = (
            np.mean([outline.foot - (run.bottom + run.top) / 2 for run in runs if run.name == name])
            / width
        )
        error = max(float(np.sqrt(error**2 + (look - mean) ** 2 @ weights)), _LEAST_ERROR)
        found[name], stretches[name] = (
            Height(round(mean, 3), round(error, 3), round(float(level), 2)),
            look / mean,
        )
    perspectives = tuple(
        Perspective(
            pitch=round(float(np.degrees(cameras.pitch[index])), 1),
            focal=round(float(cameras.focal[index] * window.step / max(window.size)), 3),
            side=round(float(side[index] * window.step), 2),
            cost=round(float(costs[index]), 2),
            stretch={name: round(float(stretch[index]), 3) for name, stretch in stretches.items()},
        )
        for index in range(len(drawn))
    )
    return Measures(stand, found, perspectives, float(weights @ (1 / widths_to_a_side)))


def likely_counts(
    runs: list[Run], listed: list[int], column: Column, outline: Outline, window: Window
) -> list[int]:
    """How many blocks each run seems to have, by its seams and its proportions.

    Near ties go to what was `listed`.
    """
    guesses, outline_cost = _guesses_for(outline, window)
    spans = Spans(runs, column, outline, guesses)

    @functools.cache
    def cost_of(counts: tuple[int, ...]) -> float:
        costs = outline_cost + _fit(runs, list(counts), spans)[2]
        mistake = 0.0 if list(counts) == listed else _MISCOUNTED
        if list(counts) != listed[::-1]:
            mistake += _REPEATS_MISCOUNTED * any(
                1 < old != new for old, new in zip(listed, counts, strict=True)
            )
        return float(mistake - np.logaddexp.reduce(-costs))

    best = min(tuple(listed), tuple(reversed(listed)), key=cost_of)
    for index, count in enumerate(listed):
        options = range(max(1, count - _MOST_MISCOUNTED), count + _MOST_MISCOUNTED + 1)
        best = min(
            best, *((*best[:index], option, *best[index + 1 :]) for option in options), key=cost_of
        )
    return list(best)


def _guesses_for(outline: Outline, window: Window) -> tuple[Guesses, Array]:
    """Many cameras and block sizes, and how ill each suits the outline."""
    pitch, focal, cost = every_camera(_CAMERAS)
    cameras = Cameras(
        pitch, focal * max(window.size) / window.step, window.inward(0, window.size[1] / 2)[1]
    )
    side, outline_cost = outline.weigh(cameras[:, None], _SIDES)
    return Guesses(cameras[np.arange(side.size) // _SIDES], side.ravel()), (
        cost[:, None] + outline_cost
    ).ravel()


def _fit(runs: list[Run], counts: list[int], spans: Spans) -> tuple[Array, Array, Array]:
    """By run and guess, a block's height in sides and its error; and by guess, how ill those and
    the edges fit.
    """
    indices, blocks = np.arange(len(runs)), np.array(counts)
    heights = np.maximum(spans.height / blocks[:, None], _FLATTEST)
    noise = spans.noise(indices, blocks, SQUARELY) / blocks[:, None]
    edges = spans.seam_costs(indices, blocks).sum(0) + spans.rim_cost
    return heights, noise, edges + _height_cost([run.name for run in runs], heights, noise)


def _stand(
    cameras: Cameras, weights: Array, column: Column, outline: Outline, window: Window
) -> Stand:
    foot, top = outline.foot, column.first
    width = float(np.exp(outline.log_widths(cameras[:, None]).mean(1) @ weights))
    tapers = cameras.taper(foot)
    taper = float(tapers @ weights)
    centres = np.array([column.centre(row + width / 2, row - width / 2) for row in outline.rows])
    # Verticals meet at a point below the middle of the picture.
    slant = taper * (centres[0] - window.inward(window.size[0] / 2, 0)[0])
    x = float(np.median(centres - slant * (foot - outline.rows)))
    return Stand(
        box=window.outward(column.left.min(), top, column.right.max(), foot),
        foot=(round(window.x + window.step * x, 1), round(window.y + window.step * foot, 1)),
        block_width=round(width * window.step, 2),
        taper=round(taper * width, 4),
        taper_error=round(
            max(float(np.sqrt((tapers - taper) ** 2 @ weights)) * width, _LEAST_TAPER_ERROR), 4
        ),
        slant=round(float(slant), 4),
        top_face=round(float(cameras.depth(top).clip(0) @ weights), 2),
        face_on=outline.face_on,
    )


def _height_cost(names: list[str], heights: Array, noise: Array) -> Array:
    """Blocks of one name share a height. Blocks of different names often do, and many are cubes."""

    def density(offset: Array, spread: Array | float) -> Array:
        return np.asarray(np.exp(-((offset / spread) ** 2) / 2) / spread)

    logs, spreads, cost = (
        np.log(heights),
        np.hypot(noise / heights, _MAKE),
        np.zeros(heights.shape[1]),
    )
    for upper, name in enumerate(names):
        odds = (1 - sum(_USUAL_HEIGHTS.values())) * density(logs[upper], _HEIGHT_SPREAD)
        for usual, chance in _USUAL_HEIGHTS.items():
            odds += chance * density(logs[upper] - np.log(usual), spreads[upper])
        if upper:
            alike = density(logs[:upper] - logs[upper], np.hypot(spreads[:upper], spreads[upper]))
            namesakes = [lower for lower in range(upper) if names[lower] == name]
            chance = 1 - _MISMEASURED if namesakes else _LIKE_A_LOWER
            odds = chance * alike[namesakes or slice(None)].mean(0) + (1 - chance) * odds
        cost -= np.log(odds)
    return cost


def _among_equals(own: Array, looks: Array, errors: Array, weights: Array) -> tuple[Array, float]:
    """The height of the runs marked `own` by guess, and its error, sharpened by other runs that are
    as tall.
    """

    def pool(marked: Array) -> tuple[Array, float]:
        precision = errors[marked] ** -2
        return precision @ looks[marked] / precision.sum(), float(precision.sum() ** -0.5)

    alone, error = pool(own)
    apart = np.sqrt((looks - alone) ** 2 @ weights)
    shared, shared_error = pool(
        own | (apart < np.minimum(_EQUAL * np.hypot(errors, error), _NEVER_EQUAL * alone @ weights))
    )
    doubt, moved = (
        min(_FALSELY_EQUAL * error / float(alone @ weights), 1),
        float((shared - alone) @ weights),
    )
    return shared, float(np.sqrt((1 - doubt) * shared_error**2 + doubt * error**2 + moved**2 / 2))


def pooled(estimates: list[Height]) -> Height:
    """One height from several. The error grows where they disagree."""
    values, errors, levels = np.array(estimates).T
    mean, level = (float(np.average(each, weights=errors**-2)) for each in (values, levels))
    scatter = np.average((values - mean) ** 2, weights=errors**-2) / len(values)
    error = float(np.sqrt(1 / (errors**-2).sum() + scatter))
    return Height(round(mean, 3), round(max(error, _LEAST_ERROR), 3), round(level, 2))
