"""A continuous game's policy: the play that the search finds, and how good it is."""

import decimal
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opaque_ros.games.beliefs import Belief
from opaque_ros.games.continuous.game import ContinuousGame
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
_SEARCH_MOVES = 600_000
_WIDE_SEARCH_MOVES_PER_STEP = 2_000_000
_MAX_WIDE_SEARCH_STEPS = 3
"""A search is nearly complete if it ran out of room no more than this many moves from the end."""
_MIN_WIDTH = 32
_EFFORT_PER_SEARCHED_MOVE = 150

# The error of an incomplete search, in terms of what it falls short of the grid's estimate, and of
# the grid's margin. tests/solver/continuous checks them against exact answers.
_SHORTFALL_FACTOR = 2.0
_MARGIN_FACTOR = 0.1
_ROUND_UP = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)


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


class ContinuousPolicy(Policy[GridSpace]):
    """Follows the search along each type's rational play, and looks one move ahead elsewhere.

    Args:
        free: the same policy without the `constraint`.
    """

    game: ContinuousGame

    def __init__(
        self,
        graph: GridSpace,
        baseline: Baseline | None = None,
        constraint: Constraint | None = None,
        free: "ContinuousPolicy | None" = None,
    ) -> None:
        super().__init__(graph, baseline)
        self._baseline = baseline
        self._free = free or self
        self.bellman = Bellman(graph.belief_graph, baseline, constraint)
        self.values: GridValues = GridValues(graph, self.bellman, free.values if free else None)
        self.effort = graph.effort
        bonus = self.weight * max(1.0, float(np.max(self.game.distances))) if baseline else 0.0
        self.tie_tolerance = TIE_TOLERANCE * (max(map(abs, graph.reward_range)) + bonus)
        self._plays: dict[int, Play] = {}
        self._plan: dict[tuple[int, State, int], Decision] = {}
        self._constrained: dict[Constraint, ContinuousPolicy] = {}

    def constrained(self, constraint: Constraint) -> "ContinuousPolicy":
        """The best policy that meets a constraint. The human must be Bayesian."""
        free = self._free
        if constraint not in free._constrained:
            policy = ContinuousPolicy(self.graph, self._baseline, constraint, free)
            free._constrained[constraint] = policy
        return free._constrained[constraint]

    @cached_property
    def plain(self) -> "ContinuousPolicy":
        """The Eq. 4 policy on the same grid, with no bonus and no constraint."""
        return ContinuousPolicy(self.graph) if self._baseline else self._free

    def refined(self) -> "ContinuousPolicy":
        policy = self
        while policy.error(self.game.steps) > self.game.tolerance:
            finer = policy.graph.refined()
            if finer is None:
                break
            policy = ContinuousPolicy(finer, self._baseline)
            if self.bellman.constraint:
                policy = policy.constrained(self.bellman.constraint)
        return policy

    @cached_property
    def look_ahead(self) -> LookAhead:
        return LookAhead(self.bellman, StoredValues.of(self.values, self.error(self.game.steps)))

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
        always_hides = self.bellman.constraint == Constraint(hides=True, free_steps=0)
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
        hidden = self.constrained(Constraint(hides=True, free_steps=0)).played(steps)
        must_show = play.value - hidden.value > max(play.error, hidden.error) + self.tie_tolerance
        return OptimalPolicies.TRANSPARENT if must_show else None

    # Searching.

    def _search_and_play(self, steps: int) -> Play:
        game = self.game
        search = self._search(steps, game.start, 0, _SEARCH_MOVES * self.graph.scale)
        is_exact = search.upper - search.lower <= self.tie_tolerance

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
        value = expected_reward + expected_bonus if self.is_bayesian else search.lower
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
            search.upper - value,
            _SHORTFALL_FACTOR * abs(search.estimate - value)
            + _MARGIN_FACTOR * self.values.margin(steps - 1),
        ]
        if self.bonus is None and self.is_bayesian:
            bounds.append(self.game.most_reward - value)
        return float(_ROUND_UP.create_decimal(max(min(bounds), 0.0)))

    def _search(self, steps: int, state: State, belief: int, moves: int) -> Search:
        """A search of about this many moves, or a wider one if that could make it complete."""
        width = max(moves // (steps * self.graph.move_count), _MIN_WIDTH)
        search = Search(self.values, steps, state, belief, width)
        wide = _WIDE_SEARCH_MOVES_PER_STEP // self.graph.move_count
        is_open = search.upper - search.lower > self.tie_tolerance
        steps_cut = steps - 1 - search.complete_steps
        if is_open and 0 < steps_cut <= _MAX_WIDE_SEARCH_STEPS and wide > width:
            search = Search(self.values, steps, state, belief, wide)
        self.effort += search.node_count * self.graph.move_count * _EFFORT_PER_SEARCHED_MOVE
        return search

    def _roll_out(
        self, search: Search, steps: int, type_index: int
    ) -> tuple[list[tuple[State, str, str]], list[int], float]:
        """One type's moves as (state, human, robot), the beliefs on the way, and its bonus."""
        game, state = self.game, self.game.start
        moves, beliefs, bonus = [], [0], 0.0
        for steps_left in range(steps, 0, -1):
            situation = steps_left, state, beliefs[-1]
            decision = self._plan.get(situation) or search.decide(*situation, self.tie_tolerance)
            if decision is None:
                # This can recur at every step, so all such searches share one budget.
                search = self._search(*situation, _SEARCH_MOVES * self.graph.scale // steps)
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
