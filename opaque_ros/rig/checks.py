"""Whether a tower game can be played on a bench, decided before anything moves."""

import math
from collections.abc import Collection

from opaque_ros.errors import InputError
from opaque_ros.games import Block, FallibleTower, TowerGame
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import Rig
from opaque_ros.solver import PolicyTable


def tower_game(table: PolicyTable, source: object) -> TowerGame:
    """The table's game. Raises `InputError` unless it is a tower that a bench can play."""
    if not isinstance(table.game, TowerGame):
        raise InputError(
            f"{source}: this table is not for a tower game, so no blocks can be stacked from it"
        )
    if isinstance(table.game, FallibleTower):
        raise InputError(
            f"{source}: in this tower a grasp can fail by chance, and a bench never drops a block "
            "on purpose; play it online, or remove `fails` from the game"
        )
    if type(table.game) is not TowerGame:
        raise InputError(
            f"{source}: {type(table.game).__name__} is a subclass of TowerGame, and a bench scores "
            "only by a tower's own rules; describe the tower in YAML or with TowerGame itself, or "
            "play it online"
        )
    return table.game


def check_calibration(
    game: TowerGame, source: object, seen: Collection[str], calibration: object
) -> None:
    """Raise `InputError` unless the calibration, which knows the blocks `seen`, knows all of the
    game's.
    """
    known = {name.casefold() for name in seen}
    for name, block in _by_folded_name(game, source).items():
        if name not in known:
            raise InputError(
                f"{source}: the calibration {calibration} does not know the block {block.name!r}; "
                f"it knows {', '.join(seen)}"
            )


def check_fit(game: TowerGame, source: object, rig: Rig) -> None:
    """Raise `InputError` unless the rig has the game's blocks, in its sizes, and enough of each for
    the robot.
    """
    check_blocks(game, source, rig)
    check_supply(game, source, rig)


def check_blocks(game: TowerGame, source: object, rig: Rig) -> None:
    stocked = {block.name.casefold(): block for block in rig.blocks}
    for name, block in _by_folded_name(game, source).items():
        if name not in stocked:
            listed = ", ".join(each.name for each in rig.blocks)
            raise InputError(
                f"{source}: the rig {rig.path} has no block {block.name!r}; it has {listed}"
            )
        if stocked[name].size is not block.size:
            raise InputError(
                f"{source}: the block {block.name!r} is {block.size.value} here "
                f"but {stocked[name].size.value} in the rig {rig.path}"
            )


def check_supply(game: TowerGame, source: object, rig: Rig) -> None:
    supplies = {block.name.casefold(): len(block.supply) for block in rig.blocks}
    for name in dict.fromkeys(
        name for robot_type in game.types for name in game.blocks_of(robot_type)
    ):
        if (held := supplies.get(name.casefold(), 0)) < game.steps:
            raise InputError(
                f"{source}: a tower of {game.steps} rounds can take {game.steps} {name!r} blocks, "
                f"but the supply in the rig {rig.path} holds {held}"
            )


def _by_folded_name(game: TowerGame, source: object) -> dict[str, Block]:
    """A bench takes names in any letter case, so no two may differ in that alone."""
    blocks: dict[str, Block] = {}
    for block in game.blocks:
        if (twin := blocks.setdefault(block.name.casefold(), block)) is not block:
            raise InputError(
                f"{source}: a bench takes {twin.name!r} and {block.name!r} for one block; "
                "rename one"
            )
    return blocks


_MAX_GAP = 0.01
"""Metres between a block's underside and the surface below it that teaching and measuring may
leave.
"""


def missing_support(rig: Rig, underside: Pose) -> str:
    """How a block that was put at `underside` would hang in mid-air, or nothing."""
    below = {
        name: underside.z - box.centre[2] - box.size[2] / 2
        for name, box in rig.obstacles.items()
        if _covers(box, underside) and box.centre[2] < underside.z + _MAX_GAP
    }
    if not below:
        return f"{underside} hangs in mid-air, over none of the rig's obstacles"
    name = min(below, key=below.__getitem__)
    return (
        f"{underside} hangs in mid-air, {1000 * below[name]:.0f} mm above the {name}"
        if below[name] > _MAX_GAP
        else ""
    )


def check_supported(rig: Rig) -> None:
    """Raise `InputError`, naming the first of the tower and the supplies that hangs in mid-air."""
    supplies = {
        f"{block.name} supply {slot}": pose
        for block in rig.blocks
        for slot, pose in enumerate(block.supply, 1)
    }
    for label, pose in {"tower": rig.tower, **supplies}.items():
        if fault := missing_support(rig, pose):
            raise InputError(
                f"{rig.path}: {label} at {fault}. Teach it again, or add what it stands on to "
                "`obstacles`"
            )


def _covers(box: Box, pose: Pose) -> bool:
    cos, sin = math.cos(math.radians(box.yaw)), math.sin(math.radians(box.yaw))
    x, y = pose.x - box.centre[0], pose.y - box.centre[1]
    return abs(cos * x + sin * y) <= box.size[0] / 2 and abs(cos * y - sin * x) <= box.size[1] / 2
