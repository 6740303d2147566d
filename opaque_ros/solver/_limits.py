"""How large a game may be. Each limit is checked before the memory or the time is spent."""

from dataclasses import dataclass

from opaque_ros.errors import InputError


class TooLarge(InputError):
    """A game is past a size limit. The message names what to reduce."""


@dataclass(frozen=True)
class Limit:
    most: int
    of: str
    advice: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise TooLarge(f"the game is too large: it needs more than {self.most:,} {self.of}; {self.advice}")


_SMALLER = "reduce the steps, the states, the actions or the types"

BELIEFS = Limit(100_000, "different beliefs", "reduce the steps or the types, or use a rounder rate and prior")
MOVES = Limit(20_000_000, "moves in one step", _SMALLER)
DECISIONS = Limit(120_000_000, "decisions (situations × types)", _SMALLER)
COMPARISONS = Limit(4_000_000_000, "comparisons of moves", _SMALLER)
PARTITIONS = Limit(1_000_000_000, "comparisons for a Bayesian human", "reduce the types, the steps or the states")
BAYESIAN_TYPES = Limit(12, "types for a Bayesian human", "reduce the types")
JOINT_ACTIONS = Limit(2**62, "joint actions for a Bayesian human", "reduce the types or their actions")
SEARCH = Limit(1_000_000, "trials to settle a verdict", _SMALLER)
ROWS = Limit(250_000, "rows in its policy table", "reduce the steps or the states, or ask for the verdicts alone")
STARTS = Limit(1_000_000, "starts (states × priors)", "reduce the states or the priors")
ROLLOUTS = Limit(10_000_000, "rollouts (starts × types × lengths)", "reduce the states, the priors or the lengths")
