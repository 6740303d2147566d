import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest

from opaque_ros.cli.main import main
from opaque_ros.errors import InputError
from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.reading import read_protocol
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.recording import RecordingPolicy
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.events import RecordingBegan
from opaque_ros.trial.events import PersonMoved, RobotMoved
from tests.support.bench_session import finish, step
from tests.support.plane_games import short_table
from tests.support.protocols import custom_plan, write_protocol


def consenting(session, policy, name):
    """Enrol someone, and make the bag that is then asked for."""
    session.enrol(name)
    step(session)
    bag = Path(policy.request().bag)
    bag.mkdir()
    (bag / "frames.mcap").write_text(name)
    return bag


def withdraw(store, name):
    return main(["study", "withdraw", str(store), name, "--yes"])


def test_a_participant_is_recorded_only_from_their_consent_to_their_end(log, plans, tmp_path):
    session = BenchSession(log, plans["towers"])
    policy = RecordingPolicy(session, log.path, tmp_path / "bags", "camera.yaml")
    session.enrol("no")
    assert not policy.request().bag
    session.answer(page_ticket(session.participant), {"consent": "I do not agree"})
    assert (session.participant.status.value, policy.request().bag) == ("declined", "")

    bag = consenting(session, policy, "../jo@uni.edu")
    assert (bag.parent, "uni" in bag.name) == (tmp_path / "bags", False)
    assert (policy.request().bag, policy.request().calibration) == (str(bag), "")
    finish(session)
    assert not policy.request().bag


def test_frames_are_kept_in_a_demo_and_where_the_protocol_says_so(tmp_path):
    for name, plan in ("demo", None), ("study", custom_plan(tmp_path, keep_frames=True)):
        with closing(EventLog(tmp_path / f"{name}.sqlite", durable=False)) as log:
            session = BenchSession(log, plan)
            policy = RecordingPolicy(session, log.path, tmp_path / "bags", "camera.yaml")
            if plan:
                consenting(session, policy, "007")
            assert Path(policy.request().calibration).name == "camera.yaml"


@pytest.mark.parametrize("name", ["towers", "towers-de"])
def test_the_shipped_consent_texts_rule_out_keeping_frames(edited_plan, name):
    with pytest.raises(InputError, match=r"keep_frames .* texts\.consent says"):
        edited_plan(name, "\ntexts:", "\nkeep_frames: true\ntexts:")


@pytest.mark.parametrize(
    ("consent", "promises"),
    [
        ("We do not record any video.", True),
        ("Camera images are never\nstored.", True),
        ("We keep no photographs.", True),
        ("We keep the camera's pictures. No names are kept.", False),
        ("Pictures are kept for a year, and not published.", False),
    ],
)
def test_other_promises_of_no_pictures_are_noticed(tmp_path, consent, promises):
    protocol = Path(write_protocol(tmp_path, keep_frames=True, texts={"consent": consent}))
    if promises:
        with pytest.raises(InputError, match="keep_frames"):
            read_protocol(protocol)
    else:
        assert read_protocol(protocol).keep_frames


def test_withdrawal_erases_a_participants_bags_wherever_they_are(plans, tmp_path, capsys):
    store = tmp_path / "lab" / "study.sqlite"
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, plans["towers"])
        beside = RecordingPolicy(session, store, store.parent / "bags", "")
        other = consenting(session, beside, "p1-b")
        session.drop_out("ill")
        first = consenting(session, beside, "p1")
        shutil.copytree(first, f"{first}-part2")
        # The study is started twice more, with other folders. One of those bags is then deleted.
        Path(RecordingPolicy(session, store, tmp_path / "disk", "").request().bag).mkdir()
        gone = RecordingPolicy(session, store, tmp_path / "gone", "").request().bag
        session.study.record("p1", RecordingBegan(str(tmp_path / "disk"), "."))
    moved = store.parent.rename(tmp_path / "moved")

    assert withdraw(moved / store.name, "P1") == 0
    assert [bag.name for bag in (moved / "bags").iterdir()] == [other.name]
    assert not list((tmp_path / "disk").iterdir())
    assert f"{gone} is not there" in capsys.readouterr().out


def test_a_bag_that_cannot_be_erased_leaves_the_store_knowing_it(plans, tmp_path, monkeypatch):
    store = tmp_path / "study.sqlite"
    with closing(EventLog(store, durable=False)) as log:
        session = BenchSession(log, plans["towers"])
        consenting(session, RecordingPolicy(session, store, tmp_path / "bags", ""), "p1")

    def refuse(folder):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as read_only:
        read_only.setattr(shutil, "rmtree", refuse)
        assert withdraw(store, "p1") == 2
    assert withdraw(store, "p1") == 0
    assert not list((tmp_path / "bags").iterdir())


def assert_times_are_the_logs(rounds, log):
    for column, kind in ("time", PersonMoved), ("robot_time", RobotMoved):
        stored = [f"{row.time:.3f}" for row in log.read() if isinstance(row.event, kind)]
        assert [row[column] for row in rounds] == stored[-len(rounds) :]


def test_the_export_gives_every_move_and_answer_its_time(log, plans, exported):
    began, session = time.time() - 0.001, BenchSession(log, plans["towers"])
    session.enrol("p1")
    finish(session)
    assert_times_are_the_logs(exported("rounds.csv"), log)
    answered = [float(row["time"]) for row in exported("answers.csv")]
    assert [began, *answered] == sorted([began, *answered])
    assert answered[-1] == pytest.approx(log.read()[-1].time, abs=0.001)


def test_a_demos_log_is_exported_too(log, tables, exported):
    trial = BenchSession(log, None, by_hand=True).trial
    trial.start(tables["opaque"], "capable", by_hand=True, ask_guess=True)
    tower = ("blue", "red", "red", "red", "red", "red")
    for height in range(len(tower) + 1):
        trial.see(Sight(View.CLEAR, tower[:height]))
    trial.guess("confused")
    trial.start(tables["transparent"], "capable")
    trial.abandon()
    towers = [(row["reward"], row["guess"], row["complete"]) for row in exported("towers.csv")]
    assert towers == [("6", "confused", "true"), ("0", "", "false")]
    rounds = exported("rounds.csv")
    assert [row["human"] for row in rounds] == ["blue", "red", "red"]
    assert_times_are_the_logs(rounds, log)


def test_a_demos_game_in_a_plane_is_exported_with_its_path(log, exported):
    trial = BenchSession(log, None).trial
    table = short_table(steps=1)
    trial.start(table, "capable")
    trial.see(Sight(View.CLEAR))
    trial.arm_finished(trial.state.jobs)
    trial.steer(table.game.human_actions[0])
    trial.see(Sight(View.CLEAR))
    trial.arm_finished(trial.state.jobs)
    [row] = exported("rounds.csv")
    arrival = table.game.move(table.game.start, row["human"], row["robot"])
    assert (float(row["plane_x"]), float(row["plane_y"])) == pytest.approx(arrival)
