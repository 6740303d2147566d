"""Writes a paper's methods section, from the protocol and from what participants actually saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from opaque_ros.games import Bonus, Game
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.sample import ANALYSED, EXCLUDED, Demographic, Sample
from opaque_ros.study.analysis.report.apa import bounded, format_mean, series
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.procedure import describe_procedure
from opaque_ros.study.analysis.stats.descriptives import ALPHA, describe
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import is_randomised, seats_to_balance
from opaque_ros.study.design.steps import NO_SCREENING, Form
from opaque_ros.study.design.tables import games_of
from opaque_ros.study.protocol.factors import POLICY, Order, Policy, PolicyKind
from opaque_ros.study.protocol.markup import plain_text
from opaque_ros.study.protocol.names import as_title, in_words
from opaque_ros.study.protocol.schema import Pay
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.responses import OPERATOR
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


def report_methods(report: Report, dataset: Dataset) -> None:
    report.heading("Methods")
    paragraphs = study_methods(dataset.sample) if dataset.sample else []
    for paragraph in (*paragraphs, " ".join(_describe_analysis(dataset))):
        report.paper_paragraph("methods", paragraph)


def study_methods(sample: Sample) -> list[str]:
    """Return a paragraph each on the participants, design, games, policies and procedure."""
    plan = sample.roster.plan
    paragraphs = (
        _describe_participants(sample),
        _describe_design(plan, sample.analysed),
        (*_describe_games(plan), *_describe_apparatus(sample)),
        _describe_policies(plan),
        describe_procedure(sample),
    )
    return list(filter(None, map(" ".join, paragraphs)))


def _describe_analysis(dataset: Dataset) -> Iterator[str]:
    if dataset.hypotheses:
        yield HYPOTHESIS_MODEL
        yield "All other analyses are exploratory."
    yield "Each participant gave one mean for each condition."
    yield "ANOVAs use Type III sums of squares, so unequal groups weigh equally."
    if any(measure.within for measure in dataset.measures.values()):
        yield "Effects within participants have the Greenhouse-Geisser correction."
    yield "Pairwise comparisons are of marginal means, with Holm's correction."
    yield f"These tests are two-sided, at α = {bounded(ALPHA)}."
    yield f"The analysis was made with opaque_ros {__version__}."


# Participants.


def _describe_participants(sample: Sample) -> Iterator[str]:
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
    if rules := _applied_exclusion_rules(sample):
        sentence = f"Rules set before the first enrolment excluded whoever {series(rules, 'or')}"
        if protocol.exclude.replace:
            sentence += ", and gave their place to the next participant"
        yield f"{sentence}."
        excluded = counted(totals[EXCLUDED], "participant") if totals[EXCLUDED] else "nobody"
        yield f"They excluded {excluded}."

    group_sizes = "; ".join(
        f"{counts[ANALYSED]} with {in_words(group)}"
        for group, counts in sample.flow.items()
        if group
    )
    analysed = f"We analysed {totals[ANALYSED]:,}"
    yield f"{analysed} ({group_sizes})." if group_sizes else f"{analysed}."
    yield from map(_describe_demographic, sample.demographics)
    if sample.median_minutes is not None:
        yield f"The median session took {sample.median_minutes:.1f} min."
    yield from _describe_pay(protocol.pay)
    yield from roster.history()


def _applied_exclusion_rules(sample: Sample) -> list[str]:
    """Return the rules in words, without any time limit that had no real times to apply to."""
    rules = sample.roster.plan.protocol.exclude
    if sample.roster.simulated:
        rules = replace(rules, under_minutes=None, move_under_seconds=None)
    elif not any(_has_timed_moves(participant) for participant in sample.enrolled):
        rules = replace(rules, move_under_seconds=None)
    steps = (step for participant in sample.enrolled for step in participant.agenda)
    if any(isinstance(step, Form) and step.tries == NO_SCREENING for step in steps):
        return [*rules.in_words(), "failed a screening question after playing"]
    return rules.in_words()


def _has_timed_moves(participant: Participant) -> bool:
    timings = (timing for _, _, game in participant.plays() for timing in game.timings)
    return any(timing.is_reaction for timing in timings)


def _describe_demographic(demographic: Demographic) -> str:
    parts = []
    if numbers := demographic.numbers:
        parts.append(f"{format_mean(describe(numbers))}, from {min(numbers):g} to {max(numbers):g}")
    parts += [f"{answer} (n = {count})" for answer, count in demographic.counts.items()]
    return f"{as_title(demographic.name)}: {'; '.join(parts)}."


def _describe_pay(pay: Pay) -> Iterator[str]:
    parts = []
    if pay.base:
        parts.append(f"{pay.base:.2f} {pay.currency}")
    if pay.bonus:
        bonus = f"{pay.bonus:.2f} {pay.currency}"
        parts.append(f"{bonus} for each game above {pay.bonus_over:g} points")
    if parts:
        yield f"The stated pay was {', plus '.join(parts)}."


# Design.


def _describe_design(plan: Plan, analysed: Sequence[Participant]) -> Iterator[str]:
    design = plan.design
    if not design.factors:
        yield "Everyone met the same condition."
        return
    yield f"The design was {describe_factors(plan)}."

    if design.between:
        yield "Groups were assigned in balanced blocks."
    ordered_by_group = design.ordered(Order.BY_GROUP)
    for name in ordered_by_group:
        yield f"Each order of {in_words(name)} was given to a group of its own."
    if is_randomised(design):
        yield (
            "Orders with too many conditions to counterbalance were drawn at random (seed "
            f"{design.seed})."
        )
    elif set(design.within).difference(ordered_by_group):
        yield "Conditions were ordered by Williams designs."

    set_size = seats_to_balance(design)
    if set_size > 1:
        balance = "fill whole sets"
        if not _fills_whole_sets([person.enrolment.seat for person in analysed], set_size):
            balance = "do not fill whole sets, so their orders may be uneven"
        yield (
            f"The schedule balances in sets of {set_size} participants, and those analysed "
            f"{balance}."
        )
    yield from describe_texts(plan)


def describe_texts(plan: Plan) -> Iterator[str]:
    for name, factor in plan.design.factors.items():
        if factor.texts:
            texts = [f"“{plain_text(text)}” ({level})" for level, text in factor.texts.items()]
            yield f"By {in_words(name)}, participants read {series(texts, 'or')}."


def describe_factors(plan: Plan) -> str:
    """Such as "2 (policy: opaque, transparent; within participants) × 2 (hint: …)"."""
    parts = []
    for name, factor in plan.design.factors.items():
        levels = (name == POLICY and list(plan.briefing_titles.values())) or factor.levels
        scope = "between participants" if factor.between else _WITHIN_ORDERS[factor.order]
        parts.append(f"{len(levels)} ({in_words(name)}: {', '.join(levels)}; {scope})")
    return " × ".join(parts)


def _fills_whole_sets(seats: Sequence[int], set_size: int) -> bool:
    """Whether, in each run of `set_size` seats, every seat is taken equally often."""
    times_taken = Counter(seats)
    for start in {seat - seat % set_size for seat in seats}:
        if len({times_taken[seat] for seat in range(start, start + set_size)}) > 1:
            return False
    return True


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
    games = games_of(sample.roster.plan.tables)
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
        return _describe_script(policy, longest)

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


def _describe_script(policy: Policy, steps: int) -> str:
    scripts = [f"{', '.join(moves[:steps])} as {name}" for name, moves in policy.scripts.items()]
    if policy.script:
        default = ", ".join(policy.script[:steps])
        scripts.append(f"{default} otherwise" if scripts else default)
    return f"a fixed script ({'; '.join(scripts)})"
