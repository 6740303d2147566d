"""Questions, and what counts as an answer to one."""

import enum
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.study.protocol.words import ENGLISH, Words

MAX_ANSWER = 2000
DEFAULT_SCALE = tuple("1234567")
_MAX_POINTS = 101
_PERCENT = 100


class ProbeKind(enum.Enum):
    """How a participant says which type they believe the robot to be."""

    GUESS = "guess"
    """By naming one."""
    SLIDER = "slider"
    """On a line between two types."""
    SHARES = "shares"
    """By sharing 100% out among the types."""


@dataclass(frozen=True)
class Question:
    """Answered by one of `choices`, between the two ends of `scale`, by a number `between`, by a
    `probe`, or in words.

    Attributes:
        correct: any other answer ends the study for that participant.
        picture: a file of the protocol's, or a data: address. `caption` describes it to a screen
        reader.
        points: how many a scale has. They count from 1, or run evenly between its first and last
        `numbers`.
        labels: words for each point of a scale.
        reversed: a high answer counts as a low one.
        expect: the right answer to an attention check. Another is counted, and the study goes on.
        probe: asks after the robot's type. As it is met, `choices` are the types of its game.
        part_of: the scored scale that it is an item of.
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
    points: int = len(DEFAULT_SCALE)
    numbers: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()
    reversed: bool = False
    expect: str = ""
    probe: ProbeKind | None = None
    part_of: str = ""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.choices or self.probe, self.scale, self.between))) > 1:
            raise InputError("give only one of choices, scale, between and probe")
        if not 2 <= self.points <= _MAX_POINTS:
            raise InputError(f"points must be from 2 to {_MAX_POINTS}, found {self.points}")
        if self.numbers and self.numbers[0] >= self.numbers[1]:
            raise InputError(
                f"numbers must rise, found {self.numbers[0]:g} before {self.numbers[1]:g}"
            )
        if self.correct:
            object.__setattr__(
                self, "correct", choose(self.correct, self.options, "correct answer")
            )
        if self.expect and self.options:
            object.__setattr__(self, "expect", choose(self.expect, self.options, "expected answer"))

    @functools.cached_property
    def options(self) -> tuple[str, ...]:
        """The answers to pick from, or none where the answer is typed or slid."""
        if not self.scale:
            return () if self.probe in (ProbeKind.SLIDER, ProbeKind.SHARES) else self.choices
        first, last = self.numbers or (1, self.points)
        return tuple(
            f"{first + (last - first) * point / (self.points - 1):g}"
            for point in range(self.points)
        )

    def read(self, answer: str, words: Words = ENGLISH) -> str:
        """The answer as it is stored.

        Raises `InputError`, in the participant's `words`, when it is none to this.
        """
        answer = answer.strip()
        if not answer and self.optional:
            return answer
        if len(answer) > MAX_ANSWER:
            raise InputError(words.say("too_long", limit=MAX_ANSWER, question=self.text))
        if not answer or (self.probe and not self.options and not self._percentages(answer)):
            raise InputError(words.say("unanswered", question=self.text))
        if self.scale and f"{_number(answer):g}" in self.options:
            return f"{_number(answer):g}"
        if self.options:
            return choose(answer, self.options, "answer")
        if self.between and not self.between[0] <= _number(answer) <= self.between[1]:
            low, high = (f"{bound:g}" for bound in self.between)
            raise InputError(words.say("out_of_range", low=low, high=high, question=self.text))
        return answer

    def value(self, answer: str) -> float | None:
        """A stored rating or number, turned round if the question is `reversed`.

        None for any other answer.
        """
        ends = (self.numbers or (1, self.points)) if self.scale else self.between
        if not (answer and ends):
            return None
        return sum(ends) - float(answer) if self.reversed else float(answer)

    def shares(self, answer: str) -> dict[str, float]:
        """The chance that a stored answer to a probe gives each type.

        It is empty where there was no answer.
        """
        if not answer:
            return {}
        weights = (
            [float(name == answer) for name in self.choices]
            if self.options
            else self._percentages(answer)
        )
        return {
            name: weight / sum(weights) for name, weight in zip(self.choices, weights, strict=True)
        }

    def is_missed(self, answer: str) -> bool:
        """Whether this is an attention check, and the answer fails it."""
        if self.between and self.expect:
            return _number(answer) != _number(self.expect)
        return bool(self.expect) and answer.casefold() != self.expect.casefold()

    def _percentages(self, answer: str) -> list[float]:
        """One for each type, as in "20 30 50", or none if the answer is not that."""
        given = [_number(part) for part in answer.split()]
        fits = (
            len(given) == len(self.choices)
            and all(0 <= share <= _PERCENT for share in given)
            and any(given)
        )
        return given if fits else []


def read_answers(
    questions: Sequence[Question], answers: Mapping[str, str], words: Words = ENGLISH
) -> dict[str, str]:
    """One checked answer for each question."""
    return {
        question.id: question.read(answers.get(question.id, ""), words) for question in questions
    }


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
