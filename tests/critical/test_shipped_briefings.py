import pytest

from examples import highway_lanes as lanes
from opaque_ros.critical import find_critical, load_briefing
from opaque_ros.io.resources import shipped_path


@pytest.fixture(scope="module")
def briefings():
    folder = shipped_path("config", "briefings")
    return {name: load_briefing(folder / f"{name}.json") for name in lanes.DRIVERS}


@pytest.mark.parametrize("name", lanes.DRIVERS)
def test_the_shipped_briefings_are_up_to_date(name, briefings):
    is_up_to_date = lanes.make_briefing(*lanes.DRIVERS[name]) == briefings[name]
    assert is_up_to_date, "run examples/highway_lanes.py as its docstring says"


@pytest.mark.parametrize("name", lanes.LESSONS)
def test_a_lesson_is_up_to_date_and_gives_away_no_state_of_the_study(name, briefings):
    picture = shipped_path("config", "protocols", "pictures", f"{name}.svg")
    assert picture.read_bytes() == lanes.lesson_svg(name)
    scene, _ = lanes.LESSONS[name]
    for briefing in briefings.values():
        shown = briefing.critical + briefing.random + briefing.rollout
        assert scene.key not in {state.key for state in shown}


def test_only_the_critical_states_expose_the_flawed_car(briefings):
    better, worse = briefings.values()
    assert len(better.critical) == len(worse.critical) == 10
    assert lanes.count_crashes(better.critical) == 0
    assert lanes.count_crashes(worse.critical) >= 3
    assert lanes.count_crashes(better.random + better.rollout + worse.random + worse.rollout) == 0


def test_the_flawed_car_misses_critical_states_of_the_sound_one(briefings):
    scenes = [lanes.Scene.from_key(state.key) for state in briefings["better"].critical]
    assert not find_critical(lanes.FLAWED_DRIVER.assess(scenes), lanes.SELECTION).critical.all()
