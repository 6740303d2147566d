"""Starts a game on a running rig and follows it to its end, with a simulated or a real person."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.rig.geometry import Vector
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.state import Phase

_TURN_TIMEOUT = 240.0  # s
_FAULT_DISPLAY_TIME = 3.0
"""Seconds for which a fault stays on the display before a scripted game gives up."""
_TRANSIENT_CAUSES = (Cause.NODE, Cause.CAMERA, Cause.CONTROLLER)
"""The pauses that a busy machine can cause in a simulation, with nothing else wrong."""
_RECOVERY_TIMEOUT = 10.0  # s
_TRUTH_TIMEOUT = 10.0
"""Seconds to wait for the simulator's next `Truth`. A lost one delays those behind it."""
_WATCH_PERIOD = 0.1  # s
_MOVE_RESEND_PERIOD = 0.5  # s
_MAX_MOVE_SENDS = 60


@dataclass(frozen=True)
class TowerResult:
    """A finished tower. The fields are the keys of the commands' JSON.

    Attributes:
        standing: the simulator's true stack, bottom up. It is empty on a real bench.
        offsets: the distance of each of those blocks from the tower's position, in metres.
    """

    human_blocks: tuple[str, ...]
    robot_blocks: tuple[str, ...]
    gains: tuple[float, ...]
    reward: float
    standing: tuple[str, ...]
    offsets: tuple[float, ...]


@dataclass(frozen=True)
class PlaneResult:
    """A finished game in a plane. The fields are the keys of the commands' JSON.

    Attributes:
        path: the game's state at the start and after each move, in its own units.
        tool: where the simulator truly has the tool at the end, in metres. None on a real bench.
    """

    human_moves: tuple[str, ...]
    robot_moves: tuple[str, ...]
    gains: tuple[float, ...]
    reward: float
    path: tuple[tuple[float, float], ...]
    tool: Vector | None


GameResult = TowerResult | PlaneResult


def start_episode(client: RigClient, table: Path, robot_type: str) -> None:
    previous = client.trial.game_number
    client.request(messages.StartGame, str(table.absolute()), robot_type)
    client.wait("the game to start", lambda: client.trial.game_number > previous)


def play_episode(
    client: RigClient,
    table: Path,
    robot_type: str,
    moves: Sequence[str],
    seed: int,
    say: Callable[[str], None],
    *,
    resumes: int = 0,
) -> GameResult:
    """Clear a simulated table, and have the simulated person play these moves.

    An operator's Stop is waited out.

    Args:
        resumes: how often in a round to resume after a pause that a busy machine may have caused.

    Raises:
        OpaqueError: with the cause, when the trial stays paused for a fault.
    """
    client.request(messages.ClearTable, seed)
    start_episode(client, table, robot_type)
    for index, move in enumerate(moves):
        _ScriptedRound(client, say, resumes).play(index, move)
        say(describe_round(client, index))
    return episode_result(client)


def watch_episode(
    client: RigClient, table: Path, robot_type: str, say: Callable[[str], None]
) -> GameResult:
    """Start a game with a real person, and report each round and pause. There is no time limit."""
    start_episode(client, table, robot_type)
    task = "and steer" if client.trial.plane else "refill the supplies, and stack"
    say(f"  Clear the tower's place, {task} when the display asks. Ctrl-C stops the arm.")
    game_number = client.trial.game_number
    reported_rounds, reported_pause = 0, None
    while client.trial.phase is not Phase.FINISHED or reported_rounds < len(client.trial.rounds):
        client.spin_for(_WATCH_PERIOD)
        if client.trial.game_number != game_number or client.trial.phase is Phase.IDLE:
            raise OpaqueError("the game was abandoned")
        scored = rounds_scored(client)
        for index in range(reported_rounds, scored):
            say(describe_round(client, index))
        pause = client.pause
        if pause and pause != reported_pause:
            advice = remedy(pause.cause, Setting.ARM, pause.detail).words
            say(f"  paused: {pause.detail} {advice} `opaque resume` does that.")
        reported_rounds, reported_pause = scored, pause
    return episode_result(client)


