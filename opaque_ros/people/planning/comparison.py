"""Compares the opaque, the transparent and the best robot, when all play with the same people."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.errors import TooLarge
from opaque_ros.games import State
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.model import People
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.expected_reward import (
    PlannedRobot,
    SolvedRobot,
    UnrolledRobot,
    expected_rewards,
)
from opaque_ros.people.population import Coverage
from opaque_ros.solver import Verdicts
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import NO, SolvedPolicy
from opaque_ros.solver.methods import solve_from_start
from opaque_ros.solver.verdicts import round_bits

OPAQUE, TRANSPARENT, BEST = "opaque", "transparent", "best"
ROBOTS = (OPAQUE, TRANSPARENT, BEST)
_NEUTRAL_NAMES = {OPAQUE: "Eq. 4", TRANSPARENT: "baseline"}
_COMPARED_PAIRS = ((TRANSPARENT, OPAQUE), (BEST, OPAQUE), (BEST, TRANSPARENT))
_RELATIVE_TIE_TOLERANCE = 1e-11
_POSTERIOR_DECIMALS = 12
_MAX_MOVES_FOR_BITS = 200_000


@dataclass(frozen=True)
class RobotComparison:
    """The three robots in a game of one length. A robot that is too large to solve is left out.

    Attributes:
        verdicts: Those of the best robot.
        rewards: Each robot's expected reward.
        leads: For a pair of robots, how much more the first earns.
        misnamed: Includes `OPAQUE` if the Eq. 4 robot can reveal its type, and `TRANSPARENT` if
            the baseline reveals nothing.
    """

    steps: int
    verdicts: Verdicts
    rewards: Mapping[str, Estimate]
    leads: Mapping[tuple[str, str], Estimate]
    misnamed: frozenset[str]

    @property
    def transparent_lead(self) -> Estimate | None:
        """How much more the transparent robot earns than the opaque one, if both were solved."""
        return self.leads.get((TRANSPARENT, OPAQUE))


def compare_robots(
    policy: BestPolicy, resamples: Sequence[People], lengths: Sequence[int]
) -> list[RobotComparison]:
    """Return a comparison for each length of the game.

    The intervals are over `resamples`. Each meets the same three robots: none is planned again.
    """
    view = policy.graph.view
    robots, deserves_name = {}, {}
    for name in (OPAQUE, TRANSPARENT):
        with contextlib.suppress(TooLarge):
            solved = solve_from_start(policy.game, name == TRANSPARENT)
            assert isinstance(solved, SolvedPolicy)
            deserves_name[name] = _deserves_its_name(solved, lengths)
            robots[name] = UnrolledRobot(SolvedRobot(view, solved), view, lengths)
    robots[BEST] = UnrolledRobot(PlannedRobot(policy), view, lengths)
    rewards_by_length = expected_rewards(view, robots, [policy.people, *resamples])

    comparisons = []
    for row, steps in enumerate(lengths):
        rewards = {name: table[row] for name, table in rewards_by_length.items()}
        leads = {
            (first, second): _estimate(_difference(rewards[first], rewards[second]))
            for first, second in _COMPARED_PAIRS
            if first in rewards and second in rewards
        }
        estimates = {name: _estimate(by_model) for name, by_model in rewards.items()}
        misnamed = frozenset(name for name, deserves in deserves_name.items() if not deserves[row])
        comparisons.append(
            RobotComparison(steps, policy.verdicts(steps), estimates, leads, misnamed)
        )
    return comparisons


def robot_names(comparisons: Sequence[RobotComparison]) -> dict[str, str]:
    """Return each robot's name in reports: opaque or transparent only if it is at every length."""
    misnamed = {robot for comparison in comparisons for robot in comparison.misnamed}
    return {robot: _NEUTRAL_NAMES[robot] if robot in misnamed else robot for robot in ROBOTS}


