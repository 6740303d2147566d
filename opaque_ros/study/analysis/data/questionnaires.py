"""Scores the answers to a protocol's forms: questions, rating scales, probes and briefings."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from opaque_ros.study.analysis.data.measure import Measurement
from opaque_ros.study.design.measures import (
    MEASURED_FORMS,
    STATE_CLASS,
    MeasureSpec,
    form_levels,
    true_type,
)
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.factors import POLICY, Purpose
from opaque_ros.study.protocol.questions import Question, ScoreMethod
from opaque_ros.study.store.participant import FormResponse, Participant

QUERY_STATE = "query state"
"""The factor whose levels are the keys of the briefings' states."""


class ScaleScore(NamedTuple):
    """One response to a rating scale.

    Attributes:
        items: the value of each answered item, after reverse scoring.
        score: their mean or sum, or None if an optional item was left unanswered.
    """

    scale: str
    items: dict[str, float]
    score: float | None


class ProbeAnswer(NamedTuple):
    """An answer to a belief probe.

    Attributes:
        shares: the probability that the participant gave each robot type.
        true_type: empty if the question is not about robots of one type.
        model_belief: the human model's belief after the same moves, if it is about one game.
    """

    question: Question
    shares: dict[str, float]
    true_type: str
    model_belief: dict[str, float]


def probe_answers(plan: Plan, response: FormResponse) -> Iterator[ProbeAnswer]:
    for question in response.form.questions:
        if question.probe and (shares := question.shares(response.answers[question.id])):
            model_belief = {}
            if response.moves_before is not None:
                ((play, result),) = response.games
                trail = result.trail or plan.trail(play, result.moves[: response.moves_before])
                situation = trail[response.moves_before]
                model_belief = dict(zip(plan.table(play).game.types, situation.belief, strict=True))
            robot_type = true_type(response.form, (play for play, _ in response.games))
            yield ProbeAnswer(question, shares, robot_type, model_belief)


def score_scales(plan: Plan, response: FormResponse) -> Iterator[ScaleScore]:
    ratings: dict[str, dict[str, float | None]] = defaultdict(dict)
    for question in response.form.questions:
        if question.part_of:
            ratings[question.part_of][question.id] = question.value(response.answers[question.id])
    for scale, asked in ratings.items():
        answered = {item: value for item, value in asked.items() if value is not None}
        score = None
        if len(answered) == len(asked):
            score = math.fsum(answered.values())
            if plan.protocol.scales[scale].score is ScoreMethod.MEAN:
                score /= len(answered)
        yield ScaleScore(scale, answered, score)


@dataclass(frozen=True)
class Answers:
    """What questionnaires give besides measurements.

    Attributes:
        items: for a scale's measure, the ratings of its items behind each of its rows.
        choices: for a multiple-choice question's id, each answer with its levels.
        beliefs: each probe's answer about one game. `person` and `model` are the probabilities that
            each gives to the true type, and `distance` is their beliefs' total variation distance.
        captions: of the states that are asked about in a study of briefings, by key.
    """

    items: dict[str, list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))
    choices: dict[str, list[tuple[Levels, str]]] = field(default_factory=lambda: defaultdict(list))
    beliefs: list[Mapping[str, object]] = field(default_factory=list)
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
            group = tuple(participant.levels.items())
            for response in participant.responses():
                form = response.form
                if form.purpose in (Purpose.QUERY, Purpose.TEST):
                    yield from self._judgements(participant.id, response, group)
                elif form.purpose in MEASURED_FORMS:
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
            if question.options and not question.scale and form.purpose is not Purpose.DEMOGRAPHICS:
                self.answers.choices[question.id].append((levels, answer))
            if not question.probe and (name := self._measures.get((question.id, time))):
                yield name, _as_number(question, answer)
        for question, shares, robot_type, model in probe_answers(self._plan, response):
            if robot_type and (name := self._measures.get((question.id, time))):
                yield name, shares[robot_type]
            if model and question.probe:
                ((play, _),) = response.games
                belief = {
                    "probe": question.probe.value,
                    "game": play.variant,
                    "robot_type": robot_type,
                    "policy": play.algorithm,
                    "moves": response.moves_before,
                    "participant": participant,
                    "person": shares[robot_type],
                    "model": model[robot_type],
                    "distance": sum(abs(shares[name] - model[name]) for name in shares) / 2,
                }
                self.answers.beliefs.append(belief)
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
            name = "take_control" if is_critical else "take_control_ordinary"
            level = POLICY, form.policy
            if form.purpose is Purpose.QUERY:
                name = "judged_critical"
                level = STATE_CLASS, "critical" if is_critical else "ordinary"
            yield Measurement(participant, name, value, (*group, level, (QUERY_STATE, key)))


def _as_number(question: Question, answer: str) -> float:
    """One of two choices is 1 for the first and 0 for the second."""
    value = question.value(answer)
    return float(answer == question.choices[0]) if value is None else value
