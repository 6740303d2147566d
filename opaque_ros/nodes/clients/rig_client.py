"""A connection to a running rig, for programs that take the operator's part."""

import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.node import JsonNode
from opaque_ros.nodes.common.watchdog import HeartbeatMonitor
from opaque_ros.trial.events import Cause, Paused
from opaque_ros.trial.public import PublicState
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import ButtonPress, PersonMove

_SPIN_TIMEOUT = 0.05  # s
_RESEND_PERIOD = 0.25  # s
_TRIAL_TIMEOUT = 5.0  # s
_SERVICES = ("stop", "resume", "open_gripper")


class RigClient:
    """A ROS node in a context of its own. It has no thread: it receives only while it waits.

    Attributes:
        trial, score, truth, display_url: the latest that the rig has published.
        presses: the display's button presses that have not been taken yet.
        check: called during every wait. It may raise to end the wait.
        discovery_timeout: the seconds within which DDS finds a driver that is running.
    """

    discovery_timeout = 8.0

    def __init__(
        self,
        namespace: str = "",
        domain: int | None = None,
        check: Callable[[], None] = lambda: None,
    ):
        self.trial = PublicState(0, Phase.IDLE)
        self.score = messages.Score(0, (), 0.0)
        self.truth: messages.Truth | None = None
        self.display_url = ""
        self.presses: deque[ButtonPress] = deque(maxlen=10)
        self.check = check
        self._awaited_id = ""
        self._reply: messages.Reply | None = None

        self._context = Context()
        self._context.init(args=None, domain_id=domain, initialize_logging=False)
        self.node = node = JsonNode(
            f"remote_{uuid.uuid4().hex[:6]}",
            namespace=namespace or None,
            context=self._context,
            enable_rosout=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._send_to_trial = node.publisher(messages.TRIAL_REQUEST)
        self._send_to_simulator = node.publisher(messages.SIMULATOR_REQUEST)
        self._send_move = node.publisher(messages.MOVE)
        self._services = {name: node.create_client(Trigger, name) for name in _SERVICES}
        node.subscribe(messages.TRIAL_STATE, lambda state: setattr(self, "trial", state))
        node.subscribe(messages.SCORE, lambda score: setattr(self, "score", score))
        node.subscribe(messages.TRUTH, lambda truth: setattr(self, "truth", truth))
        node.subscribe(messages.ADDRESS, lambda address: setattr(self, "display_url", address.url))
        node.subscribe(messages.PRESS, self.presses.append)
        node.subscribe(messages.REPLY, self._on_reply)
        self._heartbeats = HeartbeatMonitor(node, [], _TRIAL_TIMEOUT, optional=["trial"])

    @property
    def pause(self) -> Paused | None:
        """The trial's pause, counting a lost trial node as one."""
        if lost := self._heartbeats.why_lost():
            return Paused(Cause.NODE, lost)
        return self.trial.pause

    def spin_until(self, done: Callable[[], object], timeout: float) -> bool:
        """Receive until `done()` is true or `timeout` seconds pass, and return whether it is."""
        deadline = time.monotonic() + timeout
        while not done():
            if time.monotonic() >= deadline:
                return False
            self.check()
            self._executor.spin_once(timeout_sec=_SPIN_TIMEOUT)
        return True

    def spin_for(self, seconds: float, poll: Callable[[], object] = lambda: None) -> None:
        """Receive for `seconds`, calling `poll` between callbacks."""

        def never_done() -> bool:
            poll()
            return False

        self.spin_until(never_done, seconds)

    def wait(self, what: str, done: Callable[[], object], timeout: float = 60.0) -> None:
        """Like `spin_until`, but a timeout raises `OpaqueError`, naming `what` was waited for."""
        if not self.spin_until(done, timeout):
            raise OpaqueError(f"waited {timeout:g} s for {what}")

    def request(
        self, request_type: Callable[..., Any], *fields: Any, timeout: float = 90.0
    ) -> None:
        """Send a request to the trial or the simulator, again and again until it is answered.

        Args:
            fields: the request's fields after its id.

        Raises:
            InputError: if it is refused.
            OpaqueError: if it is not carried out in time.
        """
        request = request_type(uuid.uuid4().hex, *fields)
        for_trial = isinstance(request, messages.TrialRequest)
        send = self._send_to_trial if for_trial else self._send_to_simulator
        self._awaited_id, self._reply = request.id, None
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline and not self._has_final_reply():
            send(request)
            self.spin_until(self._has_final_reply, _RESEND_PERIOD)
        self._raise_unless_carried_out("trial" if for_trial else "simulator", timeout)

    def steer(self, move: str) -> None:
        """Send the person's move for the current round of a game in a plane, as the page does."""
        self._send_move(PersonMove(self.trial.game_number, len(self.trial.rounds), move))

    def trigger(self, name: str, timeout: float = 5.0) -> tuple[bool, str]:
        """Call `stop`, `resume` or `open_gripper`, and return its success and its message."""
        service = self._services[name]
        what = f"the service {service.service_name}; is the rig running?"
        self.wait(what, service.service_is_ready, timeout)
        future = service.call_async(Trigger.Request())
        self.wait(f"an answer from {service.service_name}", future.done, timeout)
        response = future.result()
        return response.success, response.message

    def close(self) -> None:
        self._executor.shutdown(timeout_sec=1.0)
        self.node.destroy_node()
        self._context.try_shutdown()

    def _on_reply(self, reply: messages.Reply) -> None:
        if reply.id == self._awaited_id:
            self._reply = reply

    def _has_final_reply(self) -> bool:
        return self._reply is not None and not self._reply.retry

    def _raise_unless_carried_out(self, role: str, timeout: float) -> None:
        if self._reply is None:
            raise OpaqueError(f"The {role} node has not answered in {timeout:g} s.")
        if self._reply.retry:
            raise OpaqueError(self._reply.error)
        if self._reply.error:
            raise InputError(self._reply.error)
