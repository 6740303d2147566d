"""Writes a paper's methods from the store: from the protocol that it ran with, and from what participants met."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opaque_ros._version import version
from opaque_ros.solver import PolicyTable
from opaque_ros.study.analysis._apa import counted, listed, mean_clause, opening, spoken
from opaque_ros.study.analysis._judgements import briefing_names
from opaque_ros.study.analysis._replies import plain_text
from opaque_ros.study.analysis._sample import ANALYSED, EXCLUDED, Sample, Trait
from opaque_ros.study.analysis.inference import ALPHA, describe
from opaque_ros.study.design._design import Design
from opaque_ros.study.design._factors import POLICY, Asked, Factor, Order, Policy, PolicyKind, Verdict, When
from opaque_ros.study.design._scales import Scale
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Kind, Pay, Protocol
from opaque_ros.study.design.questions import Probe, Question
from opaque_ros.study.design.schedule import is_drawn, seats_to_balance
from opaque_ros.study.design.steps import Play
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster

_LOST = {
    Status.DECLINED: "declined consent",
    Status.SCREENED_OUT: "failed a question on the instructions",
    Status.DROPPED_OUT: "dropped out",
    Status.ACTIVE: "had not yet finished",
}
_ORDERS = {
    Order.MIXED: "",
    Order.BLOCKED: ", in blocks",
    Order.PAIRED: ", in back-to-back pairs",
    Order.BY_GROUP: ", in an order set by group",
}
_MOMENTS = {
    When.START: "At the start",
    When.BEFORE_BLOCK: "Before each block",
    When.BEFORE_GAME: "Before each game",
    When.BETWEEN_MOVES: "After each move but the last",
    When.AFTER_GAME: "After each game",
    When.AFTER_PAIR: "After each pair of games",
    When.AFTER_BLOCK: "After each block",
    When.END: "At the end",
}
_PROBES = {
    Probe.GUESS: "by naming one type",
    Probe.SLIDER: "on a slider between the two types",
    Probe.SHARES: "by sharing 100% among the types",
}
_PAPERS_TESTS = {
    Kind.TOWERS: "The two algorithms were also compared by paired t tests, and equivalence by two one-sided tests.",
    Kind.DRIVING: "The two algorithms were also compared in each scene by Bonferroni-corrected paired t tests.",
    Kind.TRUST: "The two policies were also compared within and between the exposures by Tukey's HSD.",
}


def study_methods(roster: Roster, sample: Sample, analysed: Sequence[Participant]) -> tuple[str, ...]:
    """A paragraph each for the participants, the design, the games and the procedure."""
    plan = roster.plan
    paragraphs = (
        _participants(roster, sample),
        _design(_with_named_policies(plan)),
        _games(plan),
        _procedure(roster, analysed),
    )
    return tuple(text for sentences in paragraphs if (text := " ".join(sentences)))


def analysis_methods(kind: Kind | None) -> str:
    sentences = (
        "Each participant gave one mean for each condition.",
        "ANOVAs use Type III sums of squares, so unequal groups weigh equally, and the Greenhouse-Geisser correction.",
        "Pairwise comparisons are of marginal means, with Holm's correction.",
        _PAPERS_TESTS.get(kind, "") if kind else "",
        f"Tests are two-sided, at α = {str(ALPHA).removeprefix('0')}.",
        f"The analysis was made with opaque_ros {version()}.",
    )
    return " ".join(filter(None, sentences))


def _participants(roster: Roster, sample: Sample) -> Iterator[str]:
    protocol, totals = roster.plan.protocol, sample.totals
    who = counted(totals.total() + roster.withdrawals, "simulated " * roster.simulated + "participant")
    is_online = any(each.enrolment.key for each in roster.participants.values())
    where = "online" if is_online else "in person"
    yield f"We enrolled {who} in a rehearsal." if roster.simulated else f"We enrolled {who} {where}."
    lost = [f"{totals[status.value]} {what}" for status, what in _LOST.items() if totals[status.value]]
    lost += [f"{roster.withdrawals} withdrew their data"] * bool(roster.withdrawals)
    if lost:
        yield f"Of these, {listed(lost)}."
    if rules := protocol.exclude.in_words():
        replaced = ", and gave their place to the next participant" * protocol.exclude.replace
        yield f"Rules set before the first enrolment excluded whoever {listed(rules, 'or')}{replaced}."
        yield f"They excluded {counted(totals[EXCLUDED], 'participant') if totals[EXCLUDED] else 'nobody'}."
    groups = [f"{own[ANALYSED]} with {spoken(group)}" for group, own in sample.outcomes.items() if group]
    yield f"We analysed {totals[ANALYSED]:,}" + (f" ({'; '.join(groups)})." if groups else ".")
    yield from (f"{opening(spoken(trait.name))}: {_trait(trait)}." for trait in sample.traits)
    if sample.minutes is not None:
        yield f"The median session took {sample.minutes:.1f} min."
    yield from _pay(protocol.pay)


def _trait(trait: Trait) -> str:
    parts = [f"{name} (n = {count})" for name, count in trait.counts.items()]
    if trait.numbers:
        parts.insert(
            0, f"{mean_clause(describe(trait.numbers))}, from {min(trait.numbers):g} to {max(trait.numbers):g}"
        )
    return "; ".join(parts)


def _pay(pay: Pay) -> Iterator[str]:
    parts = [f"{pay.base:.2f} {pay.currency}"] * bool(pay.base)
    parts += [f"{pay.bonus:.2f} {pay.currency} for each game above {pay.bonus_over:g} points"] * bool(pay.bonus)
    if parts:
        yield f"The pay was {', plus '.join(parts)}."


def _with_named_policies(plan: Plan) -> Design:
    """A trust study's policies go by their briefings."""
    if not plan.briefings:
        return plan.design
    crossed = plan.design.crossed
    return replace(plan.design, crossed=crossed | {POLICY: replace(crossed[POLICY], levels=briefing_names(plan))})


