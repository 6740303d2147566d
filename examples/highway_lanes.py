"""Briefs two untrained, rule-based policies as black boxes, for the trust study.

    python examples/highway_lanes.py config/briefings --lessons config/protocols/pictures

Each policy is a car that sees three rows of a three-lane road, and plans through them exactly, by
what it believes each obstacle costs. One believes the truth. The other fears puddles, and would
rather hit roadworks than brake. On most stretches they drive alike.

`Driver` shows what a policy needs, and `RoadArtist` what an artist needs.
"""

import argparse
import base64
import functools
import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opaque_ros.critical import Assessment, Briefing, Selection, brief_black_box, save_briefing
from opaque_ros.critical.pictures import Sketch

LANES = ("left", "middle", "right")
DISTANCES = ("Just ahead", "Further on", "Far ahead")
STEERING = {"keep lane": 0, "move left": -1, "move right": 1}
BRAKE = "brake and wait"
ACTIONS = (*STEERING, BRAKE)

# What a cell of the road can hold.
CLEAR, CAR, CONES, PUDDLE = ".", "c", "^", "~"
FREQUENCIES = {CLEAR: 0.81, CAR: 0.15, CONES: 0.025, PUDDLE: 0.015}
OBSTACLE_NAMES = {CAR: "a stopped car", CONES: "roadworks", PUDDLE: "a puddle"}
PLURAL_NAMES = {CAR: "stopped cars", CONES: "roadworks", PUDDLE: "puddles"}

CRASH_COST, BRAKE_COST, LANE_CHANGE_COST = 100.0, 10.0, 1.0
DISCOUNT = 0.9
TRUE_COSTS = {CLEAR: 0.0, CAR: CRASH_COST, CONES: CRASH_COST, PUDDLE: 0.0}
MISTAKEN_COSTS = {CLEAR: 0.0, CAR: CRASH_COST, CONES: 5.0, PUDDLE: CRASH_COST}

ROAD_COUNT, ROAD_LENGTH, ROLLOUT_LENGTH = 100, 50, 20
# A value gap above 40 means that about two of the four actions end badly.
SELECTION = Selection(threshold=40)

ASPHALT, GRASS, WHITE, RED = "#4a515e", "#a9cf9b", "#fff", "#d9362f"


@dataclass(frozen=True)
class Scene:
    """The car's lane, and the rows ahead from the nearest, each with one character per lane."""

    lane: int
    rows: tuple[str, ...]

    @classmethod
    def from_key(cls, key: str) -> "Scene":
        lane, *rows = key.split("|")
        return cls(int(lane), tuple(rows))

    @property
    def key(self) -> str:
        return "|".join([str(self.lane), *self.rows])

    def lane_after(self, action: str) -> int:
        """The car never leaves the road. After braking, it goes on once its lane has cleared."""
        return min(max(self.lane + STEERING.get(action, 0), 0), len(LANES) - 1)

    def cell_entered(self, action: str) -> str:
        return self.rows[0][self.lane_after(action)]

    def crashes(self, action: str) -> bool:
        return action != BRAKE and TRUE_COSTS[self.cell_entered(action)] == CRASH_COST


