"""What `opaque solve` prints: the answer first, and then the numbers and the plays that it rests
on.
"""

import itertools
import math
import random
from collections.abc import Mapping, Sequence

from opaque_ros.cli.games.formatting import format_state, game_headline, setting_columns
from opaque_ros.cli.printing import Record
from opaque_ros.games import ChanceGame
from opaque_ros.io.records import to_plain
from opaque_ros.io.text_layout import format_columns, wrap_paragraph
from opaque_ros.solver import (
    Advice,
    AdviceReason,
    OptimalPolicies,
    Rollout,
    Solution,
    TooLarge,
    TradeOff,
    advise,
)
from opaque_ros.solver.advice.wording import weight_that_shows, what_it_shows

MOST_STEPS_SHOWN = 10
MOST_ROWS_SHOWN = 10


def as_record(name: str, solution: Solution, weights: TradeOff | None) -> Record:
    """The object that `--json` prints.

    Unless the `weights` have been searched already, they get a quick search.
    """
    game, advice, trade_off = solution.game, _advice(solution), weights or trade_off_of(solution)
    deadline = advice.deadline if advice.kind is OptimalPolicies.TRANSPARENT else None
    return {
        **to_plain(solution.verdicts),
        "price_of_transparency": trade_off and trade_off.price_of_transparency,
        "bits_revealed": solution.bits_revealed,
        "advice": advice.kind,
        "show_by_move": deadline and deadline.move,
        "cost_of_waiting": deadline and deadline.cost,
        "hidden_for": solution.hidden_for,
        "shown_by": solution.shown_by,
        "ceiling": advice.ceiling,
        "expected_reward_range": advice.eq_4_earns,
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
    name: str, solution: Solution, weights: TradeOff | None = None, opening: str = ""
) -> str:
    """The answer, after any `opening`. With `weights`, the baseline's policies are listed too."""
    blocks = [
        wrap_paragraph(opening + _summary(solution)),
        f"{game_headline(name, solution.game, solution.transparent)}\n{_facts(solution)}",
        _curves(solution),
    ]
    for heading, rollouts in plays(solution).items():
        rows = [row for rollout in rollouts for row in _rollout_rows(solution, rollout)]
        blocks.append(f"With a {heading}:\n{format_columns(rows)}")
    if weights:
        blocks.append(_weights(weights))
    blocks.append(wrap_paragraph(" ".join(filter(None, _closing(solution)))))
    return "\n\n".join(filter(None, blocks)) + "\n"


def trade_off_of(solution: Solution) -> TradeOff | None:
    """None if the baseline was asked for, and the Eq. 4 policy is too large to set beside it."""
    try:
        return solution.trade_off()
    except TooLarge:
        return None


def plays(solution: Solution) -> Mapping[str, Sequence[Rollout]]:
    """Each type with the rational human, then with one who exposes the robot or, if none can, a
    random one.
    """
    game, verdicts = solution.game, solution.verdicts
    rational = (
        "rational human and the likeliest outcomes"
        if isinstance(game, ChanceGame)
        else "rational human"
    )
    found: dict[str, Sequence[Rollout]] = {
        rational: [solution.rollout(name) for name in game.types]
    }
    if verdicts.fully_opaque and game.is_plain:
        moves = random.Random(0).choices(game.human_actions, k=game.steps)
        found["random human"] = [solution.rollout(name, moves) for name in game.types]
    elif verdicts.rationally_opaque and solution.exposure:
        found["human who exposes it"] = solution.exposure
    return found


def _advice(solution: Solution) -> Advice:
    try:
        return solution.advice
    except TooLarge:
        return Advice(AdviceReason.TOO_LARGE, solution.game.steps, is_bayesian=False)


def _advice_in_words(solution: Solution) -> str:
    advice = _advice(solution)
    return advise(advice, advice.kind and solution.optimal.verdicts.optimal_policies)


def _summary(solution: Solution) -> str:
    """The advice or, where one policy was asked for, what that policy is and does."""
    if solution.transparent:
        policy = f"the transparent baseline at weight {solution.game.transparency.weight:.7g}"
    elif timing := solution.timing:
        policy = "the best policy for a Bayesian partner "
        if timing.hides:
            policy += (
                f"in which all types act alike for {timing.moves} of the {solution.game.steps} "
                "moves"
            )
        else:
            policy += f"that makes them certain of the type by move {timing.moves}"
    else:
        return _advice_in_words(solution)

    bits, most = solution.bits_revealed, solution.most_bits
    earns = f"The team expects {solution.verdicts.expected_reward:.6g}"
    if (ceiling := _advice(solution).ceiling) is not None:
        earns += f", where the most that any can is {ceiling:.6g}"
    if bits is None:
        return f"This is {policy}. {earns}."
    reveals = "all of" if math.isclose(bits, most) else f"{bits:.3g} of the {most:.3g} bits of"
    reveals = f"It reveals {reveals if bits else 'nothing of'} the type"
    if (
        solution.transparent
        and not math.isclose(bits, most)
        and (trade_off := trade_off_of(solution))
    ):
        reveals += f"; {weight_that_shows(trade_off)}"
    return f"This is {policy}. {earns}. {reveals}."


