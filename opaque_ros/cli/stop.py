"""`opaque stop`: halts the arm, and holds the trial until `opaque resume`.

It is no emergency stop.
"""

import argparse

from opaque_ros.cli import _trigger

add_arguments = _trigger.add_arguments


def run(arguments: argparse.Namespace) -> None:
    _trigger.call("stop", arguments)
