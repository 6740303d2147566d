"""A node that is being served has no long stall ahead of it. Work is counted, not timed."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

PROBE = """
import gc, json, os, signal, sys
from unittest import mock
from opaque_ros.nodes.common.node import RigNode, serve

class Probe(RigNode):
    def work(self):
        with mock.patch("os.path.realpath", wraps=os.path.realpath) as resolve:
            self.get_logger().warning("The first line of the log.")
        print(json.dumps([resolve.call_count, len(gc.get_objects()), gc.get_freeze_count()]))
        signal.raise_signal(signal.SIGTERM)
        return 0.0

sys.exit(serve(lambda: Probe("probe")))
"""


def test_neither_the_first_log_line_nor_a_collection_walks_the_libraries():
    probe = subprocess.run(
        [sys.executable, "-c", PROBE], capture_output=True, text=True, check=True
    )
    paths_resolved, objects_walked, objects_set_aside = json.loads(probe.stdout)
    assert paths_resolved < 30
    assert objects_walked < objects_set_aside / 5
