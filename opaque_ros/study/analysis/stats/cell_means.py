"""Reduces a measure to one mean per participant and cell, with listwise deletion of gaps."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from opaque_ros.study.analysis.data.measure import (
    LARGEST_VALUE,
    MEASURE,
    PARTICIPANT,
    VALUE,
    Measure,
)
from opaque_ros.study.analysis.stats.anova import AnovaModel, NotEstimable, fit_model
from opaque_ros.study.analysis.stats.descriptives import FloatArray

MAX_FACTORS = 6
MAX_CELLS = 500

_Cell = tuple[str, ...]
"""A level of each within factor."""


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
    def within(self) -> list[str]:
        return [factor for factor in self.levels if factor not in self.between]

    def fit(self) -> AnovaModel:
        """Fit the ANOVA's model. Raises `NotEstimable` if a group has no participants."""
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
    _check_size(levels)

    cells = list(itertools.product(*(levels[factor] for factor in measure.within)))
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

    _check_magnitude(measure.rows[~measure.rows[PARTICIPANT].isin(partial)][VALUE].abs().max())
    axes = [complete, [measure.spec.name], *(levels[factor] for factor in measure.within)]
    in_order = means.reindex(pd.MultiIndex.from_product(axes)).to_numpy()
    left_out = {name: _describe_gaps(met, measure.within, cells) for name, met in partial.items()}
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


def _check_size(levels: Mapping[str, Sequence[str]]) -> None:
    if len(levels) > MAX_FACTORS:
        raise NotEstimable(f"{len(levels)} factors are more than the limit of {MAX_FACTORS}")
    if math.prod(map(len, levels.values())) > MAX_CELLS:
        sizes = ", ".join(f"{factor} has {len(levels[factor]):,} levels" for factor in levels)
        raise NotEstimable(f"{sizes}, which makes more than the limit of {MAX_CELLS} cells")


def _check_magnitude(largest: float) -> None:
    if largest and not 1 / LARGEST_VALUE <= largest <= LARGEST_VALUE:
        raise NotEstimable(
            f"values of the size {largest:.3g} cannot be squared exactly; use a unit that brings "
            "them nearer 1"
        )


def _why_nobody_is_complete(
    values: Mapping[str, Collection[_Cell]], within: Sequence[str], cells: Sequence[_Cell]
) -> str:
    for axis, factor in enumerate(within):
        has_several_levels = len({cell[axis] for cell in cells}) > 1
        levels_met = ({cell[axis] for cell in by_cell} for by_cell in values.values())
        if has_several_levels and max(map(len, levels_met)) == 1:
            return (
                f"{factor} is not within participants, since each has only one level of it; make "
                "it a between factor"
            )
    for cell in cells:
        if not any(cell in by_cell for by_cell in values.values()):
            return (
                f"nobody has a value for {_name_cell(within, cell)}, so {' and '.join(within)} are "
                "not fully crossed"
            )
    nearest = max(values, key=lambda name: len(values[name]))
    gaps = _describe_gaps(values[nearest], within, cells)
    return f"nobody has a value in every condition; {nearest} comes nearest, with {gaps}"


def _describe_gaps(
    by_cell: Collection[_Cell], within: Sequence[str], cells: Sequence[_Cell]
) -> str:
    first, *others = (cell for cell in cells if cell not in by_cell)
    text = f"no value for {_name_cell(within, first)}"
    return f"{text}, nor for {len(others)} more" if others else text


def _name_cell(factors: Sequence[str], cell: _Cell) -> str:
    return " with ".join(f"{factor} {level}" for factor, level in zip(factors, cell, strict=True))
