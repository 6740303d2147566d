"""The human's belief about the robot's type, and the one interface for updating it (Eq. 2).

A human model implements `Learner.update`. Everything that follows a belief calls `update_belief`.
The models themselves, Bayes' rule among them, are in `human_models`.

Beliefs are exact, so rounding never makes two equal beliefs look different, or the reverse.
"""

import functools
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import ClassVar, NamedTuple, TypeAlias

from opaque_ros.errors import InputError
from opaque_ros.games.checks import exact
from opaque_ros.games.states import State

Odds: TypeAlias = tuple[int, ...]
"""A distribution over the types as whole numbers in lowest terms: (4, 1) is 0.8 and 0.2."""


class Belief(NamedTuple):
    """All that a human carries from one step to the next.

    Attributes:
        odds: the paper's b.
        prior: the first belief, if the human's model looks back to it.
    """

    odds: Odds
    prior: Odds = ()

    @property
    def probabilities(self) -> tuple[float, ...]:
        return _as_floats(self.odds)


class Observation(NamedTuple):
    """What the human has to go on after one move.

    Each tuple but `ranking` and `outcome` has one entry for each type.

    Attributes:
        types: the types' names.
        ranking: the types' indices, from the least capable to the most.
        action: what the robot did.
        able: whether the type could have done that.
        likelihoods: the game's P(action | state, type).
        state: the state in which the robot acted.
        prior: the belief before the first move.
        assigned: whether the policy gave the type this action, if the model `knows_policy`.
        outcome: the next state and the reward, if the model `sees_outcome`.
        chances: the type's probability of that outcome, if the model `sees_outcome`.
    """

    types: tuple[str, ...]
    ranking: tuple[int, ...]
    action: str
    able: tuple[bool, ...]
    likelihoods: tuple[float, ...] = ()
    state: State = None
    prior: tuple[Fraction, ...] = ()
    assigned: tuple[bool, ...] = ()
    outcome: tuple[State, float] | None = None
    chances: tuple[float, ...] = ()


class Learner(ABC):
    """A human model. To write one, subclass this, define `update`, and pass an instance to `Human`.

    Attributes:
        sees_outcome: whether the belief depends on how a move turned out, as well as on the action.
        knows_policy: whether it depends on which types the policy gave that action.
    """

    sees_outcome: bool = False
    knows_policy: bool = False

    @property
    def name(self) -> str:
        """What reports call this model."""
        return type(self).__name__

    @abstractmethod
    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[float | Fraction]:
        """The new belief, as a weight of 0 or more for each type.

        The weights are scaled to sum to 1. If all are 0, the belief stays as it was.
        The result must depend on the arguments alone.
        """


class BuiltInLearner(Learner):
    """A model that declares which parts of an `Observation` it reads.

    It is shown only those, so that many moves look alike to it and share one update.
    """

    reads_prior: ClassVar[bool] = False
    reads_likelihoods: ClassVar[bool] = False


def update_belief(learner: Learner, belief: Belief, observation: Observation) -> Belief:
    """The belief after one observation: Eq. 2, or the model's substitute for it.

    Raises:
        InputError: if a user's model returns something other than weights, or is random.
    """
    if belief.prior:
        observation = observation._replace(prior=as_fractions(belief.prior))
    weights = learner.update(as_fractions(belief.odds), observation)
    if not isinstance(learner, BuiltInLearner):
        _check_update(learner, belief, observation, weights)
    odds = as_odds(weights)
    return Belief(odds, belief.prior) if any(odds) else belief


def as_odds(weights: Iterable[float | Fraction]) -> Odds:
    """The smallest whole numbers that are in the same proportions as `weights`."""
    if isinstance(weights, _Fractions):
        return weights.odds
    ratios = [
        (weight if type(weight) is Fraction else exact(weight)).as_integer_ratio()
        for weight in weights
    ]
    common = math.lcm(*[denominator for _, denominator in ratios])
    return lowest_terms([numerator * (common // denominator) for numerator, denominator in ratios])


def lowest_terms(weights: Sequence[int]) -> Odds:
    divisor = math.gcd(*weights) or 1
    return tuple([weight // divisor for weight in weights])


class _Fractions(tuple[Fraction, ...]):
    """Probabilities that remember their odds. Converting back would double the cost of updates."""

    odds: Odds


@functools.lru_cache(4096)
def as_fractions(odds: Odds) -> tuple[Fraction, ...]:
    """Odds in lowest terms as probabilities that sum to exactly 1."""
    total = sum(odds)
    fractions = _Fractions([Fraction(weight, total) for weight in odds])
    fractions.odds = odds
    return fractions


@functools.lru_cache(4096)
def _as_floats(odds: Odds) -> tuple[float, ...]:
    total = sum(odds)
    return tuple([weight / total for weight in odds])


def _check_update(
    learner: Learner, belief: Belief, observation: Observation, weights: Sequence[float | Fraction]
) -> None:
    type_count = len(belief.odds)
    has_right_length = isinstance(weights, Collection) and len(weights) == type_count
    if not (has_right_length and all(map(_is_weight, weights))):
        raise InputError(
            f"the {learner.name} human must give a finite weight of 0 or more for each of "
            f"{type_count} types, but after {observation.action!r} at the belief "
            f"{list(belief.probabilities)} it gave {weights!r}. Return a list in the order of "
            "`seen.types`; `seen.chances` and `seen.assigned` are empty unless the class sets "
            "`sees_outcome` or `knows_policy`"
        )
    if list(learner.update(as_fractions(belief.odds), observation)) != list(weights):
        raise InputError(
            f"the {learner.name} human gave two different beliefs for the same observation; "
            "`update` must not draw random numbers"
        )


def _is_weight(weight: object) -> bool:
    return isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf
