"""Variations on an arm, and the motions of a job."""

import math
from dataclasses import replace
from xml.etree import ElementTree

from opaque_ros.arm.job import Job
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.rig.urdf import read_description

TALLEST = Job("red", ("blue",) * 5, ("red", "red"))


def segments_of(rig, job):
    return plan_route(rig, job, rig.home, holding=False).segments


def job_motions(rig, job=TALLEST):
    """The fetch, the delivery and the withdrawal."""
    return EmbeddedPlanner(rig).plan_motions(group_into_motions(segments_of(rig, job)))


def with_continuous_base(rig, folder):
    """The rig with a first joint that has no limits, and whose zero is moved to put home at π."""
    arm = rig.arm
    shift = math.pi - Kinematics(arm).solve(rig.home)[0]
    robot = read_description(arm.urdf, arm.xacro)
    joint = robot.find(f"joint[@name='{arm.joints[0]}']")
    joint.set("type", "continuous")
    joint.find("origin").set("rpy", f"0 0 {-shift}")
    ElementTree.ElementTree(robot).write(folder / "arm.urdf")
    posture = (arm.posture[0] + shift, *arm.posture[1:])
    return replace(rig, arm=replace(arm, urdf=str(folder / "arm.urdf"), posture=posture))