def extrapolation_probabilities(
    policy: BestPolicy, observed: Coverage, steps: int
) -> dict[tuple[State, str], float]:
    """Return where a game first asks for a choice that the pilot never saw, likeliest first.

    Each key is a state and the robot's last action, and each value the probability per game.
    """
    graph = policy.graph
    is_new = np.array([not observed.includes(move.next_state, move.robot) for move in graph.moves])
    is_new &= graph.has_moves[graph.target]
    mass = np.zeros((len(policy.game.types), len(graph.nodes)))
    mass[:, 0] = policy.game.prior
    first_exits = np.zeros(len(graph.moves))
    for steps_left in range(steps, 1, -1):
        flows = mass[:, graph.source] * policy.edge_probabilities(steps_left)
        first_exits += flows.sum(axis=0) * is_new
        remaining = flows * ~is_new
        mass = np.array([np.bincount(graph.target, flow, len(graph.nodes)) for flow in remaining])

    probabilities: dict[tuple[State, str], float] = defaultdict(float)
    for edge in np.flatnonzero(first_exits).tolist():
        move = graph.moves[edge]
        probabilities[move.next_state, move.robot] += float(first_exits[edge])
    return dict(sorted(probabilities.items(), key=lambda item: -item[1]))


def bits_revealed(policy: BestPolicy) -> float | None:
    """Return the mutual information, in bits, between the robot's type and all that people see.

    Histories that reach one node with one posterior are merged. The result is None if there are
    still too many to follow.
    """
    graph, prior = policy.graph, np.array(policy.game.prior)
    histories = [(0, prior)]  # Each is a node, and its joint probability with each type.
    finished, move_count = [], 0
    for steps_left in range(policy.game.steps, 0, -1):
        edge_probabilities = policy.edge_probabilities(steps_left).T
        merged: dict[tuple[int, bytes], Floats] = defaultdict(lambda: np.zeros(len(prior)))
        for node, mass in histories:
            edges = graph.edges_of(node)
            if not edges:
                finished.append(mass)
            flows = mass * edge_probabilities[edges.start : edges.stop]
            taken = np.flatnonzero(flows.any(axis=1))
            move_count += len(taken)
            if move_count > _MAX_MOVES_FOR_BITS:
                return None
            targets = graph.target[edges.start + taken].tolist()
            for target, flow in zip(targets, flows[taken], strict=True):
                posterior = (flow / flow.sum()).round(_POSTERIOR_DECIMALS)
                merged[target, posterior.tobytes()] += flow
        histories = [(node, mass) for (node, _), mass in merged.items()]
    finished += [mass for _, mass in histories]
    conditional_entropy = math.fsum(mass.sum() * _entropy_in_bits(mass) for mass in finished)
    return round_bits(max(_entropy_in_bits(prior) - conditional_entropy, 0.0))


def _deserves_its_name(solved: SolvedPolicy[StateGraph], lengths: Sequence[int]) -> list[bool]:
    """By length, whether a baseline reveals something, or an Eq. 4 policy nothing to anyone."""
    plays = solved.play(lengths)
    reveals = [round_bits(bits) != 0 for bits in plays.bits_revealed[:, 0].tolist()]
    if solved.bonus:
        return reveals
    return [
        not is_revealed and bool(solved.exposable(steps, opaque)[0] == NO)
        for steps, is_revealed, opaque in zip(
            lengths, reveals, plays.rationally_opaque, strict=True
        )
    ]


def _estimate(by_model: Floats) -> Estimate:
    """The first model is the fit to everyone, and the rest are its resamples."""
    return Estimate.of(by_model[0], by_model[1:])


def _difference(first: Floats, second: Floats) -> Floats:
    """Return `first - second`, or exactly 0 where they differ only by rounding."""
    tolerance = _RELATIVE_TIE_TOLERANCE * max(np.abs(first).max(), np.abs(second).max())
    return np.where(np.abs(first - second) > tolerance, first - second, 0.0)


def _entropy_in_bits(mass: Floats) -> float:
    shares = mass[mass > 0] / mass.sum()
    return float(-shares @ np.log2(shares))
