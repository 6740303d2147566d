"""How a camera that looks down on a tower distorts it. Verticals meet below the picture, so higher looks larger."""

import numpy as np

from opaque_ros.perception._pixels import Array


def magnified(rise: Array | float, taper: Array | float) -> Array:
    """How much wider than at the foot a block looks, `rise` up the picture. `taper` is per unit of `rise`."""
    return np.asarray(np.maximum(1 + taper * rise, 0.2))


def rectified(rise: Array | float, taper: Array | float) -> Array:
    """The true height of a point `rise` up the picture, at the foot's scale. With `-taper`, the inverse."""
    return np.asarray(rise / magnified(rise, taper))


def pitch_of(taper: Array | float, foot: float, size: tuple[int, int]) -> Array:
    """The tangent of the camera's pitch that gives `taper` per pixel above the row `foot`, for an ordinary lens."""
    return np.asarray(taper * max(size) / magnified(foot - size[1] / 2, taper))


def face_cost(faces: Array, pitch: Array, top: float, size: tuple[int, int]) -> Array:
    """How ill each depth of top face, in block widths, suits a `pitch` when the tower ends at the row `top`.

    The lens is only roughly known, and the picture may be cropped, so the tails are heavy.
    """
    slope = np.maximum(pitch + (top - size[1] / 2) / max(size), 0)
    mismatch = (faces - slope / np.hypot(1, slope)) / (0.08 + 0.15 * np.abs(pitch))
    return np.asarray(3 * np.log1p(mismatch**2 / 6))
