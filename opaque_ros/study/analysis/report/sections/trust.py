"""The trust study's published analysis: does an exposure help people to tell two policies apart?"""

from dataclasses import replace

from opaque_ros.study.analysis.data.dataset import Dataset, Replication
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.data.paper_questions import QUERY_STATE, STATE_CLASS, TrustAnswers
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.anova import report_anova
from opaque_ros.study.analysis.stats.cell_means import CellMeans
from opaque_ros.study.analysis.stats.factorial import factorial_analysis
from opaque_ros.study.analysis.stats.post_hoc import tukey_between_groups, tukey_within_groups
from opaque_ros.study.protocol.factors import EXPOSURE, POLICY
from opaque_ros.study.protocol.names import in_words

_QUERY_DESCRIPTION = (
    "Before meeting either policy, participants said of each state whether it is critical to take "
    "one particular action there. This is their share of yes, among the states that either policy "
    "holds critical and among the ordinary ones. The exposure came later, so an effect of it here "
    "is a difference that the groups began with."
)
_TAKE_CONTROL_DESCRIPTION = (
    "The share of the critical query states in which a participant would take control from a "
    "policy."
)


def report_trust(report: Report, _: Dataset, study: Replication) -> None:
    assert study.trust
    names = study.trust.policy_names
    _report_query_phase(report, study.trust)
    measure = study.measures["take_control"].relabel(POLICY, names)
    cells = _report_taking_control(report, replace(measure, description=_TAKE_CONTROL_DESCRIPTION))
    _report_tukey(report, cells)

    means = {}
    for exposure in cells.levels[EXPOSURE]:
        samples = {key: cells.sample({EXPOSURE: exposure, POLICY: names[key]}) for key in names}
        means[exposure] = {key: float(sample.mean()) for key, sample in samples.items()}
    report.record(policies=names, take_control=means)


def _report_query_phase(report: Report, answers: TrustAnswers) -> None:
    by_class = _means_by(answers.judged_critical, STATE_CLASS)
    shares = [f"{share:.0%} of the {name} states" for name, share in sorted(by_class.items())]
    report.heading("Query phase")
    report.finding(f"In the query phase, participants called {apa.series(shares)} critical.")
    measure = replace(answers.judged_critical, description=_QUERY_DESCRIPTION)
    report_anova(report, factorial_analysis(measure))

    names = answers.policy_names
    by_state = _means_by(answers.judged_critical, QUERY_STATE)
    by_state = dict(sorted(by_state.items(), key=lambda item: (-item[1], item[0])))
    took_control = [
        _means_by(answers.took_control.where(POLICY, key), QUERY_STATE) for key in names
    ]
    rows = []
    for key, share in by_state.items():
        state = answers.states[key]
        critical_to = apa.series([names[policy] for policy in state.critical_to]) or "neither"
        control_shares = (apa.number(means[key]) for means in took_control)
        rows.append((state.caption, critical_to, apa.number(share), *control_shares))
    header = ("State", "Critical to", "Called critical", *names.values())
    caption = (
        "Each state, the share who called it critical, and the share who later took control from "
        "each policy."
    )
    report.table(header, rows, name="states", caption=caption)
    report.record(query={"judged_critical": by_class, "states": by_state})


def _report_taking_control(report: Report, measure: Measure) -> CellMeans:
    analysis = factorial_analysis(measure)
    cells = analysis.cells
    assert cells, "everyone who finishes has answered about both policies"
    # The paper, and so this study's JSON, names the between factor first.
    effects = {
        "exposure": analysis.effects["exposure"],
        "policy": analysis.effects["policy"],
        "exposure:policy": analysis.effects["policy:exposure"],
    }
    report.heading("Taking control")
    for term, effect in effects.items():
        result = apa.format_as_published(effect)
        report.summary.append(f"Taking control, by {in_words(term)}: {result}.")
    shares = [
        f"{cells.sample({POLICY: name}).mean():.0%} with {name}" for name in cells.levels[POLICY]
    ]
    report.finding(
        "In the critical states, participants said that they would take control: "
        f"{apa.series(shares)}."
    )
    report_anova(report, analysis)
    report.record(anova={measure.name: effects})
    return cells


def _report_tukey(report: Report, cells: CellMeans) -> None:
    first, second = cells.levels[POLICY]
    differences = {}
    for exposure in cells.levels[EXPOSURE]:
        group = {EXPOSURE: exposure}
        with_second = cells.sample(group | {POLICY: second})
        differences[exposure] = with_second - cells.sample(group | {POLICY: first})
    pairs = tukey_between_groups(differences)
    families = {
        "within": tukey_within_groups(differences),
        "between": {f"{one} less {other}": test for (one, other), test in pairs.items()},
    }
    report.heading("Tukey's HSD")
    for family, tests in families.items():
        rows = [
            (name, apa.number(test.difference, 3), apa.p_value(test.p))
            for name, test in tests.items()
        ]
        caption = f"Taking control from {second} less {first}, {family} the exposures."
        report.table(("Exposure", "Difference", "p"), rows, name=family, caption=caption)
    report.record(tukey=families)


def _means_by(measure: Measure, factor: str) -> dict[str, float]:
    return {level: part.mean() for level, part in measure.split_by(factor).items()}
