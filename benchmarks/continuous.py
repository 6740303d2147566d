"""Measures the continuous solver beside SciPy, and exits 1 if a target is missed.

    python benchmarks/continuous.py [--games N] [--only speed|accuracy]

Run it from the repository's root: the accuracy is checked against the tests' exact solver.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from solver import Cost, Result, median, opaque, report, saved

from opaque_ros.games.files.schema import game_from_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import solve

PEER_GRIDS = (51, 101, 201)
MOVED_GOALS = 4
ACCURACY = 0.01
# As (headings, steps): about as large as an exact solver can check in a second.
SIZES = ((4, 10), (5, 6), (6, 6), (8, 4), (8, 5), (12, 3), (16, 3))


def reach(steps: int) -> dict[str, Any]:
    text = shipped_path("config", "games", "reach.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text), headings=16, steps=steps)


def with_scipy(game: dict[str, Any], side: int) -> float:
    """What backward induction on a grid earns, played by looking one move ahead.

    It keeps a value for each type alone and for both together, and looks up only the moves that
    each of those has.
    """
    from scipy.interpolate import RegularGridInterpolator

    angles = np.linspace(0, 2 * np.pi, game["headings"], endpoint=False)
    units = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    moves = game["speed"] * (game["share"] * units + (1 - game["share"]) * units[:, None])
    few = [round(one * len(units) / 360) for one in game["types"]["confused"]["headings"]]
    prior = game["types"]["confused"]["prior"]
    low, high = np.transpose(list(game["bounds"].values()))
    ticks = list(np.linspace(low, high, side).T)
    grid = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, 2)

    def arrivals(points: Any) -> Any:
        """By [robot's heading, human's heading, point, axis]."""
        return np.clip(points + moves[:, :, None], low, high)

    def final(points: Any) -> Any:
        rewards = [
            goal["value"] - goal["falloff"] * np.linalg.norm(points - goal["at"], axis=-1)
            for goal in game["goals"].values()
        ]
        return np.max(rewards, axis=0)

    def q_values(values: Any, reached: Any) -> tuple[Any, Any, Any]:
        """For each type alone, and for each pair of their headings."""
        confused, capable = values[0](reached[few]), values[1](reached)
        pairs = prior * confused[:, None] + (1 - prior) * capable
        pairs[range(len(few)), few] = values[2](reached[few])
        return confused, capable, pairs

    from_grid = arrivals(grid)
    values: list[Any] = [[final] * 3]
    for _ in range(game["steps"] - 1):
        best = [q.reshape(-1, side, side).max(axis=0) for q in q_values(values[-1], from_grid)]
        values.append([RegularGridInterpolator(ticks, one) for one in best])

    earned = 0.0
    for robot_type, weight in enumerate((prior, 1 - prior)):
        point, is_known = np.array([game["start"]], float), False
        for next_values in reversed(values):
            q = q_values(next_values, arrivals(point))[robot_type if is_known else 2]
            *robots, human, _ = np.unravel_index(q.argmax(), q.shape)
            robot = robots[-1] if robot_type else few[robots[0]]
            is_known = is_known or few[robots[0]] != robots[1]
            point = arrivals(point)[robot, human]
        earned += weight * final(point)[0]
    return earned


def speed(folder: Path) -> Iterator[Result]:
    costs = {
        steps: median([opaque(folder, "solve", saved(folder, reach(steps))) for _ in range(3)])
        for steps in (3, 30, 300)
    }
    ours = costs[30]
    case = "opaque solve: reach, 16 headings, 30 steps, with its table"
    yield Result(case, str(ours), "3 s, 500 MB", ours.wall <= 3 and ours.megabytes <= 500)
    for short, long in itertools.pairwise(costs):
        growth = costs[long].cpu / costs[short].cpu
        measured = f"{costs[long]} against {costs[short]}: {growth:.1f}×"
        yield Result(f"{long} steps against {short}", measured, "10×", growth <= 10)
    yield from beside_scipy(ours)


def beside_scipy(command: Cost) -> Iterator[Result]:
    """Refine the peer's grid until it earns as much as we do.

    The shipped goal lies on most grids, which makes them unusually accurate. So it is reported
    alone, and together with games whose far goal is moved a little.
    """
    games = [reach(30) for _ in range(1 + MOVED_GOALS)]
    for seed, game in enumerate(games[1:]):
        rng = random.Random(seed)
        game["goals"]["far"]["at"] = [round(rng.uniform(0.25, 0.35), 3) for _ in "xy"]

    def in_words(shortfalls: list[float]) -> str:
        shipped, mean, worst = shortfalls[0], np.mean(shortfalls), max(shortfalls)
        return f"short of 2 by {shipped:.5f} as shipped, {mean:.5f} on average, {worst:.5f} at most"

    ours = [2 - solve(game_from_plain(game, "reach")).verdicts.expected_reward for game in games]
    yield Result("what we earn", in_words(ours), str(ACCURACY), max(ours) <= ACCURACY)
    peers = []
    for side in PEER_GRIDS:
        began = time.process_time()
        theirs = [2 - with_scipy(game, side) for game in games]
        seconds = (time.process_time() - began) / len(games)
        peers.append((side, theirs, seconds / command.cpu))
        case = f"RegularGridInterpolator, {side}×{side}"
        yield Result(case, f"{in_words(theirs)}; {seconds:.3g} s of CPU")

    for case, count in ("the shipped game alone", 1), ("all the games", len(games)):
        as_good = [peer for peer in peers if np.mean(peer[1][:count]) <= np.mean(ours[:count])]
        side, _, ratio = as_good[0] if as_good else peers[-1]
        verb = "earns as much" if as_good else "still earns less"
        measured = f"{side}×{side} {verb}, in {ratio:.1f}× our whole command's time"
        yield Result(f"SciPy on {case}", measured, "10× at our accuracy", ratio >= 10)


def accuracy(game_count: int) -> Iterator[Result]:
    sys.path.append(str(Path(__file__).parents[1]))
    from tests.support.exact_reach import HUMANS, ExactReach, random_reach

    gaps, reward_gaps, errors = [], [], []
    for seed in range(game_count):
        rng = random.Random(seed)
        headings, steps = rng.choice(SIZES)
        type_count = rng.choice((2, 3)) if headings <= 5 else 2
        human = HUMANS[seed % len(HUMANS)]
        exact = ExactReach(
            random_reach(seed, steps=steps, headings=headings, type_count=type_count, human=human)
        )
        solution = solve(exact.game)
        earned = np.dot(exact.game.prior, [exact.rollout(one)[0] for one in range(type_count)])
        gaps.append(round(exact.value - solution.verdicts.value, 9))
        reward_gaps.append(abs(earned - solution.verdicts.expected_reward))
        errors.append(solution.error)

    case = f"{game_count} random games: the value is below the optimum by"
    is_close = 0 <= min(gaps) <= max(gaps) <= ACCURACY
    yield Result(case, f"{min(gaps) + 0:.2g} to {max(gaps):.2g}", f"0 to {ACCURACY}", is_close)
    worst = max(reward_gaps)
    yield Result("expected rewards differ by", f"{worst:.2g}", str(ACCURACY), worst <= ACCURACY)
    largest_gaps = np.maximum(np.abs(gaps), np.round(reward_gaps, 9))
    covered = int((largest_gaps <= errors).sum())
    yield Result("the error covers both gaps in", str(covered), "all", covered == game_count)
    yield Result("the error is 0 in", f"{errors.count(0)}, and at most {max(errors)}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, default=200, help="random games (default: 200)")
    parser.add_argument("--only", choices=("speed", "accuracy"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        parts = {"speed": speed(Path(name)), "accuracy": accuracy(arguments.games)}
        return report(parts[arguments.only] if arguments.only else itertools.chain(*parts.values()))


if __name__ == "__main__":
    sys.exit(main())
