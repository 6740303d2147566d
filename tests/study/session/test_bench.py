import csv
import io
import json
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.analysis.pipeline import analyze_dataset
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.commands import (
    ConsoleAction,
    ConsoleCommand,
    check_not_stale,
    run_command,
)
from opaque_ros.study.session.console import console_view
from opaque_ros.study.store import events
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.events import ArmHesitated, Cause, Paused, TowerStarted
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase
from tests.support.bench_session import rewards, step, until
from tests.support.online_participants import read_rows


@pytest.fixture
def session(log, plans):
    made = BenchSession(log, plans["towers"])
    made.enrol("007")
    return made


def finish(session, **options):
    until(session, lambda: session.participant.status is Status.FINISHED, **options)


def test_a_participant_builds_eight_recorded_towers_and_is_paid_for_those_over_ten(session, log):
    finish(session)
    assert sorted(rewards(session)) == [-12] * 2 + [15] * 6
    assert sum(isinstance(record.event, TowerStarted) for record in log.read()) == 9
    assert session.page().text.endswith("You have earned 13.00 USD.")
    assert list(read_roster(log.path).participants) == ["007"]


def test_the_practice_robot_follows_neither_policy(session):
    until(session, lambda: session.trial.state.phase is Phase.FINISHED)
    assert [played.robot for played in session.trial.state.tower.rounds] == [
        "green",
        "blue",
        "green",
    ]


@pytest.mark.parametrize("phase", [Phase.IDLE, Phase.PERSON, Phase.ROBOT, Phase.FINISHED])
def test_a_stop_around_the_practice_outlasts_a_restart_and_so_does_its_resume(
    session, log, plans, phase
):
    until(session, lambda: session.trial.state.phase is phase)
    session.trial.pause(Paused(Cause.STOPPED, "Stopped."))
    reopened = BenchSession(log, plans["towers"])
    assert reopened.trial.state == session.trial.state
    assert (reopened.trial.state.pause.cause, reopened.trial.state.job) == (Cause.STOPPED, None)
    until(reopened, lambda: rewards(reopened))
    assert BenchSession(log, plans["towers"]).trial.state.pause is None


def test_the_practice_and_its_mishaps_are_left_out_of_the_analysis(session, log):
    until(session, lambda: session.trial.state.phase is Phase.PERSON)
    session.trial.pause(Paused(Cause.HAND, "A hand."))
    session.void("they misheard")
    until(session, lambda: session.trial.state.phase is Phase.FINISHED)
    session.trial.correct(0, "blue", "misread")
    finish(session)
    results = dataset_from_roster(read_roster(log.path))
    assert (len(results.games), analyze_dataset(results).numbers["faults"]) == (8, [])


def test_preferences_are_recoded_by_which_algorithm_came_second(session):
    finish(session, rating="7")
    rows = dataset_from_roster(session.study.roster).games
    assert [row.preference for row in rows[1::2]] == [
        7 if row.algorithm == "opaque" else 1 for row in rows[1::2]
    ]


def test_neither_screen_is_told_the_condition_unless_the_operator_asks(session):
    until(session, lambda: rewards(session) and session.trial.state.playing)
    assert session.page().instructions == session.study.roster.plan.protocol.texts.instructions
    shown = json.dumps(
        to_plain([replace(session.page(), instructions=""), public_state(session.trial.state)])
    )
    assert not any(word in shown for word in ("opaque", "transparent", "capable", "confused"))
    assert console_view(session).condition == ""
    assert session.participant.step.robot_type in console_view(session, reveal=True).condition


@pytest.mark.parametrize("seed", range(4))
def test_reopening_the_store_at_any_moment_resumes_in_place(session, log, plans, seed):
    draw = random.Random(seed)
    while session.participant.status is Status.ACTIVE:
        step(session)
        if rewards(session) and draw.random() < 0.2:
            before = (
                session.page(),
                session.trial.state.tower and session.trial.state.tower.blocks,
            )
            session = BenchSession(log, plans["towers"])
            assert (
                session.page(),
                session.trial.state.tower and session.trial.state.tower.blocks,
            ) == before
            assert session.trial.state.job is None
    assert sorted(rewards(session)) == [-12] * 2 + [15] * 6


def test_a_voided_tower_is_built_and_asked_about_again(session, log):
    until(session, lambda: len(rewards(session)) == 1, block="blue")
    step(session)
    session.void("the participant sneezed")
    assert rewards(session) == []
    finish(session)
    results = dataset_from_roster(read_roster(log.path))
    assert sorted(row.reward for row in results.games) == [-12] * 2 + [15] * 6
    assert [fault["cause"] for fault in analyze_dataset(results).numbers["faults"]] == ["voided"]


def test_a_correction_after_the_tower_changes_its_stored_reward(session, log):
    until(session, lambda: rewards(session), block="green")
    (before,) = rewards(session)
    run_command(
        session,
        ConsoleCommand(
            ConsoleAction.CORRECT, "misread", session.trial.state.tower.rounds[0].robot, round=0
        ),
    )
    ((_, _, done),) = read_roster(log.path).participants["007"].plays()
    assert done.reward >= before + 10
    assert done.moves[0].entered == "misread"


