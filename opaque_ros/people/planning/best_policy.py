"""Each type's best policy against fixed people, which solves a Markov decision process over states
and memories.
"""

import functools
from collections.abc import Sequence

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.games.beliefs import Belief
from opaque_ros.people.game_view import GameView
from opaque_ros.people.model import People, match_moves_to_game
from opaque_ros.people.planning.memory_graph import MemoryGraph
from opaque_ros.solver import OptimalPolicies, PolicyTable, Situation, Verdicts, limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.situations import Decision
from opaque_ros.solver.tables.memory import MemoryModel
from opaque_ros.solver.verdicts import round_reward

_VERDICTS = {
    (True, False): OptimalPolicies.OPAQUE,
    (False, True): OptimalPolicies.TRANSPARENT,
    (True, True): OptimalPolicies.EITHER,
}
"""By whether some best policy hides the type, and whether some best policy reveals something of
it.
"""


def plan_for(game: Game, people: People) -> PolicyTable:
    """The table in which each type earns the most with these people.

    Ties go to a type's first action.

    Raises:
        InputError: for people whose moves are not the game's, or a game past a size limit.
    """
    return BestPolicy(game, match_moves_to_game(people, game)).table


class BestPolicy:
    """Backward induction.

    Time is counted in moves `left`, so it answers for every length up to the game's own.
    """

    def __init__(self, game: Game, people: People) -> None:
        if not game.turns.goes_on[game.turns.index[game.start]]:
            raise InputError("the game is over at its start, so there is nothing to plan")
        self.game, self.people = game, people
        self.graph = graph = MemoryGraph(GameView(game), people)
        limits.EXPECTATIONS.check(graph.chance.size * game.steps)
        self._chances = {is_last: graph.human_chances(people, is_last) for is_last in (False, True)}
        self._cell = graph.origin * len(game.robot_actions) + graph.robot
        self._legal = np.array([self._by_action(chance) > 0 for chance in graph.chance])
        self._counted = np.flatnonzero(game.prior)
        self._actions: dict[int, Actions] = {}
        self._verdicts: dict[int, Verdicts] = {}
        self._solve()

    def verdicts(self, steps: int) -> Verdicts:
        """Those of a game of this length.

        Rational and full opacity are about the paper's human, and so are None.
        """
        return self._verdicts[steps]

    def actions(self, left: int) -> Actions:
        """By [type, node], as places in the game's robot actions."""
        return self._actions[left]

    def edge_chances(self, left: int) -> Floats:
        """The chance of taking each edge from its node, by [type, edge]."""
        graph = self.graph
        return np.asarray(
            self._human_part(left)
            * graph.chance
            * (self.actions(left)[:, graph.origin] == graph.robot)
        )

    @functools.cached_property
    def table(self) -> PolicyTable:
        """Raises `InputError` if it has too many rows."""
        graph, states = self.graph, self.game.turns.states
        memories = {
            memory: number
            for number, memory in enumerate(dict.fromkeys(own for _, own in graph.nodes))
        }
        keys = [(states[place], memories[memory]) for place, memory in graph.nodes]
        edges = zip(graph.origin.tolist(), graph.moves, graph.arrival.tolist(), strict=True)
        after = {
            (*keys[origin], move.human, move.robot, move.next_state, move.reward): keys[arrival][1]
            for origin, move, arrival in edges
        }
        words = tuple(str(self.people.memory_in_words(memory, self.game)) for memory in memories)
        nodes = {key: node for node, key in enumerate(keys)}

        def decide(situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
            decision = functools.cache(
                functools.partial(self._decision, self.game.steps - situations[0].step)
            )
            return [decision(nodes[each.state, each.memory or 0]) for each in situations]

        verdicts = self.verdicts(self.game.steps)
        return PolicyTable(
            self.game, False, verdicts, decide, MemoryModel(self.people.name, words, after)
        )

    def _solve(self) -> None:
        game, graph = self.game, self.graph
        rewards = np.concatenate([graph.reward, graph.final_reward])
        tolerance = Tolerance.of_one_step([rewards.min(), rewards.max()])
        orders = [
            np.array(list(map(game.robot_actions.index, game.actions_of(name))))
            for name in game.types
        ]
        goes_on = graph.edge_count > 0
        value = np.tile(graph.final_reward, (len(game.types), 1))
        can_hide, can_reveal = np.ones_like(goes_on), np.zeros_like(goes_on)
        for left in range(1, game.steps + 1):
            gains = self._human_part(left) * graph.chance * (graph.reward + value[:, graph.arrival])
            q_values = np.where(self._legal, np.array(list(map(self._by_action, gains))), -np.inf)
            value = np.where(goes_on, q_values.max(axis=2), graph.final_reward)
            is_best = q_values >= tolerance.times(left).below(value)[..., None]
            firsts = [
                order[best[:, order].argmax(axis=1)]
                for order, best in zip(orders, is_best, strict=True)
            ]
            self._actions[left] = np.array(firsts, np.int8)
            can_hide, can_reveal = self._opacity(left, is_best[self._counted], can_hide, can_reveal)
            reward, kind = (
                round_reward(float(value[:, 0] @ game.prior)),
                _VERDICTS[can_hide[0], can_reveal[0]],
            )
            self._verdicts[left] = Verdicts(reward, reward, None, None, kind)

    def _opacity(
        self, left: int, is_best: Mask, can_hide: Mask, can_reveal: Mask
    ) -> tuple[Mask, Mask]:
        """At each node, whether some best policy shows nothing of the type from here on, and
        whether some does.
        """
        graph, chances = self.graph, self.graph.chance[self._counted]
        happens = (self._human_part(left) > 0) & chances.any(axis=0)
        tells = np.ptp(chances, axis=0) > 0
        must_tell = self._by_action(happens & (tells | ~can_hide[graph.arrival])) > 0
        may_tell = self._by_action(happens & (tells | can_reveal[graph.arrival])) > 0
        shared = is_best.all(axis=0)
        can_differ = (is_best.any(axis=0).sum(axis=1) > 1) & (len(self._counted) > 1)
        hides = (shared & ~must_tell).any(axis=1) | (graph.edge_count == 0)
        return hides, can_differ | (shared & may_tell).any(axis=1)

    def _human_part(self, left: int) -> Floats:
        """People's chance of each edge's human action."""
        return np.asarray(self._chances[left == 1][self.graph.origin, self.graph.human])

    def _by_action(self, of_edges: Floats | Mask | Indices) -> Floats:
        """Sums by [node, robot action]."""
        shape = len(self.graph.nodes), len(self.game.robot_actions)
        return (
            np.bincount(self._cell, of_edges, shape[0] * shape[1]).reshape(shape).astype(np.float64)
        )

    def _decision(self, left: int, node: int) -> Decision:
        game, chances = self.game, tuple(map(round_reward, self._chances[left == 1][node].tolist()))
        robot = tuple(game.robot_actions[action] for action in self.actions(left)[:, node].tolist())
        return Decision(game.human_actions[chances.index(max(chances))], robot, chances)
