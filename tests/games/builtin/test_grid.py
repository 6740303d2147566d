import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.games.builtin.grid import GridGame


def test_grid_moves_add_up_before_they_are_clipped():
    line = load_game("line")
    assert line.move((0.0,), "left", "right") == (0.0,)
    assert line.move((0.1,), "right", "right") == (0.3,)
    assert line.move((1.9,), "right", "right") == (2.0,)


def test_a_grid_pays_the_first_rule_that_applies_on_arrival():
    passing = load_game("passing")
    assert [passing.reward((1, y), "forward", "forward") for y in (-2, -1, 0, 4, 5)] == [
        -20,
        3,
        -100,
        13,
        -20,
    ]


def test_an_axis_without_a_step_fits_any_start():
    parking = load_game("parking").replace(start=(0, 0.1))
    assert parking.move(parking.start, "left", "forward") == (1.0, 0.3)


def test_a_grid_refuses_code_that_it_would_ignore():
    with pytest.raises(InputError, match="subclass Game"):
        type("Mine", (GridGame,), {"reward": lambda *_: 1})
