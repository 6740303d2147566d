"""The events that a study stores beside the trial's, and how an agenda is written into them.

Their tags and field names are the stored format, which tests/study/store/test_schema.py holds.
"""

import enum
import functools
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError
from opaque_ros.io.records import tag, to_json
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form, Play, Step
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import Protocol
from opaque_ros.trial import events as trial_events
from opaque_ros.trial.game_in_play import Move
from opaque_ros.version import __version__

_KEY_LENGTH = 12
_CACHED_PARTS = 4096


@tag("ProtocolAdopted")
@dataclass(frozen=True)
class ProtocolAdopted:
    """The study runs under this plan from here on.

    Attributes:
        tables: The JSON text of each policy table, keyed as in `Plan.tables`.
        version: The version of this package.
    """

    protocol: Protocol
    tables: dict[str, dict[str, str]]
    briefings: tuple[Briefing, ...] = ()
    pictures: dict[str, str] = field(default_factory=dict)
    version: str = ""

    @classmethod
    def from_plan(cls, plan: Plan) -> "ProtocolAdopted":
        texts = {
            variant: {name: table.to_json() for name, table in tables.items()}
            for variant, tables in plan.tables.items()
        }
        return cls(plan.protocol, texts, plan.briefings, plan.pictures, __version__)

    def to_plan(self) -> Plan:
        tables = {
            variant: {
                name: PolicyTable.from_json(text, "the store") for name, text in texts.items()
            }
            for variant, texts in self.tables.items()
        }
        return Plan(self.protocol, tables, self.briefings, self.pictures)


@tag("Defined")
@dataclass(frozen=True)
class StepPartDefined:
    """Defines `key` as one game, one form without its questions, or one question."""

    key: str
    play: Play | None = None
    form: Form | None = None
    question: Question | None = None


@tag("Enrolled")
@dataclass(frozen=True)
class Enrolled:
    """A participant has joined.

    Attributes:
        seat: Their row of the schedule.
        key: A hash of their browser's cookie. It is empty at a bench.
        recruitment: The kept parameters of the link that they came by.
        agenda: Their steps, as `StepCatalog` encodes them. It is empty in a version 1 store.
        levels: Their level of each between-participants factor.
    """

    seat: int
    simulated: bool = False
    key: str = ""
    recruitment: dict[str, str] = field(default_factory=dict)
    agenda: tuple[str, ...] = ()
    levels: dict[str, str] = field(default_factory=dict)


@tag("EnrolmentCancelled")
@dataclass(frozen=True)
class EnrolmentCancelled:
    """The enrolment was a mistake. It counts nowhere, and its id and seat are free again."""


@tag("Released")
@dataclass(frozen=True)
class BrowserReleased:
    """The operator lets the next browser that opens this participant's link continue as them."""


@tag("BrowserAdmitted")
@dataclass(frozen=True)
class BrowserAdmitted:
    """The browser with this `key` gave the participant's resume code, or came after a release."""

    key: str


@tag("Closed")
@dataclass(frozen=True)
class SessionClosed:
    """The participant has left the bench, and its screen shows the welcome again."""


@tag("Answered")
@dataclass(frozen=True)
class FormAnswered:
    """The participant has submitted the form that was due.

    Attributes:
        answers: By question id.
        seconds: If the browser measured them, the time to submitting and then to each answer.
    """

    answers: dict[str, str]
    seconds: tuple[float, ...] = ()


@tag("Practised")
@dataclass(frozen=True)
class PracticeFinished:
    """Only in version 1 stores, which kept nothing else of the practice tower."""


@tag("Moved")
@dataclass(frozen=True)
class MovePlayed:
    """One joint move of a game in a browser.

    Attributes:
        last: Whether it ended the game.
        outcome: How it turned out, as in `Move.outcome`.
        seconds: The response time, if the browser measured it.
        forced: Whether `human` was the only legal action, which the page played for them.
    """

    human: str
    robot: str
    gain: float
    last: bool = False
    outcome: str = ""
    seconds: tuple[float, ...] = ()
    forced: bool = False

    def to_move(self) -> Move:
        return Move(self.human, self.robot, self.gain, outcome=self.outcome)


@tag("Voided")
@dataclass(frozen=True)
class TowerVoided:
    """The tower at index `step` of the agenda is discarded, with every answer given after it."""

    step: int
    reason: str


