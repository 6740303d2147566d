"""The display node: gathers what a participant may see, and serves it."""

import sys
from dataclasses import replace

from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage

from opaque_ros.io.records import from_plain
from opaque_ros.nodes.common.messages import (
    ADDRESS,
    ARM_VIEW,
    PAGE,
    PRESS,
    PREVIEW,
    SCORE,
    SHEET,
    SIGHT,
    TRIAL_STATE,
    VISIT,
    Address,
    Score,
)
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD, HeartbeatMonitor
from opaque_ros.perception.sight import Sight, View
from opaque_ros.study.pages.page import Page
from opaque_ros.trial.public import PublicState
from opaque_ros.web.screen import Controls, Screen, VisitorState

_TRIAL_SILENCE = 1.5
_LOOK_FOR_ARM = 0.25
_UNREMARKABLE = (View.CLEAR, View.MOVING, View.BLOCKED)


class DisplayNode(RigNode):
    def __init__(self) -> None:
        from opaque_ros.web.display import Display
        from opaque_ros.web.server import LOOPBACK

        super().__init__("display")
        host = self.parameter(
            "host", LOOPBACK, "The address to serve on. Anyone who can reach it sees the camera."
        )
        port = self.parameter("port", 8080, "The port to serve on; 0 takes a free one.")
        controls = from_plain(
            Controls, self.parameter("controls", "none", "none, pick, guess or tap"), "controls"
        )
        self._display = Display(host, port, self.publisher(PRESS), self.publisher(SHEET))
        self._display.screen = Screen(controls=controls)
        self._score = Score(0, (), 0.0)
        self._trial: PublicState | None = None
        self._peers = HeartbeatMonitor(self, ["trial"], _TRIAL_SILENCE, clock=self.watchdog_clock)
        self.subscribe(TRIAL_STATE, self._show_trial)
        self.subscribe(SCORE, self._keep_score)
        self.subscribe(PAGE, self._show_page)
        if controls is not Controls.NONE:
            self.subscribe(VISIT, self._show_visit)
        self.subscribe(SIGHT, self._note)
        self.create_subscription(
            CompressedImage, PREVIEW, self._show_picture, qos_profile_sensor_data
        )
        self.every(WATCHDOG_PERIOD, lambda: self._show_trial(self._trial))
        self._watching: Subscription | None = None
        self.every(_LOOK_FOR_ARM, self._follow_arm)
        self.publisher(ADDRESS)(Address(self._display.server.url))
        self.get_logger().info(f"The display is at {self._display.server.url}")

    def close(self) -> None:
        self._display.server.close()

    def _show_trial(self, trial: PublicState | None) -> None:
        self._trial, silent = trial, self._peers.silent()
        # A study's page brings its language, and nothing can be worded before that.
        awaits_page = self._display.screen.page is None and self.count_publishers(
            self.resolve_topic_name(PAGE.name)
        )
        if trial and not awaits_page:
            gains = (
                self._score.gains[: len(trial.rounds)] if self._score.tower == trial.tower else ()
            )
            fault = silent if trial.tower else ""
            self._display.screen = replace(
                self._display.screen, trial=trial, gains=gains, fault=fault
            )

    def _keep_score(self, score: Score) -> None:
        self._score = score
        self._show_trial(self._trial)

    def _show_page(self, page: Page) -> None:
        self._display.screen = replace(self._display.screen, page=page)
        self._show_trial(self._trial)

    def _show_visit(self, visit: VisitorState) -> None:
        self._display.screen = replace(self._display.screen, visit=visit)

    def _note(self, sight: Sight) -> None:
        note = "" if sight.view in _UNREMARKABLE else sight.reason
        self._display.screen = replace(self._display.screen, camera_note=note)

    def _show_picture(self, picture: CompressedImage) -> None:
        self._display.picture = bytes(picture.data)

    def _follow_arm(self) -> None:
        """Subscribe only while a page is asking, since that is what makes the simulator draw."""
        display = self._display
        display.screen = replace(display.screen, arm_view=bool(self.count_publishers(ARM_VIEW)))
        if display.arm_is_watched and not self._watching:
            self._watching = self.create_subscription(
                CompressedImage, ARM_VIEW, self._show_arm, qos_profile_sensor_data
            )
        elif self._watching and not display.arm_is_watched:
            self.destroy_subscription(self._watching)
            self._watching, display.arm_picture = None, b""

    def _show_arm(self, picture: CompressedImage) -> None:
        self._display.arm_picture = bytes(picture.data)


def main() -> int:
    return run_node(DisplayNode)


if __name__ == "__main__":
    sys.exit(main())
