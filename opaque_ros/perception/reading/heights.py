"""Each run's height under each hypothesis about the camera, and how well its seams fit a count.

The top run's height excludes the top face, which reaches from the tower's highest row down to its
front *rim*. `perspective` defines costs, sides and levels.
"""

from dataclasses import dataclass

import numpy as np

from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.perspective import PinholeCameras
from opaque_ros.perception.reading.runs import RowProfile, Run
from opaque_ros.perception.reading.seams import SeamEdges
from opaque_ros.perception.reading.silhouette import MIN_SIDE_PER_WIDTH, Silhouette

# Standard deviations of a run's height, in sides. Seen from above, an edge that stands further
# forward or back looks lower or higher.
_SIGMA_PIXELS = 0.45
_SET_BACK_SIGMA = 0.085
_SET_BACK_PER_SCATTER = 0.25  # turned blocks scatter the widths, and set their edges back more
_SINGLE_BLOCK_SET_BACK_SIGMA = 0.05  # when both ends of the run are edges of one block
_SECOND_DIFFERENCE_VARIANCE = 6  # relative to that of the values

_EDGE_EXPECTED_COST, _EDGE_SEEN_REWARD = 1.25, 3.7  # for each seam, and for the rim
_SEAM_TOLERANCE, _RIM_TOLERANCE = 0.11, 0.08  # block widths from the expected row...
_TOLERANCE_PIXELS = 1.5  # ...plus this
_SEEN_STRENGTH = 0.5
_STRONG_STRENGTH = 1.6  # such an edge must be a seam or the rim
_MIN_TOP_FACE = 0.12  # block widths; a shallower one shows no rim
_WHOLE_NUMBER_TOLERANCE = 0.17  # blocks


@dataclass(frozen=True)
class Hypotheses:
    """Possible cameras, each with a block's side in pixels at the tower's foot."""

    cameras: PinholeCameras
    side: Array