def _design(design: Design) -> Iterator[str]:
    if not design.factors:
        yield "Everyone met the same condition."
        return
    yield f"The design was {' × '.join(_factor(name, factor) for name, factor in design.factors.items())}."
    if design.between:
        yield "Groups were assigned in balanced blocks."
    if design.within and is_drawn(design):
        yield f"Orders with too many conditions to counterbalance were drawn at random (seed {design.seed})."
    elif design.within:
        yield f"Order was counterbalanced by Williams designs, in sets of {seats_to_balance(design)} participants."
    for name, factor in design.factors.items():
        if factor.texts:
            texts = [f"“{plain_text(text)}” ({level})" for level, text in factor.texts.items()]
            yield f"By {spoken(name)}, participants read {listed(texts, 'or')}."


def _factor(name: str, factor: Factor) -> str:
    how = "between participants" if factor.between else f"within participants{_ORDERS[factor.order]}"
    return f"{len(factor.levels)} ({spoken(name)}: {', '.join(factor.levels)}; {how})"


def _games(plan: Plan) -> Iterator[str]:
    design = plan.design
    for task, played in design.types.items():
        games = [plan.game(variant) for variant in plan.tables if task in (variant, variant.rpartition(", ")[0])]
        lengths = listed([str(game.steps) for game in games], "or")
        types, actions = listed(played, "or"), len(games[0].human_actions)
        yield (
            f"In the {task} game, the participant and the robot made {'up to ' * (not games[0].is_plain)}{lengths} "
            f"simultaneous moves for a shared reward. The participant had {actions} actions, and the robot was {types}."
        )
    for name in design.crossed[POLICY].levels if plan.tables else ():
        tables = {variant: own[name] for variant, own in plan.tables.items()}
        yield f"The {name} policy {_policy(design.policies[name], tables)}."


