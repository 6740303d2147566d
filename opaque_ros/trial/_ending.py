"""A visitor's finished tower, beside what every other robot would have done against the same blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros._words import points
from opaque_ros.solver import PolicyTable
from opaque_ros.trial._aims import Aim, aim_of
from opaque_ros.trial._game_in_play import GameInPlay
from opaque_ros.trial.explanation import Explanation
from opaque_ros.trial.score import Round

_WHY_HIDE = (
    "To show what it can do, a robot has to surprise you, and a miss costs you both. "
    "If all robots pick alike, you can match from the first round."
)


@dataclass(frozen=True)
class Played:
    """One robot's tower, real or imagined."""

    robot_type: str
    aim: Aim
    rounds: tuple[Round, ...]
    gains: tuple[float, ...]


@dataclass(frozen=True)
class Ending:
    """`moral` says why a robot might hide, and is the same whichever robot was met."""

    played: Played
    answer: Explanation
    others: tuple[Played, ...]
    moral: str


def ending_of(table: PolicyTable, rival: PolicyTable | None, answer: Explanation, rounds: Sequence[Round]) -> Ending:
    """`rival` is the other algorithm's table for the same game, if there is one."""
    blocks, own = [played.person for played in rounds], answer.robot_type
    types = [own, *(name for name in table.game.types if name != own)]
    tables = [table, rival] if rival else [table]
    played, *others = (_against(each, name, blocks) for each in tables for name in types)
    return Ending(played, answer, tuple(others), _moral(tables))


def _against(table: PolicyTable, robot_type: str, blocks: Sequence[str]) -> Played:
    game = GameInPlay.begin(table, robot_type)
    for block in blocks:
        game = game.after(block, game.proposed)
    rounds = tuple(Round(move.human, move.robot) for move in game.moves)
    return Played(robot_type, aim_of(table), rounds, tuple(move.gain for move in game.moves))


def _moral(tables: Sequence[PolicyTable]) -> str:
    averages = {aim_of(table): round(table.verdicts.expected_reward, 1) for table in tables}
    if Aim.SCORES in averages:
        return f"{_WHY_HIDE} In this game, though, a robot earns no less by letting you find out."
    # A planned table's average is with its own people, and so does not compare with an ideal partner's.
    if len(averages) < 2 or any(table.algorithm == "planned" for table in tables):
        return _WHY_HIDE
    hiding, showing = averages[Aim.HIDES], averages[Aim.SHOWS]
    figures = f"With an ideal partner, hiding averages {points(hiding)} and showing {showing:g}"
    verdict = "this game is too short for showing to pay" if hiding > showing else "here showing has time to pay"
    return f"{_WHY_HIDE} {figures}: {verdict}."
