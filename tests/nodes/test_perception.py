"""The perception node on its own, against the habits of real cameras' drivers."""

import itertools
import time
from collections import deque
from contextlib import closing, contextmanager

import cv2
import pytest
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.nodes.clients.preflight.camera_checks import no_frames_error
from opaque_ros.nodes.common.clocks import time_message, to_seconds
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.nodes.common.messages import FRAMES, IMAGE, PREVIEW, SIGHT
from opaque_ros.nodes.common.polling import best_effort
from opaque_ros.perception.camera.encodings import read_image
from opaque_ros.perception.sight import VIDEO_ENDED, View
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.rules import hazard
from tests.support.camera_driver import FakeCamera, save_small_calibration, shrink
from tests.support.painted_scenes import KNOWN, PaintedScene
from tests.support.patient_rig import patient_rig
from tests.support.running_nodes import running_nodes

pytestmark = pytest.mark.system


class Perception:
    def __init__(self, client):
        self.client, self.sights = client, deque()
        client.node.subscribe(SIGHT, self.sights.append)

    def next_sight(self, words):
        """Wait for a new sight whose reason, or else whose view, has these words."""

        def has_come():
            return self.sights and words in (self.sights[-1].reason or self.sights[-1].view.value)

        self.sights.clear()
        self.client.wait(words, has_come)
        return self.sights[-1]

    def camera(self, topic=IMAGE):
        return closing(FakeCamera(self.client.node, topic))


@contextmanager
def perception_node(folder, rig="none", **parameters):
    parameters |= {"rig": rig, "calibration": save_small_calibration(folder), "reliable": True}
    with running_nodes(folder, perception=parameters) as (client, _):
        yield Perception(client)


def crawling(now):
    return 5 + 1e-8 * (now % 1000)


def test_raw_frames_are_read_again_after_some_in_an_unknown_encoding(tmp_path):
    rgb = shrink(PaintedScene().picture(["red", "blue"]))[..., ::-1].tobytes()
    stamps = itertools.count(0.1, 0.1)
    with perception_node(tmp_path) as perception:
        client, sights = perception.client, perception.sights
        camera = client.node.create_publisher(Image, IMAGE, 1)

        def publish_and_see(encoding, wanted):
            image = Image(height=180, width=200, step=600, encoding=encoding, data=rgb)
            image.header.stamp = time_message(next(stamps))
            camera.publish(image)
            return client.spin_until(lambda: sights and wanted(sights[-1]), 0.1)

        def is_refusal(sight):
            return "mono16" in sight.reason

        def is_clear(sight):
            return sight.view is View.CLEAR

        client.wait("a refusal", lambda: publish_and_see("mono16", is_refusal))
        client.wait("a reading", lambda: publish_and_see("rgb8", is_clear))
    assert {sight.blocks for sight in sights} == {(), ("red", "blue")}


def test_the_end_of_a_video_is_reported_as_such(tmp_path):
    path, picture = str(tmp_path / "short.avi"), shrink(PaintedScene().picture(KNOWN))
    video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 10, picture.shape[1::-1])
    for _ in range(3):
        video.write(picture)
    video.release()
    with perception_node(tmp_path, video=path) as perception:
        pause = hazard(perception.next_sight(VIDEO_ENDED))
    assert "cable" not in remedy(pause.cause, Setting.TABLETOP, pause.detail).words


def test_a_tabletop_ignores_timestamps_and_passes_frames_on_with_their_arrival(tmp_path):
    began, passed_on = time.time(), {PREVIEW: [], FRAMES: []}
    with perception_node(tmp_path) as perception, perception.camera() as camera:
        camera.stamp_at = crawling
        assert perception.next_sight("clear").blocks == ("red", "blue")
        for topic, images in passed_on.items():
            node = perception.client.node
            node.create_subscription(CompressedImage, topic, images.append, best_effort(1))
        perception.client.wait("both images", lambda: all(passed_on.values()))
    for image, *_ in passed_on.values():
        assert (image.header.frame_id, read_image(image).shape) == ("camera", (180, 200, 3))
        assert to_seconds(image.header.stamp) > began


def test_beside_an_arm_only_frames_with_the_accepted_lag_are_read(tmp_path):
    rig = patient_rig(tmp_path, camera_silence=0.4, camera_lag=0.8)
    with perception_node(tmp_path, rig) as perception, perception.camera() as camera:
        camera.stamp_at = lambda now: now - 0.8
        assert perception.next_sight("clear").blocks == ("red", "blue")
        camera.stamp_at = lambda now: now - 1.2
        assert perception.next_sight("that was accepted").view is View.NO_CAMERA
        camera.stamp_at = crawling
        assert perception.next_sight("stamps crawl").view is View.NO_CAMERA
        camera.stamp_at = lambda now: now - 86_400  # As from yesterday's bag.
        assert perception.next_sight("Play a bag with").view is View.NO_CAMERA


def test_a_silent_topic_is_reported_with_the_one_that_a_realsense_publishes(tmp_path):
    realsense = "camera/camera/color/image_raw"
    with perception_node(tmp_path) as perception, perception.camera(realsense):
        assert perception.next_sight(f"/{realsense}").view is View.NO_CAMERA
        node = perception.client.node
        published = node.resolve_topic_name(realsense)
        error = no_frames_error(node, CameraTopic("camera/color/image_raw", False, False))
    # Another test's rig may have drawn the same domain, and then its topics are listed too.
    assert published in str(error).partition("These image topics exist: ")[2].split(", ")
