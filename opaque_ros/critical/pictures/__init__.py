"""Draws states for briefings. `games` adds the moves to what a game draws of itself."""

from opaque_ros.games.drawing.sketch import Sketch, png_uri

__all__ = ["Sketch", "png_uri"]
