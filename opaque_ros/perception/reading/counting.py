"""Counts the blocks in each run, from its height and its seams.

Every count is tried under every plausible camera and block size. Costs are negative log
likelihoods. A count is sure only when it fits, and the others together cost `_MARGIN` more.
"""

import enum
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._views import Views
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.images import Array, Window
from opaque_ros.perception.reading.heights import ANYHOW, Guesses, Spans
from opaque_ros.perception.reading.perspective import Cameras, every_camera, normalised
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import Column, Run
from opaque_ros.perception.reading.silhouette import Outline

MAX_RUN = 16
_MARGIN = 3.2
"""About 25 to 1."""
_STEEP_MARGIN, _LOW_TOWER = 0.6, 2.0
"""What each side of a tower above that height adds to it, seen from straight above.

Errors there are less normal.
"""
_WORST_FIT, _ODD_FIT = 3.5, 1.7
"""How far a run's height may be from a whole number of blocks, in standard deviations, and if it
has a stray edge.
"""
_OTHER_CAMERAS, _SIDES = 128, 13
"""How many cameras are tried besides the calibration's, and how many block sizes under each."""
_SHUFFLE = 211
"""A prime, by which those cameras step through the calibration's for their heights."""
_SIDE_STEPS = np.linspace(-2.4, 2.4, _SIDES)
"""The sizes that are tried round an expected one, in standard deviations."""
_SIDE_DRIFT, _SIDE_DRIFT_AWAY, _SIDE_DRIFT_NEARER = 0.012, 0.015, 0.5
"""One standard deviation of the log of that size: on the place, for each block width off it, and as
a share of the growth that coming nearer should bring.
"""
_LOWEST_VIEW = 0.12
"""Below this depth of a level square, a row says little about distance."""
_FINALISTS = 150
"""How many guesses, with the camera in place and how many with it moved, go on from the outline to
the runs.
"""
_PLAUSIBLE, _HOPELESS = 10, 60
"""The counts of guesses within this cost of the best are tried, and one more each way.

No cost counts beyond that.
"""
_CUT_OFF = 0.33
"""The share of the bottom block that the picture's edge may hide."""
_MODEL_ERROR = 0.0012
"""What cameras between those tried would add to a level, in sides for each side squared."""
_MOVED_ERROR = 0.015
"""What another viewpoint adds to the error of a block's height, as a fraction."""
_SAME_ROW = 0.15
"""How near, in widths, a run must start to where an earlier one did, to be measured from that one's
top.
"""


class Fixity(enum.Enum):
    """What is known of the camera.

    Each value is the cost of supposing it nearer or further, and anywhere at all.

    It is `WATCHED` while the background's landmarks show that it has not moved.
    """

    WATCHED = math.inf, math.inf
    IN_PLACE = 4.5, 4.5
    SAME_VIEW = 1.5, 4.5
    MOVED = 0.7, 0.7


@dataclass(frozen=True)
class Block:
    """One block, between two rows.

    `top_face` is how many of them its top face takes, if that was seen.
    """

    name: str
    bottom: float
    top: float
    top_face: float = 0.0

    @property
    def open_top(self) -> bool:
        """Whether its top face shows, so that nothing stands on it."""
        return self.top_face > 0


@dataclass(frozen=True)
class Viewpoint:
    """How a picture was taken.

    Attributes:
        cut_foot: the picture's edge may hide a little of the bottom block.
        earlier: the last tower that was read for sure from here. It is only a ruler: it says how
        high so many blocks
            reach, and makes no count likelier.
    """

    fixity: Fixity
    cut_foot: bool = False
    earlier: Sequence[Block] = ()

    @property
    def in_place(self) -> bool:
        """Whether the camera and the tower are where they were calibrated."""
        return self.fixity in (Fixity.WATCHED, Fixity.IN_PLACE)


@dataclass(frozen=True)
class _Finalists:
    """Guesses with their costs. `view` is which of the calibration's gives each its heights."""

    guesses: Guesses
    cost: Array
    view: Array
    moved: Array


