"""The result of each game that was played, and the measures that are taken from those results."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from opaque_ros.games import Game
from opaque_ros.study.analysis.data.measure import Measure, Measurement
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.schema import StudyKind


def reward_scale(game: Game) -> tuple[float, float]:
    """Return the lowest total that any legal play can earn, and the span up to the highest.

    If all totals are equal, the span is 1, so that it can always be divided by.
    """
    rules = game.tabulated
    final_totals = []
    # For each state that can be reached in so many steps, the lowest and highest total so far.
    extremes = {rules.index[game.start]: (0.0, 0.0)}
    for step in range(game.steps + 1):
        next_totals: dict[int, list[float]] = defaultdict(list)
        for state, totals in extremes.items():
            if step == game.steps or not rules.has_moves[state]:
                final_totals += [total + float(rules.final_reward[state]) for total in totals]
                continue
            for move in itertools.chain.from_iterable(rules.turn(state).transitions.values()):
                next_totals[move.next_index] += [total + move.reward for total in totals]
        extremes = {state: (min(totals), max(totals)) for state, totals in next_totals.items()}
    lowest, highest = min(final_totals), max(final_totals)
    return lowest, (highest - lowest) or 1.0


_PAPER_FACTORS = ("algorithm", "task", "robot_type")


@dataclass(frozen=True)
class GameResult:
    """One finished game, from a store or from a row of a table.

    Attributes:
        number: its position among the participant's games, from 1, if that is known.
        algorithm: the name of the robot's policy.
        reward_scaled: the reward on a scale from 0 to 1 that all conditions share.
        guess: the robot type that the participant guessed after a tower.
        preference: a drive's rating from 1 to 7, or that of a tower's pair with 7 for opaque.
        takeovers: the number of rounds in which a supervisor overruled the policy.
        steps_alike: the number of a drive's steps in which both algorithms would act alike.
        levels: those of the protocol's factors.
    """

    participant: str
    number: int | None
    task: str
    algorithm: str
    robot_type: str
    reward: float
    reward_scaled: float
    guess: str = ""
    preference: float | None = None
    takeovers: int = 0
    steps_alike: int | None = None
    levels: Levels = ()

    @property
    def correct_guess(self) -> float | None:
        """1 or 0, or None unless both the guess and the type are known."""
        return float(self.guess == self.robot_type) if self.guess and self.robot_type else None

    @functools.cached_property
    def condition(self) -> dict[str, str]:
        """The levels of the three factors that the papers' studies have."""
        return {factor: getattr(self, factor) or "not given" for factor in _PAPER_FACTORS}


def game_measure(games: Sequence[GameResult], attribute: str, description: str = "") -> Measure:
    """Take one attribute of the games as a measure, by those of the papers' factors that vary."""
    values = [
        Measurement(game.participant, game.condition, value)
        for game in games
        if (value := getattr(game, attribute)) is not None
    ]
    within = tuple(
        factor for factor in _PAPER_FACTORS if len({game.condition[factor] for game in games}) > 1
    )
    return Measure(attribute, values, within, description=description)


def paper_game_measures(kind: StudyKind, games: Sequence[GameResult]) -> dict[str, Measure]:
    """Return the dependent variables of the tower or the driving study, by name."""
    scale = "The reward from 0, the lowest score that the rules allow, to 1, the highest."
    accuracy = "The share of guesses that named the robot's true type."
    preference = game_measure(games, "preference", "A drive's rating, from 1 to 7.")
    if kind is StudyKind.TOWERS:  # Both towers of a pair share one rating.
        preference = replace(
            preference.by("robot_type"),
            name="preference_for_opaque",
            description="A pair's rating, from 1 for the transparent robot to 7 for the opaque.",
        )
    measures = (
        game_measure(games, "reward", "A game's points."),
        game_measure(games, "reward_scaled", scale),
        game_measure(games, "correct_guess", accuracy),
        preference,
    )
    return {measure.name: measure for measure in measures}


def reward_by_half(games: Sequence[GameResult]) -> Measure:
    """Return the scaled reward by `algorithm` and by `half`, which is "earlier" or "later".

    The halves are those of a participant's games with one algorithm. A middle game is in neither.
    """
    numbered = [(game.number, game) for game in games if game.number]
    numbers_played = defaultdict(list)
    for number, game in numbered:
        numbers_played[game.participant, game.algorithm].append(number)
    values = []
    for number, game in numbered:
        middle = median(numbers_played[game.participant, game.algorithm])
        if number != middle:
            half = "earlier" if number < middle else "later"
            levels = {"algorithm": game.algorithm, "half": half}
            values.append(Measurement(game.participant, levels, game.reward_scaled))
    return Measure("reward_scaled", values, within=("algorithm", "half"))
