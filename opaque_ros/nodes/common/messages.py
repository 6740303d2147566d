"""Every structured topic: its relative name, and the dataclass that travels on it as JSON in a
`String`.
"""

import enum
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from opaque_ros.arm.job import Job
from opaque_ros.io.records import tag
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.geometry import Pose
from opaque_ros.study.pages.page import Page
from opaque_ros.trial.events import Paused
from opaque_ros.trial.public import PublicState
from opaque_ros.web.screen import ButtonPress, Submission, VisitorState

T = TypeVar("T")


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A `latched` topic is transient-local: a late subscriber gets its last message.

    The rest are volatile.
    """

    name: str
    kind: Any
    latched: bool = False


@dataclass(frozen=True)
class Score:
    tower: int
    gains: tuple[float, ...]
    total: float


@dataclass(frozen=True)
class Address:
    url: str


@dataclass(frozen=True)
class ArmCommand:
    """Start job number `number`, or cancel it when `job` is None.

    Only the arm node's present `run` obeys, and only once for each `sender` and number, so
    repeating is harmless.
    """

    run: str
    sender: str
    number: int
    job: Job | None


@dataclass(frozen=True)
class Hesitation:
    reason: Paused
    seconds: float


@dataclass(frozen=True)
class ArmStatus:
    """The latest command that the arm accepted: being worked on, done, or ended by `failure`.

    `waiting_for` is why the arm hesitates now. `hesitations` are all those of this job that have
    ended, so a listener that misses a status misses none of them.
    """

    run: str
    sender: str = ""
    number: int = 0
    working: bool = False
    failure: Paused | None = None
    waiting_for: Paused | None = None
    hesitations: tuple[Hesitation, ...] = ()


@dataclass(frozen=True)
class Prospects:
    """The jobs of which one will be due when the person has stacked.

    The arm plans them meanwhile.
    """

    jobs: tuple[Job, ...]


@dataclass(frozen=True)
class Reply:
    """Answers the request `id`.

    `retry` means that it was not carried out, and may be once nodes are ready.
    """

    id: str
    error: str = ""
    retry: bool = False


@tag("StartTower")
@dataclass(frozen=True)
class StartTower:
    """`table` is a path on the trial node's machine."""

    id: str
    table: str
    robot_type: str
    ask_guess: bool = False


@tag("AbandonTower")
@dataclass(frozen=True)
class AbandonTower:
    id: str


@tag("TapBlock")
@dataclass(frozen=True)
class TapBlock:
    id: str
    block: str


@tag("TakeBack")
@dataclass(frozen=True)
class TakeBack:
    id: str


@tag("Resume")
@dataclass(frozen=True)
class Resume:
    """A demo's resume, which is refused beside a real arm. Only `after_stop` does it end a Stop."""

    id: str
    after_stop: bool = False


@tag("GuessType")
@dataclass(frozen=True)
class GuessType:
    id: str
    robot_type: str


@tag("ClearTable")
@dataclass(frozen=True)
class ClearTable:
    """Put every block back in its supply. `seed` sets the simulated person's errors."""

    id: str
    seed: int = 0


@tag("PersonStacks")
@dataclass(frozen=True)
class PersonStacks:
    id: str
    blocks: tuple[str, ...]


@tag("SavePortrait")
@dataclass(frozen=True)
class SavePortrait:
    id: str
    path: str


class SimulatedFault(enum.Enum):
    REACH_IN = "reach_in"
    KNOCK_OVER = "knock_over"
    EMPTY_SUPPLY = "empty_supply"
    CAMERA_OFF = "camera_off"
    CAMERA_ON = "camera_on"
    CONTROLLER_OFF = "controller_off"
    CONTROLLER_ON = "controller_on"
    CAMERA_LATE = "camera_late"
    GRIPPER_OFF = "gripper_off"
    GRIPPER_ON = "gripper_on"
    JOINTS_OFF = "joints_off"
    JOINTS_FROZEN = "joints_frozen"
    JOINTS_ON = "joints_on"
    CLOCK_OFF = "clock_off"
    CLOCK_ON = "clock_on"


@tag("CauseMishap")
@dataclass(frozen=True)
class CauseMishap:
    """For rehearsing faults."""

    id: str
    mishap: SimulatedFault


@tag("ScaleSpeed")
@dataclass(frozen=True)
class ScaleSpeed:
    """Set the arm controller's speed scaling, as a pendant's slider does."""

    id: str
    share: float


@dataclass(frozen=True)
class Truth:
    """The simulator's ground truth, which no node of the trial reads.

    `offsets` are metres off the tower's position.
    """

    time: float
    standing: tuple[str, ...]
    offsets: tuple[float, ...]
    hand: Pose
    person_busy: bool


TrialRequest = StartTower | AbandonTower | TapBlock | TakeBack | Resume | GuessType
SimulatorRequest = ClearTable | PersonStacks | SavePortrait | CauseMishap | ScaleSpeed

SIGHT: Topic[Sight] = Topic("tower/sight", Sight)
TRIAL_STATE: Topic[PublicState] = Topic("trial/state", PublicState, latched=True)
TRIAL_REQUEST: Topic[TrialRequest] = Topic("trial/request", TrialRequest)
SCORE: Topic[Score] = Topic("score", Score, latched=True)
ARM_COMMAND: Topic[ArmCommand] = Topic("arm/command", ArmCommand)
ARM_STATUS: Topic[ArmStatus] = Topic("arm/status", ArmStatus, latched=True)
PLAN_AHEAD: Topic[Prospects] = Topic("arm/prospects", Prospects, latched=True)
ADDRESS: Topic[Address] = Topic("display/address", Address, latched=True)
CONSOLE_ADDRESS: Topic[Address] = Topic("console/address", Address, latched=True)
PAGE: Topic[Page] = Topic("study/page", Page, latched=True)
SHEET: Topic[Submission] = Topic("study/sheet", Submission)
PRESS: Topic[ButtonPress] = Topic("display/press", ButtonPress)
VISIT: Topic[VisitorState] = Topic("display/visit", VisitorState, latched=True)
SIMULATOR_REQUEST: Topic[SimulatorRequest] = Topic("simulator/request", SimulatorRequest)
TRUTH: Topic[Truth] = Topic("simulator/truth", Truth, latched=True)
REPLY: Topic[Reply] = Topic("reply", Reply)

IMAGE = "camera/image_raw"
PREVIEW = "tower/preview/compressed"
ARM_VIEW = "simulator/view/compressed"
