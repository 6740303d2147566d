"""Writes a paper's methods section, from the protocol and from what participants actually saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from opaque_ros.games import Bonus, Game
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.sample import ANALYSED, EXCLUDED, Sample
from opaque_ros.study.analysis.report.apa import bounded, format_mean, series
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.elementary import ALPHA, describe
from opaque_ros.study.design.agenda import consent_form
from opaque_ros.study.design.factorial import BLOCK_ORDERS
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import is_randomised, seats_to_balance
from opaque_ros.study.design.steps import NO_SCREENING, Form, Play
from opaque_ros.study.protocol.factors import (
    POLICY,
    FormSpec,
    Order,
    Policy,
    PolicyKind,
    Purpose,
    When,
)
from opaque_ros.study.protocol.markup import describe_anchors, plain_text
from opaque_ros.study.protocol.names import as_title, in_words
from opaque_ros.study.protocol.questions import ProbeKind, Question
from opaque_ros.study.store.participant import OPERATOR, Status
from opaque_ros.text import counted
from opaque_ros.version import __version__

_ATTRITION = {
    Status.DECLINED: "declined consent",
    Status.SCREENED_OUT: "failed a screening question",
    Status.DROPPED_OUT: "dropped out",
    Status.ACTIVE: "had not yet finished",
}
_WITHIN_ORDERS = {
    Order.MIXED: "within participants",
    Order.BLOCKED: "within participants, in blocks",
    Order.PAIRED: "within participants, in back-to-back pairs",
    Order.BY_GROUP: "within participants, in an order set by group",
}
_APPARATUS = {
    (False, False): "a robot arm placed the robot's blocks, and a camera read the tower",
    (False, True): (
        "a robot arm placed the robot's blocks, and the operator entered each block, with no camera"
    ),
    (True, False): (
        "there was no robot arm: a person placed the blocks that the robot chose, and a camera "
        "read the tower"
    ),
    (True, True): (
        "there was no robot arm and no camera: a person placed the blocks that the robot chose, "
        "and the operator entered each block"
    ),
}
"""By whether the robot's blocks were placed by hand, and whether the operator entered blocks."""
_STEERING = (
    "participants steered a robot arm in a plane above the table, and it made their move and the "
    "robot's at once"
)
_BONUSES = {
    Bonus.DISTANCE: "moves that differ between the types",
    Bonus.LEGIBILITY: "belief in the true type",
    Bonus.TELLING: "moves that few other types can make",
}
HYPOTHESIS_MODEL = (
    "Each hypothesis is tested on one mean for each participant and level that it compares. "
    "Comparisons within participants are paired, and those between groups pool the variance. "
    "Covariates enter as in ANCOVA, and F tests have the Greenhouse-Geisser correction."
)
_TIMES = {
    When.START: "At the start",
    When.BEFORE_BLOCK: "Before each block",
    When.BEFORE_GAME: "Before each game",
    When.BETWEEN_MOVES: "After each move but the last",
    When.AFTER_GAME: "After each game",
    When.AFTER_PAIR: "After each pair of games",
    When.AFTER_BLOCK: "After each block",
    When.END: "At the end",
}
_PROBE_FORMATS = {
    ProbeKind.GUESS: "a choice of one type",
    ProbeKind.SLIDER: "a slider between the two types",
    ProbeKind.SHARES: "100% to share among the types",
}
_REWORDABLE = (Purpose.GUESS, Purpose.PREFERENCE)
"""These can change during a study, so the protocol may not have the words that people read."""


def report_methods(report: Report, dataset: Dataset) -> None:
    report.heading("Methods")
    paragraphs = study_methods(dataset.sample) if dataset.sample else []
    sentences = (
        [HYPOTHESIS_MODEL, "All other analyses are exploratory."] if dataset.hypotheses else []
    )
    sentences.append("Each participant gave one mean for each condition.")
    sentences.append("ANOVAs use Type III sums of squares, so unequal groups weigh equally.")
    if any(measure.within for measure in dataset.measures.values()):
        sentences.append("Effects within participants have the Greenhouse-Geisser correction.")
    sentences.append("Pairwise comparisons are of marginal means, with Holm's correction.")
    sentences.append(f"These tests are two-sided, at α = {bounded(ALPHA)}.")
    sentences.append(f"The analysis was made with opaque_ros {__version__}.")
    for paragraph in (*paragraphs, " ".join(sentences)):
        report.paper_paragraph("methods", paragraph)


