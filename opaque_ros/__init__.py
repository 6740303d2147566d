"""Decide whether a collaborative robot should reveal its type, and run the answer on an arm."""

from opaque_ros.version import __version__ as __version__
