"""A drive: the moves so far under a policy table, and what a browser needs to draw them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from opaque_ros.errors import choose
from opaque_ros.games import Axis, GridGame, RewardRule
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.design.agenda import Play
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.storage.events import Moved
from opaque_ros.study.storage.participant import Move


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
    table = plan.tables[play.task][play.algorithm]
    game, situation = table.game, situations(table, moves)[-1]
    robot, human = table.robot_action(situation, play.robot_type), choose(human, game.human_actions, "move")
    gain, arrived = game.reward(situation.state, human, robot), table.after(situation, human, robot)
    return Moved(human, robot, gain + (game.final_reward(arrived.state) if arrived.step == game.steps else 0.0))


def situations(table: PolicyTable, moves: Iterable[Move]) -> list[Situation]:
    trail = [table.start]
    for move in moves:
        trail.append(table.after(trail[-1], move.human, move.robot))
    return trail


def drawn(plan: Plan, play: Play, moves: Sequence[Move]) -> Drive:
    table, task = plan.tables[play.task][play.algorithm], plan.protocol.tasks[play.task]
    game = cast(GridGame, table.game)
    trail = tuple(cast(tuple[float, ...], situation.state) for situation in situations(table, moves))
    return Drive(task.scene, task.text, game.steps, dict(game.axes), game.rewards, game.human_actions, trail, (*moves,))


def steps_alike(plan: Plan, play: Play, moves: Sequence[Move]) -> int:
    """In how many steps the two algorithms act alike, when each meets this drive's human moves with this type."""
    actions = []
    for table in plan.tables[play.task].values():
        situation, taken = table.start, []
        for move in moves:
            taken.append(table.robot_action(situation, play.robot_type))
            situation = table.after(situation, move.human, taken[-1])
        actions.append(taken)
    return sum(one == other for one, other in zip(*actions, strict=True))
