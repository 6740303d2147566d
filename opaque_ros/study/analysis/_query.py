"""The trust study's query phase: which states people held critical, before they met either
policy.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from opaque_ros.study.analysis._judgements import Judgement
from opaque_ros.study.analysis.report.apa import listed, number
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.anova import analyse_measure, report_measure
from opaque_ros.study.analysis.stats.cell_means import Measure, Value

_MEANING = (
    "Before meeting either policy, participants said of each state whether it is critical to take "
    "one particular action there. This is their share of yes, among the states that either policy "
    "holds critical and among the ordinary ones. The exposure came later, so an effect of it here "
    "is a difference that the groups began with."
)


def analyse_query(
    judgements: Sequence[Judgement], policies: Sequence[str], report: Report
) -> dict[str, object]:
    if not judgements:
        return {}
    values = [
        Value(each.participant, {"state": _sort(each), "exposure": each.exposure}, each.critical)
        for each in judgements
    ]
    analysis = analyse_measure(
        Measure("judged_critical", values, ("state",), ("exposure",), _MEANING)
    )
    shares = _shares((_sort(each), each.critical) for each in judgements)
    report.heading("Query phase")
    told = [f"{share:.0%} of the {sort} states" for sort, share in sorted(shares.items())]
    report.finding(f"In the query phase, participants called {listed(told)} critical.")
    report_measure(analysis, report)

    states = {each.state: each for each in judgements}
    agreed = _shares((each.state, each.critical) for each in judgements)
    taken = [
        _shares((each.state, each.takes_control[place]) for each in judgements)
        for place in range(len(policies))
    ]
    keys = sorted(states, key=lambda key: (-agreed[key], key))
    rows = [
        (
            states[key].caption,
            listed([policies[place] for place in states[key].critical_to]) or "neither",
            *(number(share[key]) for share in (agreed, *taken)),
        )
        for key in keys
    ]
    caption = (
        "Each state, the share who called it critical, and the share who later took control from "
        "each policy."
    )
    report.table(("State", "Critical to", "Called critical", *policies), rows, "states", caption)
    return {
        "query": {"judged_critical": shares, "states": {key: agreed[key] for key in keys}},
        **analysis.plain(),
    }


def _sort(judgement: Judgement) -> str:
    return "critical" if judgement.critical_to else "ordinary"


def _shares(answers: Iterable[tuple[str, bool]]) -> dict[str, float]:
    by_key = defaultdict(list)
    for key, answer in answers:
        by_key[key].append(answer)
    return {key: fmean(own) for key, own in by_key.items()}
