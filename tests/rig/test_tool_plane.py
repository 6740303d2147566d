from dataclasses import replace
from pathlib import Path

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games import Goal, Plane, load_game
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.mat import goal_outlines
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.rig.tool_plane import MAX_GOAL_MARKS, marked_goals


def rig_with(tmp_path, line):
    path = tmp_path / "rig.yaml"
    path.write_text(f"{Path(load_rig('simulation').path).read_text()}\n{line}\n")
    return load_rig(str(path))


@pytest.mark.parametrize("yaw", [0, 90, -90, 30, 180])
def test_the_default_plane_runs_from_the_tower_away_from_the_person(yaw):
    rig = load_rig("simulation")
    facing = replace(rig.tower, yaw=yaw)
    seat = Box(facing.shifted(0.5, left=0.3).position, (0.6, 1.3, 1.0), yaw)
    plane = replace(rig, obstacles={"person": seat}).tool_plane
    assert plane.pose_at((0, -0.5)).position == pytest.approx(facing.raised(0.1).position)
    far_edge = facing.shifted(-plane.size).raised(0.1)
    assert plane.pose_at((0, 0.5)).position == pytest.approx(far_edge.position)


@pytest.mark.parametrize("tower", [Pose(0.55, 0), Pose(0, -0.3, 0.2), Pose(-0.2, 0.2)])
def test_with_no_seat_given_the_default_plane_runs_toward_the_base(tower):
    plane = replace(load_rig("simulation"), tower=tower, obstacles={}).tool_plane
    assert plane.pose_at((0, -0.5)).position == pytest.approx(tower.raised(0.1).position)
    assert plane.pose_at((0, 0.5)).position[:2] == pytest.approx((0.55 * tower.x, 0.55 * tower.y))


def test_the_mat_marks_each_goal_below_its_place_in_the_rigs_plane(tmp_path):
    rig = rig_with(tmp_path, "plane: {centre: {x: 0, y: 0.4, z: 0.1, yaw: 90}, size: 0.2}")
    _, *goals = goal_outlines(rig, load_game("plane").plane)
    places = {goal.label: (round(goal.x), round(goal.y)) for goal in goals}
    assert places == {"+1": (100, 500), "+2": (-100, 500), "+3": (-100, 300)}


def test_a_plane_in_millimetres_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"rig.yaml: plane: size must be from 0.02 to 1.0 m"):
        rig_with(tmp_path, "plane: {centre: {x: 0.4, y: 0, z: 0.1}, size: 250}")


def test_of_too_many_goals_the_most_valuable_are_marked():
    plane = Plane((0, 99), (0, 1), tuple(Goal("", (x, 0), x) for x in range(100)))
    assert [goal.value for goal in marked_goals(plane)] == [99 - x for x in range(MAX_GOAL_MARKS)]
