"""A Python game's drawings as data, so that a policy table can show its states with no code."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.drawing.picture import draw_state
from opaque_ros.games.drawing.plane import Plane
from opaque_ros.games.drawing.sketch import Shape, Sketch
from opaque_ros.games.game import Game
from opaque_ros.games.rules import Rules, is_overridden
from opaque_ros.games.user_code import is_user_defined

MAX_SHAPES = 1_000_000
"""In the drawings of all of a game's states together."""


@dataclass(frozen=True)
class ListedShape:
    """An SVG element."""

    tag: str
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ListedDrawing:
    """One state's sketch. `shapes` and the legend's symbols are indices of `ListedShape`s."""

    width: float
    height: float
    background: str
    shapes: tuple[int, ...] = ()
    legend: Mapping[str, "ListedDrawing"] = field(default_factory=dict)


@dataclass(frozen=True)
class ListedDrawings:
    """The drawing of each state, in the order of the game's listed states.

    There are no `states` if the game draws only its `plane`.
    """

    plane: Plane | None = None
    shapes: tuple[ListedShape, ...] = ()
    states: tuple[ListedDrawing, ...] = ()

    def __post_init__(self) -> None:
        for shape in self.shapes:
            Sketch().shape(shape.tag, shape.text, **shape.attributes)
        unchecked = list(self.states)
        while unchecked:
            drawing = unchecked.pop()
            unchecked += drawing.legend.values()
            for index in drawing.shapes:
                if not 0 <= index < len(self.shapes):
                    raise InputError(f"there is no shape number {index}")

    def draw(self, sketch: Sketch, drawing: ListedDrawing) -> None:
        sketch.width, sketch.height = drawing.width, drawing.height
        sketch.background = drawing.background
        for index in drawing.shapes:
            shape = self.shapes[index]
            sketch.shape(shape.tag, sketch.wording.name(shape.text), **shape.attributes)
        for label, symbol in drawing.legend.items():
            self.draw(sketch.explain(label), symbol)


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

    def listed(sketch: Sketch) -> ListedDrawing:
        shapes = tuple(indices.setdefault(shape, len(indices)) for shape in sketch.shapes)
        legend = {label: listed(symbol) for label, symbol in sketch.legend.items()}
        width, height = float(sketch.width), float(sketch.height)
        return ListedDrawing(width, height, sketch.background, shapes, legend)

    states, drawings, shape_count = game.tabulated.states, [], 0
    for state in states:
        sketch = Sketch()
        draw_state(game, sketch, state)
        drawings.append(listed(sketch))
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
