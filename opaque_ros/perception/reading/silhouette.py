"""What a tower's silhouette says of the camera and of the blocks' size, whatever their number.

A turned block looks wider than its side, but it shows a corner: its bottom edge is a V and its top
face a diamond. The corner's position across the block gives its yaw, and the depth of the V gives
the camera's pitch. Both ends of the tower are matched against a template for each position.
Constants are in block widths unless stated otherwise.
"""

import itertools

import numpy as np

from opaque_ros.perception.images import Array, Roi, median
from opaque_ros.perception.reading.blobs import Blob
from opaque_ros.perception.reading.perspective import PinholeCameras
from opaque_ros.perception.reading.runs import ROW_SAMPLES, RowProfile
from opaque_ros.perception.reading.stacks import Stack

MIN_SIDE_PER_WIDTH = 0.5**0.5  # of a block turned by 45°

_LOG_SIDE_RANGE = np.log([0.93 * MIN_SIDE_PER_WIDTH, 1.1]).tolist()  # relative to the mean width
_MIN_WIDTH_SCATTER = 0.025  # between the blocks of one tower

# The positions that are tried for the nearest corner, from the block's left, and their prior.
_CORNERS = np.array([0.01, 0.07, 0.15, 0.24, 0.36, 0.5, 0.64, 0.76, 0.85, 0.93], np.float32)
_CORNER_PRIOR = np.array([0.2, 0.08, 0.06, 0.07, 0.08, 0.08, 0.08, 0.07, 0.06, 0.08], np.float32)
_CORNER_BIN_EDGES = (_CORNERS + np.append(_CORNERS[1:], 1)) / 2
# People tend to set a block square to the optical axis; off that axis, it then shows a side face.
# There is one prior for each bin in which such a block's corner can lie. The last bin wraps around.
_SQUARE_BONUS = 0.2
_CORNER_PRIORS = _CORNER_PRIOR + _SQUARE_BONUS * np.eye(len(_CORNERS))[[*range(len(_CORNERS)), 0]]
# Each corner implies a ratio of side to width. Turns to the left and to the right share theirs.
_LOG_SIDE_RATIOS, _RATIO_OF_CORNER = np.unique(
    np.log(np.hypot(_CORNERS, 1 - _CORNERS)).round(4), return_inverse=True
)
_CORNERS_TO_RATIOS = np.eye(len(_LOG_SIDE_RATIOS))[_RATIO_OF_CORNER]

# The shape of the edge.
_END_LENGTH = 0.9  # how much of a blob is taken for its end block; this holds the deepest V
_WIDTH_QUANTILE = 0.75  # of the widths of those rows
_EDGE_SAMPLES = np.linspace(0.1, 0.9, 12)  # blur and slanting sides spoil an edge's ends
_EDGE_SIGMA, _EDGE_SIGMA_PIXELS = 0.012, 0.3  # added together
_TILT_SIGMA = 0.12  # of the edge's slope, from the camera's roll or a tower off its axis

# The block's width.
_WIDTH_SIGMA, _WIDTH_SIGMA_PIXELS = 0.018, 0.65  # added together
_OUTLIER_LIKELIHOOD = np.float32(3e-4)  # of a width that fits no yaw, as when a face is in shadow
_MIN_LOG_LIKELIHOOD = np.float32(-30)  # negligible; far smaller values are denormal, and slow

# The block's shading, which steps at the corner.
_SHADING_DEPTH_BOTTOM, _SHADING_DEPTH_TOP = 0.4, 0.8  # where it is sampled, from each end
_MIN_SHADING_STEP = 0.04  # in log brightness; with less, only one face shows
_EQUALLY_LIT_LIKELIHOOD = 0.1  # that two faces have the same brightness
_MIN_VISIBLE_FACE = 0.15  # a narrower face may be lost in the blur
_STEP_TOLERANCE = 0.13
_STRAY_STEP_LIKELIHOOD = 0.15
_NARROWER_FACE = np.minimum(np.minimum(_CORNERS, 1 - _CORNERS) / _MIN_VISIBLE_FACE, 1)
_LIKELIHOOD_WITHOUT_STEP = _EQUALLY_LIT_LIKELIHOOD ** (_NARROWER_FACE**2)
_LIKELIHOOD_BY_STEP = np.where(
    np.abs(_CORNERS - ROW_SAMPLES[1:-1, None]) < _STEP_TOLERANCE, 1, _STRAY_STEP_LIKELIHOOD
)


