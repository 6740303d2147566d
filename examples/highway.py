"""Trains SAC on highway-env, briefs an early and a late checkpoint, and tests the briefings.

    pip install '.[learned]' highway-env
    python examples/highway.py highway-run

The test asks whether a random action really costs more in a critical state than in a random one.
The folder gets both models, both briefings, a page with the two side by side, and the figures as
results.json. A model file is a pickle, so load only your own.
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

STEPS_PER_SECOND = 3
MAX_STEERING = np.radians(2.5)
LANE_WIDTH, SIGHT_AHEAD, SIGHT_BEHIND = 4, 35, 8  # metres
SHORTER_FRACTION = 0.3
"""The shorter run's share of the steps, as in the paper's 3,000 and 10,000 iterations."""
LOSS_HORIZON = 5 * STEPS_PER_SECOND
FIRST_TEST_SEED = 1000
# As highway-env paints them.
ROAD_COLOUR, CAR_COLOUR, TRAFFIC_COLOUR = "#646464", "#c8c800", "#64c8ff"
CAR_IN_FRAME = (0.25, 0.5)
"""Where the car is drawn, as fractions of the frame's width and height."""

# The car holds 25 m/s among slower traffic, and only steers. It earns 1 per step until it crashes
# or leaves the road.
ENV_CONFIG = {
    "action": {
        "type": "ContinuousAction",
        "longitudinal": False,
        "steering_range": [-MAX_STEERING, MAX_STEERING],
    },
    "observation": {"type": "AttributesObservation", "attributes": []},
    "simulation_frequency": 2 * STEPS_PER_SECOND,
    "policy_frequency": STEPS_PER_SECOND,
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
    "centering_position": list(CAR_IN_FRAME),
}


