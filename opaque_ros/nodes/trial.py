"""The trial node: runs the game, is the store's only writer, and watches the other nodes."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.games import TowerGame
from opaque_ros.games.drawing.sketch import ENGLISH
from opaque_ros.nodes.clients.console import OperatedNode, OperatorConsole
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.markers import goal_markers
from opaque_ros.nodes.common.node import LATCHED, run_node
from opaque_ros.nodes.common.realtime import Priority
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD
from opaque_ros.nodes.control.arm_client import ArmClient
from opaque_ros.nodes.control.joy_input import JoyInput
from opaque_ros.nodes.control.stop_guard import StopGuard
from opaque_ros.nodes.recording.client import RecorderClient
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.checks import bench_game, check_calibration, check_fit
from opaque_ros.rig.rig_file import Limits
from opaque_ros.solver import PolicyTable, load_table
from opaque_ros.study.design.policies import any_table
from opaque_ros.study.pages.page import Page
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.recording import RecordingPolicy
from opaque_ros.study.session.study import check_not_declined, load_plan_for
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.joystick import Gesture
from opaque_ros.trial.public import PlaneState, public_state
from opaque_ros.trial.remedies import REQUESTED_CAUSES
from opaque_ros.trial.state import TrialState, possible_jobs
from opaque_ros.web.screen import PersonMove, Submission

T = TypeVar("T")

_STOPPED = Paused(Cause.STOPPED, "The operator has stopped the robot.")
_BREAK = Paused(Cause.BREAK, "The operator has paused the game.")
_BRAKE_HEAD_START = 0.01
"""Seconds for which the brake has the processors to itself, before the stop is recorded."""
_RECORDING_TIMEOUT = 0.5
"""Seconds for which the answer to a stop waits for the store. The arm has stopped by then."""
_TABLETOP_LIMITS = Limits(heartbeat=3.0)


class TrialNode(OperatedNode):
    """The console's thread shares `session`, so every change but a stop goes through `changing`."""

    def __init__(self) -> None:
        super().__init__("trial")
        calibration_file = self.parameter(
            "calibration", "", "Replaces the rig's. With neither, blocks are tapped in."
        )
        store_file = self.parameter(
            "log", "", "The store, which is created or continued. Default: opaque-events.sqlite"
        )
        protocol = self.parameter("protocol", "", "Run this study, with the operator's console.")
        host = self.parameter("console_host", "127.0.0.1", "The address to serve the console on.")
        port = self.parameter("console_port", 8081, "The console's port; 0 takes a free one.")
        record = self.parameter(
            "record", "", "A folder in which the recorder node is to write bags."
        )
        self.rehearsal = self.parameter(
            "rehearsal", False, "Mark participants as simulated, as a simulator does."
        )

        self._rig = self.optional_rig()
        self._calibration_file = calibration_file or (self._rig.calibration if self._rig else "")
        self._colours: dict[str, str] = {}
        """The blocks that the camera knows, each with the colour to draw it in."""
        self._person_zone: PersonZone | None = None
        if self._calibration_file:
            self._read_calibration()
        store = Path(store_file or "opaque-events.sqlite").expanduser()
        plan = load_plan_for(protocol, store) if protocol else None
        tables = [any_table(by_policy) for by_policy in plan.tables.values()] if plan else []
        for table in tables:
            self._check_playable(table, protocol)
        self._wording = plan.protocol.wording.for_drawings if plan else ENGLISH

        limits = self._rig.limits if self._rig else _TABLETOP_LIMITS
        self._arm = ArmClient(self, self._rig.arm) if self._rig else None
        self._guard = StopGuard(
            self._arm, self._required_roles(), limits.heartbeat, self.watchdog_clock
        )
        self.heartbeats = self._guard.heartbeats
        self.heartbeats.expect_run("arm", "")  # Not ready until its status has come.
        self.lock = threading.RLock()
        self.log = EventLog(store, exclusive=True)
        self.has_arm = bool(self._rig)
        self.session = BenchSession(
            self.log,
            plan,
            limits.lean,
            home_first=self.has_arm,
            by_hand=not self.has_arm,
            tapped=not self._calibration_file,
        )
        if record:
            folder = Path(record).expanduser()
            policy = RecordingPolicy(self.session, store, folder, self._calibration_file)
            self.recorder = RecorderClient(self, policy)
        self._trial = self.session.trial
        episode = self._trial.state.episode
        if episode and self._trial.state.playing:
            tables.append(episode.table)
        self._needs_plane = any(table.game.plane for table in tables)
        if self._arm:
            self._trial.on_pause = self._arm.halt
            self.realtime_priority = Priority.STOP
        self._published_state: TrialState | None = None
        self._published_hesitation = ""
        self._published_page: Page | None = None
        self._marked_plane: PlaneState | None = None
        self._goals = self.create_publisher(MarkerArray, messages.GOALS, LATCHED)
        self._publish_state = self.publisher(messages.TRIAL_STATE)
        self._publish_page = self.publisher(messages.PAGE) if plan else None

        self._subscribe_changing(messages.SIGHT, self._on_sight)
        self._subscribe_changing(messages.ARM_STATUS, self._on_arm_status)
        self._subscribe_changing(messages.MOVE, self._on_move)
        JoyInput(self, self._on_gesture)
        self._guard.node.create_service(Trigger, "stop", _trigger_callback(self.stop))
        self.create_service(Trigger, "resume", _trigger_callback(self.resume))
        self.create_steady_timer(WATCHDOG_PERIOD, self._tick)
        self._console = None
        if plan:
            self._subscribe_changing(messages.SHEET, self._on_answers)
            self._console = OperatorConsole(self, host, port)
        else:
            self.serve_requests(messages.TRIAL_REQUEST, self._on_request)
        self._guard.start()

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            try:
                self._record_stop()
                yield
            except StoreError as error:
                pause = Paused(Cause.STORE, f"Nothing can be recorded: {error}.")
                self._trial.pause_unrecorded(pause)
                raise
            finally:
                self._command_arm()
                self._publish_changes()
                if self.recorder:
                    self.recorder.update()

    def stop(self) -> str:
        self._guard.stop()
        recording = threading.Timer(_BRAKE_HEAD_START, self._tick)
        recording.daemon = True
        recording.start()
        halted = self._guard.wait_until_halted()
        recording.join(_RECORDING_TIMEOUT)
        if halted:
            return "Stopped. Nothing moves until resume."
        return "Stopping. Nothing moves again until resume."

    def resume(self) -> str:
        with self.changing():
            if self._trial.state.pause:
                self.require_ready()
            self.pause_requested = False
            self._trial.resume()
        return "Running."

    def require_ready(self) -> None:
        super().require_ready()
        if self._arm and self._needs_plane:
            self._arm.require_plane()

    def close(self) -> None:
        if self._arm and self._trial.state.job:
            self._arm.halt()
            with suppress(OpaqueError):
                self._guard.wait_until_halted()
            self._arm.controller.flush()
        self._guard.close()
        if self._console:
            self._console.server.close()
        with self.lock:
            self.log.close()

    # Start-up

    def _required_roles(self) -> list[str]:
        roles = []
        if self._rig:
            roles.append("arm")
        if self._calibration_file:
            roles.append("perception")
        return [*roles, "scoring", "display"]

    def _read_calibration(self) -> None:
        from opaque_ros.perception.calibration.file import load_calibration

        calibration = load_calibration(Path(self._calibration_file))
        self._colours = {name: block.hex_colour for name, block in calibration.blocks.items()}
        self._person_zone = PersonZone.of(calibration)
        if self._rig and self._person_zone is None:
            raise InputError(
                f"{self._calibration_file}: person_zone is not set, so a hand could not stop the "
                "arm; calibrate again with --person-zone"
            )

    def _check_playable(self, table: PolicyTable, source: str) -> None:
        """Raise `InputError` unless there is an arm to steer, or the tower's blocks are known."""
        game = bench_game(table, source)
        if not isinstance(game, TowerGame):
            if self._rig is None:
                raise InputError(
                    f"{source}: a game in a plane needs an arm; play it on a real or simulated "
                    "rig, or online"
                )
            return
        if self._rig:
            check_fit(game, source, self._rig)
        if self._calibration_file:
            check_calibration(game, source, self._colours, self._calibration_file)

    def _subscribe_changing(self, topic: messages.Topic[T], change: Callable[[T], None]) -> None:
        """Subscribe a change to the session. A failure to record it shows as a pause."""

        def callback(message: T) -> None:
            with suppress(StoreError, InputError), self.changing():
                change(message)

        self.subscribe(topic, callback)

    # Inputs

    def _on_sight(self, sight: Sight) -> None:
        self.sight = sight
        self._pause_if_due()
        self._trial.see(sight)

    def _on_arm_status(self, status: messages.ArmStatus) -> None:
        if self._arm is None:
            return
        self._arm.status = status
        self.heartbeats.expect_run("arm", status.run)
        for hesitation in self._arm.take_hesitations():
            self._trial.arm_hesitated(status.number, hesitation.reason, hesitation.seconds)
        if self._arm.acknowledged and status.failure:
            self._trial.pause(status.failure)
        elif self._arm.acknowledged and not status.working:
            self._trial.arm_finished(status.number)

    def _on_move(self, move: PersonMove) -> None:
        state = self._trial.state
        present = state.episode and (state.episodes, state.episode.current_round)
        if (move.game_number, move.round) == present:
            self._pause_if_due()
            self._trial.steer(move.move)

    def _on_gesture(self, gesture: Gesture) -> None:
        with suppress(StoreError, InputError), self.changing():
            episode = self._trial.state.episode
            if episode and episode.plane:
                self._pause_if_due()
                self._trial.steer(gesture.move(episode.plane, episode.in_play.human_actions))

    def _on_answers(self, sheet: Submission) -> None:
        self.session.answer(sheet.ticket, sheet.answers, sheet.seconds)

    def _on_request(self, request: messages.TrialRequest) -> None:
        with self.changing():
            match request:
                case messages.StartGame():
                    self._start_game(request)
                case messages.AbandonGame():
                    self._trial.abandon()
                case messages.TapBlock():
                    self._trial.enter(request.block)
                case messages.TakeBack():
                    self._trial.take_back()
                case messages.Resume():
                    self._resume_demo(request.after_stop)
                case messages.GuessType():
                    self._trial.guess(request.robot_type)

    def _start_game(self, request: messages.StartGame) -> None:
        table = load_table(Path(request.table))
        self._check_playable(table, request.table)
        check_not_declined(self.session.study.roster, table)
        if not self._trial.state.playing:
            self._needs_plane = bool(table.game.plane)
        self.require_ready()
        self._trial.start(
            table, request.robot_type, ask_guess=request.ask_guess, **self.session.bench
        )

    def _resume_demo(self, after_stop: bool) -> None:
        """Decided here, under the lock, since a Stop may have come after the client last looked."""
        pause = self._trial.state.pause
        if self.has_arm and not self.simulated:
            raise InputError("Only the operator can resume a real arm.")
        if pause and pause.cause in REQUESTED_CAUSES and not after_stop:
            raise InputError(pause.detail)
        self.resume()

    # Pauses

    def _tick(self) -> None:
        with suppress(StoreError, InputError), self.changing():
            self._pause_if_due()

    def _record_stop(self) -> None:
        if not self._guard.take_stop():
            return
        try:
            self._trial.pause(_STOPPED)
        except StoreError:
            self._trial.pause_unrecorded(_STOPPED)

    def _pause_if_due(self) -> None:
        fault = self._node_fault()
        if fault and self._trial.state.playing:
            self._trial.pause(fault)
        if self.pause_requested and not self._trial.state.job:
            self.pause_requested = False
            self._trial.pause(_BREAK)

    def _node_fault(self) -> Paused | None:
        if lost := self.heartbeats.why_lost():
            return Paused(Cause.NODE, lost)
        return self._arm.fault() if self._arm else None

    # Outputs

    def _command_arm(self) -> None:
        if self._arm is None:
            return
        state = self._trial.state
        with self._guard.unless_stopped() as allowed:
            self._arm.set_job(state.jobs, state.job if allowed else None)
        jobs = possible_jobs(state)
        self._arm.plan_ahead(messages.PlanAhead(jobs, self._needs_plane, self._person_zone))

    def _publish_changes(self) -> None:
        state, published = self._trial.state, self._published_state
        self.hesitation = self._why_arm_waits() if state.job else ""
        if state is not published or self.hesitation != self._published_hesitation:
            if state.pause and (published is None or state.pause != published.pause):
                self.get_logger().warning(f"Paused: {state.pause.detail}")
            self._published_state, self._published_hesitation = state, self.hesitation
            public = public_state(state, self._wording)
            self._publish_state(replace(public, colours=self._colours, hesitation=self.hesitation))
            if self._rig and public.plane != self._marked_plane:
                self._marked_plane = public.plane
                stamp = (self.sight and self.sight.stamp) or time.time()
                self._goals.publish(goal_markers(self._rig, public.plane, stamp))
        if self._publish_page:
            page = self.session.page()
            if page != self._published_page:
                self._published_page = page
                self._publish_page(page)

    def _why_arm_waits(self) -> str:
        if "arm" in self.heartbeats.late_nodes():  # A stalled arm node cannot say so itself.
            return "The arm node is held up."
        waiting_for = self._arm.status.waiting_for if self._arm and self._arm.acknowledged else None
        return waiting_for.detail if waiting_for else ""


def _trigger_callback(
    action: Callable[[], str],
) -> Callable[[Trigger.Request, Trigger.Response], Trigger.Response]:
    """A service callback that answers with the message of `action`, or with its error."""

    def callback(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, action()
        except OpaqueError as error:
            response.success, response.message = False, str(error)
        return response

    return callback


def main() -> int:
    return run_node(TrialNode)


if __name__ == "__main__":
    sys.exit(main())
