"""A game in a browser: the event that a move makes, and what the page needs to draw the drive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from opaque_ros.games import Axis, GridGame, RewardRule
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.storage.events import Moved
from opaque_ros.trial._game_in_play import GameInPlay, Move


@dataclass(frozen=True)
class Drive:
    """The game's rules and what has happened, which are the same whatever the condition. `trail` has the start too."""

    scene: str
    text: str
    steps: int
    axes: dict[str, Axis]
    rewards: tuple[RewardRule, ...]
    actions: tuple[str, ...]
    trail: tuple[tuple[float, ...], ...]
    moves: tuple[Move, ...]


def next_move(plan: Plan, play: Play, moves: Sequence[Move], human: str) -> Moved:
    """The joint move when the human picks `human`. The robot's is looked up without it."""
    before = plan.begin(play).replaying(moves)
    game = before.after(human, before.proposed)
    move = game.moves[-1]
    return Moved(move.human, move.robot, move.gain, last=game.over)


def situations(table: PolicyTable, moves: Iterable[Move]) -> list[Situation]:
    """The start, and the situation after each move. They do not depend on the robot's true type."""
    return list(GameInPlay.begin(table, table.game.types[0]).replaying(moves).trail)


def drawn(plan: Plan, play: Play, moves: Sequence[Move]) -> Drive:
    game, task = plan.begin(play).replaying(moves), plan.task(play)
    grid = cast(GridGame, game.table.game)
    trail = tuple(cast(tuple[float, ...], situation.state) for situation in game.trail)
    return Drive(task.scene, task.text, grid.steps, dict(grid.axes), grid.rewards, game.human_actions, trail, (*moves,))


def steps_alike(plan: Plan, play: Play, moves: Sequence[Move]) -> int:
    """In how many steps the algorithms act alike, when each meets this drive's human moves with this type."""
    games = [GameInPlay.begin(table, play.robot_type) for table in plan.tables[play.task].values()]
    alike = 0
    for move in moves:
        actions = [game.proposed for game in games]
        alike += len(set(actions)) == 1
        games = [game.after(move.human, action) for game, action in zip(games, actions, strict=True)]
    return alike
