"""`opaque solve`: one game's verdicts, rollouts and policy table."""

import argparse
import random
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros._records import to_plain
from opaque_ros.cli import _game_options as options
from opaque_ros.cli import _reports as reports
from opaque_ros.solver import Rollout, Solution, TooLarge, advise, solve

# Section 4.3 makes its second point from here.
SECOND_EXAMPLE_START = (1.0,)
MOST_STEPS_SHOWN = 10

Plays = Mapping[str, Sequence[Rollout]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_start(parser)
    parser.add_argument("--output", type=Path, metavar="FILE", help="the policy table (default: GAME-opaque.json)")
    parser.add_argument("--figure", type=Path, metavar="FILE", help="draw the rollouts, as .png, .pdf or .svg")


def run(arguments: argparse.Namespace) -> None:
    name, is_example = options.game_name(arguments), arguments.game == "example"
    default = options.default_output(arguments, "transparent" if arguments.transparent else "opaque", ".json")
    output, figure = arguments.output, arguments.figure
    if not arguments.json:
        output = output or default
        figure = figure or (default.with_suffix(".png") if is_example and not arguments.output else None)
    with options.chosen_game(arguments) as game:
        solutions = [solve(game, transparent=arguments.transparent)]
        if is_example and not arguments.start:
            solutions.append(solve(game.replace(start=SECOND_EXAMPLE_START), transparent=arguments.transparent))
        table = _table(solutions[0], required=bool(arguments.output)) if output else None
        if arguments.json:
            report = reports.as_json(_record(name, solutions[0]))
        else:
            report = "\n".join(_account(name, solution) for solution in solutions)
    if figure:
        _draw(f"{reports.titled(name, arguments.transparent)}: {game.human}", solutions, figure)
    if table:
        write_text(output, table)
    print(report, end="")
    if table:
        reports.announce("the policy table", output)
    if figure:
        reports.announce("the figure", figure)


def _table(solution: Solution, required: bool) -> str | None:
    try:
        return solution.table.to_json()
    except TooLarge as error:
        if required:
            raise
        print(f"opaque: note: no table is written, as {error}", file=sys.stderr)
        return None


def _price(solution: Solution) -> float | None:
    try:
        return solution.price_of_transparency
    except TooLarge:
        return None


def _plays(solution: Solution) -> Plays:
    """Each type with the rational human, then with one who exposes the robot or, if none can, a random one."""
    game, verdicts = solution.game, solution.verdicts
    plays: dict[str, Sequence[Rollout]] = {"rational human": [solution.rollout(name) for name in game.types]}
    if verdicts.fully_opaque:
        moves = random.Random(0).choices(game.human_actions, k=game.steps)
        plays["random human"] = [solution.rollout(name, moves) for name in game.types]
    elif verdicts.rationally_opaque:
        plays["human who exposes it"] = solution.exposure
    return plays


def _record(name: str, solution: Solution) -> reports.Row:
    game, price = solution.game, _price(solution)
    return {
        **to_plain(solution.verdicts),
        "price_of_transparency": price,
        "summary": advise(solution.verdicts, price, transparent=solution.transparent),
        **reports.setting(name, game.human, game.steps),
        "transparent": solution.transparent,
        "types": game.types,
        "prior": game.prior,
        "start": game.start,
        "rollouts": to_plain([solution.rollout(robot_type) for robot_type in game.types]),
        "exposure": to_plain(solution.exposure),
    }


def _account(name: str, solution: Solution) -> str:
    game, price = solution.game, _price(solution)
    facts = {**to_plain(solution.verdicts), "price_of_transparency": "too large to solve" if price is None else price}
    blocks = [
        reports.headline(name, game, solution.transparent),
        reports.as_columns([("steps", game.steps), *((key.replace("_", " "), fact) for key, fact in facts.items())]),
    ]
    for heading, rollouts in _plays(solution).items():
        rows = [row for rollout in rollouts for row in _rows(solution, rollout)]
        blocks.append(f"With a {heading}:\n{reports.as_columns(rows)}")
    blocks.append(reports.paragraph(advise(solution.verdicts, price, transparent=solution.transparent)))
    return "\n\n".join(blocks) + "\n"


def _rows(solution: Solution, rollout: Rollout) -> list[list[object]]:
    """A rollout as a column for each step, and one for the end."""
    game, top = solution.game, solution.game.ranking[-1]
    series: dict[str, list[object]] = {
        "state": [reports.point(each.state) for each in rollout.situations] if game.start is not None else [],
        f"belief in {game.types[top]}": [f"{situation.belief[top]:.4g}" for situation in rollout.situations],
        "human": [*rollout.human_actions, ""],
        "robot": [*rollout.robot_actions, ""],
    }
    if game.steps > MOST_STEPS_SHOWN:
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
        heading = f"{verdict.capitalize()} opaque" + ("" if start is None else f" from {reports.point(start)}")
        plays |= {f"{heading}\n{human}": rollouts for human, rollouts in _plays(solution).items()}
    draw_rollouts(solutions[0].game, plays, title, path)
