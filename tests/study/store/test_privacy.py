import io
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.dataset import dataset_from_roster
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from tests.support.bench_session import finish, rewards, until
from tests.support.online_participants import read_rows, take

IDS = ["5f1e" * 6, "jo+lab@uni.edu", "A2WORKER77"]


SESSION = "session-0xk3"


def ending_with(plan, question):
    return replace(plan, protocol=replace(plan.protocol, closing=(question,)))


def test_ids_are_only_in_the_key_that_pay_gives(log, plans, tmp_path):
    study = OnlineStudy(log, ending_with(plans["driving"], Question("remarks", "Any remarks?")))
    for name in IDS:
        take(study, name, link={"SESSION_ID": SESSION}, remarks=f"My id is {name.upper()}.")
    data, pay = tmp_path / "data", tmp_path / "pay"

    def write(action, folder):
        return main(["study", action, str(log.path), "--output", str(folder)])

    assert (write("export", data), write("pay", pay)) == (0, 0)
    assert (write("export", pay), write("pay", data)) == (2, 2)

    published = "".join(path.read_text() for path in data.iterdir())
    published += repr(dataset_from_roster(study.roster))
    for secret in (*IDS, SESSION):
        assert secret.casefold() not in published.casefold()
    key = read_rows(pay / "key.csv")
    assert [(row["id"], row["SESSION_ID"]) for row in key] == [(name, SESSION) for name in IDS]
    answers = read_rows(data / "answers.csv")
    remarks = [row["answer"] for row in answers if row["question"] == "remarks"]
    assert remarks == [f"My id is {row['participant']}." for row in key]
    for path in (data, pay, *data.iterdir(), *pay.iterdir()):
        assert path.stat().st_mode & 0o077 == 0


def test_the_export_gives_the_labels_that_people_saw(log, plans, exported):
    labels = ("Hard", "Fair", "Easy")
    question = Question("ease", "How easy?", scale=("hidden", "ends"), points=3, labels=labels)
    take(OnlineStudy(log, ending_with(plans["driving"], question)), "a", ease="2")
    assert exported("answers.csv")[-1]["scale"] == "1 = Hard | 2 = Fair | 3 = Easy"


def test_withdrawal_leaves_no_byte_of_the_participant_and_everyone_else_whole(log, plans, exported):
    session = BenchSession(log, plans["towers"])
    for name in ("007", "wants-out", "stays"):
        session.enrol(name)
        session.note(f"private remark about {name}")
        finish(session)
    other_program = closing(EventLog(log.path, create=False))
    with other_program as other, pytest.raises(InputError, match="stop the study"):
        other.erase("wants-out")

    assert log.erase("wants-out") > 100
    assert not any(b"wants-out" in file.read_bytes() for file in log.path.parent.iterdir())
    roster = read_roster(log.path)
    assert (roster.withdrawals, roster.free_seat(0)) == (1, 1)
    assert len(exported("towers.csv")) == 16
    with closing(sqlite3.connect(log.path)) as connection, pytest.raises(sqlite3.IntegrityError):
        connection.execute("DELETE FROM events")


def test_exporting_after_the_last_withdrawal_leaves_none_of_the_old_rows(log, plans, tmp_path):
    take(OnlineStudy(log, plans["driving"]), IDS[0])
    log.close()
    export = ["study", "export", str(log.path), "--output", str(tmp_path / "data")]
    assert main(export) == 0
    (tmp_path / "data" / "mine.R").write_text("summary(1)")
    assert main(["study", "withdraw", str(log.path), IDS[0], "--yes"]) == 0
    assert main(export) == 0
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["mine.R"]


@pytest.mark.parametrize(
    ("is_terminal", "typed", "exit_code"), [(True, "\n", 1), (True, "Y\n", 0), (False, "y\n", 2)]
)
def test_withdrawal_asks_at_a_terminal_and_otherwise_needs_yes(
    log, plans, monkeypatch, capsys, is_terminal, typed, exit_code
):
    session = BenchSession(log, plans["towers"])
    session.enrol("007")
    until(session, lambda: rewards(session))
    log.close()
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stdin", keyboard)
    assert main(["study", "withdraw", str(log.path), "007"]) == exit_code
    printed = capsys.readouterr()
    assert bool(re.search(r"holds of 007.*games +1\b", printed.err, re.DOTALL)) == is_terminal
    assert ("exports, reports and backups" if is_terminal else "--yes") in printed.out + printed.err
    assert ("007" not in read_roster(log.path).participants) == (exit_code == 0)


def test_withdrawal_finds_an_id_in_any_letter_case(log, plans):
    BenchSession(log, plans["towers"]).enrol("Ab12")
    log.close()
    assert main(["study", "withdraw", str(log.path), "aB12", "--yes"]) == 0
    assert not read_roster(log.path).participants


@pytest.mark.parametrize(
    ("obstacle", "message"), [("in use", "stop the study"), ("full", "the disk is full")]
)
def test_withdrawal_checks_that_it_can_before_it_asks(
    log, plans, monkeypatch, capsys, obstacle, message
):
    BenchSession(log, plans["towers"]).enrol("007")
    if obstacle == "full":
        log.close()
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    assert main(["study", "withdraw", str(log.path), "007"]) == 2
    printed = capsys.readouterr().err
    assert (message in printed, "Erase?" in printed) == (True, False)
    assert "007" in read_roster(log.path).participants
