"""What it costs to hide the type, or to show it, move by move.

Each number is the most that a team with a Bayesian human can expect under one constraint, or None
where no policy meets it. None of them depends on an order, a name or a tie.
"""

import bisect
import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Bayesian, Human
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.methods import build_graph, constrained_backups, solve_from_start
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import round_reward

Curve: TypeAlias = tuple[float | None, ...]
"""A value for each number of moves, from 0 to the game's steps."""

_FIXED_EFFORT_PER_BACKUP = 100_000


class Curves:
    """The constrained optima of a game, and of every shorter game.

    A constraint on the first k of T moves leaves the last T - k free. So one backward pass, with
    that many free steps and then constrained ones, gives a point of the curve for every length.

    Args:
        policy: any policy from the game's own start. Its graph is reused if its human is Bayesian.

    Raises:
        TooLarge: if the game is too large to solve for a Bayesian human.
    """

    def __init__(self, policy: SolvedPolicy[StateGraph]) -> None:
        self._steps = policy.game.steps
        if policy.is_bayesian:
            self._backups = constrained_backups(policy.graph)
        else:
            self._backups = constrained_backups(build_graph(policy.game, Bayesian()))
            limits.CEILING.check(self._backups.effort)
        self._free_values = [self._backups.final_values]
        for steps_left in range(1, self._steps + 1):
            self._free_values.append(self._backups.best(steps_left, self._free_values[-1]))
        self._passes: dict[tuple[bool, int], dict[int, float | None]] = {}

    def ceiling(self, steps: int) -> float:
        """The optimum with no constraint, which no team can beat."""
        return round_reward(self._backups.at_start(self._free_values[steps]))

    def hidden_for(self, moves: int, steps: int) -> float | None:
        """The optimum if all types not yet ruled out take the same action for the first `moves`."""
        return self._constrained_pass(hides=True, free_steps=steps - moves)[steps]

    def shown_by(self, moves: int, steps: int) -> float | None:
        """The optimum if the human is certain of the type after `moves`, or at an earlier end."""
        return self._constrained_pass(hides=False, free_steps=steps - moves)[steps]

    def hidden_while_useful(self, steps: int) -> float:
        """The optimum if the types act apart only once no choice of the human's matters."""
        return self._hidden_while_useful[steps]

    def cost(self, value: float | None, steps: int) -> float:
        """How far a value is below the ceiling: 0 for a tie, and infinity for None."""
        return math.inf if value is None else self.difference(self.ceiling(steps), value, steps)

    def difference(self, value: float, other: float, steps: int) -> float:
        """`value - other`, or 0 if they differ only by rounding in a game of this length."""
        return reward_difference(value, other, float(self._backups.tolerance.noise) * steps)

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
                points[moves] = self._constrained_pass(hides, steps - moves)[steps]
            if self._are_equal(points[first], points[last]):
                points |= dict.fromkeys(range(first, last + 1), points[first])
            elif last - first > 1:
                middle = (first + last) // 2
                intervals += [(middle, last), (first, middle)]
        return tuple(points[moves] for moves in range(steps + 1))

    def constrain(self, policy: SolvedPolicy[StateGraph], timing: Timing) -> None:
        """Make this game's Bayesian `policy` meet `timing`, wherever play still can."""
        free_steps = self._steps - timing.moves
        values = self._values_after_constraint(timing.hides, free_steps)
        for steps_left in range(free_steps + 1, self._steps + 1):
            best, values = self._backups.choose(steps_left, values, pooled=timing.hides)
            policy.override(steps_left, best)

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

    def _are_equal(self, first: float | None, second: float | None) -> bool:
        if first is None or second is None:
            return first is second
        return self.difference(first, second, self._steps) == 0

    def _effort_of_point(self, hides: bool, moves: int) -> float:
        graph = self._backups.graph
        per_node = self._backups.effort / graph.situation_count
        if hides:
            per_node *= self._backups.pooled_effort_share
        nodes = sum(graph.node_count(self._steps - step) for step in range(moves))
        return nodes * per_node + moves * _FIXED_EFFORT_PER_BACKUP


def curves_of(policy: SolvedPolicy[StateGraph]) -> Curves | None:
    """The curves of a policy's game, or None past a size limit."""
    try:
        return Curves(policy)
    except TooLarge:
        return None


def solve_with_timing(game: Game, timing: Timing) -> SolvedPolicy[StateGraph]:
    """The best policy that meets `timing`, for a Bayesian human. It is only for `game.steps`.

    Raises:
        InputError: if no policy meets it, naming the nearest timing that can be met.
    """
    if timing.moves > game.steps:
        raise InputError(f"{timing} counts more moves than the game has; give 0 to {game.steps}")
    policy = solve_from_start(game.replace(human=Human()))
    curves = Curves(policy)
    if timing.hides:
        _check_can_hide(curves, timing, game.steps)
    else:
        _check_can_show(curves, timing, game.steps)
    curves.constrain(policy, timing)
    return policy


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
