"""Counts the blocks in each run, from its height and its seams.

Every count is tried under every plausible camera and block size. Costs are negative log likelihoods. A count is sure
only when it fits, and the others together cost `_MARGIN` more.
"""

import enum
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.perception._outline import Outline
from opaque_ros.perception._perspective import Cameras, every_camera
from opaque_ros.perception._pixels import Array, Window
from opaque_ros.perception._reasons import NotSure, Reason
from opaque_ros.perception._runs import Column, Run
from opaque_ros.perception._spans import SEEN, Guesses, Span
from opaque_ros.perception._views import Views
from opaque_ros.perception.calibration import Calibration

MAX_RUN = 16
_MARGIN = 3.2
"""About 25 to 1."""
_WORST_FIT = 3.5
"""How far a run's height may be from a whole number of blocks, in standard deviations."""
_OTHER_CAMERAS, _SIDES = 128, 13
"""How many cameras are tried besides the calibration's, and how many block sizes under each."""
_SIDE_STEPS = np.linspace(-2.4, 2.4, _SIDES)
"""The sizes that are tried round an expected one, in standard deviations."""
_SIDE_DRIFT, _SIDE_DRIFT_AWAY, _SIDE_DRIFT_NEARER = 0.012, 0.015, 0.5
"""One standard deviation of the log of that size: on the place, for each block width off it, and as a share of the
growth that coming nearer should bring."""
_LOWEST_VIEW = 0.12
"""Below this depth of a level square, a row says little about distance."""
_FINALISTS = 200
"""How many guesses, with the camera in place and how many with it moved, go on from the outline to the runs."""
_MODEL_ERROR = 0.0012
"""What cameras between those tried would add to a level, in sides for each side squared."""
_MOVED_ERROR = 0.025
"""What another viewpoint adds to the error of a block's height, as a fraction."""
_SAME_ROW = 0.15
"""How near, in widths, a run must start to where an earlier one did, to be measured from that one's top."""


class Fixity(enum.Enum):
    """What is known of the camera. Each value is the cost of supposing that it has moved."""

    IN_PLACE = 4.0
    SAME_VIEW = 3.0
    MOVED = 0.0


@dataclass(frozen=True)
class Block:
    """One block, between two rows. `open_top` means that its top face shows, so nothing stands on it."""

    name: str
    bottom: float
    top: float
    open_top: bool = False


@dataclass(frozen=True)
class Viewpoint:
    """How a picture was taken.

    Attributes:
        cut_foot: the picture's edge may hide a little of the bottom block.
        earlier: the last tower that was read for sure from here. It is only a ruler: it says how high so many blocks
            reach, and makes no count likelier.
    """

    fixity: Fixity
    cut_foot: bool = False
    earlier: Sequence[Block] = ()


@dataclass(frozen=True)
class _Finalists:
    """Guesses with their costs. `view` is which of the calibration's each follows, or -1 for none."""

    guesses: Guesses
    cost: Array
    view: Array
    moved: Array


