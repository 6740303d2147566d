import json

import pytest

from tests.support import command_line

opaque = command_line.opaque


def test_a_bayesian_tower_needs_transparency_from_five_steps(opaque):
    report = opaque.json("crossover", "tower", "--human", "bayesian")
    assert report["steps"] == 5
    assert [length["optimal_policies"] for length in report["lengths"]] == ["opaque"] * 4 + [
        "transparent"
    ] * 26
    assert report["lengths"][4]["value"] == 25.5
    assert opaque.files() == {}


def test_no_crossover_is_null(opaque):
    assert (
        opaque.json("crossover", "tower", "--human", "bayesian", "--max-steps", 4)["steps"] is None
    )


@pytest.mark.slow
def test_a_designer_is_told_what_to_do_and_gets_a_plot(opaque):
    text = " ".join(opaque.text("crossover", "tower", "--human", "bayesian", "--steps", 6).split())
    assert "This game has 6 steps: make the robot transparent." in text
    assert opaque.files()["tower-crossover-steps6-bayesian.png"].startswith(command_line.PNG)


@pytest.mark.slow
def test_the_output_is_in_the_format_that_its_name_says(opaque):
    report = opaque.json("crossover", "line", "--start", 0.4, "--output", "lengths.json")
    opaque.text("crossover", "line", "--output", "lengths.csv")
    assert json.loads(opaque.files()["lengths.json"]) == report
    assert len(opaque.files()["lengths.csv"].splitlines()) == 31
    assert "'.doc'" in opaque.refusal("crossover", "line", "--output", "lengths.doc")


def test_a_bad_length_is_refused(opaque):
    assert "found 0" in opaque.refusal("crossover", "tower", "--max-steps", 0)


@pytest.mark.slow
def test_advice_follows_the_expected_rewards_and_says_first_that_eq_4_does_not(opaque):
    report = opaque.json("crossover", "tower", "--max-steps", 12)
    assert (report["steps"], report["advised_steps"]) == (None, 5)
    assert report["summary"].startswith("The advice differs from Eq. 4")
    assert "loses 7.5 at 12 steps" in report["summary"]
    assert "never needed" not in report["summary"]
    assert [report["lengths"][-1][key] for key in ("optimal_policies", "advice", "ceiling")] == [
        "opaque",
        "transparent",
        67.5,
    ]
