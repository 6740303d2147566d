"""The most probable parameters of one model, for any weighting of a pilot's games.

Every parameter is a set of shares, and its prior is half a count on each. That is the whole
smoothing.
"""

import contextlib
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import optimize

from opaque_ros.errors import InputError
from opaque_ros.people.built_in import Copier
from opaque_ros.people.fitting.likelihood import FAILED_ARITHMETIC, Evidence, Likelihood, Tally
from opaque_ros.people.model import People, with_parameters
from opaque_ros.people.parameters import RateType, parameter_types
from opaque_ros.solver.core.arrays import Floats

PRIOR_COUNT = 0.5
_STARTS = 128
_MOST_LOG_ODDS = 15.0
_FIRST_STRIDE = 0.4
"""In log odds. The simplex must span several of a rate's hundredths to feel any slope."""
_SIMPLEX_TOLERANCES = {"xatol": 3e-3, "fatol": 1e-3}
_CLEARANCE = 1.05
"""The factor on any odds by which a fit must be able to move without overflowing."""


def estimator_for(model: type[People], evidence: Evidence) -> "Estimator":
    return (_Counter if model is Copier else Estimator)(model, evidence)


class Estimator:
    """Polishes the best of a fixed spread of starts.

    They owe nothing to the data, so no fit can leak into another.

    Parameters at which the model's arithmetic fails count as impossible.

    A point holds each parameter's log odds against its last share.
    """

    def __init__(self, model: type[People], evidence: Evidence) -> None:
        self.model, self.scales, self.likelihood = (
            model,
            parameter_types(model),
            Likelihood(evidence),
        )
        self.moves = evidence.pilot.game.human_actions
        sizes = [scale.size(self.moves) - 1 for scale in self.scales.values()]
        edges = list(itertools.accumulate(sizes, initial=0))
        self._parts = dict(
            zip(self.scales, itertools.starmap(slice, itertools.pairwise(edges)), strict=True)
        )
        self._size = edges[-1]

    def fit(self, tally: Tally, held: Mapping[str, Any] | None = None) -> People:
        """The parameters in `held` keep those values."""
        held = held or {}
        free = [
            i
            for name, part in self._parts.items()
            if name not in held
            for i in range(part.start, part.stop)
        ]
        point = np.array(
            max(self._starts, key=lambda start: self.likelihood.given(start[1], start[2], tally))[0]
        )

        def loss(values: Floats) -> float:
            point[free] = values
            people, log_prior = self._at(point, held)
            return -self.likelihood.of(people, tally) - log_prior

        if free:
            has_rate = any(
                isinstance(scale, RateType)
                for name, scale in self.scales.items()
                if name not in held
            )
            point[free] = _minimum(loss, point[free], has_rate)
        return self._at(point, held)[0]

    def check_clear_of_overflow(self, people: People) -> None:
        """Raise `InputError` if a fit stopped where the arithmetic fails, since the best one may
        lie beyond.
        """
        for name, scale in self.scales.items():
            shares = np.array(scale.to_shares(getattr(people, name), self.moves))
            for moved in shares * _CLEARANCE ** np.vstack(
                [np.eye(len(shares)), -np.eye(len(shares))]
            ):
                value = scale.from_shares((moved / moved.sum()).tolist(), self.moves)
                try:
                    self.likelihood.log_chances(with_parameters(people, **{name: value}))
                except FAILED_ARITHMETIC as error:
                    raise InputError(
                        f"the {people.name} model cannot be fitted: its arithmetic fails just past "
                        f"{name} = {getattr(people, name)}, and a better fit may lie there "
                        f"({error}). In a softmax, subtract the greatest reward first, as in "
                        "exp(precision * (reward - max(rewards)))"
                    ) from None

    @functools.cached_property
    def _starts(self) -> list[tuple[Floats, Floats, Floats | None]]:
        """Each point at which the model computes, with what the likelihood needs of it."""
        likelihood, starts, failures = self.likelihood, [], []
        for point in np.random.default_rng(0).logistic(
            size=(_STARTS if self._size else 1, self._size)
        ):
            people = self._at(point, {})[0]
            try:
                starts.append(
                    (point, likelihood.log_chances(people), likelihood.recall(people).probe_errors)
                )
            except FAILED_ARITHMETIC as error:
                failures.append(error)
        if not starts:
            raise failures[0]
        return starts

    def _at(self, point: Floats, held: Mapping[str, Any]) -> tuple[People, float]:
        """The people at a point, and its log prior."""
        parameters, log_prior = {}, 0.0
        for name, part in self._parts.items():
            odds = [*map(math.exp, point[part].tolist()), 1.0]
            shares = [each / sum(odds) for each in odds]
            parameters[name] = self.scales[name].from_shares(shares, self.moves)
            log_prior += PRIOR_COUNT * sum(map(math.log, shares))
        return self.model(**{**parameters, **held}), log_prior


def _minimum(loss: Callable[[Floats], float], start: Floats, has_rate: bool) -> Floats:
    """By the gradient where there is one.

    A rate moves in hundredths and has none, and nor has an overflow.
    """
    bounds = [(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)] * len(start)
    if not has_rate:
        with contextlib.suppress(*FAILED_ARITHMETIC):
            return np.asarray(optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds).x)

    def loss_or_infinity(values: Floats) -> float:
        try:
            return loss(values)
        except FAILED_ARITHMETIC:
            return math.inf

    if loss_or_infinity(start) == math.inf:
        return start
    simplex = np.vstack([start, start + _FIRST_STRIDE * np.eye(len(start))])
    options = {"initial_simplex": simplex, **_SIMPLEX_TOLERANCES}
    return np.asarray(
        optimize.minimize(
            loss_or_infinity, start, method="Nelder-Mead", bounds=bounds, options=options
        ).x
    )


class _Counter(Estimator):
    """The copier's most probable parameters are its counts, with half added to each cell."""

    def __init__(self, model: type[People], evidence: Evidence) -> None:
        super().__init__(model, evidence)
        self._legal_openings = evidence.pilot.games[0].choices[0].actions
        self._cells: dict[tuple[str, object], list[int]] = defaultdict(list)
        for place, ((_, choice, action), last) in enumerate(
            zip(evidence.decisions, evidence.last_rounds, strict=True)
        ):
            if last is None:
                self._cells["opening", action].append(place)
            elif last.can_be_copied(choice):
                self._cells[
                    "after_match" if last.matched else "after_miss", action == last.robot
                ].append(place)

    def fit(self, tally: Tally, held: Mapping[str, Any] | None = None) -> People:
        def shares(name: str, cells: Sequence[object]) -> dict[Any, float]:
            counts = {
                cell: float(tally.decisions[self._cells[name, cell]].sum()) + PRIOR_COUNT
                for cell in cells
            }
            return {cell: count / sum(counts.values()) for cell, count in counts.items()}

        opening = dict.fromkeys(self.moves, 0.0) | shares("opening", self._legal_openings)
        copying = {
            name: shares(name, (True, False))[True] for name in ("after_match", "after_miss")
        }
        return self.model(**{"opening": opening, **copying, **(held or {})})
