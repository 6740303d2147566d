from pathlib import Path

import pytest

from opaque_ros.cli.main import main
from tests.support import command_line
from tests.support.people import SMALL_PILOT_CSV

opaque = command_line.opaque

WITH_PEOPLE = ("--people", "people.yaml")


def write_copier(opening="{red: 1}", after_match=0.9, after_miss=0.8):
    Path("people.yaml").write_text(
        f"version: 1\nmodel: copier\nopening: {opening}\n"
        f"after_match: {after_match}\nafter_miss: {after_miss}\n"
    )


def test_the_advice_does_not_repeat_the_lead_of_a_robot_that_ties_with_the_best(opaque):
    write_copier("{red: 0.5, yellow: 0.5}", after_match=1, after_miss=1)
    summary = opaque.json("solve", "tower", *WITH_PEOPLE)["summary"]
    assert summary.count("more than the opaque one") == 1
    assert "The best robot earns the same as the transparent one." in summary


def test_a_planned_tables_situations_are_told_apart_by_their_memory(opaque):
    write_copier()
    opaque.json("solve", "tower", "--steps", "2", *WITH_PEOPLE, "--output", "planned.json")
    states = opaque.json("critical", "planned.json", "--robot-type", "confused", "--all")["states"]
    assert {state["memory"] for state in states} == {
        "",
        "The robot last chose red, and the person did too.",
        "The robot last chose red, and the person did not.",
    }


@pytest.mark.parametrize("command", [("solve", "tower"), ("study", "rehearse"), ("study", "power")])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"after_miss": 1.2}, "after_miss must be"),
        ({"opening": "{pink: 1}"}, "moves are not the game's"),
    ],
)
def test_a_bad_people_file_is_refused_by_every_command(opaque, command, fault, message):
    write_copier(**fault)
    assert message in opaque.refusal(*command, *WITH_PEOPLE)


@pytest.mark.parametrize(
    "words",
    [("study", "power", *WITH_PEOPLE, "--studies", "2"), ("fit", "towers.csv", "--game", "tower")],
)
def test_no_progress_bar_is_drawn_outside_a_terminal(words, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_copier()
    Path("towers.csv").write_text(SMALL_PILOT_CSV)
    assert main([*words, "--json"]) == 0
    assert "\r" not in capsys.readouterr().err
