"""The day's guesses and scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from opaque_ros.solver import PolicyTable
from opaque_ros.trial._aims import Aim, aim_of


@dataclass(frozen=True)
class Result:
    """A tower whose visitor has guessed."""

    day: date
    aim: Aim
    guessed_right: bool
    score: float

    @classmethod
    def of(
        cls, table: PolicyTable, robot_type: str, guess: str, score: float, day: date
    ) -> "Result":
        return cls(day, aim_of(table), guess == robot_type, score)


@dataclass(frozen=True)
class Count:
    """A day's towers against robots of one aim."""

    aim: Aim
    towers: int
    guessed_right: int
    mean_score: float


def tally_of(results: Iterable[Result], day: date) -> tuple[Count, ...]:
    by_aim: dict[Aim, list[Result]] = {aim: [] for aim in Aim}
    for result in results:
        if result.day == day:
            by_aim[result.aim].append(result)
    return tuple(
        Count(
            aim,
            len(own),
            sum(each.guessed_right for each in own),
            sum(each.score for each in own) / len(own),
        )
        for aim, own in by_aim.items()
        if own
    )
