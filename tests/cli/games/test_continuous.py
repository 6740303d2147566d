import re

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import load_table
from opaque_ros.solver.advice import crossover
from opaque_ros.solver.advice.weight_search import QUICK
from opaque_ros.solver.continuous import values
from tests.support import command_line

opaque = command_line.opaque

REACH = shipped_path("config", "games", "reach.yaml").read_text()


@pytest.fixture(autouse=True)
def coarse_grid(monkeypatch):
    monkeypatch.setitem(values._MAX_POINTS_PER_AXIS, 2, 41)


def test_solve_reports_the_error_the_curves_and_the_advice(opaque):
    report = opaque.json("solve", "reach", "--steps", 4)
    assert report["expected_reward"] == pytest.approx(1.405106, abs=1e-6)
    assert (report["error"], report["advice"], report["show_by_move"]) == (0, "transparent", 1)
    assert report["hidden_for"][0] == report["shown_by"][1] == report["ceiling"]
    assert "error" not in opaque.json("solve", "tower")


def test_the_report_says_why_a_robot_that_hides_is_credited_with_more_than_its_curve(opaque):
    text = " ".join(opaque.text("solve", "legibility", "--steps", 3).split())
    (credited,) = re.findall(r"against at most (.+?) if the robot hides it", text)
    assert f"hides with {credited}, more than in the last row" in text


def test_a_table_and_a_figure_are_written_from_another_start(opaque):
    options = "--steps", 2, "--start", 0.2, -0.1, "--output", "t.json", "--figure", "paths.png"
    opaque.text("solve", "reach", "--transparent", *options)
    table = load_table(opaque.folder / "t.json")
    assert (table.start.state, table.transparent, table.is_complete) == ((0.2, -0.1), True, False)
    assert opaque.files()["paths.png"].startswith(command_line.PNG)


def test_crossover_finds_where_transparency_starts_to_pay(opaque, monkeypatch):
    monkeypatch.setattr(crossover, "THOROUGH", QUICK)
    report = opaque.json("crossover", "reach", "--max-steps", 4)
    assert (report["steps"], report["advised_steps"]) == (4, 4)
    assert [row["advice"] for row in report["lengths"]] == [
        "opaque",
        "either",
        "either",
        "transparent",
    ]
    assert {row["error"] for row in report["lengths"]} == {0}


def test_a_sweep_varies_any_number_of_the_file(opaque):
    report = opaque.json("sweep", "reach", "--steps", 2, "--vary", "near.value=0.9,1")
    low, high = (point["expected_reward"] for point in report["points"])
    assert report["keys"] == ["goals.near.value"]
    assert high - low == pytest.approx(0.1)


def test_a_heading_may_be_rounded_or_negative(opaque):
    (opaque.folder / "game.yaml").write_text(REACH.replace("[180, 225, 270]", "[-180, 225.2, -90]"))
    reports = [opaque.json("solve", game, "--steps", 1) for game in ("game.yaml", "reach")]
    assert reports[0]["rollouts"] == reports[1]["rollouts"]


def test_x_is_the_first_axis_in_whichever_order_the_bounds_are_written(opaque):
    game = REACH.replace("{x: [-0.5, 0.5], y: [-0.5, 0.5]}", "{Y: [-0.5, 0.5], X: [0, 0.5]}")
    (opaque.folder / "game.yaml").write_text(game)
    confused, _ = opaque.json("solve", "game.yaml", "--steps", 1)["rollouts"]
    assert confused["situations"][-1]["state"][0] == 0


@pytest.mark.parametrize("prior", [0, 1])
def test_a_human_who_is_sure_of_the_type_has_nothing_to_learn(opaque, prior):
    report = opaque.json("solve", "reach", "--steps", 2, "--prior", prior, "--output", "t.json")
    assert (report["fully_opaque"], report["bits_revealed"]) == (True, 0)
    assert report["shown_by"] == report["hidden_for"] == [report["ceiling"]] * 3
    assert load_table(opaque.folder / "t.json").game.prior == (1 - prior, prior)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("225", "200", "types.confused.headings: unknown heading 200; choose from 0, 45,"),
        ("[180, 225, 270]", "[]", "the list is empty"),
        ("headings: 8", "headings: 0", "headings must be a whole number from 1 to 127"),
        ("share: 0.6", "share: 60", "share must be from 0 to 1"),
        ("speed: 0.1", "speed: -1", "speed must be above 0"),
        ("falloff: 4", "falloff: -4", "goals.near: falloff must not be negative"),
        ("x: [-0.5, 0.5]", "x: [0.5, -0.5]", "the bounds of x"),
        ("start: [0, 0]", "start: [0, 2]", "y = 2, outside"),
        ("capable: {", "capable: {goal: fra, ", "did you mean 'far'"),
        ("human:", "guess: {reward: 1, sharpness: 1}\nhuman:", "give each type a `goal`"),
    ],
)
def test_a_mistake_in_the_file_is_named(opaque, old, new, cause):
    (opaque.folder / "game.yaml").write_text(REACH.replace(old, new))
    message = opaque.refusal("solve", "game.yaml")
    assert "game.yaml" in message
    assert cause in message


def test_what_is_too_large_or_needs_a_list_of_states_is_refused(opaque):
    large = REACH.replace("headings: 8", "headings: 120").replace("steps: 5", "steps: 1000")
    (opaque.folder / "game.yaml").write_text(large)
    assert "too large" in opaque.refusal("solve", "game.yaml")
    assert "--vary" in opaque.refusal("classify", "reach")
    assert "--vary" in opaque.refusal("sweep", "reach")


def test_a_warning_from_the_library_is_printed_once_like_any_other(opaque):
    (opaque.folder / "cart.py").write_text(
        "from tests.solver.continuous.test_continuous_tables import cart as make_game"
    )
    for table in "first.json", "second.json":
        opaque.text("solve", "cart.py", "--steps", 1, "--output", table)
        errors = opaque.err
        assert (
            errors.count("opaque: warning: a table holds samples") == errors.count("samples") == 1
        )
