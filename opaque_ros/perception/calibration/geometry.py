"""Estimates block heights and the camera's perspective from one tower whose blocks are known.

One image confounds them: a block may look tall because it is, because it is nearer, or because its
top face shows. So many cameras are tried, and weighted by the silhouette, the seams, and a prior
that toy blocks tend to share their dimensions. `reading.perspective` defines costs and sides.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from opaque_ros.perception.calibration.model import Perspective, Stand
from opaque_ros.perception.calibration.sample import CalibrationSample
from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.heights import Hypotheses, RunHeights
from opaque_ros.perception.reading.perspective import PinholeCameras, camera_prior, resample
from opaque_ros.perception.reading.runs import Run

_CAMERAS, _SIDES_PER_CAMERA = 800, 20
_STACKING_SIGMA = 0.02  # sides; a calibration tower is stacked with care

# The prior on block heights, in sides.
_LOG_HEIGHT_SIGMA = 0.45  # around 1, if nothing else is known
_COMMON_HEIGHTS = {1.0: 0.66, 1.5: 0.08, 2.0: 0.08, 0.5: 0.06}  # with their probabilities
_SAME_HEIGHT_AS_OTHER_KIND = 0.6  # the probability that a new kind matches a lower block
_SAME_HEIGHT_AS_OWN_KIND = 0.99
_MANUFACTURING_SIGMA = 0.025  # as a fraction

# Pooling the heights of different kinds that measure alike.
_MAX_POOLING_SIGMAS = 2.2
_MAX_POOLING_FRACTION = 0.2
_FALSE_POOLING_PER_ERROR = 3.0  # the probability that they differ, per unit of relative error

# Doubting the listed counts.
_MISCOUNT_COST = 1.0
_MISCOUNTED_REPEAT_COST = 2.0  # added where a name is repeated, since that user has counted
_MAX_MISCOUNT = 3  # blocks in one run

_MIN_HEIGHT = 0.25  # sides
_MIN_HEIGHT_ERROR = 0.005  # block widths
_MIN_TAPER_ERROR = 0.001


class HeightEstimate(NamedTuple):
    """A block's height, its standard deviation, and how far up it was seen, in block widths."""

    value: float
    error: float
    measured_at: float


@dataclass(frozen=True)
class TowerGeometry:
    """Where a tower stands, each block's height, and the perspectives that explain its image.

    Attributes:
        sides_per_width: the factor from a height in block widths to one in sides.
    """

    stand: Stand
    heights: Mapping[str, HeightEstimate]
    perspectives: tuple[Perspective, ...]
    sides_per_width: float


def estimate_geometry(sample: CalibrationSample) -> TowerGeometry:
    """Measure a tower, taking its listed counts to be right."""
    roi, foot = sample.roi, sample.silhouette.foot
    hypotheses, silhouette_costs, run_heights = _hypotheses_for(sample)
    heights, sigmas, height_costs = _fit_heights(sample.runs, sample.counts, run_heights)
    kept, costs = resample(silhouette_costs + height_costs)
    cameras, sides, weights = hypotheses.cameras[kept], hypotheses.side[kept], np.exp(-costs)
    stand = _estimate_stand(sample, cameras, weights)

    width = stand.block_width / roi.step
    widths_per_side = sides * cameras.height_ratio(foot) / width
    heights = heights[:, kept] * widths_per_side
    errors = (sigmas[:, kept] * widths_per_side) @ weights
    rises = np.array([foot - (run.bottom + run.top) / 2 for run in sample.runs])
    estimates, stretches = {}, {}
    for name in dict.fromkeys(run.name for run in sample.runs):
        has_name = np.array([run.name == name for run in sample.runs])
        height, error = _pool_equal_runs(has_name, heights, errors, weights)
        mean = float(height @ weights)
        error = max(float(np.sqrt(error**2 + (height - mean) ** 2 @ weights)), _MIN_HEIGHT_ERROR)
        measured_at = float(rises[has_name].mean() / width)
        estimates[name] = HeightEstimate(round(mean, 3), round(error, 3), round(measured_at, 2))
        stretches[name] = height / mean

    perspectives = tuple(
        Perspective(
            pitch=round(float(np.degrees(cameras.pitch[index])), 1),
            focal=round(float(cameras.focal[index] * roi.step / max(roi.image_size)), 3),
            side=round(float(sides[index] * roi.step), 2),
            cost=round(float(costs[index]), 2),
            stretch={name: round(float(stretch[index]), 3) for name, stretch in stretches.items()},
        )
        for index in range(len(kept))
    )
    return TowerGeometry(stand, estimates, perspectives, float(weights @ (1 / widths_per_side)))


