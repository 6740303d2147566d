"""The keys that the files of all kinds of game share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.files.listed_games import ListedLearner
from opaque_ros.games.game import Game, Transparency
from opaque_ros.games.human_models import Human, HumanModel
from opaque_ros.games.rules import RobotType

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class _HumanSchema(Human):
    """A file can name only a built-in model, since reading a file runs no code."""

    model: HumanModel = HumanModel.BAYESIAN


@dataclass(frozen=True, kw_only=True)
class GameSchema(ABC):
    """The keys that every kind of game has."""

    game: str
    version: int = SCHEMA_VERSION
    steps: int
    human: _HumanSchema | None = None
    own_human: ListedLearner | None = None
    transparency: Transparency = field(default_factory=Transparency)
    ranking: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.version != SCHEMA_VERSION:
            raise InputError(
                f"this is a game of version {self.version}; "
                f"only version {SCHEMA_VERSION} can be read"
            )
        if not (self.human or self.own_human):
            raise InputError("the key 'human' is missing")

    @classmethod
    @abstractmethod
    def of(cls, game: Any, common: Mapping[str, Any]) -> "GameSchema":
        """The file's contents for a game, given the values of the `common` keys."""

    @abstractmethod
    def build(self) -> Game:
        """The game that the file describes."""

    def common_fields(self) -> dict[str, Any]:
        """The common keys, as arguments for a `Game`."""
        human = vars(self.human) if self.human else {"model": self.own_human}
        return {
            "steps": self.steps,
            "human": Human(**human),
            "transparency": self.transparency,
            "ranked_types": self.ranking,
        }


@dataclass(frozen=True)
class TypeWithMoves:
    prior: float
    moves: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None


def types_with_moves(game: Game) -> dict[str, TypeWithMoves]:
    return {
        robot.name: TypeWithMoves(robot.prior, robot.actions, robot.likelihood)
        for robot in game.robot_types
    }


def robot_types_of(types: Mapping[str, TypeWithMoves]) -> tuple[RobotType, ...]:
    return tuple(
        RobotType(name, entry.prior, entry.moves, entry.likelihood) for name, entry in types.items()
    )


def move_keys(game: GridGame | ContinuousGame) -> dict[str, Any]:
    """The keys of a game whose actions are vectors."""
    types = types_with_moves(game)
    return {"human_moves": game.human_moves, "robot_moves": game.robot_moves, "types": types}
