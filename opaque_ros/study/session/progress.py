"""For the operator of an online study: how far it has got, and in which conditions people leave."""

from collections import Counter
from dataclasses import dataclass

from opaque_ros.study.design.steps import Play, Step
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import Roster, status_of


@dataclass(frozen=True)
class ConditionCount:
    """How many participants met a condition and will be analysed, and how many left during it."""

    condition: str
    finished: int
    dropouts: int


@dataclass(frozen=True)
class ParticipantProgress:
    id: str
    status: str
    progress: float


@dataclass(frozen=True)
class StudyProgress:
    """`statuses` counts the participants. `problem` says why nothing can be stored, if so."""

    title: str
    simulated: bool
    statuses: dict[str, int]
    conditions: tuple[ConditionCount, ...]
    participants: tuple[ParticipantProgress, ...]
    problem: str = ""


def study_progress(roster: Roster, now: float) -> StudyProgress:
    """Count the participants. A dropout counts against the last condition that they met."""
    protocol = roster.plan.protocol
    finished, dropouts = Counter[str](), Counter[str]()
    rows = []
    for participant in roster.participants.values():
        status = status_of(roster, participant, now)
        label = status.value
        if participant.exclusion(protocol.exclude):
            label = "excluded"
        elif status is Status.FINISHED:
            finished.update(set(map(_condition, participant.agenda)) - {""})
        elif status is Status.DROPPED_OUT:
            latest_first = map(_condition, participant.agenda[len(participant.results) :: -1])
            dropouts[next(filter(None, latest_first), "before any condition")] += 1
        rows.append(ParticipantProgress(participant.id, label, participant.progress))
    conditions = tuple(
        ConditionCount(name, finished[name], dropouts[name]) for name in sorted(finished | dropouts)
    )
    statuses = dict(Counter(row.status for row in rows))
    return StudyProgress(protocol.title, roster.simulated, statuses, conditions, tuple(rows))


def _condition(step: Step) -> str:
    """The name of a game's or an exposure's condition. It is empty for any other step."""
    if isinstance(step, Play):
        return "" if step.is_practice else ", ".join([step.task, *step.condition_labels])
    return f"{step.exposure}, {step.policy} policy" if step.purpose is Purpose.EXPOSURE else ""
