"""The state that the display's page draws, and the input that it sends back."""

import enum
from dataclasses import dataclass, field

from opaque_ros.games import TowerGame
from opaque_ros.games.builtin.tower import Block, TowerReward
from opaque_ros.io.records import stored_as
from opaque_ros.solver import PolicyTable
from opaque_ros.study.pages.page import Page
from opaque_ros.trial.ending import Ending, TallyRow
from opaque_ros.trial.events import Paused
from opaque_ros.trial.explanation import Aim
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.public import PlaneState, PublicState, abilities
from opaque_ros.trial.remedies import Remedy

IDLE_SECONDS = 90.0
"""Seconds without input after which the opening screen returns."""


class Stage(enum.Enum):
    OPENING = "opening"
    """The rules. A game is set up meanwhile, so that a first move starts it."""
    PLAYING = "playing"
    ENDING = "ending"
    CLOSED = "closed"


@dataclass(frozen=True)
class PublicRules:
    """All that a visitor may know beforehand.

    Attributes:
        types: the blocks or moves of each.
        plane: the start of a game in a plane, which has no `blocks` or `rewards`.
    """

    steps: int
    blocks: tuple[Block, ...]
    rewards: TowerReward | None
    types: dict[str, tuple[str, ...]]
    plane: PlaneState | None = None

    @classmethod
    def of(cls, table: PolicyTable) -> "PublicRules":
        game = table.game
        if isinstance(game, TowerGame):
            return cls(game.steps, game.blocks, game.rewards, abilities(game))
        assert game.plane is not None
        start = PlaneState.of(game.plane, GameInPlay.begin(table, game.types[0]))
        return cls(game.steps, (), None, abilities(game), start)


@dataclass(frozen=True)
class VisitorState:
    """One visitor's stay.

    Attributes:
        game_number: the trial's number for the game in play, or 0 while one is being set up.
        endings: this visitor's finished games.
        offer: the aim of the robot that they may play next.
        last: the demo ends once this ending is dismissed.
        picked: the block that the simulated person is fetching.
        notice: why the last press had no effect.
        pause: why the game is paused or cannot start; `remedy` says what to do.
        leaving: nobody seems to be there, and the opening screen is about to return.
    """

    rules: PublicRules
    stage: Stage = Stage.OPENING
    game_number: int = field(default=0, metadata=stored_as("tower"))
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
    """What the page lets its viewer do, besides steering. Only `NONE` belongs beside a real arm."""

    NONE = "none"
    PICK = "pick"
    """Pick the blocks that the simulated person stacks, and guess."""
    GUESS = "guess"
    TAP = "tap"
    """Enter every block, there being no camera, and guess."""


class Button(enum.Enum):
    BLOCK = "block"
    GUESS = "guess"
    AGAIN = "again"
    STOP = "stop"
    RESUME = "resume"
    START = "start"
    UNDO = "undo"
    RIVAL = "rival"
    """A second game, against the other algorithm."""
    STAY = "stay"
    """Somebody is still reading."""


@dataclass(frozen=True)
class ButtonPress:
    """A visitor's press of a button.

    `game_number` and `height`, the count of moves so far, are as the page showed them, so that a
    press on a stale page can be ignored.
    """

    button: Button = field(metadata=stored_as("wish"))
    name: str = ""
    game_number: int = field(default=0, metadata=stored_as("tower"))
    height: int = 0


@dataclass(frozen=True)
class PersonMove:
    """The person's move in a plane. It counts only in the game and the round that it names."""

    game_number: int = field(metadata=stored_as("tower"))
    round: int
    move: str


@dataclass(frozen=True)
class Screen:
    """All that the display's page draws.

    Attributes:
        gains: the points of each round scored.
        fault: a failure that the display itself has noticed. It is shown over the trial's state.
        arm_view: a simulator offers pictures of the whole arm.
    """

    trial: PublicState | None = None
    gains: tuple[float, ...] = ()
    fault: str = ""
    camera_note: str = ""
    controls: Controls = Controls.NONE
    page: Page | None = None
    visit: VisitorState | None = None
    arm_view: bool = False


@dataclass(frozen=True)
class Submission:
    """What a participant sends from one page: a form's answers, or a game's move.

    Attributes:
        ticket: identifies the page, so that a repeated or stale submission is not counted.
        seconds: the response time, and then the time of each answer's last change. All count from
            when the page was shown.
    """

    ticket: str
    answers: dict[str, str] = field(default_factory=dict)
    move: str = ""
    seconds: tuple[float, ...] = ()
