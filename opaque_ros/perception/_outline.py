"""What a tower's outline says of the camera and of the blocks' size, whatever their number.

A turned block looks wider than its side, but shows a corner: its lower edge is a V and its top face a diamond. Where
the corner lies gives the turn, and the depth of the V gives the camera's pitch.
"""

import itertools

import numpy as np

from opaque_ros.perception._perspective import Cameras
from opaque_ros.perception._pixels import Array, median
from opaque_ros.perception._runs import ACROSS, Column
from opaque_ros.perception._stacks import Patch, Stack

_CORNERS = np.array([0.01, 0.07, 0.15, 0.24, 0.36, 0.5, 0.64, 0.76, 0.85, 0.93], np.float32)
"""Where the nearest corner may lie, as a share of the block's width from its left."""
_CORNER_ODDS = np.array([0.28, 0.1, 0.07, 0.07, 0.08, 0.08, 0.08, 0.07, 0.07, 0.1], np.float32)
"""People tend to set a block square to the camera."""
_LOG_SIDES = np.log(np.hypot(_CORNERS, 1 - _CORNERS))
"""The side of a block with its corner there, for its width."""
SHORTEST_SIDE = 0.5**0.5
_SAMPLES = np.linspace(0.08, 0.92, 12)
"""Where an edge is sampled, in widths. Blur rounds off its ends."""
_END = 0.9
"""How much of a patch is taken for its end block, in widths. It holds the deepest V."""
_WIDEST = 0.75
"""The quantile of those rows' widths that is the block's own."""
_EDGE_NOISE, _EDGE_PIXELS = 0.012, 0.3
"""How far an edge strays from its V: a part in widths, and a part in pixels."""
_EDGE_WEIGHT = 3.0
"""Half the number of independent samples that an edge is worth."""
_TILT = 0.12
"""One standard deviation of an edge's slope, from the camera's roll or a tower off its axis."""
_WIDTH_NOISE, _WIDTH_PIXELS = 0.022, 0.6
"""One standard deviation of a block's width: a fraction, and a part in pixels."""
_ODD_WIDTH = 3e-4
"""The likelihood of a width that fits no turn, as when a face is lost in shadow."""
_WIDTH_SCATTER = 0.025
"""The least that the widths of one tower's blocks differ, as a fraction."""
_EVEN = 0.05
"""The range of log brightness across a block within which it shows one face."""
_HIDDEN_CORNER = 0.1
"""The likelihood that two faces are lit alike."""
_STRAY_SHADE, _CORNER_REACH = 0.3, 0.13
"""The likelihood that a step in brightness is not at the corner, and how near counts as at it, in widths."""


def _edge_templates() -> Array:
    """The drop of the lower edge at each sample, by corner, for a level square that looks as deep as wide."""
    corner = _CORNERS[:, None]
    return np.asarray(
        (1 - corner) * np.minimum(_SAMPLES / corner, 1) - corner * np.maximum(_SAMPLES - corner, 0) / (1 - corner)
    )


_TEMPLATES = _edge_templates() - _edge_templates().mean(1, keepdims=True)
_RAMP = (_SAMPLES - _SAMPLES.mean()) / np.linalg.norm(_SAMPLES - _SAMPLES.mean())