def _edge_templates() -> Array:
    """By corner and sample, the zero-mean drop of a bottom edge whose depth ratio is 1."""
    corner = _CORNERS[:, None]
    descent = (1 - corner) * np.minimum(_EDGE_SAMPLES / corner, 1)
    ascent = corner * np.maximum(_EDGE_SAMPLES - corner, 0) / (1 - corner)
    drop = descent - ascent
    return np.asarray(drop - drop.mean(1, keepdims=True))


_TEMPLATES = _edge_templates()
_CENTRED_SAMPLES = _EDGE_SAMPLES - _EDGE_SAMPLES.mean()
_SAMPLES_DEVIATION = float(_EDGE_SAMPLES.std())
_UNIT_RAMP = _CENTRED_SAMPLES / np.linalg.norm(_CENTRED_SAMPLES)
_TEMPLATE_TILTS = _TEMPLATES @ _UNIT_RAMP
_TEMPLATE_ENERGIES = (_TEMPLATES**2).sum(1)


class Silhouette:
    """A tower's two ends, and its widths in between. All are in pixels.

    Attributes:
        foot: the row of its lowest edge.
        top_width: the width of its top block.
        face_on: whether both end blocks show only one side face.
        widths, rows: about one width for each block, and the row at which each was measured.
    """

    def __init__(self, stack: Stack, profile: RowProfile, roi: Roi) -> None:
        axis_column = roi.principal_point[0]
        bottom = _EndBlock(stack.blobs[0], profile, axis_column, is_top=False)
        top = _EndBlock(stack.blobs[-1], profile, axis_column, is_top=True)
        self._ends = bottom, top
        self.foot = stack.rows[0]
        self.top_width = top.width
        self.face_on = bottom.evenly_lit and top.evenly_lit
        top_row = min(top.row, bottom.row - 1)
        count = max(1, round((bottom.row - top_row) / bottom.width))
        cuts = bottom.row + (top_row - bottom.row) / count * np.arange(count + 1)
        self.widths = np.array([profile.width(*span) for span in itertools.pairwise(cuts.tolist())])
        self.rows = (cuts[1:] + cuts[:-1]) / 2

    def log_widths_at_foot(self, cameras: PinholeCameras) -> Array:
        """By camera, the logs of `widths` with the perspective undone."""
        at_foot = self.widths * cameras.height_ratio(self.foot) / cameras.height_ratio(self.rows)
        return np.asarray(np.log(at_foot))

    def score_sides(
        self, cameras: PinholeCameras, count: int, known_sides: Array | None = None
    ) -> tuple[Array, Array]:
        """For a column of cameras, return `count` block sides at the foot each, and their costs.

        The sides span the range that the widths allow. `known_sides` replaces them for the first
        cameras.
        """
        log_widths = self.log_widths_at_foot(cameras)
        mean = log_widths.mean(1, keepdims=True)
        shortest, longest = _LOG_SIDE_RANGE
        sides = np.exp(mean + shortest + (longest - shortest) / (count - 1) * np.arange(count))
        if known_sides is not None:
            sides[: len(known_sides)] = known_sides
        # The right taper leaves the least scatter. Turned blocks add scatter, and weaken this cue.
        variance = ((log_widths - mean) ** 2).mean(1, keepdims=True) + _MIN_WIDTH_SCATTER**2
        taper_cost = (len(self.widths) - 1) / 2 * np.log(variance)
        log_sides = np.log(sides.T, dtype=np.float32, order="C")
        bottom_cost, top_cost = (
            -np.log(end.likelihood(cameras, self.foot, log_sides)).T for end in self._ends
        )
        return sides, taper_cost + (bottom_cost + top_cost)


