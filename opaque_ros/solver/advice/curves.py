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

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.constrained import constrained_backups
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import SolvedPolicy
from opaque_ros.solver.core.ties import lead
from opaque_ros.solver.methods import bayesian_graph, solve_from_start
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import round_reward

Curve: TypeAlias = tuple[float | None, ...]
"""A value for each number of moves, from 0 to the game's steps."""

_EFFORT_OF_A_BACKUP = 100_000
"""What numpy's calls cost, however few the nodes."""


class Curves:
    """The constrained optima of a game, and of every shorter one.

    A constraint on the first k of T moves leaves the last T - k free. So one backward pass, which
    takes that many free steps and then constrained ones, gives a point of the curve for every
    length.

    Args:
        solved: any policy from the game's own start. Its graph is used again if its human is
        Bayesian.

    Raises:
        TooLarge: if the game is too large to solve for a Bayesian human.
    """

    def __init__(self, solved: SolvedPolicy[StateGraph]) -> None:
        self._steps = solved.game.steps
        self._backups = backups = constrained_backups(
            solved.graph if solved.is_bayesian else bayesian_graph(solved.game)
        )
        if not solved.is_bayesian:
            limits.CEILING.check(backups.effort)
        self._free = [backups.final]
        for left in range(1, self._steps + 1):
            self._free.append(backups.best(left, self._free[-1]))
        self._passes: dict[tuple[bool, int], dict[int, float | None]] = {}

    def ceiling(self, steps: int) -> float:
        """The optimum with no constraint, which no team can beat."""
        return round_reward(self._backups.at_start(self._free[steps]))

    def hidden_for(self, moves: int, steps: int) -> float | None:
        """In each of the first `moves`, all types that the human has not ruled out take the same
        action.
        """
        return self._pass(True, steps - moves)[steps]

    def shown_by(self, moves: int, steps: int) -> float | None:
        """After so many `moves`, or at an earlier end, the human is certain of the type."""
        return self._pass(False, steps - moves)[steps]

    def hidden_while_useful(self, steps: int) -> float:
        """The types act apart only where no later choice of the human's matters, as on the last
        move.
        """
        return self._hidden_while_useful[steps]

    def cost(self, value: float | None, steps: int) -> float:
        """How far a value is below the ceiling: 0 for a tie, and infinity for a constraint that
        cannot be met.
        """
        return math.inf if value is None else self.lead(self.ceiling(steps), value, steps)

    def lead(self, value: float, other: float, steps: int) -> float:
        """How far one value is above another, or 0 if they differ only by rounding."""
        return lead(value, other, float(self._backups.tolerance.noise) * steps)

    def longest_hiding(self, steps: int, is_enough: Callable[[float | None], bool]) -> int:
        """The most moves for which `hidden_for` still `is_enough`, as it is for 0."""
        if is_enough(self.hidden_for(steps, steps)):
            return steps
        return bisect.bisect(
            range(1, steps), False, key=lambda moves: not is_enough(self.hidden_for(moves, steps))
        )

    def whole(self, *, hides: bool) -> Curve | None:
        """The `hidden_for` or the `shown_by` curve of the whole game, or None past a size limit.

        Each is monotone, so it is flat between two points that tie, and only the rest is solved.
        """
        steps, graph = self._steps, self._backups.graph
        effort_of_a_node = (
            self._backups.effort / graph.situations * (self._backups.pooling_share if hides else 1)
        )
        points: dict[int, float | None] = {}
        effort, spans = 0.0, [(0, steps)]
        while spans:
            first, last = spans.pop()
            for moves in {first, last} - points.keys():
                nodes = sum(graph.size(steps - step) for step in range(moves))
                effort += nodes * effort_of_a_node + moves * _EFFORT_OF_A_BACKUP
                if effort > limits.CURVE.most:
                    return None
                points[moves] = self._pass(hides, steps - moves)[steps]
            if self._tie(points[first], points[last]):
                points |= dict.fromkeys(range(first, last + 1), points[first])
            elif last - first > 1:
                middle = (first + last) // 2
                spans += [(middle, last), (first, middle)]
        return tuple(points[moves] for moves in range(steps + 1))

    def constrain(self, policy: SolvedPolicy[StateGraph], timing: Timing) -> None:
        """Make the Bayesian `policy` that these curves are of meet `timing`, wherever play can
        still meet it.
        """
        free = self._steps - timing.moves
        later = self._free[free] if timing.hides else self._backups.if_certain(self._free[free])
        for left in range(free + 1, self._steps + 1):
            best, later = self._backups.choose(left, later, pooled=timing.hides)
            policy.overrule(left, best)
        policy.timing = timing

    def _tie(self, one: float | None, other: float | None) -> bool:
        return (
            one is other if one is None or other is None else not self.lead(one, other, self._steps)
        )

    def _pass(self, hides: bool, free: int) -> dict[int, float | None]:
        """By length, the optimum where the constraint covers all but the last `free` moves."""
        if (hides, free) not in self._passes:
            backups = self._backups
            values = self._free[free] if hides else backups.if_certain(self._free[free])
            found = self._passes[hides, free] = {free: self._at_start(values)}
            for left in range(free + 1, self._steps + 1):
                values = (
                    backups.pooled(left, values)
                    if hides
                    else backups.best(left, values, must_end_certain=True)
                )
                found[left] = self._at_start(values)
        return self._passes[hides, free]

    @cached_property
    def _hidden_while_useful(self) -> list[float]:
        """By length.

        Once the types have acted apart, the team gets what it would with the worst human.
        """
        backups = self._backups
        hidden = parted = backups.final
        found = [round_reward(backups.at_start(hidden))]
        for left in range(1, self._steps + 1):
            hidden = np.maximum(backups.pooled(left, hidden), backups.best(left, parted))
            parted = backups.with_worst_human(left, parted)
            found.append(round_reward(backups.at_start(hidden)))
        return found

    def _at_start(self, values: Floats) -> float | None:
        value = self._backups.at_start(values)
        return round_reward(value) if math.isfinite(value) else None


def curves_of(solved: SolvedPolicy[StateGraph]) -> Curves | None:
    """The curves of a policy's game, or None past a size limit."""
    try:
        return Curves(solved)
    except limits.TooLarge:
        return None


def timed_policy(game: Game, timing: Timing) -> SolvedPolicy[StateGraph]:
    """The best policy that meets `timing`, for a Bayesian human in place of the game's own.

    Raises:
        InputError: if no policy does, naming the nearest timing that can be met.
    """
    steps = game.steps
    if timing.moves > steps:
        raise InputError(f"{timing} counts more moves than the game has; give 0 to {steps}")
    policy = solve_from_start(game.replace(human=Human()), False)
    curves = Curves(policy)
    if timing.hides and curves.hidden_for(timing.moves, steps) is None:
        most = curves.longest_hiding(steps, lambda value: value is not None)
        raise InputError(
            f"no policy is {timing}: the types must act apart by move {most + 1}; give at most "
            f"{most}"
        )
    if not timing.hides and curves.shown_by(timing.moves, steps) is None:
        least = bisect.bisect(
            range(steps + 1), False, key=lambda moves: curves.shown_by(moves, steps) is not None
        )
        remedy = (
            f"give at least {least}"
            if least <= steps
            else "nor can it be by any later move of this game"
        )
        raise InputError(
            f"no policy is {timing}: the human cannot always be certain of the type by then; "
            f"{remedy}"
        )
    curves.constrain(policy, timing)
    return policy
