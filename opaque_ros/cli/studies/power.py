"""`opaque study power`: by a formula for a given effect, or by simulating a protocol with fitted
people.
"""

import argparse
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.errors import InputError, choose
from opaque_ros.games import reporting_user_errors
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.resources import find_config
from opaque_ros.io.text import format_columns, wrap_paragraph
from opaque_ros.people.planning.advice import doubts_of_pilot
from opaque_ros.people.population import Population
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import seats_to_balance
from opaque_ros.study.protocol.factors import GAME_FACTORS
from opaque_ros.study.protocol.schema import StudyKind
from opaque_ros.study.session.players import load_population

if TYPE_CHECKING:
    from opaque_ros.study.piloting.power import PowerCurve

_FORMATS = (".png", ".pdf", ".svg", ".csv")
_MEASURES = _POINTS, _SCALED = "reward", "reward_scaled"
_Z_95 = 1.96


def add_arguments(parser: argparse.ArgumentParser, count: Callable[[str], int]) -> None:
    parser.add_argument(
        "protocol",
        nargs="?",
        default="towers",
        help="a shipped one or a file (default: %(default)s)",
    )
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument(
        "--people",
        type=Path,
        metavar="FILE",
        help="simulate these people, as `opaque fit` writes them",
    )
    size.add_argument(
        "--effect", type=float, metavar="D", help="Cohen's d of the participants' differences"
    )
    size.add_argument(
        "--difference", type=float, metavar="POINTS", help="the difference to find, with --sd"
    )
    parser.add_argument(
        "--sd", type=float, help="the standard deviation of the participants' differences"
    )
    parser.add_argument("--power", type=float, default=0.8)
    parser.add_argument("--alpha", type=float, default=0.05)
    parser.add_argument(
        "--participants",
        type=count,
        default=120,
        metavar="N",
        help="the curve's end (default: 120)",
    )
    parser.add_argument(
        "--studies", type=count, default=1000, metavar="N", help="to simulate (default: 1000)"
    )
    parser.add_argument(
        "--measure",
        choices=_MEASURES,
        help="in points, or from 0 to 1 in each game (default: scaled when driving)",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help=f"the curve, as {', '.join(_FORMATS)} (default: NAME-power.png)",
    )
    parser.add_argument(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.people:
        _by_simulation(arguments)
    elif arguments.output or arguments.measure:
        raise InputError("--measure and --output belong to a simulation, which needs --people FILE")
    else:
        _by_formula(arguments)


def _by_formula(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.stats.power import participants_needed

    if arguments.effect is None and not (arguments.sd or 0) > 0:
        raise InputError("--difference needs --sd, above 0")
    effect = arguments.difference / arguments.sd if arguments.effect is None else arguments.effect
    count = participants_needed(effect, arguments.power, arguments.alpha)
    seats = seats_to_balance(load_plan(arguments.protocol).design)
    balanced = seats * math.ceil(count / seats)
    sentence = (
        f"{count} complete participants find an effect of d = {abs(effect):.3g} with power "
        f"{arguments.power:g} (paired t test, two-sided, alpha {arguments.alpha:g}). {balanced} "
        f"balance the schedule of {arguments.protocol}."
    )
    print(
        json.dumps({"participants": count, "balanced": balanced, "effect": effect})
        if arguments.json
        else sentence
    )


def _by_simulation(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.stats.power import check_power_and_alpha
    from opaque_ros.study.piloting.power import MOST_GAMES, Studies

    check_power_and_alpha(arguments.power, arguments.alpha)
    protocol = arguments.protocol
    name = find_config(protocol, "protocol").stem
    output = arguments.output or (None if arguments.json else Path(f"{name}-power.png"))
    kind = output and choose(output.suffix, _FORMATS, "--output format")
    if output and output.resolve() in (arguments.people.resolve(), Path(protocol).resolve()):
        raise InputError(f"{output}: this command reads that file; write to another")
    plan = load_plan(protocol)
    population = load_population(arguments.people, plan)
    measure = arguments.measure or (_SCALED if plan.protocol.kind is StudyKind.DRIVING else _POINTS)
    with reporting_user_errors(population.code):
        studies = Studies(plan, population, arguments.participants, scaled=measure == _SCALED)
        if studies.games * arguments.studies > MOST_GAMES:
            raise InputError(
                f"that is over {MOST_GAMES:,} games to simulate; ask for fewer --studies or "
                "--participants"
            )
        warnings = doubts_of_pilot(
            population, max(plan.game(variant).steps for variant in plan.tables)
        )
        for warning in warnings:
            print(f"opaque: warning: {warning}", file=sys.stderr)
        seeds = [f"{arguments.seed}/{number}" for number in range(arguments.studies)]
        curve = studies.power(
            tqdm(seeds, "Simulating", unit=" studies", leave=False, disable=None), arguments.alpha
        )
    title = (
        f"{name}: power to find each effect on {measure}, with simulated {population.people.name} "
        "people"
    )
    rows = [
        {"participants": size, **{e: own[row] for e, own in curve.power.items()}}
        for row, size in enumerate(curve.sizes)
    ]
    if output and kind == ".csv":
        write_text(output, records_csv(rows))
    elif output:
        from opaque_ros.study.piloting.power_figure import (
            draw_power,
        )  # slow to load, and not needed for --json

        draw_power(curve, title, arguments.power, arguments.alpha, output)
    summary = " ".join(_sentences(curve, population, arguments))
    if arguments.json:
        needed = {effect: curve.needed(effect, arguments.power) for effect in curve.power}
        head = {
            "simulated": True,
            "measure": measure,
            "studies": curve.studies,
            "alpha": arguments.alpha,
        }
        body = {
            "participants": curve.sizes,
            "power": curve.power,
            "needed": needed,
            "means": curve.means,
        }
        print(json_line({**head, **body, "summary": summary, "warnings": warnings}), end="")
    else:
        print(title, _table(curve), _means(curve), wrap_paragraph(summary), sep="\n\n")
    if output:
        announce_written("the curve", output)


def _table(curve: "PowerCurve") -> str:
    rows = [(effect, *(f"{power:.2f}" for power in own)) for effect, own in curve.power.items()]
    return format_columns([("participants", *curve.sizes), *rows])


def _means(curve: "PowerCurve") -> str:
    rows = [
        (name, ", ".join(f"{level} {mean:.4g}" for level, mean in own.items()))
        for name, own in curve.means.items()
    ]
    return f"Mean reward in points:\n{format_columns(rows)}"


def _sentences(
    curve: "PowerCurve", population: Population, arguments: argparse.Namespace
) -> list[str]:
    sentences = []
    for factor in curve.means:
        if factor not in GAME_FACTORS:
            sentences.append(
                f"As {factor} changes only text, which these people do not read, it gives false "
                "alarms."
            )
        elif needed := curve.needed(factor, arguments.power):
            sentences.append(
                f"For {factor}, {needed} complete participants give a power of {arguments.power:g}."
            )
        else:
            sentences.append(
                f"For {factor}, {curve.sizes[-1]} are too few for a power of {arguments.power:g}."
            )
    error = _Z_95 / 2 / math.sqrt(curve.studies)
    sentences.append(
        f"Each power is the share of {curve.studies:,} simulated studies in which the report's test"
        f" has p < {arguments.alpha:g}, and is good to about ±{error:.2f}."
    )
    if population.individuals:
        sentences.append(
            f"Participants differ as {len(population.individuals)} of the pilot's did."
        )
    else:
        sentences.append(
            "The file has no individuals, so all participants are alike, which real ones are not."
        )
    how_far = ": `opaque solve --people` shows how far" if population.resamples else ""
    return [
        *sentences,
        f"The fitted effect is taken as true. A small pilot's may be far off{how_far}.",
        "A model of moves cannot speak for ratings, guesses or response times.",
    ]
