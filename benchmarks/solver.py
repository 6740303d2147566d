"""Measures the solver beside its peers, and exits 1 if a target is missed.

    python benchmarks/solver.py [--authors CHECKOUT]

CHECKOUT is a clone of github.com/VT-Collab/opaque. QuantEcon comes with the `benchmark` extra.
"""

import argparse
import itertools
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import solver_games

from opaque_ros.games import Game, Human, HumanModel, load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import classify
from opaque_ros.solver.deterministic.action_only import ActionOnlyPolicy
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.sweeps import PAPER_PRIORS


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0

    def __str__(self) -> str:
        scale, unit = (1, "s") if self.wall >= 0.1 else (1000, "ms")
        memory = f", {self.megabytes:,.0f} MB" if self.megabytes else ""
        return f"{self.wall * scale:.3g} {unit} ({self.cpu * scale:.3g} CPU){memory}"


class Result(NamedTuple):
    case: str
    measured: str
    target: str = ""
    met: bool = True


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def timed(*works: Callable[[], object], repeats: int) -> list[Cost]:
    """The median cost of each, run in turn so that all meet the same machine."""
    costs: list[list[Cost]] = [[] for _ in works]
    for _, (work, own) in itertools.product(range(repeats), zip(works, costs, strict=True)):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        own.append(Cost(time.perf_counter() - wall, time.process_time() - cpu))
    return list(map(median, costs))


