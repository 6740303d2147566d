"""The two halves of a policy's row."""

from dataclasses import dataclass

from opaque_ros.games import State


@dataclass(frozen=True, slots=True)
class Situation:
    """The paper's augmented state, with the number of moves made so far.

    `belief` is in the order of the types.

    In a table that was planned for people, `memory` is the number of what they remember.
    """

    step: int
    state: State
    belief: tuple[float, ...]
    memory: int | None = None

    def __str__(self) -> str:
        state = "" if self.state is None else f", state {self.state}"
        memory = "" if self.memory is None else f", memory {self.memory}"
        return f"step {self.step}{state}, belief {list(self.belief)}{memory}"


@dataclass(frozen=True, slots=True)
class Decision:
    """Eq. 5's joint action: the human's, and one for each type.

    People have `chances` of each of the game's human actions, and `human` is their likeliest.
    """

    human: str
    robot: tuple[str, ...]
    chances: tuple[float, ...] = ()