class Counter:
    """Counts with one calibration."""

    def __init__(self, calibration: Calibration) -> None:
        self._stand, self._views = calibration.stand, Views(calibration)

    def count(
        self, runs: list[Run], column: Column, outline: Outline, window: Window, viewpoint: Viewpoint
    ) -> list[Block]:
        """The blocks of `runs`, bottom up.

        Raises:
            NotSure: when a run is no whole number of blocks, or could be either of two.
        """
        finalists = self._finalists(outline, column, window, viewpoint.fixity)
        spans = [Span(run, run is runs[-1], column, outline, finalists.guesses) for run in runs]
        fits = [self._fit(span, finalists, viewpoint, span is spans[0]) for span in spans]
        total = finalists.cost + sum(fit.cost for fit in fits)
        likeliest, weights = total.argmin(), np.exp(total.min() - total)
        if viewpoint.fixity is Fixity.IN_PLACE:
            # A camera that has moved unnoticed may raise a doubt, but may not explain an odd height away.
            likeliest = np.where(finalists.moved, np.inf, total).argmin()
        blocks = []
        for span, fit in zip(spans, fits, strict=True):
            rows = [span.run.bottom, *span.seams(fit.count(weights, likeliest))[:, likeliest].tolist(), span.run.top]
            blocks += [Block(span.run.name, bottom, top) for bottom, top in itertools.pairwise(rows)]
        blocks[-1] = replace(blocks[-1], open_top=bool(spans[-1].rim_seen[likeliest] > SEEN))
        return blocks

    def _finalists(self, outline: Outline, column: Column, window: Window, fixity: Fixity) -> _Finalists:
        """The guesses that suit the outline best: the calibration's cameras, those at any distance, and any other."""
        views, (other_pitch, other_focal, other_cost) = self._views, every_camera(_OTHER_CAMERAS)
        own, copies = len(views.pitch), 1 if fixity is Fixity.MOVED else 2
        pitch = np.concatenate([views.pitch] * copies + [other_pitch])
        focal = np.concatenate([views.focal] * copies + [other_focal]) * max(window.size) / window.step
        cameras = Cameras(pitch, focal, window.inward(0, window.size[1] / 2)[1])
        view = np.concatenate([np.arange(own)] * copies + [np.full(_OTHER_CAMERAS, -1)])
        side = outline.any_sides(cameras[:, None], _SIDES)
        cost = np.concatenate([views.cost] * copies + [other_cost])[:, None] + np.full(_SIDES, np.log(2 * _SIDES))
        cost += fixity.value
        fixed = own * (copies - 1)
        if fixed:
            side[:fixed] = self._expected_sides(cameras[np.arange(fixed)], outline, column, window)
            cost[:fixed] = views.cost[:, None] + _SIDE_STEPS**2 / 2 + np.log(np.exp(-(_SIDE_STEPS**2) / 2).sum())
        cost = (cost + outline.cost(cameras[:, None], side)).ravel()
        groups = [group for group in np.split(np.arange(cost.size), [fixed * _SIDES]) if len(group)]
        kept = np.concatenate([group[np.argsort(cost[group])[:_FINALISTS]] for group in groups])
        camera = kept // _SIDES
        return _Finalists(Guesses(cameras[camera], side.ravel()[kept]), cost[kept], view[camera], camera >= fixed)

    def _expected_sides(self, cameras: Cameras, outline: Outline, column: Column, window: Window) -> Array:
        """For the calibration's cameras. On one table, a block is as large as it is far below the horizon."""
        x, y = window.inward(*self._stand.foot)
        depths = (np.maximum(cameras.depth(row), _LOWEST_VIEW) for row in (outline.foot, y))
        growth = np.log(np.divide(*depths))[:, None]
        width = self._stand.block_width / window.step
        away = np.hypot(column.centre(outline.foot, outline.foot - width) - x, outline.foot - y) / width
        drift = _SIDE_DRIFT + _SIDE_DRIFT_AWAY * away + _SIDE_DRIFT_NEARER * np.abs(growth)
        return np.asarray(self._views.side[:, None] / window.step * np.exp(growth + drift * _SIDE_STEPS))

    def _fit(self, span: Span, finalists: _Finalists, viewpoint: Viewpoint, lowest: bool) -> "_Fit":
        views, name, view = self._views, span.run.name, finalists.view
        height = np.where(view < 0, views.mean_heights[name], views.heights[name][view])
        error = np.where(view < 0, views.mean_errors[name], views.errors[name][view])
        error = np.hypot(error, _MOVED_ERROR * height * finalists.moved)
        likely = span.height / height
        if likely.min() > MAX_RUN:
            raise NotSure(Reason.TOO_TALL, name, MAX_RUN)
        plausible = likely[finalists.cost < finalists.cost.min() + 3 * _MARGIN].clip(1, MAX_RUN)
        counts = np.arange(max(1, int(plausible.min() - 0.5)), int(plausible.max() + 0.5) + 2)
        known, known_height, noise = 0, np.zeros(1), span.noise
        if ruler := _ruler(span, viewpoint.earlier, finalists.guesses):
            known, known_height = ruler
        added = counts[:, None] - known
        curve = _MODEL_ERROR * ((span.base + span.height) ** 2 - (span.base + known_height) ** 2)
        spread = np.sqrt(noise**2 + curve**2 + (added * error) ** 2)
        misfit = span.height - known_height - added * height
        if lowest and viewpoint.cut_foot:
            misfit -= np.clip(misfit, -height / 3, 0)
        misfit /= spread
        costs = misfit**2 / 2 + np.log(spread) + span.seam_costs(counts) + span.rim_cost
        return _Fit(name, counts, costs, misfit)


def _ruler(span: Span, earlier: Sequence[Block], guesses: Guesses) -> tuple[int, Array] | None:
    """The count and the height of the earlier tower's run of the same blocks from the same row, if it had one."""
    for name, group in itertools.groupby(earlier, lambda block: block.name):
        blocks = list(group)
        if name == span.run.name and abs(blocks[0].bottom - span.run.bottom) < _SAME_ROW * guesses.side.min():
            top = blocks[-1].top
            return len(blocks), span.level_of(span.rim_under(top) if blocks[-1] is earlier[-1] else top)
    return None


class _Fit:
    """The `costs` and `misfits` of one run, by count and guess.

    Attributes:
        cost: of each guess, over all counts.
    """

    def __init__(self, name: str, counts: Array, costs: Array, misfits: Array) -> None:
        self._name, self._counts, self._misfits = name, counts, misfits
        least = costs.min(0)
        odds = np.exp(least - costs)
        self._shares, self.cost = odds / odds.sum(0), least - np.log(odds.sum(0))

    def count(self, weights: Array, likeliest: np.intp) -> int:
        """The count, given each guess's weight and the index of the likeliest."""
        odds = self._shares @ weights
        second, best = np.argsort(odds)[-2:]
        if np.abs(self._misfits[:, likeliest]).min() > _WORST_FIT:
            raise NotSure(Reason.PART_BLOCK, self._name)
        if odds[best] < np.exp(_MARGIN) * (odds.sum() - odds[best]):
            raise NotSure(Reason.TWO_COUNTS, self._name, *sorted(self._counts[[best, second]]))
        if abs(self._misfits[best, likeliest]) > _WORST_FIT:
            raise NotSure(Reason.PART_BLOCK, self._name)
        return int(self._counts[best])
