"""What it costs to hide the type, or to show it, move by move.

Each number is the most that a team with a Bayesian human can expect under one constraint, or None
where no policy meets it. None of them depends on an order, a name or a tie.
"""

import bisect
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Bayesian, Human
from opaque_ros.solver import limits
from opaque_ros.solver.continuous.bellman import Constraint
from opaque_ros.solver.continuous.policy import ContinuousPolicy, policy_on
from opaque_ros.solver.continuous.values import back_up_grid
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.policy import AnyPolicy, SolvedPolicy
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.methods import build_graph, constrained_backups, solve_from_start
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import round_reward

Curve: TypeAlias = tuple[float | None, ...]
"""A value for each number of moves, from 0 to the game's steps."""

_FIXED_EFFORT_PER_BACKUP = 100_000
_FLAT_SHARE_OF_TOLERANCE = 0.25
"""Approximate points that are this close count as equal."""


class Uncertain(Exception):
    """An approximate solver's error could overturn the answer about a `value`."""

    def __init__(self, value: float | None) -> None:
        super().__init__(value)
        self.value = value


class ApproximateReward(float):
    """A reward that is approximate. It, or its cost, may be wrong by up to `error`."""

    error: float

    def __new__(cls, value: float, error: float = 0.0) -> "ApproximateReward":
        estimate = super().__new__(cls, round_reward(value))
        estimate.error = error
        return estimate


def error_of(value: float | None) -> float:
    """A point's error, which is 0 unless it is an `ApproximateReward`."""
    return value.error if isinstance(value, ApproximateReward) else 0.0


class Curves(ABC):
    """The constrained optima of a game, and of every shorter game.

    Args:
        steps: the length of the whole game.
        noise: the rounding error that each step adds to a reward.
    """

    def __init__(self, steps: int, noise: float) -> None:
        self._steps = steps
        self._noise = noise

    @abstractmethod
    def ceiling(self, steps: int) -> float:
        """The optimum with no constraint, which no team can beat."""

    def hidden_for(self, moves: int, steps: int) -> float | None:
        """The optimum if all types not yet ruled out take the same action for the first `moves`."""
        return self._point(True, moves, steps)

    def shown_by(self, moves: int, steps: int) -> float | None:
        """The optimum if the human is certain of the type after `moves`, or at an earlier end."""
        return self._point(False, moves, steps)

    @abstractmethod
    def hidden_while_useful(self, steps: int) -> float:
        """The optimum if the types act apart only once no choice of the human's matters."""

    def is_free(self, value: float | None, steps: int) -> bool:
        """Whether a value is the ceiling. Raises `Uncertain` if its error leaves that open."""
        cost = self.cost(value, steps)
        if error_of(value) and cost <= error_of(value):
            raise Uncertain(value)
        return cost == 0

    def cost(self, value: float | None, steps: int) -> float:
        """How far a value is below the ceiling: 0 for a tie, and infinity for None."""
        return math.inf if value is None else self.difference(self.ceiling(steps), value, steps)

    def difference(self, value: float, other: float, steps: int) -> float:
        """`value - other`, or 0 if they differ only by rounding in a game of this length."""
        return reward_difference(value, other, self._noise * steps)

    def longest_hiding(self, steps: int, is_acceptable: Callable[[float | None], bool]) -> int:
        """The most moves for which `hidden_for` is acceptable. It must be for 0 moves."""
        if is_acceptable(self.hidden_for(steps, steps)):
            return steps

        def is_too_long(moves: int) -> bool:
            return not is_acceptable(self.hidden_for(moves, steps))

        return bisect.bisect(range(1, steps), False, key=is_too_long)

    def whole_curve(self, *, hides: bool) -> Curve | None:
        """All of `hidden_for`, or else of `shown_by`. None past a size limit.

        Each curve is monotone, so it is flat between two equal points, and those are not solved.
        """
        steps = self._steps
        points: dict[int, float | None] = {}
        effort = 0.0
        intervals = [(0, steps)]
        while intervals:
            first, last = intervals.pop()
            for moves in {first, last} - points.keys():
                effort += self._effort_of_point(hides, moves)
                if effort > limits.CURVE.maximum:
                    return None
                points[moves] = self._point(hides, moves, steps)
            if self._are_equal(points[first], points[last]):
                more_constrained = points[last if hides else first]
                points |= dict.fromkeys(range(first + 1, last), more_constrained)
            elif last - first > 1:
                middle = self._split(first, last, is_first_possible=points[first] is not None)
                intervals += [(middle, last), (first, middle)]
        return tuple(points[moves] for moves in range(steps + 1))

    @abstractmethod
    def constrain(self, timing: Timing) -> AnyPolicy:
        """The Bayesian policy that these came from, made to meet `timing` wherever it still can."""

    @abstractmethod
    def _point(self, hides: bool, moves: int, steps: int) -> float | None:
        """A point of `hidden_for`, or else of `shown_by`."""

    @abstractmethod
    def _effort_of_point(self, hides: bool, moves: int) -> float:
        """What a point of the whole game's curve costs, as `Policy` counts it."""

    def _split(self, first: int, last: int, *, is_first_possible: bool) -> int:
        """Which point to solve next, between two that differ."""
        return (first + last) // 2

    def _are_equal(self, first: float | None, second: float | None) -> bool:
        if first is None or second is None:
            return first is second
        return self.difference(first, second, self._steps) == 0


