"""Section 4.1's definitions, applied to a solved game."""

import enum
from dataclasses import dataclass

import numpy as np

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


def judge(policy: Policy, steps: int) -> list[Verdicts]:
    """The verdicts of each start, for a game of `steps` moves."""
    earned, opaque = play_rationally(policy, steps)
    values, rewards = (map(tidy, numbers.tolist()) for numbers in (policy.value(steps), earned))
    fully = ~policy.exposable(steps)
    kinds = [
        OptimalPolicies.EITHER if hangs else OptimalPolicies.OPAQUE if hidden else OptimalPolicies.TRANSPARENT
        for hangs, hidden in zip(policy.hangs_on_ties(steps, opaque).tolist(), opaque.tolist(), strict=True)
    ]
    return list(map(Verdicts, values, rewards, opaque.tolist(), fully.tolist(), kinds))


def play_rationally(policy: Policy, steps: int) -> tuple[Floats, Mask]:
    """From each start, the expected reward with the rational human, and whether every type ends at one belief."""
    graph, rules = policy.graph, policy.game.rules
    earned = np.zeros(len(policy.starts))
    endings = []
    for robot_type in policy.counted:
        spots, total = policy.starts, np.zeros_like(earned)
        for left in range(steps, 0, -1):
            human, robots = policy.decide(left, spots)
            total += rules.reward[robots[robot_type], human, graph.state[policy.node(spots)]]
            spots = policy.advance(left, spots, human, robots[robot_type])
        total += rules.final_reward[graph.state[policy.node(spots)]]
        earned += total * graph.belief[robot_type, graph.starts]
        endings.append(policy.conviction(spots))
    return earned, (np.array(endings) == endings[0]).all(axis=0)


def tidy(number: float) -> float:
    """Drop the last digits' rounding noise, so that 38.2 is stored and printed as 38.2 on every machine."""
    return float(f"{number:.14g}") + 0.0 if abs(number) < 1e4 else round(number, 10)
