"""The result of fitting: the ranked models, as objects, as plain data and as text."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from opaque_ros.games import State
from opaque_ros.io.records import to_plain
from opaque_ros.people.built_in import LastRound
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.fitting.likelihood import PilotArrays
from opaque_ros.people.model import People, learns_between_games, parameters_of
from opaque_ros.people.population import (
    MIN_PARTICIPANTS_FOR_INTERVALS,
    Population,
    describe_situations,
    save_people,
)
from opaque_ros.people.rational import Rational
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.text import format_columns, wrap_paragraph


@dataclass(frozen=True)
class ModelFit:
    """One model, and how well it predicts held-out participants.

    Attributes:
        people: The model, fitted to all participants.
        log_loss: The held-out log loss, in nats per move.
        behind_best: `log_loss` minus that of `FitResult.best`, paired within each resample.
        probe_error: The held-out root mean square distance between stated beliefs and the model's
            belief, or None if either is missing.
        unidentified: For each unidentified parameter, the range of values that fit equally well.
        predictions: Held-out probabilities as [observed move, human action].
    """

    people: People
    log_loss: Estimate
    behind_best: Estimate
    probe_error: float | None
    unidentified: Mapping[str, tuple[float, float]]
    predictions: Floats = field(repr=False)

    @property
    def knows_policy(self) -> bool:
        """Whether the model knows the robot's policy. Such a model is never planned for."""
        return isinstance(self.people, Rational)

    @property
    def label(self) -> str:
        """The model's name in tables and figures."""
        return f"{self.people.name} (knows the policy)" if self.knows_policy else self.people.name

    def to_dict(self) -> dict[str, Any]:
        """Return an entry of `models` in the output of `opaque fit --json`."""
        return {
            "model": self.people.name,
            "parameters": parameters_of(self.people),
            "held_out_log_loss": self.log_loss.value,
            "interval": self.log_loss.interval,
            "behind_best": to_plain(self.behind_best),
            "held_out_probe_error": self.probe_error,
            "not_identified": self.unidentified,
            "knows_policy": self.knows_policy,
        }


@dataclass(frozen=True)
class MoveFrequencies:
    """How often each action was chosen after one kind of round, and how often models predict it.

    Attributes:
        last: The round before, or None for opening moves.
        count: The number of such moves.
        observed: The fraction of them that took each human action.
        predicted: The mean held-out probability of each action, by the model's name.
    """

    last: LastRound | None
    count: int
    observed: Floats
    predicted: Mapping[str, Floats]

    @property
    def label(self) -> str:
        if self.last is None:
            return "Opening"
        return f"After {self.last.robot}, {'matched' if self.last.matched else 'missed'}"


