"""Runs a demo for visitors: game after game, each against a robot of hidden type."""

import math
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.episodes import (
    GameResult,
    describe_round,
    episode_result,
    rounds_scored,
)
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor
from opaque_ros.solver import load_table
from opaque_ros.trial.ending import GuessResult, ending_of, tally_of
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.explanation import Explanation, aim_of, policy_name
from opaque_ros.trial.remedies import REQUESTED_CAUSES, Setting, remedy
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import (
    IDLE_SECONDS,
    Button,
    ButtonPress,
    Controls,
    PublicRules,
    Stage,
    VisitorState,
)

_STEP_TIMEOUT = 1.0
"""Seconds for which a step is tried, before the page is served again."""
_CLEARING_TIMEOUT = 30.0  # s
_GRIPPER_OPENING_TIME = 0.5  # s


class GameSetup:
    """Abandons any game in play and starts a new one.

    With a `seed`, the rig is simulated, and its table is cleared in between.
    """

    def __init__(self, client: RigClient, table: Path, robot_type: str, seed: int | None) -> None:
        self._client = client
        self._table = table
        self._robot_type = robot_type
        self._seed = seed
        self._previous_game = client.trial.game_number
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
        self._client.request(messages.AbandonGame, timeout=_STEP_TIMEOUT)
        self._previous_game = self._client.trial.game_number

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
        """Start the game, unless an earlier attempt did so after its time was up."""
        client = self._client
        table, ask_guess = str(self._table.absolute()), True
        try:
            if not self._has_started():
                client.request(
                    messages.StartGame, table, self._robot_type, ask_guess, timeout=_STEP_TIMEOUT
                )
        except InputError as refusal:
            if not client.spin_until(self._has_started, _STEP_TIMEOUT):
                self._refusal = refusal
                return
        client.wait("the game to start", self._has_started, _STEP_TIMEOUT)

    def _has_started(self) -> bool:
        trial = self._client.trial
        return trial.game_number > self._previous_game and trial.phase is not Phase.IDLE


_LOOP_PERIOD = 0.1  # s
_NODE_TIMEOUT = 5.0
"""Seconds for which a button press waits for the node that carries it out."""
_RESUME_TIMEOUT = 1.0
"""The same for Resume, which is refused until every node is ready."""
_IDLE_WARNING_TIME = 15.0
"""Seconds for which the page asks whether anybody is still there."""
_CLOSING_TIME = 1.0
"""Seconds in which the last update reaches the page."""
_ARM_MOVING = (Phase.ROBOT, Phase.PARKING)


@dataclass(frozen=True)
class RobotChoice:
    """A policy table and a robot type, drawn with a probability proportional to `weight`."""

    table: Path
    robot_type: str
    weight: float = 1.0


