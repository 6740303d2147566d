"""What `opaque solve` prints: the answer first, then the numbers and the rollouts behind it."""

import contextlib
import itertools
import math
import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

from opaque_ros.cli.games.formatting import error_column, game_headline, setting_columns
from opaque_ros.cli.printing import Record
from opaque_ros.errors import TooLarge
from opaque_ros.games import ChanceGame, ContinuousGame, Game
from opaque_ros.games.states import STATE_DIGITS, format_state
from opaque_ros.io.records import to_plain
from opaque_ros.solver.advice.curves import error_of
from opaque_ros.solver.advice.recommendation import Advice, AdviceReason, Deadline
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.wording import (
    describe_advice,
    describe_opacity,
    describe_revealing_weight,
    format_reward,
)
from opaque_ros.solver.solution import Rollout, Solution
from opaque_ros.solver.verdicts import OptimalPolicies
from opaque_ros.text import format_columns, wrap_paragraph

T = TypeVar("T")

_MAX_SHOWN = 10
"""Of a table's rows, or a rollout's steps. A longer one is printed without its middle."""
_CONTINUOUS_DIGITS = 3


def as_record(name: str, solution: Solution, trade_off: TradeOff | None) -> Record:
    """The object that `--json` prints. Without a `trade_off`, the weights get a quick search."""
    game = solution.game
    advice = _advice(solution)
    deadline = deadline_to_show(advice) if advice.deadline_is_exact else None
    trade_off = trade_off or trade_off_or_none(solution)
    return {
        **to_plain(solution.verdicts),
        **error_column(game, solution.error),
        "price_of_transparency": trade_off and trade_off.price_of_transparency,
        "bits_revealed": solution.bits_revealed,
        "advice": advice.kind,
        "show_by_move": deadline and deadline.move,
        "cost_of_waiting": deadline and deadline.cost,
        "hidden_for": solution.hidden_for,
        "shown_by": solution.shown_by,
        **error_column(game, solution.curve_error, "curve_error"),
        "ceiling": advice.ceiling,
        "expected_reward_range": advice.eq4_rewards,
        "least_weight": trade_off and trade_off.least_weight,
        "summary": _summary(solution),
        **setting_columns(name, game.human, game.steps),
        "transparent": solution.transparent,
        "timing": to_plain(solution.timing),
        "types": game.types,
        "prior": game.prior,
        "start": game.start,
        "rollouts": to_plain([solution.rollout(robot_type) for robot_type in game.types]),
        "exposure": to_plain(solution.exposure),
        "trade_off": trade_off and _trade_off_record(trade_off),
        "warnings": [],
    }


def as_text(
    name: str, solution: Solution, trade_off: TradeOff | None = None, opening: str = ""
) -> str:
    """The printed report, after any `opening`. With a `trade_off`, it lists the weights too."""
    headline = game_headline(name, solution.game, solution.transparent)
    sections = [
        wrap_paragraph(opening + _summary(solution)),
        wrap_paragraph(_pointer_to_advised_policy(solution)),
        f"{headline}\n{_facts_table(solution)}",
        _curves_table(solution),
        wrap_paragraph(_note_on_hiding(solution)),
    ]
    for human, rollouts in example_rollouts(solution).items():
        rows = [row for rollout in rollouts for row in _rollout_rows(solution.game, rollout)]
        sections.append(f"With a {human}:\n{format_columns(rows)}")
    if trade_off:
        sections.append(_weights_table(trade_off))
    sections.append(wrap_paragraph(" ".join(filter(None, _closing_sentences(solution)))))
    return "\n\n".join(filter(None, sections)) + "\n"


def example_rollouts(solution: Solution) -> Mapping[str, Sequence[Rollout]]:
    """Rollouts by kind of human: the rational one, then one who exposes the robot or fails to."""
    game, verdicts = solution.game, solution.verdicts
    rational = "rational human"
    if isinstance(game, ChanceGame):
        rational += " and the likeliest outcomes"
    rollouts: dict[str, Sequence[Rollout]] = {}
    rollouts[rational] = [solution.rollout(name) for name in game.types]
    if verdicts.fully_opaque and game.is_plain:
        actions = random.Random(0).choices(game.human_actions, k=game.steps)
        rollouts["random human"] = [solution.rollout(name, actions) for name in game.types]
    elif verdicts.rationally_opaque and solution.exposure:
        rollouts["human who exposes it"] = solution.exposure
    return rollouts


