"""What a study stores beside the trial's events. Class and field names are part of the store's format."""

import enum
from dataclasses import dataclass, field

from opaque_ros.critical import Briefing
from opaque_ros.study.design.protocol import Protocol
from opaque_ros.trial.events import Event as TrialEvent


@dataclass(frozen=True)
class ProtocolAdopted:
    """All that the study runs with. `tables` holds each table's whole text, by task and algorithm."""

    protocol: Protocol
    tables: dict[str, dict[str, str]]
    briefings: tuple[Briefing, ...] = ()


@dataclass(frozen=True)
class Enrolled:
    """`seat` is the row of the schedule. `key` is a hash of an online participant's cookie."""

    seat: int
    simulated: bool = False
    key: str = ""
    recruitment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Answered:
    answers: dict[str, str]


@dataclass(frozen=True)
class Practised:
    """All that version 1 kept of the practice tower, which is now logged like any other."""


@dataclass(frozen=True)
class Moved:
    """One joint move of a drive."""

    human: str
    robot: str
    gain: float


@dataclass(frozen=True)
class Voided:
    """The tower at position `step` of the agenda is to be built again, and what was asked after it asked again."""

    step: int
    reason: str


@dataclass(frozen=True)
class DroppedOut:
    reason: str


@dataclass(frozen=True)
class Noted:
    text: str


class Objection(enum.Enum):
    WRONGLY_CRITICAL = "wrongly critical"
    MISSING = "missing"
    WRONGLY_HANDLED = "wrongly handled"


@dataclass(frozen=True)
class Mark:
    state: str
    objection: Objection


@dataclass(frozen=True)
class PolicyReviewed:
    """`policy` is the table's fingerprint. The latest review of a policy stands."""

    policy: str
    approved: bool
    marks: tuple[Mark, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Withdrawn:
    """Someone's events were erased. It does not say whose."""


Event = (
    TrialEvent
    | ProtocolAdopted
    | Enrolled
    | Answered
    | Practised
    | Moved
    | Voided
    | DroppedOut
    | Noted
    | PolicyReviewed
    | Withdrawn
)
