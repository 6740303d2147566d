"""Turns the answers to a protocol's forms into measures, and finds the factors of each measure."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from opaque_ros.study.analysis.data.measure import Measure, Measurement
from opaque_ros.study.analysis.data.sample import between_levels
from opaque_ros.study.analysis.data.scoring import (
    ProbeAnswer,
    describe_anchors,
    plain_text,
    probe_answers,
    score_scales,
)
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.factors import POLICY, Order, Purpose, When
from opaque_ros.study.protocol.names import claim_name
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.responses import FormResponse

_PROTOCOL_FORMS = {*When, Purpose.CLOSING}
"""The forms that a protocol defines. The papers' fixed questions are in `paper_questions`."""

# Factors that come from when a question is asked. The space keeps them apart from a protocol's.
_WHEN_ASKED = "when asked"
_ORDER_IN_PAIR = "order in pair"
_MOVE_NUMBER = "move number"

_ItemRatings = Mapping[str, float]


@dataclass(frozen=True)
class QuestionMeasure(Measure):
    """The answers to one question. The measure is named by its id, unless that name is taken."""

    question_id: str = ""


@dataclass(frozen=True)
class ScaleMeasure(Measure):
    """A rating scale's scores. `ratings` has the items behind each of the `values`."""

    ratings: Sequence[_ItemRatings] = ()


@dataclass(frozen=True)
class ChoiceAnswers:
    """The answers to a multiple-choice question, each with the levels under which it was given."""

    question_id: str
    wording: str
    choices: tuple[str, ...]
    answers: list[tuple[Mapping[str, str], str]] = field(default_factory=list)


class ReportedBelief(NamedTuple):
    """A probe's answer about one game, given after so many of its `moves`."""

    participant: str
    policy: str
    game: str
    moves: int
    answer: ProbeAnswer


class Questionnaires:
    """Collects the answers to a protocol's forms, apart from attention checks and free text.

    Attributes:
        choices: the answers to each multiple-choice question, by its id.
        beliefs: the answers to probes that are about one game.
    """

    def __init__(self, plan: Plan, participants: Iterable[Participant]) -> None:
        self.choices: dict[str, ChoiceAnswers] = {}
        self.beliefs: list[ReportedBelief] = []
        self._plan = plan
        self._questions: dict[str, Question] = {}
        self._question_values: dict[str, list[Measurement]] = defaultdict(list)
        # A scale that is asked under different sets of factors is a measure for each set.
        self._scale_scores: dict[
            str, dict[frozenset[str], list[tuple[Measurement, _ItemRatings]]]
        ] = defaultdict(lambda: defaultdict(list))
        if plan.protocol.forms or plan.protocol.closing:
            for participant in participants:
                self._add_participant(participant)

    def measures(self, reserved_names: Collection[str]) -> list[Measure]:
        """Return a measure for each question and then for each scale, under unique names."""
        taken = set(reserved_names)
        measures = []
        for measure in (*self._question_measures(), *self._scale_measures()):
            renamed = replace(measure, name=claim_name(measure.name, taken))
            measures.append(with_design_factors(renamed, self._plan.design))
        return measures

    def _add_participant(self, participant: Participant) -> None:
        group = between_levels(participant)
        for response in participant.responses():
            if response.form.purpose in _PROTOCOL_FORMS:
                levels = group | self._form_levels(response)
                self._add_questions(participant.id, response, levels)
                self._add_probes(participant.id, response, levels)
                self._add_scales(participant.id, response, levels)

    def _form_levels(self, response: FormResponse) -> dict[str, str]:
        form = response.form
        levels = dict(form.levels)
        if form.after_move:
            levels[_MOVE_NUMBER] = str(form.after_move)
        if form.purpose is When.AFTER_PAIR:
            (paired_factor,) = self._plan.design.ordered(Order.PAIRED)
            order = (dict(play.levels).get(paired_factor, "") for play, _ in response.games)
            levels[_ORDER_IN_PAIR] = " then ".join(order)
        return levels

    def _add_questions(self, name: str, response: FormResponse, levels: dict[str, str]) -> None:
        for question in response.form.questions:
            answer = response.answers[question.id]
            is_check = question.expect or question.correct
            if not answer or is_check or question.part_of:
                continue
            self._questions.setdefault(question.id, question)
            value = _numeric_value(question, answer)
            if value is not None:
                self._question_values[question.id].append(Measurement(name, levels, value))
            if question.options and not question.scale:
                unanswered = ChoiceAnswers(question.id, plain_text(question.text), question.options)
                self.choices.setdefault(question.id, unanswered).answers.append((levels, answer))

    def _add_probes(self, name: str, response: FormResponse, levels: dict[str, str]) -> None:
        for answer in probe_answers(self._plan, response):
            if answer.true_type:
                accuracy = Measurement(name, levels, answer.shares[answer.true_type])
                self._question_values[answer.question.id].append(accuracy)
            if response.moves_before is not None:
                ((play, _),) = response.games
                self.beliefs.append(
                    ReportedBelief(
                        name, play.algorithm, play.variant, response.moves_before, answer
                    )
                )

    def _add_scales(self, name: str, response: FormResponse, levels: dict[str, str]) -> None:
        levels = levels | {_WHEN_ASKED: response.form.purpose.value}
        for scale, items, score in score_scales(self._plan, response):
            if score is not None:
                scores = self._scale_scores[scale][frozenset(levels)]
                scores.append((Measurement(name, levels, score), items))

    def _question_measures(self) -> Iterator[QuestionMeasure]:
        # The protocol's wording still has its placeholders, which differ between participants.
        templates = {question.id: question.text for _, question in self._plan.protocol.questions()}
        for name, values in self._question_values.items():
            question = self._questions[name]
            description = _describe(question, plain_text(templates.get(name, question.text)))
            yield QuestionMeasure(name, values, description=description, question_id=name)

    def _scale_measures(self) -> Iterator[ScaleMeasure]:
        for scale_name, scores_by_factors in self._scale_scores.items():
            scale = self._plan.protocol.scales[scale_name]
            for scores in scores_by_factors.values():
                values, ratings = zip(*scores, strict=True)
                name = scale_name
                if len(scores_by_factors) > 1:
                    name += f"_{values[0].levels[_WHEN_ASKED]}"
                method = f"The {scale.score.value} of the scale's {len(ratings[0])} items."
                description = f"{method} {scale.source}".strip()
                yield ScaleMeasure(name, values, description=description, ratings=ratings)


