"""What a tower's outline says of the camera and of the blocks' size, whatever their number.

A turned block looks wider than its side, but shows a corner: its lower edge is a V and its top face
a diamond. Where the corner lies gives the turn, and the depth of the V gives the camera's pitch.
"""

import itertools

import numpy as np

from opaque_ros.perception.images import Array, Window, median
from opaque_ros.perception.reading.blobs import Patch, Stack
from opaque_ros.perception.reading.perspective import Cameras
from opaque_ros.perception.reading.runs import ACROSS, Column

_CORNERS = np.array([0.01, 0.07, 0.15, 0.24, 0.36, 0.5, 0.64, 0.76, 0.85, 0.93], np.float32)
"""Where the nearest corner may lie, as a share of the block's width from its left."""
_CORNER_ODDS = np.array([0.2, 0.08, 0.06, 0.07, 0.08, 0.08, 0.08, 0.07, 0.06, 0.08], np.float32)
_SQUARE_TO_THE_TABLE = 0.2
"""People tend to set a block square to the camera, or to its axis.

Off that axis, it then shows a side.
"""
_LOG_SIDES, _SIDE_OF_CORNER = np.unique(
    np.log(np.hypot(_CORNERS, 1 - _CORNERS)).round(4), return_inverse=True
)
"""The side of a block with its corner there, for its width.

A turn to the left gives the same as one to the right.
"""
_SAME_SIDE = np.eye(len(_LOG_SIDES))[_SIDE_OF_CORNER]
SHORTEST_SIDE = 0.5**0.5
_ALLOWED = np.log([0.93 * SHORTEST_SIDE, 1.1]).tolist()
"""The logs of the sides that are tried, for a tower's usual width."""
_SAMPLES = np.linspace(0.1, 0.9, 12)
"""Where an edge is sampled, in widths. Blur rounds off its ends, and slanting sides cut them."""
_END = 0.9
"""How much of a patch is taken for its end block, in widths. It holds the deepest V."""
_WIDEST = 0.75
"""The quantile of those rows' widths that is the block's own."""
_EDGE_NOISE, _EDGE_PIXELS = 0.012, 0.3
"""How far an edge strays from its V: a part in widths, and a part in pixels.

Its likelihood falls as the cube of the squared distance, as six independent samples of uncertain
noise would have it.
"""
_TILT = 0.12
"""One standard deviation of an edge's slope, from the camera's roll or a tower off its axis."""
_WIDTH_NOISE, _WIDTH_PIXELS = 0.018, 0.65
"""One standard deviation of a block's width: a fraction, and a part in pixels."""
_ODD_WIDTH = 3e-4
"""The likelihood of a width that fits no turn, as when a face is lost in shadow."""
_NEGLIGIBLE = np.float32(-30)
"""A log likelihood that counts for nothing beside that."""
_WIDTH_SCATTER = 0.025
"""The least that the widths of one tower's blocks differ, as a fraction."""
_EVEN = 0.04
"""The step in log brightness across a block below which it shows one face."""
_HIDDEN_CORNER, _THINNEST_FACE = 0.1, 0.15
"""The likelihood that two faces are lit alike, and the share of the width below which one may be
missed in the blur.
"""
_STRAY_SHADE, _CORNER_REACH = 0.15, 0.13
"""The likelihood that a step in brightness is not at the corner, and how near counts as at it, in
widths.
"""


def _edge_templates() -> Array:
    """The drop of the lower edge at each sample, by corner, for a level square that looks as deep
    as wide.
    """
    corner = _CORNERS[:, None]
    return np.asarray(
        (1 - corner) * np.minimum(_SAMPLES / corner, 1)
        - corner * np.maximum(_SAMPLES - corner, 0) / (1 - corner)
    )


_TEMPLATES = _edge_templates() - _edge_templates().mean(1, keepdims=True)
_ODDS_IF_EVEN = (
    _HIDDEN_CORNER ** np.minimum(np.minimum(_CORNERS, 1 - _CORNERS) / _THINNEST_FACE, 1) ** 2
)
_ODDS_BY_STEP = np.where(np.abs(_CORNERS - ACROSS[1:-1, None]) < _CORNER_REACH, 1, _STRAY_SHADE)
_SAMPLE_SPREAD = float(_SAMPLES.std())
_RAMP = (_SAMPLES - _SAMPLES.mean()) / np.linalg.norm(_SAMPLES - _SAMPLES.mean())
_TILTS, _SIZES = _TEMPLATES @ _RAMP, (_TEMPLATES**2).sum(1)
_BETWEEN_CORNERS = (_CORNERS + np.append(_CORNERS[1:], 1)) / 2
_USUAL_BY_SQUARE = (
    _CORNER_ODDS + _SQUARE_TO_THE_TABLE * np.eye(len(_CORNERS))[[*range(len(_CORNERS)), 0]]
)
"""The odds of each corner, by where that of a block square to the camera's axis would be."""