def trade_off_or_none(solution: Solution) -> TradeOff | None:
    """None if the baseline was asked for, and the Eq. 4 policy is too large to compare with it."""
    try:
        return solution.trade_off()
    except TooLarge:
        return None


def deadline_to_show(advice: Advice) -> Deadline | None:
    """The advice's deadline, if the advice is to make the robot transparent."""
    return advice.deadline if advice.kind is OptimalPolicies.TRANSPARENT else None


def _advice(solution: Solution) -> Advice:
    try:
        return solution.advice
    except TooLarge:
        return Advice(AdviceReason.TOO_LARGE, solution.game.steps)


def _advice_in_words(solution: Solution) -> str:
    advice = _advice(solution)
    return solution.summary if advice.kind else describe_advice(advice, verdict=None)


def _summary(solution: Solution) -> str:
    """The advice or, if one particular policy was asked for, what that policy is and does."""
    if not (solution.transparent or solution.timing):
        return _advice_in_words(solution)
    earns = f"The team expects {solution.verdicts.expected_reward:.6g}"
    ceiling = _advice(solution).ceiling
    if ceiling is not None:
        earns += f", where the most that any can is {format_reward(ceiling)}"
    sentences = [f"This is {_policy_in_words(solution)}.", f"{earns}."]
    if solution.bits_revealed is not None:
        sentences.append(_bits_in_words(solution, solution.bits_revealed))
    return " ".join(sentences)


def _policy_in_words(solution: Solution) -> str:
    game, timing = solution.game, solution.timing
    if timing is None:
        return f"the transparent baseline at weight {game.transparency.weight:.7g}"
    best = "the best policy for a Bayesian partner"
    if timing.hides:
        return f"{best} in which all types act alike for {timing.moves} of the {game.steps} moves"
    return f"{best} that makes them certain of the type by move {timing.moves}"


def _bits_in_words(solution: Solution, bits: float) -> str:
    reveals_all = math.isclose(bits, solution.most_bits)
    if bits == 0:
        amount = "nothing"
    else:
        amount = "all" if reveals_all else f"{bits:.3g} of the {solution.most_bits:.3g} bits"
    trade_off = trade_off_or_none(solution) if solution.transparent and not reveals_all else None
    remedy = f"; {describe_revealing_weight(trade_off)}" if trade_off else ""
    return f"It reveals {amount} of the type{remedy}."


def _closing_sentences(solution: Solution) -> list[str]:
    """What the policy shows and, if the report did not open with it, the advice."""
    verdicts, bits = solution.verdicts, solution.bits_revealed
    if solution.transparent or solution.timing:
        return [describe_opacity(verdicts, bits, "this policy"), _advice_in_words(solution)]
    return [describe_opacity(verdicts, bits, "the paper's policy (Eq. 4)")]


def _pointer_to_advised_policy(solution: Solution) -> str:
    """Empty unless the report is about to show a policy other than the one that it advised."""
    if solution.transparent or solution.timing:
        return ""
    options = _options_for_advised_policy(solution)
    if not options:
        return ""
    return (
        "What follows, and any table written, is the paper's policy (Eq. 4), which does not take "
        f"this advice. For the advised policy, add {options}."
    )


def _options_for_advised_policy(solution: Solution) -> str:
    """Empty if the Eq. 4 policy already follows the advice."""
    advice, verdicts = solution.advice, solution.verdicts
    baseline = advice.best_candidate.baseline if advice.best_candidate else None
    if advice.kind is OptimalPolicies.TRANSPARENT and baseline:
        return f"--transparent --bonus {baseline.bonus.value} --weight {baseline.weight:g}"
    if advice.kind is OptimalPolicies.OPAQUE:
        hidden_reward = advice.hidden_reward
        earns_as_much = hidden_reward is not None and math.isclose(
            verdicts.expected_reward, hidden_reward
        )
        if not (verdicts.fully_opaque and earns_as_much):
            return f"--hidden-for {advice.steps}"
    return ""


def _facts_table(solution: Solution) -> str:
    price = None
    with contextlib.suppress(TooLarge):
        price = solution.price_of_transparency
    may_be_too_large = {
        "price_of_transparency": price,
        "bits_revealed": solution.bits_revealed,
        "ceiling": _advice(solution).ceiling,
    }
    facts: dict[str, object] = {"steps": solution.game.steps}
    for key, fact in to_plain(solution.verdicts).items():
        facts[key] = "undecided" if fact is None else fact
    facts |= error_column(solution.game, solution.error)
    for key, fact in may_be_too_large.items():
        facts[key] = "too large to solve" if fact is None else fact
    if (ceiling := _advice(solution).ceiling) is not None and error_of(ceiling):
        facts["ceiling"] = f"{ceiling:.7g} to {ceiling + error_of(ceiling):.7g}"
    if solution.timing:
        del facts["optimal_policies"], facts["price_of_transparency"]
    return format_columns([(key.replace("_", " "), fact) for key, fact in facts.items()])


