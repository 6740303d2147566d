"""Continuous games in an online study: the page, the rehearsal and the export."""

import csv
from contextlib import closing

import pytest

from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.session.rehearsal import player_kinds, rehearse
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.study.store.roster import read_roster
from tests.support.accessibility import assert_accessible
from tests.support.browser import go_to, is_loaded, keep_picture
from tests.support.online_site import drive
from tests.support.protocols import custom_plan

PHONE = {"width": 360, "height": 640}
DRIFT = """
import numpy as np
from opaque_ros.games import ContinuousGame, RobotType

class Drift(ContinuousGame):
    def next_states(self, states, human, robot):
        return states + human + robot + 0.03 * np.sin(5 * states[:, ::-1])

    def final_rewards(self, states, robot_type):
        return -np.hypot(*(states - [0.8, 0.6]).T)

def make_game():
    moves = {"left": (-0.1, 0), "right": (0.1, 0), "up": (0, 0.1)}
    types = RobotType("weak", 0.5, ("left",)), RobotType("able", 0.5, tuple(moves))
    return Drift(
        steps=3, start=(0.2, 0.2), box={"x": (0, 1), "y": (0, 1)}, goals={"dock": (0.8, 0.6)},
        human_moves=moves, robot_moves=moves, robot_types=types,
    )
"""


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    """One robot goes straight up whatever its goal, and one plays as well as it can."""
    return custom_plan(
        tmp_path_factory.mktemp("legibility"),
        tasks={"steer": {"game": "legibility", "steps": 4, "text": "Steer to the goal."}},
        policies={
            "straight": {"kind": "script", "script": ["90"] * 4},
            "best": {"kind": "opaque", "require": "any"},
        },
    )


def test_rewards_that_nobody_is_shown_reveal_nothing_of_the_goal(plan):
    straight, best = plan.conditions
    assert (straight.bits, best.bits) == (0, pytest.approx(1))
    table = plan.tables["steer"]["best"]
    assert best.expected_reward == pytest.approx(table.verdicts.expected_reward)


def test_a_plane_is_steered_by_keys_and_touch_and_tells_the_points_at_its_end(page, visit, plan):
    page.set_viewport_size(PHONE)
    site = visit(plan)
    go_to(page, ".dial")
    assert is_loaded(page.get_by_alt_text("The table. You are at x = 0, y = -0.4."))
    assert "x =" not in page.inner_text("body")
    dial = page.locator(".dial").bounding_box()
    assert dial["y"] + dial["height"] <= PHONE["height"]
    assert_accessible(page)

    page.clock.install(time=0)
    page.clock.pause_at(1000)

    def hold(*keys):
        for key in keys:
            page.keyboard.down(key)
        page.clock.run_for(600)
        page.keyboard.down(keys[0])  # The key repeats.
        page.clock.run_for(600)
        for key in keys:
            page.keyboard.up(key)

    drive(page, lambda: hold("ArrowUp", "ArrowLeft"))
    drive(page, lambda: hold("ArrowRight"))
    drive(page, page.get_by_role("button", name="45", exact=True).click)
    assert page.inner_text("#points") == "?"
    keep_picture(page, "plane-phone")
    drive(page, lambda: hold("ArrowUp"))
    (_, _, result), *_ = site.participant().plays()
    assert [move.human for move in result.moves] == ["135", "0", "45", "90"]
    assert float(page.inner_text("#points").replace("−", "-")) == round(result.reward, 2)
    page.set_viewport_size({"width": 1100, "height": 700})
    keep_picture(page, "plane-result")


@pytest.mark.slow
def test_a_users_own_continuous_game_is_rehearsed_and_exported_as_it_replays(tmp_path):
    (tmp_path / "drift.py").write_text(DRIFT)
    plan = custom_plan(
        tmp_path,
        tasks={"drift": {"game": "drift.py"}},
        policies={"best": {"kind": "opaque", "require": "any"}, "wild": {"kind": "random"}},
        names={"dock": "Hafen"},
    )
    kinds, _ = player_kinds("learning-copier,believer,noisy", plan)
    with closing(EventLog(tmp_path / "store.sqlite", durable=False)) as log:
        rehearse(log, plan, 3, kinds, seed=0)
    roster = read_roster(tmp_path / "store.sqlite")
    for participant in roster.participants.values():
        for _, play, result in participant.plays():
            assert roster.plan.begin(play).replaying(result.moves).moves == result.moves
    export_study(roster, tmp_path)
    with (tmp_path / "games.csv").open(encoding="utf-8-sig") as file:
        rewards = [float(row["reward"]) for row in csv.DictReader(file)]
    assert len(rewards) == 12
    assert all(-1.01 < reward < 0 for reward in rewards)
