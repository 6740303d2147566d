"""The keys of a continuous game's file: a `reach` game, or a Python game's samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opaque_ros.errors import InputError
from opaque_ros.games.builtin.reach import Guess, ReachGame, ReachGoal, heading_name, heading_names
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.sampled import GameSamples, SampledGame
from opaque_ros.games.drawing.listed import ListedDrawings
from opaque_ros.games.files.common_keys import GameSchema, TypeWithMoves, move_keys, robot_types_of
from opaque_ros.games.game import Game
from opaque_ros.games.rules import RobotType


@dataclass(frozen=True)
class _ReachType:
    prior: float
    headings: tuple[float, ...] | None = None
    goal: str | None = None
    likelihood: tuple[float, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class _ContinuousSchema(GameSchema):
    """The keys that both kinds of continuous game have."""

    start: tuple[float, ...]
    bounds: Mapping[str, tuple[float, float]]
    tolerance: float = ContinuousGame.tolerance

    @staticmethod
    def keys_of(game: ContinuousGame) -> dict[str, Any]:
        return {"start": game.start, "bounds": game.box, "tolerance": game.tolerance}

    def common_fields(self) -> dict[str, Any]:
        fields = {"start": self.start, "box": self.bounds, "tolerance": self.tolerance}
        return super().common_fields() | fields


@dataclass(frozen=True, kw_only=True)
class ReachSchema(_ContinuousSchema):
    speed: float
    share: float
    headings: int
    goals: Mapping[str, ReachGoal]
    types: Mapping[str, _ReachType]
    guess: Guess | None = None

    @classmethod
    def of(cls, game: ReachGame, common: Mapping[str, Any]) -> "ReachSchema":
        types = {
            robot.name: _ReachType(
                robot.prior,
                None if robot.actions == game.human_actions else tuple(map(float, robot.actions)),
                game.own_goals.get(robot.name),
                robot.likelihood,
            )
            for robot in game.robot_types
        }
        return cls(
            game="reach",
            **common,
            **cls.keys_of(game),
            speed=game.speed,
            share=game.share,
            headings=game.headings,
            goals=game.paying_goals,
            types=types,
            guess=game.guess,
        )

    def build(self) -> Game:
        return ReachGame(
            **self.common_fields(),
            robot_types=tuple(
                RobotType(name, entry.prior, self._actions(name), entry.likelihood)
                for name, entry in self.types.items()
            ),
            speed=self.speed,
            share=self.share,
            headings=self.headings,
            paying_goals=self.goals,
            own_goals={name: entry.goal for name, entry in self.types.items() if entry.goal},
            guess=self.guess,
        )

    def _actions(self, robot_type: str) -> tuple[str, ...]:
        all_headings = heading_names(self.headings)
        typed = self.types[robot_type].headings
        if typed is None:
            return all_headings
        try:
            return tuple(heading_name(degrees, self.headings) for degrees in typed)
        except InputError as error:
            raise InputError(f"types.{robot_type}.headings: {error}") from None


@dataclass(frozen=True, kw_only=True)
class SampledSchema(_ContinuousSchema):
    human_moves: Mapping[str, tuple[float, ...]]
    robot_moves: Mapping[str, tuple[float, ...]]
    types: Mapping[str, TypeWithMoves]
    goals: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    samples: GameSamples
    drawings: ListedDrawings | None = None

    @classmethod
    def of(cls, game: SampledGame, common: Mapping[str, Any]) -> "SampledSchema":
        return cls(
            game="sampled",
            **common,
            **cls.keys_of(game),
            **move_keys(game),
            goals=game.goals,
            samples=game.samples,
            drawings=game.drawings,
        )

    def build(self) -> Game:
        return SampledGame(
            **self.common_fields(),
            robot_types=robot_types_of(self.types),
            human_moves=self.human_moves,
            robot_moves=self.robot_moves,
            goals=self.goals,
            samples=self.samples,
            drawings=self.drawings,
        )
