"""The arm as a MuJoCo model, on which the simulator and the embedded planner both build.

Import `mujoco` from here, so that it is set up to render without a screen.
"""

import os
from typing import Any
from xml.etree import ElementTree

from opaque_ros.errors import MissingComponent
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.urdf import read_urdf

__all__ = ["EGL_REMEDY", "arm_spec", "mujoco"]

EGL_REMEDY = "install Mesa's EGL: `sudo apt install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri`"

# MuJoCo picks its OpenGL backend on import, and its default needs a screen.
os.environ.setdefault("MUJOCO_GL", "egl")
try:
    import mujoco
except (AttributeError, OSError) as error:  # What PyOpenGL raises when the system has no libEGL.
    raise MissingComponent(f"MuJoCo cannot load OpenGL ({error}); {EGL_REMEDY}") from error


def arm_spec(arm: ArmModel) -> Any:
    """An editable `MjSpec` of the arm alone, with its collision shapes and a body for each link."""
    robot = read_urdf(arm)
    for link in robot.findall("link"):
        for visual in link.findall("visual"):  # MuJoCo cannot read COLLADA.
            link.remove(visual)
    for joint in robot.findall("joint"):
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)
    settings = ElementTree.SubElement(robot, "mujoco")
    ElementTree.SubElement(
        settings, "compiler", strippath="false", fusestatic="false", discardvisual="false"
    )
    return mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
