"""A rig file whose timeouts a busy machine cannot reach, and a mark for tests that need ROS."""

import importlib.util

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.rig_file import with_value

PATIENT_LIMITS = {
    "heartbeat": 20.0,
    "camera_silence": 20.0,
    "camera_delay": 20.0,
    "hesitation": 300.0,
}


def needs(*modules):
    """Skip unless these modules of a full ROS 2 installation are present."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    return pytest.mark.skipif(
        bool(missing), reason=f"needs {', '.join(missing)}, from a ROS 2 installation"
    )


def patient_rig(folder, **limits):
    """Write the simulation's rig with long timeouts and these `limits`, and return its path."""
    text = shipped_path("config", "rigs", "simulation.yaml").read_text()
    calibration = shipped_path("config", "calibrations", "mujoco.yaml")
    text = with_value(text, ("calibration",), str(calibration))
    for name, value in (PATIENT_LIMITS | limits).items():
        text = with_value(text, ("limits", name), str(value))
    path = folder / "rig.yaml"
    path.write_text(text)
    return str(path)
