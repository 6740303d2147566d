"""Trains a longer and a shorter SAC run on highway-env, briefs both, and measures what their
critical states mean.

    pip install '.[learned]' highway-env
    python examples/highway.py highway-run

The folder gets both models, both briefings, a page with the two side by side, and the figures as
results.json. A model file is a pickle: load only your own.
"""

import argparse
import copy
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import highway_env
import numpy as np
import torch
from stable_baselines3 import SAC

from opaque_ros.critical import brief_black_box, briefing_html, find_critical, save_briefing
from opaque_ros.critical.gym import GymArtist, Visit, revisit, roll_out
from opaque_ros.critical.pictures import Sketch
from opaque_ros.critical.sac import SacPolicy

HERTZ = 3
LOCK = np.radians(2.5)
LANE_WIDTH, SIGHT = 4, 35
SHORTER = 0.3
"""The shorter run's share of the steps, as in the paper's 3,000 and 10,000 iterations."""
HORIZON = 5 * HERTZ
FIRST_UNSEEN_SEED = 1000
# As highway-env paints them.
ROAD, OWN_CAR, TRAFFIC = "#646464", "#c8c800", "#64c8ff"

# The car holds 25 m/s among slower traffic, and only steers. It earns 1 a step until it crashes or
# leaves the road.
TASK = {
    "action": {"type": "ContinuousAction", "longitudinal": False, "steering_range": [-LOCK, LOCK]},
    "observation": {"type": "AttributesObservation", "attributes": []},
    "simulation_frequency": 2 * HERTZ,
    "policy_frequency": HERTZ,
    "vehicles_count": 6,
    "ego_spacing": 1,
    "duration": 25,
    "offroad_terminal": True,
    "high_speed_reward": 0,
    "right_lane_reward": 0,
    "offscreen_rendering": True,
    "screen_width": 420,
    "screen_height": 230,
    "scaling": 8,
    "centering_position": [0.25, 0.5],
}


