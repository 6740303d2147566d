"""A regular grid over a box, and multilinear interpolation between its points.

Arrays of points are indexed [axis, ...], so that every operation runs along memory.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[Any]
"""Floats, in single or double precision."""

_IRRATIONAL_STRIDES = np.sqrt([2.0, 3.0, 5.0, 7.0])


class Cells(NamedTuple):
    """Where some points are in a grid.

    Attributes:
        corner: the flat index of the lowest corner of each point's cell.
        fractions: how far across that cell the point is, from 0 to 1, by [axis, ...].
    """

    corner: NDArray[np.intp]
    fractions: Numbers


@dataclass(frozen=True)
class Grid:
    """`shape` points along the axes, at least two on each, from the corner `low` to `high`."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def spacing(self) -> Numbers:
        """The distance between neighbouring points, along each axis."""
        return np.asarray(np.subtract(self.high, self.low) / np.subtract(self.shape, 1))

    @cached_property
    def points(self) -> Numbers:
        """By [axis, point], with the last axis changing fastest."""
        ticks = [np.linspace(*axis) for axis in zip(self.low, self.high, self.shape, strict=True)]
        return np.reshape(np.meshgrid(*ticks, indexing="ij"), (len(ticks), -1))

    def scattered(self, count: int) -> Numbers:
        """Points that cover the box evenly and line up with no grid, by [axis, point]."""
        fractions = np.outer(_IRRATIONAL_STRIDES[: len(self.shape)], np.arange(1, count + 1)) % 1
        low, high = np.array([self.low, self.high])[..., None]
        return np.asarray(low + fractions * (high - low))

    def locate(self, points: Numbers, precision: type = np.float32) -> Cells:
        """The cells of some points. One outside the box counts as the nearest point inside."""
        corner = np.zeros(points.shape[1:], np.intp)
        fractions: Numbers = np.empty(points.shape, precision)
        for axis, count in enumerate(self.shape):
            position = points[axis] - self.low[axis]
            position *= (count - 1) / (self.high[axis] - self.low[axis])
            position.clip(0, count - 1, out=position)
            cell = np.minimum(position.astype(np.intp), count - 2)
            fractions[axis] = position - cell
            corner *= count
            corner += cell
        return Cells(corner, fractions)

    def interpolate(self, values: Numbers, cells: Cells, axis: int = 0) -> Numbers:
        """The flat `values` at some cells, interpolated along `axis` and every later one."""
        if axis == len(self.shape):
            return values.take(cells.corner, mode="wrap")  # "wrap" only skips a bounds check.
        stride = math.prod(self.shape[axis + 1 :])
        lower = self.interpolate(values, cells, axis + 1)
        result = self.interpolate(values[stride:], cells, axis + 1)
        result -= lower
        result *= cells.fractions[axis]
        result += lower
        return result

    def weights(self, point: Sequence[float]) -> dict[int, float]:
        """The flat index of each corner of one point's cell, with its weight in interpolation."""
        corner, fractions = self.locate(np.array(point, float)[:, None], float)
        weights = {}
        for sides in itertools.product((0, 1), repeat=len(self.shape)):
            index = corner.item() + int(np.ravel_multi_index(sides, self.shape))
            weights[index] = float(np.where(sides, fractions.T, 1 - fractions.T).prod())
        return weights

    def local_maxima(self, values: Numbers) -> NDArray[np.intp]:
        """The points at which the flat `values` peak along every axis. A plateau counts once."""
        on_grid = values.reshape(self.shape)
        is_maximum = on_grid > on_grid.min()
        for axis in range(on_grid.ndim):
            is_maximum &= np.diff(on_grid, axis=axis, prepend=-np.inf) > 0
            is_maximum &= np.diff(on_grid, axis=axis, append=-np.inf) <= 0
        return np.flatnonzero(is_maximum)

    def interpolation_error(self, values: Numbers) -> float:
        """About the most by which interpolating `values`, by [function, point], can be wrong.

        A kink in the middle of a cell is missed by half the second difference next to it.
        """
        on_grid = values.reshape(-1, *self.shape)
        total = np.zeros_like(on_grid)
        for axis in range(1, on_grid.ndim):
            inner = (*[slice(None)] * axis, slice(1, -1))
            total[inner] += np.abs(np.diff(on_grid, 2, axis))
        return float(total.max()) / 2
