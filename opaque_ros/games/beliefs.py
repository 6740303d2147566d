"""Human models: how a belief changes with what the human sees (Eq. 2, and Section 5's stand-ins for
it).

Beliefs are kept in exact arithmetic, so that rounding never makes two of them look alike or apart.
"""

import functools
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, NamedTuple, TypeAlias

from opaque_ros.errors import InputError
from opaque_ros.games.checks import exact
from opaque_ros.games.states import State

Odds: TypeAlias = tuple[int, ...]
"""Chances as whole numbers in lowest terms, one for each type: (4, 1) is 0.8 and 0.2."""


class Belief(NamedTuple):
    """All that a human carries from step to step: the paper's b, and the prior if their model looks
    back to it.
    """

    odds: Odds
    prior: Odds = ()

    @property
    def chances(self) -> tuple[float, ...]:
        total = sum(self.odds)
        return tuple([weight / total for weight in self.odds])


class Observation(NamedTuple):
    """What the human has to go on after one move.

    Each tuple but `ranking` has an entry for each type.

    Attributes:
        types: the types' names.
        ranking: their places, from the least capable to the most.
        action: what the robot did.
        able: whether the type could have done that.
        likelihoods: the game's P(action | state, type).
        state: the state in which the robot acted.
        prior: the belief before the first move.
        assigned: whether the policy gave the type this action. Only for a model that
        `knows_policy`.
        outcome: the next state and the reward. Only for a model that `sees_outcome`.
        chances: the type's chance of that outcome. Only for a model that `sees_outcome`.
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
    """A human model.

    To write one, subclass this, give it `update`, and pass an instance to `Human`.

    Attributes:
        sees_outcome: whether the belief depends on how a move turned out, and not only on the
        robot's action.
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
        """The new belief, as a weight for each type.

        The weights are scaled to sum to 1; if all are 0, it stays.

        It must depend on its arguments alone.
        """

    def _after(self, belief: Belief, seen: Observation) -> Belief:
        """`update` as the solver calls it."""
        arguments = _fractions(belief.odds), seen._replace(prior=_fractions(belief.prior))
        weights = self.update(*arguments)
        if not _are_weights(weights, len(belief.odds)):
            raise InputError(
                f"the {self.name} human must give a finite weight of 0 or more for each of "
                f"{len(belief.odds)} types, but after {seen.action!r} at the belief "
                f"{list(belief.chances)} it gave {weights!r}"
            )
        if list(self.update(*arguments)) != list(weights):
            raise InputError(
                f"the {self.name} human gave two answers to one question; `update` must draw no "
                "numbers"
            )
        return Belief(as_odds(weights), belief.prior) if any(weights) else belief


class BuiltInLearner(Learner):
    """A model that works on whole numbers, and reads so little that the solver shares its updates
    between states.
    """

    keeps_prior: ClassVar[bool] = False
    reads_likelihoods: ClassVar[bool] = False

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        return _fractions(self._after(Belief(as_odds(belief), as_odds(seen.prior)), seen).odds)

    @abstractmethod
    def _after(self, belief: Belief, seen: Observation) -> Belief: ...


class Bayesian(BuiltInLearner):
    """Eq. 2 with the policy as the likelihood."""

    name = "bayesian"
    sees_outcome = True
    knows_policy = True

    def _after(self, belief: Belief, seen: Observation) -> Belief:
        return weighed(belief, seen.assigned, _odds_of(seen.chances))


class Likelihood(BuiltInLearner):
    """Eq. 2 with a fixed P(action | state, type)."""

    name = "likelihood"
    sees_outcome = True
    reads_likelihoods = True

    def _after(self, belief: Belief, seen: Observation) -> Belief:
        return weighed(belief, _odds_of(seen.likelihoods), _odds_of(seen.chances))


