"""Protect participants: pseudonymous study codes, and withdrawal that erases all of their data.

An id that the operator chose at a bench already is a study code. An id from a recruiting link
belongs to a platform, and identifies the person.
"""

import base64
import copy
import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.design.steps import Play, Step
from opaque_ros.study.store import database
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.events import RecordingBegan
from opaque_ros.study.store.participant import Participant, StepResult
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.events import Cause, Event, Paused, Resumed

PROLIFIC_ID = re.compile("[0-9a-f]{24}", re.IGNORECASE | re.ASCII)
"""The form of Prolific's ids of participants, studies and sessions."""

_CODE_LETTERS = 10
"""In base 32. Among 10,000 participants, two share a code in one study in 20 million."""
_MIN_REDACTED_ID_LENGTH = 5
"""A shorter id, such as 12 or test, is likely to appear in an answer by coincidence."""
_COPIES_TO_REBUILD = 2
"""SQLite needs room for up to twice a file's size to rebuild it."""
_BAG_NAME = re.compile(r"[\w-]+-\d{8}-\d{6}")
"""A study code, a date and a time. Whatever a store says, no other folder is erased."""
_STILL_PAUSED = "The trial was paused during a session that has since been erased."


def study_code(participant: Participant) -> str:
    """The participant's name in anything published. It is stable, and tells nothing of their id."""
    is_identifying = (
        participant.is_online or "@" in participant.id or PROLIFIC_ID.search(participant.id)
    )
    if not is_identifying:
        return participant.id
    enrolment = participant.enrolment
    seed = f"code/{enrolment.key}/{enrolment.seat}/{participant.enrolled_at!r}"
    letters = base64.b32encode(hashlib.sha256(seed.encode()).digest()).decode()
    return f"P{letters[:_CODE_LETTERS]}"


def pseudonymised(roster: Roster) -> Roster:
    """A copy to export or analyse, with no platform ids, even where one was typed in an answer."""
    result = copy.copy(roster)
    participants = map(_under_study_code, roster.participants.values())
    result.participants = {participant.id: participant for participant in participants}
    return result


@contextmanager
def open_for_withdrawal(path: Path) -> Iterator[EventLog]:
    """Open a store with every other program kept out.

    Raises:
        InputError: If the store is in use, or there is no room to rebuild it.
    """
    if obstacle := database.write_obstacle(path, _COPIES_TO_REBUILD * path.stat().st_size):
        raise InputError(f"nothing was erased, since {path} cannot be rewritten: {obstacle}")
    with closing(EventLog(path, create=False, exclusive=True)) as log:
        log.lock_out_readers()
        yield log


def recordings_of(log: EventLog, participant_id: str) -> dict[str, list[Path]]:
    """For each bag that was begun for a participant, the folders that hold it now.

    A recorder that is restarted goes on in a folder whose name starts with the bag's.
    """
    found = {}
    for _, participant, event in log.read():
        if participant == participant_id and isinstance(event, RecordingBegan):
            places = {Path(event.bag), (log.path.resolve().parent / event.from_store).resolve()}
            found[event.bag] = [
                folder
                for bag in sorted(places)
                if _BAG_NAME.fullmatch(bag.name)
                for folder in sorted(bag.parent.glob(f"{bag.name}*"))
                if folder.is_dir()
            ]
    return found


def withdraw(log: EventLog, participant_id: str) -> int:
    """Erase a participant's bags and then, as `EventLog.erase` does, their events.

    The bench stays paused or not as it was: a Stop or a Resume is stored under whoever was at the
    bench, and must outlast their data.

    Raises:
        InputError: If a bag cannot be erased. The store then still says where it is.
    """
    for folders in recordings_of(log, participant_id).values():
        for folder in folders:
            _erase_bag(folder)
    stored = log.read()
    pause_before = Roster(stored).trial.pause
    pause_after = Roster(row for row in stored if row.participant != participant_id).trial.pause
    replacements: list[Event] = []
    if pause_before != pause_after:
        replacements.append(Paused(Cause.STOPPED, _STILL_PAUSED) if pause_before else Resumed())
    return log.erase(participant_id, replacements)


def _erase_bag(folder: Path) -> None:
    # A recorder that has outlived its study cannot add a file under the new name.
    renamed = folder.with_name(f"{folder.name}-erasing")
    try:
        if folder.exists():  # Two paths may lead to one folder.
            shutil.rmtree(folder.rename(renamed).resolve())
            renamed.unlink(missing_ok=True)  # It was a link to the bag.
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be erased: {error.strerror}; the store is unchanged, so put that "
            "right and withdraw again"
        ) from error


def _under_study_code(participant: Participant) -> Participant:
    code = study_code(participant)
    if code == participant.id:
        return participant

    def redact(text: str) -> str:
        if len(participant.id) >= _MIN_REDACTED_ID_LENGTH:
            whole_word = rf"(?<!\w){re.escape(participant.id)}(?!\w)"
            text = re.sub(whole_word, code, text, flags=re.IGNORECASE)
        return PROLIFIC_ID.sub("[id]", text)

    def redact_free_text(step: Step, result: StepResult) -> StepResult:
        if isinstance(step, Play):
            probes = tuple(map(redact_free_text, step.probes, result.probes))
            return replace(result, probes=probes) if probes else result
        keys = [question.id for question in step.questions if question.is_free_text]
        if not keys:
            return result
        tries = (*result.earlier, result.answers)
        *earlier, answers = (tried | {key: redact(tried[key]) for key in keys} for tried in tries)
        return replace(result, answers=answers, earlier=tuple(earlier))

    return replace(
        participant,
        id=code,
        enrolment=replace(participant.enrolment, recruitment={}),
        results=list(map(redact_free_text, participant.agenda, participant.results)),
        notes=[redact(note) for note in participant.notes],
    )
