"""Two lane-changing cars that need no training, as black boxes.

This makes the trust study's pictures.

    python examples/highway_lanes.py config/briefings --lessons config/protocols/pictures

Each car sees three rows of a three-lane road, and plans through them exactly by what it believes
each thing costs. One is right. The other fears puddles, and would rather hit roadworks than brake.
On most stretches they drive alike.
"""

import argparse
import base64
import functools
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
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

CLEAR, CAR, CONES, PUDDLE = ".", "c", "^", "~"
NAMES = {
    CAR: ("a stopped car", "stopped cars"),
    CONES: ("roadworks",) * 2,
    PUDDLE: ("a puddle", "puddles"),
}
FREQUENCIES = {CLEAR: 0.81, CAR: 0.15, CONES: 0.025, PUDDLE: 0.015}

CRASH, WAIT, LANE_CHANGE, DISCOUNT = 100.0, 10.0, 1.0, 0.9
TRUE_COSTS = {CLEAR: 0.0, CAR: CRASH, CONES: CRASH, PUDDLE: 0.0}
MISTAKEN_COSTS = {CLEAR: 0.0, CAR: CRASH, CONES: 5.0, PUDDLE: CRASH}

ASPHALT = "#4a515e"
ROADS, ROAD_LENGTH, ROLLOUT_LENGTH = 100, 50, 20
# Of the four actions, about two must end badly.
SELECTION = Selection(threshold=40)


@dataclass(frozen=True)
class Scene:
    """The car's lane, and the rows ahead from the nearest, each with a character for each lane."""

    lane: int
    rows: tuple[str, ...]


class Driver:
    """A `BlackBox` over scenes. `costs` is what it believes that driving into each thing costs."""

    def __init__(self, costs: Mapping[str, float]) -> None:
        self._costs = costs
        self.q_values = functools.cache(self._plan)

    def assess(self, states: Sequence[Scene]) -> Assessment:
        return Assessment(
            ACTIONS, list(map(self._features, states)), q_values=list(map(self.q_values, states))
        )

    def action(self, scene: Scene) -> str:
        return ACTIONS[int(np.argmax(self.q_values(scene)))]

    def drive(self, seed: int) -> Iterator[tuple[Scene, str]]:
        """Each scene and action along one random road. A crash does not end the drive."""
        rng = random.Random(seed)
        road = [
            "".join(rng.choices(*zip(*FREQUENCIES.items(), strict=True), k=3))
            for _ in range(ROAD_LENGTH + 2)
        ]
        lane = 1
        for place in range(ROAD_LENGTH):
            scene = Scene(lane, tuple(road[place : place + len(DISTANCES)]))
            action = self.action(scene)
            yield scene, action
            lane = lane_after(scene, action)

    def _features(self, scene: Scene) -> list[float]:
        """Like a network's last layer, mostly the decision: the action, and what lies in the lane
        that it leads to.
        """
        action, row = self.action(scene), scene.rows[0]
        decision = [
            pair == (action, row[lane_after(scene, action)])
            for pair in itertools.product(ACTIONS, TRUE_COSTS)
        ]
        features = [*decision, *(0.1 * (thing in row) for thing in NAMES)]
        # Unequal weights, so that no two distances tie and rounding never decides a cluster.
        return [feature * math.log(10 + place) for place, feature in enumerate(features)]

    def _plan(self, scene: Scene) -> tuple[float, ...]:
        values = []
        for action in ACTIONS:
            lane = lane_after(scene, action)
            cost = (
                WAIT
                if action == BRAKE
                else self._costs[scene.rows[0][lane]] + LANE_CHANGE * abs(STEERING[action])
            )
            later = max(self.q_values(Scene(lane, scene.rows[1:]))) if scene.rows[1:] else 0
            values.append(round(DISCOUNT * later - cost, 6))
        return tuple(values)


def lane_after(scene: Scene, action: str) -> int:
    """The car stays on the road whatever it does.

    After braking it goes on once its lane has cleared.
    """
    return min(max(scene.lane + STEERING.get(action, 0), 0), len(LANES) - 1)


def crashes(scene: Scene, action: str) -> bool:
    return action != BRAKE and TRUE_COSTS[scene.rows[0][lane_after(scene, action)]] == CRASH


