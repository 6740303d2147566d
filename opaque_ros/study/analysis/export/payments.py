"""Who is still owed what, and the lists by which they are paid.

Only these files hold a platform's ids.
"""

import hashlib
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.csv_writer import csv_text
from opaque_ros.io.files import read_text, write_private_folder
from opaque_ros.study.store.ledger import Payment, read_payments, recording
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import PROLIFIC_ID, study_code
from opaque_ros.study.store.roster import Roster, read_roster, status_of

KEY = "key.csv"

_STUDY_PARAMETER = "study_id"
_PLAIN_NAME = re.compile("[a-z0-9_-]+")
_AMOUNT = re.compile(r"\d{1,9}(\.\d+)?")
_MAX_LIST_BYTES = 10_000_000


@dataclass(frozen=True)
class Wave:
    """One listing of payments.

    `by_hand` has the id and the amount of everyone in it whom Prolific would refuse.

    `partly_paid` are those who finished after they were paid as dropouts. Approving them would pay
    the base again.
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
        people = len({payment.participant for payment in self.payments})
        money = _amount(sum(payment.total for payment in self.payments))
        return f"{money} {self.currency} for {people} participant{'' if people == 1 else 's'}"


def list_next_wave(store: Path, folder: Path, paid_lists: Sequence[Path] = ()) -> Wave:
    """Write and record all that is owed and was in no earlier wave. A simulated store owes nothing.

    `paid_lists` are lists of approvals and bonuses that were paid with no record in the store. They
    are recorded first.

    Raises:
        InputError: recording nothing, when a file cannot be read or written.
    """
    listed, roster = read_payments(store), read_roster(store)
    if paid_lists and listed:
        raise InputError(
            f"{store} has a record of payments already, so these lists could count twice"
        )
    if already := [payment for path in paid_lists for payment in _read_list(path, roster)]:
        with recording(store, 1, already):
            listed = already
    number = max((payment.wave for payment in listed), default=0) + 1
    owed = [] if roster.simulated else list(_owed(roster, listed, number))
    if not owed:
        return _write(roster, listed, number, folder)
    with recording(store, number, owed):
        return _write(roster, [*listed, *owed], number, folder)


def reprint_wave(store: Path, folder: Path, number: int) -> Wave:
    """Write an earlier wave's lists again, without whoever has withdrawn since."""
    listed, roster = read_payments(store), read_roster(store)
    if not any(payment.wave == number for payment in listed):
        last = max((payment.wave for payment in listed), default=0)
        raise InputError(
            f"{store}: there is no wave {number}; "
            f"{f'the last is {last}' if last else 'none was listed'}"
        )
    return _write(roster, listed, number, folder)


def _amount(hundredths: int) -> str:
    return f"{hundredths / 100:.2f}"


def _hundredths(money: float) -> int:
    return round(100 * money)


def _owed(roster: Roster, listed: Sequence[Payment], wave: int) -> Iterator[Payment]:
    """Prolific pays the whole base on approval, and anything else only as a bonus.

    Whoever is active must wait.
    """
    paid, now = Counter[str](), time.time()
    for payment in listed:
        paid[payment.participant] += payment.total
    approved = {payment.participant for payment in listed if payment.is_approved}
    times_listed = Counter(payment.participant for payment in listed)
    for participant in roster.participants.values():
        status = status_of(roster, participant, now)
        if status is Status.ACTIVE:
            continue
        base, bonus = map(_hundredths, participant.payment())
        owed = base + bonus - paid[participant.id]
        awaits_approval = status is Status.FINISHED and participant.id not in approved
        # Someone who was paid everything as a dropout is listed once more, to be named as not to be
        # approved.
        has_returned = awaits_approval and times_listed[participant.id] == 1
        if awaits_approval and owed >= base:
            yield Payment(wave, participant.id, base, owed - base)
        elif owed > 0 or has_returned:
            yield Payment(wave, participant.id, None, max(owed, 0))


def _write(roster: Roster, ledger: Sequence[Payment], wave: int, folder: Path) -> Wave:
    if (folder / "codebook.csv").exists():
        raise InputError(
            f"{folder} holds an export, which must not be published with these ids; choose another "
            "folder"
        )
    payments = [payment for payment in ledger if payment.wave == wave and payment.participant]
    approved = {payment.participant for payment in ledger if payment.is_approved}
    lists: dict[str, str] = defaultdict(str)
    currency = roster.plan.protocol.pay.currency
    rows, by_hand, partly_paid = [], [], []
    for payment in payments:
        participant = roster.participants[payment.participant]
        if _is_on_prolific(participant):
            study, name = _study_name(participant), participant.id.lower()
            if payment.is_approved:
                lists[f"wave-{wave}-approve{study}.txt"] += f"{name}\n"
            elif participant.status is Status.FINISHED and participant.id not in approved:
                partly_paid.append(participant.id)
            if payment.by_bonus:
                lists[f"wave-{wave}-bonus{study}.txt"] += f"{name},{_amount(payment.by_bonus)}\n"
        elif payment.total:
            by_hand.append((participant.id, f"{_amount(payment.total)} {currency}"))
            rows.append((participant.id, study_code(participant), _amount(payment.total), currency))
    if rows:
        lists[f"wave-{wave}-by-hand.csv"] = csv_text(
            ("id", "participant", "owed", "currency"), rows
        )
    files = {KEY: _key(roster), **lists}
    write_private_folder(folder, files)
    paths = tuple(folder / name for name in files)
    return Wave(
        wave, tuple(payments), paths, tuple(by_hand), tuple(partly_paid), currency, roster.simulated
    )


def _is_on_prolific(participant: Participant) -> bool:
    return bool(participant.enrolment.key and PROLIFIC_ID.fullmatch(participant.id))


def _study_name(participant: Participant) -> str:
    """The end of a list's name.

    Prolific refuses a list with anyone in it who took another of its studies.
    """
    given = {name.casefold(): value for name, value in participant.enrolment.recruitment.items()}
    study = given.get(_STUDY_PARAMETER, "").lower()
    if not study:
        return ""
    # It comes from the link, where anyone can type anything.
    return (
        f"-{study}"
        if _PLAIN_NAME.fullmatch(study)
        else f"-{hashlib.sha256(study.encode()).hexdigest()[:8]}"
    )


def _key(roster: Roster) -> str:
    everyone = roster.participants.values()
    parameters = list(
        dict.fromkeys(
            name for participant in everyone for name in participant.enrolment.recruitment
        )
    )
    rows = (
        (
            study_code(participant),
            participant.id,
            *map(participant.enrolment.recruitment.get, parameters),
        )
        for participant in everyone
    )
    return csv_text(("participant", "id", *parameters), rows)


def _read_list(path: Path, roster: Roster) -> Iterator[Payment]:
    """A line is an approved id, or `id,amount` for a bonus."""
    for number, line in enumerate(read_text(path, _MAX_LIST_BYTES).splitlines(), 1):
        if not line.strip():
            continue
        name, has_amount, bonus = (part.strip() for part in line.partition(","))
        if (participant := roster.find(name)) is None:
            raise InputError(f"{path}: line {number}: there is no participant {name[:80]!r}")
        if not has_amount:
            yield Payment(1, participant.id, _hundredths(participant.terms.pay.base), 0)
        elif _AMOUNT.fullmatch(bonus):
            yield Payment(1, participant.id, None, _hundredths(float(bonus)))
        else:
            raise InputError(
                f"{path}: line {number}: expected an amount such as 1.50, found {bonus[:80]!r}"
            )
