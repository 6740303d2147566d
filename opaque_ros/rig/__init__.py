"""A bench as data: the arm, the blocks, where things stand and the limits on motion."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Size
from opaque_ros.io.records import from_plain, to_plain
from opaque_ros.io.resources import find_config
from opaque_ros.io.yaml_reader import read_versioned
from opaque_ros.rig.arm_file import ArmModel, load_arm, require_positive
from opaque_ros.rig.geometry import Box, Pose

__all__ = ["ArmModel", "Box", "Gripper", "Limits", "Pose", "Rig", "RigBlock", "load_rig"]
