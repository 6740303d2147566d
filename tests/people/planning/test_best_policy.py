import json
from dataclasses import dataclass

import pytest

from opaque_ros.critical import brief
from opaque_ros.critical.table_policy import TablePolicy
from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games import load_game
from opaque_ros.people import People, plan_for
from opaque_ros.solver import PolicyTable
from tests.support.people import PUBLISHED_COPIER


@pytest.fixture(scope="module")
def table_json():
    return plan_for(load_game("tower"), PUBLISHED_COPIER).to_json()


def test_a_briefing_of_a_planned_table_assumes_the_people_it_was_planned_for(table_json):
    table = PolicyTable.from_json(table_json, "the table")
    policies = [TablePolicy(table, robot_type) for robot_type in table.game.types]
    start_values = [max(policy.q_values(table.start).values()) for policy in policies]
    assert table.algorithm == "planned"
    assert sum(start_values) / 2 == pytest.approx(10.557641)
    caption = brief(table, "capable").rollout[1].caption
    assert "The robot last chose yellow, and the person did" in caption


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda plain: plain["people"]["changes"].pop(0), "no change of memory 0"),
        (lambda plain: plain["people"]["changes"][0].update(after=99), "no memory number 99"),
        (lambda plain: plain["rows"][0].update(chances=[2, 0, 0, -1]), "must be from 0 to 1"),
        (lambda plain: plain["rows"].pop(), "no row for step 2"),
        (lambda plain: plain.update(version=1), "holds what version 2 does"),
    ],
)
def test_a_damaged_planned_table_is_refused(table_json, damage, message):
    plain = json.loads(table_json)
    damage(plain)
    with pytest.raises(InputError, match=message):
        PolicyTable.from_json(json.dumps(plain), "the table")


@pytest.mark.slow
def test_a_memory_that_grows_without_bound_is_refused():
    @dataclass(frozen=True)
    class RemembersEverything(People):
        def chances(self, memory, choice):
            return [1] * len(choice.actions)

        def remember(self, memory, move):
            return f"{memory} {move.human} {move.robot}"

    with pytest.raises(TooLarge, match="let the model remember less"):
        plan_for(load_game("tower").replace(steps=50), RemembersEverything())
