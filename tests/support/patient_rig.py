"""Rig files for tests that start the nodes as a user does, and so cannot drive their watchdogs."""

import importlib.util
from pathlib import Path

import pytest

from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.editing import with_value


def needs(*modules):
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    return pytest.mark.skipif(
        bool(missing), reason=f"needs {', '.join(missing)}, from a ROS 2 installation"
    )


def patient_rig(folder: Path, **limits) -> str:
    text = shipped_path("config", "rigs", "simulation.yaml").read_text()
    text = with_value(
        text, ("calibration",), str(shipped_path("config", "calibrations", "mujoco.yaml"))
    )
    patience = dict.fromkeys(("heartbeat", "camera_silence", "camera_delay"), 20.0) | {
        "hesitation": 300.0
    }
    for name, value in (patience | limits).items():
        text = with_value(text, ("limits", name), str(value))
    (folder / "rig.yaml").write_text(text)
    return str(folder / "rig.yaml")
