"""How the human learns, and what the transparent baseline rewards."""

import enum
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import Bayesian, BoundedMemory, Incremental, Learner, Likelihood
from opaque_ros.games.checks import check_number, check_probability


class HumanModel(enum.Enum):
    """The names of the built-in human models."""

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
    """A human model: a `Learner` of your own, or a built-in one with its learning `rate` and
    incremental `limits`.
    """

    model: HumanModel | Learner = HumanModel.BAYESIAN
    rate: float | None = None
    limits: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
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
        name = "Bayesian" if self.model is HumanModel.BAYESIAN else self.name
        return f"{name} human" + (f" at rate {self.rate:g}" if self.uses_rate else "")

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
        if isinstance(self.model, Learner):
            return self.model
        rate = self.rate or 0.0
        return {
            HumanModel.INCREMENTAL: Incremental(rate, self.limits),
            HumanModel.BOUNDED_MEMORY: BoundedMemory(rate),
            HumanModel.BAYESIAN: Bayesian(),
            HumanModel.LIKELIHOOD: Likelihood(),
        }[self.model]


class Bonus(enum.Enum):
    """What the transparent baseline adds to each step, times its weight."""

    DISTANCE = "distance"
    """The distance between the actions assigned to the two types, as in the paper."""
    LEGIBILITY = "legibility"
    """The human's belief in the true type after the move."""
    TELLING = "telling"
    """1 for one of those of the type's actions that the fewest other types have."""


@dataclass(frozen=True)
class Transparency:
    """The transparent baseline.

    Without a `bonus`, two types get the distance and any other number legibility.
    """

    weight: float = 1.0
    bonus: Bonus | None = None

    def __post_init__(self) -> None:
        if self.bonus is not None:
            object.__setattr__(self, "bonus", Bonus(self.bonus))
        if check_number(self.weight, "the weight") < 0:
            raise InputError(f"the weight must not be negative, found {self.weight:g}")
