"""`opaque study new`, `schedule`, `preview`, `rehearse` and `preregister`: before anyone enrols."""

import argparse
import functools
import math
import signal
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from opaque_ros.cli.printing import announce_written, print_warnings
from opaque_ros.cli.studies.analyze import analyze_and_print
from opaque_ros.errors import InputError
from opaque_ros.games.user_code import reporting_user_errors, split_python_name
from opaque_ros.io.files import atomic_write, read_bytes, write_text
from opaque_ros.io.resources import find_config, shipped_path
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import (
    PositionCounts,
    balance_of,
    is_randomised,
    seats_to_balance,
)
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.protocol.factors import Purpose
from opaque_ros.study.session import rehearsal
from opaque_ros.study.session.rehearsal import player_kinds
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.text import format_columns, wrap_paragraph

_MAX_COPIED_BYTES = 200_000_000
_MAX_PARTICIPANTS = 10_000


def add_protocol_argument(parser: argparse.ArgumentParser, default: str = "towers") -> None:
    names = sorted(path.stem for path in shipped_path("config", "protocols").glob("*.yaml"))
    choices = f"{', '.join(names)} or a file (default: %(default)s)"
    parser.add_argument("protocol", nargs="?", default=default, help=choices)


def participant_count(text: str) -> int:
    """An argparse type for a number of participants or seats."""
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_PARTICIPANTS:
        raise argparse.ArgumentTypeError(
            f"must be a whole number from 1 to {_MAX_PARTICIPANTS:,}, not {text!r}"
        )
    return int(text)


def add_new_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="FILE")


def new(arguments: argparse.Namespace) -> None:
    """Copy a protocol, with every file that it names from its folder."""
    source, output = find_config(arguments.protocol, "protocol"), arguments.output
    copies = {output: read_bytes(source, _MAX_COPIED_BYTES)}
    for file in _files_beside_protocol(load_plan(arguments.protocol)):
        target, content = output.parent / file, read_bytes(source.parent / file, _MAX_COPIED_BYTES)
        # An earlier copy may have left the same file there.
        if not (target.exists() and read_bytes(target, _MAX_COPIED_BYTES) == content):
            copies[target] = content
    for target in copies:
        if target.exists() and not arguments.force:
            raise InputError(
                f"{target} exists already; choose another --output, or add --force to replace it"
            )
    for target, content in copies.items():
        with atomic_write(target) as draft:
            draft.write_bytes(content)
        announce_written("a copy", target)


def _files_beside_protocol(plan: Plan) -> list[Path]:
    protocol = plan.protocol
    names: list[str | Path] = []
    for task in protocol.tasks.values():
        python_source = split_python_name(task.game)
        names += [python_source[0] if python_source else task.game, *task.tables.values()]
    for policy in protocol.policies.values():
        names += policy.tables
    paths = [Path(name).expanduser() for name in (*names, *protocol.briefings, *plan.pictures)]
    return [path for path in paths if path.suffix and not path.is_absolute()]


def add_schedule_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument(
        "--seats",
        type=participant_count,
        default=12,
        help="default: %(default)s; reading them unblinds you",
    )


