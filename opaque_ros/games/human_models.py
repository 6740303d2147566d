"""The built-in human models: Bayes' rule (Eq. 2), and Section 5's simpler learners."""

import enum
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import (
    BuiltInLearner,
    Learner,
    Observation,
    Odds,
    as_fractions,
    as_odds,
    lowest_terms,
)
from opaque_ros.games.checks import check_probability, exact
from opaque_ros.games.user_code import load_factory, split_python_name


class HumanModel(enum.Enum):
    """The names of the built-in human models. An unknown name raises `InputError`."""

    INCREMENTAL = "incremental"
    BOUNDED_MEMORY = "bounded-memory"
    BAYESIAN = "bayesian"
    LIKELIHOOD = "likelihood"

    @property
    def uses_rate(self) -> bool:
        """Whether the model needs a learning rate."""
        return self in (HumanModel.INCREMENTAL, HumanModel.BOUNDED_MEMORY)

    @classmethod
    def _missing_(cls, value: object) -> "HumanModel":
        return cls(choose(str(value), (model.value for model in cls), "human model"))


@dataclass(frozen=True)
class Human:
    """How the human in a game learns the robot's type.

    Attributes:
        model: a built-in model or its name, or a `Learner` of your own.
        rate: how much probability one action moves, from 0 to 1. Only the incremental and
            bounded-memory models use it.
        limits: the least and the most that the incremental model believes in the capable type.

    Raises:
        InputError: for an unknown model, a missing rate, or a number outside 0 to 1.
    """

    model: HumanModel | Learner = HumanModel.BAYESIAN
    rate: float | None = None
    limits: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        if isinstance(self.model, type):
            name = self.model.__name__
            raise InputError(f"the human model {name} is a class; pass an instance, as in {name}()")
        if not isinstance(self.model, Learner):
            object.__setattr__(self, "model", HumanModel(self.model))
        if self.rate is not None:
            check_probability(self.rate, "the rate")
        elif self.uses_rate:
            raise InputError(f"the {self.name} human needs a rate from 0 to 1")
        low, high = self.limits
        if not 0 <= low <= high <= 1:
            raise InputError(
                f"the limits must be from 0 to 1, the lower first, found [{low:g}, {high:g}]"
            )

    def __str__(self) -> str:
        if self.uses_rate:
            return f"{self.name} human at rate {self.rate:g}"
        return "Bayesian human" if self.model is HumanModel.BAYESIAN else f"{self.name} human"

    @property
    def name(self) -> str:
        """The model's name."""
        return self.model.name if isinstance(self.model, Learner) else self.model.value

    @property
    def uses_rate(self) -> bool:
        """Whether `rate` has an effect."""
        return isinstance(self.model, HumanModel) and self.model.uses_rate

    @property
    def learner(self) -> Learner:
        """The model as an object that updates beliefs."""
        match self.model:
            case HumanModel.INCREMENTAL:
                return Incremental(self.rate or 0.0, self.limits)
            case HumanModel.BOUNDED_MEMORY:
                return BoundedMemory(self.rate or 0.0)
            case HumanModel.BAYESIAN:
                return Bayesian()
            case HumanModel.LIKELIHOOD:
                return Likelihood()
        return self.model


def load_human_model(name: str) -> HumanModel | Learner:
    """A built-in model by name, or an instance of the `Learner` that `file.py:Class` names.

    Raises:
        InputError: for an unknown name, or a file that does not define such a class.
    """
    python_name = split_python_name(name)
    if python_name is None:
        return HumanModel(name)
    path, class_name = python_name
    if not class_name:
        raise InputError(f"{name}: name the human model's class too, as in {path}:MyHuman")
    return load_factory(path, class_name, Learner)()  # type: ignore[type-abstract]


class Bayesian(BuiltInLearner):
    """Eq. 2 with the robot's policy as the likelihood."""

    name = "bayesian"
    sees_outcome = True
    knows_policy = True

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        return _bayes_rule(belief, seen.assigned, seen.chances)


