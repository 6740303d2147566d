"""A Python game's drawings as data, so that a policy table can show its states with no code.

A continuous game is drawn at the points of a grid, and its drawings are interpolated between them.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Grid
from opaque_ros.games.drawing.picture import draw_state
from opaque_ros.games.drawing.plane import Plane
from opaque_ros.games.drawing.sketch import Point, Shape, Sketch
from opaque_ros.games.game import Game
from opaque_ros.games.rules import Rules, is_overridden
from opaque_ros.games.states import State
from opaque_ros.games.user_code import is_user_defined

MAX_SHAPES = 1_000_000
"""In the drawings of all of a game's states together."""

_DRAWN_POINTS_PER_AXIS = {1: 201, 2: 31, 3: 9, 4: 5}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ATTRIBUTE_DECIMALS = 2


@dataclass(frozen=True)
class ListedShape:
    """An SVG element."""

    tag: str
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ListedDrawing:
    """One state's sketch. `shapes` and the legend's symbols are indices of `ListedShape`s.

    In a continuous game whose `draw` locates its states, `pixel` is where this one lies.
    """

    width: float
    height: float
    background: str
    shapes: tuple[int, ...] = ()
    legend: Mapping[str, "ListedDrawing"] = field(default_factory=dict)
    pixel: Point | None = None


@dataclass(frozen=True)
class ListedDrawings:
    """The drawing of each of a game's listed states, or of each point of its `drawing_grid`.

    There are no `states` if the game draws only its `plane`.
    """

    plane: Plane | None = None
    shapes: tuple[ListedShape, ...] = ()
    states: tuple[ListedDrawing, ...] = ()

    def __post_init__(self) -> None:
        trial = Sketch()
        for shape in self.shapes:
            trial.shape(shape.tag, shape.text, **shape.attributes)
        trial.uri()
        unchecked = list(self.states)
        while unchecked:
            drawing = unchecked.pop()
            unchecked += drawing.legend.values()
            for index in drawing.shapes:
                if not 0 <= index < len(self.shapes):
                    raise InputError(f"there is no shape number {index}")

    def draw(self, sketch: Sketch, weights: Mapping[int, float]) -> None:
        """Interpolate the drawings of the `states` with these indices and weights.

        Whatever differs between them in more than its numbers is taken from the heaviest.
        """
        indices = sorted(weights, key=weights.__getitem__, reverse=True)
        drawings = [self.states[index] for index in indices]
        self._draw(sketch, drawings, [weights[index] for index in indices])

    def _draw(
        self, sketch: Sketch, drawings: Sequence[ListedDrawing], weights: Sequence[float]
    ) -> None:
        first = drawings[0]
        sketch.width, sketch.height = first.width, first.height
        sketch.background = first.background
        for layer, index in enumerate(first.shapes):
            shape = self.shapes[index]
            alike = [
                self.shapes[drawing.shapes[layer]]
                if len(drawing.shapes) == len(first.shapes)
                else shape
                for drawing in drawings
            ]
            text = _interpolated([other.text for other in alike], weights, min_decimals=0)
            attributes = {
                key: _interpolated([other.attributes.get(key, "") for other in alike], weights)
                for key in shape.attributes
            }
            sketch.shape(shape.tag, sketch.wording.name(text), **attributes)
        for label, symbol in first.legend.items():
            self._draw(sketch.explain(label), [symbol], [1.0])


def drawing_grid(game: ContinuousGame) -> Grid:
    """The states at which a continuous game's drawings are listed."""
    axes = len(game.box)
    return Grid(game.corners.low, game.corners.high, (_DRAWN_POINTS_PER_AXIS[axes],) * axes)


def list_drawings(game: Game) -> ListedDrawings | None:
    """The drawing of every state that play can reach, or None if the game draws nothing.

    Raises:
        TooLarge: past `MAX_SHAPES`. A game that only inherits its drawing goes without instead.
    """
    plane = game.plane if isinstance(game.plane, Plane) else None
    plane_alone = ListedDrawings(plane) if plane else None
    if not is_overridden(game, Rules, "draw"):
        return plane_alone
    indices: dict[Shape, int] = {}

    def listed(sketch: Sketch, pixel: Point | None = None) -> ListedDrawing:
        shapes = tuple(indices.setdefault(shape, len(indices)) for shape in sketch.shapes)
        legend = {label: listed(symbol) for label, symbol in sketch.legend.items()}
        width, height = float(sketch.width), float(sketch.height)
        return ListedDrawing(width, height, sketch.background, shapes, legend, pixel)

    if isinstance(game, ContinuousGame):
        states = list(map(tuple, drawing_grid(game).points.T.tolist()))
    else:
        states = list(game.tabulated.states)
    drawings, shape_count = [], 0
    for state in states:
        sketch = Sketch()
        locate = draw_state(game, sketch, state)
        pixel = None
        if locate and isinstance(game, ContinuousGame):
            x, y = locate(state)
            pixel = float(x), float(y)
        drawings.append(listed(sketch, pixel))
        shape_count += len(sketch.shapes)
        # The mean so far stands for all the states, so that a vast game is refused at once.
        if shape_count / len(drawings) * len(states) > MAX_SHAPES:
            if not is_user_defined(type(game).draw):
                return plane_alone
            raise TooLarge(
                f"the drawings of the game's {len(states):,} states would have more than "
                f"{MAX_SHAPES:,} shapes, which is the limit; draw fewer, or reduce the states"
            )
    shapes = tuple(ListedShape(tag, text, dict(attributes)) for tag, text, attributes in indices)
    return ListedDrawings(plane, shapes, tuple(drawings)) if shapes else plane_alone


def drawn_labels(game: Game) -> list[str]:
    """Every text in the game's drawings, for a study to translate."""
    drawings = list_drawings(game) or ListedDrawings()
    goals = drawings.plane.goals if drawings.plane else ()
    legends = (label for drawing in drawings.states for label in drawing.legend)
    return [*(goal.name for goal in goals), *(shape.text for shape in drawings.shapes), *legends]


def drawing_deviation(game: Game, other: Game, states: Sequence[State]) -> float:
    """The median, over some states, of the most by which a number in two games' drawings differs.

    Drawings that differ in their elements are infinitely far apart.
    """

    def deviation(state: State) -> float:
        numbers = []
        for drawn in (game, other):
            draw_state(drawn, sketch := Sketch(), state)
            values = (value for shape in sketch.shapes for _, value in shape.attributes)
            geometry = " ".join(value for value in values if not value.startswith("#"))
            numbers.append(np.array(_NUMBER.findall(geometry), float))
        first, second = numbers
        return np.abs(first - second).max(initial=0) if len(first) == len(second) else math.inf

    return float(np.median(list(map(deviation, states))))


def _interpolated(
    texts: Sequence[str], weights: Sequence[float], min_decimals: int = _ATTRIBUTE_DECIMALS
) -> str:
    """The first text, with each number a weighted mean if the texts differ in nothing else."""
    first = texts[0]
    is_colour = first.startswith("#")
    if len(set(texts)) == 1 or is_colour or len({_NUMBER.sub("0", text) for text in texts}) > 1:
        return first
    columns = zip(*map(_NUMBER.findall, texts), strict=True)

    def mean(_: re.Match[str]) -> str:
        numbers = next(columns)
        if len(set(numbers)) == 1:
            return str(numbers[0])
        decimals = max(min_decimals, *(len(number.partition(".")[2]) for number in numbers))
        value = float(np.dot(weights, list(map(float, numbers))))
        return f"{round(value, decimals) + 0.0:.{decimals}f}"

    return _NUMBER.sub(mean, first)