@dataclass(frozen=True)
class _Candidates:
    """The cameras to try: the calibration's in place, the same at any distance, and any other.

    Attributes:
        focal: in picture widths.
        cost: by camera and size of block.
        in_place: how many of them are.
    """

    pitch: Array
    focal: Array
    view: Array
    cost: Array
    in_place: int

    @classmethod
    def of(cls, views: Views, fixity: Fixity) -> "_Candidates":
        pitch, focal, cost = every_camera(_OTHER_CAMERAS)
        slid, elsewhere = fixity.value
        own, borrowed = (
            np.arange(len(views.pitch)),
            np.arange(_OTHER_CAMERAS) * _SHUFFLE % len(views.pitch),
        )
        any_size = np.full(_SIDES, np.log(_SIDES))
        groups = [
            (views.pitch, views.focal, own, views.cost[:, None] + normalised(_SIDE_STEPS**2 / 2)),
            (views.pitch, views.focal, own, views.cost[:, None] + any_size + slid),
            (
                pitch,
                focal,
                borrowed,
                normalised(cost + views.cost[borrowed])[:, None] + any_size + elsewhere,
            ),
        ]
        tried = {Fixity.WATCHED: groups[:1], Fixity.MOVED: groups[1:]}.get(fixity, groups)
        pitch, focal, view, cost = (np.concatenate(parts) for parts in zip(*tried, strict=True))
        return cls(pitch, focal, view, cost, 0 if fixity is Fixity.MOVED else len(own))


class Counter:
    """Counts with one calibration."""

    def __init__(self, calibration: Calibration) -> None:
        self._stand, self._views = calibration.stand, Views(calibration)
        self._candidates = {fixity: _Candidates.of(self._views, fixity) for fixity in Fixity}

    def count(
        self,
        runs: list[Run],
        column: Column,
        outline: Outline,
        window: Window,
        viewpoint: Viewpoint,
    ) -> list[Block]:
        """The blocks of `runs`, bottom up.

        Raises:
            NotSure: when a run is no whole number of blocks, or could be either of two.
        """
        finalists = self._finalists(outline, column, window, self._candidates[viewpoint.fixity])
        spans = Spans(runs, column, outline, finalists.guesses)
        run, count, costs, misfits = self._fit(runs, spans, finalists, viewpoint)
        odds, membership = (
            np.exp(-np.minimum(costs, _HOPELESS)),
            run == np.arange(len(runs))[:, None],
        )
        by_run = membership @ odds
        total = finalists.cost + spans.rim_cost - np.log(by_run).sum(0)
        odds = (odds / by_run[run]) @ np.exp(total.min() - total)
        if viewpoint.fixity is Fixity.IN_PLACE:
            # A camera that has moved unnoticed may raise a doubt, but may not explain an odd height
            # away.
            total = total[~finalists.moved]
        likeliest = int(total.argmin())
        rise = max(float(spans.height[:, likeliest].sum()) - _LOW_TOWER, 0)
        margin = _MARGIN + _STEEP_MARGIN * rise * max(float(spans.depth[0, likeliest]), 0)
        counts = []
        for each, own in zip(runs, membership, strict=True):
            try:
                fits = misfits[own, likeliest].tolist()
                counts.append(
                    _sure_count(each.name, count[own].tolist(), odds[own].tolist(), fits, margin)
                )
            except NotSure:
                block_height = self._views.heights[each.name][finalists.view[likeliest]]
                if each is runs[-1] and spans.lacks_top_face(block_height, likeliest):
                    raise NotSure(Reason.TOP_FACE_UNSEEN, each.name) from None
                raise
        names = [
            each.name for each, blocks in zip(runs, counts, strict=True) for _ in range(blocks)
        ]
        rows = [*spans.rows(counts, likeliest), runs[-1].top]
        odd = (count == np.array(counts)[run]) & (np.abs(misfits[:, likeliest]) > _ODD_FIT)
        for index in run[odd]:
            if spans.has_stray_edge(runs[index], rows, likeliest):
                raise NotSure(Reason.PART_BLOCK, runs[index].name)
        top_faces = [0.0] * (len(names) - 1) + [spans.top_face(likeliest)]
        return [Block(*fields) for fields in zip(names, rows, rows[1:], top_faces, strict=False)]

    def _finalists(
        self, outline: Outline, column: Column, window: Window, candidates: _Candidates
    ) -> _Finalists:
        """The guesses that suit the outline best, those with the camera in place first."""
        focal = candidates.focal * (max(window.size) / window.step)
        cameras = Cameras(candidates.pitch, focal, window.inward(0, window.size[1] / 2)[1])[:, None]
        known = (
            self._expected_sides(cameras, outline, column, window) if candidates.in_place else None
        )
        side, cost = outline.weigh(cameras, _SIDES, known)
        cost, split = (cost + candidates.cost).ravel(), candidates.in_place * _SIDES
        kept = np.concatenate([_cheapest(cost[:split]), split + _cheapest(cost[split:])])
        camera = kept // _SIDES
        guesses = Guesses(
            Cameras(candidates.pitch[camera], focal[camera], cameras.middle), side.ravel()[kept]
        )
        return _Finalists(guesses, cost[kept], candidates.view[camera], kept >= split)

    def _expected_sides(
        self, cameras: Cameras, outline: Outline, column: Column, window: Window
    ) -> Array:
        """For the calibration's cameras, which come first.

        A block is as large as it is far below the horizon.
        """
        (x, y), side = window.inward(*self._stand.foot), self._views.side[:, None] / window.step
        now, before = (
            np.maximum(cameras.depth(row)[: len(side)], _LOWEST_VIEW) for row in (outline.foot, y)
        )
        growth, width = np.log(now / before), self._stand.block_width / window.step
        away = (
            math.hypot(column.centre(outline.foot, outline.foot - width) - x, outline.foot - y)
            / width
        )
        drift = _SIDE_DRIFT + _SIDE_DRIFT_AWAY * away + _SIDE_DRIFT_NEARER * np.abs(growth)
        return np.asarray(side * np.exp(growth + drift * _SIDE_STEPS))

    def _fit(
        self, runs: list[Run], spans: Spans, finalists: _Finalists, viewpoint: Viewpoint
    ) -> tuple[Array, Array, Array, Array]:
        """Pairs of a run's index and a count, and by pair and guess their costs and misfits in
        standard deviations.
        """
        views = self._views
        height = np.array([views.heights[run.name] for run in runs])[:, finalists.view]
        error = np.array([views.errors[run.name] for run in runs])[:, finalists.view]
        variance = error**2 + (_MOVED_ERROR * finalists.moved * height) ** 2
        likely = (spans.height / height)[:, finalists.cost < finalists.cost.min() + _PLAUSIBLE]
        pairs = []
        for index, (fewest, most) in enumerate(
            zip(likely.min(1).tolist(), likely.max(1).tolist(), strict=True)
        ):
            if fewest > MAX_RUN:
                raise NotSure(Reason.TOO_TALL, runs[index].name, MAX_RUN)
            pairs += [
                (index, n)
                for n in range(max(1, round(fewest) - 1), round(min(max(most, 1), MAX_RUN)) + 2)
            ]
        run, count = np.array(pairs).T
        known, reached = _ruler(
            runs, spans, viewpoint.earlier, _SAME_ROW * float(finalists.guesses.side.min())
        )
        tops, added = spans.base + spans.height, (count - known[run])[:, None]
        curve = _MODEL_ERROR * (tops**2 - reached**2)
        spread = np.sqrt(
            spans.noise(run, count, ANYHOW) ** 2 + (curve**2)[run] + added**2 * variance[run]
        )
        misfits = (tops - reached)[run] - added * height[run]
        if viewpoint.cut_foot:
            misfits[run == 0] -= np.clip(misfits[run == 0], -_CUT_OFF * height[0], 0)
        misfits /= spread
        return run, count, misfits**2 / 2 + np.log(spread) + spans.seam_costs(run, count), misfits