def study_methods(sample: Sample) -> list[str]:
    """Return a paragraph each on the participants, design, games, policies and procedure."""
    plan = sample.roster.plan
    paragraphs = (
        (*_describe_enrolment(sample), *_describe_participants(sample)),
        (*describe_design(plan, is_past=True), *_describe_balance(sample), *describe_texts(plan)),
        (*_describe_games(plan), *_describe_apparatus(sample)),
        _describe_policies(plan),
        _describe_procedure(sample),
    )
    return list(filter(None, map(" ".join, paragraphs)))


# Participants.


def _describe_enrolment(sample: Sample) -> Iterator[str]:
    roster, totals = sample.roster, sample.totals
    protocol = roster.plan.protocol
    enrolled = totals.total() + roster.withdrawals
    if roster.simulated:
        yield f"We enrolled {counted(enrolled, 'simulated participant')} in a rehearsal."
    else:
        is_online = any(participant.is_online for participant in sample.enrolled)
        setting = "online" if is_online else "in person"
        yield f"We enrolled {counted(enrolled, 'participant')} {setting}."

    losses = {verb: totals[status.value] for status, verb in _ATTRITION.items()}
    losses["withdrew their data"] = roster.withdrawals
    if any(losses.values()):
        yield f"Of these, {series([f'{n} {verb}' for verb, n in losses.items() if n])}."

    # A time limit goes unmentioned if it had no real times to apply to.
    applied = protocol.exclude
    games = (game for participant in sample.enrolled for _, _, game in participant.plays())
    if roster.simulated:
        applied = replace(applied, under_minutes=None)
    if roster.simulated or not any(game.reaction_seconds for game in games):
        applied = replace(applied, move_under_seconds=None)
    rules = applied.in_words()
    steps = (step for participant in sample.enrolled for step in participant.agenda)
    if any(isinstance(step, Form) and step.tries == NO_SCREENING for step in steps):
        rules.append("failed a screening question after playing")
    if rules:
        sentence = f"Rules set before the first enrolment excluded whoever {series(rules, 'or')}"
        if protocol.exclude.replace:
            sentence += ", and gave their place to the next participant"
        yield f"{sentence}."
        excluded = counted(totals[EXCLUDED], "participant") if totals[EXCLUDED] else "nobody"
        yield f"They excluded {excluded}."


def _describe_participants(sample: Sample) -> Iterator[str]:
    roster, groups = sample.roster, filter(None, sample.flow)
    sizes = "; ".join(f"{sample.flow[group][ANALYSED]} with {in_words(group)}" for group in groups)
    analysed = f"We analysed {len(sample.analysed):,}"
    yield f"{analysed} ({sizes})." if sizes else f"{analysed}."
    for name, numbers, counts in sample.demographics:
        parts = [f"{answer} (n = {count})" for answer, count in counts.items()]
        if numbers:
            parts.insert(
                0, f"{format_mean(describe(numbers))}, from {min(numbers):g} to {max(numbers):g}"
            )
        yield f"{as_title(name)}: {'; '.join(parts)}."
    if sample.analysed and not roster.simulated:
        minutes = median(participant.minutes for participant in sample.analysed)
        yield f"The median session took {minutes:.1f} min."
    pay = roster.plan.protocol.pay
    amounts = [f"{pay.base:.2f} {pay.currency}"] if pay.base else []
    if pay.bonus:
        amounts.append(
            f"{pay.bonus:.2f} {pay.currency} for each game above {pay.bonus_over:g} points"
        )
    if amounts:
        yield f"The stated pay was {', plus '.join(amounts)}."
    yield from roster.history


# Design.


def describe_design(plan: Plan, is_past: bool) -> Iterator[str]:
    """The factors and their orders: as they were for a report, or are for a preregistration."""
    design, (was, were) = plan.design, ("was", "were") if is_past else ("is", "are")
    factors = []
    for name, factor in design.factors.items():
        levels = (name == POLICY and list(plan.briefing_titles.values())) or factor.levels
        scope = "between participants" if factor.between else _WITHIN_ORDERS[factor.order]
        factors.append(f"{len(levels)} ({in_words(name)}: {', '.join(levels)}; {scope})")
    yield f"The design {was} {' × '.join(factors) or 'a single condition'}."
    if design.between:
        yield f"Groups {were} assigned in balanced blocks."
    ordered_by_group = design.ordered(Order.BY_GROUP)
    for name in ordered_by_group:
        yield f"Each order of {in_words(name)} {was} given to a group of its own."
    if is_randomised(design):
        drawn = f"drawn at random (seed {design.seed})"
        yield f"Orders with too many conditions to counterbalance {were} {drawn}."
    elif set(design.within).difference(ordered_by_group):
        yield f"Conditions {were} ordered by Williams designs."


