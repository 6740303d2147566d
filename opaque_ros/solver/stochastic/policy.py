"""Eq. 4-6 for any game and any human, with an expectation over each type's outcomes."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from opaque_ros.games import Bonus, exact
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.backups import ILLEGAL
from opaque_ros.solver.core.partitions import Best
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, Answers, Arrivals, Plays, SolvedPolicy
from opaque_ros.solver.stochastic.backups import ChanceBackups, Joint
from opaque_ros.solver.stochastic.final_beliefs import CLEARLY_APART, Distributions
from opaque_ros.solver.stochastic.graph import ChanceGraph
from opaque_ros.solver.stochastic.information import Histories
from opaque_ros.solver.stochastic.occupancy import Effect

_EFFORT_OF_A_HISTORY = 600
_EFFORT_OF_A_TRIAL = 10_000


class ChancePolicy(SolvedPolicy[ChanceGraph]):
    """Backward induction over the graph's edges.

    The verdicts compare distributions of final beliefs.
    """

    def __init__(
        self,
        graph: ChanceGraph,
        transparent: bool,
        weight: float | None = None,
        bonus: Bonus | None = None,
    ) -> None:
        super().__init__(graph, transparent, weight, bonus)
        self._backups = ChanceBackups(graph, self.bonus, self.weight, self.tolerance)
        self.effort = self._backups.effort
        self._values = [graph.final_reward[graph.state]]
        self._decisions: dict[int, tuple[Actions, Actions]] = {}
        for left in range(1, self.game.steps + 1):
            value, human, robot = self._backups.best(left, self._values[-1])
            self._values.append(
                np.where(graph.is_over[: len(value)], self._values[0][: len(value)], value)
            )
            self._decisions[left] = human, robot
        self._effect = functools.cache(self._work_out_effect)
        self._solved = self._distributions(self._solved_actions)
        self._any_human = self._distributions(self._any_humans_actions)
        self._any_optimum = self._distributions(self.optimal_actions)

    def value(self, left: int) -> Floats:
        return self._values[left][self.starts]

    def decide(self, left: int, augmented: Indices) -> tuple[Actions, Actions]:
        human, robot = self._decisions[left]
        return human[augmented], robot[:, augmented]

    def optimal_actions(self, left: int, node: int, pooled: bool = False) -> Iterator[Joint]:
        """Every best joint action at a node or, if asked for `pooled` ones, at least those in which
        types act alike.
        """
        return self._backups.optimal(
            left, self._values[left - 1], node, self.counted if pooled else []
        )

    def overrule(self, left: int, best: Best) -> None:
        (human, robot), is_met = self._decisions[left], best.value[-1] > ILLEGAL / 2
        self._decisions[left] = (
            np.where(is_met, best.human[-1], human),
            np.where(is_met, best.robot_actions(self.graph.actions)[:, -1], robot),
        )

    def follow(
        self, left: int, augmented: Indices, human: Actions, robot: Actions, robot_type: int
    ) -> Arrivals:
        graph = self.graph
        origin, edges = self._edges_taken(augmented, human, robot, robot_type)
        return Arrivals(
            origin, graph.successor[edges], graph.chance[robot_type, edges], graph.reward[edges]
        )

    def reachable(self, left: int, augmented: Indices) -> Indices:
        robot = self.decide(left, augmented)[1]
        moves = itertools.product(
            range(len(self.game.human_actions)), range(len(self.game.robot_actions))
        )
        edges = [
            self.graph.edges(augmented, self._cells(human, robot, action))[1]
            for human, action in moves
        ]
        return self.graph.successor[np.concatenate(edges)]

    def play(self, lengths: Sequence[int]) -> Plays:
        graph = self.graph
        limits.ROLLOUTS.check(len(lengths) * len(self.game.types) * len(self.starts))
        rewards, marks = np.array([self._expectations[steps] for steps in lengths]).swapaxes(0, 1)
        opaque = np.where(np.ptp(marks[:, self.counted], axis=1) > CLEARLY_APART, NO, YES).astype(
            np.int8
        )
        for row, steps in enumerate(lengths):
            self._settle(opaque[row], opaque[row] == YES, self._solved.always_alike, steps)
        prior = graph.belief[:, self.starts]
        return Plays(
            (rewards * prior).sum(axis=1),
            np.array([self._bits(steps) for steps in lengths]),
            opaque,
        )

    def exposable(self, left: int, opaque: Answers) -> Answers:
        hidden = opaque.copy()
        self._settle(hidden, opaque != NO, self._any_human.always_alike, left)
        return _negated(hidden)

    def hangs_on_ties(self, left: int, opaque: Answers) -> Answers:
        always, ever = opaque.copy(), opaque.copy()
        self._settle(always, opaque == YES, self._any_optimum.always_alike, left)
        self._settle(ever, opaque == NO, self._any_optimum.ever_alike, left)
        return np.where(opaque == YES, _negated(always), ever)

    def _cells(self, human: Actions | int, robot: Actions, action: Actions | int) -> Indices:
        """The cells of one robot `action` at each node, where the policy gives the types
        `robot`.
        """
        _, sets, humans = self.graph.branches.shape
        members = (
            (1 << np.arange(len(robot))) @ (robot == action)
            if sets > 1
            else np.zeros(robot.shape[1], np.intp)
        )
        return np.asarray((np.asarray(action, np.intp) * sets + members) * humans + human)

    def _edges_taken(
        self, nodes: Indices, human: Actions, robot: Actions, robot_type: int
    ) -> tuple[Indices, Indices]:
        origin, edges = self.graph.edges(nodes, self._cells(human, robot, robot[robot_type]))
        possible = self.graph.chance[robot_type, edges] > 0
        return origin[possible], edges[possible]

    @cached_property
    def _expectations(self) -> list[Floats]:
        """By moves left and then [what, type, start]: the reward to come, and a mark of the final
        belief.

        Types whose mean marks differ have different distributions of final beliefs, which spares
        most exact checks.
        """
        graph, types = self.graph, len(self.game.types)
        marks = np.sin(graph.belief_number + 1.0) ** 2
        ended = np.array([self._values[0], marks])[:, None].repeat(types, axis=1)
        later, kept = ended, [ended[..., self.starts]]
        for left in range(1, self.game.steps + 1):
            size = graph.size(left)
            now = ended[..., :size] * graph.is_over[:size]
            for place in range(types):
                step = self.follow(left, np.arange(size), *self._decisions[left], place)
                reward, mark = later[:, place, step.augmented]
                now[0, place] += np.bincount(
                    step.origin, step.chance * (step.reward + reward), size
                )
                now[1, place] += np.bincount(step.origin, step.chance * mark, size)
            later = now
            kept.append(now[..., self.starts])
        return kept

    def _bits(self, steps: int) -> Floats:
        histories = Histories(self.starts, self.graph.belief[:, self.starts])
        try:
            for left in range(steps, 0, -1):
                if len(histories.nodes):
                    decisions = self.decide(left, histories.nodes)
                    taken = [
                        self._edges_taken(histories.nodes, *decisions, t)
                        for t in range(len(self.game.types))
                    ]
                    histories.extend(taken, self.graph)
        except limits.TooLarge:
            return np.full(len(self.starts), np.nan)
        finally:
            self.effort += histories.followed * _EFFORT_OF_A_HISTORY
        return histories.bits()

    def _settle(
        self, answers: Answers, asked: Mask, question: Callable[[int, int], bool], left: int
    ) -> None:
        """Answer a question at some starts, or leave it undecided where the search is past its
        limit.
        """
        for place in np.flatnonzero(asked):
            try:
                answers[place] = question(left, int(self.starts[place]))
            except limits.TooLarge:
                answers[place] = UNDECIDED

    def _distributions(
        self, joint_actions: Callable[[int, int, bool], Iterable[Joint]]
    ) -> Distributions:
        def effects(left: int, node: int, pooled: bool) -> list[Effect]:
            if self.graph.is_over[node]:
                return [(((node, Fraction(1)),),) * len(self.counted)]
            return list(
                dict.fromkeys(
                    self._effect(node, joint) for joint in joint_actions(left, node, pooled)
                )
            )

        def spend(trials: int) -> None:
            self.effort += trials * _EFFORT_OF_A_TRIAL

        return Distributions(
            effects,
            self.graph.belief_number,
            self.graph.scores,
            len(self.counted),
            self.is_bayesian,
            spend,
        )

    def _solved_actions(self, left: int, node: int, pooled: bool) -> list[Joint]:
        human, robot = self._decisions[left]
        return [(int(human[node]), tuple(robot[:, node].tolist()))]

    def _any_humans_actions(self, left: int, node: int, pooled: bool) -> list[Joint]:
        robot = tuple(self._decisions[left][1][:, node].tolist())
        return [(human, robot) for human in self._backups.legal_humans(node)]

    def _work_out_effect(self, node: int, joint: Joint) -> Effect:
        """Each counted type's next nodes with their chances, as exact fractions."""
        graph, human, robot = (
            self.graph,
            np.array(joint[:1], np.int8),
            np.array(joint[1], np.int8)[:, None],
        )
        effect = []
        for place in self.counted:
            edges = self._edges_taken(np.array([node]), human, robot, place)[1]
            chances = list(map(exact, graph.branches.chance[place, graph.branch[edges]].tolist()))
            merged: dict[int, Fraction] = {}
            for arrival, chance in zip(graph.successor[edges].tolist(), chances, strict=True):
                merged[arrival] = merged.get(arrival, 0) + chance / sum(chances)
            effect.append(tuple(sorted(merged.items())))
        return tuple(effect)


def _negated(answers: Answers) -> Answers:
    return np.where(answers == UNDECIDED, UNDECIDED, YES - answers).astype(np.int8)
