"""Study codes, which stand for participants in everything that may be published.

An id that the operator chose at a bench is a study code already. One from a recruiting link is a
platform's, and tells who the person is.
"""

import base64
import copy
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from opaque_ros.study.design.steps import Form, Play, Step
from opaque_ros.study.storage._done import Done
from opaque_ros.study.storage.participant import Participant
from opaque_ros.study.storage.roster import Roster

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


def under_codes(roster: Roster) -> Roster:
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
    steps: Sequence[Step], given: Sequence[Done], reword: Callable[[str], str]
) -> list[Done]:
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