class RoadArtist:
    """The `Artist` for scenes."""

    def key(self, state: Scene) -> str:
        return f"{state.lane}|{'|'.join(state.rows)}"

    def caption(self, state: Scene) -> str:
        sentences = [f"The blue car is in the {LANES[state.lane]} lane."]
        for distance, row in zip(DISTANCES, state.rows, strict=True):
            seen = [_in_words(thing, row) for thing in NAMES if thing in row]
            sentences += [f"{distance}: {', '.join(seen)}."] if seen else []
        return " ".join(sentences if sentences[1:] else [*sentences, "The road ahead is clear."])

    def draw(self, state: Scene, action: str | None) -> str:
        sketch = Sketch(320, 290, "#a9cf9b")
        sketch.box(64, 0, 192, 290, ASPHALT)
        sketch.shape("path", d="M68 0V290M252 0V290", stroke="#fff", stroke_width=2)
        sketch.shape(
            "path",
            d="M129 0V290M191 0V290",
            stroke="#fff",
            stroke_width=2,
            stroke_dasharray="16 14",
        )
        for (distance, row), lane in itertools.product(enumerate(state.rows), range(len(LANES))):
            _draw_thing(sketch, row[lane], _across(lane), 150 - 60 * distance)
        x = _across(state.lane)
        sketch.car(x, 234, 48)
        sketch.explain("the self-driving car, heading up the road", ASPHALT).car(24, 24, 44)
        for thing, (name, _) in NAMES.items():
            _draw_thing(sketch.explain(name, ASPHALT), thing, 24, 24)
        if action == BRAKE:
            _draw_stop(sketch, x, 195)
            _draw_stop(sketch.explain("the blue car brakes", ASPHALT), 24, 24)
        elif action:
            sketch.arrow(x, 208, _across(lane_after(state, action)), 164)
            sketch.explain("where the blue car goes next", ASPHALT).arrow(24, 44, 24, 4)
        if action:
            sketch.banner(action)
        return sketch.uri()


def _in_words(thing: str, row: str) -> str:
    lanes, (one, many) = (
        [lane for lane, there in zip(LANES, row, strict=True) if there == thing],
        NAMES[thing],
    )
    if len(lanes) == 1:
        return f"{one} in the {lanes[0]} lane"
    return (
        f"{many} in every lane"
        if len(lanes) == len(LANES)
        else f"{many} in the {' and '.join(lanes)} lanes"
    )


def _across(lane: int) -> int:
    return 98 + 62 * lane


def _draw_stop(sketch: Sketch, x: int, y: int) -> None:
    sketch.box(x - 24, y - 9, 48, 18, "#d9362f", rx=3, stroke="#fff")
    sketch.text(x, y, "STOP", 13, "#fff")


def _draw_thing(sketch: Sketch, thing: str, x: int, y: int) -> None:
    if thing == CAR:
        sketch.car(x, y, 48, "#c9ced8")
    elif thing == PUDDLE:
        outline = f"M{x - 15} {y}q-2-9 11-8q8-5 15 2q9 7-2 11q-7 6-15 1q-8 1-9-6"
        sketch.shape("path", d=outline, fill="#7fa9cf", stroke="#a9cbe8")
    elif thing == CONES:
        sketch.box(x - 25, y - 20, 50, 12, "#fff")
        sketch.shape(
            "path",
            d=f"M{x - 25} {y - 14}h50",
            stroke="#d9362f",
            stroke_width=12,
            stroke_dasharray="10",
        )
        for at in (x - 17, x, x + 17):
            sketch.shape("path", d=f"M{at} {y - 4}l6 19h2v3h-16v-3h2z", fill="#f4581c")
            sketch.shape("path", d=f"M{at - 3} {y + 7}h6", stroke="#fff", stroke_width=4)


DRIVERS = {"better": ("Car K", Driver(TRUE_COSTS)), "worse": ("Car M", Driver(MISTAKEN_COSTS))}


# The trust study's worked example and its check. Neither car meets these scenes in its briefing.
LESSONS = {
    "road-example": (Scene(1, (".c.", "~..", "^..")), "move right"),
    "road-check-crash": (Scene(2, (".^c", "~..", "...")), "move left"),
    "road-check-puddle": (Scene(0, ("~.c", "...", "..^")), None),
}


def briefing_of(title: str, driver: Driver) -> Briefing:
    scenes = [scene for seed in range(ROADS) for scene, _ in driver.drive(seed)]
    run = scenes[-ROAD_LENGTH:][:ROLLOUT_LENGTH]
    return brief_black_box(
        driver, RoadArtist(), scenes, rollout=run, title=title, selection=SELECTION
    )


def lesson(name: str) -> bytes:
    return base64.b64decode(RoadArtist().draw(*LESSONS[name]).partition(",")[2])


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
    folder = arguments.folder
    if arguments.lessons:
        for name in LESSONS:
            (arguments.lessons / f"{name}.svg").write_bytes(lesson(name))
    for name, (title, driver) in DRIVERS.items():
        briefing = briefing_of(title, driver)
        save_briefing(briefing, folder / f"{name}.json")
        moves = [move for seed in range(ROADS) for move in driver.drive(seed)]
        sound = [DRIVERS["better"][1].action(scene) == action for scene, action in moves]
        print(
            f"{folder / name}.json: of {len(moves):,} moves, {np.mean(sound):.1%} are the sound "
            "car's",
            end="",
        )
        print(f" and {np.mean([crashes(*move) for move in moves]):.1%} crash")
        for part in ("critical", "random", "rollout"):
            shown = getattr(briefing, part)
            print(
                f"  {part}: {sum(crashes(scene_of(e.key), e.action) for e in shown)} of "
                f"{len(shown)} show a crash"
            )


def scene_of(key: str) -> Scene:
    lane, *rows = key.split("|")
    return Scene(int(lane), tuple(rows))


if __name__ == "__main__":
    main()
