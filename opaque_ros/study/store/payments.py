"""Works out who is still owed what, and writes the lists by which they are paid.

Payments go out in waves. The store records each wave, so that no amount is listed twice, in a table
apart from the events, since the study may be running. Amounts are whole hundredths of the currency.
"""

import hashlib
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import read_text, write_private_folder
from opaque_ros.study.store import database
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import PROLIFIC_ID, study_code
from opaque_ros.study.store.roster import Roster, read_roster, status_of
from opaque_ros.text import counted

_BUSY_TIMEOUT_MS = 10_000
"""A busy study holds the store most of the time, and releases it only briefly."""
KEY_FILE = "key.csv"
"""It links study codes to the platform's ids, so it must not share a folder with an export."""
CODEBOOK_FILE = "codebook.csv"
"""Every export has it."""

_STUDY_ID_PARAMETER = "study_id"
_SAFE_IN_FILE_NAME = re.compile("[a-z0-9_-]+")
_AMOUNT = re.compile(r"\d{1,9}(\.\d+)?")
_MAX_LIST_BYTES = 10_000_000
_MAX_QUOTED_LENGTH = 80


class Payment(NamedTuple):
    """One participant's entry in a wave of payments, in hundredths of the currency.

    Attributes:
        participant: Their id, which is empty once they have withdrawn.
        by_approval: The base pay, which approving their submission pays. It is None if they are
            not to be approved, and 0 if the protocol states no base.
        by_bonus: What is paid as a bonus.
    """

    wave: int
    participant: str
    by_approval: int | None
    by_bonus: int

    @property
    def is_approved(self) -> bool:
        return self.by_approval is not None

    @property
    def total(self) -> int:
        return (self.by_approval or 0) + self.by_bonus


def read_payments(path: Path) -> list[Payment]:
    """Every payment that has been listed, oldest first."""
    with database.reading(path) as connection:
        if not database.has_table(connection, "payments"):
            return []
        rows = connection.execute("SELECT * FROM payments ORDER BY rowid")
        return [Payment(*row) for row in rows]


@contextmanager
def recording(path: Path, wave: int, payments: Sequence[Payment]) -> Iterator[None]:
    """Record a wave before the body writes its lists, and take it back if the body fails.

    Raises:
        InputError: If the store is read-only, or another program has just recorded this wave.
        StoreError: If the store cannot be written.
    """
    if obstacle := database.write_obstacle(path):
        raise InputError(
            f"{path} must record what is listed, so that nobody is paid twice, but {obstacle}"
        )
    with closing(database.connect(path)) as connection:
        with database.write_errors(path), connection:
            connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
            database.upgrade(connection)
            connection.execute("BEGIN IMMEDIATE")
            if (
                database.query_int(connection, "SELECT coalesce(max(wave), 0) FROM payments")
                >= wave
            ):
                raise InputError(
                    f"another program has just listed wave {wave}; `--wave {wave}` prints it again"
                )
            connection.executemany("INSERT INTO payments VALUES (?, ?, ?, ?)", payments)
        try:
            yield
        except BaseException:
            with connection:
                connection.execute("DELETE FROM payments WHERE wave = ?", (wave,))
            raise


@dataclass(frozen=True)
class Wave:
    """One round of payments, and the files that list it.

    Attributes:
        by_hand: the id and the amount of everyone who cannot be paid through Prolific.
        partly_paid: those who finished after being paid as dropouts. Approving them on Prolific
            would pay their base again.
    """

    number: int
    payments: tuple[Payment, ...]
    files: tuple[Path, ...]
    by_hand: tuple[tuple[str, str], ...]
    partly_paid: tuple[str, ...]
    currency: str
    is_simulated: bool

    @property
    def total(self) -> str:
        """Such as "16.00 GBP for 2 participants"."""
        people = len({payment.participant for payment in self.payments})
        money = _format_amount(sum(payment.total for payment in self.payments))
        return f"{money} {self.currency} for {counted(people, 'participant')}"


def list_next_wave(store: Path, folder: Path, paid_lists: Sequence[Path] = ()) -> Wave:
    """Write and record all that is owed and was in no earlier wave. A simulated store owes nothing.

    Args:
        paid_lists: lists of approvals and bonuses that were paid without a record in the store.
            They are recorded first, as wave 1.

    Raises:
        InputError: if a file cannot be read or written. The new wave is not recorded then.
    """
    ledger, roster = read_payments(store), read_roster(store)
    if paid_lists and ledger:
        raise InputError(
            f"{store} has a record of payments already, so these lists could count twice"
        )
    already_paid = [payment for path in paid_lists for payment in _read_paid_list(path, roster)]
    if already_paid:
        with recording(store, 1, already_paid):
            ledger = already_paid
    number = ledger[-1].wave + 1 if ledger else 1
    owed = [] if roster.simulated else list(_amounts_owed(roster, ledger, number))
    if not owed:
        return _write_wave(roster, ledger, number, folder)
    with recording(store, number, owed):
        return _write_wave(roster, [*ledger, *owed], number, folder)


def reprint_wave(store: Path, folder: Path, number: int) -> Wave:
    """Write an earlier wave's lists again, without anyone who has withdrawn since."""
    ledger, roster = read_payments(store), read_roster(store)
    if not any(payment.wave == number for payment in ledger):
        hint = f"the last is {ledger[-1].wave}" if ledger else "none was listed"
        raise InputError(f"{store}: there is no wave {number}; {hint}")
    return _write_wave(roster, ledger, number, folder)