def _policy(policy: Policy, tables: dict[str, PolicyTable]) -> str:
    if policy.kind is PolicyKind.RANDOM:
        return "drew each move at random from those that its type could make"
    if policy.kind is PolicyKind.SCRIPT:
        scripts = [f"{', '.join(moves)} as {name}" for name, moves in policy.scripts.items()]
        scripts += [", ".join(policy.script) + " otherwise" * bool(scripts)] * bool(policy.script)
        return f"followed a fixed script ({'; '.join(scripts)})"
    humans = listed(list(dict.fromkeys(str(table.game.human) for table in tables.values())), "or")
    weights = listed(list(dict.fromkeys(f"{table.game.transparency.weight:g}" for table in tables.values())), "or")
    aim = {
        PolicyKind.OPAQUE: f"maximised the expected reward with the {humans}",
        PolicyKind.TRANSPARENT: f"added a bonus of weight {weights} for revealing its type to the {humans}",
        PolicyKind.TABLE: f"followed a table of our own ({', '.join(policy.tables)})",
    }[policy.kind]
    # Only a required verdict was checked against the table's rows.
    return aim if policy.require is Verdict.ANY else f"{aim}, and was verified to be {spoken(policy.require.value)}"


def _procedure(roster: Roster, analysed: Sequence[Participant]) -> Iterator[str]:
    plan, protocol = roster.plan, roster.plan.protocol
    steps = ["gave consent", "read the instructions"]
    if protocol.comprehension:
        steps.append(f"answered {counted(len(protocol.comprehension), 'question')} on them")
    if practised := sum(any(isinstance(step, Play) and not step.number for step in each.agenda) for each in analysed):
        steps.append("played a practice game" + f" (n = {practised})" * (practised < len(analysed)))
    if counts := sorted(Counter(each.games for each in analysed if each.games)):
        steps.append(f"played {listed([str(count) for count in counts], 'or')} game{'s' * (counts != [1])}")
    yield f"Participants {listed(steps)}."
    if protocol.language != "en":
        yield f"The study's language was {protocol.language}."
    if plan.briefings:
        yield f"Of each query state they first answered “{protocol.asking.critical}”"
        yield f"After the exposure to each policy, they answered “{protocol.asking.take_control}” of the same states."
    closing = [Asked(When.END, questions=protocol.closing)] if protocol.closing else []
    for asked in [asked for _, asked in plan.design.forms] + closing:
        yield from _form(asked, protocol)
    if any(question.probe for _, question in protocol.questions()):
        yield "A belief was scored as the chance that it gave to the robot's true type."
    if protocol.supervised:
        yield "A supervisor could overrule the robot in its critical states."
    ran = (
        f"opaque_ros {listed(roster.versions)}" if roster.versions else "a release of opaque_ros that stored no version"
    )
    yield f"The study ran on {ran}."


def _form(asked: Asked, protocol: Protocol) -> Iterator[str]:
    parts = [_question(each) for each in asked.questions if not (each.part_of or each.expect)]
    parts += [_scale(name, protocol.scales[name]) for name in asked.scales]
    if checks := sum(bool(each.expect) for each in asked.questions):
        parts.append(counted(checks, "attention check"))
    moment = _MOMENTS[asked.when]
    if asked.after_moves:
        moment = f"After move{'s' * (len(asked.after_moves) > 1)} {listed([str(move) for move in asked.after_moves])}"
    only = "".join(f" with {spoken(name)} {listed(levels, 'or')}" for name, levels in asked.only.items())
    if parts:
        yield f"{moment}{only}, they answered {listed(parts)}."


def _question(question: Question) -> str:
    text = plain_text(question.text)
    if question.probe:
        return f"“{text}” {_PROBES[question.probe]}"
    if question.scale:
        (low, high), (first, *_, last) = question.scale, question.options
        return f"“{text}” on {question.points} points from {first} ({low}) to {last} ({high})"
    if question.choices:
        return f"“{text}” ({', '.join(question.choices)})"
    return f"“{text}” ({'a number' if question.between else 'free text'})"


def _scale(name: str, scale: Scale) -> str:
    items = [item for item in scale.items if not item.expect]
    details = [f"the {scale.score.value} of {counted(len(items), 'item')} of {scale.points} points"]
    if turned := sum(item.reversed for item in items):
        details[0] += f", {turned} reversed"
    details += [f"source: {scale.source.rstrip('.')}"] * bool(scale.source)
    return f"the {spoken(name)} scale ({'; '.join(details)})"
