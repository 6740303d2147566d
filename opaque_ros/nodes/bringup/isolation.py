"""Keeps a local rig on this machine and apart from the lab's robots, whatever middleware the shell
is set up for.

Nothing here imports ROS, which reads these settings as it loads.
"""

import os
import random
import re
import uuid

from opaque_ros.io.resources import shipped_path

MIDDLEWARE = "rmw_fastrtps_cpp"
"""Jazzy's default, and the only one in the `ros` extra. Zenoh could not be kept to this machine."""

_PRIVATE_DOMAINS = range(215, 232)
"""Valid on Linux, clear of its ephemeral ports, and far from the 0-101 that labs are told to choose
from.
"""
_PRIVATE_NAMESPACE = re.compile(r"/?opaque_[0-9a-f]{6}")
_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_LAB_SETTINGS = (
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
"""How the variables begin that choose a middleware, name other hosts, or admit only the lab's own
nodes.
"""


def keep_to_this_machine() -> None:
    """Replace the lab's middleware settings in this process's environment, which its children
    inherit.
    """
    for name in [name for name in os.environ if name.startswith(_LAB_SETTINGS)]:
        del os.environ[name]
    os.environ.update(
        over_udp(),
        RMW_IMPLEMENTATION=MIDDLEWARE,
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        SKIP_DEFAULT_XML_FILE="1",  # Fast DDS would read a DEFAULT_FASTRTPS_PROFILES.xml in the working directory.
        GZ_IP="127.0.0.1",
    )


def over_udp() -> dict[str, str]:
    """The environment that keeps a node out of shared memory, unless the user has a Fast DDS
    profile of their own.
    """
    return {} if _PROFILE in os.environ else {_PROFILE: str(shipped_path("config", "udp.xml"))}


def private_domain() -> int:
    """A random one, never the lab's."""
    taken = os.environ.get("ROS_DOMAIN_ID", "").strip()
    return random.choice([domain for domain in _PRIVATE_DOMAINS if str(domain) != taken])


def private_namespace() -> str:
    return f"/opaque_{uuid.uuid4().hex[:6]}"


def is_private(domain: int | None, namespace: str) -> bool:
    """Whether this is the address of a local rig, which only a client with the same settings can
    reach.
    """
    return domain in _PRIVATE_DOMAINS and _PRIVATE_NAMESPACE.fullmatch(namespace) is not None
