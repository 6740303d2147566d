"""Each sentence of the methods section follows from the store."""

import pytest

from opaque_ros.study.analysis import analyze
from opaque_ros.study.analysis.data.dataset import dataset_from_roster
from opaque_ros.study.analysis.report.sections.methods import study_methods
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.online import OnlineStudy
from opaque_ros.study.session.rehearsal import RATIONAL, rehearse
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.participant import Status
from opaque_ros.study.store.roster import read_roster
from opaque_ros.trial.events import ArmHesitated, Cause
from opaque_ros.trial.state import Phase
from tests.support.bench_session import until
from tests.support.online_participants import take
from tests.support.protocols import custom_plan, form


def dataset(log):
    return dataset_from_roster(read_roster(log.path))


def methods(log):
    return " ".join(study_methods(dataset(log).sample))


def rehearsed_methods(log, plan, count=4):
    rehearse(log, plan, count, [RATIONAL], seed=0)
    return methods(log)


def at_a_bench(log, plan, **bench):
    session = BenchSession(log, plan, **bench)
    session.enrol("p1")
    return session


def finish(session):
    until(session, lambda: session.participant.status is Status.FINISHED)


def test_a_policy_that_is_called_opaque_is_reported_as_what_it_is(tmp_path, log):
    text = rehearsed_methods(
        log, custom_plan(tmp_path, factors={"length": {"levels": [3, 12]}}, require="any"), 2
    )
    assert "maximised" not in text
    assert (
        "The opaque policy was solved for the reward alone, weighing the types as the incremental "
        "human" in text
    )
    conditions = analyze(log.path).numbers["conditions"]
    assert [tuple(condition.values()) for condition in conditions] == [
        ("opaque", "tower, 3 moves", "fully_opaque", 0, 15),
        ("transparent", "tower, 3 moves", "not_opaque", 1, 13.5),
        ("opaque", "tower, 12 moves", "fully_opaque", 0, 60),
        ("transparent", "tower, 12 moves", "not_opaque", 1, 67.5),
    ]


def test_a_verdict_that_differs_between_games_is_given_for_each(log, plans):
    text = rehearsed_methods(log, plans["horizons"], 1)
    assert "In three moves, it is rationally opaque, and reveals 0 bits" in text
    assert "In six moves, it is not opaque, and reveals 1 bit" in text


def test_a_ready_table_is_not_said_to_have_been_solved(tmp_path, log, tables):
    for name, table in tables.items():
        (tmp_path / f"{name}.json").write_text(table.to_json())
    ready = {"tower": {"tables": {name: f"{name}.json" for name in tables}}}
    text = rehearsed_methods(log, custom_plan(tmp_path, tasks=ready), 1)
    assert "was a ready table (opaque.json)" in text
    assert "solved" not in text


@pytest.mark.parametrize(
    ("count", "words"), [(4, "analysed fill whole sets"), (6, "do not fill whole sets")]
)
def test_counterbalancing_is_claimed_only_of_whole_sets(tmp_path, log, count, words):
    assert words in rehearsed_methods(log, custom_plan(tmp_path), count)


def test_a_scale_is_described_by_the_labels_that_people_saw(tmp_path, log):
    rating = form(
        "end", scale=["unseen", "unseen too"], points=3, labels=["Never", "Sometimes", "Always"]
    )
    assert "from 1 (Never) to 3 (Always)" in rehearsed_methods(
        log, custom_plan(tmp_path, forms=[rating]), 2
    )
    assert "unseen" not in dataset(log).measures["end"].spec.description


def test_a_question_is_quoted_as_it_was_put_and_not_as_it_was_later_reworded(log, edited_plan):
    rehearsed_methods(log, edited_plan("driving"), 1)
    Study(log, edited_plan("driving", "I preferred sharing", "I loved sharing"))
    assert "I preferred sharing" in methods(log)
    assert "loved" not in methods(log)


def test_a_rule_that_could_not_apply_is_not_reported_as_applied(tmp_path, log):
    assert "exclu" not in rehearsed_methods(
        log, custom_plan(tmp_path, exclude={"under_minutes": 5}), 1
    )


@pytest.mark.parametrize("keys", [{}, {"kind": "towers"}])
def test_a_bench_with_an_arm_says_so_and_times_the_moves(tmp_path, log, keys):
    finish(at_a_bench(log, custom_plan(tmp_path, **keys)))
    assert "a robot arm placed the robot's blocks, and a camera read the tower" in methods(log)
    assert "move_seconds" in dataset(log).measures


def test_without_a_camera_the_methods_say_that_there_was_no_arm_and_no_move_is_timed(tmp_path, log):
    session = at_a_bench(log, custom_plan(tmp_path), by_hand=True, tapped=True)
    trial = session.trial
    for _ in range(session.participant.game_count):
        until(session, lambda: trial.state.playing)
        while trial.state.playing:
            trial.enter(trial.state.episode.chosen if trial.state.episode.person_move else "red")
    assert "there was no robot arm and no camera" in methods(log)
    assert "The operator entered all of the participants' moves" in methods(log)
    assert "move_seconds" not in dataset(log).measures


@pytest.mark.parametrize("keys", [{}, {"kind": "towers"}])
def test_the_arms_hesitations_are_counted_by_condition(tmp_path, log, keys):
    session = at_a_bench(log, custom_plan(tmp_path, **keys))
    until(session, lambda: session.trial.state.phase is Phase.ROBOT)
    play = session.participant.play
    session.study.record(
        "p1", *(ArmHesitated(0, Cause.CAMERA, "It waited.", seconds) for seconds in (1.5, 2))
    )
    finish(session)
    analysis = analyze(log.path)
    condition = {"algorithm": play.algorithm, "robot_type": play.robot_type, "levels": {}}
    assert analysis.numbers["hesitations"] == [{**condition, "count": 2, "seconds": 3.5}]
    assert "The arm hesitated 2 times, for 3.5 s in all." in analysis.summary


def test_a_platforms_id_is_not_in_the_results(log, plans):
    take(OnlineStudy(log, plans["driving"]), "5f3c9a1b2d4e6f708192a3b4", 11)
    (name,) = dataset(log).incomplete
    assert "5f3c" not in name
