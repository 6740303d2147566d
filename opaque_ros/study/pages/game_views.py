"""Describe a game so far for a browser: as a road if its task has a scene, or else as a board.

A view holds only the rules and what has happened, so it tells nothing more about the condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from opaque_ros.games import ContinuousGame, Game, State, TowerGame
from opaque_ros.games.builtin.grid import Axis, GridGame, RewardRule
from opaque_ros.games.builtin.handover import Handover
from opaque_ros.games.builtin.tower import DROPPED, Block, FallibleTower
from opaque_ros.games.drawing.picture import picture_of
from opaque_ros.games.drawing.plane import Plane
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.words import Words
from opaque_ros.trial.game_in_play import Move


@dataclass(frozen=True)
class RoadView:
    """A drive. `trail` has the car's position at the start and after each move."""

    scene: str
    text: str
    steps: int
    axes: dict[str, Axis]
    rewards: tuple[RewardRule, ...]
    actions: tuple[str, ...]
    trail: tuple[tuple[float, ...], ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class BoardMove:
    """A joint move, as a board lists it.

    Attributes:
        state: The state after it, in words.
        dropped: Whether the robot dropped its block.
        outcome: How a move of chance turned out, in words.
        forced: Whether the participant had no other action.
    """

    human: str
    robot: str
    gain: float
    state: str
    dropped: bool = False
    outcome: str = ""
    forced: bool = False


@dataclass(frozen=True)
class BoardView:
    """A game with no scene.

    Attributes:
        state: The current state in words, unless the picture says it better.
        actions: The participant's legal actions. If there is only one, the page plays it.
        blocks: The kinds of block, if the game is drawn as a tower.
        picture: What the game draws of its state, as a `data:` URI.
        picture_label: The picture in words, for a screen reader. `picture_key` explains its signs.
        steering: The direction of each legal action, if the game is played in a plane.
        may_end_early: Whether it can end before its `steps`.
        hides_points: Whether points are told only at the end, as they would give the type away.
    """

    text: str
    steps: int
    state: str
    actions: tuple[str, ...]
    moves: tuple[BoardMove, ...]
    blocks: tuple[Block, ...] = ()
    picture: str = ""
    picture_label: str = ""
    picture_key: str = ""
    steering: dict[str, tuple[float, float]] = field(default_factory=dict)
    may_end_early: bool = True
    hides_points: bool = False


def road_view(plan: Plan, play: Play, moves: Sequence[Move]) -> RoadView:
    played, task = plan.begin(play, moves), plan.task(play)
    game = cast(GridGame, played.table.game)
    return RoadView(
        scene=task.scene,
        text=task.text,
        steps=game.steps,
        axes=dict(game.axes),
        rewards=game.rewards,
        actions=game.human_actions,
        trail=tuple(cast(tuple[float, ...], situation.state) for situation in played.trail),
        moves=tuple(moves),
    )


def board_view(plan: Plan, play: Play, moves: Sequence[Move]) -> BoardView:
    played, words = plan.begin(play, moves), plan.protocol.wording
    game = played.table.game
    states = [situation.state for situation in played.trail]
    # Any other subclass has rules that a drawing of blocks would not show.
    is_drawn_tower = type(game) in (TowerGame, FallibleTower)
    # A point in a plane is plainer in the picture than in coordinates, which only label it.
    is_drawn_point = isinstance(game, ContinuousGame) and len(game.box) == 2
    listed_moves = tuple(
        BoardMove(
            move.human,
            move.robot,
            move.gain,
            state="" if is_drawn_point else _describe_state(game, after, words),
            dropped=is_drawn_tower and after == DROPPED,
            outcome=_describe_outcome(game, move, before.state, after, words),
            forced=len(played.table.human_can(before)) == 1,
        )
        for move, before, after in zip(moves, played.trail, states[1:], strict=False)
    )
    state = _describe_state(game, states[-1], words)
    plane = game.plane if isinstance(game.plane, Plane) else None
    directions = plane.human_moves if plane else {}
    kind = "grid" if isinstance(game, GridGame) else "plane" if plane else ""
    keys = [f"{kind}_key"] if kind else []
    if plane and kind == "plane" and any(goal.value is not None for goal in plane.goals):
        keys.append("plane_values")
    return BoardView(
        text=plan.task(play).text,
        steps=game.steps,
        state="" if is_drawn_point else state,
        actions=played.human_actions,
        moves=listed_moves,
        blocks=cast(TowerGame, game).blocks if is_drawn_tower else (),
        picture=picture_of(game, states, words.for_drawings),
        picture_label=words.say(kind, place=state) if kind else state,
        picture_key=" ".join(map(words.say, keys)),
        steering={name: directions[name] for name in played.human_actions if name in directions},
        may_end_early=not (game.is_plain or is_drawn_tower),
        hides_points=game.has_own_goals,
    )


def _describe_state(game: Game, state: State, words: Words) -> str:
    if type(game) is GridGame or isinstance(game, ContinuousGame):
        axes, digits = (game.box, ".3g") if isinstance(game, ContinuousGame) else (game.axes, "g")
        return ", ".join(
            f"{words.display_name(axis)} = {words.number(value, digits)}"
            for axis, value in zip(axes, state, strict=True)
        )
    if isinstance(game, FallibleTower) and state == DROPPED:
        return words.names.get(game.state_in_words(state)) or words.say("dropped")
    return words.display_name(game.state_in_words(state))


def _describe_outcome(game: Game, move: Move, before: State, after: State, words: Words) -> str:
    """Say how a move of chance turned out, as the two actions and the reward may not show it."""
    if game.is_plain:
        return ""
    if isinstance(game, Handover) and (move.human, move.robot) == ("receive", "hand"):
        return words.say("handover_failed" if after == before else "handover_worked")
    state = _describe_state(game, after, words)
    if isinstance(game, FallibleTower) or not state:
        return state
    return words.say("state_unchanged" if after == before else "state_changed", state=state)
