"""Calibrates a simulated camera as a user would a real one: from a picture of a known tower."""

import cv2
import numpy as np

from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.rig.geometry import Vector
from opaque_ros.sim.scene import SceneCamera
from opaque_ros.sim.simulation import Simulation

_PERSON_ZONE_FROM = 0.14
"""Metres from the tower toward the person: just beyond the arm's reach over the tower."""


def calibrate_simulation(simulation: Simulation) -> Calibration:
    """Stand one block of each kind on the tower's place, and learn from the camera's picture.

    The table is cleared.
    """
    scene, rig = simulation.scene, simulation.scene.rig
    names = [block.name for block in rig.blocks]
    simulation.reset(seed=0)
    for count, name in enumerate(names):
        block = next(block for block in scene.blocks if block.for_person and block.name == name)
        simulation.world.carry(block.id, rig.top_of(names[:count]).raised(0.0002 * count))
    settled, frame = simulation.world.time + 1.0, None
    while frame is None or frame[1] < settled:
        simulation.step()
        frame = simulation.frame()
    simulation.reset(seed=0)

    (x, y, z), reach = rig.tower.position, 0.75 * rig.block_width
    left, top = _project(scene.camera, (x - reach, y, rig.top_of(names).z + reach / 2))
    right, bottom = _project(scene.camera, (x + reach, y, z - reach / 2))
    zone_left, _ = _project(scene.camera, (x + _PERSON_ZONE_FROM, y, z))
    zone = (zone_left, 0, scene.camera.width, scene.camera.height)
    return calibrate(
        np.asarray(cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR)),
        names,
        (left, top, right, bottom),
        zone,
    )


def _project(view: SceneCamera, point: Vector) -> tuple[int, int]:
    forward = np.subtract(view.target, view.position)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    ray = np.subtract(point, view.position)
    focal = view.height / 2 / np.tan(np.radians(view.field_of_view / 2)) / (ray @ forward)
    return round(view.width / 2 + focal * (ray @ right)), round(
        view.height / 2 + focal * (ray @ np.cross(forward, right))
    )
