"""Random `reach` games, and Eq. 4 over every point that play can come to.

It tries every joint action, and works from the game's file, sharing no code with the solver.
"""

import functools
import itertools
import random

import numpy as np

from opaque_ros.games.files.schema import game_from_plain
from tests.solver.brute_force import BruteForce

HUMANS = (
    {"model": "bayesian"},
    {"model": "likelihood"},
    {"model": "incremental", "rate": 0.25},
    {"model": "bounded-memory", "rate": 0.3},
)
TIE = 1e-11


def random_reach(seed, *, steps, headings, type_count=2, human=HUMANS[0], own_goals=False):
    """A game's file. Its bounds often clip, and each type has more headings than the one before."""
    rng = random.Random(seed)
    speed = round(rng.uniform(0.05, 0.25), 3)
    bounds = {
        axis: [round(sign * speed * steps * rng.uniform(0.3, 1.3), 3) for sign in (-1, 1)]
        for axis in "xy"
    }

    def point(scale):
        return [round(scale * rng.uniform(*bounds[axis]), 3) for axis in "xy"]

    goals = {
        f"goal{index}": {
            "at": point(1),
            "value": round(rng.uniform(0.5, 3), 2),
            "falloff": round(rng.uniform(1, 10), 1),
        }
        for index in range(rng.randint(1, 4))
    }
    shuffled = rng.sample([360 * index / headings for index in range(headings)], headings)
    counts = [*sorted(rng.sample(range(1, headings), type_count - 1)), headings]
    cuts = [0, *sorted(rng.sample(range(1, 20), type_count - 1)), 20]
    types = {
        f"type{index}": {
            "prior": (cuts[index + 1] - cuts[index]) / 20,
            "headings": shuffled[:count],
        }
        | ({"goal": rng.choice(list(goals))} if own_goals else {})
        for index, count in enumerate(counts)
    }
    return {
        "game": "reach",
        "steps": steps,
        "start": point(0.4),
        "bounds": bounds,
        "speed": speed,
        "share": round(rng.uniform(0.2, 0.8), 2),
        "headings": headings,
        "goals": goals,
        "types": types,
        "human": human,
    }


class ExactReach:
    """`hidden_for` and `shown_by` constrain it. `bonus` is a baseline's, at the game's weight."""

    def __init__(self, plain, *, bonus=None, hidden_for=0, shown_by=None):
        self.plain, self.bonus = plain, bonus
        self.hidden_for, self.shown_by = hidden_for, shown_by
        self.game = game_from_plain(plain, "a random game")
        self.beliefs = BruteForce(self.game)
        self.names = self.game.human_actions
        angles = np.linspace(0, 2 * np.pi, plain["headings"], endpoint=False)
        self.units = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        self.type_actions = [list(map(self.names.index, t.actions)) for t in self.game.robot_types]
        self.joint_actions = list(itertools.product(range(len(angles)), *self.type_actions))

        self.points, self.next_index = [np.array([plain["start"]], float)], []
        for _ in range(plain["steps"] - 1):
            arrivals = self.moved(self.points[-1])
            keys = (arrivals.round(10) @ [1, 1j]).ravel()
            _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
            self.points.append(arrivals.reshape(-1, 2)[firsts])
            self.next_index.append(inverse.reshape(arrivals.shape[:3]))
        self.values = functools.cache(self._values)
        self.last_reward = functools.cache(self._last_reward)

    def moved(self, points, human=slice(None), robot=slice(None)):
        """By [human's heading, robot's heading, point, axis]."""
        share, units = self.plain["share"], self.units
        blend = share * units[human, None, None] + (1 - share) * units[None, robot, None]
        low, high = np.transpose(list(self.plain["bounds"].values()))
        return np.clip(points + self.plain["speed"] * blend, low, high)

    def final_reward(self, points, type_index):
        own = list(self.plain["types"].values())[type_index].get("goal")
        goals = [goal for name, goal in self.plain["goals"].items() if own in (None, name)]
        return np.max(
            [g["value"] - g["falloff"] * np.hypot(*(points - g["at"]).T) for g in goals], axis=0
        )

    def _last_reward(self, human, robot, type_index):
        arrivals = self.moved(self.points[-1], slice(human, human + 1), slice(robot, robot + 1))
        return self.final_reward(arrivals[0, 0], type_index)

    def learnt(self, belief, robots, type_index):
        assigned = tuple(self.names[robot] for robot in robots)
        ones = (1,) * len(belief)
        return self.beliefs.learn(None, belief, assigned, assigned[type_index], ones)

    def worth(self, step, belief, joint):
        """Eq. 4's sum for one joint action, at every point of a step."""
        human, *robots = joint
        believed = [index for index, share in enumerate(belief) if share]
        weight = self.game.transparency.weight
        total = np.zeros(len(self.points[step]))
        if step < self.hidden_for and len({robots[index] for index in believed}) > 1:
            return total - np.inf
        if self.bonus == "distance":
            apart = np.abs(self.units[robots[0]] - self.units[robots[1]]).sum()
            total += weight * self.plain["speed"] * (1 - self.plain["share"]) * apart
        for index in believed:
            after = self.learnt(belief, robots, index)
            if step + 1 == self.shown_by and max(after) < 1:
                return total - np.inf
            if step + 1 == self.plain["steps"]:
                onward = self.last_reward(human, robots[index], index)
            else:
                onward = self.values(step + 1, after)[self.next_index[step][human, robots[index]]]
            bonus = weight * float(after[index]) if self.bonus == "legibility" else 0
            total += float(belief[index]) * (onward + bonus)
        return total

    def _values(self, step, belief):
        worths = (self.worth(step, belief, joint) for joint in self.joint_actions)
        return functools.reduce(np.maximum, worths)

    @property
    def value(self):
        value = self.values(0, self.beliefs.prior)[0]
        return None if value == -np.inf else value

    def optimal(self, step, node, belief):
        least = self.values(step, belief)[node] - TIE
        return [j for j in self.joint_actions if self.worth(step, belief, j)[node] >= least]

    def rollout(self, type_index):
        """The reward and the final belief of one type with the rational human."""
        node, belief, point = 0, self.beliefs.prior, self.points[0]
        for step in range(self.plain["steps"]):
            human, *robots = self.optimal(step, node, belief)[0]
            point = self.moved(point)[human, robots[type_index]]
            belief = self.learnt(belief, robots, type_index)
            if step < len(self.next_index):
                node = self.next_index[step][human, robots[type_index], node]
        return self.final_reward(point, type_index)[0], belief

    def replay(self, rollout):
        """What a rollout's actions earn in the true dynamics."""
        point = self.points[0]
        for human, robot in zip(rollout.human_actions, rollout.robot_actions, strict=True):
            point = self.moved(point)[self.names.index(human), self.names.index(robot)]
        return self.final_reward(point, self.game.type_index(rollout.robot_type))[0]
