"""Draws a grid game as a map of what each cell earns, on a road if the team drives a car."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games.drawing.sketch import (
    GAIN_COLOUR,
    LABEL_SIZE,
    LOSS_COLOUR,
    MUTED_COLOUR,
    TEXT_COLOUR,
    WHITE,
    Locate,
    Point,
    Sketch,
    text_width,
)

_MAX_CELLS = 25
"""Along one axis. Of a larger grid, the part around the state is drawn."""
_MAX_LISTED_REWARDS = 12
_HORIZONTAL_MOVES = {"right": 1, "east": 1, "left": -1, "west": -1}
_VERTICAL_MOVES = {"up": 1, "north": 1, "forward": 1, "down": -1, "south": -1, "back": -1}
_ASPHALT_COLOUR, _GRID_LINE_COLOUR = "#4a515e", "#c3cad6"
_MIN_OPACITY, _OPACITY_RANGE = 0.2, 0.5

# In pixels.
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 16, 12, 44
_MAX_CELL, _ROW_HEIGHT, _MAX_HEIGHT = 44, 32, 230
_LINE_HEIGHT = 17
_CAR_LENGTH = 24


class Orientation(NamedTuple):
    """Which axis runs `across` the page and which `up` it, by index, and which are `reversed`."""

    across: int | None
    up: int | None
    reversed: frozenset[int] = frozenset()


def orientation_of(moves: Mapping[str, Sequence[float]], axis_count: int) -> Orientation:
    """Turn a grid's first two axes so that a move such as `left` goes left on the page."""
    horizontal = _directions(moves, _HORIZONTAL_MOVES)
    vertical = _directions(moves, _VERTICAL_MOVES)
    across: int | None
    up: int | None
    if axis_count > 1:
        # The first axis runs across, as on a chart, unless the moves say otherwise.
        across, up = sorted((0, 1), key=lambda axis: (axis in vertical) - (axis in horizontal))
    else:
        across, up = (None, 0) if vertical and not horizontal else (0, None)
    backward = [axis for axis, sign in horizontal.items() if axis == across and sign < 0]
    backward += [axis for axis, sign in vertical.items() if axis == up and sign < 0]
    return Orientation(across, up, frozenset(backward))


def _directions(moves: Mapping[str, Sequence[float]], signs: dict[str, int]) -> dict[int, float]:
    """The axes that the named moves go along. Each is positive if it rises rightward or upward."""
    directions = {}
    for name, vector in moves.items():
        changed = [axis for axis, change in enumerate(vector) if change]
        if name.lower() in signs and changed:
            # A car that goes left also goes forward, so the last axis that changes is meant.
            directions[changed[-1]] = vector[changed[-1]] * signs[name.lower()]
    return directions


@dataclass(frozen=True)
class GridMap:
    """What there is to draw of a grid game.

    Attributes:
        ticks: the values along each axis, by its name.
        rewards: by [cell along each axis], what arriving there earns and what ending there does.
        is_road: whether to draw asphalt and a car.
    """

    ticks: Mapping[str, Sequence[float]]
    rewards: NDArray[np.float64]
    orientation: Orientation
    is_road: bool


class _Region(NamedTuple):
    """A rectangle of cells that earn alike, as its first and last index along each drawn axis."""

    first: tuple[int, ...]
    last: tuple[int, ...]
    gain: float
    final: float


def draw_grid(sketch: Sketch, grid: GridMap, state: Sequence[float]) -> Locate:
    """Draw the first two axes, sliced through the state on any others."""
    view = _View(sketch, grid, state)
    sketch.height = _TOP + round(view.height) + (_TOP if view.across is None else _BOTTOM)
    sketch.box(view.left, _TOP, view.width, view.height, _ASPHALT_COLOUR if grid.is_road else WHITE)
    view.draw_lines()
    view.draw_regions()
    view.label_axes()
    x, y = view.locate(state)
    sketch.team(x, y)
    if grid.is_road:
        sketch.car(x, y, _CAR_LENGTH)
    if not view.label_regions():
        view.list_regions()
    return view.locate


