"""How large a game may be. Each limit is checked before the memory or the time is spent."""

from dataclasses import dataclass

from opaque_ros.errors import TooLarge as TooLarge


@dataclass(frozen=True)
class Limit:
    most: int
    of: str
    advice: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise TooLarge(
                f"the game is too large: it needs more than {self.most:,} {self.of}; {self.advice}"
            )


_SMALLER = "reduce the steps, the states, the actions or the types"

BELIEFS = Limit(
    100_000, "different beliefs", "reduce the steps or the types, or use a rounder rate and prior"
)
MOVES = Limit(20_000_000, "moves in one step", _SMALLER)
DECISIONS = Limit(120_000_000, "decisions (situations × types)", _SMALLER)
COMPARISONS = Limit(4_000_000_000, "comparisons of moves", _SMALLER)
PARTITIONS = Limit(
    1_000_000_000, "comparisons for a Bayesian human", "reduce the types, the steps or the states"
)
BAYESIAN_TYPES = Limit(12, "types for a Bayesian human", "reduce the types")
JOINT_ACTIONS = Limit(
    2**62, "joint actions for a Bayesian human", "reduce the types or their actions"
)
SEARCH = Limit(1_000_000, "trials to settle a verdict", _SMALLER)
ROWS = Limit(
    250_000,
    "rows in its policy table",
    "reduce the steps or the states, or ask for the verdicts alone",
)
STARTS = Limit(1_000_000, "starts (states × priors)", "reduce the states or the priors")
ROLLOUTS = Limit(
    10_000_000,
    "rollouts (starts × types × lengths)",
    "reduce the states, the priors or the lengths",
)
ROLLOUT_MOVES = Limit(
    200_000_000,
    "moves of rollouts (starts × types × the lengths' sum × humans)",
    "give fewer or shorter lengths",
)
POINTS = Limit(5_000, "values to try", "vary its numbers in longer steps")
OWN_UPDATES = Limit(
    250_000, "calls to its human model", "reduce the steps or the states, or round the beliefs"
)

# Games with chance, legal actions or early endings.
LISTED_BRANCHES = Limit(
    2_000_000, "outcomes of moves (× sets of types, for a Bayesian human)", _SMALLER
)
EDGES = Limit(12_000_000, "outcomes of moves over all beliefs, × types", _SMALLER)
UPDATES = Limit(1_000_000, "updates of a belief", _SMALLER)
EXPECTATIONS = Limit(1_000_000_000, "outcomes to weigh over all steps", _SMALLER)

# Past these an answer is null, and the rest stand.
CEILING = Limit(2_000_000_000, "units of effort to find its ceiling", _SMALLER)
CURVE = Limit(4_000_000_000, "units of effort to find one whole curve", _SMALLER)
TIED_COMPARISONS = Limit(300_000_000, "comparisons of the moves that tie", _SMALLER)
TIED_HISTORIES = Limit(30_000, "histories × joint actions that tie", _SMALLER)
HISTORIES = Limit(4_000_000, "histories × types", _SMALLER)
TIES = Limit(10_000, "joint actions to compare in one situation", _SMALLER)
CHANCE_SEARCH = Limit(100_000, "trials to settle one verdict", _SMALLER)
CHANCE_SEARCHES = Limit(2_000_000, "trials to settle one verdict at every start", _SMALLER)