def rounds_scored(client: RigClient) -> int:
    """How many rounds of the current game both the trial and the scoring node have published."""
    if client.score.game_number != client.trial.game_number:
        return 0
    return min(len(client.trial.rounds), len(client.score.gains))


def describe_round(client: RigClient, index: int) -> str:
    played, gains = client.trial.rounds[index], client.score.gains[: index + 1]
    moves = f"  round {index + 1}: person {played.person}, robot {played.robot}"
    if plane := client.trial.plane:
        x, y = plane.path[index + 1]
        return f"{moves}: to ({x:.3g}, {y:.3g})"
    return f"{moves}: {gains[-1]:+g}, score {sum(gains):g}"


def episode_result(client: RigClient) -> GameResult:
    """The current game as it stands."""
    rounds, score = client.trial.rounds, client.score
    # The last truth came on another topic than the score, and may be older. So wait for the next.
    last_truth = client.truth
    if last_truth is not None:
        client.spin_until(lambda: client.truth is not last_truth, _TRUTH_TIMEOUT)
    truth = client.truth
    person = tuple(played.person for played in rounds)
    robot = tuple(played.robot for played in rounds)
    if plane := client.trial.plane:
        tool = truth.tool if truth else None
        return PlaneResult(person, robot, score.gains, score.total, plane.path, tool)
    return TowerResult(
        human_blocks=person,
        robot_blocks=robot,
        gains=score.gains,
        reward=score.total,
        standing=truth.standing if truth else (),
        offsets=truth.offsets if truth else (),
    )


class _ScriptedRound:
    """Plays one round, through any pauses that end."""

    def __init__(self, client: RigClient, say: Callable[[str], None], resumes: int) -> None:
        self._client = client
        self._say = say
        self._resumes_left = resumes

    def play(self, index: int, move: str) -> None:
        client = self._client
        self._wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)
        if client.trial.plane:
            self._steer(index, move)
        else:
            client.request(messages.PersonStacks, (move,))
        self._wait(f"round {index + 1} to be scored", lambda: rounds_scored(client) > index)

    def _steer(self, index: int, move: str) -> None:
        """A move is not answered, and one that is sent as the trial pauses is ignored."""
        client = self._client

        def is_taken() -> bool:
            return bool(client.trial.placed) or len(client.trial.rounds) > index

        for _ in range(_MAX_MOVE_SENDS):
            self._wait("a pause to end", lambda: True)
            if not is_taken():
                client.steer(move)
            if client.spin_until(is_taken, _MOVE_RESEND_PERIOD):
                return
        raise OpaqueError(f"the trial does not take the move {move!r}")

    def _wait(self, what: str, done: Callable[[], bool]) -> None:
        client = self._client

        def arm_at_work() -> bool:
            return client.trial.phase is Phase.ROBOT

        while True:
            # Speed scaling can make the arm's turn any length, and the arm has its own watchdogs.
            client.spin_until(lambda: client.pause or done() or not arm_at_work(), math.inf)
            client.wait(what, lambda: client.pause or done() or arm_at_work(), _TURN_TIMEOUT)
            if pause := client.pause:
                self._wait_out(pause)
            elif done():
                return

    def _wait_out(self, pause: Paused) -> None:
        client = self._client
        self._say(f"  paused: {pause.detail}")
        if pause.cause in _TRANSIENT_CAUSES and self._resumes_left:
            self._resumes_left -= 1
            # It is refused while the fault lasts, after a Stop, and beside a real arm.
            with suppress(OpaqueError):
                client.request(messages.Resume, timeout=_RECOVERY_TIMEOUT)
                self._say("  that has passed; going on")
        timeout = math.inf if pause.cause is Cause.STOPPED else _FAULT_DISPLAY_TIME
        if not client.spin_until(lambda: not client.pause, timeout):
            raise OpaqueError(f"the trial paused: {pause.detail}")
