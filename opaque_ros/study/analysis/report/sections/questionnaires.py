"""A rating scale's reliability, and the frequencies of a multiple-choice question's answers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.descriptives import (
    FloatArray,
    correlation,
    cronbach_alpha,
    describe,
)
from opaque_ros.study.design.measures import WHEN_ASKED
from opaque_ros.study.design.steps import Levels
from opaque_ros.study.protocol.markup import plain_text
from opaque_ros.study.protocol.names import in_sentence, in_words
from opaque_ros.study.protocol.questions import Question
from opaque_ros.text import counted

_ALL = "all"


def report_reliability(
    report: Report, scale: Measure, responses: Sequence[Mapping[str, float]]
) -> None:
    """Add Cronbach's α, overall and in each within condition, and the item analysis."""
    items = list(responses[0])
    if len(items) < 2:
        return
    ratings = np.array([[response[item] for item in items] for response in responses])
    alpha = cronbach_alpha(ratings)
    name = in_sentence(scale.spec.title)
    if alpha is None:
        sentence = f"There is no Cronbach's α of {name}: there are no two different scores."
    else:
        fillings = counted(len(ratings), "filling")
        sentence = f"Cronbach's α of {name} was {apa.bounded(alpha)}, over {fillings}."
    report.paper_paragraph("results", sentence)
    report.summary.append(sentence)

    by_condition = _ratings_by_condition(scale, ratings)
    alphas = {condition: cronbach_alpha(subset) for condition, subset in by_condition.items()}
    rows = [
        (condition, len(subset), apa.bounded(alphas[condition]))
        for condition, subset in by_condition.items()
    ]
    rows.append((_ALL, len(ratings), apa.bounded(alpha)))
    caption = (
        "Cronbach's α in each condition within participants, and over all fillings of the scale."
    )
    report.table(("Condition", "Fillings", "α"), rows, name="alpha", caption=caption)
    _report_items(report, ratings, items)
    result = {"alpha": alpha, "items": items, "fillings": len(ratings), "conditions": alphas}
    report.record(reliability={scale.spec.name: result})


def report_choices(
    report: Report, question: Question, answers: Sequence[tuple[Levels, str]]
) -> None:
    """Add how often each choice was made, overall and at each level of each factor."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for levels, answer in answers:
        counts[_ALL][answer] += 1
        for factor, level in dict(levels).items():
            if factor != WHEN_ASKED:
                counts[f"{in_words(factor)}: {level}"][answer] += 1
    choices = list(dict.fromkeys([*question.options, *counts[_ALL]]))
    conditions = [*sorted(counts.keys() - {_ALL}), _ALL]
    rows = [(name, *(counts[name][choice] for choice in choices)) for name in conditions]
    caption = f"How often each answer was given to “{plain_text(question.text)}”"
    report.table(("Condition", *choices), rows, name="counts", caption=caption)
    report.record(choices={question.id: {name: counts[name] for name in conditions}})


def _ratings_by_condition(scale: Measure, ratings: FloatArray) -> dict[str, FloatArray]:
    if not scale.within:
        return {}
    conditions = np.array(
        [", ".join(levels) for levels in scale.rows[list(scale.within)].to_numpy()]
    )
    return {
        condition: ratings[conditions == condition]
        for condition in sorted(set(conditions.tolist()))
    }


def _report_items(report: Report, ratings: FloatArray, items: Sequence[str]) -> None:
    rows, contrary_items = [], []
    for index, item in enumerate(items):
        item_ratings, other_ratings = ratings[:, index], np.delete(ratings, index, axis=1)
        sample = describe(item_ratings)
        item_rest_r = correlation(item_ratings, other_ratings.sum(axis=1))
        rows.append(
            (
                item,
                apa.number(sample.mean),
                apa.number(sample.sd),
                apa.bounded(item_rest_r),
                apa.bounded(cronbach_alpha(other_ratings)),
            )
        )
        if item_rest_r is not None and item_rest_r < 0:
            contrary_items.append(item)
    caption = (
        "Each item after any reversal, its correlation with the sum of the others, and Cronbach's "
        "α without it."
    )
    report.table(("Item", "M", "SD", "r", "α without"), rows, name="items", caption=caption)
    if contrary_items:
        report.paragraph(
            f"Against the other items: {apa.series(contrary_items)}. Check which are marked as "
            "reversed."
        )
