"""Section 4.1's definitions, applied to a solved game."""

import enum
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, Answers, Plays, SolvedPolicy

_BITS_DECIMALS = 12


class OptimalPolicies(str, enum.Enum):
    """Whether every optimal policy is rationally opaque, none is, or it hangs on how ties are
    broken.
    """

    OPAQUE = "opaque"
    TRANSPARENT = "transparent"
    EITHER = "either"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Verdicts:
    """What solving a game says about one start.

    Off plain games, a verdict past its search limit is None.

    Attributes:
        value: Eq. 4's V, with any transparency bonus.
        expected_reward: what the team really earns: each type's play with the rational human, by
        the prior.
        rationally_opaque: the rational human ends at the same belief, or distribution of them, with
        every type.
        fully_opaque: so does every human.
        optimal_policies: whether rational opacity is needed, ruled out, or a matter of ties.
    """

    value: float
    expected_reward: float
    rationally_opaque: bool | None
    fully_opaque: bool | None
    optimal_policies: OptimalPolicies | None


ANSWERS = {NO: False, YES: True, UNDECIDED: None}
_KINDS = {
    (YES, NO): OptimalPolicies.OPAQUE,
    (NO, NO): OptimalPolicies.TRANSPARENT,
    (YES, YES): OptimalPolicies.EITHER,
    (NO, YES): OptimalPolicies.EITHER,
}
"""By whether the solved policy is rationally opaque, and whether that hangs on a tie."""


class Judgement(NamedTuple):
    """The verdicts of every start in a game of one length, as arrays."""

    value: Floats
    expected_reward: Floats
    bits_revealed: Floats
    rationally_opaque: Answers
    exposable: Answers
    hangs_on_ties: Answers

    def by_start(self) -> Iterator[tuple[Verdicts, float | None]]:
        """Each start's verdicts and bits.

        Many starts have the same, and building them is slower than solving.
        """
        return map(functools.cache(_read), *(column.tolist() for column in self))


def judge(
    policy: SolvedPolicy[StateGraph], lengths: Sequence[int], plays: Plays | None = None
) -> Iterator[Judgement]:
    """Judge a game of each length in turn, from the policy's `plays` at those lengths if they are
    at hand.
    """
    for steps, earned, bits, opaque in zip(lengths, *(plays or policy.play(lengths)), strict=True):
        exposable, hangs = policy.exposable(steps, opaque), policy.hangs_on_ties(steps, opaque)
        yield Judgement(policy.value(steps), earned, bits, opaque, exposable, hangs)


def _read(
    value: float, reward: float, bits: float, opaque: int, exposable: int, hangs: int
) -> tuple[Verdicts, float | None]:
    fully = None if exposable == UNDECIDED else not exposable
    return Verdicts(
        round_reward(value),
        round_reward(reward),
        ANSWERS[opaque],
        fully,
        _KINDS.get((opaque, hangs)),
    ), round_bits(bits)


def entropy(chances: Sequence[float]) -> float:
    """In bits."""
    return round_bits(-sum(chance * math.log2(chance) for chance in chances if chance)) or 0.0


def round_bits(bits: float) -> float | None:
    return None if math.isnan(bits) else round(bits, _BITS_DECIMALS) + 0.0


def round_reward(number: float) -> float:
    """Drop the last digits' rounding noise, so that 38.2 is stored and printed as 38.2 on every
    machine.
    """
    return float(f"{number:.14g}") + 0.0 if abs(number) < 1e4 else round(number, 10)
