"""Counts the blocks in each run, from its height and its seams.

Every count is scored under every plausible camera and block size, and those are marginalised out. A
count is accepted only if it fits and is far likelier than all the others together. `perspective`
defines costs, sides and levels.
"""

import enum
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.images import Array, Roi
from opaque_ros.perception.reading.heights import Hypotheses, RunHeights
from opaque_ros.perception.reading.perspective import (
    CameraPosterior,
    PinholeCameras,
    camera_prior,
    normalise,
)
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import RowProfile, Run
from opaque_ros.perception.reading.silhouette import Silhouette

# Accepting a count.
_MIN_LOG_ODDS = 3.2  # about 25 to 1
_LOW_TOWER = 2.0  # sides; above this, errors seen from a steep camera have heavier tails...
_EXTRA_LOG_ODDS_PER_SIDE = 0.6  # ...so each further side adds this much, from straight above
_MAX_MISFIT = 3.5  # standard deviations from a whole number of blocks
_MAX_MISFIT_WITH_STRAY_EDGE = 1.7
_MAX_RUN_LENGTH = 16  # blocks

# The hypotheses.
_OTHER_CAMERAS = 128  # tried besides the calibration's
_PAIRING_PRIME = 211  # the stride by which they borrow block heights from the calibration's cameras
_SIDES_PER_CAMERA = 13
_SIDE_STEPS = np.linspace(-2.4, 2.4, _SIDES_PER_CAMERA)  # standard deviations from the expected
_LOG_SIDE_SIGMA = 0.012  # at the calibrated place
_LOG_SIDE_SIGMA_PER_WIDTH = 0.015  # for each block width away from it
_LOG_SIDE_SIGMA_PER_GROWTH = 0.5  # as a fraction of the growth expected from standing nearer
_MIN_DEPTH_RATIO = 0.12  # in a flatter view, a row says little about distance
_SHORTLIST_LENGTH = 150  # kept with the camera in place, and as many again with it moved
_PLAUSIBLE_COST = 10  # hypotheses within this of the best decide which counts are tried
_MAX_COST = 60

# The error of a run's height, in sides.
_STACKING_SIGMA = 0.04
_INTERPOLATION_ERROR = 0.0012  # times the level squared, for cameras between those tried
_MOVED_CAMERA_ERROR = 0.015  # as a fraction of a block's height
_MAX_CROPPED = 0.33  # the fraction of the bottom block that the image's edge may hide
_SAME_ROW_TOLERANCE = 0.15  # between the bottoms of a run and of the same run in an earlier tower


class CameraState(enum.Enum):
    """What is known of the camera's pose, compared with the calibration.

    Each value is two costs: of supposing that it is nearer or further, and that it is anywhere.
    """

    TRACKED = math.inf, math.inf  # the background's landmarks show that it has not moved
    IN_PLACE = 4.5, 4.5
    SAME_VIEW = 1.5, 4.5
    MOVED = 0.7, 0.7


@dataclass(frozen=True)
class CountedBlock:
    """One block between two rows, of which `top_face` are its top face if that was seen."""

    name: str
    bottom: float
    top: float
    top_face: float = 0.0

    @property
    def top_face_seen(self) -> bool:
        """Whether its top face shows, so that nothing stands on it."""
        return self.top_face > 0


@dataclass(frozen=True)
class ViewContext:
    """What is known about an image, beyond its pixels.

    Attributes:
        foot_cropped: whether the image's edge may hide a little of the bottom block.
        earlier: the last tower that was read for sure from here. It gives the pixel height of its
            blocks, so that only the change is measured. It makes no count likelier.
    """

    camera: CameraState
    foot_cropped: bool = False
    earlier: Sequence[CountedBlock] = ()

    @property
    def in_place(self) -> bool:
        """Whether the camera and the tower are where they were calibrated."""
        return self.camera in (CameraState.TRACKED, CameraState.IN_PLACE)