def likeliest_counts(sample: CalibrationSample) -> list[int]:
    """Each run's count according to its seams and proportions. Near ties go to the listed one."""
    _, silhouette_costs, run_heights = _hypotheses_for(sample)
    listed = tuple(sample.counts)

    @functools.cache
    def cost_of(counts: tuple[int, ...]) -> float:
        _, _, height_costs = _fit_heights(sample.runs, list(counts), run_heights)
        log_evidence = np.logaddexp.reduce(-(silhouette_costs + height_costs))
        return float(_miscount_cost(listed, counts) - log_evidence)

    best = min(listed, listed[::-1], key=cost_of)
    for index, count in enumerate(listed):
        options = range(max(1, count - _MAX_MISCOUNT), count + _MAX_MISCOUNT + 1)
        variants = [(*best[:index], option, *best[index + 1 :]) for option in options]
        best = min(best, *variants, key=cost_of)
    return list(best)


def combine_heights(estimates: list[HeightEstimate]) -> HeightEstimate:
    """The inverse-variance weighted mean. Its error grows where the estimates disagree."""
    values, errors, measured_at = np.array(estimates).T
    precisions = errors**-2
    mean = float(np.average(values, weights=precisions))
    scatter = np.average((values - mean) ** 2, weights=precisions) / len(values)
    error = max(float(np.sqrt(1 / precisions.sum() + scatter)), _MIN_HEIGHT_ERROR)
    mean_measured_at = float(np.average(measured_at, weights=precisions))
    return HeightEstimate(round(mean, 3), round(error, 3), round(mean_measured_at, 2))


def _miscount_cost(listed: tuple[int, ...], counts: tuple[int, ...]) -> float:
    if counts == listed:
        return 0.0
    changes_a_repeat = any(old > 1 and new != old for old, new in zip(listed, counts, strict=True))
    if changes_a_repeat and counts != listed[::-1]:
        return _MISCOUNT_COST + _MISCOUNTED_REPEAT_COST
    return _MISCOUNT_COST


