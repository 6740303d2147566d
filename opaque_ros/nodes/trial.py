"""The trial node: the event log's only writer, and the watchdog over the other nodes."""

import sys
from collections.abc import Callable
from pathlib import Path

from std_srvs.srv import Trigger

from opaque_ros.errors import InputError
from opaque_ros.nodes import messages
from opaque_ros.nodes.arm_link import ArmLink
from opaque_ros.nodes.health import CHECK, Peers
from opaque_ros.nodes.shell import NotReady, RigNode, serve
from opaque_ros.perception.calibration import load_calibration
from opaque_ros.rig import Limits, load_rig
from opaque_ros.rig.fit import check_fit, check_seen, tower_game
from opaque_ros.solver import load_table
from opaque_ros.study.store import EventLog, StoreError
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.machine import Trial
from opaque_ros.trial.public import public_state
from opaque_ros.trial.state import State

_STOPPED = Paused(Cause.STOPPED, "The operator has stopped the robot.")
_BY_HAND = Limits(heartbeat=3.0)


class TrialNode(RigNode):
    def __init__(self) -> None:
        super().__init__("trial")
        rig = self.parameter("rig", "simulation", "A shipped rig's name or a rig file; `none` on a tabletop.")
        calibration = self.parameter("calibration", "", "Replaces the rig's. With neither, blocks are tapped in.")
        log = self.parameter("log", "opaque-events.sqlite", "The event log, which is created or continued.")
        self._rig = None if rig == "none" else load_rig(rig)
        self._calibration = calibration or (self._rig.calibration if self._rig else "")
        self._seen = self._blocks_seen()
        self._arm = ArmLink(self, self._rig.arm) if self._rig else None

        limits = self._rig.limits if self._rig else _BY_HAND
        roles = ["arm"] * bool(self._rig) + ["perception"] * bool(self._calibration) + ["scoring", "display"]
        self._peers = Peers(self, roles, limits.heartbeat)
        self._log = EventLog(Path(log).expanduser())
        self._trial = Trial(self._log.append, self._log.read(), limits.lean)
        self._published: State | None = None
        self._publish = self.publisher(messages.TRIAL_STATE)

        self.subscribe(messages.SIGHT, lambda sight: self._do(lambda: self._trial.see(sight)))
        self.subscribe(messages.ARM_STATUS, lambda status: self._do(lambda: self._hear_arm(status)))
        self.answer(messages.TRIAL_REQUEST, self._handle)
        self.create_service(Trigger, "stop", self._stop)
        self.create_service(Trigger, "resume", self._resume)
        self.every(CHECK, lambda: self._do(self._watch))

    def close(self) -> None:
        if self._arm and self._trial.state.job:
            self._arm.halt()
            self._arm.hardware.flush()
        self._log.close()

    def _blocks_seen(self) -> tuple[str, ...]:
        if not self._calibration:
            return ()
        calibration = load_calibration(Path(self._calibration))
        if self._rig and calibration.person_zone is None:
            raise InputError(
                f"{self._calibration}: person_zone is not set, so a hand could not stop the arm; "
                "calibrate again with --person-zone"
            )
        return tuple(calibration.names)

    def _do(self, change: Callable[[], None]) -> None:
        try:
            change()
        except StoreError as error:
            self._trial.hold_unrecorded(Paused(Cause.STORE, f"Nothing can be recorded: {error}"))
        self._act()

    def _act(self) -> None:
        """Bring the arm and the topics in line with the recorded state."""
        state = self._trial.state
        if self._arm:
            self._arm.pursue(state.jobs, state.job)
        if state is not self._published:
            if state.pause and (self._published is None or state.pause != self._published.pause):
                self.get_logger().warning(f"Paused: {state.pause.detail}")
            self._published = state
            self._publish(public_state(state))

    def _watch(self) -> None:
        silent = self._peers.silent()
        fault = Paused(Cause.NODE, silent) if silent else self._arm and self._arm.overdue()
        if fault and self._trial.state.playing:
            self._trial.pause(fault)

    def _hear_arm(self, status: messages.ArmStatus) -> None:
        if self._arm is None:
            return
        self._arm.status = status
        if self._arm.acknowledged and status.failure:
            self._trial.pause(status.failure)
        elif self._arm.acknowledged and not status.working:
            self._trial.arm_finished(status.number)

    def _handle(self, request: messages.TrialRequest) -> None:
        match request:
            case messages.StartTower():
                self._start(request)
            case messages.AbandonTower():
                self._trial.abandon()
            case messages.TapBlock():
                self._trial.tap(request.block)
            case messages.GuessType():
                self._trial.guess(request.robot_type)
        self._act()

    def _start(self, request: messages.StartTower) -> None:
        table = load_table(Path(request.table))
        game = tower_game(table, request.table)
        if self._rig:
            check_fit(game, request.table, self._rig)
        if self._calibration:
            check_seen(game, request.table, self._seen, self._calibration)
        if unready := self._peers.unready():
            raise NotReady(unready)
        self._trial.start(
            table, request.robot_type, by_hand=not self._rig, tapped=not self._calibration, ask_guess=request.ask_guess
        )

    def _stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._arm:
            self._arm.halt()  # Before the disk is touched.
        self._do(lambda: self._trial.pause(_STOPPED))
        response.success, response.message = True, "Stopped. Nothing moves until resume."
        return response

    def _resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        unready = self._peers.unready()
        if not unready:
            self._do(self._trial.resume)
        pause = self._trial.state.pause
        response.success, response.message = pause is None, (unready or pause.detail) if pause else "Running."
        return response


def main() -> int:
    return serve(TrialNode)


if __name__ == "__main__":
    sys.exit(main())