class Lanes(gymnasium.ObservationWrapper):
    """The car's place in its lane and its heading, then how near and how fast the next car is in
    each lane around.

    highway-env's own table of vehicles takes three times as long to build as the traffic takes to
    simulate.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (10,), np.float32)

    def observation(self, observation: Any) -> np.ndarray:
        road, car = self.env.unwrapped.road, self.env.unwrapped.vehicle
        own = car.lane_index[2]
        seen = [(car.position[1] - own * LANE_WIDTH) / 2, 5 * car.heading, own == 0, own == 2]
        for lane in (own - 1, own, own + 1):
            gaps = [
                (other.position[0] - car.position[0], other.speed)
                for other in road.vehicles
                if other is not car
                and abs(other.position[1] - lane * LANE_WIDTH) < 0.75 * LANE_WIDTH
            ]
            gap, speed = min(
                (each for each in gaps if -8 < each[0] < SIGHT), default=(SIGHT, car.speed)
            )
            seen += [1 - gap / SIGHT, (car.speed - speed) / 5]
        return np.array(seen, np.float32)


def make_env(render_mode: str | None = None) -> gymnasium.Env:
    return Lanes(
        gymnasium.make(
            "highway-fast-v0", config=TASK, render_mode=render_mode, disable_env_checker=True
        )
    )


def steering(action: np.ndarray) -> str:
    degrees = np.degrees(LOCK) * action[0]
    return (
        "straight on"
        if abs(degrees) < 1e-6
        else f"{'right' if degrees > 0 else 'left'} {abs(degrees):.1f}°"
    )


class HighwayArtist(GymArtist):
    """Draws the steering as an arrow from the car, much exaggerated."""

    def __init__(self, policy: SacPolicy) -> None:
        super().__init__(make_env("rgb_array"))
        self._turns = dict(zip(policy.actions, policy.grid[:, 0], strict=True))

    def caption(self, state: Visit) -> str:
        return (
            f"{state.step / HERTZ:.0f} s into drive {state.seed}. Traffic runs from left to right."
        )

    def explain(self, sketch: Sketch) -> None:
        sketch.explain("the policy's car", ROAD).box(4, 15, 40, 18, OWN_CAR)
        sketch.explain("other traffic", ROAD).box(4, 15, 40, 18, TRAFFIC)

    def mark(self, sketch: Sketch, state: Visit, action: str) -> None:
        x, y, turn = 0.25 * sketch.width + 20, 0.5 * sketch.height, 0.8 * self._turns[action]
        sketch.arrow(x, y, x + 50 * np.cos(turn), y + 50 * np.sin(turn))
        sketch.explain("its steering, much exaggerated", ROAD).arrow(4, 24, 44, 24)
        sketch.banner(action)


def train(steps: int, seed: int, folder: Path) -> None:
    """The shorter run is the longer one stopped early, which is what a second run from the same
    seed would be.
    """
    model = SAC(
        "MlpPolicy",
        make_env(),
        learning_rate=1e-3,
        learning_starts=min(500, steps // 10),
        batch_size=128,
        gamma=0.95,
        policy_kwargs={"net_arch": [64, 64]},
        seed=seed,
        device="cpu",
    )
    early = round(SHORTER * steps)
    model.learn(early).save(folder / "shorter.zip")
    model.learn(steps - early, reset_num_timesteps=False).save(folder / "longer.zip")


def cost_of_a_random_action(
    env: gymnasium.Env, policy: SacPolicy, visit: Visit, rng: np.random.Generator
) -> float:
    """The return really lost over the horizon by one random action, after which the policy drives
    on.

    The mean of one draw from each third of the steering range, so a state costs four short drives.
    """
    revisit(env, visit)
    draws = np.linspace(-1, 1, 4)[:-1] + rng.uniform(0, 2 / 3, 3)
    own, *others = (
        _drive_on(copy.deepcopy(env), policy, first)
        for first in (policy.act(visit.observation), *draws.astype(np.float32)[:, None])
    )
    return own - float(np.mean(others))


def _drive_on(env: gymnasium.Env, policy: SacPolicy, action: np.ndarray) -> float:
    total = 0.0
    for _ in range(HORIZON):
        observation, reward, crashed, _, _ = env.step(action)
        total += float(reward)
        if crashed:
            break
        action = policy.act(observation)
    return total


def mean_and_error(numbers: Sequence[float], drives: Sequence[int]) -> dict[str, float | None]:
    """The states of one drive are alike, so the standard error is clustered by drive.

    One drive gives none.
    """
    mean, count = float(np.mean(numbers)), len(set(drives))
    by_drive = np.bincount(drives, np.subtract(numbers, mean))
    error = (
        float(np.sqrt(by_drive @ by_drive * count / (count - 1))) / len(numbers)
        if count > 1
        else None
    )
    return {"mean": mean, "standard_error": error}


def measure(
    policy: SacPolicy, episodes: list[list[Visit]], probes: int, seed: int
) -> dict[str, Any]:
    env, rng = make_env(), np.random.default_rng(seed)
    visits = [visit for episode in episodes for visit in episode]
    drives = [number for number, episode in enumerate(episodes) for _ in episode]
    returns = [sum(visit.reward for visit in episode) for episode in episodes]
    pools = {
        "critical": np.flatnonzero(find_critical(policy.assess(visits)).critical),
        "random": range(len(visits)),
    }
    figures: dict[str, Any] = {
        "states": len(visits),
        "return": mean_and_error(returns, range(len(episodes))),
        "episodes_finished": sum(episode[-1].reward > 0 for episode in episodes),
    }
    for name, pool in pools.items():
        rows = rng.permutation(pool)[:probes]
        costs = [cost_of_a_random_action(env, policy, visits[row], rng) for row in rows]
        figures[f"cost_at_{name}_states"] = {
            **mean_and_error(costs, [drives[row] for row in rows]),
            "states": len(rows),
        }
    return figures


def agreement(policies: Sequence[SacPolicy], visits: list[Visit]) -> dict[str, float]:
    """Both policies judge the same states, since their own drives share none but the first."""
    first, second = (find_critical(policy.assess(visits)) for policy in policies)
    return {
        "states": len(visits),
        "critical_for_both": int((first.critical & second.critical).sum()),
        "critical_for_each": int(first.critical.sum()),
        "shown_for_both": len(np.intersect1d(first.shown, second.shown)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Brief a longer and a shorter SAC run on a highway."
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--steps", type=int, default=20_000, help="of the longer run (default: %(default)s)"
    )
    parser.add_argument(
        "--episodes", type=int, default=30, help="to collect states from (default: %(default)s)"
    )
    parser.add_argument(
        "--probes", type=int, default=100, help="states of each kind to test (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--trained", action="store_true", help="use the folder's models, and train none"
    )
    options = parser.parse_args()
    if min(options.steps, options.episodes, options.probes) < 2:
        parser.error("the steps, episodes and probes must each be at least 2")
    torch.set_num_threads(1)
    gymnasium.register_envs(highway_env)
    folder, began = options.folder, time.monotonic()
    folder.mkdir(parents=True, exist_ok=True)
    if not options.trained:
        print(f"Training for {options.steps:,} steps", flush=True)
        train(options.steps, options.seed, folder)

    results: dict[str, Any] = {}
    policies, briefings, everywhere = [], [], []
    for name in ("longer", "shorter"):
        print(f"Briefing and measuring the {name} run", flush=True)
        model = SAC.load(folder / f"{name}.zip", device="cpu")
        policy = SacPolicy(model, name=steering, statistics=False)
        episodes = roll_out(
            make_env(), policy.act, range(FIRST_UNSEEN_SEED, FIRST_UNSEEN_SEED + options.episodes)
        )
        visits = [visit for episode in episodes for visit in episode]
        title = f"SAC after {model.num_timesteps:,} steps"
        briefings.append(
            brief_black_box(policy, HighwayArtist(policy), visits, rollout=episodes[0], title=title)
        )
        save_briefing(briefings[-1], folder / f"{name}.json")
        results[name] = {
            "steps": model.num_timesteps,
            **measure(policy, episodes, options.probes, options.seed),
        }
        policies.append(policy)
        everywhere += visits
    (folder / "briefing.html").write_text(briefing_html(*briefings), encoding="utf-8")
    results["agreement"] = agreement(policies, everywhere)
    results["minutes"] = {"wall": (time.monotonic() - began) / 60, "cpu": time.process_time() / 60}
    (folder / "results.json").write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
    print(f"Open {folder / 'briefing.html'}")


if __name__ == "__main__":
    main()
