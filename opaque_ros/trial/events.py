"""Everything that can happen in a trial. The trial's state is a function of these events alone.

Tags, keys and enum values are the event log's stored format. Rounds count from 0. In a tower, a
move is the name of a block.
"""

import enum
from dataclasses import dataclass, field

from opaque_ros.io.records import stored_as, tag


class Cause(enum.Enum):
    """Why a trial paused. docs/reference/faults.md describes each cause."""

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
class GameStarted:
    """A new game begins, with these settings.

    Attributes:
        table: the policy table's whole text, so that the log needs no other file.
        robot_type: the type that the robot plays.
        by_hand: there is no arm, and a person places the robot's blocks.
        tapped: there is no camera either, and blocks are entered on the screen.
        ask_guess: at the end, the person guesses the robot's type and is then told it.
        home_first: send the arm home first, since a voided game may have left it over the table.
        script: the robot's moves, in place of the table's.
        flagged: each step and belief at which a supervisor decides the robot's move.
        practice: the game is left out of the analysis.
        probes: after each of these numbers of rounds, wait for the person to answer a question.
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
    """The tower's position is empty, so the first round can begin."""


@tag("RobotChose")
@dataclass(frozen=True)
class RobotChose:
    """The robot's move is fixed, before the person's is read.

    With `takeover`, a supervisor chose it over the policy's.
    """

    round: int
    move: str = field(metadata=stored_as("block"))
    takeover: bool = False


@tag("PersonPlaced")
@dataclass(frozen=True)
class PersonMoved:
    """The person has stacked a block, or steered. With a `reason`, the operator entered it."""

    round: int
    move: str = field(metadata=stored_as("block"))
    reason: str = ""


@tag("Corrected")
@dataclass(frozen=True)
class Corrected:
    """The operator corrected the person's block of the current or an earlier round."""

    round: int
    move: str = field(metadata=stored_as("block"))
    reason: str


@tag("TakenBack")
@dataclass(frozen=True)
class TakenBack:
    """The person's last block was tapped in by mistake, and comes off with any block above it.

    The robot keeps every choice that it has made.
    """

    round: int


@tag("HandedOver")
@dataclass(frozen=True)
class HandedOver:
    """The operator will place this round's robot block, in place of the arm."""

    round: int


@tag("ArmSent")
@dataclass(frozen=True)
class ArmSent:
    """The arm was given the round's job or, with `park`, only to go home."""

    round: int
    park: bool


@tag("ArmFinished")
@dataclass(frozen=True)
class ArmFinished:
    """The arm has done its job."""

    round: int


@tag("ArmHesitated")
@dataclass(frozen=True)
class ArmHesitated:
    """The arm waited for `seconds` during a job, in the person's sight. `detail` is a sentence."""

    round: int
    cause: Cause
    detail: str
    seconds: float


@tag("RobotPlaced")
@dataclass(frozen=True)
class RobotMoved:
    """The robot's block was seen or entered with a `reason`, or the arm has reached its point.

    Only this scores a round.
    """

    round: int
    reason: str = ""


@tag("Probed")
@dataclass(frozen=True)
class Probed:
    """The person answered the questions between two rounds. The browser measured the `seconds`."""

    answers: dict[str, str]
    seconds: tuple[float, ...] = ()


@tag("Paused")
@dataclass(frozen=True)
class Paused:
    """Nothing moves until `Resumed`. `detail` is a sentence for the screen."""

    cause: Cause
    detail: str


@tag("Resumed")
@dataclass(frozen=True)
class Resumed:
    """The pause is over."""


@tag("Guessed")
@dataclass(frozen=True)
class Guessed:
    """The person guessed the robot's type."""

    robot_type: str


@tag("TowerAbandoned")
@dataclass(frozen=True)
class GameAbandoned:
    """The current game was given up."""


Event = (
    GameStarted
    | TableCleared
    | RobotChose
    | PersonMoved
    | Corrected
    | TakenBack
    | HandedOver
    | ArmSent
    | ArmFinished
    | ArmHesitated
    | RobotMoved
    | Probed
    | Paused
    | Resumed
    | Guessed
    | GameAbandoned
)
