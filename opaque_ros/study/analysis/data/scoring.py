"""Scores one filled-in form: its rating scales, and its probes of the participant's belief."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from opaque_ros.study.design.measures import true_type
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.scales import ScoreMethod
from opaque_ros.study.store.responses import FormResponse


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


def probe_answers(plan: Plan, response: FormResponse) -> Iterator[ProbeAnswer]:
    for question in response.form.questions:
        if not question.probe:
            continue
        if shares := question.shares(response.answers[question.id]):
            robot_type = true_type(response.form, (play for play, _ in response.games))
            yield ProbeAnswer(question, shares, robot_type, _model_belief(plan, response))


def _model_belief(plan: Plan, response: FormResponse) -> dict[str, float]:
    if response.moves_before is None:
        return {}
    ((play, result),) = response.games
    return plan.beliefs(play, result.moves[: response.moves_before])[-1]
