"""How far a study has got, and in which conditions people leave it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.study.design.steps import Play, Purpose, Step, other_levels
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import Roster, status_of


@dataclass(frozen=True)
class ConditionCount:
    """`finished` counts those who met the condition and will be analysed, each once.

    `dropouts` left in it.
    """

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
    """`problem` says why nothing can be stored, if so."""

    title: str
    simulated: bool
    statuses: dict[str, int]
    conditions: tuple[ConditionCount, ...]
    participants: tuple[ParticipantProgress, ...]
    problem: str = ""


def study_progress(roster: Roster, now: float) -> StudyProgress:
    """A dropout counts against the last condition that they met."""
    finished, dropouts, standings = Counter[str](), Counter[str](), []
    for participant in roster.participants.values():
        status = status_of(roster, participant, now)
        is_excluded = status is Status.FINISHED and bool(
            participant.exclusion(roster.plan.protocol.exclude)
        )
        standings.append(
            ParticipantProgress(
                participant.id, "excluded" if is_excluded else status.value, participant.progress
            )
        )
        if status is Status.FINISHED and not is_excluded:
            finished.update(set(_conditions(participant.agenda)))
        elif status is Status.DROPPED_OUT:
            met = _conditions(participant.agenda[: len(participant.done) + 1])
            dropouts[met[-1] if met else "before any condition"] += 1
    return StudyProgress(
        roster.plan.protocol.title,
        roster.simulated,
        dict(Counter(standing.status for standing in standings)),
        tuple(
            ConditionCount(name, finished[name], dropouts[name])
            for name in sorted(finished | dropouts)
        ),
        tuple(standings),
    )


def _conditions(steps: Iterable[Step]) -> list[str]:
    met = []
    for step in steps:
        if isinstance(step, Play):
            if step.number:
                met.append(
                    ", ".join([step.task, step.algorithm, step.robot_type, *other_levels(step)])
                )
        elif step.purpose is Purpose.EXPOSURE:
            met.append(f"{step.exposure}, {step.policy} policy")
    return met
