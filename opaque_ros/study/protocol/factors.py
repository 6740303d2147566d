"""The parts from which a protocol builds its design: policies, factors, and the forms that come
between games.
"""

import enum
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.study.protocol.questions import Question

POLICY, ROBOT_TYPE, TASK, LENGTH = GAME_FACTORS = ("policy", "robot_type", "task", "length")
"""The factors that change the game. One of any other name changes only text."""


class Verdict(enum.Enum):
    """What a protocol may require of a policy.

    The first three are also what a policy can turn out to be.
    """

    FULLY_OPAQUE = "fully_opaque"
    RATIONALLY_OPAQUE = "rationally_opaque"
    NOT_OPAQUE = "not_opaque"
    ANY = "any"
    AS_NAMED = "as_named"
    """A policy that is opaque by name or kind reveals nothing, and a transparent one is not
    opaque.
    """


class PolicyKind(enum.Enum):
    OPAQUE = "opaque"
    """Eq. 4's, which plays for the reward alone."""
    TRANSPARENT = "transparent"
    TABLE = "table"
    SCRIPT = "script"
    RANDOM = "random"


_KEYS_OF = {
    PolicyKind.OPAQUE: (),
    PolicyKind.TRANSPARENT: ("weight",),
    PolicyKind.TABLE: ("tables",),
    PolicyKind.SCRIPT: ("script", "scripts"),
    PolicyKind.RANDOM: (),
}


@dataclass(frozen=True)
class Policy:
    """How the robot chooses.

    Attributes:
        weight: of the transparent baseline's bonus, in place of the game's.
        tables: files, one for each game and length.
        script: the moves of every type that has none of its own in `scripts`. A shorter game takes
        the first.
        require: the verdict without which the study does not start.
    """

    kind: PolicyKind
    weight: float | None = None
    tables: tuple[str, ...] = ()
    script: tuple[str, ...] = ()
    scripts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    require: Verdict = Verdict.AS_NAMED

    def __post_init__(self) -> None:
        keys = (*_KEYS_OF[self.kind], "require")
        for key, value in vars(self).items():
            if key not in ("kind", *keys) and value not in (None, (), {}):
                raise InputError(
                    f"a {self.kind.value} policy has no {key}; it takes {', '.join(keys)}"
                )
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
        """Whether its table gives its moves.

        That of any other gives only the rules and the model's belief.
        """
        return self.kind not in (PolicyKind.SCRIPT, PolicyKind.RANDOM)


class Order(enum.Enum):
    """How a participant goes through the levels of a within factor."""

    MIXED = "mixed"
    """The level may change from game to game."""
    BLOCKED = "blocked"
    """All games of one level, then all of the next."""
    PAIRED = "paired"
    """Two levels back to back with all else equal, for every two in both orders."""
    BY_GROUP = "by_group"
    """Blocked, with every possible order given to a group of its own."""


@dataclass(frozen=True)
class Factor:
    """`texts` has, for each level, what takes the place of the factor's {name} in any text."""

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
    START = "start"
    BEFORE_BLOCK = "before_block"
    BEFORE_GAME = "before_game"
    BETWEEN_MOVES = "between_moves"
    AFTER_GAME = "after_game"
    AFTER_PAIR = "after_pair"
    AFTER_BLOCK = "after_block"
    END = "end"


@dataclass(frozen=True)
class FormSpec:
    """A form of the protocol's, and `when` it comes.

    The items of its `scales` follow its `questions`.

    Between moves it comes `after_moves`, counted from 1, or after each. It comes `only` at the
    levels listed.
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
