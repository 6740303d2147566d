"""Games to and from the plain data of a YAML file or a policy table.

Each kind of game has a dataclass, here or in `continuous_schema`, whose fields are its file's keys.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import Learner
from opaque_ros.games.builtin.grid import Axis, GridGame, RewardRule
from opaque_ros.games.builtin.handover import ROBOT_ACTIONS, Handover
from opaque_ros.games.builtin.reach import ReachGame
from opaque_ros.games.builtin.tower import Block, FallibleTower, TowerGame, TowerReward
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.sampled import SampledGame
from opaque_ros.games.drawing.listed import ListedDrawings, list_drawings
from opaque_ros.games.files.common_keys import (
    GameSchema,
    TypeWithMoves,
    move_keys,
    robot_types_of,
    types_with_moves,
)
from opaque_ros.games.files.continuous_schema import ReachSchema, SampledSchema
from opaque_ros.games.files.listed_games import (
    ListedChanceGame,
    ListedGame,
    ListedLearner,
    ListedState,
    ListedTurn,
    list_states,
    list_turns,
)
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Human
from opaque_ros.games.rules import RobotType
from opaque_ros.games.states import state_from_plain, state_to_plain
from opaque_ros.io.records import from_plain, to_plain


def game_from_plain(plain: object, source: object) -> Game:
    """The game that a file's dictionaries and lists describe.

    Raises:
        InputError: naming `source`, the key and the bad value.
    """
    try:
        schema = _SCHEMAS[choose(_kind_of(plain), _SCHEMAS, "kind of game")]
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    parsed = from_plain(schema, plain, source)
    try:
        return parsed.build()
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def game_to_plain(game: Game, human: Human | None = None) -> dict[str, Any]:
    """The inverse of `game_from_plain`. A Python game is written out state by state.

    Args:
        human: one to write in place of the game's own.

    Raises:
        InputError: for a human model that is code, which only a policy table can hold.
    """
    human = human or game.human
    common: dict[str, Any] = {
        "steps": game.steps,
        "transparency": game.transparency,
        "ranking": game.ranked_types,
    }
    if isinstance(human.model, ListedLearner):
        common["own_human"] = human.model
    elif isinstance(human.model, Learner):
        raise InputError(f"the {human} is code, and only a policy table can hold it")
    else:
        common["human"] = human
    plain: dict[str, Any] = _without_empty_keys(to_plain(_schema_for(game).of(game, common)))
    return plain


def is_python_game(game: Game) -> bool:
    """Whether a game has code of its own, so that a file must list it state by state."""
    return type(game) not in _BUILT_IN_SCHEMAS


@dataclass(frozen=True)
class _TowerType:
    prior: float
    blocks: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None
    fails: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class _TowerSchema(GameSchema):
    blocks: tuple[Block, ...]
    types: Mapping[str, _TowerType]
    reward: TowerReward

    @classmethod
    def of(cls, game: TowerGame, common: Mapping[str, Any]) -> "_TowerSchema":
        fails = game.fails if isinstance(game, FallibleTower) else {}
        types = {
            robot.name: _TowerType(
                robot.prior, robot.actions, robot.likelihood, fails.get(robot.name, {})
            )
            for robot in game.robot_types
        }
        return cls(game="tower", **common, blocks=game.blocks, types=types, reward=game.rewards)

    def build(self) -> Game:
        names = [block.name for block in self.blocks]
        if not names:
            raise InputError("blocks: the list is empty; give at least one")
        robot_types = tuple(
            RobotType(
                name, entry.prior, _resolve(entry.blocks, names, name, "block"), entry.likelihood
            )
            for name, entry in self.types.items()
        )
        fields = self.common_fields()
        fields.update(robot_types=robot_types, blocks=self.blocks, rewards=self.reward)
        # This is built even if no grasp can fail, since it checks the keys under `fails`.
        fails = {name: entry.fails for name, entry in self.types.items()}
        fallible = FallibleTower(**fields, fails=fails)
        can_fail = any(any(by_block.values()) for by_block in fails.values())
        return fallible if can_fail else TowerGame(**fields)


@dataclass(frozen=True)
class _HandoverType:
    prior: float
    success: float
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class _HandoverSchema(GameSchema):
    parts: int
    types: Mapping[str, _HandoverType]

    @classmethod
    def of(cls, game: Handover, common: Mapping[str, Any]) -> "_HandoverSchema":
        types = {
            robot.name: _HandoverType(robot.prior, game.success[robot.name], robot.likelihood)
            for robot in game.robot_types
        }
        return cls(game="handover", **common, parts=game.start, types=types)

    def build(self) -> Game:
        return Handover(
            **self.common_fields(),
            start=self.parts,
            robot_types=tuple(
                RobotType(name, entry.prior, ROBOT_ACTIONS, entry.likelihood)
                for name, entry in self.types.items()
            ),
            success={name: entry.success for name, entry in self.types.items()},
        )


@dataclass(frozen=True, kw_only=True)
class _GridSchema(GameSchema):
    axes: Mapping[str, Axis]
    start: tuple[float, ...]
    human_moves: Mapping[str, tuple[float, ...]]
    robot_moves: Mapping[str, tuple[float, ...]]
    types: Mapping[str, TypeWithMoves]
    reward: tuple[RewardRule, ...] = ()
    final_reward: tuple[RewardRule, ...] = ()

    @classmethod
    def of(cls, game: GridGame, common: Mapping[str, Any]) -> "_GridSchema":
        return cls(
            game="grid",
            **common,
            axes=game.axes,
            start=game.start,
            **move_keys(game),
            reward=game.rewards,
            final_reward=game.final_rewards,
        )

    def build(self) -> Game:
        robot_types = tuple(
            RobotType(
                name,
                entry.prior,
                _resolve(entry.moves, self.robot_moves, name, "move"),
                entry.likelihood,
            )
            for name, entry in self.types.items()
        )
        return GridGame(
            **self.common_fields(),
            robot_types=robot_types,
            axes=self.axes,
            start=self.start,
            human_moves=self.human_moves,
            robot_moves=self.robot_moves,
            rewards=self.reward,
            final_rewards=self.final_reward,
        )


@dataclass(frozen=True, kw_only=True)
class _PythonGameSchema(GameSchema):
    """The keys that both layouts of a Python game have."""

    start: Any = None
    human_moves: tuple[str, ...]
    types: Mapping[str, TypeWithMoves]
    distances: tuple[tuple[float, ...], ...]
    drawings: ListedDrawings | None = None

    @staticmethod
    def keys_of(game: Game) -> dict[str, Any]:
        return {
            "start": state_to_plain(game.start),
            "human_moves": game.human_actions,
            "types": types_with_moves(game),
            "distances": game.distances,
            "drawings": list_drawings(game),
        }

    def common_fields(self) -> dict[str, Any]:
        return super().common_fields() | {
            "robot_types": robot_types_of(self.types),
            "start": state_from_plain(self.start),
            "human_actions": self.human_moves,
            "listed_distances": self.distances,
            "drawings": self.drawings,
        }


@dataclass(frozen=True, kw_only=True)
class _ListedSchema(_PythonGameSchema):
    states: tuple[ListedState, ...]

    @classmethod
    def of(cls, game: Game, common: Mapping[str, Any]) -> "_ListedSchema":
        return cls(game="listed", **common, **cls.keys_of(game), states=list_states(game))

    def build(self) -> Game:
        return ListedGame(**self.common_fields(), states=self.states)


@dataclass(frozen=True, kw_only=True)
class _ListedChanceSchema(_PythonGameSchema):
    states: tuple[ListedTurn, ...]

    @classmethod
    def of(cls, game: Game, common: Mapping[str, Any]) -> "_ListedChanceSchema":
        return cls(game="listed-chance", **common, **cls.keys_of(game), states=list_turns(game))

    def build(self) -> Game:
        return ListedChanceGame(**self.common_fields(), states=self.states, listed_steps=self.steps)


_SCHEMAS: dict[str, type[GameSchema]] = {
    "tower": _TowerSchema,
    "grid": _GridSchema,
    "handover": _HandoverSchema,
    "reach": ReachSchema,
    "sampled": SampledSchema,
    "listed": _ListedSchema,
    "listed-chance": _ListedChanceSchema,
}
"""By the value of a file's `game` key."""

