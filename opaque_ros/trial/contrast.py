"""Chooses the two robots that a demo contrasts: one that hides its type, and one that shows it."""

from contextlib import suppress

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.solver import PolicyTable, Solution, Timing, solve
from opaque_ros.trial.explanation import Aim, aim_of


def contrasting_tables(game: Game) -> tuple[PolicyTable, PolicyTable]:
    """The Eq. 4 policy and the transparent baseline, if their robots behave differently.

    Otherwise, one that fails to hide or to show gives way to the best policy that does, if any.
    """
    optimal = solve(game)
    hiding, showing = optimal.table, solve(game, transparent=True).table
    aim = aim_of(hiding)
    if aim is not aim_of(showing):
        return hiding, showing
    if aim is not Aim.HIDES:
        hiding = _replaced(hiding, game, _longest_hiding(optimal))
    if aim is not Aim.SHOWS:
        showing = _replaced(showing, game, _earliest_showing(optimal))
    return hiding, showing


def rival_of(table: PolicyTable) -> PolicyTable:
    """A policy of the same game to compare with: of another aim, or else the other algorithm."""
    other = solve(table.game, transparent=not table.transparent).table
    aim = aim_of(table)
    if aim_of(other) is not aim:
        return other
    rivals = (rival for rival in contrasting_tables(table.game) if aim_of(rival) is not aim)
    return next(rivals, other)


def _replaced(table: PolicyTable, game: Game, timing: Timing | None) -> PolicyTable:
    """The policy with this timing if it behaves otherwise than `table`, and else `table`."""
    if timing:
        with suppress(InputError):  # It is too large.
            timed = solve(game, timing=timing).table
            if aim_of(timed) is not aim_of(table):
                return timed
    return table


def _longest_hiding(solution: Solution) -> Timing | None:
    """To the end if that is possible, unless each type has a goal of its own.

    Such a robot must show its goal to get there. So it hides for as long as that costs at most half
    of what hiding to the end would.
    """
    curve = solution.hidden_for or ()
    rewards = {moves: reward for moves, reward in enumerate(curve) if reward is not None}
    longest = max(rewards, default=0)
    if not longest:
        return None
    if solution.game.has_own_goals:
        midway = (rewards[0] + rewards[longest]) / 2
        longest = max((moves for moves in rewards if moves and rewards[moves] >= midway), default=1)
    return Timing(hidden_for=longest)


def _earliest_showing(solution: Solution) -> Timing | None:
    for moves, reward in enumerate(solution.shown_by or ()):
        if reward is not None:
            return Timing(shown_by=moves)
    return None