@dataclass(frozen=True, eq=False)
class FitResult:
    """Models of people fitted to a pilot study. It prints as `opaque fit` prints it.

    Attributes:
        models: Every model that was fitted, from the lowest held-out log loss to the highest.
        population: The best model with its resamples and individuals, as a people file holds them.
        unobserved: The pairs of a state and the robot's last action after which nobody was seen.
        warnings: What was left out of the data, or of the comparison, and why.
        folds: The number of cross-validation folds.
        data: The pilot.
    """

    models: tuple[ModelFit, ...]
    population: Population
    unobserved: tuple[tuple[State, str], ...]
    warnings: tuple[str, ...]
    folds: int
    data: PilotArrays

    @property
    def best(self) -> ModelFit:
        """The best of the models that do not know the policy."""
        return next(model for model in self.models if not model.knows_policy)

    @property
    def people(self) -> People:
        """The best model's fitted people, which `plan_for` takes."""
        return self.best.people

    @property
    def parameters(self) -> dict[str, Estimate]:
        """The best model's parameters, with 95% intervals. A share is named as `opening.red`."""
        resamples = [flat_parameters(resample) for resample in self.population.resamples]
        return {
            name: Estimate.of(value, [resample[name] for resample in resamples])
            for name, value in flat_parameters(self.people).items()
        }

    def save(self, path: str | Path) -> None:
        """Write the best model as a people file, for `--people` and `load_people`.

        Raises:
            InputError: If the file cannot be written, or the best model is one of yours that was
                given as a class and not as "file.py:Class".
        """
        save_people(self.population, Path(path))

    def to_dict(self) -> dict[str, Any]:
        """Return what `opaque fit --json` prints."""
        pilot = self.data.pilot
        intervals = {name: estimate.interval for name, estimate in self.parameters.items()}
        return {
            "models": [model.to_dict() for model in self.models],
            "best": self.people.name,
            "parameter_intervals": intervals,
            "participants": len(pilot.participants),
            "games": len(pilot.games),
            "moves": len(self.data.move_game),
            "probes": len(self.data.probe_game),
            "simulated": pilot.simulated,
            "unmet": [{"state": state, "robot": robot} for state, robot in self.unobserved],
            "play": [self._frequencies_to_dict(group) for group in self.move_frequencies()],
            "summary": " ".join([self.describe_ranking(), *self.describe_limits()]),
            "warnings": self.warnings,
        }

    def move_frequencies(self) -> list[MoveFrequencies]:
        """Return observed and predicted play: the opening, then other situations by frequency."""
        data, actions = self.data, self.data.pilot.game.human_actions
        decision_actions = np.array([actions.index(decision.action) for decision in data.decisions])
        move_actions = decision_actions[data.move_decision]
        moves_after = defaultdict(list)
        for move, decision in enumerate(data.move_decision.tolist()):
            moves_after[data.last_rounds[decision]].append(move)

        groups = []
        for last, moves in moves_after.items():
            observed = np.bincount(move_actions[moves], minlength=len(actions)) / len(moves)
            predicted = {
                model.people.name: model.predictions[moves].mean(axis=0) for model in self.models
            }
            groups.append(MoveFrequencies(last, len(moves), observed, predicted))
        return sorted(groups, key=lambda group: (group.last is not None, -group.count, group.label))

    def describe_data(self) -> str:
        """Say how much data there was, and how it was held out."""
        pilot, probes = self.data.pilot, len(self.data.probe_game)
        count = len(pilot.participants)
        who = "simulated participants" if pilot.simulated else "participants"
        folds = "one at a time" if self.folds == count else f"in {self.folds} groups"
        text = (
            f"{count:,} {who}, held out {folds}; "
            f"{len(pilot.games):,} games, {len(self.data.move_game):,} moves"
        )
        return f"{text}, {probes:,} probes" if probes else text

    def describe_ranking(self) -> str:
        """Say which model is best, and whether the data settle that."""
        sentences = [
            f"Of the models that are blind to the policy, {self.people.name} predicts held-out "
            f"participants best, with a log loss of {self.best.log_loss.value:.3f} a move."
        ]
        if self.population.too_few_for_intervals:
            sentences.append(
                f"Intervals take at least {MIN_PARTICIPANTS_FOR_INTERVALS} participants, so these "
                f"{self.population.participants} get none, and do not settle its lead."
            )
        elif rivals := self._close_rivals():
            sentences.append(f"The data do not settle its lead over {', '.join(rivals)}.")
        sentences += [
            f"The rational human with lapses has {model.log_loss.value:.3f}; "
            "it knows the policy, and is only compared."
            for model in self.models
            if model.knows_policy
        ]
        return " ".join(sentences)

    def describe_limits(self) -> list[str]:
        """Return a sentence for each thing that the data cannot tell."""
        sentences = [
            f"The {name} of {model.people.name} is not identified: "
            f"values from {low:.2g} to {high:.3g} fit alike."
            for model in self.models
            for name, (low, high) in model.unidentified.items()
        ]
        if self.unobserved:
            sentences.append(
                f"Nobody was observed {describe_situations(self.unobserved)}; "
                "what people do there is extrapolation."
            )
        if learns_between_games(type(self.people)):
            sentences.append(
                f"As {self.people.name} people learn between games, a robot is planned for their "
                "first; rehearsals and power follow them through all."
            )
        if parameters_of(self.people) and not self.population.individuals:
            sentences.append(
                "Fewer than three participants played twice, "
                "so the data do not show how people differ."
            )
        return sentences

    def __repr__(self) -> str:
        parameters = [(name, f"{estimate:.3f}") for name, estimate in self.parameters.items()]
        blocks = [
            self.describe_data(),
            self._ranking_table(),
            wrap_paragraph(self.describe_ranking()),
            format_columns(parameters),
            "\n".join(map(wrap_paragraph, self.describe_limits())),
        ]
        return "\n\n".join(block for block in blocks if block)

    def _ranking_table(self) -> str:
        header = ["model", "held-out log loss"]
        if self.best.log_loss.interval:
            header[-1] += " [95% interval]"
        if any(model.probe_error is not None for model in self.models):
            header.append("probe error")
        rows = [header]
        for model in self.models:
            error = "" if model.probe_error is None else f"{model.probe_error:.3f}"
            rows.append([model.label, f"{model.log_loss:.3f}", error])
        return format_columns(rows)

    def _close_rivals(self) -> list[str]:
        """Return the other policy-blind models whose interval behind the best reaches 0."""
        rivals = [
            model for model in self.models if not model.knows_policy and model is not self.best
        ]
        return [
            rival.people.name
            for rival in rivals
            if rival.behind_best.interval and rival.behind_best.interval[0] <= 0
        ]

    def _frequencies_to_dict(self, group: MoveFrequencies) -> dict[str, Any]:
        actions = self.data.pilot.game.human_actions
        return {
            "after": None if group.last is None else group.last._asdict(),
            "moves": group.count,
            "observed": dict(zip(actions, group.observed.tolist(), strict=True)),
            "predicted": dict(
                zip(actions, group.predicted[self.people.name].tolist(), strict=True)
            ),
        }


def flat_parameters(people: People) -> dict[str, float]:
    """Return a model's parameters as numbers, with each share named as in `opening.red`."""
    flat: dict[str, float] = {}
    for name, value in parameters_of(people).items():
        if isinstance(value, Mapping):
            flat |= {f"{name}.{move}": share for move, share in value.items()}
        else:
            flat[name] = value
    return flat
