"""Writes a paper's methods from the store: from the protocol that it ran with, and from what
participants met.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from opaque_ros import __version__
from opaque_ros.games import Bonus, Game
from opaque_ros.study.analysis._judgements import briefing_names
from opaque_ros.study.analysis.data.sample import ANALYSED, EXCLUDED, Sample, Trait
from opaque_ros.study.analysis.data.scoring import plain_text, scale_in_words
from opaque_ros.study.analysis.report.apa import counted, listed, mean_clause, opening, spoken
from opaque_ros.study.analysis.stats.t_tests import ALPHA, describe
from opaque_ros.study.design.agenda import consent_form
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import is_randomised, seats_to_balance
from opaque_ros.study.design.steps import NO_SCREENING, Form, Play, Purpose
from opaque_ros.study.protocol.factors import (
    POLICY,
    Factor,
    FormSpec,
    Order,
    Policy,
    PolicyKind,
    When,
)
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.protocol.scales import RatingScale
from opaque_ros.study.protocol.schema import Pay, Protocol, StudyKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import OPERATOR
from opaque_ros.study.store.roster import Roster

_LOST = {
    Status.DECLINED: "declined consent",
    Status.SCREENED_OUT: "failed a screening question",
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
    ProbeKind.GUESS: "(a choice of one type)",
    ProbeKind.SLIDER: "(a slider between the two types)",
    ProbeKind.SHARES: "(100% to share among the types)",
}
_BENCHES = {
    (False, False): "a robot arm placed the robot's blocks, and a camera read the tower",
    (
        False,
        True,
    ): "a robot arm placed the robot's blocks, and the operator entered each block, with no camera",
    (
        True,
        False,
    ): (
        "there was no robot arm: a person placed the blocks that the robot chose, and a camera read"
        " the tower"
    ),
    (True, True): (
        "there was no robot arm and no camera: a person placed the blocks that the robot chose, "
        "and the operator entered each block"
    ),
}
"""By whether the robot's blocks were placed by hand, and whether blocks were entered."""
_BONUSES = {
    Bonus.DISTANCE: "moves that differ between the types",
    Bonus.LEGIBILITY: "belief in the true type",
    Bonus.TELLING: "moves that few other types can make",
}
_PAPERS_FORMS = (Purpose.GUESS, Purpose.PREFERENCE)
_PAPERS_TESTS = {
    StudyKind.TOWERS: (
        "The two algorithms were also compared by paired t tests, and equivalence by two one-sided "
        "tests."
    ),
    StudyKind.DRIVING: (
        "The two algorithms were also compared in each scene by Bonferroni-corrected paired t "
        "tests, and equivalence by two one-sided tests."
    ),
    StudyKind.TRUST: (
        "The two policies were also compared within and between the exposures by Tukey's HSD."
    ),
}


def study_methods(
    roster: Roster, sample: Sample, analysed: Sequence[Participant]
) -> tuple[str, ...]:
    """A paragraph each for the participants, the design, the games, the policies and the
    procedure.
    """
    plan = roster.plan
    paragraphs = (
        _participants(roster, sample),
        _design(_with_named_policies(plan), analysed),
        (*_games(plan), *_bench(roster, analysed)),
        _policies(plan),
        _procedure(roster, analysed),
    )
    return tuple(text for sentences in paragraphs if (text := " ".join(sentences)))


def analysis_methods(kind: StudyKind | None, *, has_within: bool) -> str:
    sentences = (
        "Each participant gave one mean for each condition.",
        "ANOVAs use Type III sums of squares, so unequal groups weigh equally.",
        "Effects within participants have the Greenhouse-Geisser correction." if has_within else "",
        "Pairwise comparisons are of marginal means, with Holm's correction.",
        _PAPERS_TESTS.get(kind, "") if kind else "",
        f"Tests of a difference are two-sided, at α = {str(ALPHA).removeprefix('0')}.",
        f"The analysis was made with opaque_ros {__version__}.",
    )
    return " ".join(filter(None, sentences))


