"""The critical-states study: does the kind of exposure help people to tell a better policy from a worse one?"""

import itertools

import numpy as np
from scipy import stats

from opaque_ros._records import to_plain
from opaque_ros.study.analysis.inference import mixed_anova
from opaque_ros.study.analysis.report import Report, bars, f_text, p_text
from opaque_ros.study.analysis.results import Results
from opaque_ros.study.design.agenda import EXPOSURES, POLICIES


def analyse_trust(results: Results, report: Report) -> dict[str, object]:
    shares = {
        exposure: {
            policy: {
                row.participant: row.share for row in results.trust if (row.exposure, row.policy) == (exposure, policy)
            }
            for policy in POLICIES
        }
        for exposure in EXPOSURES
        if any(row.exposure == exposure for row in results.trust)
    }
    groups = {
        exposure: np.array([[own[policy][name] for policy in POLICIES] for name in own[POLICIES[0]]])
        for exposure, own in shares.items()
    }
    effects = mixed_anova(list(groups.values()), "exposure", "policy")
    within = _tukey_within(groups)

    report.heading("Taking control")
    caption = (
        "The share of critical query states in which participants would take control from the protocol's first and "
        "second policy. Means and standard errors; a star marks p < .05 by Tukey's HSD."
    )
    with report.figure(len(shares), caption) as panels:
        for axes, (exposure, own) in zip(panels, shares.items(), strict=True):
            bars(axes, f"{exposure.capitalize()} (n = {len(groups[exposure])})", own, within[exposure]["p"])
            axes.set_ylim(0, 1.03)
        panels[0].set_ylabel("Takes control")
    for name, effect in effects.items():
        report.finding(f"Taking control, by {name.replace(':', ' × ')}: {f_text(effect)}.")
    report.anova(effects)

    report.heading("Tukey's HSD")
    between = _tukey_between(groups)
    for label, tests in (("Second less first policy, within", within), ("That gap, between exposures", between)):
        rows = [(name, f"{test['difference']:.3f}", p_text(test["p"])) for name, test in tests.items()]
        report.table((label, "Difference", "Test"), rows)
    return {
        "take_control": {
            name: dict(zip(POLICIES, group.mean(axis=0).tolist(), strict=True)) for name, group in groups.items()
        },
        "anova": {"take_control": to_plain(effects)},
        "tukey": {"within": within, "between": between},
    }


def _tukey_within(groups: dict[str, np.ndarray]) -> dict[str, dict[str, float | None]]:
    """The two policies within each exposure, on the pooled within-subject error, for the family of all cell means."""
    gaps = {name: group[:, 1] - group[:, 0] for name, group in groups.items()}
    freedom = sum(map(len, gaps.values())) - len(gaps)
    error = sum(((gap - gap.mean()) ** 2).sum() for gap in gaps.values()) / 2 / max(freedom, 1)

    def p(gap: np.ndarray) -> float | None:
        if error < 1e-12:
            return None
        return float(stats.studentized_range.sf(abs(gap.mean()) / np.sqrt(error / len(gap)), 2 * len(gaps), freedom))

    return {name: {"difference": float(gap.mean()), "p": p(gap)} for name, gap in gaps.items()}


def _tukey_between(groups: dict[str, np.ndarray]) -> dict[str, dict[str, float | None]]:
    names, gaps = list(groups), [group[:, 1] - group[:, 0] for group in groups.values()]
    if len(gaps) < 2 or min(map(len, gaps)) < 2 or not any(np.ptp(gap) > 1e-12 for gap in gaps):
        return {}
    hsd = stats.tukey_hsd(*gaps)
    return {
        f"{names[one]} less {names[other]}": {
            "difference": float(hsd.statistic[one, other]),
            "p": float(hsd.pvalue[one, other]),
        }
        for one, other in itertools.combinations(range(len(names)), 2)
    }
