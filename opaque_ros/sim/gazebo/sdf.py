"""Writes a `Scene` as a Gazebo world. It names no file that is not on this machine."""

import math
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from opaque_ros.rig.geometry import Pose, Vector
from opaque_ros.rig.urdf import link_of, links_beyond, read_urdf
from opaque_ros.sim.scene import (
    WOOD_DENSITY,
    BoxShape,
    CapsuleShape,
    Scene,
    SceneBlock,
    SceneCamera,
)
from opaque_ros.sim.world import SERVO_LAG

WORLD = "bench"
HAND = "person"
TIMESTEP = 0.005
OFFSTAGE = Pose(-2.0, -3.0, -2.0)
"""Under the floor."""

_ARM_STIFFNESS = 1e6
_FINGER_STIFFNESS = 2500.0
_FINGER_MASS = 2 * _FINGER_STIFFNESS * SERVO_LAG * TIMESTEP
"""Kilograms, with the geared drive's inertia.

Contacts are solved without a joint's damping, so a light finger passes on almost none of its
servo's force, and cannot push a block along the table.
"""
_HULLS, _SHELLS = 1, 2


def stand_in(block: SceneBlock) -> str:
    """The model that is shown in the person's hand.

    A real block that is moved by its pose keeps gathering speed.
    """
    return f"carried_{block.name}"


def backstage(scene: Scene, block: SceneBlock) -> Pose:
    """A place on the floor, behind the cameras, where a block waits while its stand-in is shown."""
    floor = min(slab.centre[2] + slab.size[2] / 2 for slab in scene.furniture if slab.solid)
    return Pose(block.start.x, block.start.y - 4.0, floor)


def write_world(scene: Scene, speed: float, window: bool, folder: Path) -> Path:
    """Write the world and the arm's URDF into `folder`, and return the world's file."""
    root = Element("sdf", version="1.9")
    world = SubElement(root, "world", name=WORLD)
    _add(
        world,
        "physics",
        {"name": "bench", "type": "dart"},
        max_step_size=TIMESTEP,
        real_time_factor=speed,
    )
    _plugin(world, "Physics", "physics")
    _plugin(world, "UserCommands", "user-commands")
    _plugin(world, "SceneBroadcaster", "scene-broadcaster", dynamic_pose_hertz=30, state_hertz=30)
    _plugin(world, "Sensors", "sensors", render_engine="ogre2")
    _add_lights(world)
    _add_window(world, scene.portrait)

    room = _model(world, "room", Pose(0, 0), scene.furniture, static=True)
    _add_camera(room, "camera", scene.camera, scene.frame_rate, _HULLS, antialiasing=0)
    _add_camera(room, "portrait", scene.portrait, 2.0, _SHELLS, antialiasing=4)
    for block in scene.blocks:
        _add_inertia(_model(world, block.id, block.start, block.slabs, static=False), block.slabs)
    for name, block in {stand_in(block): block for block in scene.blocks}.items():
        _add_visuals(_model(world, name, OFFSTAGE, (), static=True), block.slabs)
    _add_limbs(_model(world, HAND, scene.hand_rest, (), static=True), scene.hand)

    ElementTree(_arm(scene, window)).write(folder / "arm.urdf")
    _add(world, "include", uri=folder / "arm.urdf", name="arm")
    ElementTree(root).write(folder / "world.sdf")
    return folder / "world.sdf"


