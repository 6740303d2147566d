"""Section 5: the verdicts of many starts, lengths and humans at once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, HumanModel, State
from opaque_ros.games.checks import complement
from opaque_ros.games.files.parameters import prior_with
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import curves_of
from opaque_ros.solver.advice.recommendation import recommend
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import THOROUGH, trade_offs
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, Plays, SolvedPolicy
from opaque_ros.solver.methods import find_policy, solve_from_start, solve_graph
from opaque_ros.solver.verdicts import OptimalPolicies, Verdicts, judge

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
    bits_revealed: float | None = None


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
    undecided: int = 0
    """The starts whose `optimal_policies` is past its search limit."""

    @property
    def either(self) -> int:
        """The starts at which opacity hangs on a tie."""
        return self.starts - self.must_be_opaque - self.must_be_transparent - self.undecided


@dataclass(frozen=True)
class Length:
    """The verdicts of a game cut or stretched to `steps` moves."""

    steps: int
    verdicts: Verdicts
    price_of_transparency: float
    bits_revealed: float | None
    trade_off: TradeOff

    @property
    def eq_4_verdict(self) -> OptimalPolicies | None:
        """Eq. 4's `optimal_policies`, even where `verdicts` are the baseline's."""
        return self.trade_off.optimal_policies

    @property
    def advice(self) -> OptimalPolicies | None:
        """Whether to make the robot opaque or transparent at this length, or either will do."""
        return self.trade_off.advice


@dataclass(frozen=True)
class Crossover:
    """A game's verdicts at each length, from one move up."""

    lengths: tuple[Length, ...]

    @property
    def steps(self) -> int | None:
        """The shortest game in which every optimal policy is transparent.

        A longer one may flip back.
        """
        needed = OptimalPolicies.TRANSPARENT
        return next(
            (length.steps for length in self.lengths if length.verdicts.optimal_policies is needed),
            None,
        )

    @property
    def advised_steps(self) -> int | None:
        """The shortest game in which the advice is to make the robot transparent."""
        return next(
            (
                length.steps
                for length in self.lengths
                if length.advice is OptimalPolicies.TRANSPARENT
            ),
            None,
        )


def classify(
    game: Game, priors: Sequence[float] = TENTHS, *, transparent: bool = False
) -> list[Start]:
    """The verdicts of each of `game.starts` with each prior.

    A prior is the belief in the most capable type; the others share the rest in the game's own
    proportions.

    Raises:
        InputError: for a prior that is not between 0 and 1, or a game past a size limit.
    """
    found = next(
        judge(_from_every_start(game, game.most_capable, priors, transparent), [game.steps])
    )
    verdicts, bits = zip(*found.by_start(), strict=True)
    states = (state for state in game.starts for _ in priors)
    return list(map(Start, states, itertools.cycle(priors), verdicts, bits))


def sweep(
    game: Game,
    humans: Iterable[Human] | None = None,
    lengths: Sequence[int] = PAPER_LENGTHS,
    priors: Sequence[float] = TENTHS,
    *,
    transparent: bool = False,
) -> Iterator[Count]:
    """Count `classify`'s verdicts for each human and length, as in Figures 3 and 4.

    Each human takes one solve.

    The default `humans` are those of the paper that mean something in this game.
    """
    for steps in (min(lengths, default=0), max(lengths, default=0)):
        game = game.replace(steps=steps)
    humans = meaningful_humans(game, PAPER_HUMANS) if humans is None else list(humans)
    for human in humans:
        game.replace(human=human).check_meaningful()
    # Where both of two types get each of the priors, the counts are the same whichever is the more
    # capable.
    needs_no_ranking = len(game.types) == 2 and not game.is_ranked and _is_symmetric(priors)
    favoured = 1 if needs_no_ranking else game.most_capable
    limits.ROLLOUT_MOVES.check(
        len(game.starts) * len(priors) * len(game.types) * sum(lengths) * len(humans)
    )
    for human in humans:
        policy = _from_every_start(game.replace(human=human), favoured, priors, transparent)
        for steps, found in zip(lengths, judge(policy, lengths), strict=True):
            opaque, is_firm = found.rationally_opaque == YES, found.hangs_on_ties == NO
            yield Count(
                human=human,
                steps=steps,
                starts=len(opaque),
                rationally_opaque=int(opaque.sum()),
                fully_opaque=int((found.exposable == NO).sum()),
                must_be_opaque=int((is_firm & opaque).sum()),
                must_be_transparent=int((is_firm & ~opaque).sum()),
                undecided=int((found.hangs_on_ties == UNDECIDED).sum()),
            )


def meaningful_humans(game: Game, humans: Iterable[Human]) -> list[Human]:
    """The `humans` less those that learn from actions alone, if the game's actions cannot teach
    them.
    """
    try:
        game.check_learns_from_actions(HumanModel.INCREMENTAL.value)
    except InputError:
        return [human for human in humans if not human.uses_rate]
    return list(humans)


def crossover(game: Game, max_steps: int = 30, *, transparent: bool = False) -> Crossover:
    """The verdicts and the trade-off of the game's start, at every length up to `max_steps`."""
    lengths = range(1, max_steps + 1)
    optimal = solve_from_start(game.replace(steps=max_steps), False)
    baseline = solve_graph(optimal.graph, True)
    plays = optimal.play(lengths)
    found = _of_one_start(optimal, lengths, plays)
    kinds = [verdicts.optimal_policies for verdicts, _ in found]
    advice = recommend(optimal, curves_of(optimal), dict(zip(lengths, kinds, strict=True)))
    weighed = trade_offs(optimal, plays, kinds, advice, THOROUGH, baseline)
    shown = _of_one_start(baseline, lengths, None) if transparent else found
    return Crossover(
        tuple(
            Length(steps, verdicts, trade_off.price_of_transparency or 0.0, bits, trade_off)
            for steps, (verdicts, bits), trade_off in zip(lengths, shown, weighed, strict=True)
        )
    )


def _of_one_start(
    policy: SolvedPolicy[StateGraph], lengths: Sequence[int], plays: Plays | None
) -> list[tuple[Verdicts, float | None]]:
    return [next(found.by_start()) for found in judge(policy, lengths, plays)]


def _is_symmetric(priors: Sequence[float]) -> bool:
    return all(0 < prior < 1 and complement(prior) in priors for prior in priors)


def _from_every_start(
    game: Game, favoured: int, priors: Sequence[float], transparent: bool
) -> SolvedPolicy[StateGraph]:
    if len(game.types) < 2:
        raise InputError("a game of one type has no prior to vary; solve it instead")
    if not priors or not all(0 < prior < 1 for prior in priors):
        raise InputError(f"each prior must be above 0 and below 1, found {list(priors)}")
    limits.STARTS.check(len(game.starts) * len(priors))
    beliefs = [prior_with(game, {favoured: prior}) for prior in priors]
    return find_policy(game, game.starts, beliefs, transparent)