def _participants(roster: Roster, sample: Sample) -> Iterator[str]:
    protocol, totals = roster.plan.protocol, sample.totals
    who = counted(
        totals.total() + roster.withdrawals, "simulated " * roster.simulated + "participant"
    )
    is_online = any(each.enrolment.key for each in roster.participants.values())
    where = "online" if is_online else "in person"
    yield (
        f"We enrolled {who} in a rehearsal." if roster.simulated else f"We enrolled {who} {where}."
    )
    lost = [
        f"{totals[status.value]} {what}" for status, what in _LOST.items() if totals[status.value]
    ]
    lost += [f"{roster.withdrawals} withdrew their data"] * bool(roster.withdrawals)
    if lost:
        yield f"Of these, {listed(lost)}."
    if rules := _exclusion_rules(roster):
        replaced = (
            ", and gave their place to the next participant" if protocol.exclude.replace else ""
        )
        yield (
            "Rules set before the first enrolment excluded whoever "
            f"{listed(rules, 'or')}{replaced}."
        )
        yield (
            "They excluded "
            f"{counted(totals[EXCLUDED], 'participant') if totals[EXCLUDED] else 'nobody'}."
        )
    groups = [
        f"{own[ANALYSED]} with {spoken(group)}" for group, own in sample.outcomes.items() if group
    ]
    yield f"We analysed {totals[ANALYSED]:,}" + (f" ({'; '.join(groups)})." if groups else ".")
    yield from (f"{opening(spoken(trait.name))}: {_trait(trait)}." for trait in sample.traits)
    if sample.minutes is not None:
        yield f"The median session took {sample.minutes:.1f} min."
    yield from _pay(protocol.pay)
    yield from roster.history()


def _exclusion_rules(roster: Roster) -> list[str]:
    """Those that could be applied.

    Simulated people take no time, and an operator's time is not the participant's.
    """
    rules, everyone = roster.plan.protocol.exclude, roster.participants.values()
    timings = (
        timing for person in everyone for _, _, done in person.plays() for timing in done.timings
    )
    if roster.simulated:
        rules = replace(rules, under_minutes=None, move_under_seconds=None)
    elif all(timing.clock == OPERATOR for timing in timings):
        rules = replace(rules, move_under_seconds=None)
    if any(
        isinstance(step, Form) and step.tries == NO_SCREENING
        for person in everyone
        for step in person.agenda
    ):
        return [*rules.in_words(), "failed a screening question after playing"]
    return rules.in_words()


def _trait(trait: Trait) -> str:
    parts = [f"{name} (n = {count})" for name, count in trait.counts.items()]
    if trait.numbers:
        parts.insert(
            0,
            f"{mean_clause(describe(trait.numbers))}, from {min(trait.numbers):g} to "
            f"{max(trait.numbers):g}",
        )
    return "; ".join(parts)


def _pay(pay: Pay) -> Iterator[str]:
    parts = [f"{pay.base:.2f} {pay.currency}"] * bool(pay.base)
    parts += [
        f"{pay.bonus:.2f} {pay.currency} for each game above {pay.bonus_over:g} points"
    ] * bool(pay.bonus)
    if parts:
        yield f"The stated pay was {', plus '.join(parts)}."


def _with_named_policies(plan: Plan) -> Design:
    """A trust study's policies go by their briefings."""
    if not plan.briefings:
        return plan.design
    crossed = plan.design.crossed
    return replace(
        plan.design,
        crossed=crossed | {POLICY: replace(crossed[POLICY], levels=briefing_names(plan))},
    )


def _design(design: Design, analysed: Sequence[Participant]) -> Iterator[str]:
    if not design.factors:
        yield "Everyone met the same condition."
        return
    yield (
        "The design was "
        f"{' × '.join(_factor(name, factor) for name, factor in design.factors.items())}."
    )
    if design.between:
        yield "Groups were assigned in balanced blocks."
    for name in design.ordered(Order.BY_GROUP):
        yield f"Each order of {spoken(name)} was given to a group of its own."
    if is_randomised(design):
        yield (
            "Orders with too many conditions to counterbalance were drawn at random (seed "
            f"{design.seed})."
        )
    elif set(design.within) - set(design.ordered(Order.BY_GROUP)):
        yield "Conditions were ordered by Williams designs."
    if (size := seats_to_balance(design)) > 1:
        is_even = _fills_whole_sets([person.enrolment.seat for person in analysed], size)
        filled = (
            "fill whole sets"
            if is_even
            else "do not fill whole sets, so their orders may be uneven"
        )
        yield f"The schedule balances in sets of {size} participants, and those analysed {filled}."
    for name, factor in design.factors.items():
        if factor.texts:
            texts = [f"“{plain_text(text)}” ({level})" for level, text in factor.texts.items()]
            yield f"By {spoken(name)}, participants read {listed(texts, 'or')}."


def _fills_whole_sets(seats: Sequence[int], size: int) -> bool:
    """Whether, in each run of `size` seats, every seat is taken equally often."""
    taken = Counter(seats)
    return all(
        taken[seat] == taken[seat - seat % size + offset]
        for seat in taken
        for offset in range(size)
    )


def _factor(name: str, factor: Factor) -> str:
    how = (
        "between participants" if factor.between else f"within participants{_ORDERS[factor.order]}"
    )
    return f"{len(factor.levels)} ({spoken(name)}: {', '.join(factor.levels)}; {how})"


