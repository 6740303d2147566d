"""From a long list of values to one mean for each participant and cell."""

import functools
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from opaque_ros.study.analysis.data.tables.numerals import LARGEST
from opaque_ros.study.analysis.stats.anova import Effect, FloatArray, Model, NotEstimable, fit

MAX_FACTORS = 6
MAX_CELLS = 500


class Value(NamedTuple):
    """One measurement, with the level of each factor that it was taken under."""

    participant: str
    levels: Mapping[str, str]
    value: float


@dataclass(frozen=True)
class Measure:
    """What was measured, and the factors to analyse it by.

    Attributes:
        name: its key in the results, and in the export.
        meaning: a sentence for the report and the codebook.
        order: the levels of any factor whose order is not the sorted one.
        focus: the factor that is compared at each level of the others, if it is not the first.
    """

    name: str
    values: Sequence[Value]
    within: tuple[str, ...]
    between: tuple[str, ...] = ()
    meaning: str = ""
    order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    focus: str = ""

    @functools.cached_property
    def cells(self) -> "Cells":
        """Raises `NotEstimable`, as `arrange` does."""
        return arrange(self.values, self.within, self.between, self.order)


@dataclass(frozen=True)
class Cells:
    """Each complete participant's mean in each cell of a design.

    Attributes:
        levels: those of each factor, the within factors first.
        between: each participant's level of each between factor.
        means: an axis of participants, then one for each within factor.
        left_out: what each other participant lacks.
    """

    participants: list[str]
    levels: dict[str, list[str]]
    between: dict[str, list[str]]
    means: FloatArray
    left_out: dict[str, str]

    @property
    def within(self) -> list[str]:
        return [factor for factor in self.levels if factor not in self.between]

    def model(self) -> Model:
        """Raises `NotEstimable` when some group has nobody."""
        return fit(self.means, self.within, self.between)

    def anova(self) -> dict[str, Effect]:
        return self.model().effects()

    def sample(self, cell: Mapping[str, str]) -> FloatArray:
        """The mean of each participant who has these levels, over the factors that are not
        named.
        """
        chosen = np.ones(len(self.participants), bool)
        for factor in self.between.keys() & cell.keys():
            chosen &= np.array(self.between[factor]) == cell[factor]
        places = (
            self.levels[factor].index(cell[factor]) if factor in cell else slice(None)
            for factor in self.within
        )
        own = self.means[(chosen, *places)]
        return np.asarray(own.mean(axis=tuple(range(1, own.ndim))))

    def each(self, factors: Sequence[str]) -> list[dict[str, str]]:
        """Every combination of these factors' levels."""
        combinations = itertools.product(*(self.levels[factor] for factor in factors))
        return [dict(zip(factors, cell, strict=True)) for cell in combinations]


def arrange(
    values: Iterable[Value],
    within: Sequence[str],
    between: Sequence[str] = (),
    order: Mapping[str, Sequence[str]] | None = None,
) -> Cells:
    """Average each participant's values in each cell, and leave out whoever lacks a cell.

    A factor's levels are in their `order`, or else sorted with numbers by their value.

    Raises:
        Inestimable: when the factors are not within and between as named, or nobody is complete.
    """
    taken: dict[str, dict[tuple[str, ...], list[float]]] = defaultdict(lambda: defaultdict(list))
    groups: dict[str, list[str]] = {}
    for participant, own, value in values:
        taken[participant][tuple([own[factor] for factor in within])].append(value)
        group = [own[factor] for factor in between]
        if groups.setdefault(participant, group) != group:
            raise _not_between(participant, between, groups[participant], group)
    if not taken:
        raise NotEstimable("there are no values")

    met = {cell for own in taken.values() for cell in own}
    found = {factor: {cell[axis] for cell in met} for axis, factor in enumerate(within)}
    found |= {
        factor: {group[axis] for group in groups.values()} for axis, factor in enumerate(between)
    }
    _refuse_too_large(found)
    levels = {factor: ordered(own, (order or {}).get(factor, ())) for factor, own in found.items()}
    grid = list(itertools.product(*(levels[factor] for factor in within)))

    complete = [name for name, own in taken.items() if len(own) == len(grid)]
    if not complete:
        raise NotEstimable(_why_nobody_is_complete(taken, within, grid))
    membership = {
        factor: [groups[name][axis] for name in complete] for axis, factor in enumerate(between)
    }
    for factor, members in membership.items():
        if emptied := found[factor] - set(members):
            raise NotEstimable(
                f"nobody with {factor} {min(emptied)} has a value in every condition"
            )
    _refuse_extreme(
        max(abs(value) for name in complete for cell in grid for value in taken[name][cell])
    )
    means = np.array(
        [
            [math.fsum(taken[name][cell]) / len(taken[name][cell]) for cell in grid]
            for name in complete
        ]
    )
    return Cells(
        complete,
        levels,
        membership,
        means.reshape(len(complete), *(len(levels[factor]) for factor in within)),
        {name: _lacking(own, within, grid) for name, own in taken.items() if len(own) < len(grid)},
    )