class _End:
    """The lowest block of a tower, or the highest, whose outline is the same shape upside down.

    Attributes:
        width: in pixels.
        row: of the window, where it first has that width.
    """

    def __init__(self, patch: Patch, column: Column, highest: bool) -> None:
        step = 1 if highest else -1
        left, right = (side[::step][: round(_END * patch.width) + 1] for side in patch.sides)
        widths = right - left
        self.width = float(np.sort(widths)[int(_WIDEST * len(widths))])
        inward = int(np.argmax(widths >= self.width))
        self.row = patch.box[1] + inward if highest else patch.box[3] - inward
        self._edge_row = (patch.roof if highest else patch.sole)[1]
        columns = (left[inward] - patch.box[0] + widths[inward] * _SAMPLES).astype(int)
        edge = -patch.ends[0][columns][::-1] if highest else patch.ends[1][columns]
        self._edge = (edge - edge.mean()) / self.width
        front = self._edge_row + step * self.width * (0.8 if highest else 0.4)
        self.even, self._odds = self._shading(column, front)

    def _shading(self, column: Column, row: float) -> tuple[bool, Array]:
        """Whether the block is evenly lit at `row`, and the odds of each corner, given where its shade changes."""
        reach = self.width / 8
        shades = median(column.brightness[column.rows(row + reach, row - reach)])
        inner = (ACROSS[0] < _CORNERS) & (ACROSS[-1] > _CORNERS)
        if np.ptp(shades) < _EVEN:
            return True, _CORNER_ODDS * np.where(inner, _HIDDEN_CORNER, 1).astype(np.float32)
        change = ACROSS[1 + np.abs(shades[2:] - shades[:-2]).argmax()]
        near = np.abs(_CORNERS - change) < _CORNER_REACH
        return False, _CORNER_ODDS * np.where(near, 1, _STRAY_SHADE).astype(np.float32)

    def cost(self, cameras: Cameras, foot: float, side: Array) -> Array:
        """By camera and by `side`, which is in pixels at the row `foot`. The turn is summed out."""
        noise = _EDGE_NOISE + _EDGE_PIXELS / self.width
        depth = np.abs(cameras.depth(self._edge_row))
        ramp = _RAMP @ self._edge - depth * (_TEMPLATES @ _RAMP)
        strays = self._edge @ self._edge - 2 * depth * (_TEMPLATES @ self._edge) + depth**2 * (_TEMPLATES**2).sum(1)
        excused = _TILT**2 / (_TILT**2 + (noise / _SAMPLES.std()) ** 2)
        misfit = (strays - excused * ramp**2) / (len(_SAMPLES) * noise**2)
        odds = (self._odds * (1 + misfit) ** -_EDGE_WEIGHT).astype(np.float32)

        spread = _WIDTH_NOISE + _WIDTH_PIXELS / self.width
        seen = np.log(side * (cameras.upright(self.row) / cameras.upright(foot) / self.width), dtype=np.float32)
        fits = np.exp((seen[..., None] - _LOG_SIDES) ** 2 * np.float32(-0.5 / spread**2)) + np.float32(_ODD_WIDTH)
        return np.asarray(-np.log((fits @ odds[..., None])[..., 0]))


class Outline:
    """A tower's ends and widths.

    Attributes:
        foot: the row of its lowest edge.
        widths, rows: about one for each block, in pixels, and where they were taken.
    """

    def __init__(self, stack: Stack, column: Column) -> None:
        self.foot = stack.rows[0]
        self._lowest, self._highest = _End(stack.patches[0], column, False), _End(stack.patches[-1], column, True)
        self.top_width, self.face_on = self._highest.width, self._lowest.even and self._highest.even
        bottom, top = self._lowest.row, min(self._highest.row, self._lowest.row - 1)
        cuts = np.linspace(bottom, top, max(1, round((bottom - top) / self._lowest.width)) + 1)
        self.widths = np.array([column.width(*span) for span in itertools.pairwise(cuts.tolist())])
        self.rows = (cuts[1:] + cuts[:-1]) / 2

    def log_widths(self, cameras: Cameras) -> Array:
        """`widths` as they would be at the foot, by camera."""
        return np.asarray(np.log(self.widths * cameras.upright(self.foot) / cameras.upright(self.rows)))

    def cost(self, cameras: Cameras, side: Array) -> Array:
        """For a column of cameras, and for each a row of sides in pixels at the foot."""
        # Turned blocks scatter the widths; the less they scatter, the more they say about the taper.
        scatter = self.log_widths(cameras).var(1, keepdims=True) + _WIDTH_SCATTER**2
        ends = self._lowest.cost(cameras, self.foot, side) + self._highest.cost(cameras, self.foot, side)
        return np.asarray((len(self.widths) - 1) / 2 * np.log(scatter) + ends)

    def any_sides(self, cameras: Cameras, count: int) -> Array:
        """For each of a column of cameras, `count` sides that span those that the widths allow."""
        widest = np.exp(self.log_widths(cameras).mean(1, keepdims=True))
        return np.asarray(widest * np.geomspace(0.93 * SHORTEST_SIDE, 1.1, count))