def _games(plan: Plan) -> Iterator[str]:
    for task, played in plan.design.types.items():
        games = [plan.game(variant) for variant in plan.variants_of(task)]
        at_most = "" if games[0].is_plain else "up to "
        lengths = listed([str(game.steps) for game in games], "or")
        yield (
            f"In the {task} game, the participant and the robot each made {at_most}{lengths} "
            f"{'move' if lengths == '1' else 'moves'} for a shared reward, and chose each without "
            "seeing the other's choice."
        )
        actions = counted(len(games[0].human_actions), "action")
        yield f"The participant had {at_most}{actions}, and the robot was {listed(played, 'or')}."


def _bench(roster: Roster, analysed: Sequence[Participant]) -> Iterator[str]:
    """What stood in for the robot and its eyes.

    A rehearsal's arm and camera are simulated, and so go unnamed.
    """
    benches = Counter(bench for person in analysed for bench in person.benches)
    for (by_hand, tapped), count in sorted(benches.items()):
        who = "At the bench" if len(benches) == 1 else f"For {counted(count, 'participant')}"
        if by_hand or tapped or not roster.simulated:
            yield f"{who}, {_BENCHES[by_hand, tapped]}."
    games = [done for person in analysed for _, _, done in person.plays()]
    timings = [timing for done in games for timing in done.timings]
    if entered := sum(timing.clock == OPERATOR for timing in timings):
        share = "all" if entered == len(timings) else f"{entered:,}"
        yield (
            f"The operator entered {share} of the participants' moves, so those have no response "
            "time."
        )


def _policies(plan: Plan) -> Iterator[str]:
    for name in dict.fromkeys(condition.policy for condition in plan.conditions):
        yield f"The {name} policy {_how_it_chose(plan, name)}."
        games = defaultdict(list)
        for condition in plan.conditions:
            if condition.policy == name:
                games[condition.in_words()].append(condition.game)
        for verdict, own in games.items():
            yield (
                f"It {verdict}." if len(games) == 1 else f"In {' and in '.join(own)}, it {verdict}."
            )
    if any(plan.design.policies[condition.policy].follows_table for condition in plan.conditions):
        yield "Verdicts and bits are those of play with the human that each policy expects."


def _how_it_chose(plan: Plan, name: str) -> str:
    policy, tasks = plan.design.policies[name], plan.design.types
    games = {
        task: [plan.tables[variant][name].game for variant in plan.variants_of(task)]
        for task in tasks
    }
    if policy.kind is PolicyKind.RANDOM:
        return "drew each move at random from those that its type could make"
    if policy.kind is PolicyKind.SCRIPT:
        return _script(policy, max(game.steps for own in games.values() for game in own))
    files = dict.fromkeys(Path(file).name for task in tasks for file in plan.files_of(task, policy))
    solved = [game for task in tasks if not plan.files_of(task, policy) for game in games[task]]
    ways = [f"was solved for {aim}" for aim in dict.fromkeys(_aim(policy, game) for game in solved)]
    if files:
        ways.append(f"followed a ready table ({', '.join(files)})")
    return listed(ways, "or")


def _aim(policy: Policy, game: Game) -> str:
    """Eq. 4 weighs the types by the model human's belief.

    Unless that is Bayesian, another policy may earn more.
    """
    if policy.kind is PolicyKind.OPAQUE:
        return f"the reward alone, weighing the types as the {game.human} does"
    bonus = f"a bonus of weight {game.transparency.weight:g} for {_BONUSES[game.bonus]}"
    return f"the reward plus {bonus}, weighing the types as the {game.human} does"


def _script(policy: Policy, steps: int) -> str:
    scripts = [f"{', '.join(moves[:steps])} as {name}" for name, moves in policy.scripts.items()]
    if policy.script:
        scripts.append(", ".join(policy.script[:steps]) + (" otherwise" if scripts else ""))
    return f"followed a fixed script ({'; '.join(scripts)})"