class ExactCurves(Curves):
    """For a game whose states can be listed.

    A constraint on the first k of T moves leaves the last T - k free. So one backward pass, with
    that many free steps and then constrained ones, gives a point of the curve for every length.

    Args:
        policy: any policy from the game's own start. Its graph is reused if its human is Bayesian.

    Raises:
        TooLarge: if the game is too large to solve for a Bayesian human.
    """

    def __init__(self, policy: AnyPolicy) -> None:
        self._policy = policy
        if policy.is_bayesian:
            self._backups = constrained_backups(policy.graph)
        else:
            self._backups = constrained_backups(build_graph(policy.game, Bayesian()))
            limits.CEILING.check(self._backups.effort)
        super().__init__(policy.game.steps, float(self._backups.tolerance.noise))
        self._free_values = [self._backups.final_values]
        for steps_left in range(1, self._steps + 1):
            self._free_values.append(self._backups.best(steps_left, self._free_values[-1]))
        self._passes: dict[tuple[bool, int], dict[int, float | None]] = {}

    def ceiling(self, steps: int) -> float:
        return round_reward(self._backups.at_start(self._free_values[steps]))

    def hidden_while_useful(self, steps: int) -> float:
        return self._hidden_while_useful[steps]

    def constrain(self, timing: Timing) -> AnyPolicy:
        policy = self._policy
        assert isinstance(policy, SolvedPolicy)
        free_steps = self._steps - timing.moves
        values = self._values_after_constraint(timing.hides, free_steps)
        for steps_left in range(free_steps + 1, self._steps + 1):
            best, values = self._backups.choose(steps_left, values, pooled=timing.hides)
            policy.override(steps_left, best)
        return policy

    def _point(self, hides: bool, moves: int, steps: int) -> float | None:
        return self._constrained_pass(hides, steps - moves)[steps]

    def _constrained_pass(self, hides: bool, free_steps: int) -> dict[int, float | None]:
        """By length, the optimum when the constraint covers all but the last `free_steps`."""
        if (hides, free_steps) not in self._passes:
            values = self._values_after_constraint(hides, free_steps)
            by_length = {free_steps: self._start_value(values)}
            for steps_left in range(free_steps + 1, self._steps + 1):
                if hides:
                    values = self._backups.pooled(steps_left, values)
                else:
                    values = self._backups.best(steps_left, values, must_end_certain=True)
                by_length[steps_left] = self._start_value(values)
            self._passes[hides, free_steps] = by_length
        return self._passes[hides, free_steps]

    def _values_after_constraint(self, hides: bool, free_steps: int) -> Floats:
        values = self._free_values[free_steps]
        return values if hides else self._backups.only_if_certain(values)

    @cached_property
    def _hidden_while_useful(self) -> list[float]:
        """By length. After the types split, the team gets what it would with the worst human."""
        backups = self._backups
        while_pooled = once_split = backups.final_values
        by_length = [round_reward(backups.at_start(while_pooled))]
        for steps_left in range(1, self._steps + 1):
            keep_pooling = backups.pooled(steps_left, while_pooled)
            split_now = backups.best(steps_left, once_split)
            while_pooled = np.maximum(keep_pooling, split_now)
            once_split = backups.with_worst_human(steps_left, once_split)
            by_length.append(round_reward(backups.at_start(while_pooled)))
        return by_length

    def _start_value(self, values: Floats) -> float | None:
        value = self._backups.at_start(values)
        return round_reward(value) if math.isfinite(value) else None

    def _effort_of_point(self, hides: bool, moves: int) -> float:
        graph = self._backups.graph
        per_node = self._backups.effort / graph.situation_count
        if hides:
            per_node *= self._backups.pooled_effort_share
        nodes = sum(graph.node_count(self._steps - step) for step in range(moves))
        return nodes * per_node + moves * _FIXED_EFFORT_PER_BACKUP


