import functools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opaque_ros.errors import InputError
from opaque_ros.io.records import to_plain
from opaque_ros.perception.sight import Sight, View
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import Phase, TrialState, apply_event, possible_jobs
from tests.support.played_trial import PlayedTrial

STOP = Paused(Cause.STOPPED, "Stopped.")
BLOCKS = st.sampled_from(["red", "green", "blue", "yellow"])


@pytest.fixture
def trial(tables):
    return PlayedTrial(tables["opaque"])


def test_all_published_towers_replay_to_their_robot_blocks_and_rewards(tables, published_towers):
    assert len(published_towers) == 104
    for row in published_towers:
        trial = PlayedTrial(tables[row["algorithm"]], row["robot_type"])
        trial.play(*row["human_blocks"].split())
        assert [played.robot for played in trial.state.tower.rounds] == row["robot_blocks"].split()
        assert (trial.reward, trial.state.phase) == (float(row["reward"]), Phase.FINISHED)


def test_the_robot_chooses_before_the_person_is_read_and_moves_after(trial):
    assert trial.log[-1] == events.RobotChose(0, "red")
    trial.show("blue", person_near=True)
    trial.show(view=View.MOVING)
    assert trial.state.job is None
    trial.show("blue")
    assert trial.log[-2:] == [events.PersonPlaced(0, "blue"), events.ArmSent(0, park=False)]


def test_one_frame_without_the_hand_does_not_send_the_arm(trial):
    trial.show("blue", person_near=True)
    trial.see(Sight(View.CLEAR, ("blue",), stamp=trial.clock + 0.1))
    assert trial.state.job is None


def test_an_eager_persons_block_is_read_only_after_the_robots_next_is_recorded(trial):
    trial.show("blue")
    trial.arm_finished(1)
    trial.show("blue", "red", "green", seconds=0.2)
    assert [type(event) for event in trial.log[-4:-1]] == [
        events.RobotPlaced,
        events.RobotChose,
        events.PersonPlaced,
    ]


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
    assert len(trial.state.tower.rounds) == was_placed
    assert was_placed or trial.state.job.resumed


def test_a_stop_latches_even_between_towers(tables, trial):
    trial.pause(STOP)
    trial.abandon()
    trial.start(tables["opaque"], "capable")
    trial.show()
    trial.show("red")
    assert (trial.state.phase, trial.cause) == (Phase.CLEARING, Cause.STOPPED)


def test_a_log_that_sends_the_arm_during_a_pause_gives_no_job_and_resumes_by_going_home(trial):
    trial.show("red")
    history = [STOP, *trial.log]
    assert functools.reduce(apply_event, history, TrialState()).job is None
    reopened = Trial(lambda _: None, history)
    assert (reopened.state.pause, reopened.state.phase) == (STOP, Phase.INTERRUPTED)
    reopened.resume()
    assert reopened.state.job is None
    reopened.see(Sight(View.CLEAR, ("red",)))
    assert reopened.state.job.park


def test_a_pause_that_could_not_be_recorded_precedes_the_next_event(trial):
    trial.show("red")
    trial.pause_unrecorded(Paused(Cause.STORE, "The disk is full."))
    trial.hand_over()
    assert functools.reduce(apply_event, trial.log, TrialState()) == trial.state


def test_what_cannot_be_recorded_does_not_happen(trial):
    def full_disk(_):
        raise OSError

    trial._record = full_disk
    with pytest.raises(OSError):
        trial.show("red")
    assert trial.state.job is None


def test_by_hand_a_wrong_robot_block_pauses_until_it_is_put_right(tables):
    trial = PlayedTrial(tables["transparent"], by_hand=True)
    assert public_state(trial.state).asked == ""
    trial.show("red")
    assert public_state(trial.state).asked == "yellow"
    trial.show("red", "blue", seconds=1)
    assert trial.cause is Cause.WRONG_TOWER
    trial.show("red", "yellow")
    assert (trial.cause, trial.reward) == (None, -4)


def test_tapped_blocks_must_follow_the_robots_choice(tables):
    trial = PlayedTrial(tables["opaque"], tapped=True)
    trial.enter("Green")
    with pytest.raises(InputError, match="robot's block is red"):
        trial.enter("green")
    trial.enter("red")
    assert trial.reward == -5


def test_the_answer_follows_the_guess(tables):
    trial = PlayedTrial(tables["opaque"], ask_guess=True)
    trial.play("red", "red", "red")
    assert public_state(trial.state).explanation is None
    trial.guess("confused")
    answer = public_state(trial.state).explanation
    assert (answer.robot_type, answer.guess, answer.algorithm) == ("capable", "confused", "opaque")