def _procedure(roster: Roster, analysed: Sequence[Participant]) -> Iterator[str]:
    plan, protocol = roster.plan, roster.plan.protocol
    yield (
        "Participants "
        f"{listed(['gave consent', 'read the instructions', *_steps_taken(analysed)])}."
    )
    if _questions_met(analysed, Purpose.CONSENT) != list(consent_form(plan).questions):
        yield (
            "The pages' own words changed during the study, and its last language was "
            f"{protocol.language}."
        )
    elif protocol.language != "en":
        yield f"The study's language was {protocol.language}."
    if plan.briefings:
        first, later = (
            listed(
                list(
                    {
                        f"“{plain_text(question.text)}”": None
                        for question in _questions_met(analysed, purpose)
                    }
                ),
                "or",
            )
            for purpose in (Purpose.QUERY, Purpose.TEST)
        )
        yield f"Of each query state they were first asked {first}"
        yield f"After the exposure to each policy, they were asked {later} of the same states."
    has_blocks = bool(plan.design.ordered(Order.BLOCKED) or plan.design.ordered(Order.BY_GROUP))
    for purpose, asked in plan.design.forms:
        if (
            purpose in _PAPERS_FORMS
        ):  # These can be reworded, so the protocol may not have what people read.
            wordings = [_question(question) for question in _questions_met(analysed, purpose)]
            yield f"{_MOMENTS[asked.when]}, they were asked {listed(wordings, 'or')}."
        else:
            yield from _form(asked, protocol, has_blocks=has_blocks)
    if protocol.closing:
        yield from _form(
            FormSpec(When.END, questions=protocol.closing), protocol, has_blocks=has_blocks
        )
    if protocol.kind is StudyKind.TOWERS:
        yield (
            "A pair's rating was read as running from its first robot to its second, unless its "
            "ends were swapped."
        )
    if any(question.probe for _, question in protocol.questions()):
        yield "A belief was scored as the chance that it gave to the robot's true type."
    if protocol.supervised:
        yield "A supervisor could overrule the robot in its critical states."
    ran = (
        f"opaque_ros {listed(roster.versions)}"
        if roster.versions
        else "a release of opaque_ros that stored no version"
    )
    yield f"The study ran on {ran}."


def _steps_taken(analysed: Sequence[Participant]) -> Iterator[str]:
    """A practice, or questions on the instructions, may have been added after the first
    participants.
    """
    steps: Counter[str] = Counter()
    for step in (step for person in analysed for step in person.agenda):
        if isinstance(step, Form) and step.purpose is Purpose.COMPREHENSION:
            steps[f"answered {counted(len(step.questions), 'question')} on them"] += 1
        elif isinstance(step, Play) and not step.number:
            steps["played a practice game"] += 1
    for taken, count in sorted(steps.items()):
        yield taken if count == len(analysed) else f"{taken} (n = {count})"
    if counts := sorted({person.games for person in analysed} - {0}):
        yield (
            f"played {listed([str(count) for count in counts], 'or')} "
            f"{'game' if counts == [1] else 'games'}"
        )


def _questions_met(analysed: Sequence[Participant], purpose: Purpose) -> list[Question]:
    """The first question of each such form, once for each wording."""
    forms = (
        step
        for person in analysed
        for step in person.agenda
        if isinstance(step, Form) and step.purpose is purpose
    )
    return list(
        {
            (form.questions[0].text, form.questions[0].scale): form.questions[0] for form in forms
        }.values()
    )


def _form(asked: FormSpec, protocol: Protocol, *, has_blocks: bool) -> Iterator[str]:
    parts = [_question(each) for each in asked.questions if not (each.part_of or each.expect)]
    parts += [_scale(name, protocol.scales[name]) for name in asked.scales]
    if checks := sum(bool(each.expect) for each in asked.questions):
        parts.append(counted(checks, "attention check"))
    moment = (
        _MOMENTS[asked.when]
        if has_blocks
        else _MOMENTS[asked.when].replace("each block", "the games")
    )
    if asked.after_moves:
        moment = (
            f"After move{'s' * (len(asked.after_moves) > 1)} "
            f"{listed([str(move) for move in asked.after_moves])}"
        )
    only = "".join(
        f" with {spoken(name)} {listed(levels, 'or')}" for name, levels in asked.only.items()
    )
    if parts:
        yield f"{moment}{only}, they were asked {listed(parts)}."


def _question(question: Question) -> str:
    text = plain_text(question.text)
    if question.probe:
        return f"“{text}” {_PROBES[question.probe]}"
    if question.scale:
        return f"“{text}” on {question.points} points {scale_in_words(question)}"
    if question.choices:
        return f"“{text}” ({', '.join(map(plain_text, question.choices))})"
    return f"“{text}” ({'a number' if question.between else 'free text'})"


def _scale(name: str, scale: RatingScale) -> str:
    items = [item for item in scale.items if not item.expect]
    details = [f"the {scale.score.value} of {counted(len(items), 'item')} of {scale.points} points"]
    if turned := sum(item.reversed for item in items):
        details[0] += f", {turned} reversed"
    details += [f"source: {scale.source.rstrip('.')}"] * bool(scale.source)
    return f"the {spoken(name)} scale ({'; '.join(details)})"