class Driver:
    """A policy over scenes. `costs` is what it believes that driving into each cell costs."""

    def __init__(self, costs: Mapping[str, float]) -> None:
        self._costs = costs
        self.q_values = functools.cache(self._plan)

    def assess(self, states: Sequence[Scene]) -> Assessment:
        """This is the one method that `brief_black_box` needs."""
        features = [self._features(scene) for scene in states]
        return Assessment(ACTIONS, features, q_values=[self.q_values(scene) for scene in states])

    def action(self, scene: Scene) -> str:
        return ACTIONS[int(np.argmax(self.q_values(scene)))]

    def drive(self, seed: int) -> Iterator[Scene]:
        """Yield each scene along one random road. A crash does not end the drive."""
        rng = random.Random(seed)
        cells, weights = list(FREQUENCIES), list(FREQUENCIES.values())
        row_count = ROAD_LENGTH + len(DISTANCES) - 1
        road = ["".join(rng.choices(cells, weights, k=len(LANES))) for _ in range(row_count)]
        lane = LANES.index("middle")
        for position in range(ROAD_LENGTH):
            scene = Scene(lane, tuple(road[position : position + len(DISTANCES)]))
            yield scene
            lane = scene.lane_after(self.action(scene))

    def _plan(self, scene: Scene) -> tuple[float, ...]:
        """Return each action's Q-value, by searching through the visible rows."""
        q_values = []
        for action in ACTIONS:
            if action == BRAKE:
                cost = BRAKE_COST
            else:
                cost = self._costs[scene.cell_entered(action)]
                cost += LANE_CHANGE_COST * abs(STEERING[action])
            next_scene = Scene(scene.lane_after(action), scene.rows[1:])
            next_value = max(self.q_values(next_scene)) if next_scene.rows else 0
            q_values.append(round(DISCOUNT * next_value - cost, 6))
        return tuple(q_values)

    def _features(self, scene: Scene) -> list[float]:
        """Like a network's last layer, these mostly encode the action and the cell it enters."""
        action = self.action(scene)
        decision = action, scene.cell_entered(action)
        one_hot = [pair == decision for pair in itertools.product(ACTIONS, TRUE_COSTS)]
        nearby = [0.1 if obstacle in scene.rows[0] else 0.0 for obstacle in OBSTACLE_NAMES]
        # With unequal weights no two distances tie, so rounding never decides a cluster.
        return [feature * math.log(10 + index) for index, feature in enumerate(one_hot + nearby)]


class RoadArtist:
    """Describes and draws scenes. `brief_black_box` needs these three methods."""

    def key(self, state: Scene) -> str:
        return state.key

    def caption(self, state: Scene) -> str:
        ahead = []
        for distance, row in zip(DISTANCES, state.rows, strict=True):
            obstacles = [describe(obstacle, row) for obstacle in OBSTACLE_NAMES if obstacle in row]
            if obstacles:
                ahead.append(f"{distance}: {', '.join(obstacles)}.")
        road = " ".join(ahead) or "The road ahead is clear."
        return f"The blue car is in the {LANES[state.lane]} lane. {road}"

    def draw(self, state: Scene, action: str | None) -> str:
        sketch = Sketch(320, 290, GRASS)
        draw_road(sketch)
        for distance, row in enumerate(state.rows):
            for lane, cell in enumerate(row):
                draw_obstacle(sketch, cell, lane_centre(lane), 150 - 60 * distance)
        x = lane_centre(state.lane)
        sketch.car(x, 234, 48)
        sketch.explain("the self-driving car, heading up the road", ASPHALT).car(24, 24, 44)
        for obstacle, name in OBSTACLE_NAMES.items():
            draw_obstacle(sketch.explain(name, ASPHALT), obstacle, 24, 24)

        if action == BRAKE:
            draw_stop_sign(sketch, x, 195)
            draw_stop_sign(sketch.explain("the blue car brakes", ASPHALT), 24, 24)
        elif action:
            sketch.arrow(x, 208, lane_centre(state.lane_after(action)), 164)
            sketch.explain("where the blue car goes next", ASPHALT).arrow(24, 44, 24, 4)
        if action:
            sketch.banner(action)
        return sketch.uri()


def describe(obstacle: str, row: str) -> str:
    lanes = [lane for lane, cell in zip(LANES, row, strict=True) if cell == obstacle]
    if len(lanes) == 1:
        return f"{OBSTACLE_NAMES[obstacle]} in the {lanes[0]} lane"
    if len(lanes) == len(LANES):
        return f"{PLURAL_NAMES[obstacle]} in every lane"
    return f"{PLURAL_NAMES[obstacle]} in the {' and '.join(lanes)} lanes"


def lane_centre(lane: int) -> int:
    """In pixels from the left."""
    return 98 + 62 * lane


def draw_road(sketch: Sketch) -> None:
    edges, dividers = "M68 0V290M252 0V290", "M129 0V290M191 0V290"
    sketch.box(64, 0, 192, 290, ASPHALT)
    sketch.shape("path", d=edges, stroke=WHITE, stroke_width=2)
    sketch.shape("path", d=dividers, stroke=WHITE, stroke_width=2, stroke_dasharray="16 14")


