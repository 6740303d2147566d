"""What stands on the simulated bench, in terms that any simulator can build."""

from dataclasses import dataclass

from matplotlib.colors import CSS4_COLORS, to_rgb

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose, Vector
from opaque_ros.rig.rig_file import Rig, RigBlock

WOOD_DENSITY = 600.0
PAINTS: dict[str, Vector] = {
    "red": (0.80, 0.13, 0.12),
    "green": (0.13, 0.58, 0.25),
    "blue": (0.12, 0.32, 0.80),
    "yellow": (0.93, 0.76, 0.12),
}
_SKIN, _SLEEVE = (0.76, 0.55, 0.43), (0.27, 0.29, 0.36)
_BEVEL = 0.0012


@dataclass(frozen=True)
class BoxShape:
    """A coloured box in its body's frame; `size` holds full side lengths.

    Only solid ones collide.
    """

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
    """One physical block. Its frame is the centre of its underside."""

    id: str
    name: str
    height: float
    start: Pose
    for_person: bool
    slabs: tuple[BoxShape, ...]


@dataclass(frozen=True)
class SceneCamera:
    """A level pinhole camera; `field_of_view` is vertical, in degrees."""

    position: Vector
    target: Vector
    field_of_view: float
    width: int
    height: int


@dataclass(frozen=True)
class Scene:
    """The hand's frame is the top of the block that it holds; it waits at `hand_rest`, out of the
    picture.
    """

    rig: Rig
    furniture: tuple[BoxShape, ...]
    blocks: tuple[SceneBlock, ...]
    hand: tuple[CapsuleShape, ...]
    hand_rest: Pose
    camera: SceneCamera
    portrait: SceneCamera
    frame_rate: float = 10.0


def build_scene(rig: Rig) -> Scene:
    """Furnish a rig: the table, both supplies, the person's hand, and a camera at the side of the
    tower.
    """
    x, y, z = rig.tower.position
    return Scene(
        rig=rig,
        furniture=(
            BoxShape((0.5, 0.0, z - 0.02), (1.5, 1.3, 0.04), (0.74, 0.71, 0.66), solid=True),
            BoxShape((0.5, 0.0, z - 0.76), (12.0, 12.0, 0.02), (0.42, 0.44, 0.47), solid=True),
            BoxShape((0.5, 0.67, z + 0.4), (8.0, 0.02, 2.4), (0.60, 0.63, 0.66)),
        ),
        blocks=tuple(
            block for row, kind in enumerate(rig.blocks) for block in _supplies(rig, kind, row)
        ),
        hand=_hand(rig.block_width),
        hand_rest=Pose(x + 0.5, y - 0.05, z + 0.16),
        camera=SceneCamera((x, y - 0.72, z + 0.25), (x, y, z + 0.18), 40.0, 640, 480),
        portrait=SceneCamera(
            (x + 0.12, y - 1.6, z + 0.62), (x - 0.02, y + 0.05, z + 0.31), 34.0, 1280, 800
        ),
    )


def _supplies(rig: Rig, kind: RigBlock, row: int) -> list[SceneBlock]:
    """The robot's blocks of one kind, and as many for the person, whose own stand outside the
    camera's view.
    """
    count = max(len(block.supply) for block in rig.blocks)
    pitch = 1.75 * rig.block_width
    theirs = [
        Pose(rig.tower.x + 0.42 + pitch * n, rig.tower.y - 0.3 + pitch * row, rig.tower.z)
        for n in range(count)
    ]
    slabs = _painted(rig, kind)
    return [
        SceneBlock(
            f"{owner}_block_{row}_{n}", kind.name, kind.height, start, owner == "person", slabs
        )
        for owner, starts in (("robot", kind.supply), ("person", theirs))
        for n, start in enumerate(starts)
    ]


def _painted(rig: Rig, kind: RigBlock) -> tuple[BoxShape, ...]:
    """A block whose top and bottom edges are shaded, as the bevels of a wooden one are."""
    colour = kind.name.lower()
    if colour not in PAINTS and colour not in CSS4_COLORS:
        raise InputError(
            f"{rig.path}: the simulator paints blocks by name, and {kind.name!r} is no CSS colour"
        )
    red, green, blue = paint = PAINTS.get(colour) or to_rgb(colour)
    width, height = rig.block_width, kind.height
    centre, skin = (0.0, 0.0, height / 2), 0.0004
    return (
        BoxShape(centre, (width, width, height), (0.6 * red, 0.6 * green, 0.6 * blue), solid=True),
        BoxShape(centre, (width + skin, width + skin, height - 2 * _BEVEL), paint),
        BoxShape((0.0, 0.0, height), (width - 2 * _BEVEL, width - 2 * _BEVEL, skin), paint),
    )


def _hand(block_width: float) -> tuple[CapsuleShape, ...]:
    """A right hand that pinches a block from the +x side, with its forearm and sleeve."""
    grip = block_width / 2 + 0.008
    limbs = [
        CapsuleShape((0.055, -0.012, 0.012), (0.11, -0.008, 0.016), 0.022, _SKIN),
        CapsuleShape((0.055, 0.016, 0.018), (0.11, 0.008, 0.016), 0.022, _SKIN),
        CapsuleShape((0.11, 0.0, 0.016), (0.19, 0.0, 0.03), 0.026, _SKIN),
        CapsuleShape((0.21, 0.0, 0.034), (0.55, -0.02, 0.10), 0.038, _SLEEVE),
        CapsuleShape((0.075, -grip + 0.004, 0.004), (0.004, -grip, -0.014), 0.009, _SKIN),
    ]
    for along in (-0.012, 0.004, 0.02):
        knuckle = (0.022 + along, grip - 0.002, 0.022)
        limbs.append(CapsuleShape((0.06, 0.014, 0.024), knuckle, 0.009, _SKIN))
        limbs.append(CapsuleShape(knuckle, (along, grip, -0.014), 0.008, _SKIN))
    return tuple(limbs)
