"""Times fitting and simulated power, and measures the simulation's false-positive rate.

    python benchmarks/people.py TOWERS.csv    # the published towers

It exits with 1 if a target is missed. The comparison needs statsmodels and pandas.
"""

import itertools
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM

from opaque_ros.games import load_game
from opaque_ros.people import load_people
from opaque_ros.people.built_in import Copier
from opaque_ros.people.game_view import RecordedMove
from opaque_ros.people.population import save_people
from opaque_ros.people.simulation import SimulatedPerson
from opaque_ros.solver import solve
from opaque_ros.trial.game_in_play import GameInPlay

REPEATS = 3
STUDIES, PARTICIPANTS = 1000, 40
STATSMODELS_STUDIES = 20
NULL_STUDIES = 10_000
REPLAYS = 200
POLICIES = ("opaque", "transparent")
MAX_FIT_SECONDS, MAX_POWER_SECONDS = 10, 30
ALPHA = 0.05
ALPHA_TOLERANCE = 3 * math.sqrt(ALPHA * (1 - ALPHA) / NULL_STUDIES)
"""Three standard errors."""

POWER_COMMAND = ("study", "power", "--participants", PARTICIPANTS)
NULL_PROTOCOL = """\
# The towers' design, with the opaque robot under both names.
version: 1
title: No effect
seed: 1
repeats: 2
tasks: {tower: {game: tower}}
policies: {one: {kind: opaque}, other: {kind: opaque}}
hypotheses: {more: {measure: reward, compare: {policy: [one, other]}, expect: greater}}
texts: {consent: None., instructions: None., debrief: None.}
"""


def run_opaque(folder, *arguments):
    command = [sys.executable, "-m", "opaque_ros", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def read_clocks():
    """Return the wall-clock time, and the CPU time that child processes have used, in seconds."""
    times = os.times()
    return np.array([time.monotonic(), times.children_user + times.children_system])


def time_command(label, folder, *arguments):
    """Print a command's median times, and return the wall-clock one."""
    durations = []
    for _ in range(REPEATS):
        start = read_clocks()
        run_opaque(folder, *arguments)
        durations.append(read_clocks() - start)
    wall, cpu = np.median(durations, axis=0)
    print(f"{label}: {wall:.1f} s ({cpu:.1f} CPU)", flush=True)
    return wall


def time_statsmodels():
    cells = np.random.default_rng(0).normal(size=(PARTICIPANTS, 2, 2))
    rows = [(*index, value) for index, value in np.ndenumerate(cells)]
    frame = pd.DataFrame(rows, columns=["participant", "policy", "robot_type", "reward"])
    start = time.process_time()
    for _ in range(STATSMODELS_STUDIES):
        AnovaRM(frame, "reward", "participant", ["policy", "robot_type"]).fit()
    seconds = (time.process_time() - start) * STUDIES / STATSMODELS_STUDIES
    print(
        "Only their tests, at that one size, by statsmodels' AnovaRM "
        f"(scaled from {STATSMODELS_STUDIES}): {seconds:.1f} s of CPU"
    )


def without_learning(population):
    def copier(people):
        return Copier(people.opening, people.after_match, people.after_miss)

    return replace(
        population,
        people=copier(population.people),
        individuals=tuple(map(copier, population.individuals)),
        resamples=tuple(map(copier, population.resamples)),
    )


def false_positive_rates(folder, people_file):
    (folder / "null.yaml").write_text(NULL_PROTOCOL)
    options = "--people", people_file, "--studies", NULL_STUDIES, "--json"
    result = json.loads(run_opaque(folder, *POWER_COMMAND, "null.yaml", *options))
    curves = result["hypotheses"] | result["effects"]
    rates = {name: curve["power"][-1] for name, curve in curves.items()}
    listed = ", ".join(f"{name} {rate:.2%}" for name, rate in rates.items())
    print(f"False positives in {NULL_STUDIES:,} studies of {people_file}, at {ALPHA:.0%}: {listed}")
    return rates.values()


def yellow_openings(folder, towers):
    """Replay the published schedule with the fitted people, and count their yellow openings."""
    population, game = load_people(folder / "people.yaml"), load_game("tower")
    tables = {name: solve(game, transparent=name == "transparent").table for name in POLICIES}
    published = pd.read_csv(towers).sort_values(["participant", "tower"])
    rng, is_yellow = random.Random(0), []
    for _, (_, games) in itertools.product(range(REPLAYS), published.groupby("participant")):
        people, experience = rng.choice(population.individuals), None
        for algorithm, robot_type in zip(games.algorithm, games.robot_type, strict=True):
            played = GameInPlay.begin(tables[algorithm], robot_type)
            person = SimulatedPerson.begin(people, played.table, experience)
            while not played.over:
                move = RecordedMove(person.draw_move(rng), played.proposed)
                played, person = played.after(move.human, move.robot), person.after(move)
            experience = people.learn(experience, person.seen)
            is_yellow.append(person.seen[0].human == "yellow")
    halves = np.reshape(is_yellow, (REPLAYS, published.participant.nunique(), 2, -1)).mean((1, 3))
    (first, second), (low, high) = halves.mean(axis=0), np.percentile(np.diff(halves), (2.5, 97.5))
    print(
        f"Yellow openings of simulated {population.people.name} people: {first:.0%}, then "
        f"{second:.0%}; in 95% of {REPLAYS} replays the rise is {low:.0%} to {high:.0%}"
    )


def main(folder, towers):
    fit = "fit", towers, "--game", "tower", "--output", "people.yaml"
    crossover = "crossover", "tower", "--people", "people.yaml", "--max-steps", 12
    power = *POWER_COMMAND, "towers", "--people", "people.yaml", "--studies", STUDIES
    fit_seconds = time_command("Fitting, with the bootstrap and the report", folder, *fit)
    time_command("Planning 12 lengths, with intervals", folder, *crossover)
    label = f"{STUDIES:,} studies of {PARTICIPANTS}, with the figure"
    power_seconds = time_command(label, folder, *power)
    time_statsmodels()
    yellow_openings(folder, towers)
    save_people(without_learning(load_people(folder / "people.yaml")), folder / "copiers.yaml")
    worst_error = max(abs(rate - ALPHA) for rate in false_positive_rates(folder, "copiers.yaml"))
    # Learning is an order effect. The schedule cancels it, but the tests count it as noise.
    highest_with_learning = max(false_positive_rates(folder, "people.yaml"))

    targets = {
        f"fitting within {MAX_FIT_SECONDS} s": fit_seconds <= MAX_FIT_SECONDS,
        f"simulating within {MAX_POWER_SECONDS} s": power_seconds <= MAX_POWER_SECONDS,
        "a false-positive rate equal to alpha": worst_error <= ALPHA_TOLERANCE,
        "no more with learning": highest_with_learning <= ALPHA + ALPHA_TOLERANCE,
    }
    missed = [target for target, is_met in targets.items() if not is_met]
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve())
