import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from examples.highway_pictures import LESSONS
from opaque_ros.critical import load_briefing

pytest.importorskip("stable_baselines3", reason="the learned extra is not installed")
pytest.importorskip("highway_env", reason="highway-env is not installed")

pytestmark = pytest.mark.slow


@pytest.fixture
def highway(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return importlib.import_module("highway")


def test_a_short_run_writes_both_briefings_and_its_figures(highway, tmp_path, monkeypatch):
    options = ["--steps", "10", "--episodes", "2", "--probes", "2", "--seeds", "5"]
    monkeypatch.setattr(sys, "argv", ["highway.py", str(tmp_path), *options])
    highway.main()
    assert load_briefing(tmp_path / "seed-5" / "highway-shorter.json").title == "SAC after 3 steps"
    figures = json.loads((tmp_path / "results.json").read_text())
    cost = figures["seeds"]["5"]["longer"]["cost"]
    extra_cost = figures["extra_cost"]["longer"]["value"]["mean"]
    assert extra_cost == pytest.approx(cost["value"]["mean"] - cost["random"]["mean"])


def test_a_difference_has_the_standard_error_of_its_clusters_and_not_of_their_values(highway):
    first, second = np.random.default_rng(0).normal(size=(2, 8, 1))
    difference = highway.Estimate.of(first.repeat(5, axis=1)) - highway.Estimate.of(second)
    assert difference.figures() == pytest.approx(
        {"mean": np.mean(first - second), "standard_error": stats.sem((first - second)[:, 0])}
    )


@pytest.mark.parametrize(
    ("lesson", "steering", "ending"),
    [
        ("highway-example", [0] * 12, (True, True)),
        ("highway-example", [0.6, 0.6, 0, 0, -0.6, -0.6] + [0] * 6, (False, True)),
        ("highway-check-edge", [-0.6], (False, False)),
        ("highway-check-pass", [0] * 12, (False, True)),
    ],
)
def test_a_lesson_ends_in_the_simulator_as_participants_are_told(highway, lesson, steering, ending):
    scene, _ = LESSONS[lesson]
    env = highway.make_env()
    env.reset(seed=0)
    road = env.unwrapped.road
    own = road.vehicles[0]
    own.position[:], own.heading = (100, scene.own.across), scene.own.heading
    traffic = [type(own)(road, [100 + car.ahead, car.across], speed=22) for car in scene.traffic]
    road.vehicles = [own, *traffic]
    for action in steering:
        if env.step(np.float32([action]))[2]:
            break
    assert (own.crashed, own.on_road) == ending