class ApproximateCurves(Curves):
    """For a continuous game. Each point is earned by some policy, and has an error.

    Args:
        policy: the Eq. 4 policy for a Bayesian human.
    """

    def __init__(self, policy: ContinuousPolicy) -> None:
        super().__init__(policy.game.steps, policy.tie_tolerance)
        self._policy = policy
        self._flat = policy.game.tolerance * _FLAT_SHARE_OF_TOLERANCE

    def ceiling(self, steps: int) -> float:
        return ApproximateReward(self._policy.plan(steps).value, self._policy.error(steps))

    def hidden_while_useful(self, steps: int) -> float:
        """Without acting apart on the last move alone, which is a point of `hidden_for`."""
        error = 2 * self._policy.values.typical_error(steps) + self._policy.error(steps)
        return ApproximateReward(min(self._hidden_while_useful[steps], self.ceiling(steps)), error)

    def whole_curve(self, *, hides: bool) -> Curve | None:
        """A policy that meets a constraint meets any looser one, so the curve is made monotone."""
        curve = super().whole_curve(hides=hides)
        if curve is None:
            return None
        loosening = slice(None, None, -1 if hides else 1)
        values = [-math.inf if value is None else value for value in curve[loosening]]
        best = list(itertools.accumulate(values, max))[loosening]
        # Each point keeps its own error, since a tighter one's says nothing of how high it may be.
        ceiling_error = self._policy.error(self._steps)
        return tuple(
            None if point is None else ApproximateReward(value, max(error_of(point), ceiling_error))
            for point, value in zip(curve, best, strict=True)
        )

    def constrain(self, timing: Timing) -> AnyPolicy:
        return policy_on(self._policy.graph, None, Constraint.of(timing, self._steps))

    def _point(self, hides: bool, moves: int, steps: int) -> float | None:
        policy = self._constrained(hides, moves, steps)
        if not policy.bellman.is_possible(steps):
            return None
        ceiling = self.ceiling(steps)
        if not moves or len(policy.counted_types) == 1:
            return ApproximateReward(ceiling)
        if self._is_met_already(hides, moves, steps):
            return ApproximateReward(ceiling, self._policy.error(steps))
        error = max(policy.error(steps), error_of(ceiling))
        return ApproximateReward(min(policy.plan(steps).value, ceiling), error)

    def _constrained(self, hides: bool, moves: int, steps: int) -> ContinuousPolicy:
        return policy_on(self._policy.graph, None, Constraint(hides, steps - moves))

    def _is_met_already(self, hides: bool, moves: int, steps: int) -> bool:
        """Whether the best play meets the constraint anyway."""
        reached = {beliefs[moves] for beliefs in self._policy.plan(steps).beliefs}
        return len(reached) == (1 if hides else len(self._policy.counted_types))

    def _are_equal(self, first: float | None, second: float | None) -> bool:
        if first is None or second is None:
            return first is second
        noise = min(max(error_of(first), error_of(second)), self._flat)
        return abs(self.difference(first, second, self._steps)) <= noise

    def _split(self, first: int, last: int, *, is_first_possible: bool) -> int:
        """An impossible point needs no search, so the first possible one is found by stepping."""
        return (first + last) // 2 if is_first_possible else first + 1

    def _effort_of_point(self, hides: bool, moves: int) -> float:
        if self._is_met_already(hides, moves, self._steps):
            return 0
        space = self._policy.graph
        sets = len(space.beliefs) if hides else 1
        # A refined grid was asked for, so its curves are allowed as many points as the first's.
        return space.effort / space.scale * moves / self._steps / sets

    @cached_property
    def _hidden_while_useful(self) -> list[float]:
        """By length, on the grid alone. After the types split, the human does their worst."""
        space, bellman = self._policy.graph, self._policy.bellman
        hiding = self._constrained(True, self._steps, self._steps).bellman.backup(1, 0)
        backups = [bellman.backup(1, belief) for belief in range(len(space.beliefs))]
        start = space.grid.locate(np.array(space.game.start)[:, None])
        once_split = None
        while_pooled = back_up_grid(space, [hiding], None)
        by_length = [-math.inf, -math.inf]
        for _ in range(1, self._steps):
            once_split = back_up_grid(space, backups, once_split, worst_human=True)
            keep_pooling = back_up_grid(space, [hiding], while_pooled)
            while_pooled = np.maximum(keep_pooling, back_up_grid(space, backups[:1], once_split))
            by_length.append(float(space.grid.interpolate(while_pooled[0], start)[0]))
        return by_length


