"""`opaque study power`: by formula for a given effect, or by simulation with fitted people.

Every `opaque study` command imports this module, so SciPy and Matplotlib are imported only on use.
"""

import argparse
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError, choose
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.resources import find_config
from opaque_ros.people.planning.advice import pilot_warnings
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.schedule import seats_to_balance
from opaque_ros.study.protocol.factors import POLICY
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis
from opaque_ros.study.session.rehearsal import load_population
from opaque_ros.text import format_columns, wrap_paragraph

_FORMATS = (".png", ".pdf", ".svg", ".csv")
_MEASURES = ("reward", "reward_scaled")
_MAX_EFFECT_SIZE = 10
_SIGNS = {
    Expectation.GREATER: 1,
    Expectation.LESS: -1,
    Expectation.DIFFERENT: 1,
    Expectation.EQUIVALENT: 0,
}
"""Of the true effect for which each kind of hypothesis is sized."""


def add_arguments(parser: argparse.ArgumentParser, count: Callable[[str], int]) -> None:
    """Add the options. `count` parses a positive whole number."""
    add = parser.add_argument
    add("protocol", nargs="?", default="towers", help="a shipped one or a file (default: towers)")

    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--people", type=Path, metavar="FILE", help="simulate these people, from `opaque fit`")
    add("--effect", type=float, metavar="D", help="Cohen's d: the difference, in units of --sd")
    add("--difference", type=float, metavar="POINTS", help="the difference to find, with --sd")

    add = parser.add_argument
    add("--sd", type=float, help="of participants' differences or, between groups, of their scores")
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
        choices=_MEASURES,
        help="the ANOVA's: in points, or from 0 to 1 in each game (default: the hypotheses')",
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
    from opaque_ros.study.piloting.sample_size import check_power_and_alpha

    check_power_and_alpha(arguments.power, arguments.alpha)
    if arguments.people:
        _run_simulation(arguments)
    elif arguments.output or arguments.measure:
        raise InputError("--measure and --output belong to a simulation, which needs --people FILE")
    else:
        _run_formula(arguments)


