"""A comparison of models as plain data, and as sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.people.built_in import LastRound
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.fitting.model_selection import MOST_FOLDS, Comparison, Fit
from opaque_ros.people.model import People, parameters_of
from opaque_ros.people.planning.advice import situations_in_words
from opaque_ros.people.population import FEWEST_FOR_INTERVALS
from opaque_ros.solver.core.arrays import Floats


@dataclass(frozen=True)
class Play:
    """The moves made after one kind of round.

    The shares are of the human's actions, and `predicted` is by model.
    """

    last: LastRound | None
    moves: int
    observed: Floats
    predicted: Mapping[str, Floats]

    @property
    def name(self) -> str:
        if self.last is None:
            return "Opening"
        return f"After {self.last.robot}, {'matched' if self.last.matched else 'missed'}"


def plays(comparison: Comparison) -> list[Play]:
    """The opening, and then the other situations from the most often met."""
    evidence, actions = comparison.evidence, comparison.evidence.pilot.game.human_actions
    taken = np.array([actions.index(action) for _, _, action in evidence.decisions])[
        evidence.move_decision
    ]
    groups = defaultdict(list)
    for move, decision in enumerate(evidence.move_decision.tolist()):
        groups[evidence.last_rounds[decision]].append(move)
    found = [
        Play(
            last,
            len(moves),
            np.bincount(taken[moves], minlength=len(actions)) / len(moves),
            {fit.people.name: fit.predictions[moves].mean(axis=0) for fit in comparison.fits},
        )
        for last, moves in groups.items()
    ]
    return sorted(found, key=lambda play: (play.last is not None, -play.moves, play.name))


def flat_parameters(people: People) -> dict[str, float]:
    """With a share for each move under a name of its own, such as `opening.red`."""
    flat: dict[str, float] = {}
    for name, value in parameters_of(people).items():
        flat |= (
            {f"{name}.{key}": own for key, own in value.items()}
            if isinstance(value, Mapping)
            else {name: value}
        )
    return flat


def best_parameters(comparison: Comparison) -> dict[str, Estimate]:
    resampled = list(map(flat_parameters, comparison.population.resamples))
    own = flat_parameters(comparison.best.people)
    return {
        name: Estimate.of(value, [each[name] for each in resampled]) for name, value in own.items()
    }


def record(comparison: Comparison) -> dict[str, Any]:
    evidence, actions = comparison.evidence, comparison.evidence.pilot.game.human_actions
    best = comparison.best.people.name
    return {
        "models": list(map(_model_record, comparison.fits)),
        "best": best,
        "parameter_intervals": {
            name: each.interval for name, each in best_parameters(comparison).items()
        },
        "participants": len(evidence.pilot.participants),
        "games": len(evidence.pilot.games),
        "moves": len(evidence.move_game),
        "probes": len(evidence.probe_game),
        "simulated": evidence.pilot.simulated,
        "unmet": [{"state": state, "robot": robot} for state, robot in comparison.unmet],
        "play": [
            {
                "after": play.last and play.last._asdict(),
                "moves": play.moves,
                "observed": dict(zip(actions, play.observed.tolist(), strict=True)),
                "predicted": dict(zip(actions, play.predicted[best].tolist(), strict=True)),
            }
            for play in plays(comparison)
        ],
        "summary": " ".join([*ranking(comparison), *cannot_tell(comparison)]),
        "warnings": comparison.warnings,
    }


def _model_record(fit: Fit) -> dict[str, Any]:
    return {
        "model": fit.people.name,
        "parameters": parameters_of(fit.people),
        "held_out_log_loss": fit.log_loss.value,
        "interval": fit.log_loss.interval,
        "behind_best": to_plain(fit.behind),
        "held_out_probe_error": fit.probe_error,
        "not_identified": fit.unidentified,
        "knows_policy": fit.knows_policy,
    }


def extent(comparison: Comparison) -> str:
    evidence = comparison.evidence
    count, probes = len(evidence.pilot.participants), len(evidence.probe_game)
    folds = "one at a time" if count <= MOST_FOLDS else f"in {MOST_FOLDS} groups"
    return (
        f"{count:,} {'simulated ' * evidence.pilot.simulated}participants, held out {folds}; "
        f"{len(evidence.pilot.games):,} games, {len(evidence.move_game):,} "
        f"moves{f', {probes:,} probes' * bool(probes)}"
    )


def ranking(comparison: Comparison) -> Iterator[str]:
    best, blind = comparison.best, [fit for fit in comparison.fits if not fit.knows_policy]
    yield (
        f"Of the models that are blind to the policy, {best.people.name} predicts held-out "
        f"participants best, with a log loss of {best.log_loss.value:.3f} a move."
    )
    if comparison.population.too_few_for_intervals:
        yield (
            f"Intervals take at least {FEWEST_FOR_INTERVALS} participants, so these "
            f"{comparison.population.participants} get none, and do not settle its lead."
        )
    elif close := [
        fit.people.name for fit in blind[1:] if fit.behind.interval and fit.behind.interval[0] <= 0
    ]:
        yield f"The data do not settle its lead over {', '.join(close)}."
    for fit in (fit for fit in comparison.fits if fit.knows_policy):
        yield (
            f"The rational human with lapses has {fit.log_loss.value:.3f}; it knows the policy, and"
            " is only compared."
        )


def cannot_tell(comparison: Comparison) -> Iterator[str]:
    for fit in comparison.fits:
        for name, (low, high) in fit.unidentified.items():
            yield (
                f"The {name} of {fit.people.name} is not identified: values from {low:.2g} to "
                f"{high:.3g} fit alike."
            )
    if comparison.unmet:
        yield (
            f"Nobody was observed {situations_in_words(comparison.unmet)}; what people do there is "
            "extrapolation."
        )
    if parameters_of(comparison.best.people) and not comparison.population.individuals:
        yield (
            "Fewer than three participants played twice, so the data do not show how people differ."
        )
