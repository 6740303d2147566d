"""Hosts visitors at the display: tower after tower, each against a robot of hidden type."""

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.tower_setup import TowerSetup
from opaque_ros.nodes.clients.towers import (
    PlayedTower,
    describe_round,
    played_tower,
    rounds_scored,
)
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, load_table
from opaque_ros.trial.aims import aim_of
from opaque_ros.trial.ending import GuessResult, ending_of, tally_of
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.explanation import Explanation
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

_MOMENT = 0.1
_PATIENCE = 5.0
"""Seconds for which a press waits for its node."""
_RESUMING = 1.0
"""The same for Resume, which is refused until every node is well."""
_WARNING = 15.0
"""Seconds for which the page asks whether anybody is still there."""
_FAREWELL = 1.0
"""Seconds in which the last word reaches the page."""
_MOVING = (Phase.ROBOT, Phase.PARKING)


@dataclass(frozen=True)
class RobotChoice:
    """A policy table and a type, drawn with probability in proportion to `weight`."""

    table: Path
    robot_type: str
    weight: float = 1.0


class VisitorHost:
    """Turns the page's buttons into requests.

    With `Controls.PICK` there is a simulated person to command.

    Args:
        rivals: for a table, the other algorithm's, which a visitor is told of and may play next.
        idle: the seconds without a sign of life after which the opening screen returns.
        earlier: results that the day's tally starts from.
    """

    def __init__(
        self,
        client: RigClient,
        controls: Controls,
        say: Callable[[str], None],
        *,
        rivals: Mapping[Path, Path] | None = None,
        idle: float = IDLE_SECONDS,
        earlier: Iterable[GuessResult] = (),
    ) -> None:
        self._remote, self._say, self._rivals, self._idle = client, say, rivals or {}, idle
        self._results = list(earlier)
        self._setting = Setting.SIMULATION if controls is Controls.PICK else Setting.TABLETOP
        self._camera = HeartbeatMonitor(client.node, [], _PATIENCE, optional=["perception"])
        self._publish = client.node.publisher(messages.VISIT)
        self._setting_up: TowerSetup | None = None
        self._waiting: Paused | None = None
        self._progress: object = None
        self._told, self._alive_at = 0, time.monotonic()
        if controls is not Controls.PICK:
            client.node.subscribe(
                messages.ARM_STATUS, lambda _: setattr(self, "_setting", Setting.ARM)
            )

    def towers(
        self, robots: Sequence[RobotChoice], draw: random.Random, count: float = math.inf
    ) -> Iterator[tuple[RobotChoice, PlayedTower]]:
        """Yield each tower once its visitor has guessed.

        It ends when the answer to tower `count` is dismissed.
        """
        client, self._robots, self._draw = self._remote, robots, draw
        paths = {*(robot.table for robot in robots), *self._rivals.values()}
        self._tables: dict[Path, PolicyTable] = {path: load_table(path) for path in paths}
        self._welcome()
        shown = None
        while self._visit.stage is not Stage.CLOSED:
            if client.within(_MOMENT, lambda: client.presses):
                self._attend(client.presses.popleft())
            elif self._setting_up:
                self._set_up(self._setting_up)
            elif self._visit.stage is not Stage.ENDING and (answer := self._follow()):
                count -= 1
                self._end(answer, last=count <= 0)
                yield self._robot, played_tower(client)
            self._mind_the_time()
            self._mind_pauses()
            if self._visit != shown:
                self._publish(shown := self._visit)
        client.within(_FAREWELL, lambda: False)

    def _welcome(self) -> None:
        robot = self._drawn(self._robots)
        rules = PublicRules.of(tower_game(self._tables[robot.table], robot.table))
        self._visit = VisitorState(rules, tally=tally_of(self._results, date.today()))
        self._begin(robot.table, Stage.OPENING, robot)

    def _begin(self, table: Path, stage: Stage, robot: RobotChoice | None = None) -> None:
        """Set up a tower from `table`.

        A type that the visitor has seen at work, or been told, is drawn anew.
        """
        self._robot = robot or replace(self._drawn(self._robots), table=table)
        seed = self._draw.randrange(2**31) if self._setting is Setting.SIMULATION else None
        self._setting_up = TowerSetup(self._remote, table, self._robot.robot_type, seed)
        self._told, self._waiting, self._alive_at = 0, None, time.monotonic()
        self._show(stage=stage, tower=0, offer=None, picked="", notice="")

    def _drawn(self, robots: Sequence[RobotChoice]) -> RobotChoice:
        return self._draw.choices(robots, [robot.weight for robot in robots])[0]

    def _show(self, **changes: Any) -> None:
        self._visit = replace(self._visit, **changes)

    def _set_up(self, setting_up: TowerSetup) -> None:
        try:
            awaited = setting_up.advance()
        except InputError as refusal:
            if not self._visit.endings:
                raise
            self._say(f"  no second tower: {refusal}")
            self._welcome()
            return
        if not awaited:
            self._setting_up = self._waiting = None
            self._show(tower=self._remote.trial.tower)
            self._say("A new tower, with a robot of hidden type.")
        elif blindness := self._blindness():
            self._waiting = Paused(Cause.CAMERA, blindness)
        else:
            self._waiting = Paused(Cause.NODE, awaited)

    def _blindness(self) -> str:
        """What is wrong with the camera.

        A simulated one that has yet to serve a tower is only starting.
        """
        starting = self._setting is Setting.SIMULATION and not self._remote.trial.tower
        return (
            "" if starting or self._camera.silent() else self._camera.report().get("perception", "")
        )

    def _follow(self) -> Explanation | None:
        """Keep up with the tower in play, and give its answer once that is out and the tower is
        scored.
        """
        client, trial = self._remote, self._remote.trial
        if trial.tower != self._visit.tower or trial.phase is Phase.IDLE:
            self._begin(self._robot.table, self._visit.stage)
            return None
        if self._progress != (progress := (trial.tower, trial.phase, self._height())):
            self._progress, self._alive_at = progress, time.monotonic()
            self._show(
                picked="", notice="", stage=Stage.PLAYING if self._height() else self._visit.stage
            )
        scored = rounds_scored(client)
        for number in range(self._told, scored):
            self._say(describe_round(client, number))
        self._told = scored
        return trial.explanation if scored == trial.steps else None

    def _end(self, answer: Explanation, last: bool) -> None:
        self._say(f"  guessed {answer.guess}; it was {answer.algorithm} and {answer.robot_type}")
        table, rival_path = self._tables[self._robot.table], self._rivals.get(self._robot.table)
        rival = self._tables[rival_path] if rival_path else None
        ending = ending_of(table, rival, answer, self._remote.trial.rounds)
        self._results.append(
            GuessResult.of(
                table, answer.robot_type, answer.guess, sum(ending.played.gains), date.today()
            )
        )
        self._show(
            stage=Stage.ENDING,
            endings=(*self._visit.endings, ending),
            offer=aim_of(rival) if rival and not (last or self._visit.endings) else None,
            last=last,
            tally=tally_of(self._results, date.today()),
        )

    def _mind_the_time(self) -> None:
        """Go back to the opening screen when nobody is there, which ends any pause but one that was
        asked for.
        """
        trial, visit = self._remote.trial, self._visit
        faulted = trial.pause and trial.pause.cause not in REQUESTED_CAUSES and visit.tower
        if visit.last or trial.phase in _MOVING or (visit.stage is Stage.OPENING and not faulted):
            self._alive_at = time.monotonic()
        left = self._idle - (time.monotonic() - self._alive_at)
        self._show(
            leaving=left < min(_WARNING, self._idle / 2) and visit.stage is not Stage.OPENING
        )
        if left <= 0:
            self._welcome()

    def _mind_pauses(self) -> None:
        """Say what holds things up, and what to do about it.

        Setting up gets over the last tower's faults itself.
        """
        pause = self._remote.pause
        needs_a_word = pause and (pause.cause in REQUESTED_CAUSES or self._setting is Setting.ARM)
        setting = None if self._setting_up and not needs_a_word else self._setting
        pause = pause if setting else self._waiting
        if pause != self._visit.pause:
            self._show(notice="")
            if pause and (setting or pause.cause is Cause.CAMERA):
                self._say(f"  {'paused' if setting else 'waiting'}: {pause.detail}")
        self._show(pause=pause, remedy=pause and remedy(pause.cause, setting, pause.detail))

    def _attend(self, press: ButtonPress) -> None:
        self._alive_at = time.monotonic()
        if press.button is Button.STAY:
            return
        self._show(notice="")
        try:
            if press.button is Button.STOP:
                self._remote.trigger("stop")
            elif press.button is Button.RESUME:
                self._resume(press)
            elif press.button is Button.START and self._visit.stage is Stage.OPENING:
                self._show(stage=Stage.PLAYING)
            elif (press.tower, press.height) == (
                self._remote.trial.tower,
                self._height(),
            ) and not self._setting_up:
                self._obey(press)
        except OpaqueError as error:
            self._say(f"  ignored: {error}")
            self._show(notice=str(error))

    def _resume(self, press: ButtonPress) -> None:
        """A press that was meant for a fault names it, and does not end a Stop that has come
        since.
        """
        after_stop = press.name in ("", *(cause.value for cause in REQUESTED_CAUSES))
        try:
            self._remote.request(messages.Resume, after_stop, seconds=_RESUMING)
        except InputError:
            raise
        except OpaqueError as unready:
            self._say(f"  not resumed: {unready}")
            self._show(notice="It is not ready yet. Press Resume again in a few seconds.")

    def _obey(self, press: ButtonPress) -> None:
        client, visit = self._remote, self._visit
        match press.button:
            case Button.AGAIN if visit.last:
                self._show(stage=Stage.CLOSED)
            case Button.AGAIN if client.trial.phase in _MOVING:
                pass
            case Button.AGAIN if visit.endings:
                # Whoever starts over may be the next visitor, and the finished towers are not
                # theirs.
                self._welcome()
            case Button.AGAIN:
                self._begin(self._robot.table, visit.stage)
            case Button.RIVAL if visit.offer:
                self._begin(self._rivals[self._robot.table], Stage.PLAYING)
            case Button.GUESS:
                client.request(messages.GuessType, press.name, seconds=_PATIENCE)
            case Button.UNDO:
                client.request(messages.TakeBack, seconds=_PATIENCE)
                self._say("  the last move was taken back")
            case Button.BLOCK if self._setting is not Setting.SIMULATION:
                client.request(messages.TapBlock, press.name, seconds=_PATIENCE)
            case Button.BLOCK if client.trial.phase is Phase.PERSON and not (
                client.trial.pause or visit.picked
            ):
                client.request(messages.PersonStacks, (press.name,), seconds=_PATIENCE)
                self._show(picked=press.name, stage=Stage.PLAYING)

    def _height(self) -> int:
        return 2 * len(self._remote.trial.rounds) + bool(self._remote.trial.placed)
