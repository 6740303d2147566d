"""Where the camera's person zone lies on the bench.

A calibration gives the tower's place in the picture, the camera's pitch and its distance, but not
its bearing. The camera is taken to look across the line from the tower to the person.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

from opaque_ros.rig.geometry import cos_sin
from opaque_ros.rig.rig_file import Rig

if TYPE_CHECKING:
    from opaque_ros.perception.calibration.model import Calibration


@dataclass(frozen=True)
class PersonZone:
    """A calibration's person zone, and its pinhole camera. Field names are keys in ROS messages.

    Attributes:
        box: the zone's left, top, right and bottom. All positions are pixels.
        centre: of the picture.
        foot: the middle of the tower's bottom edge.
        side: the edge of a block at the foot.
        focal: the focal length.
        pitch: in degrees below the horizontal.
    """

    box: tuple[int, int, int, int]
    centre: tuple[float, float]
    foot: tuple[float, float]
    side: float
    focal: float
    pitch: float

    @classmethod
    def of(cls, calibration: "Calibration") -> "PersonZone | None":
        """With the mean of the cameras that could have taken its picture. None without a zone."""
        # Imported here, since most nodes need this class and no OpenCV.
        from opaque_ros.perception.reading.perspective import CameraPosterior

        if calibration.person_zone is None:
            return None
        cameras, (width, height) = CameraPosterior(calibration), calibration.size
        weights = np.exp(-cameras.cost)
        return cls(
            box=calibration.person_zone,
            centre=(width / 2, height / 2),
            foot=calibration.stand.foot,
            side=float(weights @ cameras.side),
            focal=float(weights @ cameras.focal) * max(width, height),
            pitch=float(np.degrees(weights @ cameras.pitch)),
        )

    def holds_any(self, rig: Rig, points: npt.NDArray[np.float64]) -> bool:
        """Whether the camera sees any of these rows of x, y and z in the zone."""
        left, top, right, bottom = self.box
        x, y = self.project(rig, points).T
        return bool(((left <= x) & (x <= right) & (top <= y) & (y <= bottom)).any())

    def project(self, rig: Rig, points: npt.NDArray[np.float64]) -> npt.NDArray[np.float64]:
        """The pixel of each point that lies in front of the camera."""
        left, _, right, _ = self.box
        person_is_right = (left + right) / 2 > self.foot[0]
        bearing = rig.toward_person + (90 if person_is_right else -90)
        (cos, sin), (level, dip) = cos_sin(bearing), cos_sin(self.pitch)
        forward = np.array([cos * level, sin * level, -dip])
        rightward = np.array([sin, -cos, 0.0])
        axes = np.array([rightward, np.cross(forward, rightward), forward])

        foot = replace(rig.tower, yaw=bearing).shifted(-rig.block_width / 2)
        metres_per_pixel = rig.block_width / self.side
        to_foot = metres_per_pixel * np.array([*np.subtract(self.foot, self.centre), self.focal])
        rays = to_foot + (points - foot.position) @ axes.T
        rays = rays[rays[:, 2] > 0]
        return np.asarray(self.focal * rays[:, :2] / rays[:, 2:] + self.centre)
