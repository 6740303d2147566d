"""Describes the simulated bench in shapes that any simulator can build.

Lengths are metres. Colours are red, green and blue from 0 to 1, as displayed.
"""

import math
from dataclasses import dataclass, replace

from matplotlib.colors import CSS4_COLORS, to_rgb

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose, Vector, cos_sin
from opaque_ros.rig.rig_file import Rig, RigBlock

WOOD_DENSITY = 600.0
"""In kg/m³."""

_USUAL_TOWER_DISTANCE = 0.55
"""From the arm's base. The room is laid out for this and the usual blocks, and then scaled."""

_TABLE_BORDER = 0.17
"""From the last supply block to the table's edge."""

_INK = (0.15, 0.15, 0.15)
_PAINTS: dict[str, Vector] = {
    "red": (0.80, 0.13, 0.12),
    "green": (0.13, 0.58, 0.25),
    "blue": (0.12, 0.32, 0.80),
    "yellow": (0.93, 0.76, 0.12),
}
"""The shipped blocks have the colours of paint. Any other block gets the CSS colour of its name."""
_SKIN = (0.76, 0.55, 0.43)
_SLEEVE = (0.27, 0.29, 0.36)
_BEVEL = 0.0012
_BEVEL_SHADE = 0.6
_PAINT_THICKNESS = 0.0004


@dataclass(frozen=True)
class BoxShape:
    """A coloured box in its body's frame. `size` is its full side lengths. Only solids collide."""

    centre: Vector
    size: Vector
    colour: Vector
    solid: bool = False


@dataclass(frozen=True)
class CapsuleShape:
    """A coloured capsule in its body's frame. It collides with nothing."""

    start: Vector
    end: Vector
    radius: float
    colour: Vector


@dataclass(frozen=True)
class SceneBlock:
    """One physical block, whose frame is at the centre of its underside.

    Attributes:
        id: unique in the scene.
        name: its kind, such as "red".
        start: its nominal pose in a supply.
        for_person: whether that supply is the person's or the robot's.
    """

    id: str
    name: str
    height: float
    start: Pose
    for_person: bool
    shapes: tuple[BoxShape, ...]


@dataclass(frozen=True)
class SceneCamera:
    """A pinhole camera with no roll. `field_of_view` is vertical, in degrees."""

    position: Vector
    target: Vector
    field_of_view: float
    width: int
    height: int


@dataclass(frozen=True)
class Scene:
    """Everything that a simulator builds around the rig's arm.

    Attributes:
        hand: the person's hand, in the frame of the top of a block that it holds.
        hand_rest: where the hand waits, out of the camera's view.
        camera: the one that perception reads.
        portrait: a view of the whole bench, for people to look at.
        light: the direction in which the light falls.
        frame_rate: of `camera`, in frames per simulated second.
    """

    rig: Rig
    furniture: tuple[BoxShape, ...]
    blocks: tuple[SceneBlock, ...]
    hand: tuple[CapsuleShape, ...]
    hand_rest: Pose
    camera: SceneCamera
    portrait: SceneCamera
    light: Vector
    frame_rate: float = 10.0

    @property
    def heading(self) -> float:
        return _heading(self.rig)

    def toward_person(self, pose: Pose, distance: float) -> Pose:
        cos, sin = cos_sin(self.heading)
        return replace(pose, x=pose.x + distance * cos, y=pose.y + distance * sin)

    @property
    def goal_mark(self) -> tuple[BoxShape, ...]:
        """The outline that marks a goal on the table, as the printed mat does."""
        side = self.rig.tool_plane.mark_width
        half, line = side / 2, side / 16
        return tuple(
            BoxShape(
                (x, y, 0.0), (line if x else side, line if y else side, _PAINT_THICKNESS), _INK
            )
            for x, y in ((half, 0.0), (-half, 0.0), (0.0, half), (0.0, -half))
        )

    @property
    def unused_mark(self) -> Pose:
        """Where a mark waits for a goal: inside the table."""
        return self.rig.tower.raised(-0.01)

    @property
    def robot_blocks(self) -> list[SceneBlock]:
        return [block for block in self.blocks if not block.for_person]

    @property
    def person_blocks(self) -> list[SceneBlock]:
        return [block for block in self.blocks if block.for_person]


def build_scene(rig: Rig) -> Scene:
    """Furnish a rig with a room, both supplies, the person's hand and a camera beside the tower.

    Raises:
        InputError: when a block's name is not a colour.
    """
    scale, heading = rig.scale, _heading(rig)
    room = max(scale, math.hypot(rig.tower.x, rig.tower.y) / _USUAL_TOWER_DISTANCE)
    blocks = []
    for row, kind in enumerate(rig.blocks):
        blocks += _supplies(rig, kind, row)
    return Scene(
        rig=rig,
        furniture=_furniture(rig, room),
        blocks=tuple(blocks),
        hand=tuple(
            replace(shape, start=_turned(shape.start, heading), end=_turned(shape.end, heading))
            for shape in _hand(rig.block_width)
        ),
        hand_rest=Pose(*_by_tower(rig, (0.5, -0.05, 0.16), scale)),
        camera=SceneCamera(
            position=_by_tower(rig, (0, -0.72, 0.25), scale),
            target=_by_tower(rig, (0, 0, 0.18), scale),
            field_of_view=40.0,
            width=640,
            height=480,
        ),
        portrait=SceneCamera(
            position=_by_tower(rig, (0.12, -1.6, 0.62), room),
            target=_by_tower(rig, (-0.02, 0.05, 0.31), room),
            field_of_view=34.0,
            width=1280,
            height=800,
        ),
        light=_turned((-0.35, 0.5, -1.0), heading),
    )


