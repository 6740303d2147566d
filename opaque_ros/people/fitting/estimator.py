"""Maximum a posteriori estimates of one model's parameters, for any weighting of a pilot's games.

Every parameter is a set of shares, and its prior adds half a count to each. There is no other
smoothing. The optimiser works on each parameter's log odds against its last share.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from opaque_ros.errors import InputError
from opaque_ros.people.fitting.likelihood import (
    NUMERICAL_ERRORS,
    DataWeights,
    LogLikelihood,
    PilotArrays,
)
from opaque_ros.people.model import People, with_parameters
from opaque_ros.people.parameters import RateType, parameter_types
from opaque_ros.solver.core.arrays import Floats

PRIOR_COUNT = 0.5
_START_COUNT = 128
MAX_LOG_ODDS = 15.0
_SIMPLEX_SIZE = 0.4
"""In log odds. A rate is rounded to hundredths, and the simplex must span several of those."""
_SIMPLEX_TOLERANCES = {"xatol": 3e-3, "fatol": 1e-3}
_OVERFLOW_MARGIN = 1.05
"""A fit must be able to change any of its odds by this factor without overflowing."""


class _Start(NamedTuple):
    """A starting point for the optimiser, with the terms of its log-likelihood."""

    log_odds: Floats
    log_probabilities: Floats
    probe_errors: Floats | None


class Estimator:
    """Fits any model by local optimisation from the best of a fixed set of starting points.

    The starting points do not depend on the data, so no held-out participant can leak into a fit.
    Parameters at which the model's arithmetic fails count as impossible.

    Attributes:
        types: The type of each parameter, by name.
        moves: The game's human actions.
        shared: The parameters that one participant's games are too few to estimate.
    """

    shared: tuple[str, ...] = ()

    def __init__(self, model: type[People], data: PilotArrays) -> None:
        self.model = model
        self.data = data
        self.types = parameter_types(model)
        self.moves = data.pilot.game.human_actions
        self.log_likelihood = LogLikelihood(data)
        self._coordinates: dict[str, list[int]] = {}
        self._dimension = 0
        for name, parameter_type in self.types.items():
            end = self._dimension + parameter_type.share_count(self.moves) - 1
            self._coordinates[name] = list(range(self._dimension, end))
            self._dimension = end

    def fit(self, weights: DataWeights, fixed: Mapping[str, Any] | None = None) -> People:
        """Return the most probable parameters. Those in `fixed` keep the values given."""
        fixed = fixed or {}
        free_names = [name for name in self.types if name not in fixed]
        free = [index for name in free_names for index in self._coordinates[name]]
        log_odds = self._best_start(weights).copy()

        def loss(free_log_odds: Floats) -> float:
            log_odds[free] = free_log_odds
            people, log_prior = self._decode(log_odds, fixed)
            return -self.log_likelihood(people, weights) - log_prior

        if free:
            is_smooth = not any(isinstance(self.types[name], RateType) for name in free_names)
            log_odds[free] = _minimise(loss, log_odds[free], is_smooth)
        people, _ = self._decode(log_odds, fixed)
        return people

    def check_clear_of_overflow(self, people: People) -> None:
        """Raise `InputError` if a fit stopped at an overflow, as a better one may lie beyond it."""
        for name, parameter_type in self.types.items():
            shares = np.array(parameter_type.to_shares(getattr(people, name), self.moves))
            directions = np.vstack([np.eye(len(shares)), -np.eye(len(shares))])
            for nudged in shares * _OVERFLOW_MARGIN**directions:
                value = parameter_type.from_shares((nudged / nudged.sum()).tolist(), self.moves)
                try:
                    self.log_likelihood.log_probabilities(with_parameters(people, **{name: value}))
                except NUMERICAL_ERRORS as error:
                    raise InputError(
                        f"the {people.name} model cannot be fitted: its arithmetic fails just past "
                        f"{name} = {getattr(people, name)}, and a better fit may lie there "
                        f"({error}). In a softmax, subtract the greatest reward first, as in "
                        "exp(precision * (reward - max(rewards)))"
                    ) from None

    def _best_start(self, weights: DataWeights) -> Floats:
        scores = [
            self.log_likelihood.total(start.log_probabilities, start.probe_errors, weights)
            for start in self._starts
        ]
        return self._starts[scores.index(max(scores))].log_odds

    @functools.cached_property
    def _starts(self) -> list[_Start]:
        """The starting points at which the model's arithmetic works."""
        count = _START_COUNT if self._dimension else 1
        starts, failures = [], []
        for log_odds in np.random.default_rng(0).logistic(size=(count, self._dimension)):
            people, _ = self._decode(log_odds, {})
            try:
                log_probabilities = self.log_likelihood.log_probabilities(people)
            except NUMERICAL_ERRORS as error:
                failures.append(error)
                continue
            probe_errors = self.log_likelihood.probe_errors(people)
            starts.append(_Start(log_odds, log_probabilities, probe_errors))
        if not starts:
            raise failures[0]
        return starts

    def _decode(self, log_odds: Floats, fixed: Mapping[str, Any]) -> tuple[People, float]:
        """Return the model at a point of the optimiser's space, and that point's log prior."""
        point = log_odds.tolist()
        parameters, log_prior = {}, 0.0
        for name, coordinates in self._coordinates.items():
            odds = [math.exp(point[index]) for index in coordinates] + [1.0]
            total = sum(odds)
            shares = [value / total for value in odds]
            parameters[name] = self.types[name].from_shares(shares, self.moves)
            log_prior += PRIOR_COUNT * sum(map(math.log, shares))
        return self.model(**{**parameters, **fixed}), log_prior


def _minimise(loss: Callable[[Floats], float], start: Floats, is_smooth: bool) -> Floats:
    """Use L-BFGS-B, or Nelder-Mead where a rounded rate or an overflow leaves no gradient."""
    bounds = [(-MAX_LOG_ODDS, MAX_LOG_ODDS)] * len(start)
    if is_smooth:
        with contextlib.suppress(*NUMERICAL_ERRORS):
            return np.asarray(optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)

    def loss_or_infinity(log_odds: Floats) -> float:
        try:
            return loss(log_odds)
        except NUMERICAL_ERRORS:
            return math.inf

    if loss_or_infinity(start) == math.inf:
        return start
    simplex = np.vstack([start, start + _SIMPLEX_SIZE * np.eye(len(start))])
    options = {"initial_simplex": simplex, **_SIMPLEX_TOLERANCES}
    result = optimize.minimize(
        loss_or_infinity, start, method="Nelder-Mead", bounds=bounds, options=options
    )
    return np.asarray(result.x)
