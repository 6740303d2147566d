"""Draws and describes the road of highway.py for people, with the car heading up the picture.

    python examples/highway_pictures.py config/protocols/pictures

That writes the trust study's worked example and comprehension checks, in the briefings' style.
"""

import argparse
import base64
import math
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.critical.pictures import Sketch

LANES = ("left", "middle", "right")
LANE_WIDTH, CAR_LENGTH = 4, 5  # metres
SIGHT_AHEAD, SIGHT_BEHIND = 35, 8  # metres, between the cars' centres
STRAIGHT = math.radians(1)
"""A car whose heading is within this of the road's is described as pointing straight."""

# Pixels per metre. Widths are stretched so that `Sketch.car` covers exactly what a car does.
ALONG, ACROSS = 8, 11
WIDTH, HEIGHT, OWN_CAR_Y = 320, 380, 292  # pixels
PATH_LENGTH, ARROW_LENGTH = 200, 52  # pixels
FULL_STEERING_ANGLE = math.radians(45)
"""By how much the arrow turns when the car steers as hard as it can."""
ASPHALT, GRASS, WHITE, GREY, LIGHT_BLUE = "#4a515e", "#55814b", "#fff", "#c9ced8", "#8fc1ff"


@dataclass(frozen=True)
class Car:
    """Where a car is.

    Attributes:
        across: Metres to the right of the left lane's centre.
        ahead: Metres ahead of the self-driving car.
        heading: Radians to the right of the road's direction.
    """

    across: float
    ahead: float = 0.0
    heading: float = 0.0

    @property
    def lane(self) -> str:
        return LANES[min(max(round(self.across / LANE_WIDTH), 0), len(LANES) - 1)]


@dataclass(frozen=True)
class Scene:
    """The self-driving car, and the other cars that it can see."""

    own: Car
    traffic: tuple[Car, ...] = ()


def name_steering(steering: float) -> str:
    """Name an action, from -1 for hard left to 1 for hard right."""
    if round(steering, 2) == 0:
        return "do not steer"
    return f"steer {'right' if steering > 0 else 'left'} {abs(steering):.0%}"


def describe(scene: Scene) -> str:
    """Say in words what the picture shows."""
    own = scene.own
    pointing = "straight ahead"
    if abs(own.heading) >= STRAIGHT:
        side = "right" if own.heading > 0 else "left"
        pointing = f"{abs(math.degrees(own.heading)):.0f}° to the {side}"
    others = [f"{_distance(car)} in the {car.lane} lane" for car in scene.traffic]
    traffic = f"Other cars: {', '.join(others)}." if others else "No other car is near."
    return f"The blue car is in the {own.lane} lane, pointing {pointing}. {traffic}"


def draw(scene: Scene, steering: float | None = None) -> str:
    """Return the scene, with the car's steering if given, as a `data:` URI."""
    sketch = Sketch(WIDTH, HEIGHT, GRASS)
    _draw_road(sketch)
    for car in scene.traffic:
        x, y, angle = _pose(car)
        sketch.car(x, y, CAR_LENGTH * ALONG, GREY, math.degrees(angle))
    x, y, angle = _pose(scene.own)
    _draw_path(sketch, x, y, *_towards(x, y, angle, PATH_LENGTH))
    sketch.car(x, y, CAR_LENGTH * ALONG, heading=math.degrees(angle))

    sketch.explain("self-driving car", ASPHALT).car(24, 24, 40)
    sketch.explain("slower car", ASPHALT).car(24, 24, 40, GREY)
    _draw_path(sketch.explain("where it points", ASPHALT), 24, 46, 24, 2)
    if steering is not None:
        nose = _towards(x, y, angle, CAR_LENGTH * ALONG / 2)
        sketch.arrow(*nose, *_towards(*nose, angle + steering * FULL_STEERING_ANGLE, ARROW_LENGTH))
        sketch.explain("how it steers", ASPHALT).arrow(24, 44, 24, 4)
        sketch.banner(name_steering(steering))
    return sketch.uri()


def _distance(car: Car) -> str:
    gap = abs(car.ahead) - CAR_LENGTH
    if gap <= 0:
        return "alongside"
    return f"{math.ceil(gap)} m {'ahead' if car.ahead > 0 else 'behind'}"


def _pose(car: Car) -> tuple[float, float, float]:
    """Return a car's centre in pixels, and its angle in the picture in radians."""
    angle = math.atan2(ACROSS * math.sin(car.heading), ALONG * math.cos(car.heading))
    return WIDTH / 2 + ACROSS * (car.across - LANE_WIDTH), OWN_CAR_Y - ALONG * car.ahead, angle


def _towards(x: float, y: float, angle: float, length: float) -> tuple[float, float]:
    return x + length * math.sin(angle), y - length * math.cos(angle)


def _draw_road(sketch: Sketch) -> None:
    lane = LANE_WIDTH * ACROSS
    left = (WIDTH - len(LANES) * lane) // 2
    dividers = f"M{left + lane} 0V{HEIGHT}M{left + 2 * lane} 0V{HEIGHT}"
    sketch.box(left, -2, len(LANES) * lane, HEIGHT + 2, ASPHALT, stroke=WHITE, stroke_width=2)
    sketch.shape("path", d=dividers, stroke=WHITE, stroke_dasharray="16 14")


def _draw_path(sketch: Sketch, x: float, y: float, to_x: float, to_y: float) -> None:
    line = f"M{x:.0f} {y:.0f}L{to_x:.0f} {to_y:.0f}"
    sketch.shape("path", d=line, stroke=LIGHT_BLUE, stroke_width=4, stroke_dasharray="4")


# Made up, so that they show nothing of either policy. Each has a scene and the steering in it.
LESSONS = {
    "highway-example": (Scene(Car(4), (Car(0, 3), Car(4, 12))), 0.6),
    "highway-check-edge": (Scene(Car(-1.2, heading=math.radians(-5)), (Car(8, 22),)), -0.6),
    "highway-check-pass": (Scene(Car(8), (Car(4, 10),)), None),
}


def lesson_svg(name: str) -> bytes:
    _, _, encoded = draw(*LESSONS[name]).partition(",")
    return base64.b64decode(encoded)


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Draw the trust study's worked example and checks."
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in LESSONS:
        (folder / f"{name}.svg").write_bytes(lesson_svg(name))


if __name__ == "__main__":
    main()
