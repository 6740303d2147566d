"""`opaque study`: from a new protocol to its exported data."""

import argparse
import json
import math
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from opaque_ros._files import locate, read_text, write_text
from opaque_ros._records import from_plain
from opaque_ros.cli import _bench_study
from opaque_ros.cli._reports import announce, as_columns
from opaque_ros.cli.analyze import analyse_file
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.study.analysis.export import export
from opaque_ros.study.conduct.rehearsal import Temperament, rehearse
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import load_plan
from opaque_ros.study.design.steps import Form, Play, Purpose
from opaque_ros.study.storage._withdrawal import withdraw
from opaque_ros.study.storage.roster import read_roster, status_of
from opaque_ros.study.storage.store import EventLog

_MAX_SEATS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, act: object, subject: str = "") -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(act=act)
        if subject == "protocol":
            added.add_argument(
                "protocol", nargs="?", default="towers", help="towers, driving, horizons, trust or a file"
            )
        elif subject:
            added.add_argument("store", type=Path, metavar="STORE")
        return added

    new = action("new", "copy a shipped protocol, to edit", _new, "protocol")
    new.add_argument("--output", type=Path, required=True, metavar="FILE")
    schedule = action("schedule", "check a protocol and print its conditions, which unblinds", _schedule, "protocol")
    schedule.add_argument("--seats", type=_count, default=12)

    rehearsal = action("rehearse", "run simulated participants through to the report", _rehearse, "protocol")
    rehearsal.add_argument("--participants", type=_count, default=12)
    rehearsal.add_argument("--people", default="rational,noisy,forgetful", help="taken in turn (default: %(default)s)")
    rehearsal.add_argument("--seed", type=int, default=0)
    rehearsal.add_argument("--store", type=Path, metavar="FILE", help="keep the simulated data in this new store")
    rehearsal.add_argument("--output", type=Path, metavar="FILE", help="default: simulated-report.html")
    rehearsal.add_argument("--json", action="store_true", help="print the numbers; write a report only with --output")

    power = action("power", "say how many participants an effect needs", _power)
    size = power.add_mutually_exclusive_group(required=True)
    size.add_argument("--effect", type=float, metavar="D", help="Cohen's d of the participants' differences")
    size.add_argument("--difference", type=float, metavar="POINTS", help="the difference to find, with --sd")
    power.add_argument("--sd", type=float, help="the standard deviation of the participants' differences")
    power.add_argument("--power", type=float, default=0.8)
    power.add_argument("--alpha", type=float, default=0.05)
    power.add_argument("--json", action="store_true")

    _bench_study.add_arguments(
        action("run", "run a tower study with no ROS installation", _bench_study.run, "protocol")
    )
    exporting = action("export", "write tidy CSV files and a codebook", _export, "store")
    exporting.add_argument("--output", type=Path, required=True, metavar="DIR")
    withdrawal = action("withdraw", "erase one participant's data for good", _withdraw, "store")
    withdrawal.add_argument("participant", metavar="ID")
    withdrawal.add_argument("--yes", action="store_true", help="do not ask first, even at a terminal")


def run(arguments: argparse.Namespace) -> None:
    arguments.act(arguments)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_SEATS:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_MAX_SEATS:,}, not {text!r}")
    return int(text)


def _new(arguments: argparse.Namespace) -> None:
    source, output = locate(arguments.protocol, "protocol"), arguments.output
    games = {task.game for task in load_plan(arguments.protocol).protocol.tasks.values() if Path(task.game).suffix}
    copies = {output: source} | {output.parent / game: source.parent / game for game in games}
    for target in copies:
        if target.exists():
            raise InputError(f"{target} exists already; choose another --output")
    for target, original in copies.items():
        write_text(target, read_text(original, 10**6))
        announce("a copy", target)


def _schedule(arguments: argparse.Namespace) -> None:
    plan, rows = load_plan(arguments.protocol), []
    for seat in range(arguments.seats):
        for step in agenda(plan, seat):
            if isinstance(step, Play) and step.number:
                rows.append((f"seat {seat}", str(step.number), step.task, step.algorithm, step.robot_type))
            elif isinstance(step, Form) and step.purpose is Purpose.EXPOSURE:
                rows.append((f"seat {seat}", step.title, step.exposure, step.policy, "policy"))
    print(as_columns(rows))


def _rehearse(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    people = from_plain(tuple[Temperament, ...], arguments.people.split(","), "--people")
    if arguments.store and arguments.store.exists():
        raise InputError(f"{arguments.store} exists already; a rehearsal needs a new store")
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch) / "simulated.sqlite"
        with closing(EventLog(store, durable=False)) as log:
            rehearse(log, plan, arguments.participants, people, arguments.seed)
        default = None if arguments.json else Path("simulated-report.html")
        analyse_file(store, arguments.output or default, arguments.json)


def _power(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.power import participants_needed

    if arguments.effect is None and not (arguments.sd or 0) > 0:
        raise InputError("--difference needs --sd, above 0")
    effect = arguments.difference / arguments.sd if arguments.effect is None else arguments.effect
    count = participants_needed(effect, arguments.power, arguments.alpha)
    balanced = 4 * math.ceil(count / 4)
    sentence = (
        f"{count} complete participants find an effect of d = {abs(effect):.3g} with power {arguments.power:g} "
        f"(paired t test, two-sided, alpha {arguments.alpha:g}). With two robot types, {balanced} balance the schedule."
    )
    print(json.dumps({"participants": count, "balanced": balanced, "effect": effect}) if arguments.json else sentence)


def _export(arguments: argparse.Namespace) -> None:
    roster = read_roster(arguments.store)
    if not roster.participants:
        raise InputError(f"{arguments.store}: nobody has enrolled yet")
    for path in export(roster, arguments.output):
        print(path)


def _withdraw(arguments: argparse.Namespace) -> None:
    if sys.stdin and sys.stdin.isatty() and not arguments.yes:
        _ask_before_erasing(arguments.store, arguments.participant)
    with closing(EventLog(arguments.store, create=False)) as log:
        count = withdraw(log, arguments.participant)
    print(f"Erased {count} events. Delete any earlier exports, reports and backups too; they still hold this data.")


def _ask_before_erasing(store: Path, name: str) -> None:
    roster = read_roster(store)
    if name not in roster.participants:
        raise InputError(f"{store}: there is no participant {name!r}")
    participant, pay = roster.participants[name], roster.plan.protocol.pay
    losses = [
        ("status", status_of(roster, participant, time.time()).value),
        ("games", str(len(list(participant.plays())))),
        ("answers", str(sum(len(done.answers) for done in participant.done))),
        ("notes", str(len(participant.notes))),
        ("pay earned", f"{sum(participant.payment(pay)):.2f} {pay.currency}"),
    ]
    print(f"This erases all that {store} holds of {name}, for good:\n{as_columns(losses)}", file=sys.stderr)
    print("Earlier exports, reports and backups will still hold it. Erase? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
        raise OpaqueError("nothing was erased")
