"""What rig files and arm files have in common."""

from opaque_ros.errors import InputError


def require_positive(record: object, *names: str) -> None:
    for name in names:
        if getattr(record, name) <= 0:
            raise InputError(f"{name} must be above 0, not {getattr(record, name):g}")
