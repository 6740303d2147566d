"""The pinhole model of a camera that looks down on a tower.

One image seldom determines the camera's pitch or focal length, so many cameras are evaluated at
once, as arrays. Throughout `reading`:

- a *cost* is a negative log likelihood;
- a block's *side* is the edge of its square base, so a turned block looks up to √2 sides wide;
- a *level* is a height above the table, in sides.
"""

import functools
from dataclasses import dataclass

import numpy as np

from opaque_ros.perception.calibration.model import Calibration, Perspective
from opaque_ros.perception.images import Array

# The prior over cameras.
_PITCH_RANGE = np.radians([-8, 66])
_USUAL_PITCHES = np.radians([2, 45])  # these cost nothing
_PITCH_SIGMAS = np.radians([5, 10])  # below and above the usual pitches
_FOCAL_RANGE = 0.5, 3.2  # image widths: from a wide webcam to a cropped photograph
_LOG_FOCAL_SIGMA = 0.45  # around one image width
_GOLDEN_RATIO_STEP = (5**0.5 - 1) / 2  # gives a low-discrepancy sequence of any length
_MIN_FORESHORTENING = 0.2  # keeps absurd cameras finite

# The posterior that a calibration keeps.
_KEPT_SAMPLES = 48
_TEMPERING = 0.5  # samples are drawn by this power of their likelihood, to keep unlikely ones too
_MIN_RESIDUAL_ERROR = 0.25  # the fraction of a height's error that no perspective explains

# The posterior for a calibration file of version 1, which keeps none.
_PRIOR_SAMPLES = 2000
_TOP_FACE_SIGMA = 0.07  # block widths
_TURNED_BLOCK_SIDES = 1.0, 0.95, 0.9, 0.82  # block widths


@dataclass(frozen=True)
class PinholeCameras:
    """An array of cameras.

    Attributes:
        pitch: in radians below the horizontal.
        focal: the focal length in pixels.
        principal_row: where their optical axes meet the image.
    """

    pitch: Array
    focal: Array
    principal_row: float

    def __getitem__(self, index: Array | tuple[slice, None]) -> "PinholeCameras":
        return PinholeCameras(self.pitch[index], self.focal[index], self.principal_row)

    @functools.cached_property
    def _sin(self) -> Array:
        return np.asarray(np.sin(self.pitch))

    @functools.cached_property
    def _cos(self) -> Array:
        return np.asarray(np.cos(self.pitch))

    @functools.cached_property
    def _sin_per_pixel(self) -> Array:
        return np.asarray(self._sin / self.focal)

    def depth_ratio(self, row: Array | float) -> Array:
        """Apparent depth over width of a horizontal square at `row`; negative above the horizon."""
        return np.asarray(self._sin - self._cos / self.focal * (self.principal_row - row))

    def height_ratio(self, row: Array | float) -> Array:
        """Apparent height over width of an upright square. Up a tower, widths grow as this does."""
        ratio = self._cos + self._sin_per_pixel * (self.principal_row - row)
        return np.asarray(np.maximum(ratio, _MIN_FORESHORTENING))

    def taper(self, foot: float) -> Array:
        """The fraction by which a block looks wider for each pixel above the row `foot`."""
        return np.asarray(self._sin_per_pixel / self.height_ratio(foot))

    def level(self, row: Array | float, foot: float, side: Array) -> Array:
        """The level of `row`, in a tower whose blocks have a `side` in pixels at the row `foot`."""
        return np.asarray((foot - row) / (side * self.height_ratio(row)))

    def row(self, level: Array, foot: float, side: Array) -> Array:
        """The inverse of `level`."""
        distance = np.maximum(1 - level * (side * self._sin_per_pixel), _MIN_FORESHORTENING)
        return np.asarray(foot - level * (side * self.height_ratio(foot)) / distance)


@functools.cache
def camera_prior(count: int) -> tuple[Array, Array, Array]:
    """Evenly spread cameras: their pitches, focal lengths in image widths, and prior costs."""
    pitch = np.linspace(_PITCH_RANGE[0], _PITCH_RANGE[1], count)
    shortest, longest = np.log(_FOCAL_RANGE)
    log_focal = shortest + (longest - shortest) * (np.arange(count) * _GOLDEN_RATIO_STEP % 1)
    too_low = (_USUAL_PITCHES[0] - pitch) / _PITCH_SIGMAS[0]
    too_high = (pitch - _USUAL_PITCHES[1]) / _PITCH_SIGMAS[1]
    cost = (np.maximum(too_low, too_high).clip(0) ** 2 + (log_focal / _LOG_FOCAL_SIGMA) ** 2) / 2
    return pitch, np.exp(log_focal), normalise(cost)


