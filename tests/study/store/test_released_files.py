"""Files of earlier versions open whole, give the numbers that they gave then, and resume."""

import csv
import io
import json
import lzma
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study import analysis
from opaque_ros.study.design.policies import fingerprint
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import console_view
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.rehearsal import RATIONAL, rehearse
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.event_log import EventLog, read_events
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.game_in_play import GameInPlay
from tests.support.bench_session import finish, rewards
from tests.support.online_participants import read_rows, study_codes, take
from tests.support.released_files import RELEASED, released_outputs, unpack_store

pytestmark = pytest.mark.slow

CHANCE_STUDY = Path(__file__).parents[3] / "examples" / "chance-study.yaml"
STORES = sorted(
    f"{path.parent.name}/{path.name.removesuffix('.json.xz')}"
    for path in RELEASED.glob("stores/*/*.json.xz")
)
REHEARSED = [name for name in STORES if "rehearsed" in name]
TABLES = sorted(RELEASED.glob("tables/*.json.xz"))


@pytest.fixture
def open_log(tmp_path):
    opened = []

    def unpack_and_open(name):
        opened.append(EventLog(unpack_store(name, tmp_path), durable=False))
        return opened[-1]

    yield unpack_and_open
    for log in opened:
        log.close()


def plan_for(name, log):
    """Today's shipped protocol for a store, as a command that continues it would load it."""
    protocol = Path(name).name.removeprefix("rehearsed-").removeprefix("killed-")
    return load_plan_for(str(CHANCE_STUDY) if protocol == "chance-study" else protocol, log.path)


