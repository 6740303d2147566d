"""Decide whether a collaborative robot should reveal its type, and run the answer on an arm."""

__version__ = "0.2.0"
