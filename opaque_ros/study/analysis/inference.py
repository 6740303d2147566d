"""The tests, on one value for each participant. What cannot be computed, as with no variance, is None."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, optimize, stats
from statsmodels.stats.weightstats import DescrStatsW

ALPHA = 0.05
_NO_VARIANCE = 1e-12


@dataclass(frozen=True)
class Difference:
    """A two-sided t test of a mean difference, with 95% intervals. `d` is Cohen's d of the differences (d_z).

    `equivalence_p` is that of the two one-sided tests that the difference lies within `margin` of 0.
    """

    difference: float
    df: int
    t: float | None = None
    p: float | None = None
    interval: tuple[float, float] | None = None
    d: float | None = None
    d_interval: tuple[float, float] | None = None
    margin: float | None = None
    equivalence_p: float | None = None


@dataclass(frozen=True)
class Effect:
    """One line of an ANOVA table. `p_corrected` allows for unequal variances of differences (Greenhouse-Geisser)."""

    df: tuple[int, int]
    F: float | None = None
    p: float | None = None
    p_corrected: float | None = None
    partial_eta_squared: float | None = None


def difference(values: ArrayLike, margin: float | None = None) -> Difference:
    """Test whether the mean of each participant's difference is 0."""
    sample = DescrStatsW(np.asarray(values, float))
    count, mean = int(sample.nobs), float(sample.mean)
    if count < 2 or sample.std < _NO_VARIANCE:
        return Difference(mean, count - 1, margin=margin)
    t, p, _ = map(float, sample.ttest_mean())
    low, high = map(float, sample.tconfint_mean(ALPHA))
    root = math.sqrt(count)
    shifts = [_noncentrality(t, count - 1, tail) / root for tail in (1 - ALPHA / 2, ALPHA / 2)]
    equivalent = float(sample.ttost_mean(-margin, margin)[0]) if margin else None
    return Difference(mean, count - 1, t, p, (low, high), t / root, (shifts[0], shifts[1]), margin, equivalent)


def paired(first: Mapping[str, float], second: Mapping[str, float], margin: float | None = None) -> Difference | None:
    """`first` minus `second`, over the participants who are in both."""
    values = [first[name] - second[name] for name in first if name in second]
    return difference(values, margin) if values else None


def repeated_anova(cells: NDArray[np.float64], factors: Sequence[str]) -> dict[str, Effect]:
    """Every effect of a within-subject design. `cells` has an axis of participants, then one for each factor.

    It works on orthonormal contrasts. statsmodels' `AnovaRM`, which the tests hold it to, builds a design matrix
    that is square in the number of observations.
    """
    count, levels = len(cells), cells.shape[1:]
    varied = [index for index, size in enumerate(levels) if size > 1]
    effects = {}
    for chosen in (subset for size in range(len(varied)) for subset in itertools.combinations(varied, size + 1)):
        helmerts = [linalg.helmert(size, full=True) for size in levels]
        contrast = reduce(np.kron, (rows[1:] if index in chosen else rows[:1] for index, rows in enumerate(helmerts)))
        scores = cells.reshape(count, -1) @ contrast.T
        residuals = scores - scores.mean(axis=0)
        spread, width = residuals.T @ residuals, len(contrast)
        epsilon = np.trace(spread) ** 2 / (width * (spread**2).sum() or 1)
        explained = count * (scores.mean(axis=0) ** 2).sum()
        name = ":".join(factors[index] for index in chosen)
        effects[name] = _effect(explained, np.trace(spread), (width, width * (count - 1)), epsilon)
    return effects


def mixed_anova(groups: Sequence[NDArray[np.float64]], between: str, within: str) -> dict[str, Effect]:
    """Type III effects of one factor between groups and one of two levels within. A group has a row a participant."""
    freedom = sum(map(len, groups)) - len(groups)

    def one_way(samples: list[NDArray[np.float64]]) -> tuple[float, float]:
        grand = np.concatenate(samples).mean()
        explained = sum(len(sample) * (sample.mean() - grand) ** 2 for sample in samples)
        return explained, sum(((sample - sample.mean()) ** 2).sum() for sample in samples)

    changes = [group[:, 1] - group[:, 0] for group in groups]
    interaction, error = one_way(changes)
    overall = sum(change.mean() for change in changes) ** 2 / sum(1 / len(change) for change in changes)
    return {
        between: _effect(*one_way([group.mean(axis=1) for group in groups]), (len(groups) - 1, freedom)),
        within: _effect(overall, error, (1, freedom)),
        f"{between}:{within}": _effect(interaction, error, (len(groups) - 1, freedom)),
    }


def _effect(explained: float, error: float, df: tuple[int, int], epsilon: float = 1.0) -> Effect:
    if min(df) < 1 or error < _NO_VARIANCE:
        return Effect(df)
    ratio = float(explained / df[0] / (error / df[1]))
    p, corrected = (float(stats.f.sf(ratio, df[0] * factor, df[1] * factor)) for factor in (1.0, epsilon))
    return Effect(df, ratio, p, corrected, float(explained / (explained + error)))


def _noncentrality(t: float, df: int, tail: float) -> float:
    """The noncentrality under which a share `tail` of t values falls below `t`."""

    def excess(shift: float) -> float:
        # SciPy gives NaN far out in a tail.
        return float(np.nan_to_num(stats.nct.cdf(t, df, shift), nan=float(shift < t)) - tail)

    reach = 6 + 4 * abs(t) / math.sqrt(df)
    return float(optimize.brentq(excess, t - reach, t + reach))
