"""What the visitors' page is told beyond the tower in play: the rules, the ending and the day's
tally.
"""

import enum
from dataclasses import dataclass, field

from opaque_ros.games import Block, TowerGame, TowerReward
from opaque_ros.study.pages.page import Page
from opaque_ros.trial.aims import Aim
from opaque_ros.trial.ending import Ending, TallyRow
from opaque_ros.trial.events import Paused
from opaque_ros.trial.public import PublicState
from opaque_ros.trial.remedies import Remedy

IDLE = 90.0
"""Seconds without a sign of life after which the opening screen returns."""


class Stage(enum.Enum):
    OPENING = "opening"
    """A tower is set up behind this screen, so that a visitor who just stacks a block is
    playing.
    """
    PLAYING = "playing"
    ENDING = "ending"
    CLOSED = "closed"


@dataclass(frozen=True)
class Rules:
    """All that a visitor may know beforehand. `types` holds the blocks that each can lift."""

    steps: int
    blocks: tuple[Block, ...]
    rewards: TowerReward
    types: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, game: TowerGame) -> "Rules":
        return cls(
            game.steps,
            game.blocks,
            game.rewards,
            {name: game.blocks_of(name) for name in game.types},
        )


@dataclass(frozen=True)
class Visit:
    """One visitor's stay.

    Attributes:
        tower: the trial's number for the tower in play, or 0 while one is being set up.
        endings: this visitor's finished towers.
        offer: the aim of the robot that they may play next.
        last: the demo ends once this ending is dismissed.
        picked: the block that the simulated person is fetching.
        notice: why the last press came to nothing.
        pause: what holds the tower up, or keeps one from starting; `remedy` says what to do.
        leaving: nobody seems to be there, and the opening screen is about to return.
    """

    rules: Rules
    stage: Stage = Stage.OPENING
    tower: int = 0
    endings: tuple[Ending, ...] = ()
    offer: Aim | None = None
    last: bool = False
    tally: tuple[TallyRow, ...] = ()
    picked: str = ""
    notice: str = ""
    pause: Paused | None = None
    remedy: Remedy | None = None
    leaving: bool = False


class Controls(enum.Enum):
    """What the page lets its viewer do. Only `NONE` belongs beside a real arm."""

    NONE = "none"
    PICK = "pick"
    """Pick the blocks that the simulated person stacks, and guess."""
    GUESS = "guess"
    TAP = "tap"
    """Enter every block, there being no camera, and guess."""


class Wish(enum.Enum):
    BLOCK = "block"
    GUESS = "guess"
    AGAIN = "again"
    STOP = "stop"
    RESUME = "resume"
    START = "start"
    UNDO = "undo"
    RIVAL = "rival"
    """A second tower, against the other algorithm."""
    STAY = "stay"
    """Somebody is still reading."""


@dataclass(frozen=True)
class Press:
    """A button pressed while the page showed tower number `tower` with `height` blocks, so a stale
    one can be told.
    """

    wish: Wish
    name: str = ""
    tower: int = 0
    height: int = 0


@dataclass(frozen=True)
class Screen:
    """All that the page is told.

    `gains` has an entry for each round scored, and `fault` outranks the trial's word.

    `arm_view`: a simulator offers pictures of the whole arm.
    """

    trial: PublicState | None = None
    gains: tuple[float, ...] = ()
    fault: str = ""
    camera_note: str = ""
    controls: Controls = Controls.NONE
    page: Page | None = None
    visit: Visit | None = None
    arm_view: bool = False


@dataclass(frozen=True)
class Sheet:
    """What a participant sends from the page with this `ticket`: a form's answers, or a game's
    move.

    `seconds` run from the showing of the page to this reply, and then to the last change of each
    answer.
    """

    ticket: str
    answers: dict[str, str] = field(default_factory=dict)
    move: str = ""
    seconds: tuple[float, ...] = ()
