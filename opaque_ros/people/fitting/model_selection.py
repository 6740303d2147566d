"""Models of people ranked by how well they predict participants who were held out of the fit."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from opaque_ros.games import State
from opaque_ros.people.built_in import MODELS, UnsuitedModel
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.fitting.estimator import Estimator, estimator_for
from opaque_ros.people.fitting.identifiability import unidentified, unmet
from opaque_ros.people.fitting.likelihood import Evidence
from opaque_ros.people.fitting.pilot import Pilot
from opaque_ros.people.fitting.variation import individuals, resampled_weights
from opaque_ros.people.model import People
from opaque_ros.people.population import Population
from opaque_ros.people.rational import Rational
from opaque_ros.solver import TooLarge
from opaque_ros.solver.core.arrays import Floats

T = TypeVar("T")

MOST_FOLDS = 50


class Progress(Protocol):
    def __call__(self, items: Sequence[T], label: str, /) -> Iterable[T]: ...


@dataclass(frozen=True)
class Fit:
    """One model.

    Attributes:
        people: fitted to everyone.
        log_loss: in nats a move, on held-out participants.
        behind: that less the best blind model's, under the same resamples.
        predictions: the chances by [observed move, human action], each from a fit without that
        participant.
        probe_error: the root mean square distance of held-out probes from the model's belief, where
        both exist.
        unidentified: for each parameter that the data do not identify, the ends of the values that
        fit alike.
    """

    people: People
    log_loss: Estimate
    behind: Estimate
    predictions: Floats
    probe_error: float | None
    unidentified: Mapping[str, tuple[float, float]]

    @property
    def knows_policy(self) -> bool:
        return isinstance(self.people, Rational)


@dataclass(frozen=True)
class Comparison:
    """`fits` are ranked, best first.

    `population` is the best that is blind to the policy, ready for its file.
    """

    evidence: Evidence
    fits: tuple[Fit, ...]
    population: Population
    unmet: Sequence[tuple[State, str]]
    warnings: tuple[str, ...]

    @property
    def best(self) -> Fit:
        return next(fit for fit in self.fits if not fit.knows_policy)


@dataclass(frozen=True)
class HeldOut:
    """Each observed move's predictions and loss, and each probe's squared error, from fits without
    its participant.
    """

    predictions: Floats
    losses: Floats
    probe_errors: Floats | None


def compare(
    pilot: Pilot,
    own_models: Sequence[type[People]] = (),
    seed: int = 0,
    progress: Progress = lambda items, _: items,
) -> Comparison:
    """Fit and rank the built-in models and a lab's own. `seed` draws the resamples."""
    evidence, warnings = Evidence(pilot), list(pilot.warnings)
    count = len(pilot.participants)
    resamples = resampled_weights(count, seed)
    everyone = evidence.tally(np.ones(len(pilot.games)))
    models: list[type[People]] = [*MODELS.values(), *own_models, Rational]
    tried = []
    for model in progress(models, "Fitting"):
        estimator = estimator_for(model, evidence)
        try:
            people = estimator.fit(everyone)
        except (TooLarge, UnsuitedModel) as error:
            warnings.append(f"the {model.name} model is left out, as {error}")
            continue
        estimator.check_clear_of_overflow(people)
        tried.append(
            (held_out(estimator), estimator, people, unidentified(estimator, people, everyone))
        )
    tried.sort(key=lambda each: each[0].losses.mean())
    best, best_estimator, best_people, _ = next(
        each for each in tried if not isinstance(each[2], Rational)
    )
    fits = tuple(
        Fit(
            people,
            _mean(evidence, own.losses, resamples),
            _mean(evidence, own.losses - best.losses, resamples),
            own.predictions,
            None if own.probe_errors is None else math.sqrt(own.probe_errors.mean()),
            open_parameters,
        )
        for own, _, people, open_parameters in tried
    )
    # A model with no parameters is the same in every resample, which would pass for a very narrow
    # interval.
    weights = list(resamples) if best_estimator.scales else []
    tallies = (
        evidence.tally(each[evidence.game_participant]) for each in progress(weights, "Resampling")
    )
    refits, own_fits = (
        tuple(map(best_estimator.fit, tallies)),
        individuals(best_estimator, best_people),
    )
    population = Population(best_people, refits, own_fits, pilot.coverage, count, pilot.simulated)
    return Comparison(evidence, fits, population, unmet(pilot), tuple(warnings))


def held_out(estimator: Estimator) -> HeldOut:
    """Leave out one participant at a time or, past `MOST_FOLDS` of them, every so-manyth
    together.
    """
    likelihood, evidence = estimator.likelihood, estimator.likelihood.evidence
    folds = evidence.game_participant % MOST_FOLDS
    predictions = np.zeros((len(evidence.move_game), len(estimator.moves)))
    losses, probe_errors = (
        np.zeros(len(evidence.move_game)),
        np.full(len(evidence.probe_game), np.nan),
    )
    for fold in np.unique(folds):
        people = estimator.fit(evidence.tally((folds != fold).astype(np.float64)))
        moves, probes = folds[evidence.move_game] == fold, folds[evidence.probe_game] == fold
        predictions[moves] = likelihood.predictions(people)[evidence.move_decision[moves]]
        losses[moves] = -likelihood.log_chances(people)[evidence.move_decision[moves]]
        if (errors := likelihood.recall(people).probe_errors) is not None:
            probe_errors[probes] = errors[probes]
    return HeldOut(predictions, losses, probe_errors if np.isfinite(probe_errors).any() else None)


def _mean(evidence: Evidence, of_moves: Floats, resamples: Floats) -> Estimate:
    owners = evidence.game_participant[evidence.move_game]
    return Estimate.of(
        of_moves.mean(),
        resamples @ np.bincount(owners, of_moves) / (resamples @ np.bincount(owners)),
    )
