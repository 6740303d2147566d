"""What the display's page is told, and what it can say back."""

import enum
from dataclasses import dataclass, field

from opaque_ros.study.pages.page import Page
from opaque_ros.trial.public import PublicState
from opaque_ros.web._visit import Visit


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
