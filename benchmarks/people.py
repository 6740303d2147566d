"""Times fitting and simulated power, and measures the simulation's false-positive rate.

    python benchmarks/people.py TOWERS.csv    # the published towers

It exits with 1 if a target is missed. The comparison needs statsmodels and pandas.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM

REPEATS = 3
STUDIES, PARTICIPANTS = 1000, 40
STATSMODELS_STUDIES = 20
NULL_STUDIES = 10_000
MAX_FIT_SECONDS, MAX_POWER_SECONDS = 10, 30
ALPHA = 0.05
ALPHA_TOLERANCE = 3 * math.sqrt(ALPHA * (1 - ALPHA) / NULL_STUDIES)
"""Three standard errors."""

POWER_COMMAND = ("study", "power", "--people", "people.yaml", "--participants", PARTICIPANTS)
NULL_PROTOCOL = """\
# The towers' design, with the opaque robot under both names.
version: 1
title: No effect
seed: 1
repeats: 2
tasks: {tower: {game: tower}}
policies: {one: {kind: opaque}, other: {kind: opaque}}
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


def false_positive_rates(folder):
    (folder / "null.yaml").write_text(NULL_PROTOCOL)
    output = run_opaque(folder, *POWER_COMMAND, "null.yaml", "--studies", NULL_STUDIES, "--json")
    rates = {effect: by_size[-1] for effect, by_size in json.loads(output)["power"].items()}
    for effect, rate in rates.items():
        print(
            f"False positives for {effect} in {NULL_STUDIES:,} studies, at {ALPHA:.0%}: {rate:.2%}"
        )
    return rates.values()


def main(folder, towers):
    fit = "fit", towers, "--game", "tower", "--output", "people.yaml"
    crossover = "crossover", "tower", "--people", "people.yaml", "--max-steps", 12
    power = *POWER_COMMAND, "towers", "--studies", STUDIES
    fit_seconds = time_command("Fitting, with the bootstrap and the report", folder, *fit)
    time_command("Planning 12 lengths, with intervals", folder, *crossover)
    label = f"{STUDIES:,} studies of {PARTICIPANTS}, with the figure"
    power_seconds = time_command(label, folder, *power)
    time_statsmodels()
    worst_error = max(abs(rate - ALPHA) for rate in false_positive_rates(folder))

    targets = {
        f"fitting within {MAX_FIT_SECONDS} s": fit_seconds <= MAX_FIT_SECONDS,
        f"simulating within {MAX_POWER_SECONDS} s": power_seconds <= MAX_POWER_SECONDS,
        "a false-positive rate equal to alpha": worst_error <= ALPHA_TOLERANCE,
    }
    missed = [target for target, is_met in targets.items() if not is_met]
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve())
