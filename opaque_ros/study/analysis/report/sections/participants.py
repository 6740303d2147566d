"""The parts of a report that test nothing: the sample, the conditions, a scale's reliability and
counts of choices.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.questionnaires import Chosen, Ratings, Scored
from opaque_ros.study.analysis.data.sample import ANALYSED, Sample, Trait
from opaque_ros.study.analysis.data.store import Results
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.anova import FloatArray
from opaque_ros.study.analysis.stats.descriptives import correlation, cronbach_alpha
from opaque_ros.study.analysis.stats.t_tests import describe

_ALL = "all"


def report_sample(results: Results, report: Report) -> dict[str, object]:
    left_out = [(name, why) for name, why in (results.excluded | results.incomplete).items()]
    if results.sample or left_out:
        report.heading("Participants")
    if results.sample:
        _tabulate_outcomes(results.sample, report)
    if left_out:
        report.table(("Participant", "Reason"), left_out, "left-out", "Left out of the tests.")
    if not results.sample:
        return {}
    traits = results.sample.traits
    if traits:
        header = ("Question", "Answer", "n", "%", "M", "SD", "Least", "Most")
        rows = [row for trait in traits for row in _trait_rows(trait)]
        report.table(header, rows, "demographics", "The participants who are analysed.")
    return {
        "enrolments": dict(results.sample.totals),
        "demographics": {
            trait.name: {
                "counts": trait.counts,
                **(to_plain(describe(trait.numbers)) if trait.numbers else {}),
            }
            for trait in traits
        },
    }


def report_conditions(results: Results, report: Report) -> dict[str, object]:
    """What each robot gives away, whatever its protocol calls it."""
    if not results.conditions:
        return {}
    rows, found = [], []
    for condition in results.conditions:
        verdict = condition.verdict and condition.verdict.value
        numbers = apa.number(condition.bits, 3), apa.number(condition.expected_reward)
        rows.append(
            (condition.policy, condition.game, apa.spoken(verdict or "undecided"), *numbers)
        )
        named = {"policy": condition.policy, "game": condition.game, "verdict": verdict}
        found.append(
            {**named, "bits_revealed": condition.bits, "expected_reward": condition.expected_reward}
        )
    caption = (
        "Each policy with the human that it expects: its verdict, the bits that its play reveals "
        "about its type under the game's prior, and the points that the team then earns."
    )
    report.heading("Conditions")
    report.table(
        ("Policy", "Game", "Verdict", "Bits revealed", "Expected reward"), rows, "verdicts", caption
    )
    return {"conditions": found}


def report_reliability(scored: Scored, report: Report) -> dict[str, object]:
    """Cronbach's alpha over all fillings of the scale and in each condition, and what each item
    adds.
    """
    items = list(scored.ratings[0].items)
    if len(items) < 2:
        return {}
    whole = _matrix(scored.ratings, items)
    alpha = cronbach_alpha(whole)
    name = apa.spoken(scored.name)
    told = (
        f"Cronbach's α of {name} was {apa.bounded(alpha).text}, over "
        f"{apa.counted(len(whole), 'filling')}."
    )
    unknown = f"There is no Cronbach's α of {name}: there are no two different scores."
    report.for_paper("results", unknown if alpha is None else told)
    report.summary.append(unknown if alpha is None else told)

    conditions = defaultdict(list)
    for each in scored.ratings if scored.within else ():
        conditions[", ".join(each.levels[factor] for factor in scored.within)].append(each)
    alphas = {
        label: cronbach_alpha(_matrix(own, items)) for label, own in sorted(conditions.items())
    }
    rows = [(label, len(conditions[label]), apa.bounded(own)) for label, own in alphas.items()]
    caption = (
        "Cronbach's α in each condition within participants, and over all fillings of the scale."
    )
    report.table(
        ("Condition", "Fillings", "α"),
        [*rows, (_ALL, len(whole), apa.bounded(alpha))],
        "alpha",
        caption,
    )
    _report_items(whole, items, report)
    return {
        "reliability": {
            scored.name: {
                "alpha": alpha,
                "items": items,
                "fillings": len(whole),
                "conditions": alphas,
            }
        }
    }


def report_choices(chosen: Chosen, report: Report) -> dict[str, object]:
    """How often each choice was made, at each level of each factor."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for levels, answer in chosen.answers:
        for label in (
            _ALL,
            *(f"{apa.spoken(factor)}: {level}" for factor, level in levels.items()),
        ):
            counts[label][answer] += 1
    choices = list(dict.fromkeys([*chosen.choices, *counts[_ALL]]))
    labels = [*sorted(counts.keys() - {_ALL}), _ALL]
    rows = [(label, *(counts[label][choice] for choice in choices)) for label in labels]
    report.table(
        ("Condition", *choices),
        rows,
        "counts",
        f"How often each answer was given to “{chosen.wording}”",
    )
    return {"choices": {chosen.name: {label: dict(counts[label]) for label in labels}}}


def _tabulate_outcomes(sample: Sample, report: Report) -> None:
    totals = sample.totals
    outcomes = [*sorted(totals.keys() - {ANALYSED}), ANALYSED]
    groups: Mapping[str, Counter[str]] = {
        group: own for group, own in sample.outcomes.items() if group
    } | {_ALL: totals}
    rows = [
        (apa.spoken(group), own.total(), *(own[each] for each in outcomes))
        for group, own in groups.items()
    ]
    report.table(
        ("Group", "Enrolled", *map(apa.opening, outcomes)),
        rows,
        "flow",
        "What became of each enrolment.",
    )


def _trait_rows(trait: Trait) -> list[tuple[object, ...]]:
    everyone, blank = len(trait.numbers) + sum(trait.counts.values()), apa.number(None)

    def row(answer: str, count: int, *statistics: object) -> tuple[object, ...]:
        return (
            apa.spoken(trait.name),
            answer,
            count,
            apa.number(100 * count / everyone, 0),
            *statistics,
        )

    rows = [
        row(answer, count, blank, blank, blank, blank) for answer, count in trait.counts.items()
    ]
    if trait.numbers:
        summary = describe(trait.numbers)
        statistics = summary.mean, summary.sd, min(trait.numbers), max(trait.numbers)
        rows.insert(0, row("a number", summary.n, *map(apa.number, statistics)))
    return rows


def _matrix(ratings: Sequence[Ratings], items: Sequence[str]) -> FloatArray:
    return np.array([[each.items[item] for item in items] for each in ratings])


def _report_items(ratings: FloatArray, items: Sequence[str], report: Report) -> None:
    rows, contrary = [], []
    for place, item in enumerate(items):
        summary, rest = describe(ratings[:, place]), np.delete(ratings, place, axis=1)
        agreement = correlation(ratings[:, place], rest.sum(axis=1))
        spread = apa.number(summary.mean), apa.number(summary.sd)
        rows.append((item, *spread, apa.bounded(agreement), apa.bounded(cronbach_alpha(rest))))
        contrary += [item] * (agreement is not None and agreement < 0)
    caption = (
        "Each item after any reversal, its correlation with the sum of the others, and Cronbach's α"
        " without it."
    )
    report.table(("Item", "M", "SD", "r", "α without"), rows, "items", caption)
    if contrary:
        report.text(
            f"Against the other items: {apa.listed(contrary)}. Check which are marked as reversed."
        )
