"""Blocks whose names and colours the user chose."""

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
def edited_game(tmp_path):
    def load(old, new):
        text = shipped_path("config", "games", "tower.yaml").read_text()
        (tmp_path / "game.yaml").write_text(text.replace(old, new))
        return load_game(tmp_path / "game.yaml")

    return load


def test_a_game_a_rig_and_a_camera_may_spell_a_name_in_different_cases(edited_game, rig):
    game = edited_game("name: red", "name: Red")
    check_fit(game, "game.yaml", rig)
    check_calibration(game, "game.yaml", ["RED", "green", "Blue", "yellow"], "desk.yaml")
    trial = PlayedTrial(solve(game).table, by_hand=True)
    trial.show("RED")
    trial.show("RED", "RED")
    assert (trial.state.episode.moves, trial.reward, trial.cause) == (("Red", "Red"), 5, None)

    def goals(name):
        route = plan_route(rig, Job(name, (name,) * 3, (name,)), rig.home, holding=False)
        return [segment.goal for segment in route.segments]

    assert goals("Red") == goals("red")


def test_names_that_differ_only_in_case_are_refused_at_a_bench(edited_game):
    with pytest.raises(InputError, match="takes 'red' and 'Red' for one block"):
        check_calibration(
            edited_game("green", "Red"), "game.yaml", ["red", "blue", "yellow"], "desk.yaml"
        )


@pytest.mark.parametrize("colour", ["#C8a165", "Tan"])
def test_a_colour_is_kept_in_the_table_which_then_has_version_2(edited_game, colour):
    text = solve(edited_game("name: red,", f"name: red, colour: '{colour}',")).table.to_json()
    blocks = PolicyTable.from_json(text, "table").game.blocks
    assert [block.colour for block in blocks] == [colour, "", "", ""]
    assert json.loads(text)["version"] == 2


@pytest.mark.parametrize("colour", ["woody", "'#c8a'", "", "'url(x)'"])
def test_an_invalid_colour_is_refused(edited_game, colour):
    with pytest.raises(InputError, match=r"blocks\[0\].*colour"):
        edited_game("name: red,", f"name: red, colour: {colour},")