def _arm(scene: Scene, window: bool) -> Element:
    arm = scene.rig.arm
    robot = read_urdf(arm)
    joints = {joint.attrib["name"]: joint for joint in robot.findall("joint")}
    stiffness = dict.fromkeys(arm.joints, _ARM_STIFFNESS) | dict.fromkeys(
        arm.gripper.joints, _FINGER_STIFFNESS
    )
    extension = SubElement(robot, "gazebo")
    servos = _plugin(
        extension, "JointTrajectoryController", "joint-trajectory-controller", topic="/servos"
    )
    for name, gain in stiffness.items():
        joint = joints[name]
        for unwanted in (
            *joint.findall("mimic"),
            *joint.findall("dynamics"),
            *joint.findall("safety_controller"),
        ):
            joint.remove(unwanted)
        # The physics integrates a joint's own damping implicitly, so it is stable where a
        # derivative gain is not.
        SubElement(joint, "dynamics", damping=str(gain * SERVO_LAG))
        for limit in joint.findall("limit"):
            limit.set("effort", "1e9")
        _fill(servos, joint_name=name, position_p_gain=gain)
    for name in arm.gripper.joints:
        for mass in robot.findall(f"link[@name='{link_of(joints[name], 'child')}']/inertial/mass"):
            mass.set("value", str(_FINGER_MASS))
    _plugin(extension, "JointStatePublisher", "joint-state-publisher", topic="/joints")

    hand = links_beyond(robot, arm.joints[-1])
    for block in scene.blocks:
        if not block.for_person:
            topics = {"attach_topic": f"/grip/{block.id}", "detach_topic": "/let_go"}
            ends = {"parent_link": hand[0], "child_model": block.id, "child_link": "body"}
            _plugin(extension, "DetachableJoint", "detachable-joint", **topics, **ends)

    children = {link_of(joint, "child") for joint in joints.values()}
    moving = links_beyond(robot, arm.joints[0])
    for link in robot.findall("link"):
        name = link.attrib["name"]
        if not window:
            _add_hull(robot, link)
        for collision in (
            [] if name in moving[len(arm.joints) // 2 :] else link.findall("collision")
        ):
            link.remove(
                collision
            )  # The base and the upper arm can reach nothing, and meshes are slow to collide.
        if name not in (*children, "world"):
            SubElement(robot, "link", name="world")
            _fix(robot, name, to="world")
    return robot


def _add_hull(robot: Element, link: Element) -> None:
    """Show the camera a link's collision shapes, as MuJoCo does: its shell doubles the time that a
    frame takes.
    """
    for layer, shapes in ((_HULLS, link.findall("collision")), (_SHELLS, link.findall("visual"))):
        name = f"layer_{layer}_of_{link.attrib['name']}"
        carrier = SubElement(robot, "link", name=name)
        for shape in shapes:
            SubElement(carrier, "visual").extend(shape)
        _fix(robot, name, to=link.attrib["name"])
        look = _add(SubElement(robot, "gazebo", reference=name), "visual", visibility_flags=layer)
        if layer == _HULLS:
            _add(look, "material", ambient=(0.8, 0.8, 0.8, 1), diffuse=(0.8, 0.8, 0.8, 1))
    for visual in link.findall("visual"):
        link.remove(visual)


def _fix(robot: Element, link: str, to: str) -> None:
    joint = SubElement(robot, "joint", name=f"fixing_{link}", type="fixed")
    SubElement(joint, "parent", link=to)
    SubElement(joint, "child", link=link)


def _model(
    world: Element, name: str, pose: Pose, slabs: tuple[BoxShape, ...], static: bool
) -> Element:
    """Add a model of one link, and return the link."""
    placed = (*pose.position, 0, 0, math.radians(pose.yaw))
    link = SubElement(
        _add(world, "model", {"name": name}, pose=placed, static=static), "link", name="body"
    )
    _add_visuals(link, slabs)
    for number, slab in enumerate(slabs):
        if slab.solid:
            collision = _add(
                link, "collision", {"name": f"solid_{number}"}, pose=(*slab.centre, 0, 0, 0)
            )
            _add(SubElement(collision, "geometry"), "box", size=slab.size)
    return link


def _add_visuals(link: Element, slabs: Iterable[BoxShape]) -> None:
    for slab in slabs:
        _add(_visual(link, (*slab.centre, 0, 0, 0), slab.colour), "box", size=slab.size)


def _add_limbs(link: Element, limbs: Iterable[CapsuleShape]) -> None:
    for limb in limbs:
        x, y, z = axis = np.subtract(limb.end, limb.start)
        placed = (*(limb.start + axis / 2), 0, math.atan2(math.hypot(x, y), z), math.atan2(y, x))
        _add(
            _visual(link, placed, limb.colour),
            "capsule",
            radius=limb.radius,
            length=math.hypot(x, y, z),
        )


def _visual(link: Element, pose: tuple[float, ...], colour: Vector) -> Element:
    """Add a visual, and return its empty geometry.

    Gazebo's colours are linear, and the scene's are as displayed.
    """
    visual = _add(link, "visual", {"name": f"shape_{len(link)}"}, pose=pose, cast_shadows=False)
    linear = (*(((channel + 0.055) / 1.055) ** 2.4 for channel in colour), 1)
    _add(visual, "material", ambient=linear, diffuse=linear, specular=(0, 0, 0, 1))
    return SubElement(visual, "geometry")


def _add_inertia(link: Element, slabs: Iterable[BoxShape]) -> None:
    solid = next(slab for slab in slabs if slab.solid)
    mass = WOOD_DENSITY * math.prod(solid.size)
    x, y, z = (mass * side**2 / 12 for side in solid.size)
    _add(
        _add(link, "inertial", pose=(*solid.centre, 0, 0, 0), mass=mass),
        "inertia",
        ixx=y + z,
        iyy=x + z,
        izz=x + y,
    )


def _add_lights(world: Element) -> None:
    """Matched to MuJoCo's picture, so that one calibration serves both."""
    _add(
        world,
        "scene",
        ambient=(0.45, 0.45, 0.45, 1),
        background=(0.3, 0.32, 0.35, 1),
        shadows=False,
        grid=False,
    )
    sun = {"name": "sun", "type": "directional"}
    _add(
        world,
        "light",
        sun,
        direction=(-0.25, 0.72, -0.7),
        intensity=1.15,
        diffuse=(1, 1, 1, 1),
        specular=(0, 0, 0, 1),
    )


def _add_camera(
    link: Element, name: str, view: SceneCamera, rate: float, layer: int, antialiasing: int
) -> None:
    """A camera renders only while its topic has a subscriber."""
    placed = _looking(view)
    sensor = _add(
        link,
        "sensor",
        {"name": name, "type": "camera"},
        pose=placed,
        topic=f"/{name}",
        update_rate=rate,
    )
    across = 2 * math.atan(
        math.tan(math.radians(view.field_of_view / 2)) * view.width / view.height
    )
    camera = _add(sensor, "camera", horizontal_fov=across, visibility_mask=layer)
    _add(
        camera,
        "image",
        width=view.width,
        height=view.height,
        format="R8G8B8",
        anti_aliasing=antialiasing,
    )
    _add(camera, "clip", near=0.1, far=20)


def _add_window(world: Element, view: SceneCamera) -> None:
    """Only the 3D view, close to the bench.

    A pause button would look to the nodes like dead hardware.
    """
    gui = SubElement(world, "gui")
    for name in ("MinimalScene", "GzSceneManager", "InteractiveViewControl"):
        plugin = SubElement(gui, "plugin", name=name, filename=name)
        shown = name == "MinimalScene"
        panel = SubElement(plugin, "gz-gui")
        SubElement(panel, "property", type="bool", key="showTitleBar").text = "false"
        SubElement(panel, "property", type="string", key="state").text = (
            "docked" if shown else "floating"
        )
        for side in () if shown else ("width", "height"):
            SubElement(panel, "property", type="double", key=side).text = "1"
        if shown:
            _fill(
                plugin,
                engine="ogre2",
                scene="scene",
                ambient_light=(0.45, 0.45, 0.45),
                camera_pose=_looking(view),
            )


def _looking(view: SceneCamera) -> tuple[float, ...]:
    x, y, z = np.subtract(view.target, view.position)
    return (*view.position, 0, math.atan2(-z, math.hypot(x, y)), math.atan2(y, x))


def _plugin(parent: Element, system: str, library: str, **values: object) -> Element:
    names = {"name": f"gz::sim::systems::{system}", "filename": f"gz-sim-{library}-system"}
    return _add(parent, "plugin", names, **values)


def _add(
    parent: Element, tag: str, attributes: dict[str, str] | None = None, /, **values: object
) -> Element:
    return _fill(SubElement(parent, tag, attributes or {}), **values)


def _fill(element: Element, /, **values: object) -> Element:
    for tag, value in values.items():
        plain = int(value) if isinstance(value, bool) else value
        SubElement(element, tag).text = (
            " ".join(map(str, plain)) if isinstance(plain, tuple) else str(plain)
        )
    return element
