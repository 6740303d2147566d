"""Calibrates the simulated camera as a lab would: from a picture of a known tower.

A rig's own calibration is of its real camera, and would not fit the simulated one.
"""

import cv2
import numpy as np

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.shapes import arm_points
from opaque_ros.sim.mujoco.world import MujocoWorld
from opaque_ros.sim.scene import Scene, SceneCamera
from opaque_ros.sim.simulation import TICK, Simulation

_SETTLING_TIME = 0.5
"""Simulated seconds."""
_SEAM = 0.0002
"""Metres left between two blocks as they are stacked."""
_BOX_MARGIN = 0.75
_ZONE_DISTANCE = 3.5
_ZONE_MARGIN = 0.75
"""In block widths: half of the box round the tower, from the tower to the person zone at the
least, and from the arm to the person zone."""
_MAX_ZONE_START = 0.9
"""Of the picture's width."""


def calibrate_simulation(rig: Rig) -> Calibration:
    """Stack one block of each kind, and calibrate from the camera's picture of them.

    Raises:
        InputError: when the rig cannot be simulated, or its tower cannot be read.
    """
    simulation = Simulation(rig, MujocoWorld)
    scene, camera = simulation.scene, simulation.scene.camera
    names = [block.name for block in rig.blocks]
    try:
        for level, name in enumerate(names):
            block = next(block for block in scene.person_blocks if block.name == name)
            simulation.world.carry(block.id, rig.top_of(names[:level]).raised(_SEAM * level))
        for _ in range(round(_SETTLING_TIME / TICK)):
            simulation.step()
        frame = simulation.frame()
    finally:
        simulation.world.close()
    assert frame  # The first one is always due.

    margin = _BOX_MARGIN * rig.block_width
    top_left = scene.toward_person(rig.top_of(names), -margin).raised(margin / 2)
    bottom_right = scene.toward_person(rig.tower, margin).raised(-margin / 2)
    corners = project(camera, np.array([top_left.position, bottom_right.position]))
    left, top, right, bottom = corners.round().astype(int).ravel().tolist()
    zone = (_person_zone_start(scene), 0, camera.width, camera.height)
    image = cv2.cvtColor(frame[0], cv2.COLOR_RGB2BGR)
    try:
        return calibrate(image, names, (left, top, right, bottom), zone)
    except InputError as error:
        raise InputError(f"{rig.path}: the simulated camera cannot calibrate: {error}") from None


def project(camera: SceneCamera, points: Floats) -> Floats:
    """The pixel (x, y) at which the camera sees each of `points`."""
    forward = np.subtract(camera.target, camera.position)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    rays = (points - camera.position) @ np.array([right, np.cross(forward, right), forward]).T
    focal_length = camera.height / 2 / np.tan(np.radians(camera.field_of_view / 2))
    return np.asarray(
        focal_length * rays[:, :2] / rays[:, 2:] + (camera.width / 2, camera.height / 2)
    )


def _person_zone_start(scene: Scene) -> int:
    """The picture's first column that the arm stays out of, as it lets go of the lowest block."""
    rig, camera = scene.rig, scene.camera
    arm, gripper = rig.arm, rig.arm.gripper
    lowest = rig.tower.raised(2 * min(block.height for block in rig.blocks) - arm.grasp.depth)
    angles = Kinematics(arm).solve(gripper.around(lowest, gripper.open_width))
    pixels = project(camera, arm_points(arm, angles))
    widths = (0, _ZONE_MARGIN, _ZONE_DISTANCE)
    marks = [scene.toward_person(rig.tower, width * rig.block_width).position for width in widths]
    tower, beside, nearest = project(camera, np.array(marks))[:, 0]
    start = max(nearest, pixels[pixels[:, 1] > 0, 0].max(initial=0) + beside - tower)
    if start > _MAX_ZONE_START * camera.width:
        raise InputError(
            f"{rig.path}: over the tower, the arm fills the simulated camera's picture, and leaves "
            "no room to watch for the person's hand; use larger blocks"
        )
    return round(float(start))
