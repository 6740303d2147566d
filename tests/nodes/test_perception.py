from contextlib import closing

import cv2
from sensor_msgs.msg import Image

from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.conversions import time_message
from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.sight import VIDEO_ENDED, View
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.rules import hazard
from tests.support.painted_scenes import KNOWN, PaintedScene


def test_raw_frames_are_read_again_after_some_in_an_unknown_encoding(tmp_path):
    table, sights, stamps = PaintedScene(), [], iter(range(1, 10_000))

    def small(blocks):
        return cv2.pyrDown(table.picture(blocks))[60:, 60:260]

    x0, y0, x1, y1 = (edge // 2 - 60 for edge in table.box(KNOWN))
    save_calibration(calibrate(small(KNOWN), KNOWN, (x0, y0, x1, y1)), tmp_path / "camera.yaml")
    with closing(NodeProcesses(tmp_path)) as processes:
        processes.start(
            "perception",
            {"rig": "none", "calibration": str(tmp_path / "camera.yaml"), "reliable": True},
        )
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            client.node.subscribe(messages.SIGHT, sights.append)
            camera = client.node.create_publisher(Image, messages.IMAGE, 1)

            def show(encoding, wanted):
                image = Image(height=180, width=200, step=600, encoding=encoding)
                image.data = small(["red", "blue"])[..., ::-1].tobytes()
                image.header.stamp = time_message(next(stamps) / 10)
                camera.publish(image)
                return client.within(0.1, lambda: sights and wanted(sights[-1]))

            client.wait("a refusal", lambda: show("mono16", lambda sight: "mono16" in sight.reason))
            client.wait("a reading", lambda: show("rgb8", lambda sight: sight.view is View.CLEAR))
    assert {sight.blocks for sight in sights} == {(), ("red", "blue")}


def test_a_video_that_ends_is_said_to_have_ended(tmp_path):
    table, sights = PaintedScene(), []
    picture = table.picture(KNOWN)
    save_calibration(calibrate(picture, KNOWN, table.box(KNOWN)), tmp_path / "camera.yaml")
    video = cv2.VideoWriter(
        str(tmp_path / "short.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, picture.shape[1::-1]
    )
    for _ in range(3):
        video.write(picture)
    video.release()
    with closing(NodeProcesses(tmp_path)) as processes:
        files = {"calibration": str(tmp_path / "camera.yaml"), "video": str(tmp_path / "short.avi")}
        processes.start("perception", {"rig": "none", **files})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            client.node.subscribe(messages.SIGHT, sights.append)
            client.wait("the end", lambda: sights and sights[-1].reason == VIDEO_ENDED)
    pause = hazard(sights[-1])
    assert "cable" not in remedy(pause.cause, Setting.TABLETOP, pause.detail).words
