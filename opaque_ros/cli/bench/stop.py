"""`opaque stop`: halts the arm until `opaque resume`. It is not an emergency stop."""

import argparse

from opaque_ros.cli.bench import connection

add_arguments = connection.add_arguments


def run(arguments: argparse.Namespace) -> None:
    connection.call_service("stop", arguments)
