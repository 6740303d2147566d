"""One participant's progress through their agenda."""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from opaque_ros.study.design.agenda import Play, Step
from opaque_ros.study.design.protocol import Pay
from opaque_ros.study.storage.events import Enrolled
from opaque_ros.trial.events import Paused


class Status(enum.Enum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    SCREENED_OUT = "screened out"
    DROPPED_OUT = "dropped out"


@dataclass(frozen=True)
class Move:
    """One round or joint move. `entered` is the operator's reason, where their word replaced the camera's."""

    human: str
    robot: str
    gain: float
    takeover: bool = False
    entered: str = ""


@dataclass(frozen=True)
class Done:
    """What a step gave: a form's answers, or a game's moves."""

    answers: dict[str, str] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()

    @property
    def reward(self) -> float:
        return round(sum(move.gain for move in self.moves), 9)


@dataclass
class Participant:
    """`done` has an entry for each finished step of `agenda`; `moves` belongs to a drive under way.

    `revision` counts the changes to what they should be shown, so that a stale page can be told.
    """

    id: str
    enrolment: Enrolled
    agenda: tuple[Step, ...]
    last_seen: float
    status: Status = Status.ACTIVE
    revision: int = 0
    done: list[Done] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    faults: list[tuple[Play, Paused]] = field(default_factory=list)
    voided: list[tuple[Play, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def step(self) -> Step | None:
        """The step that is due, or None once the study is over for them."""
        return self.agenda[len(self.done)] if self.status is Status.ACTIVE else None

    def plays(self) -> Iterator[tuple[int, Play, Done]]:
        """Each finished tower or drive but the practice, with its position in the agenda."""
        for position, (step, done) in enumerate(zip(self.agenda, self.done, strict=False)):
            if isinstance(step, Play) and step.number:
                yield position, step, done

    def payment(self, pay: Pay) -> tuple[float, float]:
        """The base and the bonus. Whoever consented and was not screened out earns the base, finished or not."""
        took_part = bool(self.done) and self.status not in (Status.DECLINED, Status.SCREENED_OUT)
        bonuses = sum(done.reward > pay.bonus_over for _, _, done in self.plays())
        return pay.base * took_part, round(pay.bonus * bonuses, 9)

    def finish_step(self, done: Done) -> None:
        self.done.append(done)
        self.moves = []
        self.revision += 1
        if len(self.done) == len(self.agenda):
            self.status = Status.FINISHED
