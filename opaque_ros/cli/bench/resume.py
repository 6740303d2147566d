"""`opaque resume`: goes on after a stop or a fault. An interrupted arm goes home first."""

import argparse

from opaque_ros.cli.bench import connection

add_arguments = connection.add_arguments


def run(arguments: argparse.Namespace) -> None:
    connection.call_service("resume", arguments)
