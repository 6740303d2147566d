import math
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store.database import CheckpointSchedule, StoreError
from opaque_ros.study.store.event_log import EventLog, PendingEvent, read_events, recover
from opaque_ros.study.store.events import NoteAdded
from opaque_ros.study.store.payments import Payment, read_payments, recording
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.events import GameStarted

pytestmark = pytest.mark.slow

DYING_WRITER = """
import math, os, sys
from collections import UserDict
from pathlib import Path
from opaque_ros.study.store.database import CheckpointSchedule
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.events import FormAnswered, NoteAdded

class DiesWhenWritten(UserDict):
    def __iter__(self):
        os._exit(9)

log = EventLog(Path(sys.argv[1]), checkpoints=CheckpointSchedule(math.inf, max_writes=7))
for _ in range(int(sys.argv[2])):
    log.append([PendingEvent("", NoteAdded("x" * 3000))])
log.append([PendingEvent("", FormAnswered(DiesWhenWritten()))])
"""


@pytest.fixture
def busy_log(tmp_path):
    """A log that is never idle, and has a checkpoint after every five writes."""
    schedule = CheckpointSchedule(idle_seconds=math.inf, max_writes=5)
    with closing(EventLog(tmp_path / "busy.sqlite", durable=False, checkpoints=schedule)) as log:
        yield log


def add_note(log, text="a"):
    log.append([PendingEvent("", NoteAdded(text))])


def copy_of(store):
    """Copy the main file alone. Another process does it, as closing a file here drops its locks."""
    copy = store.with_name("copy.sqlite")
    subprocess.run(["cp", store, copy], check=True, timeout=30)
    return copy


def eventually(condition):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(InputError):
            if condition():
                return
        time.sleep(0.05)
    raise AssertionError("the condition never held")


def test_events_cannot_be_changed_or_deleted(log):
    add_note(log)
    with closing(sqlite3.connect(log.path)) as connection:
        for statement in ("DELETE FROM events", "UPDATE events SET participant = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(statement)
            connection.rollback()


def test_a_second_writer_is_caught(log):
    with closing(EventLog(log.path)) as other:
        add_note(log)
        with pytest.raises(StoreError, match="another program"):
            add_note(other)


@pytest.mark.parametrize("content", [b"participant,reward\n" * 50, None])
def test_a_file_that_is_no_store_is_left_alone(tmp_path, content):
    path = tmp_path / "other"
    if content:
        path.write_bytes(content)
    else:
        sqlite3.connect(path).executescript("CREATE TABLE theirs (a)").connection.close()
    before = path.read_bytes()
    with pytest.raises(InputError, match="other: "):
        EventLog(path)
    assert path.read_bytes() == before


def test_an_idle_stores_main_file_has_every_event_and_every_listed_payment(log):
    for count in (1, 2):
        add_note(log)
        eventually(lambda count=count: len(read_events(copy_of(log.path))) == count)
    with recording(log.path, 1, [Payment(1, "a", 500, 0)]):
        pass
    eventually(lambda: read_payments(copy_of(log.path)))


def test_a_copy_of_a_busy_store_is_refused_at_every_moment_and_the_store_itself_never(busy_log):
    for count in range(1, 13):
        add_note(busy_log, "x" * 2000)
        assert len(read_events(busy_log.path)) == count
        for open_store in (read_events, EventLog):
            with pytest.raises(InputError, match="lacks its newest events"):
                open_store(copy_of(busy_log.path))
    busy_log.close()
    assert len(read_events(copy_of(busy_log.path))) == 12


@pytest.mark.parametrize("stored", [10, 14])
def test_a_killed_writers_store_opens_whole_again_and_again(tmp_path, stored):
    """After 14 events, it dies between announcing more and storing them."""
    store = tmp_path / "study.sqlite"
    command = [sys.executable, "-c", DYING_WRITER, store, str(stored)]
    assert subprocess.run(command, check=False, timeout=120).returncode == 9
    with pytest.raises(InputError, match="-wal"):
        read_events(copy_of(store))
    assert len(read_events(store)) == stored
    assert len(read_events(store)) == stored
    assert len(read_events(copy_of(store))) == stored


def test_an_incomplete_copy_is_used_only_once_the_loss_is_accepted_and_then_says_so(
    busy_log, plans, tmp_path, capsys
):
    session = BenchSession(busy_log, plans["towers"])
    for _ in range(6):
        session.note("a")
    copy = copy_of(busy_log.path)
    assert main(["study", "export", str(copy), "--output", str(tmp_path / "data")]) == 2
    assert f"opaque study recover {copy}" in capsys.readouterr().err
    assert main(["study", "recover", str(copy)]) == 0
    roster = read_roster(copy)
    assert len(roster.notes) == 4
    assert "some replies were lost" in roster.history[0]


def test_a_program_that_holds_a_read_open_holds_up_nobody_and_hides_no_missing_event(log):
    add_note(log)
    eventually(lambda: read_events(copy_of(log.path)))
    with closing(sqlite3.connect(log.path)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM events;")
        add_note(log, "b" * 20_000)
        assert len(read_events(log.path)) == 2
        copy = copy_of(log.path)
        with pytest.raises(InputError, match="lacks its newest events"):
            read_events(copy)
        assert recover(copy)
        assert not recover(copy)
        assert read_events(copy)[0].event == NoteAdded("a")
    eventually(lambda: len(read_events(copy_of(log.path))) == 2)
    with closing(sqlite3.connect(log.path)) as checker:
        assert checker.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_read_only_archive_opens_with_its_write_ahead_log_and_is_left_as_it_was(
    busy_log, tmp_path, monkeypatch
):
    add_note(busy_log)
    archive = tmp_path / "archive"
    archive.mkdir()
    subprocess.run(["cp", busy_log.path, f"{busy_log.path}-wal", archive], check=True, timeout=30)
    before = {path: path.read_bytes() for path in archive.iterdir()}
    archive.chmod(0o500)
    if os.access(archive, os.W_OK):  # Permissions do not bind root.
        monkeypatch.setattr(os, "access", lambda *_: False)
    assert len(read_events(archive / busy_log.path.name)) == 1
    assert {path: path.read_bytes() for path in archive.iterdir()} == before


def test_only_its_owner_can_read_a_store_and_the_files_beside_it(tmp_path):
    with closing(EventLog(tmp_path / "study.sqlite", exclusive=True)) as log:
        add_note(log)
        assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0] * 4


def test_a_large_policy_table_is_stored_once_and_outlasts_whoever_played_it_first(tmp_path):
    path, started = tmp_path / "large.sqlite", GameStarted("é" * 200_000, "capable")
    with closing(EventLog(path)) as log:
        for participant in "abcdefghij":
            log.append([PendingEvent(participant, started)])
        log.erase("a")
    assert [stored.event for stored in read_events(path)][:9] == [started] * 9
    assert path.stat().st_size < 2 * len(started.table.encode())