_BUILT_IN_SCHEMAS: dict[type[Game], type[GameSchema]] = {
    TowerGame: _TowerSchema,
    FallibleTower: _TowerSchema,
    GridGame: _GridSchema,
    Handover: _HandoverSchema,
    ReachGame: ReachSchema,
    SampledGame: SampledSchema,
}


def _schema_for(game: Game) -> type[GameSchema]:
    if not is_python_game(game):
        return _BUILT_IN_SCHEMAS[type(game)]
    if isinstance(game, ContinuousGame):
        raise InputError("a Python continuous game is code, and only a policy table can hold it")
    # Only the second layout has room for a state's words.
    has_default_words = type(game).state_in_words in (Game.state_in_words, GridGame.state_in_words)
    return _ListedSchema if game.is_plain and has_default_words else _ListedChanceSchema


def _kind_of(plain: object) -> str:
    """The value of the `game` key, which like every key may be in any letter case."""
    if isinstance(plain, dict):
        for key, value in plain.items():
            if key.strip().lower() == "game" and isinstance(value, str):
                return value
    raise InputError(
        "this is not a game: it needs the line `game:` with tower, grid, reach or handover"
    )


def _resolve(
    typed: Iterable[str], known: Iterable[str], robot_type: str, what: str
) -> tuple[str, ...]:
    """A type's actions, spelt as the game spells them."""
    try:
        return tuple(choose(action, known, what) for action in typed)
    except InputError as error:
        raise InputError(f"types.{robot_type}.{what}s: {error}") from None


def _without_empty_keys(plain: Any) -> Any:
    """Leave out the optional keys that hold nothing."""
    if isinstance(plain, list):
        return [_without_empty_keys(item) for item in plain]
    if isinstance(plain, dict):
        return {
            key: _without_empty_keys(value)
            for key, value in plain.items()
            if not _is_empty(key, value)
        }
    return plain


def _is_empty(key: str, value: object) -> bool:
    if key in ("state", "start"):
        return False  # None and () are states like any other.
    if key == "colour":
        return value == ""
    return value in (None, [], {})
