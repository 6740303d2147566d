"""Each robot type's best policy against fixed people.

People who do not know the policy are part of the environment. So each type faces a Markov decision
process over game states and memories, which backward induction solves exactly.
"""

import functools
from collections.abc import Sequence

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games import ContinuousGame, Game
from opaque_ros.games.beliefs import Belief
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People, match_moves_to_game
from opaque_ros.people.planning.memory_graph import MemoryGraph
from opaque_ros.solver import PolicyTable, Situation, Verdicts, limits
from opaque_ros.solver.core.arrays import Actions, Floats, Mask
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.situations import Decision
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.verdicts import OptimalPolicies, round_reward


def plan_for(game: Game, people: People) -> PolicyTable:
    """Return the policy table in which each robot type earns the most with these people.

    Its `verdicts.expected_reward` is the team's expected reward, averaged over the game's prior.
    Where actions tie, a type takes the one that it lists first.

    Raises:
        InputError: If the people's moves are not the game's, or the game is too large to solve.
    """
    return BestPolicy(game, match_moves_to_game(people, game)).table


class BestPolicy:
    """The solution of the decision process.

    Time is counted in `steps_left`, so it also solves every shorter version of the game.
    """

    def __init__(self, game: Game, people: People) -> None:
        if isinstance(game, ContinuousGame):
            raise InputError(
                "planning for people needs a list of states, and a continuous game has none; "
                "solve it without people, or write it as a grid game"
            )
        view = GameView(game)
        if not game.tabulated.has_moves[view.start]:
            raise InputError("the game is over at its start, so there is nothing to plan")
        self.game = game
        self.people = people
        self.graph = graph = MemoryGraph(view, people)
        limits.EXPECTATIONS.check(graph.outcome_probability.size * game.steps)
        self._human_probabilities = {
            is_last: graph.human_probabilities(people, is_last) for is_last in (False, True)
        }
        self._action_bins = graph.source * len(game.robot_actions) + graph.robot
        self._possible_types = np.flatnonzero(game.prior)
        self._actions: dict[int, Actions] = {}
        self._verdicts: dict[int, Verdicts] = {}
        self._solve()

    def verdicts(self, steps: int) -> Verdicts:
        """Return the verdicts for a game of this length.

        Rational and full opacity are defined for the paper's human, and so are None.
        """
        return self._verdicts[steps]

    def actions(self, steps_left: int) -> Actions:
        """Return the best action as [robot type, node], by its index in `game.robot_actions`."""
        return self._actions[steps_left]

    def edge_probabilities(self, steps_left: int) -> Floats:
        """Return the probability of leaving a node by each edge, as [robot type, edge]."""
        graph = self.graph
        is_chosen = self.actions(steps_left)[:, graph.source] == graph.robot
        human = self._human_probability_by_edge(steps_left)
        return np.asarray(human * graph.outcome_probability * is_chosen)

    @functools.cached_property
    def table(self) -> PolicyTable:
        """The policy as a table, with numbered memories. Raises `TooLarge` for too many rows."""
        graph, states = self.graph, self.game.tabulated.states
        distinct_memories = dict.fromkeys(memory for _, memory in graph.nodes)
        memory_numbers = {memory: number for number, memory in enumerate(distinct_memories)}
        keys = [(states[index], memory_numbers[memory]) for index, memory in graph.nodes]
        nodes = {key: node for node, key in enumerate(keys)}

        memory_changes = {}
        edges = zip(graph.source.tolist(), graph.moves, graph.target.tolist(), strict=True)
        for source, move, target in edges:
            change = (*keys[source], move.human, move.robot, move.next_state, move.reward)
            _, memory_changes[change] = keys[target]
        descriptions = tuple(
            str(self.people.memory_in_words(memory, self.game)) for memory in memory_numbers
        )
        memory_model = MemoryModel(self.people.name, descriptions, memory_changes)
        decision_at = functools.cache(self._decision)

        def decide(situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
            steps_left = self.game.steps - situations[0].step
            return [
                decision_at(steps_left, nodes[situation.state, situation.memory or 0])
                for situation in situations
            ]

        return PolicyTable(self.game, False, self.verdicts(self.game.steps), decide, memory_model)

    def _solve(self) -> None:
        game, graph = self.game, self.graph
        rewards = np.concatenate([graph.reward, graph.final_reward])
        tolerance = Tolerance.of_one_step([rewards.min(), rewards.max()])
        is_legal = self._sum_by_type_and_action(graph.outcome_probability) > 0

        values = np.tile(graph.final_reward, (len(game.types), 1))
        can_hide, can_reveal = np.ones_like(graph.has_moves), np.zeros_like(graph.has_moves)
        for steps_left in range(1, game.steps + 1):
            probabilities = self._human_probability_by_edge(steps_left) * graph.outcome_probability
            returns = graph.reward + values[:, graph.target]
            expected = self._sum_by_type_and_action(probabilities * returns)
            q_values = np.where(is_legal, expected, -np.inf)
            values = np.where(graph.has_moves, q_values.max(axis=2), graph.final_reward)
            is_best = q_values >= tolerance.times(steps_left).below(values)[..., None]

            self._actions[steps_left] = self._first_best_actions(is_best)
            can_hide, can_reveal = self._back_up_opacity(steps_left, is_best, can_hide, can_reveal)
            reward = round_reward(float(values[:, 0] @ game.prior))
            optimal_policies = _optimal_policies(can_hide[0], can_reveal[0])
            self._verdicts[steps_left] = Verdicts(reward, reward, None, None, optimal_policies)

    def _first_best_actions(self, is_best: Mask) -> Actions:
        """Break ties by the order in which each type lists its actions."""
        game, actions = self.game, []
        for robot_type, is_best_for_type in zip(game.types, is_best, strict=True):
            listed = game.actions_of(robot_type)
            order = np.array([game.robot_actions.index(action) for action in listed])
            actions.append(order[is_best_for_type[:, order].argmax(axis=1)])
        return np.array(actions, np.int8)

    def _back_up_opacity(
        self, steps_left: int, is_best: Mask, can_hide: Mask, can_reveal: Mask
    ) -> tuple[Mask, Mask]:
        """Return, by node, whether some best policy hides the type, and whether some reveals it.

        `can_hide` and `can_reveal` are the same for one step fewer. Hiding takes an action that is
        best for every type, and whose outcomes are equally likely for every type.
        """
        graph, is_best = self.graph, is_best[self._possible_types]
        probabilities = graph.outcome_probability[self._possible_types]
        can_happen = (self._human_probability_by_edge(steps_left) > 0) & probabilities.any(axis=0)
        is_informative = np.ptp(probabilities, axis=0) > 0
        must_reveal = self._any_by_action(can_happen & (is_informative | ~can_hide[graph.target]))
        may_reveal = self._any_by_action(can_happen & (is_informative | can_reveal[graph.target]))

        is_best_for_all = is_best.all(axis=0)
        has_several_best = is_best.any(axis=0).sum(axis=1) > 1
        types_can_differ = has_several_best & (len(self._possible_types) > 1)
        hides = (is_best_for_all & ~must_reveal).any(axis=1) | ~graph.has_moves
        reveals = types_can_differ | (is_best_for_all & may_reveal).any(axis=1)
        return hides, reveals

    def _human_probability_by_edge(self, steps_left: int) -> Floats:
        probabilities = self._human_probabilities[steps_left == 1]
        return np.asarray(probabilities[self.graph.source, self.graph.human])

    def _sum_by_action(self, by_edge: Floats | Mask) -> Floats:
        """Sum a value for each edge into [node, robot action]."""
        nodes, actions = len(self.graph.nodes), len(self.game.robot_actions)
        sums = np.bincount(self._action_bins, by_edge, nodes * actions)
        return sums.reshape(nodes, actions).astype(np.float64)

    def _sum_by_type_and_action(self, by_type_and_edge: Floats) -> Floats:
        return np.array([self._sum_by_action(by_edge) for by_edge in by_type_and_edge])

    def _any_by_action(self, by_edge: Mask) -> Mask:
        return self._sum_by_action(by_edge) > 0

    def _decision(self, steps_left: int, node: int) -> Decision:
        game = self.game
        unrounded = self._human_probabilities[steps_left == 1][node].tolist()
        probabilities = tuple(map(round_reward, unrounded))
        likeliest = game.human_actions[probabilities.index(max(probabilities))]
        by_type = self.actions(steps_left)[:, node].tolist()
        robot = tuple(game.robot_actions[action] for action in by_type)
        return Decision(likeliest, robot, probabilities)


def _optimal_policies(can_hide: bool, can_reveal: bool) -> OptimalPolicies:
    if can_hide and can_reveal:
        return OptimalPolicies.EITHER
    return OptimalPolicies.OPAQUE if can_hide else OptimalPolicies.TRANSPARENT
