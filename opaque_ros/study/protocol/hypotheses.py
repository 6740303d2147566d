"""The keys that say what a study is to test, and on how many people: `hypotheses` and `sample`."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError


class Expectation(enum.Enum):
    GREATER = "greater"
    LESS = "less"
    DIFFERENT = "different"
    EQUIVALENT = "equivalent"


@dataclass(frozen=True)
class Hypothesis:
    """A prediction about one measure.

    Attributes:
        compare: The levels of a factor, the first minus the second. Two factors give the difference
            of those differences. A factor with more levels is tested for any difference among them.
        interaction: Short for `compare` with every level of these factors. Loading expands it.
        against: In place of `compare`, the value with which the mean is compared.
        at: For some other factors, the only level that counts. The rest are averaged over.
        margin: The largest difference that counts as equivalent, in the measure's units.
        covariates: The measures from before the first game that the test adjusts for.
        text: The hypothesis in the researcher's own words.
    """

    measure: str
    expect: Expectation
    compare: dict[str, tuple[str, ...]] = field(default_factory=dict)
    interaction: tuple[str, ...] = ()
    against: float | None = None
    at: dict[str, str] = field(default_factory=dict)
    margin: float | None = None
    covariates: tuple[str, ...] = ()
    text: str = ""

    def __post_init__(self) -> None:
        if bool(self.compare) + bool(self.interaction) + (self.against is not None) != 1:
            raise InputError("give exactly one of compare, against and interaction")
        if self.interaction and self.expect is not Expectation.DIFFERENT:
            raise InputError(
                f"expect: an interaction can only be different, found {self.expect.value}; for a "
                "direction or a margin, give two levels of each factor under `compare`"
            )
        if self.is_omnibus and self.expect is not Expectation.DIFFERENT:
            raise InputError(
                f"expect: more than two levels can only be different, found {self.expect.value}"
            )
        if (self.expect is Expectation.EQUIVALENT) != (self.margin is not None):
            raise InputError("margin: give one with `expect: equivalent`, and with nothing else")
        if self.margin is not None and self.margin <= 0:
            raise InputError(f"margin: must be above 0, found {self.margin:g}")

    @property
    def is_omnibus(self) -> bool:
        """Whether it is about several differences at once, and so takes an F test."""
        return any(len(levels) > 2 for levels in self.compare.values())

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels that count, for each factor that it names."""
        return self.compare | {factor: (level,) for factor, level in self.at.items()}

    def includes(self, condition: Mapping[str, str]) -> bool:
        """Whether a value that is measured in this condition counts."""
        return all(condition[factor] in levels for factor, levels in self.levels.items())


@dataclass(frozen=True)
class PlannedSample:
    """The number of participants who are to be analysed, and the `reason` for that number."""

    size: int
    reason: str = ""

    def __post_init__(self) -> None:
        if self.size < 2:
            raise InputError(f"size: must be at least 2, found {self.size}")
