"""Gets a rig ready for a visitor's tower, a step at a time, so that the page is served while a step
has to wait.
"""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.trial.remedies import REQUESTED_CAUSES
from opaque_ros.trial.state import Phase

_ATTEMPT = 1.0
"""Seconds for which a step is tried before the page has its turn again."""
_TIDYING = 30.0
"""Seconds that a simulator may take to put its blocks back."""
_LETTING_GO = 0.5


class TowerSetup:
    """Gives up whatever tower there is, and starts one.

    With a `seed`, a simulated table is cleared in between.
    """

    def __init__(self, client: RigClient, table: Path, robot_type: str, seed: int | None) -> None:
        self._remote, self._table, self._robot_type, self._seed = client, table, robot_type, seed
        self._before = client.trial.tower
        self._refusal: InputError | None = None
        tidying = [] if seed is None else [self._let_go, self._clear]
        self._steps: deque[Callable[[], None]] = deque(
            [self._abandon, *tidying, self._resume, self._start]
        )

    def advance(self) -> str:
        """Take what steps can be taken.

        Returns what the next one waits for, or nothing once the tower has started.

        Raises:
            InputError: when the trial will not play this table.
        """
        while self._steps:
            pause = self._remote.trial.pause
            if pause and pause.cause in REQUESTED_CAUSES and self._steps[0] != self._abandon:
                return pause.detail
            try:
                self._steps[0]()
            except OpaqueError as error:
                return str(error)
            self._steps.popleft()
        if self._refusal:
            raise self._refusal
        return ""

    def _abandon(self) -> None:
        self._remote.request(messages.AbandonTower, seconds=_ATTEMPT)
        self._before = self._remote.trial.tower

    def _let_go(self) -> None:
        try:
            self._remote.trigger("open_gripper", seconds=_ATTEMPT)
        except OpaqueError as error:
            raise OpaqueError("The arm is still starting.") from error
        self._remote.within(_LETTING_GO, lambda: False)

    def _clear(self) -> None:
        self._remote.request(messages.ClearTable, self._seed, seconds=_TIDYING)

    def _resume(self) -> None:
        if self._remote.trial.pause:
            self._remote.request(messages.Resume, seconds=_ATTEMPT)

    def _start(self) -> None:
        """An earlier attempt may have been carried out after its time was up."""
        client, table = self._remote, str(self._table.absolute())
        try:
            if not self._has_started():
                client.request(messages.StartTower, table, self._robot_type, True, seconds=_ATTEMPT)
        except InputError as refusal:
            if not client.within(_ATTEMPT, self._has_started):
                self._refusal = refusal
                return
        client.wait("the tower to start", self._has_started, _ATTEMPT)

    def _has_started(self) -> bool:
        return (
            self._remote.trial.tower > self._before and self._remote.trial.phase is not Phase.IDLE
        )
