"""The keys that make up an experimental design: `policies`, `factors` and `forms`."""

import enum
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.solver import Timing
from opaque_ros.study.protocol.questions import Question

POLICY = "policy"
ROBOT_TYPE = "robot_type"
TASK = "task"
LENGTH = "length"
EXPOSURE = "exposure"
"""How participants are briefed on a policy, in a study that has briefings in place of games."""
GAME_FACTORS = (POLICY, ROBOT_TYPE, TASK, LENGTH)
"""The factors that change the game. A factor of any other name changes only text."""


class Verdict(enum.Enum):
    """What a protocol may require of a policy. The first three are also what one is found to be."""

    FULLY_OPAQUE = "fully_opaque"
    RATIONALLY_OPAQUE = "rationally_opaque"
    NOT_OPAQUE = "not_opaque"
    ANY = "any"
    AS_NAMED = "as_named"
    """A policy called opaque reveals nothing, and one called transparent is not opaque."""


class PolicyKind(enum.Enum):
    OPAQUE = "opaque"
    """The optimal policy of Eq. 4, which plays for the reward alone."""
    TRANSPARENT = "transparent"
    HIDDEN_FOR = "hidden_for"
    SHOWN_BY = "shown_by"
    TABLE = "table"
    SCRIPT = "script"
    RANDOM = "random"


_KEYS_BY_KIND = {
    PolicyKind.OPAQUE: (),
    PolicyKind.TRANSPARENT: ("weight",),
    PolicyKind.HIDDEN_FOR: ("moves",),
    PolicyKind.SHOWN_BY: ("moves",),
    PolicyKind.TABLE: ("tables",),
    PolicyKind.SCRIPT: ("script", "scripts"),
    PolicyKind.RANDOM: (),
}


@dataclass(frozen=True)
class Policy:
    """How the robot chooses its moves.

    Attributes:
        weight: The weight of the transparent baseline's bonus, in place of the game's.
        tables: Policy table files, one for each game and length.
        script: The moves of each type that `scripts` does not name. A shorter game takes the first.
        scripts: Moves by robot type.
        require: The verdict without which the study does not start.
        moves: For how many moves the type stays hidden, or by which move it is shown.
    """

    kind: PolicyKind
    weight: float | None = None
    tables: tuple[str, ...] = ()
    script: tuple[str, ...] = ()
    scripts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    require: Verdict = Verdict.AS_NAMED
    moves: int | None = None

    def __post_init__(self) -> None:
        allowed = (*_KEYS_BY_KIND[self.kind], "require")
        for key, value in vars(self).items():
            is_given = value not in (None, (), {})
            if is_given and key not in ("kind", *allowed):
                raise InputError(
                    f"a {self.kind.value} policy has no {key}; it takes {', '.join(allowed)}"
                )
        if "moves" in allowed and (self.moves is None or self.moves < 0):
            raise InputError(f"a {self.kind.value} policy needs `moves`, a whole number from 0")
        if self.kind is PolicyKind.TABLE and not self.tables:
            raise InputError(
                "a table policy needs `tables`, a list of files from `opaque solve --output`"
            )
        if self.kind is PolicyKind.SCRIPT and not (self.script or self.scripts):
            raise InputError(
                "a script policy needs `script`, a list of moves, or `scripts`, one for each type"
            )

    @property
    def follows_table(self) -> bool:
        """Whether its table gives its moves. Otherwise that gives only the rules and the belief."""
        return self.kind not in (PolicyKind.SCRIPT, PolicyKind.RANDOM)

    @property
    def timing(self) -> Timing | None:
        """When it must hide or show its type, if it is of one of those two kinds."""
        return None if self.moves is None else Timing(**{self.kind.value: self.moves})

    def script_for(self, robot_type: str) -> tuple[str, ...]:
        """The moves of one type. Empty unless this is a script policy."""
        return self.scripts.get(robot_type, self.script)


class Order(enum.Enum):
    """How a participant goes through the levels of a within-participants factor."""

    MIXED = "mixed"
    """The level may change from game to game."""
    BLOCKED = "blocked"
    """All games of one level, then all of the next."""
    PAIRED = "paired"
    """Two levels back to back with all else equal, for every pair of levels in both orders."""
    BY_GROUP = "by_group"
    """Blocked, with a separate group of participants for each possible order."""


@dataclass(frozen=True)
class Factor:
    """An independent variable.

    Attributes:
        between: Whether it varies between participants, and not within each.
        texts: For each level, the text that replaces the factor's {name} on any page.
    """

    levels: tuple[str, ...] = ()
    between: bool = False
    order: Order = Order.MIXED
    texts: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.between and self.order is not Order.MIXED:
            raise InputError(
                "a between factor has no order, since each participant meets one of its levels"
            )


class When(enum.Enum):
    """The points in a study at which a form can be shown."""

    START = "start"
    BEFORE_BLOCK = "before_block"
    BEFORE_GAME = "before_game"
    BETWEEN_MOVES = "between_moves"
    AFTER_GAME = "after_game"
    AFTER_PAIR = "after_pair"
    AFTER_BLOCK = "after_block"
    END = "end"


class Purpose(enum.Enum):
    """What a form is for, unless it is one of a protocol's `forms`. Those go by their `When`."""

    CONSENT = "consent"
    INSTRUCTIONS = "instructions"
    COMPREHENSION = "comprehension"
    DEMOGRAPHICS = "demographics"
    PRACTISED = "practised"
    GUESS = "guess"
    PREFERENCE = "preference"
    QUERY = "query"
    EXPOSURE = "exposure"
    TEST = "test"
    CLOSING = "closing"


@dataclass(frozen=True)
class FormSpec:
    """An entry of `forms`: a page of text or questions, and when it is shown.

    Attributes:
        scales: The names of the scales whose items follow the `questions`.
        after_moves: With `between_moves`, the moves that it follows, from 1. Empty means all.
        only: For some factors, the only levels at which it is shown.
    """

    when: When
    title: str = ""
    text: str = ""
    questions: tuple[Question, ...] = ()
    scales: tuple[str, ...] = ()
    after_moves: tuple[int, ...] = ()
    only: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self.text or self.questions or self.scales):
            raise InputError("a form needs text, questions or scales")
        if self.after_moves and self.when is not When.BETWEEN_MOVES:
            raise InputError("after_moves belongs with `when: between_moves`")