@dataclass(frozen=True)
class Incremental(BuiltInLearner):
    """Moves `rate` of belief to the least capable type that could have acted so.

    A type ruled out stays out.
    """

    rate: float
    limits: tuple[float, float]
    name = "incremental"

    def _after(self, belief: Belief, seen: Observation) -> Belief:
        believed = [place for place in seen.ranking if belief.odds[place]]
        suspects = [place for place in believed if seen.able[place]]
        if len(believed) == 1 or not suspects:
            return belief
        return Belief(
            _shift(self.rate, *self.limits, seen.ranking).towards(suspects[0], belief.odds),
            belief.prior,
        )


@dataclass(frozen=True)
class BoundedMemory(BuiltInLearner):
    """As `Incremental`, but from the prior each time."""

    rate: float
    name = "bounded-memory"
    keeps_prior = True

    def _after(self, belief: Belief, seen: Observation) -> Belief:
        suspect = next(place for place in seen.ranking if seen.able[place])
        return Belief(
            _shift(self.rate, 0, 1, seen.ranking).towards(suspect, belief.prior), belief.prior
        )


class _Shift:
    """A rate and each type's limits, in whole multiples of one unit."""

    def __init__(self, rate: float, low: float, high: float, ranking: tuple[int, ...]) -> None:
        step, least, most = map(exact, (rate, low, high))
        others = max(len(ranking) - 1, 1)
        self._unit = math.lcm(step.denominator, least.denominator, most.denominator) * others
        self._rate = int(step * self._unit)
        limits = {
            place: (least, most) if rank else (1 - most, 1 - least)
            for rank, place in enumerate(ranking)
        }
        self._bounds = {
            p: (int(a * self._unit / others), int(b * self._unit)) for p, (a, b) in limits.items()
        }
        self._donors = {
            place: ranking[:rank] + ranking[:rank:-1] for rank, place in enumerate(ranking)
        }

    def towards(self, suspect: int, odds: Odds) -> Odds:
        """Taking from the others in turn, not in proportion, keeps the beliefs finite in any length
        of game.
        """
        whole = math.lcm(sum(odds), self._unit)
        stretch, scale = whole // sum(odds), whole // self._unit
        weights = [weight * stretch for weight in odds]
        floor, ceiling = self._bounds[suspect]
        wanted = (
            min(max(weights[suspect] + self._rate * scale, floor * scale), ceiling * scale)
            - weights[suspect]
        )
        for donor in self._donors[suspect]:
            if weights[donor]:
                given = min(wanted, max(weights[donor] - self._bounds[donor][0] * scale, 0))
                weights[donor] -= given
                weights[suspect] += given
                wanted -= given
        return _lowest_terms(weights)


_shift = functools.lru_cache(_Shift)


def as_odds(chances: Iterable[float | Fraction]) -> Odds:
    fractions = [chance if isinstance(chance, Fraction) else exact(chance) for chance in chances]
    unit = math.lcm(*(fraction.denominator for fraction in fractions))
    return _lowest_terms(
        [fraction.numerator * (unit // fraction.denominator) for fraction in fractions]
    )


_odds_of = functools.lru_cache(4096)(as_odds)


def weighed(belief: Belief, *likelihoods: Sequence[int]) -> Belief:
    """Eq. 2. What no type still believed in could have done teaches nothing."""
    odds = list(map(math.prod, zip(belief.odds, *filter(None, likelihoods), strict=True)))
    return Belief(_lowest_terms(odds), belief.prior) if any(odds) else belief


def _lowest_terms(weights: Sequence[int]) -> Odds:
    divisor = math.gcd(*weights) or 1
    return tuple([weight // divisor for weight in weights])


def _fractions(odds: Odds) -> tuple[Fraction, ...]:
    return tuple(Fraction(weight, sum(odds)) for weight in odds)


def _are_weights(weights: object, count: int) -> bool:
    if not isinstance(weights, Sized) or not isinstance(weights, Iterable) or len(weights) != count:
        return False
    return all(
        isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf for weight in weights
    )
