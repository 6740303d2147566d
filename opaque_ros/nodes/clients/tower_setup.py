"""Gets a rig ready for a visitor's tower, in short steps so that the page stays responsive."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.trial.remedies import REQUESTED_CAUSES
from opaque_ros.trial.state import Phase

_STEP_TIMEOUT = 1.0
"""Seconds for which a step is tried, before the page is served again."""
_CLEARING_TIMEOUT = 30.0  # s
_GRIPPER_OPENING_TIME = 0.5  # s


class TowerSetup:
    """Abandons any tower in play and starts a new one.

    With a `seed`, the rig is simulated, and its table is cleared in between.
    """

    def __init__(self, client: RigClient, table: Path, robot_type: str, seed: int | None) -> None:
        self._client = client
        self._table = table
        self._robot_type = robot_type
        self._seed = seed
        self._previous_tower = client.trial.tower
        self._refusal: InputError | None = None
        clearing = [] if seed is None else [self._open_gripper, self._clear_table]
        self._steps: deque[Callable[[], None]] = deque(
            [self._abandon, *clearing, self._resume, self._start]
        )

    def advance(self) -> str:
        """Take the steps that can be taken, and return what the next waits for, or "" if done.

        Raises:
            InputError: if the trial node will not play this table.
        """
        while self._steps:
            step = self._steps[0]
            pause = self._client.trial.pause
            if pause and pause.cause in REQUESTED_CAUSES and step != self._abandon:
                return pause.detail
            try:
                step()
            except OpaqueError as error:
                return str(error)
            self._steps.popleft()
        if self._refusal:
            raise self._refusal
        return ""

    def _abandon(self) -> None:
        self._client.request(messages.AbandonTower, timeout=_STEP_TIMEOUT)
        self._previous_tower = self._client.trial.tower

    def _open_gripper(self) -> None:
        try:
            self._client.trigger("open_gripper", _STEP_TIMEOUT)
        except OpaqueError as error:
            raise OpaqueError("The arm is still starting.") from error
        self._client.spin_for(_GRIPPER_OPENING_TIME)

    def _clear_table(self) -> None:
        self._client.request(messages.ClearTable, self._seed, timeout=_CLEARING_TIMEOUT)

    def _resume(self) -> None:
        if self._client.trial.pause:
            self._client.request(messages.Resume, timeout=_STEP_TIMEOUT)

    def _start(self) -> None:
        """Start the tower, unless an earlier attempt did so after its time was up."""
        client = self._client
        table, ask_guess = str(self._table.absolute()), True
        try:
            if not self._has_started():
                client.request(
                    messages.StartTower, table, self._robot_type, ask_guess, timeout=_STEP_TIMEOUT
                )
        except InputError as refusal:
            if not client.spin_until(self._has_started, _STEP_TIMEOUT):
                self._refusal = refusal
                return
        client.wait("the tower to start", self._has_started, _STEP_TIMEOUT)

    def _has_started(self) -> bool:
        trial = self._client.trial
        return trial.tower > self._previous_tower and trial.phase is not Phase.IDLE
