"""What a team really earns with the Eq. 4 policy and with the baseline at each weight, and the advice that follows."""

import itertools
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.solver._ties import RELATIVE
from opaque_ros.solver._verdicts import OptimalPolicies, tidy

BITS_ROUNDING = 1e-9


@dataclass(frozen=True)
class Performance:
    """How one policy does with the rational human. What is past a size limit is None.

    Attributes:
        weight: that of the transparency bonus, which is 0 for the Eq. 4 policy.
        bits_revealed: the mutual information between the type and all that the human sees, under the prior.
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
        baselines: the baseline at each weight tried, from the lightest.
        is_complete: whether those weights bracket every change of policy. In a large game only some are tried.
        ceiling: the optimum with a Bayesian human, which no team can beat, or None past a size limit.
        most_bits: the prior's entropy, which a policy that tells all types apart reveals.
        is_bayesian: whether the human is, in which case Eq. 4's value is the expected reward.
        noise: the rounding that is left in a reward where gains and losses cancel.
    """

    optimal: Performance
    optimal_policies: OptimalPolicies | None
    baseline: Performance | None
    baselines: tuple[Performance, ...]
    is_complete: bool
    ceiling: float | None
    most_bits: float
    is_bayesian: bool
    noise: float

    @property
    def price_of_transparency(self) -> float | None:
        """The Eq. 4 policy's expected reward less the baseline's at the game's own weight."""
        return None if self.baseline is None else self.lead(self.optimal, self.baseline)

    @property
    def best(self) -> Performance:
        """The policy that earns most. Of equals it is Eq. 4's, or else the baseline with the plainest weight."""
        return self._best_of((self.optimal, *self.baselines)) or self.optimal

    @property
    def best_transparent(self) -> Performance | None:
        """The same among the policies that reveal something."""
        return self._best_of(filter(self.is_transparent, (self.optimal, *self.baselines)))

    @property
    def best_opaque(self) -> Performance | None:
        """The same among the others."""
        return self._best_of(each for each in (self.optimal, *self.baselines) if not self.is_transparent(each))

    @property
    def changes(self) -> tuple[Performance, ...]:
        """The Eq. 4 policy, then each baseline whose reward or bits differ from those at the weight before."""
        pairs = itertools.pairwise((self.optimal, *self.baselines))
        return self.optimal, *(
            new for old, new in pairs if self.lead(new, old) or new.bits_revealed != old.bits_revealed
        )

    @property
    def least_weight(self) -> float | None:
        """The least weight tried at which the baseline tells all types apart, or None if none does."""
        return next((each.weight for each in (self.optimal, *self.baselines) if each.tells_types_apart), None)

    @property
    def advice(self) -> OptimalPolicies:
        """Whether an opaque or a transparent policy earns more, or either will do."""
        opaque, transparent = self.best_opaque, self.best_transparent
        if self.is_bayesian and self.optimal_policies:
            return self.optimal_policies
        if opaque and transparent:
            lead = self.lead(transparent, opaque)
            return (
                OptimalPolicies.TRANSPARENT if lead > 0 else OptimalPolicies.OPAQUE if lead else OptimalPolicies.EITHER
            )
        if self.optimal_policies is OptimalPolicies.EITHER and self.best is self.optimal:
            return OptimalPolicies.EITHER
        return OptimalPolicies.TRANSPARENT if transparent else OptimalPolicies.OPAQUE

    @property
    def overrules_eq_4(self) -> bool:
        """Whether the advice is not Eq. 4's verdict."""
        return self.optimal_policies not in (None, self.advice)

    @property
    def is_settled(self) -> bool:
        """Whether no weight can earn more than `best`: all were tried, or it reaches the ceiling."""
        return self.is_complete or (
            self.ceiling is not None and not lead(self.ceiling, self.best.expected_reward, self.noise)
        )

    def is_transparent(self, policy: Performance) -> bool:
        """Whether it is not rationally opaque, or shows more along the way than the Eq. 4 policy does."""
        bits, usual = policy.bits_revealed or 0.0, self.optimal.bits_revealed or 0.0
        if policy.rationally_opaque is None:
            return bits > BITS_ROUNDING
        return not policy.rationally_opaque or bits > usual + BITS_ROUNDING

    def lead(self, one: Performance, other: Performance) -> float:
        """How much more `one` earns."""
        return lead(one.expected_reward, other.expected_reward, self.noise)

    def _best_of(self, policies: Iterable[Performance]) -> Performance | None:
        listed = list(policies)
        most = max((each.expected_reward for each in listed), default=0)
        best = [each for each in listed if not lead(most, each.expected_reward, self.noise)]
        return min(best, key=self._plainness, default=None)

    def _plainness(self, policy: Performance) -> tuple[bool, bool, int]:
        return policy is not self.optimal, policy != self.baseline, len(f"{policy.weight:.12f}".rstrip("0"))


def lead(reward: float, other: float, noise: float) -> float:
    """How far one reward is above another: 0 if they tie, and otherwise without the digits that are only rounding."""
    rounding = RELATIVE * max(abs(reward), abs(other)) + noise
    if abs(reward - other) <= rounding:
        return 0.0
    return tidy(round(reward - other, -math.floor(math.log10(rounding or sys.float_info.min))))
