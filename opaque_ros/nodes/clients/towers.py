"""Plays a tower on a simulated rig, with the simulated person's blocks given beforehand."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.state import Phase

_TURN = 240.0
_FAULT_SHOWN = 3.0
_SILENCES = (Cause.NODE, Cause.CAMERA, Cause.CONTROLLER)
"""What a busy machine can cause in a simulation, with nothing wrong."""
_RECOVERING = 10.0
"""Seconds for which a silence may outlast its pause."""
_NEXT_TRUTH = 10.0
"""Seconds that the simulator's next word may take.

A lost one holds up those behind it for some seconds.
"""


@dataclass(frozen=True)
class PlayedTower:
    """`standing` is the simulator's true stack, bottom up, and `offsets` its metres off the tower's
    position.
    """

    human_blocks: tuple[str, ...]
    robot_blocks: tuple[str, ...]
    gains: tuple[float, ...]
    reward: float
    standing: tuple[str, ...]
    offsets: tuple[float, ...]


def start_tower(client: RigClient, table: Path, robot_type: str, ask_guess: bool = False) -> None:
    before = client.trial.tower
    client.request(messages.StartTower, str(table.absolute()), robot_type, ask_guess)
    client.wait("the tower to start", lambda: client.trial.tower > before)


def play_tower(
    client: RigClient,
    table: Path,
    robot_type: str,
    blocks: Sequence[str],
    seed: int,
    say: Callable[[str], None],
    *,
    resumes: int = 0,
) -> PlayedTower:
    """Clear the table and play. An operator's stop is waited out.

    Args:
        resumes: how often in a round a simulated rig may go on by itself, after a silence that has
        passed.

    Raises:
        OpaqueError: with the cause, when the trial pauses for a fault.
    """
    client.request(messages.ClearTable, seed)
    start_tower(client, table, robot_type)
    for number, block in enumerate(blocks):
        patience = _Patience(client, say, resumes)
        patience.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)
        client.request(messages.PersonStacks, (block,))
        patience.wait(f"round {number + 1} to be scored", lambda: rounds_scored(client) > number)  # noqa: B023
        say(describe_round(client, number))
    return played_tower(client)


def rounds_scored(client: RigClient) -> int:
    """How many rounds of the present tower both the trial and the scoring node have published."""
    return (
        min(len(client.trial.rounds), len(client.score.gains))
        if client.score.tower == client.trial.tower
        else 0
    )


def describe_round(client: RigClient, number: int) -> str:
    played, gains = client.trial.rounds[number], client.score.gains[: number + 1]
    return (
        f"  round {number + 1}: person {played.person}, robot {played.robot}: {gains[-1]:+g}, score"
        f" {sum(gains):g}"
    )


def played_tower(client: RigClient) -> PlayedTower:
    """What stands is the simulator's next word.

    Its last came on another topic than the score, and may be older.
    """
    rounds, score, earlier = client.trial.rounds, client.score, client.truth
    client.within(_NEXT_TRUTH, lambda: earlier is None or client.truth is not earlier)
    truth = client.truth
    return PlayedTower(
        tuple(played.person for played in rounds),
        tuple(played.robot for played in rounds),
        score.gains,
        score.total,
        truth.standing if truth else (),
        truth.offsets if truth else (),
    )


class _Patience:
    """Waits for one round's steps, through the pauses that may end."""

    def __init__(self, client: RigClient, say: Callable[[str], None], resumes: int) -> None:
        self._remote, self._say, self._resumes = client, say, resumes

    def wait(self, what: str, done: Callable[[], bool]) -> None:
        """An arm at work takes as long as its speed scaling makes it, and has watchdogs of its
        own.
        """
        client = self._remote
        while True:
            client.within(
                math.inf, lambda: client.pause or done() or client.trial.phase is not Phase.ROBOT
            )
            client.wait(
                what, lambda: client.pause or done() or client.trial.phase is Phase.ROBOT, _TURN
            )
            if pause := client.pause:
                self._sit_out(pause)
            elif done():
                return

    def _sit_out(self, pause: Paused) -> None:
        client = self._remote
        self._say(f"  paused: {pause.detail}")
        if pause.cause in _SILENCES and self._resumes:
            self._resumes -= 1
            with suppress(
                OpaqueError
            ):  # It is refused while the silence lasts, after a Stop, and beside a real arm.
                client.request(messages.Resume, seconds=_RECOVERING)
                self._say("  that has passed; going on")
        if not client.within(
            math.inf if pause.cause is Cause.STOPPED else _FAULT_SHOWN, lambda: not client.pause
        ):
            raise OpaqueError(f"the trial paused: {pause.detail}")
