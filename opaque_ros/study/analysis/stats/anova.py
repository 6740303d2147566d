"""ANOVA for any mix of within- and between-participants factors, with Type III sums of squares.

Every effect is a contrast between groups times a contrast within participants, applied to the table
of cell means. No design matrix is built, so the cost is linear in the number of participants.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.stats.elementary import Contrast, FloatArray, rounding_noise

SUMS_OF_SQUARES = "III"


class NotEstimable(InputError):
    """The data cannot answer what the design asks. The message says why."""


@dataclass(frozen=True)
class AnovaEffect:
    """One row of an ANOVA table. The field names are keys of the JSON output.

    Attributes:
        df: the degrees of freedom of the effect and of its error.
        p_corrected: `p` with both degrees of freedom multiplied by `epsilon`.
        epsilon: the Greenhouse-Geisser estimate of sphericity.
        sums_of_squares: those of the effect and of its error.
        reason: why the effect cannot be tested. Only `df` is set then.
    """

    df: tuple[int, int]
    F: float | None = None
    p: float | None = None
    p_corrected: float | None = None
    partial_eta_squared: float | None = None
    generalized_eta_squared: float | None = None
    epsilon: float | None = None
    sums_of_squares: tuple[float, float] | None = None
    reason: str = ""


@dataclass(frozen=True)
class AnovaModel:
    """A fitted cell-means model. A group is one combination of the between factors' levels.

    Attributes:
        within, between: the levels of each such factor.
        means: a row per group and a column per within cell, with the last factor changing fastest.
            They are adjusted for any covariates, and `offset` is subtracted from them.
        covariance: that of the groups' means, in units of the residual variance.
        residuals: a row per participant, of their scores minus those that the model predicts.
        noise: the largest sum of squares that rounding alone could produce.
    """

    within: Mapping[str, Sequence[str]]
    between: Mapping[str, Sequence[str]]
    means: FloatArray
    offset: float
    covariance: FloatArray
    residuals: FloatArray
    residual_df: int
    noise: float

    def effects(self) -> dict[str, AnovaEffect]:
        """Test the main effects and then the interactions, which are named `within:between`."""
        factors = [*self.within, *self.between]
        return {
            ":".join(term): self.effect(term)
            for order in range(1, len(factors) + 1)
            for term in itertools.combinations(factors, order)
        }

    def contrast(self, chosen: Mapping[str, Sequence[str]]) -> Contrast:
        """Take some factors at one level, or at the first minus the second. Average the others."""

        def weights(factors: Mapping[str, Sequence[str]]) -> FloatArray:
            product: FloatArray = np.ones(1)
            for name, levels in factors.items():
                signs = dict(zip(chosen.get(name, ()), (1, -1), strict=False))
                of_levels = [signs.get(level, 0) if signs else 1 / len(levels) for level in levels]
                product = np.outer(product, of_levels).ravel()
            return product

        between, within = weights(self.between), weights(self.within)
        offset = self.offset if not chosen else 0.0  # It cancels in any difference.
        error_ss = float(((self.residuals @ within) ** 2).sum())
        varies = self.residual_df and error_ss > self.noise * float(within @ within)
        return Contrast(
            estimate=float(between @ self.means @ within) + offset,
            sd=math.sqrt(error_ss / self.residual_df) if varies else None,
            effective_n=1 / float(between @ self.covariance @ between),
            df=self.residual_df,
        )

    def effect(self, term: tuple[str, ...]) -> AnovaEffect:
        """Test the main effect of one factor, or the interaction of several."""
        between, within = (
            _orthonormal_contrasts(tuple((len(factors[name]), name in term) for name in factors))
            for factors in (self.between, self.within)
        )
        df = (len(between) * len(within), self.residual_df * len(within))

        residual_scores = self.residuals @ within.T
        error_matrix = residual_scores.T @ residual_scores
        error_ss = float(np.trace(error_matrix))
        if reason := self._why_untestable(term, error_ss):
            return AnovaEffect(df, reason=reason)

        estimates = between @ self.means @ within.T
        unscaled_covariance = between @ self.covariance @ between.T
        effect_ss = float((estimates * np.linalg.solve(unscaled_covariance, estimates)).sum())
        f_ratio = (effect_ss / df[0]) / (error_ss / df[1])
        epsilon = 1 / float(len(within) * ((error_matrix / error_ss) ** 2).sum())
        all_error_ss = float((self.residuals**2).sum())
        return AnovaEffect(
            df,
            f_ratio,
            p=float(special.fdtrc(*df, f_ratio)),
            p_corrected=float(special.fdtrc(df[0] * epsilon, df[1] * epsilon, f_ratio)),
            partial_eta_squared=effect_ss / (effect_ss + error_ss),
            generalized_eta_squared=effect_ss / (effect_ss + all_error_ss),
            epsilon=epsilon,
            sums_of_squares=(effect_ss, error_ss),
        )

    def _why_untestable(self, term: tuple[str, ...], error_ss: float) -> str:
        for factor in term:
            if len({**self.within, **self.between}[factor]) == 1:
                return f"{factor} has only one level"
        if not self.residual_df and self.between:
            return "no group has a second participant"
        if not self.residual_df:
            return "there is only one participant"
        return "no variance to test" if error_ss <= self.noise else ""


def fit_model(
    scores: FloatArray,
    within: Mapping[str, Sequence[str]],
    between: Mapping[str, Sequence[str]],
    covariates: FloatArray | None = None,
) -> AnovaModel:
    """Fit a mean to every group in every within cell.

    Args:
        scores: an axis of participants, then an axis for the levels of each `within` factor.
        between: for each between factor, every participant's level.
        covariates: a row per participant. The groups' means are then those at the covariates' own.

    Raises:
        NotEstimable: if a group has no participants, or a covariate adds nothing to the groups.
    """
    if not len(scores):
        raise NotEstimable("there are no values")
    levels = {factor: sorted(set(column)) for factor, column in between.items()}
    memberships = list(zip(*between.values(), strict=True)) if between else [()] * len(scores)
    group_indices, occupied = {}, set(memberships)
    for index, group in enumerate(itertools.product(*levels.values())):
        if group not in occupied:
            empty = " and ".join(map("{} {}".format, levels, group))
            raise NotEstimable(
                f"nobody has {empty}, so the effects of {' and '.join(levels)} cannot be told apart"
            )
        group_indices[group] = index
    group_of = np.array([group_indices[group] for group in memberships])

    # Subtracting one of the values keeps the digits in which large values differ.
    shifted = scores.reshape(len(scores), -1) - scores.flat[0]
    sizes = np.bincount(group_of)

    def group_means(values: FloatArray) -> FloatArray:
        return np.array([values[group_of == index].mean(axis=0) for index in range(len(sizes))])

    means = group_means(shifted)
    residuals, covariance = shifted - means[group_of], np.diag(1 / sizes)
    residual_df = len(scores) - len(sizes)
    if covariates is not None:
        # ANCOVA: one slope for all groups, from the variation within them.
        centred = covariates - covariates.mean(axis=0)
        centres = group_means(centred)
        deviations = centred - centres[group_of]
        tolerance = math.sqrt(rounding_noise(covariates))
        if np.linalg.matrix_rank(deviations, tolerance) < covariates.shape[1]:
            raise NotEstimable("a covariate does not vary within the groups, or repeats another")
        inverse = np.linalg.inv(deviations.T @ deviations)
        slopes = inverse @ deviations.T @ residuals
        means, residuals = means - centres @ slopes, residuals - deviations @ slopes
        covariance = covariance + centres @ inverse @ centres.T
        residual_df -= covariates.shape[1]
    offset, noise = float(scores.flat[0]), rounding_noise(scores)
    return AnovaModel(within, levels, means, offset, covariance, residuals, residual_df, noise)


@functools.lru_cache(maxsize=256)  # A power simulation asks for the same few thousands of times.
def _orthonormal_contrasts(factors: tuple[tuple[int, bool], ...]) -> FloatArray:
    """Return rows that contrast the levels of some factors and average over those of the others.

    Args:
        factors: for each factor, its number of levels and whether it is contrasted.
    """
    rows: FloatArray = np.ones((1, 1))
    for count, is_contrasted in factors:
        # The first right singular vector of a row of ones is constant, and the others sum to 0.
        _, _, basis = np.linalg.svd(np.ones((1, count)))
        rows = np.kron(rows, basis[1:] if is_contrasted else basis[:1]).astype(np.float64)
    return rows
