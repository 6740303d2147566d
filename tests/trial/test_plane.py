"""The trial with a game in a plane."""

import random
from dataclasses import dataclass

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import ChanceGame, Game, Goal, Plane, RobotType
from opaque_ros.io.records import to_json
from opaque_ros.perception.sight import View
from opaque_ros.solver import solve
from opaque_ros.trial import events
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.public import public_state
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.state import Phase
from tests.support.plane_games import short_table
from tests.support.played_trial import PlayedTrial

STOP = Paused(Cause.STOPPED, "Stop.")


@dataclass(frozen=True, kw_only=True)
class Corridor(Game):
    """A user's own game. It is twice as wide as it is deep, and ends at its right end."""

    steps: int = 4
    start: tuple = (1, 0)
    human_actions: tuple = ("on", "wait")
    robot_types: tuple = (RobotType("idle", 0.5, ("wait",)), RobotType("keen", 0.5, ("wait", "on")))

    @property
    def plane(self):
        return Plane((0, 4), (0, 2), (Goal("door", (4, 0), 1),), {"on": (1, 0)})

    def move(self, state, human, robot):
        return min(4, state[0] + (human == "on") + (robot == "on")), 0

    def reward(self, state, human, robot):
        return -1

    def over(self, state):
        return state[0] == 4


@pytest.fixture
def trial():
    """At the person's first turn."""
    trial = PlayedTrial(short_table())
    trial.arrive()
    return trial


def kinds(log):
    return [type(event) for event in log]


def test_the_arm_goes_home_and_comes_down_to_the_start_only_over_an_empty_table():
    trial = PlayedTrial(short_table(), home_first=True)
    assert trial.state.job.park
    trial.arrive()
    trial.show("red")
    trial.show(view=View.UNSURE)
    assert (trial.state.phase, trial.state.job) == (Phase.CLEARING, None)
    trial.show()
    assert (trial.state.job.point, trial.state.job.park) == ((0, 0), False)


def test_the_robots_move_is_logged_before_the_persons_and_is_public_only_afterwards(trial):
    assert kinds(trial.log)[-1] is events.RobotChose
    assert public_state(trial.state).rounds == ()
    trial.steer("Up")
    assert kinds(trial.log)[-2:] == [events.PersonMoved, events.ArmSent]
    chosen = trial.state.episode.chosen
    trial.arrive()
    (played,) = public_state(trial.state).rounds
    assert (played.person, played.robot) == ("up", chosen)


@pytest.mark.parametrize("seed", range(5))
def test_each_job_is_the_games_state_whatever_stops_and_restarts_come_between(seed):
    rng, table = random.Random(seed), short_table(transparent=True)
    trial, state = PlayedTrial(table, rng.choice(table.game.types)), table.game.start
    trial.arrive()
    while trial.state.playing:
        move, robot = rng.choice(table.game.human_actions), trial.state.episode.chosen
        state = table.game.move(state, move, robot)
        trial.steer(move)
        for interrupt in rng.choices([trial.restart, lambda: trial.pause(STOP)], k=seed % 3):
            interrupt()
            assert trial.state.job is None
            trial.resume()
            trial.show()
        assert trial.state.job.point == pytest.approx((state[0] - 0.5, state[1] - 0.5))
        assert not trial.state.job.park
        trial.arrive()
    score = table.game.final_reward(state)
    shown = public_state(trial.state).plane
    assert (shown.path[-1], len(shown.path), sum(shown.gains)) == (state, 4, score)
    assert Trial(lambda _: None, trial.log).state == trial.state


def test_types_that_make_the_same_move_give_the_same_job_and_the_same_public_state():
    seen = set()
    for robot_type in ("confused", "capable"):
        trial = PlayedTrial(short_table(), robot_type, script=("left",) * 3)
        trial.steer_through("up")
        trial.steer("down")
        seen.add((trial.state.job, to_json(public_state(trial.state))))
    assert len(seen) == 1


def test_a_move_with_a_hand_near_waits_until_the_hand_has_gone(trial):
    trial.show(person_near=True)
    trial.steer("up")
    trial.show(person_near=True, seconds=5)
    assert (trial.state.job, trial.cause) == (None, None)
    trial.show(seconds=0.2)
    assert trial.state.job


@pytest.mark.parametrize(
    ("blocks", "sight", "cause"),
    [
        ((), {"person_near": True}, Cause.HAND),
        ((), {"view": View.DARK}, Cause.CAMERA),
        (("red",), {}, Cause.WRONG_TOWER),
        ((), {"view": View.BLOCKED, "seconds": 60}, None),
    ],
)
def test_a_hand_a_blind_camera_or_a_block_stops_the_arm_and_its_own_sight_does_not(
    trial, blocks, sight, cause
):
    trial.steer("up")
    trial.show(*blocks, **sight)
    assert (trial.cause, bool(trial.state.job)) == (cause, cause is None)


def test_blocks_in_the_plane_are_to_be_cleared_away_and_not_rebuilt(trial):
    trial.show("red")
    pause = trial.state.pause
    assert remedy(pause.cause, Setting.ARM, pause.detail).words.startswith("Clear the table.")


def test_no_move_is_taken_while_the_arm_moves_or_the_trial_is_paused(trial):
    with pytest.raises(InputError, match="left, down, right, up"):
        trial.steer("sideways")
    trial.steer("up")
    with pytest.raises(InputError, match="the arm is moving"):
        trial.steer("up")
    trial.arrive()
    trial.pause(STOP)
    with pytest.raises(InputError, match="cannot move now"):
        trial.steer("up")
    assert kinds(trial.log).count(events.PersonMoved) == 1


def test_the_operator_cannot_rewrite_a_move_that_the_arm_has_made(trial):
    trial.steer_through("up")
    for act in (lambda: trial.correct(0, "left", "why"), lambda: trial.enter("left", "why")):
        with pytest.raises(InputError, match="no blocks"):
            act()


def test_a_tower_takes_no_steering(tables):
    with pytest.raises(InputError, match="no game in a plane"):
        PlayedTrial(tables["opaque"]).steer("red")


def test_a_users_own_game_keeps_its_proportions_and_may_end_early():
    trial = PlayedTrial(solve(Corridor()).table, "keen", ask_guess=True, probes=(2,))
    assert trial.state.job.point == (-0.25, -0.25)
    trial.steer_through("on", "on")
    assert trial.state.phase is Phase.GUESSING
    trial.guess("idle")
    shown = public_state(trial.state)
    assert (shown.plane.path[-1], shown.plane.gains) == ((4, 0), (-1, -1))
    assert shown.explanation.summary.startswith("Move 2 gave it away")


def test_a_game_of_chance_or_of_no_plane_is_refused():
    class Slippery(ChanceGame, Corridor):
        def outcomes(self, state, human, robot, robot_type):
            return [(0.5, state, -1), (0.5, Corridor.move(self, state, human, robot), -2)]

    with pytest.raises(InputError, match="never goes astray"):
        PlayedTrial(solve(Slippery()).table, "keen")
    with pytest.raises(InputError, match="not a tower game or a game in a plane"):
        PlayedTrial(short_table("line"))
