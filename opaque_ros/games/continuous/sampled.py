"""A Python continuous game as samples of its methods: how a policy table holds one."""

import base64
import binascii
import dataclasses
import logging
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Cells, Grid, Numbers
from opaque_ros.games.drawing.listed import (
    ListedDrawings,
    drawing_deviation,
    drawing_grid,
    list_drawings,
)
from opaque_ros.games.drawing.sketch import Locate, Point, Sketch
from opaque_ros.games.states import State

MAX_PACKED_NUMBERS = 50_000_000
_NUMBERS_PER_FUNCTION = 500_000
_MAX_POINTS_PER_AXIS = 2001
_ROUNDING_ERROR = 1e-11
_GREATEST_CODE = 2**16 - 1
_DRAWINGS_COMPARED = 25
_MAX_DRAWING_DEVIATION = 2.0
"""In pixels."""

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True)
class PackedArray:
    """An array as short text: its little-endian bytes, compressed with zlib, in base 64.

    Attributes:
        range: if given, each number is a 16-bit code for a value from the first of these to the
            second, stored as the change from the code before. Otherwise it is a double.
    """

    shape: tuple[int, ...]
    data: str
    range: tuple[float, float] | None = None

    @classmethod
    def of(cls, array: Numbers, *, exact: bool = False) -> "PackedArray":
        if exact:
            return cls(array.shape, _compressed(array.astype("<f8")))
        low, high = float(array.min()), float(array.max())
        codes = np.rint((array.ravel() - low) / (high - low or 1) * _GREATEST_CODE)
        changes = np.diff(codes.astype(np.int64), prepend=0).astype("<u2")
        return cls(array.shape, _compressed(changes), (low, high))

    @cached_property
    def array(self) -> Numbers:
        """The numbers. Raises `InputError` if the data is damaged."""
        count = math.prod(self.shape)
        if min(self.shape, default=0) < 1 or count > MAX_PACKED_NUMBERS:
            raise InputError(f"no stored array has the shape {list(self.shape)}")
        number_type = np.dtype("<u2" if self.range else "<f8")
        size = count * number_type.itemsize
        stream = zlib.decompressobj()
        try:
            raw = stream.decompress(base64.b64decode(self.data, validate=True), size + 1)
        except (ValueError, binascii.Error, zlib.error) as error:
            raise InputError(f"a stored array is damaged ({error})") from None
        if len(raw) != size or not stream.eof:
            raise InputError(f"a stored array does not fill its shape {list(self.shape)}")
        numbers = np.frombuffer(raw, number_type)
        if self.range:
            low, high = self.range
            numbers = low + numbers.cumsum(dtype=np.uint16) * ((high - low) / _GREATEST_CODE)
        return numbers.reshape(self.shape)


@dataclass(frozen=True)
class Samples:
    """A function of the state and both actions, on a grid over the box.

    Attributes:
        values: by [output, robot action, human action, *grid]. An action that makes no difference
            has one entry.
        deviation: the greatest difference from the function that was found between grid points.
    """

    values: PackedArray
    deviation: float

    @classmethod
    def of(cls, function: Callable[[Numbers], Numbers], game: ContinuousGame) -> "Samples":
        """Sample a function from [axis, point] to [output, robot action, human action, point]."""
        box, probes = game.corners, game.probes
        expected = function(probes)
        noise = _ROUNDING_ERROR * np.abs(expected).max()
        robots, humans = (
            slice(None if np.ptp(expected, axis=axis).max() > noise else 1) for axis in (1, 2)
        )
        expected = expected[:, robots, humans]

        def is_curved(axis: int) -> bool:
            ends = [probes.copy(), probes.copy()]
            ends[0][axis], ends[1][axis] = box.low[axis], box.high[axis]
            low, high = (function(end)[:, robots, humans] for end in ends)
            fraction = box.locate(probes, float).fractions[axis]
            return bool(np.abs(low + fraction * (high - low) - expected).max() > noise)

        # Two points are exact along an axis where the function is straight.
        curved = [is_curved(axis) for axis in range(len(probes))]
        point_count = _NUMBERS_PER_FUNCTION / expected[..., 0].size / 2 ** curved.count(False)
        per_axis = int(np.clip(point_count ** (1 / (sum(curved) or 1)), 2, _MAX_POINTS_PER_AXIS))
        grid = Grid(box.low, box.high, tuple(per_axis if bends else 2 for bends in curved))
        blocks = np.array_split(grid.points, math.ceil(grid.size / probes.shape[1]), axis=1)
        values = np.concatenate([function(block)[:, robots, humans].copy() for block in blocks], -1)
        packed = PackedArray.of(
            values.reshape(*values.shape[:3], *grid.shape), exact=not any(curved)
        )

        robot, human, point = np.meshgrid(*map(np.arange, expected.shape[1:]), indexing="ij")
        found = cls(packed, 0.0).at(box, probes[:, point], robot, human)
        deviation = float(np.abs(found - expected).max())
        return cls(packed, float(f"{deviation:.2g}") if deviation > noise else 0.0)

    def at(
        self, box: Grid, points: Numbers, robot: Numbers | int = 0, human: Numbers | int = 0
    ) -> Numbers:
        """The function by [output, ...], at points by [axis, ...] with these actions' indices."""
        _, robot_count, human_count, *shape = self.values.shape
        grid = Grid(box.low, box.high, tuple(shape))
        corner, fractions = grid.locate(points, float)
        move = robot % robot_count * human_count + human % human_count
        cells = Cells(corner + move * grid.size, fractions)
        return np.array([grid.interpolate(output.ravel(), cells) for output in self.values.array])


