"""Plays from any state by looking one move ahead, on values that a policy table can store."""

import math
from dataclasses import dataclass

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Grid, Numbers
from opaque_ros.games.continuous.sampled import PackedArray
from opaque_ros.solver.continuous.bellman import BeliefGraph, Bellman, Constraint
from opaque_ros.solver.continuous.values import GridValues, Successors
from opaque_ros.solver.core.policy import Baseline
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.timing import Timing

TIE_TOLERANCE = 1e-11
"""Values tie within this fraction of the largest. States are rounded far more finely."""

# A table's grid is thinned until it has this many values, but is kept at least this fine.
_STORED_VALUES = 200_000
_MIN_STORED_POINTS = 49**2


@dataclass(frozen=True)
class StoredLayer:
    """Eq. 4 over the grid, after `step` moves and at one belief."""

    step: int
    belief: tuple[float, ...]
    values: PackedArray


@dataclass(frozen=True)
class StoredValues:
    """A policy's values on a grid from the corner `low` to `high`, and the solver's `error`."""

    error: float
    low: tuple[float, ...]
    high: tuple[float, ...]
    layers: tuple[StoredLayer, ...]

    @classmethod
    def of(cls, values: GridValues, error: float) -> "StoredValues":
        fine, steps = values.space.grid, values.space.game.steps
        by_step = {step: values.at(steps - step) for step in range(1, steps)}
        layer_count = sum(values.bellman.belief_count(steps - step) for step in by_step)
        points = max(_STORED_VALUES / (layer_count or 1), _MIN_STORED_POINTS)
        per_axis = round(points ** (1 / len(fine.shape))) | 1
        grid = Grid(fine.low, fine.high, tuple(min(count, per_axis) for count in fine.shape))
        cells = fine.locate(grid.points)
        layers = [
            StoredLayer(
                step,
                belief.probabilities,
                PackedArray.of(fine.interpolate(layer, cells).reshape(grid.shape)),
            )
            for step, by_belief in by_step.items()
            if by_belief is not None
            for belief, layer in zip(values.space.beliefs, by_belief, strict=False)
        ]
        return cls(error, grid.low, grid.high, tuple(layers))


class LookAhead:
    """Eq. 5 in any situation, with the next value interpolated from `stored`.

    Raises:
        InputError: if the values are damaged, or do not fit the game.
    """

    def __init__(self, bellman: Bellman, stored: StoredValues) -> None:
        self.stored = stored
        self._bellman = bellman
        self._game = game = bellman.game
        beliefs = bellman.beliefs.beliefs
        self._index = {belief.probabilities: index for index, belief in enumerate(beliefs)}

        shape = stored.layers[0].values.shape if stored.layers else game.corners.shape
        self._grid = Grid(stored.low, stored.high, shape)
        has_axes = len(stored.low) == len(stored.high) == len(shape) == len(game.box)
        if not (has_axes and min(shape) >= 2 and np.less(stored.low, stored.high).all()):
            raise InputError("values: the grid does not fit the game's axes")
        layers = {(layer.step, layer.belief): layer.values for layer in stored.layers}

        def layer_at(step: int, belief: tuple[float, ...]) -> Numbers:
            if (step, belief) not in layers or layers[step, belief].shape != shape:
                raise InputError(f"the table has no values for step {step}, belief {list(belief)}")
            return layers[step, belief].array.ravel()

        self._values: dict[int, Numbers] = {}
        for step in range(1, game.steps):
            needed = beliefs[: bellman.belief_count(game.steps - step)]
            self._values[step] = np.array([layer_at(step, one.probabilities) for one in needed])

    @classmethod
    def of_table(
        cls, game: ContinuousGame, transparent: bool, timing: Timing | None, stored: StoredValues
    ) -> "LookAhead":
        baseline = Baseline.of(game) if transparent else None
        constraint = Constraint.of(timing, game.steps) if timing else None
        return cls(Bellman(BeliefGraph(game), baseline, constraint), stored)

    def belief(self, situation: Situation) -> Belief | None:
        """The situation's exact belief, or None if the game has no such situation."""
        game, state = self._game, situation.state
        index = self._index.get(situation.belief, math.inf)
        is_point = isinstance(state, tuple) and len(state) == len(game.box)
        if not (is_point and 0 <= situation.step < game.steps):
            return None
        if index >= self._bellman.belief_count(game.steps - situation.step):
            return None
        return self._bellman.beliefs.beliefs[self._index[situation.belief]]

    def types_may_differ(self, situation: Situation) -> bool:
        """Whether the types that are not ruled out may be given different actions here."""
        steps_left = self._game.steps - situation.step
        return len(self._bellman.backup(steps_left, self._index[situation.belief]).branches) > 1

    def decide(self, situation: Situation) -> Decision:
        steps_left = self._game.steps - situation.step
        belief = self._index[situation.belief]
        backup = self._bellman.backup(steps_left, belief)
        point = np.array(situation.state, float)[:, None]
        successors = Successors(self._game, self._grid, point, backup.actions)
        (terms,) = successors.terms([backup], self._values.get(situation.step + 1))
        largest = max(float(np.abs(term).max()) for term in terms)
        return self._bellman.decide(steps_left, belief, terms, TIE_TOLERANCE * largest)
