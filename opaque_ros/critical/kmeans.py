"""k-means++ clustering, in NumPy so that briefing a game needs no optional dependency."""

import math

import numpy as np

from opaque_ros.solver.core.arrays import Floats, Indices

MAX_ITERATIONS = 50
MAX_SAMPLE_SIZE = 10_000
_CONVERGENCE = 1e-4
"""Iteration stops when the centres move by less than this fraction of the mean variance."""
_COINCIDENT = 1e-12
"""A squared distance below this fraction of a point's squared norm is rounding error."""


def cluster(points: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Return each point's cluster label.

    There are fewer than `count` clusters if there are fewer distinct points. For very many points
    the centres are refined on a sample, but first seeded from all, so an outlier keeps its cluster.
    """
    points = points - points.mean(axis=0)
    centres = _seed_centres(points, count, rng)
    sample = points
    if len(points) > MAX_SAMPLE_SIZE:
        rows = rng.choice(len(points), MAX_SAMPLE_SIZE, replace=False)
        sample = np.vstack([centres, points[rows]])
    return _nearest_centres(points, _refine_centres(sample, centres))


def _seed_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++: draw a few candidates by squared distance, and keep the best of them."""
    candidates_per_centre = 2 + int(math.log(count))
    norms = np.einsum("ij,ij->i", points, points)
    centres = [points[rng.integers(len(points))]]
    to_nearest = norms + _partial_distances(points, centres[0][None])[:, 0]
    while len(centres) < count:
        to_nearest[to_nearest <= _COINCIDENT * norms] = 0
        if not to_nearest.any():
            break
        rows = rng.choice(len(points), candidates_per_centre, p=to_nearest / to_nearest.sum())
        to_candidates = norms[:, None] + _partial_distances(points, points[rows])
        with_candidate = np.minimum(to_nearest[:, None], to_candidates)
        best = with_candidate.sum(axis=0).argmin()
        centres.append(points[rows[best]])
        to_nearest = with_candidate[:, best]
    return np.array(centres)


def _refine_centres(points: Floats, centres: Floats) -> Floats:
    """Lloyd's algorithm. Only the points that change cluster are summed again in an iteration."""
    tolerance = _CONVERGENCE * np.vdot(points, points) / points.size
    labels = np.arange(len(centres))[:, None]
    membership = np.zeros((len(centres), len(points)))
    sums = np.zeros_like(centres)
    for _ in range(MAX_ITERATIONS):
        changes = (_nearest_centres(points, centres) == labels) - membership
        moved = changes.any(axis=0)
        membership += changes
        sums += changes[:, moved] @ points[moved]
        sizes = membership.sum(axis=1, keepdims=True)
        previous = centres
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), previous)
        if np.square(centres - previous).sum() <= tolerance:
            break
    return centres


def _nearest_centres(points: Floats, centres: Floats) -> Indices:
    labels: Indices = _partial_distances(points, centres).argmin(axis=1)
    return labels


def _partial_distances(points: Floats, centres: Floats) -> Floats:
    """Return squared distances as [point, centre], minus each point's squared norm."""
    distances: Floats = points @ (-2 * centres.T) + np.square(centres).sum(axis=1)
    return distances