def _not_between(
    participant: str, factors: Sequence[str], first: list[str], second: list[str]
) -> NotEstimable:
    factor, one, other = next(
        each for each in zip(factors, first, second, strict=True) if each[1] != each[2]
    )
    return NotEstimable(
        f"{factor} is not between participants, since {participant} has both {one} and {other}; "
        "make it a within factor or, if these are two people, give each an id of their own"
    )


def _refuse_too_large(levels: dict[str, set[str]]) -> None:
    if len(levels) > MAX_FACTORS:
        raise NotEstimable(f"{len(levels)} factors are more than the limit of {MAX_FACTORS}")
    if math.prod(map(len, levels.values())) > MAX_CELLS:
        sizes = ", ".join(f"{factor} has {len(own):,} levels" for factor, own in levels.items())
        raise NotEstimable(f"{sizes}, which makes more than the limit of {MAX_CELLS} cells")


def _refuse_extreme(size: float) -> None:
    if size and not 1 / LARGEST <= size <= LARGEST:
        raise NotEstimable(
            f"values of the size {size:.3g} cannot be squared exactly; use a unit that brings them "
            "nearer 1"
        )


def ordered(levels: set[str], order: Sequence[str]) -> list[str]:
    def naturally(level: str) -> list[str | float]:
        parts = re.split(r"(^-?\d+\.?\d*|\d+)", level.casefold())
        return [float(part) if place % 2 else part for place, part in enumerate(parts)]

    return [level for level in order if level in levels] + sorted(
        sorted(levels - set(order)), key=naturally
    )


def _why_nobody_is_complete(
    taken: Mapping[str, Mapping[tuple[str, ...], object]],
    within: Sequence[str],
    grid: list[tuple[str, ...]],
) -> str:
    for axis, factor in enumerate(within):
        varies = len({cell[axis] for cell in grid}) > 1
        if varies and all(len({cell[axis] for cell in own}) == 1 for own in taken.values()):
            return (
                f"{factor} is not within participants, since each has only one level of it; make it"
                " a between factor"
            )
    for cell in grid:
        if not any(cell in own for own in taken.values()):
            return (
                f"nobody has a value for {_named(within, cell)}, so {' and '.join(within)} are not "
                "fully crossed"
            )
    name = max(taken, key=lambda name: len(taken[name]))
    return (
        f"nobody has a value in every condition; {name} comes nearest, with "
        f"{_lacking(taken[name], within, grid)}"
    )


def _lacking(
    own: Mapping[tuple[str, ...], object], within: Sequence[str], grid: list[tuple[str, ...]]
) -> str:
    first, *others = (cell for cell in grid if cell not in own)
    return f"no value for {_named(within, first)}" + (
        f", nor for {len(others)} more" if others else ""
    )


def _named(factors: Sequence[str], cell: tuple[str, ...]) -> str:
    return " with ".join(f"{factor} {level}" for factor, level in zip(factors, cell, strict=True))
