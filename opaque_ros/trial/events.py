"""Everything that can happen in a trial. The trial's state is a function of these and nothing else.

Class and field names are part of the event log's stored format. Rounds count from 0.
"""

import enum
from dataclasses import dataclass


class Cause(enum.Enum):
    """Why a trial paused."""

    STOPPED = "stopped"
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


@dataclass(frozen=True)
class TowerStarted:
    """`table` is the policy table's whole text, so that the log needs no other file.

    `by_hand`: a person places the robot's blocks. `tapped`: blocks are entered, with no camera.
    `ask_guess`: the person guesses the type at the end, and is then told.
    """

    table: str
    robot_type: str
    by_hand: bool = False
    tapped: bool = False
    ask_guess: bool = False


@dataclass(frozen=True)
class RobotChose:
    round: int
    block: str


@dataclass(frozen=True)
class PersonPlaced:
    round: int
    block: str


@dataclass(frozen=True)
class ArmSent:
    round: int
    park: bool


@dataclass(frozen=True)
class ArmFinished:
    round: int


@dataclass(frozen=True)
class RobotPlaced:
    """The robot's block was seen on the tower. Only this scores a round."""

    round: int


@dataclass(frozen=True)
class Paused:
    cause: Cause
    detail: str


@dataclass(frozen=True)
class Resumed:
    pass


@dataclass(frozen=True)
class Guessed:
    robot_type: str


@dataclass(frozen=True)
class TowerAbandoned:
    pass


Event = (
    TowerStarted
    | RobotChose
    | PersonPlaced
    | ArmSent
    | ArmFinished
    | RobotPlaced
    | Paused
    | Resumed
    | Guessed
    | TowerAbandoned
)
