"""What RViz shows of a rig: the planning scene, the route, a game's goals, and the bench in TF."""

import importlib.util
import time
from collections.abc import Iterable

from geometry_msgs.msg import Point, TransformStamped
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from opaque_ros.arm.route import Segment
from opaque_ros.nodes.common.clocks import header_at
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.recording.transforms import bench_transforms
from opaque_ros.rig.geometry import Box, Vector, yaw_quaternion
from opaque_ros.rig.rig_file import Rig
from opaque_ros.trial.public import PlaneState

_BLOCK_COLOUR = ColorRGBA(r=0.85, g=0.65, b=0.35, a=1.0)
_KEEP_OUT_COLOUR = ColorRGBA(r=0.55, g=0.6, b=0.7, a=0.3)
_ROUTE_COLOUR = ColorRGBA(r=0.1, g=0.75, b=0.9, a=1.0)
_GOAL_COLOUR = ColorRGBA(r=0.2, g=0.7, b=0.35, a=1.0)
_ROUTE_WIDTH = 0.003  # m
_GOAL_SIZE = 0.02  # m


def scene_markers(rig: Rig, segments: tuple[Segment, ...], stamp: float) -> MarkerArray:
    """The obstacles of the first segment, and a line through the goals of all."""
    obstacles = segments[0].obstacles if segments else rig.obstacles
    markers = [
        _cube(name, box, _KEEP_OUT_COLOUR if name in rig.obstacles else _BLOCK_COLOUR)
        for name, box in obstacles.items()
    ]
    if len(segments) > 1:
        markers.append(
            _line("route", [segment.goal.position for segment in segments], _ROUTE_COLOUR)
        )
    return _replacing_all(rig, markers, stamp)


def goal_markers(rig: Rig, game: PlaneState | None, stamp: float) -> MarkerArray:
    """The box, the goals and the path so far, in the rig's plane. With no game, it clears them."""
    if game is None:
        return _replacing_all(rig, [], stamp)

    def position(place: tuple[float, float]) -> Vector:
        return rig.tool_plane.pose_of(game.layout, place).position

    (left, right), (bottom, top) = game.layout.x, game.layout.y
    outline = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    markers = [_line("box", map(position, outline), _KEEP_OUT_COLOUR)]
    for index, goal in enumerate(game.layout.goals):
        cube = _cube("goals", Box(position(goal.at), (_GOAL_SIZE,) * 3), _GOAL_COLOUR)
        cube.id = index
        markers.append(cube)
    if len(game.path) > 1:
        markers.append(_line("path", map(position, game.path), _ROUTE_COLOUR))
    return _replacing_all(rig, markers, stamp)


def _replacing_all(rig: Rig, markers: list[Marker], stamp: float) -> MarkerArray:
    markers = [Marker(action=Marker.DELETEALL), *markers]
    for marker in markers:
        marker.header = header_at(stamp, rig.arm.base_frame)
    return MarkerArray(markers=markers)


def publish_bench_frames(node: Node, rig: Rig) -> None:
    """Publish the tower's and the supplies' frames. PyPI's ROS packages have no TF to do so on."""
    if importlib.util.find_spec("tf2_msgs") is None:
        return
    from tf2_msgs.msg import TFMessage

    message = TFMessage()
    for parent, child, position, quaternion in bench_transforms(rig):
        stamped = TransformStamped(header=header_at(time.time(), parent), child_frame_id=child)
        translation, rotation = stamped.transform.translation, stamped.transform.rotation
        translation.x, translation.y, translation.z = map(float, position)
        rotation.w, rotation.x, rotation.y, rotation.z = quaternion
        message.transforms.append(stamped)
    node.create_publisher(TFMessage, "tf_static", LATCHED).publish(message)


def _line(name: str, positions: Iterable[Vector], colour: ColorRGBA) -> Marker:
    line = Marker(
        ns=name, type=Marker.LINE_STRIP, points=list(map(_point, positions)), color=colour
    )
    line.scale.x = _ROUTE_WIDTH
    return line


def _cube(name: str, box: Box, colour: ColorRGBA) -> Marker:
    cube = Marker(ns=name, type=Marker.CUBE, color=colour)
    cube.pose.position = _point(box.centre)
    rotation = cube.pose.orientation
    rotation.w, rotation.x, rotation.y, rotation.z = yaw_quaternion(box.yaw)
    cube.scale.x, cube.scale.y, cube.scale.z = map(float, box.size)
    return cube


def _point(position: Vector) -> Point:
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)
