"""Who took part in a study: what became of each enrolment, and the demographics of the sample."""

import functools
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from opaque_ros.study.design.steps import Form, Step
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import FORCED, Participant, Status
from opaque_ros.study.store.roster import Roster, status_of

ANALYSED = "analysed"
EXCLUDED = "excluded"
_NO_ANSWER = "no answer"


class Demographic(NamedTuple):
    """The answers to one demographic question: its `numbers`, and the `counts` of other answers."""

    name: str
    numbers: tuple[float, ...]
    counts: dict[str, int]


class Sample:
    """Everyone who enrolled, under the protocol's exclusions and its time limit for dropouts.

    Attributes:
        statuses: each participant's as of now, by id.
        excluded: the reason for each one who has finished, and whom the rules leave out.
        analysed: the others who have finished.
    """

    def __init__(self, roster: Roster) -> None:
        self.roster, self.enrolled = roster, list(roster.participants.values())
        now, rules = time.time(), roster.plan.protocol.exclude
        self.statuses = {person.id: status_of(roster, person, now) for person in self.enrolled}
        reasons = {person.id: person.exclusion(rules) for person in self.enrolled}
        self.excluded = {name: reason for name, reason in reasons.items() if reason}
        self.analysed = [person for person in self.enrolled if self.is_analysed(person.id)]

    def is_analysed(self, participant: str) -> bool:
        return self.statuses[participant] is Status.FINISHED and participant not in self.excluded

    @functools.cached_property
    def flow(self) -> dict[str, Counter[str]]:
        """How many of each group are analysed, excluded or of another status. No group is ""."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for person in self.enrolled:
            group = ", ".join(f"{factor} {level}" for factor, level in person.levels.items())
            other = EXCLUDED if person.id in self.excluded else self.statuses[person.id].value
            counts[group][ANALYSED if self.is_analysed(person.id) else other] += 1
        return dict(sorted(counts.items()))

    @property
    def totals(self) -> Counter[str]:
        """The `flow` of all groups together."""
        return sum(self.flow.values(), Counter())

    @functools.cached_property
    def move_clocks(self) -> Counter[str]:
        """The analysed participants' choices of move, counted by the clock that timed them."""
        games = (result for participant in self.analysed for _, _, result in participant.plays())
        clocks = (timing.clock for game in games for timing in game.timings)
        return Counter(clock for clock in clocks if clock != FORCED)

    @functools.cached_property
    def steps(self) -> list[tuple[Step, int]]:
        """The analysed participants' steps, each with the number of times that it was taken."""
        # Agendas share their steps, and hashing one by its contents is slow.
        steps = {id(step): step for person in self.analysed for step in person.agenda}
        counts = Counter(id(step) for person in self.analysed for step in person.agenda)
        return [(step, counts[key]) for key, step in steps.items()]

    def questions_shown(self, purpose: Purpose) -> list[Question]:
        """Return the first question of each form with this purpose, once for each wording."""
        forms = (step for step, _ in self.steps if isinstance(step, Form))
        questions = (form.questions[0] for form in forms if form.purpose is purpose)
        return list({(question.text, question.scale): question for question in questions}.values())

    @functools.cached_property
    def demographics(self) -> list[Demographic]:
        """Those of the analysed participants, without free text, which could identify someone."""
        questions: dict[str, Question] = {}
        answers = defaultdict(list)
        for participant in self.analysed:
            for question, answer in demographic_answers(participant):
                questions.setdefault(question.id, question)
                answers[question.id].append(answer)
        summaries = []
        for name, question in questions.items():
            if not (question.options or question.between):
                continue
            numbers = [value for value in map(question.value, answers[name]) if value is not None]
            counts = Counter(answer or _NO_ANSWER for answer in answers[name])
            occurring = {key: counts[key] for key in (*question.choices, _NO_ANSWER) if counts[key]}
            summaries.append(Demographic(name, tuple(numbers), occurring))
        return summaries


def demographic_answers(participant: Participant) -> list[tuple[Question, str]]:
    """Return the demographic questions, other than attention checks, each with its answer."""
    for step, result in participant.finished_steps():
        if isinstance(step, Form) and step.purpose is Purpose.DEMOGRAPHICS:
            questions = (question for question in step.questions if not question.expect)
            return [(question, result.answers[question.id]) for question in questions]
    return []