class Likelihood(BuiltInLearner):
    """Eq. 2 with a fixed P(action | state, type)."""

    name = "likelihood"
    sees_outcome = True
    reads_likelihoods = True

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        return _bayes_rule(belief, seen.likelihoods, seen.chances)


@dataclass(frozen=True)
class Incremental(BuiltInLearner):
    """Moves `rate` of belief to the least capable type that could have taken the action.

    A type that has been ruled out stays ruled out.
    """

    rate: float
    limits: tuple[float, float]
    name = "incremental"

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        odds = as_odds(belief)
        believed = [index for index in seen.ranking if odds[index]]
        candidates = [index for index in believed if seen.able[index]]
        if len(believed) == 1 or not candidates:
            return belief
        shift = _belief_shift(self.rate, *self.limits, seen.ranking)
        return as_fractions(shift.towards(candidates[0], odds))


@dataclass(frozen=True)
class BoundedMemory(BuiltInLearner):
    """Like `Incremental`, but every update starts again from the prior."""

    rate: float
    name = "bounded-memory"
    reads_prior = True

    def update(self, belief: tuple[Fraction, ...], seen: Observation) -> Sequence[Fraction]:
        candidate = next(index for index in seen.ranking if seen.able[index])
        shift = _belief_shift(self.rate, 0, 1, seen.ranking)
        return as_fractions(shift.towards(candidate, as_odds(seen.prior)))


_likelihood_odds = functools.lru_cache(4096)(as_odds)


def _bayes_rule(
    belief: tuple[Fraction, ...], *likelihoods: tuple[float, ...]
) -> tuple[Fraction, ...]:
    """Eq. 2. If no type that is still believed in could explain what was seen, the belief stays."""
    factors = [_likelihood_odds(likelihood) for likelihood in likelihoods if likelihood]
    posterior = [math.prod(terms) for terms in zip(as_odds(belief), *factors, strict=True)]
    return as_fractions(lowest_terms(posterior)) if any(posterior) else belief


class _BeliefShift:
    """Moves `rate` of belief to one type, keeping every type between its floor and its ceiling.

    The belief is taken from the other types in turn, not in proportion. That keeps the number of
    different beliefs finite however long the game is. Probabilities are held as whole multiples of
    one unit, which is several times faster than `Fraction`.
    """

    def __init__(self, rate: float, low: float, high: float, ranking: tuple[int, ...]) -> None:
        other_types = max(len(ranking) - 1, 1)
        denominators = [exact(number).denominator for number in (rate, low, high)]
        self._units = math.lcm(*denominators) * other_types
        self._rate = int(exact(rate) * self._units)
        self._floor: dict[int, int] = {}
        self._ceiling: dict[int, int] = {}
        self._donors: dict[int, tuple[int, ...]] = {}
        for rank, index in enumerate(ranking):
            least, most = exact(low), exact(high)
            if rank == 0:
                least, most = 1 - most, 1 - least
            self._floor[index] = int(least * self._units / other_types)
            self._ceiling[index] = int(most * self._units)
            less_capable, more_capable = ranking[:rank], ranking[rank + 1 :]
            self._donors[index] = less_capable + more_capable[::-1]

    def towards(self, recipient: int, odds: Odds) -> Odds:
        total = math.lcm(sum(odds), self._units)
        unit = total // self._units
        weights = [weight * (total // sum(odds)) for weight in odds]

        target = weights[recipient] + self._rate * unit
        target = min(max(target, self._floor[recipient] * unit), self._ceiling[recipient] * unit)
        for donor in self._donors[recipient]:
            if weights[donor]:
                spare = max(weights[donor] - self._floor[donor] * unit, 0)
                moved = min(target - weights[recipient], spare)
                weights[donor] -= moved
                weights[recipient] += moved
        return lowest_terms(weights)


_belief_shift = functools.lru_cache(_BeliefShift)
