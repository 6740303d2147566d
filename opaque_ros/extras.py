"""Turns a missing optional package into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from opaque_ros.errors import MissingComponent

EXTRAS = {
    "cv2": "vision",
    "PIL": "vision",
    "aiohttp": "web",
    "mistune": "web",
    "collada": "sim",
    "mujoco": "sim",
    "mcap": "replay",
    "rosbags": "replay",
    "openpyxl": "study",
    "pandas": "study",
    "scipy": "study",
    "stable_baselines3": "learned",
    "torch": "learned",
    "rclpy": "ros",
    "ament_index_python": "ros",
    "action_msgs": "ros",
    "geometry_msgs": "ros",
    "rcl_interfaces": "ros",
    "rosgraph_msgs": "ros",
    "visualization_msgs": "ros",
    "builtin_interfaces": "ros",
    "diagnostic_msgs": "ros",
    "sensor_msgs": "ros",
    "std_msgs": "ros",
    "std_srvs": "ros",
    "trajectory_msgs": "ros",
}


@contextmanager
def explain_missing_extras() -> Iterator[None]:
    """Raise `MissingComponent` in place of the import error of a package that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in EXTRAS:
            raise
        extra = EXTRAS[module]
        raise MissingComponent(
            f"this needs {module}, from the {extra!r} extra: run `pip install '.[{extra}]'` in the "
            "opaque_ros checkout ('.[demo]' has everything that the demo needs)"
        ) from error
