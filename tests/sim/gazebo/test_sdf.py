from pathlib import Path
from xml.etree import ElementTree

from opaque_ros.sim.gazebo.sdf import write_world
from opaque_ros.sim.scene import build_scene


def test_the_world_holds_every_block_and_names_only_files_on_this_machine(rig, tmp_path):
    scene = build_scene(rig)
    world = ElementTree.parse(write_world(scene, 1.0, False, tmp_path))
    (arm,) = [uri.text for uri in world.iter("uri")]
    meshes = [mesh.get("filename") for mesh in ElementTree.parse(arm).iter("mesh")]
    assert meshes and all(Path(mesh).is_file() for mesh in meshes)
    models = {model.get("name") for model in world.iter("model")}
    assert {block.id for block in scene.blocks} < models