def process(folder: Path, *words: str) -> Cost:
    """The cost of a whole Python process. Memory is its peak resident size."""
    with (folder / "log").open("w+") as log:
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=log
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
    if child.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{(folder / 'log').read_text()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def opaque(folder: Path, *words: str) -> Cost:
    return process(folder, "-m", "opaque_ros", *words)


def saved(folder: Path, game: dict[str, Any]) -> str:
    (folder / "game.yaml").write_text(json.dumps(game))
    return "game.yaml"


def paper_plane(name: str | Path = "plane") -> Game:
    return load_game(name).replace(human=Human(HumanModel.INCREMENTAL, 0.5))


def commands(folder: Path) -> Iterator[Result]:
    cost = median([opaque(folder, "solve", "tower") for _ in range(7)])
    yield Result("opaque solve tower", str(cost), "0.5 s", cost.wall <= 0.5)
    line, plane = (opaque(folder, "sweep", name) for name in ("line", "plane"))
    cost = Cost(line.wall + plane.wall, line.cpu + plane.cpu, max(line.megabytes, plane.megabytes))
    yield Result(
        "both sweeps with figures, one after the other", str(cost), "15 s", cost.wall <= 15
    )
    cost = opaque(folder, "solve", saved(folder, solver_games.tower(8, 10)))
    yield Result("tower, 8 types, 8 blocks, 10 steps, Bayesian", str(cost), "2 s", cost.wall <= 2)
    cost = opaque(folder, "solve", saved(folder, solver_games.plane(101, 50)), "--json")
    yield Result(
        "101×101 plane, 50 steps",
        str(cost),
        "10 s, 2 GB",
        cost.wall <= 10 and cost.megabytes <= 2000,
    )
    cost = median(
        [opaque(folder, "solve", "handover", "--start", "20", "--steps", "40") for _ in range(3)]
    )
    yield Result(
        "handover, 20 parts, 40 steps, Bayesian, with its table", str(cost), "2 s", cost.wall <= 2
    )
    # From one start a larger plane is mostly out of reach, so growth is measured from every state.
    for side, steps in ((101, 50), (319, 50), (101, 500)):
        cost = opaque(
            folder, "classify", saved(folder, solver_games.plane(side, steps)), "--priors", "0.5"
        )
        yield Result(f"{side}×{side} plane, {steps} steps, from every state", str(cost))


def beside_the_authors(folder: Path, checkout: Path | None) -> Iterator[Result]:
    """A built-in game's file is read once in a process, so reading it every time is timed too."""
    file = shipped_path("config", "games", "plane.yaml")
    ours, reading = timed(
        lambda: classify(paper_plane()), lambda: classify(paper_plane(file)), repeats=101
    )
    yield Result("plane, rate 0.5: solve and classify 1,089 starts", str(ours))
    yield Result("the same, reading its YAML file too", str(reading))
    if checkout is None:
        yield Result("the authors' sim_2d.py", "not run: give --authors CHECKOUT")
        return
    (folder / "sim2").mkdir()
    theirs = process(folder, str(checkout.absolute() / "sim_2d.py"), "--t", "10", "--lr", "0.5")
    ratio = theirs.cpu / ours.cpu
    measured = (
        f"{theirs._replace(megabytes=0)}: {ratio:,.0f}× our CPU, or "
        f"{theirs.cpu / reading.cpu:,.0f}× with the file"
    )
    yield Result("the authors' sim_2d.py", measured, "10,000×", ratio >= 10_000)


def beside_quantecon() -> Iterator[Result]:
    """Both get the same augmented states ready built, and both keep every step's values.

    QuantEcon also keeps each best action, where our pass leaves that until asked; so asking for all
    is timed too.
    """
    from quantecon.markov import DiscreteDP, backward_induction
    from scipy.sparse import csr_matrix

    game = paper_plane()
    priors = [game.with_prior(prior).prior for prior in PAPER_PRIORS]
    graph = DeterministicGraph(game, game.human.learner, game.starts, priors)
    joint = list(itertools.product(range(len(game.human_actions)), *graph.type_actions))
    nodes = len(graph.state_index)
    arrivals = np.array(
        [[graph.successor[robot, human] for robot in robots] for human, *robots in joint]
    )
    chances = np.broadcast_to(graph.belief, arrivals.shape)
    rows = np.broadcast_to(
        np.arange(nodes) * len(joint) + np.arange(len(joint))[:, None, None], arrivals.shape
    )
    transitions = csr_matrix((chances.ravel(), (rows.ravel(), arrivals.ravel())))
    transitions.eliminate_zeros()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "infinite horizon")
        pairs = np.divmod(np.arange(nodes * len(joint)), len(joint))
        problem = DiscreteDP(np.zeros(nodes * len(joint)), transitions, 1.0, *pairs)
    final = graph.final_reward
    values, _ = backward_induction(problem, game.steps, final)
    gap = np.abs(values[0, graph.starts] - ActionOnlyPolicy(graph).value(game.steps)).max()

    def with_every_action() -> None:
        policy = ActionOnlyPolicy(graph)
        for left in range(1, game.steps + 1):
            policy.decide(left, np.arange(graph.node_count(left)))

    ours, theirs, both = timed(
        lambda: ActionOnlyPolicy(graph),
        lambda: backward_induction(problem, game.steps, final),
        with_every_action,
        repeats=501,
    )
    ratio = theirs.cpu / ours.cpu
    yield Result("the same game's backward pass", str(ours))
    yield Result(
        "QuantEcon's backward_induction", f"{theirs}: {ratio:.2f}× our CPU", "2×", ratio >= 2
    )
    ratio = theirs.cpu / both.cpu
    yield Result(
        "our pass, then the best action in every situation",
        f"{both}: {ratio:.2f}×",
        "1.5×",
        ratio >= 1.5,
    )
    yield Result(
        "largest difference between their values", f"{gap:.1g}", "1e-12", bool(gap <= 1e-12)
    )


def report(results: Iterable[Result]) -> int:
    """Print each result as it comes, and return 1 if any missed its target."""
    print(
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}",
        f"Python {platform.python_version()}",
        f"numpy {np.__version__}\n",
        sep=", ",
    )
    print("| Case | Measured | Target |\n| --- | --- | --- |")
    missed = False
    for result in results:
        target = result.target + ("" if result.met else " MISSED")
        print(f"| {result.case} | {result.measured} | {target} |", flush=True)
        missed |= not result.met
    return int(missed)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--authors", type=Path, metavar="CHECKOUT", help="also time sim_2d.py, for over a minute"
    )
    checkout = parser.parse_args().authors
    if checkout and not (checkout / "sim_2d.py").is_file():
        parser.error(f"there is no sim_2d.py in {checkout}")
    with tempfile.TemporaryDirectory() as name:
        # A child's peak memory includes its parent's size, so the commands run before QuantEcon is
        # loaded.
        folder = Path(name)
        parts = commands(folder), beside_the_authors(folder, checkout), beside_quantecon()
        return report(itertools.chain(*parts))


if __name__ == "__main__":
    sys.exit(main())
