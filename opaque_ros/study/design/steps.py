"""The steps that a participant goes through: forms to answer, and games to play.

Steps are written into the store, so their fields are part of the stored format.
"""

from dataclasses import dataclass, field

from opaque_ros.io.records import stored_as
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, TASK, Purpose, When
from opaque_ros.study.protocol.questions import Question

Levels = tuple[tuple[str, str], ...]
"""Pairs of a factor's name and its level."""
NO_SCREENING = 0
"""The `tries` of a form at which a wrong answer excludes someone, but does not end their study."""


@dataclass(frozen=True)
class CaptionedPicture:
    source: str
    caption: str


@dataclass(frozen=True)
class Form:
    """A page of text, pictures and questions.

    Attributes:
        film: Whether the pictures play one after another.
        policy: With `exposure`, the condition in a trust study.
        tries: The study ends for someone who gives a wrong answer this many times.
        levels: Those that are the same in all the games that it is about.
        about: The numbers of the games that it asks about.
        after_move: For a form between moves, the move that it follows, from 1.
    """

    purpose: Purpose | When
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
    """One game, in one condition.

    Attributes:
        task: The task's name. It is empty for the practice drive.
        algorithm: The policy's name.
        number: Counts a participant's games from 1. The practice is number 0.
        script: The robot's moves, in place of its table's.
        robot_seed: The seed from which a random robot draws its moves, in place of its table's.
        steps: The game's length, if that is a factor.
        levels: The level of each factor that varies.
        probes: The forms between its moves, in order.
    """

    task: str
    algorithm: str
    robot_type: str
    number: int
    script: tuple[str, ...] = ()
    robot_seed: str = field(default="", metadata=stored_as("luck"))
    steps: int | None = None
    levels: Levels = ()
    probes: tuple[Form, ...] = ()

    @property
    def is_practice(self) -> bool:
        return self.number == 0

    @property
    def variant(self) -> str:
        return variant_of(self.task, self.steps)

    @property
    def condition_labels(self) -> list[str]:
        """The policy, the robot type, and then such as "length 6" for each factor but the task."""
        others = (pair for pair in self.levels if pair[0] not in (TASK, POLICY, ROBOT_TYPE))
        return [self.algorithm, self.robot_type, *map(" ".join, others)]


Step = Form | Play


def variant_of(task: str, steps: int | None) -> str:
    """The name of a *variant*: a task at one length. Without a length factor it is the task's."""
    return task if steps is None else f"{task}, {steps} moves"