def _amounts_owed(roster: Roster, ledger: Sequence[Payment], wave: int) -> Iterator[Payment]:
    """Yield a payment for everyone who is owed money and is no longer active.

    Prolific pays the whole base on approval, and any other amount only as a bonus.
    """
    paid = Counter[str]()
    for payment in ledger:
        paid[payment.participant] += payment.total
    approved = {payment.participant for payment in ledger if payment.is_approved}
    times_listed = Counter(payment.participant for payment in ledger)
    now = time.time()
    for participant in roster.participants.values():
        status = status_of(roster, participant, now)
        if status is Status.ACTIVE:
            continue
        base, bonus = map(_to_hundredths, participant.payment())
        owed = base + bonus - paid[participant.id]
        awaits_approval = status is Status.FINISHED and participant.id not in approved
        # A returning dropout is listed even if owed nothing, as a warning not to approve them.
        has_returned = awaits_approval and times_listed[participant.id] == 1
        if awaits_approval and owed >= base:
            yield Payment(wave, participant.id, base, owed - base)
        elif owed > 0 or has_returned:
            yield Payment(wave, participant.id, None, max(owed, 0))


def _write_wave(roster: Roster, ledger: Sequence[Payment], wave: int, folder: Path) -> Wave:
    if (folder / CODEBOOK_FILE).exists():
        raise InputError(
            f"{folder} holds an export, which must not be published with these ids; choose another "
            "folder"
        )
    # A withdrawal leaves a payment in the ledger, without its participant.
    payments = [payment for payment in ledger if payment.wave == wave and payment.participant]
    approved = {payment.participant for payment in ledger if payment.is_approved}
    currency = roster.plan.protocol.pay.currency
    files: dict[str, str] = defaultdict(str, {KEY_FILE: _key_table(roster)})
    by_hand, partly_paid = [], []
    for payment in payments:
        participant = roster.participants[payment.participant]
        if not (participant.is_online and PROLIFIC_ID.fullmatch(participant.id)):
            if payment.total:
                amount = _format_amount(payment.total)
                by_hand.append((participant.id, study_code(participant), amount, currency))
            continue
        suffix, prolific_id = _study_suffix(participant), participant.id.lower()
        if payment.is_approved:
            files[f"wave-{wave}-approve{suffix}.txt"] += f"{prolific_id}\n"
        elif participant.status is Status.FINISHED and participant.id not in approved:
            partly_paid.append(participant.id)
        if payment.by_bonus:
            bonus = _format_amount(payment.by_bonus)
            files[f"wave-{wave}-bonus{suffix}.txt"] += f"{prolific_id},{bonus}\n"
    if by_hand:
        header = ("id", "participant", "owed", "currency")
        files[f"wave-{wave}-by-hand.csv"] = csv_text(header, by_hand)
    write_private_folder(folder, files)
    return Wave(
        wave,
        tuple(payments),
        files=tuple(folder / name for name in files),
        by_hand=tuple((name, f"{amount} {currency}") for name, _, amount, _ in by_hand),
        partly_paid=tuple(partly_paid),
        currency=currency,
        is_simulated=roster.simulated,
    )


def _study_suffix(participant: Participant) -> str:
    """Return the end of a list's name. Prolific refuses a list that mixes its studies."""
    recruitment = participant.enrolment.recruitment
    parameters = {name.casefold(): value for name, value in recruitment.items()}
    study_id = parameters.get(_STUDY_ID_PARAMETER, "").lower()
    if not study_id:
        return ""
    if _SAFE_IN_FILE_NAME.fullmatch(study_id):
        return f"-{study_id}"
    # The id comes from the link, where anyone can type anything.
    return f"-{hashlib.sha256(study_id.encode()).hexdigest()[:8]}"


def _key_table(roster: Roster) -> str:
    """Return each participant's study code, id and recruitment parameters as CSV."""
    participants = roster.participants.values()
    parameters = dict.fromkeys(
        name for participant in participants for name in participant.enrolment.recruitment
    )
    rows = []
    for participant in participants:
        values = map(participant.enrolment.recruitment.get, parameters)
        rows.append((study_code(participant), participant.id, *values))
    return csv_text(("participant", "id", *parameters), rows)


def _read_paid_list(path: Path, roster: Roster) -> Iterator[Payment]:
    """Read a list whose lines are an approved id, or `id,amount` for a bonus."""
    for number, line in enumerate(read_text(path, _MAX_LIST_BYTES).splitlines(), 1):
        if not line.strip():
            continue
        name, comma, bonus = (part.strip() for part in line.partition(","))
        participant = roster.find(name)
        if participant is None:
            quoted = name[:_MAX_QUOTED_LENGTH]
            raise InputError(f"{path}: line {number}: there is no participant {quoted!r}")
        if not comma:
            yield Payment(1, participant.id, _to_hundredths(participant.terms.pay.base), 0)
        elif _AMOUNT.fullmatch(bonus):
            yield Payment(1, participant.id, None, _to_hundredths(float(bonus)))
        else:
            quoted = bonus[:_MAX_QUOTED_LENGTH]
            raise InputError(
                f"{path}: line {number}: expected an amount such as 1.50, found {quoted!r}"
            )


def _format_amount(hundredths: int) -> str:
    return f"{hundredths / 100:.2f}"


def _to_hundredths(money: float) -> int:
    return round(100 * money)
