"""A game in a browser: the event that a move makes, and what the page needs to show the game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from opaque_ros.games import (
    Axis,
    Block,
    FallibleTower,
    Game,
    GridGame,
    RewardRule,
    State,
    TowerGame,
)
from opaque_ros.games.builtin.handover import Handover
from opaque_ros.games.builtin.tower import DROPPED
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.grid_view import GridView, grid_view
from opaque_ros.study.protocol.words import Words
from opaque_ros.trial.game_in_play import GameInPlay, Move


@dataclass(frozen=True)
class RoadView:
    """The game's rules and what has happened, which are the same whatever the condition.

    `trail` has the start too.
    """

    scene: str
    text: str
    steps: int
    axes: dict[str, Axis]
    rewards: tuple[RewardRule, ...]
    actions: tuple[str, ...]
    trail: tuple[tuple[float, ...], ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class _Round:
    """`outcome` says how a move of chance turned out."""

    human: str
    robot: str
    gain: float
    state: str
    dropped: bool = False
    outcome: str = ""


@dataclass(frozen=True)
class BoardView:
    """A game with no scene: its present `state` in words, the person's legal `actions`, and the
    `moves` so far.

    A tower has its kinds of `blocks` too, and a small grid game its `grid`. `may_end_early`: before
    its `steps`.
    """

    text: str
    steps: int
    state: str
    actions: tuple[str, ...]
    moves: tuple[_Round, ...]
    blocks: tuple[Block, ...] = ()
    grid: GridView | None = None
    may_end_early: bool = True


def situations(table: PolicyTable, moves: Iterable[Move]) -> list[Situation]:
    """The start, and the situation after each move. They do not depend on the robot's true type."""
    return list(GameInPlay.begin(table, table.game.types[0]).replaying(moves).trail)


def road_view(plan: Plan, play: Play, moves: Sequence[Move]) -> RoadView:
    game, task = plan.begin(play).replaying(moves), plan.task(play)
    grid = cast(GridGame, game.table.game)
    trail = tuple(cast(tuple[float, ...], situation.state) for situation in game.trail)
    return RoadView(
        task.scene,
        task.text,
        grid.steps,
        dict(grid.axes),
        grid.rewards,
        grid.human_actions,
        trail,
        (*moves,),
    )


def board_view(plan: Plan, play: Play, moves: Sequence[Move]) -> BoardView:
    played = plan.begin(play).replaying(moves)
    game, states = played.table.game, [situation.state for situation in played.trail]
    # A subclass is stored state by state, with rules that a drawing would not show.
    blocks = (
        game.blocks
        if isinstance(game, TowerGame) and type(game) in (TowerGame, FallibleTower)
        else ()
    )
    words = [_in_words(game, state, plan.protocol.wording) for state in states]
    rounds = (
        _Round(
            move.human,
            move.robot,
            move.gain,
            words[number],
            dropped=bool(blocks) and states[number] == DROPPED,
            outcome=_outcome(game, move, states[number - 1], states[number], plan.protocol.wording),
        )
        for number, move in enumerate(moves, 1)
    )
    return BoardView(
        plan.task(play).text,
        game.steps,
        words[-1],
        played.human_actions,
        tuple(rounds),
        blocks,
        grid_view(game, states),
        may_end_early=not (game.is_plain or blocks),
    )


def _in_words(game: Game, state: State, words: Words) -> str:
    if type(game) is GridGame:
        return ", ".join(
            f"{words.named(axis)} = {words.number(at)}"
            for axis, at in zip(game.axes, state, strict=True)
        )
    if isinstance(game, FallibleTower) and state == DROPPED:
        return words.names.get(game.state_in_words(state)) or words.say("dropped")
    return words.named(game.state_in_words(state))


def _outcome(game: Game, move: Move, before: State, after: State, words: Words) -> str:
    """How a move of chance turned out, where the two choices and the gain would read the same
    either way.
    """
    if game.is_plain:
        return ""
    if isinstance(game, Handover) and (move.human, move.robot) == ("receive", "hand"):
        return words.say("handover_failed" if after == before else "handover_worked")
    if isinstance(game, FallibleTower):
        return _in_words(game, after, words)
    if not (state := _in_words(game, after, words)):
        return ""
    return words.say("state_unchanged" if after == before else "state_changed", state=state)
