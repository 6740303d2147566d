"""A visitor's finished tower, beside what each robot of that game earns."""

from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros.solver import PolicyTable
from opaque_ros.trial._aims import aim_of
from opaque_ros.trial._game_in_play import GameInPlay
from opaque_ros.trial.earnings import Earnings, Played, compared, reason
from opaque_ros.trial.explanation import Explanation
from opaque_ros.trial.score import Round


@dataclass(frozen=True)
class Ending:
    """`moral` says why the `earnings` differ. Both are the same whichever robot was met."""

    played: Played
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
    tower = Played(
        answer.robot_type, aim_of(table), tuple(rounds), tuple(move.gain for move in game.moves)
    )
    earnings = compared([table, rival] if rival else [table])
    return Ending(tower, answer, earnings, reason(earnings))
