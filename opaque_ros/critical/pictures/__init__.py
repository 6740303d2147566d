"""Draws states for briefings: `sketch` is a small SVG canvas, and the rest draw games on it."""

from opaque_ros.critical.pictures.sketch import Sketch, png_uri

__all__ = ["Sketch", "png_uri"]
