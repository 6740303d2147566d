"""Reads the papers' own questions about a game: the guess of its type, and the preference."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from opaque_ros.study.design.steps import Form, Play, Purpose
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import QuestionTexts
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster

_ANALYSED = (Purpose.GUESS, Purpose.PREFERENCE, Purpose.QUERY, Purpose.TEST)
_SCALE_ENDS_SUM = 1 + 7
"""A rating from the other end of its scale is this less the rating."""


def _forms_from(
    participant: Participant, position: int, purpose: Purpose
) -> Iterator[tuple[int, Question, str]]:
    """The position, the question and the answer of each such form that they have answered, from
    `position` on.
    """
    for place in range(position, len(participant.done)):
        step = participant.agenda[place]
        if isinstance(step, Form) and step.purpose is purpose:
            (question,) = step.questions
            yield place, question, participant.done[place].answers[question.id]


def guess_after(participant: Participant, position: int) -> str:
    return next((answer for _, _, answer in _forms_from(participant, position, Purpose.GUESS)), "")


def preference_after(
    participant: Participant, position: int, ends: tuple[str, ...], paired: bool
) -> float | None:
    """The game's rating as if its scale ran between `ends`.

    A pair's is turned so that 7 favours the opaque robot.
    """
    for place, question, answer in _forms_from(participant, position, Purpose.PREFERENCE):
        rating = float(answer)
        if _is_reversed(question.scale or (), ends):
            rating = _SCALE_ENDS_SUM - rating
        second = next(
            step for step in reversed(participant.agenda[:place]) if isinstance(step, Play)
        )
        return _SCALE_ENDS_SUM - rating if paired and second.algorithm != "opaque" else rating
    return None


def preference_ends(roster: Roster) -> tuple[str, ...]:
    """The scale as it was first met.

    One that names the first and the second robot is read by its words.
    """
    met = (
        question
        for each in roster.participants.values()
        for _, question, _ in _forms_from(each, 0, Purpose.PREFERENCE)
    )
    ends = next((question.scale or () for question in met), ())
    return (
        QuestionTexts.preference_scale
        if _is_reversed(ends, QuestionTexts.preference_scale)
        else ends
    )


def _is_reversed(scale: tuple[str, ...], ends: tuple[str, ...]) -> bool:
    return scale != ends and [end.casefold() for end in reversed(scale)] == [
        end.casefold() for end in ends
    ]


def rewordings(participants: Iterable[Participant]) -> Iterator[str]:
    """A warning for each analysed question that was not put to everyone in the same words."""
    met: dict[Purpose, dict[tuple[str, tuple[str, str] | None], None]] = defaultdict(dict)
    for participant in participants:
        for step in participant.agenda:
            if isinstance(step, Form) and step.purpose in _ANALYSED:
                met[step.purpose][step.questions[0].text, step.questions[0].scale] = None
    for purpose, versions in met.items():
        if len(versions) > 1:
            listed = "; ".join(
                f"{text!r}" + (f" from {ends[0]!r} to {ends[1]!r}" if ends else "")
                for text, ends in versions
            )
            turned = (
                " Where the ends were swapped, ratings were turned back."
                if purpose is Purpose.PREFERENCE
                else ""
            )
            yield f"The {purpose.value} question changed during the study: {listed}.{turned}"
