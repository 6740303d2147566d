"""`opaque solve`: one game's advice, verdicts, rollouts and policy table."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from opaque_ros.cli.games import options, solution_report
from opaque_ros.cli.games.formatting import (
    format_start_and_prior,
    game_headline,
    game_title,
    policy_table_json,
)
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.errors import InputError, TooLarge, choose
from opaque_ros.games import ContinuousGame, HumanModel
from opaque_ros.games.states import format_state
from opaque_ros.io.files import write_text
from opaque_ros.solver import Solution, Timing, solve
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.wording import describe_revealing_weight
from opaque_ros.solver.continuous.policy import ValueMap

_SECOND_EXAMPLE_START = (1.0,)
"""The paper's Section 4.3 solves `example` from here too."""
_FIGURE_FORMATS = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_start(parser)
    options.add_people(parser)
    timing = parser.add_mutually_exclusive_group()
    timing.add_argument(
        "--hidden-for",
        type=int,
        metavar="K",
        help="solve the best policy whose types act alike for K moves",
    )
    timing.add_argument(
        "--shown-by",
        type=int,
        metavar="K",
        help="solve the best policy that makes the type certain by move K",
    )
    files = {
        "--output": "the policy table (default: a name such as tower-opaque.json)",
        "--figure": "draw the rollouts, or the paths over the value, as .png, .pdf or .svg",
        "--curves": "draw what hiding and showing the type earn, move by move",
        "--trade-off": "draw the baseline's reward against the bits that it reveals",
    }
    for option, description in files.items():
        parser.add_argument(option, type=Path, metavar="FILE", help=description)
    parser.add_argument(
        "--list-weights",
        action="store_true",
        help="print the weights at which the baseline changes its policy",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.people:
        from opaque_ros.cli.games import for_people  # Only when needed, for a fast start.

        for_people.solve(arguments)
        return

    name = options.game_name(arguments)
    timing = _chosen_timing(arguments)
    for path in filter(None, (arguments.figure, arguments.curves, arguments.trade_off)):
        choose(path.suffix, _FIGURE_FORMATS, "figure format")

    # Everything that can be refused is computed before anything is written.
    with options.chosen_game(arguments) as game:
        solution = solve(game, transparent=arguments.transparent, timing=timing)
        solutions = [solution]
        if arguments.game == "example" and not (arguments.start or timing):
            second_game = game.replace(start=_SECOND_EXAMPLE_START)
            solutions.append(solve(second_game, transparent=arguments.transparent))
        table_path, figure_path = _output_paths(arguments, solution)
        if table_path and arguments.transparent and arguments.weight is None:
            _check_baseline_reveals(solution)
        if arguments.curves and not (solution.hidden_for and solution.shown_by):
            raise TooLarge(
                "the game is too large for its curves; reduce the steps, the states or the types"
            )
        table = trade_off = None
        if table_path:
            table = policy_table_json(lambda: solution.table, required=bool(arguments.output))
        if arguments.trade_off or arguments.list_weights:
            trade_off = solution.trade_off(thorough=True)
        is_continuous = isinstance(game, ContinuousGame)
        value_map = solution.value_map() if figure_path and is_continuous else None
        report = _report(name, solutions, trade_off, arguments)

    written = {}
    if figure_path:
        title = f"{game_title(name, arguments.transparent)}: {solution.game.human}"
        if value_map:
            _draw_paths(solution, value_map, title, figure_path)
        else:
            _draw_rollouts(solutions, title, figure_path)
        written["the figure"] = figure_path
    if arguments.curves:
        _draw_curves(solution, f"{name}: {format_start_and_prior(game)}", arguments.curves)
        written["the curves"] = arguments.curves
    if trade_off and arguments.trade_off:
        title = game_headline(name, solution.game, transparent=False)
        _draw_trade_off(trade_off, title, arguments.trade_off)
        written["the trade-off"] = arguments.trade_off
    if table and table_path:
        write_text(table_path, table)
        written = {"the policy table": table_path} | written
    print(report, end="")
    for what, path in written.items():
        announce_written(what, path)


def _chosen_timing(arguments: argparse.Namespace) -> Timing | None:
    if arguments.hidden_for is None and arguments.shown_by is None:
        return None
    if arguments.transparent:
        raise InputError(
            "--hidden-for and --shown-by choose the policy themselves; leave out --transparent"
        )
    names_other_human = arguments.human and arguments.human.casefold() != HumanModel.BAYESIAN.value
    if names_other_human or arguments.rate is not None:
        raise InputError(
            "--hidden-for and --shown-by are for a Bayesian human; leave out --human and --rate"
        )
    return Timing(arguments.hidden_for, arguments.shown_by)


def _output_paths(
    arguments: argparse.Namespace, solution: Solution
) -> tuple[Path | None, Path | None]:
    """Where to write the table and the rollouts' figure, if anywhere."""
    if arguments.json or arguments.output:
        return arguments.output, arguments.figure
    table_path = options.default_output(arguments, _policy_label(solution), ".json")
    if arguments.game == "example" and not arguments.figure:
        return table_path, table_path.with_suffix(".png")
    return table_path, arguments.figure


def _policy_label(solution: Solution) -> str:
    """A word for the table's name. The Eq. 4 policy is called opaque only if it reveals nothing."""
    if solution.timing:
        return str(solution.timing)
    if solution.transparent:
        return "transparent"
    return "opaque" if solution.bits_revealed == 0 else "optimal"


def _check_baseline_reveals(baseline: Solution) -> None:
    """Refuse to write a "transparent" table that reveals nothing."""
    if baseline.bits_revealed != 0:
        return
    weight = f"{baseline.game.transparency.weight:.7g}"
    trade_off = solution_report.trade_off_or_none(baseline)
    remedy = describe_revealing_weight(trade_off) if trade_off else "try a greater --weight"
    raise InputError(
        f"at weight {weight} the transparent baseline reveals nothing; {remedy}, "
        f"and --weight {weight} writes this table all the same"
    )


def _report(
    name: str,
    solutions: Sequence[Solution],
    trade_off: TradeOff | None,
    arguments: argparse.Namespace,
) -> str:
    first, *others = solutions
    if arguments.json:
        return json_line(solution_report.as_record(name, first, trade_off))
    texts = [solution_report.as_text(name, first, trade_off if arguments.list_weights else None)]
    for other in others:
        opening = f"Now from {format_state(other.game.start)}. "
        texts.append(solution_report.as_text(name, other, opening=opening))
    return "\n".join(texts)


# matplotlib takes longer to import than most games take to solve, so each figure imports its own.


def _draw_rollouts(solutions: Sequence[Solution], title: str, path: Path) -> None:
    from opaque_ros.solver.figures.paper import draw_rollouts

    columns = {
        f"{_opacity_heading(solution)}\n{human}": rollouts
        for solution in solutions
        for human, rollouts in solution_report.example_rollouts(solution).items()
    }
    draw_rollouts(solutions[0].game, columns, title, path)


def _draw_paths(solution: Solution, value_map: ValueMap, title: str, path: Path) -> None:
    from opaque_ros.solver.figures.paths import draw_paths

    game = solution.game
    assert isinstance(game, ContinuousGame)
    if solution.timing:
        title += f", {str(solution.timing).replace('-', ' ')}"
    draw_paths(game, value_map, [solution.rollout(name) for name in game.types], title, path)


def _opacity_heading(solution: Solution) -> str:
    verdicts, start = solution.verdicts, solution.game.start
    if verdicts.rationally_opaque is None:
        verdict = "Perhaps opaque"
    elif verdicts.fully_opaque:
        verdict = "Fully opaque"
    else:
        verdict = "Rationally opaque" if verdicts.rationally_opaque else "Not opaque"
    return verdict if start is None else f"{verdict} from {format_state(start)}"


def _draw_curves(solution: Solution, title: str, path: Path) -> None:
    from opaque_ros.solver.figures.advice import draw_curves

    assert solution.hidden_for and solution.shown_by
    deadline = solution_report.deadline_to_show(solution.advice)
    move = deadline.move if deadline else None
    draw_curves(solution.hidden_for, solution.shown_by, move, title, path)


def _draw_trade_off(trade_off: TradeOff, title: str, path: Path) -> None:
    from opaque_ros.solver.figures.advice import draw_trade_off

    draw_trade_off(trade_off, title, path)
