"""`opaque study export`, `pay`, `withdraw` and `recover`: what a researcher does with a store."""

import argparse
import sys
import time
from pathlib import Path

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.performance import without_garbage_collection
from opaque_ros.study.store import event_log, privacy
from opaque_ros.study.store.payments import Wave, list_next_wave, reprint_wave
from opaque_ros.study.store.roster import Roster, read_roster, status_of
from opaque_ros.text import format_columns
from opaque_ros.trial.history import logged_episodes

_OTHER_COPIES = "earlier payment lists, replays, exports, reports and backups"


def add_store_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", type=Path, metavar="STORE")


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR")


@without_garbage_collection()
def export(arguments: argparse.Namespace) -> None:
    # The analysis is slow to import, and the other actions do without it.
    from opaque_ros.study.analysis.export.files import export_demo, export_study

    stored = event_log.read_events(arguments.store)
    roster = Roster(stored)
    if roster.adopted is None:
        episodes = logged_episodes(event_log.trial_log(stored))
        if not episodes:
            raise InputError(f"{arguments.store}: this store holds no study, and no game")
        print(*export_demo(episodes, arguments.output), sep="\n")
        return
    if not (roster.participants or roster.withdrawals):
        raise InputError(f"{arguments.store}: nobody has enrolled yet")
    for path in export_study(roster, arguments.output):
        print(path)
    if not roster.participants:
        print(
            f"Everyone has withdrawn, so {arguments.output} now holds no export.", file=sys.stderr
        )
    for sentence in roster.history:
        print(sentence, file=sys.stderr)


def add_pay_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="for the lists and the key"
    )
    exclusive = parser.add_mutually_exclusive_group()
    exclusive.add_argument(
        "--wave", type=int, metavar="N", help="print this earlier wave again, and list nothing new"
    )
    exclusive.add_argument(
        "--already-paid",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="lists of approved ids or of id,amount that were paid before the first wave",
    )


def pay(arguments: argparse.Namespace) -> None:
    is_reprint = arguments.wave is not None
    if is_reprint:
        wave = reprint_wave(arguments.store, arguments.output, arguments.wave)
    else:
        wave = list_next_wave(arguments.store, arguments.output, arguments.already_paid)
    print(_wave_summary(wave, is_reprint), *wave.files, sep="\n")
    if wave.by_hand:
        print("\nPay these by hand, as they are in no list for Prolific:")
        print(format_columns(wave.by_hand))
    if wave.partly_paid:
        print(
            "\nThese finished after they were paid as dropouts. Any rest is in their bonus, "
            "so do not approve them:"
        )
        print(*wave.partly_paid, sep="\n")


def _wave_summary(wave: Wave, is_reprint: bool) -> str:
    if wave.is_simulated:
        return "The participants are simulated, so nobody is owed anything."
    if is_reprint:
        return f"Wave {wave.number} again: {wave.total}. Do not pay it twice."
    if wave.payments:
        return f"Wave {wave.number}: {wave.total}. No later wave will list these amounts."
    if wave.number == 1:
        return "Nothing is owed yet."
    return f"Nothing new is owed. `--wave {wave.number - 1}` prints the last wave again."


def add_withdraw_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    parser.add_argument("participant", metavar="ID", help="their id or their study code")
    parser.add_argument(
        "--yes", action="store_true", help="do not ask first; it is needed without a terminal"
    )


def withdraw(arguments: argparse.Namespace) -> None:
    roster = read_roster(arguments.store)
    participant_id = _find_id(roster, arguments.participant)
    if participant_id is None:
        raise InputError(f"{arguments.store}: there is no participant {arguments.participant!r}")
    with privacy.open_for_withdrawal(arguments.store) as log:
        recordings = privacy.recordings_of(log, participant_id)
        bags = [folder for folders in recordings.values() for folder in folders]
        if not arguments.yes:
            _confirm_withdrawal(arguments.store, roster, participant_id, bags)
        count = privacy.withdraw(log, participant_id)
    for bag in bags:
        print(f"Erased the recording {bag}")
    for missing in (bag for bag, folders in recordings.items() if not folders):
        print(f"The recording {missing} is not there. If it was moved, delete it yourself.")
    print(f"Erased {count} events. Delete any {_OTHER_COPIES} too; they still hold this data.")


def _find_id(roster: Roster, typed: str) -> str | None:
    """The stored id that `typed` means, as an id in any letter case or as a study code."""
    # An old store may hold ids that differ only in case, so an exact match comes first.
    if typed in roster.participants or typed in roster.cancelled:
        return typed
    ids = {name.casefold(): name for name in roster.cancelled}
    for name, participant in roster.participants.items():
        ids[privacy.study_code(participant).casefold()] = name
    ids |= {name.casefold(): name for name in roster.participants}
    return ids.get(typed.strip().casefold())


def _confirm_withdrawal(store: Path, roster: Roster, participant_id: str, bags: list[Path]) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(
            "there is no terminal to ask at, so nothing was erased; "
            f"add --yes to erase {participant_id} for good"
        )
    held = _held_data(roster, participant_id) + [("recording", str(bag)) for bag in bags]
    print(
        f"This erases all that {store} holds of {participant_id}, for good:\n"
        f"{format_columns(held)}\n"
        f"Any {_OTHER_COPIES} will still hold it. Erase? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
        raise OpaqueError("nothing was erased")


def _held_data(roster: Roster, participant_id: str) -> list[tuple[str, str]]:
    participant = roster.participants.get(participant_id)
    if participant is None:
        return [("status", "enrolment cancelled")]
    return [
        ("study code", privacy.study_code(participant)),
        ("status", status_of(roster, participant, time.time()).value),
        ("games", str(len(list(participant.plays())))),
        ("answers", str(sum(len(result.answers) for result in participant.results))),
        ("notes", str(len(participant.notes))),
        ("pay earned", participant.earnings),
    ]


def recover(arguments: argparse.Namespace) -> None:
    store = arguments.store
    if event_log.recover(store):
        print(f"{store} can be used again. Its reports will say that some replies were lost.")
    else:
        print(f"{store} lacks nothing, and is unchanged.")
