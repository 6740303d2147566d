import pytest

from examples import highway_lanes as lanes
from opaque_ros.critical import find_critical, load_briefing
from opaque_ros.io.resources import shipped_path


@pytest.fixture(scope="module")
def briefings():
    return {
        name: load_briefing(shipped_path("config", "briefings", f"{name}.json"))
        for name in lanes.DRIVERS
    }


def crashes(exhibits):
    return sum(lanes.crashes(lanes.scene_of(exhibit.key), exhibit.action) for exhibit in exhibits)


@pytest.mark.parametrize("name", lanes.DRIVERS)
def test_the_shipped_briefings_are_fresh(name, briefings):
    is_fresh = lanes.briefing_of(*lanes.DRIVERS[name]) == briefings[name]
    assert is_fresh, "run examples/highway_lanes.py as its docstring says"


def test_the_worked_example_is_fresh_and_gives_away_no_state_of_the_study(briefings):
    shown = {
        each.key for own in briefings.values() for each in own.critical + own.random + own.rollout
    }
    for name, (scene, _) in lanes.LESSONS.items():
        assert shipped_path(
            "config", "protocols", "pictures", f"{name}.svg"
        ).read_bytes() == lanes.lesson(name)
        assert lanes.RoadArtist().key(scene) not in shown


def test_only_the_critical_states_give_the_flawed_car_away(briefings):
    better, worse = briefings.values()
    assert len(better.critical) == len(worse.critical) == 10
    assert crashes(better.critical) == 0
    assert crashes(worse.critical) >= 3
    assert crashes(better.random + better.rollout + worse.random + worse.rollout) == 0


def test_the_flawed_car_misses_critical_states_of_the_sound_one(briefings):
    scenes = [lanes.scene_of(exhibit.key) for exhibit in briefings["better"].critical]
    flawed = lanes.DRIVERS["worse"][1]
    assert not find_critical(flawed.assess(scenes), lanes.SELECTION).critical.all()
