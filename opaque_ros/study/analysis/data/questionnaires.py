"""Turns the answers to a protocol's forms, and those about its briefings, into measurements."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.study.analysis.data.measure import Measurement
from opaque_ros.study.analysis.data.sample import between_levels
from opaque_ros.study.analysis.data.scoring import ProbeAnswer, probe_answers, score_scales
from opaque_ros.study.design.measures import STATE_CLASS, MeasureSpec, form_levels
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.factors import POLICY, Purpose, When
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.responses import FormResponse

QUERY_STATE = "query state"
"""The factor whose levels are the keys of the briefings' states."""

_ANALYSED_FORMS = {*When, Purpose.CLOSING}


class ReportedBelief(NamedTuple):
    """A probe's answer about one game, given after so many of its `moves`.

    `person` and `model` are the probabilities that each gives to the true type, and `distance` is
    the total variation distance between their beliefs.
    """

    probe: str
    game: str
    robot_type: str
    policy: str
    moves: int
    participant: str
    person: float
    model: float
    distance: float


@dataclass(frozen=True)
class Answers:
    """What questionnaires give besides measurements.

    Attributes:
        items: for a scale's measure, the ratings of its items behind each of its rows.
        choices: for a multiple-choice question's id, each answer with its levels.
        captions: of the states that are asked about in a study of briefings, by key.
    """

    items: dict[str, list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))
    choices: dict[str, list[tuple[Levels, str]]] = field(default_factory=lambda: defaultdict(list))
    beliefs: list[ReportedBelief] = field(default_factory=list)
    captions: dict[str, str] = field(default_factory=dict)


class FormReader:
    """Reads participants' forms for the given measures, and collects the other `answers`."""

    def __init__(self, plan: Plan, specs: Collection[MeasureSpec]) -> None:
        self.answers = Answers()
        self._plan = plan
        self._measures = {(spec.source, time): spec.name for spec in specs for time in spec.times}
        self._critical_keys = {state.key for shown in plan.briefings for state in shown.critical}

    def measurements(self, participants: Iterable[Participant]) -> Iterator[Measurement]:
        protocol = self._plan.protocol
        if not (protocol.forms or protocol.closing or protocol.briefings or self._measures):
            return
        for participant in participants:
            group = tuple(between_levels(participant).items())
            for response in participant.responses():
                form = response.form
                if form.purpose in (Purpose.QUERY, Purpose.TEST):
                    yield from self._judgements(participant.id, response, group)
                elif form.purpose in _ANALYSED_FORMS or form.purpose is Purpose.DEMOGRAPHICS:
                    games = [play for play, _ in response.games]
                    levels = group + form_levels(form, games, self._plan.design)
                    game = max(form.about, default=None)
                    for name, value in self._values(participant.id, response, levels):
                        yield Measurement(participant.id, name, value, levels, game)

    def _values(
        self, participant: str, response: FormResponse, levels: Levels
    ) -> Iterator[tuple[str, float]]:
        """Yield each value of a form with the name of its measure."""
        form, time = response.form, response.form.purpose.value
        for question in form.questions:
            answer = response.answers[question.id]
            if not answer or question.expect or question.correct or question.part_of:
                continue
            if question.options and not question.scale and form.purpose in _ANALYSED_FORMS:
                self.answers.choices[question.id].append((levels, answer))
            if not question.probe and (name := self._measures.get((question.id, time))):
                yield name, _as_number(question, answer)
        for probe in probe_answers(self._plan, response):
            if probe.true_type and (name := self._measures.get((probe.question.id, time))):
                yield name, probe.shares[probe.true_type]
            if probe.model_belief:
                self.answers.beliefs.append(_reported_belief(participant, response, probe))
        for scale, items, score in score_scales(self._plan, response):
            if score is not None:
                self.answers.items[self._measures[scale, time]].append(items)
                yield self._measures[scale, time], score

    def _judgements(
        self, participant: str, response: FormResponse, group: Levels
    ) -> Iterator[Measurement]:
        """Yield 1 for each yes about a query state, and 0 for each no."""
        form = response.form
        for question in form.questions:
            key, value = question.id, _as_number(question, response.answers[question.id])
            self.answers.captions[key] = question.caption
            is_critical = key in self._critical_keys
            if form.purpose is Purpose.QUERY:
                name, level = (
                    "judged_critical",
                    (STATE_CLASS, "critical" if is_critical else "ordinary"),
                )
            else:
                name = "take_control" if is_critical else "take_control_ordinary"
                level = POLICY, form.policy
            yield Measurement(participant, name, value, (*group, level, (QUERY_STATE, key)))


def _as_number(question: Question, answer: str) -> float:
    """One of two choices is 1 for the first and 0 for the second."""
    value = question.value(answer)
    return float(answer == question.choices[0]) if value is None else value


def _reported_belief(
    participant: str, response: FormResponse, probe: ProbeAnswer
) -> ReportedBelief:
    ((play, _),), (question, shares, true_type, model) = response.games, probe
    assert question.probe and response.moves_before is not None
    return ReportedBelief(
        question.probe.value,
        play.variant,
        true_type,
        play.algorithm,
        response.moves_before,
        participant,
        person=shares[true_type],
        model=model[true_type],
        distance=sum(abs(share - model[name]) for name, share in shares.items()) / 2,
    )
