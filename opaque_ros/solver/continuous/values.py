"""Backward induction on a grid, with the value between its points interpolated."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Cells, Grid, Numbers
from opaque_ros.games.human_models import Human
from opaque_ros.solver import limits
from opaque_ros.solver.continuous.backups import Branch, BranchBackup
from opaque_ros.solver.continuous.backward import BackwardSearch
from opaque_ros.solver.continuous.bellman import BeliefGraph, Bellman
from opaque_ros.solver.core.arrays import split_into_blocks
from opaque_ros.solver.core.backups import as_slice
from opaque_ros.solver.core.graph import StateSpace

MOVES_PER_BLOCK = 100_000
"""Work is done in blocks of this size, which stay in the CPU's cache."""

# The first grid is as fine as this effort allows, between these sizes.
_FIRST_EFFORT = 400_000_000
_MIN_POINTS = 49**2
_MAX_POINTS_PER_AXIS = {1: 1001, 2: 101, 3: 41, 4: 21}
_REFINEMENT = 4
"""How many times more points, and more search, each refinement has."""
_MAX_REFINED_EFFORT = 3_000_000_000
_MAX_GRID_MOVES = 5_000_000
_BACKWARD_MOVES = 200_000
"""At each step, for all sets of types together."""
_EFFORT_PER_CORNER = 1.5
_POINTS_PER_AXIS_OF_REACH = 5
_TYPICAL_SHARE_OF_MARGIN = 0.1
_SINGLE_PRECISION_ERROR = 1e-6


class Successors:
    """The joint moves from some points, ready to be valued.

    Args:
        actions: the robot actions to try, as ascending indices of the game's.
    """

    def __init__(
        self, game: ContinuousGame, grid: Grid, points: Numbers, actions: Sequence[int]
    ) -> None:
        self._game = game
        self._grid = grid
        self._row_of_action = {action: row for row, action in enumerate(actions)}
        names = [game.robot_actions[action] for action in actions]
        self._arrivals, self._rewards = game.moves_from(points, names)

    def arrivals(self, branch: Branch) -> Numbers:
        """The next states, by [axis, move], with the moves in the order of the branch's terms."""
        return self._arrivals[:, self._rows(branch)].reshape(len(self._arrivals), -1)

    def compact(self) -> "Successors":
        """Keep only what `terms` needs, in single precision."""
        self._cells = self._cells
        self._last_rewards = self._last_rewards.astype(np.float32)
        if self._rewards is not None:
            self._rewards = self._rewards.astype(np.float32)
        del self._arrivals
        return self

    @property
    def reward_range(self) -> tuple[float, float]:
        """The least and the greatest reward of these moves, whether or not they are the last."""
        arrays = [array for array in (self._rewards, self._last_rewards) if array is not None]
        return min(float(one.min()) for one in arrays), max(float(one.max()) for one in arrays)

    def immediate(self, branch: Branch) -> Numbers | None:
        """The part of a branch's terms that the move itself earns. None if it earns nothing."""
        if self._rewards is not None:
            return self._weighted(self._rewards, branch)
        return branch.bonus[:, None, None] if branch.bonus.any() else None

    def terms(
        self, backups: list[BranchBackup], next_values: Numbers | None
    ) -> Iterator[list[Numbers]]:
        """Each backup's terms, given `GridValues.at` one step later."""
        known: dict[tuple[tuple[int, ...], tuple[int, ...]], Numbers] = {}

        def term(branch: Branch) -> Numbers:
            if next_values is None:
                return self._weighted(self._last_rewards, branch)
            key = branch.actions, branch.next_beliefs
            if key not in known:
                known[key] = self._interpolate(next_values, branch)
            result = known[key] * branch.probability
            if (immediate := self.immediate(branch)) is not None:
                result += immediate.astype(result.dtype, copy=False)
            return result

        return ([term(branch) for branch in backup.branches] for backup in backups)

    @cached_property
    def _cells(self) -> Cells:
        return self._grid.locate(self._arrivals)

    @cached_property
    def _last_rewards(self) -> Numbers:
        final = self._game.final_rewards_at(self._arrivals)
        return final if self._rewards is None else final + self._rewards

    def _rows(self, branch: Branch) -> slice | list[int]:
        return as_slice([self._row_of_action[action] for action in branch.actions])

    def _interpolate(self, values: Numbers, branch: Branch) -> Numbers:
        rows = self._rows(branch)
        corner, fractions = self._cells.corner[rows], self._cells.fractions[:, rows]
        if len(set(branch.next_beliefs)) == 1:
            return self._grid.interpolate(values[branch.next_beliefs[0]], Cells(corner, fractions))
        offsets = np.multiply(branch.next_beliefs, self._grid.size)[:, None, None]
        return self._grid.interpolate(values.ravel(), Cells(corner + offsets, fractions))

    def _weighted(self, by_type: Numbers, branch: Branch) -> Numbers:
        rows = self._rows(branch)
        total: Numbers = branch.bonus.astype(by_type.dtype)[:, None, None]
        for index in sorted(branch.types):
            total = total + float(branch.shares[index]) * by_type[index, rows]
        return total


