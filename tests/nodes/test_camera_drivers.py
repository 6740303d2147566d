"""The perception node and the preflight, against the habits of real cameras' drivers."""

import threading
import time
from collections import deque
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest
from sensor_msgs.msg import Image

from opaque_ros.cli.bench import camera_delay
from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients import sampling
from opaque_ros.nodes.clients.preflight import camera_checks
from opaque_ros.nodes.clients.preflight.camera_checks import CameraChecks
from opaque_ros.nodes.clients.preflight.delay_measurement import CameraDelay, lag_to_accept
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.conversions import time_message
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.perception.calibration.fitting import calibrate
from opaque_ros.perception.sight import View
from opaque_ros.rig.rig_file import load_rig
from tests.support.painted_scenes import KNOWN, ZONE, PaintedScene
from tests.support.patient_rig import patient_rig


def small(image):
    return cv2.pyrDown(image)[60:, 60:260]


class Driver:
    """Publishes YUYV at 20 Hz, as usb_cam does, with each frame stamped `stamp_at` the time."""

    def __init__(self, client, topic):
        self.table, self.stamp_at, self.flashes = (
            PaintedScene(),
            lambda now: now,
            deque([False], maxlen=1),
        )
        self.scene = self.table.scene(["red", "blue"])
        self._publisher, self._stopping = (
            client.node.create_publisher(Image, topic, 1),
            threading.Event(),
        )
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        while not self._stopping.wait(0.05):
            picture = self.table.shot(small(self.scene))
            picture[:12, :16] = 40 + 200 * self.flashes[0]
            # BT.601 in its limited range, with each pair of pixels sharing its colour.
            luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb) * 0.87 + 16)
            blue[:, 1::2] = red[:, 1::2]
            image = Image(height=180, width=200, step=400, encoding="yuv422_yuy2")
            image.data = cv2.merge([luma, blue]).astype("B").tobytes()
            image.header.stamp = time_message(self.stamp_at(time.time()))
            self._publisher.publish(image)


@contextmanager
def bench(folder, topic=messages.IMAGE, **parameters):
    """A driver on `topic`, with a perception node if it is given any `parameters`."""
    box = tuple(edge // 2 - 60 for edge in PaintedScene().box(KNOWN))
    save_calibration(
        calibrate(small(PaintedScene().picture(KNOWN)), KNOWN, box), folder / "camera.yaml"
    )
    with closing(NodeProcesses(folder)) as processes:
        if parameters:
            processes.start(
                "perception",
                {"calibration": str(folder / "camera.yaml"), "reliable": True, **parameters},
            )
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            sights = deque(maxlen=1)
            client.node.subscribe(messages.SIGHT, sights.append)

            def until(words):
                sights.clear()
                client.wait(
                    words, lambda: sights and words in (sights[0].reason or sights[0].view.value)
                )
                return sights[0]

            with closing(Driver(client, topic)) as driver:
                yield client, driver, until


def test_a_tabletop_reads_crawling_stamps_and_saves_an_unsure_reading_when_asked(tmp_path):
    with bench(tmp_path, rig="none", save_unsure=str(tmp_path / "doubts")) as (
        client,
        driver,
        until,
    ):
        driver.stamp_at = lambda now: 5 + 1e-8 * (now % 1000)
        assert until("clear").blocks == ("red", "blue")
        driver.scene[330:345, 300:340] = driver.scene[400, 320]
        client.wait("a clip", lambda: list((tmp_path / "doubts").glob("[!.]*.avi")))
    assert len(list((tmp_path / "doubts").glob("*-calibration.yaml"))) == 1


def test_beside_an_arm_an_accepted_lag_is_read_but_growth_and_crawling_are_blind(tmp_path):
    rig = patient_rig(tmp_path, camera_silence=0.4, camera_lag=0.8)
    with bench(tmp_path, rig=rig) as (_, driver, until):
        driver.stamp_at = lambda now: now - 0.8
        assert until("clear").blocks == ("red", "blue")
        driver.stamp_at = lambda now: now - 1.2
        assert until("that was accepted").view is View.NO_CAMERA
        driver.stamp_at = lambda now: 5 + 1e-8 * (now % 1000)
        assert until("stamps crawl").view is View.NO_CAMERA
    assert not list(tmp_path.rglob("*.avi"))


def test_a_silent_topic_lists_the_one_that_a_realsense_publishes(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "DISCOVERY", 0.1)
    with bench(tmp_path, "camera/camera/color/image_raw", rig="none") as (client, _, until):
        assert until("/camera/camera/color/image_raw").view is View.NO_CAMERA
        checks = CameraChecks(
            client, load_rig("simulation"), {}, CameraTopic("camera/color/image_raw", False, False)
        )
        with pytest.raises(
            OpaqueError, match=r"These image topics exist: \S*/camera/camera/color/image_raw$"
        ):
            checks.fresh_frames()


def test_the_preflight_says_to_move_a_supply_from_behind_the_towers_place(tmp_path):
    table, feed = PaintedScene(), CameraTopic(messages.IMAGE, False, False)
    save_calibration(
        calibrate(table.picture(KNOWN), KNOWN, table.box(KNOWN), person_zone=ZONE),
        tmp_path / "c.yaml",
    )
    checks = CameraChecks(
        None, replace(load_rig("simulation"), calibration=str(tmp_path / "c.yaml")), {}, feed
    )
    scene = table.scene()
    table.block(scene, "yellow", 300, 365)
    pictures = [table.shot(scene).tobytes() for _ in range(10)]
    images = [
        Image(height=480, width=640, step=1920, encoding="bgr8", data=picture)
        for picture in pictures
    ]
    checks.frames = [
        SimpleNamespace(message=image, received=number / 10) for number, image in enumerate(images)
    ]
    with pytest.raises(OpaqueError, match="out of the line behind it"):
        checks.view()


def test_usb_cams_constant_lag_is_named_measured_and_accepted(tmp_path, monkeypatch):
    monkeypatch.setattr(camera_checks, "_LISTENING", 1.0)
    monkeypatch.setattr(sampling, "DISCOVERY", 60)
    monkeypatch.setattr(
        "opaque_ros.nodes.clients.preflight.delay_measurement._MOSTLY", 0.5
    )  # This machine may be busy.
    rig, feed = load_rig(patient_rig(tmp_path)), CameraTopic("image_raw", False, True)
    with bench(tmp_path, "image_raw") as (client, driver, _):
        driver.stamp_at = lambda now: now - 0.8
        with pytest.raises(
            OpaqueError, match=r"lag by a constant 0\.[89]\d s. usb_cam.*--measure-delay"
        ):
            CameraChecks(client, rig, {}, feed).stamps()
        monkeypatch.setattr(
            camera_delay, "_terminal", contextmanager(lambda: iter([driver.flashes.append]))
        )
        rig, measured = camera_delay.settle(client, feed, rig, accept=True)
        assert measured["camera"]["delay"] < 0.35
        assert rig.limits.camera_lag == pytest.approx(0.85, abs=0.1)
        assert "# s by which its stamps lag" in Path(rig.path).read_text()
        assert "as accepted" in CameraChecks(client, rig, {}, feed).stamps()


@pytest.mark.parametrize(
    ("measured", "words"),
    [
        (CameraDelay(0.8, 0.8), "really are 0.80 s late"),
        (CameraDelay(0.1, None), "no constant lag"),
    ],
)
def test_real_delay_and_an_uneven_lag_are_never_accepted(measured, words):
    with pytest.raises(OpaqueError, match=words):
        lag_to_accept(measured, 0.5)
