import csv
import json
import random
from dataclasses import replace

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis import analyze
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.console import (
    ConsoleAction,
    ConsoleCommand,
    check_not_stale,
    console_view,
    run_command,
)
from opaque_ros.study.store import events
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.events import ArmHesitated, Cause, GameStarted, Paused
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase
from tests.support.bench_session import MAX_STEPS, finish, rewards, step, until
from tests.support.protocols import custom_plan, form

REWARDS_OF_ALL_RED = [-12] * 2 + [15] * 6
SUPERVISED = ("blinded: true", "blinded: false", "supervised: false", "supervised: true")


@pytest.fixture
def session(log, plans):
    bench = BenchSession(log, plans["towers"])
    bench.enrol("007")
    return bench


def until_phase(session, phase):
    until(session, lambda: session.trial.state.phase is phase)


def test_a_participant_builds_eight_recorded_towers_and_is_paid_for_those_over_ten(session, log):
    finish(session)
    assert sorted(rewards(session)) == REWARDS_OF_ALL_RED
    assert sum(isinstance(stored.event, GameStarted) for stored in log.read()) == 9
    assert session.page().text.endswith("You have earned 13.00 USD.")
    assert list(read_roster(log.path).participants) == ["007"]


def test_the_practice_robot_follows_neither_policy(session):
    until_phase(session, Phase.FINISHED)
    blocks = [played.robot for played in session.trial.state.episode.rounds]
    assert blocks == ["green", "blue", "green"]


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


def test_the_practice_and_its_faults_are_left_out_of_the_data(session, log, exported):
    until_phase(session, Phase.PERSON)
    session.trial.pause(Paused(Cause.HAND, "A hand."))
    session.void("they misheard")
    until_phase(session, Phase.FINISHED)
    session.trial.correct(0, "blue", "misread")
    finish(session)
    participant = read_roster(log.path).participants["007"]
    assert (participant.faults, participant.voided) == ([], [])
    assert len(exported("towers.csv")) == 8


def test_preferences_are_recoded_by_which_algorithm_came_second(session, exported):
    finish(session, rating="7")
    for second in exported("towers.csv")[1::2]:
        assert second["preference_for_opaque"] == ("7" if second["algorithm"] == "opaque" else "1")


def test_neither_screen_is_told_the_condition_unless_the_operator_asks(session):
    until(session, lambda: rewards(session) and session.trial.state.playing)
    page = session.page()
    assert page.instructions == session.study.roster.plan.protocol.texts.instructions
    sent = to_plain([replace(page, instructions=""), public_state(session.trial.state)])
    for word in ("opaque", "transparent", "capable", "confused"):
        assert word not in json.dumps(sent)
    assert console_view(session).condition == ""
    assert session.participant.step.robot_type in console_view(session, reveal=True).condition


@pytest.mark.parametrize("seed", range(4))
def test_reopening_the_store_at_any_moment_resumes_in_place(session, log, plans, seed):
    def shown(bench):
        return bench.page(), bench.trial.state.episode and bench.trial.state.episode.moves

    rng = random.Random(seed)
    while session.participant.status is Status.ACTIVE:
        step(session)
        if rewards(session) and rng.random() < 0.2:
            before = shown(session)
            session = BenchSession(log, plans["towers"])
            assert shown(session) == before
            assert session.trial.state.job is None
    assert sorted(rewards(session)) == REWARDS_OF_ALL_RED


def test_a_voided_tower_is_built_and_asked_about_again(session, exported):
    until(session, lambda: rewards(session), block="blue")
    step(session)
    session.void("the participant sneezed")
    assert rewards(session) == []
    finish(session)
    assert sorted(float(row["reward"]) for row in exported("towers.csv")) == REWARDS_OF_ALL_RED
    assert [row["cause"] for row in exported("faults.csv")] == ["voided"]


def test_a_correction_after_the_tower_changes_its_stored_reward(session, log):
    until(session, lambda: rewards(session), block="green")
    (before,) = rewards(session)
    robots_block = session.trial.state.episode.rounds[0].robot
    run_command(session, ConsoleCommand(ConsoleAction.CORRECT, "misread", robots_block, round=0))
    ((_, _, result),) = read_roster(log.path).participants["007"].plays()
    assert result.reward >= before + 10
    assert result.moves[0].entered == "misread"


def test_a_replacement_takes_the_dropouts_seat_and_the_dropout_is_named(session, log):
    finish(session)
    session.enrol("008")
    until(session, lambda: rewards(session))
    with pytest.raises(InputError, match="008 has not finished"):
        session.enrol("009")
    session.drop_out("had to leave")
    session.enrol("009")
    everyone = session.study.roster.participants.values()
    assert [participant.enrolment.seat for participant in everyone] == [0, 1, 1]
    assert list(analyze(log.path).numbers["incomplete"]) == ["008", "009"]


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


