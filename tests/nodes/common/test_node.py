"""A running node has no long stall ahead of it. The work is counted, not timed."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")
pytestmark = pytest.mark.system

PROBE = """
import gc, json, os, signal, sys
from unittest import mock
from opaque_ros.nodes.common.node import RigNode, run_node

class Probe(RigNode):
    def update(self):
        with mock.patch("os.path.realpath", wraps=os.path.realpath) as resolve:
            self.get_logger().warning("The first line of the log.")
        print(json.dumps([resolve.call_count, len(gc.get_objects()), gc.get_freeze_count()]))
        signal.raise_signal(signal.SIGTERM)
        return 0.0

sys.exit(run_node(lambda: Probe("probe")))
"""


def test_after_warming_up_neither_logging_nor_garbage_collection_walks_the_libraries():
    output = subprocess.check_output([sys.executable, "-c", PROBE], timeout=120)
    paths_resolved, objects_walked, objects_frozen = json.loads(output)
    assert paths_resolved < 30
    assert objects_walked < objects_frozen / 5
