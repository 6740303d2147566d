"""Questions, and what counts as an answer to one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose

MAX_ANSWER = 2000
SCALE = tuple("1234567")


@dataclass(frozen=True)
class Question:
    """Answered by one of `choices`, from 1 to 7 between the two ends of `scale`, by a number `between`, or in words.

    Any answer but the `correct` one ends the study for that participant. `picture` is a data: address, and
    `caption` describes it to a screen reader.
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

    def __post_init__(self) -> None:
        if sum(map(bool, (self.choices, self.scale, self.between))) > 1:
            raise InputError("give only one of choices, scale and between")
        if self.correct:
            object.__setattr__(self, "correct", choose(self.correct, self.choices, "correct answer"))

    def read(self, answer: str) -> str:
        """The answer as it is stored. Raises `InputError` when it is none to this question."""
        answer = answer.strip()
        if not answer and not self.optional:
            raise InputError(f"Please answer: {self.text}")
        if len(answer) > MAX_ANSWER:
            raise InputError(f"Please keep to {MAX_ANSWER} characters: {self.text}")
        if answer and (self.choices or self.scale):
            return choose(answer, self.choices or SCALE, "answer")
        if answer and self.between and not self.between[0] <= _number(answer) <= self.between[1]:
            raise InputError(f"Please give a number from {self.between[0]:g} to {self.between[1]:g}: {self.text}")
        return answer


def read_answers(questions: Sequence[Question], answers: Mapping[str, str]) -> dict[str, str]:
    """One checked answer for each question."""
    return {question.id: question.read(answers.get(question.id, "")) for question in questions}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
