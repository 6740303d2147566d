"""The MoveIt arm in the running system, on the simulator's controllers and on real ones."""

import os
import signal

import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.qos import qos_profile_action_status_default

from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.trial.events import Cause
from tests.support.controllers import CONTROLLER_KINDS, set_active
from tests.support.live_rig import live_rig, scheduling_policies
from tests.support.patient_rig import needs

pytestmark = [pytest.mark.system, needs("moveit", "control_msgs")]


@pytest.fixture(scope="module", params=CONTROLLER_KINDS)
def running_rig(tmp_path_factory, rig, request):
    """The rig, with the `kind` of its controllers and the statuses of the arm's `goals`."""
    simulator, arm = {"controllers": request.param}, {"planner": "moveit"}
    with live_rig(tmp_path_factory.mktemp("moveit"), 1.0, simulator, arm) as live:
        live.client.check = lambda: None  # These tests kill nodes on purpose.
        live.kind, live.goals = request.param, []

        def on_status(message):
            live.goals = [goal.status for goal in message.status_list]

        topic = f"{rig.arm.controllers.action}/_action/status"
        live.client.node.create_subscription(
            GoalStatusArray, topic, on_status, qos_profile_action_status_default
        )
        yield live


@pytest.fixture
def moving(live):
    live.set_arm_moving()
    return live


def assert_halted(live):
    live.assert_still()
    assert GoalStatus.STATUS_EXECUTING not in live.goals
    assert live.client.score.gains == ()


def test_real_controllers_and_the_simulator_under_them_get_realtime_priority(live):
    expected = live.kind == "ros2_control" and realtime_priority_allowed()
    for role in {"simulator", "controller_manager"} & set(live.processes.running):
        policies = scheduling_policies(live.processes.running[role].pid)
        assert (os.SCHED_OTHER not in policies) == expected


def test_stop_brakes_without_a_cancel_and_the_round_goes_on(moving):
    assert moving.stop()[0]
    assert moving.pause_cause() is Cause.STOPPED
    assert_halted(moving)
    assert moving.stops[0].stamp
    moving.assert_round_completes_after_resume()


def test_a_returning_hand_ends_the_goal(moving):
    moving.inject(SimulatedFault.REACH_IN)
    assert moving.pause_cause() is Cause.HAND
    assert_halted(moving)


@pytest.mark.parametrize(
    ("ending", "exit_code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)], ids=["ctrl-c", "kill -9"]
)
def test_the_goal_does_not_outlive_the_arm_node(moving, ending, exit_code):
    assert moving.end_node("arm", ending) == exit_code
    assert moving.watchdog_pause_cause() is Cause.NODE
    assert_halted(moving)
    moving.processes.start("arm")


def test_a_frozen_arm_node_is_braked_and_then_finishes_its_job(moving):
    moving.freeze("arm")
    moving.wait_for_brake()
    assert_halted(moving)
    moving.thaw("arm")
    assert moving.finish_round().standing == ("blue", "red")


def test_an_inactive_controller_pauses_and_refuses_resume_until_it_is_back(moving):
    set_active(moving.client, moving.kind, "arm", False)
    assert moving.watchdog_pause_cause() is Cause.CONTROLLER
    assert "panda_arm_controller is not active" in moving.resume_refusal("set_controller_state")
    set_active(moving.client, moving.kind, "gripper", False)
    set_active(moving.client, moving.kind, "arm", True)
    gripper = "panda_gripper" if moving.kind == "simulated" else "gripper_controller"
    assert f"{gripper} is not active" in moving.resume_refusal(gripper)
    set_active(moving.client, moving.kind, "gripper", True)
    moving.assert_round_completes_after_resume()