@dataclass(frozen=True)
class _CandidateCameras:
    """The cameras to try.

    Attributes:
        focal: in image widths.
        perspective: for each, the calibration's perspective that gives it its block heights.
        cost: the prior, by camera and block side.
        in_place_count: how many of them, at the front, have not moved.
    """

    pitch: Array
    focal: Array
    perspective: Array
    cost: Array
    in_place_count: int

    @classmethod
    def of(cls, posterior: CameraPosterior, state: CameraState) -> "_CandidateCameras":
        """The calibrated cameras in place, the same at any distance, and any other cameras."""
        distance_cost, anywhere_cost = state.value
        any_side = np.full(_SIDES_PER_CAMERA, np.log(_SIDES_PER_CAMERA))
        calibrated = posterior.pitch, posterior.focal, np.arange(len(posterior.pitch))
        groups = []
        if state is not CameraState.MOVED:
            groups.append((*calibrated, posterior.cost[:, None] + normalise(_SIDE_STEPS**2 / 2)))
        if state is not CameraState.TRACKED:
            groups.append((*calibrated, posterior.cost[:, None] + any_side + distance_cost))
            pitch, focal, cost = camera_prior(_OTHER_CAMERAS)
            borrowed = np.arange(_OTHER_CAMERAS) * _PAIRING_PRIME % len(posterior.pitch)
            cost = normalise(cost + posterior.cost[borrowed])[:, None] + any_side + anywhere_cost
            groups.append((pitch, focal, borrowed, cost))
        pitch, focal, perspective, cost = map(np.concatenate, zip(*groups, strict=True))
        in_place_count = 0 if state is CameraState.MOVED else len(posterior.pitch)
        return cls(pitch, focal, perspective, cost, in_place_count)


@dataclass(frozen=True)
class _Shortlist:
    """The hypotheses that fit the silhouette best, those with the camera in place first."""

    hypotheses: Hypotheses
    cost: Array
    perspective: Array
    camera_moved: Array


@dataclass(frozen=True)
class _CountScores:
    """Every pair of a run and a count that is worth trying.

    Attributes:
        costs, misfits: by pair and hypothesis. A misfit is in standard deviations of the height.
    """

    run_indices: Array
    counts: Array
    costs: Array
    misfits: Array


