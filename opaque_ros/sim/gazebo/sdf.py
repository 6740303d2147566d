"""Writes a `Scene` as a Gazebo world. It refers only to local files, so nothing is downloaded."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Pose, Vector
from opaque_ros.rig.links import fixed_base, is_moving, joint_range, joint_transform, joints_by_name
from opaque_ros.rig.tool_plane import MAX_GOAL_MARKS
from opaque_ros.rig.urdf import (
    add_fixed_link,
    is_at_hand,
    link_of,
    links_beyond,
    read_urdf,
    read_vector,
    root_link,
    set_origin,
)
from opaque_ros.sim.gazebo.servos import JointServos
from opaque_ros.sim.scene import (
    WOOD_DENSITY,
    BoxShape,
    CapsuleShape,
    Scene,
    SceneBlock,
    SceneCamera,
)
from opaque_ros.sim.world import SERVO_TIME_CONSTANT, finger_stiffness

WORLD = "bench"
HAND = "person"
TIMESTEP = 0.005
"""Seconds."""
HIDDEN = Pose(-2.0, -3.0, -2.0)
"""Under the floor, where a stand-in waits while it is not needed."""

_ARM_STIFFNESS = 1e6
"""In N·m/rad."""
_INERTIA_PER_STIFFNESS = 2 * SERVO_TIME_CONSTANT * TIMESTEP
"""A finger's mass or moment of inertia, with its geared drive's, for each unit of its stiffness.

Contacts are solved without a joint's damping. So a light finger would pass on almost none of its
servo's force, and could not push a block along the table.
"""
_MIN_LINK_MASS, _MIN_LINK_INERTIA = 0.1, 1e-4
"""In kg and kg·m². Gazebo drops a moving link that has no mass."""
_MIN_ARM_INERTIA = 0.01
"""In kg·m², so that a light arm does not yield to the touch of a block."""
_COLLISION_LAYER, _VISUAL_LAYER = 1, 2
"""Visibility flags: the camera sees the arm's collision shapes, and the portrait its meshes."""
_PORTRAIT_RATE = 2.0
"""Frames a second."""
_AMBIENT_LIGHT = (0.45, 0.45, 0.45)


def stand_in(block: SceneBlock) -> str:
    """The name of the static model that is shown in place of a block in the person's hand.

    A dynamic block that is moved by setting its pose keeps gathering speed.
    """
    return f"carried_{block.name}"


def mark_name(index: int) -> str:
    return f"goal_mark_{index}"


def parking_pose(scene: Scene, block: SceneBlock) -> Pose:
    """Where a block waits while its stand-in is shown: on the floor, behind the cameras."""
    floor = min(shape.centre[2] + shape.size[2] / 2 for shape in scene.furniture if shape.solid)
    below = replace(block.start, z=floor, yaw=scene.heading)
    return below.shifted(0, left=-4.0 * scene.rig.scale)


def write_world(
    scene: Scene, servos: JointServos, speed: float, window: bool, folder: Path
) -> Path:
    """Write the world and the arm's URDF into `folder`, and return the world's file."""
    root = Element("sdf", version="1.9")
    world = SubElement(root, "world", name=WORLD)
    engine = {"name": "bench", "type": "dart"}
    _add(world, "physics", engine, max_step_size=TIMESTEP, real_time_factor=speed)
    _plugin(world, "Physics", "physics")
    _plugin(world, "UserCommands", "user-commands")
    _plugin(world, "SceneBroadcaster", "scene-broadcaster", dynamic_pose_hertz=30, state_hertz=30)
    _plugin(world, "Sensors", "sensors", render_engine="ogre2")
    _add_lights(world, scene.heading)
    _add_window(world, scene.portrait)

    room = _add_model(world, "room", Pose(0, 0), scene.furniture, static=True)
    _add_camera(room, "camera", scene.camera, scene.frame_rate, _COLLISION_LAYER, antialiasing=0)
    _add_camera(room, "portrait", scene.portrait, _PORTRAIT_RATE, _VISUAL_LAYER, antialiasing=4)
    for block in scene.blocks:
        body = _add_model(world, block.id, block.start, block.shapes, static=False)
        _add_inertia(body, block.shapes)
    stand_ins = {stand_in(block): block.shapes for block in scene.blocks}
    for name, shapes in stand_ins.items():
        _add_boxes(_add_model(world, name, HIDDEN, (), static=True), shapes)
    _add_capsules(_add_model(world, HAND, scene.hand_rest, (), static=True), scene.hand)
    for index in range(MAX_GOAL_MARKS):
        mark = _add_model(world, mark_name(index), scene.unused_mark, (), static=True)
        _add_boxes(mark, scene.goal_mark)

    ElementTree(_arm_urdf(scene, servos, window)).write(folder / "arm.urdf")
    _add(world, "include", uri=folder / "arm.urdf", name="arm")
    ElementTree(root).write(folder / "world.sdf")
    return folder / "world.sdf"


