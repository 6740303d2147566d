"""What the operator's console needs of the trial node."""

import abc
import threading
from contextlib import AbstractContextManager

from opaque_ros.nodes.shell.health import Peers
from opaque_ros.nodes.shell.messages import TRUTH
from opaque_ros.nodes.shell.node import RigNode
from opaque_ros.perception.sight import Sight
from opaque_ros.study.conduct.session import Session
from opaque_ros.study.storage.store import EventLog


class Operated(RigNode, abc.ABC):
    """A node that the console can operate.

    `session` may be read only under `lock`, and changed within `changing`.
    """

    session: Session
    log: EventLog
    lock: "threading.RLock"
    peers: Peers
    sight: Sight | None
    has_arm: bool
    pausing: bool
    rehearsal: bool
    hesitation: str = ""
    """Why the arm is standing in the middle of a job, for as long as it does."""

    @property
    def simulated(self) -> bool:
        """Whether a simulator is running."""
        return bool(self.count_publishers(self.resolve_topic_name(TRUTH.name)))

    @abc.abstractmethod
    def changing(self) -> AbstractContextManager[None]: ...

    @abc.abstractmethod
    def stop(self) -> str: ...

    @abc.abstractmethod
    def pause(self) -> None: ...

    @abc.abstractmethod
    def resume(self) -> str: ...