class GridSpace(StateSpace):
    """A continuous game's beliefs, and a grid over the states that play can reach.

    Args:
        refinements: how many times the first grid has been made finer.
        box: another box for the grid to cover.

    Attributes:
        policies: those solved on this grid so far, which `policy_on` keeps.
        scale: how many times more work than at first this grid may take.
        effort: that of one backward pass, as `Policy` counts it.

    Raises:
        TooLarge: if even the coarsest grid is past a size limit.
    """

    game: ContinuousGame

    def __init__(self, game: ContinuousGame, refinements: int = 0, box: Grid | None = None) -> None:
        self.belief_graph = BeliefGraph(game)
        super().__init__(game, self.belief_graph.observer)
        self.beliefs = self.belief_graph.beliefs
        self.policies: dict[object, Any] = {}
        self._backward_searches: dict[frozenset[int], BackwardSearch] = {}
        self._refinements = refinements
        self.scale: int = _REFINEMENT**refinements
        self.move_count = len(game.human_actions) * len(game.robot_actions)

        axes = len(game.box)
        effort_per_point = self._effort_per_point()
        affordable = min(_FIRST_EFFORT / effort_per_point, _MAX_GRID_MOVES / self.move_count)
        points = min(max(affordable, _MIN_POINTS), _MAX_POINTS_PER_AXIS[axes] ** axes) * self.scale
        # An odd count puts points on the middle of each axis.
        shape = (2 * math.floor((round(points ** (1 / axes), 6) - 1) / 2) + 1,) * axes
        size = math.prod(shape)
        self.effort = round(effort_per_point * size)
        self._situations = size * sum(map(self.belief_graph.count, range(1, game.steps + 1)))
        limits.GRID_MOVES.check(size * self.move_count * len(game.types))
        limits.GRID_VALUES.check(self._situations)
        limits.GRID_EFFORT.check(self.effort)
        box = box or _reachable_box(game)
        self.grid = Grid(box.low, box.high, shape)

    def refined(self) -> "GridSpace | None":
        """The same with a finer grid, or None if that would take too long."""
        can_afford = (
            self.effort * _REFINEMENT <= _MAX_REFINED_EFFORT
            and self.grid.size * self.move_count * _REFINEMENT <= _MAX_GRID_MOVES
        )
        return GridSpace(self.game, self._refinements + 1) if can_afford else None

    @cached_property
    def bayesian(self) -> "GridSpace":
        """The same game with a Bayesian human. Raises `TooLarge` past a size limit."""
        if self.belief_graph.is_bayesian:
            return self
        return GridSpace(self.game.replace(human=Human()))

    def backward(self, types: frozenset[int]) -> BackwardSearch:
        """The backward search for some types, which every policy on this grid shares."""
        if types not in self._backward_searches:
            moves = _BACKWARD_MOVES * self.scale / 2 ** len(self.game.types)
            self._backward_searches[types] = BackwardSearch(self.game, self.grid, types, moves)
        return self._backward_searches[types]

    @cached_property
    def blocks(self) -> list[Successors]:
        """The moves from every point of the grid."""
        blocks = split_into_blocks(self.grid.size, MOVES_PER_BLOCK // self.move_count)
        points, actions = self.grid.points, range(len(self.game.robot_actions))
        return [
            Successors(self.game, self.grid, points[:, block], actions).compact()
            for block in blocks
        ]

    @cached_property
    def situation_count(self) -> int:
        return self._situations

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        lows, highs = zip(*(block.reward_range for block in self.blocks), strict=True)
        return min(*lows, 0.0), max(*highs, 0.0)

    @cached_property
    def unseen_reward(self) -> float:
        """How much more a probe, such as a goal, pays at the end than any point of the grid."""
        probes = self.game.probes
        is_on_grid = ((self.grid.low <= probes.T) & (self.grid.high >= probes.T)).all(axis=1)
        seen, probed = (
            self.game.final_rewards_at(points).max(axis=1)
            for points in (self.grid.points, probes[:, is_on_grid])
        )
        return float((probed - seen).max())

    def _effort_per_point(self) -> float:
        game, beliefs = self.game, self.belief_graph
        effort_per_row = len(game.human_actions) * 2 ** len(game.box) * _EFFORT_PER_CORNER
        backups = sum(map(beliefs.count, range(1, game.steps + 1)))
        rows = sum(map(len, self.type_actions))
        if beliefs.is_bayesian:
            # Sets of types share their look-ups, but each further type doubles the ways to split.
            rows = rows * 2 ** len(beliefs.believed(0)) // 10 + 1
        return float(backups * rows * effort_per_row)


class GridValues:
    """Eq. 4 at every point of a grid, for each belief and number of steps left.

    Args:
        free: the values without `bellman`'s constraint, which serve once that is over.
    """

    def __init__(
        self, space: GridSpace, bellman: Bellman, free: "GridValues | None" = None
    ) -> None:
        self.space = space
        self.bellman = bellman
        self._free = free
        self._values: list[Numbers | None] = [None]
        self._margins = [0.0]

    def at(self, steps_left: int) -> Numbers | None:
        """By [belief, grid point]. None at the end, where the game itself gives the value."""
        while len(self._values) <= steps_left:
            self._extend()
        return self._values[steps_left]

    def margin(self, steps_left: int) -> float:
        """A generous bound on how far an interpolated value is from the true one.

        Interpolating is like adding independent noise to each move, so errors add in quadrature.
        """
        self.at(steps_left)
        return self._margins[steps_left]

    def typical_error(self, steps_left: int) -> float:
        """How far an interpolated value usually is from the true one."""
        return _TYPICAL_SHARE_OF_MARGIN * self.margin(steps_left)

    def _extend(self) -> None:
        steps_left = len(self._values)
        constraint = self.bellman.constraint
        if self._free and constraint and steps_left <= constraint.free_steps:
            self._values.append(self._free.at(steps_left))
            self._margins.append(self._free.margin(steps_left))
            return
        beliefs = range(self.bellman.belief_count(steps_left))
        backups = [self.bellman.backup(steps_left, belief) for belief in beliefs]
        values = back_up_grid(self.space, backups, self._values[-1])
        error = self.space.grid.interpolation_error(values)
        if steps_left == 1:
            error = max(error, self.space.unseen_reward)
        error += _SINGLE_PRECISION_ERROR * float(np.abs(values).max())
        self._values.append(values)
        self._margins.append(math.hypot(self._margins[-1], error))


def back_up_grid(
    space: GridSpace,
    backups: list[BranchBackup],
    next_values: Numbers | None,
    *,
    worst_human: bool = False,
) -> Numbers:
    """One step of Eq. 4 over the whole grid, by [backup, grid point]."""
    over_humans = np.min if worst_human else np.max
    blocks = [
        [
            over_humans(backup.by_human(terms), axis=0)
            for backup, terms in zip(backups, block.terms(backups, next_values), strict=True)
        ]
        for block in space.blocks
    ]
    return np.concatenate(blocks, axis=1)


def _reachable_box(game: ContinuousGame) -> Grid:
    """The part of the box that play can reach, as far as moves from a few points show."""
    low = high = np.array(game.start)
    shape = (_POINTS_PER_AXIS_OF_REACH,) * len(low)
    for _ in range(game.steps):
        points = Grid(tuple(low), tuple(high), shape).points
        reached = np.hstack([points, game.moves_from(points).arrivals.reshape(len(low), -1)])
        if (reached.min(axis=1) == low).all() and (reached.max(axis=1) == high).all():
            break
        low, high = reached.min(axis=1), reached.max(axis=1)
    # An axis along which nothing moves still needs a width.
    is_fixed = low == high
    low = np.where(is_fixed, game.corners.low, low)
    high = np.where(is_fixed, game.corners.high, high)
    return Grid(tuple(low.tolist()), tuple(high.tolist()), game.corners.shape)
