"""Writes a preregistration: all that a protocol fixes before anyone enrols, as one page."""

from opaque_ros.study.analysis.report.apa import series
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections import hypotheses, methods, participants
from opaque_ros.study.design.measures import MeasureSpec, analysed_measures
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups, seats_to_balance
from opaque_ros.study.protocol.markup import plain_text
from opaque_ros.study.protocol.names import as_title, capitalise, in_words
from opaque_ros.version import __version__


def preregistration_html(plan: Plan) -> str:
    report = Report(f"Preregistration: {plan.protocol.title}", simulated=False)
    specs = analysed_measures(plan)
    for gap in gaps_of(plan):
        report.warning(f"{capitalise(gap)}.")
    _add_hypotheses(report, plan, specs)
    _add_design(report, plan)
    participants.report_conditions(report, plan.conditions)
    for name in dict.fromkeys(condition.policy for condition in plan.conditions):
        report.paragraph(f"The {name} policy is {methods.describe_policy(plan, name)}.")
    _add_measures(report, plan, specs)
    _add_sample(report, plan)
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
    family = plan.design.hypotheses
    report.heading("Hypotheses")
    for name, hypothesis in family.items():
        prediction = hypotheses.describe_prediction(hypothesis, specs, plan.briefing_titles)
        are_between = {factor in plan.design.between for factor in hypothesis.compare}
        scope = " and ".join("between" if is_so else "within" for is_so in sorted(are_between))
        scope = f"{scope} participants" if scope else "of one sample"
        test = f"{hypotheses.name_of_test(hypothesis)}, {scope}"
        text = f"{hypothesis.text} We predict that {prediction} ({test})."
        report.paragraph(text.strip(), lead=f"{as_title(name)}.")
    if family:
        report.paragraph(f"{hypotheses.decision_rule(len(family))} {methods.HYPOTHESIS_MODEL}")
    report.paragraph("Any other analysis will be reported as exploratory.")


def _add_design(report: Report, plan: Plan) -> None:
    design = plan.design
    report.heading("Design")
    sentences = list(methods.describe_design(plan, is_past=False))
    sentences.append(f"The schedule follows from the seed {design.seed}.")
    if design.repeats > 1:
        sentences.append(f"Each participant goes through the conditions {design.repeats} times.")
    for task, robot_types in design.types.items():
        lengths = series([str(plan.game(name).steps) for name in plan.variants_of(task)], "or")
        robots = series(robot_types, "or")
        sentences.append(f"The {task} game has up to {lengths} moves, and its robot is {robots}.")
    if plan.practice:
        sentences.append("A practice game comes first, and is not analysed.")
    sentences += methods.describe_texts(plan)
    if plan.tables:
        shown = "hides" if plan.protocol.blinded else "shows"
        sentences.append(f"Where there is an operator, their console {shown} the condition.")
    report.paragraph(" ".join(sentences))


def _add_measures(report: Report, plan: Plan, specs: dict[str, MeasureSpec]) -> None:
    roles = dict.fromkeys(specs, "exploratory")
    for hypothesis in plan.design.hypotheses.values():
        roles |= dict.fromkeys(hypothesis.covariates, "covariate")
    roles |= {hypothesis.measure: "confirmatory" for hypothesis in plan.design.hypotheses.values()}
    rows = []
    for name, spec in specs.items():
        times, factors = (in_words(", ".join(names)) or "–" for names in (spec.times, spec.factors))
        rows.append((spec.title, roles[name], spec.description, times, factors))
    report.heading("Measures")
    header = ("Measure", "Role", "Definition", "Asked", "Factors")
    report.table(header, sorted(rows, key=lambda row: row[1]), "table", "What is measured.")
    for name, scale in plan.protocol.scales.items():
        items = [
            f"“{plain_text(item.text)}”{' (reversed)' if item.reversed else ''}"
            for item in scale.scored_items
        ]
        scale_of = f"The {in_words(name)} scale has {scale.points} points"
        report.paragraph(f"{scale_of}, and these items: {' '.join(items)}")


def _add_sample(report: Report, plan: Plan) -> None:
    exclude, sample = plan.protocol.exclude, plan.protocol.sample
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
    report.heading("Sample size")
    groups, set_size = count_groups(plan.design), seats_to_balance(plan.design)
    if sample:
        split = f", in {groups} groups" if groups > 1 else ""
        report.paragraph(f"We will analyse {sample.size:,} participants{split}. {sample.reason}")
    if set_size > 1:
        uneven = ", which this sample does not fill" if sample and sample.size % set_size else ""
        report.paragraph(f"The schedule balances in sets of {set_size} participants{uneven}.")
