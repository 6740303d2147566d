"""Times fitting and power by simulation, counts the simulation's false alarms, and exits 1 if a
target is missed.

python benchmarks/people.py TOWERS.csv    # the published towers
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

RUNS = 3
STUDIES, PARTICIPANTS = 1000, 40
PEER_STUDIES = 20
STUDIES_WITHOUT_EFFECT = 10_000
MOST_SECONDS_TO_FIT, MOST_SECONDS_TO_SIMULATE = 10, 30
LEVEL = 0.05
LEVEL_TOLERANCE = 3 * math.sqrt(LEVEL * (1 - LEVEL) / STUDIES_WITHOUT_EFFECT)
"""Three standard errors."""


def opaque(folder, *words):
    command = [sys.executable, "-m", "opaque_ros", *map(str, words)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def clocks():
    """The time on the wall, and the processor time that commands have used."""
    used = os.times()
    return np.array([time.monotonic(), used.children_user + used.children_system])


def timed(label, folder, *words):
    """The median time on the wall."""
    seconds = []
    for _ in range(RUNS):
        began = clocks()
        opaque(folder, *words)
        seconds.append(clocks() - began)
    wall, cpu = np.median(seconds, axis=0)
    print(f"{label}: {wall:.1f} s ({cpu:.1f} CPU)", flush=True)
    return wall


def time_peer():
    cells = np.random.default_rng(0).normal(size=(PARTICIPANTS, 2, 2))
    frame = pd.DataFrame(
        [(*index, value) for index, value in np.ndenumerate(cells)], columns=list("saby")
    )
    began = time.process_time()
    for _ in range(PEER_STUDIES):
        AnovaRM(frame, "y", "s", list("ab")).fit()
    seconds = (time.process_time() - began) * STUDIES / PEER_STUDIES
    print(
        f"Only their tests, at that one size, by statsmodels' AnovaRM (from {PEER_STUDIES}): "
        f"{seconds:.1f} s of CPU"
    )


def count_false_alarms(folder, power):
    """The towers' own design, with the opaque robot under both names."""
    head = {
        "version": 1,
        "title": "No effect",
        "seed": 1,
        "repeats": 2,
        "tasks": {"tower": {"game": "tower"}},
    }
    policies = {name: {"kind": "opaque"} for name in ("one", "other")}
    texts = dict.fromkeys(("consent", "instructions", "debrief"), "None.")
    (folder / "null.yaml").write_text(json.dumps({**head, "policies": policies, "texts": texts}))
    found = json.loads(
        opaque(folder, *power, "null.yaml", "--studies", STUDIES_WITHOUT_EFFECT, "--json")
    )
    for effect, rates in found["power"].items():
        print(
            f"False alarms for {effect} in {STUDIES_WITHOUT_EFFECT:,} studies, at a level of 5%: "
            f"{rates[-1]:.2%}"
        )
    return [rates[-1] for rates in found["power"].values()]


def main(folder, towers):
    fit = "fit", towers, "--game", "tower", "--output", "people.yaml"
    power = "study", "power", "--people", "people.yaml", "--participants", PARTICIPANTS
    crossover = "crossover", "tower", "--people", "people.yaml", "--max-steps", 12
    fitting = timed("Fitting, with resampling and the report", folder, *fit)
    timed("Planning 12 lengths, with intervals", folder, *crossover)
    label = f"{STUDIES:,} studies of {PARTICIPANTS}, with the figure"
    simulating = timed(label, folder, *power, "towers", "--studies", STUDIES)
    time_peer()
    rates = count_false_alarms(folder, power)
    targets = {
        f"fitting within {MOST_SECONDS_TO_FIT} s": fitting <= MOST_SECONDS_TO_FIT,
        f"simulating within {MOST_SECONDS_TO_SIMULATE} s": simulating <= MOST_SECONDS_TO_SIMULATE,
        "false alarms at the test's level": all(
            abs(rate - LEVEL) <= LEVEL_TOLERANCE for rate in rates
        ),
    }
    if missed := [target for target, is_met in targets.items() if not is_met]:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve())
