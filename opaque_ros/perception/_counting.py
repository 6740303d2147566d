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
_TOP_FACES = np.linspace(0, 0.8, 17)
"""The depths of top face that are tried, in block widths."""

_MARGIN = 3.2
_WORST_FIT, _WORST_FACE = 3.5, 4.5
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
    taper, scale = np.unravel_index(total.argmin(), total.shape)
    blocks = []
    for fit in fits:
        name = fit.run.name
        costs = (fit.costs + (total - fit.least)).reshape(len(fit.counts), -1).min(1)
        best, second = np.argsort(costs)[:2]
        face = fit.by_face[:, best, taper, scale].argmin()
        odd_face = fit is fits[-1] and camera.face_cost[face].min() > _WORST_FACE
        if odd_face or abs(fit.misfits[face, best, taper, scale]) > _WORST_FIT:
            raise NotSure(f"The {name} part of the tower is not a whole number of blocks high.")
        if costs[second] - costs[best] < _MARGIN:
            fewer, more = sorted(fit.counts[[best, second]])
            raise NotSure(f"The {name} part of the tower could be {fewer} or {more} blocks.")
        rows = [fit.run.bottom, *fit.joints[: fit.counts[best] - 1, face, best, taper, 0].tolist(), fit.run.top]
        blocks += [Block(name, bottom, top) for bottom, top in itertools.pairwise(rows)]
    blocks[-1] = replace(blocks[-1], open_top=bool(camera.faces[face] >= 0.15 and fit.rim_seen[face] > 0.5))
    return blocks


class _Camera:
    """The top faces, tapers (per pixel) and scales (pixels to a block's width at the foot) to try, with their costs.

    Attributes:
        cost: by taper and scale.
        face_cost: by top face and taper.
        stretch: what each taper does to each block's calibrated height.
        wobble: the usual error in the height of a run, in block widths.
        inherited: how much of a calibrated height's error counts. Much of it is perspective, which cancels when the
            tower is seen from the same place.
        seam_expected, seam_seen: what each seam costs, and what seeing it earns. Seams decide more when heights cannot.
    """

    face_cost: Array

    def __init__(
        self, runs: list[Run], column: Column, window: Window, calibration: Calibration, viewpoint: Viewpoint
    ) -> None:
        stand, shift = calibration.stand, viewpoint.shift
        self.column, self.blocks, self.foot, top = column, calibration.blocks, runs[0].bottom, runs[-1].top
        width = column.width(self.foot, top)
        if shift is None:
            offsets = self._try_any_pitch(window, calibration, top)
        else:
            offsets = self._try_near_calibration(window, calibration, top, shift)

        cuts = np.linspace(self.foot, top, max(1, round((self.foot - top) / width)) + 1)
        spans = list(itertools.pairwise(cuts.tolist()))
        widths = np.array([column.width(*span) for span in spans])
        logs = np.log(widths / magnified(self.foot - (cuts[1:] + cuts[:-1]) / 2, self.tapers[:, None]))
        # Turned blocks scatter the widths; the less they scatter, the more they say about the taper.
        taper_cost = offsets**2 / 2 + (len(widths) - 1) / 2 * np.log(logs.var(1) + 0.025**2)
        seen, likeliest = logs.mean(1, keepdims=True), taper_cost.argmin()

        # Only a tower that squarely faces the camera, as the calibration's did, gives its scale by its width.
        level = abs(self.tapers[likeliest] * width - stand.taper) < 0.006 and np.ptp(logs[likeliest]) < 0.07
        square = stand.face_on and level and is_face_on(column, spans)
        scales = seen[likeliest] + np.linspace(-0.42, 0.3, 49)
        cost = ((scales - seen) / (0.012 + 0.5 / width if square else 0.13)) ** 2 / 2
        if shift is not None:
            drift = (scales - np.log(stand.block_width / window.step)) / (0.01 + 0.065 * shift)
            cost = np.minimum(
                drift**2 / 2 + ((scales - seen) / (0.055 if square else 0.12)) ** 2 / 2, cost + _UNNOTICED_MOVE
            )
        self.scales, self.cost = np.exp(scales, dtype=np.float32), (cost + taper_cost[:, None]).astype(np.float32)
        self.likely_scale = float(np.exp(seen[likeliest, 0]))

        self.face_cost += (_TOP_FACES[:, None] / 0.25) ** 2 / 2 * square
        plausible = self.face_cost.min(1) < self.face_cost.min() + 12
        self.faces, self.face_cost = _TOP_FACES[plausible], self.face_cost[plausible]
        self.wobble = 0.04 if square else 0.075 if shift is None else 0.05 + 0.06 * stand.top_face + 0.03 * shift
        self.height_drift = 0.03 if shift is None and not square else 0.0
        self.inherited = 1.0 if shift is None else 0.55
        self.seam_expected, self.seam_seen = (1.0, 4.0) if shift is None else (1.3, 3.0)

    def _try_any_pitch(self, window: Window, calibration: Calibration, top: float) -> Array:
        """Set the tapers for a camera that has moved. Returns how odd each is, in standard deviations."""
        stand = calibration.stand
        self.tapers = np.linspace(-0.1, 1.3, 15) * window.step / max(window.size)
        pitch = pitch_of(self.tapers / window.step, window.y + self.foot * window.step, window.size)
        usual = max(0.15, float(pitch_of(stand.taper / stand.block_width, stand.foot[1], calibration.size)))
        self.face_cost = face_cost(_TOP_FACES[:, None], pitch, window.y + top * window.step, window.size)
        self.stretch: dict[str, Array] = dict.fromkeys(self.blocks, np.ones(len(self.tapers)))
        return np.asarray(np.maximum(-pitch / 0.08, (pitch - usual) / 0.4).clip(0))

    def _try_near_calibration(self, window: Window, calibration: Calibration, top: float, shift: float) -> Array:
        """The same for a camera that has not."""
        stand, offsets = calibration.stand, np.linspace(-2.4, 2.4, 7)
        tapers = stand.taper + (stand.taper_error + 0.003 * shift) * offsets
        self.tapers = tapers * window.step / stand.block_width
        # A face looks deeper the lower it is in the picture, by a lens's worth that is only roughly known.
        drop = (window.y + top * window.step - stand.box[1]) / max(calibration.size)
        low, high = sorted((stand.top_face + 0.4 * drop * bool(stand.top_face), stand.top_face + 1.4 * drop))
        self.face_cost = (np.maximum(low - _TOP_FACES, _TOP_FACES - max(high, 0)).clip(0)[:, None] / 0.07) ** 2 / 2
        levels = np.array([[look.measured_at] for look in self.blocks.values()])
        self.stretch = dict(
            zip(self.blocks, (magnified(levels, stand.taper) / magnified(levels, tapers)) ** 2, strict=True)
        )
        return offsets