def _closing(solution: Solution) -> list[str]:
    """What the policy shows, and how to get the table that the advice is about."""
    verdicts, bits = solution.verdicts, solution.bits_revealed
    if solution.transparent or solution.timing:
        return [what_it_shows(verdicts, bits, "this policy"), _advice_in_words(solution)]
    advice, option = solution.advice, ""
    if advice.kind is OptimalPolicies.TRANSPARENT and advice.best and advice.best.bonus:
        option = f"--transparent --bonus {advice.best.bonus.value} --weight {advice.best.weight:g}"
    elif advice.kind is OptimalPolicies.OPAQUE and not (
        verdicts.fully_opaque and _earns(solution, advice.hidden)
    ):
        option = f"--hidden-for {advice.steps}"
    shows = what_it_shows(verdicts, bits, "the Eq. 4 policy")
    return [shows, option and f"For the table of the advised policy, add {option}."]


def _earns(solution: Solution, reward: float | None) -> bool:
    return reward is not None and math.isclose(solution.verdicts.expected_reward, reward)


def _facts(solution: Solution) -> str:
    try:
        price = solution.price_of_transparency
    except TooLarge:
        price = None
    sizable = {
        "price_of_transparency": price,
        "bits_revealed": solution.bits_revealed,
        "ceiling": _advice(solution).ceiling,
    }
    facts = {
        **{
            key: "undecided" if fact is None else fact
            for key, fact in to_plain(solution.verdicts).items()
        },
        **{key: "too large to solve" if fact is None else fact for key, fact in sizable.items()},
    }
    if solution.timing:
        del facts["optimal_policies"], facts["price_of_transparency"]
    rows = [(key.replace("_", " "), fact) for key, fact in facts.items()]
    return format_columns([("steps", solution.game.steps), *rows])


def _curves(solution: Solution) -> str:
    """Both curves, with a row for each run of moves over which neither changes."""
    curves = {"hidden for K moves": solution.hidden_for, "shown by move K": solution.shown_by}
    known = {heading: curve for heading, curve in curves.items() if curve}
    if not known:
        return ""
    points = list(zip(*known.values(), strict=True))
    rows: list[Sequence[object]] = []
    for values, run in itertools.groupby(range(len(points)), points.__getitem__):
        first, *others = run
        moves = f"{first}–{others[-1]}" if others else first
        rows.append([moves, *("impossible" if value is None else value for value in values)])
    return (
        "The most that a team with a Bayesian partner can expect (for a table, add --hidden-for K "
        "or --shown-by K):\n" + format_columns([("K", *known), *_abridged(rows)])
    )


def _trade_off_record(trade_off: TradeOff) -> Record:
    policies = {
        name: to_plain(getattr(trade_off, name)) for name in ("optimal", "baseline", "best")
    }
    changes = to_plain(trade_off.changes)
    return {
        **policies,
        "most_bits": trade_off.most_bits,
        "is_complete": trade_off.is_complete,
        "weights": changes,
    }


def _weights(trade_off: TradeOff) -> str:
    """Each policy of the baseline, from the least weight that gives it.

    Weight 0 is the Eq. 4 policy.
    """
    rows = [
        (f"{each.weight:.7g}", each.expected_reward, each.bits_revealed)
        for each in trade_off.changes
    ]
    heading = (
        "from weight" if trade_off.is_complete else "weight tried",
        "expected reward",
        "bits revealed",
    )
    return f"With a bonus for revealing the type:\n{format_columns([heading, *_abridged(rows)])}"


def _abridged(rows: Sequence[Sequence[object]]) -> Sequence[Sequence[object]]:
    half = MOST_ROWS_SHOWN // 2
    return rows if len(rows) <= MOST_ROWS_SHOWN else [*rows[:half], ["..."], *rows[-half:]]


def _rollout_rows(solution: Solution, rollout: Rollout) -> list[list[object]]:
    """A rollout as a column for each step, and one for the end."""
    game, top = solution.game, solution.game.ranking[-1]
    states: list[object] = [
        "-" if each.state is None else format_state(each.state) for each in rollout.situations
    ]
    has_state = game.start is not None or any(each.state is not None for each in rollout.situations)
    series: dict[str, list[object]] = {
        "state": states if has_state else [],
        f"belief in {game.types[top]}": [
            f"{situation.belief[top]:.4g}" for situation in rollout.situations
        ],
        "human": [*rollout.human_actions, ""],
        "robot": [*rollout.robot_actions, ""],
    }
    if len(rollout.human_actions) > MOST_STEPS_SHOWN:
        half = MOST_STEPS_SHOWN // 2
        series = {
            label: values and [*values[:half], "...", *values[-half:]]
            for label, values in series.items()
        }
    margin = iter([f"{rollout.robot_type} robot", f"reward {rollout.reward:g}"])
    return [[next(margin, ""), label, *values] for label, values in series.items() if values]