def curves_of(policy: AnyPolicy) -> Curves | None:
    """The curves of a policy's game, or None past a size limit."""
    try:
        return _curves(policy)
    except TooLarge:
        return None


def solve_with_timing(game: Game, timing: Timing) -> AnyPolicy:
    """The best policy that meets `timing`, for a Bayesian human. It is only for `game.steps`.

    Raises:
        InputError: if no policy meets it, naming the nearest timing that can be met.
    """
    if timing.moves > game.steps:
        raise InputError(f"{timing} counts more moves than the game has; give 0 to {game.steps}")
    policy = solve_from_start(game.replace(human=Human()))
    curves = _curves(policy)
    if timing.hides:
        _check_can_hide(curves, timing, game.steps)
    else:
        _check_can_show(curves, timing, game.steps)
    return curves.constrain(timing)


def _curves(policy: AnyPolicy) -> Curves:
    if not isinstance(policy, ContinuousPolicy):
        return ExactCurves(policy)
    return ApproximateCurves(policy_on(policy.graph.bayesian))


def _check_can_hide(curves: Curves, timing: Timing, steps: int) -> None:
    if curves.hidden_for(timing.moves, steps) is None:
        longest = curves.longest_hiding(steps, lambda value: value is not None)
        raise InputError(
            f"no policy is {timing}: the types must act apart by move {longest + 1}; "
            f"give at most {longest}"
        )


def _check_can_show(curves: Curves, timing: Timing, steps: int) -> None:
    def is_possible(moves: int) -> bool:
        return curves.shown_by(moves, steps) is not None

    if is_possible(timing.moves):
        return
    earliest = bisect.bisect(range(steps + 1), False, key=is_possible)
    remedy = f"give at least {earliest}"
    if earliest > steps:
        remedy = "nor can it be by any later move of this game"
    raise InputError(
        f"no policy is {timing}: the human cannot always be certain of the type by then; {remedy}"
    )
