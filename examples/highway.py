"""Trains a car with SAC for longer and for shorter, briefs both policies, and tests the briefings.

    pip install '.[learned]' highway-env
    python examples/highway.py highway-run

As in Huang et al., the actor is a mixture of four Gaussians. The test asks whether a random action
really costs more in a critical state than in a random one.

Each seed gets a folder with both models, both briefings and a page with the two side by side. The
figures go to results.json. A model file is a pickle, so load only your own.
"""

import argparse
import copy
import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import highway_env
import numpy as np
import torch
from highway_pictures import (
    LANE_WIDTH,
    SIGHT_AHEAD,
    SIGHT_BEHIND,
    Car,
    Scene,
    describe,
    draw,
    name_steering,
)

from opaque_ros.critical import (
    Selection,
    brief_black_box,
    briefing_html,
    find_critical,
    save_briefing,
)
from opaque_ros.critical.gym import GymArtist, Visit, revisit, roll_out
from opaque_ros.critical.mixture import MixtureSAC
from opaque_ros.critical.sac import SacPolicy

STEPS_PER_SECOND = 3
MAX_STEERING = np.radians(2.5)
RUNS = ("longer", "shorter")
SHORTER_FRACTION = 0.3
"""The shorter run's share of the steps, as in the paper's 3,000 and 10,000 iterations."""
METHODS = ("value", "entropy")
LOSS_HORIZON = 5 * STEPS_PER_SECOND
FIRST_TEST_ROAD = 1000
ROLLOUT = slice(0, 25 * STEPS_PER_SECOND, 2)
"""Every second step of 25 s of driving. A study takes a minute to show it, as the paper's did."""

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


def make_env() -> gymnasium.Env:
    gymnasium.register_envs(highway_env)
    env = gymnasium.make("highway-fast-v0", config=ENV_CONFIG, disable_env_checker=True)
    return LaneObservation(env)


class HighwayArtist(GymArtist):
    """Draws the cars itself, which takes less space than highway-env's rendered frames."""

    def __init__(self, policy: SacPolicy) -> None:
        super().__init__(make_env())
        self._steering = dict(zip(policy.actions, policy.grid[:, 0], strict=True))
        self._scene = functools.cache(self._replay)

    def caption(self, state: Visit) -> str:
        return describe(self._scene(state))

    def draw(self, state: Visit, action: str | None) -> str:
        return draw(self._scene(state), None if action is None else self._steering[action])

    def _replay(self, visit: Visit) -> Scene:
        revisit(self.env, visit)
        own, *others = self.env.unwrapped.road.vehicles
        traffic = [
            Car(other.position[1], other.position[0] - own.position[0], other.heading)
            for other in sorted(others, key=lambda other: other.position[0])
        ]
        in_sight = tuple(car for car in traffic if -SIGHT_BEHIND < car.ahead < SIGHT_AHEAD)
        return Scene(Car(own.position[1], heading=own.heading), in_sight)


def train(steps: int, seed: int, folder: Path) -> None:
    """Save both models. The shorter run is the longer one, stopped early."""
    model = MixtureSAC(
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


def costs_of_random_actions(
    policy: SacPolicy, drive: list[Visit], probed: set[Visit], rng: np.random.Generator
) -> dict[Visit, float]:
    """Replay a drive. At each probed state, measure the reward that one random action loses.

    Each cost is the mean over three actions, one drawn from each third of the steering range.
    """
    env, costs = make_env(), {}
    revisit(env, drive[0])
    for visit in drive:
        if visit in probed:
            on_policy = sum(later.reward for later in drive[visit.step :][:LOSS_HORIZON])
            draws = np.linspace(-1, 1, 4)[:-1] + rng.uniform(0, 2 / 3, 3)
            after_random = [return_after(env, policy, np.float32([first])) for first in draws]
            costs[visit] = on_policy - float(np.mean(after_random))
        env.step(visit.episode_actions[visit.step])
    return costs


def return_after(env: gymnasium.Env, policy: SacPolicy, action: np.ndarray) -> float:
    """Return the reward over the horizon, in a copy of the environment, from a first action."""
    env, total = copy.deepcopy(env), 0.0
    for _ in range(LOSS_HORIZON):
        observation, reward, crashed, has_arrived, _ = env.step(action)
        total += float(reward)
        if crashed or has_arrived:
            break
        action = policy.act(observation)
    return total


@dataclass(frozen=True)
class Estimate:
    """A mean, and how much of its error comes from each independent cluster of values."""

    mean: float
    errors: np.ndarray

    @classmethod
    def of(cls, clusters: Sequence[Sequence[float]]) -> "Estimate":
        values = np.concatenate(clusters)
        residuals = [sum(cluster) - len(cluster) * values.mean() for cluster in clusters]
        return cls(float(values.mean()), np.array(residuals) / len(values))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.mean - other.mean, self.errors - other.errors)

    def figures(self) -> dict[str, float | None]:
        count = len(self.errors)
        if count < 2:
            return {"mean": self.mean, "standard_error": None}
        variance = self.errors @ self.errors * count / (count - 1)
        return {"mean": self.mean, "standard_error": float(np.sqrt(variance))}


