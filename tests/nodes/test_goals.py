"""The MoveIt arm in the running system: every fault ends the controller's goal and leaves the arm still."""

import math
import signal

import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.qos import qos_profile_action_status_default

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.nodes.shell import messages
from opaque_ros.nodes.shell.messages import CauseMishap, Mishap
from opaque_ros.trial.events import Cause
from tests.live_rig import live_rig
from tests.patient_rig import needs, patient_rig

pytestmark = needs("moveit", "control_msgs")


@pytest.fixture(scope="module")
def running(tmp_path_factory, rig):
    """Slow enough that a leg outlasts a heartbeat."""
    folder = tmp_path_factory.mktemp("goals")
    with live_rig(
        folder, 2.0, arm={"planner": "moveit"}, rig=patient_rig(folder, tool_speed=0.03, heartbeat=2)
    ) as live:
        live.remote.check, live.goals = lambda: None, []
        live.remote.node.create_subscription(
            GoalStatusArray,
            f"{rig.arm.controllers.action}/_action/status",
            lambda message: setattr(live, "goals", [goal.status for goal in message.status_list]),
            qos_profile_action_status_default,
        )
        yield live


@pytest.fixture
def live(running, rig):
    """The arm has just left home on its long first leg."""
    kinematics = Kinematics(rig.arm)
    running.begin()
    running.remote.request(messages.PersonStacks, ("blue",))

    def from_home():
        return math.dist(kinematics.tool_pose(running.angles).position, rig.home.position)

    running.remote.wait("the arm to be home", lambda: from_home() < 0.004, 120)
    running.remote.wait("the arm to set out", lambda: from_home() > 0.008)
    return running


def assert_halted(live, cause, status=GoalStatus.STATUS_CANCELED):
    assert live.paused() is cause
    sent = len(live.goals)
    live.assert_still()
    assert (len(live.goals), live.goals[-1]) == (sent, status)
    assert live.remote.score.gains == ()


def test_stop_cancels_the_goal(live):
    assert live.remote.trigger("stop")[0]
    assert_halted(live, Cause.STOPPED)


def test_a_returning_hand_cancels_the_goal(live):
    live.remote.request(CauseMishap, Mishap.REACH_IN)
    assert_halted(live, Cause.HAND)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
def test_the_goal_does_not_outlive_the_arm_node(live, number):
    process = live.processes.running["arm"]
    process.send_signal(number)
    assert process.wait(20) == (0 if number is signal.SIGINT else -number)
    assert_halted(live, Cause.NODE)
    live.processes.start("arm")


def test_a_lost_controller_pauses_until_the_operator_resumes(live):
    live.remote.request(CauseMishap, Mishap.CONTROLLER_OFF)
    assert_halted(live, Cause.CONTROLLER, GoalStatus.STATUS_ABORTED)
    live.remote.trigger("resume")
    live.remote.wait("a refusal", lambda: live.remote.trial.pause and "rejected" in live.remote.trial.pause.detail)
    live.remote.request(CauseMishap, Mishap.CONTROLLER_ON)
    live.assert_still()
    live.resume()
    live.finish_round()
    assert (live.remote.truth.standing, live.remote.score.gains) == (("blue", "red"), (-4,))
