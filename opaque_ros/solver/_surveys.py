"""Section 5: the verdicts of many starts, lengths and humans at once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, HumanModel, State, exact
from opaque_ros.solver import _limits
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._solution import find_policy, price_of_transparency
from opaque_ros.solver._verdicts import OptimalPolicies, Verdicts, judge

TENTHS = tuple(tenth / 10 for tenth in range(1, 10))
PAPER_LENGTHS = range(4, 15)
PAPER_MEMORY_RATES = (0.3, 0.7)
PAPER_HUMANS = (
    *(Human(HumanModel.INCREMENTAL, rate) for rate in TENTHS),
    Human(HumanModel.BAYESIAN),
    *(Human(HumanModel.BOUNDED_MEMORY, rate) for rate in PAPER_MEMORY_RATES),
)


@dataclass(frozen=True)
class Start:
    """The verdicts from one state and one `prior`, which is the belief in the most capable type."""

    state: State
    prior: float
    verdicts: Verdicts


@dataclass(frozen=True)
class Count:
    """How many of a game's `starts` have each verdict, for one human and one length."""

    human: Human
    steps: int
    starts: int
    rationally_opaque: int
    fully_opaque: int
    must_be_opaque: int
    must_be_transparent: int

    @property
    def either(self) -> int:
        """The starts at which opacity hangs on a tie."""
        return self.starts - self.must_be_opaque - self.must_be_transparent


@dataclass(frozen=True)
class Length:
    """The verdicts of a game cut or stretched to `steps` moves."""

    steps: int
    verdicts: Verdicts
    price_of_transparency: float


@dataclass(frozen=True)
class Crossover:
    """A game's verdicts at each length, from one move up."""

    lengths: tuple[Length, ...]

    @property
    def steps(self) -> int | None:
        """The shortest game in which every optimal policy is transparent. A longer one may flip back."""
        needed = OptimalPolicies.TRANSPARENT
        return next((length.steps for length in self.lengths if length.verdicts.optimal_policies is needed), None)


def classify(game: Game, priors: Sequence[float] = TENTHS, *, transparent: bool = False) -> list[Start]:
    """The verdicts of each of `game.starts` with each prior.

    A prior is the belief in the most capable type; the others share the rest in the game's own proportions.

    Raises:
        InputError: for a prior that is not between 0 and 1, or a game past a size limit.
    """
    verdicts = iter(next(judge(_from_every_start(game, priors, transparent), [game.steps])))
    return [Start(state, prior, next(verdicts)) for state in game.starts for prior in priors]


def sweep(
    game: Game,
    humans: Iterable[Human] = PAPER_HUMANS,
    lengths: Sequence[int] = PAPER_LENGTHS,
    priors: Sequence[float] = TENTHS,
    *,
    transparent: bool = False,
) -> Iterator[Count]:
    """Count `classify`'s verdicts for each human and length, as in Figures 3 and 4. Each human takes one solve."""
    for steps in (min(lengths, default=0), max(lengths, default=0)):
        game = game.replace(steps=steps)
    for human in humans:
        policy = _from_every_start(game.replace(human=human), priors, transparent)
        for steps, verdicts in zip(lengths, judge(policy, lengths), strict=True):
            kinds = Counter(verdict.optimal_policies for verdict in verdicts)
            yield Count(
                human=human,
                steps=steps,
                starts=len(verdicts),
                rationally_opaque=sum(verdict.rationally_opaque for verdict in verdicts),
                fully_opaque=sum(verdict.fully_opaque for verdict in verdicts),
                must_be_opaque=kinds[OptimalPolicies.OPAQUE],
                must_be_transparent=kinds[OptimalPolicies.TRANSPARENT],
            )


def crossover(game: Game, max_steps: int = 30, *, transparent: bool = False) -> Crossover:
    """The verdicts of the game's start at every length up to `max_steps`."""
    longest = game.replace(steps=max_steps)
    policy = find_policy(longest, [game.start], [[t.prior for t in game.robot_types]], transparent)
    lengths = range(1, max_steps + 1)
    verdicts = (only for (only,) in judge(policy, lengths))
    return Crossover(tuple(map(Length, lengths, verdicts, price_of_transparency(policy, lengths))))


def _from_every_start(game: Game, priors: Sequence[float], transparent: bool) -> Policy:
    if len(game.types) < 2:
        raise InputError("a game of one type has no prior to vary; solve it instead")
    if not priors or not all(0 < prior < 1 for prior in priors):
        raise InputError(f"each prior must be above 0 and below 1, found {list(priors)}")
    _limits.STARTS.check(len(game.starts) * len(priors))
    top = game.ranking[-1]
    shares = [exact(t.prior) * (place != top) for place, t in enumerate(game.robot_types)]
    shares = shares if any(shares) else [exact(place != top) for place in range(len(shares))]
    beliefs = [
        [prior if place == top else float((1 - exact(prior)) * s / sum(shares)) for place, s in enumerate(shares)]
        for prior in priors
    ]
    return find_policy(game, game.starts, beliefs, transparent)