def _curves_table(solution: Solution) -> str:
    """Both curves, with one row for each run of moves over which neither changes."""
    both = {"hidden for K moves": solution.hidden_for, "shown by move K": solution.shown_by}
    curves = {heading: curve for heading, curve in both.items() if curve}
    if not curves:
        return ""
    rows: list[Sequence[object]] = []
    first = 0
    for values, run in itertools.groupby(zip(*curves.values(), strict=True)):
        last = first + len(list(run)) - 1
        moves = f"{first}–{last}" if last > first else first
        rows.append([moves, *("impossible" if value is None else value for value in values)])
        first = last + 1
    accuracy = f", to within {solution.curve_error:.2g}" if solution.curve_error else ""
    return (
        f"The most that a team with a Bayesian partner can expect{accuracy} "
        "(to solve one, add --hidden-for K or --shown-by K):\n"
        + format_columns([("K", *curves), *_abridge_rows(rows)])
    )


def _note_on_hiding(solution: Solution) -> str:
    """Empty unless the advice credits a robot that hides with more than the curve's last point."""
    advice, curve = _advice(solution), solution.hidden_for
    hidden, throughout = advice.hidden_reward, curve[-1] if curve else None
    if advice.kind is not OptimalPolicies.TRANSPARENT or hidden is None or throughout is None:
        return ""
    if math.isclose(hidden, throughout):
        return ""
    return (
        f"The advice credits a robot that hides with {format_reward(hidden)}, more than in the "
        "last row, because it lets the types act apart once they no longer need the partner's "
        "help, as on the last move."
    )


def _weights_table(trade_off: TradeOff) -> str:
    """Each policy of the baseline, from the least weight that gives it. Weight 0 is Eq. 4's."""
    first_heading = "from weight" if trade_off.is_complete else "weight tried"
    rows: list[Sequence[object]] = [
        (f"{policy.weight:.7g}", policy.expected_reward, policy.bits_revealed)
        for policy in trade_off.changes
    ]
    table = format_columns(
        [(first_heading, "expected reward", "bits revealed"), *_abridge_rows(rows)]
    )
    return f"With a bonus for revealing the type:\n{table}"


def _trade_off_record(trade_off: TradeOff) -> Record:
    return {
        "optimal": to_plain(trade_off.optimal),
        "baseline": to_plain(trade_off.baseline),
        "best": to_plain(trade_off.best),
        "most_bits": trade_off.most_bits,
        "is_complete": trade_off.is_complete,
        "weights": to_plain(trade_off.changes),
    }


def _rollout_rows(game: Game, rollout: Rollout) -> list[list[object]]:
    """A rollout as a few rows, with a column for each step and one for the end."""
    most_capable = game.ranking[-1]
    states = [situation.state for situation in rollout.situations]
    beliefs = [situation.belief[most_capable] for situation in rollout.situations]
    digits = _CONTINUOUS_DIGITS if isinstance(game, ContinuousGame) else STATE_DIGITS
    series = {}
    if any(state is not None for state in states):
        series["state"] = [
            "-" if state is None else format_state(state, digits) for state in states
        ]
    series[f"belief in {game.types[most_capable]}"] = [f"{belief:.4g}" for belief in beliefs]
    series["human"] = [*rollout.human_actions, ""]
    series["robot"] = [*rollout.robot_actions, ""]
    if len(rollout.human_actions) > _MAX_SHOWN:
        series = {label: _without_middle(values, "...") for label, values in series.items()}
    margin = iter([f"{rollout.robot_type} robot", f"reward {rollout.reward:g}"])
    return [[next(margin, ""), label, *values] for label, values in series.items()]


def _abridge_rows(rows: list[Sequence[object]]) -> list[Sequence[object]]:
    return rows if len(rows) <= _MAX_SHOWN else _without_middle(rows, ["..."])


def _without_middle(items: Sequence[T], ellipsis: T) -> list[T]:
    half = _MAX_SHOWN // 2
    return [*items[:half], ellipsis, *items[-half:]]
