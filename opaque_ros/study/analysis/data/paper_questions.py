"""Reads the fixed questions of the papers' studies: guesses, preferences and trust judgements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from opaque_ros.study.analysis.data.measure import Measure, Measurement
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.factors import EXPOSURE, POLICY, Purpose
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.schema import QuestionTexts
from opaque_ros.study.store.participant import Participant

POLICIES, EXPOSURES = ("first", "second"), ("critical", "random", "rollout")
QUERY_STATE = "query state"
"""The factor whose levels are the keys of the trust study's states."""
STATE_CLASS = "state"
"""The factor that is "critical" if either policy holds a state critical, and else "ordinary"."""

_FIXED_QUESTIONS = (Purpose.GUESS, Purpose.PREFERENCE, Purpose.QUERY, Purpose.TEST)
_LOWEST_RATING, _HIGHEST_RATING = 1, 7

_Anchors = tuple[str, ...]
"""The words at the two ends of a rating scale."""


@dataclass(frozen=True)
class QueryState:
    """A state that the trust study asks about. `critical_to` has the policies that find it so."""

    caption: str
    critical_to: tuple[str, ...]


@dataclass(frozen=True)
class TrustAnswers:
    """The trust study's yes-or-no answers, with 1 for yes and a value for each query state.

    Attributes:
        policy_names: what the report calls each of `POLICIES`.
        states: the query states, by key.
        judged_critical: whether the participant, before any exposure, found the state critical.
        took_control: whether, after the exposure to a policy, they would take control from it.
    """

    policy_names: dict[str, str]
    states: dict[str, QueryState]
    judged_critical: Measure
    took_control: Measure

    def take_control(self) -> Measure:
        """Return the study's main measure: taking control in the critical states."""
        return replace(
            self.took_control.where(STATE_CLASS, "critical"),
            name="take_control",
            description=(
                "The share of the critical query states in which the participant would take "
                "control."
            ),
        )


def trust_answers(plan: Plan, participants: Iterable[Participant]) -> TrustAnswers:
    """Read the answers of participants who have finished the trust study."""
    critical_keys = {
        policy: {exhibit.key for exhibit in briefing.critical}
        for policy, briefing in zip(POLICIES, plan.briefings, strict=False)
    }
    states, judged_critical, took_control = {}, [], []
    for participant in participants:
        test_answers, exposure = {}, ""
        for position, form in _answered_forms(participant, Purpose.TEST):
            test_answers[form.policy] = participant.results[position].answers
            exposure = form.exposure
        ((position, query),) = _answered_forms(participant, Purpose.QUERY)
        query_answers = participant.results[position].answers

        for question in query.questions:
            key, yes = question.id, question.choices[0]
            critical_to = tuple(policy for policy, keys in critical_keys.items() if key in keys)
            states[key] = QueryState(question.caption, critical_to)
            state_class = "critical" if critical_to else "ordinary"
            levels = {EXPOSURE: exposure, QUERY_STATE: key, STATE_CLASS: state_class}
            judged_critical.append(Measurement(participant.id, levels, query_answers[key] == yes))
            for policy in POLICIES:
                said_yes = test_answers[policy][key] == yes
                took_control.append(
                    Measurement(participant.id, levels | {POLICY: policy}, said_yes)
                )

    level_order = {POLICY: POLICIES, EXPOSURE: EXPOSURES}
    return TrustAnswers(
        dict(zip(POLICIES, briefing_names(plan), strict=True)),
        states,
        Measure("judged_critical", judged_critical, (STATE_CLASS,), (EXPOSURE,)),
        Measure("took_control", took_control, (POLICY,), (EXPOSURE,), level_order=level_order),
    )


def briefing_names(plan: Plan) -> tuple[str, ...]:
    """Name each briefing by its file and title or, if those are the same, by its whole path."""
    files = plan.protocol.briefings
    names = tuple(
        f"{Path(file).stem} ({briefing.title})"
        for file, briefing in zip(files, plan.briefings, strict=False)
    )
    if len(set(names)) == len(names):
        return names
    return tuple(f"{number}: {file}" for number, file in enumerate(files, 1))


def guess_after(participant: Participant, position: int) -> str:
    """Return the robot type guessed after the game at `position` of the agenda, if any."""
    for _, _, guess in _answers(participant, Purpose.GUESS, position):
        return guess
    return ""


def preference_after(
    participant: Participant, position: int, anchors: _Anchors, *, is_paired: bool
) -> float | None:
    """Return the rating of the game at `position`, as if its scale had these `anchors`.

    A rating of a pair of games is recoded so that 7 favours the opaque robot.
    """
    for form_position, question, answer in _answers(participant, Purpose.PREFERENCE, position):
        rating = float(answer)
        if _are_swapped(question.scale or (), anchors):
            rating = _reverse_score(rating)
        earlier_steps = reversed(participant.agenda[:form_position])
        second_game = next(step for step in earlier_steps if isinstance(step, Play))
        if is_paired and second_game.algorithm != "opaque":
            rating = _reverse_score(rating)
        return rating
    return None


def preference_anchors(participants: Iterable[Participant]) -> _Anchors:
    """Return the direction in which to read preferences: that of the scale as it was first shown.

    If that is the default scale with its ends swapped, it is the default's direction.
    """
    for participant in participants:
        for _, question, _ in _answers(participant, Purpose.PREFERENCE):
            shown, default = question.scale or (), QuestionTexts.preference_scale
            return default if _are_swapped(shown, default) else shown
    return ()


def rewording_warnings(participants: Iterable[Participant]) -> Iterator[str]:
    """Warn of each fixed question that was not put to everyone in the same words."""
    wordings: dict[Purpose, dict[tuple[str, _Anchors | None], None]] = defaultdict(dict)
    for participant in participants:
        for step in participant.agenda:
            if isinstance(step, Form) and step.purpose in _FIXED_QUESTIONS:
                question = step.questions[0]
                wordings[step.purpose][question.text, question.scale] = None
    for purpose, versions in wordings.items():
        if len(versions) == 1:
            continue
        quoted = "; ".join(_quote(text, anchors) for text, anchors in versions)
        warning = f"The {purpose.value} question changed during the study: {quoted}."
        if purpose is Purpose.PREFERENCE:
            warning += " Where the ends were swapped, ratings were turned back."
        yield warning


def _answered_forms(
    participant: Participant, purpose: Purpose, start: int = 0
) -> Iterator[tuple[int, Form]]:
    """Yield the position and the form of each such step that is done, from position `start` on."""
    for position in range(start, len(participant.results)):
        step = participant.agenda[position]
        if isinstance(step, Form) and step.purpose is purpose:
            yield position, step


def _answers(
    participant: Participant, purpose: Purpose, start: int = 0
) -> Iterator[tuple[int, Question, str]]:
    """Like `_answered_forms` for forms of one question, yielding that question and its answer."""
    for position, form in _answered_forms(participant, purpose, start):
        (question,) = form.questions
        yield position, question, participant.results[position].answers[question.id]


def _are_swapped(shown: _Anchors, anchors: _Anchors) -> bool:
    if shown == anchors:
        return False
    return list(map(str.casefold, reversed(shown))) == list(map(str.casefold, anchors))


def _reverse_score(rating: float) -> float:
    return _LOWEST_RATING + _HIGHEST_RATING - rating


def _quote(text: str, anchors: _Anchors | None) -> str:
    return f"{text!r} from {anchors[0]!r} to {anchors[1]!r}" if anchors else repr(text)
