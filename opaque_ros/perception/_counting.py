"""Counts the blocks in each run, from its height and its seams.

Every count is tried under every plausible scale, perspective and top face. Costs are negative log likelihoods.
A count is sure only when it fits, and every other count costs `_MARGIN` more.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.perception._perspective import face_cost, magnified, pitch_of, rectified
from opaque_ros.perception._pixels import Array, NotSure, Window
from opaque_ros.perception._runs import Column, Run
from opaque_ros.perception._seams import edge_strength, is_face_on, support
from opaque_ros.perception.calibration import Calibration

MAX_RUN = 16
TOP_FACES = np.linspace(0, 0.9, 19)
"""The depths of top face that are tried, in block widths."""

_MARGIN = 3.5
_WORST_FIT = 3.5
_SEAM_SEEN, _SEAM_EXPECTED = 3.0, 0.4
_UNNOTICED_MOVE = 6.0


@dataclass(frozen=True)
class Block:
    """One block, between two rows of the window. `open_top` means that its top face shows, so nothing stands on it."""

    name: str
    bottom: float
    top: float
    open_top: bool = False


@dataclass(frozen=True)
class Viewpoint:
    """What is known of the camera.

    Attributes:
        shift: how far the tower's foot is from its calibrated place, in block widths; None once the camera has moved.
        cut_foot: the picture's edge may hide a little of the bottom block.
    """

    shift: float | None
    cut_foot: bool = False


def count_blocks(
    runs: list[Run], column: Column, window: Window, calibration: Calibration, viewpoint: Viewpoint
) -> list[Block]:
    """The blocks of `runs`, bottom up.

    Raises:
        NotSure: when a run is no whole number of blocks, or could be either of two.
    """
    camera = _Camera(runs, column, window, calibration, viewpoint)
    fits = [_Fit(run, camera, run is runs[0] and viewpoint.cut_foot, run is runs[-1]) for run in runs]
    total = camera.cost + sum(fit.least for fit in fits)
    scale, taper = np.unravel_index(total.argmin(), total.shape)
    blocks = []
    for fit in fits:
        name = fit.run.name
        costs = ((total - fit.least)[..., None] + fit.costs).min((0, 1))
        best, second = np.argsort(costs)[:2]
        face = fit.faces[scale, taper, best]
        if fit.misfits[scale, taper, best, face] > _WORST_FIT:
            raise NotSure(f"The {name} part of the tower is not a whole number of blocks high.")
        if costs[second] - costs[best] < _MARGIN:
            fewer, more = sorted(fit.counts[[best, second]])
            raise NotSure(f"The {name} part of the tower could be {fewer} or {more} blocks.")
        rows = [fit.run.bottom, *fit.joints[taper, best, face, : fit.counts[best] - 1], fit.run.top]
        blocks += [Block(name, float(bottom), float(top)) for bottom, top in itertools.pairwise(rows)]
    blocks[-1] = replace(blocks[-1], open_top=bool(TOP_FACES[face] >= 0.15 and fit.rim_seen[face] > 0.5))
    return blocks


class _Camera:
    """The scales (pixels for a block's width, at the foot) and tapers (per pixel) to try, and what each costs."""

    def __init__(
        self, runs: list[Run], column: Column, window: Window, calibration: Calibration, viewpoint: Viewpoint
    ) -> None:
        stand, shift = calibration.stand, viewpoint.shift
        self.column, self.blocks, self.foot = column, calibration.blocks, runs[0].bottom
        self.width = column.width(self.foot, runs[-1].top)
        known = stand.block_width / window.step
        cuts = np.linspace(self.foot, runs[-1].top, max(1, round((self.foot - runs[-1].top) / self.width)) + 1)
        spans = list(itertools.pairwise(cuts))
        widths = np.array([column.width(*span) for span in spans])
        rises = self.foot - (cuts[1:] + cuts[:-1]) / 2

        top = window.y + runs[-1].top * window.step
        if shift is None:
            lens, foot = max(window.size) / window.step, window.y + self.foot * window.step
            self.tapers = np.linspace(-0.15, 1.35, 16) / lens
            pitch = pitch_of(self.tapers / window.step, foot, window.size)
            usual = max(0.15, float(pitch_of(stand.taper / stand.block_width, stand.foot[1], calibration.size)))
            offsets = np.maximum(-pitch / 0.08, (pitch - usual) / 0.4).clip(0)
            self.face_cost = face_cost(TOP_FACES, pitch[:, None], top, window.size)[:, None]
            self.stretch = dict.fromkeys(self.blocks, np.ones(len(self.tapers)))
        else:
            offsets = np.linspace(-2.4, 2.4, 7)
            tapers = stand.taper + (stand.taper_error + 0.003 * shift) * offsets
            self.tapers = tapers / known
            # A face looks deeper the lower it is in the picture, by a lens's worth that is only roughly known.
            drop = (top - stand.box[1]) / max(calibration.size)
            low, high = sorted(stand.top_face + drop * np.array([0.4 if stand.top_face else 0.0, 1.4]))
            self.face_cost = (np.maximum(low - TOP_FACES, TOP_FACES - max(high, 0)).clip(0) / 0.07) ** 2 / 2
            self.stretch = {
                name: (magnified(look.measured_at, stand.taper) / magnified(look.measured_at, tapers)) ** 2
                for name, look in self.blocks.items()
            }
        logs = np.log(widths / magnified(rises, self.tapers[:, None]))
        # Turned blocks scatter the widths; the less they scatter, the more they say about the taper.
        taper_cost = offsets**2 / 2 + (len(widths) - 1) / 2 * np.log(logs.var(1) + 0.025**2)
        seen = logs.mean(1)

        middle = seen[taper_cost.argmin()]
        level = abs(self.tapers[taper_cost.argmin()] * self.width - stand.taper) < 0.006
        alike = stand.face_on and level and np.ptp(logs[taper_cost.argmin()]) < 0.07 and is_face_on(column, spans)
        scales = (middle + np.linspace(-0.42, 0.3, 61))[:, None]
        cost = ((scales - seen) / (0.012 + 0.5 / self.width if alike else 0.13)) ** 2 / 2
        if shift is not None:
            unmoved = ((scales - np.log(known)) / (0.012 + 0.07 * shift)) ** 2 / 2 + ((scales - seen) / 0.12) ** 2 / 2
            cost = np.minimum(unmoved, cost + _UNNOTICED_MOVE)
        self.scales, self.cost = np.exp(scales), cost + taper_cost

        if alike:
            self.face_cost = self.face_cost + (TOP_FACES / 0.25) ** 2 / 2
        self.wobble = 0.04 if alike else 0.075 if shift is None else 0.05 + 0.06 * stand.top_face + 0.03 * shift
        self.height_drift = 0.0 if alike or shift is not None else 0.03


class _Fit:
    """The cost of each count of one run, by scale and taper."""

    def __init__(self, run: Run, camera: _Camera, cut: bool, topmost: bool) -> None:
        self.run, look, column = run, camera.blocks[run.name], camera.column
        tapers = camera.tapers[:, None, None]
        bottom, top = (rectified(camera.foot - row, tapers) for row in (run.bottom, run.top))
        likely = float((top - bottom).mean() / camera.scales.mean()) / look.height
        if likely > MAX_RUN:
            raise NotSure(f"The {run.name} part of the tower is more than {MAX_RUN} blocks high.")
        self.counts = np.arange(max(1, int(0.7 * likely - 0.9 * topmost)), int(1.4 * likely) + 3)
        counts = self.counts[:, None]

        # Axes: scale, taper, count, top face.
        faces = TOP_FACES if topmost else TOP_FACES[:1]
        width = column.width(run.bottom, run.top)
        rims = run.top + faces * column.width(min(run.bottom, run.top + 1.5 * width), run.top)
        heights = rectified(camera.foot - rims, tapers) - bottom
        excess = (
            heights / camera.scales[..., None, None] - counts * look.height * camera.stretch[run.name][:, None, None]
        )
        if cut:
            excess = np.where(excess < 0, np.minimum(excess + 0.3 * look.height, 0), excess)
        error = np.hypot(look.height_error, camera.height_drift * look.height)
        spread = np.hypot(camera.wobble + 0.5 / width, counts * error)
        self.misfits = np.abs(excess) / spread

        seams = np.arange(1, self.counts[-1] + 1)
        shares = seams / counts[..., None]
        self.joints = camera.foot - rectified(bottom[..., None] + heights[..., None] * shares, -tapers[..., None])
        strength = edge_strength(column, run.bottom, run.top)
        seen = support(column, strength, self.joints, 1.5 + 0.12 * width)
        evidence = ((_SEAM_EXPECTED - _SEAM_SEEN * seen) * (seams < counts[..., None])).sum(-1)
        if topmost:
            self.rim_seen = support(column, strength, rims, 1.5 + 0.06 * width)
            evidence = evidence + camera.face_cost + (_SEAM_EXPECTED - _SEAM_SEEN * self.rim_seen) * (faces > 0.1)
        costs = self.misfits**2 / 2 + (evidence + np.log(spread))
        self.faces, self.costs = costs.argmin(-1), costs.min(-1)
        self.least = self.costs.min(-1)
