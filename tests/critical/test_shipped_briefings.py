import base64

import pytest

from examples import highway_pictures
from opaque_ros.cli.main import main
from opaque_ros.io.resources import shipped_path
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.roster import read_roster
from tests.support.released_files import unpack_store


def decisions(plan):
    return [
        [(state.key, state.action) for state in shown.critical + shown.random + shown.rollout]
        for shown in plan.briefings
    ]


def test_the_trust_study_pays_and_shows_as_much_of_one_learned_policy_as_of_the_other(plans):
    assert plans["trust"].protocol.pay.base > 0
    longer, shorter = plans["trust"].briefings
    assert (longer.title, shorter.title) == ("SAC after 10,000 steps", "SAC after 3,000 steps")
    for briefing in (longer, shorter):
        assert (len(briefing.critical), len(briefing.random), len(briefing.rollout)) == (10, 10, 38)


@pytest.mark.parametrize("name", highway_pictures.LESSONS)
def test_a_lesson_is_up_to_date(name):
    picture = shipped_path("config", "protocols", "pictures", f"{name}.svg")
    assert picture.read_bytes() == highway_pictures.lesson_svg(name)


def test_the_briefings_are_drawn_as_the_lessons_are(plans):
    road, _ = highway_pictures.lesson_svg("highway-check-pass").split(b"stroke-dasharray", 1)
    for briefing in plans["trust"].briefings:
        for state in briefing.critical + briefing.random + briefing.rollout:
            assert base64.b64decode(state.picture.partition(",")[2]).startswith(road)


def test_a_study_of_the_programmed_cars_keeps_them_under_the_shipped_protocol_or_its_own(tmp_path):
    store = unpack_store("version_2/rehearsed-trust", tmp_path)
    own = tmp_path / "own.yaml"
    assert main(["study", "new", "trust", "--output", str(own)]) == 0
    own.write_text(own.read_text().replace("highway-longer, highway-shorter", "better, worse"))
    stored = read_roster(store).plan
    assert load_plan_for("trust", store).protocol == stored.protocol
    assert decisions(load_plan_for("trust", store)) == decisions(stored)
    assert decisions(load_plan(str(own))) == decisions(stored)
