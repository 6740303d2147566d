"""How far a study has got, and in which conditions people leave it."""

from collections import Counter
from dataclasses import dataclass

from opaque_ros.study.design.agenda import Form, Play, Purpose, Step
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster


@dataclass(frozen=True)
class Tally:
    condition: str
    finished: int
    dropouts: int


@dataclass(frozen=True)
class Standing:
    id: str
    status: str
    progress: float


@dataclass(frozen=True)
class Progress:
    title: str
    simulated: bool
    statuses: dict[str, int]
    conditions: tuple[Tally, ...]
    participants: tuple[Standing, ...]


def status_of(roster: Roster, participant: Participant, now: float) -> Status:
    return Status.DROPPED_OUT if roster.is_idle(participant, now) else participant.status


def progress(roster: Roster, now: float) -> Progress:
    """A dropout counts against the last condition that they met."""
    finished, dropouts, standings = Counter[str](), Counter[str](), []
    for participant in roster.participants.values():
        status, place = status_of(roster, participant, now), len(participant.done)
        standings.append(Standing(participant.id, status.value, place / len(participant.agenda)))
        finished.update(filter(None, map(_condition, participant.agenda[:place])))
        if status is Status.DROPPED_OUT:
            met = [condition for condition in map(_condition, participant.agenda[: place + 1]) if condition]
            dropouts[met[-1] if met else "before any condition"] += 1
    return Progress(
        roster.plan.protocol.title,
        any(participant.enrolment.simulated for participant in roster.participants.values()),
        dict(Counter(standing.status for standing in standings)),
        tuple(Tally(name, finished[name], dropouts[name]) for name in sorted(finished | dropouts)),
        tuple(standings),
    )


def _condition(step: Step) -> str:
    if isinstance(step, Play) and step.number:
        return f"{step.task}, {step.algorithm}, {step.robot_type}"
    return (
        f"{step.exposure}, {step.policy} policy" if isinstance(step, Form) and step.purpose is Purpose.EXPOSURE else ""
    )
