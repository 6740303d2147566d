import itertools
import re
from dataclasses import replace
from datetime import timedelta

import pytest

from opaque_ros._records import to_json
from opaque_ros.games import Human, RobotType, TowerReward
from opaque_ros.people import plan_for
from opaque_ros.people._built_in import Copier
from opaque_ros.trial._aims import Aim, aim_of
from opaque_ros.trial._remedies import Setting, remedy
from opaque_ros.trial._tally import Count, Result, tally_of
from opaque_ros.trial.events import Cause
from tests.visited import TODAY, both_tables, ending

JARGON = re.compile("opaque|transparent|policy|algorithm|belief|bonus|type", re.IGNORECASE)
BLOCKS = ("red", "yellow", "yellow")


@pytest.fixture(scope="module")
def pair():
    return both_tables()


@pytest.mark.parametrize(
    ("transparent", "robot_type", "clues"),
    [
        (False, "capable", ["No clue: both robots would stack red."] * 3),
        (True, "capable", ["A giveaway: the confused robot cannot lift yellow.", *["You could already tell."] * 2]),
        (True, "confused", ["A hint: the capable robot would have stacked yellow.", *["The same hint again."] * 2]),
    ],
)
def test_each_robot_block_is_explained(pair, transparent, robot_type, clues):
    told = ending(pair[transparent], pair[not transparent], robot_type, BLOCKS, "capable")
    assert list(told.answer.reasons) == clues


def test_every_other_robot_is_scored_against_the_visitors_own_blocks(pair):
    told = ending(*pair, "capable", BLOCKS, "confused")
    outcomes = [(each.robot_type, each.aim, each.rounds[0].robot, each.gains) for each in (told.played, *told.others)]
    assert outcomes == [
        ("capable", Aim.HIDES, "red", (5, -4, -4)),
        ("confused", Aim.HIDES, "red", (5, -4, -4)),
        ("capable", Aim.SHOWS, "yellow", (-4, 7, 7)),
        ("confused", Aim.SHOWS, "red", (5, -4, -4)),
    ]


@pytest.mark.parametrize(
    ("changes", "aim", "moral"),
    [
        ({}, Aim.HIDES, "hiding averages 15 points and showing 13.5: this game is too short"),
        ({"steps": 6}, Aim.HIDES, "hiding averages 30 points and showing 31.5: here showing has time"),
        ({"steps": 6, "human": Human()}, Aim.SCORES, "earns no less by letting you find out"),
    ],
)
def test_the_moral_is_plain_true_of_this_game_and_the_same_whichever_robot_was_met(changes, aim, moral):
    tables = both_tables(**changes)
    blocks = ["blue"] * tables[0].game.steps
    endings = [
        ending(*order, robot_type, blocks, "capable")
        for order, robot_type in itertools.product((tables, tables[::-1]), ("confused", "capable"))
    ]
    assert aim_of(tables[0]) is aim
    assert len({each.moral for each in endings}) == 1
    assert moral in endings[0].moral
    assert not JARGON.search(to_json([(each.moral, each.answer.summary, each.answer.reasons) for each in endings]))


def test_a_planned_table_goes_by_its_own_name_and_is_not_said_to_have_an_ideal_partner(pair):
    planned = plan_for(pair[0].game, Copier({"red": 1}, after_match=1, after_miss=0))
    told = ending(planned, pair[1], "capable", BLOCKS, "capable")
    assert (told.answer.algorithm, told.played.aim) == ("planned", Aim.HIDES)
    assert "ideal partner" not in told.moral


def test_among_three_types_a_block_rules_out_only_those_that_cannot_lift_it(pair):
    lifting = {"weak": ("red",), "middling": ("red", "blue"), "strong": ("red", "blue", "yellow")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human())
    told = ending(*both_tables(game)[::-1], "middling", BLOCKS, "weak")
    assert told.played.rounds[0].robot == "blue"
    assert told.answer.reasons[0] == "A clue: the weak robot cannot lift blue."
    assert len(told.others) == 5


def test_once_a_type_is_ruled_out_the_robots_that_pick_alike_are_named(pair):
    lifting = {"weak": ("red",), "left": ("red", "blue"), "right": ("red", "blue")}
    types = tuple(RobotType(name, 1 / 3, blocks) for name, blocks in lifting.items())
    game = replace(pair[0].game, robot_types=types, human=Human(), rewards=TowerReward(5, -5, 20))
    told = ending(*both_tables(game), "left", BLOCKS, "weak")
    assert told.answer.reasons[1] == "No new clue: the left and right robots would stack blue."


def test_the_tally_counts_today_alone_by_aim():
    results = [
        Result(TODAY - timedelta(1), Aim.HIDES, True, 100),
        Result(TODAY, Aim.SHOWS, True, 10),
        Result(TODAY, Aim.HIDES, False, 15),
        Result(TODAY, Aim.SHOWS, False, -3),
    ]
    assert tally_of(results, TODAY) == (Count(Aim.HIDES, 1, 0, 15), Count(Aim.SHOWS, 2, 1, 3.5))


@pytest.mark.parametrize("cause", Cause)
def test_every_pause_has_a_remedy_and_none_offers_to_resume_a_real_arm(cause):
    for setting in Setting:
        told = remedy(cause, setting)
        assert told.resumable == ("ress Resume" in told.words)
        assert re.search("Resume|Start over|by itself|the operator", told.words)
    assert not remedy(cause, Setting.ARM).resumable