def _describe_balance(sample: Sample) -> Iterator[str]:
    size = seats_to_balance(sample.roster.plan.design)
    taken = Counter(person.enrolment.seat for person in sample.analysed)
    sets = [range(start, start + size) for start in {seat - seat % size for seat in taken}]
    balance = "fill whole sets"
    if any(len({taken[seat] for seat in seats}) > 1 for seats in sets):
        balance = "do not fill whole sets, so their orders may be uneven"
    if size > 1:
        yield f"The schedule balances in sets of {size} participants, and those analysed {balance}."


def describe_texts(plan: Plan) -> Iterator[str]:
    for name, factor in plan.design.factors.items():
        if factor.texts:
            texts = [f"“{plain_text(text)}” ({level})" for level, text in factor.texts.items()]
            yield f"By {in_words(name)}, participants read {series(texts, 'or')}."


# Games and apparatus.


def _describe_games(plan: Plan) -> Iterator[str]:
    for task, robot_types in plan.design.types.items():
        games = [plan.game(variant) for variant in plan.variants_of(task)]
        up_to = "" if games[0].is_plain else "up to "
        lengths = series([str(game.steps) for game in games], "or")
        moves = "1 move" if lengths == "1" else f"{lengths} moves"
        yield (
            f"In the {task} game, the participant and the robot each made {up_to}{moves} for a "
            "shared reward, and chose each without seeing the other's choice."
        )
        actions = counted(len(games[0].human_actions), "action")
        yield (
            f"The participant had {up_to}{actions}, and the robot was {series(robot_types, 'or')}."
        )


def _describe_apparatus(sample: Sample) -> Iterator[str]:
    """Say whether there was an arm and a camera. A rehearsal's simulated ones go unmentioned."""
    games = sample.roster.plan.games
    setups = Counter(setup for participant in sample.analysed for setup in participant.benches)
    for setup, count in sorted(setups.items()):
        where = "At the bench" if len(setups) == 1 else f"For {counted(count, 'participant')}"
        if any(setup) or not sample.roster.simulated:
            used = [_STEERING if game.plane else _APPARATUS[setup] for game in games]
            yield f"{where}, {'; in the other games, '.join(dict.fromkeys(used))}."
    clocks = sample.move_clocks
    if entered := clocks[OPERATOR]:
        how_many = "all" if entered == clocks.total() else f"{entered:,}"
        yield (
            f"The operator entered {how_many} of the participants' moves, so those have no "
            "response time."
        )


# Policies.


def _describe_policies(plan: Plan) -> Iterator[str]:
    games_by_verdict: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for condition in plan.conditions:
        games_by_verdict[condition.policy][condition.in_words()].append(condition.game)
    for name, verdicts in games_by_verdict.items():
        yield f"The {name} policy was {describe_policy(plan, name)}."
        for verdict, games in verdicts.items():
            subject = "It" if len(verdicts) == 1 else f"In {' and in '.join(games)}, it"
            yield f"{subject} {verdict}."
    if any(plan.design.policies[name].follows_table for name in games_by_verdict):
        yield "Verdicts and bits are those of play with the human that each policy expects."


def describe_policy(plan: Plan, name: str) -> str:
    """How a policy chooses, as a phrase that follows "is" or "was"."""
    policy = plan.design.policies[name]
    if policy.kind is PolicyKind.RANDOM:
        return "a random choice, at each move, among those open to its type"
    games = {
        task: [plan.tables[variant][name].game for variant in plan.variants_of(task)]
        for task in plan.design.types
    }
    if policy.kind is PolicyKind.SCRIPT:
        longest = max(game.steps for variants in games.values() for game in variants)
        scripts = [f"{', '.join(moves[:longest])} as {of}" for of, moves in policy.scripts.items()]
        if default := ", ".join(policy.script[:longest]):
            scripts.append(f"{default} otherwise" if scripts else default)
        return f"a fixed script ({'; '.join(scripts)})"

    objectives, table_files = [], []
    for task, variants in games.items():
        if files := plan.files_of(task, policy):
            table_files += [Path(file).name for file in files]
        else:
            objectives += [_describe_objective(policy, game) for game in variants]
    methods = [f"solved for {objective}" for objective in dict.fromkeys(objectives)]
    if table_files:
        methods.append(f"a ready table ({', '.join(dict.fromkeys(table_files))})")
    return series(methods, "or")


def _describe_objective(policy: Policy, game: Game) -> str:
    if policy.kind is PolicyKind.HIDDEN_FOR:
        return f"the reward, with all types acting alike up to move {policy.moves}"
    if policy.kind is PolicyKind.SHOWN_BY:
        return f"the reward, with its type made certain by move {policy.moves}"
    # Eq. 4 weighs the types by the human model's belief. Unless that is Bayesian, another policy
    # may earn more, so the text does not say that the reward was maximised.
    weighting = f"weighing the types as the {game.human} does"
    if policy.kind is PolicyKind.OPAQUE:
        return f"the reward alone, {weighting}"
    bonus = f"a bonus of weight {game.transparency.weight:g} for {_BONUSES[game.bonus]}"
    return f"the reward plus {bonus}, {weighting}"


