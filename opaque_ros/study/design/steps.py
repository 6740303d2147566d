"""What a participant meets: forms to answer, and games to play. These are part of the store's format."""

import enum
from dataclasses import dataclass

from opaque_ros.study.design.questions import Question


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


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str


@dataclass(frozen=True)
class Form:
    """With `film`, the pictures play one after another. `policy` and `exposure` are a trust study's condition.

    The study ends for whoever has given a wrong answer at each of the `tries`.
    """

    purpose: Purpose
    title: str
    text: str = ""
    questions: tuple[Question, ...] = ()
    pictures: tuple[Picture, ...] = ()
    film: bool = False
    policy: str = ""
    exposure: str = ""
    tries: int = 1


@dataclass(frozen=True)
class Play:
    """A tower or a drive. `number` counts a participant's from 1, and is 0 for the practice.

    With a `script`, the robot takes those actions in place of its algorithm's. The practice drive has no `task`.
    """

    task: str
    algorithm: str
    robot_type: str
    number: int
    script: tuple[str, ...] = ()


Step = Form | Play
