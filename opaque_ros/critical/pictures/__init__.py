"""Drawing states. A `Sketch` is all that an `Artist` of one's own needs."""

from opaque_ros.critical.pictures.sketch import ACTION, Sketch, png_uri

__all__ = ["ACTION", "Sketch", "png_uri"]
