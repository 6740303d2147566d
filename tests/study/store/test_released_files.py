"""version_1/ and version_2/ hold stores of scripted participants, made by commits faa70ea and
5068dc0.

Beside each is what that commit exported and found.
"""

import csv
import io
import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.design import presets, schedule, trust_forms
from opaque_ros.study.protocol import words
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import console_view
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.players import NOISY, RATIONAL
from opaque_ros.study.session.rehearsal import rehearse
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from tests.support.bench_session import rewards, until
from tests.support.online_participants import let_pass, study_codes, take

STORES = Path(__file__).parents[2] / "fixtures" / "released" / "stores"


@pytest.fixture
def unpacked(tmp_path):
    def unpack(name, version=1):
        (tmp_path / name).write_bytes(
            lzma.decompress((STORES / f"version_{version}/{name}.xz").read_bytes())
        )
        return tmp_path / name

    return unpack


def change_the_schedule(monkeypatch):
    for name in ("ALGORITHMS", "EXPOSURES", "POLICIES"):
        monkeypatch.setattr(presets, name, getattr(presets, name)[::-1])
    monkeypatch.setitem(words.english(), "yes", "Indeed")
    monkeypatch.setattr(trust_forms, "_QUERIES_EACH", 3)
    monkeypatch.setattr(schedule, "balanced_order", lambda conditions, *_: list(conditions))


