"""`opaque study new`, `schedule` and `preview`: what a researcher does with a protocol before
anyone enrols.
"""

import argparse
import functools
import math
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from opaque_ros.cli.printing import announce_written
from opaque_ros.errors import InputError
from opaque_ros.games.files.loading import split_python_name
from opaque_ros.io.files import atomic_write, read_bytes
from opaque_ros.io.resources import find_config
from opaque_ros.io.text import format_columns, wrap_paragraph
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
from opaque_ros.study.design.steps import Form, Play, Purpose, other_levels

_MAX_COPIED_BYTES = 200_000_000


def new(arguments: argparse.Namespace) -> None:
    """A file that the protocol names may be there already, from an earlier copy, if it is
    unchanged.
    """
    source, output = find_config(arguments.protocol, "protocol"), arguments.output
    named = {
        output.parent / file: source.parent / file
        for file in _files_of(load_plan(arguments.protocol))
    }
    copies = {
        target: read_bytes(file, _MAX_COPIED_BYTES)
        for target, file in ({output: source} | named).items()
    }
    for target in named:
        if target.exists() and read_bytes(target, _MAX_COPIED_BYTES) == copies[target]:
            del copies[target]
    for target in copies:
        if target.exists() and not arguments.force:
            raise InputError(
                f"{target} exists already; choose another --output, or add --force to replace it"
            )
    for target, content in copies.items():
        with atomic_write(target) as draft:
            draft.write_bytes(content)
        announce_written("a copy", target)


def schedule(arguments: argparse.Namespace) -> None:
    plan = load_plan(arguments.protocol)
    print(format_columns([row for seat in range(arguments.seats) for row in _rows_of(plan, seat)]))
    print("", *_balance(plan.design, arguments.seats), sep="\n")


def preview(arguments: argparse.Namespace) -> None:
    from opaque_ros.web.preview import preview_routes
    from opaque_ros.web.server import Server

    load = functools.partial(load_plan, arguments.protocol)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        closing(Server(preview_routes(load(), load), port=arguments.port)) as server,
        suppress(KeyboardInterrupt),
    ):
        print(
            f"Preview: {server.url}\nReload it after an edit. Nothing is stored. Ctrl-C ends it.",
            flush=True,
        )
        if sys.stdout.isatty():
            webbrowser.open(server.url)
        threading.Event().wait()


def _files_of(plan: Plan) -> list[Path]:
    """Those that the protocol names from its own folder."""
    protocol = plan.protocol
    games = [
        python[0] if (python := split_python_name(task.game)) else task.game
        for task in protocol.tasks.values()
    ]
    tables = [file for task in protocol.tasks.values() for file in task.tables.values()]
    tables += [file for policy in protocol.policies.values() for file in policy.tables]
    paths = (
        Path(name).expanduser() for name in (*games, *tables, *protocol.briefings, *plan.pictures)
    )
    return [path for path in paths if path.suffix and not path.is_absolute()]


def _rows_of(plan: Plan, seat: int) -> Iterator[tuple[str, ...]]:
    for step in agenda(plan, seat):
        if isinstance(step, Play) and step.number:
            yield (
                f"seat {seat}",
                str(step.number),
                step.task,
                step.algorithm,
                step.robot_type,
                *other_levels(step),
            )
        elif isinstance(step, Form) and step.purpose is Purpose.EXPOSURE:
            yield f"seat {seat}", step.title, step.exposure, step.policy, "policy"


def _balance(design: Design, seats: int) -> Iterator[str]:
    balance, needed = balance_of(design, seats), seats_to_balance(design)
    if design.between:
        rows = [(*levels, count) for levels, count in sorted(balance.groups.items())]
        yield f"Seats in each group\n{format_columns([(*design.between, 'seats'), *rows])}\n"
    if balance.blocked and not is_randomised(design):
        yield _places("How often each block comes in each place", balance.blocked, balance.blocks)
    if len(design.within) > len(balance.blocked) and not is_randomised(design):
        scope = " of its block" if balance.blocked else ""
        yield _places(
            f"How often each condition comes in each place{scope}", design.within, balance.games
        )
    sentences = [f"Every {needed} complete participants balance the schedule."] * (needed > 1)
    if seats % needed:
        sentences.append(
            f"These {seats} seats do not; try --seats {math.ceil(seats / needed) * needed}."
        )
    if is_randomised(design):
        sentences.append(
            "There are too many conditions to counterbalance, so each seat's order is drawn by "
            "seed."
        )
    yield wrap_paragraph(
        " ".join(sentences) or "There is one condition, and so nothing to balance."
    )


def _places(title: str, factors: Sequence[str], places: PositionCounts) -> str:
    columns = range(1, max(map(max, places.values())) + 1)
    rows = [
        (*levels, *(counts[place] for place in columns))
        for levels, counts in sorted(places.items())
    ]
    return f"{title}\n{format_columns([(*factors, *(f'#{place}' for place in columns)), *rows])}\n"
