"""Whether a policy hides the robot's type, judged by the blocks that it stacks, in words that a
visitor knows.
"""

import enum

from opaque_ros.solver import PolicyTable, Situation


class Aim(enum.Enum):
    """Each value can follow "the robot". They run from the most hidden to the least."""

    HIDES = "hiding what it can do"
    SHOWS_LATER = "hiding at first, then showing what it can do"
    SHOWS = "showing what it can do"


def aim_of(table: PolicyTable) -> Aim:
    """The algorithm does not decide this: a transparent policy may reveal nothing, and an opaque
    one everything.
    """
    parting = first_parting(table)
    if parting is None:
        return Aim.HIDES
    return Aim.SHOWS if parting == 1 else Aim.SHOWS_LATER


def first_parting(table: PolicyTable) -> int | None:
    """The first round, from 1, in which two types can stack different blocks, whatever the person
    does.
    """
    game = table.game
    situations = {table.start}
    for number in range(1, game.steps + 1):
        following: set[Situation] = set()
        for situation in situations:
            robot, *others = {table.robot_action(situation, name) for name in game.types}
            if others:
                return number
            following.update(table.after(situation, person, robot) for person in game.human_actions)
        situations = following
    return None
