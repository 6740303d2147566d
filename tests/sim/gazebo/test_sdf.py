from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.rig.arm_file import GRASP_FRAME
from opaque_ros.rig.links import is_moving, link_poses
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.gazebo.sdf import write_world
from opaque_ros.sim.gazebo.servos import JointServos
from opaque_ros.sim.scene import build_scene


@pytest.mark.parametrize("name", ["simulation", "ur5", "so101"])
def test_the_world_holds_every_block_and_an_arm_at_home_with_a_servo_in_each_joint(name, tmp_path):
    rig = load_rig(name)
    scene, kinematics, gripper = build_scene(rig), Kinematics(rig.arm), rig.arm.gripper
    home = kinematics.solve(rig.home)
    servos = JointServos(rig.arm, np.r_[home, gripper.positions(gripper.open_position)])
    world = ElementTree.parse(write_world(scene, servos, 1.0, False, tmp_path))
    assert {block.id for block in scene.blocks} < {
        model.get("name") for model in world.iter("model")
    }

    (uri,) = world.iter("uri")
    robot = ElementTree.parse(uri.text).getroot()
    names = [part.get("name") for part in robot if part.tag in ("link", "joint")]
    assert len(set(names)) == len(names)
    meshes = [mesh.get("filename") for mesh in robot.iter("mesh")]
    assert meshes and all(Path(mesh).is_file() for mesh in meshes)
    assert link_poses(robot, {})[GRASP_FRAME] == pytest.approx(kinematics.tool_frame(home))
    moving = {joint.get("name") for joint in robot.findall("joint") if is_moving(joint)}
    assert moving == {name.text for name in robot.iter("joint_name")} == set(servos.start)