def test_a_full_disk_refuses_the_event_and_loses_nothing(session, full_disk, exported):
    until(session, lambda: rewards(session))
    with full_disk(), pytest.raises(StoreError, match="disk is full"):
        finish(session)
    finish(session)
    assert len(exported("towers.csv")) == 8


def test_a_declined_policy_does_not_run_until_it_is_approved(session, log, plans):
    until(session, lambda: console_view(session).can_start)
    mark = events.ReviewMark("round 1", events.Objection.WRONGLY_HANDLED)
    run_command(session, ConsoleCommand(ConsoleAction.DECLINE, "no", "opaque", marks=(mark,)))
    session = BenchSession(log, plans["towers"])
    assert [review.marks for review in session.study.roster.reviews.values()] == [(mark,)]
    with pytest.raises(InputError, match="declined"):
        session.start_episode()
    run_command(session, ConsoleCommand(ConsoleAction.APPROVE, name="opaque"))
    session.start_episode()
    assert console_view(session).reviews == {"opaque": "approved", "transparent": "not reviewed"}


def test_a_supervisors_takeover_is_stored_and_marked_in_the_analysis(log, edited_plan):
    session = BenchSession(log, edited_plan("towers", *SUPERVISED))
    session.enrol("a")
    decisions = 0
    while session.participant.status is Status.ACTIVE:
        if choice := console_view(session).choice:
            other = next(block for block in choice.returns if block != choice.proposed)
            block = other if decisions == 0 else choice.proposed
            run_command(session, ConsoleCommand(ConsoleAction.DECIDE, name=block))
            decisions += 1
        step(session)
    assert decisions > 1
    assert analyze(log.path).numbers["takeovers"]["towers"] == 1


def test_the_report_and_the_export_each_say_whose_takeovers_they_count(log, edited_plan, exported):
    session = BenchSession(log, edited_plan("towers", *SUPERVISED))
    for name, towers in (("leaves", 1), ("stays", 8)):
        session.enrol(name)
        until_phase(session, Phase.CHOOSING)
        session.trial.decide("green")
        while len(rewards(session)) < towers:
            if session.trial.state.phase is Phase.CHOOSING:
                session.trial.decide(session.trial.state.episode.proposed)
            step(session)
        if name == "leaves":
            session.drop_out("left")
    finish(session)

    summary = " ".join(analyze(log.path).summary)
    assert "in 1 tower of complete participants" in summary
    assert "has all 2" in summary
    statuses = [row["status"] for row in exported("towers.csv") if row["takeovers"] != "0"]
    assert statuses == ["dropped out", "finished"]
    assert any("whatever the" in row["meaning"] for row in exported("codebook.csv"))


def test_a_mistyped_id_still_takes_the_last_debrief_off_the_screen(session, log, plans):
    finish(session)
    with pytest.raises(InputError, match="is taken"):
        session.enrol("007")
    for bench in (session, BenchSession(log, plans["towers"])):
        assert bench.page().text == "Welcome. We will begin shortly."
        assert bench.trial.state.episode is None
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


def test_a_mistyped_id_is_cancelled_until_the_first_tower_and_can_then_be_erased(log, plans):
    session = BenchSession(log, plans["towers"])
    session.enrol("Jo Smith")
    until(session, lambda: session.participant.play)
    session.cancel_enrolment()
    assert session.page().text == "Welcome. We will begin shortly."
    session.enrol("007")
    session.cancel_enrolment()
    session.enrol("007")
    until(session, lambda: session.trial.state.playing)
    with pytest.raises(InputError, match="has begun"):
        session.cancel_enrolment()
    (participant,) = read_roster(log.path).participants.values()
    assert (participant.id, participant.enrolment.seat) == ("007", 0)
    log.close()
    assert main(["study", "withdraw", str(log.path), "jo smith", "--yes"]) == 0
    assert b"Jo Smith" not in log.path.read_bytes()


def test_a_hesitation_is_no_pause_and_an_entered_block_has_no_response_time(session, exported):
    until(session, lambda: rewards(session))
    until_phase(session, Phase.PERSON)
    session.trial.enter("red", "glare")
    waiting_since = session.participant.waiting_since
    session.study.record("007", ArmHesitated(0, Cause.HAND, "A hand came near.", 0.4))
    assert session.participant.waiting_since == waiting_since
    finish(session)
    (row,) = exported("faults.csv")
    assert (row["tower"], row["round"], row["seconds_still"]) == ("2", "1", "0.4")
    assert (row["fault"], row["cause"]) == ("hesitation", "hand")
    assert [row["clock"] for row in exported("rounds.csv")[2:5]] == ["log", "operator", "log"]


