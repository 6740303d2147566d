"""What a team earns and reveals with the Eq. 4 policy, and with the baseline at each weight."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.solver.advice.recommendation import Advice
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.verdicts import OptimalPolicies

BITS_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Performance:
    """How one policy does with the rational human. What is past a size limit is None.

    Attributes:
        weight: that of the transparency bonus. It is 0 for the Eq. 4 policy.
        bits_revealed: the mutual information between the type and all that the human sees.
        tells_types_apart: whether that leaves an ideal observer in no doubt.
    """

    weight: float
    expected_reward: float
    bits_revealed: float | None
    rationally_opaque: bool | None
    tells_types_apart: bool | None


@dataclass(frozen=True)
class TradeOff:
    """Reward against information, in a game of one length.

    Attributes:
        optimal: the Eq. 4 policy.
        optimal_policies: Eq. 4's verdict.
        baseline: the baseline at the game's own weight, or None if it is past a size limit.
        baselines: the baseline at each weight that was tried, in ascending order.
        is_complete: whether those weights bracket every change of policy.
        recommendation: the advice. Unlike these policies, it does not depend on tie-breaking.
        most_bits: the prior's entropy, which is what a policy reveals if it tells all types apart.
        noise: the rounding error in a reward where gains and losses cancel.
        error: how far the Eq. 4 policy's value or expected reward may be below the exact one.
    """

    optimal: Performance
    optimal_policies: OptimalPolicies | None
    baseline: Performance | None
    baselines: tuple[Performance, ...]
    is_complete: bool
    recommendation: Advice
    most_bits: float
    noise: float
    error: float = 0.0

    def __repr__(self) -> str:
        lines = [
            f"TradeOff (advice: {self.advice})",
            "  from weight  expected reward  bits revealed",
        ]
        for policy in self.changes:
            bits = "" if policy.bits_revealed is None else f"{policy.bits_revealed:.7g}"
            lines.append(f"  {policy.weight:<11.7g}  {policy.expected_reward:<15.7g}  {bits}")
        return "\n".join(lines)

    @property
    def policies(self) -> tuple[Performance, ...]:
        """The Eq. 4 policy, and then the `baselines`."""
        return self.optimal, *self.baselines

    @property
    def changes(self) -> tuple[Performance, ...]:
        """The Eq. 4 policy, and each baseline whose reward or bits differ from the one before."""
        changed = [
            policy
            for previous, policy in itertools.pairwise(self.policies)
            if self._gain(policy, previous) or policy.bits_revealed != previous.bits_revealed
        ]
        return self.optimal, *changed

    @property
    def price_of_transparency(self) -> float | None:
        """The Eq. 4 policy's expected reward less the baseline's at the game's own weight."""
        return None if self.baseline is None else self._gain(self.optimal, self.baseline)

    @property
    def best(self) -> Performance:
        """The policy that earns most. Of equals, it is Eq. 4's or has the simplest weight."""
        return self._best_of(self.policies) or self.optimal

    @property
    def best_transparent(self) -> Performance | None:
        """The same, among the policies that reveal something."""
        return self._best_of(filter(self._is_transparent, self.policies))

    @property
    def least_weight(self) -> float | None:
        """The least weight tried at which the baseline tells all types apart, if there is one."""
        return next((policy.weight for policy in self.policies if policy.tells_types_apart), None)

    @property
    def advice(self) -> OptimalPolicies | None:
        """`opaque`, `transparent` or `either`. None past a size limit."""
        return self.recommendation.kind

    @property
    def ceiling(self) -> float | None:
        """The optimum with a Bayesian human, which no team can beat. None past a size limit."""
        return self.recommendation.ceiling

    @property
    def overrules_eq4(self) -> bool:
        """Whether exactly one of the advice and Eq. 4's verdict calls for transparency."""
        return self.recommendation.overrules(self.optimal_policies)

    def _is_transparent(self, policy: Performance) -> bool:
        """Whether it is not rationally opaque, or reveals more on the way than Eq. 4's policy."""
        bits = policy.bits_revealed or 0.0
        if policy.rationally_opaque is None:
            return bits > BITS_TOLERANCE
        reveals_more = bits > (self.optimal.bits_revealed or 0.0) + BITS_TOLERANCE
        return reveals_more or not policy.rationally_opaque

    def _gain(self, policy: Performance, other: Performance) -> float:
        return reward_difference(policy.expected_reward, other.expected_reward, self.noise)

    def _best_of(self, policies: Iterable[Performance]) -> Performance | None:
        policies = list(policies)
        if not policies:
            return None
        highest = max(policies, key=lambda policy: policy.expected_reward)
        tied = [policy for policy in policies if self._gain(highest, policy) == 0]
        return min(tied, key=self._complexity)

    def _complexity(self, policy: Performance) -> tuple[bool, bool, int]:
        """Orders Eq. 4's policy first, then the game's own baseline, then the shortest weight."""
        digits = len(f"{policy.weight:.12f}".rstrip("0"))
        return policy is not self.optimal, policy != self.baseline, digits
