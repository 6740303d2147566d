"""Everything that can happen in a trial. The trial's state is a function of these and nothing else.

Tags and field names are part of the event log's stored format. Rounds count from 0.
"""

import enum
from dataclasses import dataclass

from opaque_ros.io.records import tag


class Cause(enum.Enum):
    """Why a trial paused."""

    STOPPED = "stopped"
    BREAK = "break"
    HAND = "hand"
    GRASP = "grasp"
    PLAN = "plan"
    CONTROLLER = "controller"
    FALLEN = "fallen"
    LEANING = "leaning"
    TWO_BLOCKS = "two_blocks"
    WRONG_TOWER = "wrong_tower"
    UNREADABLE = "unreadable"
    CAMERA = "camera"
    NODE = "node"
    STORE = "store"
    RESTARTED = "restarted"


@tag("TowerStarted")
@dataclass(frozen=True)
class TowerStarted:
    """`table` is the policy table's whole text, so that the log needs no other file.

    `by_hand`: a person places the robot's blocks. `tapped`: blocks are entered, with no camera.
    `ask_guess`: the person guesses the type at the end, and is then told. `home_first`: the arm is
    sent home before the table is looked at, since a voided tower may have left it there. `script`:
    the robot's blocks, in place of the table's. `practice`: the tower is left out of the analysis.
    `flagged`: each step and belief at which a supervisor decides the robot's block. `probes`: after
    this many rounds, the tower waits for the person to answer a question.
    """

    table: str
    robot_type: str
    by_hand: bool = False
    tapped: bool = False
    ask_guess: bool = False
    home_first: bool = False
    script: tuple[str, ...] = ()
    flagged: tuple[tuple[int, tuple[float, ...]], ...] = ()
    practice: bool = False
    probes: tuple[int, ...] = ()


@tag("TableCleared")
@dataclass(frozen=True)
class TableCleared:
    pass


@tag("RobotChose")
@dataclass(frozen=True)
class RobotChose:
    """`takeover`: a supervisor chose this block over the policy's."""

    round: int
    block: str
    takeover: bool = False


@tag("PersonPlaced")
@dataclass(frozen=True)
class PersonPlaced:
    """With a `reason`, the operator entered the block and the camera did not read it."""

    round: int
    block: str
    reason: str = ""


@tag("Corrected")
@dataclass(frozen=True)
class Corrected:
    """The operator's word on the person's block of an earlier or the open round."""

    round: int
    block: str
    reason: str


@tag("TakenBack")
@dataclass(frozen=True)
class TakenBack:
    """The person's last block, tapped in by mistake, comes off with any robot's block above it.

    No choice is undone.
    """

    round: int


@tag("HandedOver")
@dataclass(frozen=True)
class HandedOver:
    """The operator, not the arm, will place this round's robot block."""

    round: int


@tag("ArmSent")
@dataclass(frozen=True)
class ArmSent:
    round: int
    park: bool


@tag("ArmFinished")
@dataclass(frozen=True)
class ArmFinished:
    round: int


@tag("ArmHesitated")
@dataclass(frozen=True)
class ArmHesitated:
    """The arm stood for `seconds` in the middle of a job, where the person could see it.

    `detail` is a sentence.
    """

    round: int
    cause: Cause
    detail: str
    seconds: float


@tag("RobotPlaced")
@dataclass(frozen=True)
class RobotPlaced:
    """The robot's block was seen on the tower, or entered with a `reason`.

    Only this scores a round.
    """

    round: int
    reason: str = ""


@tag("Probed")
@dataclass(frozen=True)
class Probed:
    """The person has answered what was asked between two rounds, and the tower goes on.

    `seconds` is the browser's.
    """

    answers: dict[str, str]
    seconds: tuple[float, ...] = ()


@tag("Paused")
@dataclass(frozen=True)
class Paused:
    cause: Cause
    detail: str


@tag("Resumed")
@dataclass(frozen=True)
class Resumed:
    pass


@tag("Guessed")
@dataclass(frozen=True)
class Guessed:
    robot_type: str


@tag("TowerAbandoned")
@dataclass(frozen=True)
class TowerAbandoned:
    pass


Event = (
    TowerStarted
    | TableCleared
    | RobotChose
    | PersonPlaced
    | Corrected
    | TakenBack
    | HandedOver
    | ArmSent
    | ArmFinished
    | ArmHesitated
    | RobotPlaced
    | Probed
    | Paused
    | Resumed
    | Guessed
    | TowerAbandoned
)
