"""The keys that say what a study is to test, and on whom: `hypotheses`, `sample` and `exclude`."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.text import counted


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


@dataclass(frozen=True)
class Exclusions:
    """Which participants are left out of the analysis although they finished. They are paid.

    Attributes:
        failed_checks: Exclude those who fail at least this many attention checks.
        under_minutes: Exclude those who take less than this from enrolment to the end.
        move_under_seconds: Exclude those whose median move takes less than this.
        replace: Whether an excluded participant's seat goes to the next person.
    """

    failed_checks: int | None = None
    under_minutes: float | None = None
    move_under_seconds: float | None = None
    replace: bool = False

    def __post_init__(self) -> None:
        for key in ("failed_checks", "under_minutes", "move_under_seconds"):
            limit = getattr(self, key)
            if limit is not None and limit <= 0:
                raise InputError(f"{key} must be above 0, found {limit:g}")

    def in_words(self) -> list[str]:
        """Each rule as a phrase that follows "participants who"."""
        rules = []
        if self.failed_checks:
            rules.append(f"failed at least {counted(self.failed_checks, 'attention check')}")
        if self.under_minutes:
            rules.append(f"finished in under {self.under_minutes:g} min")
        if self.move_under_seconds:
            rules.append(f"took a median of under {self.move_under_seconds:g} s a move")
        return rules
