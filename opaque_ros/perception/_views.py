"""The ways in which a calibration's picture may have come about, as arrays to weigh against a new
picture.
"""

import numpy as np

from opaque_ros.perception.calibration.model import Calibration, Perspective
from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.perspective import Cameras, every_camera, magnified, normalised

KEPT = 48
"""How many perspectives a calibration keeps."""
_TEMPER = 0.5
"""They are drawn by this power of their likelihood, so that unlikely ones are kept too."""
_TRIED = 2000
_FACE_ERROR = 0.07
"""One standard deviation of a stand's `top_face`, in block widths."""
_TURNED_SIDES = 1.0, 0.95, 0.9, 0.82
"""The sides, in block widths, that are tried for blocks that did not face the camera."""
_LEAST_OWN_ERROR = 0.25
"""The share of a height's error that no perspective accounts for, at the least."""


def draw(costs: Array) -> tuple[Array, Array]:
    """The indices of `KEPT` of the guesses that have these `costs`, and the cost that each
    keeps.
    """
    shares = np.cumsum(np.exp(-normalised(_TEMPER * costs)))
    drawn = np.searchsorted(shares, (np.arange(KEPT) + 0.5) / KEPT)
    return drawn, normalised((1 - _TEMPER) * costs[drawn])


class Views:
    """A calibration's perspectives, in the pixels of its picture.

    Attributes:
        focal: in picture widths.
        heights, errors: each block's height in sides by perspective, with one standard deviation.
    """

    def __init__(self, calibration: Calibration) -> None:
        stand, kept = calibration.stand, calibration.perspectives or _implied_by(calibration)
        self.pitch = np.radians([each.pitch for each in kept])
        self.focal, self.side = np.array([(each.focal, each.side) for each in kept]).T
        self.cost = normalised(np.array([each.cost for each in kept]))
        cameras = Cameras(self.pitch, self.focal * max(calibration.size), calibration.size[1] / 2)
        sides_to_a_width, weights = (
            stand.block_width / self.side / cameras.upright(stand.foot[1]),
            np.exp(-self.cost),
        )
        self.sides_to_a_width = float(weights @ sides_to_a_width)
        self.heights, self.errors = {}, {}
        for name, look in calibration.blocks.items():
            looks = look.height * np.array([each.stretch.get(name, 1.0) for each in kept])
            unexplained = look.height_error**2 - _variance(looks, weights)
            own_error = max(unexplained, (_LEAST_OWN_ERROR * look.height_error) ** 2) ** 0.5
            self.heights[name], self.errors[name] = (
                looks * sides_to_a_width,
                own_error * sides_to_a_width,
            )


def _variance(values: Array, weights: Array) -> float:
    return float(weights @ (values - weights @ values) ** 2)


def _implied_by(calibration: Calibration) -> tuple[Perspective, ...]:
    """Perspectives that agree with the stand, for a calibration that lists none, as in version 1 of
    the file.
    """
    stand, (pitch, focal, cost) = calibration.stand, every_camera(_TRIED)
    cameras = Cameras(pitch, focal * max(calibration.size), calibration.size[1] / 2)
    taper = cameras.taper(stand.foot[1]) * stand.block_width
    face = np.maximum(cameras.depth(stand.box[1]), 0)
    misfit = ((taper - stand.taper) / stand.taper_error) ** 2 + (
        (face - stand.top_face) / _FACE_ERROR
    ) ** 2
    sides = (1.0,) if stand.face_on else _TURNED_SIDES
    perspectives = []
    for number, (index, kept_cost) in enumerate(zip(*draw(cost + misfit / 2), strict=True)):
        stretch = {
            name: float(
                magnified(look.measured_at, stand.taper) / magnified(look.measured_at, taper[index])
            )
            ** 2
            for name, look in calibration.blocks.items()
        }
        side = stand.block_width * sides[number % len(sides)]
        perspectives.append(
            Perspective(np.degrees(pitch[index]), focal[index], side, kept_cost, stretch)
        )
    return tuple(perspectives)
