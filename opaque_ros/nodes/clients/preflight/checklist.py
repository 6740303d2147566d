"""The checks before a session.

Each returns what it found, or raises an `OpaqueError` that ends with the remedy.
"""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from opaque_ros.errors import OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.nodes.clients.preflight.arm_checks import ArmChecks
from opaque_ros.nodes.clients.preflight.camera_checks import CameraChecks
from opaque_ros.nodes.clients.preflight.findings import CheckWarning, Finding
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.rig.checks import check_blocks, check_supply, check_supported
from opaque_ros.rig.rig_file import Rig

_MAX_AGE = 0.5


class Preflight:
    """`games` are the towers to be played, by their table's file. Nothing here moves the arm."""

    def __init__(
        self,
        client: RigClient,
        rig: Rig,
        games: dict[Path, TowerGame],
        planner: str,
        feed: CameraTopic,
    ) -> None:
        self._rig, self._games = rig, games
        self._camera = CameraChecks(client, rig, games, feed)
        self._arm = ArmChecks(
            client, rig, planner, rounds=max(game.steps for game in games.values())
        )

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "policy": self._policy,
            "blocks": self._blocks,
            "places": self._places,
            "colours": self._camera.colours,
            "frames": self._camera.fresh_frames,
            "view": self._camera.view,
            "joint states": self._arm.joint_states,
            "controllers": self._arm.controllers,
            "limits": self._arm.limits,
            "priority": self._arm.priority,
            "clocks": self._clocks,
            "reach": self._arm.reach,
        }
        for item, check in checks.items():
            try:
                yield Finding(item, True, check())
            except CheckWarning as caution:
                yield Finding(item, True, str(caution), warning=True)
            except OpaqueError as error:
                yield Finding(item, False, str(error))

    def save_frame(self, path: Path) -> bool:
        """Write the camera's latest picture, and say whether there was one."""
        return self._camera.save_frame(path)

    def _policy(self) -> str:
        for path, game in self._games.items():
            try:
                check_blocks(game, path, self._rig)
            except OpaqueError as error:
                raise OpaqueError(
                    f"{error}. Solve the game with this rig's blocks, or change the rig"
                ) from None
        return f"the rig has the blocks of {', '.join(path.name for path in self._games)}"

    def _blocks(self) -> str:
        for path, game in self._games.items():
            try:
                check_supply(game, path, self._rig)
            except OpaqueError as error:
                raise OpaqueError(f"{error}. Add places to its `supply`, and teach them") from None
        return "lay out " + ", ".join(
            f"{len(block.supply)} {block.name}" for block in self._rig.blocks
        )

    def _places(self) -> str:
        check_supported(self._rig)
        return "the tower and every supply stand on something"

    def _clocks(self) -> str:
        try:
            camera = self._camera.stamps()
        except CheckWarning:
            self._arm_stamps()  # A failure comes before a warning.
            raise
        return f"{camera}; {self._arm_stamps()}"

    def _arm_stamps(self) -> str:
        heard = self._arm.states
        stamps = {to_seconds(each.message.header.stamp) for each in heard}
        if not heard:
            raise OpaqueError(
                "nothing comes from the arm, so its clock cannot be read. Start its driver"
            )
        if stamps == {0.0}:  # The nodes time unstamped messages by their arrival.
            return "the arm has no stamps"
        if len(stamps) == 1 < len(heard):
            raise OpaqueError(
                "the arm's stamps do not advance. Start its driver without use_sim_time"
            )
        age = statistics.median(each.age for each in heard)
        if abs(age) > _MAX_AGE:
            raise OpaqueError(
                f"the arm's stamps are {abs(age):.1f} s {'behind' if age > 0 else 'ahead of'} this "
                "machine. Synchronise the hosts with chrony; if they agree, its messages are "
                "arriving late"
            )
        return f"the arm's stamps are {1000 * abs(age):.0f} ms off"