def test_a_replacement_takes_the_dropouts_seat_and_the_dropout_is_named(session):
    finish(session)
    session.enrol("008")
    until(session, lambda: rewards(session))
    with pytest.raises(InputError, match="008 has not finished"):
        session.enrol("009")
    session.drop_out("had to leave")
    session.enrol("009")
    assert [each.enrolment.seat for each in session.study.roster.participants.values()] == [0, 1, 1]
    assert list(
        analyze_dataset(dataset_from_roster(session.study.roster)).numbers["incomplete"]
    ) == ["008", "009"]


def test_a_store_refuses_another_design_but_takes_a_mended_text(session, log, edited_plan):
    with pytest.raises(InputError, match="ran another protocol"):
        BenchSession(log, edited_plan("towers", "seed: 1", "seed: 2"))
    session = BenchSession(log, edited_plan("towers", "build towers of", "build stacks of"))
    assert "build towers of" in session.page().text
    session.drop_out("left")
    session.enrol("008")
    assert "build stacks of" in session.page().text


def test_simulated_and_real_participants_cannot_mix(session):
    session.drop_out("left")
    with pytest.raises(InputError, match="cannot share a store"):
        session.enrol("sim", simulated=True)


def test_a_full_disk_refuses_the_event_and_loses_nothing(session, log):
    until(session, lambda: rewards(session))
    # SQLite gives the same error at its page limit as on a full disk.
    log._connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"):
        finish(session)
    log._connection.execute("PRAGMA max_page_count = 100000")
    finish(session)
    assert len(dataset_from_roster(read_roster(log.path)).games) == 8


