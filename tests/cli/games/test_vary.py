from pathlib import Path

import pytest

from tests.support import command_line

opaque = command_line.opaque

COIN = """
from opaque_ros.games import ChanceGame, RobotType

def make_game(prize: float = 3, skill=0.8):
    class Coin(ChanceGame):
        def outcomes(self, state, human, robot, robot_type):
            chance = skill if robot_type == "deft" else 0.2
            if robot == "rest":
                return [(1, None, 1)]
            return [(chance, None, prize), (1 - chance, None, 0)]

    types = tuple(RobotType(name, 0.5, ("rest", "try")) for name in ("clumsy", "deft"))
    return Coin(steps=1, start=None, human_actions=("watch",), robot_types=types)
"""


def test_the_border_is_found_between_the_values_tried(opaque):
    # Three rounds with a yellow block earn 21p + 6(1 - p), which passes the opaque 15 at p = 0.6.
    report = opaque.json("sweep", "tower", "--vary", "prior=0.15:0.95:0.2")
    assert [point["advice"] for point in report["points"]] == ["opaque"] * 3 + ["transparent"] * 2
    assert report["borders"] == [
        {"key": "prior", "value": 0.6, "distance": 0.1, "advice": "transparent"}
    ]
    assert opaque.files() == {}


@pytest.mark.slow
def test_two_numbers_are_mapped_and_each_point_is_as_solved_alone(opaque):
    text = opaque.text(
        "sweep", "tower", "--vary", "steps=2:6:4", "--vary", "Match=5,9", "--output", "map"
    )
    assert "border at steps = 5, which is 2 higher" in " ".join(text.split())
    assert opaque.files()["map/advice.png"].startswith(command_line.PNG)
    header, *rows = opaque.files()["map/advice.csv"].decode().splitlines()
    assert header.startswith("steps,reward.match,optimal_policies,expected_reward")
    assert [row.split(",")[3] for row in rows] == ["10.0", "18.0", "30.0", "54.0"]


@pytest.mark.slow
def test_a_transparent_policy_that_ties_at_a_light_weight_is_found_as_by_solve(opaque):
    # While the human fetches, a robot may hand or wait at no cost.
    report = opaque.json("sweep", "handover", "--vary", "deft.success=0.1,0.9")
    tied = report["points"][0]
    assert (tied["advice"], tied["expected_reward"], tied["best_transparent_reward"]) == (
        "either",
        -4,
        -4,
    )


def test_an_argument_of_a_python_games_function_is_varied(opaque):
    Path("coin.py").write_text(COIN)
    (border,) = opaque.json("sweep", "coin.py", "--vary", "prize=0:4:1")["borders"]
    assert (border["value"], border["advice"]) == (pytest.approx(1 / 0.8, abs=1e-4), "opaque")
    assert "at skill = 1.5: " in opaque.refusal("sweep", "coin.py", "--vary", "skill=0.5:1.5")


def test_a_border_between_two_points_of_a_grid_is_not_narrowed_off_it(opaque):
    report = opaque.json("sweep", "line", "--vary", "final_reward[1].at.x=1.5,2", "--steps", 3)
    assert [(border["value"], border["advice"]) for border in report["borders"]] == [
        (1.6, "transparent")
    ]
    assert opaque.err == ""


def test_a_chance_that_the_file_leaves_out_and_the_rate_are_varied(opaque):
    words = (
        "sweep",
        "tower",
        "--vary",
        "capable.fails.yellow=0,0.5",
        "capable.fails.blue=0,0.5",
        "--steps",
        1,
        "--prior",
        0.99,
    )
    assert [point["expected_reward"] > 6 for point in opaque.json(*words)["points"]] == [
        True,
        True,
        True,
        False,
    ]
    slow, quick = opaque.json("sweep", "line", "--vary", "rate=0.1,0.7")["points"]
    assert (slow["rate"], quick["bits_revealed"]) == (
        0.1,
        opaque.json("solve", "line", "--rate", 0.7)["bits_revealed"],
    )
    points = opaque.json("sweep", "handover", "--vary", "deft.success=0.2,1", "--steps", 4)[
        "points"
    ]
    assert points[0]["expected_reward"] < points[1]["expected_reward"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tower --vary priors=0:1", "did you mean 'prior'"),
        ("tower --vary prior", "KEY=RANGE"),
        ("tower --vary prior=low:high", "expected a range"),
        ("tower --vary prior=0:1:11", "the third number is the step"),
        ("tower --vary prior=0.5:1.5", "at prior = 1.5"),
        ("tower --vary prior=0:1:1e-9", "values to try"),
        ("tower --vary steps=1.5,2", "whole number"),
        ("tower --vary prior=0:1 rate=0:1 steps=1:3", "one or two"),
        ("handover --vary rate=0:1", "no rate to vary"),
    ],
)
def test_a_bad_range_gets_one_message(opaque, words, message):
    assert message in opaque.refusal("sweep", *words.split())
