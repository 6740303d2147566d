from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.calibration import project
from opaque_ros.sim.scene import build_scene

RIG = load_rig("simulation")
ZONE = PersonZone.of(load_calibration(RIG.calibration))
OFFSETS = np.random.default_rng(0).uniform((-0.25, -0.13, 0), (0.15, 0.13, 0.3), (200, 3))


@pytest.mark.parametrize("yaw", [0, 90, 180, -90])
def test_a_calibration_alone_places_points_where_the_simulated_camera_sees_them(yaw):
    facing = Pose(0.4, 0.2, 0.05, yaw)
    seat = Box(facing.shifted(0.5).position, (0.6, 1.3, 1.0), yaw)
    rig = replace(RIG, tower=facing, obstacles={"person": seat})
    points = np.array([facing.shifted(x, y).raised(z).position for x, y, z in OFFSETS])
    error = ZONE.project(rig, points) - project(build_scene(rig).camera, points)
    assert np.abs(error).max() < ZONE.side / 3


def test_a_zone_on_the_left_puts_the_camera_on_the_other_side_of_the_table():
    from_the_other_side = replace(ZONE, box=(0, 0, 195, 480))
    mirrored = from_the_other_side.project(RIG, RIG.tower.position + OFFSETS * (1, -1, 1))
    x, y = ZONE.project(RIG, RIG.tower.position + OFFSETS).T
    assert mirrored == pytest.approx(np.column_stack([640 - x, y]))


def test_nothing_behind_the_camera_is_in_the_zone():
    assert ZONE.holds_any(RIG, np.array([(0.75, 0, 0.2)]))
    assert not ZONE.holds_any(RIG, np.array([(0.35, -1.6, 0.3)]))
