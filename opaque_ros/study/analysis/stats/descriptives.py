"""How well a scale's items agree."""

import numpy as np

from opaque_ros.study.analysis.stats.anova import FloatArray, rounding_noise


def cronbach_alpha(ratings: FloatArray) -> float | None:
    """`ratings` has a row for each filling of the scale.

    None with under two rows or items, or totals all alike.
    """
    count, items = ratings.shape
    if min(count, items) < 2 or not _varies(totals := ratings.sum(axis=1)):
        return None
    return float(items / (items - 1) * (1 - ratings.var(axis=0).sum() / totals.var()))


def correlation(first: FloatArray, second: FloatArray) -> float | None:
    """Pearson's r, or None where either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if _varies(first) and _varies(second) else None


def _varies(values: FloatArray) -> bool:
    return len(values) > 1 and len(values) * float(values.var()) > rounding_noise(values)
