"""What a participant's answers amount to: scores of scales, and beliefs about the robot's type."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.presets import EXPOSURE
from opaque_ros.study.design.steps import Form
from opaque_ros.study.protocol.factors import ROBOT_TYPE
from opaque_ros.study.protocol.markup import parse_markdown, walk
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.protocol.scales import ScoreMethod
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.responses import FormResponse


class Rated(NamedTuple):
    """One filling of a scale.

    `items` has each answered item's value, with the reversed ones turned round.

    There is no `score` where an optional item went unanswered.
    """

    scale: str
    items: dict[str, float]
    score: float | None


class Probed(NamedTuple):
    """An answer to a probe, as a chance for each type.

    `truth` is empty where the question is about no one type, and `model` where it is about no one
    game.
    """

    question: Question
    shares: dict[str, float]
    truth: str
    model: dict[str, float]


def between_levels(participant: Participant) -> dict[str, str]:
    """A store of version 1 has a trust study's exposure only on its forms."""
    exposures = (
        step.exposure for step in participant.agenda if isinstance(step, Form) and step.exposure
    )
    return participant.levels or ({EXPOSURE: exposure} if (exposure := next(exposures, "")) else {})


@functools.lru_cache(maxsize=1024)
def plain_text(text: str) -> str:
    """A protocol's text as it was read, without its formatting."""
    return " ".join("".join(span.text for span in walk(parse_markdown(text, inline=True))).split())


def scale_in_words(question: Question) -> str:
    """Such as "from 1 (Never) to 5 (Always)".

    Where every point has a label, the page shows those and not the ends.
    """
    low, *_, high = map(plain_text, question.labels or question.scale or ("", ""))
    return f"from {question.options[0]} ({low}) to {question.options[-1]} ({high})"


def scales_in(plan: Plan, filled: FormResponse) -> Iterator[Rated]:
    ratings: dict[str, dict[str, float | None]] = defaultdict(dict)
    for question in filled.form.questions:
        if question.part_of:
            ratings[question.part_of][question.id] = question.value(filled.answers[question.id])
    for name, asked in ratings.items():
        items = {item: value for item, value in asked.items() if value is not None}
        divisor = len(asked) if plan.protocol.scales[name].score is ScoreMethod.MEAN else 1
        yield Rated(
            name, items, math.fsum(items.values()) / divisor if len(items) == len(asked) else None
        )


def probes_in(plan: Plan, filled: FormResponse) -> Iterator[Probed]:
    for question in filled.form.questions:
        if question.probe and (shares := question.shares(filled.answers[question.id])):
            yield Probed(question, shares, _true_type(filled), _model_belief(plan, filled))


def _true_type(filled: FormResponse) -> str:
    types = {play.robot_type for play, _ in filled.games}
    return types.pop() if len(types) == 1 else dict(filled.form.levels).get(ROBOT_TYPE, "")


def _model_belief(plan: Plan, filled: FormResponse) -> dict[str, float]:
    if filled.moves_before is None:
        return {}
    ((play, done),) = filled.games
    return plan.beliefs(play, done.moves)[filled.moves_before]