class VisitorHost:
    """Turns the page's buttons into requests to the rig, and tells the page what to show.

    Args:
        controls: with `Controls.PICK`, the visitor commands a simulated person.
        robots: the robots that a visitor may meet.
        rivals: for a table, one of another aim, which the visitor may play next.
        idle_timeout: the seconds without any activity after which the opening screen returns.
        earlier_results: what the day's tally starts from.
    """

    _visit: VisitorState
    _robot: RobotChoice

    def __init__(
        self,
        client: RigClient,
        controls: Controls,
        robots: Sequence[RobotChoice],
        rng: random.Random,
        say: Callable[[str], None],
        *,
        rivals: Mapping[Path, Path] | None = None,
        idle_timeout: float = IDLE_SECONDS,
        earlier_results: Iterable[GuessResult] = (),
    ) -> None:
        self._client = client
        self._robots = robots
        self._rng = rng
        self._say = say
        self._rivals = rivals or {}
        self._idle_timeout = idle_timeout
        self._results = list(earlier_results)
        paths = {robot.table for robot in robots} | set(self._rivals.values())
        self._tables = {path: load_table(path) for path in paths}
        self._setting = Setting.SIMULATION if controls is Controls.PICK else Setting.TABLETOP
        self._heartbeats = HeartbeatMonitor(client.node, [], _NODE_TIMEOUT, optional=["perception"])
        self._publish_visit = client.node.publisher(messages.VISIT)
        if controls is not Controls.PICK:
            client.node.subscribe(messages.ARM_STATUS, self._on_real_arm)
        self._setup: GameSetup | None = None
        self._setup_waits_for: Paused | None = None
        self._progress: tuple[int, Phase, int] | None = None
        self._rounds_reported = 0
        self._last_activity = time.monotonic()
        self._welcome()

    def games(self, count: float = math.inf) -> Iterator[tuple[RobotChoice, GameResult]]:
        """Yield each game once its visitor has guessed, until ending `count` is dismissed."""
        client = self._client
        published = None
        while self._visit.stage is not Stage.CLOSED:
            if client.spin_until(lambda: client.presses, _LOOP_PERIOD):
                self._on_press(client.presses.popleft())
            elif self._setup:
                self._advance_setup(self._setup)
            elif self._visit.stage is not Stage.ENDING and (explanation := self._follow_game()):
                count -= 1
                self._show_ending(explanation, last=count <= 0)
                yield self._robot, episode_result(client)
            self._check_idle()
            self._show_pause()
            if self._visit != published:
                published = self._visit
                self._publish_visit(published)
        client.spin_for(_CLOSING_TIME)

    def _on_real_arm(self, _: messages.ArmStatus) -> None:
        self._setting = Setting.ARM

    def _show(self, **changes: Any) -> None:
        self._visit = replace(self._visit, **changes)

    def _moves_made(self) -> int:
        trial = self._client.trial
        return 2 * len(trial.rounds) + bool(trial.placed)

    # Starting a game

    def _welcome(self) -> None:
        """Show the opening screen for a new visitor, and set up their game behind it."""
        robot = self._draw_robot()
        rules = PublicRules.of(self._tables[robot.table])
        self._visit = VisitorState(rules, tally=tally_of(self._results, date.today()))
        self._begin_setup(robot, Stage.OPENING)

    def _new_game(self, table: Path, stage: Stage) -> None:
        """Set up another game. The type is drawn anew, since the visitor may know the last."""
        self._begin_setup(replace(self._draw_robot(), table=table), stage)

    def _draw_robot(self) -> RobotChoice:
        return self._rng.choices(self._robots, [robot.weight for robot in self._robots])[0]

    def _begin_setup(self, robot: RobotChoice, stage: Stage) -> None:
        self._robot = robot
        seed = self._rng.randrange(2**31) if self._setting is Setting.SIMULATION else None
        self._setup = GameSetup(self._client, robot.table, robot.robot_type, seed)
        self._setup_waits_for = None
        self._rounds_reported = 0
        self._last_activity = time.monotonic()
        self._show(stage=stage, game_number=0, offer=None, picked="", notice="")

    def _advance_setup(self, setup: GameSetup) -> None:
        try:
            waits_for = setup.advance()
        except InputError as refusal:
            if not self._visit.endings:
                raise
            self._say(f"  no second game: {refusal}")
            self._welcome()
            return
        if not waits_for:
            self._setup = self._setup_waits_for = None
            self._show(game_number=self._client.trial.game_number)
            noun = "game" if self._client.trial.plane else "tower"
            self._say(f"A new {noun}, with a robot of hidden type.")
        elif camera_problem := self._camera_problem():
            self._setup_waits_for = Paused(Cause.CAMERA, camera_problem)
        else:
            self._setup_waits_for = Paused(Cause.NODE, waits_for)

    def _camera_problem(self) -> str:
        no_game_yet = not self._client.trial.game_number
        simulator_starting = self._setting is Setting.SIMULATION and no_game_yet
        if simulator_starting or self._heartbeats.why_lost():
            return ""
        return self._heartbeats.problems().get("perception", "")

    # Following it

    def _follow_game(self) -> Explanation | None:
        """Keep the page up with the game. Return its explanation once it is guessed and scored."""
        trial = self._client.trial
        if trial.game_number != self._visit.game_number or trial.phase is Phase.IDLE:
            self._new_game(self._robot.table, self._visit.stage)
            return None
        height = self._moves_made()
        progress = (trial.game_number, trial.phase, height)
        if progress != self._progress:
            self._progress = progress
            self._last_activity = time.monotonic()
            self._show(picked="", notice="", stage=Stage.PLAYING if height else self._visit.stage)
        scored = rounds_scored(self._client)
        for index in range(self._rounds_reported, scored):
            self._say(describe_round(self._client, index))
        self._rounds_reported = scored
        return trial.explanation if scored == len(trial.rounds) else None

    def _show_ending(self, explanation: Explanation, last: bool) -> None:
        guess, robot_type = explanation.guess, explanation.robot_type
        table = self._tables[self._robot.table]
        self._say(f"  guessed {guess}; it was {policy_name(table)} and {robot_type}")
        rival_path = self._rivals.get(self._robot.table)
        rival = self._tables[rival_path] if rival_path else None
        ending = ending_of(table, rival, explanation, self._client.trial.rounds)
        score = sum(ending.played.gains)
        self._results.append(GuessResult.of(table, robot_type, guess, score, date.today()))
        may_play_again = not last and not self._visit.endings
        self._show(
            stage=Stage.ENDING,
            endings=(*self._visit.endings, ending),
            offer=aim_of(rival) if rival and may_play_again else None,
            last=last,
            tally=tally_of(self._results, date.today()),
        )

    def _check_idle(self) -> None:
        """Return to the opening screen when nobody is there. That ends any pause but a Stop."""
        trial, visit = self._client.trial, self._visit
        faulted = trial.pause and trial.pause.cause not in REQUESTED_CAUSES and visit.game_number
        at_opening = visit.stage is Stage.OPENING
        if visit.last or trial.phase in _ARM_MOVING or (at_opening and not faulted):
            self._last_activity = time.monotonic()
        seconds_left = self._idle_timeout - (time.monotonic() - self._last_activity)
        warning_time = min(_IDLE_WARNING_TIME, self._idle_timeout / 2)
        self._show(leaving=seconds_left < warning_time and not at_opening)
        if seconds_left <= 0:
            self._welcome()

    def _show_pause(self) -> None:
        """Show what holds the game up, and what to do about it."""
        pause = self._client.pause
        needs_operator = pause and (pause.cause in REQUESTED_CAUSES or self._setting is Setting.ARM)
        setting: Setting | None = self._setting
        if self._setup and not needs_operator:
            # The setup clears the last game's faults itself, so show only what it waits for.
            pause, setting = self._setup_waits_for, None
        if pause != self._visit.pause:
            self._show(notice="")
            if pause and setting:
                self._say(f"  paused: {pause.detail}")
            elif pause and pause.cause is Cause.CAMERA:
                self._say(f"  waiting: {pause.detail}")
        advice = remedy(pause.cause, setting, pause.detail) if pause else None
        self._show(pause=pause, remedy=advice)

    # Buttons

    def _on_press(self, press: ButtonPress) -> None:
        self._last_activity = time.monotonic()
        if press.button is Button.STAY:
            return
        self._show(notice="")
        present = (self._client.trial.game_number, self._moves_made())
        up_to_date = (press.game_number, press.height) == present
        try:
            if press.button is Button.STOP:
                self._client.trigger("stop")
            elif press.button is Button.RESUME:
                self._resume(press)
            elif press.button is Button.START and self._visit.stage is Stage.OPENING:
                self._show(stage=Stage.PLAYING)
            elif up_to_date and not self._setup:
                self._on_game_press(press)
        except OpaqueError as error:
            self._say(f"  ignored: {error}")
            self._show(notice=str(error))

    def _resume(self, press: ButtonPress) -> None:
        """A press names the pause that it is for, so that it cannot end a later Stop."""
        after_stop = not press.name or press.name in [cause.value for cause in REQUESTED_CAUSES]
        try:
            self._client.request(messages.Resume, after_stop, timeout=_RESUME_TIMEOUT)
        except InputError:
            raise
        except OpaqueError as not_ready:
            self._say(f"  not resumed: {not_ready}")
            self._show(notice="It is not ready yet. Press Resume again in a few seconds.")

    def _on_game_press(self, press: ButtonPress) -> None:
        client = self._client
        match press.button:
            case Button.AGAIN:
                self._start_over()
            case Button.RIVAL if self._visit.offer:
                self._new_game(self._rivals[self._robot.table], Stage.PLAYING)
            case Button.GUESS:
                client.request(messages.GuessType, press.name, timeout=_NODE_TIMEOUT)
            case Button.UNDO:
                client.request(messages.TakeBack, timeout=_NODE_TIMEOUT)
                self._say("  the last move was taken back")
            case Button.BLOCK if self._setting is Setting.SIMULATION:
                self._have_person_stack(press.name)
            case Button.BLOCK:
                client.request(messages.TapBlock, press.name, timeout=_NODE_TIMEOUT)

    def _start_over(self) -> None:
        if self._visit.last:
            self._show(stage=Stage.CLOSED)
        elif self._client.trial.phase in _ARM_MOVING:
            return
        elif self._visit.endings:
            self._welcome()  # This may be the next visitor, and the finished games are not theirs.
        else:
            self._new_game(self._robot.table, self._visit.stage)

    def _have_person_stack(self, block: str) -> None:
        trial = self._client.trial
        is_due = trial.phase is Phase.PERSON and not trial.pause and not trial.plane
        if is_due and not self._visit.picked:
            self._client.request(messages.PersonStacks, (block,), timeout=_NODE_TIMEOUT)
            self._show(picked=block, stage=Stage.PLAYING)
