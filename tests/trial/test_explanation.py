"""What a visitor is told about each of the robot's blocks."""

from dataclasses import replace

import pytest

from opaque_ros.games import Human, RobotType, Transparency, load_game
from opaque_ros.games.builtin.tower import TowerReward
from opaque_ros.solver import solve
from opaque_ros.trial.explanation import Aim, policy_name
from tests.support.visited import both_tables, ending

BLOCKS = ("red", "yellow", "yellow")


@pytest.fixture(scope="module")
def pair():
    return both_tables()


@pytest.mark.parametrize(
    ("transparent", "robot_type", "clues"),
    [
        (False, "capable", ["No clue: both robots would stack red."] * 3),
        (
            True,
            "capable",
            [
                "A giveaway: the confused robot cannot lift yellow.",
                *["You could already tell."] * 2,
            ],
        ),
        (
            True,
            "confused",
            ["A hint: the capable robot would have stacked yellow.", *["The same hint again."] * 2],
        ),
    ],
)
def test_each_robot_block_is_explained(pair, transparent, robot_type, clues):
    told = ending(pair[transparent], pair[not transparent], robot_type, BLOCKS, "capable")
    assert list(told.answer.reasons) == clues


def test_a_transparent_robot_that_reveals_nothing_is_not_said_to_show():
    opaque, transparent = both_tables(rewards=TowerReward(20, -20, 1), transparency=Transparency(1))
    told = ending(transparent, opaque, "capable", BLOCKS, "capable")
    assert (told.answer.algorithm, told.played.aim) == ("transparent", Aim.HIDES)
    assert len(told.earnings) == 1
    assert told.answer.summary.endswith("so you could not tell.")


def test_among_three_types_a_block_rules_out_only_those_that_cannot_lift_it(pair):
    lifting = {"weak": ("red",), "middling": ("red", "blue"), "strong": ("red", "blue", "yellow")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human())
    told = ending(*both_tables(game)[::-1], "middling", BLOCKS, "weak")
    assert told.played.rounds[0].robot == "blue"
    assert told.answer.reasons[0] == "A clue: the weak robot cannot lift blue."
    assert told.answer.summary == (
        "Playing this way, only the middling and strong robots would stack these blocks."
    )


def test_once_a_type_is_ruled_out_the_robots_that_pick_alike_are_named(pair):
    lifting = {"weak": ("red",), "left": ("red", "blue"), "right": ("red", "blue")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human(), rewards=TowerReward(5, -5, 20))
    told = ending(*both_tables(game), "left", BLOCKS, "weak")
    assert told.answer.reasons[1] == "No new clue: the left and right robots would stack blue."


def test_a_policy_is_called_opaque_or_transparent_only_if_its_robot_is():
    tower = load_game("tower")
    worth_showing = tower.replace(steps=6, human="bayesian")
    too_little_bonus = replace(tower, transparency=Transparency(weight=0.01))
    assert policy_name(solve(tower).table) == "opaque"
    assert policy_name(solve(tower, transparent=True).table) == "transparent"
    assert policy_name(solve(worth_showing).table) == "Eq. 4"
    assert policy_name(solve(too_little_bonus, transparent=True).table) == "baseline"