def _hypotheses_for(sample: CalibrationSample) -> tuple[Hypotheses, Array, RunHeights]:
    """Many cameras and block sizes, their costs by the silhouette, and the runs under each."""
    roi = sample.roi
    pitch, focal, prior_costs = camera_prior(_CAMERAS)
    cameras = PinholeCameras(pitch, focal * max(roi.image_size) / roi.step, roi.principal_point[1])
    sides, costs = sample.silhouette.score_sides(cameras[:, None], _SIDES_PER_CAMERA)
    hypotheses = Hypotheses(cameras[np.arange(sides.size) // _SIDES_PER_CAMERA], sides.ravel())
    run_heights = RunHeights(sample.runs, sample.profile, sample.silhouette, hypotheses)
    return hypotheses, (prior_costs[:, None] + costs).ravel(), run_heights


def _fit_heights(
    runs: list[Run], run_counts: list[int], run_heights: RunHeights
) -> tuple[Array, Array, Array]:
    """By run and hypothesis, a block's height in sides and its error; and each one's cost."""
    indices, counts = np.arange(len(runs)), np.array(run_counts)
    heights = np.maximum(run_heights.height / counts[:, None], _MIN_HEIGHT)
    sigmas = run_heights.height_sigma(indices, counts, _STACKING_SIGMA) / counts[:, None]
    edge_costs = run_heights.seam_costs(indices, counts).sum(0) + run_heights.rim_cost
    prior_costs = _height_prior_costs([run.name for run in runs], heights, sigmas)
    return heights, sigmas, edge_costs + prior_costs


def _height_prior_costs(names: list[str], heights: Array, sigmas: Array) -> Array:
    """Blocks of one name share a height. Blocks of different names often do, and many are cubes."""
    log_heights = np.log(heights)
    log_sigmas = np.hypot(sigmas / heights, _MANUFACTURING_SIGMA)
    costs = np.zeros(heights.shape[1])
    for index, name in enumerate(names):
        log_height, log_sigma = log_heights[index], log_sigmas[index]
        density = (1 - sum(_COMMON_HEIGHTS.values())) * _gaussian(log_height, _LOG_HEIGHT_SIGMA)
        for common, probability in _COMMON_HEIGHTS.items():
            density += probability * _gaussian(log_height - np.log(common), log_sigma)
        if index > 0:
            namesakes = [lower for lower in range(index) if names[lower] == name]
            peers = namesakes or list(range(index))
            matching = _SAME_HEIGHT_AS_OWN_KIND if namesakes else _SAME_HEIGHT_AS_OTHER_KIND
            pair_sigmas = np.hypot(log_sigmas[peers], log_sigma)
            like_peers = _gaussian(log_heights[peers] - log_height, pair_sigmas).mean(0)
            density = matching * like_peers + (1 - matching) * density
        costs -= np.log(density)
    return costs


def _gaussian(offset: Array, sigma: Array | float) -> Array:
    """The normal density, without its constant factor."""
    return np.asarray(np.exp(-((offset / sigma) ** 2) / 2) / sigma)


def _estimate_stand(sample: CalibrationSample, cameras: PinholeCameras, weights: Array) -> Stand:
    profile, silhouette, roi = sample.profile, sample.silhouette, sample.roi
    foot, top = silhouette.foot, profile.first_row
    width = float(np.exp(silhouette.log_widths_at_foot(cameras[:, None]).mean(1) @ weights))
    tapers = cameras.taper(foot)
    taper = float(tapers @ weights)
    taper_error = float(np.sqrt((tapers - taper) ** 2 @ weights))
    centres = np.array([profile.centre(y + width / 2, y - width / 2) for y in silhouette.rows])
    # Verticals converge on a vanishing point below the middle of the image.
    slant = taper * (centres[0] - roi.principal_point[0])
    x = float(np.median(centres - slant * (foot - silhouette.rows)))
    return Stand(
        box=roi.image_box(profile.left.min(), top, profile.right.max(), foot),
        foot=(round(roi.x + roi.step * x, 1), round(roi.y + roi.step * foot, 1)),
        block_width=round(width * roi.step, 2),
        taper=round(taper * width, 4),
        taper_error=round(max(taper_error * width, _MIN_TAPER_ERROR), 4),
        slant=round(float(slant), 4),
        top_face=round(float(cameras.depth_ratio(top).clip(0) @ weights), 2),
        face_on=silhouette.face_on,
    )


def _pool_equal_runs(
    selected: Array, heights: Array, errors: Array, weights: Array
) -> tuple[Array, float]:
    """The `selected` runs' block height by hypothesis, and its error.

    Other runs whose blocks measure the same are pooled with them, to sharpen the estimate.
    """

    def pool(runs: Array) -> tuple[Array, float]:
        precisions = errors[runs] ** -2
        return precisions @ heights[runs] / precisions.sum(), float(precisions.sum() ** -0.5)

    alone, alone_error = pool(selected)
    mean = float(alone @ weights)
    differences = np.sqrt((heights - alone) ** 2 @ weights)
    tolerances = _MAX_POOLING_SIGMAS * np.hypot(errors, alone_error)
    is_equal = differences < np.minimum(tolerances, _MAX_POOLING_FRACTION * mean)
    pooled, pooled_error = pool(selected | is_equal)

    # A rough measurement can hide a real difference, so the error allows for pooling being wrong.
    wrong = min(_FALSE_POOLING_PER_ERROR * alone_error / mean, 1)
    shift = float((pooled - alone) @ weights)
    variance = (1 - wrong) * pooled_error**2 + wrong * alone_error**2 + shift**2 / 2
    return pooled, float(np.sqrt(variance))