def _cheapest(costs: Array) -> Array:
    return (
        np.argpartition(costs, _FINALISTS)[:_FINALISTS]
        if len(costs) > _FINALISTS
        else np.arange(len(costs))
    )


def _ruler(
    runs: list[Run], spans: Spans, earlier: Sequence[Block], slack: float
) -> tuple[Array, Array]:
    """For each run, how many such blocks the earlier tower had from the same row, and the level
    that they reached.
    """
    known, reached = np.zeros(len(runs), int), spans.base.copy()
    for name, group in itertools.groupby(earlier, lambda block: block.name):
        blocks = list(group)
        for index, run in enumerate(runs):
            if run.name == name and abs(run.bottom - blocks[0].bottom) < slack:
                top = (
                    spans.rim_under(blocks[-1].top) if blocks[-1] is earlier[-1] else blocks[-1].top
                )
                known[index], reached[index] = len(blocks), spans.level_of(top)
    return known, reached


def _sure_count(
    name: str, counts: list[int], odds: list[float], misfits: list[float], margin: float
) -> int:
    """The one of `counts` that is far likelier than the rest, and fits."""
    *_, second, best = sorted(range(len(counts)), key=odds.__getitem__)
    in_doubt = odds[best] < math.exp(margin) * (sum(odds) - odds[best])
    if in_doubt and min(map(abs, misfits)) <= _WORST_FIT:
        raise NotSure(Reason.TWO_COUNTS, name, *sorted((counts[best], counts[second])))
    if abs(misfits[best]) > _WORST_FIT:
        raise NotSure(Reason.PART_BLOCK, name)
    return counts[best]
