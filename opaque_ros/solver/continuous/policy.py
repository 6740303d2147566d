"""A continuous game's policy: its plan, its error, and the verdicts that survive that error."""

import decimal
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opaque_ros.errors import TooLarge
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Grid, Numbers
from opaque_ros.games.game import Bonus
from opaque_ros.solver.continuous.bellman import Bellman, Constraint
from opaque_ros.solver.continuous.look_ahead import TIE_TOLERANCE, LookAhead, StoredValues
from opaque_ros.solver.continuous.planner import RationalPlan, RolloutPlanner
from opaque_ros.solver.continuous.search import Node
from opaque_ros.solver.continuous.values import GridSpace, GridValues
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, Answers, Baseline, PlayResults, Policy
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.verdicts import OptimalPolicies

_ALWAYS_HIDDEN = Constraint(hides=True, free_steps=0)
_ROUND_UP = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)


class ValueMap(NamedTuple):
    """Eq. 4 at the prior, over a grid of the whole box, after each number of moves from 0."""

    grid: Grid
    by_step: list[Numbers]


def policy_on(
    space: GridSpace, baseline: Baseline | None = None, constraint: Constraint | None = None
) -> "ContinuousPolicy":
    """The best policy with this bonus and constraint. Each is solved once for each grid."""
    if (baseline, constraint) not in space.policies:
        space.policies[baseline, constraint] = ContinuousPolicy(space, baseline, constraint)
    policy: ContinuousPolicy = space.policies[baseline, constraint]
    return policy


class ContinuousPolicy(Policy[GridSpace]):
    """Follows the plan along each type's rational play, and looks one move ahead elsewhere."""

    game: ContinuousGame

    def __init__(
        self, graph: GridSpace, baseline: Baseline | None, constraint: Constraint | None
    ) -> None:
        super().__init__(graph, baseline)
        self._baseline = baseline
        self.bellman = Bellman(graph.belief_graph, baseline, constraint)
        free = policy_on(graph, baseline).values if constraint else None
        self.values: GridValues = GridValues(graph, self.bellman, free)
        self.effort = graph.effort
        bonus = self.weight * max(1.0, float(np.max(self.game.distances))) if baseline else 0.0
        self.tie_tolerance = TIE_TOLERANCE * (max(map(abs, graph.reward_range)) + bonus)
        self._plans: dict[int, RationalPlan] = {}

    def refined(self) -> "ContinuousPolicy":
        is_accurate = self.plan(self.game.steps).value_error <= self.game.tolerance
        if is_accurate or not (finer := self.graph.refined()):
            return self
        return policy_on(finer, self._baseline, self.bellman.constraint).refined()

    @cached_property
    def look_ahead(self) -> LookAhead:
        return LookAhead(self.bellman, StoredValues.of(self.values, self.error(self.game.steps)))

    def value_map(self) -> ValueMap:
        game = self.game
        space = GridSpace(game, box=game.corners)
        values = policy_on(space, self._baseline, self.bellman.constraint).values
        layers = [values.at(steps_left) for steps_left in range(game.steps, -1, -1)]
        at_end = np.dot(game.prior, game.final_rewards_at(space.grid.points))
        return ValueMap(space.grid, [at_end if layer is None else layer[0] for layer in layers])

    def value(self, steps_left: int) -> Floats:
        return np.array([self.plan(steps_left).value])

    def error(self, steps: int) -> float:
        """How far the value, or the expected reward, may be below the exact solution's.

        Where the two differ, policies of nearly the same value can earn very different amounts.
        All that is known then is that none earns more than the ceiling.
        """
        plan = self.plan(steps)
        error = plan.value_error
        value_is_reward = self.is_bayesian and not self.bellman.has_bonus
        if not (plan.is_exact or value_is_reward):
            error = max(error, self._reward_bound(steps) - plan.expected_reward)
        return float(_ROUND_UP.create_decimal(error))

    def _reward_bound(self, steps: int) -> float:
        """A bound on what any policy earns with any human."""
        try:
            ceiling = policy_on(self.graph.bayesian).plan(steps)
        except TooLarge:
            return min(self.game.replace(steps=steps).reward_bounds[1], self.game.max_total_reward)
        return ceiling.value + ceiling.value_error

    def decisions(
        self, steps_left: int, state_indices: Sequence[int], beliefs: Sequence[Belief]
    ) -> list[Decision]:
        planned = self.plan(self.game.steps).decisions
        decisions = []
        for state_index, belief in zip(state_indices, beliefs, strict=True):
            state = self.game.tabulated.states[state_index]
            node = Node(steps_left, state, self.bellman.beliefs.index[belief])
            situation = Situation(self.game.steps - steps_left, state, belief.probabilities)
            decisions.append(planned.get(node) or self.look_ahead.decide(situation))
        return decisions

    def play(self, lengths: Sequence[int]) -> PlayResults:
        plans = [self.plan(steps) for steps in lengths]
        return PlayResults(
            expected_reward=np.array([[plan.expected_reward] for plan in plans]),
            bits_revealed=np.array([[plan.bits_revealed] for plan in plans]),
            rationally_opaque=np.array([[self._is_opaque(steps)] for steps in lengths], np.int8),
        )

    def plan(self, steps: int) -> RationalPlan:
        if steps not in self._plans:
            planner = RolloutPlanner(self.values, self.counted_types, self.tie_tolerance)
            self._plans[steps] = planner.plan(steps)
            self.effort += planner.effort
        return self._plans[steps]

    # Opacity. An answer that the error could overturn is undecided.

    def exposable(self, steps: int, opaque: Answers) -> Answers:
        always_hides = self.bellman.constraint == _ALWAYS_HIDDEN
        if always_hides or len(self.counted_types) == 1:
            return np.full_like(opaque, NO)
        return np.where(opaque == NO, YES, UNDECIDED).astype(np.int8)

    def depends_on_ties(self, steps: int, opaque: Answers) -> Answers:
        verdict = self._optimal_policies(steps)
        answer = UNDECIDED if verdict is None else verdict is OptimalPolicies.EITHER
        return np.full_like(opaque, answer)

    def _is_opaque(self, steps: int) -> int:
        plan = self.plan(steps)
        if not plan.is_exact and self._optimal_policies(steps) is None:
            return UNDECIDED
        return YES if len({beliefs[-1] for beliefs in plan.beliefs}) == 1 else NO

    def _optimal_policies(self, steps: int) -> OptimalPolicies | None:
        plan = self.plan(steps)
        if len(plan.final_beliefs) == 1 or len(set.union(*plan.final_beliefs)) == 1:
            return OptimalPolicies.OPAQUE
        if not set.intersection(*plan.final_beliefs):
            return OptimalPolicies.TRANSPARENT
        if not self.is_bayesian:
            return None
        if plan.is_exact:
            return OptimalPolicies.EITHER
        # Types that act alike earn no bonus for distance.
        baseline = None if self.bonus is Bonus.DISTANCE else self._baseline
        hidden = policy_on(self.graph, baseline, _ALWAYS_HIDDEN).plan(steps)
        error = max(plan.value_error, hidden.value_error)
        must_show = plan.value - hidden.value > error + self.tie_tolerance
        return OptimalPolicies.TRANSPARENT if must_show else None