def schedule(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    rows = [row for seat in range(arguments.seats) for row in _schedule_rows(plan, seat)]
    print(format_columns(rows), end="\n\n")
    for table in _balance_tables(plan.design, arguments.seats):
        print(table, end="\n\n")
    print(wrap_paragraph(_balance_summary(plan.design, arguments.seats)))


def _schedule_rows(plan: Plan, seat: int) -> Iterator[tuple[str, ...]]:
    for step in agenda(plan, seat):
        if isinstance(step, Play) and not step.is_practice:
            yield f"seat {seat}", str(step.number), step.task, *step.condition_labels
        elif isinstance(step, Form) and step.purpose is Purpose.EXPOSURE:
            yield f"seat {seat}", step.title, step.exposure, step.policy, "policy"


def _balance_tables(design: Design, seats: int) -> Iterator[str]:
    balance = balance_of(design, seats)
    if design.between:
        rows = [(*levels, count) for levels, count in sorted(balance.groups.items())]
        yield f"Seats in each group\n{format_columns([(*design.between, 'seats'), *rows])}"
    if is_randomised(design):
        return
    if balance.blocked:
        table = _position_table(balance.blocked, balance.blocks)
        yield f"How often each block comes in each position\n{table}"
    if len(design.within) > len(balance.blocked):
        scope = " of its block" if balance.blocked else ""
        table = _position_table(design.within, balance.games)
        yield f"How often each condition comes in each position{scope}\n{table}"


def _position_table(factors: Sequence[str], counts: PositionCounts) -> str:
    positions = range(1, max(map(max, counts.values())) + 1)
    rows: list[Sequence[object]] = [(*factors, *(f"#{position}" for position in positions))]
    for levels, by_position in sorted(counts.items()):
        rows.append((*levels, *(by_position[position] for position in positions)))
    return format_columns(rows)


def _balance_summary(design: Design, seats: int) -> str:
    needed = seats_to_balance(design)
    sentences = []
    if needed > 1:
        sentences.append(f"Every {needed} complete participants balance the schedule.")
    if seats % needed:
        rounded_up = math.ceil(seats / needed) * needed
        sentences.append(f"These {seats} seats do not; try --seats {rounded_up}.")
    if is_randomised(design):
        sentences.append(
            "There are too many conditions to counterbalance, "
            "so each seat's order is drawn by seed."
        )
    return " ".join(sentences) or "There is one condition, and so nothing to balance."


def add_preview_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("--port", type=int, default=0, help="default: a free one")


def preview(arguments: argparse.Namespace) -> None:
    from opaque_ros.web.preview import preview_routes
    from opaque_ros.web.server import Server

    load = functools.partial(load_plan, arguments.protocol)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = Server(preview_routes(load(), load), port=arguments.port)
    with closing(server), suppress(KeyboardInterrupt):
        print(f"Preview: {server.url}")
        print("Reload it after an edit. Nothing is stored. Ctrl-C ends it.", flush=True)
        if sys.stdout.isatty():
            webbrowser.open(server.url)
        threading.Event().wait()


def add_rehearse_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("--participants", type=participant_count, default=12)
    parser.add_argument(
        "--people",
        default="learning-copier",
        metavar="FILE|KINDS",
        help=(
            "a file from `opaque fit`, or kinds taken in turn: learning-copier, copier, believer "
            "and uniform see "
            "only what a participant sees, and rational, noisy and forgetful know the policy "
            "(default: %(default)s)"
        ),
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--store", type=Path, metavar="FILE", help="keep the simulated data in this new store"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="default: simulated-report.html"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the numbers; write a report only with --output"
    )


def rehearse(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    kinds, user_code = player_kinds(arguments.people, plan)
    if arguments.store and arguments.store.exists():
        raise InputError(f"{arguments.store} exists already; a rehearsal needs a new store")
    with tempfile.TemporaryDirectory() as scratch:
        store = arguments.store or Path(scratch) / "simulated.sqlite"
        with closing(EventLog(store, durable=False)) as log, reporting_user_errors(user_code):
            rehearsal.rehearse(log, plan, arguments.participants, kinds, arguments.seed)
        if knowing := [kind.name for kind in kinds if kind.knows_policy]:
            print_warnings(
                f"{', '.join(knowing)} people know the policy, as no real participant does, "
                "so they can show an effect that people cannot"
            )
        default_report = None if arguments.json else Path("simulated-report.html")
        analyze_and_print(store, arguments.output or default_report, arguments.json)


def add_preregister_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("preregistration.html"),
        metavar="FILE",
        help="an HTML page (default: %(default)s)",
    )


def preregister(arguments: argparse.Namespace) -> None:
    from opaque_ros.study.analysis.report.preregistration import gaps_of, preregistration_html

    plan = load_plan(arguments.protocol)
    print_warnings(*gaps_of(plan))
    write_text(arguments.output, preregistration_html(plan))
    announce_written("the preregistration", arguments.output)
