"""What the trial makes of what the camera sees."""

import pytest

from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase
from tests.support.played_trial import PlayedTrial


def test_the_published_towers_replay_to_their_robot_blocks_and_rewards(tables, published_towers):
    assert len(published_towers) == 104
    for row in published_towers:
        trial = PlayedTrial(tables[row["algorithm"]], row["robot_type"])
        trial.play(*row["human_blocks"].split())
        assert list(trial.state.episode.robot_moves) == row["robot_blocks"].split()
        assert (trial.reward, trial.state.phase) == (float(row["reward"]), Phase.FINISHED)


def test_the_robot_chooses_before_the_person_is_read_and_moves_after(trial):
    assert trial.log[-1] == events.RobotChose(0, "red")
    trial.show("blue", person_near=True)
    trial.show(view=View.MOVING)
    assert trial.state.job is None
    trial.show("blue")
    assert trial.log[-2:] == [events.PersonMoved(0, "blue"), events.ArmSent(0, park=False)]


def test_one_frame_without_the_hand_does_not_send_the_arm(trial):
    trial.show("blue", person_near=True)
    trial.see(Sight(View.CLEAR, ("blue",), stamp=trial.clock + 0.1))
    assert trial.state.job is None


def test_an_eager_persons_block_is_read_only_after_the_robots_next_is_recorded(trial):
    trial.show("blue")
    trial.arm_finished(1)
    trial.show("blue", "red", "green", seconds=0.2)
    recorded = [type(event) for event in trial.log[-4:-1]]
    assert recorded == [events.RobotMoved, events.RobotChose, events.PersonMoved]


def test_a_tower_does_not_begin_until_the_table_is_empty(tables):
    trial = Trial(lambda events: None)
    trial.start(tables["opaque"], "Confused")
    trial.see(Sight(View.CLEAR, ("red",)))
    assert trial.state.phase is Phase.CLEARING


@pytest.mark.parametrize(
    ("blocks", "fields", "cause"),
    [
        (("blue", "red", "red", "red"), {}, Cause.TWO_BLOCKS),
        (("blue",), {}, Cause.FALLEN),
        (("green", "red"), {}, Cause.WRONG_TOWER),
        (("blue", "red", "orange"), {}, Cause.WRONG_TOWER),
        (("blue", "red", "red"), {"lean": 0.5}, Cause.LEANING),
        ((), {"view": View.FALLEN, "seconds": 1}, Cause.FALLEN),
        ((), {"view": View.UNSURE, "seconds": 5}, Cause.UNREADABLE),
        ((), {"view": View.BUMPED, "seconds": 2}, Cause.CAMERA),
        ((), {"view": View.DARK}, Cause.CAMERA),
        ((), {"view": View.NO_CAMERA}, Cause.CAMERA),
    ],
)
def test_a_doubtful_tower_pauses_with_its_cause_and_scores_nothing(trial, blocks, fields, cause):
    trial.play("blue")
    trial.show(*blocks, **fields)
    assert trial.cause is cause
    trial.show("blue", "red", "red")
    assert (trial.state.job, trial.reward) == (None, -4)
    trial.resume()
    trial.play("red", "red")
    assert trial.reward == 6


def test_a_bumped_camera_stops_a_moving_arm_at_once(trial):
    trial.show("red")
    trial.show(view=View.BUMPED)
    assert (trial.cause, trial.state.job) == (Cause.CAMERA, None)


def test_a_person_may_take_as_long_as_they_like(trial):
    trial.show(view=View.BLOCKED, person_near=True, seconds=120)
    assert trial.cause is None


def test_a_robot_block_that_never_arrives_is_not_scored(trial):
    trial.show("blue")
    trial.arm_finished(1)
    trial.show("blue", seconds=3)
    assert (trial.cause, trial.reward) == (Cause.GRASP, 0)


@pytest.mark.parametrize("was_placed", [False, True])
def test_an_interrupted_arm_parks_and_stacks_again_only_if_its_block_is_missing(trial, was_placed):
    trial.show("blue")
    trial.show(view=View.BLOCKED, person_near=True)
    assert (trial.cause, trial.state.job) == (Cause.HAND, None)
    trial.arm_finished(1)
    trial.resume()
    trial.show(view=View.BLOCKED, person_near=True)
    assert trial.state.job is None
    trial.show(view=View.BLOCKED)
    assert trial.state.job.park
    trial.arm_finished(2)
    trial.show(*["blue", "red"][: 1 + was_placed])
    assert len(trial.state.episode.rounds) == was_placed
    assert was_placed or trial.state.job.resumed


def test_with_no_arm_a_wrong_robot_block_pauses_until_it_is_put_right(tables):
    trial = PlayedTrial(tables["transparent"], by_hand=True)
    assert public_state(trial.state).asked == ""
    trial.show("red")
    assert public_state(trial.state).asked == "yellow"
    trial.show("red", "blue", seconds=1)
    assert trial.cause is Cause.WRONG_TOWER
    trial.show("red", "yellow")
    assert (trial.cause, trial.reward) == (None, -4)


def test_an_arm_left_at_the_tower_goes_home_before_the_next_one_begins(tables):
    trial = PlayedTrial(tables["opaque"], home_first=True)
    assert trial.state.job.park
    trial.arm_finished(1)
    trial.show()
    trial.show("blue")
    assert (trial.state.job.park, trial.state.job.resumed) == (False, False)