def measure(policy: SacPolicy, drives: list[list[Visit]], probes: int, seed: int) -> dict[str, Any]:
    """Return how well a policy drives, and the cost of a random action in each kind of state."""
    rng = np.random.default_rng(seed)
    visits = [visit for drive in drives for visit in drive]
    assessment = policy.assess(visits)
    candidates = {"random": np.arange(len(visits))}
    for method in METHODS:
        found = find_critical(assessment, Selection(method=method))
        candidates[method] = np.flatnonzero(found.critical)
    probed = {
        kind: {visits[row] for row in rng.permutation(rows)[:probes]}
        for kind, rows in candidates.items()
    }
    all_probed = set().union(*probed.values())
    costs = [costs_of_random_actions(policy, drive, all_probed, rng) for drive in drives]
    # The states of one drive are alike, so each drive is one cluster.
    cost = {
        kind: Estimate.of([[drive[visit] for visit in drive if visit in states] for drive in costs])
        for kind, states in probed.items()
    }
    returns = [[sum(visit.reward for visit in drive)] for drive in drives]
    return {
        "return": Estimate.of(returns).figures(),
        "drives_finished": sum(drive[-1].reward > 0 for drive in drives),
        "cost": {kind: estimate.figures() for kind, estimate in cost.items()},
        "extra_cost": {method: (cost[method] - cost["random"]).figures() for method in METHODS},
    }


def agreement(policies: Sequence[SacPolicy], visits: list[Visit]) -> dict[str, float]:
    """Have both policies judge the same states, since their own drives share only the first."""
    first, second = (find_critical(policy.assess(visits)) for policy in policies)
    return {
        "states": len(visits),
        "critical_for_both": int((first.critical & second.critical).sum()),
        "critical_for_each": int(first.critical.sum()),
        "shown_for_both": len(np.intersect1d(first.shown, second.shown)),
    }


def brief_and_measure(folder: Path, roads: range, probes: int, seed: int) -> dict[str, Any]:
    """Write the briefings of one seed's two models, and return their figures."""
    figures: dict[str, Any] = {}
    policies, briefings, all_visits = [], [], []
    for run in RUNS:
        model = MixtureSAC.load(folder / f"{run}.zip", device="cpu")
        policy = SacPolicy(model, name=lambda action: name_steering(action[0]), statistics=False)
        drives = roll_out(make_env(), policy.act, roads)
        visits = [visit for drive in drives for visit in drive]
        briefing = brief_black_box(
            policy,
            HighwayArtist(policy),
            visits,
            rollout=visits[ROLLOUT],  # After a crash, it goes on with the next road.
            title=f"SAC after {model.num_timesteps:,} steps",
        )
        save_briefing(briefing, folder / f"highway-{run}.json")
        figures[run] = measure(policy, drives, probes, seed)
        policies.append(policy)
        briefings.append(briefing)
        all_visits += visits
    (folder / "briefing.html").write_text(briefing_html(*briefings), encoding="utf-8")
    return {**figures, "agreement": agreement(policies, all_visits)}


def extra_cost_over_seeds(by_seed: dict[int, Any], run: str, method: str) -> dict[str, Any]:
    """Each seed counts once, so that the error includes the luck of training."""
    means = [[figures[run]["extra_cost"][method]["mean"]] for figures in by_seed.values()]
    return Estimate.of(means).figures()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Brief a longer and a shorter SAC run.")
    add = parser.add_argument
    add("folder", type=Path)
    add("--steps", type=int, default=10_000, help="of the longer run (default: %(default)s)")
    add("--episodes", type=int, default=30, help="to collect states from (default: %(default)s)")
    add("--probes", type=int, default=100, help="states of each kind to test (default: 100)")
    add("--seeds", type=int, nargs="+", default=[0, 1, 2], help="one per training (default: 0 1 2)")
    add("--trained", action="store_true", help="use the folder's models, and train none")
    options = parser.parse_args()
    if min(options.steps, options.episodes, options.probes) < 2:
        parser.error("the steps, episodes and probes must each be at least 2")
    if min(options.seeds) < 0:
        parser.error("a seed must not be negative")
    return options


def main() -> None:
    options = parse_options()
    torch.set_num_threads(1)
    roads = range(FIRST_TEST_ROAD, FIRST_TEST_ROAD + options.episodes)
    by_seed = {}
    for seed in options.seeds:
        folder = options.folder / f"seed-{seed}"
        folder.mkdir(parents=True, exist_ok=True)
        if not options.trained:
            print(f"Seed {seed}: training for {options.steps:,} steps", flush=True)
            train(options.steps, seed, folder)
        by_seed[seed] = brief_and_measure(folder, roads, options.probes, seed)
        print(f"Seed {seed}: open {folder / 'briefing.html'}", flush=True)

    extra_cost = {
        run: {method: extra_cost_over_seeds(by_seed, run, method) for method in METHODS}
        for run in RUNS
    }
    results = json.dumps({"seeds": by_seed, "extra_cost": extra_cost}, indent=2)
    (options.folder / "results.json").write_text(results + "\n")
    print(results)


if __name__ == "__main__":
    main()
