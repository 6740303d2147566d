"""A measure's cell means, with gaps deleted listwise, and their ANOVA and post hoc comparisons."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy  # It loads `scipy.stats` on first use, which only Tukey's test needs.

from opaque_ros.study.analysis.data.measure import (
    LARGEST_VALUE,
    MEASURE,
    PARTICIPANT,
    VALUE,
    Measure,
)
from opaque_ros.study.analysis.stats.anova import AnovaEffect, AnovaModel, NotEstimable, fit_model
from opaque_ros.study.analysis.stats.elementary import (
    Descriptives,
    FloatArray,
    TTest,
    describe,
    is_significant,
    t_test,
)
from opaque_ros.study.protocol.factors import POLICY

MAX_FACTORS = 6
MAX_CELLS = 500

_Cell = tuple[str, ...]
"""A level of each within factor."""

MAX_FAMILY_SIZE = 100
"""A family with more comparisons is not listed, as nobody could read it pair by pair."""

_NEGLIGIBLE = 1e-12
"""A variance of proportions that is only rounding error."""


@dataclass(frozen=True)
class CellMeans:
    """The mean of every complete participant in every cell of a design.

    Attributes:
        levels: those of each factor, with the within factors first.
        between: for each between factor, every participant's level.
        means: an axis of participants, then an axis for each within factor.
        left_out: for each incomplete participant, the cells that they lack, in words.
    """

    participants: list[str]
    levels: dict[str, list[str]]
    between: dict[str, list[str]]
    means: FloatArray
    left_out: dict[str, str]

    @property
    def within(self) -> dict[str, list[str]]:
        return {name: levels for name, levels in self.levels.items() if name not in self.between}

    @functools.cached_property
    def model(self) -> AnovaModel:
        """The ANOVA's model. Raises `NotEstimable` if a group has no participants."""
        return fit_model(self.means, self.within, self.between)

    def sample(self, levels: Mapping[str, str]) -> FloatArray:
        """Return a value for each participant with these levels, averaged over other factors."""
        is_member = np.ones(len(self.participants), bool)
        for factor in self.between.keys() & levels.keys():
            is_member &= np.array(self.between[factor]) == levels[factor]
        within_index = [
            self.levels[factor].index(levels[factor]) if factor in levels else slice(None)
            for factor in self.within
        ]
        selected = self.means[(is_member, *within_index)]
        return np.asarray(selected.mean(axis=tuple(range(1, selected.ndim))))

    def described(self) -> list[tuple[dict[str, str], Descriptives]]:
        """Return the levels and the descriptive statistics of each cell that has participants."""
        samples = ((levels, self.sample(levels)) for levels in self.combinations(*self.levels))
        return [(levels, describe(sample)) for levels, sample in samples if len(sample)]

    def combinations(self, *factors: str | None) -> list[dict[str, str]]:
        """Return every combination of these factors' levels. None stands for no factor."""
        named = [factor for factor in factors if factor]
        cells = itertools.product(*(self.levels[factor] for factor in named))
        return [dict(zip(named, cell, strict=True)) for cell in cells]


def cell_means(measure: Measure) -> CellMeans:
    """Average each participant's values in each cell, and leave out anyone who lacks a cell.

    Raises:
        NotEstimable: if the factors are not within and between as named, nobody is complete, or
            the design or the values are too large.
    """
    if measure.rows.empty:
        raise NotEstimable("there are no values")
    group_levels = {factor: _level_by_participant(measure, factor) for factor in measure.between}
    levels = {factor: measure.levels_of(factor) for factor in measure.factors}
    if len(levels) > MAX_FACTORS:
        raise NotEstimable(f"{len(levels)} factors are more than the limit of {MAX_FACTORS}")
    if math.prod(map(len, levels.values())) > MAX_CELLS:
        sizes = ", ".join(f"{factor} has {len(levels[factor]):,} levels" for factor in levels)
        raise NotEstimable(f"{sizes}, which makes more than the limit of {MAX_CELLS} cells")

    cells = {
        cell: " with ".join(map("{} {}".format, measure.within, cell))
        for cell in itertools.product(*(levels[factor] for factor in measure.within))
    }
    means = measure.means_by(PARTICIPANT, MEASURE, *measure.within)
    cell_counts = means.groupby(PARTICIPANT, sort=False).transform("size")
    complete = list(means[cell_counts == len(cells)].index.unique(PARTICIPANT))
    partial = defaultdict(set)
    for participant, _, *cell in means[cell_counts < len(cells)].index:
        partial[participant].add(tuple(cell))
    if not complete:
        raise NotEstimable(_why_nobody_is_complete(partial, measure.within, cells))

    between = {}
    for factor, level_of in group_levels.items():
        between[factor] = [level_of[name] for name in complete]
        if emptied := set(levels[factor]) - set(between[factor]):
            raise NotEstimable(
                f"nobody with {factor} {min(emptied)} has a value in every condition"
            )

    largest = measure.rows[VALUE][~measure.rows[PARTICIPANT].isin(partial)].abs().max()
    if largest and not 1 / LARGEST_VALUE <= largest <= LARGEST_VALUE:
        raise NotEstimable(
            f"values of the size {largest:.3g} cannot be squared exactly; use a unit that brings "
            "them nearer 1"
        )
    axes = [complete, [measure.spec.name], *(levels[factor] for factor in measure.within)]
    in_order = means.reindex(pd.MultiIndex.from_product(axes)).to_numpy()
    left_out = {name: _describe_gaps(met, cells) for name, met in partial.items()}
    shape = len(complete), *map(len, axes[2:])
    return CellMeans(complete, levels, between, in_order.reshape(shape), left_out)


