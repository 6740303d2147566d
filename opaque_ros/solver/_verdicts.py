"""Section 4.1's definitions, applied to a solved game."""

import enum
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.solver import _limits
from opaque_ros.solver._graph import Floats, Mask
from opaque_ros.solver._policy import Policy


class OptimalPolicies(str, enum.Enum):
    """Whether every optimal policy is rationally opaque, none is, or it hangs on how ties are broken."""

    OPAQUE = "opaque"
    TRANSPARENT = "transparent"
    EITHER = "either"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Verdicts:
    """What solving a game says about one start.

    Attributes:
        value: Eq. 4's V, with any transparency bonus.
        expected_reward: what the team really earns: each type's rollout with the rational human, by the prior.
        rationally_opaque: the rational human ends at the same belief with every type.
        fully_opaque: so does every human.
        optimal_policies: whether rational opacity is needed, ruled out, or a matter of ties.
    """

    value: float
    expected_reward: float
    rationally_opaque: bool
    fully_opaque: bool
    optimal_policies: OptimalPolicies


def judge(policy: Policy, lengths: Sequence[int]) -> Iterator[list[Verdicts]]:
    """For a game of each length in turn, the verdicts of each start."""
    for steps, earned, opaque in zip(lengths, *play_rationally(policy, lengths), strict=True):
        values, rewards = (map(tidy, numbers.tolist()) for numbers in (policy.value(steps), earned))
        fully = ~policy.exposable(steps)
        kinds = [
            OptimalPolicies.EITHER if hangs else OptimalPolicies.OPAQUE if hidden else OptimalPolicies.TRANSPARENT
            for hangs, hidden in zip(policy.hangs_on_ties(steps, opaque).tolist(), opaque.tolist(), strict=True)
        ]
        yield list(map(Verdicts, values, rewards, opaque.tolist(), fully.tolist(), kinds))


def play_rationally(policy: Policy, lengths: Sequence[int]) -> tuple[Floats, Mask]:
    """The expected reward with the rational human, and whether every type ends at one belief, by [length, start].

    All the rollouts are played together, each joining in when the moves left come down to its length.
    """
    graph, rules = policy.graph, policy.game.rules
    shape = len(lengths), len(policy.counted), len(policy.starts)
    _limits.ROLLOUTS.check(math.prod(shape))
    spots, earned = np.broadcast_to(policy.starts, shape).copy(), np.zeros(shape)
    for left in range(max(lengths), 0, -1):
        playing = np.array(lengths) >= left
        now = spots[playing].ravel()
        human, robots = policy.decide(left, now)
        by_type = robots.reshape(len(robots), -1, *shape[1:])
        robot = np.stack([by_type[t, :, place] for place, t in enumerate(policy.counted)], axis=1).ravel()
        earned[playing] += rules.reward[robot, human, graph.state[policy.node(now)]].reshape(-1, *shape[1:])
        spots[playing] = policy.advance(left, now, human, robot).reshape(-1, *shape[1:])
    earned += rules.final_reward[graph.state[policy.node(spots)]]
    endings, prior = policy.conviction(spots), graph.belief[:, graph.starts][policy.counted]
    return (earned * prior).sum(axis=1), np.asarray((endings == endings[:, :1]).all(axis=1))


def tidy(number: float) -> float:
    """Drop the last digits' rounding noise, so that 38.2 is stored and printed as 38.2 on every machine."""
    return float(f"{number:.14g}") + 0.0 if abs(number) < 1e4 else round(number, 10)
