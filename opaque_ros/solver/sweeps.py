"""Section 5: the verdicts of many starts, lengths and humans at once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.games.checks import complement
from opaque_ros.games.files.parameters import complete_prior
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Human, HumanModel
from opaque_ros.games.states import State
from opaque_ros.solver import limits
from opaque_ros.solver.core.policy import NO, UNDECIDED, YES, AnyPolicy
from opaque_ros.solver.methods import solve_from_start
from opaque_ros.solver.verdicts import VerdictArrays, Verdicts, judge

# The settings of the paper's Figures 3 and 4.
PAPER_PRIORS = tuple(tenth / 10 for tenth in range(1, 10))
PAPER_LENGTHS = range(4, 15)
PAPER_HUMANS = (
    *(Human(HumanModel.INCREMENTAL, tenth / 10) for tenth in range(1, 10)),
    Human(HumanModel.BAYESIAN),
    Human(HumanModel.BOUNDED_MEMORY, 0.3),
    Human(HumanModel.BOUNDED_MEMORY, 0.7),
)


@dataclass(frozen=True)
class StartVerdicts:
    """The verdicts from one state and one `prior`, which is the belief in the most capable type."""

    state: State
    prior: float
    verdicts: Verdicts
    bits_revealed: float | None = None


@dataclass(frozen=True)
class OpacityCounts:
    """How many of a game's `starts` have each verdict, for one human and one length.

    Attributes:
        must_be_opaque, must_be_transparent: the starts at which every optimal policy is so.
        undecided: the starts at which that question is past its search limit.
    """

    human: Human
    steps: int
    starts: int
    rationally_opaque: int
    fully_opaque: int
    must_be_opaque: int
    must_be_transparent: int
    undecided: int = 0

    @property
    def either(self) -> int:
        """The starts at which opacity depends on a tie."""
        return self.starts - self.must_be_opaque - self.must_be_transparent - self.undecided


def classify(
    game: Game, priors: Sequence[float] = PAPER_PRIORS, *, transparent: bool = False
) -> list[StartVerdicts]:
    """The verdicts of each of `game.starts` with each prior.

    Args:
        priors: probabilities of the most capable type. The other types share the rest in the
            game's own proportions.
        transparent: judge the transparent baseline.

    Raises:
        InputError: for a prior that is not strictly between 0 and 1, or a game past a size limit.
    """
    policy = _solve_from_every_start(game, game.most_capable, priors, transparent)
    (arrays,) = judge(policy, [game.steps])
    verdicts, bits = zip(*arrays.by_start(), strict=True)
    states = (state for state in game.starts for _ in priors)
    return list(map(StartVerdicts, states, itertools.cycle(priors), verdicts, bits))


def sweep(
    game: Game,
    humans: Iterable[Human] | None = None,
    lengths: Sequence[int] = PAPER_LENGTHS,
    priors: Sequence[float] = PAPER_PRIORS,
    *,
    transparent: bool = False,
) -> Iterator[OpacityCounts]:
    """Count `classify`'s verdicts for each human and length, as Figures 3 and 4 do.

    Each human takes one solve, however many lengths there are.

    Args:
        humans: by default, those of the paper that are meaningful in this game.
        lengths: numbers of steps.

    Raises:
        InputError: as `classify` does, and for a human that is meaningless in this game.
    """
    game.replace(steps=min(lengths, default=0))  # This only checks the shortest length.
    game = game.replace(steps=max(lengths))
    humans = meaningful_humans(game, PAPER_HUMANS) if humans is None else list(humans)
    for human in humans:
        game.replace(human=human).check_meaningful()

    # If each of two types gets every prior in turn, it does not matter which is the more capable.
    is_symmetric = all(0 < prior < 1 and complement(prior) in priors for prior in priors)
    needs_no_ranking = len(game.types) == 2 and not game.is_ranked and is_symmetric
    varied_type = 1 if needs_no_ranking else game.most_capable

    rollouts = len(game.starts) * len(priors) * len(game.types)
    limits.ROLLOUT_MOVES.check(rollouts * sum(lengths) * len(humans))
    for human in humans:
        policy = _solve_from_every_start(
            game.replace(human=human), varied_type, priors, transparent
        )
        for steps, arrays in zip(lengths, judge(policy, lengths), strict=True):
            yield _count(human, steps, arrays)


def meaningful_humans(game: Game, humans: Iterable[Human]) -> list[Human]:
    """`humans`, without those that learn from actions alone if the actions cannot teach them."""
    try:
        game.check_learns_from_actions(HumanModel.INCREMENTAL.value)
    except InputError:
        return [human for human in humans if not human.uses_rate]
    return list(humans)


def _solve_from_every_start(
    game: Game, varied_type: int, priors: Sequence[float], transparent: bool
) -> AnyPolicy:
    if len(game.types) < 2:
        raise InputError("a game of one type has no prior to vary; solve it instead")
    if not priors or not all(0 < prior < 1 for prior in priors):
        raise InputError(f"each prior must be above 0 and below 1, found {list(priors)}")
    limits.STARTS.check(len(game.starts) * len(priors))
    distributions = [complete_prior(game, {varied_type: prior}) for prior in priors]
    return solve_from_start(game, transparent, game.starts, distributions)


def _count(human: Human, steps: int, arrays: VerdictArrays) -> OpacityCounts:
    is_opaque = arrays.rationally_opaque == YES
    is_necessary = arrays.depends_on_ties == NO
    return OpacityCounts(
        human=human,
        steps=steps,
        starts=len(is_opaque),
        rationally_opaque=int(is_opaque.sum()),
        fully_opaque=int((arrays.exposable == NO).sum()),
        must_be_opaque=int((is_necessary & is_opaque).sum()),
        must_be_transparent=int((is_necessary & ~is_opaque).sum()),
        undecided=int((arrays.depends_on_ties == UNDECIDED).sum()),
    )
