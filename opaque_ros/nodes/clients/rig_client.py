"""A client of a running rig, for programs that take the operator's part."""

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
from opaque_ros.web.screen import ButtonPress

_RESEND = 0.25
_TRIAL_SILENCE = 5.0


class RigClient:
    """Keeps the rig's latest state while it waits.

    `check` runs during every wait, and may raise to end it.
    """

    def __init__(
        self,
        namespace: str = "",
        domain: int | None = None,
        check: Callable[[], None] = lambda: None,
    ):
        self.trial = PublicState(0, Phase.IDLE)
        self.score = messages.Score(0, (), 0.0)
        self.truth: messages.Truth | None = None
        self.address = ""
        self.presses: deque[ButtonPress] = deque(maxlen=10)
        self.check = check
        self._replies: dict[str, messages.Reply | None] = {}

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
        self._to_trial = node.publisher(messages.TRIAL_REQUEST)
        self._to_simulator = node.publisher(messages.SIMULATOR_REQUEST)
        self._services = {
            name: node.create_client(Trigger, name) for name in ("stop", "resume", "open_gripper")
        }
        node.subscribe(messages.TRIAL_STATE, lambda state: setattr(self, "trial", state))
        node.subscribe(messages.SCORE, lambda score: setattr(self, "score", score))
        node.subscribe(messages.TRUTH, lambda truth: setattr(self, "truth", truth))
        node.subscribe(messages.ADDRESS, lambda address: setattr(self, "address", address.url))
        node.subscribe(messages.PRESS, self.presses.append)
        node.subscribe(messages.REPLY, self._hear)
        self._peers = HeartbeatMonitor(node, [], _TRIAL_SILENCE, optional=["trial"])

    @property
    def pause(self) -> Paused | None:
        """The trial's pause. A trial node that has fallen silent cannot tell of its own."""
        if silent := self._peers.silent():
            return Paused(Cause.NODE, silent)
        return self.trial.pause

    def within(self, seconds: float, done: Callable[[], object]) -> bool:
        """Listen until `done()` or for `seconds`, and say whether it is done."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() >= deadline:
                return False
            self.check()
            self._executor.spin_once(timeout_sec=0.05)
        return True

    def wait(self, what: str, done: Callable[[], object], seconds: float = 60.0) -> None:
        """Like `within`, but raises `OpaqueError`, naming `what` did not happen."""
        if not self.within(seconds, done):
            raise OpaqueError(f"waited {seconds:g} s for {what}")

    def request(self, kind: Callable[..., Any], *fields: Any, seconds: float = 90.0) -> None:
        """Send a request to the trial or the simulator until it is answered; its id is filled in
        here.

        Raises:
            InputError: when it is refused.
            OpaqueError: when it is not carried out in time.
        """
        request = kind(uuid.uuid4().hex, *fields)
        for_trial = isinstance(request, messages.TrialRequest)
        role, send = ("trial", self._to_trial) if for_trial else ("simulator", self._to_simulator)
        deadline, self._replies = time.monotonic() + seconds, {request.id: None}

        def settled() -> bool:
            reply = self._replies[request.id]
            return reply is not None and not reply.retry

        while time.monotonic() < deadline and not settled():
            send(request)
            self.within(_RESEND, settled)
        reply = self._replies[request.id]
        if reply is None or reply.retry:
            raise OpaqueError(
                reply.error if reply else f"The {role} node has not answered in {seconds:g} s."
            )
        if reply.error:
            raise InputError(reply.error)

    def trigger(self, service: str, seconds: float = 5.0) -> tuple[bool, str]:
        """Call `stop`, `resume` or `open_gripper`, and return its success and its message."""
        service = self._services[service]
        self.wait(
            f"the service {service.service_name}; is the rig running?",
            service.service_is_ready,
            seconds,
        )
        future = service.call_async(Trigger.Request())
        self.wait(f"an answer from {service.service_name}", future.done, seconds)
        return future.result().success, future.result().message

    def close(self) -> None:
        self._executor.shutdown(timeout_sec=1.0)
        self.node.destroy_node()
        self._context.try_shutdown()

    def _hear(self, reply: messages.Reply) -> None:
        if reply.id in self._replies:
            self._replies[reply.id] = reply


DISCOVERY_TIMEOUT = 8.0
"""Seconds in which DDS finds a driver that is running."""
