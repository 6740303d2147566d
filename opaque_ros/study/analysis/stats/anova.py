"""One ANOVA for any mix of within- and between-participants factors, with Type III sums of squares.

Every effect is a contrast between groups times a contrast within participants, on the table of cell
means. No design matrix is built, so the cost grows only in line with the participants.
"""

import functools
import itertools
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from opaque_ros.errors import InputError

FloatArray = NDArray[np.float64]

SUMS_OF_SQUARES = "III"
_ROUNDING = 1e-11
"""Variation below this share of the values' size is rounding, as of a number written to twelve
digits.
"""
_COARSEST_ROUNDING = 1e-7
"""Variation above this is real however large the values are, as with timestamps, if a float can
hold it.
"""
_FLOAT_ROUNDING = 2 * sys.float_info.epsilon


class NotEstimable(InputError):
    """The data cannot answer what the design asks. The message says why."""


@dataclass(frozen=True)
class Effect:
    """One line of an ANOVA table, or the `reason` why it has no test.

    `p_corrected` allows for unequal variances of differences: it is `p` with `df` times
    Greenhouse-Geisser's `epsilon`.
    """

    df: tuple[int, int]
    F: float | None = None
    p: float | None = None
    p_corrected: float | None = None
    partial_eta_squared: float | None = None
    generalized_eta_squared: float | None = None
    epsilon: float | None = None
    sums_of_squares: tuple[float, float] | None = None
    """The effect's, and its error's."""
    reason: str = ""


@dataclass(frozen=True)
class Model:
    """The mean of each group in each within-participants cell, and what is left over.

    Attributes:
        within: how many levels each such factor has.
        between: the levels of each such factor.
        means: less a constant, with a row for each group and a column for each cell. The last
        factor changes fastest.
        counts: each group's participants.
        residuals: a row for each participant, of their cells less their group's means.
        noise: the largest sum of squares that rounding alone could give.
    """

    within: dict[str, int]
    between: dict[str, list[str]]
    means: FloatArray
    counts: FloatArray
    residuals: FloatArray
    noise: float

    @property
    def freedom(self) -> int:
        return int(self.counts.sum()) - len(self.counts)

    @functools.cached_property
    def sizes(self) -> dict[str, int]:
        """How many levels each factor has."""
        return self.within | {factor: len(levels) for factor, levels in self.between.items()}

    def effects(self) -> dict[str, Effect]:
        """Main effects, and then interactions, which are named as in `within:between`."""
        return {":".join(term): self._effect(term) for term in _terms(list(self.sizes))}

    def _effect(self, term: tuple[str, ...]) -> Effect:
        across, inside = self._contrasts(self.between, term), self._contrasts(self.within, term)
        df = (len(across) * len(inside), self.freedom * len(inside))
        scores = self.residuals @ inside.T
        spread = scores.T @ scores
        error = float(np.trace(spread))
        if reason := self._why_untestable(term, error):
            return Effect(df, reason=reason)

        estimates = across @ self.means @ inside.T
        explained = float(
            (estimates * np.linalg.solve((across / self.counts) @ across.T, estimates)).sum()
        )
        ratio = (explained / df[0]) / (error / df[1])
        epsilon = 1 / float(len(inside) * ((spread / error) ** 2).sum())
        return Effect(
            df,
            ratio,
            p=float(special.fdtrc(*df, ratio)),
            p_corrected=float(special.fdtrc(df[0] * epsilon, df[1] * epsilon, ratio)),
            partial_eta_squared=explained / (explained + error),
            generalized_eta_squared=explained / (explained + float((self.residuals**2).sum())),
            epsilon=epsilon,
            sums_of_squares=(explained, error),
        )

    def _contrasts(self, factors: Iterable[str], term: tuple[str, ...]) -> FloatArray:
        return _orthonormal(tuple((self.sizes[factor], factor in term) for factor in factors))

    def _why_untestable(self, term: tuple[str, ...], error: float) -> str:
        for factor in term:
            if self.sizes[factor] == 1:
                return f"{factor} has only one level"
        if not self.freedom:
            return (
                "no group has a second participant"
                if self.between
                else "there is only one participant"
            )
        return "no variance to test" if error <= self.noise else ""


def fit(
    cells: FloatArray,
    within: Sequence[str] = (),
    between: Mapping[str, Sequence[str]] | None = None,
) -> Model:
    """`cells` has an axis of participants, then one for each `within` factor.

    `between` has each participant's level.

    Groups are in the order of each factor's sorted levels.

    Raises:
        Inestimable: when some combination of the between factors' levels has nobody.
    """
    between = between or {}
    levels = {factor: sorted(set(own)) for factor, own in between.items()}
    joined = list(zip(*between.values(), strict=True)) if between else [()] * len(cells)
    places = {group: place for place, group in enumerate(_groups(levels, set(joined)))}
    membership = np.array([places[group] for group in joined])

    # No effect depends on the origin, and one among the values keeps the digits in which large ones
    # differ.
    scores = cells.reshape(len(cells), -1) - cells.flat[0]
    means = np.array([scores[membership == place].mean(axis=0) for place in places.values()])
    return Model(
        within=dict(zip(within, cells.shape[1:], strict=True)),
        between=levels,
        means=means,
        counts=np.bincount(membership).astype(float),
        residuals=scores - means[membership],
        noise=rounding_noise(cells),
    )


def anova(
    cells: FloatArray,
    within: Sequence[str] = (),
    between: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Effect]:
    """Every effect of the design. The arguments and errors are those of `fit`."""
    return fit(cells, within, between).effects()


def rounding_noise(values: FloatArray) -> float:
    """The largest sum of squared deviations that the rounding of these values could give."""
    sizes = np.abs(values)
    errors = np.maximum(np.minimum(_ROUNDING * sizes, _COARSEST_ROUNDING), _FLOAT_ROUNDING * sizes)
    return float((errors**2).sum())


def crossed(weights: Iterable[FloatArray]) -> FloatArray:
    """From each factor's weights on its levels to weights on the cells."""
    product: FloatArray = np.ones(1)
    for own in weights:
        product = np.kron(product, own).astype(np.float64, copy=False)
    return product


def _groups(levels: dict[str, list[str]], met: set[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    for group in itertools.product(*levels.values()):
        if group not in met:
            named = " and ".join(
                f"{factor} {level}" for factor, level in zip(levels, group, strict=True)
            )
            raise NotEstimable(
                f"nobody has {named}, so the effects of {' and '.join(levels)} cannot be told apart"
            )
        yield group


def _terms(factors: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(1, len(factors) + 1):
        yield from itertools.combinations(factors, size)


@functools.lru_cache(maxsize=256)
def _orthonormal(factors: tuple[tuple[int, bool], ...]) -> FloatArray:
    """Rows that contrast the levels of each chosen factor, and weigh those of the others
    equally.
    """
    parts = (
        linalg.helmert(size) if chosen else np.full((1, size), 1 / math.sqrt(size))
        for size, chosen in factors
    )
    return np.atleast_2d(crossed(parts))
