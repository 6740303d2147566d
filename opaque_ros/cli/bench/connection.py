"""How a command reaches a running rig: `--namespace` and `--domain`."""

import argparse
import re
from contextlib import closing
from typing import TYPE_CHECKING

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.bringup.isolation import is_private, keep_to_this_machine

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient

_NAMESPACE = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
_MAX_DOMAIN = 232


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the rig's ROS namespace")
    parser.add_argument("--domain", type=int, help="the rig's ROS domain (default: ROS_DOMAIN_ID)")


def connect(arguments: argparse.Namespace) -> "RigClient":
    if not _NAMESPACE.fullmatch(arguments.namespace):
        raise InputError(f"--namespace {arguments.namespace!r} is not a ROS name")
    if not 0 <= (arguments.domain or 0) <= _MAX_DOMAIN:
        raise InputError(f"--domain must be from 0 to {_MAX_DOMAIN}, not {arguments.domain}")
    if is_private(arguments.domain, arguments.namespace):
        keep_to_this_machine()

    # Only now, since ROS reads its settings as it is imported.
    from opaque_ros.nodes.clients.rig_client import RigClient

    return RigClient(arguments.namespace, arguments.domain)


def call_service(name: str, arguments: argparse.Namespace) -> None:
    """Call one of the rig's `Trigger` services, and print its answer."""
    with closing(connect(arguments)) as client:
        success, message = client.trigger(name)
    if not success:
        raise OpaqueError(message)
    print(message)
