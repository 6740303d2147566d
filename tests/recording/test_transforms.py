import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.recording.transforms import (
    Transform,
    bench_transforms,
    link_transforms,
    serialize_transforms,
)
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.rig.urdf import read_urdf
from tests.support.recorded_scene import TYPES


def pose_in(base, frame, transforms):
    """The 4×4 transform that a TF listener would look up."""
    by_child, pose = {transform.child: transform for transform in transforms}, np.eye(4)
    assert len(by_child) == len(transforms)
    while frame != base:
        frame, _, translation, (w, x, y, z) = by_child[frame]
        step = np.eye(4)
        step[:3, :3], step[:3, 3] = Rotation.from_quat([x, y, z, w]).as_matrix(), translation
        pose = step @ pose
    return pose


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text("abé/_", max_size=9), st.text("xy", max_size=9)), max_size=4))
def test_frames_of_any_name_are_serialized_as_a_tf_message(names):
    transforms = [Transform(*pair, (1.0, 2.0, 3.0), (0.1, 0.2, 0.3, 0.4)) for pair in names]
    message = TYPES.deserialize_cdr(
        serialize_transforms(transforms, 7, 8), "tf2_msgs/msg/TFMessage"
    )
    assert [(read.header.frame_id, read.child_frame_id) for read in message.transforms] == names
    for read in message.transforms:
        stamp, moved, turned = (
            read.header.stamp,
            read.transform.translation,
            read.transform.rotation,
        )
        assert (stamp.sec, stamp.nanosec, moved.z, turned.w, turned.x) == (7, 8, 3.0, 0.1, 0.2)


def test_one_tree_holds_the_tool_the_tower_and_every_supply():
    rig = load_rig("simulation")
    robot, base = read_urdf(rig.arm), rig.arm.base_frame
    angles = np.random.default_rng(1).uniform(-1, 1, len(rig.arm.joints))
    positions = dict(zip(rig.arm.joints, angles, strict=True))
    tree = link_transforms(robot, None) + link_transforms(robot, positions) + bench_transforms(rig)
    tool = pose_in(base, rig.arm.tool_frame, tree)
    assert tool[:3, 3] == pytest.approx(Kinematics(rig.arm).tool_frame(angles)[:3, 3])
    assert pose_in(base, "tower", tree)[:3, 3] == pytest.approx(rig.tower.position)
    last_red = rig.block("red").supply[2]
    assert pose_in(base, "supply_red_3", tree)[:3, 3] == pytest.approx(last_red.position)