class RunHeights:
    """The runs of one tower, measured under every hypothesis.

    Attributes:
        base, height: by run and hypothesis, its bottom's level and its height in sides.
        depth_ratio: by run and hypothesis, how steeply the camera looks down on it.
        rim_cost: by hypothesis, how badly the edges fit the depth of the top face.
    """

    def __init__(
        self, runs: list[Run], profile: RowProfile, silhouette: Silhouette, hypotheses: Hypotheses
    ) -> None:
        cameras = hypotheses.cameras
        self._cameras, self._side = cameras, hypotheses.side
        self._foot, self._top = silhouette.foot, runs[-1].top
        block_width = float(silhouette.widths.mean())
        self._edges = SeamEdges(profile, runs, block_width)
        self._seam_tolerance = _TOLERANCE_PIXELS + _SEAM_TOLERANCE * block_width
        self._set_back_sigma = _SET_BACK_SIGMA + _SET_BACK_PER_SCATTER * _width_scatter(silhouette)

        bottoms, tops = np.array([(run.bottom, run.top) for run in runs]).T[..., None]
        rim = self.rim_below(self._top)
        self.base = self.level_of(bottoms)
        self.height = np.concatenate([self.base[1:], self.level_of(rim)[None]]) - self.base
        self.depth_ratio = np.abs(cameras.depth_ratio((bottoms + tops) / 2))
        self._height_ratio = cameras.height_ratio(tops)

        # A turned block's rim is a V, which is detected at its mean row.
        top_side = self._side * self._height_ratio[-1] / cameras.height_ratio(self._foot)
        squareness = np.clip(top_side / silhouette.top_width, MIN_SIDE_PER_WIDTH, 1)
        self._rim_edge_row = self._top + (rim - self._top) * (1 + squareness) / 2
        has_rim = rim - self._top > _MIN_TOP_FACE * silhouette.top_width
        rim_tolerance = _TOLERANCE_PIXELS + _RIM_TOLERANCE * silhouette.top_width
        self._top_face_rows = has_rim * (rim - self._top)
        self._rim_strength = has_rim * self._edges.support(self._rim_edge_row, rim_tolerance)
        self.rim_cost = has_rim * _EDGE_EXPECTED_COST - _EDGE_SEEN_REWARD * self._rim_strength

    def level_of(self, row: Array | float) -> Array:
        """By hypothesis, the level of `row`."""
        return self._cameras.level(row, self._foot, self._side)

    def rim_below(self, top: float) -> Array:
        """By hypothesis, the front row of a top face whose back is at the row `top`."""
        cameras = self._cameras
        side = self._side * cameras.height_ratio(top) / cameras.height_ratio(self._foot)
        centre = top + cameras.depth_ratio(top) * side / 2
        return np.asarray(top + np.maximum(cameras.depth_ratio(centre), 0) * side)

    def height_sigma(self, run_indices: Array, counts: Array, stacking_sigma: float) -> Array:
        """By pair of run and count, and by hypothesis, the standard deviation of the run's height.

        Args:
            stacking_sigma: in sides, for how carelessly the blocks were stacked.
        """
        is_single_top_block = (run_indices == len(self.base) - 1) & (counts == 1)
        set_back = np.where(is_single_top_block, _SINGLE_BLOCK_SET_BACK_SIGMA, self._set_back_sigma)
        apparent_set_back = set_back[:, None] * self.depth_ratio[run_indices]
        sigma = np.sqrt(stacking_sigma**2 + apparent_set_back**2) + _SIGMA_PIXELS / self._side
        return np.asarray(sigma / self._height_ratio[run_indices])

    def seam_costs(self, run_indices: Array, counts: Array) -> Array:
        """By pair of run and count, and by hypothesis, how badly the edges fit that count."""
        pair_of_seam = np.repeat(np.arange(len(counts)), counts - 1)
        fractions = [seam / count for count in counts.tolist() for seam in range(1, count)]
        run_of_seam = run_indices[pair_of_seam]
        levels = self.base[run_of_seam] + self.height[run_of_seam] * np.array(fractions)[:, None]
        rows = self._cameras.row(levels, self._foot, self._side)
        strengths = self._edges.support(rows, self._seam_tolerance)
        seams_of_pair = pair_of_seam == np.arange(len(counts))[:, None]
        return np.asarray(seams_of_pair @ (_EDGE_EXPECTED_COST - _EDGE_SEEN_REWARD * strengths))

    def block_bottoms(self, counts: list[int], hypothesis: int) -> list[float]:
        """The row of each block's bottom edge, bottom up, given each run's count."""
        levels = []
        for index, count in enumerate(counts):
            base, height = self.base[index, hypothesis], self.height[index, hypothesis]
            levels += [base + height * block / count for block in range(count)]
        camera = self._cameras[np.array([hypothesis])]
        return list(camera.row(np.array(levels), self._foot, self._side[hypothesis]).tolist())

    def top_face(self, hypothesis: int) -> float:
        """The depth of the top face in rows, or 0 if its rim is not seen."""
        is_seen = self._rim_strength[hypothesis] > _SEEN_STRENGTH
        return float(self._top_face_rows[hypothesis]) if is_seen else 0.0

    def lacks_top_face(self, block_height: float, hypothesis: int) -> bool:
        """Whether a top face should show, yet the top run is whole blocks without one."""
        if not self._top_face_rows[hypothesis] or self.top_face(hypothesis):
            return False
        with_face = self.height[-1, hypothesis]
        without_face = self.level_of(self._top)[hypothesis] - self.base[-1, hypothesis]
        limit = min(_WHOLE_NUMBER_TOLERANCE, _from_whole_number(with_face / block_height))
        return bool(_from_whole_number(without_face / block_height) < limit)

    def has_unexplained_edge(self, run: Run, seams: list[float], hypothesis: int) -> bool:
        """Whether a strong edge in `run` is neither at one of the rows `seams` nor the rim."""
        rows, strengths = self._edges.rows, self._edges.strengths
        strong = rows[(strengths > _STRONG_STRENGTH) & (rows > run.top) & (rows < run.bottom)]
        expected = np.array([*seams, self._rim_edge_row[hypothesis]])
        return bool((np.abs(strong[:, None] - expected).min(1) > self._seam_tolerance).any())


def _width_scatter(silhouette: Silhouette) -> float:
    """The relative standard deviation of the widths. Second differences cancel the taper."""
    differences = np.diff(np.log(silhouette.widths), 2)
    divisor = max(_SECOND_DIFFERENCE_VARIANCE * len(differences), 1)
    return float(np.sqrt(differences @ differences / divisor))


def _from_whole_number(blocks: float) -> float:
    return abs(blocks - max(1, round(blocks)))
