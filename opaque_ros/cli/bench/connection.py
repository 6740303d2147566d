"""How a command reaches a running rig, and the one service call that `stop` and `resume` each
make.
"""

import argparse
import re
from contextlib import closing
from typing import TYPE_CHECKING

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.bringup.isolation import is_private, keep_to_this_machine

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the rig's ROS namespace")
    parser.add_argument("--domain", type=int, help="the rig's ROS domain (default: ROS_DOMAIN_ID)")


def connect(arguments: argparse.Namespace) -> "RigClient":
    if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", arguments.namespace, re.ASCII):
        raise InputError(f"--namespace {arguments.namespace!r} is not a ROS name")
    if not 0 <= (arguments.domain or 0) <= 232:
        raise InputError(f"--domain must be from 0 to 232, not {arguments.domain}")
    if is_private(arguments.domain, arguments.namespace):
        keep_to_this_machine()

    from opaque_ros.nodes.clients.rig_client import RigClient

    return RigClient(arguments.namespace, arguments.domain)


def call(service: str, arguments: argparse.Namespace) -> None:
    with closing(connect(arguments)) as client:
        success, message = client.trigger(service)
    if not success:
        raise OpaqueError(message)
    print(message)
