"""The rig's topics, and the dataclasses that travel on them as JSON in a `std_msgs/String`.

A field's name, or its `stored_as`, is a JSON key, and a request's tag is its `kind`. Both are part
of the ROS interface (docs/reference/ros-interface.md). This module imports nothing of ROS.
"""

import enum
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from opaque_ros.arm.job import Job
from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.io.records import stored_as, tag
from opaque_ros.perception.sight import Sight
from opaque_ros.rig.geometry import Pose, Vector
from opaque_ros.study.pages.page import Page
from opaque_ros.study.session.recording import RecordingRequest
from opaque_ros.trial.events import Paused
from opaque_ros.trial.public import PublicState
from opaque_ros.web.screen import ButtonPress, PersonMove, Submission, VisitorState

T = TypeVar("T")


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A JSON topic. If it is `latched` (transient-local), late subscribers get its last message."""

    name: str
    message_type: Any
    latched: bool = False


@dataclass(frozen=True)
class Score:
    """The points of one game: each round's, and their sum."""

    game_number: int = field(metadata=stored_as("tower"))
    gains: tuple[float, ...]
    total: float


@dataclass(frozen=True)
class Address:
    """Where a page is served."""

    url: str


@dataclass(frozen=True)
class ArmCommand:
    """Start job number `number`, or cancel it when `job` is None.

    `run` and `sender` are the run ids of the arm node and the trial node. A restarted arm node
    ignores the command, and a job starts only once for each sender and number, so it is safe to
    send a command again.
    """

    run: str
    sender: str
    number: int
    job: Job | None


@dataclass(frozen=True)
class Hesitation:
    """A short wait in the middle of a job, after which the arm may go on by itself."""

    reason: Paused
    seconds: float


@dataclass(frozen=True)
class ArmStatus:
    """The state of the last job that the arm accepted: working, done, or ended by `failure`.

    Attributes:
        waiting_for: why the arm is hesitating now.
        hesitations: all of this job's that have ended, so that a missed status loses none.
    """

    run: str
    sender: str = ""
    number: int = 0
    working: bool = False
    failure: Paused | None = None
    waiting_for: Paused | None = None
    hesitations: tuple[Hesitation, ...] = ()


@dataclass(frozen=True)
class PlanAhead:
    """The jobs that may come next. The arm plans them while the person stacks.

    With `plane`, a game in a plane is to be played, and the arm answers with a `PlaneCheck` of its
    reach and of the `person_zone`.
    """

    jobs: tuple[Job, ...]
    plane: bool = False
    person_zone: PersonZone | None = None


@dataclass(frozen=True)
class PlaneCheck:
    """Why the arm node of this `run` cannot use all of the rig's plane, or "" if it can."""

    run: str
    problem: str = ""


@dataclass(frozen=True)
class RecorderStatus:
    """The last `bag` that the recorder was asked for, and why it has ended early, if it has."""

    bag: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Reply:
    """The answer to request `id`. With `retry`, a node was not ready, so send it again."""

    id: str
    error: str = ""
    retry: bool = False


@tag("StartTower")
@dataclass(frozen=True)
class StartGame:
    """Start a game. `table` is the path of a policy table on the trial node's machine."""

    id: str
    table: str
    robot_type: str
    ask_guess: bool = False


@tag("AbandonTower")
@dataclass(frozen=True)
class AbandonGame:
    """Give up the game in play, if there is one."""

    id: str


@tag("TapBlock")
@dataclass(frozen=True)
class TapBlock:
    """Enter the next block by hand, where no camera sees it."""

    id: str
    block: str


@tag("TakeBack")
@dataclass(frozen=True)
class TakeBack:
    """Undo the last move that was tapped in."""

    id: str


@tag("Resume")
@dataclass(frozen=True)
class Resume:
    """End a demo's pause; a Stop only with `after_stop`. It is refused beside a real arm."""

    id: str
    after_stop: bool = False


@tag("GuessType")
@dataclass(frozen=True)
class GuessType:
    """Record a visitor's guess at the robot's type."""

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
    """Have the simulated person stack these blocks."""

    id: str
    blocks: tuple[str, ...]


@tag("SavePortrait")
@dataclass(frozen=True)
class SavePortrait:
    """Write a PNG picture of the whole bench to `path`."""

    id: str
    path: str


class SimulatedFault(enum.Enum):
    """A fault that the simulator can inject. Those that end in `_ON` undo one."""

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
    """Inject a fault, to rehearse what the rig does about it."""

    id: str
    mishap: SimulatedFault


@tag("ScaleSpeed")
@dataclass(frozen=True)
class ScaleSpeed:
    """Set the arm controller's speed scaling to `share`, as a teach pendant's slider does."""

    id: str
    share: float


@dataclass(frozen=True)
class Truth:
    """The simulator's ground truth, for tests and demos. No other node reads it.

    Attributes:
        standing: the tower's blocks, bottom up.
        offsets: each block's distance from the tower's position, in metres.
        tool: the position of the arm's tool frame.
    """

    time: float
    standing: tuple[str, ...]
    offsets: tuple[float, ...]
    hand: Pose
    person_busy: bool
    tool: Vector = (0.0, 0.0, 0.0)


TrialRequest = StartGame | AbandonGame | TapBlock | TakeBack | Resume | GuessType
SimulatorRequest = ClearTable | PersonStacks | SavePortrait | CauseMishap | ScaleSpeed

SIGHT: Topic[Sight] = Topic("tower/sight", Sight)
TRIAL_STATE: Topic[PublicState] = Topic("trial/state", PublicState, latched=True)
TRIAL_REQUEST: Topic[TrialRequest] = Topic("trial/request", TrialRequest)
MOVE: Topic[PersonMove] = Topic("trial/move", PersonMove)
SCORE: Topic[Score] = Topic("score", Score, latched=True)
ARM_COMMAND: Topic[ArmCommand] = Topic("arm/command", ArmCommand)
ARM_STATUS: Topic[ArmStatus] = Topic("arm/status", ArmStatus, latched=True)
PLAN_AHEAD: Topic[PlanAhead] = Topic("arm/prospects", PlanAhead, latched=True)
PLANE_CHECK: Topic[PlaneCheck] = Topic("arm/plane_check", PlaneCheck, latched=True)
ADDRESS: Topic[Address] = Topic("display/address", Address, latched=True)
CONSOLE_ADDRESS: Topic[Address] = Topic("console/address", Address, latched=True)
PAGE: Topic[Page] = Topic("study/page", Page, latched=True)
SHEET: Topic[Submission] = Topic("study/sheet", Submission)
PRESS: Topic[ButtonPress] = Topic("display/press", ButtonPress)
VISIT: Topic[VisitorState] = Topic("display/visit", VisitorState, latched=True)
SIMULATOR_REQUEST: Topic[SimulatorRequest] = Topic("simulator/request", SimulatorRequest)
TRUTH: Topic[Truth] = Topic("simulator/truth", Truth, latched=True)
RECORDING: Topic[RecordingRequest] = Topic("recorder/request", RecordingRequest, latched=True)
RECORDER_STATUS: Topic[RecorderStatus] = Topic("recorder/status", RecorderStatus, latched=True)
REPLY: Topic[Reply] = Topic("reply", Reply)

# Topics with standard message types.
DIAGNOSTICS = "diagnostics"
SCENE = "arm/scene"
GOALS = "trial/goals"
JOY = "joy"
IMAGE = "camera/image_raw"
PREVIEW = "tower/preview/compressed"
FRAMES = "tower/frames/compressed"
ARM_VIEW = "simulator/view/compressed"
