"""The planning scene and the tool's route, for RViz."""

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from opaque_ros.arm.route import Segment
from opaque_ros.rig.geometry import Box, Vector, yaw_quaternion
from opaque_ros.rig.rig_file import Rig

SCENE = "arm/scene"

_BLOCK = ColorRGBA(r=0.85, g=0.65, b=0.35, a=1.0)
_KEEP_OUT = ColorRGBA(r=0.55, g=0.6, b=0.7, a=0.3)
_ROUTE = ColorRGBA(r=0.1, g=0.75, b=0.9, a=1.0)


def scene_markers(rig: Rig, legs: tuple[Segment, ...]) -> MarkerArray:
    """What the first of `legs` must keep clear of, and the line through their goals."""
    obstacles = legs[0].obstacles if legs else rig.obstacles
    markers = [
        _cube(name, box, _KEEP_OUT if name in rig.obstacles else _BLOCK)
        for name, box in obstacles.items()
    ]
    if len(legs) > 1:
        points = [_point(leg.goal.position) for leg in legs]
        markers.append(Marker(ns="route", type=Marker.LINE_STRIP, points=points, color=_ROUTE))
        markers[-1].scale.x = 0.003
    for marker in markers:
        marker.header.frame_id = rig.arm.base_frame
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])


def _cube(name: str, box: Box, colour: ColorRGBA) -> Marker:
    cube = Marker(ns=name, type=Marker.CUBE, color=colour)
    cube.pose.position, turn = _point(box.centre), cube.pose.orientation
    turn.w, turn.x, turn.y, turn.z = yaw_quaternion(box.yaw)
    cube.scale.x, cube.scale.y, cube.scale.z = map(float, box.size)
    return cube


def _point(position: Vector) -> Point:
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)
