"""`opaque study`: from a new protocol to its exported data."""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from opaque_ros.cli.studies import bench, power, prepare
from opaque_ros.cli.studies import data as stored
from opaque_ros.cli.studies.analyze import analyze_and_print
from opaque_ros.cli.studies.online import _shipped_protocols
from opaque_ros.errors import InputError
from opaque_ros.games import reporting_user_errors
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.session.players import player_kinds
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.store.event_log import EventLog

_MAX_SEATS = 10_000
_KNOW_THE_POLICY = (
    "know the policy, as no real participant does, so they can show an effect that people cannot"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, act: object, subject: str = "") -> argparse.ArgumentParser:
        added = actions.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        added.set_defaults(act=act)
        if subject == "protocol":
            added.add_argument(
                "protocol", nargs="?", default="towers", help=f"{_shipped_protocols()} or a file"
            )
        elif subject:
            added.add_argument("store", type=Path, metavar="STORE")
        return added

    new = action("new", "copy a shipped protocol, to edit", prepare.new, "protocol")
    new.add_argument("--output", type=Path, required=True, metavar="FILE")
    schedule = action(
        "schedule",
        "print each seat's conditions, and their balance",
        prepare.schedule,
        "protocol",
    )
    schedule.add_argument(
        "--seats", type=_count, default=12, help="default: %(default)s; reading them unblinds you"
    )
    preview = action(
        "preview", "show every page in a browser, and store nothing", prepare.preview, "protocol"
    )
    preview.add_argument("--port", type=int, default=0, help="default: a free one")

    rehearsal = action(
        "rehearse", "run simulated participants through to the report", _rehearse, "protocol"
    )
    rehearsal.add_argument("--participants", type=_count, default=12)
    rehearsal.add_argument(
        "--people",
        default="copier",
        metavar="FILE|KINDS",
        help=(
            "a file from `opaque fit`, or kinds taken in turn: copier, believer and uniform see "
            "only what a participant sees, and rational, noisy and forgetful know the policy "
            "(default: %(default)s)"
        ),
    )
    rehearsal.add_argument("--seed", type=int, default=0)
    rehearsal.add_argument(
        "--store", type=Path, metavar="FILE", help="keep the simulated data in this new store"
    )
    rehearsal.add_argument(
        "--output", type=Path, metavar="FILE", help="default: simulated-report.html"
    )
    rehearsal.add_argument(
        "--json", action="store_true", help="print the numbers; write a report only with --output"
    )

    power.add_arguments(
        action("power", "say how many participants an effect needs", power.run), _count
    )
    bench.add_arguments(
        action("run", "run a tower study with no ROS installation", bench.run, "protocol")
    )
    stored.add_export_arguments(
        action("export", "write tidy CSV files and a codebook", stored.export, "store")
    )
    stored.add_pay_arguments(
        action("pay", "list who is owed what, each amount once", stored.pay, "store")
    )
    stored.add_withdraw_arguments(
        action("withdraw", "erase one participant's data for good", stored.withdraw, "store")
    )
    action(
        "recover", "accept a copy of a store that lacks its newest events", stored.recover, "store"
    )


def run(arguments: argparse.Namespace) -> None:
    arguments.act(arguments)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_SEATS:
        raise argparse.ArgumentTypeError(
            f"must be a whole number from 1 to {_MAX_SEATS:,}, not {text!r}"
        )
    return int(text)


def _rehearse(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    people, code = player_kinds(arguments.people, plan)
    if arguments.store and arguments.store.exists():
        raise InputError(f"{arguments.store} exists already; a rehearsal needs a new store")
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch) / "simulated.sqlite"
        with closing(EventLog(store, durable=False)) as log, reporting_user_errors(code):
            rehearse(log, plan, arguments.participants, people, arguments.seed)
        if knowing := [kind.name for kind in people if kind.knows_policy]:
            print(
                f"opaque: warning: {', '.join(knowing)} people {_KNOW_THE_POLICY}", file=sys.stderr
            )
        default = None if arguments.json else Path("simulated-report.html")
        analyze_and_print(store, arguments.output or default, arguments.json)
