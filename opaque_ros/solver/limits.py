"""How large a game may be. Each limit is checked before the memory or the time is spent."""

from dataclasses import dataclass

from opaque_ros.errors import TooLarge


@dataclass(frozen=True)
class Limit:
    """A `maximum` for some `quantity`, and the `remedy` to suggest when a game needs more."""

    maximum: int
    quantity: str
    remedy: str = "reduce the steps, the states, the actions or the types"

    def check(self, count: int) -> None:
        """Raise `TooLarge` if `count` is past the limit."""
        if count > self.maximum:
            raise TooLarge(
                f"the game is too large: it needs more than {self.maximum:,} {self.quantity}; "
                f"{self.remedy}"
            )


# Past any of these, the game is refused.
BELIEFS = Limit(
    100_000, "different beliefs", "reduce the steps or the types, or use a rounder rate and prior"
)
MOVES = Limit(20_000_000, "moves in one step")
DECISIONS = Limit(120_000_000, "decisions (situations × types)")
COMPARISONS = Limit(4_000_000_000, "comparisons of moves")
PARTITIONS = Limit(
    1_000_000_000, "comparisons for a Bayesian human", "reduce the types, the steps or the states"
)
BAYESIAN_TYPES = Limit(12, "types for a Bayesian human", "reduce the types")
JOINT_ACTIONS = Limit(
    2**62, "joint actions for a Bayesian human", "reduce the types or their actions"
)
SEARCH = Limit(1_000_000, "trials to settle a verdict")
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
USER_MODEL_UPDATES = Limit(
    250_000, "calls to its human model", "reduce the steps or the states, or round the beliefs"
)

# The same, in the stochastic method only.
TRANSITIONS = Limit(2_000_000, "outcomes of moves (× sets of types, for a Bayesian human)")
EDGES = Limit(12_000_000, "outcomes of moves over all beliefs, × types")
UPDATES = Limit(1_000_000, "updates of a belief")
EXPECTATIONS = Limit(1_000_000_000, "outcomes to weigh over all steps")

# The same, for a continuous game on its coarsest grid.
_FEWER_OF_ANY = "reduce the steps, the actions, the types or the axes"
CONTINUOUS_TYPES = Limit(6, "types for a Bayesian human in a continuous game", "reduce the types")
CONTINUOUS_BELIEFS = Limit(2_000, "different beliefs in a continuous game", BELIEFS.remedy)
GRID_MOVES = Limit(25_000_000, "moves from its grid, × types", "reduce the actions or the types")
GRID_VALUES = Limit(40_000_000, "values (grid points × beliefs × steps)", _FEWER_OF_ANY)
GRID_EFFORT = Limit(30_000_000_000, "units of effort to value its grid", _FEWER_OF_ANY)

# Past any of these, one answer is None and the others stand.
CEILING = Limit(2_000_000_000, "units of effort to find its ceiling")
CURVE = Limit(4_000_000_000, "units of effort to find one whole curve")
TIED_COMPARISONS = Limit(300_000_000, "comparisons of the moves that tie")
TIED_HISTORIES = Limit(30_000, "histories × joint actions that tie")
HISTORIES = Limit(4_000_000, "histories × types")
TIES = Limit(10_000, "joint actions to compare in one situation")
SEARCH_PER_START = Limit(100_000, "trials to settle one verdict")
SEARCH_OF_ALL_STARTS = Limit(2_000_000, "trials to settle one verdict at every start")
