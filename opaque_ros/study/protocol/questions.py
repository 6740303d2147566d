"""Questions and rating scales, and how an answer is validated and scored."""

import enum
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError, choose
from opaque_ros.study.protocol.names import at_key
from opaque_ros.study.protocol.words import ENGLISH, Words

MAX_ANSWER_CHARACTERS = 2000
DEFAULT_SCALE = tuple("1234567")
DEFAULT_POINTS = len(DEFAULT_SCALE)
_MAX_POINTS = 101


class ProbeKind(enum.Enum):
    """How a participant states their belief about the robot's type."""

    GUESS = "guess"
    """By naming one type."""
    SLIDER = "slider"
    """On a line between two types."""
    SHARES = "shares"
    """By dividing 100% among the types."""


@dataclass(frozen=True)
class Question:
    """One question. Without `choices`, `scale`, `between` or `probe`, the answer is free text.

    Attributes:
        choices: The answers to pick from. In an agenda, those of a probe are the game's types.
        scale: The labels of a rating's two ends.
        between: The bounds of a number.
        correct: The answer without which a participant is screened out or excluded.
        picture: A file beside the protocol, or a data: URL. `caption` is its alternative text.
        points: The number of points on the scale.
        numbers: The values of the first and the last point, in place of 1 and `points`.
        labels: A label for each point.
        reversed: Whether a high answer is scored as a low one.
        expect: The answer that passes an attention check. Failures are counted.
        probe: Makes this a question about the robot's type.
        part_of: The name of the scored scale that this is an item of.
    """

    id: str
    text: str
    choices: tuple[str, ...] = ()
    scale: tuple[str, str] | None = None
    between: tuple[float, float] | None = None
    optional: bool = False
    correct: str = ""
    picture: str = ""
    caption: str = ""
    points: int = DEFAULT_POINTS
    numbers: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()
    reversed: bool = False
    expect: str = ""
    probe: ProbeKind | None = None
    part_of: str = ""

    def __post_init__(self) -> None:
        answer_formats = (self.choices or self.probe, self.scale, self.between)
        if sum(map(bool, answer_formats)) > 1:
            raise InputError("give only one of choices, scale, between and probe")
        if not 2 <= self.points <= _MAX_POINTS:
            raise InputError(f"points must be from 2 to {_MAX_POINTS}, found {self.points}")
        if self.numbers and self.numbers[0] >= self.numbers[1]:
            first, last = self.numbers
            raise InputError(f"numbers must rise, found {first:g} before {last:g}")
        if self.correct:
            correct = choose(self.correct, self.options, "correct answer")
            object.__setattr__(self, "correct", correct)
        if self.expect and self.options:
            object.__setattr__(self, "expect", choose(self.expect, self.options, "expected answer"))

    @functools.cached_property
    def options(self) -> tuple[str, ...]:
        """The answers to pick from. There are none where the answer is typed or set by slider."""
        if self.probe in (ProbeKind.SLIDER, ProbeKind.SHARES):
            return ()
        if not self.scale:
            return self.choices
        first, last = self.numbers or (1, self.points)
        values = (first + (last - first) * step / (self.points - 1) for step in range(self.points))
        return tuple(f"{value:g}" for value in values)

    @property
    def is_free_text(self) -> bool:
        return not (self.options or self.between or self.probe)

    @property
    def is_scored(self) -> bool:
        """Whether its answer is data that makes a number, unlike a check or one of many choices."""
        is_number = self.bounds or self.probe or len(self.choices) == 2
        return bool(is_number) and not (self.expect or self.correct)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The lowest and the highest answer to a rating or a number."""
        return (self.numbers or (1, self.points)) if self.scale else self.between

    def read(self, answer: str, words: Words = ENGLISH) -> str:
        """Validate an answer, and return it as it is stored.

        Raises:
            InputError: With a message in the participant's `words`, if the answer is not valid.
        """
        answer = answer.strip()
        if not answer and self.optional:
            return answer
        if len(answer) > MAX_ANSWER_CHARACTERS:
            raise InputError(words.say("too_long", limit=MAX_ANSWER_CHARACTERS, question=self.text))
        needs_percentages = self.probe and not self.options
        if not answer or (needs_percentages and not self._percentages(answer)):
            raise InputError(words.say("unanswered", question=self.text))
        number = _parse_number(answer)
        if self.scale and f"{number:g}" in self.options:
            return f"{number:g}"
        if self.options:
            return choose(answer, self.options, "answer")
        if self.between and not self.between[0] <= number <= self.between[1]:
            low, high = (f"{bound:g}" for bound in self.between)
            raise InputError(words.say("out_of_range", low=low, high=high, question=self.text))
        return answer

    def value(self, answer: str) -> float | None:
        """A stored rating or number, reverse-scored if need be. None for any other answer."""
        bounds = self.bounds
        if not (answer and bounds):
            return None
        return sum(bounds) - float(answer) if self.reversed else float(answer)

    def shares(self, answer: str) -> dict[str, float]:
        """The probability that a stored answer to a probe gives each type. Empty if unanswered."""
        if not answer:
            return {}
        if self.options:
            weights = [float(name == answer) for name in self.choices]
        else:
            weights = self._percentages(answer)
        total = sum(weights)
        return {name: weight / total for name, weight in zip(self.choices, weights, strict=True)}

    def is_missed(self, answer: str) -> bool:
        """Whether this is an attention check, and the answer fails it."""
        if not self.expect:
            return False
        if self.between:
            return _parse_number(answer) != _parse_number(self.expect)
        return answer.casefold() != self.expect.casefold()

    def _percentages(self, answer: str) -> list[float]:
        """Parse a percentage for each type, as in "20 30 50". Empty if the answer is not that."""
        percentages = [_parse_number(part) for part in answer.split()]
        if len(percentages) != len(self.choices) or not any(percentages):
            return []
        return percentages if all(0 <= percent <= 100 for percent in percentages) else []


def read_answers(
    questions: Sequence[Question], answers: Mapping[str, str], words: Words = ENGLISH
) -> dict[str, str]:
    """`Question.read` for a whole form: one validated answer for each question's id."""
    return {
        question.id: question.read(answers.get(question.id, ""), words) for question in questions
    }


def _parse_number(text: str) -> float:
    """NaN, which fails every comparison, for text that is not a number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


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
            with at_key(f"items[{index}]"):
                items.append(self._with_shared_points(item))
        object.__setattr__(self, "items", tuple(items))
        if not self.scored_items:
            raise InputError("items: a scale needs at least one item to score")

    @property
    def scored_items(self) -> list[Question]:
        return [item for item in self.items if not item.expect]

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