def normalise(costs: Array) -> Array:
    """Shift `costs` so that their likelihoods sum to 1."""
    excess = costs - costs.min()
    return np.asarray(excess + np.log(np.exp(-excess).sum()))


def resample(costs: Array) -> tuple[Array, Array]:
    """Systematic resampling: the indices that are kept, and the cost that remains for each."""
    cumulative = np.cumsum(np.exp(-normalise(_TEMPERING * costs)))
    kept = np.searchsorted(cumulative, (np.arange(_KEPT_SAMPLES) + 0.5) / _KEPT_SAMPLES)
    return kept, normalise((1 - _TEMPERING) * costs[kept])


def magnification(rise: Array | float, taper: Array | float) -> Array:
    """How much wider than at the foot a block looks `rise` higher, given the taper per unit."""
    return np.asarray(np.maximum(1 + taper * rise, _MIN_FORESHORTENING))


class CameraPosterior:
    """A calibration's perspectives as arrays, with one entry for each.

    Attributes:
        pitch: in radians.
        focal: in image widths.
        side: in pixels of the calibration image, at the foot.
        heights, errors: by block name, its height in sides and one standard deviation of that.
        sides_per_width: the mean factor from a height in block widths to one in sides.
    """

    def __init__(self, calibration: Calibration) -> None:
        stand = calibration.stand
        samples = calibration.perspectives or _infer_perspectives(calibration)
        self.pitch = np.radians([sample.pitch for sample in samples])
        self.focal = np.array([sample.focal for sample in samples])
        self.side = np.array([sample.side for sample in samples])
        self.cost = normalise(np.array([sample.cost for sample in samples]))
        weights = np.exp(-self.cost)
        cameras = _cameras_for(calibration, self.pitch, self.focal)
        sides_per_width = stand.block_width / self.side / cameras.height_ratio(stand.foot[1])
        self.sides_per_width = float(weights @ sides_per_width)

        self.heights: dict[str, Array] = {}
        self.errors: dict[str, Array] = {}
        for name, block in calibration.blocks.items():
            heights = block.height * np.array([sample.stretch.get(name, 1.0) for sample in samples])
            explained = float(weights @ (heights - weights @ heights) ** 2)
            min_variance = (_MIN_RESIDUAL_ERROR * block.height_error) ** 2
            residual_error = max(block.height_error**2 - explained, min_variance) ** 0.5
            self.heights[name] = heights * sides_per_width
            self.errors[name] = residual_error * sides_per_width


def _cameras_for(calibration: Calibration, pitch: Array, focal: Array) -> PinholeCameras:
    return PinholeCameras(pitch, focal * max(calibration.size), calibration.size[1] / 2)


def _infer_perspectives(calibration: Calibration) -> tuple[Perspective, ...]:
    """Sample the perspectives that agree with the stand's taper and top face."""
    stand = calibration.stand
    pitch, focal, prior_cost = camera_prior(_PRIOR_SAMPLES)
    cameras = _cameras_for(calibration, pitch, focal)
    taper = cameras.taper(stand.foot[1]) * stand.block_width
    top_face = np.maximum(cameras.depth_ratio(stand.box[1]), 0)
    taper_misfit = (taper - stand.taper) / stand.taper_error
    top_face_misfit = (top_face - stand.top_face) / _TOP_FACE_SIGMA
    kept, costs = resample(prior_cost + (taper_misfit**2 + top_face_misfit**2) / 2)

    sides = (1.0,) if stand.face_on else _TURNED_BLOCK_SIDES
    perspectives = []
    for number, (index, cost) in enumerate(zip(kept, costs, strict=True)):
        stretch = {}
        for name, block in calibration.blocks.items():
            assumed = magnification(block.measured_at, stand.taper)
            stretch[name] = float(assumed / magnification(block.measured_at, taper[index])) ** 2
        side = stand.block_width * sides[number % len(sides)]
        perspectives.append(
            Perspective(np.degrees(pitch[index]), focal[index], side, cost, stretch)
        )
    return tuple(perspectives)
