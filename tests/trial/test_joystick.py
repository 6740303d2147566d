import math
import random

import pytest

from opaque_ros.games import Plane
from opaque_ros.trial.joystick import Gesture, Joystick

PERIOD = 0.02
MOVES = {"left": (-1, 0), "down": (0, -1), "right": (1, 0), "up": (0, 1), "stay": (0, 0)}
PLANE = Plane((0, 1), (0, 1), human_moves=MOVES)
REST, FORWARD, LEFT = (0, 0), (0, 1), (1, 0)


def moves(*readings, actions=(*MOVES, "guess")):
    """The moves from `sensor_msgs/Joy` readings, each given as its axes and its buttons."""
    joystick = Joystick()
    gestures = [
        joystick.read(reading[:2], reading[2:], PERIOD * index)
        for index, reading in enumerate(readings)
    ]
    return [gesture.move(PLANE, actions) for gesture in gestures if gesture]


def test_a_push_is_one_move_however_long_it_is_held():
    assert moves(*[REST] * 10, *[FORWARD] * 200, *[REST] * 10, (0.5, 0), LEFT) == ["up", "left"]


def test_a_stick_that_is_pushed_from_the_start_or_rolled_round_its_rim_moves_nothing():
    rim = [(math.sin(step / 10), math.cos(step / 10)) for step in range(100)]
    assert moves(*rim) == []


def test_a_stick_that_springs_back_through_its_centre_makes_no_second_move():
    assert moves(*[REST] * 10, FORWARD, REST, (0, -0.9), REST, REST) == ["up"]


@pytest.mark.parametrize("seed", range(5))
def test_a_worn_stick_that_jitters_and_drifts_moves_nothing(seed):
    rng = random.Random(seed)
    drift = [
        (step / 1000 + rng.uniform(-0.05, 0.05), rng.uniform(-0.1, 0.1)) for step in range(999)
    ]
    assert moves(*drift) == []
    assert moves(*[(0.2, -0.2)] * 10, LEFT) == ["left"]


@pytest.mark.parametrize("broken", [(), (1,), (math.nan, 1), (math.inf, 0)])
def test_a_broken_reading_is_no_move_and_no_rest(broken):
    assert moves(*[REST] * 10, broken, FORWARD) == []


def test_a_push_between_two_moves_or_toward_an_illegal_one_means_nothing():
    assert moves(*[REST] * 10, (0.7, 0.7)) == [""]
    assert moves(*[REST] * 10, FORWARD, actions=("left", "right")) == [""]


def test_buttons_take_the_actions_that_are_no_direction_once_for_each_press():
    held_from_start, released = (*REST, 1, 0, 0), (*REST, 0, 0, 0)
    second = (*REST, 0, 1, 0)
    assert moves(held_from_start, released, second, second, held_from_start) == ["guess", "stay"]
    assert Gesture(button=2).move(PLANE, ("stay", "guess")) == ""
