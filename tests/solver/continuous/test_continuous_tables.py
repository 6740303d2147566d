import json
import math
import random

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import ContinuousGame, RobotType, load_game
from opaque_ros.solver import PolicyTable, Situation, Timing, solve
from opaque_ros.solver.continuous.look_ahead import LookAhead
from opaque_ros.trial.game_in_play import GameInPlay
from tests.support.exact_reach import HUMANS, ExactReach, random_reach

PUSHES = {"back": (-1,), "on": (1,)}


class Cart(ContinuousGame):
    """It has momentum and drag, and each type wants it somewhere else."""

    def next_states(self, states, human, robot):
        speed = np.tanh(states[:, 1:]) + 0.07 * human + 0.05 * robot
        return np.hstack([states[:, :1] + speed, speed])

    def rewards(self, arrivals, human, robot, robot_type):
        return -0.02 * (human[:, 0] != robot[:, 0]) - arrivals[:, 1] ** 2

    def final_rewards(self, states, robot_type):
        return -abs(states[:, 0] - {"near": -0.2, "far": 0.6}[robot_type])


def cart():
    return Cart(
        steps=4,
        start=(0, 0),
        box={"position": (-1, 1), "speed": (-0.3, 0.3)},
        human_moves=PUSHES,
        robot_moves=PUSHES,
        robot_types=(RobotType("near", 0.4, tuple(PUSHES)), RobotType("far", 0.6, tuple(PUSHES))),
    )


def reloaded(table):
    return PolicyTable.from_json(table.to_json(), "table.json")


def earned_with_rational_human(table):
    plays = [GameInPlay.begin(table, name).rolled_out() for name in table.game.types]
    return np.dot(table.game.prior, [sum(move.gain for move in play.moves) for play in plays])


def with_random_human(table, robot_type, seed):
    play, rng = GameInPlay.begin(table, robot_type), random.Random(seed)
    while not play.over:
        play = play.after(rng.choice(play.human_actions), play.proposed)
    return play


@pytest.fixture(scope="module")
def text():
    return solve(load_game("reach").replace(steps=3)).table.to_json()


@pytest.fixture(scope="module")
def legibility():
    game = load_game("legibility")
    return {
        "shows": solve(game, timing=Timing(shown_by=1)),
        "hides": solve(game, timing=Timing(hidden_for=7)),
    }


@pytest.mark.parametrize("human", HUMANS, ids=lambda human: human["model"])
def test_a_saved_table_earns_what_it_says_and_plays_the_same_with_anyone(human):
    table = solve(ExactReach(random_reach(5, steps=3, headings=6, human=human)).game).table
    saved = reloaded(table)
    assert earned_with_rational_human(saved) == pytest.approx(table.verdicts.expected_reward)
    assert saved.to_json() == table.to_json()
    for seed, robot_type in enumerate(table.game.types * 3):
        plays = [with_random_human(one, robot_type, seed) for one in (table, saved)]
        assert plays[0].trail == plays[1].trail


def test_after_a_stray_move_a_table_still_plays_close_to_the_best():
    plain = random_reach(2, steps=4, headings=6)
    table = reloaded(solve(ExactReach(plain).game).table)
    for action in table.game.human_actions:
        play = GameInPlay.begin(table, "type1")
        play = play.after(
            action, "0" if "0" not in table.game.actions_of("type0") else play.proposed
        )
        rest = ExactReach(plain | {"steps": 3, "start": list(play.situation.state)})
        belief = tuple(map(rest.beliefs.prior[0].from_float, play.situation.belief))
        earned = [
            GameInPlay(table, name, (), play.trail, play.moves).rolled_out().moves[-1].gain
            for name in table.game.types
        ]
        assert np.dot(play.situation.belief, earned) > rest.values(0, belief)[0] - 0.03


def test_a_python_game_is_stored_without_its_code_and_exactly_along_the_rational_play():
    game = cart()
    solution = solve(game)
    saved = reloaded(solution.table)
    assert earned_with_rational_human(saved) == pytest.approx(solution.verdicts.expected_reward)
    assert saved.game.plane == game.plane
    for seed in range(6):
        play = with_random_human(saved, "far", seed)
        state, moves = game.start, []
        for move in play.moves:
            moves.append((state, move.human, move.robot))
            state = game.move(*moves[-1])
        assert play.situation.state == pytest.approx(state, abs=1e-3)
        assert play.moves[-1].gain == pytest.approx(game.total_reward(moves, "far"), abs=2e-3)


def test_the_robot_that_shows_its_goal_curves_out_past_the_straight_line(legibility):
    for goal, side in ("left", -1), ("right", 1):
        path = [one.state for one in legibility["shows"].rollout(goal).situations]
        straight = [0.25 * (y + 0.4) / 0.8 for _, y in path]
        assert max(side * x - line for (x, _), line in zip(path, straight, strict=True)) > 0.2
        assert math.dist(path[-1], (side * 0.25, 0.4)) < 0.02


def test_the_robot_that_hides_its_goal_keeps_to_the_middle_and_still_arrives(legibility):
    for goal, side in ("left", -1), ("right", 1):
        path = [one.state for one in legibility["hides"].rollout(goal).situations]
        assert [x for x, _ in path[:8]] == [0] * 8
        assert math.dist(path[-1], (side * 0.25, 0.4)) < 0.02


def test_neither_moves_nor_scores_give_a_hidden_goal_away_whatever_the_person_does(legibility):
    table = reloaded(legibility["hides"].table)
    assert len(table.to_json()) < 400_000
    for seed in range(5):
        left, right = (with_random_human(table, goal, seed) for goal in ("left", "right"))
        assert left.moves[:7] == right.moves[:7]
        assert left.moves[-1].gain != right.moves[-1].gain


@pytest.mark.parametrize("policy", ["shows", "hides"])
def test_a_replay_looks_ahead_only_where_the_belief_depends_on_it(legibility, policy, monkeypatch):
    table = legibility[policy].table
    played = with_random_human(table, "left", seed=0)
    decide, steps = LookAhead.decide, []
    monkeypatch.setattr(LookAhead, "decide", lambda *at: steps.append(at[1].step) or decide(*at))
    replayed = GameInPlay.begin(reloaded(table), "left").replaying(played.moves)
    assert replayed.trail == played.trail
    assert replayed.situation.belief == (1, 0)
    assert all(step >= 7 and played.trail[step].belief == (0.5, 0.5) for step in steps)


def test_a_situation_that_the_game_cannot_have_is_refused(text):
    table = PolicyTable.from_json(text, "table.json")
    for situation in Situation(1, (0.0, 0.0), (0.3, 0.7)), Situation(1, (0.0,), (0.5, 0.5)):
        with pytest.raises(InputError, match="never reaches"):
            table.human_action(situation)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda table: table.pop("values"), "has `values` if"),
        (lambda table: table["rows"].pop(), "incomplete"),
        (lambda table: table["values"]["layers"].pop(), "no values for step 2"),
        (lambda table: table["values"].update(low=[0]), "does not fit"),
        (lambda table: table["values"]["layers"][0]["values"].update(data="AAAA"), "damaged"),
        (lambda table: table["values"]["layers"][0]["values"].update(shape=[10**6] * 2), "shape"),
        (lambda table: table.update(version=3), "version 4"),
    ],
)
def test_a_damaged_table_is_refused(text, damage, cause):
    table = json.loads(text)
    damage(table)
    with pytest.raises(InputError, match=f"table.json.*{cause}"):
        PolicyTable.from_json(json.dumps(table), "table.json")
