from pathlib import Path

import pytest

from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import load_rig, pose_entries, with_pose

TOWER = "tower: {x: 0.55, y: 0.0}"


@pytest.mark.parametrize(
    "typed", [TOWER, "Tower:\n  x: 0.55\n  y: 0.0  # é", "tower: {x: 0.55,\r\n  y: 0.0}\r"]
)
def test_every_pose_is_replaced_however_it_was_typed_and_comments_stay(edited_rig, typed):
    path = Path(edited_rig(TOWER, typed))
    text = before = path.read_bytes().decode()
    for number, entry in enumerate(pose_entries(load_rig(str(path)))):
        text = with_pose(text, entry.key, Pose(number, -0.25, 0.001, 12.5))
    path.write_bytes(text.encode())
    rig = load_rig(str(path))
    poses = [rig.tower, *(pose for block in rig.blocks for pose in block.supply), rig.home]
    assert poses == [Pose(number, -0.25, 0.001, 12.5) for number in range(14)]
    assert text.count("#") == before.count("#")
