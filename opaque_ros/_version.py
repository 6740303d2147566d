"""Which release of the package this is."""

import functools
from importlib import metadata


@functools.cache
def version() -> str:
    """As setup.py gives it, or "unknown" in a checkout that was never installed."""
    try:
        return metadata.version("opaque_ros")
    except metadata.PackageNotFoundError:
        return "unknown"
