"""Who took part in a study: what became of each enrolment, and the demographics of the sample."""

import functools
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from opaque_ros.study.design.steps import Form, Step
from opaque_ros.study.protocol.factors import EXPOSURE, Purpose
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import FORCED
from opaque_ros.study.store.roster import Roster, status_of

ANALYSED = "analysed"
EXCLUDED = "excluded"
_NO_ANSWER = "no answer"


@dataclass(frozen=True)
class Disposition:
    """A participant's present status and, if they have finished, any reason to exclude them."""

    status: Status
    exclusion: str

    @property
    def is_analysed(self) -> bool:
        return self.status is Status.FINISHED and not self.exclusion

    @property
    def category(self) -> str:
        """Where they are counted in the participant flow: analysed, excluded, or their status."""
        if self.exclusion:
            return EXCLUDED
        return ANALYSED if self.is_analysed else self.status.value


@dataclass(frozen=True)
class Demographic:
    """The answers to one demographic question: its `numbers`, and the `counts` of other answers."""

    name: str
    numbers: tuple[float, ...]
    counts: dict[str, int]


@dataclass(frozen=True)
class Sample:
    """Everyone who enrolled, with each one's disposition by id."""

    roster: Roster = field(repr=False, compare=False)
    dispositions: dict[str, Disposition]

    @classmethod
    def from_roster(cls, roster: Roster) -> "Sample":
        """Apply the protocol's exclusion rules, and its time limit for dropouts as of now."""
        now, rules = time.time(), roster.plan.protocol.exclude
        dispositions = {}
        for name, participant in roster.participants.items():
            has_finished = participant.status is Status.FINISHED
            exclusion = participant.exclusion(rules) if has_finished else ""
            dispositions[name] = Disposition(status_of(roster, participant, now), exclusion)
        return cls(roster, dispositions)

    @property
    def enrolled(self) -> list[Participant]:
        return list(self.roster.participants.values())

    @functools.cached_property
    def analysed(self) -> list[Participant]:
        return [person for person in self.enrolled if self.dispositions[person.id].is_analysed]

    @functools.cached_property
    def flow(self) -> dict[str, Counter[str]]:
        """Each group's enrolments by `Disposition.category`. Without groups, there is one, ""."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for participant in self.enrolled:
            levels = between_levels(participant).items()
            group = ", ".join(f"{factor} {level}" for factor, level in levels)
            counts[group][self.dispositions[participant.id].category] += 1
        return dict(sorted(counts.items()))

    @property
    def totals(self) -> Counter[str]:
        """The `flow` of all groups together."""
        return sum(self.flow.values(), Counter())

    @property
    def median_minutes(self) -> float | None:
        """The length of an analysed participant's session. Simulated participants take no time."""
        if self.roster.simulated or not self.analysed:
            return None
        return median(participant.minutes for participant in self.analysed)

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
        summaries = (_summarise(questions[name], answers[name]) for name in questions)
        return [summary for summary in summaries if summary]


def between_levels(participant: Participant) -> dict[str, str]:
    """Return the participant's level of each between-participants factor."""
    if participant.levels:
        return participant.levels
    # A store of version 1 has a trust study's exposure only on its forms.
    for step in participant.agenda:
        if isinstance(step, Form) and step.exposure:
            return {EXPOSURE: step.exposure}
    return {}


def demographic_answers(participant: Participant) -> list[tuple[Question, str]]:
    """Return the demographic questions, other than attention checks, each with its answer."""
    for step, result in zip(participant.agenda, participant.results, strict=False):
        if isinstance(step, Form) and step.purpose is Purpose.DEMOGRAPHICS:
            questions = (question for question in step.questions if not question.expect)
            return [(question, result.answers[question.id]) for question in questions]
    return []


def _summarise(question: Question, answers: list[str]) -> Demographic | None:
    numbers: tuple[float, ...] = ()
    if question.scale or question.between:
        numbers = tuple(value for value in map(question.value, answers) if value is not None)
        categories = [_NO_ANSWER]
    elif question.options:
        categories = [*question.options, _NO_ANSWER]
    else:
        return None
    counts = Counter(answer or _NO_ANSWER for answer in answers)
    occurring = {category: counts[category] for category in categories if counts[category]}
    return Demographic(question.id, numbers, occurring)
