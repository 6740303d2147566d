"""`opaque solve`: one game's verdicts, rollouts and policy table."""

import argparse
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros._records import to_plain
from opaque_ros.cli import _game_options as options
from opaque_ros.cli import _reports as reports
from opaque_ros.errors import choose
from opaque_ros.games import ChanceGame
from opaque_ros.solver import Rollout, Solution, TooLarge, TradeOff, advise, solve
from opaque_ros.solver._advice import baseline_warning

# Section 4.3 makes its second point from here.
SECOND_EXAMPLE_START = (1.0,)
MOST_STEPS_SHOWN = 10
MOST_WEIGHTS_SHOWN = 10
FIGURE_FORMATS = (".png", ".pdf", ".svg")

Plays = Mapping[str, Sequence[Rollout]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_start(parser)
    options.add_people(parser)
    parser.add_argument("--output", type=Path, metavar="FILE", help="the policy table (default: GAME-opaque.json)")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="draw the rollouts, as .png, .pdf or .svg")
    parser.add_argument(
        "--trade-off", type=Path, metavar="FILE", help="draw reward against bits revealed, searching the weights longer"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.people:
        from opaque_ros.cli import _for_people  # only when asked for, so that a plain solve starts quickly

        _for_people.solve(arguments)
        return
    name, is_example = options.game_name(arguments), arguments.game == "example"
    default = options.default_output(arguments, "transparent" if arguments.transparent else "opaque", ".json")
    output, figure = arguments.output, arguments.figure
    if not arguments.json:
        output = output or default
        figure = figure or (default.with_suffix(".png") if is_example and not arguments.output else None)
    for drawing in filter(None, (figure, arguments.trade_off)):
        choose(drawing.suffix, FIGURE_FORMATS, "figure format")
    with options.chosen_game(arguments) as game:
        solutions = [solve(game, transparent=arguments.transparent)]
        if is_example and not arguments.start:
            solutions.append(solve(game.replace(start=SECOND_EXAMPLE_START), transparent=arguments.transparent))
        table = reports.table_text(lambda: solutions[0].table, required=bool(arguments.output)) if output else None
        trade_offs = [_trade_off(solution, thorough=bool(arguments.trade_off)) for solution in solutions]
        if arguments.json:
            record = _record(name, solutions[0], trade_offs[0])
        else:
            account = "\n".join(_account(name, *pair) for pair in zip(solutions, trade_offs, strict=True))
    if figure:
        _draw(f"{reports.titled(name, arguments.transparent)}: {game.human}", solutions, figure)
    if arguments.trade_off:
        _draw_trade_off(reports.headline(name, game, False), trade_offs[0], arguments.trade_off)
    if table:
        write_text(output, table)
    warnings = reports.warn(game, baseline_warning(trade_offs[0]))
    print(reports.as_json({**record, "warnings": warnings}) if arguments.json else account, end="")
    for what, path in (
        ("the policy table", table and output),
        ("the figure", figure),
        ("the trade-off", arguments.trade_off),
    ):
        if path:
            reports.announce(what, path)


def _trade_off(solution: Solution, thorough: bool) -> TradeOff | None:
    """None if the baseline was asked for, and the Eq. 4 policy is too large to set beside it."""
    try:
        return solution.trade_off(thorough=thorough)
    except TooLarge:
        if thorough:
            raise
        return None


def _plays(solution: Solution) -> Plays:
    """Each type with the rational human, then with one who exposes the robot or, if none can, a random one."""
    game, verdicts = solution.game, solution.verdicts
    rational = "rational human and the likeliest outcomes" if isinstance(game, ChanceGame) else "rational human"
    plays: dict[str, Sequence[Rollout]] = {rational: [solution.rollout(name) for name in game.types]}
    if verdicts.fully_opaque and game.is_plain:
        moves = random.Random(0).choices(game.human_actions, k=game.steps)
        plays["random human"] = [solution.rollout(name, moves) for name in game.types]
    elif verdicts.rationally_opaque and solution.exposure:
        plays["human who exposes it"] = solution.exposure
    return plays


def _record(name: str, solution: Solution, trade_off: TradeOff | None) -> reports.Row:
    game, price = solution.game, trade_off.price_of_transparency if trade_off else None
    return {
        **to_plain(solution.verdicts),
        "price_of_transparency": price,
        "bits_revealed": solution.bits_revealed,
        "advice": trade_off and trade_off.advice,
        "ceiling": trade_off and trade_off.ceiling,
        "least_weight": trade_off and trade_off.least_weight,
        "summary": advise(solution.verdicts, price, transparent=solution.transparent, trade_off=trade_off),
        **reports.setting(name, game.human, game.steps),
        "transparent": solution.transparent,
        "types": game.types,
        "prior": game.prior,
        "start": game.start,
        "rollouts": to_plain([solution.rollout(robot_type) for robot_type in game.types]),
        "exposure": to_plain(solution.exposure),
        "trade_off": trade_off and _trade_off_record(trade_off),
    }


def _trade_off_record(trade_off: TradeOff) -> reports.Row:
    policies = {name: to_plain(getattr(trade_off, name)) for name in ("optimal", "baseline", "best")}
    changes = to_plain(trade_off.changes)
    return {**policies, "most_bits": trade_off.most_bits, "is_complete": trade_off.is_complete, "weights": changes}


def _account(name: str, solution: Solution, trade_off: TradeOff | None) -> str:
    game, price = solution.game, trade_off.price_of_transparency if trade_off else None
    sizable = {
        "price_of_transparency": price,
        "bits_revealed": solution.bits_revealed,
        "ceiling": trade_off and trade_off.ceiling,
    }
    facts = {
        **{key: "undecided" if fact is None else fact for key, fact in to_plain(solution.verdicts).items()},
        **{key: "too large to solve" if fact is None else fact for key, fact in sizable.items()},
    }
    blocks = [
        reports.headline(name, game, solution.transparent),
        reports.as_columns([("steps", game.steps), *((key.replace("_", " "), fact) for key, fact in facts.items())]),
    ]
    for heading, rollouts in _plays(solution).items():
        rows = [row for rollout in rollouts for row in _rows(solution, rollout)]
        blocks.append(f"With a {heading}:\n{reports.as_columns(rows)}")
    advice = advise(solution.verdicts, price, transparent=solution.transparent, trade_off=trade_off)
    if trade_off:
        blocks.append(_weights(trade_off))
        if (best := trade_off.best) is not trade_off.optimal and not (
            solution.transparent and best == trade_off.baseline
        ):
            advice += f" For the best policy's table, add --transparent --weight {best.weight:.7g}."
    return "\n\n".join([*blocks, reports.paragraph(advice)]) + "\n"


def _weights(trade_off: TradeOff) -> str:
    """Each policy of the baseline, from the least weight that gives it. Weight 0 is the Eq. 4 policy."""
    rows: list[Sequence[object]] = [
        (f"{each.weight:.7g}", each.expected_reward, each.bits_revealed) for each in trade_off.changes
    ]
    if len(rows) > MOST_WEIGHTS_SHOWN:
        rows = [*rows[: MOST_WEIGHTS_SHOWN // 2], ["..."], *rows[-MOST_WEIGHTS_SHOWN // 2 :]]
    heading = "from weight" if trade_off.is_complete else "weight tried", "expected reward", "bits revealed"
    return f"With a bonus for revealing the type:\n{reports.as_columns([heading, *rows])}"


def _rows(solution: Solution, rollout: Rollout) -> list[list[object]]:
    """A rollout as a column for each step, and one for the end."""
    game, top = solution.game, solution.game.ranking[-1]
    states: list[object] = ["-" if each.state is None else reports.point(each.state) for each in rollout.situations]
    has_state = game.start is not None or any(each.state is not None for each in rollout.situations)
    series: dict[str, list[object]] = {
        "state": states if has_state else [],
        f"belief in {game.types[top]}": [f"{situation.belief[top]:.4g}" for situation in rollout.situations],
        "human": [*rollout.human_actions, ""],
        "robot": [*rollout.robot_actions, ""],
    }
    if len(rollout.human_actions) > MOST_STEPS_SHOWN:
        half = MOST_STEPS_SHOWN // 2
        series = {label: values and [*values[:half], "...", *values[-half:]] for label, values in series.items()}
    margin = iter([f"{rollout.robot_type} robot", f"reward {rollout.reward:g}"])
    return [[next(margin, ""), label, *values] for label, values in series.items() if values]


def _draw(title: str, solutions: Sequence[Solution], path: Path) -> None:
    from opaque_ros.solver.figures import draw_rollouts  # matplotlib takes longer to load than most games to solve

    plays: dict[str, Sequence[Rollout]] = {}
    for solution in solutions:
        verdicts, start = solution.verdicts, solution.game.start
        verdict = "fully" if verdicts.fully_opaque else "rationally" if verdicts.rationally_opaque else "not"
        verdict = "perhaps" if verdicts.rationally_opaque is None else verdict
        heading = f"{verdict.capitalize()} opaque" + ("" if start is None else f" from {reports.point(start)}")
        plays |= {f"{heading}\n{human}": rollouts for human, rollouts in _plays(solution).items()}
    draw_rollouts(solutions[0].game, plays, title, path)


def _draw_trade_off(title: str, trade_off: TradeOff | None, path: Path) -> None:
    from opaque_ros.solver.figures import draw_trade_off

    assert trade_off is not None
    draw_trade_off(trade_off, title, path)
