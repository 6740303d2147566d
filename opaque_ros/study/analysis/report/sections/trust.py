"""The critical-states study: does the kind of exposure help people to tell a better policy from a
worse one?
"""

import itertools

import numpy as np
import scipy  # It loads `stats` at the first use, which other studies are spared.

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis._query import analyse_query
from opaque_ros.study.analysis.data.store import Results
from opaque_ros.study.analysis.report.apa import listed, number, p_value
from opaque_ros.study.analysis.report.builder import Report, f_text
from opaque_ros.study.analysis.report.sections.anova import analyse_measure, merged, report_measure
from opaque_ros.study.analysis.stats.cell_means import Measure, Value
from opaque_ros.study.design.presets import EXPOSURES, POLICIES

_MEANING = (
    "The share of the critical query states in which a participant would take control from a "
    "policy."
)
_TERMS = {"exposure": "exposure", "policy": "policy", "exposure:policy": "policy:exposure"}
"""This study's results name the between factor first."""


def analyse_trust(results: Results, report: Report) -> dict[str, object]:
    names = dict(zip(POLICIES, results.briefings or POLICIES, strict=True))
    query = analyse_query(results.judgements, list(names.values()), report)
    values = [
        Value(row.participant, {"policy": names[row.policy], "exposure": row.exposure}, row.share)
        for row in results.trust
    ]
    order = {"policy": list(names.values()), "exposure": EXPOSURES}
    measure = Measure("take_control", values, ("policy",), ("exposure",), _MEANING, order)
    analysis, cells = analyse_measure(measure), measure.cells
    groups = {
        name: cells.means[np.array(cells.between["exposure"]) == name]
        for name in cells.levels["exposure"]
    }
    effects = {name: analysis.effects[term] for name, term in _TERMS.items()}

    report.heading("Taking control")
    for name, effect in effects.items():
        report.summary.append(f"Taking control, by {name.replace(':', ' × ')}: {f_text(effect)}.")
    means = [f"{cells.sample({'policy': name}).mean():.0%} with {name}" for name in names.values()]
    report.finding(
        f"In the critical states, participants said that they would take control: {listed(means)}."
    )
    report_measure(analysis, report)

    report.heading("Tukey's HSD")
    within, between = _tukey_within(groups), _tukey_between(groups)
    gap = " less ".join(reversed(names.values()))
    for name, tests in (("within", within), ("between", between)):
        rows = [
            (label, number(test["difference"], 3), p_value(test["p"]))
            for label, test in tests.items()
        ]
        report.table(
            ("Exposure", "Difference", "p"),
            rows,
            name,
            f"Taking control from {gap}, {name} the exposures.",
        )
    own = {
        "policies": names,
        "take_control": {
            name: dict(zip(POLICIES, group.mean(axis=0).tolist(), strict=True))
            for name, group in groups.items()
        },
        "anova": {"take_control": to_plain(effects)},
        "tukey": {"within": within, "between": between},
    }
    return merged(analysis.plain(), own, query)


def _tukey_within(groups: dict[str, np.ndarray]) -> dict[str, dict[str, float | None]]:
    """The two policies within each exposure, on the pooled within-subject error, for the family of
    all cell means.
    """
    gaps = {name: group[:, 1] - group[:, 0] for name, group in groups.items()}
    freedom = sum(map(len, gaps.values())) - len(gaps)
    error = sum(((gap - gap.mean()) ** 2).sum() for gap in gaps.values()) / 2 / max(freedom, 1)

    def p(gap: np.ndarray) -> float | None:
        if error < 1e-12:
            return None
        spread = abs(gap.mean()) / np.sqrt(error / len(gap))
        return float(scipy.stats.studentized_range.sf(spread, 2 * len(gaps), freedom))

    return {name: {"difference": float(gap.mean()), "p": p(gap)} for name, gap in gaps.items()}


def _tukey_between(groups: dict[str, np.ndarray]) -> dict[str, dict[str, float | None]]:
    names, gaps = list(groups), [group[:, 1] - group[:, 0] for group in groups.values()]
    if len(gaps) < 2 or min(map(len, gaps)) < 2 or not any(np.ptp(gap) > 1e-12 for gap in gaps):
        return {}
    hsd = scipy.stats.tukey_hsd(*gaps)
    return {
        f"{names[one]} less {names[other]}": {
            "difference": float(hsd.statistic[one, other]),
            "p": float(hsd.pvalue[one, other]),
        }
        for one, other in itertools.combinations(range(len(names)), 2)
    }
