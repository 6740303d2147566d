"""A continuous game's policy: the play that the search finds, and how good it is."""

import decimal
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.games.beliefs import Belief
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Grid, Numbers
from opaque_ros.games.game import Bonus
from opaque_ros.games.states import State
from opaque_ros.solver.continuous.bellman import Bellman, Constraint
from opaque_ros.solver.continuous.look_ahead import TIE_TOLERANCE, LookAhead, StoredValues
from opaque_ros.solver.continuous.search import Search
from opaque_ros.solver.continuous.values import GridSpace, GridValues
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, Answers, Baseline, PlayResults, Policy
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.verdicts import OptimalPolicies, entropy

# How many moves a search may weigh. One that is nearly complete is repeated with more.
_SEARCH_MOVES = 300_000
_WIDE_SEARCH_MOVES_PER_STEP = 1_500_000
_MAX_STEPS_CUT = 3
_MAX_MOVES_NEEDED = 20_000_000
_MIN_WIDTH = 32
_ENDGAME_PLAYS = 10_000_000
"""The last moves are searched again, from where a type has this many ways to play them."""
_EFFORT_PER_SEARCHED_MOVE = 150
_EFFORT_PER_SEARCHED_STEP = 3_000_000

_SAFETY_FACTOR = 2.0
"""The error is at least this many times the gap between the grid's estimate and the real value."""
_ALWAYS_HIDDEN = Constraint(hides=True, free_steps=0)
_ROUND_UP = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)

_Situation: TypeAlias = tuple[int, State, int]
"""The steps left, the state, and the index of the belief."""


