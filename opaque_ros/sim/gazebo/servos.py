"""What each of an arm's joints is told in Gazebo, whose physics has no mimic joints."""

from opaque_ros.arm.trajectory import Floats
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.links import mimics
from opaque_ros.rig.urdf import link_of, links_beyond, read_urdf


class JointServos:
    """Gives every moving joint a servo, the mimic joints too.

    A mimic joint at the root of a finger presses as its source does. One further out, as in a
    linkage, stiffly follows where its source really is, so that the fingertips stay parallel.

    Args:
        start: the positions of the `driven` joints when the world starts.

    Attributes:
        driven: the arm's joints, and then the gripper's.
        pressing: the joints whose servos yield to a block.
        start: every joint's first position. In Gazebo that is the joint's zero.
    """

    def __init__(self, arm: ArmModel, start: Floats) -> None:
        robot = read_urdf(arm)
        self.driven = (*arm.joints, *arm.gripper.joints)
        self._mimics = {
            name: mimic
            for name, mimic in mimics(robot).items()
            if mimic.source in self.driven and name not in self.driven
        }
        finger_joints = {*arm.gripper.joints, *self._mimics}
        fingers = {link for name in finger_joints for link in links_beyond(robot, name)}
        at_the_root = {
            joint.attrib["name"]
            for joint in robot.findall("joint")
            if link_of(joint, "parent") not in fingers
        }
        self.pressing = {*arm.gripper.joints, *(finger_joints & at_the_root)}
        self.start = self._positions(start, start)

    def targets(self, commanded: Floats, measured: Floats) -> dict[str, float]:
        """Each servo's target from its joint's start, given those of the `driven` joints."""
        positions = self._positions(commanded, measured)
        return {name: position - self.start[name] for name, position in positions.items()}

    def _positions(self, commanded: Floats, measured: Floats) -> dict[str, float]:
        positions = dict(zip(self.driven, commanded.tolist(), strict=True))
        for name, (source, multiplier, offset) in self._mimics.items():
            followed = commanded if name in self.pressing else measured
            positions[name] = multiplier * float(followed[self.driven.index(source)]) + offset
        return positions
