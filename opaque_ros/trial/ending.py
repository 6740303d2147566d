"""What a demo's visitor sees after their guess: their game explained, and the day's tally."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from opaque_ros.io.records import stored_as
from opaque_ros.solver import PolicyTable
from opaque_ros.trial.earnings import Earnings, Playthrough, compare_earnings, explain_earnings
from opaque_ros.trial.explanation import Aim, Explanation, aim_of
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.score import Round


@dataclass(frozen=True)
class Ending:
    """A visitor's finished game, beside what each policy of that game earns.

    `moral` says why the `earnings` differ. Both are the same whichever robot the visitor met.
    A game in a plane has no moral, and has a `picture` of its path.
    """

    played: Playthrough
    answer: Explanation
    earnings: tuple[Earnings, ...]
    moral: str
    picture: str = ""


def ending_of(
    table: PolicyTable, rival: PolicyTable | None, answer: Explanation, rounds: Sequence[Round]
) -> Ending:
    """The ending of a game played from `table`. `rival` is the one to compare with, if any."""
    game = GameInPlay.begin(table, answer.robot_type).after_rounds(rounds)
    playthrough = Playthrough(answer.robot_type, aim_of(table), game.rounds, game.gains)
    earnings = compare_earnings([table, rival] if rival else [table])
    if table.game.plane:
        return Ending(playthrough, answer, earnings, moral="", picture=game.picture())
    return Ending(playthrough, answer, earnings, explain_earnings(earnings))


@dataclass(frozen=True)
class GuessResult:
    """How one visitor's game and guess turned out."""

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
    """One day's games with the robots of one aim."""

    aim: Aim
    games: int = field(metadata=stored_as("towers"))
    guessed_right: int
    mean_score: float


def tally_of(results: Iterable[GuessResult], day: date) -> tuple[TallyRow, ...]:
    """A row for each aim that was played on `day`."""
    that_day = [result for result in results if result.day == day]
    rows = []
    for aim in Aim:
        matching = [result for result in that_day if result.aim is aim]
        if matching:
            guessed_right = sum(result.guessed_right for result in matching)
            mean_score = sum(result.score for result in matching) / len(matching)
            rows.append(TallyRow(aim, len(matching), guessed_right, mean_score))
    return tuple(rows)
