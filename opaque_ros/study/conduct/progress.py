"""How far a study has got, and in which conditions people leave it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.study.design._factors import POLICY, ROBOT_TYPE, TASK
from opaque_ros.study.design.steps import Play, Purpose, Step
from opaque_ros.study.storage.participant import Status
from opaque_ros.study.storage.roster import Roster, status_of


@dataclass(frozen=True)
class Tally:
    """`finished` counts those who met the condition and will be analysed, each once.

    `dropouts` left in it.
    """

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
    """`problem` says why nothing can be stored, if so."""

    title: str
    simulated: bool
    statuses: dict[str, int]
    conditions: tuple[Tally, ...]
    participants: tuple[Standing, ...]
    problem: str = ""


def progress(roster: Roster, now: float) -> Progress:
    """A dropout counts against the last condition that they met."""
    finished, dropouts, standings = Counter[str](), Counter[str](), []
    for participant in roster.participants.values():
        status = status_of(roster, participant, now)
        is_excluded = status is Status.FINISHED and bool(
            participant.exclusion(roster.plan.protocol.exclude)
        )
        standings.append(
            Standing(
                participant.id, "excluded" if is_excluded else status.value, participant.progress
            )
        )
        if status is Status.FINISHED and not is_excluded:
            finished.update(set(_conditions(participant.agenda)))
        elif status is Status.DROPPED_OUT:
            met = _conditions(participant.agenda[: len(participant.done) + 1])
            dropouts[met[-1] if met else "before any condition"] += 1
    return Progress(
        roster.plan.protocol.title,
        roster.simulated,
        dict(Counter(standing.status for standing in standings)),
        tuple(Tally(name, finished[name], dropouts[name]) for name in sorted(finished | dropouts)),
        tuple(standings),
    )


def other_levels(play: Play) -> list[str]:
    """Such as "length 6", for each factor but the task, the policy and the type."""
    return [
        f"{name} {level}" for name, level in play.levels if name not in (TASK, POLICY, ROBOT_TYPE)
    ]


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
