"""Scored scales, and the rules by which a participant is left out of the analysis."""

import enum
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError
from opaque_ros.study.protocol.questions import DEFAULT_SCALE, Question


class ScoreMethod(enum.Enum):
    MEAN = "mean"
    SUM = "sum"


@dataclass(frozen=True)
class RatingScale:
    """Items that are rated alike and scored together.

    An item may have two ends of its own, as its `scale`.

    An item with `expect` is an attention check, and no part of the score. `source` is for the
    report: a citation, or that the scale is not validated.
    """

    items: tuple[Question, ...]
    ends: tuple[str, str] | None = None
    points: int = len(DEFAULT_SCALE)
    numbers: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()
    score: ScoreMethod = ScoreMethod.MEAN
    source: str = ""

    def __post_init__(self) -> None:
        items = []
        for place, item in enumerate(self.items):
            try:
                items.append(self._rated(item))
            except InputError as error:
                raise InputError(f"items[{place}]: {error}") from None
        object.__setattr__(self, "items", tuple(items))
        if all(item.expect for item in items):
            raise InputError("items: a scale needs at least one item to score")

    def asked(self, name: str) -> tuple[Question, ...]:
        """The items as they are met, when this scale is called `name`."""
        return tuple(item if item.expect else replace(item, part_of=name) for item in self.items)

    def _rated(self, item: Question) -> Question:
        if item.choices or item.between or item.probe:
            if item.expect:
                return item
            raise InputError(
                "an item is rated on the scale's points, so it has no choices, between or probe"
            )
        if not (ends := item.scale or self.ends):
            raise InputError("give the scale its two `ends`, or each item a `scale` of its own")
        if item.points not in (len(DEFAULT_SCALE), self.points) or item.numbers not in (
            None,
            self.numbers,
        ):
            raise InputError("all items have the same points and numbers; give them beside `items`")
        return replace(
            item,
            scale=ends,
            points=self.points,
            numbers=self.numbers,
            labels=item.labels or self.labels,
        )


@dataclass(frozen=True)
class Exclusions:
    """Who finishes, is paid, and is left out of the analysis all the same.

    Attributes:
        failed_checks: whoever fails at least this many attention checks.
        under_minutes: whoever takes less from consent to the end.
        move_under_seconds: whoever's median move takes less.
        replace: their seat goes to the next person.
    """

    failed_checks: int | None = None
    under_minutes: float | None = None
    move_under_seconds: float | None = None
    replace: bool = False

    def __post_init__(self) -> None:
        for key in ("failed_checks", "under_minutes", "move_under_seconds"):
            if (limit := getattr(self, key)) is not None and limit <= 0:
                raise InputError(f"{key} must be above 0, found {limit:g}")

    def in_words(self) -> list[str]:
        """Each rule, to follow "participants who"."""
        rules = []
        if self.failed_checks:
            rules.append(
                f"failed at least {self.failed_checks} attention "
                f"check{'s' * (self.failed_checks > 1)}"
            )
        if self.under_minutes:
            rules.append(f"finished in under {self.under_minutes:g} min")
        if self.move_under_seconds:
            rules.append(f"took a median of under {self.move_under_seconds:g} s a move")
        return rules