@dataclass(frozen=True)
class Play:
    """Each type's play with the rational human, in a game of one length.

    Attributes:
        value: Eq. 4, with any bonus.
        error: how much greater the optimum of that may be.
        is_exact: whether the search was complete, so that even ties fall as they should.
        beliefs: for each type that counts, the index of the belief before and after every move.
        final_beliefs: for each of them, all that some optimal policy may end at.
    """

    value: float
    expected_reward: float
    error: float
    is_exact: bool
    bits_revealed: float
    beliefs: list[list[int]]
    final_beliefs: list[set[int]]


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
    """Follows the search along each type's rational play, and looks one move ahead elsewhere."""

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
        self._plays: dict[int, Play] = {}
        self._plan: dict[_Situation, Decision] = {}

    def refined(self) -> "ContinuousPolicy":
        finer = self.graph.refined() if self.error(self.game.steps) > self.game.tolerance else None
        return (
            policy_on(finer, self._baseline, self.bellman.constraint).refined() if finer else self
        )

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
        return np.array([self.played(steps_left).value])

    def error(self, steps: int) -> float:
        return self.played(steps).error

    def decisions(
        self, steps_left: int, state_indices: Sequence[int], beliefs: Sequence[Belief]
    ) -> list[Decision]:
        self.played(self.game.steps)
        decisions = []
        for state_index, belief in zip(state_indices, beliefs, strict=True):
            state = self.game.tabulated.states[state_index]
            planned = self._plan.get((steps_left, state, self.bellman.beliefs.index[belief]))
            situation = Situation(self.game.steps - steps_left, state, belief.probabilities)
            decisions.append(planned or self.look_ahead.decide(situation))
        return decisions

    def play(self, lengths: Sequence[int]) -> PlayResults:
        plays = [self.played(steps) for steps in lengths]
        return PlayResults(
            expected_reward=np.array([[play.expected_reward] for play in plays]),
            bits_revealed=np.array([[play.bits_revealed] for play in plays]),
            rationally_opaque=np.array([[self._is_opaque(steps)] for steps in lengths], np.int8),
        )

    def played(self, steps: int) -> Play:
        if steps not in self._plays:
            self._plays[steps] = self._search_and_play(steps)
        return self._plays[steps]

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
        play = self.played(steps)
        if not play.is_exact and self._optimal_policies(steps) is None:
            return UNDECIDED
        return YES if len({beliefs[-1] for beliefs in play.beliefs}) == 1 else NO

    def _optimal_policies(self, steps: int) -> OptimalPolicies | None:
        play = self.played(steps)
        if len(play.final_beliefs) == 1 or len(set.union(*play.final_beliefs)) == 1:
            return OptimalPolicies.OPAQUE
        if not set.intersection(*play.final_beliefs):
            return OptimalPolicies.TRANSPARENT
        if not self.is_bayesian:
            return None
        if play.is_exact:
            return OptimalPolicies.EITHER
        # Types that act alike earn no bonus for distance.
        baseline = None if self.bonus is Bonus.DISTANCE else self._baseline
        hidden = policy_on(self.graph, baseline, _ALWAYS_HIDDEN).played(steps)
        must_show = play.value - hidden.value > max(play.error, hidden.error) + self.tie_tolerance
        return OptimalPolicies.TRANSPARENT if must_show else None

    # Searching.

    def _search_and_play(self, steps: int) -> Play:
        game = self.game
        search = self._widened_search((steps, game.start, 0), _SEARCH_MOVES * self.graph.scale)
        is_exact = self._is_complete(search)

        expected_reward = expected_bonus = 0.0
        beliefs_by_type = []
        probability_of_actions: dict[tuple[str, ...], float] = defaultdict(float)
        for index in self.counted_types:
            moves, beliefs, bonus = self._roll_out(search, steps, index)
            expected_reward += game.prior[index] * game.total_reward(moves, game.types[index])
            expected_bonus += game.prior[index] * bonus
            probability_of_actions[tuple(robot for _, _, robot in moves)] += game.prior[index]
            beliefs_by_type.append(beliefs)

        # Only with a Bayesian human is Eq. 4 the mean of what the types earn.
        value = expected_reward + expected_bonus if self.is_bayesian else search.value
        return Play(
            value=value,
            expected_reward=expected_reward,
            error=0.0 if is_exact else self._error(search, steps, value),
            is_exact=is_exact,
            bits_revealed=entropy(list(probability_of_actions.values())),
            beliefs=beliefs_by_type,
            final_beliefs=[
                search.final_beliefs(one, self.tie_tolerance) for one in self.counted_types
            ],
        )

    def _error(self, search: Search, steps: int, value: float) -> float:
        """The least of the search's own bound, the game's, and an estimate from the grid."""
        bounds = [
            max(search.upper - value, 0.0 if self.is_bayesian else value - search.lower),
            self.values.typical_error(steps - 1) + _SAFETY_FACTOR * abs(search.estimate - value),
        ]
        if self.bonus is None and self.is_bayesian:
            bounds.append(self.game.most_reward - value)
        return float(_ROUND_UP.create_decimal(max(min(bounds), 0.0)))

    def _widened_search(self, situation: _Situation, moves: int) -> Search:
        """A search of about this many moves, or a wider one if that could make it complete."""
        search = self._search(situation, moves)
        is_nearly_complete = (
            0 < search.steps_cut <= _MAX_STEPS_CUT
            and search.width_needed * self.graph.move_count <= _MAX_MOVES_NEEDED
        )
        if is_nearly_complete and not self._is_complete(search):
            return self._search(situation, _WIDE_SEARCH_MOVES_PER_STEP * situation[0])
        return search

    def _search(self, situation: _Situation, moves: int) -> Search:
        steps, _, belief = situation
        most_actions = max(len(self.bellman.backup(left, belief).actions) for left in (steps, 1))
        move_count = most_actions * len(self.game.human_actions)
        width = max(moves // (steps * move_count), _MIN_WIDTH)
        search = Search(self.values, *situation, width)
        self.effort += search.node_count * move_count * _EFFORT_PER_SEARCHED_MOVE
        self.effort += steps * _EFFORT_PER_SEARCHED_STEP
        return search

    def _better_search(self, search: Search, situation: _Situation) -> Search:
        """A search of the situation alone, unless the one that came upon it found as much."""
        closer = self._search(situation, _SEARCH_MOVES * self.graph.scale // 2)
        return closer if closer.value > search.value_at(*situation) else search

    def _is_complete(self, search: Search) -> bool:
        return search.upper - search.lower <= self.tie_tolerance

    def _roll_out(
        self, search: Search, steps: int, type_index: int
    ) -> tuple[list[tuple[State, str, str]], list[int], float]:
        """One type's moves as (state, human, robot), the beliefs on the way, and its bonus."""
        game, state = self.game, self.game.start
        moves, beliefs, bonus = [], [0], 0.0
        # After an exact search, a type that Eq. 4 has ruled out is played exactly too.
        search_again = self._widened_search if self._is_complete(search) else self._search
        move_counts = [len(game.human_actions) * len(actions) for actions in game.type_actions]
        endgames = {math.ceil(math.log(_ENDGAME_PLAYS, max(count, 2))) for count in move_counts}
        for steps_left in range(steps, 0, -1):
            situation = steps_left, state, beliefs[-1]
            if steps_left in endgames - {steps} and not self._is_complete(search):
                search = self._better_search(search, situation)
            decision = self._plan.get(situation) or search.decide(*situation, self.tie_tolerance)
            if decision is None:
                # This can recur at every step, so the searches share one budget.
                search = search_again(situation, _SEARCH_MOVES * self.graph.scale // steps)
                decision = search.decide(*situation, self.tie_tolerance)
                assert decision
            self._plan[situation] = decision

            assigned = [game.robot_actions.index(action) for action in decision.robot]
            action = assigned[type_index]
            takers = frozenset(index for index, other in enumerate(assigned) if other == action)
            beliefs.append(self.bellman.beliefs.after(beliefs[-1], action, takers))
            bonus += self.bellman.bonus(type_index, assigned, beliefs[-1])
            moves.append((state, decision.human, decision.robot[type_index]))
            state = game.move(*moves[-1])
        return moves, beliefs, bonus