def assert_within(old, new):
    """`new` has everything that `old` has."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_within(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair)
    else:
        assert new == (pytest.approx(old, abs=1e-6) if isinstance(old, float) else old)


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize(
    ("name", "version"),
    [("towers", 1), ("driving", 1), ("horizons", 1), ("trust", 1), ("towers", 2), ("driving", 2)],
)
def test_an_old_store_gives_its_old_export_and_results_whatever_the_schedule_is_now(
    unpacked, monkeypatch, name, version
):
    change_the_schedule(monkeypatch)
    store, old = (
        unpacked(f"{name}.sqlite", version),
        json.loads(unpacked(f"{name}.json", version).read_text()),
    )
    let_pass(monkeypatch, 7200)
    before, roster = store.read_bytes(), read_roster(store)
    written = {
        path.name: rows(path.read_bytes().decode())
        for path in export_study(roster, store.parent / "export")
    }
    numbers = analyze_dataset(dataset_from_roster(roster)).numbers

    # Version 1 did not call someone who left midway online a dropout, or pay them as one.
    left = {
        each.id
        for each in roster.participants.values()
        if each.enrolment.key and each.step and version == 1
    }
    ids = {code: name for name, code in study_codes(store).items()}
    for file in (
        file for file in old["export"] if file.endswith(".csv") and file != "codebook.csv"
    ):
        changed = left if file in ("participants.csv", "payments.csv") else set()
        earlier = [
            {key: cell for key, cell in row.items() if key != "recruitment"}
            for row in rows(old["export"][file])
        ]
        later = [row | {"participant": ids[row["participant"]]} for row in written[file]]
        assert_within(
            *(
                [row for row in table if row["participant"] not in changed]
                for table in (earlier, later)
            )
        )
    assert old["analysis"].pop("incomplete").keys() == {
        ids.get(name, name) for name in numbers["incomplete"]
    }
    for key in ("version", "warnings"):
        old["analysis"].pop(key, None)
    assert_within(old["analysis"], numbers)
    assert store.read_bytes() == before


@pytest.mark.parametrize("name", ["towers", "driving", "trust"])
def test_a_new_store_is_not_relabelled_by_a_change_of_code(log, plans, monkeypatch, name):
    rehearse(log, plans[name], 2, [NOISY], seed=3)
    before = read_roster(log.path)
    results = dataset_from_roster(before)
    change_the_schedule(monkeypatch)
    after = read_roster(log.path)
    assert (after.participants, dataset_from_roster(after)) == (
        before.participants,
        results,
    )


def test_an_old_tower_study_goes_on_from_a_stop_that_its_practice_had_lifted(unpacked):
    store = unpacked("towers.sqlite")
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, load_plan_for("towers", store))
        assert session.trial.state.pause and session.trial.state.job is None
        assert console_view(session).reviews["opaque"] == "approved"
        until(session, lambda: session.participant.status is Status.FINISHED)
        assert sorted(rewards(session)) == [-12] * 2 + [15] * 6
    with closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match="versions 1 to 3, found 4"):
        read_roster(store)


@pytest.mark.parametrize("name", ["driving", "horizons", "trust"])
def test_an_old_online_study_goes_on_under_todays_shipped_protocol(unpacked, name):
    with closing(EventLog(unpacked(f"{name}.sqlite"), durable=False)) as log:
        midway = read_roster(log.path).participants["midway"]
        plan = load_plan_for(name, log.path)
        study = OnlineStudy(log, plan, simulated=True)
        assert (
            study.page(study.visitor(midway.enrolment.key, {"PROLIFIC_PID": "midway"})).progress
            == midway.progress
        )
        rehearse(log, plan, 1, [RATIONAL], seed=0)
        assert read_roster(log.path).participants["midway"].done == midway.done
        assert read_roster(log.path).participants["midway"].agenda == midway.agenda


def test_a_scale_that_was_swapped_midway_is_analysed_as_each_person_saw_it(unpacked):
    results = dataset_from_roster(read_roster(unpacked("slips.sqlite")))
    assert list({row.participant: row.preference for row in results.games}.values()) == [
        6,
        6,
    ]
    assert "ends were swapped" in analyze_dataset(results).html


def test_half_an_emoji_and_a_nul_in_an_old_store_are_exported(unpacked, tmp_path):
    export_study(read_roster(unpacked("slips.sqlite")), tmp_path)
    answers = rows((tmp_path / "answers.csv").read_text())
    assert [row["answer"] for row in answers if row["question"] == "remarks"] == [
        "half\ufffd",
        "nul\ufffd",
    ]
    assert {
        (row["answer"], row["scale"]) for row in answers if row["question"] == "preference"
    } == {
        ("6", "1 = Strongly disagree | 7 = Strongly agree"),
        ("2", "1 = Strongly agree | 7 = Strongly disagree"),
    }
    assert len(rows((tmp_path / "payments.csv").read_text())) == 2


def test_a_tower_study_of_version_2_goes_on_in_mid_tower(unpacked):
    store = unpacked("towers.sqlite", 2)
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, load_plan_for("towers", store))
        assert (session.participant.id, session.trial.state.tower.blocks[0]) == ("009", "red")
        until(session, lambda: session.participant.status is Status.FINISHED)
    assert len(dataset_from_roster(read_roster(store)).games) == 24


def test_an_online_study_of_version_2_goes_on_and_pays_nobody_again(unpacked, tmp_path):
    store, folder, last = unpacked("driving.sqlite", 2), tmp_path / "data", "a" * 23 + "4"
    folder.mkdir()
    for name, text in json.loads(unpacked("driving.json", 2).read_text())["export"].items():
        (folder / name).write_bytes(text.encode())
    with closing(EventLog(store, durable=False)) as log:
        study = OnlineStudy(log, read_roster(store).plan)
        take(study, last, key=study.roster.find(last).enrolment.key)
    paid = [str(path) for path in folder.glob("prolific-*")]
    assert main(["study", "export", str(store), "--output", str(folder)]) == 2
    assert (
        main(
            ["study", "pay", str(store), "--output", str(tmp_path / "pay"), "--already-paid", *paid]
        )
        == 0
    )
    (bonuses,) = (tmp_path / "pay").glob("*bonus*")
    had = float((folder / "prolific-bonus.txt").read_text().splitlines()[-1].split(",")[1])
    assert bonuses.read_text() == f"{last},{3 - had:.2f}\n"

    for path in paid:
        Path(path).unlink()
    assert main(["study", "export", str(store), "--output", str(folder)]) == 0
    assert not any("a" * 23 in path.read_text() for path in folder.iterdir())
    assert {path.stat().st_mode & 0o077 for path in (store, *folder.iterdir())} == {0}
