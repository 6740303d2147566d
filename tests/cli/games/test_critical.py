import functools
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

from opaque_ros.critical import load_briefing
from opaque_ros.io.resources import shipped_path
from tests.support import command_line

TABLE = str(shipped_path("policies", "tower-opaque.json"))
BETTER, WORSE = (
    str(shipped_path("config", "briefings", f"{name}.json")) for name in ("better", "worse")
)
CAPABLE = ("--robot-type", "capable")

opaque = command_line.opaque


@pytest.fixture
def report(opaque):
    return functools.partial(opaque.json, "critical")


@pytest.mark.parametrize("game", ["tower", TABLE])
def test_all_lists_every_state_with_its_score_and_writes_nothing(game, report):
    states = report(game, *CAPABLE, "--method", "value", "--all")["states"]
    keys = "step", "state", "belief", "action", "criticality"
    rows = [[state[key] for key in keys] for state in states]
    assert rows == [[0, None, 0.5, "red", 5], [1, None, 0.1, "red", 7], [2, None, 0.1, "red", 7]]
    assert not list(Path().iterdir())


def test_entropy_is_of_the_soft_policy_at_the_stated_temperature(report):
    found = report(
        "tower", "--robot-type", "confused", "--method", "entropy", "--temperature", "10", "--all"
    )
    red = 1 / (1 + math.exp(-1))
    nats = -red * math.log(red) - (1 - red) * math.log(1 - red)
    assert found["temperature"] == 10
    assert found["states"][0]["entropy"] == pytest.approx(nats)
    assert found["states"][0]["criticality"] == pytest.approx(math.log(2) - nats)


def test_ten_states_are_listed_by_default_and_they_are_the_briefings(report):
    states = report("plane", *CAPABLE, "--output", "plane.json")["states"]
    scores = [state["criticality"] for state in states]
    assert len(scores) == 10
    assert scores == sorted(scores, reverse=True)
    listed = [[state["step"], state["state"], list(state["beliefs"].values())] for state in states]
    assert [json.loads(state.key) for state in load_briefing("plane.json").critical] == listed


def test_a_threshold_and_the_games_options_apply(report):
    states = report("tower", *CAPABLE, "--threshold", "5", "--steps", "2")["states"]
    assert [state["criticality"] for state in states] == [7, 6]
    assert report("tower", *CAPABLE, "--threshold", "7")["states"] == []


def test_without_json_it_prints_a_table_and_writes_a_page(opaque):
    assert "69.333333333" in opaque.text("critical", "passing", *CAPABLE)
    page = Path("passing-capable-critical.html").read_text(encoding="utf-8")
    critical, random, rollout = 6, 10, 3
    assert page.count("<article>") == critical + random + rollout


def test_the_second_policy_is_the_first_but_for_what_is_changed(report):
    found = report("tower", *CAPABLE, "--beside-transparent")
    assert found["states"][0]["action"] == "red"
    assert found["beside"]["states"][0]["action"] == "yellow"
    beside = report(
        "tower", *CAPABLE, "--transparent", "--steps", "2", "--beside-type", "confused"
    )["beside"]
    assert (beside["robot_type"], beside["transparent"], beside["steps"]) == ("confused", True, 2)
    assert report("tower", *CAPABLE, "--steps", "2", "--beside", TABLE)["beside"]["steps"] == 3


def test_two_saved_briefings_make_one_page(opaque):
    assert "Car M" in opaque.text("critical", BETTER, "--beside", WORSE, "--output", "cars.html")
    page = Path("cars.html").read_text(encoding="utf-8")
    assert "<title>Critical states: Car K and Car M</title>" in page


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["tower"], "--robot-type; choose from confused, capable"),
        (["tower", "--robot-type", "capabel"], "did you mean 'capable'"),
        (["tower", *CAPABLE, "--method", "size"], "choose from value, entropy"),
        (["tower", *CAPABLE, "--top", "10"], "at most 1"),
        (["absent.json", *CAPABLE], "No such file"),
        ([TABLE, *CAPABLE, "--steps", "5"], "already solved"),
        ([BETTER, "--count", "3"], "finished briefing"),
        (["tower", *CAPABLE, "--beside-transparent", "--output", "both.json"], "holds one policy"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(words, cause, opaque):
    assert cause in opaque.refusal("critical", *words)


def test_a_briefing_never_replaces_its_own_table(opaque):
    Path("table.json").write_bytes(Path(TABLE).read_bytes())
    assert "own file" in opaque.refusal(
        "critical", "table.json", *CAPABLE, "--output", "./table.json"
    )


WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "cv2", "torch", "gymnasium"]))
from opaque_ros.cli.main import main
print(main(["critical", "line", "--robot-type", "capable"]))
import opaque_ros.critical.sac
"""


@pytest.mark.slow
def test_games_need_no_extra_and_sac_names_the_one_it_needs(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, check=False, timeout=120
    )
    assert result.stdout.endswith("\n0\n")
    assert "pip install '.[learned]'" in result.stderr


def test_a_fault_in_a_games_drawing_is_reported_with_its_line(opaque):
    chair = (Path(__file__).parents[3] / "examples" / "chair.py").read_text()
    Path("chair.py").write_text(chair.replace("legs, screws = state\n", "legs, screws = None\n"))
    for command in (("critical", "--robot-type", "whole-chair"), ("solve", "--output", "t.json")):
        refusal = opaque.refusal(command[0], "chair.py", *command[1:])
        assert "chair.py: line" in refusal
        assert "TypeError" in refusal