class _Fit:
    """The cost of each count of one run. Arrays are by top face, count, taper and scale, or the last of those."""

    def __init__(self, run: Run, camera: _Camera, cut: bool, topmost: bool) -> None:
        self.run, look, column = run, camera.blocks[run.name], camera.column
        tapers, width = camera.tapers[:, None], column.width(run.bottom, run.top)
        faces = (camera.faces if topmost else np.zeros(1))[:, None, None, None]
        rims = run.top + faces * column.width(min(run.bottom, run.top + 1.5 * width), run.top)
        bottom = rectified(camera.foot - run.bottom, tapers)
        heights = rectified(camera.foot - rims, tapers) - bottom

        likely = heights[:, 0, len(tapers) // 2, 0] / camera.likely_scale / look.height
        if likely[0] > MAX_RUN:
            raise NotSure(f"The {run.name} part of the tower is more than {MAX_RUN} blocks high.")
        self.counts = np.arange(max(1, int(0.75 * likely[-1])), max(3, int(1.4 * likely[0]) + 2))
        counts = self.counts[:, None, None]

        error = np.hypot(camera.inherited * look.height_error, camera.height_drift * look.height)
        spread = np.hypot(camera.wobble + 0.5 / width, counts * error)
        expected = counts * look.height * camera.stretch[run.name][:, None]
        self.misfits = (heights / spread).astype(np.float32) / camera.scales - (expected / spread).astype(np.float32)
        if cut:
            self.misfits -= np.clip(self.misfits, -0.3 * look.height / spread, 0)

        seams = np.arange(1, self.counts[-1])[:, None, None, None, None]
        self.joints = camera.foot - rectified(bottom + heights * (seams / counts), -tapers)
        strength = edge_strength(column, run.bottom, run.top)
        seen = support(column, strength, self.joints, 1.5 + 0.145 * width)
        evidence = ((camera.seam_expected - camera.seam_seen * seen) * (seams < counts)).sum(0) + np.log(spread)
        if topmost:
            rim = support(column, strength, rims, 1.5 + 0.06 * width)
            evidence += (camera.seam_expected - camera.seam_seen * rim) * (faces > 0.1)
            evidence += camera.face_cost[:, None, :, None]
            self.rim_seen = rim.ravel()
        self.by_face = self.misfits**2 / 2 + evidence.astype(np.float32)
        self.costs = self.by_face.min(0)
        self.least = self.costs.min(0)
