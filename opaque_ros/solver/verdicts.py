"""Section 4.1's definitions of opacity, applied to a solved game."""

import enum
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.policy import UNDECIDED, Answers, AnyPolicy, PlayResults

_BITS_DECIMALS = 12
_REWARD_DIGITS = 14
_REWARD_DECIMALS = 10


class OptimalPolicies(str, enum.Enum):
    """Whether every optimal policy is rationally opaque, none is, or it depends on a tie."""

    OPAQUE = "opaque"
    TRANSPARENT = "transparent"
    EITHER = "either"

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Verdicts:
    """What solving a game says about one start. A verdict past its search limit is None.

    Attributes:
        value: Eq. 4's V, including any transparency bonus, in the game's unit of reward.
        expected_reward: what the team really earns: each type's play with the rational human,
            weighted by the prior.
        rationally_opaque: whether the rational human ends at the same belief, or distribution of
            beliefs, with every type.
        fully_opaque: whether every human does.
        optimal_policies: whether rational opacity is needed, ruled out, or a matter of ties.
    """

    value: float
    expected_reward: float
    rationally_opaque: bool | None
    fully_opaque: bool | None
    optimal_policies: OptimalPolicies | None


class VerdictArrays(NamedTuple):
    """The verdicts of every start, in a game of one length."""

    value: Floats
    expected_reward: Floats
    bits_revealed: Floats
    rationally_opaque: Answers
    exposable: Answers
    depends_on_ties: Answers

    def by_start(self) -> Iterator[tuple[Verdicts, float | None]]:
        """Each start's verdicts, and the bits that it reveals."""
        # Many starts have the same results, and building the objects is slower than solving.
        return map(functools.cache(_verdicts_of_one), *(column.tolist() for column in self))


def judge(
    policy: AnyPolicy, lengths: Sequence[int], results: PlayResults | None = None
) -> Iterator[VerdictArrays]:
    """The verdicts at each length. `results` are those of `policy.play(lengths)`, if known."""
    results = results or policy.play(lengths)
    for steps, reward, bits, opaque in zip(lengths, *results, strict=True):
        yield VerdictArrays(
            value=policy.value(steps),
            expected_reward=reward,
            bits_revealed=bits,
            rationally_opaque=opaque,
            exposable=policy.exposable(steps, opaque),
            depends_on_ties=policy.depends_on_ties(steps, opaque),
        )


def judge_start(policy: AnyPolicy, lengths: Sequence[int], results: PlayResults) -> list[Verdicts]:
    """The verdicts at each length, for a policy with a single start."""
    return [next(arrays.by_start())[0] for arrays in judge(policy, lengths, results)]


def as_optional_bool(answer: int) -> bool | None:
    """One of `Answers` as True, False or None."""
    return None if answer == UNDECIDED else bool(answer)


def _verdicts_of_one(
    value: float, reward: float, bits: float, opaque: int, exposable: int, depends_on_ties: int
) -> tuple[Verdicts, float | None]:
    if UNDECIDED in (opaque, depends_on_ties):
        optimal_policies = None
    elif depends_on_ties:
        optimal_policies = OptimalPolicies.EITHER
    else:
        optimal_policies = OptimalPolicies.OPAQUE if opaque else OptimalPolicies.TRANSPARENT
    verdicts = Verdicts(
        value=round_reward(value),
        expected_reward=round_reward(reward),
        rationally_opaque=as_optional_bool(opaque),
        fully_opaque=None if exposable == UNDECIDED else not exposable,
        optimal_policies=optimal_policies,
    )
    return verdicts, round_bits(bits)


def entropy(probabilities: Sequence[float]) -> float:
    """A distribution's entropy, in bits."""
    return round_bits(-sum(p * math.log2(p) for p in probabilities if p)) or 0.0


def round_bits(bits: float) -> float | None:
    """Bits without their rounding error. NaN, which means past a size limit, becomes None."""
    return None if math.isnan(bits) else round(bits, _BITS_DECIMALS) + 0.0


def round_reward(reward: float) -> float:
    """A reward without its rounding error, so that 38.2 is stored as 38.2 on every machine."""
    if abs(reward) < 10 ** (_REWARD_DIGITS - _REWARD_DECIMALS):
        return float(f"{reward:.{_REWARD_DIGITS}g}") + 0.0  # Adding 0.0 turns -0.0 to 0.0.
    return round(reward, _REWARD_DECIMALS)