def test_events_cannot_be_changed_and_a_second_writer_is_caught(session, log):
    with closing(sqlite3.connect(log.path)) as database:
        for statement in ("DELETE FROM events", "UPDATE events SET participant = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement)
            database.rollback()
    with closing(EventLog(log.path)) as other:
        session.note("first")
        with pytest.raises(StoreError, match="another program"):
            other.append([events.NoteAdded("second")])


def test_withdrawal_leaves_no_byte_of_the_participant_and_everyone_else_whole(session, log):
    finish(session)
    for name in ("wants-out", "stays"):
        session.enrol(name)
        session.note(f"private remark about {name}")
        finish(session)
    with (
        closing(EventLog(log.path, create=False)) as other,
        pytest.raises(InputError, match="stop the study"),
    ):
        other.erase("wants-out")
    assert log.erase("wants-out") > 100
    assert not any(b"wants-out" in file.read_bytes() for file in log.path.parent.iterdir())
    roster = read_roster(log.path)
    assert (
        len(dataset_from_roster(roster).games),
        roster.withdrawals,
        roster.free_seat(0),
    ) == (
        16,
        1,
        1,
    )
    with closing(sqlite3.connect(log.path)) as database, pytest.raises(sqlite3.IntegrityError):
        database.execute("DELETE FROM events")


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


def test_a_declined_policy_does_not_run_until_it_is_approved(session, log, plans):
    until(session, lambda: console_view(session).can_start)
    mark = events.ReviewMark("round 1", events.Objection.WRONGLY_HANDLED)
    run_command(session, ConsoleCommand(ConsoleAction.DECLINE, "no", "opaque", marks=(mark,)))
    session = BenchSession(log, plans["towers"])
    assert [review.marks for review in session.study.roster.reviews.values()] == [(mark,)]
    with pytest.raises(InputError, match="declined"):
        session.start_tower()
    run_command(session, ConsoleCommand(ConsoleAction.APPROVE, name="opaque"))
    session.start_tower()
    assert console_view(session).reviews == {"opaque": "approved", "transparent": "not reviewed"}


def test_a_supervisors_takeover_is_stored_and_marked_in_the_analysis(log, edited_plan):
    session = BenchSession(
        log,
        edited_plan(
            "towers", "blinded: true", "blinded: false", "supervised: false", "supervised: true"
        ),
    )
    session.enrol("a")
    flagged = 0
    while session.participant.status is Status.ACTIVE:
        if choice := console_view(session).choice:
            other = next(block for block in choice.returns if block != choice.proposed)
            run_command(
                session,
                ConsoleCommand(ConsoleAction.DECIDE, name=choice.proposed if flagged else other),
            )
            flagged += 1
        step(session)
    assert flagged > 1
    assert (
        analyze_dataset(dataset_from_roster(read_roster(log.path))).numbers["takeovers"]["towers"]
        == 1
    )


def test_a_mistyped_id_still_takes_the_last_debrief_off_the_screen(session, log, plans):
    finish(session)
    with pytest.raises(InputError, match="is taken"):
        session.enrol("007")
    for each in (session, BenchSession(log, plans["towers"])):
        assert (each.page().text, each.trial.state.tower) == (
            "Welcome. We will begin shortly.",
            None,
        )
    session.note("the next one is left-handed")
    assert session.study.roster.participants["007"].notes == []


def test_a_resume_that_was_meant_for_an_earlier_stop_is_refused(session):
    stop = Paused(Cause.STOPPED, "Stopped.")
    session.trial.pause(stop)
    resume = ConsoleCommand(ConsoleAction.RESUME, meant_for=console_view(session).moments["resume"])
    check_not_stale(session, resume)
    session.trial.resume()
    session.trial.pause(stop)
    with pytest.raises(InputError, match="things have changed"):
        check_not_stale(session, resume)


def test_only_the_operator_is_told_the_path_of_a_store_that_fails(session, log):
    session.trial.pause_unrecorded(Paused(Cause.STORE, f"{log.path} is full"))
    assert log.path.name in console_view(session).trial.pause.detail
    assert log.path.name not in public_state(session.trial.state).pause.detail


def test_the_report_and_the_export_each_say_whose_takeovers_they_count(log, edited_plan, tmp_path):
    supervised = edited_plan(
        "towers", "blinded: true", "blinded: false", "supervised: false", "supervised: true"
    )
    session = BenchSession(log, supervised)
    for name in ("leaves", "stays"):
        session.enrol(name)
        until(session, lambda: console_view(session).choice)
        session.trial.decide("green")
        while session.participant.step and not (name == "leaves" and rewards(session)):
            if choice := console_view(session).choice:
                session.trial.decide(choice.proposed)
            step(session)
        if name == "leaves":
            session.drop_out("left")
    findings = analyze_dataset(dataset_from_roster(session.study.roster))
    (told,) = (line for line in findings.summary if "overruled" in line)
    assert "in 1 tower of complete participants" in told and "has all 2" in told
    export_study(session.study.roster, tmp_path)
    towers = csv.DictReader((tmp_path / "towers.csv").read_text().splitlines())
    assert [row["status"] for row in towers if row["takeovers"] != "0"] == [
        "dropped out",
        "finished",
    ]
    assert "counts everyone's" in (tmp_path / "codebook.csv").read_text()


@pytest.mark.parametrize(
    ("terminal", "typed", "code"), [(True, "\n", 1), (True, "Y\n", 0), (False, "y\n", 2)]
)
def test_withdrawal_asks_at_a_terminal_and_else_needs_yes(
    session, log, monkeypatch, capsys, terminal, typed, code
):
    until(session, lambda: rewards(session))
    log.close()
    monkeypatch.setattr("sys.stdin", keyboard := io.StringIO(typed))
    keyboard.isatty = lambda: terminal
    assert main(["study", "withdraw", str(log.path), "007"]) == code
    printed = capsys.readouterr()
    assert bool(re.search(r"holds of 007.*games +1\b", printed.err, re.DOTALL)) == terminal
    assert ("exports, reports and backups" if terminal else "--yes") in printed.out + printed.err
    assert ("007" not in read_roster(log.path).participants) == (code == 0)


def test_withdrawal_finds_an_id_in_any_letter_case(log, plans):
    BenchSession(log, plans["towers"]).enrol("Ab12")
    log.close()
    assert main(["study", "withdraw", str(log.path), "aB12", "--yes"]) == 0
    assert not read_roster(log.path).participants


def test_a_mistyped_id_is_cancelled_until_the_first_tower_and_can_then_be_erased(log, plans):
    session = BenchSession(log, plans["towers"])
    session.enrol("Jo Smith")
    until(session, lambda: session.participant.play)
    session.study.cancel_enrolment(session.participant)
    assert session.page().text == plans["towers"].protocol.wording.say("bench_welcome")
    session.enrol("007")
    session.study.cancel_enrolment(session.participant)
    session.enrol("007")
    until(session, lambda: session.trial.state.playing)
    with pytest.raises(InputError, match="has begun"):
        session.study.cancel_enrolment(session.participant)
    assert [
        (name, each.enrolment.seat) for name, each in read_roster(log.path).participants.items()
    ] == [("007", 0)]
    log.close()
    assert main(["study", "withdraw", str(log.path), "jo smith", "--yes"]) == 0
    assert b"Jo Smith" not in log.path.read_bytes()


def test_a_hesitation_is_exported_as_no_pause_and_an_entered_block_has_no_response_time(
    session, log, tmp_path
):
    until(session, lambda: rewards(session))
    until(
        session, lambda: session.trial.state.playing and session.trial.state.phase is Phase.PERSON
    )
    session.trial.enter("red", "glare")
    since = session.participant.waiting_since
    session.study.record("007", ArmHesitated(0, Cause.HAND, "A hand came near.", 0.4))
    assert session.participant.waiting_since == since
    finish(session)
    export_study(read_roster(log.path), tmp_path)
    (row,) = read_rows(tmp_path / "faults.csv")
    assert [row[key] for key in ("tower", "fault", "round", "cause", "seconds_still")] == [
        "2",
        "hesitation",
        "1",
        "hand",
        "0.4",
    ]
    assert [row["clock"] for row in read_rows(tmp_path / "rounds.csv")[2:5]] == [
        "log",
        "operator",
        "log",
    ]