def test_a_probe_keeps_the_arm_still_even_through_a_restart(tmp_path, log):
    plan = custom_plan(tmp_path, forms=[form("between_moves", probe="shares")])
    session = BenchSession(log, plan)
    session.enrol("a")
    until_phase(session, Phase.ASKING)
    session = BenchSession(log, plan)
    while session.trial.state.pause:
        session.trial.resume()
    while session.trial.state.job:
        session.trial.arm_finished(session.trial.state.jobs)
    assert session.page().probing
    assert (session.trial.state.phase, len(session.trial.state.episode.rounds)) == (Phase.ASKING, 1)

    with pytest.raises(InputError, match="Please answer"):
        session.answer(session.page().ticket, {"between_moves": "20 30 50"})
    for answer in ("25 75", "0 100"):
        until_phase(session, Phase.ASKING)
        session.answer(session.page().ticket, {"between_moves": answer})
    until(session, lambda: rewards(session))

    responses = read_roster(log.path).participants["a"].responses()
    beliefs = {
        response.moves_before: response.form.questions[0].shares(response.answers["between_moves"])
        for response in responses
        if response.form.after_move
    }
    assert {moves: shares["capable"] for moves, shares in beliefs.items()} == {1: 0.75, 2: 1}


def test_a_game_in_a_plane_is_probed_restarted_voided_and_exported_as_a_tower_is(log, tmp_path):
    plan = custom_plan(
        tmp_path,
        tasks={"reaching": {"game": "reach", "steps": 2}},
        policies={"showing": {"kind": "shown_by", "moves": 1}},
        forms=[form("between_moves", probe="guess")],
    )
    session = BenchSession(log, plan, home_first=True)
    session.enrol("007")

    def go_until(done):
        for _ in range(MAX_STEPS):
            if done():
                return
            if session.trial.state.phase is Phase.ASKING:
                session.answer(session.page().ticket, {"between_moves": "capable"})
            else:
                step(session, block="45")
        raise AssertionError("the session did not get there")

    go_until(lambda: session.trial.state.job and session.trial.state.episode.person_move)
    job = session.trial.state.job
    session = BenchSession(log, plan, home_first=True)
    assert session.trial.state.pause.cause is Cause.RESTARTED
    go_until(lambda: session.trial.state.job)
    assert session.trial.state.job == job
    go_until(lambda: session.trial.state.phase is Phase.FINISHED)
    view = console_view(session)
    assert (view.blocks, view.prompt) == ((), "Start the game.")
    session.void("a fire drill")
    go_until(lambda: session.participant.status is Status.FINISHED)

    game = plan.game("reaching")
    for _, _, result in read_roster(log.path).participants["007"].plays():
        state = game.start
        for move in result.moves:
            state = game.move(state, "45", move.robot)
        assert (result.reward, len(result.probes)) == (pytest.approx(game.final_reward(state)), 1)
    assert main(["study", "export", str(log.path), "--output", str(tmp_path / "data")]) == 0
    *earlier, last = csv.DictReader((tmp_path / "data" / "rounds.csv").read_text().splitlines())
    assert len(earlier) == 3
    assert (float(last["plane_x"]), float(last["plane_y"])) == pytest.approx(state)


SPATIAL_GAME = """
from opaque_ros.games import ContinuousGame, RobotType

MOVES = {"out": (0.1, 0.2, 0.05), "stay": (0, 0, 0)}

class Lift(ContinuousGame):
    def next_states(self, states, human, robot):
        return states + human

    def final_rewards(self, states, robot_type):
        return states[:, 2]

def make_game():
    return Lift(
        steps=2,
        box=dict.fromkeys("xyz", (0, 1)),
        start=(0, 0, 0),
        human_moves=MOVES,
        robot_moves=MOVES,
        robot_types=tuple(RobotType(name, 0.5, tuple(MOVES)) for name in "ab"),
    )
"""


def test_the_export_places_a_game_of_three_axes_by_its_first_two(log, tmp_path):
    (tmp_path / "lift.py").write_text(SPATIAL_GAME)
    tasks, policies = {"lifting": {"game": "lift.py"}}, {"hiding": {"kind": "opaque"}}
    plan = custom_plan(tmp_path, tasks=tasks, policies=policies, require="any")
    session = BenchSession(log, plan, home_first=True)
    session.enrol("007")
    finish(session, block="out")
    assert main(["study", "export", str(log.path), "--output", str(tmp_path / "data")]) == 0
    first, second, *_ = csv.DictReader((tmp_path / "data" / "rounds.csv").read_text().splitlines())
    assert (first["plane_x"], first["plane_y"], second["plane_y"]) == ("0.1", "0.2", "0.4")


def test_a_game_in_a_plane_cannot_be_supervised(log, tmp_path):
    tasks = {"steering": {"game": "plane", "steps": 1}}
    plan = custom_plan(tmp_path, tasks=tasks, require="any", supervised=True, blinded=False)
    with pytest.raises(InputError, match="only a tower can be supervised"):
        BenchSession(log, plan)