# Procedure.


def _describe_procedure(sample: Sample) -> Iterator[str]:
    roster = sample.roster
    plan, protocol = roster.plan, roster.plan.protocol
    steps = ["gave consent", "read the instructions", *_steps_taken(sample)]
    yield f"Participants {series(steps)}."
    if sample.questions_shown(Purpose.CONSENT) != list(consent_form(plan).questions):
        yield (
            "The pages' own words changed during the study, and its last language was "
            f"{protocol.language}."
        )
    elif protocol.language != "en":
        yield f"The study's language was {protocol.language}."

    if plan.briefings:
        shown = map(sample.questions_shown, (Purpose.QUERY, Purpose.TEST))
        query, test = (
            series([f"“{plain_text(one.text)}”" for one in asked], "or") for asked in shown
        )
        yield f"Of each query state they were first asked {query}"
        yield f"After the exposure to each policy, they were asked {test} of the same states."
    for purpose, form in plan.design.forms:
        if purpose in _REWORDABLE:
            versions = list(map(_describe_question, sample.questions_shown(purpose)))
            yield f"{_TIMES[form.when]}, they were asked {series(versions, 'or')}."
        else:
            yield from _describe_form(form, plan)
    if protocol.closing:
        yield from _describe_form(FormSpec(When.END, questions=protocol.closing), plan)

    if (Purpose.PREFERENCE, When.AFTER_PAIR) in (
        (key, form.when) for key, form in plan.design.forms
    ):
        yield (
            "A pair's rating was read as running from its first robot to its second, unless its "
            "ends were swapped."
        )
    if any(question.probe for _, question in protocol.questions()):
        yield "A belief was scored as the chance that it gave to the robot's true type."
    if protocol.supervised:
        yield "A supervisor could overrule the robot in its critical states."
    release = f"opaque_ros {series(roster.versions)}"
    if not roster.versions:
        release = "a release of opaque_ros that stored no version"
    yield f"The study ran on {release}."


def _steps_taken(sample: Sample) -> Iterator[str]:
    """Yield the steps after the instructions, with a count for any that only some people had."""
    counts, analysed = Counter[str](), sample.analysed
    for step, count in sample.steps:
        if isinstance(step, Form) and step.purpose is Purpose.COMPREHENSION:
            counts[f"answered {counted(len(step.questions), 'question')} on them"] += count
        elif isinstance(step, Play) and step.is_practice:
            counts["played a practice game"] += count
    for description, count in sorted(counts.items()):
        yield description if count == len(analysed) else f"{description} (n = {count})"

    game_counts = sorted({participant.game_count for participant in analysed} - {0})
    if game_counts == [1]:
        yield "played 1 game"
    elif game_counts:
        yield f"played {series(list(map(str, game_counts)), 'or')} games"


def _describe_form(form: FormSpec, plan: Plan) -> Iterator[str]:
    contents = [
        _describe_question(question)
        for question in form.questions
        if not (question.part_of or question.expect)
    ]
    for name in form.scales:
        scale = plan.protocol.scales[name]
        items = scale.scored_items
        details = (
            f"the {scale.score.value} of {counted(len(items), 'item')} of {scale.points} points"
        )
        if reversed_count := sum(item.reversed for item in items):
            details += f", {reversed_count} reversed"
        if scale.source:
            details += f"; source: {scale.source.rstrip('.')}"
        contents.append(f"the {in_words(name)} scale ({details})")
    if check_count := sum(bool(question.expect) for question in form.questions):
        contents.append(counted(check_count, "attention check"))
    when = _TIMES[form.when]
    if form.after_moves:
        noun = "move" if len(form.after_moves) == 1 else "moves"
        when = f"After {noun} {series(list(map(str, form.after_moves)))}"
    elif not any(map(plan.design.ordered, BLOCK_ORDERS)):
        when = when.replace("each block", "the games")
    for factor, levels in form.only.items():
        when += f" with {in_words(factor)} {series(levels, 'or')}"
    if contents:
        yield f"{when}, they were asked {series(contents)}."


def _describe_question(question: Question) -> str:
    quoted = f"“{plain_text(question.text)}”"
    if question.probe:
        return f"{quoted} ({_PROBE_FORMATS[question.probe]})"
    if question.scale:
        return f"{quoted} on {question.points} points {describe_anchors(question)}"
    if question.choices:
        return f"{quoted} ({', '.join(map(plain_text, question.choices))})"
    return f"{quoted} (a number)" if question.between else f"{quoted} (free text)"
