"""What a study stores beside the trial's events.

Tags and field names are part of the store's format.
"""

import enum
from dataclasses import dataclass, field

from opaque_ros.io.records import tag
from opaque_ros.study.design.plan import ProtocolAdopted as ProtocolAdopted
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.questions import Question
from opaque_ros.trial.events import Event as TrialEvent


@tag("Defined")
@dataclass(frozen=True)
class StepPartDefined:
    """One part of an agenda, written out once for everyone who meets it.

    A `form` comes without its questions.
    """

    key: str
    play: Play | None = None
    form: Form | None = None
    question: Question | None = None


@tag("Enrolled")
@dataclass(frozen=True)
class Enrolled:
    """`seat` is the row of the schedule. `key` is a hash of an online participant's cookie.

    `agenda` has each step that they are to meet, as the keys under which it and its questions are
    `StepPartDefined`. Version 1 of the store had none. `levels` are theirs of the between factors.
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
    """The operator lets the next browser that opens this participant's link go on in their
    place.
    """


@tag("BrowserAdmitted")
@dataclass(frozen=True)
class BrowserAdmitted:
    """Another browser, whose cookie has the hash `key`, gave the resume code or took up a
    release.
    """

    key: str


@tag("Closed")
@dataclass(frozen=True)
class SessionClosed:
    """The participant has left the bench, and its screen shows the welcome again."""


@tag("Answered")
@dataclass(frozen=True)
class FormAnswered:
    """`seconds` are the browser's, if it gave any: to the sending of the form, and then to each
    answer.
    """

    answers: dict[str, str]
    seconds: tuple[float, ...] = ()


@tag("Practised")
@dataclass(frozen=True)
class PracticeFinished:
    """All that version 1 kept of the practice tower, which is now logged like any other."""


@tag("Moved")
@dataclass(frozen=True)
class MovePlayed:
    """One joint move of an online game, which ends with the `last`. `outcome` is as in `Move`.

    `seconds` has the time that the browser measured, if it gave one.
    """

    human: str
    robot: str
    gain: float
    last: bool = False
    outcome: str = ""
    seconds: tuple[float, ...] = ()


@tag("Voided")
@dataclass(frozen=True)
class TowerVoided:
    """The tower at position `step` of the agenda is to be built again, and what was asked after it
    asked again.
    """

    step: int
    reason: str


@tag("DroppedOut")
@dataclass(frozen=True)
class DroppedOut:
    reason: str


@tag("Noted")
@dataclass(frozen=True)
class NoteAdded:
    text: str


class Objection(enum.Enum):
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
    """`policy` is the table's fingerprint. The latest review of a policy stands."""

    policy: str
    approved: bool
    marks: tuple[ReviewMark, ...] = ()
    note: str = ""


@tag("Withdrawn")
@dataclass(frozen=True)
class Withdrawn:
    """Someone's events were erased. It does not say whose."""


@tag("EventsLost")
@dataclass(frozen=True)
class EventsLost:
    """The store was recovered from a copy that lacked the events after this point."""


Event = (
    TrialEvent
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
    | PolicyReviewed
    | Withdrawn
    | EventsLost
)
