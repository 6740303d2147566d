"""Post hoc comparisons, and the Holm, Bonferroni and Tukey corrections for making several."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # It loads `scipy.stats` on first use, which only Tukey's test needs.

from opaque_ros.study.analysis.stats.anova import AnovaModel
from opaque_ros.study.analysis.stats.cell_means import CellMeans
from opaque_ros.study.analysis.stats.descriptives import FloatArray
from opaque_ros.study.analysis.stats.t_tests import TTest, t_test

MAX_FAMILY_SIZE = 100
"""A family with more comparisons is not listed, as nobody could read it pair by pair."""

_NEGLIGIBLE = 1e-12
"""A variance or range of proportions that is only rounding error."""

_LevelWeights = Mapping[str, Mapping[str, int]]
"""For some factors, the weight of each level in a contrast."""


@dataclass(frozen=True)
class PairwiseComparison:
    """Level `first` minus level `second` of a factor.

    Attributes:
        at: the level of another factor at which they are compared, if any.
        p_holm: the test's p, corrected for the comparison's family.
    """

    factor: str
    first: str
    second: str
    at: dict[str, str]
    test: TTest
    p_holm: float | None


@dataclass(frozen=True)
class TukeyTest:
    difference: float
    p: float | None


def pairwise_comparisons(
    cells: CellMeans, model: AnovaModel, factor: str, by: str | None = None
) -> list[PairwiseComparison]:
    """Compare the estimated marginal means of a factor's levels, as one family.

    With `by`, they are compared at each level of that factor. As in the ANOVA, cells weigh equally
    and the variance is pooled over the groups, so for two levels t² equals F.
    """
    pairs = list(itertools.combinations(cells.levels[factor], 2))
    family = [(at, first, second) for at in cells.combinations(by) for first, second in pairs]
    if len(family) > MAX_FAMILY_SIZE:
        return []
    tests = []
    for at, first, second in family:
        weights = {name: {level: 1} for name, level in at.items()}
        weights[factor] = {first: 1, second: -1}
        tests.append(contrast_test(cells, model, weights))
    corrected = holm([test.p for test in tests])
    return [
        PairwiseComparison(factor, first, second, at, test, p)
        for (at, first, second), test, p in zip(family, tests, corrected, strict=True)
    ]


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Apply Holm's correction. A comparison without a p still counts towards the family's size."""
    corrected: list[float | None] = [None] * len(p_values)
    ascending = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, index) in enumerate(ascending):
        highest = max(highest, p * (len(p_values) - rank))
        corrected[index] = min(1.0, highest)
    return corrected


def bonferroni(p: float | None, family_size: int) -> float | None:
    return None if p is None else min(1.0, p * family_size)


def tukey_within_groups(differences: Mapping[str, FloatArray]) -> dict[str, TukeyTest]:
    """Test a two-level within factor in each group, by Tukey's HSD over all the cell means.

    Args:
        differences: for each group, every participant's difference between the two levels.
    """
    groups = list(differences.values())
    df = sum(map(len, groups)) - len(groups)
    # A difference has twice the variance of the within-participants error.
    error_ss = sum(((group - group.mean()) ** 2).sum() for group in groups) / 2
    error_variance = error_ss / max(df, 1)
    tests = {}
    for name, group in differences.items():
        p = None
        if error_variance >= _NEGLIGIBLE:
            q = abs(group.mean()) / np.sqrt(error_variance / len(group))
            p = float(scipy.stats.studentized_range.sf(q, 2 * len(groups), df))
        tests[name] = TukeyTest(float(group.mean()), p)
    return tests


def tukey_between_groups(samples: Mapping[str, FloatArray]) -> dict[tuple[str, str], TukeyTest]:
    """Test every pair of groups by Tukey's HSD. Without enough data or variance, there are none."""
    groups = list(samples.values())
    has_variance = any(np.ptp(group) > _NEGLIGIBLE for group in groups)
    if len(groups) < 2 or min(map(len, groups)) < 2 or not has_variance:
        return {}
    result = scipy.stats.tukey_hsd(*groups)
    return {
        (first, second): TukeyTest(float(result.statistic[i, j]), float(result.pvalue[i, j]))
        for (i, first), (j, second) in itertools.combinations(enumerate(samples), 2)
    }


def contrast_test(
    cells: CellMeans, model: AnovaModel, weights: _LevelWeights, margin: float | None = None
) -> TTest:
    """Test a weighted sum of marginal means. With a `margin`, also test it for equivalence to 0."""
    levels = cells.levels | model.between
    vectors = {
        factor: np.array([weight_of.get(level, 0) for level in levels[factor]], float)
        for factor, weight_of in weights.items()
    }
    estimate, sd, effective_n, df = model.contrast(vectors)
    if sd is None:
        return TTest(estimate, df, margin=margin)
    return t_test(estimate, sd, effective_n, df, margin)
