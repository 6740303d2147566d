"""Scored questionnaire scales, and the rules that exclude a participant from the analysis."""

import enum
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError
from opaque_ros.study.protocol.questions import DEFAULT_POINTS, Question
from opaque_ros.text import counted


class ScoreMethod(enum.Enum):
    MEAN = "mean"
    SUM = "sum"


@dataclass(frozen=True)
class RatingScale:
    """Items that are rated on the same points, and scored together.

    Attributes:
        items: An item with `expect` is an attention check, and is not scored.
        ends: The labels of the two ends, for each item that has no `scale` to say otherwise.
        source: For the report: a citation, or a statement that the scale is not validated.
    """

    items: tuple[Question, ...]
    ends: tuple[str, str] | None = None
    points: int = DEFAULT_POINTS
    numbers: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()
    score: ScoreMethod = ScoreMethod.MEAN
    source: str = ""

    def __post_init__(self) -> None:
        items = []
        for index, item in enumerate(self.items):
            try:
                items.append(self._with_shared_points(item))
            except InputError as error:
                raise InputError(f"items[{index}]: {error}") from None
        object.__setattr__(self, "items", tuple(items))
        if all(item.expect for item in items):
            raise InputError("items: a scale needs at least one item to score")

    def questions(self, name: str) -> tuple[Question, ...]:
        """The items as a form asks them, with the scored ones marked as part of scale `name`."""
        return tuple(item if item.expect else replace(item, part_of=name) for item in self.items)

    def _with_shared_points(self, item: Question) -> Question:
        if item.choices or item.between or item.probe:
            if item.expect:
                return item
            raise InputError(
                "an item is rated on the scale's points, so it has no choices, between or probe"
            )
        ends = item.scale or self.ends
        if not ends:
            raise InputError("give the scale its two `ends`, or each item a `scale` of its own")
        has_other_points = item.points not in (DEFAULT_POINTS, self.points)
        if has_other_points or item.numbers not in (None, self.numbers):
            raise InputError("all items have the same points and numbers; give them beside `items`")
        labels = item.labels or self.labels
        return replace(item, scale=ends, points=self.points, numbers=self.numbers, labels=labels)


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
