"""What `stop` and `resume` share: one call to a running rig's service."""

import argparse
import re
from contextlib import closing

from opaque_ros.errors import InputError, OpaqueError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", default="", help="the rig's ROS namespace")
    parser.add_argument("--domain", type=int, help="the rig's ROS domain (default: ROS_DOMAIN_ID)")


def call(service: str, arguments: argparse.Namespace) -> None:
    from opaque_ros.nodes.remote import Remote

    if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", arguments.namespace, re.ASCII):
        raise InputError(f"--namespace {arguments.namespace!r} is not a ROS name")
    if not 0 <= (arguments.domain or 0) <= 232:
        raise InputError(f"--domain must be from 0 to 232, not {arguments.domain}")
    with closing(Remote(arguments.namespace, arguments.domain)) as remote:
        success, message = remote.trigger(service)
    if not success:
        raise OpaqueError(message)
    print(message)