@given(person=st.tuples(BLOCKS, BLOCKS, BLOCKS))
def test_the_public_state_is_the_same_for_robots_that_stack_the_same(tables, person):
    def shown(algorithm, robot_type):
        trial, states = PlayedTrial(tables[algorithm], robot_type), []
        for block in person:
            states.append(public_state(trial.state))
            trial.play(block)
        return json.dumps(to_plain([*states, public_state(trial.state)]))

    assert (
        shown("opaque", "capable")
        == shown("opaque", "confused")
        == shown("transparent", "confused")
    )


MOVES = st.one_of(
    BLOCKS,
    st.sampled_from(["robot", "arm done", "hand", "dark", "fall", "stop", "resume", "restart"]),
)


@given(moves=st.lists(MOVES, max_size=60))
def test_whatever_happens_the_log_alone_gives_the_state_and_no_round_counts_twice(tables, moves):
    trial = PlayedTrial(tables["transparent"])
    for move in moves:
        tower = trial.state.tower
        if move == "restart":
            Trial.__init__(trial, trial.log.extend, list(trial.log))
            assert trial.state.job is None
        else:
            {
                "robot": lambda: trial.show(*tower.blocks, tower.chosen or "red"),  # noqa: B023
                "arm done": lambda: trial.arm_finished(trial.state.jobs),
                "hand": lambda: trial.show(view=View.BLOCKED, person_near=True),
                "dark": lambda: trial.show(view=View.DARK),
                "fall": trial.show,
                "stop": lambda: trial.pause(STOP),
                "resume": trial.resume,
            }.get(move, lambda: trial.show(*tower.blocks, move))()  # noqa: B023
        assert not (trial.state.pause and trial.state.job)

    kinds = (events.RobotChose, events.PersonPlaced, events.RobotPlaced)
    played = [
        (event.round, kinds.index(type(event))) for event in trial.log if isinstance(event, kinds)
    ]
    assert played == [divmod(count, 3) for count in range(len(played))]
    assert Trial(lambda _: None, trial.log).state.tower == trial.state.tower


def test_a_correction_rescores_the_round_and_outranks_the_camera_at_that_height(trial):
    trial.play("green")
    with pytest.raises(InputError, match="give a reason"):
        trial.correct(0, "red", " ")
    trial.correct(0, "red", "glare")
    trial.show("green", "red", "red")
    assert (trial.reward, trial.cause, trial.state.job.tower) == (5, None, ("red", "red", "red"))


def test_an_unreadable_tower_can_be_played_on_the_operators_word(trial):
    trial.show(view=View.UNSURE, seconds=5)
    trial.enter("blue", "the camera is unsure")
    trial.resume()
    trial.show(view=View.UNSURE, person_near=True)
    assert trial.state.job is None
    trial.show(view=View.UNSURE)
    trial.arm_finished(1)
    trial.enter("red", "the camera is unsure")
    assert trial.reward == -4


def test_after_a_missed_grasp_the_block_can_be_placed_by_hand(trial):
    trial.show("red")
    trial.pause(Paused(Cause.GRASP, "Missed."))
    trial.hand_over()
    trial.resume()
    trial.show("red")
    trial.arm_finished(2)
    trial.show("red", seconds=10)
    assert (trial.state.job, trial.cause, public_state(trial.state).asked) == (None, None, "red")
    trial.show("red", "red")
    trial.show("red", "red", "red")
    assert (trial.reward, trial.state.job.block) == (5, "red")


def test_at_a_flagged_state_nothing_is_read_until_the_supervisor_has_chosen_a_legal_block(tables):
    trial = PlayedTrial(tables["opaque"], "confused", flagged=((0, (0.5, 0.5)),))
    trial.show("green")
    assert trial.state.phase is Phase.CHOOSING
    with pytest.raises(InputError, match="choose from red, green"):
        trial.decide("blue")
    trial.decide("green")
    trial.play("green", "red")
    assert (trial.reward, trial.state.tower.takeovers) == (10, (0,))


def test_an_arm_left_at_the_tower_goes_home_before_the_next_one_begins(tables):
    trial = PlayedTrial(tables["opaque"], home_first=True)
    assert trial.state.job.park
    trial.arm_finished(1)
    trial.show()
    trial.show("blue")
    assert (trial.state.job.park, trial.state.job.resumed) == (False, False)


def test_the_arm_is_halted_before_its_pause_is_written(tables):
    trial, logged = PlayedTrial(tables["opaque"]), []
    trial.on_pause = lambda: logged.append(list(trial.log))
    trial.show("red")
    before = list(trial.log)
    trial.show("red", person_near=True)
    assert (logged, trial.cause) == ([before], Cause.HAND)


def test_the_job_that_comes_is_one_of_those_that_were_foreseen(tables):
    trial = PlayedTrial(tables["opaque"])
    trial.play("green")
    foreseen = possible_jobs(trial.state)
    trial.show("green", "red", "blue")
    assert (len(foreseen), trial.state.job in foreseen, possible_jobs(trial.state)) == (4, True, ())