class BlockCounter:
    """Counts blocks with one calibration."""

    def __init__(self, calibration: Calibration) -> None:
        self._stand = calibration.stand
        self._posterior = CameraPosterior(calibration)
        self._candidates = {
            state: _CandidateCameras.of(self._posterior, state) for state in CameraState
        }

    def count(
        self,
        runs: list[Run],
        profile: RowProfile,
        silhouette: Silhouette,
        roi: Roi,
        context: ViewContext,
    ) -> list[CountedBlock]:
        """Divide `runs` into blocks, bottom up.

        Raises:
            NotSure: if a run is not a whole number of blocks, or could be either of two numbers.
        """
        shortlist = self._shortlist(silhouette, profile, roi, self._candidates[context.camera])
        heights = RunHeights(runs, profile, silhouette, shortlist.hypotheses)
        scores = self._score_counts(runs, heights, shortlist, context)
        odds, hypothesis_costs = _marginalise(scores, len(runs), shortlist.cost + heights.rim_cost)
        if context.camera is CameraState.IN_PLACE:
            # A camera that has moved unnoticed may raise a doubt, but may not excuse a misfit.
            hypothesis_costs = hypothesis_costs[~shortlist.camera_moved]
        best = int(hypothesis_costs.argmin())
        misfits = np.abs(scores.misfits[:, best])
        min_log_odds = _required_log_odds(heights, best)

        counts, count_misfits = [], []
        for index, run in enumerate(runs):
            pairs = scores.run_indices == index
            try:
                count, misfit = _accept_count(
                    run.name, scores.counts[pairs], odds[pairs], misfits[pairs], min_log_odds
                )
            except NotSure:
                block_height = self._posterior.heights[run.name][shortlist.perspective[best]]
                if run is runs[-1] and heights.lacks_top_face(block_height, best):
                    raise NotSure(Reason.TOP_FACE_UNSEEN, run.name) from None
                raise
            counts.append(count)
            count_misfits.append(misfit)

        rows = [*heights.block_bottoms(counts, best), runs[-1].top]
        names = []
        for run, count, misfit in zip(runs, counts, count_misfits, strict=True):
            fits_poorly = misfit > _MAX_MISFIT_WITH_STRAY_EDGE
            if fits_poorly and heights.has_unexplained_edge(run, rows, best):
                raise NotSure(Reason.PART_BLOCK, run.name)
            names += [run.name] * count
        top_faces = [0.0] * (len(names) - 1) + [heights.top_face(best)]
        return list(map(CountedBlock, names, rows, rows[1:], top_faces))

    def _shortlist(
        self, silhouette: Silhouette, profile: RowProfile, roi: Roi, candidates: _CandidateCameras
    ) -> _Shortlist:
        focal = candidates.focal * (max(roi.image_size) / roi.step)
        cameras = PinholeCameras(candidates.pitch, focal, roi.principal_point[1])
        column = cameras[:, None]
        known_sides = None
        if candidates.in_place_count:
            known_sides = self._expected_sides(column, silhouette, profile, roi)
        sides, silhouette_cost = silhouette.score_sides(column, _SIDES_PER_CAMERA, known_sides)

        cost = (silhouette_cost + candidates.cost).ravel()
        first_moved = candidates.in_place_count * _SIDES_PER_CAMERA
        in_place, moved = _cheapest(cost[:first_moved]), first_moved + _cheapest(cost[first_moved:])
        kept = np.concatenate([in_place, moved])
        camera = kept // _SIDES_PER_CAMERA
        return _Shortlist(
            Hypotheses(cameras[camera], sides.ravel()[kept]),
            cost[kept],
            candidates.perspective[camera],
            camera_moved=kept >= first_moved,
        )

    def _expected_sides(
        self, cameras: PinholeCameras, silhouette: Silhouette, profile: RowProfile, roi: Roi
    ) -> Array:
        """The sides to try for the calibrated cameras. Size grows with depth below the horizon."""
        x, y = roi.local_point(*self._stand.foot)
        side = self._posterior.side[:, None] / roi.step
        width = self._stand.block_width / roi.step
        foot = silhouette.foot
        depth_now = np.maximum(cameras.depth_ratio(foot)[: len(side)], _MIN_DEPTH_RATIO)
        depth_before = np.maximum(cameras.depth_ratio(y)[: len(side)], _MIN_DEPTH_RATIO)
        growth = np.log(depth_now / depth_before)
        offset = math.hypot(profile.centre(foot, foot - width) - x, foot - y) / width
        offset_sigma = _LOG_SIDE_SIGMA + _LOG_SIDE_SIGMA_PER_WIDTH * offset
        sigma = offset_sigma + _LOG_SIDE_SIGMA_PER_GROWTH * np.abs(growth)
        return np.asarray(side * np.exp(growth + sigma * _SIDE_STEPS))

    def _score_counts(
        self, runs: list[Run], heights: RunHeights, shortlist: _Shortlist, context: ViewContext
    ) -> _CountScores:
        posterior, perspective = self._posterior, shortlist.perspective
        block_height = np.array([posterior.heights[run.name][perspective] for run in runs])
        block_error = np.array([posterior.errors[run.name][perspective] for run in runs])
        moved_error = _MOVED_CAMERA_ERROR * shortlist.camera_moved * block_height
        block_variance = block_error**2 + moved_error**2

        plausible = shortlist.cost < shortlist.cost.min() + _PLAUSIBLE_COST
        run_indices, counts = _counts_to_try(runs, (heights.height / block_height)[:, plausible])

        # Only what has been added above the earlier tower's part of each run is measured.
        row_tolerance = _SAME_ROW_TOLERANCE * float(shortlist.hypotheses.side.min())
        known_counts, known_tops = _known_parts(runs, heights, context.earlier, row_tolerance)
        tops = heights.base + heights.height
        added = (counts - known_counts[run_indices])[:, None]
        residuals = (tops - known_tops)[run_indices] - added * block_height[run_indices]
        if context.foot_cropped:
            lowest = run_indices == 0
            residuals[lowest] -= np.clip(residuals[lowest], -_MAX_CROPPED * block_height[0], 0)

        interpolation_error = _INTERPOLATION_ERROR * (tops**2 - known_tops**2)
        sigma = np.sqrt(
            heights.height_sigma(run_indices, counts, _STACKING_SIGMA) ** 2
            + interpolation_error[run_indices] ** 2
            + added**2 * block_variance[run_indices]
        )
        misfits = residuals / sigma
        costs = misfits**2 / 2 + np.log(sigma) + heights.seam_costs(run_indices, counts)
        return _CountScores(run_indices, counts, costs, misfits)