def _run_formula(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.piloting.sample_size import MAX_PARTICIPANTS, PlannedTest

    effect, design = _stated_effect(arguments), load_plan(arguments.protocol).design
    power, alpha = arguments.power, arguments.alpha
    schedule_size = seats_to_balance(design)

    def sized(hypothesis: Hypothesis, level: float, true_effect: float) -> Record:
        sd = arguments.sd or 1.0
        test = PlannedTest.of(hypothesis, design, level, sd)
        needed = test.participants_needed(true_effect * sd, power)
        balanced = needed and schedule_size * math.ceil(needed / schedule_size)
        return {"participants": needed, "balanced": balanced, "groups": test.groups, "alpha": level}

    plain = sized(_main_comparison(design), alpha, effect)
    if not plain["participants"]:
        raise InputError(
            f"an effect of {effect:g} needs more than {MAX_PARTICIPANTS:,} participants"
        )
    test = "paired t test" if plain["groups"] == 1 else f"t test between {plain['groups']} groups"
    paragraphs = [
        f"{plain['participants']} complete participants find an effect of d = {abs(effect):.3g} "
        f"with power {power:g} ({test}, two-sided, alpha {alpha:g}). "
        f"{plain['balanced']} balance the schedule of {arguments.protocol}."
    ]

    hypotheses: dict[str, Record] = {}
    for name, hypothesis in design.hypotheses.items():
        if hypothesis.is_omnibus:
            hypotheses[name] = {"participants": None, "reason": "one d cannot size an F test"}
        elif hypothesis.margin and not arguments.sd:
            hypotheses[name] = {"participants": None, "reason": "give --sd for its margin"}
        else:
            true_effect = _SIGNS[hypothesis.expect] * abs(effect)
            hypotheses[name] = sized(hypothesis, alpha / len(design.hypotheses), true_effect)
    if hypotheses:
        paragraphs += [_hypotheses_note(len(hypotheses), alpha), _formula_table(design, hypotheses)]
    if arguments.json:
        print(json_line({**plain, "effect": effect, "hypotheses": hypotheses}), end="")
    else:
        print(*paragraphs, sep="\n\n")


def _stated_effect(arguments: argparse.Namespace) -> float:
    """Return Cohen's d."""
    if arguments.sd is not None and not 0 < arguments.sd < math.inf:
        raise InputError(f"--sd must be above 0, found {arguments.sd:g}")
    if arguments.effect is None and arguments.sd is None:
        raise InputError("--difference needs --sd, above 0")
    effect = arguments.difference / arguments.sd if arguments.effect is None else arguments.effect
    if not 0 < abs(effect) <= _MAX_EFFECT_SIZE:
        raise InputError(
            f"the effect size must be above 0 and at most {_MAX_EFFECT_SIZE}, found {abs(effect):g}"
        )
    return float(effect)


def _main_comparison(design: Design) -> Hypothesis:
    """Return a two-sided test of the first hypothesis or, with none, of two policies or levels."""
    for hypothesis in design.hypotheses.values():
        if not hypothesis.is_omnibus:
            return replace(hypothesis, expect=Expectation.DIFFERENT, margin=None)
    factors = [POLICY] if POLICY in design.factors else [*design.between, *design.within]
    compare = {name: design.levels(name)[:2] for name in factors[:1]}
    return Hypothesis("", Expectation.DIFFERENT, compare, against=None if compare else 0.0)


def _hypotheses_note(count: int, alpha: float) -> str:
    text = "Each hypothesis is sized for that effect or, if it expects equivalence, for none."
    if count > 1:
        text += f" Holm's correction for {count} can lower its alpha to {alpha / count:.3g}."
    return wrap_paragraph(text)


def _formula_table(design: Design, hypotheses: Mapping[str, Record]) -> str:
    rows: list[tuple[object, ...]] = [
        ("hypothesis", "expects", "groups", "participants", "balanced")
    ]
    for name, sized in hypotheses.items():
        needed = sized["participants"] or sized.get("reason", "too many")
        expect = design.hypotheses[name].expect.value
        rows.append((name, expect, sized.get("groups", ""), needed, sized.get("balanced") or ""))
    return format_columns(rows)


def _run_simulation(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.piloting import power_report
    from opaque_ros.study.piloting.power import StudySimulator

    name = find_config(arguments.protocol, "protocol").stem
    output = _checked_output(arguments, name)
    plan = load_plan(arguments.protocol)
    population = load_population(arguments.people, plan)
    tested = (hypothesis.measure for hypothesis in plan.design.hypotheses.values())
    measure = arguments.measure or next((name for name in tested if name in _MEASURES), "reward")
    with reporting_user_errors(population.code):
        simulator = StudySimulator(plan, population, arguments.participants, measure)
        simulator.check_size(arguments.studies)
        longest = max(plan.game(variant).steps for variant in plan.tables)
        warnings = print_warnings(*pilot_warnings(population, longest))
        seeds = [f"{arguments.seed}/{number}" for number in range(arguments.studies)]
        progress = tqdm(seeds, "Simulating", unit=" studies", leave=False, disable=None)
        analysis = simulator.run(progress, arguments.alpha, arguments.power)

    title = f"{name}: power on {measure}, with simulated {population.people.name} people"
    if output and output.suffix.lower() == ".csv":
        curves = power_report.named_curves(analysis)
        rows = [
            {"participants": size, **{name: curve.power[row] for name, curve in curves.items()}}
            for row, size in enumerate(analysis.sizes)
        ]
        write_text(output, records_csv(rows))
    elif output:
        power_report.draw_power(analysis, title, arguments.power, arguments.alpha, output)
    summary = power_report.summarise(
        analysis, plan.design, population, arguments.power, arguments.alpha
    )
    if arguments.json:
        record = {"simulated": True, "measure": measure, "alpha": arguments.alpha}
        record |= power_report.power_record(analysis)
        print(json_line({**record, "summary": " ".join(summary), "warnings": warnings}), end="")
    else:
        tables = power_report.power_tables(analysis)
        print(title, *tables, *map(wrap_paragraph, summary), sep="\n\n")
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
