"""Faster estimators for the two copiers. They find the same mode as the general `Estimator`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import optimize

from opaque_ros.people.built_in import Copier, LearningCopier, PastRewards
from opaque_ros.people.fitting.estimator import MAX_LOG_ODDS, PRIOR_COUNT, Estimator
from opaque_ros.people.fitting.likelihood import DataWeights, PilotArrays
from opaque_ros.people.model import People
from opaque_ros.solver.core.arrays import Floats

_START_AMBITION = 0.2


class CopierEstimator(Estimator):
    """Fits the copier in closed form: its estimates are the observed counts plus the prior's."""

    def __init__(self, model: type[People], data: PilotArrays) -> None:
        super().__init__(model, data)
        self._legal_openings = data.pilot.games[0].choices[0].actions
        self._decisions_by_outcome: dict[tuple[str, object], list[int]] = defaultdict(list)
        for index, (_, choice, action) in enumerate(data.decisions):
            last = data.last_rounds[index]
            if last is None:
                self._decisions_by_outcome["opening", action].append(index)
            elif last.can_be_copied(choice):
                parameter = "after_match" if last.matched else "after_miss"
                self._decisions_by_outcome[parameter, action == last.robot].append(index)

    def fit(self, weights: DataWeights, fixed: Mapping[str, Any] | None = None) -> People:
        parameters = self._fit_opening(weights, fixed or {})
        parameters["opening"] = dict.fromkeys(self.moves, 0.0) | parameters["opening"]
        for name in ("after_match", "after_miss"):
            parameters[name] = self._shares(weights, name, (True, False))[True]
        return self.model(**{**parameters, **(fixed or {})})

    def _fit_opening(self, weights: DataWeights, fixed: Mapping[str, Any]) -> dict[str, Any]:
        return {"opening": self._shares(weights, "opening", self._legal_openings)}

    def _shares(
        self, weights: DataWeights, parameter: str, outcomes: Sequence[object]
    ) -> dict[Any, float]:
        counts = {}
        for outcome in outcomes:
            decisions = self._decisions_by_outcome[parameter, outcome]
            counts[outcome] = float(weights.decisions[decisions].sum()) + PRIOR_COUNT
        total = sum(counts.values())
        return {outcome: count / total for outcome, count in counts.items()}


class LearningCopierEstimator(CopierEstimator):
    """Fits the copying in closed form, and the opening by L-BFGS-B with an exact gradient."""

    shared = ("habit", "ambition")

    def __init__(self, model: type[People], data: PilotArrays) -> None:
        super().__init__(model, data)
        # What is remembered does not depend on the parameters.
        memories = data.memories(LearningCopier({self.moves[0]: 1.0}, 0, 0, 0, 0))
        self._openings = [index for index, last in enumerate(data.last_rounds) if last is None]
        newcomer = PastRewards((0.0,) * len(self.moves), best_move="", best_reward=0.0)
        rows = []
        for history, choice, action in (data.decisions[index] for index in self._openings):
            past = memories[history] or newcomer
            taken, gains = choice.actions.index(action), past.gains_of(choice)
            best = past.best_move
            rows.append((taken, gains[taken], sum(gains), best in choice.actions, best == action))
        columns = np.array(rows, np.float64).reshape(-1, 5).T
        taken_column, self._gain, self._total_gain, self._has_best, self._is_best = columns
        self._taken = taken_column.astype(np.intp)

    def _fit_opening(self, weights: DataWeights, fixed: Mapping[str, Any]) -> dict[str, Any]:
        counts = weights.decisions[self._openings]
        opening = list(super()._fit_opening(weights, fixed)["opening"].values())
        habit = fixed.get("habit", 1 / (1 + self._total_gain.max(initial=0)))
        ambition = fixed.get("ambition", _START_AMBITION)
        start = np.log([*opening, habit, ambition / (1 - ambition)])
        bounds = [(-MAX_LOG_ODDS, MAX_LOG_ODDS)] * len(opening)
        for name, value in zip(self.shared, start[-2:], strict=True):
            bounds.append((value, value) if name in fixed else (-MAX_LOG_ODDS, MAX_LOG_ODDS))
        best = optimize.minimize(self._loss, start, (counts,), "L-BFGS-B", jac=True, bounds=bounds)
        shares, habit, ambition = _decode(best.x)
        fitted = dict(zip(self._legal_openings, shares.tolist(), strict=True))
        return {"opening": fitted, "habit": habit, "ambition": ambition}

    def _loss(self, log_odds: Floats, counts: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior of the openings, and its gradient."""
        opening, habit, ambition = _decode(log_odds)
        total_weight = 1 + habit * self._total_gain
        by_habit = (opening[self._taken] + habit * self._gain) / total_weight
        unambitious = 1 - ambition * self._has_best
        probability = unambitious * by_habit + ambition * self._is_best
        odds_shares = np.array([habit / (1 + habit), ambition])
        log_prior = np.log(opening).sum() + np.log(odds_shares * (1 - odds_shares)).sum()

        slope = counts / probability
        habit_slope = slope * unambitious / total_weight
        by_opening = opening * np.bincount(self._taken, habit_slope, len(opening)) + PRIOR_COUNT
        by_odds = [
            habit * (habit_slope @ (self._gain - by_habit * self._total_gain)),
            ambition * (1 - ambition) * (slope @ (self._is_best - self._has_best * by_habit)),
        ] + PRIOR_COUNT * (1 - 2 * odds_shares)
        gradient = np.concatenate([by_opening - opening * by_opening.sum(), by_odds])
        return -float(counts @ np.log(probability) + PRIOR_COUNT * log_prior), -gradient


def _decode(log_odds: Floats) -> tuple[Floats, float, float]:
    """Return the opening, the habit and the ambition at a point of the optimiser's space."""
    odds = np.exp(log_odds)
    return odds[:-2] / odds[:-2].sum(), float(odds[-2]), float(odds[-1] / (1 + odds[-1]))


def estimator_for(model: type[People], data: PilotArrays) -> Estimator:
    """Return the fastest estimator that suits the model."""
    fast: dict[type[People], type[Estimator]] = {
        Copier: CopierEstimator,
        LearningCopier: LearningCopierEstimator,
    }
    return fast.get(model, Estimator)(model, data)