def _level_by_participant(measure: Measure, factor: str) -> dict[str, str]:
    level_of: dict[str, str] = {}
    for participant, level in measure.rows[[PARTICIPANT, factor]].drop_duplicates().to_numpy():
        if (first := level_of.setdefault(participant, level)) != level:
            raise NotEstimable(
                f"{factor} is not between participants, since {participant} has both {first} and "
                f"{level}; make it a within factor or, if these are two people, give each an id "
                "of their own"
            )
    return level_of


def _why_nobody_is_complete(
    met_by: Mapping[str, set[_Cell]], within: Sequence[str], cells: Mapping[_Cell, str]
) -> str:
    for axis, factor in enumerate(within):
        has_several_levels = len({cell[axis] for cell in cells}) > 1
        levels_met = ({cell[axis] for cell in met} for met in met_by.values())
        if has_several_levels and max(map(len, levels_met)) == 1:
            return (
                f"{factor} is not within participants, since each has only one level of it; make "
                "it a between factor"
            )
    for cell, name in cells.items():
        if not any(cell in met for met in met_by.values()):
            return f"nobody has a value for {name}, so {' and '.join(within)} are not fully crossed"
    nearest = max(met_by, key=lambda participant: len(met_by[participant]))
    gaps = _describe_gaps(met_by[nearest], cells)
    return f"nobody has a value in every condition; {nearest} comes nearest, with {gaps}"


def _describe_gaps(met: set[_Cell], cells: Mapping[_Cell, str]) -> str:
    first, *others = (name for cell, name in cells.items() if cell not in met)
    return f"no value for {first}" + (f", nor for {len(others)} more" if others else "")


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
class FactorialAnalysis:
    """The results for one measure.

    Attributes:
        cells: None if no participant has a value in every cell.
        reason: why the design cannot be estimated. There are no effects or comparisons then.
    """

    measure: Measure
    cells: CellMeans | None = None
    effects: dict[str, AnovaEffect] = field(default_factory=dict)
    comparisons: tuple[PairwiseComparison, ...] = ()
    reason: str = ""


def factorial_analysis(measure: Measure) -> FactorialAnalysis:
    """Analyse a measure by its factors. If that is impossible, the result gives the reason.

    Every factor's levels are compared overall, and the focal factor's at each level of every other.
    Any other two-way interaction is followed up only if it is significant.
    """
    cells = None
    try:
        cells = cell_means(measure)
        effects = cells.model.effects()
    except NotEstimable as error:
        return FactorialAnalysis(measure, cells, reason=str(error))
    comparisons = [pair for name in measure.factors for pair in pairwise_comparisons(cells, name)]
    for first, second in itertools.combinations(measure.factors, 2):
        focal, interaction = focal_factor(measure), effects[f"{first}:{second}"]
        if second == focal:
            comparisons += pairwise_comparisons(cells, second, by=first)
        elif first == focal or is_significant(interaction.p_corrected):
            comparisons += pairwise_comparisons(cells, first, by=second)
    return FactorialAnalysis(measure, cells, effects, tuple(comparisons))


def focal_factor(measure: Measure) -> str:
    """Return the factor of most interest in a measure that has at least one."""
    is_of_study = POLICY in measure.spec.factors  # A user's table may mean anything by the word.
    return POLICY if is_of_study and POLICY in measure.factors else measure.factors[0]


@dataclass(frozen=True)
class TukeyTest:
    difference: float
    p: float | None


def pairwise_comparisons(
    cells: CellMeans, factor: str, by: str | None = None, margin: float | None = None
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
        chosen = {name: [level] for name, level in at.items()} | {factor: [first, second]}
        tests.append(t_test(cells.model.contrast(chosen), margin))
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


def tukey_tests(differences: Mapping[str, FloatArray]) -> dict[str, dict[str, TukeyTest]]:
    """Test a two-level within factor by Tukey's HSD, `within` each group and `between` each pair.

    Args:
        differences: for each group, every participant's difference between the two levels.
    """
    groups = list(differences.values())
    df = sum(map(len, groups)) - len(groups)
    # A difference has twice the variance of the within-participants error.
    error_variance = sum(((group - group.mean()) ** 2).sum() for group in groups) / 2 / max(df, 1)
    within, between = {}, {}
    for name, group in differences.items():
        p = None
        if error_variance >= _NEGLIGIBLE:
            q = abs(group.mean()) / np.sqrt(error_variance / len(group))
            p = float(scipy.stats.studentized_range.sf(q, 2 * len(groups), df))
        within[name] = TukeyTest(float(group.mean()), p)
    if error_variance >= _NEGLIGIBLE and len(groups) > 1 and min(map(len, groups)) > 1:
        result = scipy.stats.tukey_hsd(*groups)
        for (i, first), (j, second) in itertools.combinations(enumerate(differences), 2):
            test = TukeyTest(float(result.statistic[i, j]), float(result.pvalue[i, j]))
            between[f"{first} less {second}"] = test
    return {"within": within, "between": between}
