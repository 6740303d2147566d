"""Erases one participant, and leaves the bench as stopped or as free as it was."""

import base64
import copy
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from opaque_ros.study.design.steps import Form, Play, Step
from opaque_ros.study.store.event_log import EventLog, check_room_to_erase
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.responses import StepResult
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.events import Cause, Event, Paused, Resumed

_STILL_PAUSED = "The trial was paused during a session that has since been erased."


@contextmanager
def reserved(path: Path) -> Iterator[EventLog]:
    """The store, with every other program kept out.

    Raises `InputError` unless someone can be erased from it.
    """
    check_room_to_erase(path)
    with closing(EventLog(path, create=False, exclusive=True)) as log:
        log.reserve()
        yield log


def withdraw(log: EventLog, name: str) -> int:
    """`EventLog.erase`, which see.

    A Stop or a Resume is filed under whoever was seated, and must outlive them.
    """
    records = log.read()
    before = Roster(records).trial.pause
    after = Roster(record for record in records if record.participant != name).trial.pause
    kept: list[Event] = []
    if before != after:
        kept.append(Paused(Cause.STOPPED, _STILL_PAUSED) if before else Resumed())
    return log.erase(name, kept)


PROLIFIC_ID = re.compile("[0-9a-f]{24}", re.IGNORECASE | re.ASCII)
"""The form of Prolific's ids of participants, studies and sessions."""

_CODE_LETTERS = 10
"""Of base 32. Two of 10,000 participants share a code in one study in 20 million."""
_SHORTEST_ID_IN_TEXT = 5
"""A shorter id, such as 12 or test, is likely to stand in an answer for itself."""


def study_code(participant: Participant) -> str:
    """It never changes, and cannot be worked out from the id or the id from it."""
    enrolment = participant.enrolment
    if not (enrolment.key or "@" in participant.id or PROLIFIC_ID.search(participant.id)):
        return participant.id
    digest = hashlib.sha256(
        f"code/{enrolment.key}/{enrolment.seat}/{participant.enrolled_at!r}".encode()
    ).digest()
    return f"P{base64.b32encode(digest).decode()[:_CODE_LETTERS]}"


def pseudonymised(roster: Roster) -> Roster:
    """A copy to export or analyse.

    It has no platform's ids, not even where someone typed theirs into an answer.
    """
    coded = copy.copy(roster)
    coded.participants = {
        participant.id: participant for participant in map(_coded, roster.participants.values())
    }
    return coded


def _coded(participant: Participant) -> Participant:
    code = study_code(participant)
    if code == participant.id:
        return participant

    def without_ids(text: str) -> str:
        if len(participant.id) >= _SHORTEST_ID_IN_TEXT:
            text = re.sub(
                rf"(?<!\w){re.escape(participant.id)}(?!\w)", code, text, flags=re.IGNORECASE
            )
        return PROLIFIC_ID.sub("[id]", text)

    return replace(
        participant,
        id=code,
        enrolment=replace(participant.enrolment, recruitment={}),
        done=_reworded(participant.agenda, participant.done, without_ids),
        notes=list(map(without_ids, participant.notes)),
    )


def _reworded(
    steps: Sequence[Step], given: Sequence[StepResult], reword: Callable[[str], str]
) -> list[StepResult]:
    """What each step gave, with `reword` applied to all that was typed in words."""
    reworded = []
    for step, done in zip(steps, given, strict=False):
        if isinstance(step, Play) and done.probes:
            reworded.append(
                replace(done, probes=tuple(_reworded(step.probes, done.probes, reword)))
            )
        elif isinstance(step, Form) and (typed := _typed(step)):
            *earlier, last = (
                answers | {name: reword(answers[name]) for name in typed}
                for answers in (*done.earlier, done.answers)
            )
            reworded.append(replace(done, answers=last, earlier=tuple(earlier)))
        else:
            reworded.append(done)
    return reworded


def _typed(form: Form) -> list[str]:
    return [
        question.id
        for question in form.questions
        if not (question.options or question.between or question.probe)
    ]
