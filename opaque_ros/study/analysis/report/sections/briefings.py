"""Where participants are briefed on two policies: does an exposure help to tell them apart?"""

from dataclasses import replace

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.data.questionnaires import QUERY_STATE
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.cell_means import cell_means
from opaque_ros.study.analysis.stats.post_hoc import tukey_between_groups, tukey_within_groups
from opaque_ros.study.design.measures import STATE_CLASS
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.protocol.factors import EXPOSURE, POLICY


def report_briefings(report: Report, dataset: Dataset, plan: Plan) -> None:
    report.record(policies=dataset.policy_titles)
    _report_tukey(report, dataset.measures["take_control"], dataset.policy_titles)
    _report_states(report, dataset, plan)


def _report_tukey(report: Report, measure: Measure, titles: dict[str, str]) -> None:
    cells = cell_means(replace(measure, between=(EXPOSURE,)))
    means, differences = {}, {}
    for exposure in cells.levels[EXPOSURE]:
        samples = {name: cells.sample({EXPOSURE: exposure, POLICY: name}) for name in titles}
        means[exposure] = {name: float(sample.mean()) for name, sample in samples.items()}
        first, second = samples.values()
        differences[exposure] = second - first
    pairs = tukey_between_groups(differences)
    families = {
        "within": tukey_within_groups(differences),
        "between": {f"{one} less {other}": test for (one, other), test in pairs.items()},
    }
    report.heading("Tukey's HSD")
    compared = " minus ".join(reversed(titles.values()))
    for family, tests in families.items():
        rows = [
            (name, apa.number(test.difference, 3), apa.p_value(test.p))
            for name, test in tests.items()
        ]
        caption = f"Taking control from {compared}, {family} the exposures."
        report.table(("Exposure", "Difference", "p"), rows, name=family, caption=caption)
    report.record(tukey=families, take_control=means)


def _report_states(report: Report, dataset: Dataset, plan: Plan) -> None:
    judged, titles = dataset.measures["judged_critical"], dataset.policy_titles
    by_state = judged.means_by(QUERY_STATE).to_dict()
    by_state = dict(sorted(by_state.items(), key=lambda item: (-item[1], item[0])))
    took_control: dict[tuple[str, str], float] = {}
    for name in dataset.measures.keys() & {"take_control", "take_control_ordinary"}:
        took_control |= dataset.measures[name].means_by(QUERY_STATE, POLICY).to_dict()
    rows = []
    for key, share in by_state.items():
        critical_to = [
            titles[policy]
            for policy, briefing in plan.briefings_by_policy.items()
            if any(state.key == key for state in briefing.critical)
        ]
        shares = map(apa.number, (share, *(took_control[key, policy] for policy in titles)))
        rows.append((dataset.answers.captions[key], apa.series(critical_to) or "neither", *shares))
    header = ("State", "Critical to", "Called critical", *titles.values())
    caption = (
        "Each state, the share who called it critical, and the share who later took control from "
        "each policy."
    )
    report.heading("Query phase")
    report.table(header, rows, name="states", caption=caption)
    by_class = judged.means_by(STATE_CLASS).to_dict()
    report.record(query={"judged_critical": by_class, "states": by_state})