class _View:
    """The cells around a state, and where they lie on the sketch."""

    def __init__(self, sketch: Sketch, grid: GridMap, state: Sequence[float]) -> None:
        self._sketch, self._grid = sketch, grid
        self.across, self.up, self._reversed = grid.orientation
        all_ticks = list(grid.ticks.values())
        cell = [ticks.index(value) for ticks, value in zip(all_ticks, state, strict=True)]
        windows = [_window(*pair) for pair in zip(all_ticks[:2], cell, strict=False)]
        self._ticks = [ticks[window] for ticks, window in zip(all_ticks, windows, strict=False)]
        self._names = [sketch.wording.name(axis) for axis in grid.ticks]
        section: list[slice | int] = [*windows, *cell[2:]]
        self._rewards = grid.rewards[tuple(section)]

        self._columns, self._rows = self._count(self.across), self._count(self.up)
        room = sketch.width - _RIGHT - (_RIGHT if self.up is None else _LEFT)
        side = min(_MAX_CELL, room / self._columns, _MAX_HEIGHT / self._rows)
        self._cell_width = _MAX_CELL if self.across is None else side
        self._cell_height = max(side, min(_ROW_HEIGHT, _MAX_HEIGHT / self._rows))
        self.width, self.height = self._columns * self._cell_width, self._rows * self._cell_height
        self.left = sketch.width - _RIGHT - (room + self.width) / 2

    def locate(self, state: Sequence[float]) -> Point:
        indices = []
        for ticks, value in zip(self._ticks, state, strict=False):
            spacing = ticks[1] - ticks[0] if len(ticks) > 1 else 1
            indices.append((value - ticks[0]) / spacing)
        return self._centre(indices)

    def draw_lines(self) -> None:
        """Draw lane markings on a road, and otherwise the grid."""
        path = ""
        for column in range(self._columns + 1):
            path += f"M{self.left + column * self._cell_width:.1f} {_TOP}v{self.height:.1f}"
        if self._grid.is_road:
            self._sketch.shape("path", d=path, stroke=WHITE, stroke_dasharray="7 7", opacity=0.4)
            return
        for row in range(self._rows + 1):
            path += f"M{self.left:.1f} {_TOP + row * self._cell_height:.1f}h{self.width:.1f}"
        self._sketch.shape("path", d=path, stroke=_GRID_LINE_COLOUR)

    def draw_regions(self) -> None:
        """Shade each region, the more deeply the nearer it is to the greatest gain or loss."""
        totals = [region.gain + region.final for region in self._regions]
        for region, total in zip(self._regions, totals, strict=True):
            colour, extreme = (
                (LOSS_COLOUR, min(totals)) if total < 0 else (GAIN_COLOUR, max(totals))
            )
            opacity = _MIN_OPACITY + _OPACITY_RANGE * total / (extreme or 1)
            (x0, y0), (x1, y1) = self._centre(region.first), self._centre(region.last)
            left, top = min(x0, x1) - self._cell_width / 2, min(y0, y1) - self._cell_height / 2
            width, height = abs(x1 - x0) + self._cell_width, abs(y1 - y0) + self._cell_height
            self._sketch.box(left, top, width, height, colour, fill_opacity=opacity, stroke=colour)

    def label_axes(self) -> None:
        """Write each axis's name, and as many of its values as have room."""
        sketch, style = self._sketch, (LABEL_SIZE, MUTED_COLOUR)
        if self.across is not None:
            values = list(map(sketch.wording.number, self._ticks[self.across]))
            needed = text_width(f"{max(values, key=len)}  ", LABEL_SIZE)
            below = _TOP + self.height
            for index in _legible_indices(len(values), self._cell_width, needed):
                sketch.text(self._centre((index, index))[0], below + 12, values[index], *style)
            sketch.text(self.left + self.width / 2, below + 31, self._names[self.across], *style)
        if self.up is not None:
            values = list(map(sketch.wording.number, self._ticks[self.up]))
            for index in _legible_indices(len(values), self._cell_height, _LINE_HEIGHT + 2):
                sketch.text(self.left - 17, self._centre((index, index))[1], values[index], *style)
            upright = f"translate({self.left - 37:.1f} {_TOP + self.height / 2:.1f}) rotate(-90)"
            name = self._names[self.up]
            sketch.shape("text", name, transform=upright, font_size=LABEL_SIZE, fill=MUTED_COLOUR)

    def label_regions(self) -> bool:
        """Write the rewards on their regions, unless two would overlap. Return whether it did."""
        labels = []
        for region in self._regions:
            x, y = self._centre(np.add(region.first, region.last) / 2)
            lines = self._reward_labels(region)
            for index, line in enumerate(lines):
                labels.append((x, y + (index - (len(lines) - 1) / 2) * _LINE_HEIGHT, line))
        for (x0, y0, first), (x1, y1, second) in itertools.combinations(labels, 2):
            is_beside = 2 * abs(x1 - x0) >= text_width(first + second, LABEL_SIZE)
            if not is_beside and abs(y1 - y0) < LABEL_SIZE:
                return False
        for x, y, line in labels:
            self._sketch.text(x, y, line, LABEL_SIZE, WHITE if self._grid.is_road else TEXT_COLOUR)
        return True

    def list_regions(self) -> None:
        """List the rewards under the grid. Of very many, list the lowest and the highest."""
        regions = sorted(self._regions, key=lambda region: region.gain + region.final)
        lines = [
            f"{' '.join(self._reward_labels(region))}: {self._describe(region)}"
            for region in regions
        ]
        if len(lines) > _MAX_LISTED_REWARDS:
            lines[_MAX_LISTED_REWARDS // 2 : -_MAX_LISTED_REWARDS // 2] = ["…"]
        sketch = self._sketch
        for line in lines:
            sketch.text(sketch.width / 2, sketch.height + _LINE_HEIGHT / 4, line, LABEL_SIZE)
            sketch.height += _LINE_HEIGHT

    @cached_property
    def _regions(self) -> list[_Region]:
        """The paying cells, merged greedily along one axis and then along the other."""
        unmerged = np.asarray(self._rewards.any(axis=-1))
        regions = []
        for first in np.argwhere(unmerged).tolist():
            if not unmerged[tuple(first)]:
                continue
            reward = self._rewards[tuple(first)]
            alike = unmerged & (self._rewards == reward).all(axis=-1)
            last = list(first)
            for axis in reversed(range(alike.ndim)):
                while last[axis] < alike.shape[axis] and alike[_cells(first, last)].all():
                    last[axis] += 1
                last[axis] -= 1
            unmerged[_cells(first, last)] = False
            regions.append(_Region(tuple(first), tuple(last), *reward.tolist()))
        return regions

    def _reward_labels(self, region: _Region) -> list[str]:
        signed = self._sketch.wording.signed
        marked = (("", region.gain), ("★", region.final))
        return [f"{mark}{signed(reward)}" for mark, reward in marked if reward]

    def _describe(self, region: _Region) -> str:
        return ", ".join(
            self._sketch.wording.span(self._names[axis], ticks[region.first[axis]], ticks[last])
            for axis, (ticks, last) in enumerate(zip(self._ticks, region.last, strict=True))
        )

    def _count(self, axis: int | None) -> int:
        return 1 if axis is None else len(self._ticks[axis])

    def _centre(self, indices: Sequence[float] | NDArray[np.float64]) -> Point:
        """The middle of the cell at these indices along the drawn axes."""

        def cells_along(axis: int | None) -> float:
            index = 0.0 if axis is None else float(indices[axis])
            return (self._count(axis) - 1 - index if axis in self._reversed else index) + 0.5

        x = self.left + cells_along(self.across) * self._cell_width
        return x, _TOP + self.height - cells_along(self.up) * self._cell_height


def _window(ticks: Sequence[float], index: int) -> slice:
    first = max(min(index - _MAX_CELLS // 2, len(ticks) - _MAX_CELLS), 0)
    return slice(first, first + _MAX_CELLS)


def _cells(first: Sequence[int], last: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(low, high + 1) for low, high in zip(first, last, strict=True))


def _legible_indices(count: int, spacing: float, needed: float) -> range:
    """Every index whose label has room. Both ends are among them where the count allows."""
    least = math.ceil(needed / spacing)
    strides = [stride for stride in range(least, least + 3) if (count - 1) % stride == 0]
    return range(0, count, strides[0] if strides else least)