# The arm


def _arm_urdf(scene: Scene, servos: JointServos, window: bool) -> Element:
    arm = scene.rig.arm
    robot = fixed_base(read_urdf(arm), arm)
    _remove_all(robot, "gazebo", "ros2_control", "transmission")  # They are for other set-ups.
    _fix_to_world(robot)
    plugins = SubElement(robot, "gazebo")
    _add_servos(robot, plugins, arm, servos)
    _plugin(plugins, "JointStatePublisher", "joint-state-publisher", topic="/joints")

    wrist = links_beyond(robot, arm.joints[-1])[0]
    for block in scene.robot_blocks:
        topics = {"attach_topic": f"/grip/{block.id}", "detach_topic": "/let_go"}
        ends = {"parent_link": wrist, "child_model": block.id, "child_link": "body"}
        _plugin(plugins, "DetachableJoint", "detachable-joint", **topics, **ends)

    # The base and the upper arm can reach nothing, and meshes are slow to collide.
    colliding = links_beyond(robot, arm.joints[len(arm.joints) // 2])
    for link in robot.findall("link"):
        for visual in link.findall("visual"):
            if not is_at_hand(visual):
                link.remove(visual)
        if not window:
            _split_into_layers(robot, link)
        if link.attrib["name"] not in colliding:
            _remove_all(link, "collision")
    return robot


def _fix_to_world(robot: Element) -> None:
    """Also rename what Gazebo would refuse: its own `world`, and a link with a joint's name."""
    taken = {"world", *joints_by_name(robot)}
    for link in robot.findall("link"):
        if (name := link.attrib["name"]) in taken:
            link.set("name", f"renamed_{name}")
    for end in robot.findall("joint/*[@link]"):
        if (name := end.attrib["link"]) in taken:
            end.set("link", f"renamed_{name}")
    root = root_link(robot)
    _set_least_inertia(robot, root, _MIN_LINK_MASS, _MIN_LINK_INERTIA)
    add_fixed_link(robot, "world", parent="world", child=root, at=np.eye(4))
    robot.findall("joint")[-1].set("name", "fixing_to_the_world")  # `world_joint` is often in use.


def _add_servos(robot: Element, plugins: Element, arm: ArmModel, servos: JointServos) -> None:
    controller = _plugin(
        plugins, "JointTrajectoryController", "joint-trajectory-controller", topic="/servos"
    )
    yielding = finger_stiffness(arm.gripper)
    finger_inertia = _INERTIA_PER_STIFFNESS * yielding
    for joint in filter(is_moving, robot.findall("joint")):
        name = joint.attrib["name"]
        stiffness = yielding if name in servos.pressing else _ARM_STIFFNESS
        _move_zero(joint, servos.start[name])
        _remove_all(joint, "mimic", "dynamics", "safety_controller")
        # Joint damping is integrated implicitly, so it is stable where a derivative gain is not.
        SubElement(joint, "dynamics", damping=str(stiffness * SERVO_TIME_CONSTANT))
        _fill(controller, joint_name=name, position_p_gain=stiffness)
        if name in arm.joints:
            least = _MIN_LINK_MASS, _MIN_ARM_INERTIA
        elif joint.get("type") == "prismatic":
            least = finger_inertia, _MIN_LINK_INERTIA
        else:
            least = _MIN_LINK_MASS, finger_inertia
        _set_least_inertia(robot, link_of(joint, "child"), *least)


def _move_zero(joint: Element, position: float) -> None:
    """Make `position` the joint's zero, where Gazebo starts it, and lift its limit on effort."""
    lower, upper = joint_range(joint)
    set_origin(joint, joint_transform(joint, position))
    _remove_all(joint, "limit")
    limit = SubElement(joint, "limit", effort="1e9", velocity="1e9")
    if math.isfinite(upper):
        limit.attrib |= {"lower": str(lower - position), "upper": str(upper - position)}


def _set_least_inertia(robot: Element, name: str, mass: float, inertia: float) -> None:
    """Raise a link's mass and its moments of inertia to at least these, and make them equal."""
    link = next(link for link in robot.findall("link") if link.attrib["name"] == name)
    mass = max(mass, *read_vector(link, "inertial/mass", "value", default="0"))
    for moment in ("ixx", "iyy", "izz"):
        inertia = max(inertia, *read_vector(link, "inertial/inertia", moment, default="0"))
    centre = link.findall("inertial/origin")
    _remove_all(link, "inertial")
    inertial = SubElement(link, "inertial")
    inertial.extend(centre)
    SubElement(inertial, "mass", value=str(mass))
    moments = dict.fromkeys(("ixx", "iyy", "izz"), str(inertia))
    SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")


def _split_into_layers(robot: Element, link: Element) -> None:
    """Show the camera a link's collision shapes, as in MuJoCo. Its meshes double a frame's cost."""
    layers = {_COLLISION_LAYER: link.findall("collision"), _VISUAL_LAYER: link.findall("visual")}
    for layer, shapes in layers.items():
        if not shapes:
            continue
        name = f"layer_{layer}_of_{link.attrib['name']}"
        add_fixed_link(robot, name, parent=link.attrib["name"], child=name, at=np.eye(4))
        layer_link = robot.findall("link")[-1]
        for shape in shapes:
            SubElement(layer_link, "visual").extend(shape)
        visual = _add(SubElement(robot, "gazebo", reference=name), "visual", visibility_flags=layer)
        if layer == _COLLISION_LAYER:
            _add(visual, "material", ambient=(0.8, 0.8, 0.8, 1), diffuse=(0.8, 0.8, 0.8, 1))
    _remove_all(link, "visual")


# The room, the blocks and the hand


def _add_model(
    world: Element, name: str, pose: Pose, shapes: tuple[BoxShape, ...], static: bool
) -> Element:
    """Add a model of one link, and return the link."""
    xyz_rpy = (*pose.position, 0, 0, math.radians(pose.yaw))
    model = _add(world, "model", {"name": name}, pose=xyz_rpy, static=static)
    link = SubElement(model, "link", name="body")
    _add_boxes(link, shapes)
    for index, shape in enumerate(shapes):
        if shape.solid:
            collision = _add(link, "collision", {"name": f"solid_{index}"}, pose=_centred(shape))
            _add(SubElement(collision, "geometry"), "box", size=shape.size)
    return link


def _add_boxes(link: Element, shapes: Iterable[BoxShape]) -> None:
    for shape in shapes:
        geometry = _add_visual(link, _centred(shape), shape.colour)
        _add(geometry, "box", size=shape.size)


def _add_capsules(link: Element, shapes: Iterable[CapsuleShape]) -> None:
    for shape in shapes:
        x, y, z = axis = np.subtract(shape.end, shape.start)
        centre = shape.start + axis / 2
        pitch, yaw = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
        geometry = _add_visual(link, (*centre, 0, pitch, yaw), shape.colour)
        _add(geometry, "capsule", radius=shape.radius, length=math.hypot(x, y, z))


def _add_visual(link: Element, pose: tuple[float, ...], colour: Vector) -> Element:
    """Add a visual, and return its empty geometry."""
    visual = _add(link, "visual", {"name": f"shape_{len(link)}"}, pose=pose, cast_shadows=False)
    # The scene's colours are sRGB, and Gazebo's are linear.
    red, green, blue = (((channel + 0.055) / 1.055) ** 2.4 for channel in colour)
    linear = (red, green, blue, 1)
    _add(visual, "material", ambient=linear, diffuse=linear, specular=(0, 0, 0, 1))
    return SubElement(visual, "geometry")


def _add_inertia(link: Element, shapes: Iterable[BoxShape]) -> None:
    solid = next(shape for shape in shapes if shape.solid)
    mass = WOOD_DENSITY * math.prod(solid.size)
    x, y, z = (mass * side**2 / 12 for side in solid.size)
    inertial = _add(link, "inertial", pose=_centred(solid), mass=mass)
    _add(inertial, "inertia", ixx=y + z, iyy=x + z, izz=x + y)


def _centred(shape: BoxShape) -> tuple[float, ...]:
    return (*shape.centre, 0, 0, 0)


# Lights, cameras and the window


def _add_lights(world: Element, heading: float) -> None:
    """The lighting matches MuJoCo's, so that one calibration serves both."""
    ambient, background = (*_AMBIENT_LIGHT, 1), (0.3, 0.32, 0.35, 1)
    _add(world, "scene", ambient=ambient, background=background, shadows=False, grid=False)
    sun = _add(world, "light", {"name": "sun", "type": "directional"})
    direction = Pose(0, 0, -0.7, heading).shifted(-0.25, left=0.72).position
    _fill(sun, direction=direction, intensity=1.15)
    _fill(sun, diffuse=(1, 1, 1, 1), specular=(0, 0, 0, 1))


def _add_camera(
    link: Element, name: str, view: SceneCamera, rate: float, layer: int, antialiasing: int
) -> None:
    """Add a camera. It renders only while its topic has a subscriber."""
    sensor = _add(link, "sensor", {"name": name, "type": "camera"})
    _fill(sensor, pose=_camera_pose(view), topic=f"/{name}", update_rate=rate)
    half_width = math.tan(math.radians(view.field_of_view / 2)) * view.width / view.height
    camera = _add(sensor, "camera", horizontal_fov=2 * math.atan(half_width), visibility_mask=layer)
    image = _add(camera, "image", width=view.width, height=view.height)
    _fill(image, format="R8G8B8", anti_aliasing=antialiasing)
    _add(camera, "clip", near=math.dist(view.position, view.target) / 10, far=20)


def _add_window(world: Element, view: SceneCamera) -> None:
    """Show only the 3D view. To the nodes, a pause button would look like dead hardware."""
    gui = SubElement(world, "gui")
    scene = _add_gui_plugin(gui, "MinimalScene", visible=True)
    _fill(scene, engine="ogre2", scene="scene")
    _fill(scene, ambient_light=_AMBIENT_LIGHT, camera_pose=_camera_pose(view))
    _add_gui_plugin(gui, "GzSceneManager", visible=False)
    _add_gui_plugin(gui, "InteractiveViewControl", visible=False)


def _add_gui_plugin(gui: Element, name: str, visible: bool) -> Element:
    plugin = SubElement(gui, "plugin", name=name, filename=name)
    panel = SubElement(plugin, "gz-gui")

    def set_property(kind: str, key: str, value: str) -> None:
        SubElement(panel, "property", type=kind, key=key).text = value

    set_property("bool", "showTitleBar", "false")
    set_property("string", "state", "docked" if visible else "floating")
    if not visible:
        set_property("double", "width", "1")
        set_property("double", "height", "1")
    return plugin


def _camera_pose(view: SceneCamera) -> tuple[float, ...]:
    x, y, z = np.subtract(view.target, view.position)
    pitch, yaw = math.atan2(-z, math.hypot(x, y)), math.atan2(y, x)
    return (*view.position, 0, pitch, yaw)


# XML


def _plugin(parent: Element, system: str, library: str, **values: object) -> Element:
    names = {"name": f"gz::sim::systems::{system}", "filename": f"gz-sim-{library}-system"}
    return _add(parent, "plugin", names, **values)


def _add(
    parent: Element, tag: str, attributes: dict[str, str] | None = None, /, **values: object
) -> Element:
    """Add an element with a child for each of `values`, and return it."""
    element = SubElement(parent, tag, attributes or {})
    _fill(element, **values)
    return element


def _fill(element: Element, /, **values: object) -> None:
    """Add a child with text for each of `values`."""
    for tag, value in values.items():
        if isinstance(value, tuple):
            text = " ".join(map(str, value))
        else:
            text = str(int(value) if isinstance(value, bool) else value)
        SubElement(element, tag).text = text


def _remove_all(element: Element, *tags: str) -> None:
    for tag in tags:
        for child in element.findall(tag):
            element.remove(child)
