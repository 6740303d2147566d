"""Who took part: what became of each enrolment, and what those who are analysed said of
themselves.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from opaque_ros.study.analysis.data.scoring import between_levels
from opaque_ros.study.design.steps import Form, Purpose
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.roster import Roster, status_of

ANALYSED, EXCLUDED = "analysed", "excluded"
NO_ANSWER = "no answer"


@dataclass(frozen=True)
class Standing:
    """A participant's `status` now and, if they have finished, why the protocol's rules leave them
    out.
    """

    status: Status
    excluded: str

    @property
    def is_analysed(self) -> bool:
        return self.status is Status.FINISHED and not self.excluded

    @property
    def outcome(self) -> str:
        return EXCLUDED if self.excluded else ANALYSED if self.is_analysed else self.status.value


@dataclass(frozen=True)
class Trait:
    """The answers to one demographic question: its `numbers`, or the `counts` of its choices."""

    name: str
    numbers: tuple[float, ...]
    counts: dict[str, int]


@dataclass(frozen=True)
class Sample:
    """`outcomes` counts each group's enrolments by what became of them.

    `minutes` is the median of the analysed.
    """

    outcomes: dict[str, Counter[str]]
    traits: tuple[Trait, ...]
    minutes: float | None

    @property
    def totals(self) -> Counter[str]:
        return sum(self.outcomes.values(), Counter())


def standings(roster: Roster) -> dict[str, Standing]:
    now, rules = time.time(), roster.plan.protocol.exclude
    return {
        name: Standing(
            status_of(roster, each, now),
            each.exclusion(rules) if each.status is Status.FINISHED else "",
        )
        for name, each in roster.participants.items()
    }


def sample_of(roster: Roster, standing: dict[str, Standing]) -> Sample:
    outcomes: dict[str, Counter[str]] = {}
    for name, each in roster.participants.items():
        group = ", ".join(f"{factor} {level}" for factor, level in between_levels(each).items())
        outcomes.setdefault(group, Counter())[standing[name].outcome] += 1
    analysed = [each for name, each in roster.participants.items() if standing[name].is_analysed]
    minutes = (
        median(each.minutes for each in analysed) if analysed and not roster.simulated else None
    )
    return Sample(dict(sorted(outcomes.items())), tuple(_traits(analysed)), minutes)


def demographics_of(participant: Participant) -> Iterator[tuple[Question, str]]:
    for step, done in zip(participant.agenda, participant.done, strict=False):
        if isinstance(step, Form) and step.purpose is Purpose.DEMOGRAPHICS:
            yield from (
                (question, done.answers[question.id])
                for question in step.questions
                if not question.expect
            )
            return


def _traits(participants: Sequence[Participant]) -> Iterator[Trait]:
    """Free text is not summed up, since it could name someone."""
    answers: dict[str, tuple[Question, list[str]]] = {}
    for participant in participants:
        for question, answer in demographics_of(participant):
            answers.setdefault(question.id, (question, []))[1].append(answer)
    for name, (question, given) in answers.items():
        counts = Counter(answer or NO_ANSWER for answer in given)
        if question.scale or question.between:
            numbers = tuple(
                value for answer in given if (value := question.value(answer)) is not None
            )
            yield Trait(name, numbers, {NO_ANSWER: counts[NO_ANSWER]} if counts[NO_ANSWER] else {})
        elif question.options:
            yield Trait(
                name,
                (),
                {each: counts[each] for each in (*question.options, NO_ANSWER) if counts[each]},
            )
