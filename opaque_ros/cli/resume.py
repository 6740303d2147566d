"""`opaque resume`: goes on after a stop or a fault. An interrupted arm goes home first."""

import argparse

from opaque_ros.cli import _trigger

add_arguments = _trigger.add_arguments


def run(arguments: argparse.Namespace) -> None:
    _trigger.call("resume", arguments)
