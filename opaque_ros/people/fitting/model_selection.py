"""Ranks models of people by cross-validation: how well each predicts held-out participants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.people.built_in import MODELS, UnsuitableModel
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.fitting.copiers import estimator_for
from opaque_ros.people.fitting.estimator import Estimator
from opaque_ros.people.fitting.likelihood import PilotArrays
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.fitting.result import FitResult, ModelFit
from opaque_ros.people.fitting.uncertainty import (
    bootstrap_weights,
    fit_individuals,
    unidentified_parameters,
    unobserved_situations,
)
from opaque_ros.people.model import People, learns_between_games
from opaque_ros.people.population import Population
from opaque_ros.people.rational import Rational
from opaque_ros.solver.core.arrays import Floats

MAX_FOLDS = 50


@dataclass(frozen=True)
class CrossValidation:
    """Predictions and errors, each from a fit that left out the participant concerned.

    Attributes:
        predictions: Probabilities as [observed move, human action].
        losses: Each observed move's negative log probability, in nats.
        probe_errors: Each probe's mean squared error, or None if there is nothing to compare.
    """

    predictions: Floats
    losses: Floats
    probe_errors: Floats | None


@dataclass(frozen=True)
class _Candidate:
    estimator: Estimator
    people: People
    held_out: CrossValidation


def compare_models(
    pilot: Pilot, user_models: Sequence[type[People]] = (), seed: int = 0, progress: bool = False
) -> FitResult:
    """Fit and rank the built-in models and `user_models`, then bootstrap the best.

    Raises:
        InputError: If two models have the same name, or a user's model cannot be fitted.
    """
    models: list[type[People]] = [*MODELS.values(), *user_models, Rational]
    _check_distinct_names(models)
    data, warnings = PilotArrays(pilot), list(pilot.warnings)
    hide_progress = None if progress else True  # With None, tqdm shows a bar only on a terminal.

    candidates = []
    for model in tqdm(models, "Fitting", leave=False, disable=hide_progress):
        learns = learns_between_games(model)
        if learns and not pilot.has_repeats:
            warnings.append(f"the {model.name} model is left out, as nobody played twice")
            continue
        estimator = estimator_for(model, PilotArrays(pilot, across_games=True) if learns else data)
        try:
            people = estimator.fit(estimator.data.weights())
        except (TooLarge, UnsuitableModel) as error:
            warnings.append(f"the {model.name} model is left out, as {error}")
            continue
        estimator.check_clear_of_overflow(people)
        candidates.append(_Candidate(estimator, people, cross_validate(estimator)))
    candidates.sort(key=lambda candidate: candidate.held_out.losses.mean())
    best = next(candidate for candidate in candidates if not isinstance(candidate.people, Rational))

    resamples = bootstrap_weights(len(pilot.participants), seed)
    refits = []
    # A model without parameters is the same in every resample, which would look like certainty.
    if best.estimator.types:
        for weights in tqdm(resamples, "Resampling", leave=False, disable=hide_progress):
            game_weights = weights[data.game_participant]
            refits.append(best.estimator.fit(best.estimator.data.weights(game_weights)))
    population = Population(
        best.people,
        resamples=tuple(refits),
        individuals=fit_individuals(best.estimator, best.people),
        observed=pilot.coverage,
        participants=len(pilot.participants),
        simulated=pilot.simulated,
    )
    return FitResult(
        models=tuple(_summarise(candidate, best, resamples) for candidate in candidates),
        population=population,
        unobserved=tuple(unobserved_situations(pilot)),
        warnings=tuple(warnings),
        folds=min(len(pilot.participants), MAX_FOLDS),
        data=data,
    )


def cross_validate(estimator: Estimator) -> CrossValidation:
    """Leave out one participant at a time or, past `MAX_FOLDS` participants, a group at a time."""
    data, likelihood = estimator.data, estimator.log_likelihood
    game_folds = data.game_participant % MAX_FOLDS
    predictions = np.zeros((len(data.move_game), len(estimator.moves)))
    losses = np.zeros(len(data.move_game))
    probe_errors = np.full(len(data.probe_game), np.nan)
    for fold in np.unique(game_folds):
        is_held_out = game_folds == fold
        people = estimator.fit(data.weights((~is_held_out).astype(np.float64)))
        moves, probes = is_held_out[data.move_game], is_held_out[data.probe_game]
        predictions[moves] = likelihood.predictions(people)[data.move_decision[moves]]
        losses[moves] = -likelihood.log_probabilities(people)[data.move_decision[moves]]
        errors = likelihood.probe_errors(people)
        if errors is not None:
            probe_errors[probes] = errors[probes]
    has_probe_errors = np.isfinite(probe_errors).any()
    return CrossValidation(predictions, losses, probe_errors if has_probe_errors else None)


def _check_distinct_names(models: Sequence[type[People]]) -> None:
    names = [model.name for model in models]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"a model called {name} is compared already; give yours another name")


def _summarise(candidate: _Candidate, best: _Candidate, resamples: Floats) -> ModelFit:
    data, held_out = candidate.estimator.data, candidate.held_out
    errors = held_out.probe_errors
    return ModelFit(
        people=candidate.people,
        log_loss=_mean_per_move(data, held_out.losses, resamples),
        behind_best=_mean_per_move(data, held_out.losses - best.held_out.losses, resamples),
        probe_error=None if errors is None else math.sqrt(errors.mean()),
        unidentified=unidentified_parameters(candidate.estimator, candidate.people),
        predictions=held_out.predictions,
    )


def _mean_per_move(data: PilotArrays, values: Floats, resamples: Floats) -> Estimate:
    """Return the mean of a value for each move, with an interval from resampling participants."""
    participants = data.game_participant[data.move_game]
    count = len(data.pilot.participants)
    totals = resamples @ np.bincount(participants, values, count)
    move_counts = resamples @ np.bincount(participants, minlength=count)
    return Estimate.of(values.mean(), totals / move_counts)
