from dataclasses import replace

import pytest

from opaque_ros.errors import InputError, MissingComponent
from opaque_ros.rig.packages import resolve
from opaque_ros.rig.urdf import load_urdf, read_urdf, robot_description


def test_a_package_is_found_in_a_sourced_workspace(tmp_path, monkeypatch):
    pytest.importorskip("ament_index_python")
    index = tmp_path / "share" / "ament_index" / "resource_index" / "packages"
    index.mkdir(parents=True)
    (index / "my_description").touch()
    (tmp_path / "share" / "my_description").mkdir()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert (
        resolve("package://my_description/arm.urdf") == tmp_path / "share/my_description/arm.urdf"
    )


def test_a_missing_description_package_is_named(rig):
    with pytest.raises(MissingComponent, match="the package my_description is not found"):
        read_urdf(replace(rig.arm, urdf="package://my_description/arm.urdf"))


def test_a_missing_collision_mesh_is_refused(rig, tmp_path):
    (tmp_path / "arm.urdf").write_text(robot_description(rig.arm).replace("hand.stl", "hnad.stl"))
    with pytest.raises(InputError, match=r"collision mesh .*hnad\.stl is missing"):
        robot_description(replace(rig.arm, urdf=str(tmp_path / "arm.urdf")))


def test_a_xacro_finds_its_packages_in_a_workspace_that_was_never_built(tmp_path):
    clone, hand = tmp_path / "arm-main", tmp_path / "hand_description"
    for folder in (clone, hand):
        folder.mkdir()
    (clone / "package.xml").write_text("<package><name>arm_description</name></package>")
    (hand / "hand.xacro").write_text(
        '<robot><link name="$(arg name)"><collision><geometry>'
        '<mesh filename="package://arm_description/palm.stl"/>'
        "</geometry></collision></link></robot>"
    )
    (clone / "arm.xacro").write_text(
        '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">'
        '<xacro:include filename="$(find hand_description)/hand.xacro"/></robot>'
    )
    robot = load_urdf(str(clone / "arm.xacro"), {"name": "palm"})
    assert robot.find("link[@name='palm']//mesh").get("filename") == str(clone / "palm.stl")
