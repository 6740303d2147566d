"""Decide whether a collaborative robot should reveal its type, and run the answer on an arm."""

from opaque_ros._moved import keep_old_names as _keep_old_names

_keep_old_names()
