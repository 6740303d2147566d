"""Measures whether drawing the arm for the display slows the arm's reaction or its stop.

One real-time run alternates between requesting that view and not.

    python -m benchmarks.second_view --pairs 4
"""

import argparse
import random
import tempfile
import threading
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.stops import StopBench
from benchmarks.towers import Stopwatch, draw_tower
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.episodes import play_episode
from opaque_ros.nodes.common import messages

VIEWS = {"without": ("camera.jpg",), "with": ("camera.jpg", "arm.jpg")}
POLL_PERIOD = 0.1
"""Seconds between two requests, as the page makes them."""
SWITCH_TIME = 4.0
"""Seconds in which the simulator starts or stops drawing."""
RESUMES = 10
"""A pause on a busy machine counts as a slow reaction, and does not end the run."""


@contextmanager
def polling_pictures(address, pictures):
    """Request `pictures` as an open page does. Yields a growing set of the distinct arm views."""
    seen, closed = set(), threading.Event()

    def poll():
        while not closed.wait(POLL_PERIOD):
            for name in pictures:
                with urllib.request.urlopen(address + name, timeout=30) as answer:
                    picture = answer.read()
                if picture and name == "arm.jpg":
                    seen.add(hash(picture))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield seen
    finally:
        closed.set()
        thread.join()


def reaction_times(bench, watch, seed):
    """Seconds from the hand leaving to the arm moving, in each round of one tower."""
    algorithm, robot_type, blocks = draw_tower(seed)
    bench.client.request(messages.AbandonGame)
    bench.resume()
    before = len(watch.turns)
    table = shipped_path("policies", f"tower-{algorithm}.json")
    play_episode(
        bench.client, table, robot_type, blocks, seed, say=lambda line: None, resumes=RESUMES
    )
    return [turn["began"] - turn["left"] for turn in watch.turns[before:] if "began" in turn]


def stop_delays(bench, count, seed):
    """Seconds from Stop to slowing, in those of `count` stops that began at speed."""
    rng, delays = random.Random(seed), []
    for _ in range(count):
        bench.get_moving(rng)
        delays.append(bench.measure_stop_service(lock_store=False)[1])
    return [delay for delay in delays if not np.isnan(delay)]


def report(what, seconds):
    print(f"{what}, in ms:")
    if min(map(len, seconds.values())) < 2:
        print("  too few were timed; give more --pairs or --stops")
        return
    for view, times in seconds.items():
        median, worst = 1000 * np.median(times), 1000 * max(times)
        print(f"  {view} the view: median {median:.0f}, worst {worst:.0f}, of {len(times)}")
    welch = stats.ttest_ind(seconds["with"], seconds["without"], equal_var=False)
    low, high = welch.confidence_interval()
    print(f"  the view adds {1000 * low:+.0f} to {1000 * high:+.0f} to the mean (95% interval)")


def main(arguments):
    reactions, delays, frame_rates = ({view: [] for view in VIEWS} for _ in range(3))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nodes = simulated_nodes("simulation", folder / "events.sqlite", {}, {}, {"port": 0})
        with local_rig(nodes, folder) as (client, processes):
            bench = StopBench(client, processes)
            watch = Stopwatch(client, bench.rig.tower.x)
            for pair in range(arguments.pairs):
                for view in sorted(VIEWS, reverse=pair % 2):
                    with polling_pictures(client.display_url, VIEWS[view]) as pictures:
                        bench.wait_simulated(SWITCH_TIME)
                        began = bench.time
                        reactions[view] += reaction_times(bench, watch, pair)
                        frame_rates[view].append(len(pictures) / (bench.time - began))
                        delays[view] += stop_delays(bench, arguments.stops, pair)
    report("From the hand leaving to the arm moving", reactions)
    report("From Stop to 2% slower", delays)
    print(
        f"The view showed {np.mean(frame_rates['with']):.1f} new pictures a second during a tower."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--pairs", type=int, default=4, help="turns with the view, and as many without"
    )
    parser.add_argument("--stops", type=int, default=12, help="in each turn, after one tower")
    main(parser.parse_args())
