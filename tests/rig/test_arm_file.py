from dataclasses import replace

import pytest

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.arm_file import load_arm


@pytest.fixture
def edited_arm(tmp_path):
    def load(old, new):
        text = shipped_path("config", "arms", "panda.yaml").read_text()
        assert old in text
        (tmp_path / "arm.yaml").write_text(text.replace(old, new))
        return load_arm(tmp_path / "arm.yaml")

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("arm: panda_arm_controller", "arm: panda arm", "'panda arm' is not a ROS name"),
        ("[0.0, -0.4, 0.0, -2.4,", "[0, -23, 0, -137,", "looks like degrees"),
        ("open_position: 0.035", "open_position: 0", "are both 0"),
        ("squeeze: 0.008", "squeeze: 0.002", "squeeze must be above tolerance"),
    ],
)
def test_a_bad_arm_is_refused_by_file_and_value(edited_arm, old, new, message):
    with pytest.raises(InputError, match=f"arm.yaml: .*{message}"):
        edited_arm(old, new)


def test_a_gripper_whose_joint_rises_as_it_closes_gives_widths(rig):
    robotiq = replace(rig.arm.gripper, open_width=0.085, open_position=0.0, closed_position=0.8)
    assert (robotiq.position(0.0425), robotiq.width(0.6)) == pytest.approx((0.4, 0.02125))


def test_the_fr3s_finger_states_come_from_the_grippers_node():
    controllers = load_arm(shipped_path("config", "arms", "fr3.yaml")).controllers
    assert controllers.finger_states.startswith("franka_gripper/")
    assert controllers.gripper.startswith("franka_gripper/")