class _End:
    """The lowest block of a tower, or the highest, whose outline is the same shape upside down.

    Attributes:
        width: in pixels.
        row: of the window, where it first has that width.
    """

    def __init__(self, patch: Patch, column: Column, axis: float, highest: bool) -> None:
        step = 1 if highest else -1
        left, right = (side[::step][: round(_END * patch.width) + 1] for side in patch.sides)
        widths = right - left
        self.width = float(np.sort(widths)[int(_WIDEST * len(widths))])
        inward = int(np.argmax(widths >= self.width))
        self.row = patch.box[1] + inward if highest else patch.box[3] - inward
        self._edge_row = (patch.roof if highest else patch.sole)[1]
        columns = (left[inward] - patch.box[0] + widths[inward] * _SAMPLES).astype(int)
        edge = -patch.ends[0][columns][::-1] if highest else patch.ends[1][columns]
        self._edge = (edge - edge.sum() / len(edge)) / self.width
        front = self._edge_row + step * self.width * (0.8 if highest else 0.4)
        self._aside = (left[inward] + right[inward]) / 2 - axis
        self.even, self._odds = self._shading(column, front)

    def _shading(self, column: Column, row: float) -> tuple[bool, Array]:
        """Whether the block is evenly lit at `row`, and the likelihood of each corner, given its
        shading.
        """
        reach = self.width / 8
        shades = median(column.brightness[column.rows(row + reach, row - reach)])
        steps = np.abs(shades[2:] - shades[:-2])
        if steps.max() < _EVEN:
            return True, _ODDS_IF_EVEN
        return False, _ODDS_BY_STEP[steps.argmax()]

    def likelihood(self, cameras: Cameras, foot: float, log_side: Array) -> Array:
        """By side and camera, given the log of that side in pixels at the row `foot`.

        The turn is summed out.
        """
        noise = _EDGE_NOISE + _EDGE_PIXELS / self.width
        depth = np.abs(cameras.depth(self._edge_row))
        # The squared distance from each template, less what a tilt explains, is a quadratic in the
        # depth.
        excused, tilt = _TILT**2 / (_TILT**2 + (noise / _SAMPLE_SPREAD) ** 2), _RAMP @ self._edge
        scale = 1 / (len(_SAMPLES) * noise**2)
        constant = 1 + scale * (self._edge @ self._edge - excused * tilt**2)
        linear = 2 * scale * (_TEMPLATES @ self._edge - excused * tilt * _TILTS)
        misfit = constant + depth * (depth * (scale * (_SIZES - excused * _TILTS**2)) - linear)
        shown = self._aside / cameras.focal[:, 0] / cameras.upright(self._edge_row)[:, 0]
        usual = _USUAL_BY_SQUARE[np.searchsorted(_BETWEEN_CORNERS, shown / (1 + np.abs(shown)) % 1)]
        odds = ((usual * self._odds / (misfit * misfit * misfit)) @ _SAME_SIDE).T.astype(np.float32)

        spread = _WIDTH_NOISE + _WIDTH_PIXELS / self.width
        growth = np.log(
            cameras.upright(self.row) / cameras.upright(foot) / self.width, dtype=np.float32
        ).T
        fits = log_side + (growth - _LOG_SIDES[:, None])[:, None]
        fits *= fits * np.float32(-0.5 / spread**2)
        # Far smaller numbers would be denormal, which is slow.
        np.exp(np.maximum(fits, _NEGLIGIBLE, out=fits), out=fits)
        return np.asarray(((fits + np.float32(_ODD_WIDTH)) * odds[:, None]).sum(0))


class Outline:
    """A tower's ends and widths.

    Attributes:
        foot: the row of its lowest edge.
        widths, rows: about one for each block, in pixels, and where they were taken.
    """

    def __init__(self, stack: Stack, column: Column, window: Window) -> None:
        self.foot = stack.rows[0]
        axis = window.inward(window.size[0] / 2, 0)[0]
        self._lowest = _End(stack.patches[0], column, axis, highest=False)
        self._highest = _End(stack.patches[-1], column, axis, highest=True)
        self.top_width, self.face_on = self._highest.width, self._lowest.even and self._highest.even
        bottom, top = self._lowest.row, min(self._highest.row, self._lowest.row - 1)
        count = max(1, round((bottom - top) / self._lowest.width))
        cuts = bottom + (top - bottom) / count * np.arange(count + 1)
        self.widths = np.array([column.width(*span) for span in itertools.pairwise(cuts.tolist())])
        self.rows = (cuts[1:] + cuts[:-1]) / 2

    def log_widths(self, cameras: Cameras) -> Array:
        """`widths` as they would be at the foot, by camera."""
        return np.asarray(
            np.log(self.widths * cameras.upright(self.foot) / cameras.upright(self.rows))
        )

    def weigh(
        self, cameras: Cameras, count: int, known: Array | None = None
    ) -> tuple[Array, Array]:
        """For each of a column of cameras, `count` sides in pixels at the foot, and their costs.

        They span the sides that the widths allow, except for the first cameras, whose sides may be
        `known`.
        """
        logs = self.log_widths(cameras)
        mean = logs.sum(1, keepdims=True) / len(self.widths)
        side = np.exp(
            mean + _ALLOWED[0] + (_ALLOWED[1] - _ALLOWED[0]) / (count - 1) * np.arange(count)
        )
        if known is not None:
            side[: len(known)] = known
        # Turned blocks scatter the widths; the less they scatter, the more they say about the
        # taper.
        scatter = ((logs - mean) ** 2).sum(1, keepdims=True) / len(self.widths) + _WIDTH_SCATTER**2
        log_side = np.log(side.T, dtype=np.float32, order="C")
        ends = sum(
            -np.log(end.likelihood(cameras, self.foot, log_side)).T
            for end in (self._lowest, self._highest)
        )
        return side, (len(self.widths) - 1) / 2 * np.log(scatter) + ends
