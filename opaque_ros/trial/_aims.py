"""What a policy is after, in words that a visitor knows."""

import enum

from opaque_ros.solver import PolicyTable
from opaque_ros.trial._game_in_play import GameInPlay


class Aim(enum.Enum):
    """Each value can follow "the robot"."""

    HIDES = "hiding what it can do"
    SHOWS = "showing what it can do"
    SCORES = "playing for points alone"


def aim_of(table: PolicyTable) -> Aim:
    """The policy that plays for points hides only where all its types stack alike, as in a short game."""
    if table.transparent:
        return Aim.SHOWS
    plays = (GameInPlay.begin(table, name).rolled_out() for name in table.game.types)
    stacked = {tuple(move.robot for move in play.moves) for play in plays}
    return Aim.HIDES if len(stacked) == 1 else Aim.SCORES
