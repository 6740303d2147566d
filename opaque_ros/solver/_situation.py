"""The two halves of a policy's row."""

from dataclasses import dataclass

from opaque_ros.games import State


@dataclass(frozen=True, slots=True)
class Situation:
    """The paper's augmented state, with the number of moves made so far. `belief` is in the order of the types."""

    step: int
    state: State
    belief: tuple[float, ...]

    def __str__(self) -> str:
        state = "" if self.state is None else f", state {self.state}"
        return f"step {self.step}{state}, belief {list(self.belief)}"


@dataclass(frozen=True, slots=True)
class Decision:
    """Eq. 5's joint action: the human's, and one for each type."""

    human: str
    robot: tuple[str, ...]