def with_design_factors(measure: Measure, design: Design) -> Measure:
    """Give a measure those of the design's factors that all its values have, and that vary."""

    def varies(factor: str) -> bool:
        levels = {row.levels.get(factor) for row in measure.values}
        return None not in levels and len(levels) > 1

    within = list(filter(varies, (*design.within, _WHEN_ASKED, _ORDER_IN_PAIR, _MOVE_NUMBER)))
    description = measure.description
    if _MOVE_NUMBER in within and not _is_asked_after_the_same_moves(measure.values, within):
        within.remove(_MOVE_NUMBER)
        description += " Games differ in their moves, so it is averaged over them."
    level_order = {name: factor.levels for name, factor in design.factors.items()}
    level_order[_WHEN_ASKED] = tuple(when.value for when in When)
    return replace(
        measure,
        within=tuple(within),
        between=tuple(filter(varies, design.between)),
        description=description,
        level_order=level_order,
        focal_factor=POLICY,
    )


def _is_asked_after_the_same_moves(values: Iterable[Measurement], within: Sequence[str]) -> bool:
    other_factors = [factor for factor in within if factor != _MOVE_NUMBER]
    moves_in_cell = defaultdict(set)
    for participant, levels, _ in values:
        cell = tuple([levels[factor] for factor in other_factors])
        moves_in_cell[participant, cell].add(levels[_MOVE_NUMBER])
    return len(set(map(frozenset, moves_in_cell.values()))) == 1


def _numeric_value(question: Question, answer: str) -> float | None:
    """Return an answer as a number. One of two choices is 1 for the first and 0 for the second."""
    if len(question.choices) == 2 and not question.probe:
        return float(answer == question.choices[0])
    return question.value(answer)


def _describe(question: Question, wording: str) -> str:
    if question.probe:
        return f"The chance given to the robot's true type, in answer to “{wording}”"
    if question.choices:
        return f"The share of “{question.choices[0]}”, in answer to “{wording}”"
    reversal = ", turned round" if question.reversed else ""
    if question.scale:
        return f"“{wording}”, {describe_anchors(question)}{reversal}."
    return f"The answer to “{wording}”{reversal}"
