"""`opaque solve`: one game's advice, verdicts, rollouts and policy table."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games import solution_report
from opaque_ros.cli.games.formatting import (
    format_start_and_prior,
    format_state,
    game_headline,
    game_title,
    policy_table_json,
)
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.errors import InputError, choose
from opaque_ros.games import HumanModel
from opaque_ros.io.files import write_text
from opaque_ros.solver import OptimalPolicies, Rollout, Solution, Timing, TooLarge, TradeOff, solve
from opaque_ros.solver.advice.wording import weight_that_shows

# Section 4.3 makes its second point from here.
SECOND_EXAMPLE_START = (1.0,)
FIGURE_FORMATS = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_start(parser)
    options.add_people(parser)
    timing = parser.add_mutually_exclusive_group().add_argument
    timing(
        "--hidden-for",
        type=int,
        metavar="K",
        help="solve the best policy whose types act alike for K moves",
    )
    timing(
        "--shown-by",
        type=int,
        metavar="K",
        help="solve the best policy that makes the type certain by move K",
    )
    add = parser.add_argument
    add(
        "--output",
        type=Path,
        metavar="FILE",
        help="the policy table (default: a name such as tower-opaque.json)",
    )
    add("--figure", type=Path, metavar="FILE", help="draw the rollouts, as .png, .pdf or .svg")
    add(
        "--curves",
        type=Path,
        metavar="FILE",
        help="draw what hiding and showing the type earn, move by move",
    )
    add(
        "--trade-off",
        type=Path,
        metavar="FILE",
        help="draw the baseline's reward against the bits that it reveals",
    )
    add(
        "--list-weights",
        action="store_true",
        help="print the weights at which the baseline changes its policy",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.people:
        from opaque_ros.cli.games import (
            for_people,  # only when asked for, so that a plain solve starts quickly
        )

        for_people.solve(arguments)
        return
    name, timing, is_example = (
        options.game_name(arguments),
        _timing(arguments),
        arguments.game == "example",
    )
    for drawing in filter(None, (arguments.figure, arguments.curves, arguments.trade_off)):
        choose(drawing.suffix, FIGURE_FORMATS, "figure format")

    with options.chosen_game(arguments) as game:
        solution = solve(game, transparent=arguments.transparent, timing=timing)
        solutions = [solution]
        if is_example and not (arguments.start or timing):
            solutions.append(
                solve(game.replace(start=SECOND_EXAMPLE_START), transparent=arguments.transparent)
            )
        output, figure = arguments.output, arguments.figure
        if not (arguments.json or output):
            output = options.default_output(arguments, _kind_of_policy(solution), ".json")
            figure = figure or (output.with_suffix(".png") if is_example else None)
        if output and arguments.transparent and arguments.weight is None:
            _check_reveals(solution)
        if arguments.curves and not (solution.hidden_for and solution.shown_by):
            raise TooLarge(
                "the game is too large for its curves; reduce the steps, the states or the types"
            )
        table = (
            policy_table_json(lambda: solution.table, required=bool(arguments.output))
            if output
            else None
        )
        weights = (
            solution.trade_off(thorough=True)
            if arguments.trade_off or arguments.list_weights
            else None
        )
        report = _report(name, solutions, weights, arguments)

    title = game_headline(name, solution.game, False)
    if figure:
        _draw(
            f"{game_title(name, arguments.transparent)}: {solution.game.human}",
            solutions,
            figure,
        )
    if arguments.curves:
        _draw_curves(f"{name}: {format_start_and_prior(game)}", solution, arguments.curves)
    if arguments.trade_off:
        _draw_trade_off(title, weights, arguments.trade_off)
    if table:
        write_text(output, table)
    print(report, end="")
    for what, path in (
        ("the policy table", table and output),
        ("the figure", figure),
        ("the curves", arguments.curves),
        ("the trade-off", arguments.trade_off),
    ):
        if path:
            announce_written(what, path)


def _timing(arguments: argparse.Namespace) -> Timing | None:
    if arguments.hidden_for is None and arguments.shown_by is None:
        return None
    if arguments.transparent:
        raise InputError(
            "--hidden-for and --shown-by choose the policy themselves; leave out --transparent"
        )
    if (
        arguments.rate is not None
        or (arguments.human or "bayesian").casefold() != HumanModel.BAYESIAN.value
    ):
        raise InputError(
            "--hidden-for and --shown-by are for a Bayesian human; leave out --human and --rate"
        )
    return Timing(arguments.hidden_for, arguments.shown_by)


def _kind_of_policy(solution: Solution) -> str:
    """A word for the table's name.

    The Eq. 4 policy is called opaque only where it reveals nothing.
    """
    if solution.timing:
        return str(solution.timing)
    if solution.transparent:
        return "transparent"
    return "opaque" if solution.bits_revealed == 0 else "optimal"


def _check_reveals(baseline: Solution) -> None:
    """Refuse to write a table as transparent that is not, unless its weight was typed."""
    if baseline.bits_revealed == 0:
        weight = f"{baseline.game.transparency.weight:.7g}"
        trade_off = solution_report.trade_off_of(baseline)
        remedy = weight_that_shows(trade_off) if trade_off else "try a greater --weight"
        raise InputError(
            f"at weight {weight} the transparent baseline reveals nothing; {remedy}, "
            f"and --weight {weight} writes this table all the same"
        )


def _report(
    name: str,
    solutions: Sequence[Solution],
    weights: TradeOff | None,
    arguments: argparse.Namespace,
) -> str:
    first, *others = solutions
    if arguments.json:
        return json_line(solution_report.as_record(name, first, weights))
    texts = [solution_report.as_text(name, first, weights if arguments.list_weights else None)]
    for other in others:
        texts.append(
            solution_report.as_text(
                name, other, opening=f"Now from {format_state(other.game.start)}. "
            )
        )
    return "\n".join(texts)


def _draw(title: str, solutions: Sequence[Solution], path: Path) -> None:
    from opaque_ros.solver.figures import (
        draw_rollouts,
    )  # matplotlib takes longer to load than most games to solve

    plays: dict[str, Sequence[Rollout]] = {}
    for solution in solutions:
        verdicts, start = solution.verdicts, solution.game.start
        verdict = (
            "fully"
            if verdicts.fully_opaque
            else "rationally"
            if verdicts.rationally_opaque
            else "not"
        )
        verdict = "perhaps" if verdicts.rationally_opaque is None else verdict
        heading = f"{verdict.capitalize()} opaque" + (
            "" if start is None else f" from {format_state(start)}"
        )
        plays |= {
            f"{heading}\n{human}": rollouts
            for human, rollouts in solution_report.plays(solution).items()
        }
    draw_rollouts(solutions[0].game, plays, title, path)


def _draw_curves(title: str, solution: Solution, path: Path) -> None:
    from opaque_ros.solver.figures import draw_curves

    assert solution.hidden_for and solution.shown_by
    advice = solution.advice
    deadline = (
        advice.deadline.move
        if advice.deadline and advice.kind is OptimalPolicies.TRANSPARENT
        else None
    )
    draw_curves(solution.hidden_for, solution.shown_by, deadline, title, path)


def _draw_trade_off(title: str, trade_off: TradeOff | None, path: Path) -> None:
    from opaque_ros.solver.figures import draw_trade_off

    assert trade_off is not None
    draw_trade_off(trade_off, title, path)
