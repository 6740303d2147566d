"""The trial node: the store's only writer, and the watchdog over the other nodes."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from std_srvs.srv import Trigger

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.console import OperatedNode
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import NotReady, run_node
from opaque_ros.nodes.common.realtime import Priority
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD
from opaque_ros.nodes.control.arm_client import ArmClient
from opaque_ros.nodes.control.stop_guard import StopGuard
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.checks import check_calibration, check_fit, tower_game
from opaque_ros.rig.rig_file import Limits, load_rig
from opaque_ros.solver import PolicyTable, load_table
from opaque_ros.study.pages.page import Page
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.study import load_plan_for
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.public import public_state
from opaque_ros.trial.remedies import REQUESTED_CAUSES
from opaque_ros.trial.state import TrialState, possible_jobs
from opaque_ros.web.screen import Submission

T = TypeVar("T")

_STOPPED = Paused(Cause.STOPPED, "The operator has stopped the robot.")
_BREAK = Paused(Cause.BREAK, "The operator has paused the tower.")
_HEAD_START = 0.01
"""Seconds for which the brake has the processors to itself, before the stop is recorded and
shown.
"""
_RECORDING = 0.5
"""Seconds for which the answer to a stop waits for it to be in the log.

The arm has stopped by then.
"""
_BY_HAND = Limits(heartbeat=3.0)


class TrialNode(OperatedNode):
    """The console's thread shares `session`, so every change goes through `changing`.

    A stop alone does not.
    """

    def __init__(self) -> None:
        super().__init__("trial")
        rig = self.parameter(
            "rig", "simulation", "A shipped rig's name or a rig file; `none` on a tabletop."
        )
        calibration = self.parameter(
            "calibration", "", "Replaces the rig's. With neither, blocks are tapped in."
        )
        log = self.parameter(
            "log", "", "The store, which is created or continued. Default: opaque-events.sqlite"
        )
        protocol = self.parameter("protocol", "", "Run this study, with the operator's console.")
        host = self.parameter("console_host", "127.0.0.1", "The address to serve the console on.")
        port = self.parameter("console_port", 8081, "The console's port; 0 takes a free one.")
        self.rehearsal = self.parameter(
            "rehearsal", False, "Mark participants as simulated, as a simulator does."
        )

        self._rig = None if rig == "none" else load_rig(rig)
        self._calibration = calibration or (self._rig.calibration if self._rig else "")
        self._colours = self._blocks_seen()
        store = Path(log or "opaque-events.sqlite").expanduser()
        plan = load_plan_for(protocol, store) if protocol else None
        for tables in plan.tables.values() if plan else ():
            self._check_fit(next(iter(tables.values())), protocol)

        limits = self._rig.limits if self._rig else _BY_HAND
        roles = (
            ["arm"] * bool(self._rig)
            + ["perception"] * bool(self._calibration)
            + ["scoring", "display"]
        )
        self._arm = ArmClient(self, self._rig.arm) if self._rig else None
        self._guard = StopGuard(self._arm, roles, limits.heartbeat, self.watchdog_clock)
        self.peers = self._guard.peers
        self.peers.expect("arm", "")
        self.lock = threading.RLock()
        self.log = EventLog(store, exclusive=True)
        self.has_arm, self.pausing = bool(self._rig), False
        bench = {
            "home_first": self.has_arm,
            "by_hand": not self.has_arm,
            "tapped": not self._calibration,
        }
        self.session = BenchSession(self.log, plan, limits.lean, **bench)
        self.sight: Sight | None = None
        self._trial = self.session.trial
        if self._arm:
            self._trial.on_pause = self._arm.halt
            self._priority = Priority.STOP
        self._state: TrialState | None = None
        self._shown_hesitation = ""
        self._page: Page | None = None
        self._publish_state = self.publisher(messages.TRIAL_STATE)
        self._publish_page = self.publisher(messages.PAGE) if plan else None

        self.subscribe(messages.SIGHT, self._quietly(self._see))
        self.subscribe(messages.ARM_STATUS, self._quietly(self._hear_arm))
        self._guard.node.create_service(Trigger, "stop", _service(self.stop))
        self.create_service(Trigger, "resume", _service(self.resume))
        self.every(WATCHDOG_PERIOD, self._tick)
        self._operator = None
        if plan:
            from opaque_ros.nodes.clients.console import OperatorConsole

            self.subscribe(messages.SHEET, self._quietly(self._take_answers))
            self._operator = OperatorConsole(self, host, port)
        else:
            self.answer(messages.TRIAL_REQUEST, self._handle)
        self._guard.start()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Change the session within this; the arm and the topics then follow what was recorded."""
        with self.lock:
            try:
                self._record_stop()
                yield
            except StoreError as error:
                self._trial.pause_unrecorded(
                    Paused(Cause.STORE, f"Nothing can be recorded: {error}.")
                )
                raise
            finally:
                self._act()

    def stop(self) -> str:
        """Halt the arm now, latch, and say how it went.

        It waits for neither the store nor the console.

        Raises:
            OpaqueError: when the arm's controller cannot be reached. The trial is stopped all the
            same.
        """
        self._guard.stop()
        recording = threading.Timer(_HEAD_START, self._tick)
        recording.daemon = True
        recording.start()
        still = self._guard.confirm()
        recording.join(_RECORDING)
        return (
            "Stopped. Nothing moves until resume."
            if still
            else "Stopping. Nothing moves again until resume."
        )

    def pause(self) -> None:
        """Hold once the arm has finished what it is doing."""
        self.pausing = True

    def resume(self) -> str:
        """Raises `NotReady` while a node is silent or in trouble."""
        with self.changing():
            if self._trial.state.pause and (unready := self.peers.unready()):
                raise NotReady(unready)
            self.pausing = False
            self._trial.resume()
        return "Running."

    def close(self) -> None:
        if self._arm and self._trial.state.job:
            self._arm.halt()
            with suppress(OpaqueError):
                self._guard.confirm()
            self._arm.controller.flush()
        self._guard.close()
        if self._operator:
            self._operator.server.close()
        with self.lock:
            self.log.close()

    def _blocks_seen(self) -> dict[str, str]:
        """The blocks that the camera knows, each with its colour."""
        if not self._calibration:
            return {}
        from opaque_ros.perception.calibration.file import load_calibration

        calibration = load_calibration(Path(self._calibration))
        if self._rig and calibration.person_zone is None:
            raise InputError(
                f"{self._calibration}: person_zone is not set, so a hand could not stop the arm; "
                "calibrate again with --person-zone"
            )
        return {name: look.hex_colour for name, look in calibration.blocks.items()}

    def _check_fit(self, table: PolicyTable, source: str) -> None:
        game = tower_game(table, source)
        if self._rig:
            check_fit(game, source, self._rig)
        if self._calibration:
            check_calibration(game, source, self._colours, self._calibration)

    def _quietly(self, change: Callable[[T], None]) -> Callable[[T], None]:
        """A callback with nobody to answer: a failure to record shows as the pause that it
        causes.
        """

        def callback(message: T) -> None:
            with suppress(StoreError, InputError), self.changing():
                change(message)

        return callback

    def _act(self) -> None:
        state = self._trial.state
        if self._arm:
            with self._guard.unless_stopped() as allowed:
                self._arm.pursue(state.jobs, state.job if allowed else None)
            self._arm.expect(possible_jobs(state))
        self.hesitation = self._hesitation() if state.job else ""
        if state is not self._state or self.hesitation != self._shown_hesitation:
            if state.pause and (self._state is None or state.pause != self._state.pause):
                self.get_logger().warning(f"Paused: {state.pause.detail}")
            self._state, self._shown_hesitation = state, self.hesitation
            self._publish_state(
                replace(public_state(state), colours=self._colours, hesitation=self.hesitation)
            )
        if self._publish_page and (page := self.session.page()) != self._page:
            self._page = page
            self._publish_page(page)

    def _hesitation(self) -> str:
        """Why the arm stands in the middle of its job, or nothing.

        An arm node that is held up cannot say so.
        """
        if "arm" in self.peers.quiet():
            return "The arm node is held up."
        waiting_for = self._arm.status.waiting_for if self._arm and self._arm.acknowledged else None
        return waiting_for.detail if waiting_for else ""

    def _tick(self) -> None:
        with suppress(StoreError, InputError), self.changing():
            self._watch()

    def _record_stop(self) -> None:
        if not self._guard.take_stop():
            return
        try:
            self._trial.pause(_STOPPED)
        except StoreError:
            self._trial.pause_unrecorded(_STOPPED)

    def _fault(self) -> Paused | None:
        if silent := self.peers.silent():
            return Paused(Cause.NODE, silent)
        return self._arm.overdue() if self._arm else None

    def _watch(self) -> None:
        if (fault := self._fault()) and self._trial.state.playing:
            self._trial.pause(fault)
        if self.pausing and not self._trial.state.job:
            self.pausing = False
            self._trial.pause(_BREAK)

    def _see(self, sight: Sight) -> None:
        self.sight = sight
        self._watch()
        self._trial.see(sight)

    def _hear_arm(self, status: messages.ArmStatus) -> None:
        if self._arm is None:
            return
        self._arm.status = status
        self.peers.expect("arm", status.run)
        for hesitation in self._arm.take_hesitations():
            self._trial.arm_hesitated(status.number, hesitation.reason, hesitation.seconds)
        if self._arm.acknowledged and status.failure:
            self._trial.pause(status.failure)
        elif self._arm.acknowledged and not status.working:
            self._trial.arm_finished(status.number)

    def _take_answers(self, sheet: Submission) -> None:
        self.session.answer(sheet.ticket, sheet.answers, sheet.seconds)

    def _handle(self, request: messages.TrialRequest) -> None:
        with self.changing():
            match request:
                case messages.StartTower():
                    table = load_table(Path(request.table))
                    self._check_fit(table, request.table)
                    self.session.study.check_not_declined(table)
                    if unready := self.peers.unready():
                        raise NotReady(unready)
                    self._trial.start(
                        table, request.robot_type, ask_guess=request.ask_guess, **self.session.bench
                    )
                case messages.AbandonTower():
                    self._trial.abandon()
                case messages.TapBlock():
                    self._trial.enter(request.block)
                case messages.TakeBack():
                    self._trial.take_back()
                case messages.Resume():
                    self._resume_demo(request.after_stop)
                case messages.GuessType():
                    self._trial.guess(request.robot_type)

    def _resume_demo(self, after_stop: bool) -> None:
        """Decided here, under the lock, so that a Stop cannot slip in between a client's look and
        its request.
        """
        pause = self._trial.state.pause
        if self.has_arm and not self.simulated:
            raise InputError("Only the operator can resume a real arm.")
        if pause and pause.cause in REQUESTED_CAUSES and not after_stop:
            raise InputError(pause.detail)
        self.resume()


def _service(
    act: Callable[[], str],
) -> Callable[[Trigger.Request, Trigger.Response], Trigger.Response]:
    def serve_call(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, act()
        except OpaqueError as error:
            response.success, response.message = False, str(error)
        return response

    return serve_call


def main() -> int:
    return run_node(TrialNode)


if __name__ == "__main__":
    sys.exit(main())
