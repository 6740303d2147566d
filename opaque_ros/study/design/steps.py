"""What a participant meets: forms to answer, and games to play.

These are part of the store's format.
"""

import enum
from dataclasses import dataclass

from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, TASK
from opaque_ros.study.protocol.questions import Question

Levels = tuple[tuple[str, str], ...]
"""Factors, each with its level."""


class Purpose(enum.Enum):
    CONSENT = "consent"
    INSTRUCTIONS = "instructions"
    COMPREHENSION = "comprehension"
    DEMOGRAPHICS = "demographics"
    PRACTISED = "practised"
    GUESS = "guess"
    PREFERENCE = "preference"
    QUERY = "query"
    EXPOSURE = "exposure"
    TEST = "test"
    CLOSING = "closing"
    START = "start"
    BEFORE_BLOCK = "before_block"
    BEFORE_GAME = "before_game"
    BETWEEN_MOVES = "between_moves"
    AFTER_GAME = "after_game"
    AFTER_PAIR = "after_pair"
    AFTER_BLOCK = "after_block"
    END = "end"


@dataclass(frozen=True)
class CaptionedPicture:
    source: str
    caption: str


@dataclass(frozen=True)
class Form:
    """With `film`, the pictures play one after another.

    `policy` and `exposure` are a trust study's condition.

    The study ends for whoever has given a wrong answer at each of the `tries`. With no `tries`, a
    wrong answer ends nothing, and excludes them from the analysis. `levels` are those that all of
    the games share that the form is `about`, which it names by their numbers. One between moves
    comes `after_move`.
    """

    purpose: Purpose
    title: str
    text: str = ""
    questions: tuple[Question, ...] = ()
    pictures: tuple[CaptionedPicture, ...] = ()
    film: bool = False
    policy: str = ""
    exposure: str = ""
    tries: int = 1
    levels: Levels = ()
    about: tuple[int, ...] = ()
    after_move: int = 0


@dataclass(frozen=True)
class Play:
    """A game.

    `number` counts a participant's from 1, and is 0 for the practice. The practice drive has no
    `task`.

    Attributes:
        algorithm: the policy's name.
        script: the robot's actions, in place of its table's.
        luck: the seed by which the robot draws its actions, in place of its table's.
        steps: the game's length, where that is a factor.
        probes: the forms that come between its moves, in order.
    """

    task: str
    algorithm: str
    robot_type: str
    number: int
    script: tuple[str, ...] = ()
    luck: str = ""
    steps: int | None = None
    levels: Levels = ()
    probes: tuple[Form, ...] = ()

    @property
    def variant(self) -> str:
        return variant_of(self.task, self.steps)


def variant_of(task: str, steps: int | None) -> str:
    """What a plan calls a task at one length."""
    return task if steps is None else f"{task}, {steps} moves"


Step = Form | Play


def other_levels(play: Play) -> list[str]:
    """Such as "length 6", for each factor but the task, the policy and the type."""
    return [
        f"{name} {level}" for name, level in play.levels if name not in (TASK, POLICY, ROBOT_TYPE)
    ]


NO_SCREENING = 0
"""The `tries` of a form at which a wrong answer does not end the study."""
