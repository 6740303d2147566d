"""The picture of a game so far, as a page shows it."""

from collections.abc import Sequence

from opaque_ros.games.drawing.sketch import ENGLISH, ROBOT_COLOUR, Locate, Sketch, Wording
from opaque_ros.games.rules import Rules, is_overridden
from opaque_ros.games.states import State

_PATH_DOT_RADIUS = 2.5


def draw_state(game: Rules, sketch: Sketch, state: State) -> Locate | None:
    """Call `game.draw`, unless the game has a mere field of that name."""
    draw = type(game).draw if is_overridden(game, Rules, "draw") else Rules.draw
    locate = draw(game, sketch, state)
    return locate if callable(locate) else None


def picture_of(game: Rules, trail: Sequence[State], wording: Wording = ENGLISH) -> str:
    """The last of these states as a `data:` URI, or "" if the game draws nothing.

    Where the state is a place, the path through the earlier ones is drawn too.
    """
    sketch = Sketch(wording=wording)
    locate = draw_state(game, sketch, trail[-1])
    if locate and len(trail) > 1:
        points = list(map(locate, trail))
        sketch.line(points, ROBOT_COLOUR, opacity=0.6)
        for x, y in points[:-1]:
            sketch.circle(x, y, _PATH_DOT_RADIUS, ROBOT_COLOUR)
    return sketch.uri() if sketch.shapes else ""
