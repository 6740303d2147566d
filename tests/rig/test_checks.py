from dataclasses import replace

import pytest

from opaque_ros.errors import InputError
from opaque_ros.games.builtin.tower import Size
from opaque_ros.rig.checks import check_calibration, check_fit, check_supported, missing_support
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import load_rig


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "pink"}, "has no block 'red'"),
        ({"size": Size.LARGE}, "'red' is small here but large"),
        ({"supply": ()}, "can take 3 'red' blocks.*holds 0"),
    ],
)
def test_a_table_that_does_not_fit_the_blocks_is_refused(rig, tables, change, message):
    other = replace(rig, blocks=(replace(rig.blocks[0], **change), *rig.blocks[1:]))
    with pytest.raises(InputError, match=f"table.json: .*{message}"):
        check_fit(tables["opaque"].game, "table.json", other)


def test_a_block_that_the_camera_does_not_know_is_refused(tables):
    with pytest.raises(InputError, match="does not know the block 'yellow'"):
        check_calibration(
            tables["opaque"].game, "table.json", ["red", "green", "blue"], "camera.yaml"
        )


@pytest.mark.parametrize("name", ["lab", "simulation"])
def test_every_supply_of_a_shipped_rig_stands_on_its_table(name):
    rig = load_rig(name)
    assert [missing_support(rig, pose) for block in rig.blocks for pose in block.supply] == [
        ""
    ] * 12


@pytest.mark.parametrize(
    ("tower", "message"),
    [
        (Pose(0.55, 0.0, 0.275), "276 mm above the table"),
        (Pose(0.2, -0.9), "over none of the rig's obstacles"),
    ],
)
def test_a_tower_in_mid_air_is_refused(rig, tower, message):
    with pytest.raises(InputError, match=f"tower at .* hangs in mid-air, {message}"):
        check_supported(replace(rig, tower=tower))


def test_a_block_may_stand_on_a_rotated_plinth(rig):
    plinth = Box((0.4, -0.3, 0.05), (0.3, 0.04, 0.1), yaw=45)
    raised = replace(rig, obstacles=rig.obstacles | {"plinth": plinth})
    assert missing_support(raised, Pose(0.48, -0.22, 0.1)) == ""
    assert "101 mm above the table" in missing_support(raised, Pose(0.48, -0.38, 0.1))
