"""Playing a policy in a plain game, where each type has one rollout."""

import bisect
import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices
from opaque_ros.solver.core.policy import Arrivals, Plays, SolvedPolicy
from opaque_ros.solver.deterministic.graph import DeterministicGraph


class CertainPolicy(SolvedPolicy[DeterministicGraph]):
    """A policy whose every move has one outcome, which tells the human nothing that the action did
    not.
    """

    @abstractmethod
    def advance(self, left: int, augmented: Indices, human: Actions, robot: Actions) -> Indices:
        """Eq. 3, for one robot action at each augmented state."""

    @abstractmethod
    def belief_number(self, augmented: Indices) -> Indices:
        """Numbers that, in plays from one start, are equal exactly where the beliefs are."""

    def follow(
        self, left: int, augmented: Indices, human: Actions, robot: Actions, robot_type: int
    ) -> Arrivals:
        own = robot[robot_type]
        reward = self.game.rules.reward[own, human, self.state(augmented)]
        return Arrivals(
            np.arange(len(own)),
            self.advance(left, augmented, human, own),
            np.ones(len(own)),
            reward,
        )

    def reachable(self, left: int, augmented: Indices) -> Indices:
        moves = np.indices(self.graph.successor.shape[:2], np.int8).reshape(2, -1)
        robot, human = np.tile(moves, len(augmented))
        return self.advance(left, augmented.repeat(moves.shape[1]), human, robot)

    def play(self, lengths: Sequence[int]) -> Plays:
        """All the rollouts are played together, each joining in when the moves left come down to
        its length.
        """
        graph, ascending = self.graph, sorted(lengths)
        shape = len(lengths), len(self.counted), len(self.starts)
        limits.ROLLOUTS.check(math.prod(shape))
        limits.ROLLOUT_MOVES.check(sum(lengths) * math.prod(shape[1:]))
        augmented, earned = np.broadcast_to(self.starts, shape).copy(), np.zeros(shape)
        alike = np.zeros(shape, np.int8)
        for left in range(ascending[-1], 0, -1):
            playing = slice(bisect.bisect_left(ascending, left), None)
            now = augmented[playing].ravel()
            human, robots = self.decide(left, now)
            by_type = robots.reshape(len(robots), -1, *shape[1:])
            robot = np.stack([by_type[t, :, place] for place, t in enumerate(self.counted)], axis=1)
            if graph.reward is not None:
                earned[playing] += self.game.rules.reward[
                    robot.ravel(), human, self.state(now)
                ].reshape(robot.shape)
            alike[playing] = _still_alike(alike[playing], robot)
            augmented[playing] = self.advance(left, now, human, robot.ravel()).reshape(robot.shape)
        earned += graph.final_reward[self.state(augmented)]
        endings, prior = self.belief_number(augmented), graph.belief[:, graph.starts][self.counted]
        opaque = np.asarray((endings == endings[:, :1]).all(axis=1), np.int8)
        asked = np.searchsorted(ascending, lengths)
        return Plays(
            (earned * prior).sum(axis=1)[asked],
            _entropy_of_groups(alike, prior)[asked],
            opaque[asked],
        )


def _still_alike(alike: Actions, robot: Actions) -> Actions:
    """For each [length, type, start], the first type that has acted as this one has at every
    step.
    """
    first = np.empty_like(alike)
    for place in reversed(range(alike.shape[1])):
        np.putmask(
            first, (alike == alike[:, place, None]) & (robot == robot[:, place, None]), place
        )
    return first


def _entropy_of_groups(alike: Actions, prior: Floats) -> Floats:
    """Without chance, all that an ideal observer learns is which group of like-acting types the
    robot is in.
    """
    bits = np.zeros((alike.shape[0], alike.shape[2]))
    for place in range(len(prior)):
        share = ((alike == place) * prior).sum(axis=1) / prior.sum(axis=0)
        bits -= share * np.log2(np.where(share, share, 1))
    return bits