class _EndBlock:
    """The bottom block of a tower, or the top one, whose outline is the same shape upside down.

    Attributes:
        width: in pixels.
        row: where it first reaches that width.
        evenly_lit: whether its brightness has no step, so that it shows one side face.
    """

    def __init__(self, blob: Blob, profile: RowProfile, axis_column: float, is_top: bool) -> None:
        inward = 1 if is_top else -1
        length = round(_END_LENGTH * blob.width) + 1
        left, right = (extent[::inward][:length] for extent in blob.row_extents)
        widths = right - left
        self.width = float(np.sort(widths)[int(_WIDTH_QUANTILE * len(widths))])
        depth = int(np.argmax(widths >= self.width))
        self._off_axis = (left[depth] + right[depth]) / 2 - axis_column

        columns = (left[depth] - blob.box[0] + widths[depth] * _EDGE_SAMPLES).astype(int)
        tops, bottoms = blob.column_extents
        if is_top:
            self.row, self._edge_row = blob.box[1] + depth, blob.top_centre[1]
            edge = -tops[columns][::-1]
            shading_row = self._edge_row + self.width * _SHADING_DEPTH_TOP
        else:
            self.row, self._edge_row = blob.box[3] - depth, blob.bottom_centre[1]
            edge = bottoms[columns]
            shading_row = self._edge_row - self.width * _SHADING_DEPTH_BOTTOM
        self._edge = (edge - edge.mean()) / self.width

        band = profile.between(shading_row + self.width / 8, shading_row - self.width / 8)
        shading = median(profile.log_brightness[band])
        steps = np.abs(shading[2:] - shading[:-2])
        self.evenly_lit = bool(steps.max() < _MIN_SHADING_STEP)
        self._shading_likelihood = (
            _LIKELIHOOD_WITHOUT_STEP if self.evenly_lit else _LIKELIHOOD_BY_STEP[steps.argmax()]
        )

    def likelihood(self, cameras: PinholeCameras, foot: float, log_sides: Array) -> Array:
        """By side and camera, the likelihood of this block's outline, marginalised over its yaw.

        Args:
            log_sides: the log of each side in pixels, at the row `foot`.
        """
        corner_odds = self._corner_prior(cameras) * self._shading_likelihood
        # The cube is the likelihood of six independent samples whose noise level is uncertain.
        misfit = self._template_misfit(cameras)
        corner_odds = corner_odds / (misfit * misfit * misfit)
        ratio_odds = (corner_odds @ _CORNERS_TO_RATIOS).T.astype(np.float32)

        scale = cameras.height_ratio(self.row) / cameras.height_ratio(foot) / self.width
        log_scale = np.log(scale, dtype=np.float32).T
        error = log_sides + (log_scale - _LOG_SIDE_RATIOS[:, None])[:, None]
        sigma = _WIDTH_SIGMA + _WIDTH_SIGMA_PIXELS / self.width
        log_likelihood = error * (error * np.float32(-0.5 / sigma**2))
        width_likelihood = np.exp(np.maximum(log_likelihood, _MIN_LOG_LIKELIHOOD))
        return np.asarray(((width_likelihood + _OUTLIER_LIKELIHOOD) * ratio_odds[:, None]).sum(0))

    def _corner_prior(self, cameras: PinholeCameras) -> Array:
        """By camera and corner."""
        height_ratio = cameras.height_ratio(self._edge_row)[:, 0]
        side_face = self._off_axis / cameras.focal[:, 0] / height_ratio
        corner_if_square = side_face / (1 + np.abs(side_face)) % 1
        return np.asarray(_CORNER_PRIORS[np.searchsorted(_CORNER_BIN_EDGES, corner_if_square)])

    def _template_misfit(self, cameras: PinholeCameras) -> Array:
        """By camera and corner, 1 + the edge's mean squared residual, in units of its variance.

        What a tilt explains is discounted. The result is a quadratic in the depth ratio.
        """
        sigma = _EDGE_SIGMA + _EDGE_SIGMA_PIXELS / self.width
        discount = _TILT_SIGMA**2 / (_TILT_SIGMA**2 + (sigma / _SAMPLES_DEVIATION) ** 2)
        tilt = _UNIT_RAMP @ self._edge
        scale = 1 / (len(_EDGE_SAMPLES) * sigma**2)
        constant = 1 + scale * (self._edge @ self._edge - discount * tilt**2)
        linear = 2 * scale * (_TEMPLATES @ self._edge - discount * tilt * _TEMPLATE_TILTS)
        quadratic = scale * (_TEMPLATE_ENERGIES - discount * _TEMPLATE_TILTS**2)
        depth = np.abs(cameras.depth_ratio(self._edge_row))
        return np.asarray(constant + depth * (depth * quadratic - linear))
