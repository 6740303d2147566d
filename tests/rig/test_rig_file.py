import pytest

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import load_rig


def test_the_next_block_goes_at_the_height_of_those_below(rig):
    assert rig.top_of(["red", "yellow"]).position == pytest.approx((0.55, 0.0, 0.10))


def test_a_pose_prints_to_a_tenth_of_a_millimetre():
    assert str(Pose(0.549856, -0.00002, 0.000532)) == "(x 0.5499, y 0, z 0.0005)"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tool_speed:", "tool_sped:", "limits: unknown key 'tool_sped'"),
        ("tool_speed: 0.25", "tool_speed: 2.5", "tool_speed 2.5 is above the limit"),
        ("height: 0.06", "height: -1", r"blocks\[2\]: height must be above 0, not -1"),
        ("name: green", "name: Red", "'red' is listed twice"),
        ("arm: panda", "arm: pando", "unknown arm 'pando'"),
        ("block_width: 0.04", "block_width: 40", "block_width 40 does not fit"),
        ("version: 1", "version: 2", "reads version 1, found 2"),
    ],
)
def test_a_bad_rig_is_refused_by_file_and_value(edited_rig, old, new, message):
    with pytest.raises(InputError, match=f"lab.yaml: .*{message}"):
        load_rig(edited_rig(old, new))


@pytest.mark.parametrize(
    ("millimetres", "gripped"),
    [(32, False), (38, True), (49, True), (55, False), (70, False), (float("nan"), False)],
    ids=["air", "square", "turned", "with a finger beside it", "open", "not a number"],
)
def test_fingers_hold_a_block_that_is_square_or_turned_and_nothing_else(rig, millimetres, gripped):
    assert rig.is_grip(millimetres / 1000) is gripped
