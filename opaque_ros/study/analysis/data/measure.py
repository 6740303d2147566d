"""The long table that every analysis reads: a row per value, with its participant and levels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from opaque_ros.study.design.measures import MOVE_NUMBER, MeasureSpec
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.names import natural_sort

LARGEST_VALUE = 1e100
"""The sums of squares of larger values would overflow."""

# The table has these columns, and one for each factor. The brackets keep the two apart.
PARTICIPANT = "[participant]"
MEASURE = "[measure]"
VALUE = "[value]"
GAME = "[game]"
TAKEOVERS = "[takeovers]"


class Measurement(NamedTuple):
    """A row of the long table.

    Attributes:
        game: the number of the game that it comes from, if that is known.
        takeovers: the number of that game's rounds in which a supervisor overruled the policy.
    """

    participant: str
    measure: str
    value: float
    levels: Levels
    game: int | None = None
    takeovers: int = 0


def long_table(measurements: Sequence[Measurement]) -> pd.DataFrame:
    columns = [PARTICIPANT, MEASURE, VALUE, "levels", GAME, TAKEOVERS]
    table = pd.DataFrame(list(measurements), columns=columns).astype({VALUE: float, GAME: float})
    # Many rows share their levels, so each combination is spread over the columns only once.
    codes, conditions = pd.factorize(table.pop("levels"))
    factors = pd.DataFrame([dict(levels) for levels in conditions]).astype("category")
    return table.join(factors.iloc[codes].reset_index(drop=True))


@dataclass(frozen=True, eq=False)
class Measure:
    """A dependent variable: its rows of the long table, and the factors by which to analyse it.

    An analysis averages over any other factor that the rows have.

    Attributes:
        level_order: the order of a factor's levels, where it is not the natural one.
    """

    spec: MeasureSpec
    rows: pd.DataFrame
    within: tuple[str, ...] = ()
    between: tuple[str, ...] = ()
    level_order: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def factors(self) -> tuple[str, ...]:
        return self.within + self.between

    def where(self, levels: Mapping[str, Sequence[str]]) -> "Measure":
        """Keep the values at these levels of some factors, and put the levels in this order."""
        rows = self.rows
        for factor, kept in levels.items():
            rows = rows[rows[factor].isin(kept)]
        return replace(self, rows=rows, level_order={**self.level_order, **levels})

    def by(self, *factors: str) -> "Measure":
        """Analyse by just these factors. Any that is not between participants is within."""
        between = tuple(factor for factor in factors if factor in self.between)
        within = tuple(factor for factor in factors if factor not in between)
        return replace(self, within=within, between=between)

    def means_by(self, *columns: str) -> "pd.Series[float]":
        """Return the mean for each combination that occurs, in order of first appearance.

        Adding `MEASURE`, which is constant, keeps the index a `MultiIndex` without any factor.
        """
        return self.rows.groupby(list(columns), sort=False, observed=True)[VALUE].mean()

    def levels_of(self, factor: str) -> list[str]:
        """Return the levels that occur: first those in `level_order`, and then any others."""
        present = set(self.rows[factor].unique())
        ordered = [level for level in self.level_order.get(factor, ()) if level in present]
        return ordered + natural_sort(present.difference(ordered))


def split_measures(
    table: pd.DataFrame, specs: Iterable[MeasureSpec], between: Collection[str] = ()
) -> dict[str, Measure]:
    """Return each measure that has values, by those of its factors that vary among them."""
    indices = table.groupby(MEASURE).indices
    return {
        spec.name: varying_measure(spec, table.iloc[indices[spec.name]], between)
        for spec in specs
        if spec.name in indices
    }


def varying_measure(spec: MeasureSpec, rows: pd.DataFrame, between: Collection[str]) -> Measure:
    varying = [name for name in spec.factors if name in rows and rows[name].nunique() > 1]
    within = [name for name in varying if name not in between]
    if MOVE_NUMBER in within:
        cells = [PARTICIPANT, *(name for name in within if name != MOVE_NUMBER)]
        move_counts = rows.groupby(cells, observed=True)[MOVE_NUMBER].nunique()
        if move_counts.min() < rows[MOVE_NUMBER].nunique():
            within.remove(MOVE_NUMBER)
            note = "Games differ in their moves, so it is averaged over them."
            spec = replace(spec, description=f"{spec.description} {note}")
    groups = tuple(name for name in varying if name in between)
    return Measure(spec, rows, tuple(within), groups, spec.factors)