class LaneObservation(gymnasium.ObservationWrapper):
    """Ten numbers of about unit size: the car's pose, and the nearest car in three lanes.

    highway-env's own table of vehicles takes three times as long to build as the traffic takes to
    simulate.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (10,), np.float32)

    def observation(self, observation: Any) -> np.ndarray:
        car = self.env.unwrapped.vehicle
        _, _, lane = car.lane_index
        offset = car.position[1] - lane * LANE_WIDTH
        is_leftmost, is_rightmost = lane == 0, lane == 2
        features = [offset / 2, 5 * car.heading, is_leftmost, is_rightmost]
        for nearby_lane in (lane - 1, lane, lane + 1):
            gap, speed = self._nearest_car(nearby_lane)
            features += [1 - gap / SIGHT_AHEAD, (car.speed - speed) / 5]
        return np.array(features, np.float32)

    def _nearest_car(self, lane: int) -> tuple[float, float]:
        """Return the gap in metres and the speed in m/s of the first car in sight in a lane."""
        road, car = self.env.unwrapped.road, self.env.unwrapped.vehicle
        in_sight = []
        for other in road.vehicles:
            gap = other.position[0] - car.position[0]
            is_in_lane = abs(other.position[1] - lane * LANE_WIDTH) < 0.75 * LANE_WIDTH
            if other is not car and is_in_lane and -SIGHT_BEHIND < gap < SIGHT_AHEAD:
                in_sight.append((gap, other.speed))
        return min(in_sight, default=(SIGHT_AHEAD, car.speed))


def make_env(render_mode: str | None = None) -> gymnasium.Env:
    env = gymnasium.make(
        "highway-fast-v0", config=ENV_CONFIG, render_mode=render_mode, disable_env_checker=True
    )
    return LaneObservation(env)


def name_steering(action: np.ndarray) -> str:
    degrees = np.degrees(MAX_STEERING) * action[0]
    if abs(degrees) < 1e-6:
        return "straight on"
    return f"{'right' if degrees > 0 else 'left'} {abs(degrees):.1f}°"


class HighwayArtist(GymArtist):
    """Draws the steering as an arrow from the car, much exaggerated."""

    def __init__(self, policy: SacPolicy) -> None:
        super().__init__(make_env("rgb_array"))
        self._steering = dict(zip(policy.actions, policy.grid[:, 0], strict=True))

    def caption(self, state: Visit) -> str:
        seconds = state.step / STEPS_PER_SECOND
        return f"{seconds:.0f} s into drive {state.seed}. Traffic runs from left to right."

    def explain(self, sketch: Sketch) -> None:
        sketch.explain("the policy's car", ROAD_COLOUR).box(4, 15, 40, 18, CAR_COLOUR)
        sketch.explain("other traffic", ROAD_COLOUR).box(4, 15, 40, 18, TRAFFIC_COLOUR)

    def mark(self, sketch: Sketch, state: Visit, action: str) -> None:
        nose_x, nose_y = CAR_IN_FRAME[0] * sketch.width + 20, CAR_IN_FRAME[1] * sketch.height
        radians = 0.8 * self._steering[action]
        sketch.arrow(nose_x, nose_y, nose_x + 50 * np.cos(radians), nose_y + 50 * np.sin(radians))
        sketch.explain("its steering, much exaggerated", ROAD_COLOUR).arrow(4, 24, 44, 24)
        sketch.banner(action)


def train(steps: int, seed: int, folder: Path) -> None:
    """Save both models. The shorter run is the longer one, stopped early."""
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
    shorter_steps = round(SHORTER_FRACTION * steps)
    model.learn(shorter_steps).save(folder / "shorter.zip")
    model.learn(steps - shorter_steps, reset_num_timesteps=False).save(folder / "longer.zip")


def cost_of_random_action(
    env: gymnasium.Env, policy: SacPolicy, visit: Visit, rng: np.random.Generator
) -> float:
    """Return the reward lost in the simulator by one random action, after which the policy drives.

    It averages one draw from each third of the steering range, so a state takes four short drives.
    """
    revisit(env, visit)
    draws = np.linspace(-1, 1, 4)[:-1] + rng.uniform(0, 2 / 3, 3)
    random_actions = draws.astype(np.float32)[:, None]
    on_policy = return_after(env, policy, policy.act(visit.observation))
    after_random = [return_after(env, policy, action) for action in random_actions]
    return on_policy - float(np.mean(after_random))


def return_after(env: gymnasium.Env, policy: SacPolicy, action: np.ndarray) -> float:
    """Return the reward over the horizon, in a copy of the environment, from a first action."""
    env, total = copy.deepcopy(env), 0.0
    for _ in range(LOSS_HORIZON):
        observation, reward, crashed, _, _ = env.step(action)
        total += float(reward)
        if crashed:
            break
        action = policy.act(observation)
    return total


def mean_and_error(values: Sequence[float], drives: Sequence[int]) -> dict[str, float | None]:
    """The states of one drive are alike, so the standard error is clustered by drive."""
    mean, drive_count = float(np.mean(values)), len(set(drives))
    if drive_count < 2:
        return {"mean": mean, "standard_error": None}
    residuals = np.bincount(drives, np.subtract(values, mean))
    error = float(np.sqrt(residuals @ residuals * drive_count / (drive_count - 1))) / len(values)
    return {"mean": mean, "standard_error": error}


def measure(
    policy: SacPolicy, episodes: list[list[Visit]], probes: int, seed: int
) -> dict[str, Any]:
    """Return how well a policy drives, and the cost of a random action in each kind of state."""
    env, rng = make_env(), np.random.default_rng(seed)
    visits = [visit for episode in episodes for visit in episode]
    drives = [number for number, episode in enumerate(episodes) for _ in episode]
    returns = [sum(visit.reward for visit in episode) for episode in episodes]
    figures: dict[str, Any] = {
        "states": len(visits),
        "return": mean_and_error(returns, range(len(episodes))),
        "episodes_finished": sum(episode[-1].reward > 0 for episode in episodes),
    }
    critical_rows = np.flatnonzero(find_critical(policy.assess(visits)).critical)
    for kind, candidates in (("critical", critical_rows), ("random", range(len(visits)))):
        rows = rng.permutation(candidates)[:probes]
        costs = [cost_of_random_action(env, policy, visits[row], rng) for row in rows]
        estimate = mean_and_error(costs, [drives[row] for row in rows])
        figures[f"cost_at_{kind}_states"] = {**estimate, "states": len(rows)}
    return figures


def agreement(policies: Sequence[SacPolicy], visits: list[Visit]) -> dict[str, float]:
    """Have both policies judge the same states, since their own drives share only the first."""
    first, second = (find_critical(policy.assess(visits)) for policy in policies)
    return {
        "states": len(visits),
        "critical_for_both": int((first.critical & second.critical).sum()),
        "critical_for_each": int(first.critical.sum()),
        "shown_for_both": len(np.intersect1d(first.shown, second.shown)),
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Brief a longer and a shorter SAC run.")
    add = parser.add_argument
    add("folder", type=Path)
    add("--steps", type=int, default=20_000, help="of the longer run (default: %(default)s)")
    add("--episodes", type=int, default=30, help="to collect states from (default: %(default)s)")
    add("--probes", type=int, default=100, help="states of each kind to test (default: 100)")
    add("--seed", type=int, default=0)
    add("--trained", action="store_true", help="use the folder's models, and train none")
    options = parser.parse_args()
    if min(options.steps, options.episodes, options.probes) < 2:
        parser.error("the steps, episodes and probes must each be at least 2")
    return options


def main() -> None:
    options = parse_options()
    torch.set_num_threads(1)
    gymnasium.register_envs(highway_env)
    folder, start_time = options.folder, time.monotonic()
    folder.mkdir(parents=True, exist_ok=True)
    if not options.trained:
        print(f"Training for {options.steps:,} steps", flush=True)
        train(options.steps, options.seed, folder)

    results: dict[str, Any] = {}
    policies, briefings, all_visits = [], [], []
    test_seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + options.episodes)
    for name in ("longer", "shorter"):
        print(f"Briefing and measuring the {name} run", flush=True)
        model = SAC.load(folder / f"{name}.zip", device="cpu")
        policy = SacPolicy(model, name=name_steering, statistics=False)
        episodes = roll_out(make_env(), policy.act, test_seeds)
        visits = [visit for episode in episodes for visit in episode]
        title = f"SAC after {model.num_timesteps:,} steps"
        artist = HighwayArtist(policy)
        briefing = brief_black_box(policy, artist, visits, rollout=episodes[0], title=title)
        save_briefing(briefing, folder / f"{name}.json")

        figures = measure(policy, episodes, options.probes, options.seed)
        results[name] = {"steps": model.num_timesteps, **figures}
        policies.append(policy)
        briefings.append(briefing)
        all_visits += visits

    (folder / "briefing.html").write_text(briefing_html(*briefings), encoding="utf-8")
    results["agreement"] = agreement(policies, all_visits)
    wall_seconds = time.monotonic() - start_time
    results["minutes"] = {"wall": wall_seconds / 60, "cpu": time.process_time() / 60}
    (folder / "results.json").write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results, indent=2))
    print(f"Open {folder / 'briefing.html'}")


if __name__ == "__main__":
    main()