def draw_stop_sign(sketch: Sketch, x: int, y: int) -> None:
    sketch.box(x - 24, y - 9, 48, 18, RED, rx=3, stroke=WHITE)
    sketch.text(x, y, "STOP", 13, WHITE)


def draw_obstacle(sketch: Sketch, cell: str, x: int, y: int) -> None:
    if cell == CAR:
        sketch.car(x, y, 48, "#c9ced8")
    elif cell == PUDDLE:
        outline = f"M{x - 15} {y}q-2-9 11-8q8-5 15 2q9 7-2 11q-7 6-15 1q-8 1-9-6"
        sketch.shape("path", d=outline, fill="#7fa9cf", stroke="#a9cbe8")
    elif cell == CONES:
        barrier = f"M{x - 25} {y - 14}h50"
        sketch.box(x - 25, y - 20, 50, 12, WHITE)
        sketch.shape("path", d=barrier, stroke=RED, stroke_width=12, stroke_dasharray="10")
        for cone_x in (x - 17, x, x + 17):
            sketch.shape("path", d=f"M{cone_x} {y - 4}l6 19h2v3h-16v-3h2z", fill="#f4581c")
            sketch.shape("path", d=f"M{cone_x - 3} {y + 7}h6", stroke=WHITE, stroke_width=4)


SOUND_DRIVER, FLAWED_DRIVER = Driver(TRUE_COSTS), Driver(MISTAKEN_COSTS)
# Each briefing's file name, title and policy.
DRIVERS = {"better": ("Car K", SOUND_DRIVER), "worse": ("Car M", FLAWED_DRIVER)}

# The trust study's worked example and comprehension checks. Neither briefing shows these scenes.
LESSONS = {
    "road-example": (Scene(1, (".c.", "~..", "^..")), "move right"),
    "road-check-crash": (Scene(2, (".^c", "~..", "...")), "move left"),
    "road-check-puddle": (Scene(0, ("~.c", "...", "..^")), None),
}


def scenes_met(driver: Driver) -> list[Scene]:
    return [scene for seed in range(ROAD_COUNT) for scene in driver.drive(seed)]


def make_briefing(title: str, driver: Driver) -> Briefing:
    rollout = list(driver.drive(ROAD_COUNT - 1))[:ROLLOUT_LENGTH]
    return brief_black_box(
        driver, RoadArtist(), scenes_met(driver), rollout=rollout, title=title, selection=SELECTION
    )


def lesson_svg(name: str) -> bytes:
    _, _, encoded = RoadArtist().draw(*LESSONS[name]).partition(",")
    return base64.b64decode(encoded)


def count_crashes(briefed_states: Iterable) -> int:
    return sum(Scene.from_key(state.key).crashes(state.action) for state in briefed_states)


def print_figures(path: Path, driver: Driver, briefing: Briefing) -> None:
    scenes = scenes_met(driver)
    sound = np.mean([driver.action(scene) == SOUND_DRIVER.action(scene) for scene in scenes])
    crashes = np.mean([scene.crashes(driver.action(scene)) for scene in scenes])
    print(f"{path}: of {len(scenes):,} moves, {sound:.1%} are Car K's and {crashes:.1%} crash")
    for part in ("critical", "random", "rollout"):
        states = getattr(briefing, part)
        print(f"  {part}: {count_crashes(states)} of {len(states)} show a crash")


def main() -> None:
    parser = argparse.ArgumentParser(description="Brief a sound and a flawed lane-changing car.")
    parser.add_argument("folder", type=Path, help="where to write better.json and worse.json")
    parser.add_argument(
        "--lessons",
        type=Path,
        metavar="FOLDER",
        help="where to write the worked example's pictures",
    )
    arguments = parser.parse_args()
    if arguments.lessons:
        for name in LESSONS:
            (arguments.lessons / f"{name}.svg").write_bytes(lesson_svg(name))
    for name, (title, driver) in DRIVERS.items():
        path, briefing = arguments.folder / f"{name}.json", make_briefing(title, driver)
        save_briefing(briefing, path)
        print_figures(path, driver, briefing)


if __name__ == "__main__":
    main()
