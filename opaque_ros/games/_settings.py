"""How the human learns, and what the transparent baseline rewards. The solver gives these their effect."""

import enum
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.games._checks import check_chance, check_number


class HumanModel(enum.Enum):
    """How the human's belief changes on seeing the robot's action."""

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
    """A human model, its learning `rate`, and the `limits` within which an incremental belief moves."""

    model: HumanModel = HumanModel.BAYESIAN
    rate: float | None = None
    limits: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", HumanModel(self.model))
        if self.rate is not None:
            check_chance(self.rate, "the rate")
        elif self.model.uses_rate:
            raise InputError(f"the {self.model.value} human needs a rate from 0 to 1")
        low, high = self.limits
        if not 0 <= low <= high <= 1:
            raise InputError(f"the limits must be from 0 to 1, the lower first, found [{low:g}, {high:g}]")

    def __str__(self) -> str:
        name = "Bayesian" if self.model is HumanModel.BAYESIAN else self.model.value
        return f"{name} human" + (f" at rate {self.rate:g}" if self.model.uses_rate else "")


class Bonus(enum.Enum):
    """What the transparent baseline adds to each step, times its weight."""

    DISTANCE = "distance"
    """The distance between the actions assigned to the two types, as in the paper."""
    LEGIBILITY = "legibility"
    """The human's belief in the true type after the move."""


@dataclass(frozen=True)
class Transparency:
    """The transparent baseline. Without a `bonus`, two types get the distance and any other number legibility."""

    weight: float = 1.0
    bonus: Bonus | None = None

    def __post_init__(self) -> None:
        if self.bonus is not None:
            object.__setattr__(self, "bonus", Bonus(self.bonus))
        if check_number(self.weight, "the weight") < 0:
            raise InputError(f"the weight must not be negative, found {self.weight:g}")
