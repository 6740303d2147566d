"""Whether a policy hides or shows the robot's type, judged by the blocks that it stacks.

The table's algorithm does not tell: a transparent policy may reveal nothing, and an opaque one may
reveal everything.
"""

import enum

from opaque_ros.solver import PolicyTable, Situation


class Aim(enum.Enum):
    """From the most hidden to the least. Each value is shown to visitors after "the robot"."""

    HIDES = "hiding what it can do"
    SHOWS_LATER = "hiding at first, then showing what it can do"
    SHOWS = "showing what it can do"


def aim_of(table: PolicyTable) -> Aim:
    revealing_round = first_revealing_round(table)
    if revealing_round is None:
        return Aim.HIDES
    return Aim.SHOWS if revealing_round == 1 else Aim.SHOWS_LATER


def first_revealing_round(table: PolicyTable) -> int | None:
    """The first round, from 1, in which two types can stack differently, given some play."""
    game = table.game
    situations = {table.start}
    for number in range(1, game.steps + 1):
        following: set[Situation] = set()
        for situation in situations:
            blocks = {table.robot_action(situation, name) for name in game.types}
            if len(blocks) > 1:
                return number
            (robot,) = blocks
            following.update(table.after(situation, person, robot) for person in game.human_actions)
        situations = following
    return None
