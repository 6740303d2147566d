"""Plays each type with the rational human, searching again where a search knew too little."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games.states import State
from opaque_ros.solver.continuous.backward import endgame_steps
from opaque_ros.solver.continuous.search import BeamSearch, Node
from opaque_ros.solver.continuous.values import GridValues
from opaque_ros.solver.situations import Decision
from opaque_ros.solver.verdicts import entropy

# How many moves a search may weigh. One that is nearly complete is repeated with more.
_SEARCH_MOVES = 300_000
_WIDE_SEARCH_MOVES_PER_STEP = 1_500_000
_MAX_STEPS_CUT = 3
_MAX_MOVES_NEEDED = 20_000_000
_MIN_WIDTH = 32
_EFFORT_PER_SEARCHED_MOVE = 150
_EFFORT_PER_SEARCHED_STEP = 3_000_000

# The estimate of a value's error: a share of the grid's margin, and a multiple of the gap between
# the grid's value and the play's. Starved searches of random games have needed half this share.
_SHARE_OF_MARGIN = 0.25
_SAFETY_FACTOR = 2.0


@dataclass(frozen=True)
class RationalPlan:
    """Each type's play with the rational human, in a game of one length.

    Attributes:
        value: Eq. 4, with any bonus.
        value_error: how much greater the optimum of that may be.
        is_exact: whether every decision is the exact solution's, so that even ties fall alike.
        beliefs: for each type that counts, the index of the belief before and after every move.
        final_beliefs: for each of them, all that some optimal policy may end at.
    """

    decisions: dict[Node, Decision]
    value: float
    value_error: float
    expected_reward: float
    is_exact: bool
    bits_revealed: float
    beliefs: list[list[int]]
    final_beliefs: list[set[int]]


class _Path(NamedTuple):
    """One type's moves as (state, human, robot), the beliefs on the way, and its total bonus."""

    moves: list[tuple[State, str, str]]
    beliefs: list[int]
    bonus: float


class RolloutPlanner:
    """Makes one plan for some `types`. Values within `tolerance` of each other tie.

    Attributes:
        effort: what its searches have cost, as `Policy` counts it.
    """

    def __init__(self, values: GridValues, types: Sequence[int], tolerance: float) -> None:
        self._values = values
        self._bellman = values.bellman
        self._game = game = values.space.game
        self._types = types
        self._tolerance = tolerance
        self._budget = _SEARCH_MOVES * values.space.scale
        move_counts = (len(game.human_actions) * len(actions) for actions in game.type_actions)
        self._endgames = set(map(endgame_steps, move_counts))
        self._endgame_search = functools.cache(lambda node: self._search(node, self._budget // 2))
        self._decisions: dict[Node, Decision] = {}
        self._is_exact = True
        self.effort = 0

    def plan(self, steps: int) -> RationalPlan:
        game = self._game
        search = self._widened_search(Node(steps, game.start, 0), self._budget)
        paths = [self._roll_out(search, index) for index in self._types]

        expected_reward = expected_bonus = 0.0
        probability_of_actions: dict[tuple[str, ...], float] = defaultdict(float)
        for index, path in zip(self._types, paths, strict=True):
            prior = game.prior[index]
            expected_reward += prior * game.total_reward(path.moves, game.types[index])
            expected_bonus += prior * path.bonus
            probability_of_actions[tuple(robot for _, _, robot in path.moves)] += prior

        if expected_reward > game.max_total_reward + self._tolerance:
            raise InputError(
                f"`max_total_reward` is {game.max_total_reward:g}, "
                f"but a policy earns {expected_reward:g}"
            )

        # Only with a Bayesian human is Eq. 4 the mean of what the types earn.
        is_bayesian = self._bellman.beliefs.is_bayesian
        value = expected_reward + expected_bonus if is_bayesian else search.value
        return RationalPlan(
            decisions=self._decisions,
            value=value,
            value_error=self._value_error(search, value),
            expected_reward=expected_reward,
            is_exact=self._is_exact,
            bits_revealed=entropy(list(probability_of_actions.values())),
            beliefs=[path.beliefs for path in paths],
            final_beliefs=[search.final_beliefs(index, self._tolerance) for index in self._types],
        )

    def _value_error(self, search: BeamSearch, value: float) -> float:
        if self._is_solved(search, search.root):
            return 0.0
        if self._bellman.beliefs.is_bayesian:
            estimate = _SHARE_OF_MARGIN * self._values.margin(search.root.steps_left - 1)
            estimate += _SAFETY_FACTOR * abs(search.estimate - value)
            error = min(search.upper - value, estimate)
        else:
            # No play earns this value, so nothing shows how far off the grid is.
            error = max(search.upper - value, value - search.lower)
        if not self._bellman.has_bonus:
            error = min(error, self._game.max_total_reward - value)
        return max(error, 0.0)

    def _roll_out(self, search: BeamSearch, type_index: int) -> _Path:
        game, node = self._game, search.root
        steps = node.steps_left
        moves, beliefs, bonus = [], [node.belief], 0.0
        while node.steps_left:
            search = self._search_for(node, search, steps)
            if node not in self._decisions:
                self._decisions[node] = search.decide(node, self._tolerance)
                self._is_exact &= self._is_solved(search, node)
            decision = self._decisions[node]

            assigned = [game.robot_actions.index(action) for action in decision.robot]
            action = assigned[type_index]
            takers = frozenset(index for index, other in enumerate(assigned) if other == action)
            beliefs.append(self._bellman.beliefs.after(node.belief, action, takers))
            bonus += self._bellman.bonus(type_index, assigned, beliefs[-1])
            moves.append((node.state, decision.human, decision.robot[type_index]))
            node = Node(node.steps_left - 1, game.move(*moves[-1]), beliefs[-1])
        return _Path(moves, beliefs, bonus)

    def _search_for(self, node: Node, search: BeamSearch, steps: int) -> BeamSearch:
        """The `search` that came to a node, or a new one where that knows too little."""
        if node == search.root or self._is_solved(search, node):
            return search
        if node.steps_left in self._endgames and not self._is_exact:
            endgame = self._endgame_search(node)
            return endgame if endgame.value > search.value_at(node) else search
        if node in self._decisions:
            return search
        # Play can leave the search at every step, so these searches share one budget.
        share = self._budget // steps
        if self._is_exact:
            return self._widened_search(node, share)
        return self._search(node, share) if search.gap_at(node) == math.inf else search

    def _widened_search(self, root: Node, moves: int) -> BeamSearch:
        """A search of about this many moves, or a wider one if that could make it complete."""
        search = self._search(root, moves)
        is_nearly_complete = (
            0 < search.steps_cut <= _MAX_STEPS_CUT
            and search.width_needed * self._values.space.move_count <= _MAX_MOVES_NEEDED
        )
        if is_nearly_complete and not self._is_solved(search, root):
            return self._search(root, _WIDE_SEARCH_MOVES_PER_STEP * root.steps_left)
        return search

    def _search(self, root: Node, moves: int) -> BeamSearch:
        steps, _, belief = root
        most_actions = max(len(self._bellman.backup(left, belief).actions) for left in (steps, 1))
        move_count = most_actions * len(self._game.human_actions)
        search = BeamSearch(self._values, root, max(moves // (steps * move_count), _MIN_WIDTH))
        self.effort += search.node_count * move_count * _EFFORT_PER_SEARCHED_MOVE
        self.effort += steps * _EFFORT_PER_SEARCHED_STEP
        return search

    def _is_solved(self, search: BeamSearch, node: Node) -> bool:
        return search.gap_at(node) <= self._tolerance
