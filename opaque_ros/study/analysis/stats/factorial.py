"""The analysis that every measure gets: cell means, an ANOVA and pairwise comparisons."""

import itertools
from dataclasses import dataclass, field

from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.stats.anova import AnovaEffect, NotEstimable
from opaque_ros.study.analysis.stats.cell_means import CellMeans, cell_means
from opaque_ros.study.analysis.stats.descriptives import Descriptives, describe, is_significant
from opaque_ros.study.analysis.stats.post_hoc import PairwiseComparison, pairwise_comparisons
from opaque_ros.study.protocol.factors import POLICY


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

    def descriptives(self) -> list[tuple[dict[str, str], Descriptives]]:
        """Return the levels and the descriptive statistics of each cell that has participants."""
        if self.cells is None:
            return []
        described = []
        for levels in self.cells.combinations(*self.cells.levels):
            sample = self.cells.sample(levels)
            if len(sample):
                described.append((levels, describe(sample)))
        return described


def factorial_analysis(measure: Measure) -> FactorialAnalysis:
    """Analyse a measure by its factors. If that is impossible, the result gives the reason."""
    cells = None
    try:
        cells = cell_means(measure)
        model = cells.fit()
    except NotEstimable as error:
        return FactorialAnalysis(measure, cells, reason=str(error))
    effects = model.effects()
    comparisons = []
    for factor, by in _comparison_families(measure, effects):
        comparisons += pairwise_comparisons(cells, model, factor, by)
    return FactorialAnalysis(measure, cells, effects, tuple(comparisons))


def focal_factor(measure: Measure) -> str:
    """Return the factor of most interest in a measure that has at least one."""
    return (
        POLICY
        if POLICY in measure.spec.factors and POLICY in measure.factors
        else measure.factors[0]
    )


def _comparison_families(
    measure: Measure, effects: dict[str, AnovaEffect]
) -> list[tuple[str, str | None]]:
    """Choose which factor's levels to compare, and at each level of which other factor.

    Every factor is compared overall, and the focal factor at each level of every other one. Any
    other two-way interaction is followed up only if it is significant.
    """
    families: list[tuple[str, str | None]] = [(factor, None) for factor in measure.factors]
    for first, second in itertools.combinations(measure.factors, 2):
        focal = focal_factor(measure)
        if second == focal:
            families.append((second, first))
        elif first == focal or is_significant(effects[f"{first}:{second}"].p_corrected):
            families.append((first, second))
    return families
