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


def test_rounding_does_not_miss_a_goal_and_the_box_clips():
    game = pushing(paying(lambda states: states[:, 0] == 0.3), start=(0.1,), steps=1)
    assert solve(game).verdicts.expected_reward == 1
    assert game.move((0.4,), "on", "on") == (0.5,)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda states: 1.0, "a row for each row"),
        (lambda states: states, "a row for each row"),
        (lambda states: states[:, 0] * np.nan, "must be a finite number"),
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