def _cheapest(costs: Array) -> Array:
    if len(costs) <= _SHORTLIST_LENGTH:
        return np.arange(len(costs))
    return np.argpartition(costs, _SHORTLIST_LENGTH)[:_SHORTLIST_LENGTH]


def _counts_to_try(runs: list[Run], estimates: Array) -> Array:
    """Run indices and counts that cover each run's row of `estimates`, and one more each way."""
    pairs = []
    for index, run in enumerate(runs):
        fewest, most = float(estimates[index].min()), float(estimates[index].max())
        if fewest > _MAX_RUN_LENGTH:
            raise NotSure(Reason.TOO_TALL, run.name, _MAX_RUN_LENGTH)
        first, last = max(1, round(fewest) - 1), round(min(max(most, 1), _MAX_RUN_LENGTH)) + 1
        pairs += [(index, count) for count in range(first, last + 1)]
    return np.array(pairs).T


def _known_parts(
    runs: list[Run], heights: RunHeights, earlier: Sequence[CountedBlock], row_tolerance: float
) -> tuple[Array, Array]:
    """For each run, how many such blocks the earlier tower had there, and their top's level."""
    counts, tops = np.zeros(len(runs), int), heights.base.copy()
    for name, group in itertools.groupby(earlier, lambda block: block.name):
        blocks = list(group)
        highest = blocks[-1]
        for index, run in enumerate(runs):
            if run.name == name and abs(run.bottom - blocks[0].bottom) < row_tolerance:
                top = heights.rim_below(highest.top) if highest is earlier[-1] else highest.top
                counts[index], tops[index] = len(blocks), heights.level_of(top)
    return counts, tops


def _marginalise(scores: _CountScores, run_count: int, prior_costs: Array) -> tuple[Array, Array]:
    """Each pair's posterior odds over all hypotheses, and each hypothesis's posterior cost."""
    likelihoods = np.exp(-np.minimum(scores.costs, _MAX_COST))
    pairs_of_run = scores.run_indices == np.arange(run_count)[:, None]
    run_likelihoods = pairs_of_run @ likelihoods
    costs = prior_costs - np.log(run_likelihoods).sum(0)
    odds = (likelihoods / run_likelihoods[scores.run_indices]) @ np.exp(costs.min() - costs)
    return odds, costs


def _required_log_odds(heights: RunHeights, hypothesis: int) -> float:
    extra_height = max(float(heights.height[:, hypothesis].sum()) - _LOW_TOWER, 0)
    steepness = float(heights.depth_ratio[0, hypothesis])
    return _MIN_LOG_ODDS + _EXTRA_LOG_ODDS_PER_SIDE * extra_height * steepness


def _accept_count(
    name: str, counts: Array, odds: Array, misfits: Array, min_log_odds: float
) -> tuple[int, float]:
    """The count that fits and is far likelier than the rest, with its misfit."""
    second, best = np.argsort(odds, kind="stable")[-2:]
    is_ambiguous = odds[best] < math.exp(min_log_odds) * (odds.sum() - odds[best])
    if is_ambiguous and misfits.min() <= _MAX_MISFIT:
        raise NotSure(Reason.TWO_COUNTS, name, *sorted(counts[[best, second]].tolist()))
    if misfits[best] > _MAX_MISFIT:
        raise NotSure(Reason.PART_BLOCK, name)
    return int(counts[best]), float(misfits[best])
