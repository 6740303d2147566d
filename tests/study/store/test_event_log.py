import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store import checkpoints, database
from opaque_ros.study.store.event_log import EventLog, read_events, recover
from opaque_ros.study.store.events import NoteAdded
from opaque_ros.study.store.ledger import Payment, read_payments, recording
from opaque_ros.study.store.roster import read_roster

WRITER = """
import os, sys
from pathlib import Path
from opaque_ros.study.store import checkpoints, store
from opaque_ros.study.store.events import Noted
checkpoints._IDLE_SECONDS, checkpoints._WRITES_BETWEEN_CHECKPOINTS = 1e9, 7
log = store.EventLog(Path(sys.argv[1]))
for _ in range(int(sys.argv[2])):
    log.append([Noted("x" * 3000)])
store._insert = lambda *_: os._exit(9)
log.append([Noted("never stored")])
"""


def copy_of(store):
    """By another process, since closing a file drops all of this one's locks on it."""
    copy = store.with_name("copy.sqlite")
    subprocess.run(["cp", store, copy], check=True)
    return copy


def eventually(holds):
    for _ in range(600):
        try:
            if holds():
                return
        except InputError:
            pass
        time.sleep(0.05)
    raise AssertionError("it never came to hold")


@pytest.fixture
def never_idle(monkeypatch):
    monkeypatch.setattr(checkpoints, "_IDLE_SECONDS", float("inf"))
    monkeypatch.setattr(checkpoints, "_WRITES_BETWEEN_CHECKPOINTS", 5)


def test_an_idle_store_is_whole_in_its_one_file_with_what_another_process_listed_for_payment(log):
    for count in (1, 2):
        log.append([NoteAdded("a")])
        eventually(lambda count=count: len(read_events(copy_of(log.path))) == count)
    with recording(log.path, 1, [Payment(1, "a", 500, 0)]):
        pass
    eventually(lambda: read_payments(copy_of(log.path)))


def test_a_copy_of_a_busy_store_is_refused_at_every_moment_and_the_store_itself_never(
    never_idle, log
):
    for count in range(1, 13):
        log.append([NoteAdded("x" * 2000)])
        assert len(read_events(log.path)) == count
        for opening in (read_events, EventLog):
            with pytest.raises(InputError, match="lacks its newest events"):
                opening(copy_of(log.path))
    log.close()
    assert len(read_events(copy_of(log.path))) == 12


@pytest.mark.parametrize("stored", [10, 14])
def test_a_killed_writers_store_opens_whole_again_and_again(tmp_path, stored):
    """After 14 events it dies between announcing more and storing them."""
    store = tmp_path / "study.sqlite"
    assert (
        subprocess.run([sys.executable, "-c", WRITER, store, str(stored)], check=False).returncode
        == 9
    )
    with pytest.raises(InputError, match="-wal"):
        read_events(copy_of(store))
    assert [
        len(read_events(store)),
        len(read_events(store)),
        len(read_events(copy_of(store))),
    ] == [stored] * 3


def test_an_incomplete_copy_is_used_only_once_the_loss_is_accepted_and_then_says_so(
    never_idle, log, plans, capsys
):
    session = BenchSession(log, plans["towers"])
    for _ in range(6):
        session.note("a")
    copy = str(copy_of(log.path))
    assert main(["study", "export", copy, "--output", str(log.path.parent / "data")]) == 2
    assert f"opaque study recover {copy}" in capsys.readouterr().err
    assert main(["study", "recover", copy]) == 0
    roster = read_roster(log.path.with_name("copy.sqlite"))
    assert (len(roster.notes), "some replies were lost" in roster.history()[0]) == (4, True)


def test_a_program_that_holds_a_read_open_holds_up_nobody_and_hides_no_missing_event(log):
    log.append([NoteAdded("a")])
    eventually(lambda: read_events(copy_of(log.path)))
    with closing(sqlite3.connect(log.path)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM events;")
        log.append([NoteAdded("b" * 20_000)])
        assert len(read_events(log.path)) == 2
        with pytest.raises(InputError, match="lacks its newest events"):
            read_events(copy := copy_of(log.path))
        assert (recover(copy), recover(copy), read_events(copy)[0].event) == (
            True,
            False,
            NoteAdded("a"),
        )
    eventually(lambda: len(read_events(copy_of(log.path))) == 2)
    with closing(sqlite3.connect(log.path)) as checker:
        assert checker.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_read_only_archive_opens_with_its_log_and_is_left_as_it_was(
    never_idle, log, tmp_path, monkeypatch
):
    log.append([NoteAdded("a")])
    (archive := tmp_path / "archive").mkdir()
    subprocess.run(["cp", log.path, f"{log.path}-wal", archive], check=True)
    before = {path: path.read_bytes() for path in archive.iterdir()}
    archive.chmod(0o500)
    if os.access(archive, os.W_OK):  # Permissions do not bind root.
        monkeypatch.setattr(database.os, "access", lambda *_: False)
    assert len(read_events(archive / log.path.name)) == 1
    assert {path: path.read_bytes() for path in archive.iterdir()} == before


def test_a_store_and_all_beside_it_are_its_owners_alone(tmp_path):
    with closing(EventLog(tmp_path / "study.sqlite", exclusive=True)) as log:
        log.append([NoteAdded("a")])
        assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0] * 4


@pytest.mark.parametrize(
    ("obstacle", "told"), [("in use", "stop the study"), ("full", "the disk is full")]
)
def test_withdrawal_checks_that_it_can_before_it_asks(
    log, plans, monkeypatch, capsys, obstacle, told
):
    BenchSession(log, plans["towers"]).enrol("007")
    if obstacle == "full":
        log.close()
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    assert main(["study", "withdraw", str(log.path), "007"]) == 2
    said = capsys.readouterr().err
    assert (told in said, "Erase?" in said) == (True, False)
    assert "007" in read_roster(log.path).participants
