"""The planning scene and the tool's route, as RViz markers."""

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from opaque_ros.arm.route import Segment
from opaque_ros.rig.geometry import Box, Vector, yaw_quaternion
from opaque_ros.rig.rig_file import Rig

_BLOCK_COLOUR = ColorRGBA(r=0.85, g=0.65, b=0.35, a=1.0)
_KEEP_OUT_COLOUR = ColorRGBA(r=0.55, g=0.6, b=0.7, a=0.3)
_ROUTE_COLOUR = ColorRGBA(r=0.1, g=0.75, b=0.9, a=1.0)
_ROUTE_WIDTH = 0.003  # m


def scene_markers(rig: Rig, segments: tuple[Segment, ...]) -> MarkerArray:
    """The obstacles of the first segment, and a line through the goals of all."""
    obstacles = segments[0].obstacles if segments else rig.obstacles
    markers = [
        _cube(name, box, _KEEP_OUT_COLOUR if name in rig.obstacles else _BLOCK_COLOUR)
        for name, box in obstacles.items()
    ]
    if len(segments) > 1:
        points = [_point(segment.goal.position) for segment in segments]
        route = Marker(ns="route", type=Marker.LINE_STRIP, points=points, color=_ROUTE_COLOUR)
        route.scale.x = _ROUTE_WIDTH
        markers.append(route)
    for marker in markers:
        marker.header.frame_id = rig.arm.base_frame
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])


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
