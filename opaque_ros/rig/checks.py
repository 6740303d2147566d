"""Checks that a rig makes physical sense, and that a game can be played on it.

They run before anything moves, and raise `InputError`. A `source` names the game's file in the
message. Block names match in any letter case.
"""

from collections.abc import Collection

from opaque_ros.errors import InputError
from opaque_ros.games import ChanceGame, Game, Plane, TowerGame
from opaque_ros.games.builtin.tower import Block, FallibleTower
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig
from opaque_ros.solver import PolicyTable

_MAX_PLANE_STEPS = 100
"""The whole path, and its picture, must fit in one ROS message."""
_MAX_SUPPORT_GAP = 0.01
"""Metres allowed between a block and the surface under it, for errors of teaching and measuring."""


def bench_game(table: PolicyTable, source: object) -> Game:
    """The table's game, which must be a tower or a game in a plane that a rig can play."""
    game = table.game
    if isinstance(game, TowerGame):
        return tower_game(table, source)
    if not isinstance(game.plane, Plane):
        raise InputError(
            f"{source}: this is not a tower game or a game in a plane, so no arm can play it; "
            "play it online"
        )
    if isinstance(game, ChanceGame) and _has_chance(game):
        raise InputError(
            f"{source}: in this game a move can turn out in several ways, and an arm never goes "
            "astray on purpose; play it online"
        )
    if game.steps > _MAX_PLANE_STEPS:
        raise InputError(
            f"{source}: an arm plays at most {_MAX_PLANE_STEPS} steps in a plane, not {game.steps}"
        )
    return game


def _has_chance(game: Game) -> bool:
    """A table holds any game with illegal moves or early endings as a game of chance."""
    turns = game.tabulated.turns()
    return any(len(outcomes) > 1 for turn in turns for outcomes in turn.transitions.values())


def tower_game(table: PolicyTable, source: object) -> TowerGame:
    """The table's game, which must be a tower that a rig can play."""
    game = table.game
    if not isinstance(game, TowerGame):
        raise InputError(
            f"{source}: this table is not for a tower game, so no blocks can be stacked from it"
        )
    if isinstance(game, FallibleTower):
        raise InputError(
            f"{source}: in this tower a grasp can fail by chance, and a bench never drops a block "
            "on purpose; play it online, or remove `fails` from the game"
        )
    if type(game) is not TowerGame:
        raise InputError(
            f"{source}: {type(game).__name__} is a subclass of TowerGame, and a bench scores only "
            "by the standard tower rules; describe the tower in YAML or with TowerGame itself, or "
            "play it online"
        )
    return game


def check_fit(game: TowerGame, source: object, rig: Rig) -> None:
    """The rig must have the game's blocks, and enough of them for the robot."""
    check_blocks(game, source, rig)
    check_supply(game, source, rig)


def check_blocks(game: TowerGame, source: object, rig: Rig) -> None:
    """The rig must have each of the game's blocks, in the same size."""
    rig_blocks = {block.name.casefold(): block for block in rig.blocks}
    for name, block in _blocks_by_folded_name(game, source).items():
        if name not in rig_blocks:
            available = ", ".join(rig_block.name for rig_block in rig.blocks)
            raise InputError(
                f"{source}: the rig {rig.path} has no block {block.name!r}; it has {available}"
            )
        if rig_blocks[name].size is not block.size:
            raise InputError(
                f"{source}: the block {block.name!r} is {block.size.value} here "
                f"but {rig_blocks[name].size.value} in the rig {rig.path}"
            )


def check_supply(game: TowerGame, source: object, rig: Rig) -> None:
    """Any block that a robot can lift must be in its supply once for every round."""
    supplies = {block.name.casefold(): len(block.supply) for block in rig.blocks}
    for robot_type in game.types:
        for name in game.blocks_of(robot_type):
            stock = supplies.get(name.casefold(), 0)
            if stock < game.steps:
                raise InputError(
                    f"{source}: a tower of {game.steps} rounds can take {game.steps} {name!r} "
                    f"blocks, but the supply in the rig {rig.path} holds {stock}"
                )


def check_calibration(
    game: TowerGame, source: object, calibrated: Collection[str], calibration: object
) -> None:
    """Each of the game's blocks must be among those `calibrated` in the file `calibration`."""
    known = {name.casefold() for name in calibrated}
    for name, block in _blocks_by_folded_name(game, source).items():
        if name not in known:
            raise InputError(
                f"{source}: the calibration {calibration} does not know the block {block.name!r}; "
                f"it knows {', '.join(calibrated)}"
            )


def check_supported(rig: Rig) -> None:
    """The tower and every supply block must stand on one of the rig's obstacles."""
    poses = {"tower": rig.tower}
    for block in rig.blocks:
        for number, pose in enumerate(block.supply, 1):
            poses[f"{block.name} supply {number}"] = pose
    for label, pose in poses.items():
        if problem := missing_support(rig, pose):
            raise InputError(
                f"{rig.path}: {label} at {problem}. Teach it again, or add what it stands on to "
                "`obstacles`"
            )


def missing_support(rig: Rig, underside: Pose) -> str:
    """Describe how a block at `underside` would hang in mid-air, or return "" if it would stand."""
    gaps = {
        name: underside.z - box.top
        for name, box in rig.obstacles.items()
        if box.covers(underside) and box.centre[2] < underside.z + _MAX_SUPPORT_GAP
    }
    if not gaps:
        return f"{underside} hangs in mid-air, over none of the rig's obstacles"
    nearest = min(gaps, key=gaps.__getitem__)
    if gaps[nearest] > _MAX_SUPPORT_GAP:
        return f"{underside} hangs in mid-air, {1000 * gaps[nearest]:.0f} mm above the {nearest}"
    return ""


def _blocks_by_folded_name(game: TowerGame, source: object) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    for block in game.blocks:
        name = block.name.casefold()
        if name in blocks:
            raise InputError(
                f"{source}: a bench takes {blocks[name].name!r} and {block.name!r} for one block; "
                "rename one"
            )
        blocks[name] = block
    return blocks
