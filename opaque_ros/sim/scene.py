"""Describes the simulated bench in shapes that any simulator can build.

Lengths are metres. Colours are red, green and blue from 0 to 1, as displayed.
"""

from dataclasses import dataclass

from matplotlib.colors import CSS4_COLORS, to_rgb

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose, Vector
from opaque_ros.rig.rig_file import Rig, RigBlock

WOOD_DENSITY = 600.0
"""In kg/m³."""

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
        frame_rate: of `camera`, in frames per simulated second.
    """

    rig: Rig
    furniture: tuple[BoxShape, ...]
    blocks: tuple[SceneBlock, ...]
    hand: tuple[CapsuleShape, ...]
    hand_rest: Pose
    camera: SceneCamera
    portrait: SceneCamera
    frame_rate: float = 10.0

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
    x, y, z = rig.tower.position
    table = BoxShape((0.5, 0.0, z - 0.02), (1.5, 1.3, 0.04), (0.74, 0.71, 0.66), solid=True)
    floor = BoxShape((0.5, 0.0, z - 0.76), (12.0, 12.0, 0.02), (0.42, 0.44, 0.47), solid=True)
    wall = BoxShape((0.5, 0.67, z + 0.4), (8.0, 0.02, 2.4), (0.60, 0.63, 0.66))
    blocks = []
    for row, kind in enumerate(rig.blocks):
        blocks += _supplies(rig, kind, row)
    return Scene(
        rig=rig,
        furniture=(table, floor, wall),
        blocks=tuple(blocks),
        hand=_hand(rig.block_width),
        hand_rest=Pose(x + 0.5, y - 0.05, z + 0.16),
        camera=SceneCamera(
            position=(x, y - 0.72, z + 0.25),
            target=(x, y, z + 0.18),
            field_of_view=40.0,
            width=640,
            height=480,
        ),
        portrait=SceneCamera(
            position=(x + 0.12, y - 1.6, z + 0.62),
            target=(x - 0.02, y + 0.05, z + 0.31),
            field_of_view=34.0,
            width=1280,
            height=800,
        ),
    )


def _supplies(rig: Rig, kind: RigBlock, row: int) -> list[SceneBlock]:
    """The robot's blocks of one kind, and a row for the person, out of the camera's view."""
    count = max(len(block.supply) for block in rig.blocks)
    spacing = 1.75 * rig.block_width
    x, y, z = rig.tower.position
    person_supply = [
        Pose(x + 0.42 + spacing * slot, y - 0.3 + spacing * row, z) for slot in range(count)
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
    painted_width, top_width = width + _PAINT_THICKNESS, width - 2 * _BEVEL
    core = BoxShape(centre, (width, width, height), (red, green, blue), solid=True)
    sides = BoxShape(centre, (painted_width, painted_width, height - 2 * _BEVEL), paint)
    top = BoxShape((0.0, 0.0, height), (top_width, top_width, _PAINT_THICKNESS), paint)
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
