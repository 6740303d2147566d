"""A visitor's finished tower, beside what each robot of that game earns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from opaque_ros.solver import PolicyTable
from opaque_ros.trial.aims import Aim, aim_of
from opaque_ros.trial.earnings import Earnings, PlayedTower, compare_earnings, explain_earnings
from opaque_ros.trial.explanation import Explanation
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round


@dataclass(frozen=True)
class Ending:
    """`moral` says why the `earnings` differ. Both are the same whichever robot was met."""

    played: PlayedTower
    answer: Explanation
    earnings: tuple[Earnings, ...]
    moral: str


def ending_of(
    table: PolicyTable, rival: PolicyTable | None, answer: Explanation, rounds: Sequence[Round]
) -> Ending:
    """`rival` is the other algorithm's table for the same game, if there is one."""
    game = GameInPlay.begin(table, answer.robot_type)
    for played in rounds:
        game = game.after(played.person, played.robot)
    tower = PlayedTower(
        answer.robot_type, aim_of(table), tuple(rounds), tuple(move.gain for move in game.moves)
    )
    earnings = compare_earnings([table, rival] if rival else [table])
    return Ending(tower, answer, earnings, explain_earnings(earnings))


@dataclass(frozen=True)
class GuessResult:
    """A tower whose visitor has guessed."""

    day: date
    aim: Aim
    guessed_right: bool
    score: float

    @classmethod
    def of(
        cls, table: PolicyTable, robot_type: str, guess: str, score: float, day: date
    ) -> "GuessResult":
        return cls(day, aim_of(table), guess == robot_type, score)


@dataclass(frozen=True)
class TallyRow:
    """A day's towers against robots of one aim."""

    aim: Aim
    towers: int
    guessed_right: int
    mean_score: float


def tally_of(results: Iterable[GuessResult], day: date) -> tuple[TallyRow, ...]:
    by_aim: dict[Aim, list[GuessResult]] = {aim: [] for aim in Aim}
    for result in results:
        if result.day == day:
            by_aim[result.aim].append(result)
    return tuple(
        TallyRow(
            aim,
            len(own),
            sum(each.guessed_right for each in own),
            sum(each.score for each in own) / len(own),
        )
        for aim, own in by_aim.items()
        if own
    )
