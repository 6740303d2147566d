"""Blocks with names and colours of the user's own."""

import json

import pytest

from opaque_ros.arm.job import Job
from opaque_ros.arm.route import plan_route
from opaque_ros.errors import InputError
from opaque_ros.games import load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.checks import check_calibration, check_fit
from opaque_ros.solver import PolicyTable, solve
from tests.support.played_trial import PlayedTrial


@pytest.fixture
def edited(tmp_path):
    def load(old, new):
        (tmp_path / "game.yaml").write_text(
            shipped_path("config", "games", "tower.yaml").read_text().replace(old, new)
        )
        return load_game(tmp_path / "game.yaml")

    return load


def test_a_game_a_rig_and_a_camera_may_each_spell_a_name_in_their_own_case(edited, rig):
    game = edited("name: red", "name: Red")
    check_fit(game, "game.yaml", rig)
    check_calibration(game, "game.yaml", ["RED", "green", "Blue", "yellow"], "desk.yaml")
    trial = PlayedTrial(solve(game).table, by_hand=True)
    trial.show("RED")
    trial.show("RED", "RED")
    assert (trial.state.tower.blocks, trial.reward, trial.cause) == (("Red", "Red"), 5, None)
    routes = [
        plan_route(rig, Job(red, (red,) * 3, (red,)), rig.home, holding=False)
        for red in ("Red", "red")
    ]
    assert [leg.goal for leg in routes[0].segments] == [leg.goal for leg in routes[1].segments]


def test_names_that_differ_only_in_case_are_refused_at_a_bench(edited):
    with pytest.raises(InputError, match="takes 'red' and 'Red' for one block"):
        check_calibration(
            edited("green", "Red"), "game.yaml", ["red", "blue", "yellow"], "desk.yaml"
        )


@pytest.mark.parametrize("colour", ["#C8a165", "Tan"])
def test_a_colour_travels_in_the_table_which_is_then_of_version_2(edited, colour):
    text = solve(edited("name: red,", f"name: red, colour: '{colour}',")).table.to_json()
    assert [block.colour for block in PolicyTable.from_json(text, "table").game.blocks] == [
        colour,
        "",
        "",
        "",
    ]
    assert json.loads(text)["version"] == 2


@pytest.mark.parametrize("colour", ["woody", "'#c8a'", "", "'url(x)'"])
def test_what_is_no_colour_is_refused(edited, colour):
    with pytest.raises(InputError, match=r"blocks\[0\].*colour"):
        edited("name: red,", f"name: red, colour: {colour},")
