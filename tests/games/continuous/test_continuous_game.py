import itertools

import numpy as np
import pytest

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import ContinuousGame, Game, RobotType
from opaque_ros.games.continuous.grid import Grid
from opaque_ros.solver import solve


def pushing(cls, axes=1, **changes):
    """A game in which each player pushes forwards or backwards along all axes at once."""
    moves = {"back": (-0.1,) * axes, "on": tuple(0.1 + 0.03 * axis for axis in range(axes))}
    fields = {
        "steps": 3,
        "start": (0,) * axes,
        "box": {f"axis{axis}": (-0.5, 0.5) for axis in range(axes)},
        "human_moves": moves,
        "robot_moves": moves,
        "robot_types": (RobotType("only", 1, ("back", "on")),),
    }
    return cls(**fields | changes)


def paying(function):
    return type(
        "Paying", (ContinuousGame,), {"final_rewards": lambda _, states, __: function(states)}
    )


@pytest.mark.parametrize("axes", [1, 2, 3, 4])
def test_interpolation_is_exact_for_a_multilinear_function(axes):
    grid = Grid((-1.0,) * axes, (2.0,) * axes, tuple(range(3, 3 + axes)))
    points = grid.scattered(50)
    found = grid.interpolate((1 + grid.points).prod(axis=0), grid.locate(points, float))
    assert found == pytest.approx((1 + points).prod(axis=0))


@pytest.mark.parametrize("axes", [1, 3, 4])
def test_a_game_of_any_number_of_axes_earns_the_most_of_any_play(axes):
    game = pushing(paying(lambda states: np.sin(7 * states).sum(axis=1)), axes)
    endings = {game.start}
    for _ in range(game.steps):
        moves = itertools.product(endings, game.human_actions, game.robot_actions)
        endings = {game.move(*move) for move in moves}
    best = max(map(game.final_reward, endings))
    assert solve(game).verdicts.expected_reward == pytest.approx(best)


def test_moves_with_momentum_are_undone():
    class Drifting(ContinuousGame):
        def next_states(self, states, human, robot):
            speed = 0.9 * states[:, 1:] + human[:, :1] + robot[:, :1]
            return np.hstack([states[:, :1] + speed, speed])

    game, end = pushing(Drifting, axes=2), np.array([[0.1], [0.05]])
    starts = game.states_before(end, game.robot_actions)
    misses = np.abs(game.moves_from(starts).arrivals.T - end.T).max(axis=-1)
    assert misses.min(axis=(1, 2)) == pytest.approx([0] * 4, abs=1e-5)


def test_a_plateau_is_one_local_maximum_and_a_flat_function_has_none():
    grid = Grid((0.0,), (1.0,), (7,))
    assert grid.local_maxima(np.array([2.0, 0, 1, 1, 0, 0, 3])).tolist() == [0, 2, 6]
    assert not grid.local_maxima(np.ones(7)).size


def test_rounding_does_not_miss_a_goal_and_the_box_clips():
    game = pushing(paying(lambda states: states[:, 0] == 0.3), start=(0.1,), steps=1)
    assert solve(game).verdicts.expected_reward == 1
    assert game.move((0.4,), "on", "on") == (0.5,)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda states: 1.0, "a row for each row"),
        (lambda states: states, "a row for each row"),
        (lambda states: [states[:, 0], 1], "a row for each row"),
        (lambda states: np.where(states[:, 0] < 0.15, 0, np.nan), "state 0.15.* must be a finite"),
        (lambda states: np.random.default_rng().random(len(states)), "two different results"),
    ],
)
def test_a_wrong_answer_from_a_games_code_is_refused(function, cause):
    with pytest.raises(InputError, match=cause):
        solve(pushing(paying(function)))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"axes": 5}, "past the limit of 4"),
        ({"start": (0.6,)}, "outside -0.5 to 0.5"),
        ({"goals": [(0,)]}, "`goals` must be a dictionary"),
        ({"human_moves": {"stay": ()}}, "needs at least one number"),
        ({"start": 0}, "must be a list of numbers"),
        ({"box": {"x": (1, 1)}}, "a least value and then a greater one"),
        ({"human_moves": {"up": (0, 1)}}, "unless the game defines `next_states`"),
    ],
)
def test_a_wrong_field_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        solve(pushing(ContinuousGame, **changes))


@pytest.mark.parametrize("method", ["move", "final_reward", "over"])
def test_a_method_that_the_solver_would_ignore_is_refused(method):
    with pytest.raises(InputError, match=f"`{method}`"):
        type("Ignored", (ContinuousGame,), {method: lambda *_: 0})


def test_an_oversize_game_of_floats_is_pointed_to_this_solver():
    class Drift(Game):
        def move(self, state, human, robot):
            return round(state + 0.01 * int(human) ** 0.5 + 0.001 * int(robot) ** 0.3, 9)

        def reward(self, state, human, robot):
            return 0

    actions = tuple(map(str, range(60)))
    types = (RobotType("only", 1, actions),)
    with pytest.raises(TooLarge, match="ContinuousGame"):
        solve(Drift(steps=4, start=0.0, human_actions=actions, robot_types=types))


def test_a_method_with_the_wrong_arguments_is_refused_with_the_right_ones():
    class Typeless(ContinuousGame):
        def final_rewards(self, states):
            return states[:, 0]

    with pytest.raises(InputError, match=r"`final_rewards` .* \(self, states, robot_type\)"):
        pushing(Typeless)


@pytest.mark.parametrize(("most", "cause"), [(0.2, "a policy earns 0.5"), ("1", "a finite number")])
def test_a_wrong_bound_on_the_reward_is_refused(most, cause):
    bounded = type("Bounded", (paying(lambda states: states[:, 0]),), {"max_total_reward": most})
    with pytest.raises(InputError, match=cause):
        solve(pushing(bounded))


def test_code_cannot_change_the_actions_that_its_rewards_are_then_given():
    class Damped(ContinuousGame):
        def next_states(self, states, human, robot):
            human *= 0.5
            return states + human + robot

    with pytest.raises(ValueError, match="read-only"):
        solve(pushing(Damped))


def test_a_marked_goal_that_is_narrower_than_a_cell_is_not_overlooked():
    goal = 0, 0.12
    narrow = paying(lambda states: (np.abs(states[:, 1] - goal[1]) < 1e-6) - states[:, 0] ** 2)
    game = pushing(narrow, axes=2, steps=4, goals={"slot": goal})
    assert solve(game).verdicts.expected_reward == pytest.approx(1)
