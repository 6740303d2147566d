"""Writes a preregistration: all that a protocol fixes before anyone enrols, as one page."""

from opaque_ros.study.analysis.report.apa import series
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.hypotheses import (
    decision_rule,
    describe_prediction,
    name_of_test,
)
from opaque_ros.study.analysis.report.sections.methods import (
    HYPOTHESIS_MODEL,
    describe_factors,
    describe_policy,
    describe_texts,
)
from opaque_ros.study.analysis.report.sections.participants import report_conditions
from opaque_ros.study.design.measures import MeasureSpec, analysed_measures
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups, is_randomised, seats_to_balance
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.markup import plain_text
from opaque_ros.study.protocol.names import as_title, in_words
from opaque_ros.text import counted
from opaque_ros.version import __version__


def preregistration_html(plan: Plan) -> str:
    report = Report(f"Preregistration: {plan.protocol.title}", simulated=False)
    specs = analysed_measures(plan)
    for gap in gaps_of(plan):
        report.warning(f"{gap[0].upper()}{gap[1:]}.")
    _add_hypotheses(report, plan, specs)
    _add_design(report, plan)
    report_conditions(report, plan.conditions)
    for name in dict.fromkeys(condition.policy for condition in plan.conditions):
        report.paragraph(f"The {name} policy is {describe_policy(plan, name)}.")
    _add_measures(report, plan, specs)
    _add_exclusions(report, plan)
    _add_sample_size(report, plan)
    report.paragraph(
        f"This page was made with opaque_ros {__version__}, which refuses any change to the "
        "design, the measures, the exclusions, the hypotheses or the sample size once anyone has "
        "enrolled."
    )
    return report.html()


def gaps_of(plan: Plan) -> list[str]:
    """Say what a preregistration needs that the protocol does not state."""
    stated = {"hypotheses": plan.design.hypotheses, "sample": plan.protocol.sample}
    return [f"the protocol has no `{key}`; add that key first" for key in stated if not stated[key]]


def _add_hypotheses(report: Report, plan: Plan, specs: dict[str, MeasureSpec]) -> None:
    hypotheses = plan.design.hypotheses
    report.heading("Hypotheses")
    for name, hypothesis in hypotheses.items():
        prediction = describe_prediction(hypothesis, specs, plan.briefing_titles)
        test = f"{name_of_test(hypothesis)}, {_scope(hypothesis, plan)}"
        text = f"{hypothesis.text} We predict that {prediction} ({test})."
        report.paragraph(text.strip(), lead=f"{as_title(name)}.")
    if hypotheses:
        report.paragraph(f"{decision_rule(len(hypotheses))} {HYPOTHESIS_MODEL}")
    report.paragraph("Any other analysis will be reported as exploratory.")


def _scope(hypothesis: Hypothesis, plan: Plan) -> str:
    are_between = {factor in plan.design.between for factor in hypothesis.compare}
    scopes = ["between" if is_between else "within" for is_between in sorted(are_between)]
    return f"{' and '.join(scopes)} participants" if scopes else "of one sample"


def _add_design(report: Report, plan: Plan) -> None:
    design = plan.design
    report.heading("Design")
    sentences = [f"The design is {describe_factors(plan) or 'a single condition'}."]
    if design.between:
        sentences.append("Participants are assigned to groups in balanced, shuffled blocks.")
    if design.within:
        method = "drawn at random" if is_randomised(design) else "counterbalanced"
        sentences.append(f"The order of the conditions is {method}.")
    sentences.append(f"The schedule follows from the seed {design.seed}.")
    if design.repeats > 1:
        sentences.append(f"Each participant goes through the conditions {design.repeats} times.")
    for task, robot_types in design.types.items():
        lengths = series([str(plan.game(name).steps) for name in plan.variants_of(task)], "or")
        robots = series(robot_types, "or")
        sentences.append(f"The {task} game has up to {lengths} moves, and its robot is {robots}.")
    if plan.practice:
        sentences.append("A practice game comes first, and is not analysed.")
    sentences += describe_texts(plan)
    if plan.tables:
        shown = "hides" if plan.protocol.blinded else "shows"
        sentences.append(f"Where there is an operator, their console {shown} the condition.")
    report.paragraph(" ".join(sentences))


def _add_measures(report: Report, plan: Plan, specs: dict[str, MeasureSpec]) -> None:
    roles = dict.fromkeys(specs, "exploratory")
    for hypothesis in plan.design.hypotheses.values():
        roles |= dict.fromkeys(hypothesis.covariates, "covariate")
    roles |= {hypothesis.measure: "confirmatory" for hypothesis in plan.design.hypotheses.values()}
    rows = [
        (
            spec.title,
            roles[name],
            spec.description,
            in_words(", ".join(spec.times)) or "–",
            in_words(", ".join(spec.factors)) or "–",
        )
        for name, spec in specs.items()
    ]
    report.heading("Measures")
    header = ("Measure", "Role", "Definition", "Asked", "Factors")
    report.table(header, sorted(rows, key=lambda row: row[1]), caption="What is measured.")
    for name, scale in plan.protocol.scales.items():
        items = [
            f"“{plain_text(item.text)}”{' (reversed)' if item.reversed else ''}"
            for item in scale.items
            if not item.expect
        ]
        scale_of = f"The {in_words(name)} scale has {scale.points} points"
        report.paragraph(f"{scale_of}, and these items: {' '.join(items)}")


def _add_exclusions(report: Report, plan: Plan) -> None:
    exclude = plan.protocol.exclude
    rules = ["did not finish", *exclude.in_words()]
    if any(question.correct for _, question in plan.protocol.questions()):
        rules.append("failed a comprehension or screening question")
    report.heading("Exclusions")
    report.paragraph(
        f"The analysis will leave out participants who {series(rules, 'or')}. The place of anyone "
        f"who does not finish{' or is excluded' if exclude.replace else ''} goes to the next "
        "participant. Someone who lacks a value that a test needs is left out of that test only. "
        "No value is removed as an outlier."
    )


def _add_sample_size(report: Report, plan: Plan) -> None:
    sample, set_size = plan.protocol.sample, seats_to_balance(plan.design)
    report.heading("Sample size")
    if sample:
        groups = count_groups(plan.design)
        split = f", in {groups} groups" if groups > 1 else ""
        report.paragraph(
            f"We will analyse {counted(sample.size, 'participant')}{split}. {sample.reason}"
        )
    if set_size > 1:
        uneven = ", which this sample does not fill" if sample and sample.size % set_size else ""
        report.paragraph(f"The schedule balances in sets of {set_size} participants{uneven}.")