@tag("DroppedOut")
@dataclass(frozen=True)
class DroppedOut:
    """The operator has recorded that the participant left early."""

    reason: str


@tag("Noted")
@dataclass(frozen=True)
class NoteAdded:
    """The operator's note on a participant, or on the study."""

    text: str


@tag("RecordingBegan")
@dataclass(frozen=True)
class RecordingBegan:
    """The participant is recorded into the bag at this absolute path, which withdrawal erases.

    Attributes:
        from_store: The same path from the store's folder, in case both are moved.
    """

    bag: str
    from_store: str

    @classmethod
    def at(cls, bag: Path, store: Path) -> "RecordingBegan":
        return cls(str(bag), os.path.relpath(bag, store.parent))


class Objection(enum.Enum):
    """What a reviewer finds wrong with a state of a policy's briefing."""

    WRONGLY_CRITICAL = "wrongly critical"
    MISSING = "missing"
    WRONGLY_HANDLED = "wrongly handled"


@dataclass(frozen=True)
class ReviewMark:
    state: str
    objection: Objection


@tag("PolicyReviewed")
@dataclass(frozen=True)
class PolicyReviewed:
    """The operator has approved or declined a policy. Its latest review stands.

    Attributes:
        policy: A hash of the table's text in an earlier `ProtocolAdopted`.
    """

    policy: str
    approved: bool
    marks: tuple[ReviewMark, ...] = ()
    note: str = ""


@tag("Withdrawn")
@dataclass(frozen=True)
class Withdrawn:
    """A participant's events were erased. It does not say whose."""


@tag("EventsLost")
@dataclass(frozen=True)
class EventsLost:
    """The store was recovered from a copy that lacked the events after this point."""


Event = (
    trial_events.Event
    | ProtocolAdopted
    | StepPartDefined
    | Enrolled
    | EnrolmentCancelled
    | BrowserReleased
    | BrowserAdmitted
    | SessionClosed
    | FormAnswered
    | PracticeFinished
    | MovePlayed
    | TowerVoided
    | DroppedOut
    | NoteAdded
    | RecordingBegan
    | PolicyReviewed
    | Withdrawn
    | EventsLost
)


class StepCatalog:
    """The games, forms and questions that a log has defined, each once under a key.

    Participants share most of their steps, and a question may hold a picture. So an enrolment
    lists each step as just its key, and then its questions' keys.
    """

    def __init__(self) -> None:
        self._definitions: dict[str, StepPartDefined] = {}
        self._decoded: dict[str, Step] = {}

    def add(self, definition: StepPartDefined) -> None:
        self._definitions[definition.key] = definition

    def encode(self, steps: Iterable[Step]) -> tuple[list[StepPartDefined], tuple[str, ...]]:
        """Return the definitions that the log still lacks, and the encoding of each step."""
        missing: dict[str, StepPartDefined] = {}
        encoded = []
        for step in steps:
            parts = _parts_of(step)
            missing |= {part.key: part for part in parts if part.key not in self._definitions}
            encoded.append(" ".join(part.key for part in parts))
        return list(missing.values()), tuple(encoded)

    def decode(self, encoded: str) -> Step:
        """The step with this encoding. Raises `InputError` if the log lacks one of its keys."""
        if encoded not in self._decoded:
            try:
                first, *rest = (self._definitions[key] for key in encoded.split())
            except KeyError as key:
                raise InputError(
                    f"the store is damaged: it does not define the step {key}"
                ) from None
            questions = tuple(part.question for part in rest if part.question)
            step = replace(first.form, questions=questions) if first.form else first.play
            assert step
            self._decoded[encoded] = step
        return self._decoded[encoded]


@functools.lru_cache(maxsize=_CACHED_PARTS)
def _parts_of(step: Step) -> tuple[StepPartDefined, ...]:
    if isinstance(step, Play):
        return (StepPartDefined(_key_of(step), play=step),)
    form = replace(step, questions=())
    questions = [
        StepPartDefined(_key_of(question), question=question) for question in step.questions
    ]
    return StepPartDefined(_key_of(form), form=form), *questions


@functools.lru_cache(maxsize=_CACHED_PARTS)
def _key_of(part: Form | Play | Question) -> str:
    """Keys are only looked up, never recomputed, so a change of this hash merely adds some."""
    return hashlib.sha256(to_json(part).encode()).hexdigest()[:_KEY_LENGTH]
