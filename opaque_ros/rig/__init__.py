"""A bench as data: the arm, the blocks, where things stand and the limits on motion."""

from opaque_ros.rig.arms import ArmModel, Gripper
from opaque_ros.rig.bench import Limits, Rig, RigBlock, load_rig
from opaque_ros.rig.geometry import Box, Pose

__all__ = ["ArmModel", "Box", "Gripper", "Limits", "Pose", "Rig", "RigBlock", "load_rig"]