@dataclass(frozen=True)
class ExactMove:
    """One move as the game's own code played it. The rewards are by type."""

    state: tuple[float, ...]
    human: str
    robot: str
    next: tuple[float, ...]
    reward: tuple[float, ...]
    final_reward: tuple[float, ...]


@dataclass(frozen=True)
class GameSamples:
    """All that a game's code decides.

    Attributes:
        change: what a move adds to the state, before clipping.
        reward, final_reward: by type. The first is a function of the state on arrival.
        distances: the baseline's, by [robot action][robot action].
        exact: the moves of each type's play with the rational human.
    """

    change: Samples
    final_reward: Samples
    distances: tuple[tuple[float, ...], ...]
    reward: Samples | None = None
    exact: tuple[ExactMove, ...] = ()

    @property
    def parts(self) -> dict[str, Samples]:
        parts = {"change": self.change, "reward": self.reward, "final_reward": self.final_reward}
        return {name: part for name, part in parts.items() if part}

    @classmethod
    def of(cls, game: ContinuousGame, moves: Iterable[tuple[State, str, str]]) -> "GameSamples":
        """Sample a game, keeping these (state, human action, robot action) exactly."""
        actions = len(game.robot_actions), len(game.human_actions)

        def change(points: Numbers) -> Numbers:
            states, human, robot = game.with_every_move(points, game.robot_actions)
            changes = game.unclipped_arrivals(states, human, robot) - states
            return np.asarray(changes.T.reshape(len(points), *actions, -1))

        def reward(points: Numbers) -> Numbers:
            rows = game.with_every_move(points, game.robot_actions)
            by_type = np.array([game.rewards(*rows, name) for name in game.types], float)
            return by_type.reshape(len(by_type), *actions, -1)

        exact = []
        for move in dict.fromkeys(moves):
            arrival, rewards = game.step(*move)
            exact.append(
                ExactMove(*move, arrival, tuple(rewards), tuple(game.final_reward_by_type(arrival)))
            )
        return cls(
            change=Samples.of(change, game),
            final_reward=Samples.of(lambda at: game.final_rewards_at(at)[:, None, None], game),
            reward=Samples.of(reward, game) if game.pays_each_step else None,
            distances=game.distances,
            exact=tuple(exact),
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class SampledGame(ContinuousGame):
    """A continuous game that interpolates its moves and rewards from `samples`.

    Attributes:
        drawings: those of the game's own `draw`, if it has one.
    """

    samples: GameSamples
    drawings: ListedDrawings | None = None

    @classmethod
    def of(cls, game: ContinuousGame, moves: Iterable[tuple[State, str, str]]) -> "SampledGame":
        """A substitute for `game` that is exact in these (state, human action, robot action)."""
        names = [field.name for field in dataclasses.fields(ContinuousGame) if field.init]
        fields = {name: getattr(game, name) for name in names}
        for name in ("human_moves", "robot_moves", "goals"):
            fields[name] = {key: tuple(map(float, move)) for key, move in fields[name].items()}
        drawings = list_drawings(game)
        if drawings and not drawings.states:
            drawings = None  # The game's fields give its plane.
        sampled = cls(**fields, samples=GameSamples.of(game, moves), drawings=drawings)
        sampled._warn_of_deviations(game)
        return sampled

    def _warn_of_deviations(self, original: ContinuousGame) -> None:
        deviations = [
            f"{part.deviation:g} in `{what}`"
            for what, part in self.samples.parts.items()
            if part.deviation
        ]
        if deviations:
            _LOGGER.warning(
                "a table holds samples of a continuous game, not its code; away from the rational "
                f"play they differ from it by up to {', '.join(deviations)}"
            )
        states = list(map(tuple, self.probes.T[:_DRAWINGS_COMPARED].tolist()))
        if self.drawings and drawing_deviation(self, original, states) > _MAX_DRAWING_DEVIATION:
            _LOGGER.warning(
                "a table interpolates a continuous game's drawings, and these come out visibly "
                "different; look at them in `opaque study preview`, or draw the same shapes in "
                "every state and move them in proportion to it"
            )

    def __post_init__(self) -> None:
        super().__post_init__()
        axes, types = len(self.box), len(self.types)
        for name, part in self.samples.parts.items():
            self._check_shape(name, part.values.array.shape, axes if name == "change" else types)
        actions = len(self.robot_actions)
        if list(map(len, self.samples.distances)) != [actions] * actions:
            raise InputError(f"samples.distances: expected {actions} lists of {actions}")
        for move in self.samples.exact:
            lengths = list(map(len, (move.state, move.next, move.reward, move.final_reward)))
            if lengths != [axes, axes, types, types]:
                raise InputError(f"samples.exact: {move} does not fit the axes and the types")
        if self.drawings and len(self.drawings.states) != drawing_grid(self).size:
            raise InputError(f"drawings.states: expected {drawing_grid(self).size} drawings")

    def draw(self, sketch: Sketch, state: State) -> Locate | None:
        if self.drawings is None:
            return super().draw(sketch, state)
        grid = drawing_grid(self)
        self.drawings.draw(sketch, grid.weights(state))
        pixels = [drawing.pixel for drawing in self.drawings.states if drawing.pixel]

        def locate(point: Sequence[float]) -> Point:
            weights = grid.weights([*point, *state[len(point) :]])
            x, y = np.dot(list(weights.values()), [pixels[index] for index in weights])
            return x, y

        return locate if len(pixels) == grid.size else None

    def next_states(self, states: Numbers, human: Numbers, robot: Numbers) -> Numbers:
        change = self.samples.change.at(self.corners, states.T, *self._indices(robot, human))
        return np.asarray(states + change.T)

    def rewards(
        self, arrivals: Numbers, human: Numbers, robot: Numbers, robot_type: str
    ) -> Numbers:
        if self.samples.reward is None:
            return np.zeros(len(arrivals))
        by_type = self.samples.reward.at(self.corners, arrivals.T, *self._indices(robot, human))
        return np.asarray(by_type[self.type_index(robot_type)])

    def final_rewards(self, states: Numbers, robot_type: str) -> Numbers:
        by_type = self.samples.final_reward.at(self.corners, states.T)
        return np.asarray(by_type[self.type_index(robot_type)])

    def distance(self, first: str, second: str) -> float:
        row, column = map(self.robot_actions.index, (first, second))
        return self.samples.distances[row][column]

    @property
    def pays_each_step(self) -> bool:
        return self.samples.reward is not None

    def step(self, state: State, human: str, robot: str) -> tuple[State, Sequence[float]]:
        move = self._exact_moves.get((state, human, robot))
        return (move.next, move.reward) if move else super().step(state, human, robot)

    def final_reward_by_type(self, state: State) -> Sequence[float]:
        return self._exact_final_rewards.get(state) or super().final_reward_by_type(state)

    @cached_property
    def _exact_moves(self) -> dict[tuple[State, str, str], ExactMove]:
        return {(move.state, move.human, move.robot): move for move in self.samples.exact}

    @cached_property
    def _exact_final_rewards(self) -> dict[State, Sequence[float]]:
        return {move.next: move.final_reward for move in self.samples.exact}

    def _indices(self, robot: Numbers, human: Numbers) -> list[Numbers]:
        """The index of the action in each row of vectors."""
        known = [self.robot_moves[name] for name in self.robot_actions], self.human_moves.values()
        return [
            (rows[:, None] == np.array(list(vectors))).all(axis=2).argmax(axis=1)
            for rows, vectors in zip((robot, human), known, strict=True)
        ]

    def _check_shape(self, name: str, shape: tuple[int, ...], outputs: int) -> None:
        fits = (
            len(shape) == 3 + len(self.box)
            and shape[0] == outputs
            and shape[1] in (1, len(self.robot_actions))
            and shape[2] in (1, len(self.human_actions))
            and min(shape[3:]) >= 2
        )
        if not fits:
            raise InputError(f"samples.{name}: the shape {list(shape)} does not fit the game")


def _compressed(array: Numbers) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()
