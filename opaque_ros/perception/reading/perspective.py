"""How a camera that looks down on a tower distorts it.

One picture seldom settles the camera's pitch or its lens, so many cameras are weighed at once.
Costs are negative log likelihoods. A block's *side* is the edge of its square base; a turned block
looks up to √2 sides wide.
"""

import functools
from dataclasses import dataclass

import numpy as np

from opaque_ros.perception.images import Array

_PITCHES = np.radians([-8, 66])
"""The range that is tried."""
_USUAL_PITCHES, _PITCH_SLACK = np.radians([2, 45]), np.radians([5, 10])
"""The range that costs nothing, and one standard deviation below and above it."""
_FOCAL_LENGTHS = 0.5, 3.2
"""The range that is tried, in picture widths: from a wide webcam to a cropped photograph."""
_FOCAL_SPREAD = 0.45
"""One standard deviation of the log of the focal length, round one picture width."""
_GOLDEN_STEP = (5**0.5 - 1) / 2
"""Stepping round a circle by this share spreads any number of points evenly."""
_FLATTEST = 0.2
"""A floor on foreshortening, which keeps absurd cameras finite."""


@dataclass(frozen=True)
class Cameras:
    """Possible cameras: each one's pitch in radians and focal length in pixels.

    Their axes meet the row `middle`.
    """

    pitch: Array
    focal: Array
    middle: float

    def __getitem__(self, index: Array | tuple[slice, None]) -> "Cameras":
        return Cameras(self.pitch[index], self.focal[index], self.middle)

    @functools.cached_property
    def _terms(self) -> tuple[Array, Array, Array, Array]:
        """The sine and cosine of the pitch, and each for one pixel off the axis."""
        sin, cos = np.sin(self.pitch), np.cos(self.pitch)
        return sin, cos, sin / self.focal, cos / self.focal

    def depth(self, row: Array | float) -> Array:
        """How deep a level square at `row` looks, for its width.

        It is negative above the horizon.
        """
        sin, _, _, cos_a_pixel = self._terms
        return sin - cos_a_pixel * (self.middle - row)

    def upright(self, row: Array | float) -> Array:
        """How tall an upright square at `row` looks, for its width.

        Up one tower, widths grow as this does.
        """
        _, cos, sin_a_pixel, _ = self._terms
        return np.asarray(np.maximum(cos + sin_a_pixel * (self.middle - row), _FLATTEST))

    def taper(self, foot: float) -> Array:
        """How much wider a block looks for each pixel above the row `foot`, as a fraction."""
        return np.asarray(self._terms[2] / self.upright(foot))

    def level(self, row: Array | float, foot: float, side: Array) -> Array:
        """How many sides up a tower `row` is, when its foot is at the row `foot` with a `side` of
        so many pixels.
        """
        return np.asarray((foot - row) / (side * self.upright(row)))

    def row(self, level: Array, foot: float, side: Array) -> Array:
        """The inverse of `level`."""
        nearness = np.maximum(1 - level * (side * self._terms[2]), _FLATTEST)
        return np.asarray(foot - level * (side * self.upright(foot)) / nearness)


@functools.cache
def every_camera(count: int) -> tuple[Array, Array, Array]:
    """`count` pitches and focal lengths in picture widths, spread evenly, and the cost of each as a
    lab's camera.
    """
    pitch = np.linspace(_PITCHES[0], _PITCHES[1], count)
    shortest, longest = np.log(_FOCAL_LENGTHS)
    log_focal = shortest + (longest - shortest) * (np.arange(count) * _GOLDEN_STEP % 1)
    below, above = (
        (_USUAL_PITCHES[0] - pitch) / _PITCH_SLACK[0],
        (pitch - _USUAL_PITCHES[1]) / _PITCH_SLACK[1],
    )
    cost = (np.maximum(below, above).clip(0) ** 2 + (log_focal / _FOCAL_SPREAD) ** 2) / 2
    return pitch, np.exp(log_focal), normalised(cost)


def normalised(costs: Array) -> Array:
    """`costs`, shifted so that their likelihoods sum to 1."""
    above_least = costs - costs.min()
    return np.asarray(above_least + np.log(np.exp(-above_least).sum()))


def magnified(rise: Array | float, taper: Array | float) -> Array:
    """How much wider than at the foot a block looks, `rise` up the picture.

    `taper` is per unit of `rise`.
    """
    return np.asarray(np.maximum(1 + taper * rise, _FLATTEST))