def _heading(rig: Rig) -> float:
    """Degrees from +x to where the person sits, to the nearest quarter turn."""
    return 90.0 * round(rig.toward_person / 90)


def _turned(vector: Vector, yaw: float) -> Vector:
    x, y, z = vector
    return Pose(0, 0, z, yaw).shifted(x, y).position


def _by_tower(rig: Rig, offset: Vector, scale: float) -> Vector:
    """The point at `offset` times `scale` from the tower: toward the person, left, and up."""
    ahead, left, up = (scale * length for length in offset)
    return replace(rig.tower, yaw=_heading(rig)).shifted(ahead, left).raised(up).position


def _furniture(rig: Rig, room: float) -> tuple[BoxShape, ...]:
    """The table, the floor, and the wall that the camera sees behind the supplies."""
    facing = replace(rig.tower, yaw=_heading(rig))
    supplies = [pose for block in rig.blocks for pose in block.supply]
    asides = (abs(facing.leftward(pose.position)) / room for pose in supplies)
    behinds = (replace(facing, yaw=facing.yaw + 90).leftward(pose.position) for pose in supplies)
    half_width = max([0.65, *(aside + _TABLE_BORDER for aside in asides)])
    back, front = max([0.8, *(behind / room + _TABLE_BORDER for behind in behinds)]), 0.7
    middle, table = (front - back) / 2, (front + back, 2 * half_width, 0.04)

    def box(centre: Vector, size: Vector, colour: Vector, solid: bool) -> BoxShape:
        x, y, z = (room * abs(side) for side in _turned(size, facing.yaw))
        return BoxShape(_by_tower(rig, centre, room), (x, y, z), colour, solid)

    return (
        box((middle, 0, -0.02), table, (0.74, 0.71, 0.66), solid=True),
        box((middle, 0, -0.76), (12.0, 12.0, 0.02), (0.42, 0.44, 0.47), solid=True),
        box((middle, half_width + 0.02, 0.4), (8.0, 0.02, 2.4), (0.60, 0.63, 0.66), solid=False),
    )


def _supplies(rig: Rig, kind: RigBlock, row: int) -> list[SceneBlock]:
    """The robot's blocks of one kind, and a row for the person, out of the camera's view."""
    count = max(len(block.supply) for block in rig.blocks)
    offsets = [(0.42 + 0.07 * slot, -0.3 + 0.07 * row, 0) for slot in range(count)]
    person_supply = [
        Pose(*_by_tower(rig, offset, rig.scale), yaw=_heading(rig)) for offset in offsets
    ]
    shapes = _block_shapes(rig, kind)
    blocks = []
    for owner, supply in (("robot", kind.supply), ("person", person_supply)):
        for slot, start in enumerate(supply):
            block_id, for_person = f"{owner}_block_{row}_{slot}", owner == "person"
            blocks.append(SceneBlock(block_id, kind.name, kind.height, start, for_person, shapes))
    return blocks


def _block_shapes(rig: Rig, kind: RigBlock) -> tuple[BoxShape, ...]:
    """A dark core with paint on its sides and top. The bare edges look like a wooden bevel."""
    name = kind.name.lower()
    if name not in CSS4_COLORS:
        raise InputError(
            f"{rig.path}: the simulator paints blocks by name, and {kind.name!r} is no CSS colour"
        )
    paint = _PAINTS.get(name) or to_rgb(name)
    red, green, blue = (_BEVEL_SHADE * channel for channel in paint)
    width, height = rig.block_width, kind.height
    centre = (0.0, 0.0, height / 2)
    bevel, thickness = rig.scale * _BEVEL, rig.scale * _PAINT_THICKNESS
    painted_width, top_width = width + thickness, width - 2 * bevel
    core = BoxShape(centre, (width, width, height), (red, green, blue), solid=True)
    sides = BoxShape(centre, (painted_width, painted_width, height - 2 * bevel), paint)
    top = BoxShape((0.0, 0.0, height), (top_width, top_width, thickness), paint)
    return core, sides, top


def _hand(block_width: float) -> tuple[CapsuleShape, ...]:
    """A right hand that pinches a block from the +x side."""
    grip = block_width / 2 + 0.008
    palm = (
        CapsuleShape((0.055, -0.012, 0.012), (0.11, -0.008, 0.016), 0.022, _SKIN),
        CapsuleShape((0.055, 0.016, 0.018), (0.11, 0.008, 0.016), 0.022, _SKIN),
    )
    forearm = CapsuleShape((0.11, 0.0, 0.016), (0.19, 0.0, 0.03), 0.026, _SKIN)
    sleeve = CapsuleShape((0.21, 0.0, 0.034), (0.55, -0.02, 0.10), 0.038, _SLEEVE)
    thumb = CapsuleShape((0.075, -grip + 0.004, 0.004), (0.004, -grip, -0.014), 0.009, _SKIN)
    fingers = []
    for x in (-0.012, 0.004, 0.02):
        knuckle = (0.022 + x, grip - 0.002, 0.022)
        fingers.append(CapsuleShape((0.06, 0.014, 0.024), knuckle, 0.009, _SKIN))
        fingers.append(CapsuleShape(knuckle, (x, grip, -0.014), 0.008, _SKIN))
    return (*palm, forearm, sleeve, thumb, *fingers)
