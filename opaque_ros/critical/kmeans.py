"""k-means++, in NumPy so that briefing a game needs no extra."""

import math

import numpy as np

from opaque_ros.critical.scores import Floats, Indices

MAX_ROUNDS = 50
MAX_FITTED = 10_000
SETTLED = 1e-4
"""The centres have settled when they move by less than this share of a feature's mean variance."""


def cluster(points: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Each point's cluster.

    There are fewer than `count` clusters where there are fewer distinct points.

    Among very many points, the centres settle on a sample. They are first drawn from all, so a rare
    kind keeps its own.
    """
    points = points - points.mean(axis=0)
    centres = _spread_centres(points, count, rng)
    sample = points
    if len(points) > MAX_FITTED:
        sample = np.vstack([centres, points[rng.choice(len(points), MAX_FITTED, replace=False)]])
    return _nearest(points, _settle(sample, centres))


def _settle(points: Floats, centres: Floats) -> Floats:
    """Lloyd's rounds. Few points change sides in each, so only those are summed again."""
    tolerance = SETTLED * np.vdot(points, points) / points.size
    members, totals = np.zeros((len(centres), len(points))), np.zeros_like(centres)
    for _ in range(MAX_ROUNDS):
        changes = (_nearest(points, centres) == np.arange(len(centres))[:, None]) - members
        moved = changes.any(axis=0)
        members += changes
        totals += changes[:, moved] @ points[moved]
        sizes = members.sum(axis=1, keepdims=True)
        previous, centres = centres, np.where(sizes > 0, totals / np.maximum(sizes, 1), centres)
        if np.square(centres - previous).sum() <= tolerance:
            break
    return centres


def _nearest(points: Floats, centres: Floats) -> Indices:
    labels: Indices = _distances(points, centres).argmin(axis=1)
    return labels


def _spread_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw each centre with a chance in proportion to its squared distance from the others, the
    best of a few draws.
    """
    norms = np.einsum("ij,ij->i", points, points)
    centres = [points[rng.integers(len(points))]]
    nearest = norms + _distances(points, centres[0][None])[:, 0]
    while len(centres) < count:
        nearest[nearest <= 1e-12 * norms] = 0
        if not nearest.any():
            break
        drawn = points[rng.choice(len(points), 2 + int(math.log(count)), p=nearest / nearest.sum())]
        outcomes = np.minimum(nearest[:, None], norms[:, None] + _distances(points, drawn))
        best = outcomes.sum(axis=0).argmin()
        centres.append(drawn[best])
        nearest = outcomes[:, best]
    return np.array(centres)


def _distances(points: Floats, centres: Floats) -> Floats:
    """Squared distances [point, centre], less each point's own squared length, which no comparison
    needs.
    """
    distances: Floats = points @ (-2 * centres.T) + np.square(centres).sum(axis=1)
    return distances
