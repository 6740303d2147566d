"""The opaque, the transparent and the best robot side by side, with some people."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.games import State
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.model import People
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.expected_reward import (
    Course,
    PlannedRobot,
    SolvedRobot,
    expected_rewards,
)
from opaque_ros.people.population import Coverage
from opaque_ros.solver import TooLarge, Verdicts
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import NO, SolvedPolicy
from opaque_ros.solver.methods import solve_from_start
from opaque_ros.solver.verdicts import round_bits

OPAQUE, TRANSPARENT, BEST = ROBOTS = "opaque", "transparent", "best"
_NEUTRAL_NAMES = {OPAQUE: "Eq. 4", TRANSPARENT: "baseline"}
_PAIRS = ((TRANSPARENT, OPAQUE), (BEST, OPAQUE), (BEST, TRANSPARENT))
_ROUNDING = 1e-11
_POSTERIOR_DECIMALS = 12
_MOST_MOVES_FOR_BITS = 200_000


@dataclass(frozen=True)
class Outlook:
    """A game of one length. A robot that is too large to solve is left out.

    Attributes:
        verdicts: those of the best robot.
        rewards: each robot's expected reward.
        leads: by how much the first of two robots earns more.
        misnamed: `OPAQUE` if the Eq. 4 robot can reveal its type, and `TRANSPARENT` if the baseline
        does not.
    """

    steps: int
    verdicts: Verdicts
    rewards: Mapping[str, Estimate]
    leads: Mapping[tuple[str, str], Estimate]
    misnamed: frozenset[str]


def robot_names(outlooks: Sequence[Outlook]) -> dict[str, str]:
    """What to call each robot: opaque or transparent only if it is so at every one of these
    lengths.
    """
    misnamed = {robot for outlook in outlooks for robot in outlook.misnamed}
    return {robot: _NEUTRAL_NAMES[robot] if robot in misnamed else robot for robot in ROBOTS}


def outlooks(
    policy: BestPolicy, resamples: Sequence[People], lengths: Sequence[int]
) -> list[Outlook]:
    """The intervals are over `resamples`, each of which meets the same three robots: none is
    planned again.
    """
    views, courses, fits_name = policy.graph.views, {}, {}
    for name in (OPAQUE, TRANSPARENT):
        with contextlib.suppress(TooLarge):
            solved = solve_from_start(policy.game, name == TRANSPARENT)
            fits_name[name] = _fits_name(solved, lengths)
            courses[name] = Course(SolvedRobot(views, solved), views, lengths)
    courses[BEST] = Course(PlannedRobot(policy), views, lengths)
    rewards, found = expected_rewards(views, courses, [policy.people, *resamples]), []
    for row, steps in enumerate(lengths):
        own = {name: table[row] for name, table in rewards.items()}
        leads = {
            pair: _estimate(_lead(own[pair[0]], own[pair[1]]))
            for pair in _PAIRS
            if set(pair) <= set(own)
        }
        misnamed = frozenset(name for name, fits in fits_name.items() if not fits[row])
        estimates = {name: _estimate(own[name]) for name in own}
        found.append(Outlook(steps, policy.verdicts(steps), estimates, leads, misnamed))
    return found


def _fits_name(solved: SolvedPolicy[StateGraph], lengths: Sequence[int]) -> list[bool]:
    """By length, whether a baseline reveals something, or an Eq. 4 policy nothing, even to people
    who stray.
    """
    plays = solved.play(lengths)
    bits = [round_bits(each) for each in plays.bits_revealed[:, 0].tolist()]
    if solved.bonus:
        return list(map(bool, bits))
    by_length = zip(lengths, bits, plays.rationally_opaque, strict=True)
    return [
        shown == 0 and bool(solved.exposable(steps, opaque)[0] == NO)
        for steps, shown, opaque in by_length
    ]


def _estimate(by_draw: Floats) -> Estimate:
    return Estimate.of(by_draw[0], by_draw[1:])


def _lead(first: Floats, second: Floats) -> Floats:
    noise = _ROUNDING * max(np.abs(first).max(), np.abs(second).max())
    return np.where(np.abs(first - second) > noise, first - second, 0.0)


def unobserved(
    policy: BestPolicy, observed: Coverage, steps: int
) -> dict[tuple[State, str], float]:
    """The chance that a person's first choice outside the pilot's comes in each state, after each
    robot action.
    """
    graph = policy.graph
    is_new = np.array([not observed.has(move.next_state, move.robot) for move in graph.moves])
    is_new &= graph.edge_count[graph.arrival] > 0
    mass, strayed = np.zeros((len(policy.game.types), len(graph.nodes))), np.zeros(len(graph.moves))
    mass[:, 0] = policy.game.prior
    for left in range(steps, 1, -1):
        flows = mass[:, graph.origin] * policy.edge_chances(left)
        strayed += flows.sum(axis=0) * is_new
        mass = np.array(
            [np.bincount(graph.arrival, flow * ~is_new, len(graph.nodes)) for flow in flows]
        )
    found: dict[tuple[State, str], float] = defaultdict(float)
    for edge in np.flatnonzero(strayed).tolist():
        found[graph.moves[edge].next_state, graph.moves[edge].robot] += float(strayed[edge])
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def bits_revealed(policy: BestPolicy) -> float | None:
    """The mutual information between the type and all that these people see of the plan.

    None past a size limit.

    Histories that end at one node with one posterior are followed together.
    """
    graph, prior = policy.graph, np.array(policy.game.prior)
    histories, ended, followed = [(0, prior)], [], 0
    for left in range(policy.game.steps, 0, -1):
        chances = policy.edge_chances(left).T
        merged: dict[tuple[int, bytes], Floats] = defaultdict(lambda: np.zeros(len(prior)))
        for node, mass in histories:
            edges = slice(graph.first_edge[node], graph.first_edge[node] + graph.edge_count[node])
            flows = mass * chances[edges]
            if not len(flows):
                ended.append(mass)
            taken = flows.any(axis=1)
            if (followed := followed + int(taken.sum())) > _MOST_MOVES_FOR_BITS:
                return None
            for arrival, flow in zip(
                graph.arrival[edges][taken].tolist(), flows[taken], strict=True
            ):
                merged[arrival, (flow / flow.sum()).round(_POSTERIOR_DECIMALS).tobytes()] += flow
        histories = [(node, mass) for (node, _), mass in merged.items()]
    ended += [mass for _, mass in histories]
    return round_bits(
        max(_entropy(prior) - math.fsum(mass.sum() * _entropy(mass) for mass in ended), 0.0)
    )


def _entropy(mass: Floats) -> float:
    shares = mass[mass > 0] / mass.sum()
    return float(-shares @ np.log2(shares))
