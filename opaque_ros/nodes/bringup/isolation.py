"""Keeps a local rig on this machine and away from a lab's robots, whatever the shell's settings.

ROS reads those settings as it is imported, so this module does not import it.
"""

import os
import random
import re
import uuid

from opaque_ros.io.resources import shipped_path

MIDDLEWARE = "rmw_fastrtps_cpp"
"""Jazzy's default, and the only one in the `ros` extra. Zenoh cannot be kept to one machine."""

_PRIVATE_DOMAINS = range(215, 232)
"""Clear of Linux's ephemeral ports, and far from the 0-101 that labs are told to choose from."""
_PRIVATE_NAMESPACE = re.compile(r"/?opaque_[0-9a-f]{6}")
_FAST_DDS_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_LAB_VARIABLE_PREFIXES = (
    "RMW_",
    "RCL_ASSERT_RMW_",
    "FASTDDS_",
    "FASTRTPS_",
    "CYCLONEDDS_",
    "ZENOH_",
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_LOCALHOST_ONLY",
    "ROS_SECURITY_",
    "GZ_RELAY",
    "GZ_DISCOVERY_",
)
"""Environment variables that choose a middleware, name other hosts, or admit only a lab's nodes."""


def keep_to_this_machine() -> None:
    """Replace a lab's middleware settings in the environment of this process and its children."""
    for name in list(os.environ):
        if name.startswith(_LAB_VARIABLE_PREFIXES):
            del os.environ[name]
    os.environ.update(
        udp_environment(),
        RMW_IMPLEMENTATION=MIDDLEWARE,
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        # Fast DDS would read a DEFAULT_FASTRTPS_PROFILES.xml in the working directory.
        SKIP_DEFAULT_XML_FILE="1",
        GZ_IP="127.0.0.1",
    )


def udp_environment() -> dict[str, str]:
    """The variables that make Fast DDS receive by UDP, unless the user has their own profile.

    After a `kill -9`, shared memory can leave a restarted node unable to receive.
    """
    if _FAST_DDS_PROFILE in os.environ:
        return {}
    return {_FAST_DDS_PROFILE: str(shipped_path("config", "udp.xml"))}


def private_domain() -> int:
    """A random ROS domain, never the one in `ROS_DOMAIN_ID`."""
    lab_domain = os.environ.get("ROS_DOMAIN_ID", "").strip()
    return random.choice([domain for domain in _PRIVATE_DOMAINS if str(domain) != lab_domain])


def private_namespace() -> str:
    return f"/opaque_{uuid.uuid4().hex[:6]}"


def is_private(domain: int | None, namespace: str) -> bool:
    """Whether these belong to a local rig, which a client reaches only with the same settings."""
    return domain in _PRIVATE_DOMAINS and _PRIVATE_NAMESPACE.fullmatch(namespace) is not None
