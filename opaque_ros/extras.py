"""Turns a missing optional package into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from opaque_ros.errors import MissingComponent

_VISION = {"cv2", "PIL"}
_WEB = {"aiohttp", "mistune"}
_STUDY = _WEB | {"openpyxl", "pandas", "scipy"}
_REPLAY = _VISION | {"mcap", "rosbags"}
_SIM = {"collada", "mujoco", "scipy"}
_ROS = {
    "action_msgs",
    "ament_index_python",
    "builtin_interfaces",
    "diagnostic_msgs",
    "geometry_msgs",
    "rcl_interfaces",
    "rclpy",
    "rosgraph_msgs",
    "scipy",
    "sensor_msgs",
    "std_msgs",
    "std_srvs",
    "trajectory_msgs",
    "visualization_msgs",
}
# The modules that each of setup.py's extras brings. An extra stands before those that include it.
EXTRAS = {
    "vision": _VISION,
    "web": _WEB,
    "study": _STUDY,
    "replay": _REPLAY,
    "sim": _SIM,
    "ros": _ROS,
    "learned": {"stable_baselines3", "torch"},
    "demo": _STUDY | _REPLAY | _SIM | _ROS,
}


@contextmanager
def explain_missing_extras(needed: str = "") -> Iterator[None]:
    """Raise `MissingComponent` in place of the import error of a package that an extra provides.

    It names `needed`, the extra for the whole job, if that has the package.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        extras = [extra for extra, modules in EXTRAS.items() if module in modules]
        if not extras:
            raise
        # The demo's ROS wheels must stay out of a system that has ROS.
        brings_second_ros = needed == "demo" and find_spec("rclpy") is not None
        extra = needed if needed in extras and not brings_second_ros else extras[0]
        raise MissingComponent(
            f"this needs {module}, from the {extra!r} extra: run `pip install '.[{extra}]'` in the "
            "opaque_ros checkout"
        ) from error
