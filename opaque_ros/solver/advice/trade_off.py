"""What a team really earns and reveals with the Eq. 4 policy, and with the baseline at each
weight.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.solver.advice.recommendation import Advice
from opaque_ros.solver.core.ties import lead
from opaque_ros.solver.verdicts import OptimalPolicies

BITS_ROUNDING = 1e-9


@dataclass(frozen=True)
class Performance:
    """How one policy does with the rational human. What is past a size limit is None.

    Attributes:
        weight: that of the transparency bonus, which is 0 for the Eq. 4 policy.
        bits_revealed: the mutual information between the type and all that the human sees, under
        the prior.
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
        is_complete: whether those weights bracket every change of policy. In a large game only some
        are tried.
        recommendation: the advice and its reasons, which unlike these policies do not depend on how
        ties are broken.
        most_bits: the prior's entropy, which a policy that tells all types apart reveals.
        noise: the rounding that is left in a reward where gains and losses cancel.
    """

    optimal: Performance
    optimal_policies: OptimalPolicies | None
    baseline: Performance | None
    baselines: tuple[Performance, ...]
    is_complete: bool
    recommendation: Advice
    most_bits: float
    noise: float

    @property
    def price_of_transparency(self) -> float | None:
        """The Eq. 4 policy's expected reward less the baseline's at the game's own weight."""
        return None if self.baseline is None else self.lead(self.optimal, self.baseline)

    @property
    def best(self) -> Performance:
        """The policy that earns most.

        Of equals it is Eq. 4's, or else the baseline with the plainest weight.
        """
        return self._best_of((self.optimal, *self.baselines)) or self.optimal

    @property
    def best_transparent(self) -> Performance | None:
        """The same among the policies that reveal something."""
        return self._best_of(filter(self.is_transparent, (self.optimal, *self.baselines)))

    @property
    def changes(self) -> tuple[Performance, ...]:
        """The Eq. 4 policy, then each baseline whose reward or bits differ from those at the weight
        before.
        """
        pairs = itertools.pairwise((self.optimal, *self.baselines))
        return self.optimal, *(
            new
            for old, new in pairs
            if self.lead(new, old) or new.bits_revealed != old.bits_revealed
        )

    @property
    def least_weight(self) -> float | None:
        """The least weight tried at which the baseline tells all types apart, or None if none
        does.
        """
        return next(
            (each.weight for each in (self.optimal, *self.baselines) if each.tells_types_apart),
            None,
        )

    @property
    def advice(self) -> OptimalPolicies | None:
        """Whether to make the robot opaque or transparent, or either will do.

        None past a size limit.
        """
        return self.recommendation.kind

    @property
    def ceiling(self) -> float | None:
        """The optimum with a Bayesian human, which no team can beat, or None past a size limit."""
        return self.recommendation.ceiling

    @property
    def overrules_eq_4(self) -> bool:
        """Whether just one of the advice and Eq. 4's verdict calls for a transparent robot."""
        return self.recommendation.overrules(self.optimal_policies)

    def is_transparent(self, policy: Performance) -> bool:
        """Whether it is not rationally opaque, or shows more along the way than the Eq. 4 policy
        does.
        """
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
        return (
            policy is not self.optimal,
            policy != self.baseline,
            len(f"{policy.weight:.12f}".rstrip("0")),
        )
