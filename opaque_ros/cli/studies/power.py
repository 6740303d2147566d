"""`opaque study power`: by formula for a given effect, or by simulation with fitted people.

Every `opaque study` command imports this module, so SciPy and Matplotlib are imported only on use.
"""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError, choose
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.resources import find_config
from opaque_ros.people.planning.advice import pilot_warnings
from opaque_ros.people.population import Population
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import seats_to_balance
from opaque_ros.study.protocol.factors import GAME_FACTORS
from opaque_ros.study.session.players import load_population
from opaque_ros.text import format_columns, wrap_paragraph

if TYPE_CHECKING:
    from opaque_ros.study.piloting.power import PowerCurve

_FORMATS = (".png", ".pdf", ".svg", ".csv")
_POINTS, _SCALED = "reward", "reward_scaled"
_Z_95 = 1.96


def add_arguments(parser: argparse.ArgumentParser, count: Callable[[str], int]) -> None:
    """Add the options. `count` parses a positive whole number."""
    add = parser.add_argument
    add("protocol", nargs="?", default="towers", help="a shipped one or a file (default: towers)")

    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--people", type=Path, metavar="FILE", help="simulate these people, from `opaque fit`")
    add("--effect", type=float, metavar="D", help="Cohen's d of the participants' differences")
    add("--difference", type=float, metavar="POINTS", help="the difference to find, with --sd")

    add = parser.add_argument
    add("--sd", type=float, help="the standard deviation of the participants' differences")
    add("--power", type=float, default=0.8, help="the power to reach (default: %(default)s)")
    add("--alpha", type=float, default=0.05, help="the significance level (default: %(default)s)")
    add(
        "--participants",
        type=count,
        default=120,
        metavar="N",
        help="the largest sample to simulate (default: %(default)s)",
    )
    add("--studies", type=count, default=1000, metavar="N", help="to simulate (default: 1000)")
    add(
        "--measure",
        choices=(_POINTS, _SCALED),
        help="in points, or from 0 to 1 in each game (default: scaled in a driving study)",
    )
    add("--seed", type=int, default=0, help="seeds the simulation (default: %(default)s)")
    add(
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the curve, as {', '.join(_FORMATS)} (default: NAME-power.png)",
    )
    add(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.people:
        _run_simulation(arguments)
    elif arguments.output or arguments.measure:
        raise InputError("--measure and --output belong to a simulation, which needs --people FILE")
    else:
        _run_formula(arguments)


def _run_formula(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.stats.power import participants_needed

    effect = arguments.effect
    if effect is None:
        if not (arguments.sd or 0) > 0:
            raise InputError("--difference needs --sd, above 0")
        effect = arguments.difference / arguments.sd
    needed = participants_needed(effect, arguments.power, arguments.alpha)
    schedule_size = seats_to_balance(load_plan(arguments.protocol).design)
    balanced = schedule_size * math.ceil(needed / schedule_size)
    if arguments.json:
        print(json_line({"participants": needed, "balanced": balanced, "effect": effect}), end="")
    else:
        print(
            f"{needed} complete participants find an effect of d = {abs(effect):.3g} with power "
            f"{arguments.power:g} (paired t test, two-sided, alpha {arguments.alpha:g}). "
            f"{balanced} balance the schedule of {arguments.protocol}."
        )


def _run_simulation(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.stats.power import check_power_and_alpha
    from opaque_ros.study.piloting.power import MAX_GAMES, StudySimulator

    check_power_and_alpha(arguments.power, arguments.alpha)
    name = find_config(arguments.protocol, "protocol").stem
    output = _checked_output(arguments, name)
    plan = load_plan(arguments.protocol)
    population = load_population(arguments.people, plan)
    measure = arguments.measure or (
        _SCALED if plan.design.layout.key("reward_scaled") == "reward" else _POINTS
    )
    with reporting_user_errors(population.code):
        simulator = StudySimulator(
            plan, population, arguments.participants, scaled=measure == _SCALED
        )
        if simulator.games_per_study * arguments.studies > MAX_GAMES:
            raise InputError(
                f"that is over {MAX_GAMES:,} games to simulate; "
                "ask for fewer --studies or --participants"
            )
        longest = max(plan.game(variant).steps for variant in plan.tables)
        warnings = print_warnings(*pilot_warnings(population, longest))
        seeds = [f"{arguments.seed}/{number}" for number in range(arguments.studies)]
        progress = tqdm(seeds, "Simulating", unit=" studies", leave=False, disable=None)
        curve = simulator.power(progress, arguments.alpha)

    people = population.people.name
    title = f"{name}: power to find each effect on {measure}, with simulated {people} people"
    if output:
        _write_curve(curve, title, arguments, output)
    summary = _summarise(curve, population, arguments)
    if arguments.json:
        record = _curve_record(curve, measure, arguments)
        print(json_line({**record, "summary": summary, "warnings": warnings}), end="")
    else:
        print(title, _power_table(curve), _means_table(curve), wrap_paragraph(summary), sep="\n\n")
    if output:
        announce_written("the curve", output)


def _checked_output(arguments: argparse.Namespace, protocol_name: str) -> Path | None:
    if not arguments.output and arguments.json:
        return None
    output: Path = arguments.output or Path(f"{protocol_name}-power.png")
    choose(output.suffix, _FORMATS, "--output format")
    if output.resolve() in (arguments.people.resolve(), Path(arguments.protocol).resolve()):
        raise InputError(f"{output}: this command reads that file; write to another")
    return output


def _write_curve(
    curve: "PowerCurve", title: str, arguments: argparse.Namespace, path: Path
) -> None:
    if path.suffix.lower() == ".csv":
        rows = []
        for row, size in enumerate(curve.sizes):
            by_effect = {effect: power[row] for effect, power in curve.power.items()}
            rows.append({"participants": size, **by_effect})
        write_text(path, records_csv(rows))
    else:
        from opaque_ros.study.piloting.power import draw_power

        draw_power(curve, title, arguments.power, arguments.alpha, path)


def _curve_record(curve: "PowerCurve", measure: str, arguments: argparse.Namespace) -> Record:
    needed = {effect: curve.participants_needed(effect, arguments.power) for effect in curve.power}
    return {
        "simulated": True,
        "measure": measure,
        "studies": curve.studies,
        "alpha": arguments.alpha,
        "participants": curve.sizes,
        "power": curve.power,
        "needed": needed,
        "means": curve.means,
    }


def _power_table(curve: "PowerCurve") -> str:
    rows: list[tuple[object, ...]] = [("participants", *curve.sizes)]
    for effect, by_size in curve.power.items():
        rows.append((effect, *(f"{power:.2f}" for power in by_size)))
    return format_columns(rows)


def _means_table(curve: "PowerCurve") -> str:
    rows = []
    for factor, by_level in curve.means.items():
        rows.append((factor, ", ".join(f"{level} {mean:.4g}" for level, mean in by_level.items())))
    return f"Mean reward in points:\n{format_columns(rows)}"


def _summarise(curve: "PowerCurve", population: Population, arguments: argparse.Namespace) -> str:
    sentences = [_describe_factor(curve, factor, arguments.power) for factor in curve.means]
    margin = _Z_95 / 2 / math.sqrt(curve.studies)  # A proportion's is widest at one half.
    sentences.append(
        f"Each power is the share of {curve.studies:,} simulated studies in which the report's "
        f"test has p < {arguments.alpha:g}, and is good to about ±{margin:.2f}."
    )
    if population.individuals:
        sentences.append(
            f"Participants differ as {len(population.individuals)} of the pilot's did."
        )
    else:
        sentences.append(
            "The file has no individuals, so all participants are alike, which real ones are not."
        )
    hint = ": `opaque solve --people` shows how far" if population.resamples else ""
    sentences.append(f"The fitted effect is taken as true. A small pilot's may be far off{hint}.")
    sentences.append("A model of moves cannot speak for ratings, guesses or response times.")
    return " ".join(sentences)


def _describe_factor(curve: "PowerCurve", factor: str, power: float) -> str:
    if factor not in GAME_FACTORS:
        return (
            f"As {factor} changes only text, which these people do not read, it gives false alarms."
        )
    needed = curve.participants_needed(factor, power)
    if needed is None:
        return f"For {factor}, {curve.sizes[-1]} are too few for a power of {power:g}."
    return f"For {factor}, {needed} complete participants give a power of {power:g}."
