from dataclasses import dataclass

from opaque_ros.errors import OpaqueError


class CheckWarning(OpaqueError):
    """The rig can run, but its operator should know this."""


@dataclass(frozen=True)
class Finding:
    """One that has `passed` may still be a `warning`."""

    item: str
    passed: bool
    detail: str
    warning: bool = False
