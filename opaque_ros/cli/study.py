"""`opaque study`: from a new protocol to its exported data."""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from opaque_ros.cli import _bench_study, _designing, _power
from opaque_ros.cli._reports import as_columns
from opaque_ros.cli.analyze import analyse_file
from opaque_ros.cli.online import _shipped_protocols
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.games import running_code_of
from opaque_ros.study.conduct._players import Temperament, simulated_people
from opaque_ros.study.conduct.rehearsal import rehearse
from opaque_ros.study.design.plan import load_plan
from opaque_ros.study.storage._uncollected import uncollected
from opaque_ros.study.storage._withdrawal import withdraw
from opaque_ros.study.storage.participant import Participant
from opaque_ros.study.storage.roster import Roster, read_roster, status_of
from opaque_ros.study.storage.store import EventLog

_MAX_SEATS = 10_000
_KNOW_THE_POLICY = "know the policy, as no real participant does, so they can show an effect that people cannot"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, act: object, subject: str = "") -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(act=act)
        if subject == "protocol":
            added.add_argument("protocol", nargs="?", default="towers", help=f"{_shipped_protocols()} or a file")
        elif subject:
            added.add_argument("store", type=Path, metavar="STORE")
        return added

    new = action("new", "copy a shipped protocol, to edit", _designing.new, "protocol")
    new.add_argument("--output", type=Path, required=True, metavar="FILE")
    schedule = action("schedule", "print each seat's conditions, and their balance", _designing.schedule, "protocol")
    schedule.add_argument("--seats", type=_count, default=12, help="default: %(default)s; reading them unblinds you")
    preview = action("preview", "show every page in a browser, and store nothing", _designing.preview, "protocol")
    preview.add_argument("--port", type=int, default=0, help="default: a free one")

    rehearsal = action("rehearse", "run simulated participants through to the report", _rehearse, "protocol")
    rehearsal.add_argument("--participants", type=_count, default=12)
    rehearsal.add_argument(
        "--people",
        default="copier",
        metavar="FILE|KINDS",
        help="a file from `opaque fit`, or kinds taken in turn: copier, believer and uniform see only what a "
        "participant sees, and rational, noisy and forgetful know the policy (default: %(default)s)",
    )
    rehearsal.add_argument("--seed", type=int, default=0)
    rehearsal.add_argument("--store", type=Path, metavar="FILE", help="keep the simulated data in this new store")
    rehearsal.add_argument("--output", type=Path, metavar="FILE", help="default: simulated-report.html")
    rehearsal.add_argument("--json", action="store_true", help="print the numbers; write a report only with --output")

    _power.add_arguments(action("power", "say how many participants an effect needs", _power.run), _count)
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


def _rehearse(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    people, code = simulated_people(arguments.people, plan)
    if arguments.store and arguments.store.exists():
        raise InputError(f"{arguments.store} exists already; a rehearsal needs a new store")
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch) / "simulated.sqlite"
        with closing(EventLog(store, durable=False)) as log, running_code_of(code):
            rehearse(log, plan, arguments.participants, people, arguments.seed)
        if knowing := [each.value for each in people if isinstance(each, Temperament)]:
            print(f"opaque: warning: {', '.join(knowing)} people {_KNOW_THE_POLICY}", file=sys.stderr)
        default = None if arguments.json else Path("simulated-report.html")
        analyse_file(store, arguments.output or default, arguments.json)


@uncollected()
def _export(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.export import export

    roster = read_roster(arguments.store)
    if not roster.participants:
        raise InputError(f"{arguments.store}: nobody has enrolled yet")
    for path in export(roster, arguments.output):
        print(path)


def _withdraw(arguments: argparse.Namespace) -> None:
    roster = read_roster(arguments.store)
    # An old store may hold ids that differ only in case, so the exact one comes first.
    participant = roster.participants.get(arguments.participant) or roster.find(arguments.participant)
    if participant is None:
        raise InputError(f"{arguments.store}: there is no participant {arguments.participant!r}")
    if sys.stdin and sys.stdin.isatty() and not arguments.yes:
        _ask_before_erasing(arguments.store, roster, participant)
    with closing(EventLog(arguments.store, create=False)) as log:
        count = withdraw(log, participant.id)
    print(f"Erased {count} events. Delete any earlier exports, reports and backups too; they still hold this data.")


def _ask_before_erasing(store: Path, roster: Roster, participant: Participant) -> None:
    name, pay = participant.id, roster.plan.protocol.pay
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
