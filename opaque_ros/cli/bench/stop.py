"""`opaque stop`: halts the arm, and holds the trial until `opaque resume`.

It is no emergency stop.
"""

import argparse

from opaque_ros.cli.bench import connection

add_arguments = connection.add_arguments


def run(arguments: argparse.Namespace) -> None:
    connection.call("stop", arguments)
