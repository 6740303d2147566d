"""Shows that an arm is fake, by asking its controller manager what hardware has the joints."""

from collections.abc import Iterable
from typing import Any

from opaque_ros.errors import MissingComponent, OpaqueError
from opaque_ros.nodes.clients import watching
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.hardware._manager import HAS_MANAGER
from opaque_ros.rig.arm_file import ArmModel

_FAKE = ("mock_components/GenericSystem", "fake_components/GenericSystem")
_REMEDY = (
    "A dry run has no hand stop, so start the driver with its fake hardware, as by "
    "use_fake_hardware:=true"
)


def fake_joints(remote: Remote, arm: ArmModel) -> set[str]:
    """The joints that the arm's controller manager drives.

    Raises:
        OpaqueError: unless they include the arm's, and all of its hardware is fake.
    """
    if not HAS_MANAGER:
        raise MissingComponent(
            "the hardware cannot be shown to be fake without controller_manager_msgs, which comes "
            "with ros2_control"
        )
    from controller_manager_msgs.srv import ListHardwareComponents

    node, name = remote.node, f"{arm.controllers.manager}/list_hardware_components"
    client = node.create_client(ListHardwareComponents, name)
    if not remote.within(watching.DISCOVERY, client.service_is_ready):
        raise OpaqueError(
            f"no controller manager serves {name}, so the hardware cannot be shown to be fake. "
            f"{_REMEDY}"
        )
    answer = client.call_async(ListHardwareComponents.Request())
    remote.wait(f"an answer from {name}", answer.done, watching.DISCOVERY)
    node.destroy_client(client)
    servers = node.get_publishers_info_by_topic(
        node.resolve_topic_name(f"{arm.controllers.action}/_action/status")
    )
    if len(servers) > 1:
        raise OpaqueError(
            f"{len(servers)} controllers are named {arm.controllers.arm}, and one may be real. "
            "Stop it"
        )
    return joints_if_fake(answer.result().component, arm)


def joints_if_fake(components: Iterable[Any], arm: ArmModel) -> set[str]:
    joints = set()
    for component in components:
        if component.command_interfaces and component.plugin_name not in _FAKE:
            raise OpaqueError(
                f"{component.name} is {component.plugin_name}, which is not known to be fake. "
                f"{_REMEDY}"
            )
        joints |= {interface.name.partition("/")[0] for interface in component.command_interfaces}
    if missing := [joint for joint in arm.joints if joint not in joints]:
        raise OpaqueError(f"no fake hardware has {', '.join(missing)}. {_REMEDY}")
    return joints
