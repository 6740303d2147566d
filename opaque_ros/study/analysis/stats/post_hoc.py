"""Pairwise comparisons of a design's marginal means, corrected by Holm's method."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.study.analysis.stats.anova import FloatArray, Model, crossed
from opaque_ros.study.analysis.stats.cell_means import Cells
from opaque_ros.study.analysis.stats.t_tests import Difference, t_test

MAX_FAMILY = 100
"""Past this many comparisons, a family is not listed: its factor has too many levels to be read
pair by pair.
"""


@dataclass(frozen=True)
class Comparison:
    """`first` less `second`, which are levels of `factor`, `at` one level of another factor or over
    all of them.
    """

    factor: str
    first: str
    second: str
    at: dict[str, str]
    test: Difference
    p_holm: float | None


def compare(cells: Cells, model: Model, factor: str, by: str = "") -> list[Comparison]:
    """One family: each pair of `factor`'s levels, at each level of `by` if that is given.

    Cells weigh equally and the variance is pooled over the groups, as in the ANOVA. So with two
    levels, t² is F.
    """
    pairs = itertools.combinations(cells.levels[factor], 2)
    family = [(at, *pair) for at, pair in itertools.product(cells.each([by] if by else []), pairs)]
    if len(family) > MAX_FAMILY:
        return []
    tests = [
        _test(cells, model, {factor: {first: 1, second: -1}, **_only(at)})
        for at, first, second in family
    ]
    corrected = holm([test.p for test in tests])
    return [
        Comparison(factor, first, second, at, test, p)
        for (at, first, second), test, p in zip(family, tests, corrected, strict=True)
    ]


def holm(raw: Sequence[float | None]) -> list[float | None]:
    """The corrected p values. A comparison with no test still counts towards the family's size."""
    corrected: list[float | None] = [None] * len(raw)
    highest = 0.0
    for rank, (p, place) in enumerate(
        sorted((p, place) for place, p in enumerate(raw) if p is not None)
    ):
        highest = max(highest, p * (len(raw) - rank))
        corrected[place] = min(1.0, highest)
    return corrected


def _only(at: Mapping[str, str]) -> dict[str, dict[str, int]]:
    return {factor: {level: 1} for factor, level in at.items()}


def _test(cells: Cells, model: Model, weights: Mapping[str, Mapping[str, int]]) -> Difference:
    across = crossed(_weights(model.between, weights))
    inside = crossed(_weights({factor: cells.levels[factor] for factor in cells.within}, weights))
    estimate = float(across @ model.means @ inside)
    squares = float(((model.residuals @ inside) ** 2).sum())
    if not model.freedom or squares <= model.noise * float(inside @ inside):
        return Difference(estimate, model.freedom)
    count = 1 / float((across**2 / model.counts).sum())
    return t_test(estimate, math.sqrt(squares / model.freedom), count, model.freedom)


def _weights(
    levels: Mapping[str, Sequence[str]], given: Mapping[str, Mapping[str, int]]
) -> Iterator[FloatArray]:
    for factor, own in levels.items():
        if factor in given:
            yield np.array([given[factor].get(level, 0) for level in own], float)
        else:
            yield np.full(len(own), 1 / len(own))
