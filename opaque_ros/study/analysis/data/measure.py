"""The long table that every analysis reads: a row per value, with its participant and levels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from opaque_ros.study.protocol.names import natural_sort

LARGEST_VALUE = 1e100
"""The sums of squares of larger values would overflow."""


class Measurement(NamedTuple):
    """One value, with the level of each factor under which it was measured."""

    participant: str
    levels: Mapping[str, str]
    value: float


@dataclass(frozen=True)
class Measure:
    """A dependent variable, with its values and the factors by which to analyse it.

    Measurements may carry levels of further factors. An analysis averages over those.

    Attributes:
        name: its key in the results and in the export.
        description: a sentence for the report and the codebook.
        level_order: the order of a factor's levels, where it is not the natural one.
        focal_factor: the factor to compare at each level of the others, if not the first.
    """

    name: str
    values: Sequence[Measurement]
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    description: str = ""
    level_order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    focal_factor: str = ""

    @property
    def factors(self) -> tuple[str, ...]:
        return self.within + self.between

    def where(self, factor: str, level: str) -> "Measure":
        """Keep the values at one level of a factor."""
        return replace(self, values=[row for row in self.values if row.levels.get(factor) == level])

    def by(self, *factors: str) -> "Measure":
        """Keep only these of the within factors, so that an analysis averages over the others."""
        return replace(self, within=tuple(name for name in self.within if name in factors))

    def relabel(self, factor: str, names: Mapping[str, str]) -> "Measure":
        """Rename a factor's levels, and put them in the order of `names`."""
        values = [
            Measurement(participant, {**levels, factor: names[levels[factor]]}, value)
            for participant, levels, value in self.values
        ]
        level_order = {**self.level_order, factor: list(names.values())}
        return replace(self, values=values, level_order=level_order)

    def split_by(self, factor: str) -> dict[str, "Measure"]:
        """Return the values at each level of a factor, with the levels as they first appear."""
        rows_at = defaultdict(list)
        for row in self.values:
            rows_at[row.levels[factor]].append(row)
        return {level: replace(self, values=rows) for level, rows in rows_at.items()}

    def mean(self) -> float:
        """Return the mean of all values, pooled over participants."""
        return fmean(row.value for row in self.values)

    def participant_means(self) -> dict[str, float]:
        values_of = defaultdict(list)
        for participant, _, value in self.values:
            values_of[participant].append(value)
        return {participant: fmean(values) for participant, values in values_of.items()}

    def values_by_cell(self) -> dict[str, dict[tuple[str, ...], list[float]]]:
        """Group the values by participant, and then by their levels of the within factors."""
        grouped: dict[str, dict[tuple[str, ...], list[float]]] = defaultdict(dict)
        for participant, levels, value in self.values:
            cell = tuple([levels[factor] for factor in self.within])
            grouped[participant].setdefault(cell, []).append(value)
        return dict(grouped)

    def levels_of(self, factor: str) -> list[str]:
        """Return the levels that occur: first those in `level_order`, and then any others."""
        present = {row.levels[factor] for row in self.values}
        ordered = [level for level in self.level_order.get(factor, ()) if level in present]
        return ordered + natural_sort(present.difference(ordered))