def analyze(store, capsys):
    capsys.readouterr()
    assert main(["analyze", str(store), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def export(store):
    folder = store.parent / "export"
    assert main(["study", "export", str(store), "--output", str(folder)]) == 0
    return folder


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def assert_contains(new, old):
    """Assert that `new` has every key and value of `old`. It may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_contains(new[key], value)
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_contains(new_item, old_item)
    elif isinstance(old, float):
        # SciPy 1.11 and later versions agree on the interval of Cohen's d to only five digits.
        assert new == pytest.approx(old, rel=1e-4, abs=1e-6)
    else:
        assert new == old


def set_clock_to_when_it_was_analysed(name, store, monkeypatch):
    """Whether a silent online participant is a dropout depends on the time."""
    seconds_later = 60 if "killed" in name else 7200
    now = read_events(store)[-1].time + seconds_later
    monkeypatch.setattr(time, "time", lambda: now)


@pytest.mark.parametrize("name", STORES)
def test_a_store_gives_the_results_and_the_export_that_it_gave(name, tmp_path, monkeypatch, capsys):
    store, old = unpack_store(name, tmp_path), released_outputs(name)
    set_clock_to_when_it_was_analysed(name, store, monkeypatch)
    content = store.read_bytes()
    # Before version 3, outputs named online participants by their ids, and not by study codes.
    codes = study_codes(store)

    numbers = analyze(store, capsys)
    incomplete = old["analysis"].pop("incomplete")
    assert {codes.get(key, key) for key in incomplete} == numbers["incomplete"].keys()
    for key in ("version", "warnings"):
        old["analysis"].pop(key, None)
    assert_contains(numbers, old["analysis"])

    # Version 1 did not call someone who left an online study a dropout, or pay them as one.
    dropouts = {
        codes[participant.id]
        for participant in read_roster(store).participants.values()
        if participant.is_online and participant.step and name.startswith("version_1")
    }
    folder = export(store)
    for file, text in old["export"].items():
        if not file.endswith(".csv") or file == "codebook.csv":
            continue
        old_rows, new_rows = parse_csv(text), parse_csv((folder / file).read_bytes().decode())
        for row in old_rows:
            row.pop("recruitment", None)
            if row.get("question") == "guess" and "version_2" in name and "towers-de" in name:
                row.pop("scale", None)  # It now has the types' translated names too.
            row["participant"] = codes.get(row["participant"], row["participant"])
        if file in ("participants.csv", "payments.csv"):
            old_rows = [row for row in old_rows if row["participant"] not in dropouts]
            new_rows = [row for row in new_rows if row["participant"] not in dropouts]
        assert_contains(new_rows, old_rows)
    assert store.read_bytes() == content


@pytest.mark.parametrize("name", REHEARSED)
def test_a_study_of_each_shipped_protocol_takes_another_participant(name, open_log):
    log = open_log(name)
    earlier = list(read_roster(log.path).participants.values())
    rehearse(log, plan_for(name, log), 1, [RATIONAL], seed=0)
    *kept, new = read_roster(log.path).participants.values()
    for before, after in zip(earlier, kept, strict=True):
        assert (after.agenda, after.results, after.status) == (
            before.agenda,
            before.results,
            before.status,
        )
    assert (new.status, new.enrolment.seat) == (Status.FINISHED, len(earlier))


@pytest.mark.parametrize("name", ["version_2/killed-driving", "version_3/killed-driving"])
def test_a_killed_online_study_resumes_in_mid_drive(name, open_log):
    log = open_log(name)
    study = OnlineStudy(log, plan_for(name, log), simulated=True)
    moves_before = list(study.roster.participants["p4"].moves)
    assert moves_before
    take(study, "p4")
    participant = read_roster(log.path).participants["p4"]
    _, _, interrupted = next(participant.plays())
    assert participant.status is Status.FINISHED
    assert list(interrupted.moves[: len(moves_before)]) == moves_before


def test_a_killed_german_bench_study_resumes_in_mid_tower_and_in_german(open_log):
    log = open_log("version_2/killed-towers-de")
    session = BenchSession(log, plan_for("towers-de", log))
    assert len(session.study.roster.participants) == 5
    assert len(session.trial.state.episode.rounds) == 1
    assert session.page().title == "Turm 3 von 8"
    finish(session)
    assert len(rewards(session)) == 8


def test_a_tower_study_of_version_1_resumes_from_a_stop_and_is_upgraded(open_log):
    log = open_log("version_1/towers")
    session = BenchSession(log, plan_for("towers", log))
    assert session.trial.state.pause
    assert session.trial.state.job is None
    assert console_view(session).reviews["opaque"] == "approved"
    finish(session)
    assert sorted(rewards(session)) == [-12] * 2 + [15] * 6
    with closing(sqlite3.connect(log.path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (4,)


def test_a_store_of_a_later_version_is_refused(tmp_path):
    store = unpack_store("version_3/rehearsed-towers-de", tmp_path)
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 5")
    with pytest.raises(InputError, match="versions 1 to 4, found 5"):
        read_roster(store)


@pytest.mark.parametrize("protocol", ["driving", "horizons", "trust"])
def test_an_online_study_of_version_1_resumes_under_todays_protocol(protocol, open_log):
    log = open_log(f"version_1/{protocol}")
    before = read_roster(log.path).participants["midway"]
    plan = plan_for(protocol, log)
    study = OnlineStudy(log, plan, simulated=True)
    visitor = study.visitor(before.enrolment.key, {"PROLIFIC_PID": "midway"})
    assert study.page(visitor).progress == before.progress
    rehearse(log, plan, 1, [RATIONAL], seed=0)
    after = read_roster(log.path).participants["midway"]
    assert (after.agenda, after.results) == (before.agenda, before.results)


def test_a_scale_that_was_swapped_midway_is_analysed_as_each_person_saw_it(tmp_path):
    store = unpack_store("version_1/slips", tmp_path)
    assert "ends were swapped" in " ".join(analysis.analyze(store).warnings)
    assert {row["preference"] for row in read_rows(export(store) / "drives.csv")} == {"6"}


def test_half_an_emoji_and_a_nul_in_a_store_of_version_1_are_exported(tmp_path):
    folder = export(unpack_store("version_1/slips", tmp_path))
    answers = read_rows(folder / "answers.csv")
    remarks = [row["answer"] for row in answers if row["question"] == "remarks"]
    ratings = {(row["answer"], row["scale"]) for row in answers if row["question"] == "preference"}
    assert remarks == ["half\ufffd", "nul\ufffd"]
    assert ratings == {
        ("6", "1 = Strongly disagree | 7 = Strongly agree"),
        ("2", "1 = Strongly agree | 7 = Strongly disagree"),
    }
    assert len(read_rows(folder / "payments.csv")) == 2


def test_a_tower_study_of_version_2_resumes_in_mid_tower(open_log):
    log = open_log("version_2/towers")
    session = BenchSession(log, plan_for("towers", log))
    assert (session.participant.id, session.trial.state.episode.moves[0]) == ("009", "red")
    finish(session)
    everyone = read_roster(log.path).participants.values()
    assert sum(participant.status is Status.FINISHED for participant in everyone) == 3


def test_an_online_study_of_version_2_resumes_and_pays_nobody_twice(open_log, tmp_path):
    log, unfinished = open_log("version_2/driving"), "a" * 23 + "4"
    store, data, pay = str(log.path), tmp_path / "data", tmp_path / "pay"
    data.mkdir()
    for file, text in released_outputs("version_2/driving")["export"].items():
        (data / file).write_bytes(text.encode())
    study = OnlineStudy(log, read_roster(log.path).plan)
    take(study, unfinished, key=study.roster.find(unfinished).enrolment.key)
    log.close()

    old_lists = list(data.glob("prolific-*"))
    assert main(["study", "export", store, "--output", str(data)]) == 2
    already_paid = ["--already-paid", *map(str, old_lists)]
    assert main(["study", "pay", store, "--output", str(pay), *already_paid]) == 0
    _, paid_before = (data / "prolific-bonus.txt").read_text().splitlines()[-1].split(",")
    (bonuses,) = pay.glob("*bonus*")
    assert bonuses.read_text() == f"{unfinished},{3 - float(paid_before):.2f}\n"

    for path in old_lists:
        path.unlink()
    assert main(["study", "export", store, "--output", str(data)]) == 0
    assert not any("a" * 23 in path.read_text() for path in data.iterdir())
    assert {path.stat().st_mode & 0o077 for path in (log.path, *data.iterdir())} == {0}


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.name.removesuffix(".json.xz"))
def test_a_policy_table_loads_plays_and_is_written_back_with_the_same_values(path):
    text = lzma.decompress(path.read_bytes()).decode()
    table = PolicyTable.from_json(text, path)
    for robot_type in table.game.types:
        assert GameInPlay.begin(table, robot_type).rolled_out().moves
    assert json.loads(table.to_json()) == json.loads(text)
    assert fingerprint(PolicyTable.from_json(table.to_json(), path)) == fingerprint(table)
